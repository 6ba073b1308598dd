//! The two orders on values: the total one of sorting and grouping, and the three-valued one of `=` and `<`.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::{GraphRef, Value};
use crate::{Error, Result};

/// Exact, though an `f64` cannot hold every `i64`. `None` for NaN.
fn compare_int_float(int: i64, float: f64) -> Option<Ordering> {
    Some((int as f64).partial_cmp(&float)?.then_with(|| i128::from(int).cmp(&(float as i128))))
}

fn compare_graphs(a: &GraphRef, b: &GraphRef) -> Ordering {
    match (a.id(), b.id()) {
        (Some(first), Some(second)) => (a.collection(), first).cmp(&(b.collection(), second)),
        _ => a.key().cmp(&b.key()),
    }
}

/// References are equal if they are to one graph, not to two that look alike.
impl PartialEq for GraphRef {
    fn eq(&self, other: &Self) -> bool {
        compare_graphs(self, other).is_eq()
    }
}

impl Value {
    fn rank(&self) -> u8 {
        match self {
            Self::Bool(_) => 0,
            Self::Float(value) if value.is_nan() => 2,
            Self::Int(_) | Self::Float(_) => 1,
            Self::Text(_) => 3,
            Self::List(_) | Self::Vector(_) => 4,
            Self::Graph(_) => 5,
            Self::Node(_) => 6,
            Self::Edge(_) => 7,
            Self::Null => 8,
        }
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }

    /// The number that some text spells.
    pub(crate) fn number_in(text: &str) -> Option<Self> {
        let text = text.trim();
        text.parse().map(Self::Int).ok().or_else(|| text.parse().map(Self::Float).ok())
    }

    /// The id or position that this is `=` to, if any.
    pub(crate) fn as_position(&self) -> Option<u64> {
        match self {
            Self::Int(value) => (*value).try_into().ok(),
            Self::Float(value) => Some(Self::Int(*value as i64)).filter(|whole| whole == self)?.as_position(),
            Self::Text(text) => Self::number_in(text)?.as_position(),
            _ => None,
        }
    }

    /// `=`: unknown if either is null. Beside a number, text is the number that it spells.
    #[inline]
    pub(crate) fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Null, _) | (_, Self::Null) => None,
            (Self::Int(a), Self::Int(b)) => Some(a == b),
            (Self::Text(text), number) | (number, Self::Text(text)) if number.is_number() => {
                Some(Self::number_in(text).is_some_and(|spelt| spelt == *number))
            }
            _ => Some(self == other),
        }
    }

    /// `<` and its kin: unknown if either is null or NaN, an error if the types have no common order.
    #[inline]
    pub(crate) fn compare(&self, other: &Self) -> Result<Option<Ordering>> {
        let nan = |value: &Self| matches!(value, Self::Float(number) if number.is_nan());
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Ok(Some(a.cmp(b))),
            _ if self.is_null() || other.is_null() || nan(self) || nan(other) => Ok(None),
            _ if self.rank() == other.rank() => Ok(Some(self.cmp(other))),
            (Self::Text(text), number) if number.is_number() => {
                Self::number_in(text).ok_or_else(|| self.mismatch("a number to compare"))?.compare(number)
            }
            (number, Self::Text(_)) if number.is_number() => Ok(other.compare(self)?.map(Ordering::reverse)),
            _ => Err(Error::value(format!("cannot compare {} with {}", self.type_name(), other.type_name()))),
        }
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        let alike = match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(b)),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(b),
            (Self::Int(a), Self::Float(b)) => compare_int_float(*a, *b),
            (Self::Float(a), Self::Int(b)) => compare_int_float(*b, *a).map(Ordering::reverse),
            (Self::Bool(a), Self::Bool(b)) => Some(a.cmp(b)),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            (Self::List(_) | Self::Vector(_), Self::List(_) | Self::Vector(_)) => {
                Some(self.items().ok().cmp(&other.items().ok()))
            }
            (Self::Graph(a), Self::Graph(b)) => Some(compare_graphs(a, b)),
            (Self::Node(a), Self::Node(b)) => Some(compare_graphs(&a.graph, &b.graph).then(a.id.cmp(&b.id))),
            (Self::Edge(a), Self::Edge(b)) => Some(compare_graphs(&a.graph, &b.graph).then(a.id.cmp(&b.id))),
            _ => None,
        };
        alike.unwrap_or_else(|| self.rank().cmp(&other.rank()))
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            _ => self.cmp(other).is_eq(),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Null => {}
            Self::Bool(value) => value.hash(state),
            Self::Int(value) => value.hash(state),
            Self::Float(value) if value.is_nan() => {}
            Self::Float(value) if (*value as i64) as f64 == *value => (*value as i64).hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            Self::Text(text) => text.hash(state),
            Self::List(items) => items.iter().for_each(|item| item.hash(state)),
            Self::Vector(items) => items.iter().for_each(|&item| Self::Float(item).hash(state)),
            Self::Graph(graph) => graph.id().ok_or(graph.key()).hash(state),
            Self::Node(node) => (node.graph.id(), node.id).hash(state),
            Self::Edge(edge) => (edge.graph.id(), edge.id).hash(state),
        }
    }
}
