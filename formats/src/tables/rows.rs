//! A cursor over the data rows of delimited text.

use std::fmt::Display;

use hassedb_graph::{Fill, Property};

use super::cells::Cells;
use super::inference::{Inference, Kind, float};
use super::layout::{Field, Layout};
use crate::Error;
use crate::error::shown;
use crate::files::{Lines, MAX_LINE, is_comment};
use crate::rows::csv::unguarded;

pub(crate) struct Rows<'a> {
    pub lines: Lines,
    layout: &'a Layout,
    cells: Cells,
    /// The lines of the current row before its last.
    earlier_lines: String,
    /// The line on which the current row begins.
    line: u64,
    comments: Tally,
    headers: Tally,
    short_rows: Tally,
    count: usize,
    fill: Fill,
}

/// Rows of one sort that the user should hear of.
#[derive(Default)]
pub(crate) struct Tally {
    first_line: u64,
    count: u64,
}

impl Tally {
    pub fn add(&mut self, line: u64) {
        if self.count == 0 {
            self.first_line = line;
        }
        self.count += 1;
    }

    pub fn note(&self, place: &str, remark: &str) -> Option<String> {
        let more = match self.count.checked_sub(1)? {
            0 => String::new(),
            more => format!(" (and {more} more like it)"),
        };
        Some(format!("{place}:{}: {remark}{more}", self.first_line))
    }
}

impl<'a> Rows<'a> {
    pub fn new(mut lines: Lines, layout: &'a Layout) -> Result<Self, Error> {
        while lines.number() < layout.skip && lines.advance()? {}
        let (comments, headers, short_rows) = Default::default();
        Ok(Self {
            lines,
            layout,
            cells: Cells::new(layout.delimiter),
            earlier_lines: String::new(),
            line: 0,
            comments,
            headers,
            short_rows,
            count: 0,
            fill: Fill::default(),
        })
    }

    /// Moves to the next row that holds data, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Error> {
        while self.lines.advance()? {
            self.line = self.lines.number();
            self.earlier_lines.clear();
            self.cells.begin(self.lines.line());
            if is_comment(self.lines.line().trim_ascii_start()) && !self.is_hashtag() {
                self.comments.add(self.line);
                continue;
            }
            if self.cells.is_open() {
                self.close_quotes()?;
            }
            let (extent, header) = (self.cells.extent(), &self.layout.header);
            if extent > self.layout.width {
                return Err(self.too_wide());
            } else if extent > 1 && extent == header.len() && self.cells.iter().take(extent).eq(header) {
                self.headers.add(self.line);
            } else if extent > 0 {
                if self.cells.len() < header.len() {
                    self.short_rows.add(self.line);
                }
                self.count += 1;
                self.fill
                    .add(self.cells.len(), self.count, header.len())
                    .map_err(|cause| self.error(cause))?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_hashtag(&self) -> bool {
        let first = self.cells.get(0);
        self.layout.has_hashtags && self.cells.extent() > 1 && first.len() > 1 && !first.contains(' ')
    }

    fn close_quotes(&mut self) -> Result<(), Error> {
        while self.cells.is_open() {
            self.earlier_lines.push_str(self.lines.whole_line());
            let ending = self.lines.whole_line()[self.lines.line().len()..].to_owned();
            if !self.lines.advance()? || self.cells.size() > MAX_LINE {
                return Err(self.error("a quote opens here and is never closed"));
            }
            self.cells.resume(&ending, self.lines.line());
        }
        Ok(())
    }

    fn too_wide(&self) -> Error {
        let (extent, width) = (self.cells.extent(), self.layout.width);
        let delimiter = char::from(self.layout.delimiter);
        self.error(format!(
            "the row has {extent} cells, but there are {width} columns; put a cell that holds {delimiter:?} \
             in double quotes, or give `delimiter:` or `columns:`"
        ))
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    /// The row as the file has it.
    pub fn whole_text(&self) -> String {
        [&self.earlier_lines, self.lines.line()].concat()
    }

    /// The number of cells in the row, empty ones included.
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::at(self.lines.place(), self.line, cause)
    }

    /// The text of a field of the layout.
    #[inline]
    pub fn text(&self, field: usize) -> &str {
        unguarded(self.cells.get(self.layout.fields[field].cells.start))
    }

    /// The text of a field that the file may not have.
    #[inline]
    pub fn optional(&self, field: Option<usize>) -> &str {
        field.map_or("", |field| self.text(field))
    }

    /// The value of a field whose kind was inferred from the same file.
    #[inline]
    pub fn value(&self, field: usize, kind: Kind) -> Result<Property, Error> {
        match &self.layout.fields[field] {
            run if run.is_vector => self.vector(run),
            _ => Ok(kind.parse(self.text(field))),
        }
    }

    fn vector(&self, field: &Field) -> Result<Property, Error> {
        let number = |column: usize| {
            let cell = self.cells.get(column);
            float(cell, self.layout.decimal_comma).ok_or_else(|| {
                let (name, number) = (&field.name, column + 1);
                self.error(format!("`{name}*` takes numbers, but column {number} holds {}", shown(cell)))
            })
        };
        field.cells.clone().map(number).collect::<Result<Vec<_>, _>>().map(Property::from)
    }

    /// Reads to the end to learn the kinds of some fields, and shows `visit` each row on the way.
    pub fn infer(
        mut self,
        fields: &[usize],
        notes: &mut Vec<String>,
        mut visit: impl FnMut(&Self),
    ) -> Result<Vec<Kind>, Error> {
        let mut inferences = vec![Inference::default(); fields.len()];
        while self.advance()? {
            for (inference, &field) in inferences.iter_mut().zip(fields) {
                inference.observe(self.text(field), self.line);
            }
            visit(&self);
        }
        let decide = |(inference, &field): (Inference, &usize)| {
            let kind = inference.kind(self.layout.decimal_comma);
            let remark = inference.remark(self.layout.decimal_comma, &shown(&self.layout.fields[field].name));
            notes.extend(remark.map(|(line, remark)| format!("{}:{line}: {remark}", self.lines.place())));
            kind
        };
        Ok(inferences.into_iter().zip(fields).map(decide).collect())
    }

    /// What has been passed over so far.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let tallies = [
            (&self.comments, "skipped a comment"),
            (&self.headers, "skipped a repeat of the header"),
            (&self.short_rows, "the row has fewer cells than the header; the rest are taken as empty"),
        ];
        tallies.into_iter().filter_map(|(tally, remark)| tally.note(self.lines.place(), remark))
    }
}
