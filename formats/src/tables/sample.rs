//! The first rows of a table. For delimited text, it is from them that the delimiter, titles and header are told.

use hassedb_graph::Property;

use super::cells::Cells;
use super::inference::{is_missing, is_number};
use super::values;
use crate::Options;
use crate::files::{Lines, is_comment};

const ROWS: usize = 100;
/// How many rows may stand above the header.
const TITLE_ROWS: usize = 12;

#[derive(Debug)]
pub(crate) struct Row {
    pub first_line: u64,
    pub last_line: u64,
    /// Up to the last that is not empty.
    pub cells: Vec<String>,
    /// The number of cells, empty ones included.
    pub width: usize,
}

impl Row {
    fn new(cells: &Cells, first_line: u64, last_line: u64) -> Self {
        let filled = cells.iter().take(cells.extent()).map(str::to_owned).collect();
        Self { first_line, last_line, cells: filled, width: cells.len() }
    }

    fn of(mut cells: Vec<String>, number: u64) -> Self {
        let width = cells.len();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Self { first_line: number, last_line: number, cells, width }
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// Whether it is the header that pandas writes above an index and columns with no names: `,0,1,2`.
    pub fn is_numbered_header(&self) -> bool {
        self.cell(0).is_empty() && self.cells.get(1..).is_some_and(are_positions)
    }
}

#[derive(Debug)]
pub(crate) struct Sample {
    pub delimiter: u8,
    /// Whether the table has names and types of its own. Its names are then the first row, which is row 0.
    pub is_typed: bool,
    /// The rows that are neither empty nor comments.
    pub rows: Vec<Row>,
    /// Whether the table may have more. A sample of long rows has few.
    pub is_partial: bool,
    /// The last comment above them, without its mark: SNAP and others name the columns there.
    pub comment: Option<Row>,
}

impl Sample {
    pub fn of_typed(names: &[String], columns: &[Vec<Property>]) -> Self {
        let row = |at: usize| columns.iter().map(|column| values::name(&column[at])).collect();
        let data =
            (0..columns.first().map_or(0, Vec::len).min(ROWS)).map(|at| Row::of(row(at), at as u64 + 1));
        let is_partial = data.len() == ROWS;
        let rows = [Row::of(names.to_vec(), 0)].into_iter().chain(data).collect();
        Self { delimiter: b',', is_typed: true, rows, is_partial, comment: None }
    }

    pub fn take(lines: &Lines, options: &Options) -> Self {
        let split = |delimiter| Self::split(lines, delimiter, options.quotes != Some(false));
        let declared = lines.ahead().next().and_then(declared_delimiter);
        if let Some(delimiter) = options.delimiter.or(declared) {
            return split(delimiter);
        }
        // Of equally good delimiters the last wins, and text holds commas more often than tabs.
        let marks = [b'|', b',', b';', b'\t']
            .into_iter()
            .filter(|&mark| options.quotes == Some(false) || occurs_unquoted(mark, lines));
        let (mut marked, spaced) = (marks.map(split).collect::<Vec<_>>(), split(b' '));
        if spaced.rows.is_empty() && marked.iter().all(|sample| sample.rows.is_empty()) {
            marked.retain(|sample| sample.comment.as_ref().is_some_and(|names| names.width > 1));
        } else {
            marked.retain(|sample| sample.splits_most() && !sample.hides_spaces(&spaced));
        }
        let is_lone_column = spaced.fit() == 0 && !spaced.rows.is_empty();
        marked
            .into_iter()
            .max_by_key(Self::fit)
            .unwrap_or_else(|| if is_lone_column { split(b',') } else { spaced })
    }

    fn split(lines: &Lines, delimiter: u8, has_quoting: bool) -> Self {
        let is_partial = !lines.is_all_ahead();
        let mut sample = Self { delimiter, is_typed: false, rows: Vec::new(), is_partial, comment: None };
        let mut cells = Cells::new(delimiter, has_quoting);
        let mut first_line = 0;
        for (number, line) in (1..).zip(lines.ahead()) {
            if cells.is_open() {
                cells.resume("\n", line);
            } else if number == 1 && declared_delimiter(line).is_some() {
                continue;
            } else if is_comment(line.trim_start()) {
                let mut names = Cells::new(delimiter, has_quoting);
                names.begin(line.trim_start().trim_start_matches(['#', '%', '/']));
                if sample.rows.is_empty() && names.extent() > 0 {
                    sample.comment = Some(Row::new(&names, number, number));
                }
                continue;
            } else {
                first_line = number;
                cells.begin(line);
            }
            if !cells.is_open() && cells.extent() > 0 {
                sample.rows.push(Row::new(&cells, first_line, number));
            }
            if sample.rows.len() == ROWS {
                sample.is_partial = true;
                break;
            }
        }
        sample
    }

    /// The commonest number of cells, among equals that of the later row, and how many rows have it.
    fn commonest_width(&self) -> (usize, usize) {
        let count = |width| self.rows.iter().filter(|row| row.width == width).count();
        let widths = self.rows.iter().map(|row| (row.width, count(row.width)));
        widths.max_by_key(|&(_, count)| count).unwrap_or_default()
    }

    /// The rows that begin below a line.
    pub fn below(&self, line: u64) -> &[Row] {
        &self.rows[self.rows.partition_point(|row| row.first_line <= line)..]
    }

    /// The usual number of cells in a row.
    pub fn width(&self) -> usize {
        self.commonest_width().0
    }

    /// How many rows the delimiter cuts alike.
    fn fit(&self) -> usize {
        Some(self.commonest_width()).filter(|&(width, _)| width > 1).map_or(0, |(_, count)| count)
    }

    fn splits_most(&self) -> bool {
        let is_split = |row: &&Row| row.width > 1;
        let count = self.rows.iter().filter(is_split).count();
        let below_titles = self.rows.iter().rev().take_while(is_split).count();
        count > 0 && 2 * count >= self.rows.len() || below_titles > 1
    }

    /// Whether spaces separate columns inside what this delimiter takes for the first cell.
    fn hides_spaces(&self, spaced: &Self) -> bool {
        let has_dictionary = spaced.rows.iter().any(|row| row.width == 3 && row.cell(2).starts_with('{'));
        let is_numbers = |row: &Row| {
            row.cell(0).contains([' ', '\t']) && row.cell(0).split([' ', '\t']).take(2).all(is_number)
        };
        let is_mixed = self.delimiter == b'\t' && spaced.fit() > self.fit() && spaced.is_numeric(0, 0);
        let is_spaced = |row: &Row| is_numbers(row) || has_dictionary && row.cell(0).contains(" {");
        is_mixed || self.rows.last().is_some_and(is_spaced)
    }

    /// Whether a column holds numbers in most of the later rows from `start` on.
    pub fn is_numeric(&self, column: usize, start: usize) -> bool {
        let later = self.rows.iter().skip(start.max((self.rows.len() / 2).min(TITLE_ROWS)));
        let cells = later.map(|row| row.cell(column)).filter(|cell| !cell.is_empty());
        let (numbers, words): (Vec<_>, Vec<_>) = cells.partition(|cell| is_number(cell));
        numbers.len() > words.len()
    }

    /// Whether a row begins with words, and has a word where the rows below have numbers.
    pub fn stands_out(&self, position: usize) -> bool {
        let cells = &self.rows[position].cells;
        let is_word = |cell: &String| !is_missing(cell) && !is_number(cell);
        let breaks_column = |(column, cell)| is_word(cell) && self.is_numeric(column, position + 1);
        !cells.iter().take(2).any(|cell| is_number(cell)) && cells.iter().enumerate().any(breaks_column)
    }

    /// The number of rows at the top that cannot be data: titles, and perhaps a header.
    pub fn preamble(&self) -> usize {
        let width = self.width();
        let is_title = |position: usize| {
            let cells = &self.rows[position].cells;
            let is_sentence = self.delimiter == b' ' && cells.len() > width.max(3) && !is_number(&cells[0]);
            cells.len() == 1 && width > 1 || is_sentence || self.stands_out(position)
        };
        (0..self.rows.len().saturating_sub(1).min(TITLE_ROWS))
            .take_while(|&position| is_title(position))
            .count()
    }

    /// Whether a row has a name for each column.
    pub fn is_full(&self, row: &Row) -> bool {
        let width = if self.delimiter == b' ' { row.cells.len() } else { row.width };
        row.cells.len() > 1 && (self.rows.is_empty() || width == self.width() || self.omits_row_names(row))
    }

    /// Whether the rows below a header begin with a number that it has no name for, as R writes them.
    pub fn omits_row_names(&self, header: &Row) -> bool {
        let below = self.below(header.last_line);
        let is_counted =
            |(row, number): (&Row, u32)| row.width == header.width + 1 && row.cell(0) == number.to_string();
        // R leaves no line between them; a title often does.
        below.len() > 1
            && below[0].first_line == header.last_line + 1
            && below.iter().zip(1..).all(is_counted)
    }

    /// The first row that `is_header` accepts, if none above it looks like data.
    pub fn find_header(&self, is_header: impl Fn(&Row) -> bool) -> Option<usize> {
        if self.is_typed {
            return is_header(&self.rows[0]).then_some(0);
        }
        let (width, preamble) = (self.width(), self.preamble());
        let odd = self.rows.iter().skip(preamble).take(TITLE_ROWS).take_while(|row| row.cells.len() != width);
        let candidates = &self.rows[..self.rows.len().min(preamble + odd.count() + 1)];
        let is_wide = |row: &Row| row.width + 1 >= width && (row.cells.len() > 1 || width == 1);
        let exact = candidates.iter().position(|row| row.cells.len() == width && is_header(row));
        exact.or_else(|| candidates.iter().position(|row| is_wide(row) && is_header(row)))
    }
}

/// Whether some cells are 0, 1, 2 and so on, as pandas calls the rows and columns that have no names.
pub(crate) fn are_positions(cells: &[impl AsRef<str>]) -> bool {
    cells.len() > 1 && cells.iter().enumerate().all(|(position, cell)| cell.as_ref() == position.to_string())
}

/// The delimiter that a first line such as `sep=;` gives, as Excel reads it.
fn declared_delimiter(line: &str) -> Option<u8> {
    match line.trim_matches(['"', ' ']).strip_prefix("sep=")?.as_bytes() {
        &[delimiter] => Some(delimiter),
        _ => None,
    }
}

fn occurs_unquoted(mark: u8, lines: &Lines) -> bool {
    let mut in_quotes = false;
    let is_prose = |line: &&str| is_comment(line) && line.matches('"').count() % 2 == 1;
    lines.ahead().filter(|line| !is_prose(line)).flat_map(str::bytes).any(|byte| {
        in_quotes ^= byte == b'"';
        byte == mark && !in_quotes
    })
}
