//! The quick tier for packed hosts: it follows the four slots of a cell, and only tells whether there is an
//! embedding.

use fixedbitset::FixedBitSet;
use hassedb_graph::LabelId;

use crate::Alphabet;
use crate::host::packed::{Cell, NO_EDGE};
use crate::plan::Plan;
use crate::plan::formula::Test;

/// The most nodes of a pattern.
const MAX_NODES: usize = 128;
/// Placements for each node of the host, after which the other tiers do better.
const BUDGET: usize = 64;

/// A plan, flattened for cells.
#[derive(Debug)]
pub(crate) struct Route {
    hops: Vec<Hop>,
    /// For each hop, the labels that its node accepts: `width` words.
    labels: Vec<usize>,
    width: usize,
    /// Further edges to earlier nodes: each that node, and the labels that it accepts.
    closures: Vec<(u8, u16)>,
}

#[derive(Clone, Copy, Debug)]
struct Hop {
    /// An earlier neighbour, if there is one, and the labels that the edge to it accepts.
    parent: Option<u8>,
    edge_labels: u16,
    closures: (u16, u16),
    has_formula: bool,
}

impl Route {
    /// `None` unless the plan asks for nothing but labels, single edges and formulas.
    pub fn new(plan: &Plan, alphabet: &Alphabet) -> Option<Self> {
        let is_plain = plan.links.iter().all(|link| link.ends[0] != link.ends[1] && link.edges.len() == 1);
        if !is_plain
            || plan.has_walks
            || plan.semantics.induced
            || !(1..=MAX_NODES).contains(&plan.nodes.len())
        {
            return None;
        }
        let width = alphabet.nodes.code_count().div_ceil(usize::BITS as usize);
        let (labels, closures) = (Vec::with_capacity(width * plan.nodes.len()), Vec::new());
        let mut route = Self { hops: Vec::with_capacity(plan.nodes.len()), labels, width, closures };
        for (position, node) in plan.nodes.iter().enumerate() {
            let set: &FixedBitSet = &node.accepts.to_set(alphabet.nodes.code_count());
            route.labels.extend_from_slice(set.as_slice());
            let mut earlier = plan.earlier_ties(position).iter().rev().map(|tie| {
                let accepts = &plan.strands[plan.links[tie.link].edges.start].accepts;
                (
                    tie.other as u8,
                    (0..NO_EDGE)
                        .fold(0, |set, code| set | u16::from(accepts.holds(LabelId(code.into()))) << code),
                )
            });
            let (parent, start) = (earlier.next(), route.closures.len() as u16);
            route.closures.extend(earlier);
            route.hops.push(Hop {
                parent: parent.map(|parent| parent.0),
                edge_labels: parent.map_or(0, |parent| parent.1),
                closures: (start, route.closures.len() as u16),
                has_formula: node.formula.is_some(),
            });
        }
        Some(route)
    }

    /// 1 if a node accepts a label, and else 0.
    #[inline(always)]
    fn accepts(&self, node: usize, label: u16) -> u64 {
        const BITS: usize = usize::BITS as usize;
        (self.labels[node * self.width + usize::from(label) / BITS] >> (usize::from(label) % BITS) & 1) as u64
    }
}

/// Whether a host has an embedding; `None` if a short search does not tell.
#[inline]
pub(crate) fn decide(plan: &Plan, route: &Route, cells: &[Cell]) -> Option<bool> {
    if cells.len() < route.hops.len() {
        return (!cells.is_empty()).then_some(false);
    }
    search(plan, route, cells, None, &mut (BUDGET * cells.len()))
}

/// `root` is the image of the first node, if that is anchored.
#[inline(always)]
fn search(
    plan: &Plan,
    route: &Route,
    cells: &[Cell],
    root: Option<usize>,
    budget: &mut usize,
) -> Option<bool> {
    match cells.len() {
        ..=64 => descend::<1>(plan, route, cells, root, budget),
        _ => descend::<4>(plan, route, cells, root, budget),
    }
}

/// Backtracks with sets of nodes of `W` words.
#[inline(always)]
fn descend<const W: usize>(
    plan: &Plan,
    route: &Route,
    cells: &[Cell],
    root: Option<usize>,
    budget: &mut usize,
) -> Option<bool> {
    use super::masks::set::Set;

    let anywhere = |node: usize| {
        let mut words = [0; W];
        cells
            .iter()
            .enumerate()
            .for_each(|(at, cell)| words[at / 64 % W] |= route.accepts(node, cell.label) << (at % 64));
        Set(words)
    };
    let mut untried = match root {
        Some(root) if route.accepts(0, cells[root].label) == 0 => return Some(false),
        Some(root) => Set::of(root),
        None => anywhere(0),
    };
    let (mut node, mut free) = (0, Set::<W>::ALL);
    let (mut images, mut stack) = ([0u8; MAX_NODES], arrayvec::ArrayVec::<Set<W>, MAX_NODES>::new());
    loop {
        while untried.is_empty() {
            let Some(earlier) = stack.pop() else { return Some(false) };
            (node, untried) = (node - 1, earlier);
            free.toggle(images[node % MAX_NODES].into());
        }
        let (image, hop) = (untried.pop(), &route.hops[node]);
        *budget = budget.checked_sub(1)?;
        let closes = |&(other, labels): &(u8, u16)| {
            let (cell, other) = (&cells[image], images[usize::from(other) % MAX_NODES]);
            (0..4).fold(0, |any, slot| {
                any | u16::from(cell.neighbors[slot] == other) & labels >> cell.edge_label(slot)
            }) != 0
        };
        if !route.closures[hop.closures.0.into()..hop.closures.1.into()].iter().all(closes)
            || hop.has_formula && !holds(plan.nodes[node].formula.as_deref()?, cells, image, budget)?
        {
            continue;
        }
        let Some(next) = route.hops.get(node + 1) else { return Some(true) };
        images[node % MAX_NODES] = image as u8;
        let reached = match next.parent {
            None => anywhere(node + 1),
            Some(parent) => {
                let (cell, mut words) =
                    (&cells[usize::from(images[usize::from(parent) % MAX_NODES])], [0; W]);
                for (slot, far) in cell.neighbors.map(usize::from).into_iter().enumerate() {
                    let fits = u64::from(next.edge_labels >> cell.edge_label(slot))
                        & route.accepts(node + 1, cells[far].label);
                    words[far / 64 % W] |= fits << (far % 64);
                }
                Set(words)
            }
        };
        let reached = reached.and(free).without(Set::of(image));
        if !reached.is_empty() {
            stack.push(std::mem::replace(&mut untried, reached));
            free.toggle(image);
            node += 1;
        }
    }
}

#[inline(never)]
fn holds(test: &Test, cells: &[Cell], image: usize, budget: &mut usize) -> Option<bool> {
    let mut rooted = |matcher: &crate::Matcher| {
        search(&matcher.plan, matcher.route.as_ref().ok_or(())?, cells, Some(image), budget).ok_or(())
    };
    test.holds(LabelId(cells[image].label.into()), &mut rooted).ok()
}
