//! The best approximations to eigenpairs within the span of a block (Rayleigh and Ritz).

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use hassedb_graph::Monitor;

use super::chebyshev_filter::Operator;
use super::dense::decompose_in_steps;
use crate::{Error, Result};

/// About how many multiplications a product takes between two looks at the monitor.
const PRODUCT_STEPS: usize = 1 << 30;
/// A pass lifts the weakest direction by up to 1e7, so this many suffice for any that rounding has left.
const MAX_PASSES: usize = 8;

pub(super) struct Ritz {
    /// Smallest first.
    pub values: Vec<f64>,
    /// Orthonormal, and orthogonal to the null vector.
    pub vectors: Mat<f64>,
    /// The length of L x - value x, for each.
    pub residuals: Vec<f64>,
}

impl Ritz {
    pub fn new(block: Mat<f64>, operator: &Operator<'_>, monitor: &Monitor) -> Result<Self> {
        let basis = orthonormal(block, operator.null, monitor)?;
        let images = operator.apply(&basis, monitor)?;
        let (values, rotation) = decompose_in_steps(product(basis.transpose(), &images, monitor)?, monitor)?;
        let vectors = product(basis.as_ref(), &rotation, monitor)?;
        let images = product(images.as_ref(), &rotation, monitor)?;
        let residual = |(column, value): (usize, &f64)| {
            (images.col(column) - faer::Scale(*value) * vectors.col(column)).squared_norm_l2().sqrt()
        };
        Ok(Self { residuals: values.iter().enumerate().map(residual).collect(), values, vectors })
    }
}

/// An orthonormal basis, from the eigenvectors of the Gram matrix (Stathopoulos and Wu, 2002).
fn orthonormal(mut block: Mat<f64>, null: &[f64], monitor: &Monitor) -> Result<Mat<f64>> {
    let null = MatRef::from_column_major_slice(null, null.len(), 1);
    let width = block.ncols();
    for _ in 0..MAX_PASSES {
        let along = null.transpose() * &block;
        matmul(&mut block, Accum::Add, null, along, -1.0, Par::Seq);
        let gram = product(block.transpose(), &block, monitor)?;
        let lengths: Vec<f64> = (0..width).map(|column| gram[(column, column)].sqrt()).collect();
        let cosines = Mat::from_fn(width, width, |a, b| gram[(a, b)] / (lengths[a] * lengths[b]));
        let (squares, axes) = decompose_in_steps(cosines, monitor)?;
        let scaled =
            Mat::from_fn(width, width, |a, b| axes[(a, b)] / (lengths[a] * squares[b].max(1e-14).sqrt()));
        block = product(block.as_ref(), &scaled, monitor)?;
        if squares[0] > 0.05 {
            return Ok(block);
        }
    }
    Err(Error::NotConverged(MAX_PASSES))
}

/// A product, made in panels along its longest side so that it can be stopped.
fn product(left: MatRef<'_, f64>, right: &Mat<f64>, monitor: &Monitor) -> Result<Mat<f64>> {
    let (rows, inner, columns) = (left.nrows(), left.ncols(), right.ncols());
    let mut result = Mat::zeros(rows, columns);
    let length = rows.max(inner);
    let panel = (PRODUCT_STEPS / (rows.min(inner) * columns).max(1)).max(64);
    for first in (0..length).step_by(panel) {
        monitor.check()?;
        let size = panel.min(length - first);
        if rows >= inner {
            matmul(
                result.subrows_mut(first, size),
                Accum::Replace,
                left.subrows(first, size),
                right,
                1.0,
                Par::Seq,
            );
        } else {
            matmul(
                &mut result,
                Accum::Add,
                left.subcols(first, size),
                right.subrows(first, size),
                1.0,
                Par::Seq,
            );
        }
    }
    Ok(result)
}
