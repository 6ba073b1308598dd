//! `learn.*` and `embed.*` for neural networks: classifiers and order embeddings.

mod classifier;
mod examples;
mod near;
mod order;
mod ranking;
mod settings;
mod targets;

use hassedb_graph::Graph;
use hassedb_query::Registry;

pub(super) use self::settings::descent;
use super::vector;
use crate::{GraphRef, Result};

pub(super) fn register(registry: &mut Registry) -> Result<()> {
    registry.register(classifier::CrossValidate)?;
    registry.register(classifier::Folds)?;
    registry.register(classifier::GraphVector)?;
    registry.register(classifier::Predict)?;
    registry.register(classifier::Train)?;
    registry.register(near::Alignment)?;
    registry.register(near::MatchScore)?;
    registry.register(order::Embed)?;
    registry.register(order::Train)?;
    registry.register(ranking::NearMatches)
}

/// A copy of a graph's structure and labels.
fn structure(graph: &GraphRef) -> Result<Graph> {
    let labels = graph.labels()?;
    graph.with_view(|view| Graph::from_view(view, labels.clone()))
}
