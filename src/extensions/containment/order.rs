//! The index of the profiles that a monotone model gives each graph.

use hassedb_containment::HostBlock;
use hassedb_containment::learned::{ORDER_INDEX_VERSION, OrderIndex};

use super::dominance::verify_steps;
use crate::extend::{
    Argument, Content, Deriver, Index, Parameter, ParameterKind, Predicate, PredicateKind, RowSet, Selection,
    StoredIndex,
};
use crate::{Error, Monitor, Pruning, Result, Unit};

/// The kind of model that it takes. No other kind is sure never to lose an answer.
pub(crate) const MODEL_KIND: &str = "monotone";

pub(crate) struct OrderEmbedding;

impl Deriver for OrderEmbedding {
    fn kind(&self) -> &'static str {
        "order_embedding"
    }

    fn version(&self) -> u32 {
        ORDER_INDEX_VERSION
    }

    fn compresses(&self, _: &[u8]) -> bool {
        false
    }

    fn build(&self, content: Content<'_>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let build = || OrderIndex::build(content.model, content.blocks, &content.census.labels, monitor);
        Ok(monitor.interject("embedding", Unit::Graphs, content.graph_count(), build)?)
    }
}

impl Index for OrderEmbedding {
    fn parameters(&self) -> &[Parameter] {
        &[Parameter { name: "model", kind: ParameterKind::Model(MODEL_KIND) }]
    }

    fn serves(&self, _: &[Argument], kind: PredicateKind<'_>) -> bool {
        matches!(kind, PredicateKind::Contains { .. })
    }

    fn select(
        &self,
        index: StoredIndex<'_>,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let Predicate::Contains { outline, is_whole, .. } = predicate else { return Ok(Selection::Declined) };
        let order = index
            .pages
            .get(0, OrderIndex::heap_size, |bytes| OrderIndex::decode(bytes).map_err(Error::from))?;
        let mut steps = None;
        if index.context.pruning == Pruning::Auto {
            steps = steps_at_stake(index, &order)?;
            // A chemical pattern has a faster verifier of its own, and its outline tells the model little.
            if !steps.is_some_and(|steps| is_whole && order.pays(outline, rows.len(), steps)) {
                return Ok(Selection::Declined);
            }
        }
        let mut page = |number| index.pages.get_owned(number, Vec::len, Ok::<_, Error>);
        order.prune(outline, rows.bits(), steps, index.context.monitor, &mut page)?;
        Ok(Selection::Superset)
    }
}

/// About how many nanoseconds it saves to rule out one graph, unless the profiles would crowd graphs out of the cache.
fn steps_at_stake(index: StoredIndex<'_>, order: &OrderIndex) -> Result<Option<usize>> {
    let segment = index.segment;
    let elements = segment.mean_size().max(1) as usize * segment.row_count();
    let profile_bytes = order.profile_bytes().div_ceil(elements);
    let effort = HostBlock::effort_beside(profile_bytes, |bytes| segment.cache_holds_all(bytes));
    Ok(verify_steps(segment, index.member)?.zip(effort).map(|(steps, effort)| steps * effort))
}
