//! The graph formats, and how one is chosen for a file.

mod draft;
mod edges;
mod gfu;
mod gin;
mod graph6;
mod graphml;
mod gspan;
mod molecules;
mod node_link;
mod reading;
mod svg;
mod tu;
mod writing;
mod xml;

use std::io;

pub use reading::{ReadSummary, Rejected, read_graphs};
pub use writing::{GraphWriter, Marks, Output, output_kind};

use self::reading::Reading;
use self::writing::{Encoder, Target};
pub(crate) use self::xml::Escaped;
use crate::Error;
use crate::files::{Lines, Member};

/// In the order in which they are tried on a file's content.
const FORMATS: &[Format] = &[
    graphml::FORMAT,
    node_link::FORMAT,
    molecules::SDF,
    molecules::SMILES,
    molecules::SMARTS,
    gspan::FORMAT,
    gfu::FORMAT,
    gin::FORMAT,
    graph6::FORMAT,
    tu::FORMAT,
    svg::FORMAT,
    edges::FORMAT,
];

/// A way to store graphs.
struct Format {
    /// What `format:` calls it and its dialects.
    names: &'static [&'static str],
    /// Extensions that mean this format, beside its names.
    extensions: &'static [&'static str],
    /// Whether a file that begins with these lines, trimmed and not blank, is in this format.
    recognise: fn(&[&str]) -> bool,
    read: Option<Read>,
    write: fn(&Target) -> io::Result<Box<dyn Encoder>>,
}

#[derive(Clone, Copy)]
enum Read {
    /// Reads one file, which is open at its beginning.
    File(fn(Lines, &Member, &mut Reading) -> Result<(), Error>),
    /// Reads several files side by side.
    Set(fn(&[Member], &mut Reading) -> Result<(), Error>),
}

pub(crate) fn format_names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().flat_map(|format| format.names).copied()
}

/// The format with this name or extension.
fn format_called(word: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.names.contains(&word) || format.extensions.contains(&word))
}
