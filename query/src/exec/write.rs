//! Runs a query that ends in `SET`, `DELETE` or `INSERT`. It reads the snapshot from before its own changes.

use std::sync::Arc;

use foldhash::fast::RandomState;
use hassedb_graph::{Graph, GraphId, Properties, Property, same_name};
use hassedb_storage::{Change, Collection, Scope, Segment, Spellings, Transaction};
use indexmap::IndexMap;

use super::sort::spill_bytes;
use crate::plan::tree::Action;
use crate::shard::unsplittable;
use crate::{Context, Error, Plan, Result, Value};

/// What a writing query did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// The graphs inserted or deleted, or the values set.
    pub count: u64,
    /// The same in words.
    pub summary: String,
}

/// What is noted for a collection. A query only ever changes a few.
fn entry<'a, T: Default>(noted: &'a mut Vec<(String, T)>, collection: &Collection) -> &'a mut T {
    let position = noted.iter().position(|(name, _)| name == collection.name()).unwrap_or_else(|| {
        noted.push((collection.name().to_owned(), T::default()));
        noted.len() - 1
    });
    &mut noted[position].1
}

/// The last value that was given to each target of one field, in memory that follows the targets and not the rows.
#[derive(Default)]
struct Latest {
    changes: Vec<Change>,
    /// So many of the first changes are sorted by target, and no later one has the target of one of those.
    sorted: usize,
}

fn target(change: &Change) -> (GraphId, u32) {
    (change.graph, change.element)
}

fn bytes(change: &Change) -> usize {
    size_of::<Change>() + change.value.size_in_memory()
}

impl Latest {
    /// Returns the bytes of the changes that this has made needless.
    fn push(&mut self, change: Change) -> usize {
        let is_next = self.changes.last().is_none_or(|last| target(last) < target(&change));
        if is_next && self.sorted == self.changes.len() {
            self.sorted += 1;
        } else if let Ok(position) =
            self.changes[..self.sorted].binary_search_by_key(&target(&change), target)
        {
            return bytes(&std::mem::replace(&mut self.changes[position], change));
        }
        self.changes.push(change);
        if self.changes.len() > 2 * self.sorted { self.tidy() } else { 0 }
    }

    fn tidy(&mut self) -> usize {
        let mut freed = 0;
        self.changes.sort_by_key(target);
        self.changes.dedup_by(|later, kept| {
            let repeats = target(later) == target(kept);
            if repeats {
                std::mem::swap(later, kept);
                freed += bytes(later);
            }
            repeats
        });
        self.sorted = self.changes.len();
        freed
    }
}

/// By collection, the changes to each scope and name.
type Changes<'a> = Vec<(String, IndexMap<(Scope, &'a str), Latest, RandomState>)>;

impl Plan {
    /// Makes the query's changes in a transaction, whose state `context` must be a snapshot of.
    pub fn write(&self, context: Context<'_>, transaction: &mut Transaction) -> Result<Written> {
        let (count, verb, noun) = match &self.action {
            Action::Return => return Err(Error::invalid("this query writes nothing")),
            Action::Set(properties) => (self.set(properties, context, transaction)?, "set", "value"),
            Action::Delete => (self.delete(context, transaction)?, "deleted", "graph"),
            Action::Insert { collection, properties, directed } => {
                (self.insert(collection, properties, *directed, context, transaction)?, "inserted", "graph")
            }
        };
        Ok(Written { count, summary: format!("{verb} {}", hassedb_graph::counted(count, noun)) })
    }

    /// Where a graph to change, or the graph of a node or edge, is stored.
    /// `checked` keeps the last collection that was found to be this database's to change.
    fn address<'a>(
        &self,
        value: &'a Value,
        checked: &mut Option<Arc<Collection>>,
        context: Context<'_>,
    ) -> Result<(&'a Collection, GraphId)> {
        let graph = value.owner().ok_or_else(|| value.mismatch("a graph, node or edge"))?;
        let segment = graph.segment().ok_or_else(|| match context.shard.zip(graph.id()) {
            Some(_) => unsplittable(
                "it changes a graph that a merging WITH, UNION or subquery has copied; \
                 pass on its id, and write `FROM collection g WHERE id(g) = ...`",
            ),
            None => Error::value("this graph is not stored, so it cannot be changed"),
        })?;
        if !checked.as_ref().is_some_and(|checked| Arc::ptr_eq(checked, segment.collection())) {
            self.check_changeable(segment, context)?;
            *checked = Some(segment.collection().clone());
        }
        Ok((segment.collection(), segment.id(graph.row())))
    }

    fn check_changeable(&self, segment: &Segment, context: Context<'_>) -> Result<()> {
        let name = segment.collection().name();
        if !context.data()?.owns(segment) {
            return Err(Error::value(format!(
                "this graph is from a collection `{name}` of another database, or from one that was dropped"
            )));
        }
        if self.is_split() && !context.is_sharded(name) {
            return Err(unsplittable(format_args!(
                "each shard would make other changes to the replicated `{name}`"
            )));
        }
        Ok(())
    }

    fn blame(&self, column: usize) -> impl Fn(Error) -> Error {
        let span = self.select.output.columns[column].value.span;
        move |error| error.at(span)
    }

    /// Many changes are written as they come. The query does not see them, since it reads an earlier snapshot.
    fn set(&self, properties: &[String], context: Context<'_>, transaction: &mut Transaction) -> Result<u64> {
        let (mut changes, mut held, mut count) = (Changes::new(), 0, 0);
        let mut checked = None;
        let most_held = spill_bytes(context).max(1 << 20);
        self.run(context, &mut |row| {
            for (number, (name, pair)) in
                properties.iter().zip(row.chunks(2)).enumerate().filter(|(_, (_, pair))| !pair[0].is_null())
            {
                let (collection, graph) =
                    self.address(&pair[0], &mut checked, context).map_err(self.blame(2 * number))?;
                let (scope, element) = match &pair[0] {
                    Value::Node(node) => (Scope::Node, node.id.0),
                    Value::Edge(edge) => (Scope::Edge, edge.id.0),
                    _ => (Scope::Graph, 0),
                };
                let value = pair[1].storable().map_err(self.blame(2 * number + 1))?;
                let change = Change { graph, element, value };
                held += bytes(&change);
                held -= entry(&mut changes, collection).entry((scope, name)).or_default().push(change);
            }
            if held > most_held {
                count += self.store(&mut changes, context, transaction)?;
                held = 0;
            }
            Ok(())
        })?;
        Ok(count + self.store(&mut changes, context, transaction)?)
    }

    /// Writes and forgets the changes so far, and returns how many they were.
    fn store(
        &self,
        changes: &mut Changes<'_>,
        context: Context<'_>,
        transaction: &mut Transaction,
    ) -> Result<u64> {
        let update = if self.for_feature { Transaction::store_values } else { Transaction::update };
        let mut count = 0;
        for (collection, fields) in changes {
            let known = Spellings::of(context.data()?.collection(collection)?);
            let brought = fields.keys().copied().collect();
            for (&(scope, name), latest) in fields {
                latest.tidy();
                count += latest.changes.len() as u64;
                let field = known.field(scope, name, &brought)?;
                update(transaction, collection, &field, std::mem::take(latest).changes, context.monitor)?;
            }
        }
        Ok(count)
    }

    fn delete(&self, context: Context<'_>, transaction: &mut Transaction) -> Result<u64> {
        let mut doomed: Vec<(_, Vec<_>)> = Vec::new();
        let mut checked = None;
        let mut memory = context.monitor.reservation();
        self.run(context, &mut |row| {
            for (column, value) in row.iter().enumerate().filter(|(_, value)| !value.is_null()) {
                let whole = value.graph().map_err(|_| value.mismatch("a whole graph to delete"));
                let (collection, id) = whole
                    .and_then(|_| self.address(value, &mut checked, context))
                    .map_err(self.blame(column))?;
                let ids = entry(&mut doomed, collection);
                if ids.len() == ids.capacity() {
                    ids.sort();
                    ids.dedup();
                    memory.grow((2 * ids.len()).saturating_sub(ids.capacity()) * size_of::<GraphId>())?;
                    ids.reserve(ids.len());
                }
                ids.push(id);
            }
            Ok(())
        })?;
        let mut count = 0;
        for (collection, ids) in doomed {
            count += transaction.delete(&collection, ids, context.monitor)? as u64;
        }
        Ok(count)
    }

    fn insert(
        &self,
        collection: &str,
        properties: &[String],
        directed: bool,
        context: Context<'_>,
        transaction: &mut Transaction,
    ) -> Result<u64> {
        // Every shard would find the same graphs, so the first takes them.
        if !self.is_split() && context.shard_of(collection).is_some_and(|shard| shard.number > 0) {
            return Ok(0);
        }
        let appender = transaction.appender(collection, context.monitor);
        let (mut appender, mut count) = (appender.starting_at(context.first_id(collection)), 0);
        self.run(context, &mut |row| {
            let graph = self.new_graph(row, properties)?;
            count += 1;
            appender.push(&graph).map(drop).map_err(|error| self.blame(0)(error.into()))
        })?;
        appender.finish(directed)?;
        Ok(count)
    }

    /// The graph that a row of an `INSERT` stands for.
    fn new_graph(&self, row: &[Value], properties: &[String]) -> Result<Arc<Graph>> {
        let mut graph = row[0].graph().map_err(self.blame(0))?.load()?;
        for (column, name) in (1..).zip(properties) {
            let value = row[column].storable().map_err(self.blame(column))?;
            put(&mut Arc::make_mut(&mut graph).properties, name, value, properties);
        }
        Ok(graph)
    }

    /// The graph that it would insert, if it is an `INSERT` with no clauses that reads nothing from the database.
    pub fn only_graph(&self, context: Context<'_>) -> Result<Option<Arc<Graph>>> {
        let mut graph = None;
        if let Action::Insert { properties, .. } = &self.action
            && self.select.steps.is_empty()
            && !self.reads_data
        {
            self.run(context, &mut |row| self.new_graph(row, properties).map(|made| graph = Some(made)))?;
        }
        Ok(graph)
    }
}

/// Sets a new graph's property, in place of one that it brings in another letter case. `all` are the names being set.
fn put(properties: &mut Properties, name: &str, value: Property, all: &[String]) {
    let own = same_name(name, properties.keys().map(String::as_str))
        .filter(|own| !all.iter().any(|set| set == own));
    properties.insert(own.unwrap_or(name).to_owned(), value);
}
