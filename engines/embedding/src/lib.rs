//! Embeddings of nodes and of whole graphs from random walks, and outliers among vectors.
//!
//! Training takes its steps one after another on one thread, so equal input and seed give equal vectors.

mod anonymous;
mod error;
mod node2vec;
mod node_model;
mod outliers;
mod patterns;
mod predictor;
mod roles;
mod table;
#[cfg(test)]
mod tests;
mod walk_model;
mod walker;

pub use anonymous::{exact_distribution, sample_size, sampled_distribution};
pub use error::{Error, Result};
pub use node_model::{NodeModel, Pool, Tokens};
pub use node2vec::{Walks, node2vec};
pub use outliers::{Neighbors, Outlier};
pub use patterns::{MAX_LENGTH, Patterns};
pub use predictor::{Losses, Training};
pub use roles::{MAX_HOPS, Roles, colour_counts};
pub use table::MAX_DIMENSIONS;
pub use walk_model::{Sentences, WalkModel};
pub use walker::{Bias, Walker};
