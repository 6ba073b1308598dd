//! Exact subgraph containment: embed, prune by dominance, verify.
//!
//! An [`Index`] narrows a segment to [`Candidates`] and never loses an answer. A [`Matcher`], planned once
//! for a pattern and an [`Alphabet`], then decides, counts or lists the embeddings in each [`Host`].
//!
//! ```
//! use hassedb_containment::{Alphabet, Hosts, MatchContext, Matcher, Scratch, Semantics};
//! use hassedb_graph::{Census, GraphBuilder, Monitor, Pattern};
//!
//! let mut builder = GraphBuilder::undirected();
//! let [first, oxygen, second] = ["C", "O", "C"].map(|label| builder.add_node(label));
//! builder.add_edge(first, oxygen, "");
//! builder.add_edge(oxygen, second, "");
//! let ether = builder.build()?;
//!
//! let alphabet = Alphabet::new(&Census::of(ether.labels().clone(), [ether.view()]));
//! let hosts = Hosts::new(ether.block().clone(), &alphabet);
//! let matcher = Matcher::new(&Pattern::of(ether.view(), ether.labels()), Semantics::default(), &alphabet)?;
//! let (scratch, monitor) = (&mut Scratch::default(), &Monitor::default());
//! assert_eq!(matcher.count(hosts.get(0), &mut MatchContext { scratch, conditions: &mut (), monitor })?, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alphabet;
mod canonical;
mod closed;
mod error;
mod host;
mod index;
pub mod learned;
mod matcher;
mod plan;
mod prefetch;
mod scan;
mod search;
mod signature;
#[cfg(test)]
mod tests;
mod verify;

pub use alphabet::Alphabet;
pub use canonical::{canonical, canonical_order, isomorphic, read_canonical};
pub use closed::MAX_CLOSING_PATHS;
pub use error::Error;
pub use host::stored::HostBlock;
pub use host::{Host, Hosts};
pub use index::{
    Candidates, FeatureRankings, INDEX_VERSION, Index, Page, Pruning, Wanted, build_index, build_set_index,
};
pub use matcher::Matcher;
pub use plan::{MAX_PARALLEL_EDGES, MAX_WALK_LENGTH};
pub use prefetch::prefetch;
pub use search::{Conditions, Embedding, MatchContext, Scratch, Semantics};
pub use verify::Covers;
