//! Reads the catalog of format 1, which release 0.1.0 wrote. Its files are valid in format 2 as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;

use crate::catalog::{self, SegmentEntry};
use crate::disk::File;
use crate::{Argument, Feature, Field, IndexDefinition, Model};

#[derive(Deserialize)]
pub(crate) struct Catalog {
    collections: BTreeMap<String, Collection>,
    procedures: BTreeMap<String, Arc<str>>,
    models: BTreeMap<String, Model>,
}

#[derive(Deserialize)]
struct Collection {
    name: Arc<str>,
    directed: bool,
    next_id: u64,
    fields: BTreeMap<Field, BTreeSet<String>>,
    segments: Vec<Arc<SegmentEntry>>,
    sources: Option<Arc<File>>,
    rejects: Vec<Arc<File>>,
    indexes: BTreeMap<String, Vec<u64>>,
    /// Each with its name, variable, expression and fitted values.
    features: Vec<(String, String, String, Vec<u8>)>,
}

impl From<Catalog> for catalog::Catalog {
    fn from(old: Catalog) -> Self {
        let collections = old
            .collections
            .into_values()
            .zip(1..)
            .map(|(old, slot)| (old.name.clone(), Arc::new(old.upgraded(slot))));
        Self { collections: collections.collect(), procedures: old.procedures, models: old.models }
    }
}

impl Collection {
    fn upgraded(self, slot: u32) -> catalog::Collection {
        // Some functions now give other values, so every feature is computed again.
        let feature = |(name, variable, expression, fitted)| Feature {
            name,
            variable,
            expression,
            fitted,
            is_pending: true,
        };
        catalog::Collection {
            next_id: self.next_id,
            fields: self.fields,
            segments: self.segments,
            sources: self.sources,
            rejects: self.rejects,
            indexes: self.indexes.into_iter().map(index).collect(),
            features: self.features.into_iter().map(feature).collect(),
            ..catalog::Collection::new(&self.name, slot, self.directed)
        }
    }
}

/// Every argument was a number. The one argument of an order embedding was the token of its model.
fn index((kind, numbers): (String, Vec<u64>)) -> (String, IndexDefinition) {
    let argument = if kind == "order_embedding" { Argument::Model } else { Argument::Integer };
    (kind.clone(), IndexDefinition { kind, arguments: numbers.into_iter().map(argument).collect() })
}
