//! Between values and Rust types.

use std::sync::Arc;

use hassedb_graph::{Graph, GraphId, NodeId, Number, Property};

use super::{EdgeRef, GraphRef, NodeRef, Value};
use crate::{Error, Result};

impl From<Property> for Value {
    #[inline]
    fn from(value: Property) -> Self {
        match value {
            Property::Null => Self::Null,
            Property::Bool(value) => Self::Bool(value),
            Property::Int(value) => Self::Int(value),
            Property::Float(value) => Self::Float(value),
            Property::Text(text) => Self::Text(text),
            Property::List(items) => items.iter().cloned().collect(),
            Property::Vector(items) => Self::Vector(items),
            Property::Fingerprint(fingerprint) => Self::Fingerprint(fingerprint),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $variant:ident),* $(,)?) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from! {
    bool => Bool, i32 => Int, u32 => Int, i64 => Int, f32 => Float, f64 => Float,
    &str => Text, String => Text, Arc<str> => Text, &[f64] => Vector,
    Graph => Graph, GraphRef => Graph, NodeRef => Node, EdgeRef => Edge,
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(whole) => Self::Int(whole),
            Number::Float(float) => Self::Float(float),
        }
    }
}

/// A count past `i64::MAX` becomes the nearest float.
impl From<u64> for Value {
    #[inline]
    fn from(count: u64) -> Self {
        i64::try_from(count).map_or(Self::Float(count as f64), Self::Int)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        (count as u64).into()
    }
}

impl From<GraphId> for Value {
    #[inline]
    fn from(id: GraphId) -> Self {
        id.0.into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        items.into_iter().collect()
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

/// A Rust type that a [`Value`] can be read as.
pub trait FromValue: Sized {
    /// Fails if the value is of another type, or out of range.
    fn from_value(value: &Value) -> Result<Self>;
}

macro_rules! from_variant {
    ($($target:ty, $wanted:literal: $($pattern:pat => $result:expr),+;)*) => {$(
        impl FromValue for $target {
            fn from_value(value: &Value) -> Result<Self> {
                match value {
                    $($pattern => Ok($result),)+
                    _ => Err(value.mismatch($wanted)),
                }
            }
        }
    )*};
}

from_variant! {
    bool, "true or false": Value::Bool(value) => *value;
    i64, "an integer": Value::Int(value) => *value;
    f64, "a number": Value::Float(value) => *value, Value::Int(value) => *value as f64;
    String, "text": Value::Text(text) => text.to_string();
    GraphRef, "a graph": Value::Graph(graph) => graph.clone();
    Graph, "a graph": Value::Graph(graph) => Arc::unwrap_or_clone(graph.load()?);
    NodeRef, "a node": Value::Node(node) => node.clone();
    EdgeRef, "an edge": Value::Edge(edge) => edge.clone();
}

macro_rules! from_integer {
    ($($target:ty),*) => {$(
        impl FromValue for $target {
            fn from_value(value: &Value) -> Result<Self> {
                let number: i64 = value.get()?;
                number.try_into().map_err(|_| {
                    let fault = if number < 0 && Self::MIN == 0 { "must not be negative" } else { "is out of range" };
                    Error::value(format!("{number} {fault} here"))
                })
            }
        }
    )*};
}

from_integer!(i32, u32, u64, usize);

impl FromValue for GraphId {
    fn from_value(value: &Value) -> Result<Self> {
        value.get().map(Self)
    }
}

impl FromValue for NodeId {
    fn from_value(value: &Value) -> Result<Self> {
        if let Value::Node(node) = value { Ok(node.id) } else { value.get().map(Self) }
    }
}

impl FromValue for Value {
    fn from_value(value: &Value) -> Result<Self> {
        Ok(value.clone())
    }
}

impl<T: FromValue> FromValue for Option<T> {
    fn from_value(value: &Value) -> Result<Self> {
        (!value.is_null()).then(|| value.get()).transpose()
    }
}

impl<T: FromValue> FromValue for Vec<T> {
    fn from_value(value: &Value) -> Result<Self> {
        value.items()?.iter().map(Value::get).collect()
    }
}
