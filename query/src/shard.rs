//! One database's place among several that together hold some collections.

use std::ops::Range;

use hassedb_graph::GraphId;

use crate::{Context, Error, Value};

/// The ids of a shard's graphs start at its number times this.
pub const IDS_PER_SHARD: u64 = 1_000_000_000_000;

/// What a statement must know to run in one shard of several.
#[derive(Clone, Debug)]
pub struct Shard {
    /// Its position among them.
    pub number: usize,
    /// How many there are.
    pub count: usize,
    /// The collections that each shard holds whole. Every other is divided among them.
    pub replicated: Vec<String>,
    /// The merged values of the statement's subqueries and fits over all shards, as far as they are known.
    pub settled: Vec<Value>,
}

impl Shard {
    /// Whether it holds only a part of a collection.
    pub fn divides(&self, collection: &str) -> bool {
        !self.replicated.iter().any(|name| name == collection)
    }

    /// The ids that its part of a collection may use.
    pub fn ids(&self) -> Range<u64> {
        let first = self.number as u64 * IDS_PER_SHARD;
        first..first + IDS_PER_SHARD
    }
}

impl<'a> Context<'a> {
    /// This database's place, if it holds only a part of the collection.
    pub fn shard_of(self, collection: &str) -> Option<&'a Shard> {
        self.shard.filter(|shard| shard.divides(collection))
    }

    pub(crate) fn is_sharded(self, collection: &str) -> bool {
        self.shard_of(collection).is_some()
    }

    /// The lowest id that a new graph of the collection may get.
    pub fn first_id(self, collection: &str) -> GraphId {
        GraphId(self.shard_of(collection).map_or(0, |shard| shard.ids().start))
    }
}

/// The refusal of a statement whose answer cannot be put together from the shards' answers.
pub fn unsplittable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("this cannot be split among shards: {cause}"))
}
