//! The one place where procedures get a graph's cliques and their facets.

use std::sync::Arc;

use hassedb_cliques::{Budget, Lift};
use hassedb_graph::SimpleGraph;

use super::subject::blame;
use crate::extensions::containment::stored_lift;
use crate::{GraphRef, Monitor, Result};

/// The cliques of a graph, to `max_size` nodes at least.
pub(super) fn lift(
    graph: &GraphRef,
    max_size: usize,
    budget: Budget,
    monitor: &Monitor,
) -> Result<Arc<Lift>> {
    if let Some(stored) = stored_lift(graph, max_size)? {
        return Ok(stored);
    }
    let simple = graph.with_view(SimpleGraph::new)?;
    Lift::new(&simple, max_size, budget, monitor).map(Arc::new).map_err(|error| blame(graph, error))
}
