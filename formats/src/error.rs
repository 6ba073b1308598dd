//! What can go wrong with a file.

use std::fmt::Display;
use std::io;

use hassedb_graph::{ErrorKind, Interrupted};

/// A file could not be read or written. Displays as `file:line: cause`.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Cause>);

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("{0}")]
    Invalid(String),
    #[error("{place}: {error}")]
    Io { place: String, error: io::Error },
    #[error(transparent)]
    Interrupted(Interrupted),
}

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(Box::new(Cause::Invalid(message.to_string())))
    }

    pub(crate) fn in_file(file: impl Display, cause: impl Display) -> Self {
        Self::new(format_args!("{file}: {cause}"))
    }

    /// Line 0 is the file as a whole.
    pub(crate) fn at(file: impl Display, line: u64, cause: impl Display) -> Self {
        match line {
            0 => Self::in_file(file, cause),
            _ => Self::new(format_args!("{file}:{line}: {cause}")),
        }
    }

    /// An error of ours that travelled inside an [`io::Error`] keeps its own place.
    pub(crate) fn io(place: impl Display, error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self(Box::new(Cause::Io { place: place.to_string(), error })))
    }

    /// Why the work was stopped, if nothing was wrong with the file.
    pub fn interrupted(&self) -> Option<Interrupted> {
        match *self.0 {
            Cause::Interrupted(reason) => Some(reason),
            _ => None,
        }
    }

    /// Whether the program that was reading the output has gone.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(&*self.0, Cause::Io { error, .. } if error.kind() == io::ErrorKind::BrokenPipe)
    }
}

impl From<Interrupted> for Error {
    fn from(reason: Interrupted) -> Self {
        Self(Box::new(Cause::Interrupted(reason)))
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// Text from a file as a message shows it: in backticks, short, and with nothing that steers a terminal.
pub(crate) fn shown(text: &str) -> String {
    const LONGEST: usize = 60;
    let visible = |letter: char| match letter {
        '\t' => ' ',
        _ if letter.is_control() => char::REPLACEMENT_CHARACTER,
        _ => letter,
    };
    let mut letters = text.chars().map(visible);
    let start: String = letters.by_ref().take(LONGEST).collect();
    format!("`{start}{}`", if letters.next().is_some() { "..." } else { "" })
}

/// The first few of some names, for a message.
pub(crate) fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const MOST: usize = 12;
    let mut names = names.into_iter();
    let first: Vec<_> = names.by_ref().take(MOST).map(|name| shown(name.as_ref())).collect();
    match names.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

impl From<Error> for hassedb_graph::Error {
    fn from(error: Error) -> Self {
        match error.interrupted() {
            Some(cause) => cause.into(),
            None if error.is_broken_pipe() => Self::new(ErrorKind::ClosedPipe, error),
            None => Self::new(ErrorKind::File, error),
        }
    }
}
