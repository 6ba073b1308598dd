//! Lists every subtree of up to four edges, and those of five but the star and the H shape.
//!
//! Each tree is encoded from a central node, with equal branches in order of code. Where a tree has two
//! centres, the one with the lesser code sequence is used; if they are equal it counts twice, in hosts and
//! patterns alike. So what is listed from a centre depends only on the codes within two edges of it. Paths of five
//! edges reach further, and are listed from their middle edges.

use hassedb_graph::mix;

use super::coded::{CodedGraph, HalfEdge};
use super::key::{Detail, Key, MAX_DEPTH, Shape, pack_codes};

/// A path of two edges that leaves the centre.
#[derive(Clone, Copy)]
struct Branch {
    first: HalfEdge,
    second: HalfEdge,
}

impl Branch {
    #[inline(always)]
    fn avoids(&self, arc: &HalfEdge) -> bool {
        self.first.far != arc.far && self.second.far != arc.far
    }

    #[inline(always)]
    fn codes(&self) -> (u16, u16) {
        (self.first.code, self.second.code)
    }
}

#[derive(Default)]
pub(super) struct Trees {
    branches: Vec<Branch>,
    middles: Vec<(u32, HalfEdge)>,
}

/// The trees around one node.
struct Centre<'a, F> {
    coded: &'a CodedGraph,
    node: u32,
    code: u16,
    arcs: &'a [HalfEdge],
    detail: Detail,
    depth: usize,
    emit: &'a mut F,
}

impl Trees {
    /// The trees whose centre is a node with this code.
    #[inline]
    pub fn around(
        &mut self,
        coded: &CodedGraph,
        (node, code): (u32, u16),
        detail: Detail,
        depth: usize,
        emit: &mut impl FnMut(Key),
    ) {
        let arcs = coded.arcs(node);
        let mut centre = Centre { coded, node, code, arcs, detail, depth, emit };
        centre.stars();
        if depth < 3 || arcs.len() < 2 {
            return;
        }
        self.branches.clear();
        push_branches(coded, node, node, &mut self.branches);
        for (position, branch) in self.branches.iter().enumerate() {
            centre.with_one_branch(branch);
            if depth > 3 {
                centre.with_more_branches(branch, position, &self.branches);
            }
        }
    }

    /// The paths of five edges.
    #[inline]
    pub fn long_paths(&mut self, coded: &CodedGraph, detail: Detail, emit: &mut impl FnMut(Key)) {
        let is_inner = |node: u32| coded.arcs(node).len() > 1;
        let edges = coded.nodes().flat_map(|near| coded.arcs(near).iter().map(move |arc| (near, arc)));
        self.middles.clear();
        edges.for_each(|(near, &arc)| {
            // No branch on the outcome, which is seldom predictable.
            self.middles.push((near, arc));
            let is_middle = (near < arc.far) & is_inner(near) & is_inner(arc.far);
            self.middles.truncate(self.middles.len() - usize::from(!is_middle));
        });
        for &(near, middle) in &self.middles {
            self.branches.clear();
            push_branches(coded, near, middle.far, &mut self.branches);
            let split = self.branches.len();
            push_branches(coded, middle.far, near, &mut self.branches);
            let (ones, others) = self.branches.split_at(split);
            for one in ones {
                for other in others.iter().filter(|it| one.avoids(&it.first) & one.avoids(&it.second)) {
                    let halves = [(middle.back, one), (middle.code, other)]
                        .map(|(code, branch)| pack_codes(0, [code, branch.first.code, branch.second.code]));
                    let digest = mix(halves[0]).wrapping_add(mix(halves[1]));
                    emit(Key::hashed(detail, MAX_DEPTH, digest));
                }
            }
        }
    }
}

/// Adds the branches of a node that do not touch another.
#[inline(always)]
fn push_branches(coded: &CodedGraph, node: u32, other: u32, branches: &mut Vec<Branch>) {
    for &first in coded.arcs(node).iter().filter(|first| first.far != other) {
        let onward = coded.arcs(first.far).iter().filter(|second| second.far != node && second.far != other);
        branches.extend(onward.map(|&second| Branch { first, second }));
    }
}

/// Each half-edge that passes a test, with those that follow it.
#[inline(always)]
fn choices(
    arcs: &[HalfEdge],
    test: impl Fn(&HalfEdge) -> bool,
) -> impl Iterator<Item = (&HalfEdge, &[HalfEdge])> {
    let all = arcs.iter().enumerate().map(move |(position, arc)| (arc, &arcs[position + 1..]));
    all.filter(move |(arc, _)| test(arc))
}

impl<F: FnMut(Key)> Centre<'_, F> {
    #[inline(always)]
    fn emit_exact<const N: usize>(&mut self, shape: Shape, codes: [u16; N]) {
        (self.emit)(Key::exact(self.detail, N - 1, shape, codes));
    }

    /// A tree of five edges; `kind` tells its shape from the others.
    #[inline(always)]
    fn hash(&mut self, kind: u64, codes: [u16; 5]) {
        let centre = u64::from(self.code).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (self.emit)(Key::hashed(self.detail, MAX_DEPTH, pack_codes(kind, codes) ^ centre));
    }

    #[inline(always)]
    fn stars(&mut self) {
        let (code, depth) = (self.code, self.depth);
        for (a, rest) in choices(self.arcs, |_| true) {
            if a.back <= a.code {
                self.emit_exact(Shape::Star, [code, a.code]);
            }
            for (b, rest) in choices(if depth >= 2 { rest } else { &[] }, |b| b.far != a.far) {
                self.emit_exact(Shape::Star, [code, a.code, b.code]);
                let is_new = |arc: &HalfEdge| arc.far != a.far && arc.far != b.far;
                for (c, rest) in choices(if depth >= 3 { rest } else { &[] }, is_new) {
                    self.emit_exact(Shape::Star, [code, a.code, b.code, c.code]);
                    for (d, _) in
                        choices(if depth >= 4 { rest } else { &[] }, |d| is_new(d) && d.far != c.far)
                    {
                        self.emit_exact(Shape::Star, [code, a.code, b.code, c.code, d.code]);
                    }
                }
            }
        }
    }

    /// The branch with one, two or three single edges.
    #[inline(always)]
    fn with_one_branch(&mut self, branch: &Branch) {
        let (code, depth) = (self.code, self.depth);
        let (first, second) = branch.codes();
        for (a, rest) in choices(self.arcs, |a| branch.avoids(a)) {
            if (branch.first.back, a.code) <= (first, second) {
                self.emit_exact(Shape::Path, [code, first, second, a.code]);
            }
            for (b, rest) in
                choices(if depth >= 4 { rest } else { &[] }, |b| branch.avoids(b) && b.far != a.far)
            {
                self.emit_exact(Shape::Fork, [code, first, second, a.code, b.code]);
                let is_new = |c: &HalfEdge| branch.avoids(c) && c.far != a.far && c.far != b.far;
                for (c, _) in choices(if depth >= 5 { rest } else { &[] }, is_new) {
                    self.hash(0, [first, second, a.code, b.code, c.code]);
                }
            }
        }
    }

    /// The branch, which is at `position` among `branches`, with another that shares no node.
    #[inline(always)]
    fn with_more_branches(&mut self, branch: &Branch, position: usize, branches: &[Branch]) {
        for other in &branches[position + 1..] {
            if !(branch.avoids(&other.first) && branch.avoids(&other.second)) {
                continue;
            }
            let (low, high) = (branch.codes().min(other.codes()), branch.codes().max(other.codes()));
            self.emit_exact(Shape::Path, [self.code, low.0, low.1, high.0, high.1]);
            if self.depth < 5 {
                continue;
            }
            for a in self.arcs.iter().filter(|a| branch.avoids(a) && other.avoids(a)) {
                self.hash(1, [low.0, low.1, high.0, high.1, a.code]);
            }
            self.with_forked_branch(branch, other);
            self.with_forked_branch(other, branch);
        }
    }

    /// Two branches, the first with a third edge beside its second.
    #[inline(always)]
    fn with_forked_branch(&mut self, long: &Branch, short: &Branch) {
        let Branch { first, second } = *long;
        let (coded, node) = (self.coded, self.node);
        let is_new = |third: &&HalfEdge| third.far != node && long.avoids(third) && short.avoids(third);
        for third in coded.arcs(first.far).iter().rev().take_while(|&&third| third != second).filter(is_new) {
            self.hash(2, [first.code, second.code, third.code, short.first.code, short.second.code]);
        }
    }
}
