//! The Adam optimiser (Kingma and Ba, 2015).

use fastrand::Rng;

use crate::tensor::{Matrix, Tensor, vectorized};
use crate::weights::{Pass, Weights};
use crate::{Error, Result};

const DECAYS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;
/// A loss this many times the first has diverged, though it may be finite.
const BLOW_UP: f32 = 1e4;

/// How weights are changed.
#[derive(Clone, Copy, Debug)]
pub struct Descent {
    /// The size of a step.
    pub learning_rate: f32,
    /// The factor of the weights that is added to their gradient.
    pub weight_decay: f32,
    /// The share of units that are dropped in training, below 1.
    pub dropout: f32,
}

pub(crate) struct Adam {
    pub descent: Descent,
    steps: usize,
    first_loss: Option<f32>,
    /// For each matrix, the running means of its gradient and of the square.
    means: Vec<[Vec<f32>; 2]>,
}

impl Adam {
    pub fn new(descent: Descent, weights: &Weights) -> Self {
        let zeros = |matrix: &Matrix| [(); 2].map(|()| vec![0.0; matrix.values().len()]);
        Self { descent, steps: 0, first_loss: None, means: weights.matrices.iter().map(zeros).collect() }
    }

    /// Takes one step down a loss, and returns the loss before it.
    pub fn step(
        &mut self,
        weights: &mut Weights,
        random: &mut Rng,
        loss: impl FnOnce(&mut Pass<'_>) -> Result<Tensor>,
    ) -> Result<f32> {
        self.steps += 1;
        let mut pass = weights.training(self.descent.dropout, random.u64(..));
        let loss = loss(&mut pass)?;
        let value = loss.scalar();
        self.check(value)?;

        let gradients = loss.backward();
        let taken = pass.taken;
        for (position, (matrix, tensor)) in weights.matrices.iter_mut().zip(&taken).enumerate() {
            if let Some(gradient) = gradients.get(tensor) {
                self.update(position, matrix.values_mut(), gradient.values());
            }
        }
        Ok(value)
    }

    /// Fails if a loss shows that training has diverged.
    pub fn check(&mut self, loss: f32) -> Result<()> {
        let limit = BLOW_UP * self.first_loss.get_or_insert(loss).max(1.0);
        if loss.is_finite() && loss <= limit { Ok(()) } else { Err(self.divergence(loss)) }
    }

    pub fn divergence(&self, loss: f32) -> Error {
        Error::Diverged { step: self.steps, loss }
    }

    fn update(&mut self, position: usize, weights: &mut [f32], gradients: &[f32]) {
        let Descent { learning_rate, weight_decay, .. } = self.descent;
        let [first, second] = DECAYS.map(|decay| (1.0 - decay.powf(self.steps as f32)).recip());
        let [means, squares] = &mut self.means[position];
        // Means that fade into subnormal numbers would slow every later step.
        let flush = |value: f32| if value.abs() < 1e-30 { 0.0 } else { value };
        vectorized(
            #[inline(always)]
            || {
                for (((weight, gradient), mean), square) in
                    weights.iter_mut().zip(gradients).zip(means).zip(squares)
                {
                    let gradient = gradient + weight_decay * *weight;
                    *mean = flush(DECAYS[0] * *mean + (1.0 - DECAYS[0]) * gradient);
                    *square = flush(DECAYS[1] * *square + (1.0 - DECAYS[1]) * gradient * gradient);
                    *weight = flush(
                        *weight - learning_rate * first * *mean / ((second * *square).sqrt() + EPSILON),
                    );
                }
            },
        );
    }
}
