//! Numbered lines of text, and the words on them.

use std::fmt::Display;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use hassedb_graph::Monitor;

use super::expansion::Bomb;
use crate::Error;
use crate::error::shown;

/// The most bytes of one line, one quoted cell or one JSON document.
pub(crate) const MAX_LINE: usize = 256 << 20;
const NUL: &str = "there is a NUL byte: the file is damaged, is not text, or is UTF-16 with no byte-order mark; save it as UTF-8";
const NOT_UTF_8: &str = "this is not UTF-8 text; name its encoding, as in `encoding: 'windows-1252'`";
/// So many digits always fit an `i64`.
const MAX_DIGITS: usize = 18;
const CHUNK: usize = 128 << 10;

/// A cursor over lines that end in LF, CRLF or CR. Text is checked a chunk of whole lines at a time.
pub(crate) struct Lines {
    bytes: Box<dyn Read>,
    /// What the bytes are decoded from, if that is not UTF-8.
    encoding: Option<&'static Encoding>,
    place: String,
    monitor: Monitor,
    chunk: String,
    is_last_chunk: bool,
    /// What was read past the chunk's last line.
    carried: Vec<u8>,
    line: Range<usize>,
    next: usize,
    number: u64,
}

impl Lines {
    pub fn new(
        bytes: Box<dyn Read>,
        encoding: Option<&'static Encoding>,
        place: String,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let encoding = encoding.filter(|&encoding| encoding != UTF_8);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding).bom_override(true).utf8_passthru(encoding.is_none()).strip_bom(true);
        let bytes = Box::new(decoder.build(bytes));
        let (chunk, carried, monitor) = (String::new(), Vec::new(), monitor.clone());
        let mut lines = Self {
            bytes,
            encoding,
            place,
            monitor,
            chunk,
            is_last_chunk: false,
            carried,
            line: 0..0,
            next: 0,
            number: 0,
        };
        lines.refill().map(|_| lines)
    }

    /// Moves to the next line, if there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Error> {
        if self.next == self.chunk.len() && !self.refill()? {
            return Ok(false);
        }
        let rest = &self.chunk.as_bytes()[self.next..];
        let (length, ending) = first_line(rest);
        self.line = self.next..self.next + length;
        self.next += length + ending;
        self.number += 1;
        Ok(true)
    }

    /// Moves to the next line that is not blank, if there is one.
    #[inline]
    pub fn advance_to_text(&mut self) -> Result<bool, Error> {
        while self.advance()? {
            if !self.line().trim_ascii_start().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the next line that is not blank, which should hold `what`.
    pub fn expect(&mut self, what: impl Display) -> Result<(), Error> {
        if self.advance_to_text()? {
            return Ok(());
        }
        Err(self.error(format!("the file ends before {what}; is it cut short?")))
    }

    /// Moves to the next line that is not blank, which should hold a number alone.
    pub fn count(&mut self, what: &str) -> Result<u64, Error> {
        self.expect(what)?;
        whole_number(self.words().rest()).ok_or_else(|| self.unexpected(what))
    }

    /// Passes over the next lines for as long as each is exactly two plain numbers around a delimiter, where
    /// a space also stands for a tab. It may stop early. Large edge lists are nothing but such lines.
    #[inline]
    pub fn take_number_pairs(&mut self, delimiter: u8, mut visit: impl FnMut([u64; 2])) {
        let is_delimiter = |byte: u8| byte == delimiter || delimiter == b' ' && byte == b'\t';
        let mut rest = &self.chunk.as_bytes()[self.next..];
        while let Some((first, [between, after @ ..])) = leading_number(rest)
            && is_delimiter(*between)
            && let Some((second, [b'\n', after @ ..] | [b'\r', b'\n', after @ ..])) = leading_number(after)
        {
            visit([first, second]);
            self.number += 1;
            rest = after;
        }
        self.next = self.chunk.len() - rest.len();
        self.line = self.next..self.next;
    }

    /// The current line, without its ending.
    #[inline]
    pub fn line(&self) -> &str {
        &self.chunk[self.line.clone()]
    }

    /// The current line, with its ending.
    pub fn whole_line(&self) -> &str {
        &self.chunk[self.line.start..self.next]
    }

    #[inline]
    pub fn words(&self) -> Words<'_> {
        Words(self.line())
    }

    /// Some of the lines to come, for telling formats apart.
    pub fn ahead(&self) -> impl Iterator<Item = &str> {
        let mut rest = &self.chunk[self.next..];
        std::iter::from_fn(move || {
            let (length, ending) = first_line(rest.as_bytes());
            let line = (!rest.is_empty()).then(|| &rest[..length]);
            rest = &rest[length + ending..];
            line
        })
    }

    /// Whether [`Self::ahead`] reaches the end of the file.
    pub fn is_all_ahead(&self) -> bool {
        self.is_last_chunk
    }

    /// The number of the current line, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// What messages call the file.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// A remark on the current line.
    pub fn note(&self, remark: impl Display) -> String {
        self.error(remark).to_string()
    }

    /// The remark that the current line is passed over.
    pub fn title_note(&self) -> String {
        self.note(format!("skipped the title {}", shown(self.line().trim())))
    }

    #[cold]
    pub fn error(&self, cause: impl Display) -> Error {
        Error::at(&self.place, self.number.max(1), cause)
    }

    /// The error for a line that is not `what`.
    #[cold]
    pub fn unexpected(&self, what: impl Display) -> Error {
        self.error(format!("expected {what}, found {}", shown(self.line().trim())))
    }

    /// Replaces the chunk; false at the end of the file.
    #[inline(never)]
    fn refill(&mut self) -> Result<bool, Error> {
        let mut bytes = std::mem::take(&mut self.chunk).into_bytes();
        bytes.clear();
        bytes.append(&mut self.carried);
        (self.line, self.next) = (0..0, 0);
        loop {
            self.monitor.check()?;
            let searched = bytes.len().saturating_sub(1);
            bytes.reserve(CHUNK);
            let read = self.bytes.by_ref().take(CHUNK as u64).read_to_end(&mut bytes);
            if read.map_err(|error| self.unreadable(&bytes, error))? < CHUNK {
                self.is_last_chunk = true;
                break;
            }
            // A CR at the very end may be half of a CRLF.
            let settled = bytes.strip_suffix(b"\r").unwrap_or(&bytes);
            if let Some(last) = memchr::memrchr2(b'\n', b'\r', &settled[searched..]) {
                self.carried.extend(bytes.drain(searched + last + 1..));
                break;
            }
            if bytes.len() >= MAX_LINE {
                return Err(self.error_after(&[], format!("the line is longer than {} MiB", MAX_LINE >> 20)));
            }
        }
        if let Some(at) = memchr::memchr(0, &bytes) {
            return Err(self.error_after(&bytes[..at], NUL));
        }
        // The decoder puts this character for bytes that mean nothing.
        if let Some(encoding) = self.encoding
            && let Some(at) = memchr::memmem::find(&bytes, "\u{fffd}".as_bytes())
        {
            let cause = format!("this is not {} text; give the right `encoding:`", encoding.name());
            return Err(self.error_after(&bytes[..at], cause));
        }
        self.chunk = String::from_utf8(bytes).map_err(|error| {
            let passed = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            self.error_after(passed, NOT_UTF_8)
        })?;
        Ok(!self.chunk.is_empty())
    }

    /// An error on the line that follows the `passed` bytes of a new chunk.
    fn error_after(&self, mut passed: &[u8], cause: impl Display) -> Error {
        let mut number = self.number + 1;
        while let (length, ending @ 1..) = first_line(passed) {
            passed = &passed[length + ending..];
            number += 1;
        }
        Error::at(&self.place, number, cause)
    }

    fn unreadable(&self, passed: &[u8], error: io::Error) -> Error {
        match error.kind() {
            ErrorKind::UnexpectedEof => self.error_after(passed, "the compressed data is cut short"),
            _ if error.raw_os_error().is_some() || Bomb::is(&error) => Error::io(&self.place, error),
            _ => self.error_after(passed, format!("the compressed data is damaged ({error})")),
        }
    }
}

/// The lengths of the first line and of its ending.
#[inline]
fn first_line(bytes: &[u8]) -> (usize, usize) {
    match memchr::memchr2(b'\n', b'\r', bytes) {
        Some(length) => (length, 1 + usize::from(bytes[length..].starts_with(b"\r\n"))),
        None => (bytes.len(), 0),
    }
}

/// The words of a line, between spaces and tabs.
#[derive(Clone, Debug)]
pub(crate) struct Words<'a>(pub &'a str);

impl<'a> Words<'a> {
    /// All that is left, trimmed.
    #[inline]
    pub fn rest(&self) -> &'a str {
        self.0.trim_ascii()
    }

    /// The next word, if it is a whole number.
    #[inline]
    pub fn number(&mut self) -> Option<u64> {
        whole_number(self.next()?)
    }
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let text = self.0.trim_ascii_start();
        let length = text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len());
        let word;
        (word, self.0) = text.split_at(length);
        (length > 0).then_some(word)
    }
}

/// The number at the start of some bytes, if it has no leading zero, and what follows its first digits.
#[inline]
pub(crate) fn leading_number(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (mut value, mut length) = (0, 0);
    while let Some(digit) = bytes.get(length).filter(|byte| byte.is_ascii_digit() && length < MAX_DIGITS) {
        value = value * 10 + u64::from(digit - b'0');
        length += 1;
    }
    (length == 1 || length > 1 && bytes[0] != b'0').then(|| (value, &bytes[length..]))
}

/// The value of a run of digits.
#[inline]
pub(crate) fn whole_number(text: &str) -> Option<u64> {
    if text.is_empty() || text.len() > MAX_DIGITS {
        return None;
    }
    text.bytes().try_fold(0, |value, byte| byte.is_ascii_digit().then(|| value * 10 + u64::from(byte - b'0')))
}

/// Whether a line, or its first word, begins with one of the usual marks of a comment.
#[inline]
pub(crate) fn is_comment(line: &str) -> bool {
    matches!(line.as_bytes(), [b'#' | b'%', ..] | [b'/', b'/', ..])
}
