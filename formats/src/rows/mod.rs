//! Writes rows of values as CSV, JSON lines or Parquet.

pub(crate) mod csv;
pub(crate) mod json;
#[cfg(feature = "parquet")]
mod parquet;

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use hassedb_graph::Property;

use self::csv::CsvStyle;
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
    NAMES.into_iter().map(|(name, _)| name)
}

impl TableFormat {
    /// The one that the options or else the extension name.
    pub fn of(path: impl AsRef<Path>, options: &Options) -> Option<Self> {
        let extension = extension(path);
        let wanted = options.format.unwrap_or(&extension);
        NAMES.into_iter().find_map(|(name, format)| (name == wanted).then_some(format))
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
    #[cfg(feature = "parquet")]
    Parquet(parquet::Writer),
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
        let Some(format) = TableFormat::of(path, options) else {
            let advice =
                "rows are written as csv, tsv, json, jsonl or parquet; use one as the extension or `format:`";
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
                Sink::Parquet(writer.map_err(|error| Error::io(&place, error))?)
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
            #[cfg(feature = "parquet")]
            Sink::Parquet(writer) => writer.write(row),
        };
        written.map_err(|error| Error::io(&self.place, error))
    }

    /// Flushes the stream, or gives the file its name.
    pub fn finish(self) -> Result<(), Error> {
        let finished = match self.sink {
            Sink::File(_, out) => out.commit(),
            Sink::Stream(_, mut out) => out.flush(),
            #[cfg(feature = "parquet")]
            Sink::Parquet(writer) => writer.finish(),
        };
        finished.map_err(|error| Error::io(self.place, error))
    }
}
