//! The names of coordinates. A [`Key`] holds a tree of up to four edges exactly; larger trees and cycles are hashed.

use hassedb_graph::mix;

/// The bits of one node's code, with that of the edge to it.
pub(super) const FIELD_BITS: u32 = 11;
const BODY_BITS: u32 = 5 * FIELD_BITS;
const HASH_BITS: u32 = 24;
/// The edges of the largest trees that are counted, and of the largest that are encoded exactly.
pub(super) const MAX_DEPTH: usize = 5;
pub(super) const EXACT_DEPTH: usize = 4;

/// Features are counted, or left uncounted, by family. A tree's family is its number of edges.
pub(super) const FAMILIES: usize = 8;
pub(super) const TRIANGLES: usize = 6;
pub(super) const LONG_CYCLES: usize = 7;

/// A set of families, one bit each.
pub(super) type Families = u8;

/// The name of a coordinate. From the highest bits: family, detail, shape, and a body of codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key(pub u64);

/// How much of the labelling a feature holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    /// None of it.
    Unlabelled,
    /// The labels of nodes.
    Nodes,
    /// The labels of nodes and edges, and directions.
    Edges,
}

/// What tells apart the features of one family.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Star,
    Path,
    Fork,
    Hashed,
    /// A node that has at least so many edges.
    Degree,
}

impl Key {
    /// The key of a feature with the given codes, of which there are at most five.
    #[inline(always)]
    pub(super) fn exact<const N: usize>(
        detail: Detail,
        family: usize,
        shape: Shape,
        codes: [u16; N],
    ) -> Self {
        Self(((family as u64) << 5 | (detail as u64) << 3 | shape as u64) << BODY_BITS | pack_codes(0, codes))
    }

    #[inline(always)]
    pub(super) fn hashed(detail: Detail, family: usize, digest: u64) -> Self {
        Self(Self::exact(detail, family, Shape::Hashed, []).0 | mix(digest) >> (u64::BITS - HASH_BITS))
    }

    pub fn family(self) -> usize {
        (self.0 >> (BODY_BITS + 5)) as usize % FAMILIES
    }

    pub(super) fn has(self, detail: Detail) -> bool {
        self.0 >> (BODY_BITS + 3) & 3 == detail as u64
    }

    pub fn is_tree_of(self, edges: usize) -> bool {
        self.family() == edges && self.0 >> BODY_BITS & 7 < Shape::Hashed as u64
    }
}

/// Some codes side by side, after a prefix.
#[inline(always)]
pub(super) fn pack_codes(prefix: u64, codes: impl IntoIterator<Item = u16>) -> u64 {
    codes.into_iter().fold(prefix, |body, code| body << FIELD_BITS | u64::from(code))
}
