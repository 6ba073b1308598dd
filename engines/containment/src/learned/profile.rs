//! What a monotone model makes of a whole graph: a summed vector, and the front of its nodes' vectors.
//!
//! Sums tell little once a host is much larger than the pattern. But each of the pattern's nodes must also lie
//! below some node of the host, and to test that, only the *front* is needed: the vectors below no other.
//!
//! A profile keeps the highest four bits of each coordinate of the front. Both sides are rounded down, which keeps
//! their order. A pattern's front is laid out so that several of its vectors meet one of the host's at once, with no
//! branch: most of the time would otherwise go to guessing wrongly where a search ends.

use std::cmp::Reverse;

use super::{Side, is_dominated};

/// The most vectors in a front. Past that a host's are merged, and a pattern's are left out.
const MAX_FRONT: usize = 128;
/// The sums and each vector of a host's front are padded to a multiple of this.
const CHUNK_BYTES: usize = 16;
/// The vectors of a pattern that are tested together.
const LANES: usize = 8;
/// The low half of each byte, and the bit above it, which a subtraction clears only if that half is too low.
const HALVES: u64 = u64::from_le_bytes([0x0F; 8]);
const GUARDS: u64 = u64::from_le_bytes([0x10; 8]);

/// Sixteen coordinates.
type Word = [u8; 8];

/// The lengths of the two kinds of vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Of the summed vector, which comes first in a profile.
    pub summed: usize,
    /// Of each vector of the front, which follows.
    pub node: usize,
}

impl Shape {
    fn summed_bytes(self) -> usize {
        self.summed.next_multiple_of(CHUNK_BYTES)
    }

    fn node_words(self) -> usize {
        self.node.div_ceil(2).next_multiple_of(CHUNK_BYTES) / size_of::<Word>()
    }

    /// A profile, from the summed vector and the vectors of all the nodes.
    pub(super) fn profile(self, mut summed: Vec<u8>, mut nodes: Vec<u8>, side: Side) -> Vec<u8> {
        nodes.iter_mut().for_each(|value| *value &= 0xF0);
        let mut front = Vec::new();
        for vector in self.front(&nodes, side).chunks_exact(self.node) {
            front.extend(vector.chunks(2).map(|pair| pair[0] | pair.get(1).map_or(0, |value| value >> 4)));
            front.resize(front.len().next_multiple_of(CHUNK_BYTES), 0);
        }
        if side == Side::Pattern {
            front = in_lanes(front.as_chunks().0, self.node_words());
        }
        summed.resize(self.summed_bytes(), 0);
        [summed, front].concat()
    }

    fn front(self, nodes: &[u8], side: Side) -> Vec<u8> {
        // In this order no vector is below a later one, and the likeliest to decide a test come first.
        let mut nodes: Vec<_> =
            nodes.chunks_exact(self.node).map(|vector| (Reverse(height(vector)), vector)).collect();
        nodes.sort_unstable();
        nodes.dedup();
        let mut front = Vec::new();
        for (_, vector) in nodes {
            if front.chunks_exact(self.node).any(|upper| is_dominated(vector, upper)) {
                continue;
            }
            if front.len() < MAX_FRONT * self.node {
                front.extend_from_slice(vector);
            } else if side == Side::Host
                && let Some(nearest) =
                    front.chunks_exact_mut(self.node).min_by_key(|upper| excess(vector, upper))
            {
                raise(nearest, vector);
            }
        }
        front
    }

    /// False if a pattern with the first profile cannot be in a host with the second.
    #[inline(always)]
    pub fn allows(self, pattern: &[u8], host: &[u8]) -> bool {
        let (Some((wanted, nodes)), Some((sums, front))) =
            (pattern.split_at_checked(self.summed_bytes()), host.split_at_checked(self.summed_bytes()))
        else {
            return true;
        };
        let (nodes, front) = (nodes.as_chunks().0.as_chunks().0, front.as_chunks().0);
        let has_images = match self.node_words() {
            // The default, for which the loops are unrolled.
            2 => has_images(nodes, front, 2),
            words => has_images(nodes, front, words),
        };
        let [wanted, sums] = [wanted.as_chunks::<CHUNK_BYTES>().0, sums.as_chunks().0];
        has_images && wanted.iter().zip(sums).all(|(lower, upper)| is_dominated(lower, upper))
    }
}

/// Eight coordinates of a vector, each in a byte of its own.
#[inline(always)]
fn half_word(vector: &[Word], number: usize) -> u64 {
    u64::from_le_bytes(vector[number / 2]) >> (4 * (number % 2)) & HALVES
}

/// Vectors of so many words, in groups of [`LANES`]: the first [`half_word`] of each, then the second, and so on.
/// The last group is filled with zeros.
fn in_lanes(vectors: &[Word], words: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for group in vectors.chunks(LANES * words) {
        for number in 0..2 * words {
            bytes.extend(group.chunks(words).flat_map(|vector| half_word(vector, number).to_le_bytes()));
            bytes.resize(bytes.len().next_multiple_of(size_of::<[Word; LANES]>()), 0);
        }
    }
    bytes
}

/// Whether each of a pattern's vectors, which are [`in_lanes`], is below some vector of a front.
#[inline(always)]
fn has_images(nodes: &[[Word; LANES]], front: &[Word], words: usize) -> bool {
    'groups: for group in nodes.chunks_exact(2 * words) {
        let mut found = [0; LANES];
        for upper in front.chunks_exact(words) {
            let mut guards = [GUARDS; LANES];
            for (number, lower) in group.iter().enumerate() {
                let upper = half_word(upper, number) | GUARDS;
                for lane in 0..LANES {
                    guards[lane] &= upper.wrapping_sub(u64::from_le_bytes(lower[lane]));
                }
            }
            for lane in 0..LANES {
                found[lane] |= if guards[lane] == GUARDS { GUARDS } else { 0 };
            }
            if found == [GUARDS; LANES] {
                continue 'groups;
            }
        }
        return false;
    }
    true
}

fn height(vector: &[u8]) -> u32 {
    vector.iter().map(|&value| u32::from(value)).sum()
}

fn excess(lower: &[u8], upper: &[u8]) -> u32 {
    lower.iter().zip(upper).map(|(lower, upper)| u32::from(lower.saturating_sub(*upper))).sum()
}

pub(super) fn raise(upper: &mut [u8], vector: &[u8]) {
    upper.iter_mut().zip(vector).for_each(|(upper, &value)| *upper = value.max(*upper));
}
