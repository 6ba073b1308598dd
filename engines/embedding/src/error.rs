//! Why work on walks stops.

use hassedb_graph::Interrupted;

use crate::table::MAX_NUMBERS;

/// The result of work on walks.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why work on walks stops.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// It was cancelled, or ran out of time.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
    /// It would follow more walks than it may.
    #[error("this would follow {count} walks, and the limit is {limit}")]
    TooManyWalks {
        /// How many are needed.
        count: f64,
        /// How many are allowed.
        limit: f64,
    },
    /// A table of vectors would hold this many numbers.
    #[error("the vectors would hold {0} numbers, and the limit is {MAX_NUMBERS}")]
    TooManyNumbers(usize),
    /// No walk gave an example.
    #[error("there is nothing to learn from: no edge joins nodes that occur often enough")]
    NoExamples,
    /// The vectors grew without bound.
    #[error("training diverged")]
    Diverged,
    /// Bytes are not a model of this version.
    #[error("the stored model is damaged, or of a later version")]
    Damaged,
}
