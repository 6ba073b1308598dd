//! A pattern made ready for the graphs of one segment: its matcher, and what the dominance index says.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use hassedb_cliques::{SimpleGraph, StoredCounts};
use hassedb_containment::{Alphabet, Candidates, INDEX_VERSION, Index, Matcher, Page, Pruning, Semantics};
use hassedb_graph::{Monitor, Pattern};
use hassedb_storage::{Pages, Segment};

use super::{Stage, Worker};
use crate::plan::arrow_error;
use crate::plan::tree::{Search, Sought};
use crate::value::{GraphKey, Space};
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
    pub matcher: Matcher,
    pub pattern: Arc<Pattern>,
    semantics: Semantics,
    alphabet: Arc<Alphabet>,
    /// The graphs that it has been asked about.
    asked: AtomicU32,
    candidates: OnceLock<Candidates>,
}

/// By search, pattern graph and host space. They last for one statement.
#[derive(Default)]
pub(super) struct Probes {
    made: HashMap<(usize, Option<GraphKey>, Space), Arc<Probe>>,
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
    /// Whether the matcher needs nothing from the query.
    pub fn is_self_contained(&self) -> bool {
        let Pattern { nodes, edges, conditioned } = &*self.pattern;
        !conditioned
            && !nodes.iter().any(|node| node.conditioned || node.anchored)
            && !edges.iter().any(|edge| edge.conditioned)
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
            stored.index.hosts_of(&self.pattern, self.semantics, &self.alphabet, pruning, &mut |page| {
                stored.page(page)
            })?;
        self.short_of_cliques(segment, context.monitor)?.into_iter().for_each(|row| found.rows.remove(row));
        Ok(Some(self.candidates.get_or_init(|| found)))
    }

    /// The rows that the clique index, if there is one, shows to have too few cliques for a dense pattern.
    fn short_of_cliques(&self, segment: &Segment, monitor: &Monitor) -> Result<Vec<usize>> {
        let Pattern { nodes, edges, .. } = &*self.pattern;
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
        search: &Search,
        sought: Option<&GraphRef>,
        host: &GraphRef,
    ) -> Result<Arc<Probe>> {
        let key = (search.number, sought.map(GraphRef::key), host.key().0);
        if let Some(probe) = self.memory.probes.made.get(&key) {
            return Ok(probe.clone());
        }
        let probe = self.in_stage(Stage::Verify, |_| new_probe(search, sought, host))?;
        let probes = &mut self.memory.probes;
        if probes.bytes > PROBE_BYTES {
            *probes = Probes::default();
        }
        let parts = probe.pattern.nodes.len() + probe.pattern.edges.len();
        probes.bytes += 1024 + 256 * parts + host.segment().map_or(0, |segment| segment.row_count() / 8);
        probes.made.insert(key, probe.clone());
        Ok(probe)
    }
}

fn new_probe(search: &Search, sought: Option<&GraphRef>, host: &GraphRef) -> Result<Arc<Probe>> {
    let pattern = match (&search.pattern, sought) {
        (Sought::Written(written), _) => written.pattern.clone(),
        (_, Some(graph)) => {
            let labels = graph.labels()?;
            graph.with_view(|view| Pattern::of(view, labels))?.into()
        }
        (Sought::Graph(_), None) => unreachable!("a pattern that is not written out has a value"),
    };
    if !host.is_directed() && pattern.has_arrows() {
        return Err(arrow_error(host.collection()));
    }
    let (alphabet, semantics) = (host.alphabet()?, search.semantics);
    let matcher = Matcher::new(&pattern, semantics, &alphabet)?;
    Ok(Arc::new(Probe {
        matcher,
        pattern,
        semantics,
        alphabet,
        asked: 0.into(),
        candidates: OnceLock::new(),
    }))
}

/// The graphs in the segment of `first` that may be contained in `host`, if it has an index.
pub(super) fn patterns_in(first: &GraphRef, host: &GraphRef) -> Result<Option<FixedBitSet>> {
    // Pruning must not hide the error of an arrow in an undirected host.
    let Some(stored) = StoredIndex::of(first)?.filter(|_| host.is_directed() || !first.is_directed()) else {
        return Ok(None);
    };
    stored
        .index
        .patterns_in(&*host.structure()?, &*first.alphabet()?, &mut |page| stored.page(page))
        .map(Some)
}
