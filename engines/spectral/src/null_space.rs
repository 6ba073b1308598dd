//! The null space of a Laplacian, which has one eigenvalue 0 for each connected component.

use hassedb_graph::WeightedGraph;

use crate::Kind;
use crate::lanes::Lanes;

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
