//! The dominance index of the counting embedding, which every collection has.

use hassedb_containment::{INDEX_VERSION, build_index};
use hassedb_graph::{Monitor, Unit};
use hassedb_query::DOMINANCE_INDEX;
use hassedb_storage::{Content, Deriver, Result};

pub(super) const KIND: super::Kind = super::Kind { deriver: &Dominance, parameters: &[] };

struct Dominance;

impl Deriver for Dominance {
    fn kind(&self) -> &'static str {
        DOMINANCE_INDEX
    }

    fn version(&self) -> u32 {
        INDEX_VERSION
    }

    fn is_automatic(&self) -> bool {
        true
    }

    fn build(&self, content: Content<'_>, _: &[u64], monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let build = || build_index(content.blocks, content.census, monitor);
        monitor.interject("indexing", Unit::Graphs, content.graph_count(), build).map_err(super::refusal)
    }
}
