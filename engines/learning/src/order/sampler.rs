//! Draws queries from graphs, and corrupts them.

use std::sync::Arc;

use fastrand::Rng;
use hassedb_graph::{Block, Edge, Graph, GraphView, LabelId, Labels, NodeId};

/// The most nodes in the neighbourhood of one anchor.
pub(super) const MAX_NEIGHBORHOOD: usize = 100_000;

/// A small undirected graph, anchored at its node 0.
#[derive(Clone, Debug)]
pub(super) struct Subgraph {
    pub labels: Vec<LabelId>,
    pub edges: Vec<Edge>,
}

/// How a subgraph grows from its anchor, breadth first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Growth {
    pub rounds: usize,
    /// The chance that a node of the frontier is kept.
    pub keep: f32,
    /// The chance that an edge which closes a cycle is kept.
    pub close: f32,
    pub max_edges: usize,
}

fn edge(a: usize, b: usize, label: LabelId) -> Edge {
    Edge { source: NodeId(a.min(b) as u32), target: NodeId(a.max(b) as u32), label }
}

/// The neighbours of a node, whichever way their edges run.
pub(super) fn arcs<'a>(
    graph: GraphView<'a>,
    node: NodeId,
) -> impl Iterator<Item = (NodeId, LabelId)> + use<'a> {
    let incoming = graph.incoming().arcs(node).take(if graph.is_directed() { usize::MAX } else { 0 });
    graph.outgoing().arcs(node).chain(incoming).filter(move |arc| arc.0 != node)
}

impl Subgraph {
    /// A connected subgraph around `anchor`. Every round keeps at least one node, if any is within reach.
    pub fn grow(graph: GraphView<'_>, anchor: NodeId, growth: Growth, random: &mut Rng) -> Self {
        let mut subgraph = Self { labels: vec![graph.node_labels()[anchor.index()]], edges: Vec::new() };
        let mut nodes = vec![anchor];
        let mut newest = 0;
        let mut passed_over = Vec::new();
        for _ in 0..growth.rounds {
            let around =
                |parent: usize| arcs(graph, nodes[parent]).map(move |(node, label)| (parent, node, label));
            let mut frontier: Vec<_> = (newest..nodes.len()).flat_map(around).collect();
            frontier.retain(|arc| !nodes.contains(&arc.1));
            if frontier.is_empty() {
                passed_over.retain(|arc: &(usize, NodeId, LabelId)| !nodes.contains(&arc.1));
                frontier.append(&mut passed_over);
            }
            random.shuffle(&mut frontier);
            newest = nodes.len();
            for (parent, node, label) in frontier {
                if subgraph.edges.len() >= growth.max_edges {
                    return subgraph;
                }
                if nodes.contains(&node) || (nodes.len() > newest && random.f32() >= growth.keep) {
                    passed_over.push((parent, node, label));
                    continue;
                }
                subgraph.edges.push(edge(parent, nodes.len(), label));
                subgraph.close_cycles(graph, (node, parent), &nodes, growth, random);
                subgraph.labels.push(graph.node_labels()[node.index()]);
                nodes.push(node);
            }
        }
        subgraph
    }

    /// Joins the node that is about to follow `nodes` to some of those, besides its parent.
    fn close_cycles(
        &mut self,
        graph: GraphView<'_>,
        (node, parent): (NodeId, usize),
        nodes: &[NodeId],
        growth: Growth,
        random: &mut Rng,
    ) {
        for (neighbor, label) in arcs(graph, node) {
            if let Some(other) =
                nodes.iter().position(|&kept| kept == neighbor).filter(|&other| other != parent)
                && self.edges.len() < growth.max_edges
                && random.f32() < growth.close
            {
                self.edges.push(edge(other, nodes.len(), label));
            }
        }
    }

    /// All within `hops` of the anchor, and each node's distance. `None` if that is past the limit.
    pub fn neighborhood(graph: GraphView<'_>, anchor: NodeId, hops: usize) -> Option<(Self, Vec<u8>)> {
        let mut positions = foldhash::HashMap::from_iter([(anchor, 0)]);
        let (mut nodes, mut distances) = (vec![anchor], vec![0]);
        let mut edges = Vec::new();
        let mut current = 0;
        while let Some(&node) = nodes.get(current) {
            for (neighbor, label) in arcs(graph, node) {
                match positions.get(&neighbor) {
                    Some(&other) if other < current => {}
                    Some(&other) => edges.push(edge(current, other, label)),
                    None if usize::from(distances[current]) < hops => {
                        edges.push(edge(current, nodes.len(), label));
                        positions.insert(neighbor, nodes.len());
                        nodes.push(neighbor);
                        distances.push(distances[current] + 1);
                    }
                    None => {}
                }
            }
            if nodes.len() > MAX_NEIGHBORHOOD {
                return None;
            }
            current += 1;
        }
        let labels = nodes.iter().map(|node| graph.node_labels()[node.index()]).collect();
        Some((Self { labels, edges }, distances))
    }

    /// One edit at random: adds an edge or a node, moves an edge, or relabels a node. New labels are those of
    /// a node or an edge of `donor`, so they are as common as real ones.
    pub fn corrupt(&mut self, donor: GraphView<'_>, random: &mut Rng) {
        let lender = NodeId(random.u32(..donor.node_count() as u32));
        let node_label = donor.node_labels()[lender.index()];
        let edge_label = arcs(donor, lender).next().map_or(LabelId::NONE, |arc| arc.1);
        let (a, b) = (random.usize(..self.labels.len()), random.usize(..self.labels.len()));
        let new = edge(a, b, edge_label);
        let is_free =
            a != b && !self.edges.iter().any(|old| (old.source, old.target) == (new.source, new.target));
        match random.u8(..4) {
            0 if is_free => self.edges.push(new),
            1 if is_free && !self.edges.is_empty() => {
                let moved = random.usize(..self.edges.len());
                self.edges[moved] = new;
            }
            2 if self.labels[a] != node_label => self.labels[a] = node_label,
            _ => {
                self.edges.push(edge(a, self.labels.len(), edge_label));
                self.labels.push(node_label);
            }
        }
    }

    pub fn push_onto(&self, block: &mut Block) {
        let mut edges = self.edges.clone();
        edges.sort_unstable();
        edges.dedup();
        block.push(&self.labels, &edges);
    }

    pub fn to_graph(&self, labels: &Arc<Labels>) -> Graph {
        let mut block = Block::new(false);
        self.push_onto(&mut block);
        Graph::from_block(&block.into(), 0, labels.clone())
    }

    /// A whole graph without its directions, its labels coded afresh.
    pub fn of(graph: &Graph, labels: &mut Labels) -> Self {
        let view = graph.view();
        let mut recode = |text: Option<&str>| labels.intern(text.unwrap_or(""));
        let labels = view.nodes().map(|node| recode(graph.node_label(node))).collect();
        let edges = view
            .edges()
            .map(|old| edge(old.source.index(), old.target.index(), recode(graph.edge_label(old))));
        Self { labels, edges: edges.collect() }
    }
}
