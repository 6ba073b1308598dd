//! The structure of many graphs, packed into shared arrays.

use std::ops::Range;

use crate::{Adjacency, Edge, GraphView, LabelId, NodeId};

/// Graphs of one directedness, whose labels are codes of one dictionary.
#[derive(Clone, Debug)]
pub struct Block {
    directed: bool,
    pub(crate) nodes_before: Vec<u32>,
    pub(crate) node_labels: Vec<LabelId>,
    pub(crate) edges_before: Vec<u32>,
    pub(crate) outgoing: Rows,
    /// Left empty when undirected.
    pub(crate) incoming: Rows,
}

impl Block {
    /// A block with no graphs.
    pub fn new(directed: bool) -> Self {
        Self {
            directed,
            nodes_before: vec![0],
            node_labels: Vec::new(),
            edges_before: vec![0],
            outgoing: Rows::new(),
            incoming: Rows::new(),
        }
    }

    /// Appends a graph. Its edges are sorted and between its nodes; undirected ones have
    /// `source <= target`. The block as a whole stays within the limits of one graph.
    pub fn push(&mut self, node_labels: &[LabelId], edges: &[Edge]) {
        self.push_from(node_labels, edges.iter().copied());
    }

    /// [`Self::push`], with edges that are read several times and so need not be in memory.
    pub fn push_from(&mut self, node_labels: &[LabelId], edges: impl Iterator<Item = Edge> + Clone) {
        debug_assert!(edges.clone().is_sorted());
        debug_assert!(self.directed || edges.clone().all(|edge| edge.source <= edge.target));

        let first = self.edges_before.len();
        self.node_labels.extend_from_slice(node_labels);
        self.nodes_before.push(self.node_labels.len() as u32);
        self.edges_before.resize(first + node_labels.len(), 0);
        edges.clone().for_each(|edge| self.edges_before[first + edge.source.index()] += 1);
        let mut total = self.edges_before[first - 1];
        for count in &mut self.edges_before[first..] {
            total += *count;
            *count = total;
        }

        if self.directed {
            self.outgoing.push::<true, false>(node_labels.len(), edges.clone());
            self.incoming.push::<false, true>(node_labels.len(), edges);
        } else {
            self.outgoing.push::<true, true>(node_labels.len(), edges);
        }
    }

    /// Appends an undirected graph with no loop and no edge label, from the neighbours of each node in order.
    pub(crate) fn push_rows<R: Iterator<Item = NodeId>>(
        &mut self,
        node_labels: &[LabelId],
        row: impl Fn(NodeId) -> R,
    ) {
        debug_assert!(!self.directed && self.outgoing.labels.is_empty());

        self.node_labels.extend_from_slice(node_labels);
        self.nodes_before.push(self.node_labels.len() as u32);
        let Rows { offsets, neighbors, .. } = &mut self.outgoing;
        let mut edges = self.edges_before[self.edges_before.len() - 1];
        for node in (0..node_labels.len() as u32).map(NodeId) {
            for neighbor in row(node) {
                neighbors.push(neighbor);
                edges += u32::from(neighbor > node);
            }
            offsets.push(neighbors.len() as u32);
            self.edges_before.push(edges);
        }
    }

    /// Whether edges have a direction.
    pub fn is_directed(&self) -> bool {
        self.directed
    }

    /// The number of graphs.
    #[inline]
    pub fn len(&self) -> usize {
        self.nodes_before.len() - 1
    }

    /// Whether there are no graphs.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The nodes of all graphs together.
    pub fn node_count(&self) -> usize {
        self.node_labels.len()
    }

    /// The edges of all graphs together.
    pub fn edge_count(&self) -> usize {
        self.edges_before[self.node_count()] as usize
    }

    /// Where the nodes of a graph lie among those of the block.
    #[inline]
    pub fn node_range(&self, graph: usize) -> Range<usize> {
        self.nodes_before[graph] as usize..self.nodes_before[graph + 1] as usize
    }

    /// Where the edges of a graph lie among those of the block.
    #[inline]
    pub fn edge_range(&self, graph: usize) -> Range<usize> {
        let nodes = self.node_range(graph);
        self.edges_before[nodes.start] as usize..self.edges_before[nodes.end] as usize
    }

    /// The graph at a position.
    #[inline]
    pub fn view(&self, graph: usize) -> GraphView<'_> {
        let nodes = self.node_range(graph);
        let outgoing = self.outgoing.of(&nodes);
        GraphView {
            directed: self.directed,
            edges_before: &self.edges_before[nodes.start..=nodes.end],
            outgoing,
            incoming: if self.directed { self.incoming.of(&nodes) } else { outgoing },
            node_labels: &self.node_labels[nodes],
        }
    }

    /// Every graph, in order.
    pub fn views(&self) -> impl ExactSizeIterator<Item = GraphView<'_>> {
        (0..self.len()).map(|graph| self.view(graph))
    }

    /// Makes room for graphs with this many nodes and edges in all.
    pub fn reserve(&mut self, nodes: usize, edges: usize) {
        self.node_labels.reserve_exact(nodes);
        self.edges_before.reserve_exact(nodes);
        if self.directed {
            self.outgoing.reserve(nodes, edges);
            self.incoming.reserve(nodes, edges);
        } else {
            self.outgoing.reserve(nodes, 2 * edges);
        }
    }

    /// The bytes of memory that the block holds.
    pub fn heap_size(&self) -> usize {
        let words = self.nodes_before.capacity() + self.node_labels.capacity() + self.edges_before.capacity();
        size_of::<u32>() * (words + self.outgoing.words() + self.incoming.words())
    }
}

/// Compressed sparse rows. `labels` stays empty until some edge has one.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    pub offsets: Vec<u32>,
    pub neighbors: Vec<NodeId>,
    pub labels: Vec<LabelId>,
}

impl Rows {
    fn new() -> Self {
        Self { offsets: vec![0], neighbors: Vec::new(), labels: Vec::new() }
    }

    /// Lists each edge at its source, its target or both. Sorted edges fill each row in sorted order.
    fn push<const AT_SOURCE: bool, const AT_TARGET: bool>(
        &mut self,
        nodes: usize,
        edges: impl Iterator<Item = Edge> + Clone,
    ) {
        let at_target = |edge: Edge| AT_TARGET && !(AT_SOURCE && edge.source == edge.target);
        let first = self.offsets.len();
        self.offsets.resize(first + nodes, 0);

        // Each row's slot holds its length, then its start, and ends up at its end as the row fills.
        let cursors = &mut self.offsets[first..];
        let mut has_labels = !self.labels.is_empty();
        edges.clone().for_each(|edge| {
            cursors[edge.source.index()] += u32::from(AT_SOURCE);
            cursors[edge.target.index()] += u32::from(at_target(edge));
            has_labels |= edge.label != LabelId::NONE;
        });
        let mut end = self.neighbors.len() as u32;
        for cursor in cursors.iter_mut() {
            (*cursor, end) = (end, end + *cursor);
        }

        self.neighbors.resize(end as usize, NodeId(0));
        if has_labels {
            self.labels.resize(end as usize, LabelId::NONE);
        }
        let mut place = |node: NodeId, neighbor: NodeId, label: LabelId| {
            let at = cursors[node.index()] as usize;
            cursors[node.index()] += 1;
            self.neighbors[at] = neighbor;
            if let Some(slot) = self.labels.get_mut(at) {
                *slot = label;
            }
        };
        edges.for_each(|edge| {
            if AT_SOURCE {
                place(edge.source, edge.target, edge.label);
            }
            if at_target(edge) {
                place(edge.target, edge.source, edge.label);
            }
        });
    }

    #[inline]
    fn of(&self, nodes: &Range<usize>) -> Adjacency<'_> {
        let offsets = &self.offsets[nodes.start..=nodes.end];
        Adjacency { offsets, neighbors: &self.neighbors, labels: &self.labels }
    }

    fn reserve(&mut self, nodes: usize, arcs: usize) {
        self.offsets.reserve_exact(nodes);
        self.neighbors.reserve_exact(arcs);
    }

    fn words(&self) -> usize {
        self.offsets.capacity() + self.neighbors.capacity() + self.labels.capacity()
    }
}
