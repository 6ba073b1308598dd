//! Why spectral work stops.

use hassedb_graph::Interrupted;

use crate::MAX_DENSE_NODES;

/// The most numbers in one block of vectors.
const MAX_NUMBERS: usize = 1 << 28;

/// The result of spectral work.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why spectral work stops.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// It was cancelled, or ran out of time.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
    /// Most of the spectrum is needed, of a component with this many nodes.
    #[error("this needs the whole spectrum of a component of {0} nodes, and the limit is {MAX_DENSE_NODES}")]
    TooManyNodes(usize),
    /// A block of vectors would hold this many numbers.
    #[error("this needs vectors of {0} numbers in all, and the limit is {MAX_NUMBERS}")]
    TooManyNumbers(usize),
    /// An iteration did not reach its tolerance.
    #[error("the solver did not converge in {}", hassedb_graph::counted(*.0 as u64, "iteration"))]
    NotConverged(usize),
}

pub(crate) fn check_block(rows: usize, columns: usize) -> Result<()> {
    let numbers = rows.saturating_mul(columns);
    if numbers > MAX_NUMBERS { Err(Error::TooManyNumbers(numbers)) } else { Ok(()) }
}
