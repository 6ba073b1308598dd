//! Random walks. A step takes an arc with a chance in proportion to its weight, times node2vec's bias.

use fastrand::Rng;
use hassedb_graph::Arcs;
use serde::{Deserialize, Serialize};

/// After so many rejected draws, weighing every arc is likely to be quicker than drawing on.
const MAX_REJECTIONS: usize = 24;

/// How a step depends on the node before (Grover and Leskovec, 2016).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bias {
    /// The weight of going back is divided by this.
    pub p: f64,
    /// The weight of going to a node that the one before has no arc to is divided by this.
    pub q: f64,
}

impl Bias {
    /// The walk that forgets where it came from, as in DeepWalk.
    pub const NONE: Self = Self { p: 1.0, q: 1.0 };
}

/// A graph, ready to be walked on. It takes no more memory than its arcs do, whatever the bias.
#[derive(Clone, Debug)]
pub struct Walker {
    arcs: Arcs,
    /// For each arc, the total weight of its row up to and with it. Empty if the graph is unweighted.
    totals: Vec<f64>,
}

impl Walker {
    /// A walker that follows these arcs.
    pub fn new(arcs: Arcs) -> Self {
        let mut totals = arcs.weights().unwrap_or_default().to_vec();
        if !totals.is_empty() {
            let later = (0..arcs.node_count() as u32).flat_map(|node| arcs.span(node).skip(1));
            later.for_each(|at| totals[at] += totals[at - 1]);
        }
        Self { arcs, totals }
    }

    /// Its graph.
    pub fn arcs(&self) -> &Arcs {
        &self.arcs
    }

    /// The nodes that have an arc to leave by.
    pub(crate) fn starts(&self) -> Vec<u32> {
        (0..self.arcs.node_count() as u32).filter(|&node| !self.arcs.span(node).is_empty()).collect()
    }

    /// One unbiased step, unless no arc leaves the node.
    #[inline]
    pub(crate) fn step(&self, node: u32, rng: &mut Rng) -> Option<u32> {
        let neighbors = self.arcs.neighbors(node);
        let last = neighbors.len().checked_sub(1)?;
        if self.totals.is_empty() {
            return Some(neighbors[rng.u32(..=last as u32) as usize]);
        }
        let totals = &self.totals[self.arcs.span(node)];
        let drawn = rng.f64() * totals[last];
        Some(neighbors[totals[..last].partition_point(|&total| total <= drawn)])
    }

    /// Draws unbiased steps and accepts each by its bias, which gives exactly the biased distribution.
    fn biased_step(&self, before: u32, node: u32, bias: Bias, rng: &mut Rng) -> Option<u32> {
        let (back, away) = (bias.p.recip(), bias.q.recip());
        let factor = |next: u32| match next {
            _ if next == before => back,
            _ if away == 1.0 || self.arcs.neighbors(before).binary_search(&next).is_ok() => 1.0,
            _ => away,
        };
        for _ in 0..MAX_REJECTIONS {
            let next = self.step(node, rng)?;
            if rng.f64() * back.max(away).max(1.0) < factor(next) {
                return Some(next);
            }
        }
        let weighed = self.arcs.row(node).map(|(next, weight)| (next, weight * factor(next)));
        let mut left = rng.f64() * weighed.clone().map(|(_, weight)| weight).sum::<f64>();
        let reached = weighed.take_while(|&(_, weight)| {
            let before = left;
            left -= weight;
            before >= 0.0
        });
        reached.last().map(|(next, _)| next)
    }

    /// Rounds of walks of `length` edges, one from each node in turn.
    pub fn walks(
        &self,
        rounds: usize,
        length: usize,
        bias: Bias,
        seed: u64,
    ) -> impl Iterator<Item = Vec<u32>> {
        let mut rng = Rng::with_seed(seed);
        (0..rounds).flat_map(|_| 0..self.arcs.node_count() as u32).map(move |start| {
            let mut walk = Vec::new();
            self.walk(start, length, bias, &mut rng, &mut walk);
            walk
        })
    }

    /// Replaces `walk` by the nodes of a walk of `length` edges, or fewer if it meets a dead end.
    pub(crate) fn walk(&self, start: u32, length: usize, bias: Bias, rng: &mut Rng, walk: &mut Vec<u32>) {
        walk.clear();
        walk.push(start);
        for _ in 0..length {
            let next = match walk[..] {
                [.., before, node] if bias != Bias::NONE => self.biased_step(before, node, bias, rng),
                _ => self.step(walk[walk.len() - 1], rng),
            };
            let Some(next) = next else { return };
            walk.push(next);
        }
    }
}
