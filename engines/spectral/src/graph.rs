//! Graphs as sparse matrices of weights.
//!
//! Loops and edges of weight 0, or too small to invert, are left out. Of parallel edges the weights add up, and without weights they
//! are one edge.

use std::ops::Range;

use hassedb_graph::GraphView;

/// For each node, the nodes that it leads to, in order, with a positive weight for each.
#[derive(Clone, Debug)]
pub struct Arcs {
    starts: Vec<usize>,
    targets: Vec<u32>,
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
        let mut arcs = Self::with_capacity(view.node_count(), 2 * view.edge_count(), false);
        for node in view.nodes() {
            let row = view.outgoing().neighbors(node);
            if row.is_sorted_by(|a, b| a < b) && !row.contains(&node) {
                arcs.targets.extend(row.iter().map(|target| target.0));
            } else {
                let distinct = row.chunk_by(|a, b| a == b).map(|run| run[0].0);
                arcs.targets.extend(distinct.filter(|&target| target != node.0));
            }
            arcs.starts.push(arcs.targets.len());
        }
        arcs
    }

    fn with_capacity(nodes: usize, arcs: usize, is_weighted: bool) -> Self {
        let mut starts = Vec::with_capacity(nodes + 1);
        starts.push(0);
        let weights = is_weighted.then(|| Vec::with_capacity(arcs));
        Self { starts, targets: Vec::with_capacity(arcs), weights }
    }

    fn from_edges(node_count: usize, edges: &[[u32; 2]], weights: Option<&[f64]>, both_ways: bool) -> Self {
        let mut listed = Vec::with_capacity(2 * edges.len());
        for (id, &[source, target]) in edges.iter().enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[id]);
            if source != target && weight.is_normal() {
                listed.push((source, target, weight));
                listed.extend(both_ways.then_some((target, source, weight)));
            }
        }
        // Stable, so that both directions add up their parallel edges in one order, to one sum.
        listed.sort_by_key(|&(source, target, _)| u64::from(source) << 32 | u64::from(target));

        let mut arcs = Self::with_capacity(node_count, listed.len(), weights.is_some());
        for parallel in listed.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (source, target, _) = parallel[0];
            arcs.starts.resize(source as usize + 1, arcs.targets.len());
            arcs.targets.push(target);
            if let Some(weights) = &mut arcs.weights {
                weights.push(parallel.iter().map(|arc| arc.2).sum());
            }
        }
        arcs.starts.resize(node_count + 1, arcs.targets.len());
        arcs
    }

    /// The graph with one more node, last, joined both ways to some sorted, distinct `nodes` with a `weight`.
    pub fn with_hub(&self, nodes: &[u32], weight: f64) -> Self {
        let hub = self.node_count() as u32;
        let mut joined =
            Self::with_capacity(hub as usize + 1, self.arc_count() + 2 * nodes.len(), self.weights.is_some());
        let mut add_row = |arcs: &mut dyn Iterator<Item = (u32, f64)>| {
            for (target, weight) in arcs {
                joined.targets.push(target);
                joined.weights.iter_mut().for_each(|weights| weights.push(weight));
            }
            joined.starts.push(joined.targets.len());
        };
        for node in 0..hub {
            add_row(&mut self.row(node).chain(nodes.binary_search(&node).ok().map(|_| (hub, weight))));
        }
        add_row(&mut nodes.iter().map(|&node| (node, weight)));
        joined
    }

    /// The number of nodes.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of arcs.
    #[inline]
    pub fn arc_count(&self) -> usize {
        self.targets.len()
    }

    /// The positions of a node's arcs among all arcs.
    #[inline]
    pub fn span(&self, node: u32) -> Range<usize> {
        self.starts[node as usize]..self.starts[node as usize + 1]
    }

    /// The nodes that a node leads to, in order.
    #[inline]
    pub fn neighbors(&self, node: u32) -> &[u32] {
        &self.targets[self.span(node)]
    }

    /// The weight of every arc, unless the graph is unweighted.
    #[inline]
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The neighbours of a node, each with the weight of the arc to it.
    #[inline]
    pub fn row(&self, node: u32) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone {
        self.span(node).map(|at| (self.targets[at], self.weights().map_or(1.0, |weights| weights[at])))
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
        if view.is_directed() {
            Self::from_edges(view.node_count(), &ends(view), weights)
        } else {
            Self(Arcs::new(view, weights))
        }
    }

    /// The graph of any list of edges among `node_count` nodes.
    pub fn from_edges(node_count: usize, edges: &[[u32; 2]], weights: Option<&[f64]>) -> Self {
        Self(Arcs::from_edges(node_count, edges, weights, true))
    }

    /// The graph on the sorted `nodes` of a component, each renumbered by its entry in `positions`.
    pub(crate) fn part(&self, nodes: &[u32], positions: &[u32]) -> Self {
        let mut part = Arcs::with_capacity(nodes.len(), 2 * nodes.len(), self.weights.is_some());
        for &node in nodes {
            part.targets.extend(self.neighbors(node).iter().map(|&other| positions[other as usize]));
            if let Some((kept, all)) = part.weights.as_mut().zip(self.weights()) {
                kept.extend_from_slice(&all[self.span(node)]);
            }
            part.starts.push(part.targets.len());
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
