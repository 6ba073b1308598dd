//! Each fast method against a dense matrix built from the definition.

mod operator;
mod signals;
mod spectra;

use fastrand::Rng;
use hassedb_graph::WeightedGraph;

use crate::Kind;

const KINDS: [Kind; 3] = [Kind::Combinatorial, Kind::Normalized, Kind::RandomWalk];

type Matrix = Vec<Vec<f64>>;

/// A list of edges, with loops and repeats.
struct Sample {
    nodes: usize,
    edges: Vec<[u32; 2]>,
    weights: Option<Vec<f64>>,
}

impl Sample {
    /// Often with isolated nodes and several components.
    fn random(rng: &mut Rng, nodes: usize) -> Self {
        let count = rng.usize(0..=3 * nodes);
        let edges: Vec<_> = (0..count).map(|_| [(); 2].map(|()| rng.u32(0..nodes as u32))).collect();
        let weights = rng.bool().then(|| edges.iter().map(|_| f64::from(rng.u32(0..20)) / 4.0).collect());
        Self { nodes, edges, weights }
    }

    fn graph(&self) -> WeightedGraph {
        WeightedGraph::from_edges(self.nodes, &self.edges, self.weights.as_deref())
    }

    fn adjacency(&self) -> Matrix {
        let mut matrix = vec![vec![0.0; self.nodes]; self.nodes];
        for (id, &[a, b]) in self.edges.iter().enumerate().filter(|(_, [a, b])| a != b) {
            let (a, b) = (a as usize, b as usize);
            matrix[a][b] = self.weights.as_ref().map_or(1.0, |weights| matrix[a][b] + weights[id]);
            matrix[b][a] = matrix[a][b];
        }
        matrix
    }

    fn laplacian(&self, kind: Kind) -> Matrix {
        let adjacency = self.adjacency();
        let degrees: Vec<f64> = adjacency.iter().map(|row| row.iter().sum()).collect();
        let entry = |a: usize, b: usize| {
            let plain = if a == b { degrees[a] } else { -adjacency[a][b] };
            match kind {
                _ if plain == 0.0 => 0.0,
                Kind::Combinatorial => plain,
                Kind::Normalized => plain / (degrees[a] * degrees[b]).sqrt(),
                Kind::RandomWalk => plain / degrees[a],
            }
        };
        (0..self.nodes).map(|a| (0..self.nodes).map(|b| entry(a, b)).collect()).collect()
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn times(matrix: &Matrix, x: &[f64]) -> Vec<f64> {
    matrix.iter().map(|row| dot(row, x)).collect()
}

fn noise(rng: &mut Rng, length: usize) -> Vec<f64> {
    (0..length).map(|_| rng.f64() * 2.0 - 1.0).collect()
}

fn column(block: &[f64], width: usize, index: usize) -> Vec<f64> {
    block.iter().skip(index).step_by(width).copied().collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (position, (a, b)) in found.iter().zip(expected).enumerate() {
        assert!((a - b).abs() <= tolerance, "at {position}: found {a}, expected {b}");
    }
}

impl Sample {
    fn plain(nodes: usize, edges: impl IntoIterator<Item = [usize; 2]>) -> Self {
        Self {
            nodes,
            edges: edges.into_iter().map(|ends| ends.map(|end| end as u32)).collect(),
            weights: None,
        }
    }

    fn path(nodes: usize) -> Self {
        Self::plain(nodes, (1..nodes).map(|node| [node - 1, node]))
    }

    /// The eigenvalues, smallest first, and a row for each eigenvector, by Jacobi's rotations.
    fn jacobi(&self, kind: Kind) -> (Vec<f64>, Matrix) {
        let (mut matrix, n) = (self.laplacian(kind.symmetric()), self.nodes);
        let mut vectors: Matrix = (0..n).map(|a| (0..n).map(|b| f64::from(a == b)).collect()).collect();
        let pairs = || (0..n).flat_map(|a| (0..a).map(move |b| (a, b)));
        while pairs().any(|(a, b)| matrix[a][b].abs() > 1e-13) {
            for (a, b) in pairs() {
                if matrix[a][b].abs() < 1e-14 {
                    continue;
                }
                let (sin, cos) =
                    ((2.0 * matrix[a][b] / (matrix[a][a] - matrix[b][b])).atan() / 2.0).sin_cos();
                let turn = |x: f64, y: f64| (cos * x + sin * y, cos * y - sin * x);
                matrix.iter_mut().for_each(|row| (row[a], row[b]) = turn(row[a], row[b]));
                for rows in [&mut matrix, &mut vectors] {
                    (0..n).for_each(|at| (rows[a][at], rows[b][at]) = turn(rows[a][at], rows[b][at]));
                }
            }
        }
        let mut pairs: Vec<_> = (0..n).map(|at| matrix[at][at]).zip(vectors).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        pairs.into_iter().unzip()
    }
}
