//! DeepWalk and node2vec: a vector for each token, trained to predict the tokens near it on random walks.

use fastrand::Rng;
use hassedb_graph::{Interrupted, Monitor};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use crate::predictor::{LossSum, Predictor, Targets};
use crate::table::Table;
use crate::{Bias, Error, Losses, Result, Training, Walker};

/// The walks that vectors are trained on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Walks {
    /// How many start at each node, in an epoch.
    pub count: usize,
    /// The edges in each.
    pub length: usize,
    /// The most steps between a token and one that it predicts. Nearer ones are predicted more often.
    pub window: usize,
    /// How they step.
    pub bias: Bias,
}

impl Walks {
    /// The most [`Self::length`] and [`Self::window`].
    pub const MAX_LENGTH: usize = 10_000;
}

/// Graphs to walk on, and the token that a visit to a node stands for, if any.
pub(crate) struct Corpus<'a, F> {
    pub walkers: &'a [&'a Walker],
    pub tokens: usize,
    pub token_at: F,
    pub walks: Walks,
}

impl<F: Fn(usize, u32, &mut Rng) -> Option<u32>> Corpus<'_, F> {
    /// Passes `visit` the tokens of one walk from each start, in a random order.
    fn round(
        &self,
        starts: &mut [(u32, u32)],
        rng: &mut Rng,
        monitor: &Monitor,
        mut visit: impl FnMut(&[u32], &mut Rng),
    ) -> Result<(), Interrupted> {
        (1..starts.len()).for_each(|last| starts.swap(last, rng.u64(..=last as u64) as usize));
        let mut walk = Vec::new();
        for &mut (graph, start) in starts {
            monitor.check()?;
            self.walkers[graph as usize].walk(start, self.walks.length, self.walks.bias, rng, &mut walk);
            walk.retain_mut(|node| {
                (self.token_at)(graph as usize, *node, rng).map(|token| *node = token).is_some()
            });
            visit(&walk, rng);
        }
        Ok(())
    }

    /// The vectors of the tokens, and what predicts tokens from them.
    pub fn train(&self, training: &Training, monitor: &Monitor) -> Result<(Table, Predictor, Losses)> {
        let mut rng = Rng::with_seed(training.seed);
        let mut vectors = Table::random(self.tokens, training.dimensions, &mut rng)?;
        let starts = (0..)
            .zip(self.walkers)
            .flat_map(|(graph, walker)| walker.starts().into_iter().map(move |node| (graph, node)));
        let mut starts: Vec<(u32, u32)> = starts.collect();

        let mut counts = vec![0; self.tokens];
        self.round(&mut starts, &mut rng, monitor, |walk, _| {
            walk.iter().for_each(|&token| counts[token as usize] += 1)
        })?;
        let mut predictor = Predictor::new(&counts, training.dimensions)?;

        let per_epoch = starts.len() * self.walks.count;
        let mut done = 0;
        let losses = training.run(per_epoch, monitor, |_, loss_sum| {
            for _ in 0..self.walks.count {
                self.round(&mut starts, &mut rng, monitor, |walk, rng| {
                    let rate = training.rate(done, per_epoch * training.epochs);
                    let skip_gram =
                        SkipGram { window: self.walks.window, negatives: training.negatives, rate };
                    learn(walk, skip_gram, &mut vectors, &mut predictor, rng, loss_sum);
                    done += 1;
                    monitor.advance(1);
                })?;
            }
            Ok(())
        })?;
        if vectors.is_finite() { Ok((vectors, predictor, losses)) } else { Err(Error::Diverged) }
    }
}

#[derive(Clone, Copy)]
struct SkipGram {
    window: usize,
    negatives: usize,
    rate: f32,
}

/// Predicts each token of a walk from each around it. One window shares its negatives, which so stay in the cache.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn learn(
    walk: &[u32],
    skip_gram: SkipGram,
    vectors: &mut Table,
    predictor: &mut Predictor,
    rng: &mut Rng,
    loss_sum: &mut LossSum,
) {
    let SkipGram { window, negatives, rate } = skip_gram;
    let mut targets = Targets::new();
    for (centre, &token) in walk.iter().enumerate() {
        predictor.sample(&mut targets, token, negatives, rng);
        let reach = rng.u32(1..=window as u32) as usize;
        let (before, after) = (&walk[centre.saturating_sub(reach)..centre], &walk[centre + 1..]);
        for &near in before.iter().chain(&after[..reach.min(after.len())]) {
            let vector = vectors.row_mut(near as usize);
            predictor.score(&mut targets, vector, rate, loss_sum);
            predictor.learn(&targets, vector);
        }
    }
}

/// A vector for each node of one graph. That of a node on no edge is zero.
pub fn node2vec(
    walker: &Walker,
    walks: Walks,
    training: &Training,
    monitor: &Monitor,
) -> Result<impl Iterator<Item = Vec<f64>> + use<>> {
    let (arcs, nodes) = (walker.arcs(), walker.arcs().node_count());
    let corpus =
        Corpus { walkers: &[walker], tokens: nodes, token_at: |_, node, _: &mut Rng| Some(node), walks };
    let vectors = if arcs.arc_count() == 0 {
        Table::zeros(nodes, training.dimensions)?
    } else {
        corpus.train(training, monitor)?.0
    };
    let mut on_edge = vec![false; nodes];
    for start in walker.starts() {
        arcs.neighbors(start).iter().chain([&start]).for_each(|&node| on_edge[node as usize] = true);
    }
    let vector = move |(node, on_edge)| vectors.vector(node).map(|x| if on_edge { x } else { 0.0 }).collect();
    Ok(on_edge.into_iter().enumerate().map(vector))
}
