//! Connected components, by union-find.

use crate::Csr;

/// Disjoint sets, each named by its root. Paths are halved, so an operation takes O(log n) amortised.
#[derive(Clone, Debug)]
pub struct UnionFind {
    parents: Vec<u32>,
}

impl UnionFind {
    /// Each of so many items alone.
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count as u32).collect() }
    }

    /// The root of an item's set.
    #[inline]
    pub fn find(&mut self, mut item: u32) -> u32 {
        let mut parent = self.parents[item as usize];
        // Most items are within two steps of their root, and take no unpredictable branch.
        loop {
            let grandparent = self.parents[parent as usize];
            self.parents[item as usize] = grandparent;
            item = grandparent;
            parent = self.parents[item as usize];
            if parent == item {
                return item;
            }
        }
    }

    /// Joins the sets of two items under the lesser of their roots.
    #[inline]
    pub fn union(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.link(a.max(b), a.min(b));
    }

    /// Puts one root under another, for callers that have their own rule of which stays. They may be the same.
    #[inline]
    pub fn link(&mut self, root: u32, under: u32) {
        self.parents[root as usize] = under;
    }

    /// The root of each set, in order.
    pub fn roots(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.parents).filter(|&(item, &parent)| item == parent).map(|(item, _)| item)
    }
}

/// The connected components of a graph, numbered from 0 in the order of their first nodes.
#[derive(Clone, Debug)]
pub struct Components {
    /// The component of each node.
    pub of_node: Vec<u32>,
    /// The number of nodes in each component.
    pub sizes: Vec<usize>,
}

impl Components {
    /// Those of any edges among `node_count` nodes. Direction is ignored.
    pub fn new(node_count: usize, edges: impl Iterator<Item = [u32; 2]>) -> Self {
        let mut sets = UnionFind::new(node_count);
        edges.for_each(|[a, b]| sets.union(a, b));
        // A parent never comes after its child, so it has been replaced by its component when the child is met.
        let mut of_node = sets.parents;
        let mut sizes = Vec::new();
        for node in 0..node_count {
            let parent = of_node[node] as usize;
            if parent == node {
                of_node[node] = sizes.len() as u32;
                sizes.push(0);
            } else {
                of_node[node] = of_node[parent];
            }
            sizes[of_node[node] as usize] += 1;
        }
        Self { of_node, sizes }
    }

    /// The nodes of each component, in order.
    pub fn members(&self) -> Csr<u32> {
        let entries = self.of_node.iter().map(|&component| component as usize).zip(0..);
        Csr::with_lengths(self.sizes.iter().copied(), entries)
    }

    /// For each node, its position among the members of its component.
    pub fn positions(&self) -> Vec<u32> {
        let mut counts = vec![0; self.sizes.len()];
        let position = |&component: &u32| {
            counts[component as usize] += 1;
            counts[component as usize] - 1
        };
        self.of_node.iter().map(position).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_are_numbered_by_their_first_nodes() {
        let components = Components::new(7, [[6, 4], [5, 0], [4, 3], [2, 2], [1, 6], [3, 1]].into_iter());
        assert_eq!(components.of_node, [0, 1, 2, 1, 1, 0, 1]);
        assert_eq!(components.positions(), [0, 0, 0, 1, 2, 1, 3]);
        assert!(components.members().rows().eq([&[0, 5][..], &[1, 3, 4, 6], &[2]]));
    }
}
