//! What lies within two edges of a node, as a key. In a collection the same few recur, as do the features
//! that they decide, so those need listing only once.

use super::key::{FIELD_BITS, spelling};
use super::outline::{Coding, Outline};

const MAX_DEGREE: usize = 4;
/// Where a neighbour's spelling, which is a 1 and then up to five codes, leaves room for the edge to it.
const EDGE_SHIFT: u32 = (MAX_DEGREE as u32 + 1) * FIELD_BITS + 1;

/// A node with the way it is counted, and each of its neighbours with that one's own edges.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Surroundings(u64, [u64; MAX_DEGREE]);

/// For each node of an outline.
#[derive(Default)]
pub(super) struct Survey(Vec<Star>);

#[derive(Clone, Copy)]
struct Star {
    spelling: u64,
    /// A bit for each neighbour, by its number modulo 64; none if they are too many to spell.
    neighbors: u64,
    degree: u32,
    code: u16,
}

impl Survey {
    pub fn take(&mut self, outline: &Outline) {
        self.0.clear();
        self.0.extend(outline.nodes().zip(&outline.codes).map(|(node, code)| {
            let (spokes, code) = (outline.spokes(node), code.unwrap_or(0) as u16);
            let mut star =
                Star { spelling: spelling(1, [code]), neighbors: 0, degree: spokes.len() as u32, code };
            for spoke in spokes.iter().filter(|_| spokes.len() <= MAX_DEGREE) {
                star.spelling = spelling(star.spelling, [spoke.code]);
                star.neighbors |= 1 << (spoke.far % 64);
            }
            star
        }));
    }

    /// `None` unless they are a tree of small degrees, as is known where all their nodes have different bits.
    #[inline]
    pub fn around(
        &self,
        node: u32,
        outline: &Outline,
        coding: &Coding<'_>,
        depth: usize,
    ) -> Option<Surroundings> {
        let (own, mut branches) = (self.0[node as usize], [0; MAX_DEGREE]);
        let (mut reached, mut nodes) = (1 << (node % 64) | own.neighbors, 1);
        for (branch, spoke) in branches.iter_mut().zip(outline.spokes(node)) {
            let star = self.0[spoke.far as usize];
            *branch = u64::from(spoke.code - star.code) << EDGE_SHIFT | star.spelling;
            (reached, nodes) = (reached | star.neighbors, nodes + star.degree);
        }
        for (low, high) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
            (branches[low], branches[high]) =
                (branches[low].min(branches[high]), branches[low].max(branches[high]));
        }
        let centre = spelling(0, [coding.detail as u16, depth as u16, own.code]);
        (own.degree as usize <= MAX_DEGREE && reached.count_ones() == nodes)
            .then_some(Surroundings(centre, branches))
    }
}
