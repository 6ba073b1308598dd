//! Predicts a token from a vector, and learns by negative sampling (Mikolov and others, 2013): a logistic
//! regression for each token tells the true one from a few that are drawn by frequency alone.

use fastrand::Rng;
use hassedb_graph::{Monitor, Unit};
use serde::{Deserialize, Serialize};

use crate::table::{Line, Table, add_scaled, dot};
use crate::{Error, MAX_DIMENSIONS, Result};

/// The most tokens drawn against a true one.
const MAX_NEGATIVES: usize = 64;
/// The loss is measured on one example in so many, since its logarithms cost more than learning does.
const LOSS_PERIOD: u64 = 61;

/// How vectors are trained.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Training {
    /// The numbers in a vector.
    pub dimensions: usize,
    /// The tokens drawn against each true one.
    pub negatives: usize,
    /// The passes over the data, each with fresh walks.
    pub epochs: usize,
    /// The first step size. It falls in a line, to nearly 0 at the end.
    pub learning_rate: f64,
    /// Decides the walks, the first vectors and the negatives.
    pub seed: u64,
}

impl Training {
    /// The most [`Self::negatives`].
    pub const MAX_NEGATIVES: usize = MAX_NEGATIVES;

    pub(crate) fn is_valid(&self) -> bool {
        (1..=MAX_DIMENSIONS).contains(&self.dimensions)
            && (1..=MAX_NEGATIVES).contains(&self.negatives)
            && (0.0..=1.0).contains(&self.learning_rate)
    }

    /// The step size once `done` of `total` steps are taken.
    pub(crate) fn rate(&self, done: usize, total: usize) -> f32 {
        (self.learning_rate * (1.0 - done as f64 / total as f64).max(0.004)) as f32
    }

    /// Does all the epochs, each of `units` that `epoch` reports to the monitor, and then goes on with its task.
    pub(crate) fn run(
        &self,
        units: usize,
        monitor: &Monitor,
        mut epoch: impl FnMut(usize, &mut LossSum) -> Result<()>,
    ) -> Result<Losses> {
        let mut losses = Vec::new();
        monitor.interject("training", Unit::Graphs, (units * self.epochs) as u64, || {
            for number in 0..self.epochs {
                let mut loss_sum = LossSum::default();
                epoch(number, &mut loss_sum)?;
                losses.push(loss_sum.loss / loss_sum.examples.div_ceil(LOSS_PERIOD) as f64);
                match loss_sum {
                    LossSum { examples: 0, .. } => return Err(Error::NoExamples),
                    LossSum { loss, .. } if !loss.is_finite() => return Err(Error::Diverged),
                    _ => {}
                }
            }
            Ok(losses)
        })
    }
}

/// For each epoch, the mean loss of an example, in nats.
pub type Losses = Vec<f64>;

#[derive(Debug, Default)]
pub(crate) struct LossSum {
    examples: u64,
    loss: f64,
}

impl LossSum {
    /// For a short run whose loss nobody reads: it starts just after a measured example.
    pub fn unmeasured() -> Self {
        Self { examples: 1, loss: 0.0 }
    }
}

/// Draws tokens by their counts to the power 3/4, in constant time (Walker's alias method).
#[derive(Clone, Debug, Serialize, Deserialize)]
struct AliasTable(Vec<(f32, u32)>);

impl AliasTable {
    fn new(counts: &[u64]) -> Self {
        let weights = counts.iter().map(|&count| (count as f64 * (count as f64).sqrt()).sqrt());
        let mean = weights.clone().sum::<f64>() / counts.len() as f64;
        let mut shares: Vec<f64> = weights.map(|weight| weight / mean).collect();
        let mut slots: Vec<(f32, u32)> = (0..counts.len() as u32).map(|token| (1.0, token)).collect();
        let (mut small, mut large): (Vec<_>, Vec<_>) =
            (0..counts.len()).partition(|&token| shares[token] < 1.0);
        while let (Some(short), Some(&donor)) = (small.pop(), large.last()) {
            slots[short] = (shares[short] as f32, donor as u32);
            shares[donor] -= 1.0 - shares[short];
            if shares[donor] < 1.0 {
                small.extend(large.pop());
            }
        }
        Self(slots)
    }

    #[inline(always)]
    fn draw(&self, rng: &mut Rng) -> u32 {
        let token = rng.u32(..self.0.len() as u32);
        let (kept, alias) = self.0[token as usize];
        if rng.f32() < kept { token } else { alias }
    }
}

/// A true token, then those drawn against it.
pub(crate) struct Targets {
    tokens: [u32; MAX_NEGATIVES + 1],
    /// For each token, the step along its gradient.
    steps: [f32; MAX_NEGATIVES + 1],
    count: usize,
}

impl Targets {
    pub fn new() -> Self {
        Self { tokens: [0; MAX_NEGATIVES + 1], steps: [0.0; MAX_NEGATIVES + 1], count: 0 }
    }

    #[inline(always)]
    fn entries(&self) -> impl Iterator<Item = (usize, f32)> {
        self.tokens[..self.count].iter().zip(&self.steps).map(|(&token, &step)| (token as usize, step))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Predictor {
    weights: Table,
    noise: AliasTable,
}

impl Predictor {
    /// For tokens that occur so often, and vectors of so many numbers.
    pub fn new(counts: &[u64], dimensions: usize) -> Result<Self> {
        if counts.iter().all(|&count| count == 0) {
            return Err(Error::NoExamples);
        }
        Ok(Self { weights: Table::zeros(counts.len(), dimensions)?, noise: AliasTable::new(counts) })
    }

    pub fn is_valid(&self, tokens: usize, dimensions: usize) -> bool {
        let aliases_exist = self.noise.0.iter().all(|&(_, alias)| (alias as usize) < tokens);
        tokens > 0
            && self.noise.0.len() == tokens
            && aliases_exist
            && self.weights.is_valid(tokens, dimensions)
    }

    /// Draws the negative samples of a true token.
    #[inline(always)]
    pub fn sample(&self, targets: &mut Targets, token: u32, negatives: usize, rng: &mut Rng) {
        (targets.tokens[0], targets.count) = (token, 1);
        for _ in 0..negatives {
            targets.tokens[targets.count] = self.noise.draw(rng);
            targets.count += usize::from(targets.tokens[targets.count] != token);
        }
    }

    /// Scores the targets from `input`, and notes the steps that would improve the prediction.
    #[inline(always)]
    pub fn score(&self, targets: &mut Targets, input: &[Line], rate: f32, loss_sum: &mut LossSum) {
        let scores = &mut targets.steps[..targets.count];
        for (score, &token) in scores.iter_mut().zip(&targets.tokens) {
            *score = dot(input, self.weights.row(token as usize));
        }
        scores[0] = -scores[0];
        if loss_sum.examples.is_multiple_of(LOSS_PERIOD) {
            let softplus = |score: f64| score.max(0.0) + (-score.abs()).exp().ln_1p();
            loss_sum.loss += scores.iter().map(|&score| softplus(score.into())).sum::<f64>();
        }
        loss_sum.examples += 1;
        scores.iter_mut().for_each(|score| *score = -rate * logistic(*score));
        scores[0] = -scores[0];
    }

    /// Adds to `change` the step for the lines of the input from `first` on.
    #[inline(always)]
    pub fn add_gradient(&self, targets: &Targets, first: usize, change: &mut [Line]) {
        for (token, step) in targets.entries() {
            add_scaled(change, step, &self.weights.row(token)[first..]);
        }
    }

    /// Takes the step for its own weights and for `input` at once.
    #[inline(always)]
    pub fn learn(&mut self, targets: &Targets, input: &mut [Line]) {
        let width = input.len();
        let weights = self.weights.lines_mut();
        for (position, line) in input.iter_mut().enumerate() {
            let (old, mut new) = (*line, *line);
            for (token, step) in targets.entries() {
                let weight = &mut weights[token * width + position];
                new = new.plus(step, weight);
                *weight = weight.plus(step, &old);
            }
            *line = new;
        }
    }
}

/// 1 / (1 + exp(-x)) to within 2e-4, by a Padé approximant of tanh: quick, and alike on every machine.
#[inline(always)]
pub(crate) fn logistic(x: f32) -> f32 {
    let half = (0.5 * x).clamp(-4.9, 4.9);
    let square = half * half;
    let above = half * (135_135.0 + square * (17_325.0 + square * (378.0 + square)));
    0.5 + 0.5 * above / (135_135.0 + square * (62_370.0 + square * (3150.0 + 28.0 * square)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_logistic_function_is_close() {
        for x in (-3000..3000).map(|step| step as f32 / 100.0) {
            assert!(
                (logistic(x) - 1.0 / (1.0 + (-x).exp())).abs() < 2e-4 && (0.0..=1.0).contains(&logistic(x))
            );
        }
    }

    #[test]
    fn noise_follows_the_counts() {
        let (noise, mut rng, mut drawn) = (AliasTable::new(&[1, 16, 0, 81]), Rng::with_seed(1), [0.0_f64; 4]);
        (0..36_000).for_each(|_| drawn[noise.draw(&mut rng) as usize] += 1.0);
        for (drawn, expected) in drawn.into_iter().zip([1000.0, 8000.0, 0.0, 27_000.0_f64]) {
            assert!((drawn - expected).abs() <= 4.0 * expected.sqrt(), "{drawn} for {expected}");
        }
    }
}
