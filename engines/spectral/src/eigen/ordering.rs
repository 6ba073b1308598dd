//! Orders the nodes of a connected graph so that neighbours lie close together (Cuthill and McKee).

use hassedb_graph::WeightedGraph;

/// Each search is from the far end of an earlier one.
const MAX_SEARCHES: usize = 24;
/// A search pays for itself once for about this many nodes.
const NODES_PER_SEARCH: usize = 50;

/// A position for each node.
pub(super) struct NodeOrder {
    pub positions: Vec<u32>,
    /// No edge spans more positions.
    pub bandwidth: usize,
}

impl NodeOrder {
    pub fn as_given(nodes: usize) -> Self {
        Self { positions: (0..nodes as u32).collect(), bandwidth: nodes - 1 }
    }

    /// The narrowest of several breadth-first orders.
    pub fn narrow(graph: &WeightedGraph) -> Self {
        let nodes = graph.node_count();
        let mut best = Self::as_given(nodes);
        let mut start = 0;
        for search in 0..(nodes / NODES_PER_SEARCH * 2).min(MAX_SEARCHES) {
            let (ordering, order) = Self::breadth_first(graph, start);
            // Every other start is from short of the end, so that the searches do not bounce between two nodes.
            start = order[nodes - 1 - search % 2 * search * nodes / (4 * MAX_SEARCHES)];
            if ordering.bandwidth < best.bandwidth {
                best = ordering;
            }
        }
        best
    }

    fn breadth_first(graph: &WeightedGraph, start: u32) -> (Self, Vec<u32>) {
        const UNSEEN: u32 = u32::MAX;
        let mut positions = vec![UNSEEN; graph.node_count()];
        let mut order = vec![start];
        let mut bandwidth = 0;
        positions[start as usize] = 0;
        for next in 0..graph.node_count() {
            let known = order.len();
            order.extend(
                graph.neighbors(order[next]).iter().filter(|&&node| positions[node as usize] == UNSEEN),
            );
            order[known..].sort_by_key(|&node| graph.span(node).len());
            (known..order.len()).for_each(|position| positions[order[position] as usize] = position as u32);
            bandwidth = bandwidth.max(order.len() - 1 - next);
        }
        (Self { positions, bandwidth }, order)
    }
}
