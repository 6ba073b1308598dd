//! Gathers the single inserts of a transaction, so that they are written and indexed as one batch.
//!
//! A graph waits here only if nothing about it could be refused later. Any statement that could see it flushes first.

use std::collections::BTreeMap;
use std::sync::Arc;

use hassedb_query::syntax::ast;
use hassedb_query::{Context, Plan};
use hassedb_storage::{Collection, Scope, Transaction};

use super::insert::insert;
use crate::{Graph, Result, Statement};

const MAX_BYTES: usize = 16 << 20;
/// The kinds of index that take any graph.
const SAFE_INDEXES: &[&str] = &["property", "fingerprint"];

#[derive(Default)]
pub(crate) struct InsertBuffer {
    graphs: BTreeMap<String, Vec<Arc<Graph>>>,
    bytes: usize,
    /// Whether its statements fail together. Then it need not be known which one a feature or an index refuses.
    is_one_write: bool,
}

/// Whether a graph is of a collection's kind, and brings no new name of a property.
fn fits(graph: &Graph, collection: &Collection) -> bool {
    let is_known = |scope, name: &String| collection.property(scope, name) == Some(name);
    graph.is_directed() == collection.is_directed()
        && graph.properties.iter().all(|(name, value)| value.is_null() || is_known(Scope::Graph, name))
        && graph.node_properties.keys().all(|name| is_known(Scope::Node, name))
        && graph.edge_properties.keys().all(|name| is_known(Scope::Edge, name))
}

impl InsertBuffer {
    pub fn for_one_write() -> Self {
        Self { is_one_write: true, ..Self::default() }
    }

    fn takes_for(&self, collection: &Collection) -> bool {
        let is_safe = collection.features().is_empty()
            && collection.indexes().values().all(|index| SAFE_INDEXES.contains(&index.kind.as_str()));
        self.bytes < MAX_BYTES && (is_safe || self.is_one_write)
    }

    /// Takes a graph if it can wait, and returns the id that it will get.
    pub fn offer(
        &mut self,
        name: &str,
        graph: impl FnOnce() -> Option<Arc<Graph>>,
        of: &Transaction,
    ) -> Option<u64> {
        let snapshot = of.snapshot();
        let collection = snapshot.find_collection(name).filter(|collection| self.takes_for(collection))?;
        let graph = graph().filter(|graph| fits(graph, collection))?;
        self.bytes += size_of::<Graph>() + graph.heap_size();
        let waiting = self.graphs.entry(name.to_owned()).or_default();
        waiting.push(graph);
        Some(collection.next_id().0 + waiting.len() as u64 - 1)
    }

    /// Says whether it has taken the one graph of an `INSERT`. A statement that fails is left to be run, and fail, as usual.
    pub fn offer_statement(
        &mut self,
        statement: &Statement<'_>,
        context: Context<'_>,
        of: &Transaction,
    ) -> bool {
        let ast::Statement::Query(query) = &statement.tree else { return false };
        let (ast::Ending::Insert { collection, .. }, []) = (&query.ending, &query.clauses[..]) else {
            return false;
        };
        let graph = || {
            let context = Context { snapshot: Some(&of.snapshot()), ..context };
            Plan::new(query, context).and_then(|plan| plan.only_graph(context)).ok()?
        };
        self.offer(&collection.text, graph, of).is_some()
    }

    /// Writes the graphs. If that fails, they go on waiting.
    pub fn flush(&mut self, context: Context<'_>, transaction: &mut Transaction) -> Result<()> {
        if self.graphs.is_empty() {
            return Ok(());
        }
        transaction.atomically(|transaction| {
            self.graphs.iter().try_for_each(|(name, graphs)| {
                insert(name, graphs.iter().map(|graph| Ok(&**graph)), context, transaction).map(drop)
            })
        })?;
        self.graphs.clear();
        self.bytes = 0;
        Ok(())
    }
}
