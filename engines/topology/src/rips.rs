//! The pairs of nodes within a threshold of each other, whose flag complex is the Vietoris-Rips complex.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hassedb_cliques::{Budget, Result};
use hassedb_graph::{Csr, Monitor, Pulse, SimpleGraph};

/// The nodes whose pairs estimate the number of all pairs.
const SAMPLES: usize = 32;
/// A pair's ends and distance, and what sorting the distances takes.
const BYTES_PER_PAIR: usize = 36;

/// Nodes with their distances from one.
type Near = Vec<(u32, f64)>;

/// The pairs of nodes that are within a threshold of each other.
#[derive(Clone, Debug)]
pub struct NearPairs {
    /// An edge for each pair.
    pub graph: SimpleGraph,
    /// The distance of each.
    pub distances: Vec<f64>,
}

impl NearPairs {
    /// By shortest paths. Each edge has a length, finite and not negative.
    pub fn of_paths(
        graph: &SimpleGraph,
        lengths: &[f64],
        threshold: f64,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut search = Dijkstra::new(graph, lengths, threshold.min(f64::MAX));
        Self::gather(graph.node_count(), budget, monitor, |source, near, pulse| {
            search.run(source, near, pulse)?;
            near.retain(|&(node, _)| node > source);
            Ok(())
        })
    }

    /// By the rows of a square matrix with no NaN. Of the two entries for a pair, the smaller counts,
    /// unless the matrix is triangular.
    pub fn of_matrix(
        rows: &[impl AsRef<[f64]>],
        threshold: f64,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Self> {
        let threshold = threshold.min(f64::MAX);
        let are_zeros = |entries: &[f64]| entries.iter().all(|&entry| entry == 0.0);
        let numbered = || rows.iter().map(AsRef::as_ref).enumerate();
        let is_triangular = numbered().all(|(node, row)| are_zeros(&row[..node]))
            || numbered().all(|(node, row)| are_zeros(&row[node + 1..]));
        let distance = |a: f64, b: f64| if is_triangular { a.max(b) } else { a.min(b) };
        Self::gather(rows.len(), budget, monitor, |source, near, pulse| {
            let entries =
                (0..).zip(rows[source as usize].as_ref().iter().zip(rows)).skip(source as usize + 1);
            let found =
                entries.map(|(node, (entry, row))| (node, distance(*entry, row.as_ref()[source as usize])));
            near.extend(found.filter(|&(_, distance)| distance <= threshold));
            Ok(pulse.step(rows.len())?)
        })
    }

    /// `find` lists the nodes after a source that are near it.
    pub(crate) fn gather(
        count: usize,
        budget: Budget,
        monitor: &Monitor,
        mut find: impl FnMut(u32, &mut Near, &mut Pulse<'_>) -> Result<()>,
    ) -> Result<Self> {
        let (mut near, mut pulse) = (Vec::new(), Pulse::new(monitor));
        let admit =
            |pairs: f64| budget.admit(pairs.round(), || "pairs of nodes within the threshold".to_owned());
        if admit((count as f64).powi(2) / 2.0).is_err() {
            let stride = count.div_ceil(SAMPLES);
            let sources = (stride as u32 / 2..count as u32).step_by(stride);
            let mut met = 0;
            for source in sources.clone() {
                find(source, &mut near, &mut pulse)?;
                met += near.drain(..).len();
            }
            admit(met as f64 / sources.len() as f64 * count as f64)?;
        }

        let (mut edges, mut distances) = (Vec::new(), Vec::new());
        let mut memory = monitor.reservation();
        for source in 0..count as u32 {
            find(source, &mut near, &mut pulse)?;
            admit((edges.len() + near.len()) as f64)?;
            memory.grow(near.len() * BYTES_PER_PAIR)?;
            near.sort_unstable_by_key(|&(node, _)| node);
            edges.extend(near.iter().map(|&(node, _)| [source, node]));
            distances.extend(near.drain(..).map(|(_, distance)| distance));
        }
        Ok(Self { graph: SimpleGraph::from_edges(count, edges), distances })
    }
}

struct Dijkstra {
    arcs: Csr<(u32, f64)>,
    threshold: f64,
    /// Infinite between searches.
    distances: Vec<f64>,
    /// Floats that are not negative are ordered as their bits are.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
}

impl Dijkstra {
    fn new(graph: &SimpleGraph, lengths: &[f64], threshold: f64) -> Self {
        let edges = graph.edges().iter().zip(lengths);
        let arcs =
            edges.flat_map(|(&[a, b], &length)| [(a as usize, (b, length)), (b as usize, (a, length))]);
        let arcs = Csr::grouped(graph.node_count(), arcs);
        let distances = vec![f64::INFINITY; graph.node_count()];
        Self { arcs, threshold, distances, queue: BinaryHeap::new() }
    }

    /// Fills an empty list with the nodes within the threshold of a source, itself included.
    fn run(&mut self, source: u32, reached: &mut Near, pulse: &mut Pulse<'_>) -> Result<()> {
        self.distances[source as usize] = 0.0;
        self.queue.push(Reverse((0, source)));
        while let Some(Reverse((bits, node))) = self.queue.pop() {
            let distance = f64::from_bits(bits);
            if distance > self.distances[node as usize] {
                continue;
            }
            pulse.step(self.arcs[node as usize].len() + 1)?;
            reached.push((node, distance));
            for &(next, length) in &self.arcs[node as usize] {
                let further = distance + length;
                if further <= self.threshold && further < self.distances[next as usize] {
                    self.distances[next as usize] = further;
                    self.queue.push(Reverse((further.to_bits(), next)));
                }
            }
        }
        reached.iter().for_each(|&(node, _)| self.distances[node as usize] = f64::INFINITY);
        Ok(())
    }
}
