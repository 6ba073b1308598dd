//! The order in which the quick tiers place a pattern's nodes.
//!
//! Anchors come first, then each component from its rarest node, large components before small ones. The
//! next node is the one with most edges to those placed, then the rarest. Leaves come last: they constrain
//! nothing further, and their parent's signature has already asked for them. The cost is O(m log n).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hassedb_graph::Pattern;

const UNPLACED: usize = usize::MAX;

pub(super) struct Order {
    /// Pattern nodes, in order.
    pub nodes: Vec<usize>,
    /// The inverse of `nodes`.
    pub positions: Vec<usize>,
    /// How many nodes come before the leaves.
    pub core: usize,
    pub components: usize,
}

/// `shares` gives, for each node, the share of host nodes whose label it accepts.
pub(super) fn of(pattern: &Pattern, shares: &[f32]) -> Order {
    let incidence = Incidence::new(pattern);
    let count = pattern.nodes.len();
    let leaf: Vec<_> = (0..count).map(|node| incidence.is_leaf(pattern, node)).collect();
    let rarity: Vec<_> = (0..count).map(|node| incidence.rarity(pattern, shares, node)).collect();
    let (sizes, components) = incidence.component_sizes();
    let mut roots: Vec<_> = (0..count).filter(|&node| !leaf[node]).collect();
    let anchored = |node: usize| pattern.nodes[node].anchored;
    roots.sort_unstable_by_key(|&node| (Reverse((anchored(node), sizes[node], rarity[node])), node));

    let mut order = Order {
        nodes: Vec::with_capacity(count),
        positions: vec![UNPLACED; count],
        core: roots.len(),
        components,
    };
    let mut placed_neighbors = vec![0u32; count];
    let mut frontier = BinaryHeap::with_capacity(count);
    let mut roots = roots.into_iter().peekable();
    while let Some(node) = (roots.next_if(|&root| anchored(root)))
        .or_else(|| frontier.pop().map(|(_, _, node)| node))
        .or_else(|| roots.next())
    {
        if order.positions[node] != UNPLACED {
            continue;
        }
        order.place(node);
        for &(other, edge) in incidence.of(node) {
            if !leaf[other] && order.positions[other] == UNPLACED {
                placed_neighbors[other] += u32::from(pattern.edges[edge].walk.is_none());
                frontier.push((placed_neighbors[other], rarity[other], other));
            }
        }
    }

    let mut leaves: Vec<_> = (0..count).filter(|&node| leaf[node]).collect();
    leaves.sort_unstable_by_key(|&node| {
        let parent = incidence.of(node).first().map(|&(parent, _)| order.positions[parent]);
        (parent.is_none(), shares[node].to_bits(), parent, node)
    });
    leaves.into_iter().for_each(|node| order.place(node));
    order
}

impl Order {
    fn place(&mut self, node: usize) {
        self.positions[node] = self.nodes.len();
        self.nodes.push(node);
    }
}

/// For each node, the other end and the position of each edge and walk at it.
struct Incidence {
    starts: Vec<usize>,
    entries: Vec<(usize, usize)>,
}

impl Incidence {
    fn new(pattern: &Pattern) -> Self {
        let mut starts = vec![0; pattern.nodes.len() + 1];
        for edge in &pattern.edges {
            starts[edge.source] += 1;
            starts[edge.target] += 1;
        }
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut entries = vec![(0, 0); 2 * pattern.edges.len()];
        for (position, edge) in pattern.edges.iter().enumerate() {
            for (end, other) in [(edge.source, edge.target), (edge.target, edge.source)] {
                starts[end] -= 1;
                entries[starts[end]] = (other, position);
            }
        }
        Self { starts, entries }
    }

    fn of(&self, node: usize) -> &[(usize, usize)] {
        &self.entries[self.starts[node]..self.starts[node + 1]]
    }

    fn is_leaf(&self, pattern: &Pattern, node: usize) -> bool {
        let hangs = match *self.of(node) {
            [] => true,
            [(parent, edge)] => {
                let edge = &pattern.edges[edge];
                self.of(parent).len() > 1 && edge.walk.is_none() && !edge.conditioned
            }
            _ => false,
        };
        hangs && !pattern.nodes[node].conditioned && !pattern.nodes[node].anchored
    }

    /// Grows as fewer host nodes are likely to have the node's label and neighbours.
    fn rarity(&self, pattern: &Pattern, shares: &[f32], node: usize) -> u32 {
        // The bits of a positive float are close to linear in its logarithm.
        let surprise = |share: f32| (1f32.to_bits().saturating_sub(share.to_bits())) >> 19;
        let one_bit = surprise(0.5);
        let neighbors = self.of(node).iter().filter(|&&(_, edge)| pattern.edges[edge].walk.is_none());
        let around =
            neighbors.map(|&(other, _)| surprise(shares[other]).saturating_sub(one_bit) + one_bit / 2);
        let own = surprise(shares[node]) + 2 * one_bit * u32::from(pattern.nodes[node].conditioned);
        around.fold(own, u32::saturating_add)
    }

    /// The size of each node's component, and the number of components.
    fn component_sizes(&self) -> (Vec<usize>, usize) {
        let mut sizes = vec![0; self.starts.len() - 1];
        let mut members = Vec::with_capacity(sizes.len());
        let mut components = 0;
        for root in 0..sizes.len() {
            if sizes[root] > 0 {
                continue;
            }
            components += 1;
            sizes[root] = 1;
            members.clear();
            members.push(root);
            let mut visited = 0;
            while let Some(&node) = members.get(visited) {
                visited += 1;
                for &(other, _) in self.of(node) {
                    if std::mem::replace(&mut sizes[other], 1) == 0 {
                        members.push(other);
                    }
                }
            }
            members.iter().for_each(|&node| sizes[node] = members.len());
        }
        (sizes, components)
    }
}
