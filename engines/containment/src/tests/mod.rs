//! Seeded property tests against brute force, and tests of sizes and failures.

mod canonical;
mod index;
mod learned;
mod oracle;
pub(crate) mod random;
mod scale;
mod verifier;

use std::sync::Arc;

use hassedb_graph::{Block, Census, Graph, GraphBuilder, LabelId, Labels, Monitor, NodeId, Pattern};

use crate::{Alphabet, Error, Hosts, MatchContext, Matcher, Scratch, Semantics};

/// Graphs under one dictionary, as storage would hold them.
pub(crate) struct Segment {
    pub hosts: Hosts,
    census: Census,
    pub alphabet: Alphabet,
}

impl Segment {
    pub fn of(graphs: &[Graph]) -> Self {
        let (mut labels, mut block) = (Labels::default(), Block::new(graphs[0].is_directed()));
        for graph in graphs {
            let mut recode =
                |label: LabelId| labels.intern(graph.labels().text(label).map_or("", |text| text));
            let nodes: Vec<_> = graph.view().node_labels().iter().map(|&label| recode(label)).collect();
            let mut edges: Vec<_> = graph.view().edges().collect();
            edges.iter_mut().for_each(|edge| edge.label = recode(edge.label));
            edges.sort_unstable();
            block.push(&nodes, &edges);
        }
        let census = Census::of(Arc::new(labels), block.views());
        let alphabet = Alphabet::new(&census);
        Self { hosts: Hosts::new(Arc::new(block), &alphabet), census, alphabet }
    }

    /// A stored graph, with the edge ids that it has here.
    fn graph(&self, row: usize) -> Graph {
        Graph::from_view(self.hosts.get(row).view(), self.census.labels.clone())
    }

    fn matcher(&self, pattern: &Pattern, semantics: Semantics) -> Matcher {
        Matcher::new(pattern, semantics, &self.alphabet).unwrap()
    }

    /// Whether each graph contains the pattern.
    fn scan(&self, pattern: &Pattern, semantics: Semantics) -> Vec<bool> {
        let hosts: Vec<_> = (0..self.hosts.block().len()).map(|row| self.hosts.get(row)).collect();
        let mut found = vec![false; hosts.len()];
        let matcher = self.matcher(pattern, semantics);
        matcher.contains_each(&hosts, &mut found, &mut Scratch::default(), &Monitor::default()).unwrap();
        found
    }

    /// The embeddings in the first graph.
    fn count(&self, pattern: &Pattern, semantics: Semantics, monitor: &Monitor) -> Result<u128, Error> {
        let search = &mut MatchContext { scratch: &mut Scratch::default(), conditions: &mut (), monitor };
        self.matcher(pattern, semantics).count(self.hosts.get(0), search)
    }
}

fn unlabelled(nodes: u32, edges: impl IntoIterator<Item = (u32, u32)>) -> Graph {
    let mut builder = GraphBuilder::undirected();
    (0..nodes).for_each(|_| _ = builder.add_node(""));
    edges.into_iter().for_each(|(source, target)| _ = builder.add_edge(NodeId(source), NodeId(target), ""));
    builder.build().unwrap()
}

/// The graph in which two nodes are joined if `joined` says so of the lesser and the greater.
fn by_rule(nodes: u32, joined: impl Fn(u32, u32) -> bool) -> Graph {
    let pairs = (0..nodes).flat_map(|b| (0..b).map(move |a| (a, b)));
    unlabelled(nodes, pairs.filter(|&(a, b)| joined(a, b)))
}

fn star(leaves: u32) -> Graph {
    unlabelled(leaves + 1, (1..=leaves).map(|leaf| (0, leaf)))
}

fn pattern_of(graph: &Graph) -> Pattern {
    Pattern::of(graph.view(), graph.labels())
}
