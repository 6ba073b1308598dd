//! Cliques of the simple undirected graph: listing, counting, and the lift to clique graphs.
//!
//! The *r-clique graph* has a node for every clique of r nodes, and joins two that share a *facet*: a
//! clique of r - 1. Its edges far outnumber its nodes, so a [`Lift`] keeps facets in their place.

pub mod bits;
mod budget;
mod census;
mod codec;
mod count;
mod error;
mod index;
mod lift;
mod list;
mod neighborhood;
mod orientation;
#[cfg(test)]
mod tests;

pub use budget::Budget;
pub use census::{CliqueGraphSize, clique_graph_sizes};
pub use count::clique_counts;
pub use error::{Error, Result};
pub use hassedb_graph::SimpleGraph;
pub use index::{INDEX_VERSION, StoredCounts, decode_lifts, encode_lifts, plan_index};
pub use lift::{Cliques, Lift};
pub use list::for_each_clique;
pub use orientation::core_numbers;
