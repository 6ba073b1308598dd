//! Rows as Arrow arrays, of the types that a Parquet export would have.

use std::sync::Arc;

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeListArray, LargeStringArray, RecordBatch,
    RecordBatchIterator, RecordBatchOptions,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{Field, Schema};
use hassedb::{Error, Property, Result, Value};
use hassedb_formats::Shape;

use crate::rows::Rows;

pub(crate) fn stream(rows: &Rows) -> Result<FFI_ArrowArrayStream> {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for (column, name) in rows.columns.iter().enumerate() {
        let cells = rows.cells(column).map(Value::printable).collect::<Result<Vec<_>>>()?;
        let mut shape = Shape::default();
        cells.iter().for_each(|cell| shape.widen(cell));
        let array = array(&shape, &cells);
        fields.push(Field::new(name, array.data_type().clone(), true));
        arrays.push(array);
    }
    let schema = Arc::new(Schema::new(fields));
    let options = RecordBatchOptions::new().with_row_count(Some(rows.iter().len()));
    let batch = RecordBatch::try_new_with_options(schema.clone(), arrays, &options).map_err(Error::value)?;
    Ok(FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch)], schema))))
}

fn array(shape: &Shape, cells: &[Property]) -> ArrayRef {
    let values = || cells.iter().map(|cell| Some(cell).filter(|cell| !cell.is_null()));
    match shape {
        Shape::Bool => {
            Arc::new(BooleanArray::from_iter(values().map(|it| Some(*it? == Property::Bool(true)))))
        }
        Shape::Int | Shape::LargeInt => {
            Arc::new(Int64Array::from_iter(cells.iter().map(|cell| match cell {
                Property::Int(number) => Some(*number),
                _ => None,
            })))
        }
        Shape::Float => Arc::new(Float64Array::from_iter(cells.iter().map(|cell| match cell {
            Property::Int(number) => Some(*number as f64),
            Property::Float(number) => Some(*number),
            _ => None,
        }))),
        Shape::Unknown | Shape::Text => {
            Arc::new(LargeStringArray::from_iter(values().map(|cell| match cell? {
                Property::Text(text) => Some(std::borrow::Cow::from(&**text)),
                other => Some(other.to_string().into()),
            })))
        }
        Shape::List(item) => {
            let items = items(item, cells);
            let lengths = cells.iter().map(|cell| match cell {
                Property::List(items) => items.len(),
                Property::Vector(items) => items.len(),
                _ => 0,
            });
            let present = NullBuffer::from_iter(values().map(|cell| cell.is_some()));
            let field = Field::new_list_field(items.data_type().clone(), true);
            Arc::new(LargeListArray::new(
                field.into(),
                OffsetBuffer::from_lengths(lengths),
                items,
                Some(present),
            ))
        }
    }
}

/// The items of all lists and vectors, one after another.
fn items(shape: &Shape, cells: &[Property]) -> ArrayRef {
    let (mut numbers, mut items) = (Vec::new(), Vec::new());
    let only_vectors = cells.iter().all(|cell| !matches!(cell, Property::List(_)));
    for cell in cells {
        match cell {
            Property::Vector(own) if only_vectors => numbers.extend_from_slice(own),
            Property::Vector(own) => items.extend(own.iter().copied().map(Property::Float)),
            Property::List(own) => items.extend_from_slice(own),
            _ => {}
        }
    }
    if only_vectors { Arc::new(Float64Array::from(numbers)) } else { array(shape, &items) }
}
