//! The arguments that say how to walk and how to train.

use hassedb_embedding::{Bias, Losses, MAX_DIMENSIONS, Training, Walks};

use crate::procedures::arguments::within;
use crate::{Arguments, Result, Signature, Value};

pub(super) const MAX_SAMPLES: usize = 1_000_000_000;
const MAX_PASSES: usize = 100_000;

pub(super) fn bias(arguments: &Arguments<'_>) -> Result<Bias> {
    Ok(Bias { p: within(arguments, "p", 1e-6..=1e6)?, q: within(arguments, "q", 1e-6..=1e6)? })
}

pub(super) fn walk_count(arguments: &Arguments<'_>) -> Result<usize> {
    within(arguments, "walks", 1..=MAX_PASSES)
}

pub(super) fn walk_length(arguments: &Arguments<'_>) -> Result<usize> {
    within(arguments, "length", 1..=Walks::MAX_LENGTH)
}

/// Declares node2vec's arguments, with defaults for the walks from each node, their length, and the window.
pub(super) fn declare_walks(signature: Signature, [count, length, window]: [usize; 3]) -> Signature {
    let signature =
        signature.optional("dimensions", 128).optional("p", 1).optional("q", 1).optional("seed", 0);
    declare_descent(
        signature.optional("walks", count).optional("length", length).optional("window", window),
        1,
    )
}

pub(super) fn walks(arguments: &Arguments<'_>) -> Result<Walks> {
    let window = within(arguments, "window", 1..=Walks::MAX_LENGTH)?;
    Ok(Walks {
        count: walk_count(arguments)?,
        length: walk_length(arguments)?,
        window,
        bias: bias(arguments)?,
    })
}

pub(super) fn declare_descent(signature: Signature, epochs: usize) -> Signature {
    signature
        .optional("negatives", 5)
        .optional("epochs", epochs)
        .optional("learning_rate", 0.025)
        .optional("weight", Value::Null)
}

pub(super) fn training(arguments: &Arguments<'_>) -> Result<Training> {
    Ok(Training {
        dimensions: within(arguments, "dimensions", 1..=MAX_DIMENSIONS)?,
        negatives: within(arguments, "negatives", 1..=Training::MAX_NEGATIVES)?,
        epochs: within(arguments, "epochs", 1..=MAX_PASSES)?,
        learning_rate: within(arguments, "learning_rate", 1e-9..=1.0)?,
        seed: arguments.get("seed")?,
    })
}

/// What training reports: the graphs, the things that have vectors, and the loss of the last epoch.
pub(super) fn metrics(graphs: usize, (what, count): (&str, usize), losses: &Losses) -> Vec<(String, f64)> {
    let counts = [("graphs", graphs as f64), (what, count as f64)].into_iter();
    counts
        .chain(losses.last().map(|&loss| ("loss", loss)))
        .map(|(name, value)| (name.to_owned(), value))
        .collect()
}
