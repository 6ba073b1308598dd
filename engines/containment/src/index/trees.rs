//! Lists every subtree of up to four edges, and those of five but the star and the H shape.
//!
//! Each tree is spelt from a central node, with equal branches in order of code. Where a tree has two
//! centres, the one with the lesser spelling is used; if the spellings are equal it counts twice, in hosts and
//! patterns alike. So what is listed from a centre depends only on the codes within two edges of it. Paths of five
//! edges reach further, and are listed from their middle edges.

use super::key::{Detail, Key, MAX_DEPTH, Shape, spelling};
use super::outline::{Outline, Spoke};
use crate::hash::mix;

/// A path of two edges that leaves the centre.
#[derive(Clone, Copy)]
struct Limb {
    first: Spoke,
    second: Spoke,
}

impl Limb {
    #[inline(always)]
    fn avoids(&self, spoke: &Spoke) -> bool {
        self.first.far != spoke.far && self.second.far != spoke.far
    }

    #[inline(always)]
    fn codes(&self) -> (u16, u16) {
        (self.first.code, self.second.code)
    }
}

#[derive(Default)]
pub(super) struct Trees {
    limbs: Vec<Limb>,
    middles: Vec<(u32, Spoke)>,
}

/// The trees around one node.
struct Centre<'a, F> {
    outline: &'a Outline,
    node: u32,
    code: u16,
    spokes: &'a [Spoke],
    detail: Detail,
    depth: usize,
    emit: &'a mut F,
}

impl Trees {
    /// The trees whose centre is a node with this code.
    #[inline]
    pub fn around(
        &mut self,
        outline: &Outline,
        (node, code): (u32, u16),
        detail: Detail,
        depth: usize,
        emit: &mut impl FnMut(Key),
    ) {
        let spokes = outline.spokes(node);
        let mut centre = Centre { outline, node, code, spokes, detail, depth, emit };
        centre.stars();
        if depth < 3 || spokes.len() < 2 {
            return;
        }
        self.limbs.clear();
        push_limbs(outline, node, node, &mut self.limbs);
        for (position, limb) in self.limbs.iter().enumerate() {
            centre.with_one_limb(limb);
            if depth > 3 {
                centre.with_more_limbs(limb, position, &self.limbs);
            }
        }
    }

    /// The paths of five edges.
    #[inline]
    pub fn long_paths(&mut self, outline: &Outline, detail: Detail, emit: &mut impl FnMut(Key)) {
        let is_inner = |node: u32| outline.spokes(node).len() > 1;
        let edges =
            outline.nodes().flat_map(|near| outline.spokes(near).iter().map(move |spoke| (near, spoke)));
        self.middles.clear();
        edges.for_each(|(near, &spoke)| {
            // No branch on the outcome, which is seldom predictable.
            self.middles.push((near, spoke));
            let is_middle = (near < spoke.far) & is_inner(near) & is_inner(spoke.far);
            self.middles.truncate(self.middles.len() - usize::from(!is_middle));
        });
        for &(near, middle) in &self.middles {
            self.limbs.clear();
            push_limbs(outline, near, middle.far, &mut self.limbs);
            let split = self.limbs.len();
            push_limbs(outline, middle.far, near, &mut self.limbs);
            let (ones, others) = self.limbs.split_at(split);
            for one in ones {
                for other in others.iter().filter(|it| one.avoids(&it.first) & one.avoids(&it.second)) {
                    let halves = [(middle.back, one), (middle.code, other)]
                        .map(|(code, limb)| spelling(0, [code, limb.first.code, limb.second.code]));
                    let digest = mix(halves[0]).wrapping_add(mix(halves[1]));
                    emit(Key::hashed(detail, MAX_DEPTH, digest));
                }
            }
        }
    }
}

/// Adds the limbs of a node that do not touch another.
#[inline(always)]
fn push_limbs(outline: &Outline, node: u32, other: u32, limbs: &mut Vec<Limb>) {
    for &first in outline.spokes(node).iter().filter(|first| first.far != other) {
        let onward =
            outline.spokes(first.far).iter().filter(|second| second.far != node && second.far != other);
        limbs.extend(onward.map(|&second| Limb { first, second }));
    }
}

/// Each spoke that passes a test, with those that follow it.
#[inline(always)]
fn choices(spokes: &[Spoke], test: impl Fn(&Spoke) -> bool) -> impl Iterator<Item = (&Spoke, &[Spoke])> {
    let all = spokes.iter().enumerate().map(move |(position, spoke)| (spoke, &spokes[position + 1..]));
    all.filter(move |(spoke, _)| test(spoke))
}

impl<F: FnMut(Key)> Centre<'_, F> {
    #[inline(always)]
    fn spell<const N: usize>(&mut self, shape: Shape, codes: [u16; N]) {
        (self.emit)(Key::spelt(self.detail, N - 1, shape, codes));
    }

    /// A tree of five edges; `kind` tells its shape from the others.
    #[inline(always)]
    fn hash(&mut self, kind: u64, codes: [u16; 5]) {
        let centre = u64::from(self.code).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (self.emit)(Key::hashed(self.detail, MAX_DEPTH, spelling(kind, codes) ^ centre));
    }

    #[inline(always)]
    fn stars(&mut self) {
        let (code, depth) = (self.code, self.depth);
        for (a, rest) in choices(self.spokes, |_| true) {
            if a.back <= a.code {
                self.spell(Shape::Star, [code, a.code]);
            }
            for (b, rest) in choices(if depth >= 2 { rest } else { &[] }, |b| b.far != a.far) {
                self.spell(Shape::Star, [code, a.code, b.code]);
                let is_new = |spoke: &Spoke| spoke.far != a.far && spoke.far != b.far;
                for (c, rest) in choices(if depth >= 3 { rest } else { &[] }, is_new) {
                    self.spell(Shape::Star, [code, a.code, b.code, c.code]);
                    for (d, _) in
                        choices(if depth >= 4 { rest } else { &[] }, |d| is_new(d) && d.far != c.far)
                    {
                        self.spell(Shape::Star, [code, a.code, b.code, c.code, d.code]);
                    }
                }
            }
        }
    }

    /// The limb with one, two or three single edges.
    #[inline(always)]
    fn with_one_limb(&mut self, limb: &Limb) {
        let (code, depth, (first, second)) = (self.code, self.depth, limb.codes());
        for (a, rest) in choices(self.spokes, |a| limb.avoids(a)) {
            if (limb.first.back, a.code) <= (first, second) {
                self.spell(Shape::Path, [code, first, second, a.code]);
            }
            for (b, rest) in
                choices(if depth >= 4 { rest } else { &[] }, |b| limb.avoids(b) && b.far != a.far)
            {
                self.spell(Shape::Fork, [code, first, second, a.code, b.code]);
                let is_new = |c: &Spoke| limb.avoids(c) && c.far != a.far && c.far != b.far;
                for (c, _) in choices(if depth >= 5 { rest } else { &[] }, is_new) {
                    self.hash(0, [first, second, a.code, b.code, c.code]);
                }
            }
        }
    }

    /// The limb, which is at `position` among `limbs`, with another that shares no node.
    #[inline(always)]
    fn with_more_limbs(&mut self, limb: &Limb, position: usize, limbs: &[Limb]) {
        for other in &limbs[position + 1..] {
            if !(limb.avoids(&other.first) && limb.avoids(&other.second)) {
                continue;
            }
            let (low, high) = (limb.codes().min(other.codes()), limb.codes().max(other.codes()));
            self.spell(Shape::Path, [self.code, low.0, low.1, high.0, high.1]);
            if self.depth < 5 {
                continue;
            }
            for a in self.spokes.iter().filter(|a| limb.avoids(a) && other.avoids(a)) {
                self.hash(1, [low.0, low.1, high.0, high.1, a.code]);
            }
            self.with_forked_limb(limb, other);
            self.with_forked_limb(other, limb);
        }
    }

    /// Two limbs, the first with a third edge beside its second.
    #[inline(always)]
    fn with_forked_limb(&mut self, long: &Limb, short: &Limb) {
        let Limb { first, second } = *long;
        let (outline, node) = (self.outline, self.node);
        let is_new = |third: &&Spoke| third.far != node && long.avoids(third) && short.avoids(third);
        for third in
            outline.spokes(first.far).iter().rev().take_while(|&&third| third != second).filter(is_new)
        {
            self.hash(2, [first.code, second.code, third.code, short.first.code, short.second.code]);
        }
    }
}
