//! Eigenvectors of a tridiagonal matrix by divide and conquer (Cuppen, 1981; Gu and Eisenstat, 1995).
//!
//! The matrix is two halves and a term of rank one. In the halves' eigenvectors it is D + z z', whose eigenvalues
//! are the roots x of 1 + Σ z² / (d - x), one between each two poles d.

use faer::Mat;
use multiversion::multiversion;

use super::implicit_ql::{self, ascending};
use super::meter::Meter;
use crate::Result;
use crate::lanes::{LANES, Lanes};

const LEAF_ROWS: usize = if cfg!(test) { 5 } else { 96 };
/// The eigenvectors that are made between two looks at the meter.
const PANEL: usize = if cfg!(test) { 8 } else { 512 };
/// What changes no eigenvalue of a matrix of norm 1 by more than rounding does.
const TOLERANCE: f64 = 8.0 * f64::EPSILON;

/// The eigenvalues, smallest first, and eigenvectors of a matrix whose norm is about 1. It takes a `share` of the
/// meter, from `start` on.
pub(super) fn solve(
    diagonal: &mut [f64],
    subdiagonal: &[f64],
    [start, share]: [f64; 2],
    meter: &Meter,
) -> Result<(Vec<f64>, Mat<f64>)> {
    let (size, middle) = (diagonal.len(), diagonal.len() / 2);
    if size <= LEAF_ROWS {
        return implicit_ql::solve(diagonal, subdiagonal);
    }
    let coupling = subdiagonal[middle - 1];
    diagonal[middle - 1..=middle].iter_mut().for_each(|entry| *entry -= coupling.abs());
    let (mut values, upper) =
        solve(&mut diagonal[..middle], &subdiagonal[..middle - 1], [start, share / 8.0], meter)?;
    let (more, lower) =
        solve(&mut diagonal[middle..], &subdiagonal[middle..], [start + share / 8.0, share / 8.0], meter)?;
    values.extend(more);
    let mut vectors = Mat::zeros(size, size);
    vectors.submatrix_mut(0, 0, middle, middle).copy_from(upper);
    vectors.submatrix_mut(middle, middle, size - middle, size - middle).copy_from(lower);
    let weight = |column| vectors[(middle - 1, column)] + vectors[(middle, column)] * coupling.signum();
    let mut weights: Vec<f64> = (0..size).map(|column| weight(column) * coupling.abs().sqrt()).collect();

    let coupled = deflate(&mut values, &mut weights, &mut vectors);
    let [poles, weights] = [&values, &weights].map(|all| coupled.iter().map(|&column| all[column]).collect());
    let reach = |done: f64| Ok(meter.reach(start + share * (0.25 + 0.75 * done))?);
    let update = Update::new(poles, weights, &|done| reach(done / 4.0))?;
    // Most columns are still zero in one half.
    let halves = [0..middle, middle..size].map(|rows| {
        let is_used =
            |&pole: &usize| vectors.col_as_slice(coupled[pole])[rows.clone()].iter().any(|&it| it != 0.0);
        let used: Vec<_> = (0..coupled.len()).filter(is_used).collect();
        (
            Mat::from_fn(rows.len(), used.len(), |row, at| vectors[(rows.start + row, coupled[used[at]])]),
            used,
            rows,
        )
    });
    for (first, columns) in (0..).step_by(PANEL).zip(coupled.chunks(PANEL)) {
        reach(0.25 + 0.75 * first as f64 / coupled.len() as f64)?;
        let panel: Vec<_> = (first..first + columns.len()).map(|root| update.vector(root)).collect();
        for (basis, used, rows) in &halves {
            let product = basis * Mat::from_fn(used.len(), columns.len(), |at, root| panel[root][used[at]]);
            for (root, &column) in columns.iter().enumerate() {
                vectors.col_as_slice_mut(column)[rows.clone()].copy_from_slice(product.col_as_slice(root));
            }
        }
    }
    coupled.iter().zip(&update.roots).for_each(|(&column, (pole, offset))| values[column] = pole + offset);

    drop(halves);
    let order = ascending(&values);
    let vectors = Mat::from_fn(size, size, |row, rank| vectors[(row, order[rank])]);
    Ok((order.iter().map(|&column| values[column]).collect(), vectors))
}

/// Sets aside the columns that are eigenvectors already, or become so when two of nearly one value are rotated.
/// Returns the others, whose values ascend and differ.
fn deflate(values: &mut [f64], weights: &mut [f64], vectors: &mut Mat<f64>) -> Vec<usize> {
    let norm = weights.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
    let mut coupled: Vec<usize> = Vec::new();
    for column in ascending(values) {
        if norm * weights[column].abs() <= TOLERANCE {
            continue;
        }
        if let Some(&last) = coupled.last() {
            let length = weights[last].hypot(weights[column]);
            let (cos, sin) = (weights[column] / length, weights[last] / length);
            let gap = values[column] - values[last];
            if (gap * cos * sin).abs() <= TOLERANCE {
                for row in 0..vectors.nrows() {
                    let (a, b) = (vectors[(row, last)], vectors[(row, column)]);
                    vectors[(row, last)] = cos * a - sin * b;
                    vectors[(row, column)] = sin * a + cos * b;
                }
                values[last] += gap * sin * sin;
                values[column] -= gap * sin * sin;
                weights[column] = length;
                coupled.pop();
            }
        }
        coupled.push(column);
    }
    coupled
}

/// The eigenpairs of D + z z'.
struct Update {
    poles: Vec<f64>,
    /// Each as its nearest pole and an offset, which keeps its distance to every pole accurate.
    roots: Vec<(f64, f64)>,
    /// The z for which those roots are exact. Vectors made from it are orthogonal however close the roots are.
    weights: Vec<f64>,
}

impl Update {
    fn new(poles: Vec<f64>, mut weights: Vec<f64>, reach: &dyn Fn(f64) -> Result<()>) -> Result<Self> {
        let count = poles.len();
        let squares = weights.iter().map(|weight| weight * weight).collect::<Vec<_>>();
        let mut roots = Vec::new();
        for first in (0..count).step_by(LANES) {
            reach(first as f64 / count as f64)?;
            roots.extend(find_roots(&poles, &squares, first).into_iter().take(count - first));
        }
        for (own, (&pole, weight)) in poles.iter().zip(&mut weights).enumerate() {
            let ratio = |(other, (origin, offset)): (usize, &(f64, f64))| {
                (origin - pole + offset) / if other == own { 1.0 } else { poles[other] - pole }
            };
            *weight = roots.iter().enumerate().map(ratio).product::<f64>().sqrt().copysign(*weight);
        }
        Ok(Self { poles, roots, weights })
    }

    fn vector(&self, root: usize) -> Vec<f64> {
        let (origin, offset) = self.roots[root];
        let entries =
            self.poles.iter().zip(&self.weights).map(|(pole, weight)| weight / (pole - origin - offset));
        let mut vector: Vec<_> = entries.collect();
        let factor = vector.iter().map(|entry| entry * entry).sum::<f64>().sqrt().recip();
        vector.iter_mut().for_each(|entry| *entry *= factor);
        vector
    }
}

/// The roots above some poles from the `first` on. Halving the bits of an offset finds it at any magnitude.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn find_roots(poles: &[f64], squares: &[f64], first: usize) -> [(f64, f64); LANES] {
    let lanes = std::array::from_fn::<_, LANES, _>(|lane| (first + lane).min(poles.len() - 1));
    let total: f64 = squares.iter().sum();
    let halves = lanes.map(|own| poles.get(own + 1).map_or(2.0 * total, |next| (next - poles[own]) / 2.0));
    let mut origins = lanes.map(|own| poles[own]);
    let at_half = secular(poles, squares, origins, halves);
    let mut signs = [1.0; LANES];
    for lane in (0..LANES).filter(|&lane| at_half[lane] < 0.0) {
        origins[lane] = poles[lanes[lane] + 1];
        signs[lane] = -1.0;
    }
    let mut lows = [0; LANES];
    let mut highs = halves.map(f64::to_bits);
    while lows.iter().zip(&highs).any(|(low, high)| high - low > 1) {
        let middles: [u64; LANES] = std::array::from_fn(|lane| (lows[lane] + highs[lane]).div_ceil(2));
        let values = secular(poles, squares, origins, (Lanes(middles.map(f64::from_bits)) * Lanes(signs)).0);
        for lane in 0..LANES {
            *(if values[lane] * signs[lane] < 0.0 { &mut lows[lane] } else { &mut highs[lane] }) =
                middles[lane];
        }
    }
    std::array::from_fn(|lane| (origins[lane], f64::from_bits(highs[lane]) * signs[lane]))
}

#[inline(always)]
fn secular(poles: &[f64], squares: &[f64], origins: [f64; LANES], offsets: [f64; LANES]) -> [f64; LANES] {
    let mut sums = [1.0; LANES];
    for (pole, square) in poles.iter().zip(squares) {
        for lane in 0..LANES {
            sums[lane] += square / (pole - origins[lane] - offsets[lane]);
        }
    }
    sums
}
