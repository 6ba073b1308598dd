//! The index of the profiles that a monotone model gives each graph.

use hassedb_containment::learned::{LEARNED_INDEX_VERSION, OrderIndex};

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
        LEARNED_INDEX_VERSION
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
        let Predicate::Contains { outline, .. } = predicate else { return Ok(Selection::Declined) };
        let order = index
            .pages
            .get(0, OrderIndex::heap_size, |bytes| OrderIndex::decode(bytes).map_err(Error::from))?;
        if index.context.pruning == Pruning::Auto
            && verify_steps(index.segment, index.member)?
                .is_some_and(|steps| !order.pays(outline, rows.len(), steps))
        {
            return Ok(Selection::Declined);
        }
        let mut page = |number| index.pages.get(number, Vec::len, |bytes| Ok::<_, Error>(bytes.to_vec()));
        order.prune(outline, rows.bits(), index.context.monitor, &mut page)?;
        Ok(Selection::Superset)
    }
}
