//! One node embedding for a whole collection, and the vectors of graphs and subgraphs that come from it.
//!
//! A visit to a node stands for its token at a random level of detail, so all levels share one space. A node's
//! vector is the mean over those of its tokens that the model knows.

use fastrand::Rng;
use foldhash::HashMap;
use hassedb_graph::{Monitor, model};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use crate::node2vec::Corpus;
use crate::predictor::{LossSum, Predictor, Targets};
use crate::table::{Line, Table};
use crate::{Error, Losses, MAX_HOPS, Result, Roles, Training, Walker, Walks};

/// Where a model's tokens come from. The engine only keeps this, for whoever reads graphs for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tokens {
    /// [`Roles::of_structure`].
    Structure {
        /// Whether labels count.
        labels: bool,
        /// The rounds of refinement.
        hops: usize,
    },
    /// The names of the nodes.
    Names,
    /// The values of a node property.
    Property(String),
}

/// How the vectors of nodes make one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// Their mean.
    Mean,
    /// Their sum, which also tells size.
    Sum,
    /// The greatest in each dimension.
    Max,
}

/// A vector for each token of a collection.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NodeModel {
    /// What its tokens are.
    pub tokens: Tokens,
    /// The edge property that weighs its walks.
    pub weight: Option<String>,
    walks: Walks,
    training: Training,
    /// Sorted.
    vocabulary: Vec<u64>,
    vectors: Table,
    predictor: Predictor,
}

/// For each level and node, the number of its token, if that is known.
type Known = Vec<Vec<Option<u32>>>;

fn look_up(vocabulary: &[u64], roles: &Roles) -> Known {
    let number = |role| vocabulary.binary_search(role).ok().map(|number| number as u32);
    roles.0.iter().map(|level| level.iter().map(number).collect()).collect()
}

/// The token of a node at a random level; if that is not known, at the nearest coarser one.
fn draw_token(known: &Known, node: u32, rng: &mut Rng) -> Option<u32> {
    known[..=rng.u32(..known.len() as u32) as usize]
        .iter()
        .rev()
        .find_map(|level| *level.get(node as usize)?)
}

impl NodeModel {
    /// Trains on graphs, leaving out tokens that fewer than `min_count` nodes have.
    pub fn train(
        graphs: &[(Walker, Roles)],
        (tokens, weight): (Tokens, Option<String>),
        min_count: u64,
        walks: Walks,
        training: Training,
        monitor: &Monitor,
    ) -> Result<(Self, Losses)> {
        let mut counts = HashMap::<u64, u64>::default();
        for (_, roles) in graphs {
            monitor.check()?;
            roles.0.iter().flatten().for_each(|&role| *counts.entry(role).or_default() += 1);
        }
        let mut vocabulary: Vec<u64> =
            counts.into_iter().filter(|&(_, count)| count >= min_count).map(|(role, _)| role).collect();
        vocabulary.sort_unstable();

        let known: Vec<Known> = graphs.iter().map(|(_, roles)| look_up(&vocabulary, roles)).collect();
        let walkers: Vec<&Walker> = graphs.iter().map(|(walker, _)| walker).collect();
        let token_at = |graph: usize, node, rng: &mut Rng| draw_token(&known[graph], node, rng);
        let corpus = Corpus { walkers: &walkers, tokens: vocabulary.len(), token_at, walks };
        let (vectors, predictor, losses) = corpus.train(&training, monitor)?;
        Ok((Self { tokens, weight, walks, training, vocabulary, vectors, predictor }, losses))
    }

    /// The number of tokens that it knows.
    pub fn token_count(&self) -> usize {
        self.vocabulary.len()
    }

    /// The vector of each of some nodes, unless none of its tokens is known.
    pub fn node_vectors(&self, roles: &Roles, nodes: &[u32]) -> impl Iterator<Item = Option<Vec<f64>>> {
        nodes.iter().map(move |&node| {
            let known =
                roles.0.iter().filter_map(|level| self.vocabulary.binary_search(&level[node as usize]).ok());
            self.pool(known.map(|token| self.vectors.vector(token)), Pool::Mean)
        })
    }

    /// The vectors of some nodes, pooled; zeros if none has one.
    pub fn pooled(&self, roles: &Roles, nodes: &[u32], pool: Pool) -> Vec<f64> {
        let pooled = self.pool(self.node_vectors(roles, nodes).flatten(), pool);
        pooled.unwrap_or_else(|| vec![0.0; self.training.dimensions])
    }

    fn pool(
        &self,
        mut vectors: impl Iterator<Item = impl IntoIterator<Item = f64>>,
        pool: Pool,
    ) -> Option<Vec<f64>> {
        let mut pooled = Vec::from_iter(vectors.next()?);
        let mut count = 1.0;
        for vector in vectors {
            let pairs = pooled.iter_mut().zip(vector);
            pairs.for_each(|(pooled, x)| {
                *pooled = if pool == Pool::Max { pooled.max(x) } else { *pooled + x }
            });
            count += 1.0;
        }
        if pool == Pool::Mean {
            pooled.iter_mut().for_each(|pooled| *pooled /= count);
        }
        Some(pooled)
    }

    /// The vector that a new node, joined to some sorted and distinct `nodes`, learns from `samples` walks that start
    /// at it, while the model stays as it is. It stays zero if they meet no known token.
    pub fn virtual_node(
        &self,
        walker: &Walker,
        roles: &Roles,
        nodes: &[u32],
        samples: usize,
        monitor: &Monitor,
    ) -> Result<Vec<f64>> {
        let arcs = walker.arcs();
        let weights = arcs.weights().filter(|weights| !weights.is_empty());
        let mean_weight = weights.map_or(1.0, |weights| weights.iter().sum::<f64>() / weights.len() as f64);
        let joined = Walker::new(arcs.with_hub(nodes, mean_weight));
        let known = look_up(&self.vocabulary, roles);

        let mut vector = Table::zeros(1, self.training.dimensions)?;
        let mut rng = Rng::with_seed(self.training.seed);
        let mut walk = Vec::new();
        for sample in 0..samples {
            monitor.check()?;
            let reach = rng.u32(1..=self.walks.window as u32) as usize;
            joined.walk(arcs.node_count() as u32, reach, self.walks.bias, &mut rng, &mut walk);
            walk.retain_mut(|node| draw_token(&known, *node, &mut rng).map(|token| *node = token).is_some());
            infer(self, &walk, self.training.rate(sample, samples), vector.row_mut(0), &mut rng);
        }
        Ok(vector.vector(0).collect())
    }

    /// The bytes to store.
    pub fn encode(&self) -> Vec<u8> {
        model::encode(self)
    }

    /// The model in some bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let is_valid = |model: &Self| {
            let tokens = model.vocabulary.len();
            let dimensions = model.training.dimensions;
            let bias = model.walks.bias;
            model.training.is_valid()
                && model.vectors.is_valid(tokens, dimensions)
                && model.predictor.is_valid(tokens, dimensions)
                && (1..=Walks::MAX_LENGTH).contains(&model.walks.window)
                && [bias.p, bias.q].iter().all(|factor| factor.is_normal() && *factor > 0.0)
                && !matches!(model.tokens, Tokens::Structure { hops, .. } if hops > MAX_HOPS)
        };
        model::decode(bytes).ok().filter(is_valid).ok_or(Error::Damaged)
    }
}

/// Moves a vector towards predicting some tokens.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn infer(model: &NodeModel, tokens: &[u32], rate: f32, vector: &mut [Line], rng: &mut Rng) {
    let mut targets = Targets::new();
    let mut loss_sum = LossSum::unmeasured();
    for &token in tokens {
        model.predictor.sample(&mut targets, token, model.training.negatives, rng);
        model.predictor.score(&mut targets, vector, rate, &mut loss_sum);
        model.predictor.add_gradient(&targets, 0, vector);
    }
}
