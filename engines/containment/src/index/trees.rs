//! Lists every subtree of up to four edges, and those of five but the star and the H shape.
//!
//! Each tree is spelt from a central node, with equal branches in order of code. Where a tree has two
//! centres, the one with the lesser spelling is used. Either way the key depends on no numbering.

use super::features::{FIELD_BITS, Key, MAX_DEPTH, Shape};
use super::outline::{Detail, Outline, Spoke};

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
    #[inline]
    pub fn list(&mut self, outline: &Outline, detail: Detail, depth: usize, emit: &mut impl FnMut(Key)) {
        for (node, code) in outline.nodes().zip(&outline.codes) {
            let Some(code) = *code else { continue };
            let spokes = outline.spokes(node);
            let mut centre = Centre { outline, node, code: code as u16, spokes, detail, depth, emit };
            centre.stars();
            if depth < 3 || spokes.len() < 2 {
                continue;
            }
            self.limbs.clear();
            for &first in spokes {
                let onward = outline.spokes(first.far).iter().filter(|second| second.far != node);
                self.limbs.extend(onward.map(|&second| Limb { first, second }));
            }
            for (position, limb) in self.limbs.iter().enumerate() {
                centre.with_one_limb(limb);
                if depth > 3 {
                    centre.with_more_limbs(limb, position, &self.limbs);
                }
            }
        }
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
        let branches = codes.iter().fold(kind, |body, &code| body << FIELD_BITS | u64::from(code));
        let centre = u64::from(self.code).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (self.emit)(Key::hashed(self.detail, MAX_DEPTH, branches ^ centre));
    }

    #[inline(always)]
    fn stars(&mut self) {
        let (code, depth) = (self.code, self.depth);
        for (a, rest) in choices(self.spokes, |_| true) {
            if (a.back, self.node) < (a.code, a.far) {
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
            if (limb.first.back, a.code, self.node) < (first, second, limb.first.far) {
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
            self.with_longer_limb(limb, other);
            self.with_longer_limb(other, limb);
        }
    }

    /// Two limbs, the first with a third edge: beside its second, or after it.
    #[inline(always)]
    fn with_longer_limb(&mut self, long: &Limb, short: &Limb) {
        let Limb { first, second } = *long;
        let (outline, node) = (self.outline, self.node);
        let is_new = |third: &&Spoke| third.far != node && long.avoids(third) && short.avoids(third);
        for third in
            outline.spokes(first.far).iter().rev().take_while(|&&third| third != second).filter(is_new)
        {
            self.hash(2, [first.code, second.code, third.code, short.first.code, short.second.code]);
        }
        for third in outline.spokes(second.far).iter().filter(is_new) {
            if (first.back, short.codes(), node) < (first.code, (second.code, third.code), first.far) {
                self.hash(3, [first.code, second.code, third.code, short.first.code, short.second.code]);
            }
        }
    }
}
