//! Order embeddings: vectors such that a pattern's lies below its host's.
//!
//! Both kinds draw their queries from one sampler, have the exact matcher judge them, and descend one
//! max-margin loss. NeuroMatch only learns the order. The monotone kind has it by construction, and learns
//! to break it wherever a pattern is absent.

mod envelope;
mod monotone;
mod negatives;
mod neuromatch;
mod pairs;
mod ramps;
mod sampler;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use fastrand::Rng;
use hassedb_containment::learned::Vocabulary;
use hassedb_graph::{Block, Graph, GraphView, LabelId, Labels, MAX_EDGES, MAX_NODES, Monitor, NodeId, Unit};

pub use self::envelope::{ENVELOPES_VERSION, Envelope, QueryAnchors, ceilings_page};
pub use self::monotone::train_monotone;
pub use self::neuromatch::{MAX_HOPS, NeuroMatch, Vote, violation};
use self::sampler::Subgraph;
use crate::adam::Adam;
use crate::tensor::{Activation, Sparse, Tensor, multiply};
use crate::weights::{Pass, Weights};
use crate::{Descent, Error, Matrix, Result};

/// One graph or query in this many is kept out of training, to measure on.
const HELD_OUT: usize = 5;

/// The settings of either kind of order embedding.
#[derive(Clone, Copy, Debug)]
pub struct OrderTraining {
    /// The units of a layer.
    pub width: usize,
    /// The rounds of message passing.
    pub depth: usize,
    /// The units of a readout. In the monotone kind, that is the length of a node's vector.
    pub dimensions: usize,
    /// The radius of an anchor's neighbourhood, in NeuroMatch.
    pub hops: usize,
    /// The steps of the optimiser.
    pub steps: usize,
    /// The pairs in one step.
    pub batch: usize,
    /// The violation that a negative pair should reach.
    pub margin: f32,
    /// The size of a step at the start. It falls to nothing by the end.
    pub learning_rate: f32,
    /// Decides the queries and the first weights.
    pub seed: u64,
}

impl OrderTraining {
    /// The defaults for a monotone model.
    pub const MONOTONE: Self = Self {
        width: 32,
        depth: 3,
        dimensions: 32,
        hops: 4,
        steps: 2000,
        batch: 32,
        margin: 0.2,
        learning_rate: 2e-3,
        seed: 0,
    };
    /// The defaults for NeuroMatch.
    pub const NEUROMATCH: Self = Self {
        width: 64,
        depth: 4,
        dimensions: 64,
        batch: 64,
        margin: 0.1,
        learning_rate: 4e-3,
        ..Self::MONOTONE
    };
}

/// The graphs to learn from, without directions, and with one dictionary.
pub struct Corpus {
    labels: Arc<Labels>,
    block: Arc<Block>,
}

impl Corpus {
    /// The most graphs: as many as one counting index holds.
    pub const MAX_GRAPHS: usize = 1 << 16;

    /// The positions, in order, of at most `limit` of `count` graphs, drawn at random.
    pub fn draw(count: usize, limit: usize, seed: u64) -> Vec<usize> {
        let mut drawn = Rng::with_seed(seed).choose_multiple(0..count, limit.min(count));
        drawn.sort_unstable();
        drawn
    }

    /// Copies the graphs that have nodes.
    pub fn new(graphs: &[Graph]) -> Result<Self> {
        let mut labels = Labels::default();
        let mut block = Block::new(false);
        for graph in graphs.iter().filter(|graph| graph.node_count() > 0) {
            if block.len() == Self::MAX_GRAPHS
                || block.node_count() + graph.node_count() > MAX_NODES
                || block.edge_count() + graph.edge_count() > MAX_EDGES
            {
                return Err(Error::TooLarge("the graphs are too many to learn from; lower `graphs:`".into()));
            }
            Subgraph::of(graph, &mut labels).push_onto(&mut block);
        }
        if block.edge_count() == 0 {
            return Err(Error::Unsuitable("there is no graph with an edge to learn from".into()));
        }
        Ok(Self { labels: labels.into(), block: block.into() })
    }

    /// One of some graphs, and one of its nodes.
    fn anchor(&self, graphs: &[usize], random: &mut Rng) -> (GraphView<'_>, NodeId) {
        let graph = self.block.view(graphs[random.usize(..graphs.len())]);
        (graph, NodeId(random.u32(..graph.node_count() as u32)))
    }

    fn vocabulary(&self, uses: impl Iterator<Item = LabelId>, limit: usize) -> Vocabulary {
        Vocabulary::commonest(uses.filter_map(|code| self.labels.text(code)).map(|text| &**text), limit)
    }
}

/// What tells one kind of order embedding from the other in training.
trait Objective {
    type Batch;

    fn draw(&self, random: &mut Rng) -> Result<Self::Batch>;

    /// For each pair, how far the query's vector breaks the order, and whether the query is contained.
    fn violations(&self, pass: &mut Pass<'_>, batch: &Self::Batch) -> Result<(Tensor, Vec<bool>)>;

    /// Brings the weights back to where they are allowed.
    fn project(&self, _weights: &mut Weights) {}
}

/// For each pair of rows, by how much the first exceeds the second in each column.
fn excess(vectors: &Tensor, pairs: impl Iterator<Item = [usize; 2]>) -> Tensor {
    let rows = pairs.map(|[query, target]| [(query as u32, 1.0), (target as u32, -1.0)]);
    multiply(&Sparse::from_rows(vectors.rows(), rows).into(), vectors, Activation::Relu)
}

/// The violation of a positive pair, and what a negative one's lacks of the margin.
fn max_margin_loss(violations: &Tensor, contained: &[bool], margin: f32) -> Tensor {
    let is_positive = Tensor::constant(Matrix::column(contained.iter().copied().map(f32::from)));
    let lack = violations.affine(-1.0, margin).relu();
    violations.times(&is_positive).add(&lack.times(&is_positive.affine(-1.0, 1.0))).mean()
}

/// The weights, and the mean loss of the last tenth of the steps.
fn train(
    objective: &impl Objective,
    settings: &OrderTraining,
    random: &mut Rng,
    monitor: &Monitor,
) -> Result<(Weights, f64)> {
    let OrderTraining { steps, batch, margin, learning_rate, .. } = *settings;
    let mut weights = Weights::default();
    let first = objective.draw(random)?;
    weights.measure(random.u64(..), |pass| Ok(objective.violations(pass, &first)?.0))?;
    let mut adam = Adam::new(Descent { learning_rate, weight_decay: 0.0, dropout: 0.0 }, &weights);

    monitor.start("training", Unit::Graphs, (steps * batch) as u64);
    let last_steps = steps.div_ceil(10);
    let mut last_loss = 0.0;
    for step in 0..steps {
        monitor.check()?;
        adam.descent.learning_rate = learning_rate * (2.0 * (steps - step) as f32 / steps as f32).min(1.0);
        let pairs = objective.draw(random)?;
        let loss = adam.step(&mut weights, random, |pass| {
            let (violations, contained) = objective.violations(pass, &pairs)?;
            Ok(max_margin_loss(&violations, &contained, margin))
        })?;
        objective.project(&mut weights);
        if step + last_steps >= steps {
            last_loss += f64::from(loss) / last_steps as f64;
        }
        monitor.advance(batch as u64);
    }
    Ok((weights, last_loss))
}
