//! The graph that a call is about, and errors that name it.

use std::sync::Arc;

use hassedb_cliques::{Budget, Lift};
use hassedb_graph::SimpleGraph;

use super::lift::lift;
use crate::procedures::arguments::title;
use crate::{Arguments, Error, ErrorKind, GraphRef, Monitor, Result};

pub(super) struct Subject<'a> {
    pub graph: GraphRef,
    pub simple: SimpleGraph,
    /// Whether `simple` has other edges than the graph: fewer after a threshold, or the pairs of `'rips'`.
    has_other_edges: bool,
    pub monitor: &'a Monitor,
}

impl<'a> Subject<'a> {
    /// The graph in an argument, unless that is null.
    pub fn new(arguments: &'a Arguments<'_>, name: &str) -> Result<Option<Self>> {
        let Some(graph) = arguments.get::<Option<GraphRef>>(name)? else { return Ok(None) };
        let simple = graph.with_view(SimpleGraph::new)?;
        Ok(Some(Self { graph, simple, has_other_edges: false, monitor: arguments.monitor() }))
    }

    pub fn replace_edges(&mut self, simple: SimpleGraph) {
        self.simple = simple;
        self.has_other_edges = true;
    }

    /// The cliques of `simple`, to `max_size` nodes at least.
    pub fn lift(&self, max_size: usize, budget: Budget) -> Result<Arc<Lift>> {
        if self.has_other_edges {
            return self.outcome(Lift::new(&self.simple, max_size, budget, self.monitor)).map(Arc::new);
        }
        lift(&self.graph, max_size, budget, self.monitor)
    }

    /// An engine's result, its error blamed on this graph.
    pub fn outcome<T>(&self, result: hassedb_cliques::Result<T>) -> Result<T> {
        result.map_err(|error| blame(&self.graph, error))
    }
}

pub(super) fn blame(graph: &GraphRef, error: hassedb_cliques::Error) -> Error {
    use hassedb_cliques::Error::*;
    let message = format!("in {}, {error}", title(graph));
    match error {
        Interrupted(cause) => cause.into(),
        OverBudget { .. } => {
            Error::new(ErrorKind::Limit, format!("{message}; ask for less, or raise it with `max_cliques:`"))
        }
        Overflow => Error::new(ErrorKind::Limit, format!("{message}; lower `max_size:`")),
        Damaged => Error::new(ErrorKind::Damaged, message),
    }
}
