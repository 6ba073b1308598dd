//! The polynomial that one round of subspace iteration multiplies its block by.

use faer::Mat;
use hassedb_graph::{Interrupted, Monitor};

use crate::inverse::Inverse;
use crate::lanes::{LANES, Lanes, flat, flat_mut, for_panels};
use crate::null_space::deflate;
use crate::{Laplacian, Step};

/// The logarithm of the most that one direction may grow beside another, if both are to stay known.
const MAX_GROWTH: f64 = 25.0;
const FIRST_PRODUCTS: usize = 8;
const FIRST_SOLVES: usize = 3;
const MAX_DEGREE: usize = 2000;

/// The Laplacian of a connected graph, divided by a `bound` on its eigenvalues.
pub(super) struct Operator<'a> {
    pub laplacian: Laplacian,
    pub bound: f64,
    pub null: &'a [f64],
    /// Once it is known, polynomials are in the inverse.
    pub inverse: Option<Inverse>,
}

impl Operator<'_> {
    /// The logarithm of what each degree of a polynomial multiplies an eigenvalue below the cut by.
    pub fn growth(&self, value: f64, cut: f64) -> f64 {
        let beyond = (cut - value) / if self.inverse.is_some() { value } else { 1.0 - cut };
        2.0 * beyond.max(f64::MIN_POSITIVE).sqrt().asinh()
    }

    /// The product with a block.
    pub fn apply(&self, block: &Mat<f64>, monitor: &Monitor) -> Result<Mat<f64>, Interrupted> {
        let step = Step { scale: self.bound.recip(), shift: 0.0, carry: 0.0 };
        map_panels(block.clone(), 0, |panel| {
            monitor.check()?;
            let mut product = vec![Lanes::default(); panel.len()];
            self.laplacian.step(step, flat(&panel), flat_mut(&mut product), LANES);
            Ok(product)
        })
    }

    fn deflate(&self, panel: &mut [Lanes]) {
        deflate(panel, 0..self.null.len(), self.null);
    }
}

/// Where an iteration stands, on a spectrum scaled to lie from 0 to 1.
pub(super) struct Progress {
    /// The leading pairs that have converged.
    pub converged: usize,
    /// The factor by which the worst residual has yet to shrink.
    pub excess: f64,
    /// The first Ritz value.
    pub lowest: f64,
    /// The last Ritz value that is wanted.
    pub wanted: f64,
    /// Where the unwanted part of the spectrum is taken to begin.
    pub cut: f64,
    pub width: usize,
}

/// A Chebyshev polynomial that stays within -1 and 1 above the cut, and grows fast below it.
pub(super) struct ChebyshevFilter<'a> {
    operator: &'a Operator<'a>,
    cut: f64,
    pub degree: usize,
}

impl<'a> ChebyshevFilter<'a> {
    /// Early Ritz values say little, so the degree at most doubles from the `last`.
    pub fn new(operator: &'a Operator<'a>, progress: &Progress, last: usize) -> Self {
        let &Progress { cut, lowest, wanted, excess, .. } = progress;
        let safe = MAX_GROWTH / operator.growth(lowest, cut);
        let enough = ((4.0 * excess).ln() / operator.growth(wanted, cut)).ceil();
        let first = if operator.inverse.is_some() { FIRST_SOLVES } else { FIRST_PRODUCTS };
        let degree = (safe.min(enough) as usize).clamp(1, (2 * last + first).min(MAX_DEGREE));
        Self { operator, cut, degree }
    }

    /// Multiplies the columns of a block, but for whole panels among the first that have `converged`.
    pub fn apply(
        &self,
        block: Mat<f64>,
        converged: usize,
        monitor: &Monitor,
    ) -> Result<Mat<f64>, Interrupted> {
        // Rounding keeps adding a little of the null vector, which grows fastest of all.
        let period = (MAX_GROWTH / self.operator.growth(0.0, self.cut)).max(1.0) as usize;
        map_panels(block, converged / LANES, |mut current| {
            let mut other = vec![Lanes::default(); current.len()];
            for degree in 1..=self.degree {
                monitor.check()?;
                self.step(if degree == 1 { 1.0 } else { 2.0 }, &current, &mut other);
                std::mem::swap(&mut current, &mut other);
                if degree % period == 0 {
                    self.operator.deflate(&mut current);
                    self.operator.deflate(&mut other);
                }
            }
            Ok(current)
        })
    }

    /// Replaces `other` by `factor` M `current` - `other`, where M maps the unwanted eigenvalues into -1 to 1.
    fn step(&self, factor: f64, current: &[Lanes], other: &mut [Lanes]) {
        let Self { operator, cut, .. } = *self;
        let Some(inverse) = &operator.inverse else {
            let scale = -2.0 * factor / ((1.0 - cut) * operator.bound);
            let step = Step { scale, shift: factor * (1.0 + cut) / (1.0 - cut), carry: -1.0 };
            return operator.laplacian.step(step, flat(current), flat_mut(other), LANES);
        };
        let solved = inverse.solve(current);
        for ((other, &solved), &current) in other.iter_mut().zip(&solved).zip(current) {
            *other = (solved * (2.0 * cut) - current) * factor - *other;
        }
    }
}

/// Replaces each panel of [`LANES`] columns from the `first` on.
fn map_panels<E: Send>(
    mut block: Mat<f64>,
    first: usize,
    map: impl Fn(Vec<Lanes>) -> Result<Vec<Lanes>, E> + Sync,
) -> Result<Mat<f64>, E> {
    let nodes = block.nrows();
    let offset = first * LANES;
    let panels = for_panels(nodes, block.ncols() / LANES - first, |panel| {
        let columns: [_; LANES] =
            std::array::from_fn(|lane| block.col_as_slice(offset + panel * LANES + lane));
        map((0..nodes).map(|node| Lanes(columns.map(|column| column[node]))).collect())
    })?;
    for column in 0..panels.len() * LANES {
        let entries = block.col_as_slice_mut(offset + column).iter_mut().zip(&panels[column / LANES]);
        entries.for_each(|(entry, row)| *entry = row.0[column % LANES]);
    }
    Ok(block)
}
