//! What every procedure that trains a model does first and last.

use hassedb_storage::Scope;

use super::Emit;
use super::arguments::title;
use super::properties::require;
use crate::{Arguments, Error, GraphRef, Property, Result};

/// The graphs of `collection` for which the property `train` is true, or all. There is at least one.
pub(super) fn training_graphs(arguments: &Arguments<'_>) -> Result<Vec<GraphRef>> {
    let (collection, graphs) = (arguments.get::<String>("collection")?, arguments.graphs("collection")?);
    let Some(first) = graphs.first() else {
        return Err(Error::invalid(format!("`{collection}` has no graphs to learn from")));
    };
    let Some(train) = arguments.get::<Option<String>>("train")? else { return Ok(graphs) };
    require(first, Scope::Graph, &train)?;
    let mut chosen = Vec::new();
    for graph in graphs {
        match graph.property(&train)? {
            Property::Bool(true) => chosen.push(graph),
            Property::Bool(false) | Property::Null => {}
            other => {
                let graph = title(&graph);
                let found = other.type_name();
                return Err(Error::value(format!(
                    "`train` needs true or false, but `{train}` of {graph} is {found}"
                )));
            }
        }
    }
    if chosen.is_empty() {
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
