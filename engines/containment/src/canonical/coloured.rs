//! Graphs whose labels, directions, loops and parallel edges are all folded into colours.

use hassedb_graph::{Csr, mix};

/// A simple graph with a colour on each node and on each direction of each edge.
#[derive(Debug)]
pub(crate) struct Coloured {
    pub colours: Vec<u32>,
    /// Each a neighbour and a colour. The colour of an arc determines that of its reverse.
    arcs: Csr<(u32, u32)>,
}

impl Coloured {
    /// Colours are the ranks of the given keys, so they depend on no numbering. `ends` lists each edge as
    /// both of its ends see it: the near node, the far node and a key.
    pub fn new<N: Ord, E: Ord + Clone>(nodes: &[N], mut ends: Vec<(u32, u32, E)>) -> Self {
        ends.sort_unstable();
        let keys: Vec<_> = ends.iter().map(|end| end.2.clone()).collect();
        let mut node_keys: Vec<(&N, &[E])> = nodes.iter().map(|key| (key, &[][..])).collect();
        let (mut pairs, mut pair_keys) = (Vec::new(), Vec::new());
        let mut rest = &keys[..];
        for bundle in ends.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (key, later) = rest.split_at(bundle.len());
            rest = later;
            match bundle[0] {
                (near, far, _) if near == far => node_keys[near as usize].1 = key,
                (near, far, _) => {
                    pairs.push((near, far));
                    pair_keys.push(key);
                }
            }
        }
        let colours = ranks(&pair_keys);
        let arcs = pairs.iter().zip(&colours).map(|(&(near, far), &colour)| (near as usize, (far, colour)));
        Self { colours: ranks(&node_keys), arcs: Csr::grouped(nodes.len(), arcs) }
    }

    /// A graph from each node's colour and arcs.
    pub(super) fn from_rows(
        rows: impl ExactSizeIterator<Item = (u32, impl Iterator<Item = (u32, u32)>)>,
    ) -> Self {
        let (colours, arcs) =
            (Vec::with_capacity(rows.len()), Csr::with_capacity(rows.len(), 3 * rows.len()));
        let mut graph = Self { colours, arcs };
        for (colour, arcs) in rows {
            graph.colours.push(colour);
            graph.arcs.push(arcs);
        }
        graph
    }

    pub(super) fn nodes(&self) -> std::ops::Range<u32> {
        0..self.colours.len() as u32
    }

    #[inline]
    pub(super) fn arcs(&self, node: u32) -> &[(u32, u32)] {
        &self.arcs[node as usize]
    }

    pub(super) fn arc_count(&self) -> usize {
        self.arcs.items().len()
    }

    /// Whether a permutation that keeps the colours of the nodes keeps the arcs too.
    pub(super) fn has_automorphism(&self, image: impl Fn(u32) -> u32) -> bool {
        // By node, the last one that was seen to have an arc to it, and that arc's colour.
        let mut seen = vec![(u32::MAX, 0); self.colours.len()];
        self.nodes().filter(|&node| image(node) != node).all(|node| {
            self.arcs(image(node)).iter().for_each(|&(far, colour)| seen[far as usize] = (node, colour));
            self.arcs(node).iter().all(|&(far, colour)| seen[image(far) as usize] == (node, colour))
        })
    }

    /// A hash of the arcs, with each node at its position.
    pub(super) fn hash(&self, positions: &[u32]) -> u64 {
        let codes: Vec<_> = positions.iter().map(|&position| mix(position.into())).collect();
        let mut hash = 0_u64;
        for (row, &own) in self.arcs.rows().zip(&codes) {
            let term =
                |&(far, colour): &(u32, u32)| codes[far as usize].wrapping_mul(2 * u64::from(colour) + 1);
            hash = hash.wrapping_add(mix(row.iter().map(term).fold(mix(own), u64::wrapping_add)));
        }
        hash
    }

    /// The whole graph, written out with its nodes in `order`.
    pub(super) fn certificate(&self, order: &[u32]) -> Vec<(u32, u32)> {
        let positions = inverse(order);
        let mut certificate = Vec::with_capacity(order.len() + self.arcs.items().len());
        for &node in order {
            certificate.push((self.colours[node as usize], self.arcs(node).len() as u32));
            let start = certificate.len();
            certificate
                .extend(self.arcs(node).iter().map(|&(far, colour)| (positions[far as usize], colour)));
            certificate[start..].sort_unstable();
        }
        certificate
    }
}

/// Where each node stands in `order`.
pub(crate) fn inverse(order: &[u32]) -> Vec<u32> {
    let mut positions = vec![0; order.len()];
    (0..).zip(order).for_each(|(position, &node)| positions[node as usize] = position);
    positions
}

/// For each key, the number of distinct smaller ones.
pub(super) fn ranks<K: Ord>(keys: &[K]) -> Vec<u32> {
    let mut order: Vec<_> = (0..keys.len()).collect();
    order.sort_unstable_by_key(|&position| &keys[position]);
    let mut ranks = vec![0; keys.len()];
    for (rank, equals) in (0..).zip(order.chunk_by(|&a, &b| keys[a] == keys[b])) {
        equals.iter().for_each(|&position| ranks[position] = rank);
    }
    ranks
}
