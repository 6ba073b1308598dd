//! The arguments that say what classifier to train, and how.

use std::ops::RangeInclusive;

use hassedb_learning::{
    Convolution, Descent, MAX_CLIQUE_SIZE, MAX_DEPTH, MAX_FILTRATIONS, MAX_WIDTH, Network, Pool, Schedule,
    Topology,
};

use crate::procedures::arguments::{choice, within, within_if_given};
use crate::{Arguments, Error, Result, Signature, Value};

/// About 2 GiB for the cliques of a whole collection.
const MAX_CLIQUES: u64 = 20_000_000;
pub(super) const MAX_BATCH: usize = 65_536;
pub(super) const MAX_STEPS: usize = 100_000_000;
pub(super) const LEARNING_RATES: RangeInclusive<f64> = 1e-12..=f32::MAX as f64;

pub(super) fn declare_model(signature: Signature) -> Signature {
    signature.optional("target", "class").optional("model", "gcn").optional("topology", "none")
}

pub(super) fn declare_training(signature: Signature) -> Signature {
    let signature = signature
        .optional("seed", 0)
        .optional("features", "labels")
        .optional("train", Value::Null)
        .optional("task", "auto")
        .optional("width", 128)
        .optional("depth", 4)
        .optional("pool", "mean")
        .optional("position", Value::Null)
        .optional("filtrations", 8)
        .optional("max_size", 3)
        .optional("clique_edges", false)
        .optional("epochs", 100)
        .optional("patience", 20)
        .optional("validation", 0.1)
        .optional("batch", 32)
        .optional("learning_rate", Value::Null)
        .optional("weight_decay", Value::Null)
        .optional("dropout", 0.1);
    declare_budget(signature).optional("groups", Value::Null).optional("edge_labels", true)
}

pub(super) fn declare_budget(signature: Signature) -> Signature {
    signature.optional("max_cliques", MAX_CLIQUES)
}

/// `None` for a linear model.
pub(super) fn network(arguments: &Arguments<'_>) -> Result<Option<Network>> {
    use Convolution::*;
    let models =
        [("gcn", Some(Gcn)), ("gin", Some(Gin)), ("gat", Some(Gat)), ("cheb", Some(Cheb)), ("linear", None)];
    let depth = within(arguments, "depth", 0..=MAX_DEPTH)?;
    let topology = topology(arguments, depth)?;
    match choice(arguments, "model", &models)? {
        Some(convolution) => Ok(Some(Network {
            convolution,
            width: within(arguments, "width", 1..=MAX_WIDTH)?,
            depth,
            topology,
            pool: choice(arguments, "pool", &[("mean", Pool::Mean), ("sum", Pool::Sum), ("max", Pool::Max)])?,
        })),
        None if topology.is_none() => Ok(None),
        None => Err(Error::invalid(
            "a linear model has no topological layer; give it a stored `topology.features`",
        )),
    }
}

fn topology(arguments: &Arguments<'_>, depth: usize) -> Result<Option<Topology>> {
    let cliques = within(arguments, "max_size", 3..=MAX_CLIQUE_SIZE)?;
    let max_size =
        choice(arguments, "topology", &[("none", None), ("togl", Some(2)), ("cliqueph", Some(cliques))])?;
    let position = within_if_given(arguments, "position", 0..=depth)?.unwrap_or(depth.min(1));
    let filtrations = within(arguments, "filtrations", 1..=MAX_FILTRATIONS)?;
    let clique_edges = arguments.get("clique_edges")?;
    Ok(max_size.map(|max_size| Topology { position, filtrations, max_size, clique_edges }))
}

pub(super) fn schedule(arguments: &Arguments<'_>, network: Option<Network>) -> Result<Schedule> {
    let (learning_rate, weight_decay) = if network.is_some() { (1e-3, 0.0) } else { (1e-2, 1e-3) };
    Ok(Schedule {
        epochs: within(arguments, "epochs", 1..=MAX_STEPS)?,
        patience: within(arguments, "patience", 1..=MAX_STEPS)?,
        batch: within(arguments, "batch", 3..=MAX_BATCH)?,
        validation: within(arguments, "validation", 0.0..=0.5)?,
        descent: descent(arguments, Descent { learning_rate, weight_decay, dropout: 0.0 })?,
        seed: arguments.get("seed")?,
    })
}

/// The arguments that say how weights are changed; for one that is null, the `usual` value.
pub(in crate::procedures) fn descent(arguments: &Arguments<'_>, usual: Descent) -> Result<Descent> {
    let read = |name, bounds, usual| {
        within_if_given(arguments, name, bounds).map(|it| it.map_or(usual, |it| it as f32))
    };
    Ok(Descent {
        learning_rate: read("learning_rate", LEARNING_RATES, usual.learning_rate)?,
        weight_decay: read("weight_decay", 0.0..=1e3, usual.weight_decay)?,
        dropout: read("dropout", 0.0..=0.95, usual.dropout)?,
    })
}
