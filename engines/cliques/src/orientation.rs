//! Degeneracy order: repeatedly remove a node of least degree (Matula and Beck).
//!
//! With every edge directed along that order, no node has more successors than the graph's degeneracy, and
//! each clique is found once, among the successors of its first node. It takes linear time.

use crate::SimpleGraph;
use crate::simple::Rows;

/// The graph with its edges directed in degeneracy order.
pub(crate) struct Orientation {
    pub successors: Rows,
    /// Each node's place in the order.
    ranks: Vec<u32>,
}

impl Orientation {
    pub fn new(graph: &SimpleGraph) -> Self {
        let mut orientation = Self { successors: Rows::default(), ranks: peel(graph).1 };
        let arcs = graph.edges().iter().map(|&edge| orientation.direct(edge));
        let mut lengths = vec![0; graph.node_count()];
        arcs.clone().for_each(|[from, _]| lengths[from as usize] += 1);
        orientation.successors = Rows::new(&lengths, arcs);
        orientation
    }

    /// An edge with its earlier end first.
    #[inline]
    pub fn direct(&self, [a, b]: [u32; 2]) -> [u32; 2] {
        if self.ranks[a as usize] < self.ranks[b as usize] { [a, b] } else { [b, a] }
    }

    /// Every node with its successors.
    pub fn roots(&self) -> impl Iterator<Item = (u32, &[u32])> {
        (0..self.ranks.len() as u32).map(|root| (root, self.successors.row(root)))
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
    let mut sizes = vec![0; degrees.iter().max().map_or(0, |&most| most as usize + 1)];
    degrees.iter().for_each(|&degree| sizes[degree as usize] += 1);
    let Rows { mut starts, nodes: mut order } =
        Rows::new(&sizes, (0..).zip(&degrees).map(|(node, &degree)| [degree, node]));
    let mut ranks = vec![0; order.len()];
    (0..).zip(&order).for_each(|(rank, &node)| ranks[node as usize] = rank);

    for rank in 0..order.len() {
        let node = order[rank];
        let core = degrees[node as usize];
        for &neighbor in graph.neighbors(node) {
            let degree = degrees[neighbor as usize];
            if degree > core {
                // To the front of its bucket, which then becomes the back of the one below.
                let (from, to) = (ranks[neighbor as usize], starts[degree as usize]);
                ranks.swap(neighbor as usize, order[to as usize] as usize);
                order.swap(from as usize, to as usize);
                starts[degree as usize] += 1;
                degrees[neighbor as usize] -= 1;
            }
        }
    }
    (degrees, ranks)
}
