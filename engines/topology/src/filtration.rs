//! When each node and edge of a graph enters. A larger simplex enters with the last of its edges.

use hassedb_graph::SimpleGraph;

use crate::levels::Scale;
use crate::{Direction, Levels};

/// A level for each node and each edge of one graph. No edge enters before its ends.
#[derive(Clone, Debug)]
pub struct Filtration {
    pub(crate) nodes: Levels,
    pub(crate) edges: Vec<u32>,
    on_nodes: bool,
}

impl Filtration {
    /// From the levels of the nodes. An edge enters with its later end.
    pub fn on_nodes(graph: &SimpleGraph, nodes: Levels) -> Self {
        let later = |&[a, b]: &[u32; 2]| nodes.cells[a as usize].max(nodes.cells[b as usize]);
        Self { edges: graph.edges().iter().map(later).collect(), nodes, on_nodes: true }
    }

    /// From the finite value of each edge. A node enters with its first edge; one that has none, with the
    /// graph's first edge, or at 0 if the graph has none either.
    pub fn on_edges(graph: &SimpleGraph, values: &[f64], direction: Direction) -> Self {
        let Levels { mut scale, cells: edges } = Levels::new(values, direction);
        if edges.is_empty() {
            scale.values = vec![0.0];
        }
        let mut cells: Vec<_> =
            graph.degrees().iter().map(|&degree| if degree == 0 { 0 } else { u32::MAX }).collect();
        for (ends, &level) in graph.edges().iter().zip(&edges) {
            ends.iter().for_each(|&end| cells[end as usize] = cells[end as usize].min(level));
        }
        Self { nodes: Levels { scale, cells }, edges, on_nodes: false }
    }

    /// From the length of each edge, finite and not negative. Every node enters at 0.
    pub(crate) fn on_lengths(graph: &SimpleGraph, mut lengths: Vec<f64>) -> Self {
        lengths.push(0.0);
        let Levels { scale, cells: mut edges } = Levels::new(&lengths, Direction::Rising);
        edges.pop();
        Self { nodes: Levels { scale, cells: vec![0; graph.node_count()] }, edges, on_nodes: false }
    }

    /// The same nodes, with the levels of other edges.
    pub(crate) fn with_edges(&self, edges: Vec<u32>) -> Self {
        Self { nodes: self.nodes.clone(), edges, on_nodes: false }
    }

    /// The levels of the nodes, if those of the edges follow from them.
    pub fn node_levels(&self) -> Option<&Levels> {
        self.on_nodes.then_some(&self.nodes)
    }

    /// The value at which a node enters.
    pub fn node_value(&self, node: u32) -> f64 {
        self.nodes.value(node)
    }

    /// The value at which an edge enters.
    pub fn edge_value(&self, edge: u32) -> f64 {
        self.scale().values[self.edges[edge as usize] as usize]
    }

    /// The value of each node, then of each edge.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.nodes.values().chain((0..self.edges.len() as u32).map(|edge| self.edge_value(edge)))
    }

    pub(crate) fn scale(&self) -> &Scale {
        &self.nodes.scale
    }
}
