//! The index of a vector for each node: a page for each block.

use std::sync::OnceLock;

use hassedb_containment::learned::{MAX_HOPS, NODE_INDEX_VERSION, NodeVectors, Subject};
use hassedb_graph::Pattern;
use rayon::prelude::*;

use crate::extend::{
    Argument, Content, Deriver, Index, NodeFilter, NodeTest, Parameter, ParameterKind, PredicateKind,
    StoredIndex,
};
use crate::{Error, GraphRef, Monitor, Pruning, Result, Unit};

/// In nodes and edges. Smaller hosts are searched on bit masks, faster than their nodes could be compared.
const LARGE_HOST: u64 = 2048;

pub(crate) struct NodeEmbedding;

impl Deriver for NodeEmbedding {
    fn kind(&self) -> &'static str {
        "node_embedding"
    }

    fn version(&self) -> u32 {
        NODE_INDEX_VERSION
    }

    fn build(&self, content: Content<'_>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let (hops, labels) = (super::integer(content.arguments, 0)? as usize, &content.census.labels);
        let pages =
            content.blocks.par_iter().map(|block| Ok(NodeVectors::page(block, labels, hops, monitor)?));
        monitor.interject("embedding nodes", Unit::Graphs, content.graph_count(), || pages.collect())
    }
}

impl Index for NodeEmbedding {
    fn parameters(&self) -> &[Parameter] {
        const HOPS: ParameterKind = ParameterKind::Integer { default: 2, range: 1..=MAX_HOPS as u64 };
        &[Parameter { name: "hops", kind: HOPS }]
    }

    fn serves(&self, _: &[Argument], kind: PredicateKind<'_>) -> bool {
        kind == PredicateKind::Nodes
    }

    fn node_filter(&self, index: StoredIndex<'_>, is_batch: bool) -> Option<Box<dyn NodeFilter>> {
        let pays = index.segment.mean_size() >= LARGE_HOST && !(is_batch && index.segment.graph_count() > 1);
        (pays || index.context.pruning == Pruning::Full).then(|| Box::new(PatternVectors::default()) as _)
    }
}

/// The vectors of a pattern's nodes, made on first use.
#[derive(Default)]
struct PatternVectors(OnceLock<NodeVectors>);

impl NodeFilter for PatternVectors {
    fn test(&self, pattern: &Pattern, host: &GraphRef, monitor: &Monitor) -> Result<Option<NodeTest<'_>>> {
        let Some(segment) = host.segment() else { return Ok(None) };
        let Some(pages) = segment.derived(NodeEmbedding.kind(), NODE_INDEX_VERSION) else {
            return Ok(None);
        };
        let (page, position) = segment.locate(host.row());
        let block = segment.block(page)?;
        let decode = |bytes: &[u8]| NodeVectors::decode(bytes, block.node_count()).map_err(Error::from);
        let hosts = pages.get(page, NodeVectors::heap_size, decode)?;
        let vectors = match self.0.get() {
            Some(made) => made,
            None => {
                let made = NodeVectors::of(&Subject::pattern(pattern), hosts.hops(), monitor)?;
                self.0.get_or_init(|| made)
            }
        };
        let first = block.node_range(position).start;
        Ok(Some(Box::new(move |pattern_node, node| vectors.may_map(pattern_node, &hosts, first, node))))
    }
}
