//! Dense decompositions. A Laplacian's is in steps of our own, which can be stopped, and turn back only the vectors
//! that are wanted.

use faer::{Mat, Side};
use hassedb_graph::Monitor;

use super::householder::Reduction;
use super::meter::Meter;
use super::{Request, conquer};
use crate::{Entries, Error, Result, WeightedGraph};

/// The eigenvalues of a symmetric matrix, smallest first, and its eigenvectors.
pub(crate) fn decompose(matrix: &Mat<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let eigen =
        matrix.self_adjoint_eigen(Side::Lower).map_err(|_| Error::NotConverged(30 * matrix.nrows()))?;
    Ok((eigen.S().column_vector().iter().copied().collect(), eigen.U().to_owned()))
}

/// The eigenvectors for the smallest positive eigenvalues of a connected graph.
pub(super) fn vectors(
    graph: &WeightedGraph,
    null: &[f64],
    request: Request,
    monitor: &Monitor,
) -> Result<Mat<f64>> {
    let (nodes, entries) = (graph.node_count(), Entries::new(graph, request.kind));
    // The null vector is moved to -1, so that it cannot mix with that of an eigenvalue near 0.
    let (mut matrix, bound) =
        (Mat::from_fn(nodes, nodes, |row, column| -null[row] * null[column]), entries.bound());
    for column in 0..nodes {
        entries.row(column as u32).for_each(|(row, value)| matrix[(row as usize, column)] += value / bound);
    }
    let mut reduction =
        Meter::run("eigenvectors, 1 of 3", nodes, monitor, |meter| Reduction::new(matrix, meter))?;
    let solve =
        |meter: &Meter| conquer::solve(&mut reduction.diagonal, &reduction.couplings, [0.0, 1.0], meter);
    let mut vectors =
        Meter::run("eigenvectors, 2 of 3", nodes, monitor, solve)?.1.subcols(1, request.count).to_owned();
    Meter::run("eigenvectors, 3 of 3", nodes, monitor, |meter| reduction.undo(vectors.as_mut(), meter))?;
    Ok(vectors)
}
