//! Laplacians, their spectra, and what is made of them: filters, clusters, labels and heat traces.
//!
//! A signal has a row of `width` numbers for each node. No result depends on the number of threads.

mod chebyshev;
mod cluster;
mod eigen;
mod error;
mod filter;
mod fit;
mod heat_trace;
mod inverse;
mod labels;
mod lanes;
mod laplacian;
mod null_space;
mod smooth;
#[cfg(test)]
mod tests;

pub use chebyshev::{MAX_ORDER, Polynomial};
pub use cluster::clusters;
pub use eigen::{MAX_DENSE_NODES, Request, Spectrum};
pub use error::{Error, Result};
pub use filter::{Method, Response, filter};
pub use fit::FilterFit;
pub use heat_trace::{Baseline, estimated_heat_trace, heat_trace};
pub use labels::{Label, Regularization, label_nodes};
pub use laplacian::{Entries, Kind, Laplacian, Scalar, Step};
pub use smooth::{smooth, smoothness};

/// Work on a graph with fewer nodes stays on the calling thread. From here on it uses the current rayon pool.
pub const PARALLEL_NODES: usize = 4096;
