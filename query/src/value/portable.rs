//! Values apart from their database: as copies, and as bytes for another process.

use std::sync::Arc;

use foldhash::HashMap;
use hassedb_graph::{EdgeId, GraphId, NodeId};
use hassedb_storage::portable::{PackedGraph, pack, unpack};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{EdgeRef, GraphKey, GraphRef, NodeRef, Value};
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
        let copy = GraphRef::loose(graph.load()?, address(graph).map(|(name, id)| (name, GraphId(id))));
        self.recent.insert(graph.key(), copy.clone());
        Ok(copy)
    }
}

type Address = Option<(Arc<str>, u64)>;

fn address(graph: &GraphRef) -> Address {
    Some((graph.collection()?.into(), graph.id()?.0))
}

/// A value whose graphs are positions in a list.
#[derive(Serialize, Deserialize)]
enum Packed {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Arc<str>),
    List(Vec<Packed>),
    Vector(Arc<[f64]>),
    Graph(usize),
    Node(usize, u32),
    Edge(usize, u32),
}

impl Packed {
    fn new<'a>(value: &'a Value, graphs: &mut IndexMap<GraphKey, &'a GraphRef>) -> Self {
        let mut position = |graph: &'a GraphRef| graphs.insert_full(graph.key(), graph).0;
        match value {
            Value::Null => Self::Null,
            Value::Bool(flag) => Self::Bool(*flag),
            Value::Int(number) => Self::Int(*number),
            Value::Float(number) => Self::Float(*number),
            Value::Text(text) => Self::Text(text.clone()),
            Value::Vector(items) => Self::Vector(items.clone()),
            Value::Graph(graph) => Self::Graph(position(graph)),
            Value::Node(node) => Self::Node(position(&node.graph), node.id.0),
            Value::Edge(edge) => Self::Edge(position(&edge.graph), edge.id.0),
            Value::List(items) => Self::List(items.iter().map(|item| Self::new(item, graphs)).collect()),
        }
    }

    fn open(self, graphs: &[GraphRef]) -> Result<Value> {
        let damaged = || Error::new(ErrorKind::Damaged, "a packed value names a graph or edge that it lacks");
        let graph = |position| graphs.get(position).ok_or_else(damaged);
        Ok(match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Int(number) => number.into(),
            Self::Float(number) => number.into(),
            Self::Text(text) => text.into(),
            Self::Vector(items) => Value::Vector(items),
            Self::Graph(position) => Value::Graph(GraphRef::clone(graph(position)?)),
            Self::Node(position, id) => graph(position)?.node(NodeId(id))?.into(),
            Self::Edge(position, id) => {
                let graph = graph(position)?.clone();
                let exists = graph.with_view(|view| (id as usize) < view.edge_count())?;
                exists.then_some(EdgeRef { graph, id: EdgeId(id) }).ok_or_else(damaged)?.into()
            }
            Self::List(items) => items.into_iter().map(|item| item.open(graphs)).collect::<Result<_>>()?,
        })
    }
}

impl Value {
    /// The value with all its graphs, for [`Self::from_bytes`] in another process.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut graphs = IndexMap::new();
        let value = Packed::new(self, &mut graphs);
        let graphs = graphs.values().map(|graph| Ok((address(graph), PackedGraph::new(&*graph.load()?))));
        Ok(pack(&(graphs.collect::<Result<Vec<_>>>()?, value)))
    }

    /// The value that [`Self::to_bytes`] was given, with copies of its graphs.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (graphs, value): (Vec<(Address, PackedGraph)>, Packed) = unpack(bytes)?;
        let graphs = graphs.into_iter().map(|(address, graph)| {
            Ok(GraphRef::loose(graph.open()?.into(), address.map(|(name, id)| (name, GraphId(id)))))
        });
        value.open(&graphs.collect::<Result<Vec<_>>>()?)
    }

    /// Whether it holds, at any depth, a graph that passes a test, or a part of one.
    pub(crate) fn has_graph(&self, test: &impl Fn(&GraphRef) -> bool) -> bool {
        match self {
            Self::List(items) => items.iter().any(|item| item.has_graph(test)),
            _ => self.owner().is_some_and(test),
        }
    }
}
