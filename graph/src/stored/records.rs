//! Small sparse graphs as records of about three bytes a node, which are searched as they are stored.
//!
//! A block starts with the byte 0, the bytes of a node label, whether edges have labels, and the number of graphs. Then
//! comes where each record starts, and where the last ends. The larger numbers take two bytes, lowest first. A
//! record is a byte for the number of nodes, their labels, and the edges in order. A graph that has none is stored
//! after the records.
//!
//! An edge's *step* is how far its source lies past that of the edge before. An edge takes two bytes: its step and one
//! more than its label, in four bits each, and then its target. Up to 64 nodes and with no labels it takes one: two bits
//! of step, and six of target. A long step has an entry of its own, which has the label 0 or the step 3.

use super::{DamagedBlock, Result};
use crate::{Block, Edge, GraphView, NodeId};

/// The first byte. That of lists is their number of graphs, which is never 0.
pub(super) const TAG: u8 = 0;
const HEAD_BYTES: usize = 5;
/// The most nodes with which an edge can take one byte.
const NARROW_NODES: usize = 64;

/// A node with up to four edges: twelve bits for each, and above those its label.
#[derive(Clone, Copy, Debug, Default)]
pub struct PackedNode(u64);

/// Room for the nodes of one record.
pub type PackedNodes = [PackedNode; 256];

impl PackedNode {
    /// Edge labels have codes below this.
    pub const EDGE_LABELS: u32 = 15;

    /// Its label.
    #[inline(always)]
    pub fn label(self) -> u16 {
        (self.0 >> 48) as u16
    }

    /// Each neighbour, with one more than the label of the edge to it; 0 where there is no edge.
    #[inline(always)]
    pub fn edges(self) -> [(u8, u8); 4] {
        std::array::from_fn(|slot| ((self.0 >> (12 * slot)) as u8, (self.0 >> (12 * slot + 8)) as u8 & 15))
    }
}

/// A simple undirected graph of 1 to 255 nodes, each of which can be a [`PackedNode`].
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// The number of nodes.
    pub node_count: usize,
    labels: &'a [u8],
    edges: &'a [u8],
    has_narrow_edges: bool,
}

impl Record<'_> {
    fn can_hold(graph: GraphView<'_>) -> bool {
        let has_room = |node: NodeId| {
            let mut arcs = graph.outgoing().arcs(node);
            arcs.len() <= 4 && arcs.all(|(_, label)| label.0 < PackedNode::EDGE_LABELS)
        };
        (1..=usize::from(u8::MAX)).contains(&graph.node_count())
            && graph.nodes().all(has_room)
            && graph.node_labels().iter().all(|label| label.0 <= u16::MAX.into())
            && graph.is_simple()
    }

    /// Shows `visit` each node with its label.
    #[inline(always)]
    pub fn for_each_node(&self, mut visit: impl FnMut(usize, u16)) {
        if self.labels.len() == self.node_count {
            for (node, &label) in self.labels.iter().enumerate().take(256) {
                visit(node, label.into());
            }
        } else {
            for (node, &label) in self.labels.as_chunks().0.iter().enumerate().take(256) {
                visit(node, u16::from_le_bytes(label));
            }
        }
    }

    /// Shows `visit` each edge's source, its target, and one more than its label.
    #[inline(always)]
    pub fn for_each_edge(&self, mut visit: impl FnMut(u8, u8, u8)) {
        let mut source = 0_u8;
        if self.has_narrow_edges {
            for &entry in self.edges {
                let (step, target) = (entry >> 6, entry & 63);
                if step == 3 {
                    source = source.wrapping_add(target);
                } else {
                    source = source.wrapping_add(step);
                    visit(source, target, 1);
                }
            }
        } else {
            for &[head, target] in self.edges.as_chunks().0 {
                source = source.wrapping_add(head >> 4);
                if head & 15 != 0 {
                    visit(source, target, head & 15);
                }
            }
        }
    }

    /// Its nodes, which are put into `nodes`.
    #[inline]
    pub fn unpack<'n>(&self, nodes: &'n mut PackedNodes) -> &'n [PackedNode] {
        // A fixed length is cleared with no branch.
        nodes[..32].fill(PackedNode(0));
        if self.node_count > 32 {
            nodes[32..self.node_count].fill(PackedNode(0));
        }
        self.for_each_edge(|source, target, label| {
            for (near, far) in [(source, target), (target, source)] {
                let PackedNode(word) = &mut nodes[usize::from(near)];
                *word = *word << 12 | u64::from(label) << 8 | u64::from(far);
            }
        });
        self.for_each_node(|node, label| nodes[node].0 |= u64::from(label) << 48);
        &nodes[..self.node_count]
    }
}

/// Where the records lie in some bytes.
#[derive(Debug)]
pub(super) struct Records {
    pub count: usize,
    pub end: usize,
    label_bytes: usize,
    has_edge_labels: bool,
}

impl Records {
    /// The records of a block, and the graphs that have none.
    pub fn encode(block: &Block) -> (Vec<u8>, Vec<GraphView<'_>>) {
        let is_wide = block.node_labels.iter().any(|label| label.0 > u8::MAX.into());
        let has_edge_labels = !block.outgoing.labels.is_empty();
        let records =
            Self { count: block.len(), end: 0, label_bytes: 1 + usize::from(is_wide), has_edge_labels };
        let mut bytes = vec![TAG, records.label_bytes as u8, has_edge_labels.into()];
        bytes.extend((records.count as u16).to_le_bytes());
        bytes.resize(HEAD_BYTES + 2 * (records.count + 1), 0);
        let mut others = Vec::new();
        let mut starts = vec![bytes.len()];
        for graph in block.views() {
            let start = bytes.len();
            if Record::can_hold(graph) {
                records.put(graph, &mut bytes);
            }
            if bytes.len() == start || bytes.len() > u16::MAX.into() {
                bytes.truncate(start);
                others.push(graph);
            }
            starts.push(bytes.len());
        }
        for (entry, start) in bytes[HEAD_BYTES..].as_chunks_mut().0.iter_mut().zip(starts) {
            *entry = (start as u16).to_le_bytes();
        }
        (bytes, others)
    }

    fn put(&self, graph: GraphView<'_>, bytes: &mut Vec<u8>) {
        bytes.push(graph.node_count() as u8);
        for label in graph.node_labels() {
            bytes.extend_from_slice(&label.0.to_le_bytes()[..self.label_bytes]);
        }
        let mut previous = 0;
        graph.edges().for_each(|Edge { source, target, label }| {
            let mut step = (source.0 - std::mem::replace(&mut previous, source.0)) as u8;
            if self.has_narrow_edges(graph.node_count()) {
                if step >= 3 {
                    bytes.push(3 << 6 | std::mem::take(&mut step));
                }
                bytes.push(step << 6 | target.0 as u8);
            } else {
                while step > 15 {
                    bytes.extend([15 << 4, 0]);
                    step -= 15;
                }
                bytes.extend([step << 4 | (label.0 as u8 + 1), target.0 as u8]);
            }
        });
    }

    #[inline]
    fn has_narrow_edges(&self, nodes: usize) -> bool {
        !self.has_edge_labels && nodes <= NARROW_NODES
    }

    pub fn new(bytes: &[u8]) -> Result<Self> {
        let &[_, label_bytes @ (1 | 2), edge_labels, low, high, ..] = bytes else { return Err(DamagedBlock) };
        let count = usize::from(u16::from_le_bytes([low, high]));
        let end = start_of(bytes, count).ok_or(DamagedBlock)?;
        Ok(Self { count, end, label_bytes: label_bytes.into(), has_edge_labels: edge_labels != 0 })
    }

    /// About how many nodes and edges they have.
    pub fn element_count(&self) -> usize {
        2 * self.end / (self.label_bytes + 1 + usize::from(self.has_edge_labels))
    }

    /// Empty for a graph that has no record.
    #[inline]
    pub fn bytes_of<'b>(&self, bytes: &'b [u8], position: usize) -> &'b [u8] {
        let range = start_of(bytes, position).zip(start_of(bytes, position + 1));
        range.and_then(|(start, end)| bytes.get(start..end)).unwrap_or_default()
    }

    #[inline]
    pub fn get<'b>(&self, bytes: &'b [u8], position: usize) -> Option<Record<'b>> {
        let (&nodes, rest) = self.bytes_of(bytes, position).split_first()?;
        let node_count = usize::from(nodes);
        let (labels, edges) = rest.split_at_checked(node_count * self.label_bytes)?;
        Some(Record { node_count, labels, edges, has_narrow_edges: self.has_narrow_edges(node_count) })
    }
}

#[inline]
fn start_of(bytes: &[u8], position: usize) -> Option<usize> {
    let entry = bytes.get(HEAD_BYTES + 2 * position..)?.first_chunk()?;
    Some(u16::from_le_bytes(*entry).into())
}
