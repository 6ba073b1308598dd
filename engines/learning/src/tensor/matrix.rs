//! Dense matrices, and the loops over their rows that every kernel is made of.
//!
//! Rows are shared among threads in chunks of a fixed size, and partial sums are added in order, so no
//! result depends on the number of threads.

use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const CHUNK_ROWS: usize = 256;

/// Numbers, row after row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f32>,
}

/// A borrowed [`Matrix`].
#[derive(Clone, Copy, Default)]
pub(crate) struct View<'a> {
    pub rows: usize,
    pub columns: usize,
    pub values: &'a [f32],
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.columns..][..self.columns]
    }

    pub fn slice(self, rows: Range<usize>) -> Self {
        let values = &self.values[rows.start * self.columns..rows.end * self.columns];
        Self { rows: rows.len(), columns: self.columns, values }
    }

    pub fn to_matrix(self) -> Matrix {
        Matrix::new(self.rows, self.columns, self.values.to_vec())
    }
}

impl Matrix {
    /// From its numbers, row after row.
    ///
    /// # Panics
    /// If there are not `rows * columns` of them.
    pub fn new(rows: usize, columns: usize, values: Vec<f32>) -> Self {
        assert_eq!(rows * columns, values.len(), "a matrix has a number for each row and column");
        Self { rows, columns, values }
    }

    /// All zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self::new(rows, columns, vec![0.0; rows * columns])
    }

    pub(crate) fn column(values: impl Iterator<Item = f32>) -> Self {
        let values: Vec<_> = values.collect();
        Self::new(values.len(), 1, values)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        self.view().row(row)
    }

    /// Every row, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f32]> + Clone {
        (0..self.rows).map(|row| self.row(row))
    }

    /// One row, to change.
    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    pub(crate) fn values(&self) -> &[f32] {
        &self.values
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f32] {
        &mut self.values
    }

    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_> {
        View { rows: self.rows, columns: self.columns, values: &self.values }
    }

    /// Whether it has this shape, and as many numbers; a decoded one may not.
    pub(crate) fn has_shape(&self, rows: usize, columns: usize) -> bool {
        (self.rows, self.columns) == (rows, columns) && rows.checked_mul(columns) == Some(self.values.len())
    }

    /// Appends the rows of a matrix that is as wide, unless this one has no rows.
    pub(crate) fn append(&mut self, other: &Self) {
        self.rows += other.rows;
        self.columns = other.columns;
        self.values.extend_from_slice(&other.values);
    }

    /// Lets `fill` write each chunk of rows, which starts as zeros.
    pub(crate) fn by_chunks(
        rows: usize,
        columns: usize,
        fill: impl Fn(Range<usize>, &mut [f32]) + Sync,
    ) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        if rows <= CHUNK_ROWS || columns == 0 {
            fill(0..rows, &mut matrix.values);
        } else {
            let chunks = matrix.values.par_chunks_mut(CHUNK_ROWS * columns).enumerate();
            chunks.for_each(|(chunk, values)| fill(chunk_rows(chunk, rows), values));
        }
        matrix
    }

    /// Lets `fill` write each row, which starts as zeros. See [`vectorized`].
    pub(crate) fn by_rows(rows: usize, columns: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Self {
        Self::by_chunks(rows, columns, |rows, values| {
            vectorized(
                #[inline(always)]
                || {
                    for (row, values) in rows.zip(values.chunks_exact_mut(columns.max(1))) {
                        fill(row, values);
                    }
                },
            )
        })
    }

    /// The sum of what `add` adds to a matrix of zeros for each chunk of `terms` rows.
    pub(crate) fn by_summing(
        terms: usize,
        (rows, columns): (usize, usize),
        add: impl Fn(Range<usize>, &mut [f32]) + Sync,
    ) -> Self {
        /// Long sums are cut into at most this many parts, to bound their memory.
        const MAX_PARTS: usize = 32;

        let share = terms.div_ceil(MAX_PARTS).max(CHUNK_ROWS);
        let part = |part: usize| {
            let mut sum = Self::zeros(rows, columns);
            add(part * share..terms.min((part + 1) * share), &mut sum.values);
            sum
        };
        if terms <= share {
            return part(0);
        }
        let mut parts: Vec<_> = (0..terms.div_ceil(share)).into_par_iter().map(part).collect();
        let mut sum = parts.swap_remove(0);
        vectorized(
            #[inline(always)]
            || parts.iter().for_each(|part| add_scaled(&mut sum.values, 1.0, &part.values)),
        );
        sum
    }
}

fn chunk_rows(chunk: usize, rows: usize) -> Range<usize> {
    chunk * CHUNK_ROWS..rows.min((chunk + 1) * CHUNK_ROWS)
}

/// Runs `work` with the widest vectors that the processor has, provided that it is always inlined.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
pub(crate) fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[inline(always)]
pub(crate) fn add_scaled(sum: &mut [f32], scale: f32, terms: &[f32]) {
    for (sum, term) in sum.iter_mut().zip(terms) {
        *sum += scale * term;
    }
}

/// Summed in lanes, which the compiler can keep in vectors.
#[inline(always)]
pub(crate) fn sum_over_pairs(left: &[f32], right: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [0.0; 8];
    let mut add = |left: &[f32], right: &[f32]| {
        lanes.iter_mut().zip(left).zip(right).for_each(|((lane, &left), &right)| *lane += term(left, right))
    };
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    left.iter().zip(right).for_each(|(left, right)| add(left, right));
    add(left_rest, right_rest);
    lanes.iter().sum()
}
