//! Makes a dense symmetric matrix tridiagonal by reflections I - v v', a column at a time.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, Par};
use hassedb_graph::Interrupted;
use multiversion::multiversion;

use super::meter::Meter;
use crate::lanes::{LANES, Lanes};

/// The square of a length that changes no eigenvalue of a matrix of norm 1.
pub(super) const NEGLIGIBLE: f64 = 1e-60;
/// The reflections that are applied together, as products of matrices.
const BLOCK: usize = 64;

pub(super) struct Reduction {
    pub diagonal: Vec<f64>,
    /// The entry under each of the diagonal but its last.
    pub couplings: Vec<f64>,
    /// Under the diagonal, the v that cleared each column.
    reflections: Mat<f64>,
}

impl Reduction {
    /// Reads the lower triangle of a matrix whose norm is about 1.
    pub fn new(mut matrix: Mat<f64>, meter: &Meter) -> Result<Self, Interrupted> {
        let size = matrix.nrows();
        let (mut diagonal, mut couplings) = (Vec::new(), Vec::new());
        // The last reflection subtracts v w' + w v'. That waits for the pass that multiplies by the next.
        let [mut v, mut w, mut next, mut product] = [(); 4].map(|()| vec![0.0; size]);
        for column in 0..size {
            meter.reach(1.0 - (1.0 - column as f64 / size as f64).powi(3))?;
            let entries = matrix.col_as_slice_mut(column);
            (column..size).for_each(|row| entries[row] -= v[row] * w[column] + w[row] * v[column]);
            diagonal.push(entries[column]);
            let rest = column + 1;
            couplings.extend((rest < size).then(|| reflect(&mut entries[rest..])));
            next[rest..].copy_from_slice(&entries[rest..]);

            product.fill(0.0);
            for other in rest..size {
                let entries = &mut matrix.col_as_slice_mut(other)[other..];
                update_and_multiply(entries, [&v, &w, &next].map(|it| &it[other..]), &mut product[other..]);
            }
            let half = (rest..size).map(|row| next[row] * product[row]).sum::<f64>() / 2.0;
            (rest..size).for_each(|row| w[row] = product[row] - half * next[row]);
            std::mem::swap(&mut v, &mut next);
        }
        Ok(Self { diagonal, couplings, reflections: matrix })
    }

    /// Turns eigenvectors of the tridiagonal matrix into those of the original.
    pub fn undo(&self, mut vectors: MatMut<f64>, meter: &Meter) -> Result<(), Interrupted> {
        let size = self.diagonal.len();
        for first in (0..size - 1).step_by(BLOCK).rev() {
            let (height, width) = (size - first - 1, BLOCK.min(size - first - 1));
            meter.reach((height as f64 / size as f64).powi(2))?;
            let entry = |row, column| {
                if row >= column { self.reflections[(first + 1 + row, first + column)] } else { 0.0 }
            };
            let (block, rows) =
                (Mat::from_fn(height, width, entry), vectors.as_mut().subrows_mut(first + 1, height));
            // The block's reflections together are I - V T V', where T⁻¹ is V'V above a diagonal of ones.
            let mut shares = block.transpose() * &rows;
            (block.transpose() * &block).solve_unit_upper_triangular_in_place(&mut shares);
            matmul(rows, Accum::Add, &block, &shares, -1.0, Par::Seq);
        }
        Ok(())
    }
}

/// Replaces some entries by the v that reflects them onto the first, and returns what that becomes.
fn reflect(entries: &mut [f64]) -> f64 {
    let (first, square) = (entries[0], entries.iter().map(|entry| entry * entry).sum::<f64>());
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

/// For a column from its diagonal down: subtracts its part of v w' + w v', and adds its part of the product with `next`.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn update_and_multiply(entries: &mut [f64], vectors: [&[f64]; 3], product: &mut [f64]) {
    let [own_v, own_w, own_next] = vectors.map(|vector| vector[0]);
    let [v, w, next] = vectors;
    let (whole, mut across) = (entries.len() / LANES * LANES, Lanes::default());
    let groups = entries.as_chunks_mut().0.iter_mut().zip(product.as_chunks_mut().0);
    let inputs = v.as_chunks().0.iter().zip(w.as_chunks().0).zip(next.as_chunks().0);
    for ((entries, product), ((&v, &w), &next)) in groups.zip(inputs) {
        let updated = Lanes(*entries) - (Lanes(v) * own_w + Lanes(w) * own_v);
        (*entries, *product) = (updated.0, (Lanes(*product) + updated * own_next).0);
        across = across + updated * Lanes(next);
    }
    let mut across = across.sum();
    for row in whole..entries.len() {
        entries[row] -= v[row] * own_w + w[row] * own_v;
        product[row] += entries[row] * own_next;
        across += entries[row] * next[row];
    }
    product[0] += across - entries[0] * own_next;
}
