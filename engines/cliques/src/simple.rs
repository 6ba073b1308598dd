//! The simple undirected graph under a stored one: no loops, parallel edges or directions.

use std::sync::OnceLock;

use hassedb_graph::GraphView;

/// A simple undirected graph. Its edges are pairs `[a, b]` with `a < b`, numbered in sorted order.
#[derive(Clone, Debug)]
pub struct SimpleGraph {
    degrees: Vec<u32>,
    edges: Vec<[u32; 2]>,
    /// Made on first use: a sweep over the edges needs none.
    rows: OnceLock<Rows>,
}

/// A sorted list of nodes for each node.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rows {
    pub starts: Vec<u32>,
    pub nodes: Vec<u32>,
}

impl Rows {
    /// Deals out arcs, of which each node has as many as `lengths` says, keeping their order.
    pub fn new(lengths: &[u32], arcs: impl Iterator<Item = [u32; 2]>) -> Self {
        // Shifted by one: each slot is its row's cursor, and ends as the start of the next row.
        let mut total = 0;
        let mut starts = Vec::with_capacity(lengths.len() + 1);
        starts.push(0);
        starts.extend(lengths.iter().map(|length| {
            total += length;
            total - length
        }));
        let mut nodes = vec![0; total as usize];
        arcs.for_each(|[from, to]| {
            let cursor = &mut starts[from as usize + 1];
            nodes[*cursor as usize] = to;
            *cursor += 1;
        });
        Self { starts, nodes }
    }

    #[inline]
    pub fn span(&self, row: u32) -> std::ops::Range<usize> {
        self.starts[row as usize] as usize..self.starts[row as usize + 1] as usize
    }

    #[inline]
    pub fn row(&self, row: u32) -> &[u32] {
        &self.nodes[self.span(row)]
    }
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
        let arcs = || self.edges.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
        self.rows.get_or_init(|| Rows::new(&self.degrees, arcs())).row(node)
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
