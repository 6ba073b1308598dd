//! Why something is not a molecule or a pattern.

use std::fmt::Display;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to read or to search molecules.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The text, or the structure that it describes, is at fault.
    #[error("{0}")]
    Invalid(String),
    /// The matcher was interrupted, met a limit, or found its index damaged.
    #[error(transparent)]
    Search(#[from] hassedb_containment::Error),
}

#[cold]
pub(crate) fn invalid(cause: impl Display) -> Error {
    Error::Invalid(cause.to_string())
}

impl From<Error> for hassedb_graph::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(cause) => Self::value(cause),
            Error::Search(error) => error.into(),
        }
    }
}
