//! What a monotone model makes of a whole graph: a summed vector, and the front of its nodes' vectors.
//!
//! Sums tell little once a host is much larger than the pattern. But each of the pattern's nodes must also lie
//! below some node of the host, and to test that, only the *front* is needed: the vectors below no other.

use std::cmp::Reverse;

use super::{Side, is_dominated};

/// The most vectors in a front. Past that a host's are merged, and a pattern's are left out.
const MAX_FRONT: usize = 128;

/// The lengths of the two kinds of vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Of the summed vector, which comes first in a profile.
    pub summed: usize,
    /// Of each vector of the front, which follows.
    pub node: usize,
}

impl Shape {
    /// A profile, from the summed vector and the vectors of all the nodes.
    pub(super) fn profile(self, mut summed: Vec<u8>, nodes: &[u8], side: Side) -> Vec<u8> {
        // In this order no vector is below a later one, and the likeliest to decide a test come first.
        let mut nodes: Vec<_> =
            nodes.chunks_exact(self.node).map(|vector| (Reverse(height(vector)), vector)).collect();
        nodes.sort_unstable();
        nodes.dedup();
        for (_, vector) in nodes {
            let front = &mut summed[self.summed..];
            if front.chunks_exact(self.node).any(|upper| is_dominated(vector, upper)) {
                continue;
            }
            if front.len() < MAX_FRONT * self.node {
                summed.extend_from_slice(vector);
            } else if side == Side::Host
                && let Some(nearest) =
                    front.chunks_exact_mut(self.node).min_by_key(|upper| excess(vector, upper))
            {
                raise(nearest, vector);
            }
        }
        summed
    }

    /// False if a pattern with the first profile cannot be in a host with the second.
    #[inline]
    pub fn allows(self, pattern: &[u8], host: &[u8]) -> bool {
        let (Some((wanted, nodes)), Some((sums, front))) =
            (pattern.split_at_checked(self.summed), host.split_at_checked(self.summed))
        else {
            return true;
        };
        let has_image = |node| front.chunks_exact(self.node).any(|upper| is_dominated(node, upper));
        is_dominated(wanted, sums) && nodes.chunks_exact(self.node).all(has_image)
    }

    /// A profile as one vector that keeps the order: the sums, and the highest of the front in each coordinate.
    pub fn flatten(self, profile: &[u8]) -> Vec<u8> {
        let mut vector = profile[..self.summed].to_vec();
        vector.resize(self.summed + self.node, 0);
        profile[self.summed..]
            .chunks_exact(self.node)
            .for_each(|node| raise(&mut vector[self.summed..], node));
        vector
    }
}

fn height(vector: &[u8]) -> u32 {
    vector.iter().map(|&value| u32::from(value)).sum()
}

fn excess(lower: &[u8], upper: &[u8]) -> u32 {
    lower.iter().zip(upper).map(|(lower, upper)| u32::from(lower.saturating_sub(*upper))).sum()
}

fn raise(upper: &mut [u8], vector: &[u8]) {
    upper.iter_mut().zip(vector).for_each(|(upper, &value)| *upper = value.max(*upper));
}
