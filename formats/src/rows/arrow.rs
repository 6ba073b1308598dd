//! Columns of values as Arrow's arrays, for Parquet and for data frames.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeListArray, LargeStringArray, NullArray,
    RecordBatch, RecordBatchOptions,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, Field, Schema};
use hassedb_graph::Property;

use super::shape::Shape;

/// A batch of columns, each given by its name, a shape that holds all its values, and those.
pub fn record_batch<'a, C: AsRef<[Property]>>(
    columns: impl IntoIterator<Item = (&'a str, Shape, C)>,
) -> Result<RecordBatch, ArrowError> {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for (name, shape, cells) in columns {
        let array = array(&shape, cells.as_ref());
        fields.push(Field::new(name, array.data_type().clone(), true));
        arrays.push(array);
    }
    let options =
        RecordBatchOptions::new().with_row_count(Some(arrays.first().map_or(0, |array| array.len())));
    RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)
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
        Shape::Unknown => Arc::new(NullArray::new(cells.len())),
        Shape::Text | Shape::Mixed => {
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
    let only_vectors = *shape == Shape::Float && cells.iter().all(|cell| !matches!(cell, Property::List(_)));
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
