//! Makes a dense symmetric matrix tridiagonal by reflections I - v v', a column at a time.

use std::array::from_fn;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, Par};
use hassedb_graph::Interrupted;
use multiversion::multiversion;

use super::meter::Meter;
use crate::lanes::{FROM_LANE, LANES, Lanes, dots, flat, flat_mut};

/// The square of a length that changes no eigenvalue of a matrix of norm 1.
pub(super) const NEGLIGIBLE: f64 = 1e-60;
/// The reflections that are applied together, as products of matrices.
const BLOCK: usize = 64;
/// Vectors with up to this many entries in all are too few to repay that.
const FEW_ENTRIES: usize = if cfg!(test) { 100 } else { 4096 };
/// The columns that lie side by side in memory, and share one pass over the vectors.
const STRIP: usize = 4;

pub(super) struct Reduction {
    pub diagonal: Vec<f64>,
    /// The entry under each of the diagonal but its last.
    pub subdiagonal: Vec<f64>,
    /// Under the diagonal, the v that cleared each column.
    reflections: Mat<f64>,
}

impl Reduction {
    /// Reads the lower triangle of a matrix whose norm is about 1.
    pub fn new(mut matrix: Mat<f64>, meter: &Meter) -> Result<Self, Interrupted> {
        let size = matrix.nrows();
        let zeros = || vec![Lanes::default(); size.div_ceil(LANES)];
        let entry =
            |row: usize, column: usize| if row < size && row >= column { matrix[(row, column)] } else { 0.0 };
        let strip = |first: usize| {
            let tile = |top: usize| from_fn(|column| Lanes(from_fn(|row| entry(top + row, first + column))));
            (first / LANES * LANES..size).step_by(LANES).map(tile).collect()
        };
        let mut strips: Vec<Vec<[Lanes; STRIP]>> = (0..size).step_by(STRIP).map(strip).collect();
        let (mut diagonal, mut subdiagonal) = (Vec::new(), Vec::new());
        // The last reflection subtracts v w' + w v'. That waits for the pass that multiplies by the next.
        let [mut v, mut w] = [zeros(), zeros()];
        for column in 0..size {
            meter.reach(1.0 - (1.0 - column as f64 / size as f64).powi(3))?;
            let (mut next, mut product) = (zeros(), zeros());
            let rest = column + 1;
            let (own_v, own_w) = (flat(&v)[column], flat(&w)[column]);
            for (group, tile) in (column / LANES..).zip(&strips[column / STRIP]) {
                next[group] = tile[column % STRIP] - (v[group] * own_w + w[group] * own_v);
            }
            let entries = &mut flat_mut(&mut next)[..size];
            diagonal.push(entries[column]);
            entries[..rest].fill(0.0);
            if rest < size {
                subdiagonal.push(reflect(&mut entries[rest..]));
            }
            matrix.col_as_slice_mut(column).copy_from_slice(entries);

            // To and fro, so that each pass begins with what the last one left in the cache.
            for (up, down) in (rest / STRIP..strips.len()).zip((0..strips.len()).rev()) {
                let strip = if column % 2 == 0 { up } else { down };
                update_and_multiply(&mut strips[strip], strip * STRIP, &v, &w, &next, &mut product);
            }
            let half = dots(&next, &product).sum() / 2.0;
            w = product.iter().zip(&next).map(|(&product, &next)| product - next * half).collect();
            v = next;
        }
        Ok(Self { diagonal, subdiagonal, reflections: matrix })
    }

    /// Turns eigenvectors of the tridiagonal matrix into those of the original.
    pub fn undo(&self, mut vectors: MatMut<f64>, meter: &Meter) -> Result<(), Interrupted> {
        let size = self.diagonal.len();
        if size * vectors.ncols() <= FEW_ENTRIES {
            self.undo_singly(vectors);
            return Ok(());
        }
        for first in (0..size - 1).step_by(BLOCK).rev() {
            let height = size - first - 1;
            let width = BLOCK.min(size - first - 1);
            meter.reach((height as f64 / size as f64).powi(2))?;
            let entry = |row: usize, column: usize| {
                if row >= column { self.reflections[(first + 1 + row, first + column)] } else { 0.0 }
            };
            let block = Mat::from_fn(height, width, entry);
            let rows = vectors.as_mut().subrows_mut(first + 1, height);
            // The block's reflections together are I - V T V', where T⁻¹ is V'V above a diagonal of ones.
            let mut shares = block.transpose() * &rows;
            (block.transpose() * &block).solve_unit_upper_triangular_in_place(&mut shares);
            matmul(rows, Accum::Add, &block, &shares, -1.0, Par::Seq);
        }
        Ok(())
    }

    /// The same for [`LANES`] vectors side by side, a reflection at a time.
    fn undo_singly(&self, mut vectors: MatMut<f64>) {
        let (size, count) = vectors.shape();
        for first in (0..count).step_by(LANES) {
            let width = LANES.min(count - first);
            let row =
                |row| Lanes(from_fn(|lane| if lane < width { vectors[(row, first + lane)] } else { 0.0 }));
            let mut rows: Vec<_> = (0..size).map(row).collect();
            reflect_rows(&self.reflections, &mut rows);
            for (row, entries) in rows.iter().enumerate() {
                (0..width).for_each(|lane| vectors[(row, first + lane)] = entries.0[lane]);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn reflect_rows(reflections: &Mat<f64>, rows: &mut [Lanes]) {
    for column in (0..rows.len() - 1).rev() {
        let v = &reflections.col_as_slice(column)[column + 1..];
        let rows = &mut rows[column + 1..];
        let mut along = Lanes::default();
        for (&row, &v) in rows.iter().zip(v) {
            along = along + row * v;
        }
        for (row, &v) in rows.iter_mut().zip(v) {
            *row = *row - along * v;
        }
    }
}

/// Replaces some entries by the v that reflects them onto the first, and returns what that becomes.
fn reflect(entries: &mut [f64]) -> f64 {
    let first = entries[0];
    let square = entries.iter().map(|entry| entry * entry).sum::<f64>();
    if square < NEGLIGIBLE {
        entries.fill(0.0);
        return 0.0;
    }
    let norm = square.sqrt().copysign(first);
    entries[0] += norm;
    let factor = (square + first * norm).sqrt().recip();
    entries.iter_mut().for_each(|entry| *entry *= factor);
    -norm
}

/// For the columns from `first` on, from the diagonal down: subtracts their part of v w' + w v', and adds their part of
/// the product with `next`. That is 0 for the columns that are done, so whatever they hold does no harm.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn update_and_multiply(
    strip: &mut [[Lanes; STRIP]],
    first: usize,
    v: &[Lanes],
    w: &[Lanes],
    next: &[Lanes],
    product: &mut [Lanes],
) {
    let (top, lane) = (first / LANES, first % LANES);
    let [own_v, own_w, own_next] =
        [v, w, next].map(|vector| from_fn::<_, STRIP, _>(|column| vector[top].0[lane + column]));
    let mut across = [Lanes::default(); STRIP];
    for (column, entries) in strip[0].iter_mut().enumerate() {
        *entries = *entries - (v[top] * own_w[column] + w[top] * own_v[column]) * FROM_LANE[lane + column];
        product[top] = product[top] + *entries * own_next[column];
        across[column] = *entries * next[top] * FROM_LANE[lane + column + 1];
    }
    let inputs = v[top + 1..].iter().zip(&w[top + 1..]).zip(&next[top + 1..]);
    for ((tile, product), ((&v, &w), &next)) in strip[1..].iter_mut().zip(&mut product[top + 1..]).zip(inputs)
    {
        for (column, entries) in tile.iter_mut().enumerate() {
            *entries = *entries - (v * own_w[column] + w * own_v[column]);
            *product = *product + *entries * own_next[column];
            across[column] = across[column] + *entries * next;
        }
    }
    product[top].0[lane..].iter_mut().zip(across).for_each(|(product, across)| *product += across.sum());
}
