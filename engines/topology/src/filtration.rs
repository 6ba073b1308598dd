//! When each node and edge of a graph enters. A larger simplex enters with the last of its edges.

use hassedb_graph::SimpleGraph;

use crate::diagram::NEVER;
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

    /// From the finite value of each node and of each edge. An edge waits for its ends.
    pub fn on_nodes_and_edges(
        graph: &SimpleGraph,
        nodes: &[f64],
        mut edges: Vec<f64>,
        direction: Direction,
    ) -> Self {
        edges.extend(nodes);
        let Levels { scale, cells: mut edges } = Levels::new(&edges, direction);
        let cells = edges.split_off(graph.edges().len());
        for (level, &[a, b]) in edges.iter_mut().zip(graph.edges()) {
            *level = cells[a as usize].max(cells[b as usize]).max(*level);
        }
        Self { nodes: Levels { scale, cells }, edges, on_nodes: false }
    }

    /// Ends the filtration at a value. If that leaves anything out, it gives the graph of the edges that remain,
    /// which it then belongs to. A node that is left out keeps its number, and never enters.
    pub fn stop_at(&mut self, graph: &SimpleGraph, threshold: f64) -> Option<SimpleGraph> {
        let Levels { scale: Scale { values, direction }, cells } = &mut self.nodes;
        let end = values.partition_point(|&value| direction.turn(value) <= direction.turn(threshold));
        if end == values.len() {
            return None;
        }
        values.truncate(end);
        cells.iter_mut().filter(|level| **level as usize >= end).for_each(|level| *level = NEVER);
        let edges;
        (edges, self.edges) =
            graph.edges().iter().zip(&self.edges).filter(|&(_, &level)| (level as usize) < end).unzip();
        Some(SimpleGraph::from_edges(graph.node_count(), edges))
    }

    /// The same nodes, with the levels of other edges.
    pub(crate) fn with_edges(&self, edges: Vec<u32>) -> Self {
        Self { nodes: self.nodes.clone(), edges, on_nodes: false }
    }

    /// The levels of the nodes, if those of the edges follow from them.
    pub fn node_levels(&self) -> Option<&Levels> {
        self.on_nodes.then_some(&self.nodes)
    }

    /// The value at which a node enters; infinity if it never does.
    pub fn node_value(&self, node: u32) -> f64 {
        self.nodes.value(node)
    }

    /// The value at which an edge enters.
    pub fn edge_value(&self, edge: u32) -> f64 {
        self.scale().values[self.edges[edge as usize] as usize]
    }

    /// The value of each edge.
    pub fn edge_values(&self) -> impl Iterator<Item = f64> {
        (0..self.edges.len() as u32).map(|edge| self.edge_value(edge))
    }

    /// The value of each node that enters, then of each edge.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.nodes.values().chain(self.edge_values())
    }

    pub(crate) fn scale(&self) -> &Scale {
        &self.nodes.scale
    }
}
