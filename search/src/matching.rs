//! The two steps from a pattern to its embeddings, which each kind of graph takes in its own way.

use std::any::Any;
use std::ops::ControlFlow;

use hassedb_graph::{EdgeId, Monitor, NodeId, Pattern, Result};

use crate::{Embedding, GraphRef, MatchContext, Scratch, Semantics};

/// A pattern before it meets any segment.
pub trait CompiledPattern: Send + Sync {
    /// What finds it among the graphs that share the labels of `member`, or `None` to leave that to another.
    /// `only_existence` tells whether nothing but [`Verifier::contains`] and [`Verifier::retain`] will be asked.
    fn verifier(
        &self,
        member: &GraphRef,
        semantics: Semantics,
        only_existence: bool,
        monitor: &Monitor,
    ) -> Result<Option<Box<dyn Verifier>>>;

    /// The pattern of some of its graph's nodes and edges, both in order, if parts of it can be looked for.
    fn part(&self, _nodes: &[NodeId], _edges: &[EdgeId]) -> Option<Box<dyn CompiledPattern>> {
        None
    }

    /// What to tell a user who finds it in no graph.
    fn hint_if_unmatched(&self) -> Option<String> {
        None
    }
}

/// A pattern that is ready for the graphs of one segment, or for one graph that is not stored.
pub trait Verifier: Any + Send + Sync {
    /// The labels and edges that any match must have.
    fn outline(&self) -> &Pattern;

    /// An outline that asks for more and holds in all but a few graphs, and the ascending rows of those.
    fn usual_outline(&self) -> Option<(&Pattern, &[u32])> {
        None
    }

    /// Whether it has no condition and no anchor, so that [`Self::retain`] may be asked.
    fn is_self_contained(&self) -> bool;

    /// Keeps those of some ascending rows that contain it.
    fn retain(
        &self,
        member: &GraphRef,
        rows: &mut Vec<u32>,
        scratch: &mut Scratch,
        monitor: &Monitor,
    ) -> Result<()>;

    /// Whether a graph contains it.
    fn contains(&self, host: &GraphRef, context: &mut MatchContext<'_>) -> Result<bool>;

    /// The number of embeddings, or `u128::MAX` if there are more.
    fn count(&self, host: &GraphRef, context: &mut MatchContext<'_>) -> Result<u128>;

    /// Shows each embedding once to `visit`, until that breaks.
    fn for_each(
        &self,
        host: &GraphRef,
        context: &mut MatchContext<'_>,
        visit: &mut dyn FnMut(&Embedding<'_>) -> ControlFlow<()>,
    ) -> Result<()>;

    /// The graphs that cannot match any pattern of its kind, if there are some.
    fn skipped(&self) -> Option<Skipped> {
        None
    }
}

/// Graphs that a search passes over.
#[derive(Clone, Debug)]
pub struct Skipped {
    /// How many.
    pub count: usize,
    /// The first.
    pub first: GraphRef,
    /// The end of the sentence "3 graphs cannot match ...", with the cause for the first.
    pub reason: String,
}
