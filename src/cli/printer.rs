//! Prints one statement's rows on standard output.

use std::io::{IsTerminal, Write};

use crate::cell::fill_cells;
use crate::{Error, ErrorKind, Property, Receiver, Result, RowFormat, RowWriter, Value};
use comfy_table::{Attribute, Cell, CellAlignment, ContentArrangement, ContentLineStyle, Table, presets};

use super::terminal::{self, ProgressBar};

/// A table is laid out this many rows at a time, so that a long result streams.
const PAGE_ROWS: usize = 1000;
/// In a table, a vector of more numbers shows only the first few.
const LONGEST_VECTOR: usize = 8;
const FIRST_NUMBERS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Aligned, for people
    Table,
    /// With a header
    Csv,
    /// One object per line
    Json,
}

impl Default for Format {
    fn default() -> Self {
        if std::io::stdout().is_terminal() { Self::Table } else { Self::Csv }
    }
}

/// Prints nothing before the first row or the end, so that a failure is not taken for an empty result.
pub struct Printer<'a> {
    format: Format,
    progress: &'a ProgressBar,
    columns: Option<Vec<String>>,
    cells: Vec<Property>,
    stream: Option<RowWriter>,
    page: Vec<Vec<Cell>>,
    rows: u64,
}

impl<'a> Printer<'a> {
    pub fn new(format: Format, progress: &'a ProgressBar) -> Self {
        Self { format, progress, columns: None, cells: Vec::new(), stream: None, page: Vec::new(), rows: 0 }
    }

    pub fn finish(mut self) -> Result<()> {
        match self.format {
            _ if self.columns.is_none() => Ok(()),
            Format::Table => {
                self.print_page()?;
                print(&format!("{} row{}", self.rows, if self.rows == 1 { "" } else { "s" }))
            }
            _ => Ok(self.take_stream()?.finish()?),
        }
    }

    fn take_stream(&mut self) -> Result<RowWriter> {
        let format = if self.format == Format::Json { RowFormat::Json } else { RowFormat::Csv };
        let columns = self.columns.as_deref().unwrap_or_default();
        self.stream.take().map_or_else(|| Ok(RowWriter::stream(terminal::output(), format, columns)?), Ok)
    }

    fn print_page(&mut self) -> Result<()> {
        self.progress.yield_to_rows();
        let header = self
            .columns
            .iter()
            .flatten()
            .map(|name| Cell::new(terminal::inert(name)).add_attribute(Attribute::Bold));
        let (mut table, bars) = (Table::new(), ContentLineStyle::new('│', '│', '│'));
        table
            .load_style(presets::UTF8_FULL_CONDENSED.header_lines(bars).content_lines(bars))
            .set_content_arrangement(ContentArrangement::Dynamic);
        print(&table.set_header(header).add_rows(self.page.drain(..)).to_string())
    }
}

impl Receiver for Printer<'_> {
    fn columns(&mut self, names: Vec<String>) -> Result<()> {
        self.columns = Some(names);
        Ok(())
    }

    fn row(&mut self, values: &[Value]) -> Result<()> {
        fill_cells(values, &mut self.cells)?;
        self.rows += 1;
        if self.format == Format::Table {
            if self.page.len() == PAGE_ROWS {
                self.print_page()?;
            }
            self.page.push(self.cells.iter().map(cell).collect());
            return Ok(());
        }
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => {
                self.progress.yield_to_rows();
                let stream = self.take_stream()?;
                self.stream.insert(stream)
            }
        };
        Ok(stream.write(&self.cells)?)
    }
}

fn cell(value: &Property) -> Cell {
    match value {
        Property::Null => Cell::new("null").add_attribute(Attribute::Dim),
        Property::Int(_) | Property::Float(_) => Cell::new(value).set_alignment(CellAlignment::Right),
        Property::List(_) | Property::Vector(_) => Cell::new(terminal::inert(&shortened(value))),
        _ => Cell::new(terminal::inert(&value.to_string())),
    }
}

/// A value as JSON, in which a long vector is its first numbers and its length.
fn shortened(value: &Property) -> String {
    match value {
        Property::Vector(numbers) if numbers.len() > LONGEST_VECTOR => {
            let first = Property::Vector(numbers[..FIRST_NUMBERS].into()).to_string();
            format!("{},… {} numbers]", first.trim_end_matches(']'), numbers.len())
        }
        Property::List(items) => format!("[{}]", items.iter().map(shortened).collect::<Vec<_>>().join(",")),
        _ => value.to_json().to_string(),
    }
}

/// Prints a line on standard output.
pub fn print(text: &str) -> Result<()> {
    writeln!(std::io::stdout(), "{text}").map_err(|error| {
        let kind = if error.kind() == std::io::ErrorKind::BrokenPipe {
            ErrorKind::ClosedPipe
        } else {
            ErrorKind::File
        };
        Error::new(kind, format!("output: {error}"))
    })
}
