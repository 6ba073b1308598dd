//! The definition of an embedding, written as plainly as possible. It shares nothing with the verifier.

use std::collections::{BTreeMap, BTreeSet};

use hassedb_graph::{Edge, EdgeChoice, EdgeId, Graph, NodeId, Pattern, PatternEdge, mix};

use crate::{Conditions, Embedding};

pub type Assignment = Vec<Option<EdgeId>>;

/// Arbitrary but fixed answers to every question.
#[derive(Clone, Copy)]
pub struct RandomConditions {
    pub seed: u64,
    pub nodes: usize,
    /// A bit for each pattern edge whose image the condition on whole embeddings may read.
    readable: u64,
}

impl RandomConditions {
    pub fn new(seed: u64, pattern: &Pattern, host: &Graph) -> Self {
        let readable = pattern
            .edges
            .iter()
            .rev()
            .fold(0, |all, edge| all << 1 | u64::from(edge.choice != EdgeChoice::Any));
        Self { seed, nodes: host.node_count(), readable }
    }

    fn hash(&self, numbers: impl IntoIterator<Item = u32>) -> u64 {
        numbers.into_iter().fold(self.seed, |state, number| mix(state ^ u64::from(number)))
    }
}

impl Conditions for RandomConditions {
    /// Now and then out of range.
    fn anchor(&mut self, pattern_node: usize) -> Option<NodeId> {
        Some(NodeId((self.hash([pattern_node as u32]) % (self.nodes as u64 + 1)) as u32))
    }

    fn node(&mut self, pattern_node: usize, node: NodeId) -> bool {
        !self.hash([1, pattern_node as u32, node.0]).is_multiple_of(4)
    }

    fn edge(&mut self, pattern_edge: usize, edge: EdgeId) -> bool {
        !self.hash([2, pattern_edge as u32, edge.0]).is_multiple_of(4)
    }

    fn embedding(&mut self, embedding: &Embedding<'_>) -> bool {
        let readable = embedding.edges.iter().zip(0..64).filter(|(_, at)| self.readable >> at & 1 == 1);
        let edges = readable.filter_map(|(edge, _)| Some((*edge)?.0));
        self.hash(embedding.nodes.iter().map(|node| node.0).chain(edges)).is_multiple_of(2)
    }
}

fn may_close(edge: &PatternEdge) -> bool {
    edge.walk.as_ref().is_some_and(|lengths| edge.directed || lengths.contains(&0))
}

pub struct Oracle<'a> {
    pattern: &'a Pattern,
    host: &'a Graph,
    induced: bool,
    conditions: RandomConditions,
    edges: Vec<(EdgeId, Edge)>,
    /// By pattern edge, the pairs of nodes that it can join.
    joinable: Vec<BTreeSet<(NodeId, NodeId)>>,
}

impl<'a> Oracle<'a> {
    /// Every embedding, with all of its valid assignments.
    pub fn embeddings(
        pattern: &'a Pattern,
        host: &'a Graph,
        induced: bool,
        conditions: RandomConditions,
    ) -> BTreeMap<Vec<NodeId>, Vec<Assignment>> {
        let edges = (0..).map(EdgeId).zip(host.view().edges()).collect();
        let mut oracle = Self { pattern, host, induced, conditions, edges, joinable: Vec::new() };
        oracle.joinable = (0..pattern.edges.len()).map(|edge| oracle.pairs(edge)).collect();

        let mut mappings = vec![Vec::new()];
        for _ in &pattern.nodes {
            let longer =
                |start: Vec<NodeId>| host.view().nodes().map(move |node| [&start[..], &[node]].concat());
            mappings = mappings
                .into_iter()
                .flat_map(longer)
                .filter(|nodes| oracle.may_end_with_last(nodes))
                .collect();
        }
        mappings.retain(|nodes| oracle.repeats_only_where_paths_close(nodes));
        let assigned = mappings.into_iter().map(|nodes| (oracle.assignments(&nodes), nodes));
        assigned.filter(|(all, _)| !all.is_empty()).map(|(all, nodes)| (nodes, all)).collect()
    }

    /// The ways in which a host edge can be one step of a pattern edge.
    fn steps(&self, position: usize, (id, edge): (EdgeId, Edge)) -> Vec<(NodeId, NodeId)> {
        let PatternEdge { label, conditioned, directed, .. } = &self.pattern.edges[position];
        if !label.accepts(self.host.edge_label(edge))
            || (*conditioned && !{ self.conditions }.edge(position, id))
        {
            return Vec::new();
        }
        [(edge.source, edge.target), (edge.target, edge.source)][..if *directed { 1 } else { 2 }].to_vec()
    }

    fn pairs(&self, position: usize) -> BTreeSet<(NodeId, NodeId)> {
        let steps: BTreeSet<_> = self.edges.iter().flat_map(|&edge| self.steps(position, edge)).collect();
        let Some(lengths) = &self.pattern.edges[position].walk else { return steps };
        let mut exact: BTreeSet<_> = self.host.view().nodes().map(|node| (node, node)).collect();
        let mut pairs = BTreeSet::new();
        for length in 0..=*lengths.end() {
            if lengths.contains(&length) {
                pairs.extend(&exact);
            }
            let onward = |&(start, end)| {
                steps.range((end, NodeId(0))..(end, NodeId(u32::MAX))).map(move |step| (start, step.1))
            };
            exact = exact.iter().flat_map(onward).collect();
        }
        pairs
    }

    fn may_end_with_last(&self, nodes: &[NodeId]) -> bool {
        let (last, mut conditions) = (nodes.len() - 1, self.conditions);
        let wanted = &self.pattern.nodes[last];
        let mut edges = self.pattern.edges.iter().zip(&self.joinable);
        (!nodes[..last].contains(&nodes[last]) || self.pattern.edges.iter().any(may_close))
            && wanted.label.accepts(self.host.node_label(nodes[last]))
            && (!wanted.anchored || conditions.anchor(last) == Some(nodes[last]))
            && (!wanted.conditioned || conditions.node(last, nodes[last]))
            && edges.all(|(edge, pairs)| {
                edge.source.max(edge.target) != last
                    || pairs.contains(&(nodes[edge.source], nodes[edge.target]))
            })
    }

    /// Nodes share an image only if a chain of closed paths joins them, and nothing else does.
    fn repeats_only_where_paths_close(&self, nodes: &[NodeId]) -> bool {
        let is_closed =
            |edge: &&PatternEdge| edge.source != edge.target && nodes[edge.source] == nodes[edge.target];
        let closed: Vec<_> = self.pattern.edges.iter().filter(is_closed).collect();
        let mut least: Vec<_> = (0..nodes.len()).collect();
        for edge in closed.iter().cycle().take(closed.len() * nodes.len()) {
            let lesser = least[edge.source].min(least[edge.target]);
            (least[edge.source], least[edge.target]) = (lesser, lesser);
        }
        closed.into_iter().all(may_close)
            && (0..nodes.len())
                .all(|node| nodes.iter().position(|&image| image == nodes[node]) == Some(least[node]))
    }

    fn assignments(&self, nodes: &[NodeId]) -> Vec<Assignment> {
        let among =
            |(_, edge): &&(EdgeId, Edge)| nodes.contains(&edge.source) && nodes.contains(&edge.target);
        let inner: Vec<_> = self.edges.iter().filter(among).copied().collect();
        let serves = |position: usize, edge| {
            let wanted = &self.pattern.edges[position];
            self.steps(position, edge).contains(&(nodes[wanted.source], nodes[wanted.target]))
        };
        let mut all: Vec<Assignment> = vec![Vec::new()];
        for (position, wanted) in self.pattern.edges.iter().enumerate() {
            let options: Vec<_> = match wanted.walk {
                Some(_) => vec![None],
                None => {
                    inner.iter().filter(|&&edge| serves(position, edge)).map(|edge| Some(edge.0)).collect()
                }
            };
            let longer = |start: &Assignment| -> Vec<Assignment> {
                let unused = options.iter().filter(|option| option.is_none() || !start.contains(option));
                unused.map(|&option| [&start[..], &[option]].concat()).collect()
            };
            all = all.iter().flat_map(longer).collect();
        }
        let is_short_walk = |edge| {
            let mut walks = self.pattern.edges.iter().map(|wanted| &wanted.walk).enumerate();
            walks.any(|(position, walk)| {
                walk.as_ref().is_some_and(|walk| walk.contains(&1)) && serves(position, edge)
            })
        };
        all.retain(|edges| {
            !self.induced || inner.iter().all(|&edge| edges.contains(&Some(edge.0)) || is_short_walk(edge))
        });
        all.retain(|edges| {
            !self.pattern.conditioned || { self.conditions }.embedding(&Embedding { nodes, edges })
        });
        all
    }
}
