//! The index of each graph's cliques and their facets.

use std::sync::Arc;

use hassedb_cliques::{
    Budget, INDEX_VERSION, Lift, SimpleGraph, StoredCounts, decode_lifts, encode_lifts, plan_index,
};
use rayon::prelude::*;

use super::integer;
use crate::extend::{
    Argument, Content, Deriver, Index, Parameter, ParameterKind, Pattern, Predicate, PredicateKind, RowSet,
    Selection, StoredIndex,
};
use crate::{Error, ErrorKind, GraphRef, Monitor, Result, Unit};

pub(crate) struct Cliques;

impl Deriver for Cliques {
    fn kind(&self) -> &'static str {
        "cliques"
    }

    fn version(&self) -> u32 {
        INDEX_VERSION
    }

    fn build(&self, content: Content<'_>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let (max_size, budget) =
            (integer(content.arguments, 0)? as usize, Budget(integer(content.arguments, 1)?));
        monitor.interject("finding cliques", Unit::Graphs, content.graph_count(), || {
            let (counts, stored) = plan_index(content.blocks, max_size, budget, monitor).map_err(refusal)?;
            let pages = content.blocks.par_iter().zip(stored).map(|(block, stored)| {
                let page =
                    if stored { encode_lifts(block, max_size, budget, monitor) } else { Ok(Vec::new()) };
                monitor.advance(block.len() as u64);
                page.map_err(refusal)
            });
            rayon::iter::once(Ok(counts)).chain(pages).collect()
        })
    }
}

impl Index for Cliques {
    fn parameters(&self) -> &[Parameter] {
        const SIZE: ParameterKind = ParameterKind::Integer { default: 5, range: 3..=32 };
        const COUNT: ParameterKind =
            ParameterKind::Integer { default: Budget::DEFAULT.0, range: 1..=1 << 31 };
        &[Parameter { name: "max_size", kind: SIZE }, Parameter { name: "max_cliques", kind: COUNT }]
    }

    fn serves(&self, _: &[Argument], kind: PredicateKind<'_>) -> bool {
        matches!(kind, PredicateKind::Contains { .. })
    }

    /// Removes the graphs that have too few cliques for a dense pattern.
    fn select(
        &self,
        index: StoredIndex<'_>,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let Predicate::Contains { outline: Pattern { nodes, edges, .. }, .. } = predicate else {
            return Ok(Selection::Declined);
        };
        if edges.len() < 3 {
            return Ok(Selection::Declined);
        }
        let joined = edges.iter().filter(|edge| edge.walk.is_none());
        let pairs = joined.map(|edge| [edge.source as u32, edge.target as u32]).collect();
        let counts =
            index.pages.get(0, StoredCounts::heap_size, |page| Ok::<_, Error>(StoredCounts::decode(page)))?;
        let max_size = integer(index.arguments, 0)? as usize;
        match counts.too_poor_for(
            &SimpleGraph::from_edges(nodes.len(), pairs),
            max_size,
            index.context.monitor,
        ) {
            Ok(poor) => poor.into_iter().for_each(|row| rows.bits().remove(row)),
            Err(hassedb_cliques::Error::Interrupted(cause)) => return Err(cause.into()),
            // A pattern with too many cliques to count prunes nothing.
            Err(_) => return Ok(Selection::Declined),
        }
        Ok(Selection::Superset)
    }
}

fn refusal(error: hassedb_cliques::Error) -> Error {
    match error {
        hassedb_cliques::Error::Interrupted(cause) => cause.into(),
        hassedb_cliques::Error::Damaged => Error::new(ErrorKind::Damaged, error),
        _ => Error::new(
            ErrorKind::Limit,
            format!(
                "in one graph, {error}; give the clique index a lower `max_size:` or a higher `max_cliques:`"
            ),
        ),
    }
}

/// A stored graph's cliques, if the index has them to `max_size` nodes.
pub(crate) fn stored_lift(graph: &GraphRef, max_size: usize) -> Result<Option<Arc<Lift>>> {
    let Some(segment) = graph.segment() else { return Ok(None) };
    let mut indexes = segment.collection().indexes_of(&Cliques);
    let reaching =
        indexes.find(|(_, arguments)| integer(arguments, 0).is_ok_and(|stored| stored >= max_size as u64));
    let Some(pages) = reaching.and_then(|(name, _)| segment.derived(name, INDEX_VERSION)) else {
        return Ok(None);
    };
    let (block, position) = segment.locate(graph.row());
    let size = |lifts: &Vec<Arc<Lift>>| lifts.iter().map(|lift| size_of::<Lift>() + lift.heap_size()).sum();
    Ok(pages.get(block + 1, size, |page| decode_lifts(page).map_err(refusal))?.get(position).cloned())
}
