//! Blocks of graphs, prepared for search.
//!
//! Every tier searches the simple undirected graph under a host, and looks at the real
//! edges only where direction, labels, loops or parallel edges matter.

pub(crate) mod bitsets;
mod label_index;
pub(crate) mod stored;

use std::sync::{Arc, OnceLock};

use hassedb_graph::{Block, GraphView, LabelId, NodeId};

use self::bitsets::{BitGraph, BitGraphs};
use self::label_index::LabelIndex;
pub(crate) use self::label_index::NodeList;
use crate::Alphabet;
use crate::signature::SignatureLayout;

/// A block of graphs with what a search needs beside their structure.
#[derive(Debug)]
pub struct Hosts {
    block: Arc<Block>,
    /// `None` where the block is its own simple graph.
    simple: Option<Block>,
    bitsets: BitGraphs,
    /// The near half of each node's signature.
    near: Vec<u32>,
    labels_vary: bool,
    /// Made on first use: a scan of small graphs never needs it.
    label_index: OnceLock<LabelIndex>,
}

impl Hosts {
    /// Prepares a block, in time linear in its size.
    pub fn new(block: Arc<Block>, alphabet: &Alphabet) -> Self {
        let simple = block.simple();
        let near = near_halves(&block, &alphabet.layout);
        let bitsets = BitGraphs::new(simple.as_ref().unwrap_or(&block), &near, &alphabet.nodes);
        Self {
            block,
            simple,
            bitsets,
            near,
            labels_vary: alphabet.nodes.is_varied(),
            label_index: OnceLock::new(),
        }
    }

    /// The graphs.
    pub fn block(&self) -> &Arc<Block> {
        &self.block
    }

    /// The bytes of memory that it holds or may come to hold, the block's included.
    pub fn heap_size(&self) -> usize {
        let blocks = self.block.heap_size() + self.simple.as_ref().map_or(0, Block::heap_size);
        blocks + self.bitsets.heap_size() + size_of_val(&*self.near) + LabelIndex::heap_size(&self.block)
    }

    /// The graph at a position of the block.
    #[inline]
    pub fn get(&self, graph: usize) -> Host<'_> {
        Host { hosts: self, graph }
    }
}

fn near_halves(block: &Block, layout: &SignatureLayout) -> Vec<u32> {
    let mut near = Vec::with_capacity(block.node_count());
    for graph in block.views() {
        let labels = graph.node_labels();
        let seen = |(neighbor, edge): (NodeId, LabelId)| (Some(labels[neighbor.index()]), Some(edge));
        let (outgoing, incoming) = (graph.outgoing(), graph.incoming());
        near.extend(graph.nodes().map(|node| {
            if graph.is_directed() {
                layout.near(outgoing.arcs(node).chain(incoming.arcs(node)).map(seen))
            } else {
                layout.near(outgoing.arcs(node).map(seen))
            }
        }));
    }
    near
}

/// One graph of [`Hosts`].
#[derive(Clone, Copy, Debug)]
pub struct Host<'a> {
    hosts: &'a Hosts,
    graph: usize,
}

impl<'a> Host<'a> {
    /// The graph's structure.
    #[inline]
    pub fn view(&self) -> GraphView<'a> {
        self.hosts.block.view(self.graph)
    }

    /// Whether the graph is known to be undirected, with no loop and no parallel edge.
    #[inline]
    pub(crate) fn is_simple(&self) -> bool {
        self.hosts.simple.is_none()
    }

    pub(crate) fn simple_view(&self) -> GraphView<'a> {
        self.hosts.simple.as_ref().unwrap_or(&self.hosts.block).view(self.graph)
    }

    /// The graph as bitsets, if it is small enough.
    #[inline]
    pub(crate) fn bit_graph(&self) -> Option<BitGraph<'a>> {
        self.hosts.bitsets.bit_graph(self.graph)
    }

    /// Asks the processor for what [`Self::bit_graph`] reads.
    #[inline]
    pub(crate) fn prefetch_address(&self) {
        self.hosts.bitsets.prefetch_address(self.graph);
    }

    fn label_index(&self) -> &'a LabelIndex {
        let Hosts { block, simple, near, labels_vary, label_index, .. } = self.hosts;
        label_index.get_or_init(|| LabelIndex::new(simple.as_ref().unwrap_or(block), near, *labels_vary))
    }

    /// The whole signature of each node.
    pub(crate) fn signatures(&self) -> &'a [u64] {
        &self.label_index().signatures[self.hosts.block.node_range(self.graph)]
    }

    /// The nodes with a label, in order.
    pub(crate) fn labelled(&self, label: LabelId) -> NodeList<'a> {
        self.label_index().labelled(self.graph, label)
    }
}
