//! The edges that a pattern lacks in a graph, by one of two methods.
//!
//! *Listing* asks the matcher for every way to leave out so many edges. It suits many rows, whose candidates the indexes
//! give, and large hosts. *Alignment* is the engine's branch and bound, whose cost does not grow with those ways.

use std::ops::{ControlFlow, RangeInclusive};
use std::sync::Arc;

use hassedb_containment::canonical;
use hassedb_search::{LabelSpace, Scratch, SearchPattern, arrow_error};
use hassedb_similarity::{Correspondence, Labelled, Pair, Part, Reductions, Sharing, disjoint_parts};

use super::parts::{PartSearch, keep_containing_any, keep_with_some_part, may_pay};
use crate::extend::{Block, RowSet, SearchContext, Selection};
use crate::{Edge, EdgeId, Graph, GraphRef, GraphView, LabelId, Monitor, NodeId, Pruning, Result};

/// The canonical forms of reduced patterns that are remembered at once.
const KEPT_FORMS: usize = 4096;
/// An alignment with a host of more nodes than this costs about as much as one search for each of them.
const LARGE_HOST: usize = 128;
/// The nodes and edges of the largest pattern that is kept from row to row.
const SMALL_PATTERN: usize = 1024;

/// A pattern whose near matches are sought.
pub(super) struct NearPattern {
    graph: Arc<Graph>,
    pattern: SearchPattern,
    reductions: Reductions,
    /// For a pattern that asks for more than labels, and the hosts last met.
    tests: Option<Tests>,
    scratch: Scratch,
}

/// Searches for each node and each edge of a pattern alone.
struct Tests {
    hosts: LabelSpace,
    nodes: Vec<PartSearch>,
    edges: Vec<PartSearch>,
    /// Whether the whole asks for more than these do.
    is_conditioned: bool,
}

/// For each distinct test of a pattern, the host's nodes or edges that pass it, in order.
#[derive(Default)]
struct Passing(Vec<Vec<u32>>);

impl Passing {
    /// The label of a test that these pass.
    fn label(&mut self, mut passing: Vec<u32>) -> LabelId {
        passing.sort_unstable();
        passing.dedup();
        let known = self.0.iter().position(|known| *known == passing);
        if known.is_none() {
            self.0.push(passing);
        }
        LabelId(known.unwrap_or(self.0.len() - 1) as u32)
    }

    fn fits(&self, test: LabelId, element: LabelId) -> bool {
        self.0[test.index()].binary_search(&element.0).is_ok()
    }
}

/// A graph's structure with other labels.
fn relabelled(view: GraphView<'_>, nodes: &[LabelId], edges: impl IntoIterator<Item = LabelId>) -> Block {
    let edges: Vec<_> = view.edges().zip(edges).map(|(edge, label)| Edge { label, ..edge }).collect();
    let mut block = Block::new(view.is_directed());
    block.push(nodes, &edges);
    block
}

fn graph_of(part: &Part, whole: &Graph) -> Graph {
    let view = whole.view();
    let position = |node| NodeId(part.nodes.partition_point(|&other| other < node) as u32);
    let renumbered =
        |edge: Edge| Edge { source: position(edge.source), target: position(edge.target), ..edge };
    let nodes: Vec<_> = part.nodes.iter().map(|node| view.node_labels()[node.index()]).collect();
    let edges: Vec<_> = part.edges.iter().map(|&id| renumbered(view.edge(id))).collect();
    let mut block = Block::new(view.is_directed());
    block.push(&nodes, &edges);
    Graph::from_block(&block.into(), 0, whole.labels().clone())
}

impl NearPattern {
    pub fn new(graph: &GraphRef, context: SearchContext<'_>) -> Result<Self> {
        let (pattern, graph) = (SearchPattern::of_graph(graph, context)?, graph.structure()?);
        let reductions = Reductions::new(graph.view(), pattern.is_plain());
        Ok(Self { graph, pattern, reductions, tests: None, scratch: Scratch::default() })
    }

    pub fn is_small(&self) -> bool {
        self.graph.node_count() + self.graph.edge_count() <= SMALL_PATTERN
    }

    fn check_direction(&self, host: &GraphRef) -> Result<()> {
        if self.graph.is_directed() && self.graph.edge_count() > 0 && !host.is_directed() {
            return Err(arrow_error(host.collection()));
        }
        Ok(())
    }

    /// Removes rows of the segment of `member` in which more edges than a limit are missing.
    pub fn keep_within(
        &self,
        limit: usize,
        member: &GraphRef,
        rows: &mut RowSet<'_>,
        context: SearchContext<'_>,
    ) -> Result<Selection> {
        self.check_direction(member)?;
        if limit >= self.graph.edge_count() {
            return Ok(Selection::Declined);
        }
        // With full pruning, small collections are searched this way too.
        let least_rows = if context.pruning == Pruning::Full { 1024 } else { 0 };
        if self.reductions.count(limit) * self.rows_per_reduction() > rows.len().max(least_rows) as f64 {
            let parts = disjoint_parts(self.graph.view(), limit + 1, Sharing::Nodes)
                .filter(|_| may_pay(limit, rows, context));
            return keep_with_some_part(&self.pattern, parts, member, rows, context);
        }
        let parts = self.distinct_reductions(limit, context.monitor);
        keep_containing_any(&self.pattern, parts, member, rows, context)?;
        Ok(Selection::Exact)
    }

    /// To search a segment for one reduced pattern costs about as much as to align the pattern with so many graphs.
    fn rows_per_reduction(&self) -> f64 {
        (700.0 / (self.graph.edge_count() as f64).powi(2)).max(0.5)
    }

    /// What is left of the pattern without so many edges, in each way, but for most that repeat an earlier one.
    fn distinct_reductions(&self, missing: usize, monitor: &Monitor) -> impl Iterator<Item = Part> {
        let is_compared = missing > 0 && self.pattern.is_plain() && self.is_small();
        let mut forms = foldhash::HashSet::default();
        // If the work is interrupted, the search for the part reports that.
        self.reductions.parts(missing).filter(move |part| {
            if forms.len() == KEPT_FORMS {
                forms.clear();
            }
            !is_compared
                || canonical(&graph_of(part, &self.graph), monitor).map_or(true, |form| forms.insert(form))
        })
    }

    /// The number of missing edges, clamped to a range.
    pub fn missing_edges(
        &mut self,
        host: &GraphRef,
        range: RangeInclusive<i64>,
        context: SearchContext<'_>,
    ) -> Result<Option<i64>> {
        let (all, (mut low, high)) = (self.graph.edge_count() as i64, range.into_inner());
        let align =
            |pair: Pair<'_>, low| hassedb_similarity::missing_edges(pair, low..=high, context.monitor);
        let is_conditioned = self.prepare(host, context)?;
        if is_conditioned {
            // The alignment does not see the conditions, so it gives a lower bound.
            match self.with_pair(host, context, |pair| align(pair, low))? {
                Some(least) if self.contained(all, host, context)?.is_some() => low = least,
                _ => return Ok(None),
            }
        }
        let nodes = host.with_view(|view| view.node_count())?;
        while low < high.min(all) && (is_conditioned || self.is_listed(low, nodes)) {
            if low >= 0 && self.contained(low, host, context)?.is_some() {
                return Ok(Some(low));
            }
            low += 1;
        }
        self.with_pair(host, context, |pair| align(pair, low))
    }

    /// An embedding of all but the fewest edges.
    pub fn nearest_embedding(
        &mut self,
        host: &GraphRef,
        context: SearchContext<'_>,
    ) -> Result<Option<Correspondence>> {
        let Some(missing) = self.missing_edges(host, 0..=i64::MAX, context)? else { return Ok(None) };
        if !self.prepare(host, context)?
            && !self.is_listed(missing, host.with_view(|view| view.node_count())?)
        {
            return self.with_pair(host, context, |pair| {
                hassedb_similarity::nearest_embedding(pair, context.monitor)
            });
        }
        let part = self.contained(missing, host, context)?.unwrap_or_default();
        let mut mapping = Correspondence {
            nodes: vec![None; self.graph.node_count()],
            edges: vec![None; self.graph.edge_count()],
        };
        PartSearch::new(&self.pattern, &part, host, false, context)?.for_each(
            host,
            &mut self.scratch,
            context,
            &mut |found| {
                part.nodes
                    .iter()
                    .zip(found.nodes)
                    .for_each(|(node, &image)| mapping.nodes[node.index()] = Some(image));
                part.edges
                    .iter()
                    .zip(found.edges)
                    .for_each(|(edge, &image)| mapping.edges[edge.index()] = image);
                ControlFlow::Break(())
            },
        )?;
        Ok(Some(mapping))
    }

    /// Whether listing is the faster way to tell that so many edges are missing in a host of so many nodes.
    fn is_listed(&self, missing: i64, nodes: usize) -> bool {
        nodes > LARGE_HOST && self.reductions.count(missing.max(0) as usize) <= nodes as f64
    }

    /// What is left of the pattern without some edges, so many, if the host contains that.
    fn contained(
        &mut self,
        missing: i64,
        host: &GraphRef,
        context: SearchContext<'_>,
    ) -> Result<Option<Part>> {
        for part in self.reductions.parts(missing as usize) {
            if part.nodes.is_empty()
                || PartSearch::new(&self.pattern, &part, host, true, context)?.is_in(
                    host,
                    &mut self.scratch,
                    context,
                )?
            {
                return Ok(Some(part));
            }
        }
        Ok(None)
    }

    /// Gets ready for a host, and tells whether the pattern has conditions on several nodes at once.
    fn prepare(&mut self, host: &GraphRef, context: SearchContext<'_>) -> Result<bool> {
        self.check_direction(host)?;
        let (view, hosts) = (self.graph.view(), host.key().0);
        if !self.pattern.is_plain() && self.tests.as_ref().is_none_or(|tests| tests.hosts != hosts) {
            let search =
                |nodes, edges| PartSearch::new(&self.pattern, &Part { nodes, edges }, host, false, context);
            let ids = || (0..view.edge_count() as u32).map(EdgeId);
            let nodes = view.nodes().map(|node| search(vec![node], Vec::new())).collect::<Result<_>>()?;
            let edges =
                ids().zip(view.edges()).map(|(id, edge)| search(vec![edge.source, edge.target], vec![id]));
            let is_conditioned = search(view.nodes().collect(), ids().collect())?.is_conditioned();
            self.tests = Some(Tests { hosts, nodes, edges: edges.collect::<Result<_>>()?, is_conditioned });
        }
        Ok(self.tests.as_ref().is_some_and(|tests| tests.is_conditioned))
    }

    /// Calls `read` with the pattern and a host that it is [prepared](Self::prepare) for.
    fn with_pair<T>(
        &mut self,
        host: &GraphRef,
        context: SearchContext<'_>,
        read: impl FnOnce(Pair<'_>) -> Result<T>,
    ) -> Result<T> {
        let Some(tests) = &self.tests else {
            let (pattern, labels) = (Labelled::of(&self.graph), host.labels()?);
            return host.with_view(|view| {
                read(Pair::new(pattern.view, view, &pattern.accepts(Labelled { view, labels })))
            })?;
        };
        // Each of the pattern's nodes and edges is labelled by what it matches, and each of the host's by its number.
        let mut label = |search: &PartSearch,
                         all: &mut Passing,
                         image: fn(&hassedb_search::Embedding<'_>) -> Option<u32>| {
            let mut passing = Vec::new();
            search.for_each(host, &mut self.scratch, context, &mut |found| {
                passing.extend(image(found));
                ControlFlow::Continue(())
            })?;
            Ok(all.label(passing))
        };
        let (mut nodes, mut edges) = (Passing::default(), Passing::default());
        let node_labels =
            tests.nodes.iter().map(|test| label(test, &mut nodes, |found| Some(found.nodes[0].0)));
        let node_labels = node_labels.collect::<Result<Vec<_>>>()?;
        let edge_labels =
            tests.edges.iter().map(|test| label(test, &mut edges, |found| found.edges[0].map(|edge| edge.0)));
        let pattern = relabelled(self.graph.view(), &node_labels, edge_labels.collect::<Result<Vec<_>>>()?);
        let host = host.with_view(|view| {
            let numbers: Vec<_> = view.nodes().map(|NodeId(number)| LabelId(number)).collect();
            relabelled(view, &numbers, (0..).map(LabelId))
        })?;
        let (nodes_fit, edges_fit) =
            (&|test, node| nodes.fits(test, node), &|test, edge| edges.fits(test, edge));
        read(Pair { pattern: pattern.view(0), host: host.view(0), nodes_fit, edges_fit })
    }
}
