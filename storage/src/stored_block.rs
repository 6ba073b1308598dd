//! The bytes of a block, from which any one graph can be read without the others.
//!
//! First come, in LEB128, the number of graphs and each one's nodes and edges. Four lists follow: each node's
//! label; the number of edges whose source it is; each edge's step; and its label. A step is the target, less
//! the target before it from the same source, or else less the source; its sign is moved to the lowest bit.
//! A list is a byte for its width, then the lowest byte of every number, then the next, and so on.

use std::ops::Range;

use hassedb_graph::{Block, Edge, LabelId, Labels, MAX_EDGES, MAX_NODES, NodeId, varint};

use crate::{Error, Result};

fn unsound() -> Error {
    Error::damaged("a block's counts, labels and edges do not agree")
}

fn put_list(bytes: &mut Vec<u8>, numbers: Vec<u32>) {
    let bits = numbers.iter().fold(0, |all, number| all | number);
    let width = (u32::BITS - bits.leading_zeros()).div_ceil(8);
    bytes.push(width as u8);
    bytes.reserve_exact(width as usize * numbers.len());
    (0..width).for_each(|plane| bytes.extend(numbers.iter().map(|number| (number >> (8 * plane)) as u8)));
}

pub(crate) fn encode(block: &Block) -> Vec<u8> {
    let mut bytes = Vec::new();
    varint::put(&mut bytes, block.len() as u64);
    let (nodes, edges) = (block.node_count(), block.edge_count());
    let mut lists = [nodes, nodes, edges, 0].map(Vec::with_capacity);
    let [node_labels, edge_counts, steps, edge_labels] = &mut lists;
    for graph in block.views() {
        varint::put(&mut bytes, graph.node_count() as u64);
        varint::put(&mut bytes, graph.edge_count() as u64);
        node_labels.extend(graph.node_labels().iter().map(|label| label.0));
        for node in graph.nodes() {
            let (edges, mut previous) = (graph.edges_from(node), node);
            edge_counts.push(edges.len() as u32);
            for edge in edges {
                let step = edge.target.0.wrapping_sub(previous.0).cast_signed();
                steps.push((step << 1 ^ step >> 31).cast_unsigned());
                previous = edge.target;
                edge_labels.extend(graph.outgoing().has_labels().then_some(edge.label.0));
            }
        }
    }
    lists.into_iter().for_each(|list| put_list(&mut bytes, list));
    bytes
}

/// Where a list lies in the bytes.
#[derive(Default)]
struct List {
    start: usize,
    length: usize,
    width: usize,
}

/// A block as it is stored, in a tenth of the memory.
pub(crate) struct StoredBlock {
    bytes: Vec<u8>,
    /// For each graph and then for the end, the nodes and the edges before it.
    before: Vec<[u32; 2]>,
    lists: [List; 4],
}

/// Buffers for reading graphs.
#[derive(Default)]
pub(crate) struct Buffers {
    labels: Vec<LabelId>,
    edges: Vec<Edge>,
}

impl StoredBlock {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        let mut rest = &bytes[..];
        let mut number = || varint::take(&mut rest).and_then(|it| u32::try_from(it).ok()).ok_or_else(unsound);
        let (mut before, mut totals) = (vec![[0; 2]], [0_u32; 2]);
        for _ in 0..number()? {
            for (total, most) in totals.iter_mut().zip([MAX_NODES, MAX_EDGES]) {
                *total =
                    total.checked_add(number()?).filter(|&sum| sum as usize <= most).ok_or_else(unsound)?;
            }
            before.push(totals);
        }
        let ([nodes, edges], mut lists) = (totals.map(|total| total as usize), <[List; 4]>::default());
        for (list, length) in lists.iter_mut().zip([nodes, nodes, edges, edges]) {
            let width = rest.split_off_first().filter(|&&width| width <= 4).ok_or_else(unsound)?;
            *list = List { start: bytes.len() - rest.len(), length, width: usize::from(*width) };
            rest.split_off(..list.width * length).ok_or_else(unsound)?;
        }
        if rest.is_empty() { Ok(Self { bytes, before, lists }) } else { Err(unsound()) }
    }

    pub fn heap_size(&self) -> usize {
        self.bytes.capacity() + size_of_val(&*self.before)
    }

    #[inline]
    fn number(&self, list: usize, at: usize) -> u32 {
        let List { start, length, width } = self.lists[list];
        let byte = |plane: usize| u32::from(self.bytes[start + plane * length + at]) << (8 * plane);
        if width == 1 { byte(0) } else { (0..width).map(byte).sum() }
    }

    /// Reads a byte of the graph at a position from each list.
    #[inline]
    pub fn touch(&self, position: usize) -> u8 {
        let [nodes, edges] = self.before.get(position).copied().unwrap_or_default();
        let places = self.lists.iter().zip([nodes, nodes, edges, edges]);
        places
            .filter_map(|(list, at)| self.bytes.get(list.start + at as usize))
            .fold(0, |all, byte| all ^ byte)
    }

    /// The edges of the graph with these nodes, whose counts must add up to no more than the block has.
    fn edges(&self, nodes: Range<usize>, first_edge: usize) -> impl Iterator<Item = Edge> + Clone {
        let rows = (0..).zip(nodes).scan(first_edge, |end, (source, node)| {
            let start = std::mem::replace(end, *end + self.number(1, node) as usize);
            Some((NodeId(source), start..*end))
        });
        rows.flat_map(move |(source, row)| {
            row.scan(source.0, move |target, at| {
                let step = self.number(2, at);
                *target = target.wrapping_add(step >> 1 ^ (step & 1).wrapping_neg());
                Some(Edge { source, target: NodeId(*target), label: LabelId(self.number(3, at)) })
            })
        })
    }

    /// Appends the graph at a position to `block`.
    pub fn push_graph(
        &self,
        position: usize,
        block: &mut Block,
        labels: &Labels,
        buffers: &mut Buffers,
    ) -> Result<()> {
        /// More edges than this are read several times, rather than held.
        const HELD: usize = if cfg!(test) { 8 } else { 1 << 20 };

        let Some([first, end]) = self.before.get(position..position + 2) else { return Err(unsound()) };
        let [nodes, edges] = [0, 1].map(|kind| first[kind] as usize..end[kind] as usize);
        buffers.labels.clear();
        buffers.labels.extend(nodes.clone().map(|node| LabelId(self.number(0, node))));
        let mut sound = buffers.labels.iter().all(|label| label.index() < labels.code_count());
        if nodes.clone().map(|node| self.number(1, node) as usize).sum::<usize>() != edges.len() {
            return Err(unsound());
        }

        let (read, is_held) = (self.edges(nodes.clone(), edges.start), edges.len() <= HELD);
        buffers.edges.clear();
        read.clone().for_each(|edge| {
            sound &= edge.target.index() < nodes.len()
                && (block.is_directed() || edge.source <= edge.target)
                && edge.label.index() < labels.code_count();
            if is_held {
                buffers.edges.push(edge);
            }
        });
        match is_held {
            _ if !sound => return Err(unsound()),
            true => block.push(&buffers.labels, &buffers.edges),
            false => block.push_from(&buffers.labels, read),
        }
        Ok(())
    }

    /// Every graph.
    pub fn decode(&self, directed: bool, labels: &Labels) -> Result<Block> {
        let (mut block, mut buffers) = (Block::new(directed), Buffers::default());
        block.reserve(self.lists[0].length, self.lists[2].length);
        (0..self.before.len() - 1)
            .try_for_each(|graph| self.push_graph(graph, &mut block, labels, &mut buffers))?;
        Ok(block)
    }
}

pub(crate) fn decode(bytes: Vec<u8>, directed: bool, labels: &Labels) -> Result<Block> {
    StoredBlock::new(bytes)?.decode(directed, labels)
}
