//! What every procedure that trains a model does first and last.

use super::Emit;
use super::properties::flagged;
use crate::{Arguments, Error, GraphRef, Result};

/// The graphs of `collection` for which the property `train` is true, or all. There is at least one.
pub(super) fn training_graphs(arguments: &Arguments<'_>) -> Result<Vec<GraphRef>> {
    let (collection, graphs) = (arguments.get::<String>("collection")?, arguments.graphs("collection")?);
    if graphs.is_empty() {
        return Err(Error::invalid(format!("`{collection}` has no graphs to learn from")));
    }
    let chosen = flagged(arguments, "train", graphs)?;
    if chosen.is_empty() {
        let train = arguments.get::<String>("train")?;
        return Err(Error::value(format!("`{train}` is true for no graph of `{collection}`")));
    }
    Ok(chosen)
}

/// Stores a model under the argument `name`, and yields its metrics.
pub(super) fn store(
    arguments: &Arguments<'_>,
    kind: &str,
    metrics: &[(String, f64)],
    weights: Vec<u8>,
    emit: &mut Emit<'_>,
) -> Result<()> {
    arguments.store_model(&arguments.get::<String>("name")?, kind, metrics, weights)?;
    metrics.iter().try_for_each(|(metric, value)| emit(&[metric.as_str().into(), (*value).into()]))
}
