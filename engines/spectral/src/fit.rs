//! The polynomial filter that best turns example signals into their targets, by least squares.

use faer::Mat;
use hassedb_graph::Monitor;

use crate::chebyshev::Series;
use crate::eigen::decompose;
use crate::error::check_block;
use crate::lanes::{LANES, Lanes, flat, flat_mut};
use crate::{Laplacian, Polynomial, Result};

/// Directions this weak in the normal equations are left undetermined by the examples.
const RANK_TOLERANCE: f64 = 1e-13;

/// The normal equations of the examples so far.
#[derive(Clone, Debug)]
pub struct FilterFit {
    max_frequency: f64,
    /// The products among the terms of the series and, last, the target.
    gram: Mat<f64>,
}

impl FilterFit {
    /// A fit with no examples yet. No graph's frequencies should pass `max_frequency`.
    pub fn new(order: usize, max_frequency: f64) -> Self {
        Self { max_frequency, gram: Mat::zeros(order + 2, order + 2) }
    }

    /// Adds a signal and what it should become. Where the target is NaN, it may become anything.
    pub fn add(
        &mut self,
        laplacian: &Laplacian,
        signal: &[f64],
        target: &[f64],
        width: usize,
        monitor: &Monitor,
    ) -> Result<()> {
        let known: Vec<usize> = (0..target.len()).filter(|&at| !target[at].is_nan()).collect();
        let terms = self.gram.ncols() - 1;
        check_block(known.len(), terms + 1)?;
        let mut design = Mat::from_fn(known.len(), terms + 1, |row, _| target[known[row]]);

        let mut padded = vec![Lanes::default(); signal.len().div_ceil(LANES)];
        flat_mut(&mut padded)[..signal.len()].copy_from_slice(signal);
        Series { laplacian, max_frequency: self.max_frequency, terms }.walk(
            padded,
            width,
            monitor,
            |k, term| {
                design
                    .col_as_slice_mut(k)
                    .iter_mut()
                    .zip(&known)
                    .for_each(|(cell, &at)| *cell = flat(term)[at]);
            },
        )?;
        self.gram += design.transpose() * &design;
        Ok(())
    }

    /// The polynomial with the least squared error plus `ridge` times its squared coefficients; of equals, the least.
    pub fn solve(&self, ridge: f64) -> Result<Polynomial> {
        let terms = self.gram.ncols() - 1;
        let (squares, axes) = decompose(&self.gram.submatrix(0, 0, terms, terms).to_owned())?;
        let mut along = axes.transpose() * self.gram.submatrix(0, terms, terms, 1);
        for (along, square) in along.col_as_slice_mut(0).iter_mut().zip(&squares) {
            *along =
                if *square > RANK_TOLERANCE * squares[terms - 1] { *along / (square + ridge) } else { 0.0 };
        }
        Ok(Polynomial {
            coefficients: (axes * along).col_as_slice(0).to_vec(),
            max_frequency: self.max_frequency,
        })
    }
}
