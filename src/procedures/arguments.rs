//! Arguments that must be one of some words, or within some bounds.

use std::fmt::Display;
use std::ops::RangeInclusive;

use hassedb_cliques::Budget;
use hassedb_graph::did_you_mean;

use crate::{Arguments, Error, FromValue, GraphRef, Result, Signature, Value};

/// The largest size of clique that can be asked for.
pub(super) const MAX_SIZE: usize = 1000;

/// The meaning of an argument that is one of some words, in any letter case.
pub(super) fn choice<T: Copy>(arguments: &Arguments<'_>, name: &str, choices: &[(&str, T)]) -> Result<T> {
    let value: Value = arguments.get(name)?;
    if let Value::Text(word) = &value
        && let Some(meaning) = meaning(word, choices)
    {
        return Ok(meaning);
    }
    let word = arguments.get::<String>(name)?;
    let known = choices.iter().map(|choice| choice.0);
    let list = known.clone().collect::<Vec<_>>().join("', '");
    let hint = did_you_mean(&word, known);
    Err(Error::value(format!("`{name}` is one of '{list}', not '{word}'{hint}")))
}

pub(super) fn meaning<T: Copy>(word: &str, choices: &[(&str, T)]) -> Option<T> {
    choices.iter().find(|choice| choice.0.eq_ignore_ascii_case(word)).map(|choice| choice.1)
}

pub(super) fn within<T>(arguments: &Arguments<'_>, name: &str, bounds: RangeInclusive<T>) -> Result<T>
where
    T: FromValue + PartialOrd + Display,
{
    let number = arguments.get(name)?;
    if bounds.contains(&number) {
        return Ok(number);
    }
    Err(Error::value(format!("`{name}` must be from {} to {}, not {number}", bounds.start(), bounds.end())))
}

/// An argument that may be null, and otherwise lies within some bounds.
pub(super) fn within_if_given<T>(
    arguments: &Arguments<'_>,
    name: &str,
    bounds: RangeInclusive<T>,
) -> Result<Option<T>>
where
    T: FromValue + PartialOrd + Display,
{
    arguments.get::<Option<T>>(name)?.map(|_| within(arguments, name, bounds)).transpose()
}

/// The one name or the list of names in the argument `features`, unless that is null. None may be the `target`.
pub(super) fn feature_names(arguments: &Arguments<'_>, target: Option<&str>) -> Result<Option<Vec<String>>> {
    let names: Option<Vec<String>> = match arguments.get("features")? {
        Value::Text(name) => Some(vec![name.to_string()]),
        _ => arguments.get("features")?,
    };
    match names.iter().flatten().find(|name| Some(name.as_str()) == target) {
        Some(target) => Err(Error::invalid(format!("`{target}` is the target, so it cannot be a feature"))),
        None => Ok(names),
    }
}

/// `mols[7]`, or `the graph` if it is not stored.
pub(super) fn title(graph: &GraphRef) -> String {
    let stored = graph.collection().zip(graph.id());
    stored.map_or("the graph".into(), |(collection, id)| format!("{collection}[{id}]"))
}

pub(super) fn declare_budget(signature: Signature) -> Signature {
    signature.optional("max_cliques", Budget::default().0)
}

/// A float is taken too, so that `1e9` can be written.
pub(super) fn budget(arguments: &Arguments<'_>) -> Result<Budget> {
    within(arguments, "max_cliques", 0.0..=f64::INFINITY).map(|limit| Budget(limit as u64))
}
