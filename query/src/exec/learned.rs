//! What the indexes of order and node embeddings add to a probe.

use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use hassedb_containment::Pruning;
use hassedb_containment::learned::{LEARNED_INDEX_VERSION, NodeVectors, OrderIndex, Subject};
use hassedb_graph::{NodeId, Pattern};
use hassedb_storage::Segment;

use crate::{Context, Error, GraphRef, Result};

/// The kind of derived data that holds the profiles of a monotone model.
pub const ORDER_INDEX: &str = "order_embedding";

/// The kind of derived data that holds a vector for each node.
pub const NODE_INDEX: &str = "node_embedding";

/// In nodes and edges. Smaller hosts are searched on bit masks, faster than their nodes could be compared.
const LARGE_HOST: u64 = 2048;

/// Removes the candidates that the segment's order embedding rules out, if it has one and that pays.
pub(super) fn prune_by_order(
    segment: &Segment,
    pattern: &Pattern,
    rows: &mut FixedBitSet,
    verify_steps: usize,
    context: Context<'_>,
) -> Result<()> {
    let Some(pages) = segment.derived(ORDER_INDEX, LEARNED_INDEX_VERSION) else { return Ok(()) };
    let index =
        pages.get(0, OrderIndex::heap_size, |bytes| OrderIndex::decode(bytes).map_err(Error::from))?;
    if context.pruning == Pruning::Auto && !index.pays(pattern, rows.count_ones(..), verify_steps) {
        return Ok(());
    }
    index.prune(pattern, rows, context.monitor, &mut |page| {
        pages.get(page, Vec::len, |bytes| Ok(bytes.to_vec()))
    })
}

/// Whether a segment has a node index, and that pays. It does not in a scan of many graphs for a pattern with no
/// conditions, which is faster as one batch.
pub(super) fn uses_node_index(segment: &Segment, is_scan: bool, pruning: Pruning) -> bool {
    let pays = match pruning {
        Pruning::Off => false,
        Pruning::Auto => segment.mean_size() >= LARGE_HOST && !(is_scan && segment.graph_count() > 1),
        Pruning::Full => true,
    };
    pays && segment.derived(NODE_INDEX, LEARNED_INDEX_VERSION).is_some()
}

/// Rules out images of a pattern's nodes in one host, and counts how many.
pub(super) struct NodeScreen<'a> {
    pattern: &'a NodeVectors,
    hosts: Arc<NodeVectors>,
    /// The host's first node among those of its block.
    first: usize,
    pub tested: usize,
    pub passed: usize,
}

impl<'a> NodeScreen<'a> {
    /// `vectors` keeps the pattern's, for the other hosts of the segment.
    pub fn new(
        pattern: &Pattern,
        vectors: &'a OnceLock<NodeVectors>,
        host: &GraphRef,
        context: Context<'_>,
    ) -> Result<Option<Self>> {
        let Some((segment, row)) = host.place() else { return Ok(None) };
        let Some(pages) = segment.derived(NODE_INDEX, LEARNED_INDEX_VERSION) else { return Ok(None) };
        let (page, position) = segment.locate(row);
        let block = segment.block(page)?;
        let decode = |bytes: &[u8]| NodeVectors::decode(bytes, block.node_count()).map_err(Error::from);
        let hosts = pages.get(page, NodeVectors::heap_size, decode)?;
        let pattern = match vectors.get() {
            Some(made) => made,
            None => {
                let made = NodeVectors::of(&Subject::pattern(pattern), hosts.hops(), context.monitor)?;
                vectors.get_or_init(|| made)
            }
        };
        Ok(Some(Self { pattern, hosts, first: block.node_range(position).start, tested: 0, passed: 0 }))
    }

    #[inline]
    pub fn may_map(&mut self, pattern_node: usize, node: NodeId) -> bool {
        let passes = self.pattern.may_map(pattern_node, &self.hosts, self.first, node);
        self.tested += 1;
        self.passed += usize::from(passes);
        passes
    }
}
