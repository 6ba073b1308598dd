//! The index of the profiles that a monotone model gives each graph.

use hassedb_containment::learned::{LEARNED_INDEX_VERSION, OrderIndex};
use hassedb_graph::{Monitor, Unit};
use hassedb_query::ORDER_INDEX;
use hassedb_storage::{Content, Deriver, Result};

use super::{Kind, refusal};

/// The kind of model that it takes.
pub(crate) const MODEL_KIND: &str = "monotone";

pub(super) const KIND: Kind = Kind { deriver: &Order, parameters: &[] };

struct Order;

impl Deriver for Order {
    fn kind(&self) -> &'static str {
        ORDER_INDEX
    }

    fn version(&self) -> u32 {
        LEARNED_INDEX_VERSION
    }

    fn model_kind(&self) -> Option<&'static str> {
        Some(MODEL_KIND)
    }

    fn build(&self, content: Content<'_>, _: &[u64], monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let build = || OrderIndex::build(content.model, content.blocks, &content.census.labels, monitor);
        monitor.interject("embedding", Unit::Graphs, content.graph_count(), build).map_err(refusal)
    }
}
