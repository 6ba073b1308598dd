//! Sixteen counts that bound a graph's edit distance from any other.
//!
//! An edit of a node changes two counts of node labels by one, or one of them and the number of nodes. The same holds
//! for edges. Deleting or inserting an edge also lowers or raises at most two degrees by one. Labels may share a bucket, and
//! counts stop at 255: either only weakens the bound.

use bytemuck::{Pod, Zeroable};
use hassedb_graph::{Census, GraphView, LabelId};

const NODE_BUCKETS: usize = 8;
const EDGE_BUCKETS: usize = 4;
const DEGREES: usize = 4;

/// The buckets that the labels of one dictionary are counted in. The commonest labels get different ones.
#[derive(Clone, Debug)]
pub struct Buckets(
    /// By code: the bucket of a node with that label, and that of an edge.
    pub Vec<[u8; 2]>,
);

impl Buckets {
    /// For the graphs that a census has counted.
    pub fn new(census: &Census) -> Self {
        let mut buckets = vec![[0; 2]; census.nodes.len()];
        for (side, (counts, size)) in
            [(&census.nodes, NODE_BUCKETS), (&census.edges, EDGE_BUCKETS)].into_iter().enumerate()
        {
            let mut codes: Vec<_> = (0..counts.len()).collect();
            codes.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
            // There and back, so that the commonest share theirs with the rarest.
            for (code, bucket) in codes.into_iter().zip((0..size).chain((0..size).rev()).cycle()) {
                buckets[code][side] = bucket as u8;
            }
        }
        Self(buckets)
    }
}

/// A graph's counts of labels and degrees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Sketch {
    nodes: [u8; NODE_BUCKETS],
    edges: [u8; EDGE_BUCKETS],
    /// The nodes with at least 1, 2, 3 and 4 edges.
    degrees: [u8; DEGREES],
}

impl Sketch {
    /// `code` gives a label's code in the dictionary of the buckets, if it is there.
    pub fn new(graph: GraphView<'_>, buckets: &Buckets, code: impl Fn(LabelId) -> Option<LabelId>) -> Self {
        let bucket = |label, side: usize| {
            code(label)
                .and_then(|code| buckets.0.get(code.index()))
                .map_or(usize::MAX, |both| both[side].into())
        };
        let (mut nodes, mut edges, mut degrees) = ([0; NODE_BUCKETS], [0; EDGE_BUCKETS], [0; DEGREES + 1]);
        for (node, &label) in graph.nodes().zip(graph.node_labels()) {
            nodes[bucket(label, 0) % NODE_BUCKETS] += 1;
            let entering = if graph.is_directed() { graph.incoming().neighbors(node).len() } else { 0 };
            degrees[(graph.outgoing().neighbors(node).len() + entering).min(DEGREES)] += 1;
        }
        if graph.outgoing().has_labels() {
            graph.edges().for_each(|edge| edges[bucket(edge.label, 1) % EDGE_BUCKETS] += 1);
        } else {
            edges[bucket(LabelId::NONE, 1) % EDGE_BUCKETS] = graph.edge_count();
        }
        let capped = |count: usize| count.min(u8::MAX.into()) as u8;
        let degrees = std::array::from_fn(|below| capped(degrees[below + 1..].iter().sum()));
        Self { nodes: nodes.map(capped), edges: edges.map(capped), degrees }
    }

    /// A lower bound on the edit distance to another graph, which has so many more nodes and edges, or fewer.
    #[inline]
    pub fn least_edits(&self, other: &Self, [more_nodes, more_edges]: [i64; 2]) -> i64 {
        let apart = |own: &[u8], others: &[u8]| {
            i64::from(
                own.iter().zip(others).map(|(&own, &other)| u32::from(own.abs_diff(other))).sum::<u32>(),
            )
        };
        let nodes = (apart(&self.nodes, &other.nodes) + more_nodes.abs() + 1) / 2;
        let by_labels = (apart(&self.edges, &other.edges) + more_edges.abs() + 1) / 2;
        // The deletions and insertions differ by the difference in edges.
        let moved = (apart(&self.degrees, &other.degrees) - 2 * more_edges.abs()).max(0);
        let by_degrees = more_edges.abs() + 2 * ((moved + 3) / 4);
        nodes.max(more_nodes.abs()) + by_labels.max(by_degrees)
    }
}
