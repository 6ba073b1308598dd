//! How alike two graphs are, exactly: their edit distance, the edges of one that the other lacks, and their largest
//! common subgraphs. All are NP-hard, and are found by branch and bound.
//!
//! A distance is *clamped* to a range: the search stops as soon as it knows that the distance is at most the start of
//! the range, or at least its end.
//!
//! ```
//! use hassedb_graph::{GraphBuilder, Monitor};
//! use hassedb_similarity::{Labelled, edit_distance};
//!
//! let [first, second] = ["O", "N"].map(|end| {
//!     let mut builder = GraphBuilder::undirected();
//!     let [carbon, end] = ["C", end].map(|label| builder.add_node(label));
//!     builder.add_edge(carbon, end, "");
//!     builder.build().unwrap()
//! });
//! assert_eq!(edit_distance(Labelled::of(&first), Labelled::of(&second), 0..=5, &Monitor::default())?, 1);
//! # Ok::<(), hassedb_graph::Error>(())
//! ```

mod align;
mod common;
mod correspondence;
mod edits;
mod guess;
mod interner;
mod linked;
mod missing;
mod pair;
mod parts;
mod sketch;
#[cfg(test)]
mod tests;

pub use common::{MAX_COMMON_NODES, Variant, common_subgraph};
pub use correspondence::Correspondence;
pub use edits::{edit_distance, edit_mapping};
pub use missing::{missing_edges, nearest_embedding};
pub use pair::{Labelled, Pair};
pub use parts::{Part, Reductions, Sharing, disjoint_parts};
pub use sketch::{Buckets, Sketch};
