//! Blocks of graphs, prepared for search.
//!
//! Every tier searches a graph's *skeleton*, the simple undirected graph beneath it, and looks at the real
//! edges only where direction, labels, loops or parallel edges matter.

pub(crate) mod masks;
pub(crate) mod packed;
mod roster;

use std::sync::{Arc, OnceLock};

use hassedb_graph::{Block, GraphView, LabelId, NodeId};

use self::masks::{Masks, Record};
pub(crate) use self::roster::Listing;
use self::roster::Roster;
use crate::Alphabet;
use crate::signature::Layout;

/// A block of graphs with what a search needs beside their structure.
#[derive(Debug)]
pub struct Hosts {
    block: Arc<Block>,
    /// `None` where the block is its own skeleton.
    skeleton: Option<Block>,
    masks: Masks,
    /// The near half of each node's signature.
    near: Vec<u32>,
    labels_vary: bool,
    /// Made on first use: a scan of small graphs never needs it.
    roster: OnceLock<Roster>,
}

impl Hosts {
    /// Prepares a block, in time linear in its size.
    pub fn new(block: Arc<Block>, alphabet: &Alphabet) -> Self {
        let skeleton = block.simple();
        let near = near_halves(&block, &alphabet.layout);
        let masks = Masks::new(skeleton.as_ref().unwrap_or(&block), &near, &alphabet.nodes);
        Self {
            block,
            skeleton,
            masks,
            near,
            labels_vary: alphabet.nodes.is_varied(),
            roster: OnceLock::new(),
        }
    }

    /// The graphs.
    pub fn block(&self) -> &Arc<Block> {
        &self.block
    }

    /// The bytes of memory that it holds or may come to hold, the block's included.
    pub fn heap_size(&self) -> usize {
        let blocks = self.block.heap_size() + self.skeleton.as_ref().map_or(0, Block::heap_size);
        blocks + self.masks.heap_size() + size_of_val(&*self.near) + Roster::heap_size(&self.block)
    }

    /// The graph at a position of the block.
    #[inline]
    pub fn get(&self, graph: usize) -> Host<'_> {
        Host { hosts: self, graph }
    }
}

fn near_halves(block: &Block, layout: &Layout) -> Vec<u32> {
    let mut near = Vec::with_capacity(block.node_count());
    for graph in block.views() {
        let labels = graph.node_labels();
        let seen = |(neighbor, edge): (NodeId, LabelId)| (Some(labels[neighbor.index()]), Some(edge));
        let (outgoing, incoming) = (graph.outgoing(), graph.incoming());
        near.extend(graph.nodes().map(|node| match graph.is_directed() {
            true => layout.near(outgoing.arcs(node).chain(incoming.arcs(node)).map(seen)),
            false => layout.near(outgoing.arcs(node).map(seen)),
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
        self.hosts.skeleton.is_none()
    }

    pub(crate) fn skeleton(&self) -> GraphView<'a> {
        self.hosts.skeleton.as_ref().unwrap_or(&self.hosts.block).view(self.graph)
    }

    /// The graph as bit masks, if it is small enough.
    #[inline]
    pub(crate) fn record(&self) -> Option<Record<'a>> {
        self.hosts.masks.record(self.graph)
    }

    /// Asks the processor for what [`Self::record`] reads.
    #[inline]
    pub(crate) fn prefetch_address(&self) {
        self.hosts.masks.prefetch_address(self.graph);
    }

    fn roster(&self) -> &'a Roster {
        let Hosts { block, skeleton, near, labels_vary, roster, .. } = self.hosts;
        roster.get_or_init(|| Roster::new(skeleton.as_ref().unwrap_or(block), near, *labels_vary))
    }

    /// The whole signature of each node.
    pub(crate) fn signatures(&self) -> &'a [u64] {
        &self.roster().signatures[self.hosts.block.node_range(self.graph)]
    }

    /// The nodes with a label, in order.
    pub(crate) fn labelled(&self, label: LabelId) -> Listing<'a> {
        self.roster().labelled(self.graph, label)
    }
}
