//! Rows as one NumPy matrix, with each list or vector spread over as many columns as it has items.

use hassedb::Value;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyByteArray;

use crate::errors::exception;
use crate::rows::Rows;

/// The narrowest type that holds some values exactly.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    #[default]
    Int,
    /// Integers of which some would be rounded as floats.
    LargeInt,
    Float,
    Other,
}

/// How many numbers a value holds, raising `kind` to fit them.
fn measure(value: &Value, kind: &mut Kind) -> usize {
    let (own, width) = match value {
        Value::Int(number) if number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS => (Kind::LargeInt, 1),
        Value::Int(_) | Value::Bool(_) => return 1,
        Value::List(items) => return items.iter().map(|item| measure(item, kind)).sum(),
        Value::Float(_) | Value::Null => (Kind::Float, 1),
        Value::Vector(items) => (Kind::Float, items.len()),
        _ => (Kind::Other, 1),
    };
    *kind = match (own, *kind) {
        (Kind::LargeInt, Kind::Float) | (Kind::Float, Kind::LargeInt) => Kind::Other,
        (own, before) => own.max(before),
    };
    width
}

/// Appends the bits of a value's `width` numbers.
fn spread(value: &Value, width: usize, kind: Kind, bits: &mut Vec<u64>) {
    let whole =
        |number: i64| if kind < Kind::Float { number.cast_unsigned() } else { (number as f64).to_bits() };
    match value {
        Value::Int(number) => bits.push(whole(*number)),
        Value::Bool(flag) => bits.push(whole((*flag).into())),
        Value::Float(number) => bits.push(number.to_bits()),
        Value::Vector(items) => bits.extend_from_slice(bytemuck::cast_slice(items)),
        Value::List(items) => items.iter().for_each(|item| spread(item, 1, kind, bits)),
        _ => bits.resize(bits.len() + width, f64::NAN.to_bits()),
    }
}

/// A matrix of `int64` or `float64` with these bits.
pub(crate) fn array<'py>(
    py: Python<'py>,
    shape: (usize, usize),
    kind: &str,
    bits: &[u64],
) -> PyResult<Bound<'py, PyAny>> {
    static ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    ARRAY.import(py, "numpy", "ndarray")?.call1((
        shape,
        kind,
        PyByteArray::new(py, bytemuck::cast_slice(bits)),
    ))
}

pub(crate) fn matrix<'py>(py: Python<'py>, rows: &Rows) -> PyResult<Option<Bound<'py, PyAny>>> {
    // Ids and counts, the usual result, need no measuring.
    let mut bits = Vec::with_capacity(rows.values.len());
    bits.extend(
        rows.values
            .iter()
            .map_while(|it| if let Value::Int(it) = it { Some(it.cast_unsigned()) } else { None }),
    );
    if bits.len() == rows.values.len() {
        return array(py, (rows.iter().len(), rows.columns.len()), "int64", &bits).map(Some);
    }

    let (mut kind, mut widths, mut ragged) = (Kind::default(), vec![None; rows.columns.len()], None);
    for (number, row) in rows.iter().enumerate() {
        for ((value, known), name) in row.iter().zip(&mut widths).zip(&rows.columns) {
            let width = measure(value, &mut kind);
            if !value.is_null() && *known.get_or_insert(width) != width {
                ragged.get_or_insert((name, number, width));
            }
        }
    }
    if kind == Kind::Other {
        return Ok(None);
    } else if let Some((name, row, width)) = ragged {
        let cause = format!("`{name}` has {width} numbers in row {row}, and another count in those before");
        return Err(exception("DataError", cause));
    }

    let widths: Vec<_> = widths.into_iter().map(|width| width.unwrap_or(1)).collect();
    let shape = (rows.iter().len(), widths.iter().sum::<usize>());
    bits.clear();
    bits.reserve_exact(shape.0 * shape.1);
    for row in rows.iter() {
        row.iter().zip(&widths).for_each(|(value, &width)| spread(value, width, kind, &mut bits));
    }
    array(py, shape, if kind < Kind::Float { "int64" } else { "float64" }, &bits).map(Some)
}
