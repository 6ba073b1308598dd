//! A cursor over the characters of a file, for formats in which a line ending is only a space.

use crate::Error;
use crate::error::shown;
use crate::files::{Lines, MAX_LINE};

/// How deep brackets may nest.
pub(super) const MAX_DEPTH: usize = 128;

pub(super) struct Scanner {
    pub lines: Lines,
    /// How much of the current line is used up.
    used: usize,
}

impl Scanner {
    pub fn new(lines: Lines) -> Self {
        Self { lines, used: 0 }
    }

    /// What is left of the current line, with its ending.
    pub fn rest(&self) -> &str {
        &self.lines.whole_line()[self.used..]
    }

    /// Moves on to the next line if this one is used up; false at the end of the file.
    fn fill(&mut self) -> Result<bool, Error> {
        if !self.rest().is_empty() {
            return Ok(true);
        }
        self.used = 0;
        self.lines.advance()
    }

    /// Passes over spaces and the comments that run to the end of a line. Returns the next character, if any.
    pub fn peek(&mut self, comment_marks: &[&str]) -> Result<Option<char>, Error> {
        while self.fill()? {
            self.used += self.rest().len() - self.rest().trim_start().len();
            if comment_marks.iter().any(|mark| self.rest().starts_with(mark)) {
                self.used += self.rest().len();
            } else if let Some(next) = self.rest().chars().next() {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }

    /// Passes over some text if it comes next.
    pub fn take(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        if is_next {
            self.used += text.len();
        }
        is_next
    }

    /// Takes characters of the current line for as long as they pass a test.
    pub fn take_while(&mut self, mut test: impl FnMut(char) -> bool) -> String {
        let rest = self.rest();
        let taken = rest[..rest.find(|letter| !test(letter)).unwrap_or(rest.len())].to_owned();
        self.used += taken.len();
        taken
    }

    /// Takes the text before the one-byte mark that closes `what`, on whichever line, and passes over that mark.
    pub fn take_until(&mut self, what: &str, mut closes: impl FnMut(char) -> bool) -> Result<String, Error> {
        let (mut text, line) = (String::new(), self.lines.number());
        while self.fill()? && text.len() <= MAX_LINE {
            text += &self.take_while(|letter| !closes(letter));
            if !self.rest().is_empty() {
                self.used += 1;
                return Ok(text);
            }
        }
        Err(Error::at(self.lines.place(), line, format!("{what} opens here and is never closed")))
    }

    /// The error for text that is not `what`.
    pub fn unexpected(&self, what: &str) -> Error {
        match self.rest().trim() {
            "" => self.lines.error(format!("the file ends before {what}; is it cut short?")),
            rest => self.lines.error(format!("expected {what}, found {}", shown(rest))),
        }
    }
}
