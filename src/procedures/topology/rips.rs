//! Where `'rips'` takes its distances from: shortest paths, coordinates, or the rows of a matrix.

use hassedb_storage::Scope;
use hassedb_topology::{Direction, MAX_COORDINATE, NearPairs};

use super::filtration::edge_values;
use super::subject::Subject;
use crate::procedures::arguments::budget;
use crate::procedures::properties::{append_numbers, column, require, unfit};
use crate::{Arguments, Error, Property, Result, Value};

/// The arguments that name a source of distances.
pub(super) const SOURCES: [&str; 3] = ["weight", "points", "distances"];

/// The pairs of nodes within the threshold.
pub(super) fn near_pairs(
    subject: &Subject<'_>,
    arguments: &Arguments<'_>,
    threshold: f64,
) -> Result<NearPairs> {
    let (budget, monitor) = (budget(arguments)?, subject.monitor);
    let of_paths =
        |lengths: &[f64]| NearPairs::of_paths(&subject.simple, lengths, threshold, budget, monitor);
    let weight = arguments.get::<Option<String>>("weight")?;
    let points = match arguments.get("points")? {
        Value::Text(name) => Some(vec![name.to_string()]),
        _ => arguments.get("points")?,
    };
    subject.outcome(match (weight, points, arguments.get::<Option<String>>("distances")?) {
        (None, None, None) => of_paths(&vec![1.0; subject.simple.edges().len()]),
        (Some(name), None, None) => of_paths(&edge_lengths(subject, &name)?),
        (None, Some(names), None) => {
            let (coordinates, dimensions) = coordinates(subject, &names)?;
            NearPairs::of_points(&coordinates, dimensions, threshold, budget, monitor)
        }
        (None, None, Some(name)) => NearPairs::of_matrix(&rows(subject, &name)?, threshold, budget, monitor),
        _ => return Err(Error::invalid("give only one of `weight`, `points` and `distances`")),
    })
}

fn edge_lengths(subject: &Subject<'_>, name: &str) -> Result<Vec<f64>> {
    let graph = &subject.graph;
    require(graph, Scope::Edge, name)?;
    let lengths = edge_values(subject, name, Direction::Rising)?;
    match subject.simple.edges().iter().zip(&lengths).find(|(_, length)| **length < 0.0) {
        Some((ends, &length)) => Err(unfit(graph, ends, name, length.into(), "0 or more")),
        None => Ok(lengths),
    }
}

/// The numbers in some properties, node by node, and how many each node has.
fn coordinates(subject: &Subject<'_>, names: &[String]) -> Result<(Vec<f64>, usize)> {
    let (graph, count) = (&subject.graph, subject.simple.node_count());
    if names.is_empty() {
        return Err(Error::value("`points` must name at least one property"));
    } else if count == 0 {
        return Ok((Vec::new(), 1));
    }
    let columns = names.iter().map(|name| column(graph, Scope::Node, name)).collect::<Result<Vec<_>>>()?;
    let (mut coordinates, mut widths) = (Vec::new(), vec![None; names.len()]);
    for node in 0..count {
        for ((name, column), width) in names.iter().zip(&columns).zip(&mut widths) {
            let (start, value) = (coordinates.len(), column.get(node));
            let is_numbers = append_numbers(&mut coordinates, &value);
            let own = &coordinates[start..];
            let wanted = if !is_numbers || own.is_empty() {
                "one or more finite numbers".to_owned()
            } else if own.iter().any(|number| number.abs() > MAX_COORDINATE) {
                format!("within {MAX_COORDINATE:e} of 0")
            } else if *width.get_or_insert(own.len()) != own.len() {
                format!("of length {}, as for the first node", width.unwrap_or_default())
            } else {
                continue;
            };
            return Err(unfit(graph, &[node as u32], name, value, &wanted));
        }
    }
    Ok((coordinates, widths.into_iter().flatten().sum()))
}

/// Each node's row of a square matrix.
fn rows(subject: &Subject<'_>, name: &str) -> Result<Vec<std::sync::Arc<[f64]>>> {
    let (graph, count) = (&subject.graph, subject.simple.node_count());
    if count == 0 {
        return Ok(Vec::new());
    }
    let column = column(graph, Scope::Node, name)?;
    let row = |node: usize| {
        subject.monitor.check()?;
        let numbers = match column.get(node) {
            Property::Vector(numbers) => Some(numbers),
            other => Value::from(other).get::<Vec<f64>>().ok().map(Into::into),
        };
        let is_row = |numbers: &[f64]| numbers.len() == count && numbers.iter().all(|&number| number >= 0.0);
        numbers.filter(|numbers| is_row(numbers)).ok_or_else(|| {
            let wanted = format!("its distances to all {count} nodes, each 0 or more");
            unfit(graph, &[node as u32], name, column.get(node), &wanted)
        })
    };
    (0..count).map(row).collect()
}
