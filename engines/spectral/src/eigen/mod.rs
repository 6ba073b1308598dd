//! The smallest eigenpairs of a Laplacian, and the Fourier transform that they define.
//!
//! Each component is solved apart, and its eigenvalue 0 is known. Where few pairs of a large component are
//! wanted, subspace iteration finds them. Otherwise the values come from a band reduction and bisection, and the
//! vectors from a dense decomposition.

mod band;
mod bisection;
mod chebyshev_filter;
mod dense;
mod divide_and_conquer;
mod householder;
mod implicit_ql;
mod meter;
mod ordering;
mod ritz;
mod subspace;

use std::borrow::Cow;

use faer::Mat;
use hassedb_graph::{Monitor, WeightedGraph};

pub(crate) use self::dense::decompose;
use self::meter::Meter;
use crate::error::check_block;
use crate::null_space::null_vector;
use crate::{Error, Kind, Result};

/// The most nodes of a component whose whole spectrum can be computed.
pub const MAX_DENSE_NODES: usize = 12_000;

/// The first entry of an eigenvector that is at least this large is made positive.
const SIGNIFICANT: f64 = 1e-6;

/// Which eigenpairs are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// Of which Laplacian.
    pub kind: Kind,
    /// How many. A graph with fewer nodes gives all that it has.
    pub count: usize,
    /// Whether the vectors are needed. The values are the same either way.
    pub vectors: bool,
    /// The most rounds of subspace iteration.
    pub max_iterations: usize,
}

impl Request {
    /// Every eigenpair.
    pub fn all(kind: Kind) -> Self {
        Self { kind, count: usize::MAX, vectors: true, max_iterations: 300 }
    }
}

/// The smallest eigenvalues of a Laplacian, in order, perhaps with their vectors.
#[derive(Debug)]
pub struct Spectrum {
    pairs: Vec<Pair>,
    parts: Vec<Part>,
    /// The random-walk Laplacian is D^-1/2 N D^1/2 for the normalised N. This holds D^1/2, or else ones.
    roots: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Pair {
    value: f64,
    part: usize,
    /// Its place among the pairs of its part.
    rank: usize,
}

/// The orthonormal eigenvectors of one component.
#[derive(Debug)]
struct Part {
    nodes: Vec<u32>,
    null: Vec<f64>,
    others: Mat<f64>,
}

impl Part {
    fn vector(&self, rank: usize) -> &[f64] {
        rank.checked_sub(1).map_or(&self.null, |column| self.others.col_as_slice(column))
    }
}

impl Spectrum {
    /// Solves for what is requested.
    pub fn new(graph: &WeightedGraph, request: Request, monitor: &Monitor) -> Result<Self> {
        let components = graph.components();
        let (members, positions) = (components.members(), components.positions());
        let members: Vec<_> = members.rows().take(request.count).collect();
        let positive = request.count - members.len();
        let wanted = |nodes: &[u32]| positive.min(nodes.len() - 1);
        members.iter().try_for_each(|nodes| check_size(nodes.len(), wanted(nodes)))?;
        if request.vectors {
            check_block(members.iter().map(|nodes| nodes.len().saturating_mul(wanted(nodes))).sum(), 1)?;
        }

        let (mut pairs, mut parts) = (Vec::new(), Vec::new());
        for (part, nodes) in members.into_iter().enumerate() {
            monitor.check()?;
            let null = null_vector(graph, request.kind, nodes);
            let (values, others) = match wanted(nodes) {
                0 => (Vec::new(), Mat::new()),
                count => {
                    let request = Request { kind: request.kind.symmetric(), count, ..request };
                    solve(&component(graph, nodes, &positions), &null, request, monitor)?
                }
            };
            let values = [0.0].into_iter().chain(values).enumerate();
            pairs.extend(values.map(|(rank, value)| Pair { value, part, rank }));
            if request.vectors {
                parts.push(Part { nodes: nodes.to_vec(), null, others });
            }
        }
        pairs.sort_by(|a, b| a.value.total_cmp(&b.value).then((a.rank > 0).cmp(&(b.rank > 0))));
        pairs.truncate(request.count);
        Ok(Self {
            pairs,
            parts,
            roots: if request.vectors { roots(graph, request.kind) } else { Vec::new() },
        })
    }

    /// The eigenvalues, smallest first.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        self.pairs.iter().map(|pair| pair.value)
    }

    /// The entries of an eigenvector on its component. Vectors must have been requested.
    fn entries(&self, index: usize) -> impl Iterator<Item = (usize, f64)> {
        let Pair { part, rank, .. } = self.pairs[index];
        let part = &self.parts[part];
        part.nodes.iter().map(|&node| node as usize).zip(part.vector(rank).iter().copied())
    }

    /// An eigenvector, of unit length; for the random-walk Laplacian, when weighted by degree.
    pub fn vector(&self, index: usize) -> Vec<f64> {
        let mut vector = vec![0.0; self.roots.len()];
        self.entries(index).for_each(|(node, entry)| vector[node] = entry / self.roots[node]);
        vector
    }

    /// The Fourier transform of a signal: a row of `width` coefficients for each eigenvector.
    pub fn transform(&self, signal: &[f64], width: usize, monitor: &Monitor) -> Result<Vec<f64>> {
        let mut coefficients = vec![0.0; self.pairs.len() * width];
        for (index, row) in coefficients.chunks_exact_mut(width).enumerate() {
            monitor.check()?;
            for (node, entry) in self.entries(index) {
                add_scaled(row, entry * self.roots[node], &signal[node * width..][..width]);
            }
        }
        Ok(coefficients)
    }

    /// The signal with the given coefficients for the first eigenvectors, and none for the rest.
    pub fn synthesize(&self, coefficients: &[f64], width: usize, monitor: &Monitor) -> Result<Vec<f64>> {
        check_block(self.roots.len(), width)?;
        let mut signal = vec![0.0; self.roots.len() * width];
        for (index, row) in coefficients.chunks_exact(width).enumerate() {
            monitor.check()?;
            for (node, entry) in self.entries(index) {
                add_scaled(&mut signal[node * width..][..width], entry / self.roots[node], row);
            }
        }
        Ok(signal)
    }
}

#[inline]
fn add_scaled(sum: &mut [f64], factor: f64, row: &[f64]) {
    sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
}

fn roots(graph: &WeightedGraph, kind: Kind) -> Vec<f64> {
    let root = |degree: f64| if kind == Kind::RandomWalk && degree > 0.0 { degree.sqrt() } else { 1.0 };
    (0..graph.node_count() as u32).map(|node| root(graph.degree(node))).collect()
}

fn component<'a>(graph: &'a WeightedGraph, nodes: &[u32], positions: &[u32]) -> Cow<'a, WeightedGraph> {
    if nodes.len() == graph.node_count() {
        Cow::Borrowed(graph)
    } else {
        Cow::Owned(graph.part(nodes, positions))
    }
}

fn check_size(nodes: usize, count: usize) -> Result<()> {
    match subspace::first_width(nodes, count) {
        _ if count == 0 => Ok(()),
        Some(width) => check_block(nodes, width),
        None if nodes > MAX_DENSE_NODES => Err(Error::TooManyNodes(nodes)),
        None => Ok(()),
    }
}

/// The smallest positive eigenvalues of a connected graph, and a column for each if vectors are requested.
fn solve(
    graph: &WeightedGraph,
    null: &[f64],
    request: Request,
    monitor: &Monitor,
) -> Result<(Vec<f64>, Mat<f64>)> {
    let iterate = |meter: &Meter| subspace::iterate(graph, null, request, monitor, meter);
    let (values, mut vectors) = match Meter::run("eigenpairs", graph.node_count(), monitor, iterate)? {
        Some(found) => found,
        None if request.vectors => {
            (band::values(graph, request, monitor)?, dense::vectors(graph, null, request, monitor)?)
        }
        None => (band::values(graph, request, monitor)?, Mat::new()),
    };
    for column in 0..vectors.ncols() {
        let vector = vectors.col_as_slice_mut(column);
        if vector.iter().find(|entry| entry.abs() >= SIGNIFICANT).is_some_and(|&entry| entry < 0.0) {
            vector.iter_mut().for_each(|entry| *entry = 0.0 - *entry);
        }
    }
    Ok((values, vectors))
}
