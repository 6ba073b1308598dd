//! The one type that a typed table gives to a column of values.

use hassedb_graph::Property;

use crate::error::listed;

/// The narrowest type that holds every value seen.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    /// Only nulls.
    #[default]
    Unknown,
    /// Booleans.
    Bool,
    /// Integers.
    Int,
    /// Integers of which some would be rounded as floats.
    LargeInt,
    /// Floats, and perhaps integers.
    Float,
    /// Text.
    Text,
    /// Values that no one type holds, as they print.
    Mixed,
    /// Lists and vectors.
    List(Box<Shape>),
}

impl Shape {
    /// Makes room for a value.
    pub fn widen(&mut self, value: &Property) {
        if *self == Self::Unknown && matches!(value, Property::List(_) | Property::Vector(_)) {
            *self = Self::List(Box::default());
        }
        let seen = match (&mut *self, value) {
            (_, Property::Null) => return,
            (Self::List(item), Property::List(items)) => return items.iter().for_each(|it| item.widen(it)),
            (Self::List(item), Property::Vector(_)) => return item.widen(&Property::Float(0.0)),
            (_, Property::Bool(_)) => Self::Bool,
            (_, Property::Int(number)) if number.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => Self::Int,
            (_, Property::Int(_)) => Self::LargeInt,
            (_, Property::Float(_)) => Self::Float,
            (_, Property::Text(_)) => Self::Text,
            _ => Self::Mixed,
        };
        *self = match (std::mem::take(self), seen) {
            (Self::Unknown, seen) => seen,
            (Self::Int, wider @ (Self::LargeInt | Self::Float))
            | (wider @ (Self::LargeInt | Self::Float), Self::Int) => wider,
            (before, seen) if before == seen => seen,
            _ => Self::Mixed,
        };
    }

    /// Whether some values, or items of lists, have to become text.
    pub fn is_mixed(&self) -> bool {
        match self {
            Self::List(item) => item.is_mixed(),
            _ => *self == Self::Mixed,
        }
    }
}

/// The note on the columns that are written as text, since their values have no type in common.
pub(super) fn mixed_note<'a>(names: impl Iterator<Item = &'a String>) -> Option<String> {
    let names = listed(names);
    (!names.is_empty())
        .then(|| format!("no one type holds all the values of {names}, so they were written as text"))
}
