//! Arrow's arrays as properties. Times are ISO 8601 text, durations are seconds, and records are JSON text.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::{as_date, as_datetime, as_time};
use arrow_array::types::*;
use arrow_array::{
    Array, ArrowPrimitiveType, RecordBatch, RecordBatchReader, downcast_dictionary_array, downcast_run_array,
};
use arrow_schema::{DataType, IntervalUnit, Schema, TimeUnit};
use hassedb_graph::Property;
use serde_json::{Map, Value};

use super::values::{list, name};
use crate::Error;
use crate::error::shown;
use crate::files::{Batches, Frame};

/// So many rows of a data frame are converted at a time.
const BATCH_ROWS: usize = 8192;

type Values = Result<Vec<Property>, String>;

impl Frame {
    /// Takes in all the batches of a stream, since an import may read a table twice. They are not copied.
    pub fn of_arrow(reader: impl RecordBatchReader) -> Result<Self, Error> {
        let (names, mut slices) = (names(&reader.schema()), Vec::new());
        for batch in reader {
            let batch = batch.map_err(|cause| Error::in_file("the data frame", cause))?;
            let starts = (0..batch.num_rows()).step_by(BATCH_ROWS);
            slices.extend(starts.map(|start| batch.slice(start, BATCH_ROWS.min(batch.num_rows() - start))));
        }
        let slices: Arc<[RecordBatch]> = slices.into();
        Ok(Self::new(move || {
            let slices = slices.clone();
            Batches {
                names: names.clone(),
                columns: Box::new((0..slices.len()).map(move |at| columns(&slices[at]))),
            }
        }))
    }
}

/// Whether the last column is the nameless index of pandas. It is then read as the first, as CSV has it.
fn ends_in_index(schema: &Schema) -> bool {
    schema.fields().last().is_some_and(|field| field.name() == "__index_level_0__")
}

pub(super) fn names(schema: &Schema) -> Vec<String> {
    let mut names: Vec<_> = schema.fields().iter().map(|field| field.name().clone()).collect();
    if ends_in_index(schema) {
        names.rotate_right(1);
        names[0].clear();
    }
    names
}

pub(super) fn columns(batch: &RecordBatch) -> Result<Vec<Vec<Property>>, String> {
    let mut columns = Vec::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        columns.push(values(array).map_err(|cause| format!("the column {} {cause}", shown(field.name())))?);
    }
    if ends_in_index(batch.schema_ref()) {
        columns.rotate_right(1);
    }
    Ok(columns)
}

fn values(array: &dyn Array) -> Values {
    use DataType::*;
    use TimeUnit::*;
    match array.data_type() {
        Null => Ok(vec![Property::Null; array.len()]),
        Boolean => Ok(array.as_boolean().iter().map(Property::from).collect()),
        Int8 => primitives::<Int8Type, _>(array, i64::from),
        Int16 => primitives::<Int16Type, _>(array, i64::from),
        Int32 => primitives::<Int32Type, _>(array, i64::from),
        Int64 => primitives::<Int64Type, _>(array, i64::from),
        UInt8 => primitives::<UInt8Type, _>(array, i64::from),
        UInt16 => primitives::<UInt16Type, _>(array, i64::from),
        UInt32 => primitives::<UInt32Type, _>(array, i64::from),
        UInt64 => primitives::<UInt64Type, _>(array, |number| {
            i64::try_from(number).map_or_else(|_| number.to_string().into(), Property::Int)
        }),
        Float16 => primitives::<Float16Type, _>(array, f64::from),
        Float32 => primitives::<Float32Type, _>(array, f64::from),
        Float64 => primitives::<Float64Type, _>(array, f64::from),
        Decimal32(..) => decimals::<Decimal32Type>(array),
        Decimal64(..) => decimals::<Decimal64Type>(array),
        Decimal128(..) => decimals::<Decimal128Type>(array),
        Decimal256(..) => decimals::<Decimal256Type>(array),
        Timestamp(Second, _) => times::<TimestampSecondType>(array),
        Timestamp(Millisecond, _) => times::<TimestampMillisecondType>(array),
        Timestamp(Microsecond, _) => times::<TimestampMicrosecondType>(array),
        Timestamp(Nanosecond, _) => times::<TimestampNanosecondType>(array),
        Date32 => times::<Date32Type>(array),
        Date64 => times::<Date64Type>(array),
        Time32(Second) => times::<Time32SecondType>(array),
        Time32(_) => times::<Time32MillisecondType>(array),
        Time64(Microsecond) => times::<Time64MicrosecondType>(array),
        Time64(_) => times::<Time64NanosecondType>(array),
        Duration(Second) => primitives::<DurationSecondType, _>(array, |count| count as f64),
        Duration(Millisecond) => primitives::<DurationMillisecondType, _>(array, |count| count as f64 / 1e3),
        Duration(Microsecond) => primitives::<DurationMicrosecondType, _>(array, |count| count as f64 / 1e6),
        Duration(Nanosecond) => primitives::<DurationNanosecondType, _>(array, |count| count as f64 / 1e9),
        Interval(IntervalUnit::MonthDayNano) => primitives::<IntervalMonthDayNanoType, _>(array, |span| {
            format!("P{}M{}DT{}S", span.months, span.days, span.nanoseconds as f64 / 1e9)
        }),
        Utf8 => Ok(array.as_string::<i32>().iter().map(Property::from).collect()),
        LargeUtf8 => Ok(array.as_string::<i64>().iter().map(Property::from).collect()),
        Utf8View => Ok(array.as_string_view().iter().map(Property::from).collect()),
        Binary => Ok(array.as_binary::<i32>().iter().map(bytes).collect()),
        LargeBinary => Ok(array.as_binary::<i64>().iter().map(bytes).collect()),
        BinaryView => Ok(array.as_binary_view().iter().map(bytes).collect()),
        FixedSizeBinary(_) => Ok(array.as_fixed_size_binary().iter().map(bytes).collect()),
        List(_) => lists(array.as_list::<i32>().iter()),
        LargeList(_) => lists(array.as_list::<i64>().iter()),
        ListView(_) => lists(array.as_list_view::<i32>().iter()),
        LargeListView(_) => lists(array.as_list_view::<i64>().iter()),
        FixedSizeList(..) => lists(array.as_fixed_size_list().iter()),
        Struct(_) | Map(..) => {
            let text =
                |record: Value| if record.is_null() { Property::Null } else { record.to_string().into() };
            Ok(json(array)?.into_iter().map(text).collect())
        }
        Dictionary(..) => downcast_dictionary_array!(
            array => picked(array.values(), array.keys_iter()),
            _ => unreachable!("the type is that of a dictionary")
        ),
        RunEndEncoded(..) => downcast_run_array!(
            array => picked(array.values(), (0..array.len()).map(|row| Some(array.get_physical_index(row)))),
            _ => unreachable!("the type is that of runs")
        ),
        other @ (Interval(_) | Union(..)) => {
            Err(format!("is of the type {other}, which is not read; convert it to text"))
        }
    }
}

fn primitives<T: ArrowPrimitiveType, V: Into<Property>>(
    array: &dyn Array,
    convert: fn(T::Native) -> V,
) -> Values {
    Ok(array.as_primitive::<T>().iter().map(|value| value.map(convert).into()).collect())
}

/// As in delimited text, a whole number that no integer holds stays text. So does one that a float would change.
fn decimals<T: DecimalType>(array: &dyn Array) -> Values {
    let array = array.as_primitive::<T>();
    let number = |row: usize| {
        let text = array.value_as_string(row);
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        match whole.parse::<i64>() {
            Ok(whole) if fraction.is_empty() => whole.into(),
            Ok(whole) if whole.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => text.parse::<f64>().ok().into(),
            Ok(whole) if fraction.bytes().all(|digit| digit == b'0') => whole.into(),
            _ => Property::from(text),
        }
    };
    Ok((0..array.len()).map(|row| if array.is_valid(row) { number(row) } else { Property::Null }).collect())
}

/// A time that has a zone is given in UTC.
fn times<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array) -> Values {
    let text = |count: i64| match array.data_type() {
        DataType::Timestamp(_, None) => as_datetime::<T>(count).map(|time| format!("{time:?}")),
        DataType::Timestamp(..) => as_datetime::<T>(count).map(|time| format!("{time:?}Z")),
        DataType::Date32 | DataType::Date64 => as_date::<T>(count).map(|date| date.to_string()),
        _ => as_time::<T>(count).map(|time| time.to_string()),
    };
    let value = |count: Option<T::Native>| match count.map(Into::into) {
        Some(count) => text(count)
            .map(Property::from)
            .ok_or_else(|| format!("holds {count}, which is outside the range of dates and times")),
        None => Ok(Property::Null),
    };
    array.as_primitive::<T>().iter().map(value).collect()
}

/// Bytes are the text that they spell, or else hexadecimal.
fn bytes(bytes: Option<&[u8]>) -> Property {
    let Some(bytes) = bytes else { return Property::Null };
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains(|letter: char| letter.is_control() && !letter.is_ascii_whitespace()) => {
            text.into()
        }
        _ => bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
    }
}

fn lists(rows: impl Iterator<Item = Option<Arc<dyn Array>>>) -> Values {
    rows.map(|items| items.map_or(Ok(Property::Null), |items| values(&items).map(list))).collect()
}

/// The values at some positions of a dictionary. One that is larger than its use is not converted whole.
fn picked(dictionary: &dyn Array, positions: impl Iterator<Item = Option<usize>>) -> Values {
    let positions: Vec<_> = positions.collect();
    let all = if dictionary.len() <= positions.len() { values(dictionary)? } else { Vec::new() };
    let value = |position: Option<usize>| match position {
        None => Ok(Property::Null),
        Some(position) if all.is_empty() => Ok(values(&dictionary.slice(position, 1))?.remove(0)),
        Some(position) => Ok(all[position].clone()),
    };
    positions.into_iter().map(value).collect()
}

/// Values as they stand inside a record, where a record is not text.
fn json(array: &dyn Array) -> Result<Vec<Value>, String> {
    let rows = |value: &mut dyn FnMut(usize) -> Result<Value, String>| {
        (0..array.len()).map(|row| if array.is_valid(row) { value(row) } else { Ok(Value::Null) }).collect()
    };
    match array.data_type() {
        DataType::Struct(fields) => {
            let mut columns =
                array.as_struct().columns().iter().map(|it| json(it)).collect::<Result<Vec<_>, _>>()?;
            rows(&mut |row| {
                let members = fields.iter().zip(&mut columns);
                Ok(members
                    .map(|(field, column)| (field.name().clone(), column[row].take()))
                    .collect::<Map<_, _>>()
                    .into())
            })
        }
        DataType::Map(..) => rows(&mut |row| {
            let entries = array.as_map().value(row);
            let keys = values(entries.column(0))?;
            Ok(keys.iter().map(name).zip(json(entries.column(1))?).collect::<Map<_, _>>().into())
        }),
        DataType::List(_) => rows(&mut |row| json(&array.as_list::<i32>().value(row)).map(Value::from)),
        DataType::LargeList(_) => rows(&mut |row| json(&array.as_list::<i64>().value(row)).map(Value::from)),
        _ => Ok(values(array)?.iter().map(Property::to_json).collect()),
    }
}
