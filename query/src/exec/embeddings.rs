//! The step of `MATCH` and `graph.matches`: runs the rest for each embedding, or only counts them.

use super::matching::Verdict;
use super::prepared::PreparedSearch;
use super::sink::Sink;
use super::{Flow, Stage, Worker};
use crate::plan::tree::{PatternExpr, Question, Search, Slot, Step, WrittenPattern};
use crate::{GraphRef, NodeRef, Result};

impl Search {
    pub(super) fn written(&self) -> Option<&WrittenPattern> {
        if let PatternExpr::Written(written) = &self.pattern { Some(written) } else { None }
    }

    /// Whether each embedding sets this slot.
    fn binds(&self, slot: Slot) -> bool {
        self.listed == Some(slot) || self.written().is_some_and(|written| written.parts.contains_key(&slot))
    }
}

impl Worker<'_> {
    pub(super) fn matches(
        &mut self,
        search: &Search,
        screened: bool,
        rest: &[Step],
        sink: &mut Sink<'_>,
    ) -> Result<Flow> {
        let graph: Option<GraphRef> =
            self.evaluate(&search.host)?.get().map_err(|error| error.at(search.host.span))?;
        let (mut count, mut flow) = (0, Flow::Continue(()));
        if let Some(graph) = graph
            && let Verdict::Open(prepared) = self.verdict(Question::Count, search, &graph, !screened)?
        {
            (count, flow) = self.each_embedding(&prepared, search, &graph, rest, sink)?;
            prepared.note(count > 0);
            self.profile.count(Stage::Verify, 1, (count > 0).into());
            self.profile.count(Stage::Match, 1, count.try_into().unwrap_or(usize::MAX));
        }
        if count > 0 || !search.is_optional {
            return Ok(flow);
        }
        for &slot in search.written().iter().flat_map(|written| written.parts.keys()) {
            self.frame[slot] = <_>::default();
        }
        self.steps(rest, sink)
    }

    /// Also returns how many there were.
    fn each_embedding(
        &mut self,
        prepared: &PreparedSearch,
        search: &Search,
        graph: &GraphRef,
        rest: &[Step],
        sink: &mut Sink<'_>,
    ) -> Result<(u128, Flow)> {
        let counts_by = |key: Option<Slot>| {
            rest.is_empty() && sink.only_counts(|&slot| search.binds(slot) && Some(slot) != key)
        };
        if counts_by(None) {
            let count = self.count(prepared, search, graph)?;
            return Ok((count, sink.push_times(self, count)?));
        }

        let (written, mut count) = (search.written(), 0_u128);
        let nodes = written.iter().flat_map(|written| &written.nodes).enumerate();
        let mut slots = nodes.filter_map(|(node, part)| Some((node, part.slot?)));
        if let Some((root, slot)) = slots.find(|&(_, slot)| counts_by(Some(slot)))
            && let Some(counts) = self.count_by_node(prepared, search, graph, root)?
        {
            for (node, times) in counts {
                self.frame[slot].set_node(graph, node);
                count = count.saturating_add(times);
                self.tick()?;
                // A sink that only counts never has enough.
                let _ = sink.push_times(self, times)?;
            }
            return Ok((count, Flow::Continue(())));
        }

        let mut outcome = Ok(Flow::Continue(()));
        self.verify(prepared, search, graph, |verifier, context, with_worker| {
            verifier.for_each(graph, context, &mut |embedding| {
                count += 1;
                with_worker(&mut |worker| {
                    if let Some(written) = written {
                        worker.bind(written, graph, embedding);
                    }
                    if let Some(slot) = search.listed {
                        let node = |&id| NodeRef { graph: graph.clone(), id };
                        worker.frame[slot] = embedding.nodes.iter().map(node).collect();
                    }
                    outcome = worker.tick().and_then(|()| worker.steps(rest, sink));
                });
                *outcome.as_ref().unwrap_or(&Flow::Break(()))
            })
        })?;
        Ok((count, outcome?))
    }
}
