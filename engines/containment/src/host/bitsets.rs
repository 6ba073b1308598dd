//! Small graphs as sets of nodes, one bit a node.
//!
//! A [`BitGraph`] is contiguous: first its *bit planes*, then the rows of its adjacency matrix. A plane is the set of
//! nodes that have one bit of a label's code or of the near signature, so the possible images of a pattern
//! node are the intersection of a few planes.

use std::ops::Range;

use hassedb_graph::{Block, GraphView};

use crate::alphabet::LabelCounts;
use crate::prefetch::prefetch;
use crate::signature::NEAR_BITS;

/// A graph gets bitsets if a set of its nodes takes at most this many words, or at most [`MAX_WIDTH`] and no
/// more than its mean degree.
const SPARSE_WIDTH: usize = 4;
const MAX_WIDTH: usize = 16;
/// The planes before those of the signature. Plane 0 holds every node.
pub(crate) const LABEL_PLANES: usize = 16;
pub(crate) const PLANES: usize = LABEL_PLANES + NEAR_BITS;
/// The commonest labels have one plane each.
const COMMON_LABELS: usize = 7;
/// Each other label has four of eight planes, so that no code lies within another.
const RARE_CODES: [u8; 70] = {
    let mut codes = [0; 70];
    let (mut found, mut code) = (0, 0u8);
    while found < codes.len() {
        code += 1;
        if code.count_ones() == 4 {
            codes[found] = code;
            found += 1;
        }
    }
    codes
};
/// With no more labels than this, planes tell all of them apart.
pub(crate) const DISTINCT_LABELS: usize = COMMON_LABELS + RARE_CODES.len();
const LINE_WORDS: usize = 8;

/// The planes that hold the nodes whose label has this rank.
#[inline]
pub(crate) fn label_planes(rank: usize) -> u64 {
    match rank.checked_sub(COMMON_LABELS) {
        None => 2 << rank,
        Some(rare) => u64::from(RARE_CODES[rare % RARE_CODES.len()]) << (COMMON_LABELS + 1),
    }
}

/// The words in one set of nodes, if a graph of this size gets bitsets.
pub(crate) fn width(nodes: usize, edges: usize) -> Option<usize> {
    let width = nodes.div_ceil(64).next_power_of_two();
    (width <= SPARSE_WIDTH || (width <= MAX_WIDTH && width * nodes <= 2 * edges)).then_some(width)
}

/// The bit graphs of a block's small graphs, each aligned to a cache line.
#[derive(Debug)]
pub(super) struct BitGraphs {
    words: Vec<u64>,
    addresses: Vec<Address>,
}

#[derive(Clone, Copy, Debug)]
struct Address {
    start: usize,
    nodes: u32,
    /// 0 if the graph has no bitsets.
    width: u32,
}

impl Address {
    fn new(start: usize, graph: GraphView<'_>) -> Self {
        let nodes = graph.node_count();
        Self { start, nodes: nodes as u32, width: width(nodes, graph.edge_count()).unwrap_or(0) as u32 }
    }

    #[inline]
    fn words(&self) -> Range<usize> {
        self.start..self.start + (PLANES + self.nodes as usize) * self.width as usize
    }
}

/// One graph's planes and neighbours.
#[derive(Clone, Copy)]
pub(crate) struct BitGraph<'a> {
    pub nodes: usize,
    /// The words in one set of nodes: a power of two, up to 16.
    pub width: usize,
    pub words: &'a [u64],
}

impl BitGraphs {
    pub fn new(simple: &Block, near: &[u32], labels: &LabelCounts) -> Self {
        let mut addresses = Vec::with_capacity(simple.len());
        let mut end = 0;
        for graph in simple.views() {
            let address = Address::new(end, graph);
            end = address.words().end.next_multiple_of(LINE_WORDS);
            addresses.push(address);
        }
        let mut words = vec![0; end + LINE_WORDS];
        let padding = words.as_ptr().align_offset(LINE_WORDS * size_of::<u64>()).min(LINE_WORDS);
        for (position, address) in addresses.iter_mut().enumerate().filter(|(_, address)| address.width > 0) {
            address.start += padding;
            let graph = simple.view(position);
            let near = &near[simple.node_range(position)];
            write_bit_graph(&mut words[address.words()], address.width as usize, graph, near, labels);
        }
        Self { words, addresses }
    }

    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.words) + size_of_val(&*self.addresses)
    }

    #[inline]
    pub fn bit_graph(&self, graph: usize) -> Option<BitGraph<'_>> {
        let address = self.addresses[graph];
        let (nodes, width) = (address.nodes as usize, address.width as usize);
        (width > 0).then(|| BitGraph { nodes, width, words: &self.words[address.words()] })
    }

    #[inline]
    pub fn prefetch_address(&self, graph: usize) {
        prefetch(self.addresses.as_ptr().wrapping_add(graph));
    }
}

impl BitGraph<'_> {
    /// Asks the processor for the bit graph, or for its start if it is long. The lines come in a few fixed
    /// numbers, so that the branches are predictable.
    #[inline]
    pub fn prefetch(&self) {
        const LINES: usize = (PLANES + 64) / LINE_WORDS;
        const PARTS: usize = 3;

        for part in self.words.chunks(LINES * LINE_WORDS).take(PARTS) {
            (0..LINES).for_each(|line| prefetch(&part[(line * LINE_WORDS).min(part.len() - 1)]));
        }
    }
}

fn write_bit_graph(
    bit_graph: &mut [u64],
    width: usize,
    graph: GraphView<'_>,
    near: &[u32],
    labels: &LabelCounts,
) {
    for (word, (node_labels, near)) in graph.node_labels().chunks(64).zip(near.chunks(64)).enumerate() {
        let mut matrix = [0; 64];
        for (row, (&label, &near)) in matrix.iter_mut().zip(node_labels.iter().zip(near)) {
            *row = 1 | labels.rank(label).map_or(0, label_planes) | u64::from(near) << LABEL_PLANES;
        }
        transpose(&mut matrix);
        (0..PLANES).for_each(|plane| bit_graph[plane * width + word] = matrix[plane]);
    }
    for (node, row) in graph.nodes().zip(bit_graph[PLANES * width..].chunks_exact_mut(width)) {
        for neighbor in graph.outgoing().neighbors(node) {
            row[neighbor.index() / 64] |= 1 << (neighbor.index() % 64);
        }
    }
}

/// Transposes a square of bits by swapping ever smaller quarters.
fn transpose(matrix: &mut [u64; 64]) {
    fn swap<const SIDE: usize>(matrix: &mut [u64; 64]) {
        let low_columns = u64::MAX / ((1 << SIDE) + 1);
        for rows in matrix.chunks_exact_mut(2 * SIDE) {
            let (upper, lower) = rows.split_at_mut(SIDE);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let difference = (*upper >> SIDE ^ *lower) & low_columns;
                *upper ^= difference << SIDE;
                *lower ^= difference;
            }
        }
    }
    swap::<32>(matrix);
    swap::<16>(matrix);
    swap::<8>(matrix);
    swap::<4>(matrix);
    swap::<2>(matrix);
    swap::<1>(matrix);
}
