//! Signals: a number, or a vector of numbers, for each node.

use hassedb_graph::counted;
use hassedb_storage::Scope;

use super::Emit;
use crate::procedures::arguments::title;
use crate::procedures::names::emit_nodes;
use crate::procedures::properties::{append_numbers, column, unfit};
use crate::{Arguments, Column, Error, GraphRef, Property, Result, Value};

/// What a null in a signal means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Missing {
    Refused,
    /// Its numbers become NaN.
    Unknown,
}

pub(super) struct Signal {
    pub numbers: Vec<f64>,
    /// The numbers in a row.
    pub width: usize,
    /// Whether a row is a vector, and not a lone number.
    is_vector: bool,
}

/// The values for the nodes in an argument, which is a list of them or names a property, and what to call them.
pub(super) fn node_values(
    arguments: &Arguments<'_>,
    argument: &str,
    graph: &GraphRef,
) -> Result<(Column, String)> {
    let (column, length) = match arguments.get(argument)? {
        Value::Text(name) => return Ok((column(graph, Scope::Node, &name)?, name.to_string())),
        Value::Vector(numbers) => (Column::Floats(numbers.to_vec()), numbers.len()),
        Value::List(items) => (items.iter().map(Value::storable).collect::<Result<_>>()?, items.len()),
        other => {
            return Err(other.mismatch(&format!("the name of a node property, or a list, for `{argument}`")));
        }
    };
    let nodes = graph.with_view(|view| view.node_count())?;
    if length != nodes {
        let problem = format!("{} has {nodes}, but the list has {length}", title(graph));
        return Err(Error::value(format!("`{argument}` needs a value for each node: {problem}")));
    }
    Ok((column, argument.to_owned()))
}

impl Signal {
    /// The signal that an argument gives or names.
    pub fn read(
        arguments: &Arguments<'_>,
        argument: &str,
        graph: &GraphRef,
        missing: Missing,
    ) -> Result<Self> {
        let (column, name) = node_values(arguments, argument, graph)?;
        Self::on_nodes(graph, &column, &name, missing)
    }

    /// The signal in a column of a graph's nodes, which errors call by a `name`.
    pub fn on_nodes(graph: &GraphRef, column: &Column, name: &str, missing: Missing) -> Result<Self> {
        Self::new(column, graph.with_view(|view| view.node_count())?, missing)
            .map_err(|(node, wanted)| unfit(graph, &[node as u32], name, column.get(node), &wanted))
    }

    /// The signal in the first rows of a column, or the first row that is unfit and what it should be.
    pub fn new(column: &Column, rows: usize, missing: Missing) -> Result<Self, (usize, String)> {
        let (is_vector, width) = match column.iter().find(|value| !value.is_null()) {
            Some(Property::Vector(items)) => (true, items.len().max(1)),
            Some(Property::List(items)) => (true, items.len().max(1)),
            _ => (false, 1),
        };
        let mut numbers = Vec::new();
        for row in 0..rows {
            let value = column.get(row);
            let end = (row + 1) * width;
            if value.is_null() && missing == Missing::Unknown {
                numbers.resize(end, f64::NAN);
            } else if !append_numbers(&mut numbers, &value) || numbers.len() != end {
                return Err((
                    row,
                    if is_vector {
                        format!("a vector of {}", counted(width as u64, "finite number"))
                    } else {
                        "a finite number".into()
                    },
                ));
            }
        }
        Ok(Self { numbers, width, is_vector })
    }

    /// Rows of this signal's shape, as values.
    pub fn rows<'a>(&self, numbers: &'a [f64]) -> impl Iterator<Item = Value> + use<'a> {
        let is_vector = self.is_vector;
        numbers.chunks_exact(self.width).map(move |row| if is_vector { row.into() } else { row[0].into() })
    }

    /// Yields each node with its row of a signal of this shape.
    pub fn emit(&self, graph: &GraphRef, numbers: &[f64], emit: &mut Emit<'_>) -> Result<()> {
        emit_nodes(graph, self.rows(numbers).map(|value| [value]), emit)
    }
}
