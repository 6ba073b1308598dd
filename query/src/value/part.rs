//! Nodes and edges as values.

use std::sync::Arc;

use hassedb_graph::{Edge, EdgeId, NodeId, Property, counted};
use hassedb_storage::{Field, Scope};

use crate::{GraphRef, Result, Value};

/// A node, with the graph that it belongs to.
#[derive(Clone, Debug)]
pub struct NodeRef {
    pub(crate) graph: GraphRef,
    pub(crate) id: NodeId,
}

impl NodeRef {
    /// Its graph.
    pub fn graph(&self) -> &GraphRef {
        &self.graph
    }

    /// Its position in its graph.
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// The name that it came with, or else its position.
    pub fn name(&self) -> Result<String> {
        Ok(self.id.name(self.graph.value(&Field::NODE_NAMES, self.id.index())?))
    }

    /// Its label, if it has one.
    pub fn label(&self) -> Result<Option<Arc<str>>> {
        self.graph.label(self.graph.with_view(|view| view.node_labels()[self.id.index()])?)
    }

    /// One of its properties.
    pub fn property(&self, name: &str) -> Result<Property> {
        self.graph.value(&self.graph.field(Scope::Node, name), self.id.index())
    }
}

/// An edge, with the graph that it belongs to.
#[derive(Clone, Debug)]
pub struct EdgeRef {
    pub(crate) graph: GraphRef,
    pub(crate) id: EdgeId,
}

impl EdgeRef {
    /// Its graph.
    pub fn graph(&self) -> &GraphRef {
        &self.graph
    }

    /// Its position among its graph's edges.
    pub fn id(&self) -> EdgeId {
        self.id
    }

    fn edge(&self) -> Result<Edge> {
        self.graph.with_view(|view| view.edge(self.id))
    }

    /// Its source and its target.
    pub fn ends(&self) -> Result<[NodeRef; 2]> {
        let edge = self.edge()?;
        Ok([edge.source, edge.target].map(|id| NodeRef { graph: self.graph.clone(), id }))
    }

    /// Its label, if it has one.
    pub fn label(&self) -> Result<Option<Arc<str>>> {
        self.graph.label(self.edge()?.label)
    }

    /// One of its properties.
    pub fn property(&self, name: &str) -> Result<Property> {
        self.graph.value(&self.graph.field(Scope::Edge, name), self.id.index())
    }
}

/// How a graph, node or edge prints: `mols[7]: 9 nodes, 8 edges`, `(3:C)`, `(3)-[:double]-(4)`.
pub(super) fn describe(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Graph(graph) => {
            let (nodes, edges) = graph.with_view(|view| (view.node_count(), view.edge_count()))?;
            let stored =
                graph.collection().zip(graph.id()).map(|(collection, id)| format!("{collection}[{id}]"));
            let (nodes, edges) = (counted(nodes as u64, "node"), counted(edges as u64, "edge"));
            format!("{}: {nodes}, {edges}", stored.as_deref().unwrap_or("graph"))
        }
        Value::Node(node) => {
            format!("({}{})", node.name()?, node.label()?.map_or(String::new(), |l| format!(":{l}")))
        }
        Value::Edge(edge) => {
            let [source, target] = edge.ends()?;
            let label = edge.label()?.map_or(String::new(), |label| format!("[:{label}]"));
            let arrow = if edge.graph.is_directed() { ">" } else { "" };
            format!("({})-{label}-{arrow}({})", source.name()?, target.name()?)
        }
        other => other.type_name().to_owned(),
    })
}
