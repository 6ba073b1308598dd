//! Persistent homology over Z/2 of graphs, clique graphs and flag complexes, and what is made of diagrams.
//!
//! A [`Filtration`] says when each node and edge of a [`SimpleGraph`](hassedb_graph::SimpleGraph) enters.
//! A [`Diagram`] holds the values at which classes are born and die.

mod batch;
mod clique_graph;
mod cycles;
mod diagram;
mod distance;
mod elder_rule;
mod extended;
mod filtration;
mod flag;
mod graph;
mod levels;
mod measure;
mod pairs;
mod points;
mod rips;
mod signature;
#[cfg(test)]
mod tests;
mod transport;
mod vectors;

pub use batch::{Batch, BatchPairing, CliqueList};
pub use clique_graph::{CliquePairing, clique_graph_diagram, clique_levels};
pub use cycles::{Cycle, graph_cycles};
pub use diagram::{Bar, Diagram};
pub use distance::{Metric, distance};
pub use extended::{Kind, extended_diagram};
pub use filtration::Filtration;
pub use flag::{MAX_DIM, flag_cycles, flag_diagram, flag_pairs};
pub use graph::{Pairing, graph_diagram};
pub use levels::{Direction, Levels, Ranked};
pub use measure::Measure;
pub use pairs::{SimplexPair, clique_graph_pairs, graph_pairs};
pub use points::MAX_COORDINATE;
pub use rips::NearPairs;
pub use signature::signature;
pub use vectors::{Method, Range};
