//! Rows as Parquet.
//!
//! A Parquet file has one schema, but a column's type is known only after its last value. So rows wait
//! in a spool while their types widen, and are then written one row group at a time.

use std::io;
use std::sync::Arc;

use hassedb_graph::Property;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::Shape;
use crate::files::{Destination, RowSpool};

/// A row group ends once its values take about this many bytes.
const GROUP_BYTES: usize = 32 << 20;

impl Shape {
    fn field(&self, name: &str) -> Result<Arc<Type>> {
        let primitive =
            |physical| Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL);
        let field = match self {
            Self::Bool => primitive(Physical::BOOLEAN).build(),
            Self::Int | Self::LargeInt => primitive(Physical::INT64).build(),
            Self::Float => primitive(Physical::DOUBLE).build(),
            Self::Unknown | Self::Text => {
                primitive(Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String)).build()
            }
            Self::List(item) => {
                let items = Type::group_type_builder("list").with_repetition(Repetition::REPEATED);
                let items = items.with_fields(vec![item.field("element")?]).build()?;
                let list = Type::group_type_builder(name).with_repetition(Repetition::OPTIONAL);
                list.with_logical_type(Some(LogicalType::List)).with_fields(vec![Arc::new(items)]).build()
            }
        };
        field.map(Arc::new)
    }
}

/// One column of one row group. Only the values of the column's type are used.
#[derive(Default)]
struct Chunk {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    bools: Vec<bool>,
    ints: Vec<i64>,
    floats: Vec<f64>,
    texts: Vec<ByteArray>,
    text_bytes: usize,
}

impl Chunk {
    /// Adds a value that lies inside `depth` lists, each of which adds two levels of definition.
    fn push(&mut self, shape: &Shape, value: &Property, depth: i16, repetition: i16) {
        match (shape, value) {
            (_, Property::Null) => return self.level(2 * depth, repetition),
            (Shape::List(item), Property::List(items)) if !items.is_empty() => {
                return self.push_items(item, items.iter().cloned(), depth, repetition);
            }
            (Shape::List(item), Property::Vector(items)) if !items.is_empty() => {
                return self.push_items(item, items.iter().copied().map(Property::Float), depth, repetition);
            }
            (Shape::List(_), _) => {}
            (Shape::Bool, Property::Bool(flag)) => self.bools.push(*flag),
            (Shape::Int | Shape::LargeInt, Property::Int(number)) => self.ints.push(*number),
            (Shape::Float, Property::Int(number)) => self.floats.push(*number as f64),
            (Shape::Float, Property::Float(number)) => self.floats.push(*number),
            _ => {
                let text = value.to_string().into_bytes();
                self.text_bytes += text.len() + size_of::<ByteArray>();
                self.texts.push(text.into());
            }
        }
        self.level(2 * depth + 1, repetition);
    }

    fn push_items(&mut self, shape: &Shape, items: impl Iterator<Item = Property>, depth: i16, first: i16) {
        for (position, item) in items.enumerate() {
            self.push(shape, &item, depth + 1, if position == 0 { first } else { depth + 1 });
        }
    }

    fn level(&mut self, definition: i16, repetition: i16) {
        self.definitions.push(definition);
        self.repetitions.push(repetition);
    }

    fn bytes(&self) -> usize {
        self.definitions.len() * (2 * size_of::<i16>() + size_of::<f64>()) + self.text_bytes
    }

    fn write(&self, column: &mut ColumnWriter) -> Result<usize> {
        let (definitions, repetitions) = (Some(&self.definitions[..]), Some(&self.repetitions[..]));
        match column {
            ColumnWriter::BoolColumnWriter(out) => out.write_batch(&self.bools, definitions, repetitions),
            ColumnWriter::Int64ColumnWriter(out) => out.write_batch(&self.ints, definitions, repetitions),
            ColumnWriter::DoubleColumnWriter(out) => out.write_batch(&self.floats, definitions, repetitions),
            ColumnWriter::ByteArrayColumnWriter(out) => {
                out.write_batch(&self.texts, definitions, repetitions)
            }
            _ => unreachable!("`Shape::field` makes no other type"),
        }
    }
}

pub(super) struct Writer {
    out: Destination,
    names: Vec<String>,
    shapes: Vec<Shape>,
    rows: RowSpool,
}

impl Writer {
    pub fn new(out: Destination, names: Vec<String>) -> io::Result<Self> {
        Ok(Self { rows: RowSpool::new(out.folder())?, shapes: vec![Shape::Unknown; names.len()], out, names })
    }
}

impl super::Encoder for Writer {
    fn write(&mut self, row: &[Property]) -> io::Result<()> {
        self.shapes.iter_mut().zip(row).for_each(|(shape, value)| shape.widen(value));
        self.rows.push(row)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        let fields = self.shapes.iter().zip(&self.names).map(|(shape, name)| shape.field(name));
        let schema =
            Type::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?).build()?;
        let settings = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let mut file = SerializedFileWriter::new(&mut self.out, Arc::new(schema), Arc::new(settings))?;

        let mut chunks: Vec<_> = self.shapes.iter().map(|_| Chunk::default()).collect();
        self.rows.replay(|row| {
            row.resize(chunks.len(), Property::Null);
            for ((chunk, shape), value) in chunks.iter_mut().zip(&self.shapes).zip(row) {
                chunk.push(shape, value, 0, 0);
            }
            if chunks.iter().map(Chunk::bytes).sum::<usize>() >= GROUP_BYTES {
                write_group(&mut file, &mut chunks)?;
            }
            Ok(())
        })?;
        if chunks.iter().any(|chunk| chunk.bytes() > 0) {
            write_group(&mut file, &mut chunks)?;
        }
        file.close()?;
        self.out.commit()
    }
}

fn write_group(file: &mut SerializedFileWriter<&mut Destination>, chunks: &mut [Chunk]) -> Result<()> {
    let mut group = file.next_row_group()?;
    for chunk in chunks {
        if let Some(mut column) = group.next_column()? {
            std::mem::take(chunk).write(column.untyped())?;
            column.close()?;
        }
    }
    group.close().map(drop)
}
