//! Eigenvectors of a small tridiagonal matrix by the implicit QL method, whose rotations are applied as they come.

use faer::Mat;
use multiversion::multiversion;

use crate::lanes::{LANES, Lanes, flat, flat_mut};
use crate::{Error, Result};

/// Wilkinson's shift makes two or three sweeps enough for nearly every eigenvalue.
const MAX_SWEEPS: usize = 60;
/// A coupling that changes no eigenvalue of a matrix of norm 1 by more than rounding does. Sweeps cannot
/// shrink one that is much smaller, as they no longer change the diagonal.
const TOLERANCE: f64 = 2.0 * f64::EPSILON;

/// The eigenvalues, smallest first, and eigenvectors of a matrix whose norm is about 1.
pub(super) fn solve(diagonal: &mut [f64], subdiagonal: &[f64]) -> Result<(Vec<f64>, Mat<f64>)> {
    let (size, groups) = (diagonal.len(), diagonal.len().div_ceil(LANES));
    let mut subdiagonal = [subdiagonal, &[0.0]].concat();
    let mut columns = vec![Lanes::default(); size * groups];
    flat_mut(&mut columns).iter_mut().step_by(groups * LANES + 1).for_each(|one| *one = 1.0);
    for first in 0..size {
        for sweeps in 0.. {
            let last = first + subdiagonal[first..].iter().take_while(|it| it.abs() > TOLERANCE).count();
            if last == first {
                break;
            } else if sweeps == MAX_SWEEPS {
                return Err(Error::NotConverged(MAX_SWEEPS));
            }
            let columns = &mut columns[first * groups..(last + 1) * groups];
            sweep(&mut diagonal[first..=last], &mut subdiagonal[first..=last], columns);
        }
    }
    let order = ascending(diagonal);
    let vectors = Mat::from_fn(size, size, |row, rank| flat(&columns)[order[rank] * groups * LANES + row]);
    Ok((order.iter().map(|&column| diagonal[column]).collect(), vectors))
}

pub(super) fn ascending(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<_> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    order
}

/// Chases a shift from the end of an unreduced block to its start, whose coupling shrinks.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn sweep(diagonal: &mut [f64], subdiagonal: &mut [f64], columns: &mut [Lanes]) {
    let last = diagonal.len() - 1;
    let groups = columns.len() / diagonal.len();
    let slope = (diagonal[1] - diagonal[0]) / (2.0 * subdiagonal[0]);
    let shift = diagonal[0] - subdiagonal[0] / (slope + (slope * slope + 1.0).sqrt().copysign(slope));
    let mut pivot = diagonal[last] - shift;
    let (mut sin, mut cos, mut moved) = (1.0, 1.0, 0.0);
    for row in (0..last).rev() {
        let (bulge, coupling) = (sin * subdiagonal[row], cos * subdiagonal[row]);
        let square = bulge * bulge + pivot * pivot;
        if square < f64::MIN_POSITIVE {
            // The block has come apart here.
            diagonal[row + 1] -= moved;
            (subdiagonal[row + 1], subdiagonal[last]) = (0.0, 0.0);
            return;
        }
        // The root and the quotient do not wait for each other.
        subdiagonal[row + 1] = square.sqrt();
        let inverse = subdiagonal[row + 1] * square.recip();
        sin = bulge * inverse;
        cos = pivot * inverse;
        let below = diagonal[row + 1] - moved;
        let turn = (diagonal[row] - below) * sin + 2.0 * cos * coupling;
        moved = sin * turn;
        diagonal[row + 1] = below + moved;
        pivot = cos * turn - coupling;

        let (left, right) = columns[row * groups..(row + 2) * groups].split_at_mut(groups);
        for (left, right) in left.iter_mut().zip(right) {
            (*left, *right) = (*left * cos - *right * sin, *left * sin + *right * cos);
        }
    }
    diagonal[0] -= moved;
    subdiagonal[0] = pivot;
    subdiagonal[last] = 0.0;
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn clusters_and_couplings_near_rounding_converge() {
        let mut rng = Rng::with_seed(1);
        for round in 0..600 {
            let (size, scale) = (rng.usize(1..97), [1.0, 1e-8, 1e-15, 4e-16, 2e-16, 1e-300][round % 6]);
            let mut noise = || scale * (rng.f64() - 0.5);
            let diagonal: Vec<_> =
                (0..size).map(|row| [1.0, 0.5, 0.0][row * (round / 6 % 4) / 97] + noise()).collect();
            let subdiagonal: Vec<_> = (1..size).map(|_| noise()).collect();
            let matrix = Mat::from_fn(size, size, |row, column| match row.abs_diff(column) {
                0 => diagonal[row],
                1 => subdiagonal[row.min(column)],
                _ => 0.0,
            });
            let (values, vectors) = solve(&mut diagonal.clone(), &subdiagonal).unwrap();
            let scaled = Mat::from_fn(size, size, |row, column| vectors[(row, column)] * values[column]);
            assert!((matrix * &vectors - scaled).norm_max() < 1e-13, "round {round}");
            assert!((vectors.transpose() * &vectors - Mat::<f64>::identity(size, size)).norm_max() < 1e-13);
        }
    }
}
