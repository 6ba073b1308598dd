//! Dense decompositions. A Laplacian's is in steps of our own, which can be stopped, and turn back only the vectors
//! that are wanted.

use std::ops::Range;

use faer::{Mat, Side};
use hassedb_graph::{Monitor, WeightedGraph};

use super::householder::Reduction;
use super::meter::Meter;
use super::{Request, divide_and_conquer};
use crate::{Entries, Error, Result};

/// The eigenvalues of a symmetric matrix, smallest first, and its eigenvectors.
pub(crate) fn decompose(matrix: &Mat<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let eigen =
        matrix.self_adjoint_eigen(Side::Lower).map_err(|_| Error::NotConverged(30 * matrix.nrows()))?;
    Ok((eigen.S().column_vector().iter().copied().collect(), eigen.U().to_owned()))
}

/// [`decompose`], in steps that can be stopped if the matrix is large.
pub(super) fn decompose_in_steps(matrix: Mat<f64>, monitor: &Monitor) -> Result<(Vec<f64>, Mat<f64>)> {
    const QUICK_ROWS: usize = if cfg!(test) { 16 } else { 512 };

    let size = matrix.nrows();
    if size <= QUICK_ROWS {
        return decompose(&matrix);
    }
    let norm = matrix.col_iter().map(|column| column.norm_l1()).fold(f64::MIN_POSITIVE, f64::max);
    let scaled = Mat::from_fn(size, size, |row, column| matrix[(row.max(column), row.min(column))] / norm);
    let (values, vectors) = in_steps(scaled, 0..size, &monitor.quiet())?;
    Ok((values.into_iter().map(|value| value * norm).collect(), vectors))
}

/// The eigenvectors for the smallest positive eigenvalues of a connected graph.
pub(super) fn vectors(
    graph: &WeightedGraph,
    null: &[f64],
    request: Request,
    monitor: &Monitor,
) -> Result<Mat<f64>> {
    let nodes = graph.node_count();
    let entries = Entries::new(graph, request.kind);
    // The null vector is moved to -1, so that it cannot mix with that of an eigenvalue near 0.
    let mut matrix = Mat::from_fn(nodes, nodes, |row, column| -null[row] * null[column]);
    let bound = entries.bound();
    for column in 0..nodes {
        entries.row(column as u32).for_each(|(row, value)| matrix[(row as usize, column)] += value / bound);
    }
    Ok(in_steps(matrix, 1..1 + request.count, monitor)?.1)
}

/// All eigenvalues of a symmetric matrix whose norm is about 1, and the eigenvectors of some ranks.
fn in_steps(matrix: Mat<f64>, ranks: Range<usize>, monitor: &Monitor) -> Result<(Vec<f64>, Mat<f64>)> {
    let size = matrix.nrows();
    let mut reduction =
        Meter::run("eigenvectors, 1 of 3", size, monitor, |meter| Reduction::new(matrix, meter))?;
    let solve = |meter: &Meter| {
        divide_and_conquer::solve(&mut reduction.diagonal, &reduction.subdiagonal, [0.0, 1.0], meter)
    };
    let (values, all) = Meter::run("eigenvectors, 2 of 3", size, monitor, solve)?;
    let mut vectors = all.subcols(ranks.start, ranks.len()).to_owned();
    drop(all);
    Meter::run("eigenvectors, 3 of 3", size, monitor, |meter| reduction.undo(vectors.as_mut(), meter))?;
    Ok((values, vectors))
}
