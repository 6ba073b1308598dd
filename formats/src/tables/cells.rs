//! Splits lines into cells.
//!
//! Quoting is RFC 4180's. Beyond it, padding around a cell is dropped, also before a quote, and a space as
//! the delimiter stands for any run of spaces and tabs, as edge lists need.

/// The most columns of a table. Any further cells of a row run together into one more.
pub(super) const MAX_COLUMNS: usize = 100_000;

/// The cells of one row.
#[derive(Debug)]
pub(crate) struct Cells {
    delimiter: u8,
    text: String,
    /// Where each cell begins in `text`, and where the last ends.
    bounds: Vec<usize>,
    in_quotes: bool,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        Self { delimiter, text: String::new(), bounds: vec![0], in_quotes: false }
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

    /// Starts a row with its first line.
    #[inline]
    pub fn begin(&mut self, line: &str) {
        self.text.clear();
        self.bounds.truncate(1);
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
                    [b'"', ..] => (self.in_quotes, rest) = (true, &rest[1..]),
                    [] | [b'#'] | [b'#', b' ', ..] if by_spaces => return,
                    // NetworkX ends a line with the edge's attributes as a Python dictionary.
                    [b'{', ..] if by_spaces && rest.trim_end().ends_with('}') => return self.end_cell(rest),
                    _ => {}
                }
            }
            if self.in_quotes {
                let Some(after) = self.quoted(rest) else { return };
                rest = after;
            }
            let ends_cell = |byte: u8| byte == delimiter || by_spaces && byte == b'\t';
            let Some(length) = rest.bytes().position(ends_cell) else { return self.end_cell(rest) };
            self.end_cell(&rest[..length]);
            rest = &rest[length + 1..];
        }
    }

    /// Takes text up to the closing quote, and returns what follows that.
    fn quoted<'a>(&mut self, mut rest: &'a str) -> Option<&'a str> {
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

    #[inline]
    fn end_cell(&mut self, unquoted: &str) {
        let is_bare = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
        let bytes = unquoted.as_bytes();
        self.text.push_str(if is_bare(bytes.first()) && is_bare(bytes.last()) {
            unquoted
        } else {
            unquoted.trim()
        });
        self.bounds.truncate(MAX_COLUMNS + 1);
        self.bounds.push(self.text.len());
    }
}
