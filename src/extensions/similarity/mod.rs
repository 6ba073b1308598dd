//! The distances between graphs, with the index and the rankers that find the near ones.

mod missing;
mod parts;
mod picture;
mod sketches;

use std::ops::RangeInclusive;
use std::sync::Arc;

use hassedb_query::Registry;
use hassedb_search::SearchPattern;
use hassedb_similarity::{Labelled, Sharing};
pub(crate) use picture::{is_distance, mark_nearest};

use self::missing::NearPattern;
use crate::extend::{Function, Notes, Operand, Ranker, RowSet, SearchContext, Selection};
use crate::{GraphRef, Result, Value};

const EDIT_DISTANCE: &str = "edit_distance";
const MISSING_EDGES: &str = "missing_edges";

const FUNCTIONS: [Function; 2] = [
    Function::distance(
        "edit_distance(graph, other)",
        "the fewest insertions, deletions and relabellings of nodes and edges that turn one graph into the other",
        edit_distance,
    ),
    Function::distance(
        "missing_edges(pattern, graph)",
        "the fewest edges to leave out of a pattern so that the graph contains the rest",
        missing_edges,
    ),
];

pub(super) fn register(registry: &mut Registry) -> Result<()> {
    FUNCTIONS.into_iter().try_for_each(|function| registry.register_function(function))?;
    registry.extensions.add_index(Arc::new(sketches::Sketches))?;
    registry.extensions.add_ranker(Arc::new(EditRanker))?;
    registry.extensions.add_ranker(Arc::new(MissingRanker))
}

/// Calls `read` with the structures of two graphs, unless one is a pattern whose labels do not say what it means.
pub(crate) fn compare<T>(
    [first, second]: [&GraphRef; 2],
    context: SearchContext<'_>,
    read: impl FnOnce(Labelled<'_>, Labelled<'_>) -> Result<T>,
) -> Result<T> {
    for graph in [first, second] {
        if graph.segment().is_none_or(|segment| segment.collection().has_patterns()) {
            context.check_comparable(graph)?;
        }
    }
    let (own_labels, labels) = (first.labels()?, second.labels()?);
    first.with_view(|own| {
        second.with_view(|view| read(Labelled { view: own, labels: own_labels }, Labelled { view, labels }))
    })??
}

fn edit_distance(
    arguments: &[Value],
    range: RangeInclusive<i64>,
    _: &mut Notes,
    context: &SearchContext<'_>,
) -> Result<Option<i64>> {
    compare([arguments[0].graph()?, arguments[1].graph()?], *context, |first, second| {
        hassedb_similarity::edit_distance(first, second, range, context.monitor).map(Some)
    })
}

fn missing_edges(
    arguments: &[Value],
    range: RangeInclusive<i64>,
    notes: &mut Notes,
    context: &SearchContext<'_>,
) -> Result<Option<i64>> {
    /// Patterns that a thread keeps ready.
    const KEPT: usize = 1024;
    type Ready = foldhash::HashMap<hassedb_search::GraphKey, NearPattern>;

    let (pattern, host) = (arguments[0].graph()?, arguments[1].graph()?);
    let notes = notes.get_or_insert_with(|| Box::new(Ready::default()));
    let ready: &mut Ready = notes.downcast_mut().expect("only this function writes its notes");
    let mut near = match ready.remove(&pattern.key()) {
        Some(near) => near,
        None => NearPattern::new(pattern, *context)?,
    };
    let missing = near.missing_edges(host, range, *context);
    if ready.len() == KEPT {
        ready.clear();
    }
    if near.is_small() {
        ready.insert(pattern.key(), near);
    }
    missing
}

/// The graph that `edit_distance` compares each row with. There is none if that fails for some row, since pruning must
/// not hide the error.
fn edited_graph<'a>(
    operands: &'a [Operand],
    member: &GraphRef,
    context: SearchContext<'_>,
) -> Option<&'a GraphRef> {
    let ([Operand::Graph(graph), Operand::Row] | [Operand::Row, Operand::Graph(graph)]) = operands else {
        return None;
    };
    let can_compare = graph.is_directed() == member.is_directed()
        && !member.segment()?.collection().has_patterns()
        && context.check_comparable(graph).is_ok();
    can_compare.then_some(graph)
}

struct EditRanker;

impl Ranker for EditRanker {
    fn function(&self) -> &str {
        EDIT_DISTANCE
    }

    fn keep_within(
        &self,
        operands: &[Operand],
        limit: usize,
        member: &GraphRef,
        rows: &mut RowSet<'_>,
        context: SearchContext<'_>,
    ) -> Result<Selection> {
        let Some(graph) =
            edited_graph(operands, member, context).filter(|_| parts::may_pay(limit, rows, context))
        else {
            return Ok(Selection::Declined);
        };
        // Only labels count, so a molecule is not looked for by its charges.
        let graph = graph.structure()?;
        let pattern =
            SearchPattern::plain(crate::extend::Pattern::of(graph.view(), graph.labels()).into(), context);
        let parts = hassedb_similarity::disjoint_parts(graph.view(), limit + 1, Sharing::Nothing);
        parts::keep_with_some_part(&pattern, parts, member, rows, context)
    }
}

struct MissingRanker;

impl Ranker for MissingRanker {
    fn function(&self) -> &str {
        MISSING_EDGES
    }

    fn keep_within(
        &self,
        operands: &[Operand],
        limit: usize,
        member: &GraphRef,
        rows: &mut RowSet<'_>,
        context: SearchContext<'_>,
    ) -> Result<Selection> {
        let [Operand::Graph(pattern), Operand::Row] = operands else { return Ok(Selection::Declined) };
        NearPattern::new(pattern, context)?.keep_within(limit, member, rows, context)
    }
}
