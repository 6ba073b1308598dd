//! The borrowed structure of one graph, as engines read it.

use std::ops::Range;

use crate::{EdgeId, LabelId, NodeId};

/// An edge. In an undirected graph `source <= target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    /// The node that the edge leaves.
    pub source: NodeId,
    /// The node that the edge enters.
    pub target: NodeId,
    /// The edge's label, or [`LabelId::NONE`].
    pub label: LabelId,
}

/// The neighbours of each node of one graph, in one direction.
///
/// A row is sorted by neighbour, then label. Parallel edges repeat the neighbour; a loop is listed once.
#[derive(Clone, Copy, Debug)]
pub struct Adjacency<'a> {
    pub(crate) offsets: &'a [u32],
    pub(crate) neighbors: &'a [NodeId],
    pub(crate) labels: &'a [LabelId],
}

impl<'a> Adjacency<'a> {
    #[inline]
    fn row(&self, node: NodeId) -> Range<usize> {
        self.offsets[node.index()] as usize..self.offsets[node.index() + 1] as usize
    }

    /// The row of `node`.
    #[inline]
    pub fn neighbors(&self, node: NodeId) -> &'a [NodeId] {
        &self.neighbors[self.row(node)]
    }

    /// False if no edge is labelled. True does not promise that one is.
    #[inline]
    pub fn has_labels(&self) -> bool {
        !self.labels.is_empty()
    }

    /// The label of the edge at `position` in the row of `node`.
    #[inline]
    pub fn label(&self, node: NodeId, position: usize) -> LabelId {
        self.labels.get(self.offsets[node.index()] as usize + position).copied().unwrap_or(LabelId::NONE)
    }

    /// The row of `node`, each neighbour with the label of the edge to it.
    #[inline]
    pub fn arcs(&self, node: NodeId) -> impl ExactSizeIterator<Item = (NodeId, LabelId)> + use<'a> {
        let Self { neighbors, labels, .. } = *self;
        self.row(node).map(move |at| (neighbors[at], labels.get(at).copied().unwrap_or(LabelId::NONE)))
    }

    /// The positions at which the row of `node` lists `neighbor`.
    #[inline]
    pub fn find(&self, node: NodeId, neighbor: NodeId) -> Range<usize> {
        let row = self.neighbors(node);
        let start = row.partition_point(|&other| other < neighbor);
        start..start + row[start..].iter().take_while(|&&other| other == neighbor).count()
    }
}

/// The nodes, edges and label codes of one graph.
#[derive(Clone, Copy, Debug)]
pub struct GraphView<'a> {
    pub(crate) directed: bool,
    pub(crate) node_labels: &'a [LabelId],
    /// For each node and one more, the edges of the block whose source comes before it.
    pub(crate) edges_before: &'a [u32],
    pub(crate) outgoing: Adjacency<'a>,
    pub(crate) incoming: Adjacency<'a>,
}

impl<'a> GraphView<'a> {
    /// Whether edges have a direction.
    #[inline]
    pub fn is_directed(&self) -> bool {
        self.directed
    }

    /// The number of nodes.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.node_labels.len()
    }

    /// The number of edges, loops and parallel edges included.
    #[inline]
    pub fn edge_count(&self) -> usize {
        (self.edges_before[self.node_count()] - self.edges_before[0]) as usize
    }

    /// The number of edges that have the same ends and label as an earlier one.
    pub fn repeated_edge_count(&self) -> usize {
        self.edges().zip(self.edges().skip(1)).filter(|(earlier, edge)| earlier == edge).count()
    }

    /// Every node, in order.
    #[inline]
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + DoubleEndedIterator + Clone + use<> {
        (0..self.node_count() as u32).map(NodeId)
    }

    /// The label of each node.
    #[inline]
    pub fn node_labels(&self) -> &'a [LabelId] {
        self.node_labels
    }

    /// The edges that leave each node; in an undirected graph, all of its edges.
    #[inline]
    pub fn outgoing(&self) -> Adjacency<'a> {
        self.outgoing
    }

    /// The edges that enter each node; in an undirected graph, the same as [`Self::outgoing`].
    #[inline]
    pub fn incoming(&self) -> Adjacency<'a> {
        self.incoming
    }

    /// The number of edge ends at `node`: a loop counts twice.
    pub fn degree(&self, node: NodeId) -> usize {
        self.star(node).degree()
    }

    /// The edges whose `source` is the given node, in order of id.
    #[inline]
    pub fn edges_from(&self, source: NodeId) -> impl ExactSizeIterator<Item = Edge> + use<'a> {
        let owned = self.edges_before[source.index() + 1] - self.edges_before[source.index()];
        let Adjacency { neighbors, labels, .. } = self.outgoing;
        let end = self.outgoing.row(source).end;
        (end - owned as usize..end).map(move |at| Edge {
            source,
            target: neighbors[at],
            label: labels.get(at).copied().unwrap_or(LabelId::NONE),
        })
    }

    /// Every edge, in order of id.
    pub fn edges(&self) -> impl Iterator<Item = Edge> + use<'a> {
        let graph = *self;
        self.nodes().flat_map(move |source| graph.edges_from(source))
    }

    /// The edges among sorted, distinct `nodes`, in order of id, their ends renumbered by position in `nodes`.
    pub fn edges_among<'n>(&self, nodes: &'n [NodeId]) -> impl Iterator<Item = (EdgeId, Edge)> + use<'a, 'n> {
        let graph = *self;
        (0..).map(NodeId).zip(nodes).flat_map(move |(source, &node)| {
            let first = graph.edges_before[node.index()] - graph.edges_before[0];
            (first..).map(EdgeId).zip(graph.edges_from(node)).filter_map(move |(id, edge)| {
                let target = NodeId(nodes.binary_search(&edge.target).ok()? as u32);
                Some((id, Edge { source, target, label: edge.label }))
            })
        })
    }

    /// The edge with the given id, which must exist.
    pub fn edge(&self, id: EdgeId) -> Edge {
        let rank = self.edges_before[0] + id.0;
        let source = NodeId(self.edges_before.partition_point(|&before| before <= rank) as u32 - 1);
        let row = self.outgoing.neighbors(source);
        let position = row.len() - (self.edges_before[source.index() + 1] - rank) as usize;
        Edge { source, target: row[position], label: self.outgoing.label(source, position) }
    }

    /// The edges from `source` to `target` (either way round, if undirected), with their labels.
    pub fn edges_between(
        &self,
        source: NodeId,
        target: NodeId,
    ) -> impl ExactSizeIterator<Item = (EdgeId, LabelId)> + Clone + use<'a> {
        let (source, target) =
            if self.directed || source <= target { (source, target) } else { (target, source) };
        let outgoing = self.outgoing;
        let row_length = outgoing.neighbors(source).len();
        let next = self.edges_before[source.index() + 1] - self.edges_before[0];
        outgoing
            .find(source, target)
            .map(move |at| (EdgeId(next - (row_length - at) as u32), outgoing.label(source, at)))
    }
}
