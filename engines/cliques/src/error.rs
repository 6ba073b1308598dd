//! Why work on cliques stops.

use hassedb_graph::Interrupted;

/// The result of work on cliques.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why work on cliques stops.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// It was cancelled, or ran out of time.
    #[error(transparent)]
    Interrupted(#[from] Interrupted),
    /// It would pass its [`Budget`](crate::Budget).
    #[error("there are about {estimate:.0} {what}, and the limit is {limit}")]
    OverBudget {
        /// What was counted, such as `cliques of 3 to 5 nodes`.
        what: String,
        /// How many there are.
        estimate: f64,
        /// How many are allowed.
        limit: u64,
    },
    /// A count passed 128 bits.
    #[error("the cliques are too many to count in 128 bits")]
    Overflow,
    /// Bytes are not an encoded [`Lift`](crate::Lift).
    #[error("the stored cliques are damaged")]
    Damaged,
}
