//! The bytes of graphs, from which any one can be read without the others.
//!
//! A block is stored as [lists](lists), which suit any graph and compress well, or as [records](records), which
//! are searched as they are stored. One large graph is stored in [pages](paged) of nodes.

mod lists;
mod numbers;
mod paged;
mod records;
#[cfg(test)]
mod tests;

use self::lists::Lists;
pub use self::paged::{NodePage, PageTable};
use self::records::Records;
pub use self::records::{PackedNode, PackedNodes, Record};
use crate::{Block, Edge, LabelId, NodeId};

/// Bytes that are not those of any graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a block's counts, labels and edges do not agree")]
pub struct DamagedBlock;

type Result<T> = std::result::Result<T, DamagedBlock>;

/// A block as it is stored, in a tenth of the memory.
#[derive(Debug)]
pub struct StoredBlock {
    bytes: Vec<u8>,
    records: Option<Records>,
    /// The graphs that have no record.
    lists: Lists,
    directed: bool,
    /// Every label's code is below this.
    codes: usize,
}

/// Buffers for reading graphs.
#[derive(Default)]
pub struct Buffers {
    labels: Vec<LabelId>,
    edges: Vec<Edge>,
}

impl StoredBlock {
    /// The bytes of a block that has graphs, as lists.
    pub fn encode(block: &Block) -> Vec<u8> {
        let mut bytes = Vec::new();
        Lists::encode(&Vec::from_iter(block.views()), &mut bytes);
        bytes
    }

    /// The same as records, if at least half of its graphs can be a [`Record`].
    pub fn encode_packed(block: &Block) -> Vec<u8> {
        let (mut bytes, others) = Records::encode(block);
        if 2 * others.len() > block.len() {
            return Self::encode(block);
        }
        Lists::encode(&others, &mut bytes);
        bytes
    }

    /// Whether some bytes are those of a block of records.
    pub fn is_packed(bytes: &[u8]) -> bool {
        bytes.first() == Some(&records::TAG)
    }

    /// Takes the bytes of a block whose labels have codes below `codes`.
    pub fn new(bytes: Vec<u8>, directed: bool, codes: usize) -> Result<Self> {
        let records = if Self::is_packed(&bytes) { Some(Records::new(&bytes)?) } else { None };
        let lists = Lists::new(&bytes, records.as_ref().map_or(0, |records| records.end))?;
        Ok(Self { bytes, records, lists, directed, codes })
    }

    /// The number of graphs.
    pub fn graph_count(&self) -> usize {
        self.records.as_ref().map_or(self.lists.graph_count(), |records| records.count)
    }

    /// About how many nodes and edges it has.
    pub fn element_count(&self) -> usize {
        self.lists.element_count() + self.records.as_ref().map_or(0, Records::element_count)
    }

    /// Whether edges have a direction.
    pub fn is_directed(&self) -> bool {
        self.directed
    }

    /// Whether most of its graphs have a record.
    pub fn has_records(&self) -> bool {
        self.records.is_some()
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        self.bytes.capacity() + self.lists.heap_size()
    }

    /// Where the record at a position lies in memory, which is told without reading it.
    #[inline]
    pub fn address(&self, position: usize) -> *const u8 {
        self.records.as_ref().map_or(&[][..], |records| records.bytes_of(&self.bytes, position)).as_ptr()
    }

    /// The graph at a position, if it has a record.
    #[inline]
    pub fn record(&self, position: usize) -> Option<Record<'_>> {
        self.records.as_ref()?.get(&self.bytes, position)
    }

    /// Appends the graph at a position to `block`.
    pub fn push_graph(&self, position: usize, block: &mut Block, buffers: &mut Buffers) -> Result<()> {
        let Some(record) = self.record(position) else {
            let recorded = |_| (0..position).filter(|&earlier| self.record(earlier).is_some()).count();
            let listed = position - self.records.as_ref().map_or(0, recorded);
            return self.lists.push_graph(&self.bytes, listed, block, self.codes, buffers);
        };
        buffers.labels.clear();
        record.for_each_node(|_, label| buffers.labels.push(LabelId(label.into())));
        buffers.edges.clear();
        record.for_each_edge(|source, target, label| {
            let [source, target] = [source, target].map(|node| NodeId(node.into()));
            buffers.edges.push(Edge { source, target, label: LabelId(u32::from(label) - 1) });
        });
        push_checked(block, buffers, self.codes)
    }

    /// Every graph.
    pub fn decode(&self) -> Result<Block> {
        let (mut block, mut buffers) = (Block::new(self.directed), Buffers::default());
        let [nodes, edges] = self.lists.totals();
        let packed = self.records.as_ref().map_or(0, Records::element_count);
        block.reserve(nodes + packed / 2, edges + packed / 2);
        for position in 0..self.graph_count() {
            self.push_graph(position, &mut block, &mut buffers)?;
        }
        Ok(block)
    }
}

fn is_sound(edge: Edge, nodes: usize, directed: bool, codes: usize) -> bool {
    edge.source.index().max(edge.target.index()) < nodes
        && (directed || edge.source <= edge.target)
        && edge.label.index() < codes
}

/// Appends the graph that is in `buffers` to `block`.
fn push_checked(block: &mut Block, Buffers { labels, edges }: &Buffers, codes: usize) -> Result<()> {
    let has_sound_edges = edges.iter().all(|&edge| is_sound(edge, labels.len(), block.is_directed(), codes));
    if !has_sound_edges || !edges.is_sorted() || labels.iter().any(|label| label.index() >= codes) {
        return Err(DamagedBlock);
    }
    block.push(labels, edges);
    Ok(())
}
