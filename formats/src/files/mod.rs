//! From paths to lines of text and back: globs, archives, compression and safe replacement.

mod destination;
mod expansion;
mod input;
mod lines;
mod member;
mod spool;

use std::path::Path;

pub(crate) use destination::Destination;
pub(crate) use expansion::Expansion;
pub use input::{Input, inputs};
pub(crate) use input::{TU_PARTS, tu_part};
pub(crate) use lines::{Lines, MAX_LINE, Words, is_comment, leading_number, whole_number};
pub(crate) use member::Member;
pub(crate) use spool::{RowSpool, Spool};

/// A name without the ending that says how it is compressed.
pub(crate) fn uncompressed_name(name: &str) -> &str {
    let is_compression = |ending: &str| ["gz", "zst", "zip"].iter().any(|it| it.eq_ignore_ascii_case(ending));
    name.rsplit_once('.').filter(|(_, ending)| is_compression(ending)).map_or(name, |(stem, _)| stem)
}

/// The extension that names the format, in lower case: `csv` for `Edges.CSV.gz`.
pub(crate) fn extension(path: impl AsRef<Path>) -> String {
    let name = path.as_ref().to_string_lossy();
    Path::new(uncompressed_name(&name)).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
