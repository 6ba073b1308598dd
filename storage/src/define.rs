//! Definitions in the catalog: indexes, features and procedures.

use std::sync::Arc;

use hassedb_graph::{Column, Monitor, Property};
use serde::{Deserialize, Serialize};

use crate::{Collection, Deriver, Field, Result, Scope, Store, Transaction, codec};

/// A graph property that is computed, and kept up by whoever writes. Storage only records how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feature {
    /// The property's name.
    pub name: String,
    /// The variable that stands for the graph in `expression`.
    pub variable: String,
    /// The text that computes it.
    pub expression: String,
    pub(crate) fitted: Vec<u8>,
    /// Whether a write could not compute it, so that the next one that can must do so for every graph.
    pub is_pending: bool,
}

impl Feature {
    /// A feature with nothing fitted.
    pub fn new(name: &str, variable: &str, expression: &str) -> Self {
        let fitted = codec::encode_column(&Column::default());
        Self {
            name: name.into(),
            variable: variable.into(),
            expression: expression.into(),
            fitted,
            is_pending: false,
        }
    }

    /// What was fitted to the collection when the feature was made.
    pub fn fitted(&self) -> Result<Column> {
        codec::decode_column(&self.fitted)
    }

    /// Records what was fitted.
    pub fn set_fitted(&mut self, values: impl IntoIterator<Item = Property>) {
        self.fitted = codec::encode_column(&values.into_iter().collect());
    }
}

impl Store {
    /// The makers of the derived data that a collection's segments should have, each with its parameters.
    pub fn derivers<'a>(
        &'a self,
        collection: &'a Collection,
    ) -> impl Iterator<Item = (&'a dyn Deriver, &'a [u64])> {
        self.derivers.iter().filter_map(|deriver| {
            let unasked = (deriver.is_automatic() && deriver.applies_to(collection)).then_some(&[][..]);
            let parameters = collection.index(deriver.kind()).or(unasked)?;
            Some((*deriver, parameters))
        })
    }
}

impl Transaction {
    /// Gives a collection derived data of a kind, from now on, or with `None` takes it away.
    pub fn set_index(
        &mut self,
        name: &str,
        deriver: &dyn Deriver,
        parameters: Option<Vec<u64>>,
        monitor: &Monitor,
    ) -> Result<()> {
        let (collection, kind) = (self.collection(name)?, deriver.kind());
        collection.segments.iter_mut().for_each(|entry| _ = Arc::make_mut(entry).derived.remove(kind));
        collection.indexes.remove(kind);
        let Some(parameters) = parameters else { return Ok(()) };
        collection.indexes.insert(kind.to_owned(), parameters.clone());
        (0..collection.segment_count())
            .try_for_each(|position| self.derive(name, position, deriver, &parameters, monitor))
    }

    /// Makes one kind of derived data for a segment, in place of any that it has.
    pub(crate) fn derive(
        &mut self,
        name: &str,
        position: usize,
        deriver: &dyn Deriver,
        parameters: &[u64],
        monitor: &Monitor,
    ) -> Result<()> {
        let segment = self.state.segment(self.state.collection(name)?, position)?;
        let (blocks, model) = (segment.blocks()?, self.state.index_weights(deriver, parameters)?);
        let pages = segment.derive_from(&blocks, segment.census()?, deriver, parameters, &model, monitor)?;
        let file = self.state.disk.write(pages)?;
        let entry = Arc::make_mut(&mut self.collection(name)?.segments[position]);
        entry.derived.insert(deriver.kind().to_owned(), (deriver.version(), file));
        Ok(())
    }

    /// Adds a feature after a collection's others. It has no values yet.
    pub fn add_feature(&mut self, name: &str, feature: Feature) -> Result<()> {
        let collection = self.collection(name)?;
        collection.fields.entry(Field::new(Scope::Graph, &feature.name)).or_default();
        collection.features.push(feature);
        Ok(())
    }

    /// Sets [`Feature::is_pending`].
    pub fn set_pending(&mut self, name: &str, feature: &str, is_pending: bool) -> Result<()> {
        let features = self.collection(name)?.features.iter_mut();
        features.filter(|other| other.name == feature).for_each(|feature| feature.is_pending = is_pending);
        Ok(())
    }

    /// Removes a feature with its values.
    pub fn remove_feature(&mut self, name: &str, feature: &str) -> Result<()> {
        let (collection, field) = (self.collection(name)?, Field::new(Scope::Graph, feature));
        collection.features.retain(|other| other.name != feature);
        collection.fields.remove(&field);
        collection.segments.iter_mut().for_each(|entry| _ = Arc::make_mut(entry).columns.remove(&field));
        Ok(())
    }

    /// Stores the text of a procedure under a name, or with `None` removes it.
    pub fn set_procedure(&mut self, name: &str, text: Option<&str>) {
        let procedures = &mut self.catalog().procedures;
        match text {
            Some(text) => procedures.insert(name.to_lowercase(), text.into()),
            None => procedures.remove(&name.to_lowercase()),
        };
    }
}
