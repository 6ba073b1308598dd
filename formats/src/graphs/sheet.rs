//! A table on its way out, whose columns are known only after its last row.

use std::io::{self, Write};
use std::path::Path;

use hassedb_graph::Property;
use indexmap::IndexSet;

use super::writing::Losses;
use crate::Options;
use crate::files::{Destination, RowSpool};
use crate::rows::{delimiter, table_encoder};
use crate::tables::format::TableFormat;

pub(super) struct Sheet {
    out: Destination,
    format: Option<TableFormat>,
    options: Options,
    columns: IndexSet<String>,
    rows: RowSpool,
    row: Vec<Property>,
}

impl Sheet {
    pub fn new(path: &Path, options: &Options, columns: &[&str]) -> io::Result<Self> {
        let format = TableFormat::of(path, options).or_else(|| TableFormat::of(path, &Options::default()));
        if format == Some(TableFormat::Json) {
            return Err(io::Error::other(
                "an edge list and its node table are written as delimited text or Parquet",
            ));
        }
        let out = Destination::create(path, options.overwrite)?;
        let columns = columns.iter().map(|&name| name.to_owned()).collect();
        Ok(Self {
            rows: RowSpool::new(out.folder())?,
            out,
            format,
            options: options.clone(),
            columns,
            row: Vec::new(),
        })
    }

    /// The position of a column, which is added if it is new.
    pub fn column(&mut self, name: &str) -> usize {
        self.columns.get_index_of(name).unwrap_or_else(|| self.columns.insert_full(name.to_owned()).0)
    }

    /// Adds a row of the values of the first columns, and of others by position.
    pub fn push(
        &mut self,
        first: impl IntoIterator<Item = Property>,
        others: impl IntoIterator<Item = (usize, Property)>,
    ) -> io::Result<()> {
        self.row.clear();
        self.row.extend(first);
        for (column, value) in others {
            self.row.resize(self.row.len().max(column + 1), Property::Null);
            self.row[column] = value;
        }
        self.rows.push(&self.row)
    }

    /// Programs that read edges separated by spaces pass over a header only if it is a comment.
    pub fn hide_header(&mut self) -> io::Result<()> {
        let is_spaced =
            self.format != Some(TableFormat::Parquet) && delimiter(self.format, &self.options) == b' ';
        if is_spaced && self.options.header != Some(false) { self.out.write_all(b"# ") } else { Ok(()) }
    }

    /// Writes the table without the `unused` columns, which are in rising order. It then only needs its name.
    /// Its first `name_columns` are read back as text, whatever they look like.
    pub fn write(
        self,
        name_columns: usize,
        unused: &[usize],
        losses: &mut Losses,
    ) -> io::Result<Destination> {
        let width = self.columns.len();
        let mut names: Vec<_> = self.columns.into_iter().collect();
        unused.iter().rev().for_each(|&column| drop(names.remove(column)));
        let mut encoder = table_encoder(self.out, self.format, &self.options, &names, name_columns)?;
        self.rows.replay(|row| {
            row.resize(width, Property::Null);
            unused.iter().rev().for_each(|&column| drop(row.remove(column)));
            encoder.write(row)
        })?;
        encoder.notes().iter().for_each(|note| losses.remark(note));
        encoder.finish()
    }
}
