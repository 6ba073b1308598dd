//! Extended persistence of a graph with values on its nodes (Cohen-Steiner, Edelsbrunner and Harer).
//!
//! The sweep up gives the ordinary pairs and the sweep down the relative ones. On the way down, an edge that
//! closes a cycle is paired with the top of that cycle in the minimum spanning forest, by the upward levels,
//! of the edges so far; and takes that top edge's place. The forest is kept as a merge tree with random
//! priorities (Smirnov and Morozov's triplets), where that exchange is one climb of logarithmic expected length.

use hassedb_graph::{Interrupted, Monitor, Pulse, SimpleGraph};

use crate::diagram::{NEVER, PairCounts};
use crate::levels::entry_order;
use crate::{Bar, Direction, Filtration, Levels, Pairing};

/// The four parts of an extended diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// A component, from its first value to its last.
    ExtendedPlus,
    /// A branch that starts and merges on the way out.
    Ordinary,
    /// A cycle, from its last value to its first.
    ExtendedMinus,
    /// A branch that starts and merges on the way back.
    Relative,
}

impl Kind {
    /// Its name in the literature.
    pub fn name(self) -> &'static str {
        match self {
            Self::ExtendedPlus => "extended+",
            Self::Ordinary => "ordinary",
            Self::ExtendedMinus => "extended-",
            Self::Relative => "relative",
        }
    }
}

/// The distinct bars of non-zero length of each kind, in order of kind. None is infinite.
pub fn extended_diagram(
    graph: &SimpleGraph,
    nodes: &Levels,
    monitor: &Monitor,
) -> Result<[(Kind, Vec<Bar>); 4], Interrupted> {
    let back =
        if nodes.scale.direction == Direction::Rising { Direction::Falling } else { Direction::Rising };
    let up = Filtration::on_nodes(graph, nodes.clone());
    let down = Filtration::on_nodes(graph, nodes.clone().toward(back));
    let order = entry_order(&down.edges, down.scale());
    let mut forest = MergeTree::new(graph.node_count());
    let mut pulse = Pulse::new(monitor);
    let mut cycles = PairCounts::default();
    for &edge in &order {
        pulse.step(8)?;
        let [a, b] = graph.edges()[edge as usize];
        if let Some(top) = forest.insert(a, b, up.edges[edge as usize]) {
            cycles.add(top, nodes.cells[a as usize].min(nodes.cells[b as usize]), 1);
        }
    }

    let bars = |mut tally: PairCounts, dim, filtration: &Filtration| {
        let mut bars = Vec::new();
        tally.drain(dim, filtration.scale(), &mut bars);
        bars
    };
    let (rising, falling) = (Pairing::new(graph, &up), Pairing::in_order(graph, &down, &order));
    Ok([
        (Kind::ExtendedPlus, bars(spans(&forest, &rising, &falling, nodes), 0, &up)),
        (Kind::Ordinary, bars(rising.tally_merges(&up), 0, &up)),
        (Kind::ExtendedMinus, bars(cycles, 1, &up)),
        (Kind::Relative, bars(falling.tally_merges(&down), 1, &down)),
    ])
}

/// The first and last level of each component: those of its eldest nodes in the two sweeps.
fn spans(forest: &MergeTree, rising: &Pairing, falling: &Pairing, nodes: &Levels) -> PairCounts {
    let by_component = |pairing: &Pairing| {
        let mut ends: Vec<_> =
            pairing.components.iter().map(|&node| (forest.root(node), nodes.cells[node as usize])).collect();
        ends.sort_unstable();
        ends
    };
    let mut tally = PairCounts::default();
    by_component(rising)
        .iter()
        .zip(by_component(falling))
        .for_each(|(first, last)| tally.add(first.1, last.1, 1));
    tally
}

/// At any level, a component is led by its node of highest priority. A node's link says at what level it
/// stops leading, and names a node of higher priority that it is then connected to.
struct MergeTree(Vec<Link>);

#[derive(Clone, Copy)]
struct Link {
    parent: u32,
    level: u32,
}

fn priority(node: u32) -> u32 {
    let mixed = node.wrapping_mul(0x9e37_79b1);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b)
}

impl MergeTree {
    fn new(node_count: usize) -> Self {
        Self((0..node_count as u32).map(|parent| Link { parent, level: NEVER }).collect())
    }

    #[inline]
    fn leader(&mut self, mut node: u32, level: u32) -> u32 {
        let mut link = self.0[node as usize];
        while link.level <= level {
            let above = self.0[link.parent as usize];
            // A parent that has stopped leading by then can be skipped from now on.
            self.0[node as usize].parent = if above.level <= link.level { above.parent } else { link.parent };
            node = link.parent;
            link = above;
        }
        node
    }

    fn root(&self, mut node: u32) -> u32 {
        while self.0[node as usize].level != NEVER {
            node = self.0[node as usize].parent;
        }
        node
    }

    /// Adds an edge. If that closes a cycle, gives the level of its top edge, which leaves the forest.
    fn insert(&mut self, mut a: u32, mut b: u32, mut level: u32) -> Option<u32> {
        while level != NEVER {
            (a, b) = (self.leader(a, level), self.leader(b, level));
            if a == b {
                return Some(level);
            }
            let (lower, higher) = if priority(a) < priority(b) { (a, b) } else { (b, a) };
            let displaced = std::mem::replace(&mut self.0[lower as usize], Link { parent: higher, level });
            a = higher;
            (b, level) = (displaced.parent, displaced.level);
        }
        None
    }
}
