//! Errors on their way between the two languages. `errors.py` defines the exceptions.

use std::error::Error as _;
use std::ffi::CString;

use hassedb::{Error, ErrorKind};
use pyo3::prelude::*;

/// An exception of a class in `hassedb.errors`.
pub(crate) fn exception(class: &str, message: impl ToString) -> PyErr {
    Python::attach(|py| {
        instance(py, class, message.to_string(), None).map_or_else(|it| it, PyErr::from_value)
    })
}

fn instance<'py>(
    py: Python<'py>,
    class: &str,
    message: String,
    place: Option<(usize, usize)>,
) -> PyResult<Bound<'py, PyAny>> {
    let (line, column) = place.unzip();
    py.import("hassedb.errors")?.call_method1(class, (message, line, column))
}

/// Tells the user of something that was merged, missed or left out.
pub(crate) fn warn(py: Python<'_>, message: String) -> PyResult<()> {
    PyErr::warn(py, &py.import("hassedb.errors")?.getattr("Note")?, &CString::new(message)?, 1)
}

/// Carries an exception through the database, for [`Raise`] to raise again.
pub(crate) fn carry(error: PyErr) -> Error {
    Error::caused_by(ErrorKind::Invalid, error)
}

/// Adds a line to what an exception prints.
pub(crate) fn noted(py: Python<'_>, error: PyErr, note: impl std::fmt::Display) -> PyErr {
    _ = error.value(py).call_method1("add_note", (note.to_string(),));
    error
}

fn raise(py: Python<'_>, error: &Error) -> PyErr {
    if let Some(original) = error.source().and_then(|source| source.downcast_ref::<PyErr>()) {
        let original = original.clone_ref(py);
        return match error.location() {
            Some(at) => noted(
                py,
                original,
                format_args!("at line {}, column {}:\n{}", at.line, at.column, at.excerpt),
            ),
            None => original,
        };
    }
    let class = match error.kind() {
        ErrorKind::Syntax => "ParseError",
        ErrorKind::Invalid => "QueryError",
        ErrorKind::Value => "DataError",
        ErrorKind::Limit => "LimitError",
        ErrorKind::File | ErrorKind::ClosedPipe => "FileError",
        ErrorKind::Locked => "LockedError",
        ErrorKind::Damaged => "DamagedError",
        ErrorKind::Outdated => "OutdatedError",
        ErrorKind::Storage => "StorageError",
        ErrorKind::Cancelled => "CancelledError",
        ErrorKind::Timeout => "TimedOutError",
        _ => "Error",
    };
    let place = error.location().map(|at| (at.line, at.column));
    instance(py, class, error.to_string(), place).map_or_else(|it| it, PyErr::from_value)
}

/// Turns the database's errors into exceptions.
pub(crate) trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T, E: Into<Error>> Raise<T> for Result<T, E> {
    #[inline]
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| Python::attach(|py| raise(py, &error.into())))
    }
}
