//! Counts embeddings by whichever is cheaper: the matcher, or a decomposition that lists none.
//!
//! The cost of a decomposition can be estimated, but that of the matcher depends on how rare the pattern is. So the matcher
//! goes first, and is given a share of the time that the decomposition would take.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use hassedb_counting::{Counter, Skeleton, Work};
use hassedb_graph::{Monitor, NodeId};
use hassedb_search::{MatchContext, Scratch, Verifier};

use super::Worker;
use super::prepared::PreparedSearch;
use crate::plan::tree::Search;
use crate::{ErrorKind, GraphRef, Result};

/// The matcher gets this fraction of the decomposition's estimated time if the pattern may be rare, and otherwise this.
const LONG_TRIAL: u32 = 4;
const SHORT_TRIAL: u32 = 32;
/// A shorter count is not worth waking threads for.
const WORTH_SHARING: Duration = Duration::from_millis(1);
/// The skeleton of a graph with more edges is kept in the cache.
const CACHED_EDGES: usize = 4096;

/// The images of a pattern's root in order, each with its embeddings, if it has any. With no root, node 0 has them all.
type Counts = Vec<(NodeId, u128)>;

/// A graph, ready for counting.
pub fn skeleton(graph: &GraphRef, monitor: &Monitor) -> Result<Arc<Skeleton>> {
    let make = || {
        graph.with_view(|view| {
            let _held = monitor.reserve(Skeleton::bytes_for(view))?;
            Ok(Skeleton::new(view))
        })?
    };
    if graph.with_view(|view| view.edge_count())? <= CACHED_EDGES {
        return make().map(Arc::new);
    }
    graph.memo(&[], graph.row(), Skeleton::heap_size, make)
}

/// One question about one graph.
#[derive(Clone, Copy)]
struct Question<'a> {
    prepared: &'a PreparedSearch,
    search: &'a Search,
    host: &'a GraphRef,
    root: Option<usize>,
}

impl<'a> Question<'a> {
    /// The pattern's counter, if it has one that suits the graph.
    fn counter(self) -> Result<Option<&'a Counter>> {
        let make =
            || Counter::new(self.prepared.search.plain()?, self.search.semantics, self.root).map(Box::new);
        let Some(counter) = self.prepared.counter.get_or_init(make) else { return Ok(None) };
        self.host.with_view(|view| counter.suits(view).then_some(&**counter))
    }

    fn list(self, verifier: &dyn Verifier, context: &mut MatchContext<'_>) -> Result<Counts> {
        let Some(root) = self.root else { return Ok(vec![(NodeId(0), verifier.count(self.host, context)?)]) };
        let mut counts = HashMap::default();
        verifier.for_each(self.host, context, &mut |embedding| {
            *counts.entry(embedding.nodes[root]).or_insert(0) += 1;
            ControlFlow::Continue(())
        })?;
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable();
        Ok(counts)
    }
}

impl Worker<'_> {
    /// The number of embeddings, or `u128::MAX` if there are more.
    pub(super) fn count(
        &mut self,
        prepared: &PreparedSearch,
        search: &Search,
        host: &GraphRef,
    ) -> Result<u128> {
        match self.count_either_way(Question { prepared, search, host, root: None })? {
            Some(counts) => Ok(counts.first().map_or(0, |&(_, count)| count)),
            None => self.verify(prepared, search, host, |verifier, context, _| verifier.count(host, context)),
        }
    }

    /// The same for each image of one node. `None` where the embeddings might as well be listed.
    pub(super) fn count_by_node(
        &mut self,
        prepared: &PreparedSearch,
        search: &Search,
        host: &GraphRef,
        root: usize,
    ) -> Result<Option<Counts>> {
        self.count_either_way(Question { prepared, search, host, root: Some(root) })
    }

    fn count_either_way(&mut self, question: Question<'_>) -> Result<Option<Counts>> {
        let Some(counter) = question.counter()? else { return Ok(None) };
        match self.try_decomposition(question, counter) {
            Ok(Some(counts)) => return Ok(Some(counts)),
            // The matcher needs less memory, and may never meet the node at which a condition failed.
            Ok(None) | Err(_) => self.run.context.monitor.check()?,
        }
        let Question { prepared, search, host, .. } = question;
        self.verify(prepared, search, host, |verifier, context, _| question.list(verifier, context).map(Some))
    }

    fn try_decomposition(&mut self, question: Question<'_>, counter: &Counter) -> Result<Option<Counts>> {
        let (Question { prepared, search, host, .. }, monitor) = (question, self.run.context.monitor);
        let preparation = host.with_view(|view| counter.preparation(view))?;
        if counter.may_be_rare()
            && let Some(counts) = self.try_matcher(question, preparation / LONG_TRIAL)?
        {
            return Ok(Some(counts));
        }
        let skeleton = &*skeleton(host, monitor)?;
        let Some(plan) = counter.plan(skeleton, monitor)? else { return Ok(None) };
        let cost = plan.cost(skeleton, monitor)?;
        let trial = cost / if counter.may_be_rare() { LONG_TRIAL } else { SHORT_TRIAL };
        if trial > preparation / 2
            && let Some(counts) = self.try_matcher(question, trial)?
        {
            return Ok(Some(counts));
        }

        let labels = host.labels()?;
        let weights = self.verify(prepared, search, host, |_, context, _| {
            Ok(host.with_view(|view| plan.weights(skeleton, view, labels, context.conditions, monitor))??)
        })?;
        let count = |is_pooled| Ok(plan.count(skeleton, &weights, Work { monitor, is_pooled })?);
        let threads = self.run.context.threads;
        let counts = if cost > WORTH_SHARING && threads.count() > 1 {
            threads.install(|| count(true))
        } else {
            count(false)
        };
        Ok(counts?.map(|counts| (0..).map(NodeId).zip(counts).filter(|&(_, count)| count > 0).collect()))
    }

    /// `None` if the matcher needs more time than this.
    fn try_matcher(&mut self, question: Question<'_>, allowed: Duration) -> Result<Option<Counts>> {
        self.verify(question.prepared, question.search, question.host, |verifier, context, _| {
            let monitor = &context.monitor.with_timeout(allowed);
            let trial =
                &mut MatchContext { scratch: context.scratch, conditions: context.conditions, monitor };
            match question.list(verifier, trial) {
                Err(error) if error.kind() == ErrorKind::Timeout => {
                    *context.scratch = Scratch::default();
                    Ok(context.monitor.check().map(|()| None)?)
                }
                counts => counts.map(Some),
            }
        })
    }
}
