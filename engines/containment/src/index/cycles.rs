//! Lists the short cycles of a coded graph, within a budget of steps.
//!
//! Nodes on no cycle are peeled away. Then all cycles through one node are listed, that node is removed,
//! and what it held up is peeled in turn, so a lone ring is walked only from one of its nodes. A graph is
//! coded once for each coding, so the cycles of a small simple one are kept for the next coded graph of its shape.

use hassedb_graph::mix;

use super::coded::{CodedGraph, HalfEdge};

/// For each node and edge of the coded graph.
const STEPS: usize = 48;
/// The nodes and edges of the largest coded graph whose cycles are kept.
const KEPT_SIZE: usize = 1 << 10;

#[derive(Default)]
pub(super) struct Cycles {
    /// By node, its edges to nodes that remain; 0 once it is removed.
    degrees: Vec<u32>,
    peeled: Vec<u32>,
    path: Vec<u32>,
    steps_left: usize,
    /// If cycles are kept, their greatest length and the size of their coded graph; and its edges.
    kept_for: Option<(usize, usize)>,
    ends: Vec<[u32; 2]>,
    /// Each kept cycle's length, and then its nodes.
    kept: Vec<u32>,
}

impl Cycles {
    pub const LONGEST: usize = 8;

    /// Emits the length and a digest of the codes of each cycle. False if the budget ran out first.
    pub fn list(&mut self, coded: &CodedGraph, longest: usize, emit: &mut impl FnMut(usize, u64)) -> bool {
        let task = Some((longest, coded.size()));
        if self.kept_for == task && coded.ends().eq(self.ends.iter().copied()) {
            self.repeat(coded, emit);
            return true;
        }
        let is_kept = coded.size() <= KEPT_SIZE
            && coded.ends().all(|[source, target]| source < target)
            && coded.ends().is_sorted_by(|a, b| a < b);
        self.kept_for = task.filter(|_| is_kept);
        self.ends.clear();
        self.ends.extend(coded.ends().take_while(|_| is_kept));
        self.kept.clear();

        self.degrees.clear();
        self.degrees.extend(coded.nodes().map(|node| coded.arcs(node).len() as u32));
        self.steps_left = STEPS * coded.size();
        for node in coded.nodes() {
            if self.degrees[node as usize] == 1 {
                self.remove(coded, node);
            }
        }
        for node in coded.nodes() {
            if self.degrees[node as usize] > 0 {
                self.path.clear();
                self.path.push(node);
                if !self.extend(coded, longest, 0, emit) {
                    self.kept_for = None;
                    return false;
                }
                self.remove(coded, node);
            }
        }
        true
    }

    fn repeat(&self, coded: &CodedGraph, emit: &mut impl FnMut(usize, u64)) {
        let mut kept = &self.kept[..];
        while let Some(nodes) = kept.split_off_first().and_then(|&length| kept.split_off(..length as usize)) {
            let arc = |(&near, &far): (&u32, &u32)| coded.arcs(near).iter().find(|arc| arc.far == far);
            let arcs = nodes.iter().zip(nodes[1..].iter().chain(nodes)).filter_map(arc);
            emit(nodes.len(), arcs.map(digest_of).fold(0, u64::wrapping_add));
        }
    }

    fn remove(&mut self, coded: &CodedGraph, node: u32) {
        self.degrees[node as usize] = 0;
        self.peeled.push(node);
        while let Some(node) = self.peeled.pop() {
            for arc in coded.arcs(node) {
                let degree = &mut self.degrees[arc.far as usize];
                if *degree > 2 {
                    *degree -= 1;
                } else if std::mem::take(degree) > 0 {
                    self.peeled.push(arc.far);
                }
            }
        }
    }

    fn extend(
        &mut self,
        coded: &CodedGraph,
        longest: usize,
        digest: u64,
        emit: &mut impl FnMut(usize, u64),
    ) -> bool {
        let length = self.path.len();
        let start = self.path[0];
        let last = self.path[length - 1];
        let Some(steps_left) = self.steps_left.checked_sub(coded.arcs(last).len()) else {
            return false;
        };
        self.steps_left = steps_left;
        for arc in coded.arcs(last) {
            if arc.far == start {
                // Of the two ways round, take the one that leaves by the lesser neighbour.
                if length >= 3 && self.path[1] < last {
                    emit(length, digest.wrapping_add(digest_of(arc)));
                    if self.kept_for.is_some() {
                        self.kept.extend([length as u32].iter().chain(&self.path));
                    }
                }
            } else if length < longest && self.degrees[arc.far as usize] > 0 && !self.path.contains(&arc.far)
            {
                self.path.push(arc.far);
                if !self.extend(coded, longest, digest.wrapping_add(digest_of(arc)), emit) {
                    return false;
                }
                self.path.pop();
            }
        }
        true
    }
}

/// The same from either end.
fn digest_of(arc: &HalfEdge) -> u64 {
    mix(u64::from(arc.code.min(arc.back)) << 16 | u64::from(arc.code.max(arc.back)))
}
