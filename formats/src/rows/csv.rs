//! Rows as delimited text, and the guard that keeps a spreadsheet from running text as a formula.

use std::io::{self, Write};

use hassedb_graph::Property;

use super::TableFormat;
use crate::Options;
use crate::files::is_comment;

#[derive(Clone, Copy, Debug)]
pub(crate) struct CsvStyle {
    delimiter: u8,
    /// Whether a spreadsheet or our own reader, which skips comments, may open the text.
    is_file: bool,
}

impl CsvStyle {
    pub const STREAM: Self = Self { delimiter: b',', is_file: false };

    /// A file that is neither CSV nor TSV is separated by spaces.
    pub fn for_file(format: Option<TableFormat>, options: &Options) -> Self {
        let usual = match format {
            Some(TableFormat::Csv) => b',',
            Some(TableFormat::Tsv) => b'\t',
            _ => b' ',
        };
        Self { delimiter: options.delimiter.unwrap_or(usual), is_file: true }
    }

    pub fn is_spaced(self) -> bool {
        self.delimiter == b' '
    }

    pub fn write_row(self, out: &mut impl Write, row: &[Property]) -> io::Result<()> {
        // An empty cell must not pass for a blank line, nor vanish in a run of spaces.
        let empty: &[u8] = if row.len() == 1 || self.is_spaced() { b"\"\"" } else { b"" };
        let splits_numbers = matches!(self.delimiter, b'-' | b'.');
        for (position, value) in row.iter().enumerate() {
            if position > 0 {
                out.write_all(&[self.delimiter])?;
            }
            match value {
                Property::Null => out.write_all(empty)?,
                Property::Text(text) if text.is_empty() => out.write_all(b"\"\"")?,
                Property::Text(text) if self.is_file && needs_guard(text) => {
                    self.write_text(out, &format!("'{text}"))?;
                }
                Property::Text(text) => self.write_text(out, text)?,
                Property::Int(number) if !splits_numbers => {
                    out.write_all(itoa::Buffer::new().format(*number).as_bytes())?;
                }
                Property::Float(_) | Property::Bool(_) if !splits_numbers => write!(out, "{value}")?,
                _ => self.write_text(out, &value.to_string())?,
            }
        }
        out.write_all(b"\n")
    }

    fn write_text(self, out: &mut impl Write, text: &str) -> io::Result<()> {
        let is_special = |byte| byte == self.delimiter || matches!(byte, b'"' | b'\n' | b'\r' | b'\t');
        let misleads =
            self.is_file && (is_comment(text) || text.starts_with('{') || text.contains([';', ',', '|']));
        if misleads || text.bytes().any(is_special) || text.trim().len() != text.len() {
            write!(out, "\"{}\"", text.replace('"', "\"\""))
        } else {
            out.write_all(text.as_bytes())
        }
    }
}

/// Text that only looks guarded is guarded again, so that [`unguarded`] is an exact inverse.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.len() > 1 && bare.starts_with(['=', '+', '-', '@', '\t', '\r']) && bare.parse::<f64>().is_err()
}

/// A cell as it was before an apostrophe was put in front of it.
#[inline]
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}
