//! Values apart from their database: as copies, and as bytes for another process.

use std::sync::Arc;

use foldhash::HashMap;
use hassedb_graph::{EdgeId, Fingerprint, NodeId};
use hassedb_search::{Address, GraphKey};
use hassedb_storage::portable::{PackedGraph, pack, unpack};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{EdgeRef, GraphRef, NodeRef, Value};
use crate::{Error, ErrorKind, Result};

/// Copies the graphs in values, so that those values no longer keep their database open.
#[derive(Debug, Default)]
pub struct Copier {
    /// Rows that are near one another tend to share graphs.
    recent: HashMap<GraphKey, GraphRef>,
}

impl Copier {
    /// The same value. A copied graph keeps its id and collection, and equals its original.
    #[inline]
    pub fn copy(&mut self, value: &Value) -> Result<Value> {
        Ok(match value {
            Value::Graph(graph) => self.graph(graph)?.into(),
            Value::Node(NodeRef { graph, id }) => NodeRef { graph: self.graph(graph)?, id: *id }.into(),
            Value::Edge(EdgeRef { graph, id }) => EdgeRef { graph: self.graph(graph)?, id: *id }.into(),
            Value::List(items) if value.has_graph(&|graph| graph.segment().is_some()) => {
                items.iter().map(|item| self.copy(item)).collect::<Result<_>>()?
            }
            Value::Map(entries) if value.has_graph(&|graph| graph.segment().is_some()) => {
                let copies = entries.iter().map(|(key, value)| Ok((key.clone(), self.copy(value)?)));
                Value::Map(copies.collect::<Result<_>>()?)
            }
            _ => value.clone(),
        })
    }

    fn graph(&mut self, graph: &GraphRef) -> Result<GraphRef> {
        const KEPT: usize = 4096;

        if graph.segment().is_none() {
            return Ok(graph.clone());
        } else if let Some(copy) = self.recent.get(&graph.key()) {
            return Ok(copy.clone());
        } else if self.recent.len() == KEPT {
            self.recent.clear();
        }
        let copy = GraphRef::loose(graph.load()?, address(graph));
        self.recent.insert(graph.key(), copy.clone());
        Ok(copy)
    }
}

fn address(graph: &GraphRef) -> Option<Address<Arc<str>>> {
    graph.address().map(|(name, token, id)| (name.into(), token, id))
}

/// A whole graph as bytes, with what it is a copy of.
#[derive(Serialize, Deserialize)]
pub(crate) struct PackedRef(Option<Address<Arc<str>>>, PackedGraph);

impl PackedRef {
    pub fn new(graph: &GraphRef) -> Result<Self> {
        Ok(Self(address(graph), PackedGraph::new(&*graph.load()?)))
    }

    /// With the serial number that it had in this process, it is the same graph again; without, a new one.
    pub fn open(self, serial: Option<u64>) -> Result<GraphRef> {
        let graph = self.1.open()?.into();
        Ok(match serial {
            Some(serial) => GraphRef::with_serial(graph, self.0, serial),
            None => GraphRef::loose(graph, self.0),
        })
    }
}

/// A value whose graphs are numbers.
#[derive(Serialize, Deserialize)]
pub(crate) enum Packed {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Arc<str>),
    List(Vec<Packed>),
    Vector(Arc<[f64]>),
    Fingerprint(Arc<Fingerprint>),
    Graph(u64),
    Node(u64, u32),
    Edge(u64, u32),
    Map(Vec<(Arc<str>, Packed)>),
}

impl Packed {
    pub fn new(value: &Value, number: &mut impl FnMut(&GraphRef) -> u64) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Int(number) => Self::Int(*number),
            Value::Float(number) => Self::Float(*number),
            Value::Text(text) => Self::Text(text.clone()),
            Value::Vector(items) => Self::Vector(items.clone()),
            Value::Fingerprint(fingerprint) => Self::Fingerprint(fingerprint.clone()),
            Value::Graph(graph) => Self::Graph(number(graph)),
            Value::Node(node) => Self::Node(number(&node.graph), node.id.0),
            Value::Edge(edge) => Self::Edge(number(&edge.graph), edge.id.0),
            Value::List(items) => Self::List(items.iter().map(|item| Self::new(item, number)).collect()),
            Value::Map(entries) => Self::Map(
                entries.iter().map(|(key, value)| (key.clone(), Self::new(value, number))).collect(),
            ),
        }
    }

    pub fn open(self, graphs: &impl Fn(u64) -> Option<GraphRef>) -> Result<Value> {
        let damaged = || Error::new(ErrorKind::Damaged, "a packed value names a graph that it lacks");
        let graph = |number| graphs(number).ok_or_else(damaged);
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Int(number) => number.into(),
            Self::Float(number) => number.into(),
            Self::Text(text) => text.into(),
            Self::Vector(items) => Value::Vector(items),
            Self::Fingerprint(fingerprint) => Value::Fingerprint(fingerprint),
            Self::Graph(number) => graph(number)?.into(),
            Self::Node(number, id) => NodeRef { graph: graph(number)?, id: NodeId(id) }.into(),
            Self::Edge(number, id) => EdgeRef { graph: graph(number)?, id: EdgeId(id) }.into(),
            Self::List(items) => items.into_iter().map(|item| item.open(graphs)).collect::<Result<_>>()?,
            Self::Map(entries) => {
                let opened = entries.into_iter().map(|(key, value)| Ok((key, value.open(graphs)?)));
                Value::Map(opened.collect::<Result<_>>()?)
            }
        })
    }
}

impl Value {
    /// The value with all its graphs, for [`Self::from_bytes`] in another process.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut graphs = IndexMap::new();
        let value = Packed::new(self, &mut |graph| graphs.insert_full(graph.key(), graph.clone()).0 as u64);
        let graphs = graphs.values().map(PackedRef::new);
        Ok(pack(&(graphs.collect::<Result<Vec<_>>>()?, value)))
    }

    /// The value that [`Self::to_bytes`] was given, with copies of its graphs.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (graphs, value): (Vec<PackedRef>, Packed) = unpack(bytes)?;
        let graphs = graphs.into_iter().map(|graph| graph.open(None)).collect::<Result<Vec<_>>>()?;
        value.open(&|number| graphs.get(number as usize).cloned())
    }

    /// Shows `visit` each graph that it holds, or holds a part of, at any depth.
    pub(crate) fn for_each_graph(&self, visit: &mut impl FnMut(&GraphRef)) {
        match self {
            Self::List(_) | Self::Map(_) => self.inner().for_each(|item| item.for_each_graph(visit)),
            _ => self.owner().into_iter().for_each(visit),
        }
    }

    /// Whether it holds, at any depth, a graph that passes a test, or a part of one.
    pub(crate) fn has_graph(&self, test: &impl Fn(&GraphRef) -> bool) -> bool {
        match self {
            Self::List(_) | Self::Map(_) => self.inner().any(|item| item.has_graph(test)),
            _ => self.owner().is_some_and(test),
        }
    }
}
