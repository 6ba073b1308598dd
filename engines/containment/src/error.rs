//! Why a search or an index gives no answer.

use hassedb_graph::stored::DamagedBlock;
use hassedb_graph::{ErrorKind, Interrupted};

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
    /// Nor are those of some graphs.
    #[error("the database is damaged: {0}")]
    DamagedGraphs(#[from] DamagedBlock),
}

impl From<Error> for hassedb_graph::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted(cause) => cause.into(),
            Error::Damaged(_) | Error::DamagedGraphs(_) => Self::new(ErrorKind::Damaged, error),
            Error::TooLarge(_) => Self::new(ErrorKind::Limit, error),
        }
    }
}
