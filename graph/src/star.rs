//! One node with the edges at it, which is all that has to be read of a large graph to tell about that node.

use crate::{Edge, EdgeId, GraphView, LabelId, NodeId};

/// A node and its edges.
#[derive(Clone, Copy, Debug)]
pub struct Star<'a> {
    /// The whole graph, or a page of it.
    pub(crate) view: GraphView<'a>,
    pub(crate) center: NodeId,
    /// The centre's position in `view`.
    pub(crate) row: NodeId,
    /// The id of the first edge of `view`.
    pub(crate) first_edge: u32,
}

impl<'a> GraphView<'a> {
    /// A node and its edges.
    #[inline]
    pub fn star(&self, node: NodeId) -> Star<'a> {
        Star { view: *self, center: node, row: node, first_edge: 0 }
    }
}

impl<'a> Star<'a> {
    /// The node's label.
    #[inline]
    pub fn label(&self) -> LabelId {
        self.view.node_labels[self.row.index()]
    }

    /// The number of edges that leave the node; in an undirected graph, of all its edges.
    pub fn out_degree(&self) -> usize {
        self.view.outgoing.neighbors(self.row).len()
    }

    /// The number of edges that enter the node; in an undirected graph, of all its edges.
    pub fn in_degree(&self) -> usize {
        self.view.incoming.neighbors(self.row).len()
    }

    /// The number of edge ends at the node: a loop counts twice.
    pub fn degree(&self) -> usize {
        let loops = || self.view.outgoing.find(self.row, self.center).len();
        self.out_degree() + if self.view.directed { self.in_degree() } else { loops() }
    }

    /// The other end of each edge, in either direction.
    #[inline]
    pub fn neighbors(&self) -> impl Iterator<Item = NodeId> + use<'a> {
        let incoming = if self.view.directed { self.view.incoming.neighbors(self.row) } else { &[] };
        self.view.outgoing.neighbors(self.row).iter().chain(incoming).copied()
    }

    /// The edges whose source it is, in order of id.
    pub fn edges_from(&self) -> impl Iterator<Item = (EdgeId, Edge)> + use<'a> {
        let (source, before) = (self.center, self.view.edges_before);
        let first = self.first_edge + before[self.row.index()] - before[0];
        (first..).map(EdgeId).zip(self.view.edges_from(self.row).map(move |edge| Edge { source, ..edge }))
    }

    /// The edges whose target it is, but for loops.
    pub fn edges_to(&self) -> impl Iterator<Item = Edge> + use<'a> {
        let (target, directed) = (self.center, self.view.directed);
        let arcs = self.view.incoming.arcs(self.row);
        let entering =
            arcs.filter(move |&(source, _)| if directed { source != target } else { source < target });
        entering.map(move |(source, label)| Edge { source, target, label })
    }
}
