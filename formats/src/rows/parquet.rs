//! Rows as Parquet.
//!
//! A Parquet file has one schema, but a column's type is known only after its last value. So rows wait
//! in a spool while their types widen, and are then written a batch at a time.

use std::io;

use hassedb_graph::Property;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::arrow::record_batch;
use super::encoder::Encoder;
use super::shape::{Shape, mixed_note};
use crate::files::{Destination, RowSpool};

/// About how many bytes the values of a batch take, and how many an encoded row group takes.
const BATCH_BYTES: usize = 2 << 20;
const GROUP_BYTES: usize = 32 << 20;

pub(super) struct Writer {
    out: Destination,
    names: Vec<String>,
    name_columns: usize,
    shapes: Vec<Shape>,
    rows: RowSpool,
}

impl Writer {
    pub fn new(out: Destination, names: Vec<String>, name_columns: usize) -> io::Result<Self> {
        Ok(Self {
            rows: RowSpool::new(out.folder())?,
            shapes: vec![Shape::Unknown; names.len()],
            out,
            names,
            name_columns,
        })
    }
}

impl Encoder for Writer {
    fn write(&mut self, row: &[Property]) -> io::Result<()> {
        self.shapes.iter_mut().zip(row).for_each(|(shape, value)| shape.widen(value));
        self.rows.push(row)
    }

    fn notes(&self) -> Vec<String> {
        let mixed =
            self.names.iter().zip(&self.shapes).skip(self.name_columns).filter(|(_, shape)| shape.is_mixed());
        mixed_note(mixed.map(|(name, _)| name)).into_iter().collect()
    }

    fn finish(self: Box<Self>) -> io::Result<Destination> {
        let Self { out, names, shapes, rows, .. } = *self;
        let mut columns = vec![Vec::new(); names.len()];
        let take_batch = |columns: &mut [Vec<Property>]| {
            let columns = names.iter().zip(&shapes).zip(columns);
            record_batch(
                columns.map(|((name, shape), cells)| (&**name, shape.clone(), std::mem::take(cells))),
            )
            .map_err(io::Error::other)
        };
        let settings = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let options = ArrowWriterOptions::new().with_properties(settings).with_skip_arrow_metadata(true);
        let mut file = ArrowWriter::try_new_with_options(out, take_batch(&mut columns)?.schema(), options)?;

        let mut bytes = 0;
        rows.replay(|row| {
            row.resize(columns.len(), Property::Null);
            for (column, value) in columns.iter_mut().zip(row.drain(..)) {
                bytes += value.size_in_memory();
                column.push(value);
            }
            if bytes >= BATCH_BYTES {
                bytes = 0;
                file.write(&take_batch(&mut columns)?)?;
                if file.memory_size() >= GROUP_BYTES {
                    file.flush()?;
                }
            }
            Ok(())
        })?;
        file.write(&take_batch(&mut columns)?)?;
        Ok(file.into_inner()?)
    }
}
