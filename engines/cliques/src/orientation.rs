//! Degeneracy order: repeatedly remove a node of least degree (Matula and Beck).
//!
//! With every edge directed along that order, no node has more successors than the graph's degeneracy, and
//! each clique is found once, among the successors of its first node. It takes linear time.

use hassedb_graph::{Csr, SimpleGraph};

/// The graph with its edges directed in degeneracy order.
pub(crate) struct Orientation {
    pub successors: Csr<u32>,
    /// Each node's place in the order.
    ranks: Vec<u32>,
}

impl Orientation {
    pub fn new(graph: &SimpleGraph) -> Self {
        let mut orientation = Self { successors: Csr::default(), ranks: peel(graph).1 };
        let arcs = graph.edges().iter().map(|&edge| orientation.direct(edge));
        orientation.successors = Csr::grouped(graph.node_count(), arcs.map(|[from, to]| (from as usize, to)));
        orientation
    }

    /// An edge with its earlier end first.
    #[inline]
    pub fn direct(&self, [a, b]: [u32; 2]) -> [u32; 2] {
        if self.ranks[a as usize] < self.ranks[b as usize] { [a, b] } else { [b, a] }
    }

    /// Every node with its successors.
    pub fn roots(&self) -> impl Iterator<Item = (u32, &[u32])> {
        (0..).zip(self.successors.rows())
    }

    /// The most successors that any node has.
    pub fn degeneracy(&self) -> usize {
        self.roots().map(|(_, successors)| successors.len()).max().unwrap_or(0)
    }
}

/// For each node, the largest k such that it lies in a subgraph whose degrees are all k or more.
pub fn core_numbers(graph: &SimpleGraph) -> Vec<u32> {
    peel(graph).0
}

/// Core numbers and ranks, by Batagelj and Zaveršnik's buckets.
fn peel(graph: &SimpleGraph) -> (Vec<u32>, Vec<u32>) {
    let mut degrees = graph.degrees().to_vec();
    let buckets = degrees.iter().max().map_or(0, |&most| most as usize + 1);
    let by_degree = degrees.iter().map(|&degree| degree as usize).zip(0_u32..);
    let (mut starts, mut order) = Csr::grouped(buckets, by_degree).into_parts();
    let mut ranks = vec![0; order.len()];
    (0..).zip(&order).for_each(|(rank, &node)| ranks[node as usize] = rank);

    for rank in 0..order.len() {
        let node = order[rank];
        let core = degrees[node as usize];
        for &neighbor in graph.neighbors(node) {
            let degree = degrees[neighbor as usize];
            if degree > core {
                // To the front of its bucket, which then becomes the back of the one below.
                let from = ranks[neighbor as usize] as usize;
                let to = starts[degree as usize];
                ranks.swap(neighbor as usize, order[to] as usize);
                order.swap(from, to);
                starts[degree as usize] += 1;
                degrees[neighbor as usize] -= 1;
            }
        }
    }
    (degrees, ranks)
}
