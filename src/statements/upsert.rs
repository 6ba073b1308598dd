//! `IMPORT ... WITH (mode: 'upsert')`: a new graph takes the place of those that have its key.

use std::sync::Arc;

use foldhash::HashSet;
use hassedb_graph::{Reservation, did_you_mean, same_name};
use hassedb_query::Context;
use hassedb_search::{Filter, RowSet, Term, Test};
use hassedb_storage::{Collection, Field, Scope, Segment};

use super::key::{Key, advice};
use crate::{Error, ErrorKind, Graph, GraphId, GraphRef, Property, Result};

pub(super) struct Upsert {
    /// The key, as the collection spells it.
    name: String,
    field: Field,
    /// Whether the stored keys are all numbers, so that the cell `1.0` means 1.
    is_numeric: bool,
    /// Whether they are all text, so that the cell `1.10` must be read as it is written.
    is_text: bool,
    /// Those of the new graphs.
    keys: HashSet<Key>,
    memory: Reservation,
}

impl Upsert {
    pub fn new(key: &str, existing: Option<&Arc<Collection>>, context: Context<'_>) -> Self {
        let name = existing.and_then(|collection| collection.property(Scope::Graph, key)).unwrap_or(key);
        let field = Field::new(Scope::Graph, name);
        let has_had = |type_name| existing.is_some_and(|collection| collection.has_had(&field, type_name));
        let (has_text, has_numbers) = (has_had("text"), has_had("integer") || has_had("float"));
        Self {
            name: name.to_owned(),
            field,
            is_numeric: has_numbers && !has_text,
            is_text: has_text && !has_numbers,
            keys: HashSet::default(),
            memory: context.monitor.reservation(),
        }
    }

    /// The key's name, if the stored keys are text.
    pub fn text_key(&self) -> Option<&str> {
        self.is_text.then_some(&self.name)
    }

    /// Notes the key of a new graph from a file, and gives it the type that it is stored with.
    pub fn add(&mut self, graph: &mut Graph, file: &str) -> Result<()> {
        let (name, record) = (&self.name, graph.properties.get("source_record").cloned().unwrap_or_default());
        let refuse =
            |problem: String| Error::new(ErrorKind::File, format!("{file}: graph {record} {problem}"));
        let own = same_name(name, graph.properties.keys().map(String::as_str)).map(str::to_owned);
        let hint = || did_you_mean(name, graph.properties.keys());
        let own = own.ok_or_else(|| refuse(format!("has no `{name}` to upsert by{}", hint())))?;
        let value = graph.properties.entry(own).or_default();

        let key = match Key::of(value) {
            Ok(_) if matches!(value, Property::Float(_)) && !self.is_numeric => {
                Err(format!("is the float {value}"))
            }
            key => key,
        };
        let key =
            key.map_err(|problem| refuse(format!("has a `{name}` that {problem}; {}", advice(name))))?;
        let Some(mut key) = key else { return Err(refuse(format!("has no `{name}` to upsert by"))) };
        if self.is_numeric {
            key = key.without_zero_fraction().unwrap_or(key);
            if let Key::Int(whole) = key {
                *value = whole.into();
            }
        }
        self.memory.grow(2 * size_of::<Key>() + value.size_in_memory())?;
        match self.keys.replace(key) {
            Some(earlier) => Err(refuse(format!("repeats the `{name}` '{earlier}' of an earlier one"))),
            None => Ok(()),
        }
    }

    /// The graphs from before the import whose key is among the new ones.
    pub fn superseded(&self, collection: &Arc<Collection>, context: Context<'_>) -> Result<Vec<GraphId>> {
        let keys = self.keys.iter().map(|key| match key {
            Key::Int(whole) => Property::Int(*whole),
            Key::Text(text) => Property::Text(text.clone()),
        });
        let filter = Filter::Compare(Term::Property(self.field.clone()), Test::Among(keys.collect()));
        // A value of another type may be no key, so each must then be looked at.
        let mut types = collection
            .properties(Scope::Graph)
            .filter(|(name, _)| *name == self.name)
            .flat_map(|(_, types)| types);
        let has_only_keys = types.all(|name| name == "integer" || name == "text");

        let mut ids = Vec::new();
        for segment in context.data()?.segments(collection) {
            context.monitor.check()?;
            let first = GraphRef::first_of(segment?);
            let Some(segment) = first.segment() else { continue };
            let mut rows = RowSet::live(segment);
            if has_only_keys {
                context.search().filter(&first, &filter, &mut rows)?;
            }
            for row in rows.to_list() {
                if self.is_superseded(segment, row as usize)? {
                    ids.push(segment.id(row as usize));
                }
            }
        }
        Ok(ids)
    }

    fn is_superseded(&self, segment: &Segment, row: usize) -> Result<bool> {
        let key = Key::of(&segment.value(&self.field, row, 0)?).map_err(|problem| {
            let (name, id, collection) = (&self.name, segment.id(row), segment.collection().name());
            Error::value(format!("the `{name}` of graph {id} in `{collection}` {problem}; {}", advice(name)))
        })?;
        Ok(key.is_some_and(|key| self.keys.contains(&key)))
    }
}
