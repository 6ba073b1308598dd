//! What each graph format provides.

use std::io;

use super::reading::Reading;
use super::writing::{Encoder, Target};
use crate::Error;
use crate::files::{Lines, Member};

/// A way to store graphs.
pub(super) struct Format {
    /// What `format:` calls it and its dialects.
    pub names: &'static [&'static str],
    /// Extensions that mean this format, beside its names.
    pub extensions: &'static [&'static str],
    /// Whether a file that begins with these lines, trimmed and not blank, is in this format.
    pub recognise: fn(&[&str]) -> bool,
    pub read: Option<Read>,
    pub write: fn(&Target) -> io::Result<Box<dyn Encoder>>,
}

#[derive(Clone, Copy)]
pub(super) enum Read {
    /// Reads one file, which is open at its beginning.
    File(fn(Lines, &Member, &mut Reading) -> Result<(), Error>),
    /// Reads several files side by side.
    Set(fn(&[Member], &mut Reading) -> Result<(), Error>),
}

/// The `write` of a format that is only read.
pub(super) fn only_read(target: &Target) -> io::Result<Box<dyn Encoder>> {
    Err(io::Error::other(format!(
        "{} is only read, not written; use .graphml, .jsonl or .csv",
        target.dialect
    )))
}
