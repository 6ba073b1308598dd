//! The counting embedding: a graph's coordinates are how often each small feature occurs in it.
//!
//! An embedding maps distinct occurrences to distinct occurrences, so no count can fall from a pattern to
//! its host.

use foldhash::HashMap;

use super::coded::{CodedGraph, Coding};
use super::cycles::Cycles;
use super::key::{Detail, Families, Key, LONG_CYCLES, MAX_DEPTH, Shape, TRIANGLES};
use super::trees::Trees;

/// The coordinates of one graph that are not zero.
pub(super) type Vector = HashMap<Key, u32>;

/// Counts are compared by bucket, two to an octave: 1, 2, 3, 4, 6, 8, 12, ... have the buckets 1, 2, 3, ...
#[inline]
pub(super) fn bucket(count: u32) -> u8 {
    match count.checked_ilog2() {
        None | Some(0) => count as u8,
        Some(octave) => (2 * octave + (count >> (octave - 1) & 1)) as u8,
    }
}

/// About how many trees with up to each number of edges there are around nodes of the given degrees.
pub(super) fn tree_costs(degrees: impl Iterator<Item = usize>) -> [f32; MAX_DEPTH + 1] {
    let mut costs = [0.0; MAX_DEPTH + 1];
    for degree in degrees.filter(|&degree| degree > 1) {
        let mut trees = degree as f64;
        for cost in &mut costs[2..] {
            trees *= (degree - 1) as f64;
            *cost += trees;
        }
    }
    costs.map(|cost| cost as f32)
}

/// The most edges for which there are no more trees than given.
pub(super) fn affordable_depth(degrees: impl Iterator<Item = usize>, trees: f32) -> usize {
    tree_costs(degrees).iter().rposition(|&cost| cost <= trees).unwrap_or(0)
}

/// Lists features; holds the buffers for doing so.
#[derive(Default)]
pub(super) struct FeatureCounter {
    pub coded: CodedGraph,
    trees: Trees,
    cycles: Cycles,
}

impl FeatureCounter {
    /// The depth to which the coded graph can be counted with so many steps for each node and edge.
    pub fn affordable_depth(&self, steps: f32) -> usize {
        let degrees = self.coded.nodes().map(|node| self.coded.arcs(node).len());
        affordable_depth(degrees, steps * self.coded.size() as f32)
    }

    /// As [`Self::embed`], but adds the wanted features to a vector.
    pub fn count(
        &mut self,
        coding: &Coding<'_>,
        depth: usize,
        vector: &mut Vector,
        wanted: impl Fn(Key) -> bool,
    ) -> Families {
        self.embed(coding, depth, &mut |key| {
            if wanted(key) {
                let count = vector.entry(key).or_default();
                *count = count.saturating_add(1);
            }
        })
    }

    /// Emits each occurrence of each feature in the coded graph, up to trees of `depth` edges. Returns the
    /// families that were counted in full; the counts of the others are too low.
    #[inline]
    pub fn embed(&mut self, coding: &Coding<'_>, depth: usize, emit: &mut impl FnMut(Key)) -> Families {
        self.coded.nodes().for_each(|node| self.embed_around(node, coding, depth, emit));
        self.embed_beyond(coding, depth, emit)
    }

    /// The part of [`Self::embed`] that the codes within two edges of one node decide.
    #[inline]
    pub fn embed_around(&mut self, node: u32, coding: &Coding<'_>, depth: usize, emit: &mut impl FnMut(Key)) {
        let coded = &self.coded;
        let detail = coding.detail;
        let Some(code) = coded.codes[node as usize].map(|code| code as u16) else { return };
        emit(Key::exact(detail, 0, Shape::Star, [code]));
        emit_degrees(detail, code, coded.arcs(node).len(), emit);
        if coding.counts_unlabelled() {
            emit(Key::exact(Detail::Unlabelled, 0, Shape::Star, [0]));
            emit_degrees(Detail::Unlabelled, 0, coded.arcs(node).len(), emit);
        }
        if detail != Detail::Unlabelled {
            self.trees.around(coded, (node, code), detail, depth.min(coding.deepest), emit);
        }
    }

    /// The rest of it: long paths and cycles.
    #[inline]
    pub fn embed_beyond(
        &mut self,
        coding: &Coding<'_>,
        depth: usize,
        emit: &mut impl FnMut(Key),
    ) -> Families {
        let coded = &self.coded;
        let (detail, with_unlabelled) = (coding.detail, coding.counts_unlabelled());
        let counted = if detail == Detail::Unlabelled { 1 } else { (2 << depth.max(1)) - 1 };
        if detail != Detail::Unlabelled && depth.min(coding.deepest) == MAX_DEPTH {
            self.trees.long_paths(coded, detail, emit);
        }
        let (longest, families) = match depth {
            0 | 1 => return counted,
            2 | 3 => (3, 1 << TRIANGLES),
            _ => (Cycles::LONGEST, 1 << TRIANGLES | 1 << LONG_CYCLES),
        };
        let finished = self.cycles.list(coded, longest, &mut |length, digest| {
            let family = if length == 3 { TRIANGLES } else { LONG_CYCLES };
            let unlabelled = Key::hashed(Detail::Unlabelled, family, length as u64);
            emit(if detail == Detail::Unlabelled { unlabelled } else { Key::hashed(detail, family, digest) });
            if with_unlabelled {
                emit(unlabelled);
            }
        });
        if finished { counted | families } else { counted }
    }
}

/// Stars tell of low degrees already, unless the feature is unlabelled.
#[inline]
fn emit_degrees(detail: Detail, code: u16, degree: usize, emit: &mut impl FnMut(Key)) {
    let lowest = if detail == Detail::Unlabelled { 2 } else { 4 };
    for reached in lowest..=bucket(degree as u32) {
        emit(Key::exact(detail, 0, Shape::Degree, [code, reached.into()]));
    }
}
