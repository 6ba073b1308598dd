//! The index of each graph's cliques and their facets.

use std::sync::Arc;

use hassedb_cliques::{Budget, INDEX_VERSION, Lift, decode_lifts, encode_lifts, plan_index};
use hassedb_graph::{Monitor, Unit};
use hassedb_query::CLIQUE_INDEX;
use hassedb_storage::{Content, Deriver, Error, Result};
use rayon::prelude::*;

use super::Kind;
use crate::GraphRef;

pub(super) const KIND: Kind = Kind {
    deriver: &Cliques,
    parameters: &[("max_size", 5, 3..=32), ("max_cliques", Budget::DEFAULT.0, 1..=1 << 31)],
};

struct Cliques;

impl Deriver for Cliques {
    fn kind(&self) -> &'static str {
        CLIQUE_INDEX
    }

    fn version(&self) -> u32 {
        INDEX_VERSION
    }

    fn build(&self, content: Content<'_>, parameters: &[u64], monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let &[max_size, max_cliques] = parameters else {
            return Err(Error::Damaged("the clique index has lost its parameters".into()));
        };
        let (max_size, budget) = (max_size as usize, Budget(max_cliques));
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

fn refusal(error: hassedb_cliques::Error) -> Error {
    match error {
        hassedb_cliques::Error::Interrupted(cause) => cause.into(),
        hassedb_cliques::Error::Damaged => Error::Damaged(error.to_string()),
        _ => Error::Limit(format!(
            "in one graph, {error}; give the clique index a lower `max_size:` or a higher `max_cliques:`"
        )),
    }
}

/// A stored graph's cliques, if the index has them to `max_size` nodes.
pub(crate) fn stored_lift(graph: &GraphRef, max_size: usize) -> Result<Option<Arc<Lift>>> {
    let Some((segment, row)) = graph.place() else { return Ok(None) };
    let reaches = |parameters: &[u64]| parameters.first().is_some_and(|&stored| stored >= max_size as u64);
    let pages = segment
        .derived(CLIQUE_INDEX, INDEX_VERSION)
        .filter(|_| segment.collection().index(CLIQUE_INDEX).is_some_and(reaches));
    let Some(pages) = pages else { return Ok(None) };
    let (block, position) = segment.locate(row);
    let size = |lifts: &Vec<Arc<Lift>>| lifts.iter().map(|lift| size_of::<Lift>() + lift.heap_size()).sum();
    Ok(pages.get(block + 1, size, |page| decode_lifts(page).map_err(refusal))?.get(position).cloned())
}
