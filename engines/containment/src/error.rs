//! Why a search or an index gives no answer.

use hassedb_graph::Interrupted;

/// Why a search or an index gives no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The monitor stopped the work.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
    /// The input is past a stated limit, which the text names.
    #[error("{0}")]
    TooLarge(String),
    /// The bytes of an index are not what was written.
    #[error("the containment index is damaged: {0}")]
    Damaged(&'static str),
}
