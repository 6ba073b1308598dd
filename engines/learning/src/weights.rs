//! A network's weights, and one pass over them.
//!
//! A network is a function of a [`Pass`]. It asks for its weights in the same order every time, so it needs no
//! other description, and its first pass creates them.

use std::borrow::Cow;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::tensor::{Activation, Dropout, Matrix, Tensor, dense, moments, normalize};
use crate::{Error, Result};

/// What a network has learned.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Weights {
    pub matrices: Vec<Matrix>,
    /// For each normalisation, the moments that inference uses.
    moments: Vec<Matrix>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Measure,
    Train { dropout: f32 },
    Infer,
}

/// Hands a network its weights.
pub(crate) struct Pass<'a> {
    weights: Cow<'a, Weights>,
    mode: Mode,
    random: Rng,
    /// The weights handed out so far.
    pub taken: Vec<Tensor>,
    normalized: usize,
}

impl Weights {
    fn pass(&self, mode: Mode, seed: u64) -> Pass<'_> {
        let random = Rng::with_seed(seed);
        Pass { weights: Cow::Borrowed(self), mode, random, taken: Vec::new(), normalized: 0 }
    }

    /// Runs a network to create the weights that it lacks, and to measure its moments for inference. That
    /// is more exact than a running average, which lags behind the weights.
    pub fn measure(
        &mut self,
        seed: u64,
        network: impl FnOnce(&mut Pass<'_>) -> Result<Tensor>,
    ) -> Result<()> {
        self.moments.clear();
        let mut pass = self.pass(Mode::Measure, seed);
        network(&mut pass)?;
        *self = pass.weights.into_owned();
        Ok(())
    }

    /// A pass that records a tape, and normalises by the moments of its own batch.
    pub fn training(&self, dropout: f32, seed: u64) -> Pass<'_> {
        self.pass(Mode::Train { dropout }, seed)
    }

    /// A pass in which a graph's result does not depend on the rest of its batch.
    pub fn inference(&self) -> Pass<'_> {
        self.pass(Mode::Infer, 0)
    }
}

/// The entry at `position`, if it has the shape that the network expects.
fn entry(matrices: &[Matrix], position: usize, rows: usize, columns: usize) -> Result<Matrix> {
    let matrix = matrices.get(position).filter(|matrix| matrix.has_shape(rows, columns));
    matrix.cloned().ok_or(Error::Damaged("its weights do not fit its settings"))
}

impl Pass<'_> {
    /// The next matrix of weights. A new one is filled by `initial`, which is given each position.
    pub fn weight(
        &mut self,
        rows: usize,
        columns: usize,
        mut initial: impl FnMut(&mut Rng, usize) -> f32,
    ) -> Result<Tensor> {
        if self.mode == Mode::Measure && self.taken.len() == self.weights.matrices.len() {
            let values = (0..rows * columns).map(|position| initial(&mut self.random, position)).collect();
            self.weights.to_mut().matrices.push(Matrix::new(rows, columns, values));
        }
        let matrix = entry(&self.weights.matrices, self.taken.len(), rows, columns)?;
        let is_training = matches!(self.mode, Mode::Train { .. });
        let tensor = if is_training { Tensor::weight(matrix) } else { Tensor::constant(matrix) };
        self.taken.push(tensor.clone());
        Ok(tensor)
    }

    /// Weights that start uniform between `-bound` and `bound`.
    pub fn uniform(&mut self, rows: usize, columns: usize, bound: f32) -> Result<Tensor> {
        self.weight(rows, columns, |random, _| bound * (2.0 * random.f32() - 1.0))
    }

    /// A fully connected layer of `width` units.
    pub fn dense(&mut self, x: &Tensor, width: usize, activation: Activation) -> Result<Tensor> {
        let inputs = x.columns();
        let bound = (inputs.max(1) as f32).sqrt().recip();
        let (weights, bias) = (self.uniform(inputs, width, bound)?, self.uniform(1, width, bound)?);
        Ok(dense(x, &weights, &bias, activation))
    }

    /// Drops nothing, except in training.
    pub fn dropout(&mut self) -> Dropout {
        let rate = if let Mode::Train { dropout } = self.mode { dropout } else { 0.0 };
        Dropout::new(rate, self.random.u32(..))
    }

    /// Adds to `skip` what is left of `x` after normalisation, ReLU and dropout.
    pub fn residual(&mut self, skip: &Tensor, x: &Tensor) -> Result<Tensor> {
        let width = x.columns();
        let affine = self.weight(2, width, |_, position| f32::from(position < width))?;
        let moments = match self.mode {
            Mode::Infer => entry(&self.weights.moments, self.normalized, 2, width)?,
            _ => moments(x.view()),
        };
        if self.mode == Mode::Measure {
            self.weights.to_mut().moments.push(moments.clone());
        }
        self.normalized += 1;
        Ok(normalize(x, &affine, skip, moments, self.dropout()))
    }
}
