//! A whole graph in memory.

use std::sync::Arc;

use crate::{Block, Column, Columns, Edge, GraphView, Kind, Labels, NodeId, Properties, Property};

/// A graph with its labels, node names and properties. Make one with a
/// [`GraphBuilder`](crate::GraphBuilder) or from a petgraph graph.
#[derive(Clone, Debug)]
pub struct Graph {
    /// Holds exactly one graph.
    structure: Arc<Block>,
    labels: Arc<Labels>,
    /// What it stands for.
    pub kind: Kind,
    /// The graph's own properties.
    pub properties: Properties,
    /// Names by [`NodeId`]; a node with none is named by its position.
    pub node_names: Column,
    /// Node properties, each by [`NodeId`].
    pub node_properties: Columns,
    /// Edge properties, each by [`EdgeId`](crate::EdgeId).
    pub edge_properties: Columns,
}

impl Graph {
    pub(crate) fn from_structure(structure: impl Into<Arc<Block>>, labels: Arc<Labels>) -> Self {
        Self {
            structure: structure.into(),
            labels,
            kind: Kind::Plain,
            properties: Properties::new(),
            node_names: Column::default(),
            node_properties: Columns::new(),
            edge_properties: Columns::new(),
        }
    }

    /// A copy of one graph of a block, with no properties.
    pub fn from_view(view: GraphView<'_>, labels: Arc<Labels>) -> Self {
        let mut structure = Block::new(view.is_directed());
        structure.push(view.node_labels(), &view.edges().collect::<Vec<_>>());
        Self::from_structure(structure, labels)
    }

    /// One graph of a block, with no properties. It shares the block if it is alone there.
    pub fn from_block(block: &Arc<Block>, position: usize, labels: Arc<Labels>) -> Self {
        if block.len() == 1 {
            Self::from_structure(block.clone(), labels)
        } else {
            Self::from_view(block.view(position), labels)
        }
    }

    /// The structure.
    pub fn view(&self) -> GraphView<'_> {
        self.structure.view(0)
    }

    /// The structure, as a block of one graph.
    pub fn block(&self) -> &Arc<Block> {
        &self.structure
    }

    /// The dictionary of the view's label codes. It may hold labels that the graph does not use.
    pub fn labels(&self) -> &Arc<Labels> {
        &self.labels
    }

    /// Whether edges have a direction.
    pub fn is_directed(&self) -> bool {
        self.structure.is_directed()
    }

    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.structure.node_count()
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.structure.edge_count()
    }

    /// About how many bytes of memory it holds. A dictionary of labels that it shares is not counted.
    pub fn heap_size(&self) -> usize {
        const ENTRY: usize = 96;
        let columns =
            self.node_properties.values().chain(self.edge_properties.values()).chain([&self.node_names]);
        let labels = if Arc::strong_count(&self.labels) == 1 { self.labels.code_count() * ENTRY } else { 0 };
        size_of::<Block>()
            + self.structure.heap_size()
            + labels
            + columns.map(|column| ENTRY + column.heap_size()).sum::<usize>()
            + self.properties.values().map(|value| ENTRY + value.size_in_memory()).sum::<usize>()
    }

    /// The label of a node, if it has one.
    pub fn node_label(&self, node: NodeId) -> Option<&str> {
        self.labels.text(self.view().node_labels()[node.index()]).map(|text| &**text)
    }

    /// The label of an edge, if it has one.
    pub fn edge_label(&self, edge: Edge) -> Option<&str> {
        self.labels.text(edge.label).map(|text| &**text)
    }

    /// Names the nodes. Names that are just the positions are not kept.
    pub fn set_node_names(&mut self, names: Column) {
        let is_position = |(position, name)| name == Property::Int(position as i64);
        self.node_names = if names.iter().enumerate().all(is_position) { Column::default() } else { names };
    }

    /// The name of a node.
    pub fn node_name(&self, node: NodeId) -> String {
        node.name(self.node_names.get(node.index()))
    }

    /// The structure among some sorted, distinct nodes of a view, with no properties.
    pub fn induced(view: GraphView<'_>, labels: Arc<Labels>, nodes: &[NodeId]) -> Self {
        let node_labels: Vec<_> = nodes.iter().map(|node| view.node_labels()[node.index()]).collect();
        let mut structure = Block::new(view.is_directed());
        structure.push(&node_labels, &view.edges_among(nodes).map(|(_, edge)| edge).collect::<Vec<_>>());
        Self::from_structure(structure, labels)
    }
}

impl NodeId {
    /// The node's name, given its entry in a column of names.
    pub fn name(self, entry: Property) -> String {
        if entry.is_null() { self.to_string() } else { entry.to_string() }
    }
}
