//! Molecules and SMARTS patterns: in lists, in tables and in SDF. A record that is not valid is set aside.

mod list;
mod notation;
mod sdf;
mod table;
mod table_writer;

use self::notation::Notation;
pub(super) use self::table::{notation_in, read_table, read_text};
pub(super) use self::table_writer::or_table;
use super::format::{Format, Read};

pub(super) const SMILES: Format = Format {
    names: &["smiles"],
    extensions: &["smi", "ism", "can", "cxsmiles"],
    recognise: |_| false,
    read: Some(Read::File(|lines, member, reading| read_text(Notation::Smiles, lines, member, reading))),
    write: |target| list::Writer::create(Notation::Smiles, target),
};

pub(super) const SMARTS: Format = Format {
    names: &["smarts"],
    extensions: &["sma"],
    recognise: |_| false,
    read: Some(Read::File(|lines, member, reading| read_text(Notation::Smarts, lines, member, reading))),
    write: |target| list::Writer::create(Notation::Smarts, target),
};

pub(super) const SDF: Format = Format {
    names: &["sdf"],
    extensions: &["sd", "mol"],
    recognise: |head| head.iter().take(4).any(|line| sdf::is_counts(line)),
    read: Some(Read::File(sdf::read)),
    write: sdf::Writer::create,
};
