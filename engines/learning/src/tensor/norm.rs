//! The end of every layer, in one pass: batch normalisation, ReLU, dropout and the skip connection.

use super::{Flow, Matrix, Tensor, View, vectorized};

const EPSILON: f32 = 1e-5;

/// `value` or 0, by a mask: a branch would keep a loop from being vectorised.
#[inline(always)]
fn kept_if(condition: bool, value: f32) -> f32 {
    f32::from_bits(value.to_bits() & u32::from(condition).wrapping_neg())
}

/// Zeroes numbers at random and scales up the rest. A hash of the position decides, so no mask is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dropout {
    seed: u32,
    threshold: u32,
    scale: f32,
}

impl Dropout {
    pub fn new(rate: f32, seed: u32) -> Self {
        Self { seed, threshold: (f64::from(rate) * f64::from(u32::MAX)) as u32, scale: (1.0 - rate).recip() }
    }

    #[inline(always)]
    pub fn factor(self, position: usize) -> f32 {
        let hash = (position as u32 ^ self.seed).wrapping_mul(0x9E37_79B1);
        let hash = (hash ^ hash >> 15).wrapping_mul(0x85EB_CA6B);
        kept_if((hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35) >= self.threshold, self.scale)
    }

    pub fn apply(self, x: &Tensor) -> Tensor {
        let (rows, columns) = (x.rows(), x.columns());
        let factors = (0..rows * columns).map(|position| self.factor(position)).collect();
        x.times(&Tensor::constant(Matrix::new(rows, columns, factors)))
    }
}

/// Two rows: the mean of each column, and the inverse of its standard deviation.
pub(crate) fn moments(x: View<'_>) -> Matrix {
    if x.rows == 0 {
        return Matrix::zeros(2, x.columns);
    }
    // Summed as differences from the first row, so that a small spread about a large mean survives.
    let origin = x.row(0);
    let mut moments = sum_pairs(
        x,
        #[inline(always)]
        |row, sums, squares| {
            for (((sum, square), value), origin) in sums.iter_mut().zip(squares).zip(x.row(row)).zip(origin) {
                *sum += value - origin;
                *square += (value - origin) * (value - origin);
            }
        },
    );
    let (means, scales) = moments.values_mut().split_at_mut(x.columns);
    for ((mean, scale), origin) in means.iter_mut().zip(scales).zip(origin) {
        let shift = *mean / x.rows as f32;
        let variance = (*scale / x.rows as f32 - shift * shift).max(0.0);
        *mean = origin + shift;
        *scale = (variance + EPSILON).sqrt().recip();
    }
    moments
}

/// Two rows as wide as `x`, to which `add` adds for each row of `x`.
fn sum_pairs(x: View<'_>, add: impl Fn(usize, &mut [f32], &mut [f32]) + Sync) -> Matrix {
    Matrix::by_summing(x.rows, (2, x.columns), |rows, sums| {
        let (first, second) = sums.split_at_mut(x.columns);
        vectorized(
            #[inline(always)]
            || {
                for row in rows {
                    add(row, first, second);
                }
            },
        )
    })
}

/// The numbers of one normalisation, a slice of each for all the columns.
#[derive(Clone, Copy)]
struct Columns<'a> {
    mean: &'a [f32],
    scale: &'a [f32],
    gain: &'a [f32],
    shift: &'a [f32],
}

impl<'a> Columns<'a> {
    /// All four are cut to one length, which spares the loops their bounds checks.
    #[inline(always)]
    fn new(moments: &'a Matrix, affine: View<'a>, width: usize) -> Self {
        let [mean, scale, gain, shift] = [moments.row(0), moments.row(1), affine.row(0), affine.row(1)];
        Self { mean: &mean[..width], scale: &scale[..width], gain: &gain[..width], shift: &shift[..width] }
    }

    /// A value standardised, and then scaled and shifted.
    #[inline(always)]
    fn transform(self, column: usize, value: f32) -> (f32, f32) {
        let standard = (value - self.mean[column]) * self.scale[column];
        (standard, standard * self.gain[column] + self.shift[column])
    }

    /// A value standardised, and the gradient before the ReLU, given that after it.
    #[inline(always)]
    fn undo(self, column: usize, value: f32, gradient: f32) -> (f32, f32) {
        let (standard, active) = self.transform(column, value);
        (standard, kept_if(active > 0.0, gradient))
    }
}

/// `skip + dropout(relu(gain * standardised x + shift))`, where `affine` holds the gains and the shifts.
/// The derivative takes `moments` to be those of `x`.
pub(crate) fn normalize(
    x: &Tensor,
    affine: &Tensor,
    skip: &Tensor,
    moments: Matrix,
    dropout: Dropout,
) -> Tensor {
    let inputs = [x, affine, skip];
    let [x, affine, skip] = inputs.map(|input| input.view());
    let output = Matrix::by_rows(
        x.rows,
        x.columns,
        #[inline(always)]
        |row, output| {
            let (width, dropout) = (output.len(), dropout);
            let columns = Columns::new(&moments, affine, width);
            let (x, skip) = (&x.row(row)[..width], &skip.row(row)[..width]);
            for column in 0..width {
                let active = columns.transform(column, x[column]).1.max(0.0);
                output[column] = skip[column] + active * dropout.factor(row * width + column);
            }
        },
    );
    Tensor::record(inputs, output, move |flow| gradients(flow, &moments, dropout))
}

fn gradients(flow: Flow<'_, 3>, moments: &Matrix, dropout: Dropout) -> [Matrix; 3] {
    let Flow { inputs: [x, affine, _], gradient, .. } = flow;
    let by_affine = sum_pairs(
        x,
        #[inline(always)]
        |row, by_gain, by_shift| {
            let (width, dropout) = (by_gain.len(), dropout);
            let columns = Columns::new(moments, affine, width);
            let x = &x.row(row)[..width];
            let gradient = &gradient.row(row)[..width];
            let by_shift = &mut by_shift[..width];
            for column in 0..width {
                let (standard, inner) =
                    columns.undo(column, x[column], gradient[column] * dropout.factor(row * width + column));
                by_gain[column] += inner * standard;
                by_shift[column] += inner;
            }
        },
    );
    let share = (x.rows as f32).recip();
    let by_x = Matrix::by_rows(
        x.rows,
        x.columns,
        #[inline(always)]
        |row, by_x| {
            let width = by_x.len();
            let (dropout, share) = (dropout, share);
            let columns = Columns::new(moments, affine, width);
            let (x, gradient) = (&x.row(row)[..width], &gradient.row(row)[..width]);
            let (by_gain, by_shift) = (&by_affine.row(0)[..width], &by_affine.row(1)[..width]);
            for column in 0..width {
                let (standard, inner) =
                    columns.undo(column, x[column], gradient[column] * dropout.factor(row * width + column));
                let through_moments = share * (by_shift[column] + standard * by_gain[column]);
                by_x[column] = columns.gain[column] * columns.scale[column] * (inner - through_moments);
            }
        },
    );
    [by_x, by_affine, gradient.to_matrix()]
}
