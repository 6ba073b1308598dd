//! The best approximations to eigenpairs within the span of a block (Rayleigh and Ritz).

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use super::decompose;
use super::sieve::Operator;
use crate::{Error, Result};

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
    pub fn new(block: Mat<f64>, operator: &Operator<'_>) -> Result<Self> {
        let basis = orthonormal(block, operator.null)?;
        let images = operator.apply(&basis);
        let (values, rotation) = decompose(&(basis.transpose() * &images))?;
        let (vectors, images) = (basis * &rotation, images * &rotation);
        let residual = |(column, value): (usize, &f64)| {
            (images.col(column) - faer::Scale(*value) * vectors.col(column)).squared_norm_l2().sqrt()
        };
        Ok(Self { residuals: values.iter().enumerate().map(residual).collect(), values, vectors })
    }
}

/// An orthonormal basis, from the eigenvectors of the Gram matrix (Stathopoulos and Wu, 2002).
fn orthonormal(mut block: Mat<f64>, null: &[f64]) -> Result<Mat<f64>> {
    let (null, width) = (MatRef::from_column_major_slice(null, null.len(), 1), block.ncols());
    for _ in 0..MAX_PASSES {
        let along = null.transpose() * &block;
        matmul(&mut block, Accum::Add, null, along, -1.0, Par::Seq);
        let gram = block.transpose() * &block;
        let lengths: Vec<f64> = (0..width).map(|column| gram[(column, column)].sqrt()).collect();
        let (squares, axes) =
            decompose(&Mat::from_fn(width, width, |a, b| gram[(a, b)] / (lengths[a] * lengths[b])))?;
        block = block
            * Mat::from_fn(width, width, |a, b| axes[(a, b)] / (lengths[a] * squares[b].max(1e-14).sqrt()));
        if squares[0] > 0.05 {
            return Ok(block);
        }
    }
    Err(Error::NotConverged(MAX_PASSES))
}
