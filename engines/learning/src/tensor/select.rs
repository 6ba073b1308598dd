//! Numbers picked out of matrices. The gradient flows to whichever were picked.

use std::ops::Range;

use super::{Flow, Matrix, Tensor};

/// The sum of a number of each of two matrices, or a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pick {
    pub value: f32,
    /// A position in each matrix, or [`Self::NONE`].
    pub sources: [u32; 2],
}

impl Pick {
    pub const NONE: u32 = u32::MAX;

    pub const fn constant(value: f32) -> Self {
        Self { value, sources: [Self::NONE; 2] }
    }
}

/// The matrix of the picks of all the pieces, in order.
pub(crate) fn select(sources: [&Tensor; 2], columns: usize, pieces: Vec<Vec<Pick>>) -> Tensor {
    let mut values = Vec::with_capacity(pieces.iter().map(Vec::len).sum());
    pieces.iter().for_each(|piece| values.extend(piece.iter().map(|pick| pick.value)));
    let output = Matrix::new(values.len() / columns, columns, values);
    Tensor::record(sources, output, move |Flow { inputs, gradient, .. }| {
        let mut sums = inputs.map(|input| Matrix::zeros(input.rows, input.columns));
        let mut gradients = gradient.values.iter();
        for piece in &pieces {
            for (pick, gradient) in piece.iter().zip(&mut gradients) {
                for (sum, source) in sums.iter_mut().zip(pick.sources) {
                    if let Some(sum) = sum.values_mut().get_mut(source as usize) {
                        *sum += gradient;
                    }
                }
            }
        }
        sums
    })
}

/// For each run of rows, the largest number of each column; zeros for an empty run.
pub(crate) fn column_maxima(x: &Tensor, lengths: &[usize]) -> Tensor {
    let columns = x.columns();
    let largest = |rows: Range<usize>| {
        let mut picks = vec![Pick::constant(0.0); columns];
        for row in rows.clone() {
            for (column, (pick, &value)) in picks.iter_mut().zip(x.row(row)).enumerate() {
                if row == rows.start || value > pick.value {
                    *pick = Pick { value, sources: [(row * columns + column) as u32, Pick::NONE] };
                }
            }
        }
        picks
    };
    let pieces = runs(lengths.iter().copied()).map(largest).collect();
    select([x, &Tensor::constant(Matrix::default())], columns, pieces)
}

/// Consecutive ranges of these lengths, from 0.
pub(crate) fn runs(lengths: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Range<usize>> {
    lengths.into_iter().scan(0, |end, length| {
        *end += length;
        Some(*end - length..*end)
    })
}
