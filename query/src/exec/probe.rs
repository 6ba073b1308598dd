//! A pattern made ready for the graphs of one segment: its matcher, and what the dominance index says.

use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use hassedb_chemistry::Resolved;
use hassedb_cliques::{SimpleGraph, StoredCounts};
use hassedb_containment::learned::NodeVectors;
use hassedb_containment::{
    Alphabet, Candidates, Hosts, INDEX_VERSION, Index, Matcher, Page, Pruning, Semantics,
};
use hassedb_graph::{Monitor, Pattern};
use hassedb_storage::{Pages, Segment};

use super::learned::{NodeScreen, prune_by_order, uses_node_index};
use super::wanted::Wanted;
use super::{Stage, Worker};
use crate::plan::arrow_error;
use crate::plan::tree::{Question, Search};
use crate::value::{GraphKey, Space, TypedGraphs};
use crate::{Context, Error, GraphRef, Result};

/// The kind of derived data that holds the dominance index of the counting embedding.
pub const DOMINANCE_INDEX: &str = "dominance";

/// The kind of derived data that holds each graph's cliques. Its first parameter is their largest size.
pub const CLIQUE_INDEX: &str = "cliques";

/// Verifying this many small graphs costs less than consulting the index.
const FEW_GRAPHS: u32 = 4;
const FEW_ELEMENTS: u64 = 1024;
/// About how much memory a thread's probes may take before they are all dropped.
const PROBE_BYTES: usize = 128 << 20;

pub(super) struct Probe {
    pub wanted: Arc<Wanted>,
    /// Among molecules, the graphs of atom types that are searched in their place.
    pub typed: Option<Arc<TypedGraphs>>,
    resolved: OnceLock<Resolved>,
    /// For typed graphs it is planned on first use: the index often leaves none.
    matcher: OnceLock<Result<Matcher>>,
    semantics: Semantics,
    pub alphabet: Arc<Alphabet>,
    /// The graphs that it has been asked about.
    asked: AtomicU32,
    candidates: OnceLock<Candidates>,
    /// Present if the segment's node index is to be asked; filled on first use.
    node_vectors: Option<OnceLock<NodeVectors>>,
}

/// They last for one statement.
#[derive(Default)]
pub(super) struct Probes {
    /// By search, pattern graph and host space.
    made: HashMap<(usize, Option<GraphKey>, Space), Arc<Probe>>,
    wanted: HashMap<(usize, Option<GraphKey>), Arc<Wanted>>,
    typed: HashMap<Space, Arc<TypedGraphs>>,
    bytes: usize,
}

/// A segment's dominance index.
struct StoredIndex<'a> {
    index: Arc<Index>,
    pages: Pages<'a>,
}

impl<'a> StoredIndex<'a> {
    fn of(graph: &'a GraphRef) -> Result<Option<Self>> {
        let Some(pages) = graph.segment().and_then(|segment| segment.derived(DOMINANCE_INDEX, INDEX_VERSION))
        else {
            return Ok(None);
        };
        let index = pages.get(0, Index::heap_size, |bytes| Index::decode(bytes).map_err(Error::from))?;
        Ok(Some(Self { index, pages }))
    }

    fn page(&self, number: usize) -> Result<Arc<Page>> {
        self.pages.get(number, Page::heap_size, |bytes| Ok(Page::decode(bytes)?))
    }
}

impl Probe {
    fn resolved(&self) -> Option<&Resolved> {
        let (typed, query) = (self.typed.as_ref()?, self.wanted.query()?);
        Some(self.resolved.get_or_init(|| typed.types.resolve(query)))
    }

    /// The labels and edges that any match must have.
    pub fn outline(&self) -> &Pattern {
        let resolved = || self.resolved().map(|resolved| &resolved.outline);
        let plain = self.wanted.injective_part.as_ref().or(self.wanted.plain.as_deref());
        plain.or_else(resolved).expect("only typed graphs are asked for more than labels")
    }

    pub fn matcher(&self) -> Result<&Matcher> {
        let plan = || match self.resolved().zip(self.typed.as_ref()) {
            Some((resolved, typed)) => {
                Matcher::for_packed(&resolved.typed, self.semantics, &typed.types.alphabet)
            }
            None => Matcher::new(
                self.wanted.plain.as_deref().unwrap_or_else(|| self.outline()),
                self.semantics,
                &self.alphabet,
            ),
        };
        self.matcher.get_or_init(|| Ok(plan()?)).as_ref().map_err(Error::clone)
    }

    /// Whether the matcher needs nothing from the query.
    pub fn is_self_contained(&self) -> bool {
        match &self.wanted.plain {
            Some(pattern) => pattern.is_self_contained() && self.node_vectors.is_none(),
            None => self.wanted.query().is_some_and(|query| !query.is_conditioned()),
        }
    }

    /// The block that a graph is searched in, and its position there.
    pub fn hosts(&self, graph: &GraphRef) -> Result<(Arc<Hosts>, usize)> {
        let Some(typed) = &self.typed else { return graph.hosts_at(graph.row()) };
        let (packed, rows) = typed.block_at(graph.row())?;
        Ok(packed.unpack(graph.row() - rows.start, &typed.types.alphabet))
    }

    /// What the node index says of the nodes of a graph, if it is to be asked.
    pub fn node_screen(&self, host: &GraphRef, context: Context<'_>) -> Result<Option<NodeScreen<'_>>> {
        self.node_vectors
            .as_ref()
            .map_or(Ok(None), |vectors| NodeScreen::new(self.outline(), vectors, host, context))
    }

    /// False if the index has been asked, and has ruled out a row.
    #[inline]
    pub fn allows(&self, row: usize) -> bool {
        self.candidates.get().is_none_or(|candidates| candidates.rows.contains(row))
    }

    /// The index's verdict on the segment of `host`, of which `graphs` more are about to be asked for.
    pub fn candidates(
        &self,
        host: &GraphRef,
        graphs: usize,
        context: Context<'_>,
    ) -> Result<Option<&Candidates>> {
        if let Some(candidates) = self.candidates.get() {
            return Ok(Some(candidates));
        }
        let pruning = context.pruning;
        let Some(segment) = host.segment().filter(|_| pruning != Pruning::Off) else { return Ok(None) };
        let asked = self.asked.fetch_add(graphs as u32, Relaxed).saturating_add(graphs as u32);
        if pruning == Pruning::Auto && asked <= FEW_GRAPHS && segment.mean_size() < FEW_ELEMENTS {
            return Ok(None);
        }
        let Some(stored) = StoredIndex::of(host)? else { return Ok(None) };
        let mut found =
            stored.index.hosts_of(self.outline(), self.semantics, &self.alphabet, pruning, &mut |page| {
                stored.page(page)
            })?;
        self.short_of_cliques(segment, context.monitor)?.into_iter().for_each(|row| found.rows.remove(row));
        found.exact &= self.wanted.plain.is_some();
        if let Some(typed) = self.typed.as_ref().filter(|_| !found.exact && !found.rows.is_clear())
            && let (Some(index), Some(resolved)) = (typed.index()?, self.resolved())
        {
            index.narrow(&mut found, &resolved.typed, &typed.types.alphabet, pruning, &mut |page| {
                typed.index_page(page)
            })?;
        }
        if !found.exact && !found.rows.is_clear() {
            let verify_steps = stored.index.verify_steps(&self.alphabet);
            prune_by_order(segment, self.outline(), &mut found.rows, verify_steps, context)?;
        }
        Ok(Some(self.candidates.get_or_init(|| found)))
    }

    /// The rows that the clique index, if there is one, shows to have too few cliques for a dense pattern.
    fn short_of_cliques(&self, segment: &Segment, monitor: &Monitor) -> Result<Vec<usize>> {
        let Pattern { nodes, edges, .. } = self.outline();
        let pages =
            segment.derived(CLIQUE_INDEX, hassedb_cliques::INDEX_VERSION).filter(|_| edges.len() >= 3);
        let (Some(pages), Some(&[max_size, ..])) = (pages, segment.collection().index(CLIQUE_INDEX)) else {
            return Ok(Vec::new());
        };
        let joined = edges.iter().filter(|edge| edge.walk.is_none());
        let pairs = joined.map(|edge| [edge.source as u32, edge.target as u32]).collect();
        let counts =
            pages.get(0, StoredCounts::heap_size, |page| Ok::<_, Error>(StoredCounts::decode(page)))?;
        match counts.too_poor_for(&SimpleGraph::from_edges(nodes.len(), pairs), max_size as usize, monitor) {
            Err(hassedb_cliques::Error::Interrupted(cause)) => Err(cause.into()),
            // A pattern with too many cliques to count prunes nothing.
            rows => Ok(rows.unwrap_or_default()),
        }
    }
}

impl Worker<'_> {
    /// The probe for a search among the graphs that share `host`'s labels. `sought` is the value of
    /// its pattern, if that is not written out.
    pub(super) fn probe(
        &mut self,
        question: Question,
        search: &Search,
        sought: Option<&GraphRef>,
        host: &GraphRef,
    ) -> Result<Arc<Probe>> {
        let key = (search.number, sought.map(GraphRef::key), host.key().0);
        if let Some(probe) = self.memory.probes.made.get(&key) {
            return Ok(probe.clone());
        }
        let probe =
            self.in_stage(Stage::Verify, |worker| worker.new_probe(question, search, sought, host))?;
        let probes = &mut self.memory.probes;
        if probes.bytes > PROBE_BYTES {
            *probes = Probes::default();
        }
        let parts = probe.outline().nodes.len() + probe.outline().edges.len();
        let loose_types = if probe.typed.is_some() { 16 << 10 } else { 0 };
        probes.bytes +=
            1024 + 256 * parts + host.segment().map_or(loose_types, |segment| segment.row_count() / 8);
        probes.made.insert(key, probe.clone());
        Ok(probe)
    }

    fn new_probe(
        &mut self,
        question: Question,
        search: &Search,
        sought: Option<&GraphRef>,
        host: &GraphRef,
    ) -> Result<Arc<Probe>> {
        let (run, probes) = (self.run, &mut self.memory.probes);
        let wanted = cached(&mut probes.wanted, (search.number, sought.map(GraphRef::key)), || {
            Wanted::new(search, sought, run)
        })?;
        if !host.is_directed() && wanted.plain.as_ref().is_some_and(|pattern| pattern.has_arrows()) {
            return Err(arrow_error(host.collection()));
        }
        let mut typed =
            || cached(&mut probes.typed, host.key().0, || TypedGraphs::of(host, run.context.monitor));
        let typed = match &wanted.plain {
            None => Some(typed()?).inspect(|typed| run.hints.note_strangers(typed, host)),
            // Labels alone are found sooner among types too.
            Some(_)
                if question == Question::Contains && !search.semantics.induced && host.has_stored_types() =>
            {
                Some(typed()?).filter(|typed| typed.types.strangers.is_empty() && wanted.query().is_some())
            }
            Some(_) => None,
        };
        let (resolved, matcher, asked, candidates) = Default::default();
        let (alphabet, semantics) = (host.alphabet()?, search.semantics);
        let is_scan =
            question == Question::Contains && wanted.plain.as_ref().is_some_and(|it| it.is_self_contained());
        let screens = |segment| {
            typed.is_none()
                && wanted.injective_part.is_none()
                && uses_node_index(segment, is_scan, run.context.pruning)
        };
        let node_vectors = host.segment().is_some_and(screens).then(OnceLock::new);
        let probe =
            Probe { wanted, typed, resolved, matcher, semantics, alphabet, asked, candidates, node_vectors };
        // Pruning must not hide that a pattern is past a limit.
        probe.typed.is_none().then(|| probe.matcher()).transpose()?;
        Ok(probe.into())
    }
}

fn cached<K: Eq + Hash, T>(
    table: &mut HashMap<K, Arc<T>>,
    key: K,
    make: impl FnOnce() -> Result<T>,
) -> Result<Arc<T>> {
    Ok(match table.entry(key) {
        Entry::Occupied(made) => made.get().clone(),
        Entry::Vacant(vacant) => vacant.insert(make()?.into()).clone(),
    })
}

/// The graphs in the segment of `first` that may be contained in `host`, if it has an index.
pub(super) fn patterns_in(first: &GraphRef, host: &GraphRef) -> Result<Option<FixedBitSet>> {
    // A SMARTS is looked for by its text, of which its stored graph shows only the shape.
    if first.segment().is_some_and(|segment| segment.collection().has_patterns()) {
        return Ok(None);
    }
    // Pruning must not hide the error of an arrow in an undirected host.
    let Some(stored) = StoredIndex::of(first)?.filter(|_| host.is_directed() || !first.is_directed()) else {
        return Ok(None);
    };
    stored
        .index
        .patterns_in(&*host.structure()?, &*first.alphabet()?, &mut |page| stored.page(page))
        .map(Some)
}
