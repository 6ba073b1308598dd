//! A cursor over the data rows of delimited text.

use hassedb_graph::Fill;

use super::cells::Cells;
use super::layout::Layout;
use crate::Error;
use crate::files::{Lines, MAX_LINE, is_comment};

pub(super) struct Delimited {
    pub lines: Lines,
    pub cells: Cells,
    /// The lines of the current row before its last.
    earlier_lines: String,
    /// The line on which the current row begins.
    pub line: u64,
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

impl Delimited {
    pub fn new(mut lines: Lines, layout: &Layout) -> Result<Self, Error> {
        while lines.number() < layout.skip && lines.advance()? {}
        let cells = Cells::new(layout.delimiter, layout.quotes != Some(false));
        let (earlier_lines, comments, headers, short_rows, fill) = Default::default();
        Ok(Self { lines, cells, earlier_lines, line: 0, comments, headers, short_rows, count: 0, fill })
    }

    /// Moves to the next row that holds data, if there is one.
    #[inline]
    pub fn advance(&mut self, layout: &Layout) -> Result<bool, Error> {
        while self.lines.advance()? {
            self.line = self.lines.number();
            self.earlier_lines.clear();
            self.cells.begin(self.lines.line());
            if is_comment(self.lines.line().trim_ascii_start()) && !self.is_hashtag(layout) {
                self.comments.add(self.line);
                continue;
            }
            if self.cells.is_open() {
                self.close_quotes(layout)?;
            }
            let (extent, header) = (self.cells.extent(), &layout.header);
            if extent > 1 && extent == header.len() && self.cells.iter().take(extent).eq(header) {
                self.headers.add(self.line);
            } else if extent > 0 {
                if self.cells.len() < header.len() {
                    self.short_rows.add(self.line);
                }
                self.count += 1;
                let filled = self.fill.add(self.cells.len(), self.count, header.len());
                return filled.map(|()| true).map_err(|cause| self.error(&cause.to_string()));
            }
        }
        Ok(false)
    }

    /// With no header to go by, a mark that a space follows begins a comment.
    fn is_hashtag(&self, layout: &Layout) -> bool {
        let first = self.cells.get(0);
        let is_cell = !layout.header.is_empty() && layout.delimiter != b' '
            || first.len() > 1 && !first.starts_with("# ");
        layout.has_hashtags
            && is_cell
            && (self.cells.extent() > 1 || self.cells.is_open() && self.cells.len() > 0)
    }

    fn close_quotes(&mut self, layout: &Layout) -> Result<(), Error> {
        // A mark that a space follows is taken for prose.
        let is_row = |line: &str| {
            let marks =
                line.split(char::from(layout.delimiter)).skip(1).filter(|cell| !cell.starts_with(' '));
            layout.width > 1 && marks.count() + 1 == layout.width
        };
        let mut are_rows = layout.quotes.is_none() && layout.delimiter != b' ' && is_row(self.lines.line());
        while self.cells.is_open() {
            self.earlier_lines.push_str(self.lines.whole_line());
            let ending = self.lines.whole_line()[self.lines.line().len()..].to_owned();
            if !self.lines.advance()? || self.cells.size() > MAX_LINE {
                return Err(self.error(
                    "a quote opens here and is never closed; if it is only text, add `quotes: false`",
                ));
            }
            are_rows &= is_row(self.lines.line()) || self.lines.line().trim().is_empty();
            self.cells.resume(&ending, self.lines.line());
        }
        if are_rows {
            return Err(self.error(&format!(
                "a quote opens here and closes on line {}, but each of these lines looks like a row; \
                 add `quotes: false` if they are rows, or `quotes: true` if they are one cell",
                self.lines.number()
            )));
        }
        Ok(())
    }

    /// The row as the file has it.
    pub fn whole_text(&self) -> String {
        [&self.earlier_lines, self.lines.line()].concat()
    }

    fn error(&self, cause: &str) -> Error {
        Error::at(self.lines.place(), self.line, cause)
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
