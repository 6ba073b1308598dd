//! One large graph as pages of consecutive nodes, each with all the edges at its nodes.
//!
//! A page is lists of [numbers](super::numbers): each node's label; the number of edges whose source it is; and for
//! the outgoing and, if directed, the incoming edges: their number at each node, their steps, and their labels.

use std::ops::Range;

use super::numbers::{self, Numbers};
use super::{DamagedBlock, Result};
use crate::block::Rows;
use crate::{Adjacency, Block, Edge, EdgeId, GraphView, LabelId, NodeId, Star};

/// A page ends once it has this many nodes and ends of edges.
const PAGE_ELEMENTS: usize = if cfg!(test) { 8 } else { 4096 };

/// Which page holds each node of a large graph.
#[derive(Debug)]
pub struct PageTable {
    /// For each page and then for the end, the nodes before it, and the edges whose sources those are.
    nodes_before: Vec<u32>,
    edges_before: Vec<u32>,
    directed: bool,
    /// Every label's code is below this.
    codes: usize,
}

/// Some consecutive nodes of a large graph, with their edges.
#[derive(Debug)]
pub struct NodePage {
    first_node: u32,
    first_edge: u32,
    /// One graph, whose rows list the nodes of the whole.
    rows: Block,
}

impl PageTable {
    /// Divides a graph into pages.
    pub fn of(graph: GraphView<'_>) -> Self {
        let (mut nodes_before, mut elements) = (vec![0], 0);
        for node in graph.nodes() {
            elements += 1 + graph.star(node).neighbors().count();
            if elements >= PAGE_ELEMENTS || node.index() + 1 == graph.node_count() {
                nodes_before.push(node.0 + 1);
                elements = 0;
            }
        }
        let edges = |&node: &u32| graph.edges_before[node as usize] - graph.edges_before[0];
        let edges_before = nodes_before.iter().map(edges).collect();
        Self { nodes_before, edges_before, directed: graph.is_directed(), codes: usize::MAX }
    }

    /// Its own bytes: the number of pages in four bytes, lowest first, then each one's nodes, and each one's edges.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = (self.page_count() as u32).to_le_bytes().to_vec();
        for before in [&self.nodes_before, &self.edges_before] {
            numbers::put(&mut bytes, &Vec::from_iter(before.windows(2).map(|pair| pair[1] - pair[0])));
        }
        bytes
    }

    /// Reads the table of a graph whose labels have codes below `codes`.
    pub fn decode(bytes: &[u8], directed: bool, codes: usize) -> Result<Self> {
        let count = u32::from_le_bytes(*bytes.first_chunk().ok_or(DamagedBlock)?) as usize;
        let mut next = size_of::<u32>();
        let mut before = || {
            let mut before = vec![0];
            let counts = Numbers::take(bytes, &mut next, count.min(bytes.len()))?;
            extend_by_counts(&mut before, &counts.to_vec(bytes)).map(|_| before)
        };
        Ok(Self { nodes_before: before()?, edges_before: before()?, directed, codes })
    }

    /// Whether edges have a direction.
    pub fn is_directed(&self) -> bool {
        self.directed
    }

    /// The number of pages.
    pub fn page_count(&self) -> usize {
        self.nodes_before.len() - 1
    }

    /// The graph's nodes and edges.
    pub fn size(&self) -> (usize, usize) {
        (self.nodes_before[self.page_count()] as usize, self.edges_before[self.page_count()] as usize)
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        2 * size_of_val(&*self.nodes_before)
    }

    /// The page of a node.
    #[inline]
    pub fn page_of_node(&self, node: NodeId) -> usize {
        self.nodes_before.partition_point(|&before| before <= node.0) - 1
    }

    /// The page of an edge's source.
    pub fn page_of_edge(&self, edge: EdgeId) -> usize {
        self.edges_before.partition_point(|&before| before <= edge.0) - 1
    }

    fn nodes(&self, page: usize) -> Range<u32> {
        self.nodes_before[page]..self.nodes_before[page + 1]
    }

    /// The bytes of one page of the graph that the table was made [of](Self::of).
    pub fn encode_page(&self, graph: GraphView<'_>, page: usize) -> Vec<u8> {
        let nodes = || self.nodes(page).map(NodeId);
        let mut bytes = Vec::new();
        numbers::put(&mut bytes, &Vec::from_iter(nodes().map(|node| graph.node_labels()[node.index()].0)));
        numbers::put(&mut bytes, &Vec::from_iter(nodes().map(|node| graph.edges_from(node).len() as u32)));
        put_rows(&mut bytes, graph.outgoing(), self.nodes(page));
        if self.directed {
            put_rows(&mut bytes, graph.incoming(), self.nodes(page));
        }
        bytes
    }

    /// Reads one page.
    pub fn decode_page(&self, page: usize, bytes: &[u8]) -> Result<NodePage> {
        let mut rows = Block::new(self.directed);
        self.append_page(page, bytes, &mut rows)?;
        rows.nodes_before.push(rows.node_labels.len() as u32);
        Ok(NodePage { first_node: self.nodes_before[page], first_edge: self.edges_before[page], rows })
    }

    /// Reads the whole graph. `read` gives the bytes of each page.
    pub fn decode_graph<E: From<DamagedBlock>>(
        &self,
        mut read: impl FnMut(usize) -> std::result::Result<Vec<u8>, E>,
    ) -> std::result::Result<Block, E> {
        let (mut block, (nodes, edges)) = (Block::new(self.directed), self.size());
        block.reserve(nodes, edges);
        for page in 0..self.page_count() {
            self.append_page(page, &read(page)?, &mut block)?;
        }
        block.nodes_before.push(nodes as u32);
        Ok(block)
    }

    fn append_page(&self, page: usize, bytes: &[u8], block: &mut Block) -> Result<()> {
        let (nodes, next) = (self.nodes(page), &mut 0);
        let labels = Numbers::take(bytes, next, nodes.len())?.to_vec(bytes);
        block.node_labels.extend(labels.iter().copied().map(LabelId));
        let owned = Numbers::take(bytes, next, nodes.len())?.to_vec(bytes);
        let edges = extend_by_counts(&mut block.edges_before, &owned)?;

        let lengths = self.append_rows(bytes, next, nodes.clone(), &mut block.outgoing)?;
        if self.directed {
            self.append_rows(bytes, next, nodes, &mut block.incoming)?;
        }
        let is_sound = *next == bytes.len()
            && edges == self.edges_before[page + 1] - self.edges_before[page]
            && owned.iter().zip(&lengths).all(|(owned, length)| owned <= length)
            && self.knows(&labels);
        if is_sound { Ok(()) } else { Err(DamagedBlock) }
    }

    /// Returns the length of each row.
    fn append_rows(
        &self,
        bytes: &[u8],
        next: &mut usize,
        nodes: Range<u32>,
        rows: &mut Rows,
    ) -> Result<Vec<u32>> {
        let lengths = Numbers::take(bytes, next, nodes.len())?.to_vec(bytes);
        let total = extend_by_counts(&mut rows.offsets, &lengths)? as usize;
        if total > 2 * self.size().1 {
            return Err(DamagedBlock);
        }
        let (first, steps) = (rows.neighbors.len(), Numbers::take(bytes, next, total)?.to_vec(bytes));
        let mut rest = &steps[..];
        for (node, &length) in nodes.zip(&lengths) {
            let mut neighbor = NodeId(node);
            rows.neighbors.extend(rest.split_off(..length as usize).unwrap_or_default().iter().map(
                |&step| {
                    neighbor = numbers::follow(neighbor, step);
                    neighbor
                },
            ));
        }
        if rows.neighbors[first..].iter().max().is_some_and(|last| last.index() >= self.size().0) {
            return Err(DamagedBlock);
        }

        let labels = Numbers::take(bytes, next, total)?;
        if !labels.is_all_zero() || !rows.labels.is_empty() {
            let labels = labels.to_vec(bytes);
            rows.labels.resize(first, LabelId::NONE);
            rows.labels.extend(labels.iter().copied().map(LabelId));
            if !self.knows(&labels) {
                return Err(DamagedBlock);
            }
        }
        Ok(lengths)
    }

    fn knows(&self, labels: &[u32]) -> bool {
        labels.iter().max().is_none_or(|&last| (last as usize) < self.codes)
    }
}

fn put_rows(bytes: &mut Vec<u8>, rows: Adjacency<'_>, nodes: Range<u32>) {
    let [mut lengths, mut steps, mut labels] = <[Vec<u32>; 3]>::default();
    for node in nodes.map(NodeId) {
        let mut previous = node;
        let step = |&neighbor: &NodeId| numbers::step(std::mem::replace(&mut previous, neighbor), neighbor);
        lengths.push(rows.neighbors(node).len() as u32);
        steps.extend(rows.neighbors(node).iter().map(step));
        if rows.has_labels() {
            labels.extend(rows.arcs(node).map(|(_, label)| label.0));
        }
    }
    [lengths, steps, labels].iter().for_each(|list| numbers::put(bytes, list));
}

/// Continues a list of running totals, and returns the sum of the counts.
fn extend_by_counts(totals: &mut Vec<u32>, counts: &[u32]) -> Result<u32> {
    let first = totals[totals.len() - 1];
    let mut total = first;
    for &count in counts {
        total = total.checked_add(count).ok_or(DamagedBlock)?;
        totals.push(total);
    }
    Ok(total - first)
}

impl NodePage {
    /// One of its nodes.
    #[inline]
    pub fn star(&self, node: NodeId) -> Star<'_> {
        Star {
            view: self.rows.view(0),
            center: node,
            row: NodeId(node.0 - self.first_node),
            first_edge: self.first_edge,
        }
    }

    /// An edge whose source is one of its nodes.
    pub fn edge(&self, id: EdgeId) -> Edge {
        let edge = self.rows.view(0).edge(EdgeId(id.0 - self.first_edge));
        Edge { source: NodeId(edge.source.0 + self.first_node), ..edge }
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        self.rows.heap_size()
    }
}
