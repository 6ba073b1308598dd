//! Graph neural networks and their training: classifiers with CliquePH, node labels, and order embeddings.
//!
//! Equal data, settings and seed give equal weights on one machine, for any number of threads.

mod adam;
mod classify;
mod error;
mod loss;
mod metrics;
mod network;
mod nodes;
mod order;
mod tensor;
#[cfg(test)]
mod tests;
mod weights;

pub use adam::Descent;
pub use classify::{
    Classifier, Dataset, Design, Example, LabelUse, Schedule, Scores, Targets, cross_validate,
};
pub use error::{Error, Result};
pub use metrics::{Metrics, metrics};
pub use network::{
    Convolution, MAX_CLIQUE_SIZE, MAX_DEPTH, MAX_FILTRATIONS, MAX_WIDTH, Network, Pool, Topology,
};
pub use nodes::{NodeTraining, label_nodes};
pub use order::{
    Corpus, ENVELOPES_VERSION, Envelope, MAX_HOPS, NeuroMatch, OrderTraining, QueryAnchors, Vote,
    ceilings_page, train_monotone, violation,
};
pub use tensor::Matrix;
