//! Affine maps with an activation, and the joining of columns.

use gemm::Parallelism;

use super::matrix::add_scaled;
use super::{Flow, Matrix, Tensor, View, vectorized};

/// A function applied to each number. None of them ever decreases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activation {
    Identity,
    Relu,
    /// Clamps to 0..=1. Where it is flat, a little of any gradient that leads back inside gets through, or
    /// a unit once silent would stay so.
    Ramp,
}

impl Activation {
    #[inline(always)]
    pub(super) fn apply(self, values: &mut [f32]) {
        match self {
            Self::Identity => {}
            Self::Relu => values.iter_mut().for_each(|value| *value = value.max(0.0)),
            Self::Ramp => values.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0)),
        }
    }

    /// Calls `work` with the gradient before the activation.
    pub(super) fn undo<const N: usize, T>(self, flow: Flow<'_, N>, work: impl FnOnce(View<'_>) -> T) -> T {
        const LEAK: f32 = 0.05;

        let gated = match self {
            Self::Identity => return work(flow.gradient),
            Self::Relu => gate(flow, |output, gradient| if output > 0.0 { gradient } else { 0.0 }),
            Self::Ramp => gate(flow, |output, gradient| match output {
                ..=0.0 => LEAK * gradient.min(0.0),
                1.0.. => LEAK * gradient.max(0.0),
                _ => gradient,
            }),
        };
        work(gated.view())
    }
}

fn gate<const N: usize>(flow: Flow<'_, N>, passed: impl Fn(f32, f32) -> f32 + Sync) -> Matrix {
    Matrix::by_chunks(flow.output.rows, flow.output.columns, |rows, gated| {
        let (outputs, gradients) = (flow.output.slice(rows.clone()).values, flow.gradient.slice(rows).values);
        vectorized(
            #[inline(always)]
            || {
                for ((gated, &output), &gradient) in gated.iter_mut().zip(outputs).zip(gradients) {
                    *gated = passed(output, gradient);
                }
            },
        )
    })
}

/// `activation(x weights + bias)`.
pub(crate) fn dense(x: &Tensor, weights: &Tensor, bias: &Tensor, activation: Activation) -> Tensor {
    let output = Matrix::by_chunks(x.rows(), weights.columns(), |rows, output| {
        output.chunks_exact_mut(bias.columns()).for_each(|row| row.copy_from_slice(bias.values()));
        add_product(output, Factor::plain(x.view().slice(rows)), Factor::plain(weights.view()));
        vectorized(
            #[inline(always)]
            || activation.apply(output),
        );
    });
    Tensor::record([x, weights, bias], output, move |flow| {
        activation.undo(flow, |gradient| dense_gradients(flow.inputs[0], flow.inputs[1], gradient))
    })
}

fn dense_gradients(x: View<'_>, weights: View<'_>, gradient: View<'_>) -> [Matrix; 3] {
    // Transposed once here, rather than by every chunk's product.
    let transposed = Matrix::by_rows(weights.columns, weights.rows, |column, row| {
        row.iter_mut()
            .zip(weights.values.chunks_exact(weights.columns))
            .for_each(|(to, from)| *to = from[column])
    });
    let by_x = Matrix::by_chunks(x.rows, x.columns, |rows, by_x| {
        add_product(by_x, Factor::plain(gradient.slice(rows)), Factor::plain(transposed.view()))
    });
    let by_weights = Matrix::by_summing(x.rows, (weights.rows, weights.columns), |rows, sum| {
        add_product(sum, Factor::transposed(x.slice(rows.clone())), Factor::plain(gradient.slice(rows)))
    });
    let by_bias = Matrix::by_summing(x.rows, (1, weights.columns), |rows, sum| {
        vectorized(
            #[inline(always)]
            || rows.for_each(|row| add_scaled(sum, 1.0, gradient.row(row))),
        )
    });
    [by_x, by_weights, by_bias]
}

/// A matrix or its transpose.
struct Factor<'a> {
    values: &'a [f32],
    shape: (usize, usize),
    /// From one row to the next, and from one column to the next.
    strides: (isize, isize),
}

impl<'a> Factor<'a> {
    fn plain(view: View<'a>) -> Self {
        Self { values: view.values, shape: (view.rows, view.columns), strides: (view.columns as isize, 1) }
    }

    fn transposed(view: View<'a>) -> Self {
        Self { values: view.values, shape: (view.columns, view.rows), strides: (1, view.columns as isize) }
    }
}

fn add_product(sum: &mut [f32], left: Factor<'_>, right: Factor<'_>) {
    let (rows, inner) = left.shape;
    let columns = right.shape.1;
    let lengths = (sum.len(), left.values.len(), right.values.len());
    assert!(right.shape.0 == inner && lengths == (rows * columns, rows * inner, inner * columns));
    if sum.is_empty() || inner == 0 {
        return;
    }
    // SAFETY: each matrix is dense in its slice, whose length was just checked against its shape, and
    // `sum` is borrowed mutably, so it overlaps neither factor.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            inner,
            sum.as_mut_ptr(),
            1,
            columns as isize,
            true,
            left.values.as_ptr(),
            left.strides.1,
            left.strides.0,
            right.values.as_ptr(),
            right.strides.1,
            right.strides.0,
            1.0,
            1.0,
            false,
            false,
            false,
            Parallelism::None,
        );
    }
}

/// The columns of one matrix, then those of another.
pub(crate) fn join(left: &Tensor, right: &Tensor) -> Tensor {
    let output = Matrix::by_rows(left.rows(), left.columns() + right.columns(), |row, joined| {
        joined[..left.columns()].copy_from_slice(left.row(row));
        joined[left.columns()..].copy_from_slice(right.row(row));
    });
    Tensor::record([left, right], output, |Flow { inputs: [left, right], gradient, .. }| {
        [(0, left.columns), (left.columns, right.columns)].map(|(first, columns)| {
            let copy = |row, part: &mut [f32]| part.copy_from_slice(&gradient.row(row)[first..][..columns]);
            Matrix::by_rows(gradient.rows, columns, copy)
        })
    })
}
