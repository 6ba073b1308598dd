//! Conditions on the values of properties and functions.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::{Bound, RangeInclusive};
use std::sync::Arc;

use hassedb_graph::{Key, Property, Result};
use hassedb_storage::Field;
use indexmap::{Equivalent, IndexSet};

use crate::{
    GraphRef, Predicate, PredicateKind, Pruning, RowSet, SearchContext, Selection, Subject, columns, ranker,
};

/// A condition on each graph of a segment.
#[derive(Clone, Debug)]
pub enum Filter {
    /// The value of a term passes a test.
    Compare(Term, Test),
    /// All of these hold.
    All(Vec<Filter>),
    /// At least one of these holds.
    Any(Vec<Filter>),
}

/// A value that each graph of a segment has.
#[derive(Clone, Debug)]
pub enum Term {
    /// One of its properties.
    Property(Field),
    /// The result of the function with this name.
    Call(&'static str, Vec<Operand>),
}

impl Term {
    pub(crate) fn subject(&self) -> Subject<'_> {
        match self {
            Self::Property(field) => Subject::Property(field),
            Self::Call(function, _) => Subject::Function(function),
        }
    }
}

/// An argument in a [`Term::Call`].
#[derive(Clone, Debug)]
pub enum Operand {
    /// Each graph of the segment in turn.
    Row,
    /// A property of that graph.
    Property(Field),
    /// A value that is the same for all.
    Value(Property),
    /// A graph that is the same for all.
    Graph(GraphRef),
}

/// A test of one value. Null passes none but [`Self::IsNull`].
#[derive(Clone, Debug)]
pub enum Test {
    /// `=` or `IN`.
    Among(Keys),
    /// `<>` or `NOT IN`.
    NotAmong(Keys),
    /// `<`, `BETWEEN` and their kin, with the lower bound first. No bound is null or NaN.
    Range(Bound<Property>, Bound<Property>),
    /// `STARTS WITH`.
    Prefix(Arc<str>),
    /// The value is itself the condition.
    IsTrue,
    /// `IS NULL`.
    IsNull,
    /// `IS NOT NULL`.
    IsNotNull,
}

impl Test {
    /// Whether a value passes. `None` if its type does not suit the test, so that the query must decide, or fail.
    #[inline]
    pub fn accepts(&self, value: &Property) -> Option<bool> {
        match (self, value) {
            (_, Property::Null) => Some(matches!(self, Self::IsNull)),
            (Self::IsNull, _) => Some(false),
            (Self::IsNotNull, _) => Some(true),
            (Self::Among(keys), _) => Some(keys.contains(value)),
            (Self::NotAmong(keys), _) => Some(!keys.contains(value)),
            (Self::Range(..), Property::Float(number)) if number.is_nan() => Some(false),
            (Self::Range(low, high), _) => {
                Some(is_beyond(value, low, Ordering::Greater)? & is_beyond(value, high, Ordering::Less)?)
            }
            (Self::Prefix(prefix), Property::Text(text)) => Some(text.starts_with(&**prefix)),
            (Self::IsTrue, Property::Bool(truth)) => Some(*truth),
            (Self::Prefix(_) | Self::IsTrue, _) => None,
        }
    }

    /// The least and the greatest count that pass, if it compares with numbers and some count does. A count has 32 bits.
    pub fn counts(&self) -> Option<RangeInclusive<usize>> {
        let number = |value: &Property| match *value {
            Property::Int(whole) => Some(whole as f64),
            Property::Float(float) => Some(float),
            _ => None,
        };
        let (low, high) = match self {
            Self::Among(keys) => {
                let numbers = keys.iter().map(number).collect::<Option<Vec<_>>>()?;
                (
                    numbers.iter().copied().reduce(f64::min)?.ceil(),
                    numbers.into_iter().reduce(f64::max)?.floor(),
                )
            }
            Self::Range(low, high) => {
                let low = match low {
                    Bound::Included(low) => number(low)?.ceil(),
                    Bound::Excluded(low) => number(low)?.floor() + 1.0,
                    Bound::Unbounded => 0.0,
                };
                let high = match high {
                    Bound::Included(high) => number(high)?.floor(),
                    Bound::Excluded(high) => number(high)?.ceil() - 1.0,
                    Bound::Unbounded => f64::INFINITY,
                };
                (low, high)
            }
            _ => return None,
        };
        (low <= high && high >= 0.0).then(|| low as usize..=high.min(u32::MAX.into()) as usize)
    }

    /// Whether it may reject a value that lies between two that pass.
    pub(crate) fn has_gaps(&self) -> bool {
        matches!(self, Self::Among(keys) if keys.iter().len() > 1)
    }

    /// The kind of predicate that it makes of a subject, if indexes are asked about it.
    pub(crate) fn kind<'a>(&self, subject: Subject<'a>) -> Option<PredicateKind<'a>> {
        match self {
            Self::Among(_) | Self::IsTrue => Some(PredicateKind::Equality(subject)),
            Self::Range(..) | Self::Prefix(_) => Some(PredicateKind::Range(subject)),
            Self::NotAmong(_) | Self::IsNull | Self::IsNotNull => None,
        }
    }
}

/// Whether a value lies on one side of a bound, if both are numbers or both are text.
#[inline]
fn is_beyond(value: &Property, bound: &Bound<Property>, side: Ordering) -> Option<bool> {
    use Property::{Float, Int, Text};
    let (Bound::Included(limit) | Bound::Excluded(limit)) = bound else { return Some(true) };
    let order = match (value, limit) {
        (Int(_) | Float(_), Int(_) | Float(_)) => value.number().cmp(&limit.number()),
        (Text(value), Text(limit)) => value.cmp(limit),
        _ => return None,
    };
    Some(order == side || (order.is_eq() && matches!(bound, Bound::Included(_))))
}

/// Distinct values, none of them null, under the language's equality.
#[derive(Clone, Debug)]
pub struct Keys(IndexSet<Key, foldhash::fast::RandomState>);

impl Keys {
    /// The values.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Property> {
        self.0.iter().map(|key| &key.0)
    }

    /// Whether one of them equals a value.
    #[inline]
    pub fn contains(&self, value: &Property) -> bool {
        match self.0.first() {
            Some(only) if self.0.len() == 1 => only.0.equals(value),
            _ => self.0.contains(&BorrowedKey(value)),
        }
    }
}

impl FromIterator<Property> for Keys {
    fn from_iter<I: IntoIterator<Item = Property>>(values: I) -> Self {
        Self(values.into_iter().filter(|value| !value.is_null()).map(Key).collect())
    }
}

struct BorrowedKey<'a>(&'a Property);

impl Hash for BorrowedKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash_value(state);
    }
}

impl Equivalent<Key> for BorrowedKey<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        self.0.equals(&key.0)
    }
}

impl SearchContext<'_> {
    /// Narrows the rows of the segment of `member` by indexes, by rankers and by reading columns.
    pub fn filter(self, member: &GraphRef, filter: &Filter, rows: &mut RowSet<'_>) -> Result<Selection> {
        if self.pruning == Pruning::Off {
            return Ok(Selection::Declined);
        } else if rows.is_empty() {
            return Ok(Selection::Exact);
        }
        let mut weakest = Selection::Exact;
        match filter {
            Filter::Compare(term, test) => return self.compare(member, term, test, rows),
            Filter::All(parts) => {
                for part in parts {
                    weakest = weakest.min(self.filter(member, part, rows)?);
                }
            }
            Filter::Any(parts) => {
                let mut union = fixedbitset::FixedBitSet::new();
                for part in parts {
                    let mut own = rows.clone();
                    weakest = weakest.min(self.filter(member, part, &mut own)?);
                    union.union_with(own.bits());
                }
                rows.keep_marked(&union);
            }
        }
        Ok(weakest.max(Selection::Superset))
    }

    fn compare(
        self,
        member: &GraphRef,
        term: &Term,
        test: &Test,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let selection = self.select(member, Predicate::Compare(term, test), rows)?;
        if selection == Selection::Exact {
            return Ok(selection);
        }
        Ok(selection.max(match term {
            Term::Property(field) => columns::filter(field, test, rows, self.monitor)?,
            Term::Call(function, operands) => {
                ranker::threshold(self, function, operands, test, member, rows)?
            }
        }))
    }
}
