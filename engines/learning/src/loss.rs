//! Losses, and the probabilities that go with them.

use candle_core::Device;

use crate::Result;
use crate::tensor::{Matrix, Tensor, to_matrix};

pub(crate) fn log_softmax(scores: &Tensor) -> Result<Tensor> {
    let shifted = scores.broadcast_sub(&scores.detach().max_keepdim(1)?)?;
    Ok(shifted.broadcast_sub(&shifted.exp()?.sum_keepdim(1)?.log()?)?)
}

pub(crate) fn probabilities(scores: &Tensor) -> Result<Matrix> {
    to_matrix(&log_softmax(scores)?.exp()?)
}

/// The mean, over the rows of `scores`, of the negative log-probability of the row's class.
pub(crate) fn cross_entropy(scores: &Tensor, classes: impl Iterator<Item = u32>) -> Result<Tensor> {
    let classes = Tensor::from_iter(classes, &Device::Cpu)?.unsqueeze(1)?;
    Ok(log_softmax(scores)?.gather(&classes, 1)?.mean_all()?.neg()?)
}

/// The mean squared difference between a column and its targets.
pub(crate) fn squared_error(column: &Tensor, targets: impl Iterator<Item = f32>) -> Result<Tensor> {
    Ok((column - Tensor::from_iter(targets, &Device::Cpu)?.unsqueeze(1)?)?.sqr()?.mean_all()?)
}
