//! Lists the short cycles of an outline, within a budget of steps.
//!
//! Nodes on no cycle are peeled away. Then all cycles through one node are listed, that node is removed,
//! and what it held up is peeled in turn, so a lone ring is walked only from one of its nodes. A graph is
//! outlined once for each coding, so the cycles of a small simple one are kept for the next outline of its shape.

use super::outline::{Outline, Spoke};
use crate::hash::mix;

/// For each node and edge of the outline.
const STEPS: usize = 48;
/// The nodes and edges of the largest outline whose cycles are kept.
const KEPT_SIZE: usize = 1 << 10;

#[derive(Default)]
pub(super) struct Cycles {
    /// By node, its edges to nodes that remain; 0 once it is removed.
    degrees: Vec<u32>,
    doomed: Vec<u32>,
    path: Vec<u32>,
    steps_left: usize,
    /// If cycles are kept, their greatest length and the size of their outline; and its edges.
    kept_for: Option<(usize, usize)>,
    ends: Vec<[u32; 2]>,
    /// Each kept cycle's length, and then its nodes.
    kept: Vec<u32>,
}

impl Cycles {
    pub const LONGEST: usize = 8;

    /// Emits the length and a digest of the codes of each cycle. False if the budget ran out first.
    pub fn list(&mut self, outline: &Outline, longest: usize, emit: &mut impl FnMut(usize, u64)) -> bool {
        let task = Some((longest, outline.size()));
        if self.kept_for == task && outline.ends().eq(self.ends.iter().copied()) {
            self.repeat(outline, emit);
            return true;
        }
        let is_kept = outline.size() <= KEPT_SIZE
            && outline.ends().all(|[source, target]| source < target)
            && outline.ends().is_sorted_by(|a, b| a < b);
        self.kept_for = task.filter(|_| is_kept);
        self.ends.clear();
        self.ends.extend(outline.ends().take_while(|_| is_kept));
        self.kept.clear();

        self.degrees.clear();
        self.degrees.extend(outline.nodes().map(|node| outline.spokes(node).len() as u32));
        self.steps_left = STEPS * outline.size();
        for node in outline.nodes() {
            if self.degrees[node as usize] == 1 {
                self.remove(outline, node);
            }
        }
        for node in outline.nodes() {
            if self.degrees[node as usize] > 0 {
                self.path.clear();
                self.path.push(node);
                if !self.extend(outline, longest, 0, emit) {
                    self.kept_for = None;
                    return false;
                }
                self.remove(outline, node);
            }
        }
        true
    }

    fn repeat(&self, outline: &Outline, emit: &mut impl FnMut(usize, u64)) {
        let mut kept = &self.kept[..];
        while let Some(nodes) = kept.split_off_first().and_then(|&length| kept.split_off(..length as usize)) {
            let spoke =
                |(&near, &far): (&u32, &u32)| outline.spokes(near).iter().find(|spoke| spoke.far == far);
            let spokes = nodes.iter().zip(nodes[1..].iter().chain(nodes)).filter_map(spoke);
            emit(nodes.len(), spokes.map(digest_of).fold(0, u64::wrapping_add));
        }
    }

    fn remove(&mut self, outline: &Outline, node: u32) {
        self.degrees[node as usize] = 0;
        self.doomed.push(node);
        while let Some(node) = self.doomed.pop() {
            for spoke in outline.spokes(node) {
                let degree = &mut self.degrees[spoke.far as usize];
                if *degree > 2 {
                    *degree -= 1;
                } else if std::mem::take(degree) > 0 {
                    self.doomed.push(spoke.far);
                }
            }
        }
    }

    fn extend(
        &mut self,
        outline: &Outline,
        longest: usize,
        digest: u64,
        emit: &mut impl FnMut(usize, u64),
    ) -> bool {
        let (length, start) = (self.path.len(), self.path[0]);
        let last = self.path[length - 1];
        let Some(steps_left) = self.steps_left.checked_sub(outline.spokes(last).len()) else { return false };
        self.steps_left = steps_left;
        for spoke in outline.spokes(last) {
            if spoke.far == start {
                // Of the two ways round, take the one that leaves by the lesser neighbour.
                if length >= 3 && self.path[1] < last {
                    emit(length, digest.wrapping_add(digest_of(spoke)));
                    if self.kept_for.is_some() {
                        self.kept.extend([length as u32].iter().chain(&self.path));
                    }
                }
            } else if length < longest
                && self.degrees[spoke.far as usize] > 0
                && !self.path.contains(&spoke.far)
            {
                self.path.push(spoke.far);
                if !self.extend(outline, longest, digest.wrapping_add(digest_of(spoke)), emit) {
                    return false;
                }
                self.path.pop();
            }
        }
        true
    }
}

/// The same from either end.
fn digest_of(spoke: &Spoke) -> u64 {
    mix(u64::from(spoke.code.min(spoke.back)) << 16 | u64::from(spoke.code.max(spoke.back)))
}
