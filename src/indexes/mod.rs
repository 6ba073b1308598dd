//! The kinds of index. Adding one takes a file and a line here.

pub(crate) mod cliques;
mod dominance;
mod nodes;
pub(crate) mod order;

use std::ops::RangeInclusive;

use hassedb_query::AtomTypes;
use hassedb_storage::{Deriver, Error};

/// An index, with the arguments that `CREATE INDEX` takes for it: each one's name, default and range.
pub(crate) struct Kind {
    pub deriver: &'static dyn Deriver,
    pub parameters: &'static [(&'static str, u64, RangeInclusive<u64>)],
}

pub(crate) const KINDS: &[Kind] = &[
    dominance::KIND,
    Kind { deriver: &AtomTypes, parameters: &[] },
    cliques::KIND,
    nodes::KIND,
    order::KIND,
];

fn refusal(error: hassedb_containment::Error) -> Error {
    match error {
        hassedb_containment::Error::Interrupted(cause) => cause.into(),
        hassedb_containment::Error::TooLarge(problem) => Error::Limit(problem),
        other => Error::Damaged(other.to_string()),
    }
}
