//! Where a search on neighbour lists starts: nodes by label, and their whole signatures.

use hassedb_graph::{Block, GraphView, LabelId, NodeId};
use multiversion::multiversion;

use crate::signature::SignatureLayout;

/// The nodes of a block's graphs.
#[derive(Debug)]
pub(super) struct LabelIndex {
    pub signatures: Vec<u64>,
    /// Each graph's nodes, by label and then in order.
    nodes: Vec<NodeId>,
    /// The signatures of `nodes`, so that looking for roots reads memory in order.
    listed_signatures: Vec<u64>,
    /// Each graph's labels in order, with where their nodes start; then one more that marks the end.
    runs: Vec<(LabelId, u32)>,
    runs_before: Vec<u32>,
}

impl LabelIndex {
    pub fn new(simple: &Block, near: &[u32], labels_vary: bool) -> Self {
        let mut label_index = Self {
            signatures: Vec::with_capacity(near.len()),
            nodes: Vec::with_capacity(near.len()),
            listed_signatures: Vec::with_capacity(near.len()),
            runs: Vec::new(),
            runs_before: vec![0],
        };
        for (position, graph) in simple.views().enumerate() {
            label_index.push_signatures(graph, &near[simple.node_range(position)], labels_vary);
            label_index.push_runs(graph);
        }
        label_index.runs.push((LabelId::NONE, label_index.nodes.len() as u32));
        label_index
    }

    /// About how many bytes the label index of a block takes.
    pub fn heap_size(block: &Block) -> usize {
        block.node_count() * (2 * size_of::<u64>() + size_of::<NodeId>() + 1)
    }

    fn push_signatures(&mut self, graph: GraphView<'_>, near: &[u32], labels_vary: bool) {
        let labels = graph.node_labels();
        let far = |node: &NodeId| {
            SignatureLayout::far(near[node.index()], labels_vary.then(|| labels[node.index()]))
        };
        self.signatures.extend(graph.nodes().map(|node| {
            let neighbors = graph.outgoing().neighbors(node).iter();
            neighbors.map(far).fold(u64::from(near[node.index()]), |signature, bits| signature | bits)
        }));
    }

    fn push_runs(&mut self, graph: GraphView<'_>) {
        let label = |node: &NodeId| graph.node_labels()[node.index()];
        let mut start = self.nodes.len();
        self.nodes.extend(graph.nodes());
        self.nodes[start..].sort_by_key(label);
        self.listed_signatures
            .extend(self.nodes[start..].iter().map(|node| self.signatures[start + node.index()]));
        for run in self.nodes[start..].chunk_by(|a, b| label(a) == label(b)) {
            self.runs.push((label(&run[0]), start as u32));
            start += run.len();
        }
        self.runs_before.push(self.runs.len() as u32);
    }

    pub fn labelled(&self, graph: usize, label: LabelId) -> NodeList<'_> {
        let (first, end) = (self.runs_before[graph] as usize, self.runs_before[graph + 1] as usize);
        let run = match self.runs[first..end].binary_search_by_key(&label, |run| run.0) {
            Ok(run) => self.runs[first + run].1 as usize..self.runs[first + run + 1].1 as usize,
            Err(_) => 0..0,
        };
        NodeList { nodes: &self.nodes[run.clone()], signatures: &self.listed_signatures[run] }
    }
}

/// Some nodes in order, with their signatures.
#[derive(Clone, Copy)]
pub(crate) struct NodeList<'a> {
    pub nodes: &'a [NodeId],
    pub signatures: &'a [u64],
}

impl NodeList<'_> {
    pub fn split_at(self, position: usize) -> (Self, Self) {
        let (nodes, signatures) = (self.nodes.split_at(position), self.signatures.split_at(position));
        (Self { nodes: nodes.0, signatures: signatures.0 }, Self { nodes: nodes.1, signatures: signatures.1 })
    }

    /// Appends the nodes that have every bit of `wanted`.
    #[inline]
    pub fn select(self, wanted: u64, chosen: &mut Vec<NodeId>) {
        for (nodes, signatures) in self.nodes.chunks(64).zip(self.signatures.chunks(64)) {
            let mut fitting = dominating(signatures, wanted);
            while fitting != 0 {
                chosen.push(nodes[fitting.trailing_zeros() as usize]);
                fitting &= fitting - 1;
            }
        }
    }
}

/// A bit for each of up to 64 signatures that has every bit of `wanted`.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn dominating(signatures: &[u64], wanted: u64) -> u64 {
    (0..)
        .zip(signatures)
        .fold(0, |set, (bit, signature): (u64, _)| set | u64::from(wanted & !signature == 0) << bit)
}
