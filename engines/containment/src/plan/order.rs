//! The order in which the backtracking tiers place a pattern's nodes.
//!
//! Anchors come first, then each component from its rarest node, large components before small ones. The
//! next node is the one with most edges to those placed, then the one that leads to the rarest. Leaves come
//! last: they constrain nothing further, and their parent's signature has already asked for them. The cost
//! is O(m log n).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::replace;

use hassedb_graph::Csr;

use super::{Node, PlanEdge, components};

const UNPLACED: usize = usize::MAX;

pub(super) struct Order {
    /// The given nodes, in order.
    pub nodes: Vec<usize>,
    /// The inverse of `nodes`.
    pub positions: Vec<usize>,
    /// How many nodes come before the leaves.
    pub core: usize,
    pub components: usize,
}

/// About sixteen times the binary logarithm of one over `share`.
pub(super) fn rarity_of(share: f32) -> u32 {
    // The bits of a positive float are close to linear in its logarithm.
    1f32.to_bits().saturating_sub(share.to_bits()) >> 19
}

/// Guesses how rare an image of each node is, from how rare each label is.
pub(super) fn guess_rarities(
    nodes: &[Node],
    edges: &[PlanEdge],
    labels: &[u32],
    mean_degree: f32,
) -> Vec<u32> {
    // The more neighbours a host node has, the less it surprises that one of them has some label.
    let (one_bit, discount) = (rarity_of(0.5), rarity_of(1.0 / mean_degree));
    let any_neighbor = (one_bit / mean_degree as u32).max(2);
    let own = |(node, label): (&Node, &u32)| label + 2 * one_bit * u32::from(node.conditioned);
    let mut rarities: Vec<_> = nodes.iter().zip(labels).map(own).collect();
    for &PlanEdge { ends: [a, b], .. } in edges.iter().filter(|edge| edge.lengths.is_none()) {
        for (end, other) in [(a, b), (b, a)] {
            rarities[end] =
                rarities[end].saturating_add(labels[other].saturating_sub(discount) + any_neighbor);
        }
    }
    rarities
}

pub(super) fn of(nodes: &[Node], edges: &[PlanEdge], rarities: &[u32], defers_leaves: bool) -> Order {
    let incidence = Incidence::new(nodes.len(), edges);
    let count = nodes.len();
    let leaf: Vec<_> =
        (0..count).map(|node| defers_leaves && incidence.is_leaf(nodes, edges, node)).collect();
    let components = components(count, edges);
    let size = |node: usize| components.sizes[components.of_node[node] as usize];
    let anchored = |node: usize| nodes[node].anchored;
    let root_order = |&node: &usize| Reverse((anchored(node), size(node), rarities[node], node));
    let mut roots: Vec<_> = (0..count).filter(|&node| !leaf[node]).collect();
    roots.sort_unstable_by_key(root_order);

    // Where cycles abound, closing them rules out more than any distant node does.
    let is_sparse = 4 * edges.len() <= 5 * count;
    let lookahead = if is_sparse { &incidence.lookahead(&roots, rarities) } else { rarities };
    let positions = vec![UNPLACED; count];
    let mut order = Order {
        nodes: Vec::with_capacity(count),
        positions,
        core: roots.len(),
        components: components.sizes.len(),
    };
    let mut placed_neighbors = vec![0u32; count];
    let mut frontier = BinaryHeap::with_capacity(edges.len());
    let mut roots = roots.into_iter().peekable();
    while order.nodes.len() < order.core
        && let Some(node) = (roots.next_if(|&root| anchored(root)))
            .or_else(|| frontier.pop().map(|priority: u128| priority as usize))
            .or_else(|| roots.next())
    {
        if order.positions[node] != UNPLACED {
            continue;
        }
        order.place(node);
        for &(other, edge) in incidence.of(node) {
            if !leaf[other] && order.positions[other] == UNPLACED {
                placed_neighbors[other] += u32::from(edges[edge].lengths.is_none());
                frontier.push(
                    u128::from(placed_neighbors[other]) << 96
                        | u128::from(lookahead[other]) << 64
                        | other as u128,
                );
            }
        }
    }

    let mut leaves: Vec<_> = (0..count).filter(|&node| leaf[node]).collect();
    leaves.sort_unstable_by_key(|&node| (incidence.of(node).is_empty(), Reverse(rarities[node]), node));
    leaves.into_iter().for_each(|node| order.place(node));
    order
}

impl Order {
    fn place(&mut self, node: usize) {
        self.positions[node] = self.nodes.len();
        self.nodes.push(node);
    }
}

/// For each node, the other end and the position of each plan edge at it.
struct Incidence(Csr<(usize, usize)>);

impl Incidence {
    fn new(nodes: usize, edges: &[PlanEdge]) -> Self {
        let ends = |(position, &PlanEdge { ends: [a, b], .. })| [(a, (b, position)), (b, (a, position))];
        Self(Csr::grouped(nodes, edges.iter().enumerate().rev().flat_map(ends)))
    }

    fn of(&self, node: usize) -> &[(usize, usize)] {
        &self.0[node]
    }

    fn is_leaf(&self, nodes: &[Node], edges: &[PlanEdge], node: usize) -> bool {
        let hangs = match *self.of(node) {
            [] => true,
            [(parent, edge)] => {
                self.of(parent).len() > 1 && edges[edge].lengths.is_none() && !edges[edge].conditioned
            }
            _ => false,
        };
        hangs && !nodes[node].conditioned && !nodes[node].anchored
    }

    /// For each node, the greatest rarity at it or beyond it as seen from the root, less a decay for each edge
    /// on the way. A search fails soonest if it heads for what is rare.
    fn lookahead(&self, roots: &[usize], rarities: &[u32]) -> Vec<u32> {
        const DECAY: u32 = 4;

        let mut lookahead = rarities.to_vec();
        for (node, parent) in self.spanning_forest(roots.iter().copied()).into_iter().rev() {
            lookahead[parent] = lookahead[parent].max(lookahead[node].saturating_sub(DECAY));
        }
        lookahead
    }

    /// Nodes with their parents, breadth first from each root not yet reached. A root is its own parent.
    fn spanning_forest(&self, roots: impl Iterator<Item = usize>) -> Vec<(usize, usize)> {
        let mut reached = vec![false; self.0.row_count()];
        let mut forest = Vec::with_capacity(reached.len());
        let mut visited = 0;
        for root in roots {
            if !replace(&mut reached[root], true) {
                forest.push((root, root));
            }
            while let Some(&(node, _)) = forest.get(visited) {
                visited += 1;
                let children =
                    self.of(node).iter().filter(|&&(other, _)| !replace(&mut reached[other], true));
                forest.extend(children.map(|&(child, _)| (child, node)));
            }
        }
        forest
    }
}
