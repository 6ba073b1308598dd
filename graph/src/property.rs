//! The values that graphs, nodes and edges can carry.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// Properties by name. A missing property is null, so no entry holds [`Property::Null`].
pub type Properties = BTreeMap<String, Property>;

/// A value that can be stored.
#[derive(Clone, Debug, Default, PartialEq)]
// With a tag of one byte, values are moved in unaligned pieces, on which the processor stalls.
#[repr(u64)]
pub enum Property {
    /// No value.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A floating-point number.
    Float(f64),
    /// Text.
    Text(Arc<str>),
    /// Values of any type.
    List(Arc<[Property]>),
    /// Floating-point numbers.
    Vector(Arc<[f64]>),
    /// The bits of a fingerprint. It prints, compares and is exported as their list.
    Fingerprint(Arc<Fingerprint>),
}

/// The bits that a circular fingerprint sets, with the settings that two must share to be compared.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Fingerprint {
    /// The bonds that an atom's surroundings reach over.
    pub radius: u32,
    /// The number of bits, set or not.
    pub width: u32,
    /// The bits that are set, in ascending order.
    pub bits: Box<[u16]>,
}

impl Fingerprint {
    /// The bits that are set, as a list.
    pub fn to_list(&self) -> Property {
        Property::List(self.bits.iter().map(|&bit| Property::Int(bit.into())).collect())
    }
}

impl Property {
    /// Whether this is [`Property::Null`].
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The name of the type, as the language spells it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Int(_) => "integer",
            Self::Float(_) => "float",
            Self::Text(_) => "text",
            Self::List(_) => "list",
            Self::Vector(_) => "vector",
            Self::Fingerprint(_) => "fingerprint",
        }
    }

    /// A node's name in its smallest form: an integer if it prints back as the same text.
    pub fn name(text: &str) -> Self {
        let plain = text == "0" || text.starts_with(|first: char| ('1'..='9').contains(&first));
        match text.parse() {
            Ok(number) if plain => Self::Int(number),
            _ => text.into(),
        }
    }

    /// About how many bytes of memory the value takes, with all that it points to.
    pub fn size_in_memory(&self) -> usize {
        const REFERENCE_COUNTS: usize = 2 * size_of::<usize>();
        size_of::<Self>()
            + match self {
                Self::Text(text) => REFERENCE_COUNTS + text.len(),
                Self::List(items) => REFERENCE_COUNTS + items.iter().map(Self::size_in_memory).sum::<usize>(),
                Self::Vector(items) => REFERENCE_COUNTS + size_of_val(&**items),
                Self::Fingerprint(it) => REFERENCE_COUNTS + size_of::<Fingerprint>() + size_of_val(&*it.bits),
                _ => 0,
            }
    }

    /// The value as JSON, which has no infinity or NaN: those become the strings `inf`, `-inf` and `nan`.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Int(value) => (*value).into(),
            Self::Float(value) if value.is_finite() => (*value).into(),
            Self::Float(_) | Self::Text(_) => self.to_string().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Vector(items) => items.iter().map(|&item| Self::Float(item).to_json()).collect(),
            Self::Fingerprint(fingerprint) => fingerprint.bits[..].into(),
        }
    }
}

/// Null is empty, text is bare, a list is a JSON array, and a number reads back exactly.
impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) if value.is_nan() => f.write_str("nan"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(text) => f.write_str(text),
            Self::List(_) | Self::Vector(_) | Self::Fingerprint(_) => write!(f, "{}", self.to_json()),
        }
    }
}

macro_rules! property_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Property {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

property_from! {
    bool => Bool, i32 => Int, u32 => Int, i64 => Int, f32 => Float, f64 => Float,
    &str => Text, String => Text, Vec<Property> => List, Vec<f64> => Vector,
}

impl<T: Into<Property>> From<Option<T>> for Property {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
