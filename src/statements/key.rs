//! The keys that upserts and tables of properties find their graphs and nodes by.
//!
//! They compare as `=` does, so the text `7` is the integer 7. A fraction cannot be a key: it does not keep its spelling.

use std::fmt;
use std::sync::Arc;

use hassedb_graph::Number;

use crate::Property;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Int(i64),
    Text(Arc<str>),
}

impl Key {
    /// `None` for null; otherwise what is wrong with the value, if it is no key.
    pub fn of(value: &Property) -> Result<Option<Self>, String> {
        match (value, value.number()) {
            (Property::Null, _) => Ok(None),
            // A float this large may have been rounded.
            (Property::Float(float), _) if float.abs() >= (1_u64 << 53) as f64 => {
                Err(format!("is the float {value}"))
            }
            (_, Some(Number::Int(whole))) => Ok(Some(Self::Int(whole))),
            (Property::Text(text), _) => Ok(Some(Self::Text(text.clone()))),
            (Property::Float(_), _) => Err(format!("is the fraction {value}")),
            _ => Err(format!("is a {}", value.type_name())),
        }
    }

    /// The key that a value prints as.
    pub fn of_text(text: &str) -> Self {
        if let Some(Number::Int(whole)) = Number::spelt(text) {
            Self::Int(whole)
        } else {
            Self::Text(text.into())
        }
    }

    /// The integer that a cell such as `1.0` stands for beside stored integers. Data frames write them so.
    pub fn without_zero_fraction(&self) -> Option<Self> {
        let Self::Text(text) = self else { return None };
        let (whole, fraction) = text.split_once('.')?;
        let is_zero = !fraction.is_empty() && fraction.bytes().all(|digit| digit == b'0');
        Some(Self::of_text(whole)).filter(|key| is_zero && matches!(key, Self::Int(_)))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(whole) => whole.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// The end of a message about a value that is no key.
pub(super) fn advice(name: &str) -> String {
    format!("a key is text or an integer, so import that column WITH (text: ['{name}'])")
}
