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
        let collections = old.collections.into_iter().map(|(name, old)| (name, Arc::new(old.into())));
        Self { collections: collections.collect(), procedures: old.procedures, models: old.models }
    }
}

impl From<Collection> for catalog::Collection {
    fn from(old: Collection) -> Self {
        // Some functions now give other values, so every feature is computed again.
        let feature = |(name, variable, expression, fitted)| Feature {
            name,
            variable,
            expression,
            fitted,
            is_pending: true,
        };
        Self {
            next_id: old.next_id,
            fields: old.fields,
            segments: old.segments,
            sources: old.sources,
            rejects: old.rejects,
            indexes: old.indexes.into_iter().map(index).collect(),
            features: old.features.into_iter().map(feature).collect(),
            ..Self::new(&old.name, old.directed)
        }
    }
}

/// Every argument was a number. The one argument of an order embedding was the token of its model.
fn index((kind, numbers): (String, Vec<u64>)) -> (String, IndexDefinition) {
    let argument = if kind == "order_embedding" { Argument::Model } else { Argument::Integer };
    (kind.clone(), IndexDefinition { kind, arguments: numbers.into_iter().map(argument).collect() })
}
