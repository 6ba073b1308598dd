//! Connected components. A Laplacian has a block, and one eigenvalue 0, for each.

use crate::lanes::Lanes;
use crate::{Kind, WeightedGraph};

pub(crate) struct Components {
    /// The nodes of each, in order. They are numbered by their first nodes.
    pub members: Vec<Vec<u32>>,
    /// For each node, its position among the members of its component.
    pub positions: Vec<u32>,
}

impl Components {
    pub fn new(graph: &WeightedGraph) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let (mut members, mut positions) = (Vec::new(), vec![UNSEEN; graph.node_count()]);
        let mut queue = Vec::with_capacity(graph.node_count());
        for first in 0..graph.node_count() as u32 {
            if positions[first as usize] != UNSEEN {
                continue;
            }
            positions[first as usize] = 0;
            queue.push(first);
            let mut next = 0;
            while let Some(&node) = queue.get(next) {
                next += 1;
                for &neighbor in graph.neighbors(node) {
                    if std::mem::replace(&mut positions[neighbor as usize], 0) == UNSEEN {
                        queue.push(neighbor);
                    }
                }
            }
            queue.sort_unstable();
            members.push(queue.clone());
            queue.clear();
        }
        for nodes in &members {
            (0..).zip(nodes).for_each(|(position, &node)| positions[node as usize] = position);
        }
        Self { members, positions }
    }
}

/// The unit eigenvector for 0 on the nodes of one component, of the symmetric form of a Laplacian.
pub(crate) fn null_vector(graph: &WeightedGraph, kind: Kind, nodes: &[u32]) -> Vec<f64> {
    let is_flat = kind == Kind::Combinatorial || nodes.len() == 1;
    let mut masses: Vec<f64> =
        nodes.iter().map(|&node| if is_flat { 1.0 } else { graph.degree(node) }).collect();
    let total: f64 = masses.iter().sum();
    masses.iter_mut().for_each(|mass| *mass = (*mass / total).sqrt());
    masses
}

/// Removes from each column its part along a unit vector that lies on `nodes`.
pub(crate) fn deflate(signal: &mut [Lanes], nodes: impl Iterator<Item = usize> + Clone, vector: &[f64]) {
    let entries = nodes.zip(vector);
    let along = entries.clone().fold(Lanes::default(), |sum, (node, &x)| sum + signal[node] * x);
    entries.for_each(|(node, &x)| signal[node] = signal[node] - along * x);
}
