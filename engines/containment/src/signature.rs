//! Node signatures: a few bits that can only be gained from a pattern node to its image.
//!
//! The *near* half is a row of unary counters: neighbours in all, neighbours by label, and edges by label.
//! The *far* half is the union of the neighbours' near halves, each rotated by that neighbour's label. A
//! host may count too much and a pattern too little, so a node can be an image only if it has every bit.

use hassedb_graph::LabelId;

use crate::alphabet::LabelCounts;

/// The width of the near half.
pub(crate) const NEAR_BITS: usize = u32::BITS as usize;

/// Some unary counters within the near half, advanced together.
#[derive(Clone, Copy, Debug, Default)]
struct Counters {
    lowest: u32,
    all: u32,
}

impl Counters {
    fn and(self, other: Self) -> Self {
        Self { lowest: self.lowest | other.lowest, all: self.all | other.all }
    }
}

/// Which bits count what.
#[derive(Debug)]
pub(crate) struct SignatureLayout {
    degree: Counters,
    by_node_label: Vec<Counters>,
    by_edge_label: Vec<Counters>,
    /// The lowest bit of every counter.
    starts: u32,
}

impl SignatureLayout {
    pub fn new(nodes: &LabelCounts, edges: &LabelCounts, mean_degree: f32) -> Self {
        let (node_bits, edge_bits) = match (nodes.is_varied(), edges.is_varied()) {
            (true, true) => (20, 8),
            (true, false) => (28, 0),
            (false, true) => (0, 20),
            (false, false) => (0, 0),
        };
        let mut bits = Bits::default();
        let degree = bits.counter(NEAR_BITS - node_bits - edge_bits);
        let by_node_label = bits.share_out(node_bits, nodes, mean_degree);
        let by_edge_label = bits.share_out(edge_bits, edges, mean_degree);
        Self { degree, by_node_label, by_edge_label, starts: bits.starts }
    }

    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.by_node_label) + size_of_val(&*self.by_edge_label)
    }

    /// The near half of a node, from the node and edge label of each neighbour, where they are known.
    #[inline]
    pub fn near(&self, neighbors: impl Iterator<Item = (Option<LabelId>, Option<LabelId>)>) -> u32 {
        let of = |table: &[Counters], label: Option<LabelId>| {
            label.and_then(|label| table.get(label.index()).copied()).unwrap_or_default()
        };
        neighbors.fold(0, |near, (node, edge)| {
            let counters = self.degree.and(of(&self.by_node_label, node)).and(of(&self.by_edge_label, edge));
            near | ((near << 1 | counters.lowest) & counters.all)
        })
    }

    /// What a neighbour adds to a whole signature. Its label is `None` where labels tell nothing apart.
    #[inline]
    pub fn far(near: u32, label: Option<LabelId>) -> u64 {
        u64::from(near.rotate_left(label.map_or(0, |label| label.0.wrapping_mul(11)))) << NEAR_BITS
    }

    /// The highest set bit of each counter, which implies the others.
    pub fn peaks(&self, near: u32) -> u32 {
        near & !((near & !self.starts) >> 1)
    }
}

/// Hands out the bits of the near half, from the lowest.
#[derive(Default)]
struct Bits {
    used: usize,
    starts: u32,
}

impl Bits {
    fn counter(&mut self, width: usize) -> Counters {
        let counter = Counters { lowest: 1 << self.used, all: u32::MAX >> (NEAR_BITS - width) << self.used };
        self.used += width;
        self.starts |= counter.lowest;
        counter
    }

    /// Common labels get wide counters of their own; rare ones share single bits.
    fn share_out(&mut self, bits: usize, counts: &LabelCounts, mean_degree: f32) -> Vec<Counters> {
        let codes = counts.ranking.iter().map(|(label, _)| label.index() + 1).max();
        let Some(codes) = codes.filter(|_| bits > 0) else { return Vec::new() };
        let mut table = vec![Counters::default(); codes];
        let end = self.used + bits;
        let mut singles = Vec::new();
        for (rank, &(label, count)) in counts.ranking.iter().enumerate() {
            let free = end - self.used;
            let waiting = counts.ranking.len() - rank - 1;
            let expected = mean_degree * count as f32 / counts.total as f32;
            let wanted = (1.5 + 3.0 * expected.sqrt()) as usize;
            let width = wanted.max(free / (waiting + 1)).min(free.saturating_sub(waiting.min(bits / 3)));
            table[label.index()] =
                if free == 0 { singles[rank % singles.len()] } else { self.counter(width.max(1)) };
            if free > 0 && width <= 1 {
                singles.push(table[label.index()]);
            }
        }
        table
    }
}
