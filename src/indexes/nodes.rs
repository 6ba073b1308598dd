//! The index of a vector for each node: a page for each block.

use hassedb_containment::learned::{LEARNED_INDEX_VERSION, MAX_HOPS, NodeVectors};
use hassedb_graph::{Monitor, Unit};
use hassedb_query::NODE_INDEX;
use hassedb_storage::{Content, Deriver, Error, Result};
use rayon::prelude::*;

use super::{Kind, refusal};

pub(super) const KIND: Kind = Kind { deriver: &Nodes, parameters: &[("hops", 2, 1..=MAX_HOPS as u64)] };

struct Nodes;

impl Deriver for Nodes {
    fn kind(&self) -> &'static str {
        NODE_INDEX
    }

    fn version(&self) -> u32 {
        LEARNED_INDEX_VERSION
    }

    fn build(&self, content: Content<'_>, parameters: &[u64], monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let &[hops] = parameters else {
            return Err(Error::Damaged("the node index has lost its parameters".into()));
        };
        let pages = content
            .blocks
            .par_iter()
            .map(|block| NodeVectors::page(block, &content.census.labels, hops as usize, monitor));
        monitor
            .interject("embedding nodes", Unit::Graphs, content.graph_count(), || {
                pages.collect::<Result<_, _>>()
            })
            .map_err(refusal)
    }
}
