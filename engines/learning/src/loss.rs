//! Losses, and the probabilities that go with them.

use crate::tensor::{Flow, Matrix, Tensor};

fn log_softmax(scores: &Tensor) -> Tensor {
    let output = Matrix::by_rows(scores.rows(), scores.columns(), |row, output| {
        let scores = scores.row(row);
        let highest = scores.iter().copied().fold(f32::MIN, f32::max);
        let total = scores.iter().map(|score| (score - highest).exp()).sum::<f32>().ln();
        output.iter_mut().zip(scores).for_each(|(output, score)| *output = score - highest - total);
    });
    Tensor::record([scores], output, |Flow { output, gradient, .. }| {
        [Matrix::by_rows(output.rows, output.columns, |row, by_scores| {
            let total: f32 = gradient.row(row).iter().sum();
            for ((by_score, output), gradient) in
                by_scores.iter_mut().zip(output.row(row)).zip(gradient.row(row))
            {
                *by_score = gradient - output.exp() * total;
            }
        })]
    })
}

/// The softmax of each row.
pub(crate) fn probabilities(scores: &Tensor) -> Tensor {
    log_softmax(scores).map(f32::exp, f32::exp)
}

/// The mean, over the rows of `scores`, of the negative log-probability of the row's class.
pub(crate) fn cross_entropy(scores: &Tensor, classes: impl Iterator<Item = u32>) -> Tensor {
    let mut signs = Matrix::zeros(scores.rows(), scores.columns());
    classes.enumerate().for_each(|(row, class)| signs.row_mut(row)[class as usize] = -1.0);
    log_softmax(scores).times(&Tensor::constant(signs)).row_sums().mean()
}

/// The mean squared difference between a column and its targets.
pub(crate) fn squared_error(column: &Tensor, targets: impl Iterator<Item = f32>) -> Tensor {
    column.add_scaled(-1.0, &Tensor::constant(Matrix::column(targets))).square().mean()
}
