//! Nodes and edges as values.

use std::sync::Arc;

use hassedb_graph::{Edge, EdgeId, NodeId, Property, Result};
use hassedb_storage::{Field, Scope};

use crate::GraphRef;

/// A node, with the graph that it belongs to.
#[derive(Clone, Debug)]
pub struct NodeRef {
    #[doc(hidden)]
    pub graph: GraphRef,
    #[doc(hidden)]
    pub id: NodeId,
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
        self.graph.label(self.graph.with_star(self.id, |star| star.label())?)
    }

    /// One of its properties.
    pub fn property(&self, name: &str) -> Result<Property> {
        self.graph.value(&self.graph.field(Scope::Node, name), self.id.index())
    }
}

/// An edge, with the graph that it belongs to.
#[derive(Clone, Debug)]
pub struct EdgeRef {
    #[doc(hidden)]
    pub graph: GraphRef,
    #[doc(hidden)]
    pub id: EdgeId,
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
        self.graph.edge(self.id)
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
