//! Constant sparse matrices: aggregation over neighbours, pooling, and the look-up of labels.

use std::ops::Range;
use std::sync::Arc;

use hassedb_graph::Csr;

use super::matrix::add_scaled;
use super::{Activation, Matrix, Tensor, View, vectorized};

/// The columns whose sums are kept in registers.
const BLOCK: usize = 32;

/// For each row, its columns and their values.
#[derive(Clone, Debug)]
pub(crate) struct Sparse {
    columns: usize,
    entries: Csr<(u32, f32)>,
    /// Whether it is known to equal its transpose.
    is_symmetric: bool,
}

impl Sparse {
    /// With no rows yet.
    pub fn new(columns: usize) -> Self {
        Self { columns, entries: Csr::default(), is_symmetric: false }
    }

    pub fn from_rows<R: IntoIterator<Item = (u32, f32)>>(
        columns: usize,
        rows: impl IntoIterator<Item = R>,
    ) -> Self {
        let mut matrix = Self::new(columns);
        rows.into_iter().for_each(|row| matrix.push(row));
        matrix
    }

    /// A row for each run of columns, holding `value(length)` throughout the run.
    pub fn pooling(lengths: impl IntoIterator<Item = usize>, value: impl Fn(f32) -> f32) -> Self {
        let mut matrix = Self::new(0);
        for length in lengths {
            let first = matrix.columns;
            let value = value(length as f32);
            matrix.columns += length;
            matrix.push((first..first + length).map(|column| (column as u32, value)));
        }
        matrix
    }

    /// Some matrices along the diagonal of one.
    pub fn diagonal<'a>(blocks: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut matrix = Self::new(0).symmetric();
        for block in blocks {
            let first_column = matrix.columns as u32;
            for row in block.entries.rows() {
                matrix.push(row.iter().map(|&(column, value)| (first_column + column, value)));
            }
            matrix.columns += block.columns;
            matrix.is_symmetric &= block.is_symmetric;
        }
        matrix
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = (u32, f32)>) {
        self.entries.push(row);
    }

    /// Appends the rows of a matrix that is as wide.
    pub fn append(&mut self, other: &Self) {
        other.entries.rows().for_each(|row| self.push(row.iter().copied()));
    }

    /// Promises that it equals its transpose, so that its gradient is a parallel product too.
    pub fn symmetric(self) -> Self {
        Self { is_symmetric: true, ..self }
    }

    pub fn rows(&self) -> usize {
        self.entries.row_count()
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The positions of a row's entries among all.
    #[inline(always)]
    pub(super) fn span(&self, row: usize) -> Range<usize> {
        self.entries.span(row)
    }

    pub fn entry_count(&self) -> usize {
        self.entries.items().len()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[(u32, f32)] {
        &self.entries[row]
    }

    /// The same entries, each with the value that `change` makes of its position and value.
    pub fn map(&self, change: impl Fn(usize, f32) -> f32) -> Self {
        let mut entries = self.entries.clone();
        entries.items_mut().iter_mut().enumerate().for_each(|(at, (_, value))| *value = change(at, *value));
        Self { entries, ..Self::new(self.columns) }
    }

    /// The transpose of its pattern, each row holding `value(length of the row)`.
    pub fn transposed(&self, value: impl Fn(f32) -> f32) -> Self {
        let mut lengths = vec![0; self.columns];
        self.entries.items().iter().for_each(|&(column, _)| lengths[column as usize] += 1);
        let values: Vec<_> = lengths.iter().map(|&length| value(length as f32)).collect();
        let rows = (0..).zip(self.entries.rows());
        let cells = rows.flat_map(|(row, entries)| entries.iter().map(move |entry| (row, entry.0 as usize)));
        let entries = cells.map(|(row, column)| (column, (row, values[column])));
        Self { entries: Csr::with_lengths(lengths.into_iter(), entries), ..Self::new(self.rows()) }
    }

    fn times(&self, x: View<'_>, activation: Activation) -> Matrix {
        Matrix::by_rows(
            self.rows(),
            x.columns,
            #[inline(always)]
            |row, sum| {
                let (blocks, rest) = sum.as_chunks_mut::<BLOCK>();
                for (first, block) in (0..).step_by(BLOCK).zip(blocks.iter_mut()) {
                    let mut sum = [0.0; BLOCK];
                    for &(column, value) in self.row(row) {
                        add_scaled(&mut sum, value, &x.row(column as usize)[first..first + BLOCK]);
                    }
                    *block = sum;
                }
                for &(column, value) in if rest.is_empty() { &[] } else { self.row(row) } {
                    add_scaled(rest, value, &x.row(column as usize)[BLOCK * blocks.len()..]);
                }
                activation.apply(sum);
            },
        )
    }

    fn transpose_times(&self, x: View<'_>) -> Matrix {
        if self.is_symmetric {
            return self.times(x, Activation::Identity);
        }
        let mut sums = Matrix::zeros(self.columns, x.columns);
        vectorized(
            #[inline(always)]
            || {
                for row in 0..self.rows() {
                    for &(column, value) in self.row(row) {
                        add_scaled(sums.row_mut(column as usize), value, x.row(row));
                    }
                }
            },
        );
        sums
    }
}

/// `activation(matrix x)`.
pub(crate) fn multiply(matrix: &Arc<Sparse>, x: &Tensor, activation: Activation) -> Tensor {
    let output = matrix.times(x.view(), activation);
    let matrix = matrix.clone();
    Tensor::record([x], output, move |flow| {
        [activation.undo(flow, |gradient| matrix.transpose_times(gradient))]
    })
}

/// `map(x)`, for a linear map that is its own transpose.
pub(crate) fn symmetric_map(x: &Tensor, map: impl Fn(View<'_>) -> Matrix + Send + Sync + 'static) -> Tensor {
    Tensor::record([x], map(x.view()), move |flow| [map(flow.gradient)])
}
