//! The bytes of everything stored: bincode with variable-length integers, over the shapes defined here.

use std::borrow::Cow;
use std::sync::Arc;

use hassedb_graph::{Block, Census, Column, Edge, LabelId, Labels, NodeId, Property};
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

/// Numbers of one kind lie together, which suits the compressor.
#[derive(Default, Serialize, Deserialize)]
struct StoredBlock {
    node_counts: Vec<u32>,
    node_labels: Vec<u32>,
    /// For each node, the edges whose source it is.
    edge_counts: Vec<u32>,
    /// Each edge's target, less the target before it from the same source, or else less the source.
    steps: Vec<i32>,
    /// Empty if no edge has a label.
    edge_labels: Vec<u32>,
}

pub(crate) fn encode_block(block: &Block) -> Vec<u8> {
    let mut stored = StoredBlock { steps: Vec::with_capacity(block.edge_count()), ..StoredBlock::default() };
    for graph in block.views() {
        stored.node_counts.push(graph.node_count() as u32);
        stored.node_labels.extend(graph.node_labels().iter().map(|label| label.0));
        for node in graph.nodes() {
            let edges = graph.edges_from(node);
            stored.edge_counts.push(edges.len() as u32);
            let mut previous = node;
            for edge in edges {
                stored.steps.push(edge.target.0.wrapping_sub(previous.0).cast_signed());
                previous = edge.target;
                if graph.outgoing().has_labels() {
                    stored.edge_labels.push(edge.label.0);
                }
            }
        }
    }
    encode(&stored)
}

pub(crate) fn decode_block(bytes: &[u8], directed: bool, labels: &Labels) -> Result<Block> {
    let stored: StoredBlock = decode(bytes)?;
    let total = |counts: &[u32]| counts.iter().map(|&count| count as usize).sum::<usize>();
    let (nodes, edges) = (stored.node_labels.len(), stored.steps.len());
    let last_label = stored.node_labels.iter().chain(&stored.edge_labels).max();
    let mut sound = total(&stored.node_counts) == nodes
        && stored.edge_counts.len() == nodes
        && total(&stored.edge_counts) == edges
        && [0, edges].contains(&stored.edge_labels.len())
        && last_label.is_none_or(|&label| (label as usize) < labels.code_count());
    let unsound = || Err(Error::damaged("a block's counts, labels and edges do not agree"));
    if !sound {
        return unsound();
    }

    let mut block = Block::new(directed);
    block.reserve(nodes, edges);
    let node_labels: Vec<_> = stored.node_labels.into_iter().map(LabelId).collect();
    let (mut first_node, mut at, mut edges) = (0, 0, Vec::new());
    for count in stored.node_counts {
        let nodes = first_node..first_node + count as usize;
        first_node = nodes.end;
        edges.clear();
        for (source, &degree) in (0..).map(NodeId).zip(&stored.edge_counts[nodes.clone()]) {
            let mut target = source;
            for _ in 0..degree {
                target.0 = target.0.wrapping_add_signed(stored.steps[at]);
                sound &= target.0 < count && (directed || source <= target);
                edges.push(Edge {
                    source,
                    target,
                    label: LabelId(stored.edge_labels.get(at).map_or(0, |&l| l)),
                });
                at += 1;
            }
        }
        if !sound {
            return unsound();
        }
        block.push(&node_labels[nodes], &edges);
    }
    Ok(block)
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
