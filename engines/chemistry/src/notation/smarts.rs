//! Reads SMARTS, with RDKit's extensions.

use std::ops::RangeInclusive;

use super::chain::{Chain, Notation, planes, rising};
use super::cursor::Cursor;
use super::extensions::{is_annotation, split_extensions};
use crate::error::{Result, invalid};
use crate::search::{AtomTest, BondTest, MAX_RING_SIZE, Query, Trait};
use crate::stereo::Mark;
use crate::{Element, Order};

/// How deep `$(...)` may nest.
const MAX_NESTING: usize = 32;
/// The most neighbours that `z`, `Z` and `d` can count.
const MAX_COUNTED: i16 = 16;
const ONE: RangeInclusive<i16> = 1..=1;
const SOME: RangeInclusive<i16> = 1..=i16::MAX;

/// The primitives that count something, each with what it means without a number.
const COUNTS: [(&str, Trait, RangeInclusive<i16>); 9] = [
    ("H", Trait::Hydrogens, ONE),
    ("h", Trait::FoldedHydrogens, SOME),
    ("D", Trait::Degree, ONE),
    ("X", Trait::Connections, ONE),
    ("v", Trait::Valence, ONE),
    ("R", Trait::Rings, SOME),
    ("r", Trait::SmallestRing, SOME),
    ("x", Trait::RingBonds, SOME),
    ("^", Trait::Hybridization, ONE),
];

struct Smarts {
    nesting: usize,
    /// Of the atom at hand.
    mark: Option<Mark>,
    /// Of the bond at hand.
    slope: Option<bool>,
}

/// `!`, `&`, `,` and `;`, from the tightest to the loosest, over the primitives of atoms or of bonds.
trait Logic: Sized {
    fn not(self) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn primitive(smarts: &mut Smarts, cursor: &mut Cursor<'_>) -> Result<Option<Self>>;

    fn expression(smarts: &mut Smarts, cursor: &mut Cursor<'_>) -> Result<Option<Self>> {
        let Some(mut tight) = Self::negation(smarts, cursor)? else { return Ok(None) };
        let (mut loose, mut choices): (Option<Self>, Option<Self>) = (None, None);
        let joined = |earlier: Option<Self>, last: Self, join: fn(Self, Self) -> Self| match earlier {
            Some(earlier) => join(earlier, last),
            None => last,
        };
        loop {
            let operator = ["&", ",", ";"].into_iter().find(|operator| cursor.take(operator));
            tight = match (Self::negation(smarts, cursor)?, operator) {
                (None, None) => return Ok(Some(joined(loose, joined(choices, tight, Self::or), Self::and))),
                (None, Some(_)) => return Err(cursor.unexpected("a condition")),
                (Some(next), None | Some("&")) => tight.and(next),
                (Some(next), Some(operator)) => {
                    choices = Some(joined(choices, tight, Self::or));
                    if let Some(choice) = choices.take_if(|_| operator == ";") {
                        loose = Some(joined(loose, choice, Self::and));
                    }
                    next
                }
            };
        }
    }

    fn negation(smarts: &mut Smarts, cursor: &mut Cursor<'_>) -> Result<Option<Self>> {
        let negations = std::iter::from_fn(|| cursor.take("!").then_some(())).count();
        match Self::primitive(smarts, cursor)? {
            None if negations > 0 => Err(cursor.unexpected("a condition")),
            test => Ok(test.map(|test| if negations % 2 == 1 { test.not() } else { test })),
        }
    }
}

impl Logic for BondTest {
    fn not(self) -> Self {
        Self(!self.0 & Self::ANY.0)
    }

    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn primitive(smarts: &mut Smarts, cursor: &mut Cursor<'_>) -> Result<Option<Self>> {
        use Order::*;
        const ORDERS: [(&str, Order); 7] = [
            ("->", Dative),
            ("<-", Dative),
            ("-", Single),
            ("=", Double),
            ("#", Triple),
            (":", Aromatic),
            ("$", Quadruple),
        ];

        if let Some(rises) = cursor.slope() {
            smarts.slope.get_or_insert(rises);
            return Ok(Some(Self::UNWRITTEN));
        }
        let orders = ORDERS.into_iter().map(|(symbol, order)| (symbol, Self::of(order)));
        let mut all = orders.chain([("~", Self::ANY), ("@", Self::IN_RING)]);
        Ok(all.find(|(symbol, _)| cursor.take(symbol)).map(|(_, test)| test))
    }
}

impl Logic for AtomTest {
    fn not(self) -> Self {
        Self::Not(self.into())
    }

    fn and(self, other: Self) -> Self {
        Self::both(self, other)
    }

    fn or(self, other: Self) -> Self {
        let mut choices = if let Self::Any(choices) = self { choices } else { vec![self] };
        choices.push(other);
        Self::Any(choices)
    }

    fn primitive(smarts: &mut Smarts, cursor: &mut Cursor<'_>) -> Result<Option<Self>> {
        let start = cursor.position;
        if cursor.take("$(") {
            if smarts.nesting == MAX_NESTING {
                return Err(cursor.error_at(start, format_args!("`$(...)` may nest {MAX_NESTING} deep")));
            }
            let inner = read(cursor, smarts.nesting + 1)?;
            cursor.expect(")")?;
            if cursor.take("_") {
                cursor.number::<u32>()?;
            }
            return Ok(Some(Self::Rooted(inner.into())));
        }
        if cursor.peek() == Some(b'@') {
            smarts.mark = smarts.mark.or(cursor.mark()?);
            cursor.take("?").then(|| smarts.mark = None);
            return Ok(Some(Self::ANY));
        }
        if let Some(isotope) = cursor.number()? {
            // An isotope and its element are one primitive, which `!` negates as a whole.
            let next = match element(cursor)? {
                None if cursor.peek() == Some(b'H') => count(cursor)?,
                element => element,
            };
            return Ok(Some(next.into_iter().fold(Self::is(Trait::Isotope, isotope), Self::and)));
        }
        element(cursor)?.map_or_else(|| count(cursor), |test| Ok(Some(test)))
    }
}

/// An atomic number or a symbol, in brackets.
fn element(cursor: &mut Cursor<'_>) -> Result<Option<AtomTest>> {
    if cursor.take("#") {
        let number = cursor.number()?.ok_or_else(|| cursor.unexpected("an atomic number"))?;
        return Ok(Some(AtomTest::is(Trait::Element, number)));
    }
    // `H` alone counts hydrogens, and `Nh` is an amine's nitrogen before it is nihonium.
    Ok(match cursor.rest() {
        [b'H', b'e' | b'f' | b'g' | b'o' | b's', ..] => symbol(cursor, true),
        [b'H', ..] => None,
        rest => symbol(cursor, !rest.starts_with(b"Nh")),
    })
}

/// An element, `*`, `a` or `A`.
fn symbol(cursor: &mut Cursor<'_>, in_brackets: bool) -> Option<AtomTest> {
    let aromatic = |flag: bool| AtomTest::is(Trait::Aromatic, flag.into());
    match cursor.element(in_brackets) {
        Some((Element::PLACEHOLDER, _)) => Some(AtomTest::ANY),
        Some((element, small)) if small || element.is_organic() => {
            Some(AtomTest::element(element).and(aromatic(small)))
        }
        Some((element, _)) => Some(AtomTest::element(element)),
        None => [("a", true), ("A", false)]
            .into_iter()
            .find(|(letter, _)| cursor.take(letter))
            .map(|it| aromatic(it.1)),
    }
}

/// A charge, or a letter with a number or a range.
fn count(cursor: &mut Cursor<'_>) -> Result<Option<AtomTest>> {
    let start = cursor.position;
    if let [sign @ (b'+' | b'-'), b'{', ..] = *cursor.rest() {
        cursor.position += 1;
        let (low, high) = amount(cursor, ONE)?.into_inner();
        return Ok(Some(AtomTest::Has(Trait::Charge, if sign == b'+' { low..=high } else { -high..=-low })));
    } else if let Some(charge) = cursor.charge()? {
        return Ok(Some(AtomTest::is(Trait::Charge, charge.into())));
    } else if let Some((_, counted, unsaid)) = COUNTS.into_iter().find(|(letter, ..)| cursor.take(letter)) {
        return Ok(Some(AtomTest::Has(counted, amount(cursor, unsaid)?)));
    }
    let Some(letter) = ["k", "z", "Z", "d"].into_iter().find(|letter| cursor.take(letter)) else {
        return Ok(None);
    };
    let range = amount(cursor, if letter == "d" { ONE } else { SOME })?;
    let limit = if letter == "k" { MAX_RING_SIZE } else { MAX_COUNTED };
    if *range.start() > limit || (limit + 1..i16::MAX).contains(range.end()) {
        return Err(cursor.error_at(start, format_args!("`{letter}` counts up to {limit}")));
    }
    let [hydrogen, carbon] = [Element::H, Element::C].map(AtomTest::element);
    let hetero = hydrogen.clone().not().and(carbon.not());
    Ok(Some(match letter {
        "k" if range == (0..=0) => AtomTest::is(Trait::Rings, 0),
        "k" => AtomTest::InRingOf(range),
        "z" => AtomTest::neighbors(&hetero, range),
        "Z" => AtomTest::neighbors(&hetero.and(AtomTest::is(Trait::Aromatic, 0)), range),
        _ => AtomTest::neighbors(&hydrogen.not().or(AtomTest::Has(Trait::Isotope, 2..=i16::MAX)), range),
    }))
}

/// `3`, `{2-4}`, `{2-}` or `{-4}`, or else what goes unsaid.
fn amount(cursor: &mut Cursor<'_>, unsaid: RangeInclusive<i16>) -> Result<RangeInclusive<i16>> {
    if !cursor.take("{") {
        return Ok(cursor.number()?.map_or(unsaid, |number| number..=number));
    }
    let low = cursor.number()?.unwrap_or(-i16::MAX);
    cursor.expect("-")?;
    let high = cursor.number()?.unwrap_or(i16::MAX);
    cursor.expect("}").map(|()| low..=high)
}

/// `H` is an atom, and not a count, if it stands with no more than an isotope and a charge.
fn hydrogen_atom(cursor: &mut Cursor<'_>) -> Result<Option<AtomTest>> {
    let start = cursor.position;
    let isotope = cursor.number()?.map(|isotope| AtomTest::is(Trait::Isotope, isotope));
    if cursor.take("H") {
        let charge = cursor.charge()?.map(|charge| AtomTest::is(Trait::Charge, charge.into()));
        if matches!(cursor.peek(), Some(b']' | b':')) {
            return Ok(Some(
                isotope.into_iter().chain(charge).fold(AtomTest::element(Element::H), AtomTest::and),
            ));
        }
    }
    cursor.position = start;
    Ok(None)
}

impl Notation for Smarts {
    type Atom = (AtomTest, Option<Mark>);
    type Bond = (BondTest, Option<bool>);

    fn has_groups(&self) -> bool {
        self.nesting == 0
    }

    fn atom(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Self::Atom>> {
        if !cursor.take("[") {
            return Ok(symbol(cursor, false).map(|test| (test, None)));
        }
        let test = match hydrogen_atom(cursor)? {
            Some(test) => test,
            None => AtomTest::expression(self, cursor)?
                .ok_or_else(|| cursor.unexpected("a condition on an atom"))?,
        };
        if cursor.take(":") {
            cursor.number::<u32>()?.ok_or_else(|| cursor.unexpected("a number"))?;
        }
        cursor.expect("]")?;
        Ok(Some((test, self.mark.take())))
    }

    fn bond(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Self::Bond>> {
        Ok(BondTest::expression(self, cursor)?.map(|test| (test, self.slope.take())))
    }
}

fn read(cursor: &mut Cursor<'_>, nesting: usize) -> Result<Query> {
    let mut chain = Chain::read(&mut Smarts { nesting, mark: None, slope: None }, cursor)?;
    let (tests, marks): (Vec<_>, Vec<_>) = std::mem::take(&mut chain.atoms).into_iter().unzip();
    let bonds =
        chain.links.iter().map(|link| (link.ends, link.bond.map_or(BondTest::UNWRITTEN, |bond| bond.0)));
    let mut query = Query::new(tests, bonds.collect());

    let slopes: Vec<_> = chain.links.iter().filter_map(|link| rising(link.ends, link.bond?.1)).collect();
    query.shape.planes = planes(&query.shape, &slopes);
    for (atom, mark) in (0..).zip(marks).filter_map(|(atom, mark)| Some((atom, mark?))) {
        let hydrogens = query.atoms[atom as usize].required(Trait::Hydrogens) == Some(1)
            && query.shape.arms(atom).len() == 3;
        query.shape.centres.extend(chain.centre(
            atom,
            mark,
            hydrogens.into(),
            query.shape.is_saturated(atom),
        ));
    }
    query.components = chain.groups.into_iter().map(Vec::from_iter).collect();
    query.with_hydrogens_merged(nesting > 0)
}

impl Query {
    /// Reads a SMARTS, which must be all of the text. Hydrogen atoms become counts on their neighbours.
    pub fn from_smarts(text: &str) -> Result<Self> {
        let (text, block) = split_extensions(text);
        if !block.is_none_or(is_annotation) {
            return Err(invalid("the block after a SMARTS may only have coordinates, labels and data"));
        }
        let cursor = &mut Cursor::new(text);
        let query = read(cursor, 0)?;
        cursor.fails_unless_done().map(|()| query)
    }
}
