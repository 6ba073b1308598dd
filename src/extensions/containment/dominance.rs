//! The dominance index of the counting embedding, which every collection has.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_containment::{Candidates, INDEX_VERSION, Index as Directory, Page, Wanted, build_index};
use hassedb_graph::Pattern;
use hassedb_search::alphabet;
use hassedb_storage::Pages;

use crate::extend::{
    Argument, Content, Deriver, Index, Operand, Predicate, PredicateKind, RowSet, Segment, Selection,
    Semantics, StoredIndex, Subject, Term, Test,
};
use crate::{GraphRef, Monitor, Property, Result, Unit};

/// To look up one graph costs about as much as to compute this many canonical forms.
const ROWS_PER_LOOKUP: usize = 16;
/// With more supergraphs than this, it pays to ask for the subgraphs too.
const MANY_SUPERGRAPHS: usize = 256;

pub(crate) struct Dominance;

impl Deriver for Dominance {
    fn kind(&self) -> &'static str {
        "dominance"
    }

    fn version(&self) -> u32 {
        INDEX_VERSION
    }

    fn is_automatic(&self) -> bool {
        true
    }

    fn compresses(&self, page: &[u8]) -> bool {
        Page::is_compressible(page)
    }

    fn build(&self, content: Content<'_>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let build = || build_index(content.blocks, content.census, monitor);
        Ok(monitor.interject("indexing", Unit::Graphs, content.graph_count(), build)?)
    }
}

impl Index for Dominance {
    fn serves(&self, _: &[Argument], kind: PredicateKind<'_>) -> bool {
        matches!(
            kind,
            PredicateKind::Contains { .. }
                | PredicateKind::ContainedIn
                | PredicateKind::Equality(Subject::Function("isomorphic" | "canonical"))
        )
    }

    fn select(
        &self,
        index: StoredIndex<'_>,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let allowed = match predicate {
            Predicate::Contains { outline, is_whole, semantics, verifier, rankings } => {
                let rankings = (index.segment.collection().segment_count() > 1).then_some(rankings);
                let wanted = Wanted { rankings, ..Wanted::new(outline, semantics, index.context.pruning) };
                let usual = if is_whole { None } else { verifier.usual_outline() };
                let Some((pattern, exceptions)) = usual else {
                    let found = supergraphs(index, wanted)?;
                    rows.keep_marked(&found.rows);
                    return Ok(if found.exact && is_whole { Selection::Exact } else { Selection::Superset });
                };
                let mut allowed = supergraphs(index, Wanted { pattern, ..wanted })?.rows;
                if !exceptions.is_empty() {
                    allowed
                        .union_with(&supergraphs(index, Wanted { among: Some(exceptions), ..wanted })?.rows);
                }
                allowed
            }
            // A pattern is looked for by its text, of which its stored graph shows only the shape. And pruning must
            // not hide the error of an arrow in an undirected host.
            Predicate::ContainedIn(host) => {
                if index.segment.collection().has_patterns()
                    || (index.member.is_directed() && !host.is_directed())
                {
                    return Ok(Selection::Declined);
                }
                subgraphs(index, host)?
            }
            Predicate::Compare(term, test) => {
                let Some(graphs) = wanted_graphs(index, term, test, rows.len()) else {
                    return Ok(Selection::Declined);
                };
                let mut allowed = FixedBitSet::new();
                for graph in graphs.iter().filter(|graph| graph.is_directed() == index.member.is_directed()) {
                    allowed.union_with(&isomorphic_graphs(index, graph)?);
                }
                allowed
            }
        };
        rows.keep_marked(&allowed);
        Ok(Selection::Superset)
    }
}

/// The graphs that a row must be isomorphic to one of, for `isomorphic(g, q)` or `canonical(g) = text`.
fn wanted_graphs(index: StoredIndex<'_>, term: &Term, test: &Test, rows: usize) -> Option<Vec<GraphRef>> {
    // Patterns have no canonical form, and pruning must not hide that error.
    let (Term::Call(function, operands), false) = (term, index.segment.collection().has_patterns()) else {
        return None;
    };
    match (*function, &operands[..], test) {
        (
            "isomorphic",
            [Operand::Row, Operand::Graph(graph)] | [Operand::Graph(graph), Operand::Row],
            Test::IsTrue,
        ) => index.context.check_comparable(graph).is_ok().then(|| vec![graph.clone()]),
        ("canonical", [Operand::Row], Test::Among(forms))
            if forms.iter().len() <= rows.div_ceil(ROWS_PER_LOOKUP) =>
        {
            let read = |form: &Property| {
                if let Property::Text(text) = form { index.context.read_canonical(text) } else { None }
            };
            forms.iter().map(read).collect()
        }
        _ => None,
    }
}

/// The rows that may be isomorphic to a graph: they may both contain it and be contained in it.
fn isomorphic_graphs(index: StoredIndex<'_>, graph: &GraphRef) -> Result<FixedBitSet> {
    let labels = graph.labels()?;
    let pattern = graph.with_view(|view| Pattern::of(view, labels))?;
    let mut rows =
        supergraphs(index, Wanted::new(&pattern, Semantics::default(), index.context.pruning))?.rows;
    if rows.count_ones(..) > MANY_SUPERGRAPHS {
        rows.intersect_with(&subgraphs(index, graph)?);
    }
    Ok(rows)
}

fn supergraphs(index: StoredIndex<'_>, wanted: Wanted<'_>) -> Result<Candidates> {
    directory(index.pages)?
        .hosts_of(wanted, &*alphabet(index.member)?, &mut |number| page(index.pages, number))
}

fn subgraphs(index: StoredIndex<'_>, host: &GraphRef) -> Result<FixedBitSet> {
    let alphabet = alphabet(index.member)?;
    directory(index.pages)?
        .patterns_in(&*host.structure()?, &alphabet, &mut |number| page(index.pages, number))
}

/// About how many nanoseconds it takes to verify a graph of a segment.
pub(super) fn verify_steps(segment: &Segment, member: &GraphRef) -> Result<Option<usize>> {
    let Some(pages) = segment.derived(Dominance.kind(), INDEX_VERSION) else { return Ok(None) };
    Ok(Some(directory(pages)?.verify_steps(&*alphabet(member)?)))
}

fn directory(pages: Pages<'_>) -> Result<Arc<Directory>> {
    pages.get(0, Directory::heap_size, |bytes| Ok(Directory::decode(bytes)?))
}

fn page(pages: Pages<'_>, number: usize) -> Result<Arc<Page>> {
    pages.get_owned(number, Page::heap_size, |bytes| Ok(Page::decode(bytes)?))
}
