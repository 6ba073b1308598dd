//! Persistent homology over Z/2 of graphs, clique graphs and flag complexes, and what is made of diagrams.
//!
//! A [`Filtration`] says when each node and edge of a [`SimpleGraph`](hassedb_graph::SimpleGraph) enters.
//! A [`Diagram`] holds the values at which classes are born and die.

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
mod rips;
mod signature;
#[cfg(test)]
mod tests;
mod transport;
mod vectors;

pub use clique_graph::{CliquePairing, clique_graph_diagram, clique_levels};
pub use cycles::{Cycle, graph_cycles};
pub use diagram::{Bar, Diagram};
pub use distance::{Metric, distance};
pub use extended::{Kind, extended_diagram};
pub use filtration::Filtration;
pub use flag::{MAX_DIM, flag_cycles, flag_diagram};
pub use graph::{Pairing, graph_diagram};
pub use levels::{Direction, Levels};
pub use measure::Measure;
pub use rips::rips;
pub use signature::signature;
pub use vectors::{Method, Range};
