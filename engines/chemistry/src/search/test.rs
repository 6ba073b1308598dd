//! Conditions on one atom and on one bond.

use std::ops::RangeInclusive;

use super::{Query, Trait};
use crate::{Element, Order};

#[derive(Clone, Debug)]
pub(crate) enum AtomTest {
    Has(Trait, RangeInclusive<i16>),
    InRingOf(RangeInclusive<i16>),
    /// The query matches with its first atom here.
    Rooted(Box<Query>),
    Not(Box<AtomTest>),
    All(Vec<AtomTest>),
    Any(Vec<AtomTest>),
}

impl AtomTest {
    pub const ANY: Self = Self::All(Vec::new());

    pub fn is(what: Trait, value: i16) -> Self {
        Self::Has(what, value..=value)
    }

    pub fn element(element: Element) -> Self {
        Self::is(Trait::Element, element.number().into())
    }

    pub fn both(first: Self, second: Self) -> Self {
        let parts = |test| if let Self::All(parts) = test { parts } else { vec![test] };
        let mut all = parts(first);
        all.extend(parts(second));
        Self::All(all)
    }

    /// The number of neighbours that pass a test lies in a range.
    pub fn neighbors(test: &Self, range: RangeInclusive<i16>) -> Self {
        let at_least = |count: i16| {
            let leaves = 1..=count.max(0) as u32;
            let atoms = [Self::ANY].into_iter().chain(leaves.clone().map(|_| test.clone()));
            Self::Rooted(
                Query::new(atoms.collect(), leaves.map(|leaf| ([0, leaf], BondTest::ANY)).collect()).into(),
            )
        };
        let too_many = range.end().checked_add(1).map(|count| Self::Not(at_least(count).into()));
        too_many.into_iter().fold(at_least(*range.start()), Self::both)
    }

    /// The one value that it plainly demands of a trait.
    pub fn required(&self, wanted: Trait) -> Option<i16> {
        match self {
            Self::Has(what, range) if *what == wanted && range.start() == range.end() => Some(*range.start()),
            Self::All(parts) => parts.iter().find_map(|part| part.required(wanted)),
            _ => None,
        }
    }

    /// Whether some query within it passes a test.
    pub fn has_query(&self, test: &impl Fn(&Query) -> bool) -> bool {
        match self {
            Self::Has(..) | Self::InRingOf(_) => false,
            Self::Rooted(query) => test(query),
            Self::Not(part) => part.has_query(test),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|part| part.has_query(test)),
        }
    }

    pub fn is_recursive(&self) -> bool {
        self.has_query(&|_| true)
    }
}

/// A set of bond types. A type is an order, in a ring or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BondTest(pub u16);

impl BondTest {
    pub const TYPES: usize = 2 * Order::ALL.len();
    pub const ANY: Self = Self((1 << Self::TYPES) - 1);
    pub const IN_RING: Self = Self(0xaaaa & Self::ANY.0);
    pub const UNWRITTEN: Self = Self(Self::of(Order::Single).0 | Self::of(Order::Aromatic).0);

    pub const fn of(order: Order) -> Self {
        Self(3 << Self::code(order, false))
    }

    pub const fn code(order: Order, in_ring: bool) -> u32 {
        2 * order as u32 + in_ring as u32
    }

    pub fn allows(self, order: Order) -> bool {
        self.0 & Self::of(order).0 != 0
    }

    /// The order, if it allows just one.
    pub fn order(self) -> Option<Order> {
        Order::ALL.into_iter().find(|&order| self.allows(order) && self.0 & !Self::of(order).0 == 0)
    }
}
