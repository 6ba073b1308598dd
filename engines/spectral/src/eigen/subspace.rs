//! A few of the smallest eigenpairs of a large connected graph, by Chebyshev-filtered subspace iteration.
//!
//! A block of vectors, wider than what is wanted, is multiplied by a polynomial that is small above a cut in the
//! spectrum, and replaced by its Ritz vectors. Being a block, it finds every copy of a repeated eigenvalue. The
//! polynomial is in the Laplacian; where that would need a very high degree, it is in the inverse.

use std::sync::Arc;

use faer::Mat;
use fastrand::Rng;
use hassedb_graph::{Monitor, WeightedGraph};

use super::Request;
use super::chebyshev_filter::{ChebyshevFilter, Operator, Progress};
use super::meter::Meter;
use super::ritz::Ritz;
use crate::error::check_block;
use crate::inverse::{Analysis, PRODUCT_STEPS};
use crate::lanes::LANES;
use crate::{Entries, Error, Kind, Laplacian, MAX_DENSE_NODES, Result};

/// A pair has converged when its residual is this small beside the largest wanted eigenvalue,
const TOLERANCE: f64 = 1e-8;
/// or beside the whole spectrum.
const FLOOR: f64 = 1e-13;
/// The block is widened after so many rounds that did not halve the residual.
const PATIENCE: usize = 6;
/// A factorisation is considered once the products still needed are this many.
const MANY_PRODUCTS: f64 = 250.0;
/// The solves that an iteration with the inverse usually takes.
const USUAL_SOLVES: f64 = 30.0;

/// The width of the block, unless the graph is so small that a dense method is quicker.
pub(super) fn first_width(nodes: usize, count: usize) -> Option<usize> {
    Some((count + (count / 2).max(6)).next_multiple_of(LANES)).filter(|&width| pays(nodes, width))
}

fn pays(nodes: usize, width: usize) -> bool {
    nodes >= 8 * width
}

/// The requested values and vectors, unless a dense method is quicker.
pub(super) fn iterate(
    graph: &WeightedGraph,
    null: &[f64],
    request: Request,
    monitor: &Monitor,
    meter: &Meter,
) -> Result<Option<(Vec<f64>, Mat<f64>)>> {
    let Some(width) = first_width(graph.node_count(), request.count) else { return Ok(None) };
    let laplacian = Laplacian::new(graph, request.kind);
    let bound = Entries::new(graph, request.kind).bound();
    let mut operator = Operator { laplacian, bound, null, inverse: None };
    let mut factoring = Factoring::NotConsidered;
    let mut rng = Rng::with_seed(0);
    let mut ritz = Ritz::new(widened(&Mat::zeros(null.len(), 0), width, &mut rng), &operator, monitor)?;
    let mut degree = 0;
    let mut least = f64::INFINITY;
    let mut stalled = 0;

    for _ in 0..request.max_iterations {
        let progress = Progress::of(&ritz, request.count);
        meter.reach(1.0 + progress.excess.ln() / TOLERANCE.ln())?;
        if factoring.consider(&mut operator, &progress, graph, request, monitor)? {
            degree = 0;
        }
        let filter = ChebyshevFilter::new(&operator, &progress, degree);
        degree = filter.degree;
        let mut block = filter.apply(ritz.vectors, progress.converged, monitor)?;

        (least, stalled) =
            if progress.excess < least / 2.0 { (progress.excess, 0) } else { (least, stalled + 1) };
        if stalled == PATIENCE {
            let width = (block.ncols() * 3 / 2).next_multiple_of(LANES);
            if !pays(null.len(), width) && null.len() <= MAX_DENSE_NODES {
                return Ok(None);
            }
            if pays(null.len(), width) && check_block(null.len(), width).is_ok() {
                block = widened(&block, width, &mut rng);
                least = f64::INFINITY;
                stalled = 0;
            }
        }
        ritz = Ritz::new(block, &operator, monitor)?;
        if Progress::of(&ritz, request.count).converged == request.count {
            let values = ritz.values[..request.count].iter().map(|value| value.max(0.0) * bound).collect();
            return Ok(Some((values, ritz.vectors.subcols(0, request.count).to_owned())));
        }
    }
    Err(Error::NotConverged(request.max_iterations))
}

fn widened(block: &Mat<f64>, width: usize, rng: &mut Rng) -> Mat<f64> {
    let entry = |row, column| if column < block.ncols() { block[(row, column)] } else { rng.f64() - 0.5 };
    Mat::from_fn(block.nrows(), width, entry)
}

impl Progress {
    fn of(ritz: &Ritz, count: usize) -> Self {
        let value = |rank: usize| ritz.values[rank].max(f64::EPSILON);
        let width = ritz.values.len();
        let wanted = value(count - 1);
        let residuals = &ritz.residuals[..count];
        let tolerance = (TOLERANCE * wanted).max(FLOOR);
        let worst = residuals.iter().copied().fold(0.0, f64::max);
        // If one eigenvalue fills the rest of the block, a cut at the last Ritz value would close in on it and
        // separate nothing. Ritz values then spread by about residual² / gap, which tells where the next one is.
        let spread = (value(width - 1) - wanted).max(f64::MIN_POSITIVE);
        let gap = spread.max((worst * worst / spread).min(wanted / 2.0));
        Self {
            converged: residuals.iter().take_while(|&&residual| residual <= tolerance).count(),
            excess: worst / tolerance,
            lowest: value(0),
            wanted,
            cut: (wanted + gap).min((wanted + 1.0) / 2.0),
            width,
        }
    }
}

/// The Laplacian over `scale`, with one node tied to the ground. That makes it definite, and for a right-hand side
/// orthogonal to the null vector it only picks the solution that is 0 at that node.
fn grounded(
    graph: &WeightedGraph,
    kind: Kind,
    scale: f64,
    monitor: &Monitor,
) -> Result<Option<Arc<Analysis>>> {
    let nodes = graph.node_count();
    let entries = Entries::new(graph, kind);
    let ground = (0..nodes as u32).max_by(|&a, &b| graph.degree(a).total_cmp(&graph.degree(b)));
    let column = |own: u32| {
        let tie = move |row| f64::from(row == own && Some(row) == ground);
        entries.row(own).map(move |(row, value)| (row, value / scale + tie(row)))
    };
    Ok(Analysis::new(nodes, column, monitor)?)
}

enum Factoring {
    NotConsidered,
    Analysed(Arc<Analysis>),
    Settled,
}

impl Factoring {
    /// Gives the operator its inverse, once going on without it looks dearer. Says whether it did so now.
    fn consider(
        &mut self,
        operator: &mut Operator<'_>,
        progress: &Progress,
        graph: &WeightedGraph,
        request: Request,
        monitor: &Monitor,
    ) -> Result<bool> {
        let products = progress.excess.ln() / operator.growth(progress.wanted, progress.cut);
        if matches!(self, Self::NotConsidered) && products > MANY_PRODUCTS {
            *self =
                grounded(graph, request.kind, operator.bound, monitor)?.map_or(Self::Settled, Self::Analysed);
        }
        let width = progress.width as f64;
        let entries = (graph.arc_count() + 4 * graph.node_count()) as f64;
        if let Self::Analysed(analysis) = self
            && analysis.steps(USUAL_SOLVES * width) < products * width * entries * PRODUCT_STEPS
        {
            operator.inverse = analysis.clone().factor(monitor)?;
            *self = Self::Settled;
            return Ok(operator.inverse.is_some());
        }
        Ok(false)
    }
}
