//! Any graphs as four lists of [numbers](super::numbers).
//!
//! First come, in LEB128, the number of graphs and each one's nodes and edges. The lists follow: each node's
//! label; the number of edges whose source it is; each edge's step; and its label. A step leads to the target from
//! the target before it from the same source, or else from the source.

use std::ops::Range;

use super::numbers::{self, Numbers};
use super::{Buffers, DamagedBlock, Result, is_sound, push_checked};
use crate::{Block, Edge, GraphView, LabelId, MAX_EDGES, MAX_NODES, NodeId, varint};

/// Where the graphs and the lists lie in some bytes.
#[derive(Debug)]
pub(super) struct Lists {
    /// For each graph, the nodes and the edges up to its end.
    ends: Vec<[u32; 2]>,
    node_labels: Numbers,
    edge_counts: Numbers,
    steps: Numbers,
    edge_labels: Numbers,
}

impl Lists {
    pub fn encode(graphs: &[GraphView<'_>], bytes: &mut Vec<u8>) {
        varint::put(bytes, graphs.len() as u64);
        let nodes = graphs.iter().map(GraphView::node_count).sum();
        let edges = graphs.iter().map(GraphView::edge_count).sum();
        let mut lists = [nodes, nodes, edges, edges].map(Vec::with_capacity);
        let [node_labels, edge_counts, steps, edge_labels] = &mut lists;
        for graph in graphs {
            varint::put(bytes, graph.node_count() as u64);
            varint::put(bytes, graph.edge_count() as u64);
            node_labels.extend(graph.node_labels().iter().map(|label| label.0));
            for node in graph.nodes() {
                let (edges, mut previous) = (graph.edges_from(node), node);
                edge_counts.push(edges.len() as u32);
                for edge in edges {
                    steps.push(numbers::step(previous, edge.target));
                    previous = edge.target;
                    edge_labels.push(edge.label.0);
                }
            }
        }
        lists.into_iter().for_each(|list| numbers::put(bytes, &list));
    }

    /// Those that take the bytes from `start` on.
    pub fn new(bytes: &[u8], start: usize) -> Result<Self> {
        let mut rest = bytes.get(start..).ok_or(DamagedBlock)?;
        let mut number = || varint::take(&mut rest).and_then(|it| u32::try_from(it).ok()).ok_or(DamagedBlock);
        let (mut ends, mut totals) = (Vec::new(), [0_u32; 2]);
        for _ in 0..number()? {
            for (total, most) in totals.iter_mut().zip([MAX_NODES, MAX_EDGES]) {
                *total =
                    total.checked_add(number()?).filter(|&sum| sum as usize <= most).ok_or(DamagedBlock)?;
            }
            ends.push(totals);
        }
        let [nodes, edges] = totals.map(|total| total as usize);
        let mut next = bytes.len() - rest.len();
        let mut list = |length| Numbers::take(bytes, &mut next, length);
        let lists = Self {
            ends,
            node_labels: list(nodes)?,
            edge_counts: list(nodes)?,
            steps: list(edges)?,
            edge_labels: list(edges)?,
        };
        if next == bytes.len() { Ok(lists) } else { Err(DamagedBlock) }
    }

    pub fn graph_count(&self) -> usize {
        self.ends.len()
    }

    /// The nodes and the edges.
    pub fn totals(&self) -> [usize; 2] {
        self.ends.last().copied().unwrap_or_default().map(|total| total as usize)
    }

    pub fn element_count(&self) -> usize {
        self.totals().iter().sum()
    }

    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.ends)
    }

    /// The edges of the graph with these nodes, whose counts must add up to no more than there are.
    fn edges(
        &self,
        bytes: &[u8],
        nodes: Range<usize>,
        first_edge: usize,
    ) -> impl Iterator<Item = Edge> + Clone {
        let rows = (0..).zip(nodes).scan(first_edge, move |end, (source, node)| {
            let start = std::mem::replace(end, *end + self.edge_counts.get(bytes, node) as usize);
            Some((NodeId(source), start..*end))
        });
        rows.flat_map(move |(source, row)| {
            row.scan(source, move |target, at| {
                *target = numbers::follow(*target, self.steps.get(bytes, at));
                Some(Edge { source, target: *target, label: LabelId(self.edge_labels.get(bytes, at)) })
            })
        })
    }

    /// Appends the graph at a position to `block`.
    pub fn push_graph(
        &self,
        bytes: &[u8],
        position: usize,
        block: &mut Block,
        codes: usize,
        buffers: &mut Buffers,
    ) -> Result<()> {
        /// More edges than this are read several times, rather than held.
        const HELD: usize = if cfg!(test) { 8 } else { 1 << 20 };

        let end = self.ends.get(position).ok_or(DamagedBlock)?;
        let first = position.checked_sub(1).map_or([0; 2], |before| self.ends[before]);
        let [nodes, edges] = [0, 1].map(|kind| first[kind] as usize..end[kind] as usize);
        if nodes.clone().map(|node| self.edge_counts.get(bytes, node) as usize).sum::<usize>() != edges.len()
        {
            return Err(DamagedBlock);
        }
        buffers.labels.clear();
        buffers.labels.extend(nodes.clone().map(|node| LabelId(self.node_labels.get(bytes, node))));

        let read = self.edges(bytes, nodes.clone(), edges.start);
        if edges.len() <= HELD {
            buffers.edges.clear();
            read.for_each(|edge| buffers.edges.push(edge));
            return push_checked(block, buffers, codes);
        }
        if !read.clone().all(|edge| is_sound(edge, nodes.len(), block.is_directed(), codes))
            || !read.clone().is_sorted()
            || buffers.labels.iter().any(|label| label.index() >= codes)
        {
            return Err(DamagedBlock);
        }
        block.push_from(&buffers.labels, read);
        Ok(())
    }
}
