//! The inverse of a partial mapping: which pattern node maps to each host node.

use hassedb_graph::NodeId;

/// Every entry is vacant between searches. Vacant is zero, so a table for a huge host comes from the
/// allocator untouched, and a search pays only for the part that it visits.
#[derive(Default)]
pub(super) struct InverseMap(Vec<u32>);

impl InverseMap {
    /// Makes room for a host of so many nodes.
    pub fn fit(&mut self, nodes: usize) {
        if self.0.len() < nodes {
            self.0 = vec![0; nodes];
        }
    }

    #[inline]
    pub fn get(&self, image: NodeId) -> Option<usize> {
        (self.0[image.index()] as usize).checked_sub(1)
    }

    #[inline]
    pub fn set(&mut self, image: NodeId, node: usize) {
        self.0[image.index()] = node as u32 + 1;
    }

    #[inline]
    pub fn vacate(&mut self, image: NodeId) {
        self.0[image.index()] = 0;
    }
}
