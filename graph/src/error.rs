//! The one error type that users see.

use std::fmt;
use std::sync::Arc;

use crate::{GraphError, Interrupted, Span};

/// The result of anything that HasseDB does.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kinds of failure that a program may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not a statement.
    Syntax,
    /// The statement names something that does not exist, or asks for something that makes no sense.
    Invalid,
    /// A value has the wrong type or range for what is done with it.
    Value,
    /// A stated limit was passed.
    Limit,
    /// A file could not be imported or exported.
    File,
    /// The reader of the output has gone away.
    ClosedPipe,
    /// Another process holds the database.
    Locked,
    /// The database is of an earlier format, and must be opened for writing once to be upgraded.
    Outdated,
    /// The stored data is damaged.
    Damaged,
    /// The database could not be opened, read or written.
    Storage,
    /// The work was cancelled.
    Cancelled,
    /// The work ran out of time.
    Timeout,
}

/// Where in a script an error lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// Two lines: the text around the place, and carets under it.
    pub excerpt: String,
}

/// What went wrong, where, and often what to do.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    span: Option<Span>,
    location: Option<Location>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error with no place yet.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            span: None,
            location: None,
            source: None,
        }))
    }

    /// An error of a host program's own, which [`source`](std::error::Error::source) gives back.
    pub fn caused_by(kind: ErrorKind, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        let mut error = Self::new(kind, &source);
        error.0.source = Some(Arc::new(source));
        error
    }

    /// An error of kind [`ErrorKind::Invalid`].
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// An error of kind [`ErrorKind::Value`].
    pub fn value(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Value, message)
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The place in the statements, if the error has one.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// Blames a part of the statement, unless a smaller one is blamed already or no part is at fault.
    pub fn at(mut self, span: Span) -> Self {
        if matches!(self.kind(), ErrorKind::Syntax | ErrorKind::Invalid | ErrorKind::Value | ErrorKind::Limit)
        {
            self.0.span.get_or_insert(span);
        }
        self
    }

    /// Restates an error that arose in a stored definition, whose `text` the user's statement does not hold.
    pub fn inside(mut self, definition: &str, text: &str) -> Self {
        if matches!(self.kind(), ErrorKind::Cancelled | ErrorKind::Timeout) {
            return self;
        }
        let part = self
            .0
            .span
            .and_then(|span| text.get(span.start..span.end))
            .map_or(String::new(), |part| format!(", at {part}"));
        self.0.message = format!("in {definition}{part}: {}", self.message());
        (self.0.span, self.0.location) = (None, None);
        self
    }

    /// Works out the [`Self::location`] in the script that the statement came from.
    pub fn locate(mut self, script: &str) -> Self {
        const CONTEXT: usize = 60;
        let Some(span) = self.0.span.take().filter(|span| script.get(span.start..span.end).is_some()) else {
            return self;
        };
        let (before, after) = script.split_at(span.start);
        let head = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let tail = after.split(['\n', '\r']).next().unwrap_or_default();
        let column = head.chars().count();
        let shown = head.chars().skip(column.saturating_sub(CONTEXT)).chain(tail.chars().take(CONTEXT));
        let shown: String = shown.map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
        let width = span.of(script).lines().next().map_or(0, |text| text.chars().count()).clamp(1, CONTEXT);
        let excerpt = format!("  {shown}\n  {}{}", " ".repeat(column.min(CONTEXT)), "^".repeat(width));
        let endings = before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        self.0.location = Some(Location { line: endings + 1, column: column + 1, excerpt });
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.location() {
            Some(Location { line, column, excerpt }) => {
                write!(f, "line {line}, column {column}: {}\n{excerpt}", self.message())
            }
            None => f.write_str(self.message()),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl From<Interrupted> for Error {
    fn from(cause: Interrupted) -> Self {
        let kind = match cause {
            Interrupted::Cancelled => ErrorKind::Cancelled,
            Interrupted::TimedOut(_) => ErrorKind::Timeout,
            Interrupted::OutOfMemory(_) => ErrorKind::Limit,
        };
        Self::new(kind, cause)
    }
}

impl From<GraphError> for Error {
    fn from(error: GraphError) -> Self {
        Self::value(error)
    }
}
