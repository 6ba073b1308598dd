//! The two orders on values: the total one of sorting, and the three-valued one of `<`.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::{GraphRef, Value};
use crate::{Error, Result};

impl Value {
    fn rank(&self) -> u8 {
        match self {
            Self::Bool(_) => 0,
            Self::Int(_) | Self::Float(_) => 1,
            Self::Text(_) => 2,
            Self::List(_) | Self::Vector(_) | Self::Fingerprint(_) => 3,
            Self::Graph(_) => 4,
            Self::Node(_) => 5,
            Self::Edge(_) => 6,
            Self::Map(_) => 7,
            Self::Null => 8,
        }
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }

    /// The number that some text spells in any way, such as ` 007`.
    pub(crate) fn number_in(text: &str) -> Option<Self> {
        let text = text.trim();
        text.parse().map(Self::Int).ok().or_else(|| text.parse().map(Self::Float).ok())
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
            (Self::Float(a), Self::Float(b)) if a < b => Some(Ordering::Less),
            (Self::Float(a), Self::Float(b)) if a > b => Some(Ordering::Greater),
            _ if self.is_number() && other.is_number() => Some(self.number().cmp(&other.number())),
            (Self::Bool(a), Self::Bool(b)) => Some(a.cmp(b)),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            _ if self.item_count().is_some() && other.item_count().is_some() => {
                Some(self.items().ok().cmp(&other.items().ok()))
            }
            (Self::Map(_), Self::Map(_)) => Some(self.sorted_entries().cmp(&other.sorted_entries())),
            (Self::Graph(a), Self::Graph(b)) => Some(a.cmp(b)),
            (Self::Node(a), Self::Node(b)) => Some(a.graph.cmp(&b.graph).then(a.id.cmp(&b.id))),
            (Self::Edge(a), Self::Edge(b)) => Some(a.graph.cmp(&b.graph).then(a.id.cmp(&b.id))),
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
        let identity = |graph: &GraphRef| graph.id().ok_or_else(|| graph.key());
        match self {
            Self::Null => {}
            Self::Bool(value) => value.hash(state),
            Self::Int(_) | Self::Float(_) => self.number().iter().for_each(|number| number.hash(state)),
            Self::Text(text) => text.hash(state),
            Self::List(items) => items.iter().for_each(|item| item.hash(state)),
            Self::Vector(items) => items.iter().for_each(|&item| Self::Float(item).hash(state)),
            Self::Fingerprint(it) => it.bits.iter().for_each(|&bit| Self::Int(bit.into()).hash(state)),
            Self::Map(_) => self.sorted_entries().hash(state),
            Self::Graph(graph) => identity(graph).hash(state),
            Self::Node(node) => (identity(&node.graph), node.id).hash(state),
            Self::Edge(edge) => (identity(&edge.graph), edge.id).hash(state),
        }
    }
}
