//! Differentiable operations on matrices with a row for each node, edge or clique.
//!
//! The operations that touch every node are fused kernels with their own derivatives, since a chain of general
//! ones spends its time copying.

mod arithmetic;
mod attention;
mod dense;
mod gated;
mod matrix;
mod norm;
mod select;
mod sparse;
mod tape;

pub(crate) use self::attention::attend;
pub(crate) use self::dense::{Activation, dense, join};
pub(crate) use self::gated::{LabelledArc, gated_sum};
pub use self::matrix::Matrix;
pub(crate) use self::matrix::{View, sum_over_pairs, vectorized};
pub(crate) use self::norm::{Dropout, moments, normalize};
pub(crate) use self::select::{Pick, column_maxima, runs, select};
pub(crate) use self::sparse::{Sparse, multiply, symmetric_map};
pub(crate) use self::tape::{Flow, Tensor};
