//! Why training or inference stops.

use hassedb_graph::{ErrorKind, Interrupted};

/// The result of training or inference.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why training or inference stops.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// It was cancelled, or ran out of time.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
    /// The data cannot be learned from, or does not suit the model; the text says why.
    #[error("{0}")]
    Unsuitable(String),
    /// The input is past a stated limit, which the text names.
    #[error("{0}")]
    TooLarge(String),
    /// The loss grew without bound.
    #[error("training diverged: the loss reached {loss:e} at step {step}; lower `learning_rate:`")]
    Diverged {
        /// The step of the optimiser, from 1.
        step: usize,
        /// The loss there.
        loss: f32,
    },
    /// Bytes are not an encoded model.
    #[error("the stored model is damaged: {0}")]
    Damaged(&'static str),
}

impl From<hassedb_cliques::Error> for Error {
    fn from(error: hassedb_cliques::Error) -> Self {
        match error {
            hassedb_cliques::Error::Interrupted(cause) => cause.into(),
            other => Self::TooLarge(format!("{other}; lower `max_size:`, or raise `max_cliques:`")),
        }
    }
}

impl From<hassedb_containment::Error> for Error {
    fn from(error: hassedb_containment::Error) -> Self {
        match error {
            hassedb_containment::Error::Interrupted(cause) => cause.into(),
            hassedb_containment::Error::TooLarge(problem) => Self::TooLarge(problem),
            hassedb_containment::Error::Damaged(problem) => Self::Damaged(problem),
            hassedb_containment::Error::DamagedGraphs(_) => Self::Damaged("a block of graphs"),
        }
    }
}

impl From<Error> for hassedb_graph::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted(cause) => cause.into(),
            Error::TooLarge(_) => Self::new(ErrorKind::Limit, error),
            Error::Damaged(_) => Self::new(ErrorKind::Damaged, error),
            Error::Unsuitable(_) | Error::Diverged { .. } => Self::value(error),
        }
    }
}

impl Error {
    /// Names the graph that an error is about.
    pub(crate) fn inside(self, graph: &str) -> Self {
        match self {
            Self::Unsuitable(problem) => Self::Unsuitable(format!("in {graph}, {problem}")),
            Self::TooLarge(problem) => Self::TooLarge(format!("in {graph}, {problem}")),
            other => other,
        }
    }
}
