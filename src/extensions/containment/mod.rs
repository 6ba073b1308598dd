//! The indexes that prune searches for a pattern, and for the graphs that come near to containing one.

#[cfg(feature = "learning")]
mod anchors;
mod cliques;
mod dominance;
mod nodes;
mod order;

#[cfg(feature = "learning")]
pub(crate) use anchors::{AnchorEmbedding, MODEL_KIND as NEUROMATCH, StoredAnchors};
pub(super) use cliques::Cliques;
pub(crate) use cliques::stored_lift;
pub(super) use dominance::Dominance;
use hassedb_storage::Argument;
pub(super) use nodes::NodeEmbedding;
#[cfg(feature = "learning")]
pub(crate) use order::MODEL_KIND as MONOTONE;
pub(super) use order::OrderEmbedding;

use crate::{Error, ErrorKind, Result};

/// The number at a position among an index's arguments.
fn integer(arguments: &[Argument], position: usize) -> Result<u64> {
    let lost = || Error::new(ErrorKind::Damaged, "an index has lost its arguments");
    arguments.get(position).and_then(Argument::integer).ok_or_else(lost)
}
