//! The graph that a call is about, and errors that name it.

use hassedb_graph::SimpleGraph;

use crate::procedures::arguments::title;
use crate::{Arguments, Error, ErrorKind, GraphRef, Monitor, Result};

pub(super) struct Subject<'a> {
    pub graph: GraphRef,
    pub simple: SimpleGraph,
    pub monitor: &'a Monitor,
}

impl<'a> Subject<'a> {
    /// The graph in an argument, unless that is null.
    pub fn new(arguments: &'a Arguments<'_>, name: &str) -> Result<Option<Self>> {
        let Some(graph) = arguments.get::<Option<GraphRef>>(name)? else { return Ok(None) };
        Ok(Some(Self { simple: graph.with_view(SimpleGraph::new)?, graph, monitor: arguments.monitor() }))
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
