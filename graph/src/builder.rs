//! Assembles a graph from nodes and edges in any order.

use std::sync::Arc;

use crate::{Block, Column, Columns, Edge, Fill, Graph, LabelId, Labels, NodeId, Properties, Property};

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

/// What became of edges that were listed more than once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Merged {
    /// Listings dropped because they repeat an earlier one.
    pub edges: u64,
    /// Property values of those listings that differ from the earlier value, which is the one kept.
    pub conflicts: u64,
}

impl std::ops::AddAssign for Merged {
    fn add_assign(&mut self, other: Self) {
        self.edges += other.edges;
        self.conflicts += other.conflicts;
    }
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
    labels: Labels,
    node_labels: Vec<LabelId>,
    edges: Vec<Edge>,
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
        let (source, target) =
            if self.directed || source <= target { (source, target) } else { (target, source) };
        self.edges.push(Edge { source, target, label: self.labels.intern(label) });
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

    /// The graph. Edges with the same ends and label become one.
    pub fn build(self) -> Result<Graph, GraphError> {
        Ok(self.build_counting()?.0)
    }

    /// The graph, and how many edges were merged.
    pub fn build_counting(mut self) -> Result<(Graph, Merged), GraphError> {
        self.validate()?;
        let merged = self.merge_edges();
        let mut structure = Block::new(self.directed);
        structure.push(&self.node_labels, &self.edges);

        let mut graph = Graph::from_structure(structure, Arc::new(self.labels));
        let is_position = |(position, name)| name == Property::Int(position as i64);
        if !self.node_names.iter().enumerate().all(is_position) {
            graph.node_names = self.node_names;
        }
        graph.node_properties = self.node_properties;
        graph.edge_properties = self.edge_properties;
        graph.properties = self.properties;
        Ok((graph, merged))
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

    /// An item for each edge, grouped by source, and where each source's group ends.
    fn by_source<T: Copy + Default>(&self, item: impl Fn(u32, &Edge) -> T) -> (Vec<T>, Vec<u32>) {
        // Each source's slot holds its count, then its start, and ends up at its end.
        let mut cursors = vec![0_u32; self.node_count()];
        self.edges.iter().for_each(|edge| cursors[edge.source.index()] += 1);
        let mut total = 0;
        cursors.iter_mut().for_each(|cursor| (*cursor, total) = (total, total + *cursor));
        let mut items = vec![T::default(); self.edges.len()];
        for (listing, edge) in (0..).zip(&self.edges) {
            let cursor = &mut cursors[edge.source.index()];
            items[*cursor as usize] = item(listing, edge);
            *cursor += 1;
        }
        (items, cursors)
    }

    /// The numbers of the edges in sorted order, repeats in the order of their addition.
    fn sorted_listings(&self) -> Vec<u32> {
        let (mut order, ends) = self.by_source(|listing, _| listing);
        let (mut start, mut keyed) = (0, Vec::new());
        for end in ends {
            let row = &mut order[start..end as usize];
            keyed.extend(row.iter().map(|&listing| (self.edges[listing as usize], listing)));
            keyed.sort_unstable();
            row.iter_mut().zip(keyed.drain(..)).for_each(|(slot, (_, listing))| *slot = listing);
            start = end as usize;
        }
        order
    }

    /// Sorts many unlabelled edges by dealing their targets out to their sources; false for other edges.
    fn sort_by_counting(&mut self) -> bool {
        const FEW: usize = 64;
        if self.edges.len() < FEW || self.edges.iter().any(|edge| edge.label != LabelId::NONE) {
            return false;
        }
        let (mut targets, ends) = self.by_source(|_, edge| edge.target);
        self.edges.clear();
        for (source, end) in (0..).map(NodeId).zip(ends) {
            let row = &mut targets[self.edges.len()..end as usize];
            row.sort_unstable();
            self.edges.extend(row.iter().map(|&target| Edge { source, target, label: LabelId::NONE }));
        }
        true
    }

    /// Sorts the edges and drops repeats; each property keeps the first value that an edge was given.
    fn merge_edges(&mut self) -> Merged {
        let key = |edge: &Edge| (u64::from(edge.source.0) << 32 | u64::from(edge.target.0), edge.label);
        let listed = self.edges.len();
        let mut conflicts = 0;
        if !self.edge_properties.is_empty() {
            let order = self.sorted_listings();
            for column in self.edge_properties.values_mut() {
                let groups = order.chunk_by(|&a, &b| self.edges[a as usize] == self.edges[b as usize]);
                let first_value = |listings: &[u32]| {
                    let mut values =
                        listings.iter().map(|&at| column.get(at as usize)).filter(|v| !v.is_null());
                    let kept = values.next().unwrap_or_default();
                    conflicts += values.filter(|value| *value != kept).count() as u64;
                    kept
                };
                *column = groups.map(first_value).collect();
            }
        }
        if !self.edges.is_sorted_by_key(key) && !self.sort_by_counting() {
            self.edges.sort_unstable_by_key(key);
        }
        self.edges.dedup();
        Merged { edges: (listed - self.edges.len()) as u64, conflicts }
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
