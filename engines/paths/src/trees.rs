//! The two trees of a search from both ends of a path.

use hassedb_graph::NodeId;

const UNSEEN: u32 = u32::MAX;

/// The end of a path that a search has come from. From the end, edges are followed backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first node.
    Start,
    /// The last node.
    End,
}

impl Side {
    pub(crate) fn other(self) -> Self {
        if self == Self::Start { Self::End } else { Self::Start }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Trees {
    /// By node and side. A root is its own parent.
    parents: Vec<[u32; 2]>,
    /// By side, the nodes in order of discovery.
    seen: [Vec<NodeId>; 2],
}

impl Trees {
    /// Starts again with two roots, in time proportional to the last search.
    pub fn plant(&mut self, node_count: usize, ends: [NodeId; 2]) {
        for node in self.seen.iter_mut().flat_map(|seen| seen.drain(..)) {
            self.parents[node.index()] = [UNSEEN; 2];
        }
        if self.parents.len() < node_count {
            self.parents.resize(node_count, [UNSEEN; 2]);
        }
        self.attach(Side::Start, ends[0], ends[0]);
        self.attach(Side::End, ends[1], ends[1]);
    }

    #[inline]
    pub fn has(&self, side: Side, node: NodeId) -> bool {
        self.parents[node.index()][side as usize] != UNSEEN
    }

    #[inline]
    pub fn seen(&self, side: Side) -> &[NodeId] {
        &self.seen[side as usize]
    }

    /// Adds a node, or gives it another parent.
    #[inline]
    pub fn attach(&mut self, side: Side, node: NodeId, parent: NodeId) {
        if std::mem::replace(&mut self.parents[node.index()][side as usize], parent.0) == UNSEEN {
            self.seen[side as usize].push(node);
        }
    }

    /// The path through an edge from a node of `side` to one of the other tree.
    pub fn path(&self, side: Side, near: NodeId, far: NodeId) -> Vec<NodeId> {
        let to_root = |side: Side, node: NodeId| {
            let parent = move |node: &NodeId| {
                Some(NodeId(self.parents[node.index()][side as usize])).filter(|parent| parent != node)
            };
            std::iter::successors(Some(node), parent)
        };
        let (source, target) = if side == Side::Start { (near, far) } else { (far, near) };
        let mut path: Vec<_> = to_root(Side::Start, source).collect();
        path.reverse();
        path.extend(to_root(Side::End, target));
        path
    }
}
