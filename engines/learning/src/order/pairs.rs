//! Anchored pairs of a query and a target, each judged by the exact matcher.

use std::sync::Arc;

use fastrand::Rng;
use hassedb_containment::{Alphabet, Conditions, Hosts, MatchContext, Matcher, Scratch, Semantics};
use hassedb_graph::{Census, Graph, GraphView, Labels, Monitor, NodeId, Pattern};

use super::Corpus;
use super::sampler::{Growth, MAX_NEIGHBORHOOD, Subgraph};
use crate::{Error, Result};

/// The largest query, which keeps the exact matcher quick.
const MAX_EDGES: usize = 48;
/// Tries at a negative for one target, and targets to try.
const ATTEMPTS: usize = 8;
const TARGETS: usize = 64;

/// All within some hops of an anchor, which is its node 0.
#[derive(Clone)]
pub(super) struct Neighborhood {
    pub graph: Graph,
    pub distances: Vec<u8>,
}

impl Neighborhood {
    pub fn new(graph: GraphView<'_>, labels: &Arc<Labels>, anchor: NodeId, hops: usize) -> Result<Self> {
        let (subgraph, distances) = Subgraph::neighborhood(graph, anchor, hops).ok_or_else(|| {
            let problem =
                format!("more than {MAX_NEIGHBORHOOD} nodes lie within {hops} hops of node {anchor}");
            Error::TooLarge(format!("{problem}; train with fewer `hops:`"))
        })?;
        Ok(Self { graph: subgraph.to_graph(labels), distances })
    }
}

/// Where a query comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// Grown from the target's anchor.
    Positive,
    /// The same, and then edited until the target lacks it.
    Corrupted,
    /// Grown from another anchor, and absent from the target.
    Foreign,
}

pub(super) struct Pair {
    pub query: Neighborhood,
    pub target: Neighborhood,
    pub origin: Origin,
}

struct AtFirstNode;

impl Conditions for AtFirstNode {
    fn anchor(&mut self, _: usize) -> Option<NodeId> {
        Some(NodeId(0))
    }
}

/// Draws pairs from some graphs of a corpus.
#[derive(Clone, Copy)]
pub(super) struct PairSampler<'a> {
    pub corpus: &'a Corpus,
    pub graphs: &'a [usize],
    pub hops: usize,
    pub monitor: &'a Monitor,
}

impl PairSampler<'_> {
    /// Half positive, and a quarter of each kind of negative. Each target serves a positive and a negative.
    pub fn draw(&self, count: usize, random: &mut Rng) -> Result<Vec<Pair>> {
        let mut pairs = Vec::with_capacity(count + 1);
        let mut failures = 0;
        while pairs.len() < count {
            self.monitor.check()?;
            let (graph, anchor) = self.corpus.anchor(self.graphs, random);
            let target = Neighborhood::new(graph, &self.corpus.labels, anchor, self.hops)?;
            let origin =
                if (pairs.len() / 2 + failures) % 2 == 0 { Origin::Corrupted } else { Origin::Foreign };
            let Some(negative) = self.negative(&target, origin, random)? else {
                failures += 1;
                if failures > TARGETS * (1 + pairs.len()) {
                    return Err(Error::Unsuitable("these graphs contain every query that was drawn".into()));
                }
                continue;
            };
            let positive = self.around_anchor(&self.query(graph, anchor, random))?;
            pairs.push(Pair { query: positive, target: target.clone(), origin: Origin::Positive });
            pairs.push(Pair { query: negative, target, origin });
        }
        Ok(pairs)
    }

    fn query(&self, graph: GraphView<'_>, anchor: NodeId, random: &mut Rng) -> Subgraph {
        let rounds = random.usize(self.hops.min(3)..=self.hops);
        let keep = 0.1 + 0.8 * random.f32();
        let growth = Growth { rounds, keep, close: 0.5 + random.f32(), max_edges: MAX_EDGES };
        Subgraph::grow(graph, anchor, growth, random)
    }

    fn around_anchor(&self, subgraph: &Subgraph) -> Result<Neighborhood> {
        let labels = &self.corpus.labels;
        Neighborhood::new(subgraph.to_graph(labels).view(), labels, NodeId(0), self.hops)
    }

    fn negative(
        &self,
        target: &Neighborhood,
        origin: Origin,
        random: &mut Rng,
    ) -> Result<Option<Neighborhood>> {
        let host = &target.graph;
        let alphabet = Alphabet::new(&Census::of(host.labels().clone(), [host.view()]));
        let hosts = Hosts::new(host.block().clone(), &alphabet);
        let scratch = &mut Scratch::default();
        let mut subgraph = self.query(host.view(), NodeId(0), random);
        for _ in 0..ATTEMPTS {
            let (graph, anchor) = self.corpus.anchor(self.graphs, random);
            match origin {
                Origin::Corrupted => subgraph.corrupt(graph, random),
                _ => subgraph = self.query(graph, anchor, random),
            }
            let query = self.around_anchor(&subgraph)?;
            let mut pattern = Pattern::of(query.graph.view(), query.graph.labels());
            pattern.nodes[0].anchored = true;
            let search = &mut MatchContext { scratch, conditions: &mut AtFirstNode, monitor: self.monitor };
            if !Matcher::new(&pattern, Semantics::default(), &alphabet)?.contains(hosts.get(0), search)? {
                return Ok(Some(query));
            }
        }
        Ok(None)
    }
}
