//! Searches one graph, answering the matcher's questions about conditions from the frame.

use std::sync::Arc;

use hassedb_chemistry::Verifier;
use hassedb_containment::{self as containment, Conditions, Embedding, Host};
use hassedb_graph::{EdgeId, NodeId};

use super::learned::NodeScreen;
use super::probe::Probe;
use super::sink::Sink;
use super::{Flow, Stage, Worker};
use crate::functions::aggregate::count_value;
use crate::plan::tree::{Anchor, Question, Search, Sought, Step, WrittenPattern};
use crate::{EdgeRef, Error, GraphRef, NodeRef, Result, Value};

/// Evaluates a written pattern's conditions. After an error it refuses everything, so that the
/// search ends soon and the error can be reported.
struct Judge<'j, 'w> {
    worker: &'j std::cell::RefCell<&'j mut Worker<'w>>,
    written: Option<&'j WrittenPattern>,
    screen: Option<NodeScreen<'j>>,
    host: &'j GraphRef,
    error: Option<Error>,
}

impl<'w> Judge<'_, 'w> {
    fn decide(&mut self, bind: impl FnOnce(&mut Worker<'w>, &WrittenPattern) -> Result<bool>) -> bool {
        let (None, Some(written)) = (&self.error, self.written) else { return false };
        bind(&mut self.worker.borrow_mut(), written).unwrap_or_else(|error| {
            self.error = Some(error);
            false
        })
    }
}

impl Conditions for Judge<'_, '_> {
    fn anchor(&mut self, pattern_node: usize) -> Option<NodeId> {
        let (host, mut found) = (self.host, None);
        self.decide(|worker, written| {
            found = written.nodes[pattern_node]
                .anchor
                .as_ref()
                .map(|anchor| worker.anchor(anchor, host))
                .transpose()?
                .flatten();
            Ok(true)
        });
        found
    }

    fn screens(&self) -> bool {
        self.screen.is_some()
    }

    fn may_map(&mut self, pattern_node: usize, node: NodeId) -> bool {
        self.screen.as_mut().is_none_or(|screen| screen.may_map(pattern_node, node))
    }

    fn node(&mut self, pattern_node: usize, node: NodeId) -> bool {
        let host = self.host;
        self.decide(|worker, written| {
            let part = &written.nodes[pattern_node];
            part.slot.inspect(|&slot| worker.frame[slot].set_node(host, node));
            worker.holds(&part.conditions)
        })
    }

    fn edge(&mut self, pattern_edge: usize, edge: EdgeId) -> bool {
        let host = self.host;
        self.decide(|worker, written| {
            let part = &written.edges[pattern_edge];
            part.slot.inspect(|&slot| worker.frame[slot].set_edge(host, edge));
            worker.holds(&part.conditions)
        })
    }

    fn embedding(&mut self, embedding: &Embedding<'_>) -> bool {
        let host = self.host;
        self.decide(|worker, written| {
            worker.bind(written, host, embedding);
            worker.holds(&written.conditions)
        })
    }
}

/// What the index and the pattern's value leave to do for one graph.
enum Prospect {
    /// The pattern is null.
    Unknown,
    Pruned,
    Certain,
    Open(Arc<Probe>),
}

impl<'w> Worker<'w> {
    /// The node that an anchor names in `host`.
    fn anchor(&mut self, anchor: &Anchor, host: &GraphRef) -> Result<Option<NodeId>> {
        match anchor {
            Anchor::Id(id) => {
                Ok(self.evaluate(id)?.as_position().and_then(|id| id.try_into().ok()).map(NodeId))
            }
            Anchor::Node(variable) => {
                let node: Option<NodeRef> =
                    self.evaluate(variable)?.get().map_err(|error| error.at(variable.span))?;
                Ok(node.filter(|node| node.graph == *host).map(|node| node.id))
            }
        }
    }

    fn bind(&mut self, written: &WrittenPattern, host: &GraphRef, embedding: &Embedding<'_>) {
        for (part, &node) in written.nodes.iter().zip(embedding.nodes) {
            part.slot.inspect(|&slot| self.frame[slot].set_node(host, node));
        }
        for (part, &edge) in written.edges.iter().zip(embedding.edges) {
            part.slot.zip(edge).inspect(|&(slot, edge)| self.frame[slot].set_edge(host, edge));
        }
    }

    /// The graph that a search looks for, if its pattern is not written out; `None` if that is null.
    pub(super) fn sought(&mut self, search: &Search) -> Result<Option<Option<GraphRef>>> {
        let Sought::Graph(expr) = &search.pattern else { return Ok(Some(None)) };
        let value = self.evaluate(expr)?;
        Ok(value
            .get::<Option<GraphRef>>()
            .map_err(|_| value.mismatch("a graph or a pattern").at(expr.span))?
            .map(Some))
    }

    fn prospect(
        &mut self,
        question: Question,
        search: &Search,
        host: &GraphRef,
        prune: bool,
    ) -> Result<Prospect> {
        let Some(sought) = self.sought(search)? else { return Ok(Prospect::Unknown) };
        let probe = self.probe(question, search, sought.as_ref(), host)?;
        if prune {
            let context = self.run.context;
            let candidates = self.in_stage(Stage::Dominance, |_| probe.candidates(host, 1, context))?;
            let possible = candidates.is_none_or(|candidates| candidates.rows.contains(host.row()));
            self.profile.count(Stage::Dominance, 1, possible.into());
            if !possible {
                return Ok(Prospect::Pruned);
            }
            if question == Question::Contains && candidates.is_some_and(|candidates| candidates.exact) {
                return Ok(Prospect::Certain);
            }
        }
        Ok(Prospect::Open(probe))
    }

    /// Runs one of the matcher's searches. Its visitor may borrow the worker from the cell.
    fn verify<T>(
        &mut self,
        probe: &Probe,
        search: &Search,
        host: &GraphRef,
        run: impl FnOnce(
            Verifier<'_>,
            Host<'_>,
            &mut containment::Search<'_>,
            &dyn Fn(&mut dyn FnMut(&mut Self)),
        ) -> Result<T, containment::Error>,
    ) -> Result<T> {
        let (hosts, position) = probe.hosts(host)?;
        let (matcher, screen) = (probe.matcher()?, probe.node_screen(host, self.run.context)?);
        let (mut scratch, monitor) =
            (self.memory.scratches.pop().unwrap_or_default(), self.run.context.monitor);
        let mut molecule = None;
        let query = probe.typed.as_ref().and_then(|_| probe.wanted.query()).filter(|it| it.is_conditioned());
        let free = &mut containment::Search { scratch: &mut scratch, conditions: &mut (), monitor };
        if query.is_some() && matcher.contains(hosts.get(position), free)? {
            molecule.insert(host.molecule()?).drop_idle_stereo(monitor)?;
        }
        let matcher =
            Verifier { matcher, conditions: query.zip(molecule.as_ref()), unique: search.semantics.unique };
        let written = if let Sought::Written(written) = &search.pattern { Some(written) } else { None };
        let worker = std::cell::RefCell::new(&mut *self);
        let mut judge = Judge { worker: &worker, written, screen, host, error: None };
        let mut inputs = containment::Search { scratch: &mut scratch, conditions: &mut judge, monitor };
        let result = run(matcher, hosts.get(position), &mut inputs, &|work| work(&mut worker.borrow_mut()));
        let (error, tests) = (judge.error, judge.screen.map(|screen| (screen.tested, screen.passed)));
        tests.inspect(|&(tested, passed)| self.profile.count(Stage::NodeDominance, tested, passed));
        self.memory.scratches.push(scratch);
        error.map_or(result.map_err(Error::from), Err)
    }

    pub(super) fn contains(&mut self, probe: &Probe, search: &Search, host: &GraphRef) -> Result<bool> {
        let mut glance = None;
        if let Some(typed) = &probe.typed {
            let (packed, rows) = typed.block_at(host.row())?;
            glance = probe.matcher()?.glance(&packed, host.row() - rows.start);
        }
        let found = match glance.filter(|&found| !found || probe.is_self_contained()) {
            Some(found) => found,
            None => {
                self.verify(probe, search, host, |matcher, host, inputs, _| matcher.contains(host, inputs))?
            }
        };
        Ok(probe.wanted.note(found))
    }

    /// The value of `CONTAINS` or `count_embeddings`. With `prune`, the host's index is asked first.
    pub(super) fn answer(&mut self, question: Question, search: &Search, prune: bool) -> Result<Value> {
        let host = match self.evaluate(&search.host)? {
            Value::Graph(host) => host,
            Value::Null => return Ok(Value::Null),
            other => return self.substring(question, search, &other),
        };
        let (value, found) = match (self.prospect(question, search, &host, prune)?, question) {
            (Prospect::Unknown, _) | (Prospect::Pruned, Question::First) => return Ok(Value::Null),
            (Prospect::Pruned, Question::Contains) => return Ok(false.into()),
            (Prospect::Pruned, Question::Count) => return Ok(0.into()),
            (Prospect::Certain, _) => (true.into(), true),
            (Prospect::Open(probe), _) => {
                self.in_stage(Stage::Verify, |worker| worker.ask(question, &probe, search, &host))?
            }
        };
        self.profile.count(Stage::Verify, 1, found.into());
        Ok(value)
    }

    fn ask(
        &mut self,
        question: Question,
        probe: &Probe,
        search: &Search,
        graph: &GraphRef,
    ) -> Result<(Value, bool)> {
        match question {
            Question::Contains => self.contains(probe, search, graph).map(|found| (found.into(), found)),
            Question::Count => {
                let count = self
                    .verify(probe, search, graph, |matcher, host, inputs, _| matcher.count(host, inputs))?;
                Ok((count_value(count)?, probe.wanted.note(count > 0)))
            }
            Question::First => {
                let mut first = Value::Null;
                self.verify(probe, search, graph, |matcher, host, inputs, _| {
                    matcher.for_each(host, inputs, &mut |embedding| {
                        let nodes = embedding
                            .nodes
                            .iter()
                            .map(|&id| Value::from(NodeRef { graph: graph.clone(), id }));
                        let edges = embedding
                            .edges
                            .iter()
                            .flatten()
                            .map(|&id| EdgeRef { graph: graph.clone(), id }.into());
                        first = nodes.chain(edges).collect();
                        Flow::Break(())
                    })
                })?;
                let found = probe.wanted.note(!first.is_null());
                Ok((first, found))
            }
        }
    }

    /// `CONTAINS` between texts.
    fn substring(&mut self, question: Question, search: &Search, whole: &Value) -> Result<Value> {
        match (whole, &search.pattern, question) {
            (Value::Text(_), _, Question::First) => Ok(Value::Null),
            (Value::Text(whole), Sought::Graph(part), Question::Contains) => {
                let text: Option<String> = self.evaluate(part)?.get().map_err(|error| error.at(part.span))?;
                Ok(text.map(|part| whole.contains(&part)).into())
            }
            _ => Err(whole.mismatch("a graph").at(search.host.span)),
        }
    }

    /// A `MATCH`: runs the rest for each embedding.
    pub(super) fn matches(
        &mut self,
        search: &Search,
        screened: bool,
        rest: &[Step],
        sink: &mut Sink<'_>,
    ) -> Result<Flow> {
        let graph: Option<GraphRef> =
            self.evaluate(&search.host)?.get().map_err(|error| error.at(search.host.span))?;
        let (Some(graph), Sought::Written(written)) = (graph, &search.pattern) else {
            return Ok(Flow::Continue(()));
        };
        let Prospect::Open(probe) = self.prospect(Question::Count, search, &graph, !screened)? else {
            return Ok(Flow::Continue(()));
        };
        let (mut outcome, mut count) = (Ok(Flow::Continue(())), 0);
        if rest.is_empty() && sink.only_counts(|slot| written.parts.contains_key(slot)) {
            count =
                self.verify(&probe, search, &graph, |matcher, host, inputs, _| matcher.count(host, inputs))?;
            outcome = sink.push_times(self, count);
        } else {
            self.verify(&probe, search, &graph, |matcher, host, inputs, with_worker| {
                matcher.for_each(host, inputs, &mut |embedding| {
                    count += 1;
                    with_worker(&mut |worker| {
                        worker.bind(written, &graph, embedding);
                        outcome = worker.tick().and_then(|()| worker.steps(rest, sink));
                    });
                    *outcome.as_ref().unwrap_or(&Flow::Break(()))
                })
            })?;
        }
        self.profile.count(Stage::Verify, 1, (count > 0).into());
        self.profile.count(Stage::Match, 1, count.try_into().unwrap_or(usize::MAX));
        outcome
    }
}
