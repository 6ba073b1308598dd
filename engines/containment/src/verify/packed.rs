//! The backtracking tier for packed hosts: it follows each node's four edge slots, and only decides
//! whether there is an embedding.

use fixedbitset::FixedBitSet;
use hassedb_graph::LabelId;

use crate::Alphabet;
use crate::host::packed::{NO_EDGE, PackedNode};
use crate::plan::Plan;
use crate::plan::formula::PlannedFormula;

/// The most nodes of a pattern.
const MAX_NODES: usize = 128;
/// Placements for each node of the host, after which the other tiers do better.
const BUDGET: usize = 64;

/// A plan, flattened for packed nodes.
#[derive(Debug)]
pub(crate) struct PackedPlan {
    steps: Vec<PackedStep>,
    /// For each step, the labels that its node accepts: `width` words.
    labels: Vec<usize>,
    width: usize,
    /// Further edges to earlier nodes: each that node, and the labels that it accepts.
    closures: Vec<(u8, u16)>,
}

#[derive(Clone, Copy, Debug)]
struct PackedStep {
    /// An earlier neighbour, if there is one, and the labels that the edge to it accepts.
    parent: Option<u8>,
    edge_labels: u16,
    closures: (u16, u16),
    has_formula: bool,
}

impl PackedPlan {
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
        let labels = Vec::with_capacity(width * plan.nodes.len());
        let closures = Vec::new();
        let mut flat = Self { steps: Vec::with_capacity(plan.nodes.len()), labels, width, closures };
        for (position, node) in plan.nodes.iter().enumerate() {
            let set: &FixedBitSet = &node.accepts.to_set(alphabet.nodes.code_count());
            flat.labels.extend_from_slice(set.as_slice());
            let mut earlier = plan.earlier_neighbors(position).iter().rev().map(|neighbor| {
                let accepts = &plan.edges[plan.links[neighbor.link].edges.start].accepts;
                let bit = |code: u16| u16::from(accepts.holds(LabelId(code.into()))) << code;
                (neighbor.other as u8, (0..NO_EDGE).map(bit).sum::<u16>())
            });
            let parent = earlier.next();
            let start = flat.closures.len() as u16;
            flat.closures.extend(earlier);
            flat.steps.push(PackedStep {
                parent: parent.map(|parent| parent.0),
                edge_labels: parent.map_or(0, |parent| parent.1),
                closures: (start, flat.closures.len() as u16),
                has_formula: node.formula.is_some(),
            });
        }
        Some(flat)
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
pub(crate) fn decide(plan: &Plan, flat: &PackedPlan, host: &[PackedNode]) -> Option<bool> {
    if host.len() < flat.steps.len() {
        return if host.is_empty() { None } else { Some(false) };
    }
    search(plan, flat, host, None, &mut (BUDGET * host.len()))
}

/// `root` is the image of the first node, if that is anchored.
#[inline(always)]
fn search(
    plan: &Plan,
    flat: &PackedPlan,
    host: &[PackedNode],
    root: Option<usize>,
    budget: &mut usize,
) -> Option<bool> {
    match host.len() {
        ..=64 => descend::<1>(plan, flat, host, root, budget),
        _ => descend::<4>(plan, flat, host, root, budget),
    }
}

/// Backtracks with sets of nodes of `W` words.
#[inline(always)]
fn descend<const W: usize>(
    plan: &Plan,
    flat: &PackedPlan,
    host: &[PackedNode],
    root: Option<usize>,
    budget: &mut usize,
) -> Option<bool> {
    use super::bitsets::set::Set;

    let anywhere = |node: usize| {
        let mut words = [0; W];
        host.iter().enumerate().for_each(|(at, host_node)| {
            words[at / 64 % W] |= flat.accepts(node, host_node.label) << (at % 64)
        });
        Set(words)
    };
    let mut untried = match root {
        Some(root) if flat.accepts(0, host[root].label) == 0 => return Some(false),
        Some(root) => Set::of(root),
        None => anywhere(0),
    };
    let mut node = 0;
    let mut free = Set::<W>::ALL;
    let mut images = [0u8; MAX_NODES];
    let mut stack = arrayvec::ArrayVec::<Set<W>, MAX_NODES>::new();
    loop {
        while untried.is_empty() {
            let Some(earlier) = stack.pop() else { return Some(false) };
            node -= 1;
            untried = earlier;
            free.toggle(images[node % MAX_NODES].into());
        }
        let image = untried.pop();
        let step = &flat.steps[node];
        *budget = budget.checked_sub(1)?;
        let closes = |&(other, labels): &(u8, u16)| {
            let host_node = &host[image];
            let other = images[usize::from(other) % MAX_NODES];
            (0..4).fold(0, |any, slot| {
                any | u16::from(host_node.neighbors[slot] == other) & labels >> host_node.edge_label(slot)
            }) != 0
        };
        if !flat.closures[step.closures.0.into()..step.closures.1.into()].iter().all(closes)
            || step.has_formula && !holds(plan.nodes[node].formula.as_deref()?, host, image, budget)?
        {
            continue;
        }
        let Some(next) = flat.steps.get(node + 1) else { return Some(true) };
        images[node % MAX_NODES] = image as u8;
        let reached = match next.parent {
            None => anywhere(node + 1),
            Some(parent) => {
                let host_node = &host[usize::from(images[usize::from(parent) % MAX_NODES])];
                let mut words = [0; W];
                for (slot, far) in host_node.neighbors.map(usize::from).into_iter().enumerate() {
                    let fits = u64::from(next.edge_labels >> host_node.edge_label(slot))
                        & flat.accepts(node + 1, host[far].label);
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
fn holds(test: &PlannedFormula, host: &[PackedNode], image: usize, budget: &mut usize) -> Option<bool> {
    let mut rooted = |matcher: &crate::Matcher| {
        search(&matcher.plan, matcher.packed_plan.as_ref().ok_or(())?, host, Some(image), budget).ok_or(())
    };
    test.holds(LabelId(host[image].label.into()), &mut rooted).ok()
}
