//! Keeps each of a statement's searches ready for the segments that it has met.

use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use hassedb_counting::Counter;
use hassedb_search::{GraphKey, LabelSpace, SearchPattern, SegmentSearch};

use super::{Stage, Worker};
use crate::plan::tree::{PatternExpr, Question, Search};
use crate::{GraphRef, Result};

/// About how much memory a thread's prepared searches may take before they are all dropped.
const MAX_BYTES: usize = 128 << 20;

pub(super) struct PreparedSearch {
    pub search: SegmentSearch,
    /// Made when its embeddings are first counted, if they can be by decomposition.
    pub counter: OnceLock<Option<Box<Counter>>>,
    /// Whether any graph has been found to contain the pattern, if a hint depends on that.
    is_found: Option<Arc<AtomicBool>>,
}

impl PreparedSearch {
    /// Passes on whether a graph contains the pattern.
    pub fn note(&self, found: bool) -> bool {
        if let Some(is_found) = self.is_found.as_ref().filter(|is_found| found && !is_found.load(Relaxed)) {
            is_found.store(true, Relaxed);
        }
        found
    }
}

/// A search's number, the graph that is its pattern, and a bit for each node that is anchored by its key.
type PatternKey = (usize, Option<GraphKey>, u64);

#[derive(Default)]
pub(super) struct PreparedSearches {
    searches: HashMap<(PatternKey, LabelSpace), Arc<PreparedSearch>>,
    patterns: HashMap<PatternKey, Arc<SearchPattern>>,
    bytes: usize,
}

impl Worker<'_> {
    /// A search among the graphs that share `host`'s labels. `graph` is the value of its pattern, if that is not
    /// written out.
    pub(super) fn prepared(
        &mut self,
        question: Question,
        search: &Search,
        graph: Option<&GraphRef>,
        host: &GraphRef,
    ) -> Result<Arc<PreparedSearch>> {
        self.prepared_with_anchors(question, search, graph, 0, host)
    }

    /// The same, with a bit for each further node of a written pattern that is anchored.
    pub(super) fn prepared_with_anchors(
        &mut self,
        question: Question,
        search: &Search,
        graph: Option<&GraphRef>,
        anchors: u64,
        host: &GraphRef,
    ) -> Result<Arc<PreparedSearch>> {
        let key = ((search.number, graph.map(GraphRef::key), anchors), host.key().0);
        if let Some(prepared) = self.cache.searches.searches.get(&key) {
            return Ok(prepared.clone());
        }
        let prepared = self.in_stage(Stage::Verify, |worker| {
            let pattern = worker.compiled(search, graph, key.0)?;
            worker.prepare_search(question, search, pattern, host)
        })?;
        let cache = &mut self.cache.searches;
        if cache.bytes > MAX_BYTES {
            *cache = PreparedSearches::default();
        }
        let outline = prepared.search.outline();
        let per_host = host.segment().map_or(8 << 10, |segment| segment.row_count() / 8);
        cache.bytes += 1024 + 256 * (outline.nodes.len() + outline.edges.len()) + per_host;
        cache.searches.insert(key, prepared.clone());
        Ok(prepared)
    }

    fn compiled(
        &mut self,
        search: &Search,
        graph: Option<&GraphRef>,
        key: PatternKey,
    ) -> Result<Arc<SearchPattern>> {
        let vacant = match self.cache.searches.patterns.entry(key) {
            Entry::Occupied(compiled) => return Ok(compiled.get().clone()),
            Entry::Vacant(vacant) => vacant,
        };
        let compiled = match (&search.pattern, graph) {
            (PatternExpr::Written(written), _) => {
                let (mut pattern, (.., anchors)) = (written.pattern.clone(), key);
                for node in (0..u64::BITS as usize).filter(|node| anchors >> node & 1 == 1) {
                    Arc::make_mut(&mut pattern).nodes[node].anchored = true;
                }
                SearchPattern::plain(pattern, self.run.search)
            }
            (PatternExpr::Graph(_), Some(graph)) => SearchPattern::of_graph(graph, self.run.search)?,
            (PatternExpr::Graph(_), None) => unreachable!("a pattern that is not written out has a value"),
        };
        Ok(vacant.insert(compiled.into()).clone())
    }

    fn prepare_search(
        &self,
        question: Question,
        search: &Search,
        pattern: Arc<SearchPattern>,
        host: &GraphRef,
    ) -> Result<Arc<PreparedSearch>> {
        let is_constant = matches!(&search.pattern, PatternExpr::Graph(expr) if expr.reads.is_empty());
        let hint = if is_constant { pattern.hint_if_unmatched() } else { None };
        let is_found = hint.map(|hint| self.run.hints.unless_found(search.number, hint));
        let only_existence = question == Question::Contains;
        let search = SegmentSearch::new(pattern, host, search.semantics, only_existence, self.run.search)?;
        if let Some(skipped) = search.verifier().skipped() {
            self.run.hints.note_skipped(skipped);
        }
        Ok(PreparedSearch { search, counter: OnceLock::new(), is_found }.into())
    }
}
