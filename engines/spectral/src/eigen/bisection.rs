//! Eigenvalues of a tridiagonal matrix by bisection, many at a time.
//!
//! The eigenvalues below x are as many as the changes of sign among the leading minors of T - x (Sturm). The minors
//! are computed without division, which lets vector instructions run at full rate.

use std::ops::Range;

use hassedb_graph::{Interrupted, Monitor};
use multiversion::multiversion;

/// The eigenvalues sought together: enough to hide the latency of the recurrence.
const WIDEST: usize = 32;
/// Raising a coupling to this root moves no eigenvalue by more than rounding does. It keeps two successive minors
/// from both shrinking by more than about 1e-34 in a step.
const LEAST_SQUARE: f64 = 1e-33;
/// So minors cannot underflow in this many steps.
const STEPS_BETWEEN_SCALINGS: usize = 8;

/// A symmetric matrix with eigenvalues from 0 to 1: each diagonal entry, and the square of the one before it.
pub(super) struct Tridiagonal(Vec<(f64, f64)>);

impl Tridiagonal {
    pub fn new(rows: impl Iterator<Item = (f64, f64)>) -> Self {
        Self(rows.map(|(diagonal, before)| (diagonal, (before * before).max(LEAST_SQUARE))).collect())
    }

    /// The eigenvalues of some ranks, counted from the smallest.
    pub fn eigenvalues(&self, ranks: Range<usize>, monitor: &Monitor) -> Result<Vec<f64>, Interrupted> {
        let mut values = Vec::with_capacity(ranks.len() + WIDEST);
        for first in ranks.clone().step_by(WIDEST) {
            monitor.check()?;
            if ranks.end - first <= WIDEST / 2 {
                values.extend(bisect::<{ WIDEST / 2 }>(&self.0, first))
            } else {
                values.extend(bisect::<WIDEST>(&self.0, first))
            }
        }
        values.truncate(ranks.len());
        Ok(values)
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn bisect<const BATCH: usize>(rows: &[(f64, f64)], first_rank: usize) -> [f64; BATCH] {
    let mut lows = [0.0; BATCH];
    let mut step = 1.0;
    for _ in 0..f64::MANTISSA_DIGITS {
        step /= 2.0;
        let mut middles = lows;
        middles.iter_mut().for_each(|low| *low += step);
        let below = count_below(rows, &middles);
        for lane in 0..BATCH {
            lows[lane] = if below[lane] <= (first_rank + lane) as u64 { middles[lane] } else { lows[lane] };
        }
    }
    lows
}

#[inline(always)]
fn count_below<const BATCH: usize>(rows: &[(f64, f64)], points: &[f64; BATCH]) -> [u64; BATCH] {
    const EXPONENT: u64 = 0x7ff << 52;
    let (mut minors, mut earlier, mut changes) = ([1.0_f64; BATCH], [0.0_f64; BATCH], [0; BATCH]);
    for run in rows.chunks(STEPS_BETWEEN_SCALINGS) {
        for &(diagonal, square) in run {
            for lane in 0..BATCH {
                let next = (diagonal - points[lane]) * minors[lane] - square * earlier[lane];
                changes[lane] += (next.to_bits() ^ minors[lane].to_bits()) >> 63;
                earlier[lane] = minors[lane];
                minors[lane] = next;
            }
        }
        for lane in 0..BATCH {
            let size = (minors[lane].abs() + earlier[lane].abs()).to_bits() & EXPONENT;
            let inverse = f64::from_bits((0x7fe << 52) - size);
            (earlier[lane], minors[lane]) = (earlier[lane] * inverse, minors[lane] * inverse);
        }
    }
    changes
}
