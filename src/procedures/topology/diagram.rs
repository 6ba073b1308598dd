//! `topology.diagram`, and diagrams as values: lists with a vector `[dim, birth, death, count]` for each bar.

use hassedb_topology::{Bar, Diagram, Direction};

use super::Emit;
use super::complex::{Filtered, dimension};
use super::persistence::declare;
use crate::{Arguments, Error, Procedure, Result, Signature, Value};

/// Counts up to this are exact as floats.
const MAX_COUNT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

pub(super) struct DiagramValue;

impl Procedure for DiagramValue {
    fn signature(&self) -> Signature {
        let help = "the rows of `topology.persistence` as one value: a list of [dim, birth, death, count]";
        declare("topology.diagram", help).yields(["diagram"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let max_dim = dimension(arguments, "max_dim")?;
        let Some(filtered) = Filtered::new(arguments, "graph", "size")? else { return Ok(()) };
        let row = |bar: &Bar| Value::Vector([bar.dim as f64, bar.birth, bar.death, bar.count as f64].into());
        emit(&[filtered.diagram(filtered.complex, max_dim)?.bars.iter().map(row).collect()])
    }
}

/// One dimension of the diagram that the argument `name` lists. It falls if its finite bars do.
pub(super) fn read(rows: &[Value], name: &str, dim: usize) -> Result<Diagram> {
    let mut bars = Vec::with_capacity(rows.len());
    for (position, row) in rows.iter().enumerate() {
        let found = match row {
            Value::Vector(numbers) => bar(numbers, dim),
            _ => row.get::<Vec<f64>>().map_or(Err("is not a list of numbers"), |numbers| bar(&numbers, dim)),
        };
        let bar = found
            .map_err(|fault| Error::value(format!("bar {position} of the diagram in `{name}` {fault}")))?;
        if bar.dim == dim && bar.count > 0 && bar.birth != bar.death {
            bars.push(bar);
        }
    }
    let falls = bars.iter().any(|bar| bar.death < bar.birth);
    if falls && bars.iter().any(|bar| bar.death.is_finite() && bar.death > bar.birth) {
        return Err(Error::value(format!("the diagram in `{name}` has both rising and falling bars")));
    } else if bars.iter().map(|bar| bar.count as f64).sum::<f64>() > MAX_COUNT {
        return Err(Error::value(format!("the counts of the diagram in `{name}` add up to more than 2^53")));
    }
    Ok(Diagram { bars, direction: if falls { Direction::Falling } else { Direction::Rising } })
}

/// A bar that has no dimension is of `dim`.
fn bar(numbers: &[f64], dim: usize) -> Result<Bar, &'static str> {
    let [dim, birth, death, count] = match *numbers {
        [birth, death] => [dim as f64, birth, death, 1.0],
        [dim, birth, death] => [dim, birth, death, 1.0],
        [dim, birth, death, count] => [dim, birth, death, count],
        _ => return Err("is not [birth, death], [dim, birth, death] or [dim, birth, death, count]"),
    };
    let is_whole = |number: f64| (0.0..=MAX_COUNT).contains(&number) && number as u64 as f64 == number;
    if !is_whole(dim) || !is_whole(count) {
        return Err("needs a dimension and a count that are whole and not negative");
    } else if !birth.is_finite() || death.is_nan() {
        return Err("needs a finite birth, and a death that is not NaN");
    }
    let death = if death.is_finite() { death } else { f64::INFINITY };
    Ok(Bar { dim: dim as usize, birth, death, count: count as u64 })
}
