//! Parquet files, read as Arrow's record batches.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::RecordBatchReader;
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use hassedb_graph::{Monitor, Property, Unit};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::file::metadata::{FileMetaData, ParquetMetaData};

use super::arrow;
use crate::Error;
use crate::files::{Batches, Expansion, Member};

pub(super) fn open(file: File, member: &Member, monitor: &Monitor) -> Result<Batches, Error> {
    let opened = guarded(|| reader(file, Expansion::of(member.size)));
    let (mut reader, rows) = opened.map_err(|cause| Error::in_file(member.place(), cause))?;
    monitor.start(format!("reading {}", member.place()), Unit::Bytes, member.size);

    let names = arrow::names(&reader.schema());
    let (mut decoded, monitor, size) = (Expansion::of(member.size), monitor.clone(), member.size);
    let mut next = move || {
        let Some(batch) = reader.next().transpose().map_err(damaged)? else { return Ok(None) };
        monitor.advance(size.saturating_mul(batch.num_rows() as u64) / rows.max(1));
        let columns = arrow::columns(&batch)?;
        let bytes =
            |value: &Property| (value.size_in_memory() - size_of::<Property>() + size_of::<i64>()) as u64;
        decoded.spend(columns.iter().flatten().map(bytes).sum()).map_err(|cause| cause.to_string())?;
        Ok(Some(columns))
    };
    Ok(Batches { names, columns: Box::new(std::iter::from_fn(move || guarded(&mut next).transpose())) })
}

/// The library panics on some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err("the Parquet file is damaged".into()))
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the Parquet file cannot be read ({})", cause.to_string().replace(char::is_control, " "))
}

/// The batches, and the number of rows that the file declares.
fn reader(file: File, mut declared: Expansion) -> Result<(ParquetRecordBatchReader, u64), String> {
    let mut metadata = ArrowReaderMetadata::load(&file, ArrowReaderOptions::new()).map_err(damaged)?;
    // Pages are compressed, and within them runs and dictionaries let a few bytes stand for many values.
    for chunk in metadata.metadata().row_groups().iter().flat_map(|group| group.columns()) {
        let bytes = chunk.uncompressed_size().max(chunk.num_values()).cast_unsigned();
        declared.spend(bytes).map_err(|cause| cause.to_string())?;
    }
    // Some writers leave the file's own count at 0, and the library would then read nothing.
    let (groups, own) = (metadata.metadata().row_groups(), metadata.metadata().file_metadata());
    let rows = groups.iter().fold(0_i64, |rows, group| rows.saturating_add(group.num_rows()));
    if rows != own.num_rows() {
        let entries = own.key_value_metadata().cloned();
        let own = FileMetaData::new(own.version(), rows, None, entries, own.schema_descr_ptr(), None);
        let counted = ParquetMetaData::new(own, groups.to_vec());
        metadata =
            ArrowReaderMetadata::try_new(counted.into(), ArrowReaderOptions::new()).map_err(damaged)?;
    }
    if let Some(schema) = with_spark_times(&metadata) {
        let options = ArrowReaderOptions::new().with_schema(schema.into());
        metadata = ArrowReaderMetadata::try_new(metadata.metadata().clone(), options).map_err(damaged)?;
    }
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata);
    Ok((builder.build().map_err(damaged)?, rows.cast_unsigned()))
}

/// Spark's 96-bit times are microseconds. Read as nanoseconds, a date such as 9999-12-31 would wrap round.
fn with_spark_times(metadata: &ArrowReaderMetadata) -> Option<Schema> {
    let types = metadata.parquet_schema().root_schema().get_fields();
    let are_spark_times: Vec<_> =
        types.iter().map(|it| it.is_primitive() && it.get_physical_type() == Type::INT96).collect();
    let retyped = |(field, &is_spark_time): (&Arc<Field>, &bool)| match field.data_type() {
        DataType::Timestamp(_, zone) if is_spark_time => {
            Field::clone(field).with_data_type(DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))
        }
        _ => Field::clone(field),
    };
    let fields = metadata.schema().fields().iter().zip(&are_spark_times).map(retyped);
    are_spark_times.contains(&true).then(|| Schema::new(fields.collect::<Vec<_>>()))
}
