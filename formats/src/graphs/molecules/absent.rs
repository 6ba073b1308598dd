//! Stands in for the formats of molecules in a build without chemistry, so that their files are refused by name and
//! not read as something else.

use std::io;

use super::format::{Format, Read};
use super::writing::{Encoder, Target};
use crate::tables::sample::{Row, Sample};
use crate::{Error, Options};

pub(super) const REFUSAL: &str =
    "molecules and patterns need the Cargo feature `chemistry`, which this build lacks";

const fn refused(names: &'static [&'static str], extensions: &'static [&'static str]) -> Format {
    Format {
        names,
        extensions,
        recognise: |_| false,
        read: Some(Read::File(|_, member, _| Err(Error::in_file(member.place(), REFUSAL)))),
        write: |_| Err(io::Error::other(REFUSAL)),
    }
}

pub(super) const SMILES: Format = refused(&["smiles"], &["smi", "ism", "can", "cxsmiles"]);
pub(super) const SMARTS: Format = refused(&["smarts"], &["sma"]);
pub(super) const SDF: Format = refused(&["sdf"], &["sd", "mol"]);

/// Fails if the options or the header say that a table holds molecules or patterns.
pub(super) fn refuse_table(sample: &Sample, options: &Options) -> Result<(), &'static str> {
    let is_notation =
        |name: &str| ["smiles", "smarts"].iter().any(|notation| name.to_lowercase().contains(notation));
    let is_asked =
        options.smiles.is_some() || options.smarts.is_some() || options.format.is_some_and(is_notation);
    let are_edges = options.format == Some("edges") || options.source.is_some();
    let names_one = |row: &Row| row.cells.iter().any(|cell| is_notation(cell));
    if is_asked || (!are_edges && sample.find_header(names_one).is_some()) { Err(REFUSAL) } else { Ok(()) }
}

pub(super) fn or_table(edges: Box<dyn Encoder>, _: &Target) -> io::Result<Box<dyn Encoder>> {
    Ok(edges)
}
