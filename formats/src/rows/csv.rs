//! Rows as delimited text. In a file, text is marked as text, and guarded from being run as a formula.

use std::io::{self, Write};

use hassedb_graph::Property;

use super::encoder::Encoder;
use super::shape::{Shape, mixed_note};
use crate::error::listed;
use crate::files::{Destination, is_comment};
use crate::tables::cells::{needs_guard, needs_quotes, quotes_can_mark};
use crate::tables::inference::{is_missing, looks_typed};
use crate::tables::values::{NON_FINITE_TEXT, has_non_finite_text};

#[derive(Clone, Copy, Debug)]
pub(super) struct CsvStyle {
    delimiter: u8,
    /// Whether a spreadsheet or our own reader, which skips comments, may open the text.
    is_file: bool,
    /// How many columns, from the first on, need no mark on text that looks like another type.
    name_columns: usize,
}

impl CsvStyle {
    pub const STREAM: Self = Self { delimiter: b',', is_file: false, name_columns: usize::MAX };

    pub fn write_row(self, out: &mut impl Write, row: &[Property]) -> io::Result<()> {
        // An empty cell must not pass for a blank line, nor vanish in a run of spaces.
        let empty: &[u8] = if row.len() == 1 || self.delimiter == b' ' { b"\"\"" } else { b"" };
        for (position, value) in row.iter().enumerate() {
            if position > 0 {
                out.write_all(&[self.delimiter])?;
            }
            match value {
                Property::Null => out.write_all(empty)?,
                Property::Text(text) if self.is_file && needs_guard(text) => {
                    write_cell(out, &format!("'{text}"), self.is_quoted(position, value))?;
                }
                Property::Text(text) => write_cell(out, text, self.is_quoted(position, value))?,
                Property::Int(number) if !self.splits_numbers() => {
                    out.write_all(itoa::Buffer::new().format(*number).as_bytes())?;
                }
                Property::Float(_) | Property::Bool(_) if !self.splits_numbers() => write!(out, "{value}")?,
                _ => write_cell(out, &value.to_string(), self.is_quoted(position, value))?,
            }
        }
        out.write_all(b"\n")
    }

    fn splits_numbers(self) -> bool {
        matches!(self.delimiter, b'-' | b'.')
    }

    fn is_quoted(self, position: usize, value: &Property) -> bool {
        let is_special = |text: &str| match self.is_file {
            true => needs_quotes(text, self.delimiter) || is_comment(text) || text.starts_with('{'),
            false => text.contains([',', '"', '\n', '\r', '\t']),
        };
        match value {
            Property::Text(text) => {
                text.is_empty()
                    || text.trim().len() != text.len()
                    || is_special(text)
                    || position >= self.name_columns && looks_typed(text)
            }
            _ => is_special(&value.to_string()),
        }
    }

    /// Whether a text in a row will be read back as text.
    fn marks(self, text: &str, row: &[Property]) -> bool {
        let is_bare =
            |(position, value): (usize, &Property)| !value.is_null() && !self.is_quoted(position, value);
        !text.is_empty() && !looks_typed(text)
            || quotes_can_mark(text, self.delimiter) && row.iter().enumerate().any(is_bare)
    }
}

fn write_cell(out: &mut impl Write, text: &str, is_quoted: bool) -> io::Result<()> {
    if is_quoted { write!(out, "\"{}\"", text.replace('"', "\"\"")) } else { out.write_all(text.as_bytes()) }
}

pub(super) struct Writer {
    out: Destination,
    style: CsvStyle,
    columns: Vec<Column>,
}

#[derive(Default)]
struct Column {
    name: String,
    shape: Shape,
    /// Whether one of its cells can only be read as text, so that all will be.
    is_plainly_text: bool,
    has_unmarked_text: bool,
    has_unmarked_empty_text: bool,
    has_non_finite_text: bool,
}

impl Writer {
    pub fn new(
        mut out: Destination,
        delimiter: u8,
        names: &[String],
        name_columns: usize,
        has_header: bool,
    ) -> io::Result<Self> {
        let style = CsvStyle { delimiter, is_file: true, name_columns };
        if has_header {
            style.write_row(&mut out, &names.iter().map(|name| name.as_str().into()).collect::<Vec<_>>())?;
        }
        let columns = names.iter().map(|name| Column { name: name.clone(), ..Column::default() }).collect();
        Ok(Self { out, style, columns })
    }
}

impl Encoder for Writer {
    fn write(&mut self, row: &[Property]) -> io::Result<()> {
        for (column, value) in self.columns.iter_mut().zip(row).skip(self.style.name_columns) {
            column.shape.widen(value);
            match value {
                Property::Text(text) if text.is_empty() => {
                    column.has_unmarked_empty_text |= !self.style.marks(text, row)
                }
                Property::Text(text) if !column.is_plainly_text => {
                    column.is_plainly_text = !is_missing(text) && self.style.marks(text, row);
                    column.has_unmarked_text |= looks_typed(text);
                }
                Property::List(_) => column.has_non_finite_text |= has_non_finite_text(value),
                _ => {}
            }
        }
        self.style.write_row(&mut self.out, row)
    }

    fn notes(&self) -> Vec<String> {
        let names =
            |test: fn(&Column) -> bool| self.columns.iter().filter(move |it| test(it)).map(|it| &it.name);
        let mut notes = Vec::from_iter(mixed_note(names(|column| column.shape == Shape::Mixed)));
        let unmarked = listed(names(|column| column.has_unmarked_text && !column.is_plainly_text));
        if !unmarked.is_empty() {
            notes.push(format!("the text of {unmarked} looks like another type; import it with `text:`"));
        }
        let empty = listed(names(|column| column.has_unmarked_empty_text));
        if !empty.is_empty() {
            notes.push(format!("empty text in {empty} will read back as null"));
        }
        if self.columns.iter().any(|column| column.has_non_finite_text) {
            notes.push(format!("in lists, {NON_FINITE_TEXT}"));
        }
        notes
    }

    fn finish(self: Box<Self>) -> io::Result<Destination> {
        Ok(self.out)
    }
}
