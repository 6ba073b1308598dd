//! The edges among one node's successors, as a bit matrix that is reused from node to node.

use crate::bits;
use crate::orientation::Orientation;

const ABSENT: u32 = u32::MAX;

/// Its nodes are numbered by position among the root's successors.
pub(crate) struct Neighborhood {
    /// The words in a row.
    pub width: usize,
    matrix: Vec<u64>,
    /// Between loads, [`ABSENT`] for every node of the graph.
    positions: Vec<u32>,
}

impl Neighborhood {
    pub fn new(node_count: usize) -> Self {
        Self { width: 0, matrix: Vec::new(), positions: vec![ABSENT; node_count] }
    }

    pub fn load(&mut self, orientation: &Orientation, nodes: &[u32]) {
        self.width = nodes.len().div_ceil(64);
        self.matrix.clear();
        self.matrix.resize(nodes.len() * self.width, 0);
        (0..).zip(nodes).for_each(|(position, &node)| self.positions[node as usize] = position);
        for (from, &node) in nodes.iter().enumerate() {
            for &successor in &orientation.successors[node as usize] {
                let to = self.positions[successor as usize];
                if to != ABSENT {
                    bits::insert(&mut self.matrix[from * self.width..], to as usize);
                    bits::insert(&mut self.matrix[to as usize * self.width..], from);
                }
            }
        }
        nodes.iter().for_each(|&node| self.positions[node as usize] = ABSENT);
    }

    #[inline]
    pub fn row(&self, position: usize) -> &[u64] {
        &self.matrix[position * self.width..][..self.width]
    }

    /// Makes room in `stack` for a set at each depth of a search, the first holding all `size` nodes.
    pub fn start(&self, stack: &mut Vec<u64>, size: usize, depth: usize) {
        stack.resize(stack.len().max(self.width * (depth + 1)), 0);
        bits::fill(&mut stack[..self.width], size);
    }
}
