//! Dense decompositions, by faer.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use faer::{Mat, Side};
use hassedb_graph::{Interrupted, Monitor};

use super::Request;
use crate::{Entries, Error, Result, WeightedGraph};

/// Arithmetic that takes about a third of a second.
const PATIENCE: f64 = 1e10;
const POLL: Duration = Duration::from_millis(50);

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
    let solve = move || Ok(decompose(&matrix)?.1.subcols(1, request.count).to_owned());
    interruptibly(4.0 * (nodes as f64).powi(3), monitor, solve)?
}

/// Does work of so many steps that cannot poll. Long work gets a thread, which an interruption leaves to run out.
pub(super) fn interruptibly<T: Send + 'static>(
    steps: f64,
    monitor: &Monitor,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Interrupted> {
    if steps < PATIENCE {
        return Ok(work());
    }
    let (sender, receiver) = channel();
    let thread = std::thread::spawn(move || _ = sender.send(work()));
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => monitor.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("it ended without a result"))
            }
        }
    }
}
