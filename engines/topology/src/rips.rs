//! The Vietoris-Rips filtration of the shortest-path metric: Dijkstra's search from every node.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hassedb_cliques::{Budget, Result};
use hassedb_graph::{Csr, Monitor, Pulse, SimpleGraph};

use crate::Filtration;

/// The searches whose sizes estimate the number of pairs.
const SAMPLES: usize = 32;

/// The graph that joins every two nodes within `threshold` of each other, at their distance; its flag complex
/// is the Rips complex. Each edge has a length, finite and not negative.
pub fn rips(
    graph: &SimpleGraph,
    lengths: &[f64],
    threshold: f64,
    budget: Budget,
    monitor: &Monitor,
) -> Result<(SimpleGraph, Filtration)> {
    let count = graph.node_count();
    let mut search = Dijkstra::new(graph, lengths, threshold.min(f64::MAX), monitor);
    let admit = |pairs: f64| budget.admit(pairs.round(), || "pairs of nodes within the threshold".to_owned());
    if admit((count as f64).powi(2) / 2.0).is_err() {
        let sources = (0..count as u32).step_by(count.div_ceil(SAMPLES));
        let mut met = 0;
        sources.clone().try_for_each(|source| search.run(source).map(|reached| met += reached.len() - 1))?;
        admit(met as f64 / sources.len() as f64 * count as f64 / 2.0)?;
    }

    let (mut edges, mut distances) = (Vec::new(), Vec::new());
    for source in 0..count as u32 {
        let reached = search.run(source)?;
        reached.retain(|&(node, _)| node > source);
        reached.sort_unstable_by_key(|&(node, _)| node);
        edges.extend(reached.iter().map(|&(node, _)| [source, node]));
        distances.extend(reached.iter().map(|&(_, distance)| distance));
        admit(edges.len() as f64)?;
    }
    let graph = SimpleGraph::from_edges(count, edges);
    let filtration = Filtration::on_lengths(&graph, distances);
    Ok((graph, filtration))
}

struct Dijkstra<'m> {
    arcs: Csr<(u32, f64)>,
    threshold: f64,
    /// Infinite between searches.
    distances: Vec<f64>,
    /// Floats that are not negative are ordered as their bits are.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    reached: Vec<(u32, f64)>,
    pulse: Pulse<'m>,
}

impl<'m> Dijkstra<'m> {
    fn new(graph: &SimpleGraph, lengths: &[f64], threshold: f64, monitor: &'m Monitor) -> Self {
        let edges = graph.edges().iter().zip(lengths);
        let arcs =
            edges.flat_map(|(&[a, b], &length)| [(a as usize, (b, length)), (b as usize, (a, length))]);
        let arcs = Csr::grouped(graph.node_count(), arcs);
        let distances = vec![f64::INFINITY; graph.node_count()];
        let pulse = Pulse::new(monitor);
        Self { arcs, threshold, distances, queue: BinaryHeap::new(), reached: Vec::new(), pulse }
    }

    /// The nodes within the threshold of a source, itself included, with their distances.
    fn run(&mut self, source: u32) -> Result<&mut Vec<(u32, f64)>> {
        self.reached.clear();
        self.distances[source as usize] = 0.0;
        self.queue.push(Reverse((0, source)));
        while let Some(Reverse((bits, node))) = self.queue.pop() {
            let distance = f64::from_bits(bits);
            if distance > self.distances[node as usize] {
                continue;
            }
            self.pulse.step(self.arcs[node as usize].len() + 1)?;
            self.reached.push((node, distance));
            for &(next, length) in &self.arcs[node as usize] {
                let further = distance + length;
                if further <= self.threshold && further < self.distances[next as usize] {
                    self.distances[next as usize] = further;
                    self.queue.push(Reverse((further.to_bits(), next)));
                }
            }
        }
        self.reached.iter().for_each(|&(node, _)| self.distances[node as usize] = f64::INFINITY);
        Ok(&mut self.reached)
    }
}
