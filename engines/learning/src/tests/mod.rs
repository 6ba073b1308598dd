//! Each fused kernel against a plain twin, each gradient against finite differences, and training as a whole.

mod gradients;
mod layers;
mod training;

use fastrand::Rng;
use hassedb_graph::{Graph, GraphBuilder, NodeId};

use crate::{Convolution, Matrix};

const CONVOLUTIONS: [Convolution; 4] =
    [Convolution::Gcn, Convolution::Gin, Convolution::Gat, Convolution::Cheb];

pub(crate) fn graph_of(labels: &[&str], edges: impl IntoIterator<Item = [u32; 2]>) -> Graph {
    let mut builder = GraphBuilder::undirected();
    labels.iter().for_each(|label| _ = builder.add_node(label));
    edges.into_iter().for_each(|[a, b]| _ = builder.add_edge(NodeId(a), NodeId(b), ""));
    builder.build().unwrap()
}

/// Each pair of nodes is joined with the chance `density`.
pub(crate) fn random_graph(nodes: u32, density: f32, random: &mut Rng) -> Graph {
    let labels: Vec<_> = (0..nodes).map(|_| ["a", "b", "c"][random.usize(..3)]).collect();
    graph_of(&labels, (0..nodes).flat_map(|a| (0..a).map(move |b| [b, a])).filter(|_| random.f32() < density))
}

/// The same graph, with each edge labelled `x`, `y` or not at all.
fn with_edge_labels(graph: &Graph, random: &mut Rng) -> Graph {
    let mut builder = GraphBuilder::undirected();
    graph.view().nodes().for_each(|node| _ = builder.add_node(graph.node_label(node).unwrap_or_default()));
    for edge in graph.view().edges() {
        builder.add_edge(edge.source, edge.target, ["x", "y", ""][random.usize(..3)]);
    }
    builder.build().unwrap()
}

fn random_matrix(rows: usize, columns: usize, random: &mut Rng) -> Matrix {
    Matrix::new(rows, columns, (0..rows * columns).map(|_| 2.0 * random.f32() - 1.0).collect())
}
