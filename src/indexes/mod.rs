//! The kinds of index. Adding one takes a file and a line here.

pub(crate) mod cliques;
mod dominance;

use std::ops::RangeInclusive;

use hassedb_query::AtomTypes;
use hassedb_storage::Deriver;

/// An index, with the arguments that `CREATE INDEX` takes for it: each one's name, default and range.
pub(crate) struct Kind {
    pub deriver: &'static dyn Deriver,
    pub parameters: &'static [(&'static str, u64, RangeInclusive<u64>)],
}

pub(crate) const KINDS: &[Kind] =
    &[dominance::KIND, Kind { deriver: &AtomTypes, parameters: &[] }, cliques::KIND];
