//! Searches one graph, answering the matcher's questions about conditions from the frame.

use std::cell::RefCell;
use std::sync::Arc;

use hassedb_graph::{EdgeId, NodeId};
use hassedb_search::{Conditions, Embedding, MatchContext, NodeTest, Verifier};

use super::prepared::PreparedSearch;
use super::{Flow, Stage, Worker};
use crate::functions::aggregate::count_value;
use crate::plan::tree::{Anchor, LARGE_HOST, PatternExpr, Question, Search, WrittenPattern};
use crate::{EdgeRef, Error, GraphRef, NodeRef, Result, Value};

/// Pattern nodes, each with the one node of a host that has its key, if any has.
type KeyedNodes = Vec<(usize, Option<NodeId>)>;

/// Evaluates a written pattern's conditions. After an error it refuses everything, so that the
/// search ends soon and the error can be reported.
struct PatternConditions<'j, 'w> {
    worker: &'j RefCell<&'j mut Worker<'w>>,
    written: Option<&'j WrittenPattern>,
    keyed: KeyedNodes,
    node_test: Option<NodeTest<'j>>,
    /// How often that test has been asked, and has passed.
    tested: usize,
    passed: usize,
    host: &'j GraphRef,
    error: Option<Error>,
}

impl<'w> PatternConditions<'_, 'w> {
    fn decide(&mut self, bind: impl FnOnce(&mut Worker<'w>, &WrittenPattern) -> Result<bool>) -> bool {
        let (None, Some(written)) = (&self.error, self.written) else { return false };
        bind(&mut self.worker.borrow_mut(), written).unwrap_or_else(|error| {
            self.error = Some(error);
            false
        })
    }
}

impl Conditions for PatternConditions<'_, '_> {
    fn anchor(&mut self, pattern_node: usize) -> Option<NodeId> {
        if let Some(&(_, node)) = self.keyed.iter().find(|(keyed, _)| *keyed == pattern_node) {
            return node;
        }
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
        self.node_test.is_some()
    }

    fn may_map(&mut self, pattern_node: usize, node: NodeId) -> bool {
        let passes = self.node_test.as_ref().is_none_or(|test| test(pattern_node, node));
        self.tested += 1;
        self.passed += usize::from(passes);
        passes
    }

    fn node(&mut self, pattern_node: usize, node: NodeId) -> bool {
        let host = self.host;
        self.decide(|worker, written| {
            let part = &written.nodes[pattern_node];
            if let Some(slot) = part.slot {
                worker.frame[slot].set_node(host, node);
            }
            worker.holds(&part.conditions)
        })
    }

    fn edge(&mut self, pattern_edge: usize, edge: EdgeId) -> bool {
        let host = self.host;
        self.decide(|worker, written| {
            let part = &written.edges[pattern_edge];
            if let Some(slot) = part.slot {
                worker.frame[slot].set_edge(host, edge);
            }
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
pub(super) enum Verdict {
    /// The pattern is null.
    Unknown,
    Impossible,
    Certain,
    Open(Arc<PreparedSearch>),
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

    pub(super) fn bind(&mut self, written: &WrittenPattern, host: &GraphRef, embedding: &Embedding<'_>) {
        for (part, &node) in written.nodes.iter().zip(embedding.nodes) {
            if let Some(slot) = part.slot {
                self.frame[slot].set_node(host, node);
            }
        }
        for (part, &edge) in written.edges.iter().zip(embedding.edges) {
            if let Some((slot, edge)) = part.slot.zip(edge) {
                self.frame[slot].set_edge(host, edge);
            }
        }
    }

    /// The graph that a search looks for, if its pattern is not written out; `None` if that is null.
    pub(super) fn pattern_value(&mut self, search: &Search) -> Result<Option<Option<GraphRef>>> {
        let PatternExpr::Graph(expr) = &search.pattern else { return Ok(Some(None)) };
        let value = self.evaluate(expr)?;
        Ok(value
            .get::<Option<GraphRef>>()
            .map_err(|_| value.mismatch("a graph or a pattern").at(expr.span))?
            .map(Some))
    }

    pub(super) fn verdict(
        &mut self,
        question: Question,
        search: &Search,
        host: &GraphRef,
        prune: bool,
    ) -> Result<Verdict> {
        let Some(pattern) = self.pattern_value(search)? else { return Ok(Verdict::Unknown) };
        let prepared = self.prepared(question, search, pattern.as_ref(), host)?;
        if prune {
            let context = self.run.search;
            let candidates =
                self.in_stage(Stage::Dominance, |_| prepared.search.candidates(host, 1, context))?;
            let possible = candidates.is_none_or(|candidates| candidates.rows.contains(host.row()));
            self.profile.count(Stage::Dominance, 1, possible.into());
            if !possible {
                return Ok(Verdict::Impossible);
            }
            if question == Question::Contains && candidates.is_some_and(|candidates| candidates.exact) {
                return Ok(Verdict::Certain);
            }
        }
        Ok(Verdict::Open(prepared))
    }

    /// The pattern nodes whose keys leave them one image at most in a large host.
    fn keyed_nodes(&mut self, written: &WrittenPattern, host: &GraphRef) -> Result<KeyedNodes> {
        let mut keyed = Vec::new();
        let is_large = host.segment().is_some_and(|segment| segment.mean_size() >= LARGE_HOST);
        if !is_large || written.has_anchor() {
            return Ok(keyed);
        }
        for (position, node) in written.nodes.iter().enumerate().take(u64::BITS as usize) {
            if let Some((field, value)) = &node.key
                && let Some(value) = self.known_value(value)
            {
                let images = host.nodes_with(field, &value)?.take(2).collect::<Result<Vec<_>>>()?;
                if images.len() < 2 {
                    keyed.push((position, images.first().copied()));
                }
            }
        }
        Ok(keyed)
    }

    /// Runs one of the verifier's searches. Its visitor may borrow the worker through the last argument.
    pub(super) fn verify<T>(
        &mut self,
        prepared: &PreparedSearch,
        search: &Search,
        host: &GraphRef,
        run: impl FnOnce(&dyn Verifier, &mut MatchContext<'_>, &dyn Fn(&mut dyn FnMut(&mut Self))) -> Result<T>,
    ) -> Result<T> {
        let written = search.written();
        let keyed = written.map_or(Ok(Vec::new()), |written| self.keyed_nodes(written, host))?;
        let anchored;
        let prepared = if keyed.is_empty() {
            prepared
        } else {
            let anchors = keyed.iter().map(|(node, _)| 1 << node).sum();
            anchored = self.prepared_with_anchors(Question::Count, search, None, anchors, host)?;
            &anchored
        };
        let monitor = self.run.context.monitor;
        let node_test = prepared.search.node_test(host, monitor)?;
        let mut scratch = self.cache.scratches.pop().unwrap_or_default();
        let worker = RefCell::new(&mut *self);
        let mut conditions = PatternConditions {
            worker: &worker,
            written,
            keyed,
            node_test,
            tested: 0,
            passed: 0,
            host,
            error: None,
        };
        let mut context = MatchContext { scratch: &mut scratch, conditions: &mut conditions, monitor };
        let result = run(prepared.search.verifier(), &mut context, &|work| work(&mut worker.borrow_mut()));
        let (error, tested, passed) = (conditions.error.take(), conditions.tested, conditions.passed);
        let is_tested = conditions.screens();
        drop(conditions);
        if is_tested {
            self.profile.count(Stage::NodeDominance, tested, passed);
        }
        self.cache.scratches.push(scratch);
        error.map_or(result, Err)
    }

    pub(super) fn contains(
        &mut self,
        prepared: &PreparedSearch,
        search: &Search,
        host: &GraphRef,
    ) -> Result<bool> {
        let found =
            self.verify(prepared, search, host, |verifier, context, _| verifier.contains(host, context))?;
        Ok(prepared.note(found))
    }

    /// Keeps the rows that contain a pattern that needs nothing from the query.
    pub(super) fn verify_together(
        &mut self,
        prepared: &PreparedSearch,
        first: &GraphRef,
        rows: &mut Vec<u32>,
    ) -> Result<()> {
        let mut scratch = self.cache.scratches.pop().unwrap_or_default();
        prepared.search.verifier().retain(first, rows, &mut scratch, self.run.context.monitor)?;
        self.cache.scratches.push(scratch);
        prepared.note(!rows.is_empty());
        Ok(())
    }

    /// The value of `CONTAINS` or `count_embeddings`. With `prune`, the host's index is asked first.
    pub(super) fn answer(&mut self, question: Question, search: &Search, prune: bool) -> Result<Value> {
        let host = match self.evaluate(&search.host)? {
            Value::Graph(host) => host,
            Value::Null => return Ok(Value::Null),
            other => return self.substring(question, search, &other),
        };
        let (value, found) = match (self.verdict(question, search, &host, prune)?, question) {
            (Verdict::Unknown, _) | (Verdict::Impossible, Question::First) => return Ok(Value::Null),
            (Verdict::Impossible, Question::Contains) => return Ok(false.into()),
            (Verdict::Impossible, Question::Count) => return Ok(0.into()),
            (Verdict::Certain, _) => (true.into(), true),
            (Verdict::Open(prepared), _) => {
                self.in_stage(Stage::Verify, |worker| worker.ask(question, &prepared, search, &host))?
            }
        };
        self.profile.count(Stage::Verify, 1, found.into());
        Ok(value)
    }

    fn ask(
        &mut self,
        question: Question,
        prepared: &PreparedSearch,
        search: &Search,
        graph: &GraphRef,
    ) -> Result<(Value, bool)> {
        match question {
            Question::Contains => self.contains(prepared, search, graph).map(|found| (found.into(), found)),
            Question::Count => {
                let count = self.count(prepared, search, graph)?;
                Ok((count_value(count)?, prepared.note(count > 0)))
            }
            Question::First => {
                let mut first = Value::Null;
                self.verify(prepared, search, graph, |verifier, context, _| {
                    verifier.for_each(graph, context, &mut |embedding| {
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
                let found = prepared.note(!first.is_null());
                Ok((first, found))
            }
        }
    }

    /// `CONTAINS` between texts.
    fn substring(&mut self, question: Question, search: &Search, whole: &Value) -> Result<Value> {
        match (whole, &search.pattern, question) {
            (Value::Text(_), _, Question::First) => Ok(Value::Null),
            (Value::Text(whole), PatternExpr::Graph(part), Question::Contains) => {
                let text: Option<String> = self.evaluate(part)?.get().map_err(|error| error.at(part.span))?;
                Ok(text.map(|part| whole.contains(&part)).into())
            }
            _ => Err(whole.mismatch("a graph").at(search.host.span)),
        }
    }
}
