//! Laplacians, their spectra, and filters of signals on graphs.

mod graph;
mod laplacian;
#[cfg(test)]
mod tests;

pub use graph::{Arcs, WeightedGraph};
pub use laplacian::{Kind, Laplacian, Scalar, Step};
