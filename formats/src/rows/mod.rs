//! Writes rows of values as CSV, JSON lines, Parquet, a NumPy matrix or a persistence diagram.

#[cfg(feature = "parquet")]
mod arrow;
mod csv;
mod encoder;
pub(crate) mod json;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod plot;
mod shape;

use std::io::{self, BufWriter, Write};
use std::path::Path;

use hassedb_graph::Property;

#[cfg(feature = "parquet")]
pub use self::arrow::record_batch;
use self::csv::CsvStyle;
use self::encoder::Encoder;
pub use self::plot::is_diagram;
pub use self::shape::Shape;
use crate::files::Destination;
use crate::tables::format::{self, TableFormat, distinct, named_in};
use crate::{Error, Options};

pub(crate) fn format_names() -> impl Iterator<Item = &'static str> {
    format::NAMES.into_iter().map(|(name, _)| name).chain(WRITE_ONLY.into_iter().map(|(name, _)| name))
}

type CreateEncoder = fn(Destination, &Options, &[String]) -> io::Result<Box<dyn Encoder>>;

const WRITE_ONLY: [(&str, CreateEncoder); 2] = [("npy", npy::create), ("svg", plot::create)];

/// The format that is never read that the options or else the extension name.
pub(crate) fn encoder_for(path: &Path, options: &Options) -> Option<CreateEncoder> {
    named_in(WRITE_ONLY, path, options)
}

/// The delimiter of a table. One in no format of its own is separated by spaces.
pub(crate) fn delimiter(format: Option<TableFormat>, options: &Options) -> u8 {
    options.delimiter.unwrap_or(match format {
        None => b' ',
        Some(TableFormat::Tsv) => b'\t',
        Some(_) => b',',
    })
}

/// The first `name_columns` are known to be text, so nothing has to mark them as such.
pub(crate) fn table_encoder(
    out: Destination,
    format: Option<TableFormat>,
    options: &Options,
    columns: &[String],
    name_columns: usize,
) -> io::Result<Box<dyn Encoder>> {
    Ok(match format {
        Some(TableFormat::Json) => Box::new(json::Writer {
            out,
            keys: json::Keys::new(&distinct(columns)),
            has_non_finite_text: false,
        }),
        #[cfg(feature = "parquet")]
        Some(TableFormat::Parquet) => Box::new(parquet::Writer::new(out, distinct(columns), name_columns)?),
        #[cfg(not(feature = "parquet"))]
        Some(TableFormat::Parquet) => return Err(io::Error::other(format::NO_PARQUET)),
        _ => Box::new(csv::Writer::new(
            out,
            delimiter(format, options),
            columns,
            name_columns,
            options.header != Some(false),
        )?),
    })
}

/// The forms in which rows can be streamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowFormat {
    /// Comma-separated, under a header.
    Csv,
    /// One object a line.
    Json,
}

/// Writes rows to a file or a stream. A file appears only with [`Self::finish`].
pub struct RowWriter {
    place: String,
    sink: Sink,
}

type Stream = BufWriter<Box<dyn Write>>;

enum Sink {
    File(Box<dyn Encoder>),
    Csv(Stream),
    Json(json::Keys, Stream),
}

impl RowWriter {
    /// Begins a file in the format that the options or its extension name.
    pub fn create(path: &Path, options: &Options, columns: &[String]) -> Result<Self, Error> {
        let place = path.display().to_string();
        let open = || Destination::create(path, options.overwrite);
        let encoder = match (encoder_for(path, options), TableFormat::of(path, options)) {
            (Some(create), _) => create(open()?, options, columns),
            (None, format @ Some(_)) => table_encoder(open()?, format, options, columns, 0),
            (None, None) => {
                let advice = "rows are written as csv, tsv, json, jsonl, parquet or npy; use one as the extension or `format:`";
                return Err(Error::in_file(place, advice));
            }
        };
        Ok(Self { sink: Sink::File(encoder.map_err(|error| Error::io(&place, error))?), place })
    }

    /// Begins a stream for programs to read: text is written as it is, with no guard against formulas.
    pub fn stream(out: Box<dyn Write>, format: RowFormat, columns: &[String]) -> Result<Self, Error> {
        let (out, place) = (BufWriter::with_capacity(1 << 16, out), "output".to_owned());
        if format == RowFormat::Json {
            return Ok(Self { place, sink: Sink::Json(json::Keys::new(&distinct(columns)), out) });
        }
        let mut writer = Self { place, sink: Sink::Csv(out) };
        writer.write(&columns.iter().map(|name| name.as_str().into()).collect::<Vec<_>>())?;
        Ok(writer)
    }

    /// Writes one value for each column.
    pub fn write(&mut self, row: &[Property]) -> Result<(), Error> {
        let written = match &mut self.sink {
            Sink::File(encoder) => encoder.write(row),
            Sink::Csv(out) => CsvStyle::STREAM.write_row(out, row),
            Sink::Json(keys, out) => keys.write_row(out, row),
        };
        written.map_err(|error| Error::io(&self.place, error))
    }

    /// Notes on what the file cannot hold of the rows so far.
    pub fn notes(&self) -> Vec<String> {
        let Sink::File(encoder) = &self.sink else { return Vec::new() };
        encoder.notes().into_iter().map(|note| format!("{}: {note}", self.place)).collect()
    }

    /// Flushes the stream, or gives the file its name.
    pub fn finish(self) -> Result<(), Error> {
        let finished = match self.sink {
            Sink::File(encoder) => encoder.finish().and_then(Destination::commit),
            Sink::Csv(mut out) | Sink::Json(_, mut out) => out.flush(),
        };
        finished.map_err(|error| Error::io(self.place, error))
    }
}
