//! What lies within two edges of a node, as a key. In a collection the same few recur, as do the features
//! that they decide, so those need listing only once.

use super::coded::{CodedGraph, Coding};
use super::key::{FIELD_BITS, pack_codes};

const MAX_DEGREE: usize = 4;
/// Where a neighbour's code sequence, which is a 1 and then up to five codes, leaves room for the edge to it.
const EDGE_SHIFT: u32 = (MAX_DEGREE as u32 + 1) * FIELD_BITS + 1;

/// A node with the way it is counted, and each of its neighbours with that one's own edges.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Neighborhood(u64, [u64; MAX_DEGREE]);

/// For each node of a coded graph.
#[derive(Default)]
pub(super) struct Stars(Vec<Star>);

#[derive(Clone, Copy)]
struct Star {
    packed: u64,
    /// A bit for each neighbour, by its number modulo 64; none if they are too many to encode.
    neighbors: u64,
    degree: u32,
    code: u16,
}

impl Stars {
    pub fn load(&mut self, coded: &CodedGraph) {
        self.0.clear();
        self.0.extend(coded.nodes().zip(&coded.codes).map(|(node, code)| {
            let arcs = coded.arcs(node);
            let code = code.unwrap_or(0) as u16;
            let mut star =
                Star { packed: pack_codes(1, [code]), neighbors: 0, degree: arcs.len() as u32, code };
            for arc in arcs.iter().filter(|_| arcs.len() <= MAX_DEGREE) {
                star.packed = pack_codes(star.packed, [arc.code]);
                star.neighbors |= 1 << (arc.far % 64);
            }
            star
        }));
    }

    /// `None` unless they are a tree of small degrees, as is known where all their nodes have different bits.
    #[inline]
    pub fn around(
        &self,
        node: u32,
        coded: &CodedGraph,
        coding: &Coding<'_>,
        depth: usize,
    ) -> Option<Neighborhood> {
        let own = self.0[node as usize];
        let mut branches = [0; MAX_DEGREE];
        let mut reached = 1 << (node % 64) | own.neighbors;
        let mut nodes = 1;
        for (branch, arc) in branches.iter_mut().zip(coded.arcs(node)) {
            let star = self.0[arc.far as usize];
            *branch = u64::from(arc.code - star.code) << EDGE_SHIFT | star.packed;
            reached |= star.neighbors;
            nodes += star.degree;
        }
        for (low, high) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
            (branches[low], branches[high]) =
                (branches[low].min(branches[high]), branches[low].max(branches[high]));
        }
        let centre = pack_codes(0, [coding.detail as u16, depth as u16, own.code]);
        (own.degree as usize <= MAX_DEGREE && reached.count_ones() == nodes)
            .then_some(Neighborhood(centre, branches))
    }
}
