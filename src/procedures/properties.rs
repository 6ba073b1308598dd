//! Properties of nodes and edges that procedures read as numbers, and errors that name the one at fault.

use hassedb_graph::{did_you_mean, same_name};
use hassedb_storage::Scope;

use super::arguments::title;
use super::names::Names;
use crate::{Arguments, Column, EdgeId, Error, GraphRef, Property, Result};

/// The greatest weight. Sums and products of such stay finite.
const MAX_WEIGHT: f64 = 1e150;

/// Fails unless a graph's collection has had a property of its nodes, its edges or its graphs.
pub(super) fn require(graph: &GraphRef, scope: Scope, name: &str) -> Result<()> {
    let known = graph.property_names(scope);
    if same_name(name, known.iter().copied()).is_some() {
        return Ok(());
    }
    let owner = if scope == Scope::Graph {
        format!("`{}`", graph.collection().unwrap_or_default())
    } else {
        title(graph)
    };
    Err(Error::invalid(format!("no {scope} of {owner} has a property `{name}`{}", did_you_mean(name, known))))
}

/// Those of a collection's graphs for which the property that an argument names is true; all, if the argument is null.
pub(super) fn flagged(
    arguments: &Arguments<'_>,
    argument: &str,
    graphs: Vec<GraphRef>,
) -> Result<Vec<GraphRef>> {
    let (Some(name), Some(first)) = (arguments.get::<Option<String>>(argument)?, graphs.first()) else {
        return Ok(graphs);
    };
    require(first, Scope::Graph, &name)?;
    let mut chosen = Vec::new();
    for graph in graphs {
        match graph.property(&name)? {
            Property::Bool(true) => chosen.push(graph),
            Property::Bool(false) | Property::Null => {}
            other => {
                let (graph, found) = (title(&graph), other.type_name());
                return Err(Error::value(format!(
                    "`{argument}` needs true or false, but `{name}` of {graph} is {found}"
                )));
            }
        }
    }
    Ok(chosen)
}

/// The values of a property that must be known.
pub(super) fn column(graph: &GraphRef, scope: Scope, name: &str) -> Result<Column> {
    require(graph, scope, name)?;
    graph.column(scope, name)
}

#[inline]
pub(super) fn finite(column: &Column, position: usize) -> Option<f64> {
    match column.get(position) {
        Property::Int(value) => Some(value as f64),
        Property::Float(value) if value.is_finite() => Some(value),
        _ => None,
    }
}

/// The error for the value of a node, or of the edge between two.
pub(super) fn unfit(graph: &GraphRef, nodes: &[u32], what: &str, value: Property, wanted: &str) -> Error {
    let names = match Names::new(graph) {
        Ok(names) => nodes.iter().map(|&node| format!("({})", names.text(node))).collect::<Vec<_>>(),
        Err(error) => return error,
    };
    let found = match value {
        Property::Null => "missing".into(),
        Property::Float(value) if value.is_nan() => "NaN".into(),
        Property::Int(_) | Property::Float(_) => value.to_string(),
        Property::Vector(items) if items.iter().all(|item| item.is_finite()) => {
            format!("a vector of {}", items.len())
        }
        Property::List(items) => format!("a list of {}", items.len()),
        Property::Vector(_) => "a vector that is not finite".into(),
        _ => format!("of type {}", value.type_name()),
    };
    let part = if nodes.len() == 1 { Scope::Node } else { Scope::Edge };
    let names = names.join("--");
    Error::value(format!("in {}, `{what}` of {part} {names} is {found}, but must be {wanted}", title(graph)))
}

/// The value of each edge for the property that the argument `weight` names, unless that is null.
pub(super) fn weights(arguments: &Arguments<'_>, graph: &GraphRef) -> Result<Option<Vec<f64>>> {
    arguments.get::<Option<String>>("weight")?.map(|name| weights_named(graph, &name)).transpose()
}

/// A weight for each edge.
pub(super) fn weights_named(graph: &GraphRef, name: &str) -> Result<Vec<f64>> {
    let column = column(graph, Scope::Edge, name)?;
    graph.with_view(|view| {
        let weight = |id: usize| {
            let wanted = match finite(&column, id) {
                Some(weight) if (0.0..=MAX_WEIGHT).contains(&weight) => return Ok(weight),
                Some(weight) if weight < 0.0 => "a weight, which is not negative".to_owned(),
                _ => format!("a number from 0 to {MAX_WEIGHT:e}"),
            };
            let edge = view.edge(EdgeId(id as u32));
            Err(unfit(graph, &[edge.source.0, edge.target.0], name, column.get(id), &wanted))
        };
        (0..view.edge_count()).map(weight).collect()
    })?
}

/// Appends the numbers of a boolean, a number, a vector or a list of those; for a fingerprint, 0 or 1 for each bit.
/// False unless all are there and finite.
pub(super) fn append_numbers(numbers: &mut Vec<f64>, value: &Property) -> bool {
    let start = numbers.len();
    match value {
        Property::Bool(truth) => numbers.push((*truth).into()),
        Property::Int(number) => numbers.push(*number as f64),
        Property::Float(number) => numbers.push(*number),
        Property::Vector(items) => numbers.extend_from_slice(items),
        Property::List(items) => return items.iter().all(|item| append_numbers(numbers, item)),
        Property::Fingerprint(fingerprint) => {
            numbers.resize(start + fingerprint.width as usize, 0.0);
            fingerprint.bits.iter().for_each(|&bit| numbers[start + usize::from(bit)] = 1.0);
        }
        Property::Null | Property::Text(_) => return false,
    }
    numbers[start..].iter().fold(true, |all, number| all & number.is_finite())
}
