//! Splits lines into cells.
//!
//! Quoting is RFC 4180's. Beyond it, padding around a cell is dropped, also before a quote, and a space as
//! the delimiter stands for any run of spaces and tabs, as edge lists need. Quotes that enclose only the
//! start of a cell are part of its text.

/// The most columns of a table. Any further cells of a row run together into one more.
pub(super) const MAX_COLUMNS: usize = 100_000;

/// The cells of one row.
#[derive(Debug)]
pub(crate) struct Cells {
    delimiter: u8,
    has_quoting: bool,
    text: String,
    /// Where each cell begins in `text`, and where the last ends.
    bounds: Vec<usize>,
    /// The positions of the cells that stand in quotes.
    quoted: Vec<usize>,
    /// Whether a cell that is not empty stands in none.
    has_bare_cell: bool,
    in_quotes: bool,
}

impl Cells {
    pub fn new(delimiter: u8, has_quoting: bool) -> Self {
        let (text, bounds, quoted) = (String::new(), vec![0], Vec::new());
        Self { delimiter, has_quoting, text, bounds, quoted, has_bare_cell: false, in_quotes: false }
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The bytes of all cells together.
    pub fn size(&self) -> usize {
        self.text.len()
    }

    /// Cells past the end are empty.
    #[inline]
    pub fn get(&self, position: usize) -> &str {
        match self.bounds.get(position..).unwrap_or_default() {
            [start, end, ..] => &self.text[*start..*end],
            _ => "",
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|position| self.get(position))
    }

    /// The number of cells up to the last that is not empty.
    #[inline]
    pub fn extent(&self) -> usize {
        self.bounds.iter().rposition(|&bound| bound < self.text.len()).map_or(0, |last| last + 1)
    }

    /// Whether the last line ended inside quotes, so that the row goes on.
    pub fn is_open(&self) -> bool {
        self.in_quotes
    }

    /// Whether quotes mark a cell as text: it has no other need of them, and its row does not quote everything.
    #[inline]
    pub fn is_marked_as_text(&self, position: usize) -> bool {
        self.has_bare_cell
            && self.quoted.binary_search(&position).is_ok()
            && quotes_can_mark(self.get(position), self.delimiter)
    }

    /// Starts a row with its first line.
    #[inline]
    pub fn begin(&mut self, line: &str) {
        self.text.clear();
        self.bounds.truncate(1);
        self.quoted.clear();
        self.has_bare_cell = false;
        self.in_quotes = false;
        self.split(line);
    }

    /// Goes on with an open row, after a line that had the given ending.
    pub fn resume(&mut self, ending: &str, line: &str) {
        self.text.push_str(ending);
        self.split(line);
    }

    #[inline]
    fn split(&mut self, mut rest: &str) {
        let (delimiter, by_spaces) = (self.delimiter, self.delimiter == b' ');
        loop {
            if !self.in_quotes {
                rest = if by_spaces { rest.trim_ascii_start() } else { rest.trim_start_matches(' ') };
                match rest.as_bytes() {
                    [b'"', ..] if self.has_quoting => (self.in_quotes, rest) = (true, &rest[1..]),
                    [] | [b'#'] | [b'#', b' ', ..] if by_spaces => return,
                    // NetworkX ends a line with the edge's attributes as a Python dictionary.
                    [b'{', ..] if by_spaces && rest.trim_end().ends_with('}') => return self.end_bare(rest),
                    _ => {}
                }
            }
            let is_quoted = self.in_quotes;
            if is_quoted {
                let Some(after) = self.take_quoted(rest) else { return };
                rest = after;
            }
            let ends_cell = |byte: u8| byte == delimiter || by_spaces && byte == b'\t';
            let length = rest.bytes().position(ends_cell);
            let unquoted = &rest[..length.unwrap_or(rest.len())];
            if is_quoted {
                self.end_quoted(unquoted);
            } else {
                self.end_bare(unquoted);
            }
            let Some(length) = length else { return };
            rest = &rest[length + 1..];
        }
    }

    /// Takes text up to the closing quote, and returns what follows that.
    fn take_quoted<'a>(&mut self, mut rest: &'a str) -> Option<&'a str> {
        while let Some((inside, after)) = rest.split_once('"') {
            self.text.push_str(inside);
            let Some(after_doubled) = after.strip_prefix('"') else {
                self.in_quotes = false;
                return Some(after);
            };
            self.text.push('"');
            rest = after_doubled;
        }
        self.text.push_str(rest);
        None
    }

    fn end_quoted(&mut self, after: &str) {
        if !after.trim().is_empty() {
            let inside = self.text.split_off(self.bounds[self.len()]);
            self.text.extend(["\"", &inside.replace('"', "\"\""), "\"", after.trim_end()]);
        } else if self.len() < MAX_COLUMNS {
            self.quoted.push(self.len());
        }
        self.end_cell();
    }

    #[inline]
    fn end_bare(&mut self, cell: &str) {
        let is_graphic = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        let is_trim = is_graphic(cell.as_bytes().first()) && is_graphic(cell.as_bytes().last());
        let cell = if is_trim { cell } else { cell.trim() };
        self.has_bare_cell |= !cell.is_empty();
        self.text.push_str(cell);
        self.end_cell();
    }

    #[inline]
    fn end_cell(&mut self) {
        self.bounds.truncate(MAX_COLUMNS + 1);
        self.bounds.push(self.text.len());
    }
}

/// Whether a cell would have to stand in quotes, whatever its type.
pub(crate) fn needs_quotes(cell: &str, delimiter: u8) -> bool {
    cell.bytes()
        .any(|byte| byte == delimiter || matches!(byte, b'"' | b'\n' | b'\r' | b'\t' | b',' | b';' | b'|'))
}

/// Whether quotes around a cell can say that it is text. Between spaces, null needs them too.
pub(crate) fn quotes_can_mark(cell: &str, delimiter: u8) -> bool {
    if cell.is_empty() { delimiter != b' ' } else { !needs_quotes(cell, delimiter) }
}

/// Whether a spreadsheet would run text as a formula.
/// Text that only looks guarded is guarded again, so that [`unguarded`] is an exact inverse.
pub(crate) fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.len() > 1 && bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && bare.parse::<f64>().is_err()
}

/// A cell as it was before an apostrophe was put in front of it.
#[inline]
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}
