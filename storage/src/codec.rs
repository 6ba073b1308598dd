//! The bytes of all that is stored but blocks: bincode with variable-length integers, over the shapes defined here.

use std::borrow::Cow;
use std::sync::Arc;

use hassedb_graph::{Census, Column, Labels, Property};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Above the largest block or page, so that only damage reaches it.
const LIMIT: usize = if usize::BITS >= 64 { (1_u64 << 38) as usize } else { usize::MAX };

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).expect("our shapes have known lengths")
}

/// A value, and the bytes after it.
pub(crate) fn decode_prefix<T: DeserializeOwned>(bytes: &[u8]) -> Result<(T, &[u8])> {
    let config = bincode::config::standard().with_limit::<LIMIT>();
    let (value, used) = bincode::serde::decode_from_slice(bytes, config).map_err(Error::damaged)?;
    Ok((value, &bytes[used..]))
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    match decode_prefix(bytes)? {
        (value, []) => Ok(value),
        _ => Err(Error::damaged("a record has bytes after its end")),
    }
}

pub(crate) fn encode_census(census: &Census) -> Vec<u8> {
    let texts: Vec<_> = census.labels.iter().map(|(_, text)| text).collect();
    encode(&(texts, &census.nodes, &census.edges))
}

pub(crate) fn decode_census(bytes: &[u8]) -> Result<Census> {
    let (texts, nodes, edges): (Vec<String>, Vec<u64>, Vec<u64>) = decode(bytes)?;
    let mut labels = Labels::default();
    texts.iter().for_each(|text| _ = labels.intern(text));
    if [texts.len() + 1, nodes.len(), edges.len()] != [labels.code_count(); 3] {
        return Err(Error::damaged("a dictionary and its counts do not agree"));
    }
    Ok(Census { labels: Arc::new(labels), nodes, edges })
}

#[derive(Serialize, Deserialize)]
enum StoredColumn<'a> {
    /// Each value less the one before it.
    Ints(Vec<i64>),
    Floats(Cow<'a, [f64]>),
    Mixed(Vec<StoredProperty>),
}

#[derive(Serialize, Deserialize)]
enum StoredProperty {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Arc<str>),
    List(Vec<StoredProperty>),
    Vector(Arc<[f64]>),
}

impl From<&Property> for StoredProperty {
    fn from(value: &Property) -> Self {
        match value {
            Property::Null => Self::Null,
            Property::Bool(value) => Self::Bool(*value),
            Property::Int(value) => Self::Int(*value),
            Property::Float(value) => Self::Float(*value),
            Property::Text(text) => Self::Text(text.clone()),
            Property::List(items) => Self::List(items.iter().map(Self::from).collect()),
            Property::Vector(items) => Self::Vector(items.clone()),
        }
    }
}

impl From<StoredProperty> for Property {
    fn from(value: StoredProperty) -> Self {
        match value {
            StoredProperty::Null => Self::Null,
            StoredProperty::Bool(value) => Self::Bool(value),
            StoredProperty::Int(value) => Self::Int(value),
            StoredProperty::Float(value) => Self::Float(value),
            StoredProperty::Text(text) => Self::Text(text),
            StoredProperty::List(items) => Self::List(items.into_iter().map(Self::from).collect()),
            StoredProperty::Vector(items) => Self::Vector(items),
        }
    }
}

/// Unlike `==`, it tells 0.0 from -0.0.
pub(crate) fn is_same(a: &Property, b: &Property) -> bool {
    encode(&StoredProperty::from(a)) == encode(&StoredProperty::from(b))
}

pub(crate) fn encode_column(column: &Column) -> Vec<u8> {
    encode(&match column {
        Column::Ints(values) => {
            let previous = [&0].into_iter().chain(values);
            StoredColumn::Ints(
                values.iter().zip(previous).map(|(value, before)| value.wrapping_sub(*before)).collect(),
            )
        }
        Column::Floats(values) => StoredColumn::Floats(values.into()),
        _ => StoredColumn::Mixed(column.iter().map(|value| StoredProperty::from(&value)).collect()),
    })
}

pub(crate) fn decode_column(bytes: &[u8]) -> Result<Column> {
    Ok(match decode(bytes)? {
        StoredColumn::Ints(mut values) => {
            (1..values.len()).for_each(|at| values[at] = values[at].wrapping_add(values[at - 1]));
            Column::Ints(values)
        }
        StoredColumn::Floats(values) => Column::Floats(values.into_owned()),
        StoredColumn::Mixed(values) => Column::compact(values.into_iter().map(Property::from).collect()),
    })
}
