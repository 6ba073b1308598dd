//! Searches a stored record on bitsets, which are made for the one pattern at hand.
//!
//! Pattern nodes with the same label and the same labels on their neighbours form a *class*. Each class has one plane:
//! the host's nodes that have its label, and at least those neighbours.

use hassedb_graph::stored::Record;
use multiversion::multiversion;

use super::bitsets::{self, Stacks};
use crate::host::bitsets::{BitGraph, PLANES};
use crate::plan::Plan;
use crate::plan::bitsets::{BitsetPlan, BitsetStep};

/// A node's signature has a field of four bits for its neighbours in all, and one for those with each of the first
/// five labels of the pattern. Its highest byte is its own label's number among the pattern's, or 0.
type Signature = u32;
const COUNTED_LABELS: u32 = 5;
const OWN_SHIFT: u32 = 24;
/// The highest bit of each field, which a subtraction clears only if the field is too low.
const GUARDS: Signature = 0x88_8888;

#[derive(Debug)]
pub(crate) struct RecordPlan {
    steps: BitsetPlan,
    /// For each class, its signature and the bits that tell whether a node has it.
    classes: Vec<(Signature, Signature)>,
    /// By label: in the highest byte its number, and below that what it adds to the signature of a neighbour.
    codes: Vec<Signature>,
}

/// The bit graph of one record at a time.
pub(crate) struct Buffers {
    codes: [Signature; 256],
    signatures: [Signature; 256],
    words: [u64; 4 * (PLANES + 256)],
}

impl Default for Buffers {
    fn default() -> Self {
        Self { codes: [0; _], signatures: [0; _], words: [0; _] }
    }
}

impl RecordPlan {
    /// `None` unless bitsets alone decide what is an embedding.
    pub fn new(plan: &Plan, steps: &BitsetPlan) -> Option<Self> {
        let can_be_recorded = |node: &crate::plan::Node| {
            node.is_plain
                && node.degree <= 4
                && node.accepts.one().is_none_or(|label| label.0 <= u16::MAX.into())
        };
        if plan.asks_caller || !plan.nodes.iter().all(can_be_recorded) {
            return None;
        }
        let (mut codes, mut number) = (Vec::new(), 0);
        // Leaves come last, and their labels are counted first: a search meets them only at its very end.
        for label in plan.nodes.iter().rev().filter_map(|node| node.accepts.one()) {
            codes.resize(codes.len().max(label.index() + 1), 1);
            if codes[label.index()] == 1 {
                number += 1;
                codes[label.index()] +=
                    (number << OWN_SHIFT) + if number <= COUNTED_LABELS { 1 << (4 * number) } else { 0 };
            }
        }

        let code = |node: usize| plan.nodes[node].accepts.one().map_or(1, |label| codes[label.index()]);
        let (mut classes, mut own_steps) = (Vec::new(), Vec::with_capacity(plan.nodes.len()));
        for (node, step) in steps.steps.iter().enumerate() {
            let neighbors: Signature =
                plan.adjacent(node).map(|neighbor| as_neighbor(code(neighbor.other))).sum();
            let own = if plan.nodes[node].accepts.one().is_some() { Signature::MAX << OWN_SHIFT } else { 0 };
            let class = (code(node) & own | neighbors, own | GUARDS);
            let plane = classes.iter().position(|&known| known == class).unwrap_or(classes.len());
            if plane == classes.len() {
                classes.push(class);
            }
            own_steps.push(BitsetStep { planes: [plane as u8; _], ..*step });
        }
        let steps = BitsetPlan { steps: own_steps, further_planes: Vec::new(), suffice: true };
        (classes.len() <= PLANES).then_some(Self { steps, classes, codes })
    }

    /// Whether a record has an embedding; `None` if a short search does not tell.
    #[inline]
    pub fn decide(
        &self,
        plan: &Plan,
        record: Record<'_>,
        buffers: &mut Buffers,
        stacks: &mut Stacks,
    ) -> Option<bool> {
        let nodes = record.node_count;
        if nodes < plan.nodes.len() {
            return Some(false);
        }
        let width = nodes.div_ceil(64).next_power_of_two();
        let is_possible = match width {
            1 => write_bit_graph::<1>(self, record, buffers),
            2 => write_bit_graph::<2>(self, record, buffers),
            _ => write_bit_graph::<4>(self, record, buffers),
        };
        if !is_possible {
            return Some(false);
        }
        bitsets::decide(plan, &self.steps, BitGraph { nodes, width, words: &buffers.words }, stacks)
    }
}

#[inline(always)]
fn as_neighbor(code: Signature) -> Signature {
    code & !(Signature::MAX << OWN_SHIFT)
}

/// False if some class has no image.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn write_bit_graph<const W: usize>(plan: &RecordPlan, record: Record<'_>, buffers: &mut Buffers) -> bool {
    let Buffers { codes, signatures, words } = buffers;
    let (planes, rows) = words[..W * (PLANES + 256)].split_at_mut(W * PLANES);
    record.for_each_node(|node, label| {
        let code = plan.codes.get(usize::from(label)).copied().unwrap_or(1);
        codes[node] = as_neighbor(code);
        signatures[node] = code & Signature::MAX << OWN_SHIFT | GUARDS;
        rows[W * node..][..W].fill(0);
    });
    record.for_each_edge(|source, target, _| {
        let (source, target) = (usize::from(source), usize::from(target));
        for (near, far) in [(source, target), (target, source)] {
            signatures[near] = signatures[near].wrapping_add(codes[far]);
            rows[W * near + far / 64 % W] |= 1 << (far % 64);
        }
    });

    let halves = &signatures.as_chunks::<32>().0[..record.node_count.div_ceil(32)];
    for (&(wanted, telling), plane) in plan.classes.iter().zip(planes.as_chunks_mut::<W>().0) {
        *plane = [0; W];
        for (half, signatures) in halves.iter().enumerate() {
            let mut fitting = 0_u32;
            for (bit, signature) in signatures.iter().enumerate() {
                fitting |= u32::from(signature.wrapping_sub(wanted) & telling == GUARDS) << bit;
            }
            let past_the_end = (32 * half + 32).saturating_sub(record.node_count);
            plane[half / 2 % W] |= u64::from(fitting & u32::MAX >> past_the_end) << (32 * (half % 2));
        }
        if *plane == [0; W] {
            return false;
        }
    }
    true
}
