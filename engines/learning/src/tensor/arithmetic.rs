//! Operations on each number, sums, and changes of shape.

use std::iter::repeat_n;

use super::{Flow, Matrix, Tensor, View};

/// A matrix of the shape of `like`.
fn shaped(like: View<'_>, values: impl Iterator<Item = f32>) -> Matrix {
    Matrix::new(like.rows, like.columns, values.collect())
}

fn combine(left: View<'_>, right: View<'_>, each: impl Fn(f32, f32) -> f32) -> Matrix {
    shaped(left, left.values.iter().zip(right.values).map(|(&left, &right)| each(left, right)))
}

impl Tensor {
    /// Applies a function, whose derivative is `slope`, to each number.
    pub fn map(
        &self,
        function: impl Fn(f32) -> f32,
        slope: impl Fn(f32) -> f32 + Send + Sync + 'static,
    ) -> Self {
        let output = shaped(self.view(), self.values().iter().map(|&x| function(x)));
        Self::record([self], output, move |Flow { inputs: [x], gradient, .. }| {
            [combine(x, gradient, |x, gradient| slope(x) * gradient)]
        })
    }

    /// `scale x + shift`.
    pub fn affine(&self, scale: f32, shift: f32) -> Self {
        self.map(|x| scale * x + shift, move |_| scale)
    }

    pub fn relu(&self) -> Self {
        self.map(|x| x.max(0.0), |x| f32::from(x > 0.0))
    }

    pub fn square(&self) -> Self {
        self.map(|x| x * x, |x| 2.0 * x)
    }

    /// `ln(x + shift)`.
    pub fn logarithm(&self, shift: f32) -> Self {
        self.map(|x| (x + shift).ln(), move |x| (x + shift).recip())
    }

    /// `x + scale other`.
    pub fn add_scaled(&self, scale: f32, other: &Self) -> Self {
        let output = combine(self.view(), other.view(), |x, other| x + scale * other);
        Self::record([self, other], output, move |Flow { gradient, .. }| {
            [gradient.to_matrix(), shaped(gradient, gradient.values.iter().map(|each| scale * each))]
        })
    }

    pub fn add(&self, other: &Self) -> Self {
        self.add_scaled(1.0, other)
    }

    /// The product of the numbers at each position.
    pub fn times(&self, other: &Self) -> Self {
        let product = |left: View<'_>, right: View<'_>| combine(left, right, |left, right| left * right);
        Self::record([self, other], product(self.view(), other.view()), move |flow| {
            [product(flow.inputs[1], flow.gradient), product(flow.inputs[0], flow.gradient)]
        })
    }

    /// A column with the sum of each row.
    pub fn row_sums(&self) -> Self {
        let output = Matrix::new(self.rows(), 1, self.iter().map(|row| row.iter().sum()).collect());
        Self::record([self], output, |Flow { inputs: [x], gradient, .. }| {
            [shaped(x, gradient.values.iter().flat_map(|&gradient| repeat_n(gradient, x.columns)))]
        })
    }

    /// The sum of all numbers.
    pub fn sum(&self) -> Self {
        self.row_sums().reshape(1, self.rows()).row_sums()
    }

    /// The mean of all numbers.
    pub fn mean(&self) -> Self {
        self.sum().affine((self.values().len() as f32).recip(), 0.0)
    }

    /// The same numbers in the same order.
    pub fn reshape(&self, rows: usize, columns: usize) -> Self {
        let output = Matrix::new(rows, columns, self.values().to_vec());
        Self::record([self], output, |flow| [shaped(flow.inputs[0], flow.gradient.values.iter().copied())])
    }

    /// The rows of this matrix, then those of another.
    pub fn stack(&self, below: &Self) -> Self {
        let mut output = self.view().to_matrix();
        output.append(below);
        Self::record([self, below], output, |Flow { inputs: [above, _], gradient, .. }| {
            [0..above.rows, above.rows..gradient.rows].map(|rows| gradient.slice(rows).to_matrix())
        })
    }
}
