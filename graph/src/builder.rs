//! Assembles a graph from nodes and edges in any order.

use std::sync::Arc;

use crate::edge_list::EdgeList;
use crate::{
    Block, Column, Columns, Edge, Fill, Graph, Kind, LabelId, Labels, NodeId, Parallel, Properties, Property,
    Repeats, parallel,
};

/// The most nodes that one graph may have.
pub const MAX_NODES: usize = 1_000_000_000;
/// The most edges that one graph may have.
pub const MAX_EDGES: usize = 2_000_000_000;

/// Why nodes and edges do not make a graph.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum GraphError {
    /// An edge or property refers to a node that was never added.
    #[error("node {node} is named, but the graph has {nodes} nodes")]
    NoSuchNode {
        /// The node referred to.
        node: NodeId,
        /// The number of nodes.
        nodes: usize,
    },
    /// A property refers to an edge that was never added.
    #[error("a property is set on edge {edge}, but the graph has {edges} edges")]
    NoSuchEdge {
        /// The edge referred to.
        edge: usize,
        /// The number of edges.
        edges: usize,
    },
    /// The graph is past [`MAX_NODES`] or [`MAX_EDGES`].
    #[error("a graph may have at most {MAX_NODES} nodes and {MAX_EDGES} edges")]
    TooLarge,
    /// There are very many properties, and nearly all their values are null.
    #[error(
        "there are too many properties that hardly any row has: over 99% of their values would be null; gather them in a list"
    )]
    TooSparse,
}

/// Builds a [`Graph`].
///
/// ```
/// use hassedb_graph::GraphBuilder;
///
/// let mut builder = GraphBuilder::undirected();
/// let (carbon, oxygen) = (builder.add_node("C"), builder.add_node("O"));
/// builder.add_edge(carbon, oxygen, "double");
/// builder.set_property("name", "carbonyl");
/// assert_eq!(builder.build()?.edge_count(), 1);
/// # Ok::<(), hassedb_graph::GraphError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct GraphBuilder {
    directed: bool,
    kind: Kind,
    parallel: Parallel,
    labels: Labels,
    node_labels: Vec<LabelId>,
    edges: EdgeList,
    node_names: Column,
    node_properties: Columns,
    edge_properties: Columns,
    node_fill: Fill,
    edge_fill: Fill,
    properties: Properties,
}

impl GraphBuilder {
    /// An empty graph of either kind.
    pub fn new(directed: bool) -> Self {
        Self { directed, ..Self::default() }
    }

    /// An empty undirected graph.
    pub fn undirected() -> Self {
        Self::new(false)
    }

    /// An empty directed graph.
    pub fn directed() -> Self {
        Self::new(true)
    }

    /// Says what the graph stands for.
    pub fn set_kind(&mut self, kind: Kind) {
        self.kind = kind;
    }

    /// Says what becomes of edges that have the same ends and label.
    pub fn set_parallel(&mut self, rule: Parallel) {
        self.parallel = rule;
    }

    /// The nodes added so far.
    pub fn node_count(&self) -> usize {
        self.node_labels.len()
    }

    /// The edges added so far, repeats included.
    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// Adds a node. An empty label is no label.
    pub fn add_node(&mut self, label: &str) -> NodeId {
        self.node_labels.push(self.labels.intern(label));
        NodeId(self.node_labels.len() as u32 - 1)
    }

    /// Changes the label of a node.
    ///
    /// # Panics
    /// If the node did not come from [`Self::add_node`].
    pub fn set_node_label(&mut self, node: NodeId, label: &str) {
        self.node_labels[node.index()] = self.labels.intern(label);
    }

    /// Names a node. A node with no name is named by its position.
    pub fn set_node_name(&mut self, node: NodeId, name: &str) {
        self.node_names.set(node.index(), Property::name(name));
    }

    /// Adds an edge and returns its number in order of addition. An empty label is no label.
    pub fn add_edge(&mut self, source: NodeId, target: NodeId, label: &str) -> usize {
        let label = self.labels.intern(label);
        if self.directed || source <= target {
            self.edges.push(Edge { source, target, label }, false);
        } else {
            self.edges.push(Edge { source: target, target: source, label }, true);
        }
        self.edges.len() - 1
    }

    /// Changes the label of an edge.
    ///
    /// # Panics
    /// If the number did not come from [`Self::add_edge`].
    pub fn set_edge_label(&mut self, edge: usize, label: &str) {
        self.edges[edge].label = self.labels.intern(label);
    }

    /// Sets a property of the graph.
    pub fn set_property(&mut self, name: &str, value: impl Into<Property>) {
        match value.into() {
            Property::Null => self.properties.remove(name),
            value => self.properties.insert(name.to_owned(), value),
        };
    }

    /// Sets a property of a node.
    pub fn set_node_property(&mut self, node: NodeId, name: &str, value: impl Into<Property>) {
        set_cell(&mut self.node_properties, &mut self.node_fill, name, node.index(), value.into());
    }

    /// Sets a property of the edge with the number that [`Self::add_edge`] returned.
    pub fn set_edge_property(&mut self, edge: usize, name: &str, value: impl Into<Property>) {
        set_cell(&mut self.edge_properties, &mut self.edge_fill, name, edge, value.into());
    }

    /// The graph.
    pub fn build(self) -> Result<Graph, GraphError> {
        Ok(self.build_counting()?.0)
    }

    /// The graph, and what became of the edges that had the same ends and label.
    pub fn build_counting(mut self) -> Result<(Graph, Repeats), GraphError> {
        self.validate()?;
        let (nodes, listed) = (self.node_count(), self.edge_count());
        let mut repeats = Repeats::default();
        let mut structure = Block::new(self.directed);
        if self.edge_properties.is_empty() {
            self.edges.into_block(&self.node_labels, self.parallel != Parallel::Keep, &mut structure);
        } else {
            let remaining =
                parallel::resolve(&self.edges, nodes, &mut self.edge_properties, self.parallel, &mut repeats);
            let edges: Vec<_> = remaining.into_iter().map(|listing| self.edges.edge(listing)).collect();
            structure.push(&self.node_labels, &edges);
        }
        repeats.merged = (listed - structure.edge_count()) as u64;
        if self.parallel == Parallel::Keep || !self.edge_properties.is_empty() {
            repeats.kept = structure.view(0).repeated_edge_count() as u64;
        }

        let mut graph = Graph::from_structure(structure, Arc::new(self.labels));
        graph.kind = self.kind;
        graph.set_node_names(self.node_names);
        graph.node_properties = self.node_properties;
        graph.edge_properties = self.edge_properties;
        graph.properties = self.properties;
        Ok((graph, repeats))
    }

    fn validate(&self) -> Result<(), GraphError> {
        let (nodes, edges) = (self.node_count(), self.edge_count());
        if nodes > MAX_NODES || edges > MAX_EDGES {
            return Err(GraphError::TooLarge);
        }
        self.node_fill.check(nodes, self.node_properties.len())?;
        self.edge_fill.check(edges, self.edge_properties.len())?;
        let ends = self.edges.iter().map(|edge| edge.source.max(edge.target).index() + 1);
        let named = self.node_properties.values().chain([&self.node_names]).map(Column::len);
        if let Some(needed) = ends.chain(named).find(|&needed| needed > nodes) {
            return Err(GraphError::NoSuchNode { node: NodeId(needed as u32 - 1), nodes });
        }
        match self.edge_properties.values().find(|column| column.len() > edges) {
            Some(column) => Err(GraphError::NoSuchEdge { edge: column.len() - 1, edges }),
            None => Ok(()),
        }
    }
}

/// A value that makes the columns too sparse is dropped, and the graph then fails to build.
fn set_cell(columns: &mut Columns, fill: &mut Fill, name: &str, position: usize, value: Property) {
    if !value.is_null() && fill.add(1, position, columns.len()).is_err() {
        return;
    }
    match columns.get_mut(name) {
        Some(column) => column.set(position, value),
        None if value.is_null() => {}
        None => columns.entry(name.to_owned()).or_default().set(position, value),
    }
}
