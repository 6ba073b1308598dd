//! What is made of random walks: `walks.*`, the models that embed whole graphs, and anomalies among their vectors.

mod anomalies;
mod anonymous;
mod node2vec;
mod node_model;
mod settings;
mod walk_model;

use hassedb_embedding::Walker;
use hassedb_graph::WeightedGraph;
use hassedb_query::Registry;

use super::properties::weights_named;
use super::{Emit, vector};
use crate::{Error, ErrorKind, GraphRef, Result};

pub(super) fn register(registry: &mut Registry) -> Result<()> {
    registry.register(anomalies::Anomalies)?;
    registry.register(anonymous::Anonymous)?;
    registry.register(anonymous::Distribution)?;
    registry.register(anonymous::SampleSize)?;
    registry.register(node_model::Nodes)?;
    registry.register(node_model::Pooled)?;
    registry.register(node_model::Train)?;
    registry.register(node_model::VirtualNode)?;
    registry.register(node2vec::Node2Vec)?;
    registry.register(node2vec::Random)?;
    registry.register(walk_model::Embed)?;
    registry.register(walk_model::PatternVectors)?;
    registry.register(walk_model::Train)
}

/// A walker that ignores direction, and weighs edges by a property.
fn walker(graph: &GraphRef, weight: Option<&str>) -> Result<Walker> {
    let weights = weight.map(|name| weights_named(graph, name)).transpose()?;
    graph.with_view(|view| Walker::new(WeightedGraph::new(view, weights.as_deref()).into()))
}

/// The engine's error as the database's, blamed on a graph or collection.
fn blame(place: &str, error: hassedb_embedding::Error) -> Error {
    use hassedb_embedding::Error::*;
    let (kind, advice) = match error {
        Interrupted(cause) => return cause.into(),
        TooManyWalks { .. } => (ErrorKind::Limit, "; sample fewer with `epsilon:`, or raise `max_walks:`"),
        TooManyNumbers(_) => (ErrorKind::Limit, "; lower `dimensions:`"),
        NoExamples => (ErrorKind::Value, ""),
        Diverged => (ErrorKind::Value, "; lower `learning_rate:`"),
        Damaged => return Error::new(ErrorKind::Damaged, error),
    };
    Error::new(kind, format!("in {place}, {error}{advice}"))
}
