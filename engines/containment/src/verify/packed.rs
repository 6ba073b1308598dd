//! The backtracking tier for packed hosts: it follows the four edges of each node, and only decides
//! whether there is an embedding.

use fixedbitset::FixedBitSet;
use hassedb_graph::LabelId;
use hassedb_graph::stored::PackedNode;

use crate::Alphabet;
use crate::plan::Plan;
use crate::plan::formula::PlannedFormula;

/// The most nodes of a pattern.
const MAX_NODES: usize = 128;
/// Placements for each node of the host, after which the other tiers do better: where its label tells much about its
/// neighbours, as an atom's type does, and where it does not.
pub(crate) const TYPED_BUDGET: usize = 64;
pub(crate) const PLAIN_BUDGET: usize = 4;

/// A plan, flattened for packed nodes.
#[derive(Debug)]
pub(crate) struct PackedPlan {
    steps: Vec<PackedStep>,
    /// For each step, the labels that its node accepts: `width` words.
    labels: Vec<usize>,
    width: usize,
    /// Further edges to earlier nodes: each that node, and the labels that it accepts.
    closures: Vec<(u8, u16)>,
    budget: usize,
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
    pub fn new(plan: &Plan, alphabet: &Alphabet, budget: usize) -> Option<Self> {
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
        let mut flat = Self { steps: Vec::with_capacity(plan.nodes.len()), labels, width, closures, budget };
        for (position, node) in plan.nodes.iter().enumerate() {
            let set: &FixedBitSet = &node.accepts.to_set(alphabet.nodes.code_count());
            flat.labels.extend_from_slice(set.as_slice());
            let mut earlier = plan.earlier_neighbors(position).iter().rev().map(|neighbor| {
                let accepts = &plan.edges[plan.links[neighbor.link].edges.start].accepts;
                let bit = |code| u16::from(accepts.holds(LabelId(code))) << (code + 1);
                (neighbor.other as u8, (0..PackedNode::EDGE_LABELS).map(bit).sum::<u16>())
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
        let word = self.labels.get(node * self.width + usize::from(label) / BITS).copied().unwrap_or(0);
        (word >> (usize::from(label) % BITS) & 1) as u64
    }
}

/// A node of a host, which only damage can put past its end.
#[inline(always)]
fn at(host: &[PackedNode], node: usize) -> PackedNode {
    host.get(node).copied().unwrap_or_default()
}

/// Whether a host has an embedding; `None` if a short search does not tell.
#[inline]
pub(crate) fn decide(plan: &Plan, flat: &PackedPlan, host: &[PackedNode]) -> Option<bool> {
    if host.len() < flat.steps.len() {
        return if host.is_empty() { None } else { Some(false) };
    }
    search(plan, flat, host, None, &mut (flat.budget * host.len()))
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
        for (at, host_node) in host.iter().enumerate() {
            words[at / 64 % W] |= flat.accepts(node, host_node.label()) << (at % 64);
        }
        Set(words)
    };
    let mut untried = match root {
        Some(root) if flat.accepts(0, at(host, root).label()) == 0 => return Some(false),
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
            let other = images[usize::from(other) % MAX_NODES];
            let mut any = 0;
            for (far, label) in at(host, image).edges() {
                any |= u16::from(far == other) & labels >> label;
            }
            any != 0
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
                let mut words = [0; W];
                for (far, label) in at(host, images[usize::from(parent) % MAX_NODES].into()).edges() {
                    let far = usize::from(far);
                    let fits =
                        u64::from(next.edge_labels >> label) & flat.accepts(node + 1, at(host, far).label());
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
        let flat = matcher.packed_plan.get().and_then(Option::as_ref).ok_or(())?;
        search(&matcher.plan, flat, host, Some(image), budget).ok_or(())
    };
    test.holds(LabelId(at(host, image).label().into()), &mut rooted).ok()
}
