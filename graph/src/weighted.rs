//! Simple graphs with weights, as sparse matrices.
//!
//! Loops are left out, as are edges whose weight is 0 or too small to invert. The weights of parallel edges add up;
//! without weights they are one edge.

use std::ops::Range;

use crate::simple::distinct_others;
use crate::{Components, Csr, GraphView, NodeId};

/// For each node, the nodes that it leads to, in order, with a positive weight for each.
#[derive(Clone, Debug)]
pub struct Arcs {
    targets: Csr<u32>,
    /// Absent if every weight is 1.
    weights: Option<Vec<f64>>,
}

impl Arcs {
    /// The edges of a view, each from its source to its target, and back too unless the view is directed.
    /// `weights` holds one for each edge, finite and not negative.
    pub fn new(view: GraphView<'_>, weights: Option<&[f64]>) -> Self {
        if weights.is_some() {
            return Self::from_edges(view.node_count(), &ends(view), weights, !view.is_directed());
        }
        let outgoing = view.outgoing();
        if view.is_simple() {
            Self::unweighted(view, |node| outgoing.neighbors(node).iter().copied())
        } else {
            Self::unweighted(view, |node| distinct_others(node, [outgoing.neighbors(node), &[]]))
        }
    }

    fn unweighted<R: Iterator<Item = NodeId>>(view: GraphView<'_>, row: impl Fn(NodeId) -> R) -> Self {
        let mut targets = Csr::with_capacity(view.node_count(), 2 * view.edge_count());
        view.nodes().for_each(|node| targets.push(row(node).map(|target| target.0)));
        Self { targets, weights: None }
    }

    fn from_edges(node_count: usize, edges: &[[u32; 2]], weights: Option<&[f64]>, both_ways: bool) -> Self {
        let mut listed = Vec::with_capacity(2 * edges.len());
        for (id, &[source, target]) in edges.iter().enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[id]);
            if source != target && weight.is_normal() {
                listed.push((source, target, weight));
                if both_ways {
                    listed.push((target, source, weight));
                }
            }
        }
        // Stable, so that both directions add up their parallel edges in one order, to one sum.
        listed.sort_by_key(|&(source, target, _)| u64::from(source) << 32 | u64::from(target));

        let bundles = || listed.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1));
        let arcs: Vec<_> = bundles().map(|arcs| (arcs[0].0 as usize, arcs[0].1)).collect();
        Self {
            targets: Csr::grouped(node_count, arcs.iter().copied()),
            weights: weights.map(|_| bundles().map(|arcs| arcs.iter().map(|arc| arc.2).sum()).collect()),
        }
    }

    /// The graph with one more node, last, joined both ways to some sorted, distinct `nodes` with a `weight`.
    pub fn with_hub(&self, nodes: &[u32], weight: f64) -> Self {
        let hub = self.node_count() as u32;
        let mut joined = self.empty_like(hub as usize + 1, self.arc_count() + 2 * nodes.len());
        for node in 0..hub {
            joined.push(self.row(node).chain(nodes.binary_search(&node).ok().map(|_| (hub, weight))));
        }
        joined.push(nodes.iter().map(|&node| (node, weight)));
        joined
    }

    /// No nodes yet. It has weights if this graph does.
    fn empty_like(&self, nodes: usize, arcs: usize) -> Self {
        Self {
            targets: Csr::with_capacity(nodes, arcs),
            weights: self.weights().map(|_| Vec::with_capacity(arcs)),
        }
    }

    fn push(&mut self, row: impl Iterator<Item = (u32, f64)> + Clone) {
        self.targets.push(row.clone().map(|(target, _)| target));
        if let Some(weights) = &mut self.weights {
            weights.extend(row.map(|(_, weight)| weight));
        }
    }

    /// The number of nodes.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.targets.row_count()
    }

    /// The number of arcs.
    #[inline]
    pub fn arc_count(&self) -> usize {
        self.targets.items().len()
    }

    /// The positions of a node's arcs among all arcs.
    #[inline]
    pub fn span(&self, node: u32) -> Range<usize> {
        self.targets.span(node as usize)
    }

    /// The nodes that a node leads to, in order.
    #[inline]
    pub fn neighbors(&self, node: u32) -> &[u32] {
        &self.targets[node as usize]
    }

    /// The weight of every arc, unless the graph is unweighted.
    #[inline]
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The neighbours of a node, each with the weight of the arc to it.
    #[inline]
    pub fn row(&self, node: u32) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone {
        self.span(node)
            .map(|at| (self.targets.items()[at], self.weights().map_or(1.0, |weights| weights[at])))
    }

    /// The total weight of a node's arcs.
    #[inline]
    pub fn degree(&self, node: u32) -> f64 {
        let span = self.span(node);
        self.weights().map_or(span.len() as f64, |weights| weights[span].iter().fold(0.0, |sum, w| sum + w))
    }
}

/// An undirected graph: [`Arcs`] that all have their reverse.
#[derive(Clone, Debug)]
pub struct WeightedGraph(Arcs);

impl WeightedGraph {
    /// The graph of a view, ignoring direction. `weights` holds one for each edge, finite and not negative.
    pub fn new(view: GraphView<'_>, weights: Option<&[f64]>) -> Self {
        if !view.is_directed() {
            Self(Arcs::new(view, weights))
        } else if weights.is_none() {
            Self(Arcs::unweighted(view, |node| view.simple_neighbors(node)))
        } else {
            Self::from_edges(view.node_count(), &ends(view), weights)
        }
    }

    /// The graph of any list of edges among `node_count` nodes.
    pub fn from_edges(node_count: usize, edges: &[[u32; 2]], weights: Option<&[f64]>) -> Self {
        Self(Arcs::from_edges(node_count, edges, weights, true))
    }

    /// Its connected components.
    pub fn components(&self) -> Components {
        let rows = (0..).zip(self.targets.rows());
        let edges = rows.flat_map(|(node, row)| {
            row.iter().take_while(move |&&other| other < node).map(move |&other| [other, node])
        });
        Components::new(self.node_count(), edges)
    }

    /// The graph on the sorted `nodes` of a component, each renumbered by its entry in `positions`.
    pub fn part(&self, nodes: &[u32], positions: &[u32]) -> Self {
        let mut part = self.empty_like(nodes.len(), 2 * nodes.len());
        for &node in nodes {
            part.push(self.row(node).map(|(other, weight)| (positions[other as usize], weight)));
        }
        Self(part)
    }
}

impl std::ops::Deref for WeightedGraph {
    type Target = Arcs;

    fn deref(&self) -> &Arcs {
        &self.0
    }
}

impl From<WeightedGraph> for Arcs {
    fn from(graph: WeightedGraph) -> Self {
        graph.0
    }
}

fn ends(view: GraphView<'_>) -> Vec<[u32; 2]> {
    view.edges().map(|edge| [edge.source.0, edge.target.0]).collect()
}
