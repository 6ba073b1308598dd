//! Definitions in the catalog: indexes, features and procedures.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use hassedb_graph::{Column, Monitor, Property};
use serde::{Deserialize, Serialize};

use crate::{Collection, Derivation, Deriver, Field, Result, Scope, Store, Transaction, codec};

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

/// The value of one parameter of an index.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    /// A number.
    Integer(u64),
    /// The [token](crate::Model::token) of a model.
    Model(u64),
    /// A property that the index reads.
    Property(Field),
}

impl Argument {
    /// The number, if it is one.
    pub fn integer(&self) -> Option<u64> {
        if let Self::Integer(number) = self { Some(*number) } else { None }
    }

    /// The token, if it is a model.
    pub fn model(&self) -> Option<u64> {
        if let Self::Model(token) = self { Some(*token) } else { None }
    }

    /// The field, if it is a property.
    pub fn property(&self) -> Option<&Field> {
        if let Self::Property(field) = self { Some(field) } else { None }
    }
}

/// An index that was asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IndexDefinition {
    /// The [kind](Deriver::kind) of its maker.
    pub kind: String,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
}

impl IndexDefinition {
    /// What tells it from the collection's other indexes: its kind, and the properties that it names.
    pub fn name(&self) -> String {
        let names = self.arguments.iter().filter_map(|argument| argument.property()?.name.as_deref());
        names.fold(self.kind.clone(), |name, property| format!("{name}({property})"))
    }
}

impl Collection {
    /// The indexes that were asked for, by name.
    pub fn indexes(&self) -> &BTreeMap<String, IndexDefinition> {
        &self.indexes
    }

    /// The name and the arguments of each of its indexes that has this maker.
    pub fn indexes_of<'a>(
        &'a self,
        deriver: &dyn Deriver,
    ) -> impl Iterator<Item = (&'a str, &'a [Argument])> + use<'a> {
        let kind = deriver.kind();
        let automatic = (deriver.is_automatic() && deriver.applies_to(self)).then_some((kind, &[][..]));
        let defined = self.indexes.iter().filter(move |(_, index)| index.kind == kind);
        automatic.into_iter().chain(defined.map(|(name, index)| (name.as_str(), &index.arguments[..])))
    }
}

impl Store {
    /// Has a kind of derived data made from now on, in place of any other maker of that kind.
    pub fn add_deriver(&self, deriver: Arc<dyn Deriver>) {
        let mut derivers = self.derivers.write().unwrap_or_else(PoisonError::into_inner);
        derivers.retain(|other| other.kind() != deriver.kind());
        derivers.push(deriver);
    }

    /// The derived data that a collection's segments should have, of the kinds that this store can make.
    pub fn derivations(&self, collection: &Collection) -> Vec<Derivation> {
        let mut derivations = Vec::new();
        for deriver in self.derivers.read().unwrap_or_else(PoisonError::into_inner).iter() {
            for (name, arguments) in collection.indexes_of(&**deriver) {
                let deriver = deriver.clone();
                derivations.push(Derivation {
                    name: name.to_owned(),
                    deriver,
                    arguments: arguments.to_vec(),
                });
            }
        }
        derivations
    }
}

impl Transaction {
    /// Gives a collection an index, from now on.
    pub fn add_index(&mut self, name: &str, index: IndexDefinition, monitor: &Monitor) -> Result<()> {
        let index_name = index.name();
        let changed = self.collection(name)?;
        for field in index.arguments.iter().filter_map(Argument::property) {
            changed.fields.entry(field.clone()).or_default();
        }
        changed.indexes.insert(index_name.clone(), index);
        let collection = self.state.collection(name)?;
        let (segments, derivations) = (collection.segment_count(), self.store.derivations(collection));
        for derivation in derivations.iter().filter(|derivation| derivation.name == index_name) {
            (0..segments).try_for_each(|position| self.derive(name, position, derivation, monitor))?;
        }
        Ok(())
    }

    /// Takes an index away from a collection.
    pub fn remove_index(&mut self, name: &str, index: &str) -> Result<()> {
        let collection = self.collection(name)?;
        collection.indexes.remove(index);
        for entry in &mut collection.segments {
            Arc::make_mut(entry).derived.remove(index);
        }
        Ok(())
    }

    /// Makes one piece of derived data for a segment, in place of any that it has.
    pub(crate) fn derive(
        &mut self,
        name: &str,
        position: usize,
        derivation: &Derivation,
        monitor: &Monitor,
    ) -> Result<()> {
        let segment = self.state.segment(self.state.collection(name)?, position)?;
        let (blocks, model) = (segment.blocks()?, self.state.index_weights(derivation)?);
        let pages = segment.derive_from(&blocks, segment.census()?, derivation, &model, monitor)?;
        let file = self.state.disk.write_with(pages, |_, page| derivation.deriver.compresses(page))?;
        let entry = Arc::make_mut(&mut self.collection(name)?.segments[position]);
        entry.derived.insert(derivation.name.clone(), (derivation.deriver.version(), file));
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
