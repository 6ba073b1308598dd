//! The simple undirected graph under a stored one: no loops, parallel edges or directions.
//!
//! It comes in three layouts: a [`SimpleGraph`] numbers its edges, [`Block::simple`] serves a whole block, and a
//! [`WeightedGraph`](crate::WeightedGraph) adds weights.

use std::sync::OnceLock;

use crate::{Block, Csr, GraphView, NodeId};

/// Each node but `node` that is in either of two sorted rows, once and in order.
pub(crate) fn distinct_others(node: NodeId, mut rows: [&[NodeId]; 2]) -> impl Iterator<Item = NodeId> {
    let merged = std::iter::from_fn(move || {
        let next = *rows.iter().filter_map(|row| row.first()).min()?;
        rows = rows.map(|row| &row[row.iter().take_while(|&&other| other == next).count()..]);
        Some(next)
    });
    merged.filter(move |&other| other != node)
}

impl<'a> GraphView<'a> {
    /// Whether it is undirected, with no loop and no parallel edge.
    pub fn is_simple(&self) -> bool {
        let rows = || self.nodes().map(|node| self.outgoing.neighbors(node));
        // A loop is listed once and any other edge twice.
        !self.directed
            && rows().map(<[_]>::len).sum::<usize>() == 2 * self.edge_count()
            && rows().all(|row| row.windows(2).all(|pair| pair[0] != pair[1]))
    }

    /// The neighbours of a node in the simple graph, in order.
    pub(crate) fn simple_neighbors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<'a> {
        let incoming = if self.directed { self.incoming.neighbors(node) } else { &[] };
        distinct_others(node, [self.outgoing.neighbors(node), incoming])
    }
}

impl Block {
    /// The simple graphs under its graphs, without edge labels; `None` if each is simple already.
    pub fn simple(&self) -> Option<Self> {
        if !self.is_directed() && self.views().all(|graph| graph.is_simple()) {
            return None;
        }
        let mut simple = Self::new(false);
        simple.reserve(self.node_count(), self.edge_count());
        for graph in self.views() {
            simple.push_rows(graph.node_labels(), |node| graph.simple_neighbors(node));
        }
        Some(simple)
    }
}

/// A simple undirected graph. Its edges are pairs `[a, b]` with `a < b`, numbered in sorted order.
#[derive(Clone, Debug)]
pub struct SimpleGraph {
    degrees: Vec<u32>,
    edges: Vec<[u32; 2]>,
    /// Made on first use: a sweep over the edges needs none.
    rows: OnceLock<Csr<u32>>,
}

impl SimpleGraph {
    /// The simple graph of a view, on the same nodes.
    pub fn new(view: GraphView<'_>) -> Self {
        let mut edges = Vec::with_capacity(view.edge_count());
        for node in view.nodes() {
            edges.extend(view.edges_from(node).map(|edge| [node.0, edge.target.0]));
        }
        Self::from_edges(view.node_count(), edges)
    }

    /// The simple graph of any list of edges among `node_count` nodes.
    pub fn from_edges(node_count: usize, mut edges: Vec<[u32; 2]>) -> Self {
        let key = |&[a, b]: &[u32; 2]| u64::from(a) << 32 | u64::from(b);
        let mut last = 0;
        let is_simple = edges.iter().fold(true, |simple, edge| {
            simple & (edge[0] < edge[1]) & (std::mem::replace(&mut last, key(edge)) < key(edge))
        });
        if !is_simple {
            edges.retain(|[a, b]| a != b);
            edges.iter_mut().for_each(|edge| edge.sort_unstable());
            edges.sort_unstable_by_key(key);
            edges.dedup();
        }
        let mut degrees = vec![0; node_count];
        edges.as_flattened().iter().for_each(|&end| degrees[end as usize] += 1);
        Self { degrees, edges, rows: OnceLock::new() }
    }

    /// The number of nodes.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.degrees.len()
    }

    /// The number of neighbours of each node.
    #[inline]
    pub fn degrees(&self) -> &[u32] {
        &self.degrees
    }

    /// The edges, in order.
    #[inline]
    pub fn edges(&self) -> &[[u32; 2]] {
        &self.edges
    }

    /// The number of the edge between two nodes, if there is one.
    pub fn edge_between(&self, a: u32, b: u32) -> Option<usize> {
        self.edges.binary_search(&[a.min(b), a.max(b)]).ok()
    }

    /// The neighbours of a node, in order.
    #[inline]
    pub fn neighbors(&self, node: u32) -> &[u32] {
        let build = || {
            let arcs = self.edges.iter().flat_map(|&[a, b]| [(a as usize, b), (b as usize, a)]);
            Csr::with_lengths(self.degrees.iter().map(|&degree| degree as usize), arcs)
        };
        &self.rows.get_or_init(build)[node as usize]
    }

    /// Passes `visit` the position in `nodes`, which are sorted, of each that is a neighbour of `node`.
    pub fn neighbors_among(&self, node: u32, nodes: &[u32], mut visit: impl FnMut(usize)) {
        let mut row = self.neighbors(node);
        let is_hub = row.len() > 8 * nodes.len();
        for (position, &sought) in nodes.iter().enumerate() {
            let smaller = |&other: &u32| other < sought;
            let skip = if is_hub {
                row.partition_point(smaller)
            } else {
                row.iter().take_while(|n| smaller(n)).count()
            };
            row = &row[skip..];
            if row.first() == Some(&sought) {
                visit(position);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Edge, LabelId, WeightedGraph};

    #[test]
    fn the_three_layouts_agree() {
        let ends = [[0, 1], [0, 1], [1, 1], [1, 3], [2, 0], [3, 1]];
        for directed in [true, false] {
            let mut edges = ends.map(|[a, b]| if directed { [a, b] } else { [a.min(b), a.max(b)] });
            edges.sort_unstable();
            let edges =
                edges.map(|[a, b]| Edge { source: NodeId(a), target: NodeId(b), label: LabelId::NONE });
            let mut block = Block::new(directed);
            block.push(&[LabelId::NONE; 5], &edges);
            let (view, simple) = (block.view(0), block.simple().unwrap());
            for (node, expected) in (0..).zip([&[1, 2][..], &[0, 3], &[0], &[1], &[]]) {
                assert_eq!(SimpleGraph::new(view).neighbors(node), expected);
                assert_eq!(WeightedGraph::new(view, None).neighbors(node), expected);
                assert_eq!(WeightedGraph::new(simple.view(0), None).neighbors(node), expected);
            }
            assert!(simple.simple().is_none());
        }
    }
}
