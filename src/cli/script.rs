//! Runs a script as it arrives: each statement at its `;`, and each of the shell's commands at the end of its line.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use super::commands::{command_in, obey};
use super::connection::{Connection, IS_WAITING};
use super::terminal;
use crate::language::{Token, tokens};
use crate::{Error, ErrorKind, Result};

/// How deep scripts may `.read` one another.
const MAX_NESTING: usize = 16;

/// An error in words, with its place in the whole script.
pub struct Failure {
    pub kind: ErrorKind,
    pub report: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { kind: error.kind(), report: format!("error: {error}") }
    }
}

impl Failure {
    pub fn tell(&self) {
        terminal::tell(&self.report);
    }
}

/// The text that has not run yet.
struct Pending<'a> {
    file: Option<&'a Path>,
    text: String,
    /// No statement ends before this byte, at which a token starts.
    scanned: usize,
    /// The lines of the script before the text, and the characters before it on its first line.
    lines: usize,
    column: usize,
}

impl Pending<'_> {
    /// Whether the text ends with a `;` that is no part of a quote or a comment.
    fn is_complete(&mut self) -> bool {
        let Some((_, last)) = tokens(&self.text, self.scanned).last() else { return false };
        self.scanned = last.start;
        last.of(&self.text) == ";"
    }

    /// The text from its first token that is no comment, if there is one.
    fn start(&self) -> Option<&str> {
        tokens(&self.text, 0)
            .find(|(token, _)| *token != Token::Comment)
            .map(|(_, span)| &self.text[span.start..])
    }

    fn clear(&mut self) {
        let endings = self.text.matches(['\n', '\r']).count() - self.text.matches("\r\n").count();
        let last_line = self.text.rsplit(['\n', '\r']).next().unwrap_or_default();
        self.column = last_line.chars().count() + if endings == 0 { self.column } else { 0 };
        self.lines += endings;
        self.text.clear();
        self.scanned = 0;
    }

    fn place(&self, error: Error) -> Failure {
        let Some(at) = error.location() else { return error.into() };
        let (line, column) = (self.lines + at.line, at.column + if at.line == 1 { self.column } else { 0 });
        let place = match self.file {
            Some(file) => format!("{}:{line}:{column}", file.display()),
            None => format!("line {line}, column {column}"),
        };
        Failure { kind: error.kind(), report: format!("error: {place}: {}\n{}", error.message(), at.excerpt) }
    }
}

/// Notes that it is being waited for.
struct StandardInput;

impl Read for StandardInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        IS_WAITING.store(true, Relaxed);
        let count = io::stdin().read(buffer);
        IS_WAITING.store(false, Relaxed);
        count
    }
}

/// Appends the text up to the next `;` or the end of the line, whichever comes first. Says whether there was any.
fn read_piece(input: &mut impl BufRead, text: &mut String) -> io::Result<bool> {
    let mut piece = Vec::new();
    while !matches!(piece.last(), Some(b';' | b'\n')) {
        let available = match input.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Ok([]) => break,
            available => available?,
        };
        let end =
            available.iter().position(|byte| b";\n".contains(byte)).map_or(available.len(), |last| last + 1);
        piece.extend_from_slice(&available[..end]);
        input.consume(end);
    }
    *text += str::from_utf8(&piece).map_err(|_| io::Error::other("the text is not valid UTF-8"))?;
    Ok(!piece.is_empty())
}

fn unreadable(file: Option<&Path>, error: io::Error) -> Error {
    let name = file.unwrap_or(Path::new("standard input")).display();
    Error::new(ErrorKind::File, format!("{name}: {error}"))
}

/// Runs a file, or standard input, up to its first failure.
pub fn run_file(file: Option<&Path>, connection: &mut Connection) -> Result<(), Failure> {
    let bytes: Box<dyn Read> = match file {
        Some(path) => Box::new(std::fs::File::open(path).map_err(|error| unreadable(file, error))?),
        None => Box::new(StandardInput),
    };
    if connection.nesting == MAX_NESTING {
        return Err(
            Error::new(ErrorKind::Limit, format!("scripts may read one another {MAX_NESTING} deep")).into()
        );
    }
    connection.nesting += 1;
    let result = run(BufReader::new(encoding_rs_io::DecodeReaderBytes::new(bytes)), file, connection);
    connection.nesting -= 1;
    result
}

/// Runs statements and commands up to the first failure, or to `quit`.
pub fn run(mut input: impl BufRead, file: Option<&Path>, connection: &mut Connection) -> Result<(), Failure> {
    let mut pending = Pending { file, text: String::new(), scanned: 0, lines: 0, column: 0 };
    let mut is_statement = false;
    while !connection.has_quit {
        let has_ended =
            !read_piece(&mut input, &mut pending.text).map_err(|error| unreadable(file, error))?;
        let is_whole_line = has_ended || pending.text.ends_with('\n');
        let start = if is_statement { Some("") } else { pending.start() };
        match start.map(|start| (start.starts_with('.'), command_in(start))) {
            Some((has_dot, Some((command, argument)))) if is_whole_line || !has_dot => {
                obey(command, argument, connection)?;
                pending.clear();
            }
            Some((_, None)) => {
                let is_complete = has_ended || pending.text.ends_with(';') && pending.is_complete();
                is_statement = !is_complete;
                if is_complete {
                    connection.run(&pending.text).map_err(|error| pending.place(error))?;
                    pending.clear();
                }
            }
            None if is_whole_line => pending.clear(),
            _ => {}
        }
        if has_ended {
            break;
        }
    }
    Ok(())
}
