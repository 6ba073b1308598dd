//! Spectral clustering: k-means on the rows of the first k eigenvectors.
//!
//! Rows of the normalised Laplacian's are scaled to unit length (Ng, Jordan and Weiss, 2001); those of the
//! random-walk Laplacian's give normalised cuts (Shi and Malik, 2000).

use std::cmp::Reverse;

use fastrand::Rng;
use hassedb_graph::{Interrupted, Monitor, Pulse, WeightedGraph};

use crate::error::check_block;
use crate::{Kind, Request, Result, Spectrum};

const RESTARTS: usize = 10;
const MAX_ROUNDS: usize = 300;

/// A cluster for each node, of `request.count` in all, numbered by their first nodes.
pub fn clusters(graph: &WeightedGraph, request: Request, seed: u64, monitor: &Monitor) -> Result<Vec<u32>> {
    let nodes = graph.node_count();
    let components = graph.components().members();
    let k = request.count.min(nodes);
    let mut clusters = vec![0; nodes];
    if components.row_count() >= k {
        // No edge need be cut, and the spectrum prefers no way to group the components.
        let mut components: Vec<_> = components.rows().collect();
        components.sort_by_key(|members| Reverse(members.len()));
        for (rank, members) in components.iter().enumerate() {
            members.iter().for_each(|&node| clusters[node as usize] = rank.min(k - 1));
        }
    } else {
        check_block(nodes, k)?;
        let points = Points::new(&Spectrum::new(graph, request, monitor)?, nodes, request.kind);
        let mut rng = Rng::with_seed(seed);
        let mut least = f64::INFINITY;
        for _ in 0..RESTARTS {
            let (cost, found) = points.lloyd(points.seeds(&mut rng, monitor)?, monitor)?;
            if cost < least * (1.0 - 1e-9) {
                (least, clusters) = (cost, found);
            }
        }
    }
    let mut numbers = vec![None; k];
    let mut unused = 0..;
    Ok(clusters
        .into_iter()
        .filter_map(|cluster| *numbers[cluster].get_or_insert_with(|| unused.next()))
        .collect())
}

/// A point in k dimensions for each node.
struct Points {
    k: usize,
    coordinates: Vec<f64>,
}

impl Points {
    fn new(spectrum: &Spectrum, nodes: usize, kind: Kind) -> Self {
        let k = spectrum.values().len();
        let mut coordinates = vec![0.0; nodes * k];
        for index in 0..k {
            let column = coordinates[index..].iter_mut().step_by(k);
            column.zip(spectrum.vector(index)).for_each(|(cell, entry)| *cell = entry);
        }
        if kind == Kind::Normalized {
            for row in coordinates.chunks_exact_mut(k) {
                let length = row.iter().map(|x| x * x).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
                row.iter_mut().for_each(|x| *x /= length);
            }
        }
        Self { k, coordinates }
    }

    fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.coordinates.chunks_exact(self.k)
    }

    /// First centres, each drawn by its squared distance from those before (k-means++).
    fn seeds(&self, rng: &mut Rng, monitor: &Monitor) -> Result<Vec<f64>, Interrupted> {
        let mut centres = Vec::new();
        let mut squares = vec![1.0; self.rows().len()];
        for drawn in 0..self.k {
            monitor.check()?;
            let mut left = rng.f64() * squares.iter().sum::<f64>();
            let chosen = squares.iter().position(|square| {
                left -= square;
                left < 0.0
            });
            let centre = &self.coordinates[chosen.unwrap_or(0) * self.k..][..self.k];
            for (square, row) in squares.iter_mut().zip(self.rows()) {
                *square = squared_distance(row, centre).min(if drawn == 0 { f64::INFINITY } else { *square });
            }
            centres.extend_from_slice(centre);
        }
        Ok(centres)
    }

    /// Moves centres to their points' means until no point changes sides. Returns the cost, and each point's centre.
    fn lloyd(&self, mut centres: Vec<f64>, monitor: &Monitor) -> Result<(f64, Vec<usize>), Interrupted> {
        let k = self.k;
        let mut cost = 0.0;
        let mut owners = vec![usize::MAX; self.rows().len()];
        let mut pulse = Pulse::new(monitor);
        for _ in 0..MAX_ROUNDS {
            let (mut sums, mut counts) = (vec![0.0; k * k], vec![0_u32; k]);
            let mut moved = false;
            cost = 0.0;
            for (row, owner) in self.rows().zip(&mut owners) {
                pulse.step(k * k)?;
                let squares = centres.chunks_exact(k).map(|centre| squared_distance(row, centre));
                let (nearest, square) =
                    squares.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).expect("k > 0");
                moved |= std::mem::replace(owner, nearest) != nearest;
                cost += square;
                counts[nearest] += 1;
                sums[nearest * k..].iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
            }
            if !moved {
                break;
            }
            for cell in (0..k * k).filter(|cell| counts[cell / k] > 0) {
                centres[cell] = sums[cell] / f64::from(counts[cell / k]);
            }
        }
        Ok((cost, owners))
    }
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
