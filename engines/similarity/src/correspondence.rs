//! Which nodes and edges of one graph stand for which of another.

use hassedb_graph::{EdgeId, GraphView, LabelId, NodeId};

use crate::Pair;

/// A one-to-one mapping of some nodes and edges of a first graph to those of a second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Correspondence {
    /// The image of each node of the first graph.
    pub nodes: Vec<Option<NodeId>>,
    /// The image of each edge, which joins the images of its ends.
    pub edges: Vec<Option<EdgeId>>,
}

impl Correspondence {
    /// Maps as many edges as a mapping of nodes allows to edges that they accept.
    pub fn new(pair: Pair<'_>, nodes: Vec<Option<NodeId>>) -> Self {
        let mut mapping = Self { nodes, edges: vec![None; pair.pattern.edge_count()] };
        mapping.map_more_edges(pair, pair.edges_fit);
        mapping
    }

    /// Maps edges that have no image yet to edges that are not taken.
    pub(crate) fn map_more_edges(&mut self, pair: Pair<'_>, fit: &dyn Fn(LabelId, LabelId) -> bool) {
        let mut is_taken = vec![false; pair.host.edge_count()];
        self.edges.iter().flatten().for_each(|image| is_taken[image.index()] = true);
        let edges: Vec<_> = pair.pattern.edges().collect();
        // Of parallel edges, those with no label come last, and take what the others leave.
        for (edge, image) in edges.iter().zip(&mut self.edges).rev().filter(|(_, image)| image.is_none()) {
            let (Some(source), Some(target)) =
                (self.nodes[edge.source.index()], self.nodes[edge.target.index()])
            else {
                continue;
            };
            let may_turn = pair.host.is_directed() && !pair.pattern.is_directed();
            let backward = pair.host.edges_between(target, source).filter(|_| may_turn);
            let mut choices = pair.host.edges_between(source, target).chain(backward);
            if let Some((id, _)) =
                choices.find(|&(id, label)| !is_taken[id.index()] && fit(edge.label, label))
            {
                is_taken[id.index()] = true;
                *image = Some(id);
            }
        }
    }

    /// Unmaps the nodes of the first graph that have edges, but none that is mapped.
    pub(crate) fn drop_bare_nodes(&mut self, first: GraphView<'_>) {
        let mut is_kept: Vec<_> = first.nodes().map(|node| first.degree(node) == 0).collect();
        for (edge, _) in first.edges().zip(&self.edges).filter(|(_, image)| image.is_some()) {
            is_kept[edge.source.index()] = true;
            is_kept[edge.target.index()] = true;
        }
        for (image, is_kept) in self.nodes.iter_mut().zip(is_kept) {
            *image = image.filter(|_| is_kept);
        }
    }

    /// The mapping from the second graph to the first.
    pub fn inverse(&self, second: GraphView<'_>) -> Self {
        let mut inverse =
            Self { nodes: vec![None; second.node_count()], edges: vec![None; second.edge_count()] };
        self.node_pairs().for_each(|(node, image)| inverse.nodes[image.index()] = Some(node));
        self.edge_pairs().for_each(|(edge, image)| inverse.edges[image.index()] = Some(edge));
        inverse
    }

    /// The nodes that are mapped, in order, each with its image.
    pub fn node_pairs(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        (0..).map(NodeId).zip(&self.nodes).filter_map(|(node, image)| Some((node, (*image)?)))
    }

    /// The edges that are mapped, in order, each with its image.
    pub fn edge_pairs(&self) -> impl Iterator<Item = (EdgeId, EdgeId)> {
        (0..).map(EdgeId).zip(&self.edges).filter_map(|(edge, image)| Some((edge, (*image)?)))
    }
}
