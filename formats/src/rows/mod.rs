//! Writes rows of values as CSV, JSON lines, Parquet, a NumPy matrix or a persistence diagram.

pub(crate) mod csv;
pub(crate) mod json;
mod npy;
#[cfg(feature = "parquet")]
mod parquet;
mod plot;
mod shape;

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use hassedb_graph::Property;

use self::csv::CsvStyle;
pub use self::plot::is_diagram;
pub use self::shape::Shape;
use crate::files::{Destination, extension};
use crate::{Error, Options};

/// The ways to store a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableFormat {
    Csv,
    Tsv,
    Json,
    Parquet,
}

/// Each serves as a format's name and as an extension.
const NAMES: [(&str, TableFormat); 6] = [
    ("csv", TableFormat::Csv),
    ("tsv", TableFormat::Tsv),
    ("json", TableFormat::Json),
    ("jsonl", TableFormat::Json),
    ("ndjson", TableFormat::Json),
    ("parquet", TableFormat::Parquet),
];

#[cfg(not(feature = "parquet"))]
pub(crate) const NO_PARQUET: &str = "this build has no Parquet; enable the Cargo feature `parquet`";

pub(crate) fn format_names() -> impl Iterator<Item = &'static str> {
    NAMES.into_iter().map(|(name, _)| name).chain(WRITE_ONLY.into_iter().map(|(name, _)| name))
}

/// A format whose file is complete only after the last row.
pub(crate) trait Encoder {
    fn write(&mut self, row: &[Property]) -> io::Result<()>;
    fn finish(self: Box<Self>) -> io::Result<()>;
}

type CreateEncoder = fn(Destination, &Options, &[String]) -> io::Result<Box<dyn Encoder>>;

const WRITE_ONLY: [(&str, CreateEncoder); 2] = [("npy", npy::create), ("svg", plot::create)];

/// The format that is never read that the options or else the extension name.
pub(crate) fn encoder_for(path: &Path, options: &Options) -> Option<CreateEncoder> {
    named_in(WRITE_ONLY, path, options)
}

fn named_in<T>(
    formats: impl IntoIterator<Item = (&'static str, T)>,
    path: &Path,
    options: &Options,
) -> Option<T> {
    let extension = extension(path);
    let wanted = options.format.unwrap_or(&extension);
    formats.into_iter().find_map(|(name, format)| (name == wanted).then_some(format))
}

impl TableFormat {
    /// The one that the options or else the extension name.
    pub fn of(path: impl AsRef<Path>, options: &Options) -> Option<Self> {
        named_in(NAMES, path.as_ref(), options)
    }
}

/// Names made distinct: a repeat of `x` becomes `x_2`.
pub(crate) fn distinct(names: &[String]) -> Vec<String> {
    let mut taken: HashSet<_> = names.iter().cloned().collect();
    let mut seen = HashSet::new();
    let rename = |(position, name): (usize, &String)| {
        if seen.insert(name.clone()) {
            return name.clone();
        }
        let numbers = [2, 3].into_iter().chain(position + 1..);
        numbers
            .map(|number| format!("{name}_{number}"))
            .find(|new| taken.insert(new.clone()))
            .unwrap_or_default()
    };
    names.iter().enumerate().map(rename).collect()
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

enum Sink {
    File(Syntax, Destination),
    Stream(Syntax, BufWriter<Box<dyn Write>>),
    Encoded(Box<dyn Encoder>),
}

enum Syntax {
    Csv(CsvStyle),
    Json(json::Keys),
}

impl Syntax {
    #[inline]
    fn write(&self, out: &mut impl Write, row: &[Property]) -> io::Result<()> {
        match self {
            Self::Csv(style) => style.write_row(out, row),
            Self::Json(keys) => keys.write_row(out, row),
        }
    }
}

impl RowWriter {
    /// Begins a file in the format that the options or its extension name.
    pub fn create(path: &Path, options: &Options, columns: &[String]) -> Result<Self, Error> {
        let place = path.display().to_string();
        if let Some(create) = encoder_for(path, options) {
            let encoder = create(Destination::create(path, options.overwrite)?, options, columns);
            return Ok(Self {
                sink: Sink::Encoded(encoder.map_err(|error| Error::io(&place, error))?),
                place,
            });
        }
        let Some(format) = TableFormat::of(path, options) else {
            let advice = "rows are written as csv, tsv, json, jsonl, parquet or npy; use one as the extension or `format:`";
            return Err(Error::in_file(place, advice));
        };
        let out = Destination::create(path, options.overwrite)?;
        let sink = match format {
            TableFormat::Csv | TableFormat::Tsv => {
                Sink::File(Syntax::Csv(CsvStyle::for_file(Some(format), options)), out)
            }
            TableFormat::Json => Sink::File(Syntax::Json(json::Keys::new(&distinct(columns))), out),
            #[cfg(feature = "parquet")]
            TableFormat::Parquet => {
                let writer = parquet::Writer::new(out, distinct(columns));
                Sink::Encoded(Box::new(writer.map_err(|error| Error::io(&place, error))?))
            }
            #[cfg(not(feature = "parquet"))]
            TableFormat::Parquet => return Err(Error::in_file(place, NO_PARQUET)),
        };
        let writer = Self { place, sink };
        if options.header == Some(false) { Ok(writer) } else { writer.with_header(columns) }
    }

    /// Begins a stream for programs to read: text is written as it is, with no guard against formulas.
    pub fn stream(out: Box<dyn Write>, format: RowFormat, columns: &[String]) -> Result<Self, Error> {
        let syntax = match format {
            RowFormat::Csv => Syntax::Csv(CsvStyle::STREAM),
            RowFormat::Json => Syntax::Json(json::Keys::new(&distinct(columns))),
        };
        let sink = Sink::Stream(syntax, BufWriter::with_capacity(1 << 16, out));
        Self { place: "output".into(), sink }.with_header(columns)
    }

    fn with_header(mut self, columns: &[String]) -> Result<Self, Error> {
        if let Sink::File(Syntax::Csv(_), _) | Sink::Stream(Syntax::Csv(_), _) = self.sink {
            self.write(&columns.iter().map(|name| name.as_str().into()).collect::<Vec<_>>())?;
        }
        Ok(self)
    }

    /// Writes one value for each column.
    pub fn write(&mut self, row: &[Property]) -> Result<(), Error> {
        let written = match &mut self.sink {
            Sink::File(syntax, out) => syntax.write(out, row),
            Sink::Stream(syntax, out) => syntax.write(out, row),
            Sink::Encoded(writer) => writer.write(row),
        };
        written.map_err(|error| Error::io(&self.place, error))
    }

    /// Flushes the stream, or gives the file its name.
    pub fn finish(self) -> Result<(), Error> {
        let finished = match self.sink {
            Sink::File(_, out) => out.commit(),
            Sink::Stream(_, mut out) => out.flush(),
            Sink::Encoded(writer) => writer.finish(),
        };
        finished.map_err(|error| Error::io(self.place, error))
    }
}
