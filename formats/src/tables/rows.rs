//! The rows of a table, be it delimited text, Parquet or a data frame.

use std::fmt::Display;

use hassedb_graph::{Monitor, Property};

use super::cells::unguarded;
use super::delimited::Delimited;
pub(crate) use super::delimited::Tally;
use super::inference::{Inference, Kind, float, is_missing};
use super::layout::{Field, HeaderTest, Layout};
use super::sample::Sample;
use super::typed::Typed;
use crate::error::shown;
use crate::files::{Batches, Frame, Lines, Member};
use crate::{Error, Options};

/// A table that can be read more than once.
pub(crate) struct Source<'a> {
    pub member: &'a Member,
    pub sample: Sample,
    monitor: &'a Monitor,
    /// What the sample was taken from, until its rows are asked for.
    lines: Option<Lines>,
    typed: Option<Typed>,
}

/// The batches of a data frame or a Parquet file.
fn batches(member: &Member, monitor: &Monitor) -> Result<Option<Typed>, Error> {
    let typed = |batches: Batches| Typed::new(batches, member.place(), monitor);
    match member.parquet_file() {
        None => Frame::open(member.name()).map(typed).transpose(),
        #[cfg(feature = "parquet")]
        Some(file) => typed(super::parquet::open(file, member, monitor)?).map(Some),
        #[cfg(not(feature = "parquet"))]
        Some(_) => Err(Error::in_file(member.place(), super::format::NO_PARQUET)),
    }
}

impl<'a> Source<'a> {
    pub fn delimited(lines: Lines, member: &'a Member, options: &Options, monitor: &'a Monitor) -> Self {
        Self { member, sample: Sample::take(&lines, options), monitor, lines: Some(lines), typed: None }
    }

    /// The table, if the member is a data frame or a Parquet file.
    pub fn typed(member: &'a Member, monitor: &'a Monitor) -> Result<Option<Self>, Error> {
        let Some(typed) = batches(member, monitor)? else { return Ok(None) };
        let sample = Sample::of_typed(typed.names(), typed.batch());
        Ok(Some(Self { member, sample, monitor, lines: None, typed: Some(typed) }))
    }

    /// The text at its beginning, unless the table is typed or has been read.
    pub fn unread_lines(&self) -> Option<&Lines> {
        self.lines.as_ref()
    }

    /// The text at its beginning.
    pub fn lines(&mut self) -> Result<Lines, Error> {
        self.lines.take().map_or_else(|| self.member.start(self.monitor), Ok)
    }

    pub fn layout(&self, options: &Options, test: &HeaderTest) -> Result<Layout, Error> {
        Layout::new(&self.sample, &self.member.place(), options, test)
    }

    /// Begins a pass over the rows.
    pub fn rows<'l>(&mut self, layout: &'l Layout) -> Result<Rows<'l>, Error> {
        if self.sample.is_typed && self.typed.is_none() {
            self.typed = batches(self.member, self.monitor)?;
        }
        let cursor = match self.typed.take() {
            Some(typed) => Cursor::Typed(typed),
            None => Cursor::Delimited(Delimited::new(self.lines()?, layout)?),
        };
        Ok(Rows { cursor, layout, place: self.member.place() })
    }

    /// The kinds of some fields. Delimited text is read to its end for them, and so is any table for `visit`.
    pub fn infer(
        &mut self,
        layout: &Layout,
        fields: &[usize],
        notes: &mut Vec<String>,
        mut visit: Option<&mut dyn FnMut(&Rows)>,
    ) -> Result<Vec<Kind>, Error> {
        let mut inferences = vec![Inference::default(); fields.len()];
        if visit.is_some() || !self.sample.is_typed && !fields.is_empty() {
            let mut rows = self.rows(layout)?;
            while rows.advance()? {
                if rows.is_too_wide() {
                    continue;
                }
                inferences
                    .iter_mut()
                    .zip(fields)
                    .for_each(|(inference, &field)| rows.observe(field, inference));
                if let Some(visit) = &mut visit {
                    visit(&rows);
                }
            }
        }
        let decide = |(inference, &field): (Inference, &usize)| {
            let kind = inference.kind(layout.decimal_comma);
            let remark = inference.remark(layout.decimal_comma, &shown(&layout.fields[field].name));
            notes.extend(remark.map(|(line, remark)| format!("{}:{line}: {remark}", self.member.place())));
            kind
        };
        Ok(inferences.into_iter().zip(fields).map(decide).collect())
    }
}

enum Cursor {
    Delimited(Delimited),
    Typed(Typed),
}

/// A cursor over the rows that hold data.
pub(crate) struct Rows<'a> {
    cursor: Cursor,
    layout: &'a Layout,
    /// What messages call the table.
    pub place: String,
}

impl Rows<'_> {
    /// Moves to the next row, if there is one. [`Self::check_width`] tells whether its cells can be trusted.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Error> {
        match &mut self.cursor {
            Cursor::Delimited(rows) => rows.advance(self.layout),
            Cursor::Typed(rows) => rows.advance(),
        }
    }

    /// Passes over some of the next rows, as long as each is two plain numbers.
    #[inline]
    pub fn take_number_pairs(&mut self, visit: impl FnMut([u64; 2])) {
        match &mut self.cursor {
            Cursor::Delimited(rows) => rows.lines.take_number_pairs(self.layout.delimiter, visit),
            Cursor::Typed(rows) => rows.take_number_pairs(visit),
        }
    }

    #[inline]
    fn is_too_wide(&self) -> bool {
        matches!(&self.cursor, Cursor::Delimited(rows) if rows.cells.len() > self.layout.width && rows.cells.extent() > self.layout.width)
    }

    /// Fails if the row has more cells than there are columns.
    #[inline]
    pub fn check_width(&self) -> Result<(), String> {
        if !self.is_too_wide() {
            return Ok(());
        }
        let (cells, columns, delimiter) =
            (self.width(), self.layout.width, char::from(self.layout.delimiter));
        Err(format!(
            "the row has {cells} cells, but there are {columns} columns; put a cell that holds {delimiter:?} \
             in double quotes, or give `delimiter:` or `columns:`"
        ))
    }

    /// The line on which the row begins; in a typed table, its number from 1.
    pub fn line(&self) -> u64 {
        match &self.cursor {
            Cursor::Delimited(rows) => rows.line,
            Cursor::Typed(rows) => rows.number,
        }
    }

    /// The row as the file has it.
    pub fn whole_text(&self) -> String {
        match &self.cursor {
            Cursor::Delimited(rows) => rows.whole_text(),
            Cursor::Typed(rows) => {
                (0..self.width()).map(|column| rows.text(column)).collect::<Vec<_>>().join(",")
            }
        }
    }

    /// The number of cells in the row, empty ones included.
    #[inline]
    pub fn width(&self) -> usize {
        match &self.cursor {
            Cursor::Delimited(rows) => rows.cells.len(),
            Cursor::Typed(rows) => rows.names().len(),
        }
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::at(&self.place, self.line(), cause)
    }

    #[inline]
    fn cell(&self, column: usize) -> &str {
        match &self.cursor {
            Cursor::Delimited(rows) => unguarded(rows.cells.get(column)),
            Cursor::Typed(rows) => rows.text(column),
        }
    }

    /// The text of a field of the layout.
    #[inline]
    pub fn text(&self, field: usize) -> &str {
        self.cell(self.layout.fields[field].cells.start)
    }

    /// The text of a field that the file may not have.
    #[inline]
    pub fn optional(&self, field: Option<usize>) -> &str {
        field.map_or("", |field| self.text(field))
    }

    #[inline]
    fn observe(&self, field: usize, inference: &mut Inference) {
        let field = &self.layout.fields[field];
        let Cursor::Delimited(rows) = &self.cursor else { return };
        match self.cell(field.cells.start) {
            _ if field.is_text => {}
            cell if rows.cells.is_marked_as_text(field.cells.start) && !is_missing(cell) => {
                inference.observe_text(cell, rows.line);
            }
            cell => inference.observe(cell, rows.line),
        }
    }

    /// The value of a field whose kind [`Source::infer`] gave.
    #[inline]
    pub fn value(&self, field: usize, kind: Kind) -> Result<Property, Error> {
        let field = &self.layout.fields[field];
        let column = field.cells.start;
        Ok(match &self.cursor {
            _ if field.is_vector => self.vector(field)?,
            Cursor::Typed(rows) if !field.is_text => rows.value(column).clone(),
            Cursor::Delimited(rows) if kind == Kind::Text && rows.cells.is_marked_as_text(column) => {
                self.cell(column).into()
            }
            _ => kind.parse(self.cell(column)),
        })
    }

    fn vector(&self, field: &Field) -> Result<Property, Error> {
        let number = |column: usize| {
            let cell = self.cell(column);
            float(cell, self.layout.decimal_comma).ok_or_else(|| {
                let (name, number) = (&field.name, column + 1);
                self.error(format!("`{name}*` takes numbers, but column {number} holds {}", shown(cell)))
            })
        };
        field.cells.clone().map(number).collect::<Result<Vec<_>, _>>().map(Property::from)
    }

    /// What has been passed over so far.
    pub fn notes(&self) -> Vec<String> {
        match &self.cursor {
            Cursor::Delimited(rows) => rows.notes().collect(),
            Cursor::Typed(_) => Vec::new(),
        }
    }
}
