//! The bytes of all that is stored but blocks: bincode with variable-length integers, over the shapes defined here.

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::sync::Arc;

use hassedb_graph::{Census, Column, Fingerprint, Labels, Property};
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
    /// Vectors of this width. After it come the lowest bytes of all their numbers, then the next, and so on: so the
    /// bytes that are noise lie apart, and cost no time to decompress.
    Vectors(NonZeroUsize),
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
    Fingerprint(Arc<Fingerprint>),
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
            Property::Fingerprint(fingerprint) => Self::Fingerprint(fingerprint.clone()),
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
            StoredProperty::Fingerprint(fingerprint) => Self::Fingerprint(fingerprint),
        }
    }
}

/// Unlike `==`, it tells 0.0 from -0.0.
pub(crate) fn is_same(a: &Property, b: &Property) -> bool {
    encode(&StoredProperty::from(a)) == encode(&StoredProperty::from(b))
}

/// `None` unless all its values are vectors of one width.
fn encode_vectors(column: &Column) -> Option<Vec<u8>> {
    let vector = |value| if let Property::Vector(numbers) = value { Some(numbers) } else { None };
    let vectors: Vec<_> = column.iter().map(vector).collect::<Option<_>>()?;
    let width = vectors.first()?.len();
    let width = NonZeroUsize::new(width).filter(|_| vectors.iter().all(|vector| vector.len() == width))?;
    let mut bytes = encode(&StoredColumn::Vectors(width));
    for plane in 0..size_of::<f64>() {
        for vector in &vectors {
            bytes.extend(vector.iter().map(|number| (number.to_bits() >> (8 * plane)) as u8));
        }
    }
    Some(bytes)
}

fn decode_vectors(bytes: &[u8], width: usize) -> Vec<Property> {
    let count = bytes.len() / size_of::<f64>();
    let vector = |start: usize| {
        let planes: [_; size_of::<f64>()] =
            std::array::from_fn(|plane| &bytes[plane * count + start..][..width]);
        Property::Vector((0..width).map(|at| f64::from_le_bytes(planes.map(|plane| plane[at]))).collect())
    };
    (0..count).step_by(width).map(vector).collect()
}

/// The bytes of a column.
pub fn encode_column(column: &Column) -> Vec<u8> {
    if let Some(bytes) = encode_vectors(column) {
        return bytes;
    }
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

/// The column that [`encode_column`] was given.
pub fn decode_column(bytes: &[u8]) -> Result<Column> {
    Ok(match decode_prefix(bytes)? {
        (StoredColumn::Ints(mut values), []) => {
            (1..values.len()).for_each(|at| values[at] = values[at].wrapping_add(values[at - 1]));
            Column::Ints(values)
        }
        (StoredColumn::Floats(values), []) => Column::Floats(values.into_owned()),
        (StoredColumn::Mixed(values), []) => Column::Mixed(values.into_iter().map(Property::from).collect()),
        (StoredColumn::Vectors(width), rest)
            if rest.len() % width.get().saturating_mul(size_of::<f64>()) == 0 =>
        {
            Column::compact(decode_vectors(rest, width.get()))
        }
        _ => return Err(Error::damaged("a page of values has the wrong length")),
    })
}
