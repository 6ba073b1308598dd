//! Runs a query that ends in `SET`, `DELETE` or `INSERT`. It reads the snapshot from before its own changes.

use std::sync::Arc;

use foldhash::fast::RandomState;
use hassedb_graph::GraphId;
use hassedb_storage::{Change, Collection, Field, Scope, Transaction};
use indexmap::IndexMap;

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
    fn address<'a>(&self, value: &'a Value, context: Context<'_>) -> Result<(&'a Collection, GraphId)> {
        let graph = value.owner().ok_or_else(|| value.mismatch("a graph, node or edge"))?;
        let segment = graph
            .segment()
            .ok_or_else(|| Error::value("this graph is not stored, so it cannot be changed"))?;
        let name = segment.collection().name();
        if self.is_split() && !context.is_sharded(name) {
            return Err(unsplittable(format_args!(
                "each shard would make other changes to the replicated `{name}`"
            )));
        }
        Ok((segment.collection(), segment.id(graph.row())))
    }

    fn blame(&self, column: usize) -> impl Fn(Error) -> Error {
        let span = self.select.output.columns[column].value.span;
        move |error| error.at(span)
    }

    fn set(&self, properties: &[String], context: Context<'_>, transaction: &mut Transaction) -> Result<u64> {
        let mut changes = Vec::new();
        self.run(context, &mut |row| {
            for (number, (name, pair)) in
                properties.iter().zip(row.chunks(2)).enumerate().filter(|(_, (_, pair))| !pair[0].is_null())
            {
                let (collection, graph) = self.address(&pair[0], context).map_err(self.blame(2 * number))?;
                let (scope, element) = match &pair[0] {
                    Value::Node(node) => (Scope::Node, node.id.0),
                    Value::Edge(edge) => (Scope::Edge, edge.id.0),
                    _ => (Scope::Graph, 0),
                };
                let value = pair[1].storable().map_err(self.blame(2 * number + 1))?;
                let fields: &mut IndexMap<_, Vec<_>, RandomState> = entry(&mut changes, collection);
                fields.entry((scope, name)).or_default().push(Change { graph, element, value });
            }
            Ok(())
        })?;
        let mut count = 0;
        let update = if self.for_feature { Transaction::store_values } else { Transaction::update };
        for (collection, fields) in changes {
            for ((scope, name), changes) in fields {
                count += changes.len() as u64;
                update(transaction, &collection, &Field::new(scope, name), changes, context.monitor)?;
            }
        }
        Ok(count)
    }

    fn delete(&self, context: Context<'_>, transaction: &mut Transaction) -> Result<u64> {
        let mut doomed: Vec<(_, Vec<_>)> = Vec::new();
        self.run(context, &mut |row| {
            for (column, value) in row.iter().enumerate().filter(|(_, value)| !value.is_null()) {
                let whole = value.graph().map_err(|_| value.mismatch("a whole graph to delete"));
                let (collection, id) =
                    whole.and_then(|_| self.address(value, context)).map_err(self.blame(column))?;
                entry(&mut doomed, collection).push(id);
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
            let mut graph = row[0].graph().map_err(self.blame(0))?.load()?;
            for (column, name) in (1..).zip(properties) {
                let value = row[column].storable().map_err(self.blame(column))?;
                Arc::make_mut(&mut graph).properties.insert(name.clone(), value);
            }
            count += 1;
            appender.push(&graph).map(drop).map_err(|error| self.blame(0)(error.into()))
        })?;
        appender.finish(directed)?;
        Ok(count)
    }
}
