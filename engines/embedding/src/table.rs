//! Vectors of one length, side by side, each padded with zeros to whole cache lines.

use std::hint::black_box;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The most numbers in a vector.
pub const MAX_DIMENSIONS: usize = 4096;
pub(crate) const MAX_NUMBERS: usize = 1 << 30;
const LANES: usize = 16;

/// A cache line of a vector.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[repr(align(64))]
pub(crate) struct Line([f32; LANES]);

impl Line {
    #[inline(always)]
    pub fn plus(self, factor: f32, other: &Self) -> Self {
        // This emits nothing, but keeps each line one vector: the compiler would gather across lines.
        black_box(());
        Self(std::array::from_fn(|lane| self.0[lane] + factor * other.0[lane]))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Table {
    dimensions: usize,
    lines: Vec<Line>,
}

impl Table {
    pub fn zeros(rows: usize, dimensions: usize) -> Result<Self> {
        let numbers = rows.saturating_mul(dimensions.next_multiple_of(LANES));
        if numbers > MAX_NUMBERS {
            return Err(Error::TooManyNumbers(numbers));
        }
        Ok(Self { dimensions, lines: vec![Line::default(); numbers / LANES] })
    }

    /// Small numbers, to break the symmetry between dimensions.
    pub fn random(rows: usize, dimensions: usize, rng: &mut Rng) -> Result<Self> {
        let mut table = Self::zeros(rows, dimensions)?;
        for row in 0..rows {
            let numbers = table.row_mut(row).iter_mut().flat_map(|line| &mut line.0).take(dimensions);
            numbers.for_each(|number| *number = (2.0 * rng.f32() - 1.0) / dimensions as f32);
        }
        Ok(table)
    }

    pub fn padded_dimensions(&self) -> usize {
        self.width() * LANES
    }

    /// The lines in a row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.dimensions.div_ceil(LANES)
    }

    pub fn is_finite(&self) -> bool {
        self.lines.iter().flat_map(|line| line.0).all(f32::is_finite)
    }

    /// Whether a decoded table has this shape, and finite numbers.
    pub fn is_valid(&self, rows: usize, dimensions: usize) -> bool {
        let has_shape = || self.dimensions == dimensions && self.lines.len() == rows * self.width();
        (1..=2 * MAX_DIMENSIONS).contains(&dimensions) && has_shape() && self.is_finite()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[Line] {
        &self.lines[row * self.width()..][..self.width()]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: usize) -> &mut [Line] {
        let width = self.width();
        &mut self.lines[row * width..][..width]
    }

    /// All rows, one after another.
    #[inline(always)]
    pub fn lines_mut(&mut self) -> &mut [Line] {
        &mut self.lines
    }

    pub fn vector(&self, row: usize) -> impl Iterator<Item = f64> {
        self.row(row).iter().flat_map(|line| line.0).take(self.dimensions).map(f64::from)
    }
}

/// The terms are added in one fixed order, so that any vector instructions give the same sum.
#[inline(always)]
pub(crate) fn dot(a: &[Line], b: &[Line]) -> f32 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a.0[lane] * b.0[lane]);
    }
    // Through memory, or the compiler narrows all the sums before to the width of the last additions.
    let sums = black_box(sums);
    let quarter: [f32; 4] = black_box(std::array::from_fn(|lane| {
        (sums[lane] + sums[lane + 8]) + (sums[lane + 4] + sums[lane + 12])
    }));
    (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])
}

#[inline(always)]
pub(crate) fn add_scaled(sum: &mut [Line], factor: f32, vector: &[Line]) {
    for (sum, line) in sum.iter_mut().zip(vector) {
        *sum = sum.plus(factor, line);
    }
}
