//! The one type that a typed table gives to a column of values.

use hassedb_graph::Property;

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
    /// Also values of mixed types, as they print.
    Text,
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
            _ => Self::Text,
        };
        *self = match (std::mem::take(self), seen) {
            (Self::Unknown, seen) => seen,
            (Self::Int, wider @ (Self::LargeInt | Self::Float))
            | (wider @ (Self::LargeInt | Self::Float), Self::Int) => wider,
            (before, seen) if before == seen => seen,
            _ => Self::Text,
        };
    }
}
