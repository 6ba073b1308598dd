//! JSON objects one after another: a line each, pretty-printed, or in one array.

use std::fmt::Display;

use hassedb_graph::{Column, Fill};
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::inference::Kind;
use super::table::Table;
use super::values::{property, text};
use crate::Error;
use crate::files::{Lines, MAX_LINE, is_comment};

/// What Python writes for numbers that JSON lacks, and what we write.
const NON_FINITE: [(&str, &str); 3] =
    [("NaN", "\"nan\""), ("Infinity", "\"inf\""), ("-Infinity", "\"-inf\"")];

/// A cursor that finds where each object ends, and leaves the parsing to `serde_json`.
pub(crate) struct Objects {
    pub lines: Lines,
    /// How much of the current line is used up.
    used: usize,
    in_array: bool,
    text: String,
    first_line: u64,
}

impl Objects {
    pub fn new(lines: Lines) -> Self {
        Self { lines, used: 0, in_array: false, text: String::new(), first_line: 0 }
    }

    /// Moves to the next object, if there is one.
    pub fn advance(&mut self) -> Result<bool, Error> {
        if !self.find_start()? {
            return Ok(false);
        }
        self.text.clear();
        self.first_line = self.lines.number();
        let mut depth = 0;
        loop {
            self.used += copy_object(&self.lines.line()[self.used..], &mut depth, &mut self.text);
            if depth == 0 {
                return Ok(true);
            }
            if self.text.len() > MAX_LINE {
                let limit = MAX_LINE >> 20;
                return Err(
                    self.error(&self.text, format!("the object is never closed, or is over {limit} MiB"))
                );
            }
            self.text.push('\n');
            if !self.next_line()? {
                return self.parse(&self.text, serde_json::from_str::<Value>).map(|_| false);
            }
        }
    }

    fn find_start(&mut self) -> Result<bool, Error> {
        loop {
            match self.lines.line().as_bytes().get(self.used).copied() {
                Some(b'{') => return Ok(true),
                Some(b'[') if !self.in_array => self.in_array = true,
                Some(b']') if self.in_array => self.in_array = false,
                Some(b' ' | b'\t' | b',') => {}
                Some(_) if is_comment(&self.lines.line()[self.used..]) => {
                    self.used = self.lines.line().len();
                    continue;
                }
                Some(_) => return Err(self.lines.unexpected("a JSON object, which begins with `{`")),
                None if self.next_line()? => continue,
                None if self.in_array => {
                    return Err(self.lines.error("the array is never closed; is the file cut short?"));
                }
                None => return Ok(false),
            }
            self.used += 1;
        }
    }

    fn next_line(&mut self) -> Result<bool, Error> {
        self.used = 0;
        self.lines.advance()
    }

    /// The current object.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line on which a slice of [`Self::text`] begins.
    fn line_of(&self, part: &str) -> u64 {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.first_line + memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count() as u64
    }

    /// An error in a slice of [`Self::text`].
    pub fn error(&self, part: &str, cause: impl Display) -> Error {
        Error::at(self.lines.place(), self.line_of(part), cause)
    }

    /// Parses a slice of [`Self::text`].
    pub fn parse<'a, T>(
        &self,
        part: &'a str,
        parser: fn(&'a str) -> serde_json::Result<T>,
    ) -> Result<T, Error> {
        parser(part.trim_end()).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            let line = self.line_of(part) + error.line().saturating_sub(1) as u64;
            let advice = if error.is_eof() { "; is the file cut short?" } else { "" };
            Error::at(self.lines.place(), line, format!("invalid JSON: {cause}{advice}"))
        })
    }
}

/// Copies a line up to where `depth` returns to zero, and returns the length used.
fn copy_object(line: &str, depth: &mut usize, out: &mut String) -> usize {
    let bytes = line.as_bytes();
    let (mut copied, mut at, mut in_string) = (0, 0, false);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => at = bytes.len().min(at + 1),
            _ if in_string => {}
            b'{' => *depth += 1,
            b'}' => *depth -= 1,
            b'N' | b'I' | b'-' => {
                if let Some((bare, quoted)) =
                    NON_FINITE.iter().find(|(bare, _)| line[at - 1..].starts_with(bare))
                {
                    out.extend([&line[copied..at - 1], quoted]);
                    at += bare.len() - 1;
                    copied = at;
                }
            }
            _ => {}
        }
        if *depth == 0 {
            break;
        }
    }
    out.push_str(&line[copied..at]);
    at
}

/// Reads objects as rows. `is_exact` tells the columns that are kept as text.
pub(super) fn read(lines: Lines, is_exact: &dyn Fn(&str) -> bool) -> Result<Table, Error> {
    let mut objects = Objects::new(lines);
    let mut columns: IndexMap<String, (bool, Column)> = IndexMap::new();
    let (mut lines, mut fill) = (Vec::new(), Fill::default());
    while objects.advance()? {
        for (name, value) in objects.parse(objects.text(), serde_json::from_str::<Map<_, _>>)? {
            fill.add(1, lines.len(), columns.len()).map_err(|cause| objects.error(objects.text(), cause))?;
            let (exact, column) =
                columns.entry(name).or_insert_with_key(|name| (is_exact(name), Column::default()));
            let value = if *exact { Kind::Text.parse(&text(value)) } else { property(value) };
            column.set(lines.len(), value);
        }
        lines.push(objects.first_line);
    }
    let columns = columns.into_iter().map(|(name, (_, column))| (name, column)).collect();
    Ok(Table { columns, lines, ..Table::default() })
}

/// Whether a file with this first line, which is not blank, holds JSON objects.
pub(crate) fn is_json(line: &str) -> bool {
    let line = line.trim();
    let inside = line.strip_prefix('[').map_or(line, str::trim_start);
    inside.is_empty()
        || inside.strip_prefix('{').is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with('"'))
}
