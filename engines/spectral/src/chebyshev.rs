//! Functions of a Laplacian as Chebyshev series, which are applied with one sparse product for each order.

use std::f64::consts::PI;

use hassedb_graph::{Interrupted, Monitor};

use crate::lanes::{LANES, Lanes, flat, flat_mut, for_panels};
use crate::{Laplacian, Step};

/// The highest order of a series.
pub const MAX_ORDER: usize = 4096;

/// A coefficient that rounding alone could explain, for a function whose values are at most 1.
const ROUNDING: f64 = 1e-15;

/// The sum of c_k T_k(2 λ / `max_frequency` - 1).
#[derive(Clone, Debug, PartialEq)]
pub struct Polynomial {
    /// The c_k, from k = 0.
    pub coefficients: Vec<f64>,
    /// The end of the interval on which each T_k stays within -1 and 1. It must be positive.
    pub max_frequency: f64,
}

impl Polynomial {
    /// The polynomial that equals a function at the `order + 1` extrema of T_order, both ends among them.
    pub(crate) fn interpolating(function: impl Fn(f64) -> f64, max_frequency: f64, order: usize) -> Self {
        let cosines: Vec<f64> = (0..2 * order).map(|step| (PI * step as f64 / order as f64).cos()).collect();
        let halved = |at: usize, value: f64| if at == 0 || at == order { value / 2.0 } else { value };
        let sample = |point: usize| halved(point, function(max_frequency * (cosines[point] + 1.0) / 2.0));
        let samples: Vec<f64> = (0..=order).map(sample).collect();
        let coefficient = |k: usize| {
            let terms =
                samples.iter().enumerate().map(|(point, sample)| sample * cosines[k * point % (2 * order)]);
            halved(k, 2.0 * terms.sum::<f64>() / order as f64)
        };
        Self { coefficients: (0..=order).map(coefficient).collect(), max_frequency }
    }

    /// The series of a smooth function, as far as rounding lets it matter, unless that is past [`MAX_ORDER`].
    pub(crate) fn converged(function: impl Fn(f64) -> f64, max_frequency: f64) -> Option<Self> {
        (5..=MAX_ORDER.ilog2()).map(|power| 1 << power).find_map(|order: usize| {
            let mut series = Self::interpolating(&function, max_frequency, order);
            let last = series.coefficients.iter().rposition(|c| c.abs() > ROUNDING).unwrap_or(0);
            series.coefficients.truncate(last + 1);
            (last + 4 < order).then_some(series)
        })
    }

    /// The series of the function that is 1 from `low` to `high` and 0 elsewhere. Jackson's damping trades its
    /// ripples for a softer edge, so that it stays between 0 and 1.
    pub(crate) fn band(low: f64, high: f64, max_frequency: f64, order: usize) -> Self {
        let [from, to] = [high, low].map(|edge| (2.0 * edge / max_frequency - 1.0).clamp(-1.0, 1.0).acos());
        let points = order as f64 + 2.0;
        let angle = PI / (order as f64 + 2.0);
        let coefficient = |k: f64| {
            let plain = if k == 0.0 { to - from } else { 2.0 * ((k * to).sin() - (k * from).sin()) / k } / PI;
            plain * ((points - k) * (k * angle).cos() + (k * angle).sin() / angle.tan()) / points
        };
        Self { coefficients: (0..=order).map(|k| coefficient(k as f64)).collect(), max_frequency }
    }

    /// Its value at a frequency.
    pub fn at(&self, frequency: f64) -> f64 {
        let x = 2.0 * frequency / self.max_frequency - 1.0;
        let mut earlier = x;
        let (mut term, mut sum) = (1.0, 0.0);
        for coefficient in &self.coefficients {
            sum += coefficient * term;
            (earlier, term) = (term, 2.0 * x * term - earlier);
        }
        sum
    }

    /// The product of this function of a Laplacian with a signal.
    pub fn apply(
        &self,
        laplacian: &Laplacian,
        signal: &[f64],
        width: usize,
        monitor: &Monitor,
    ) -> Result<Vec<f64>, Interrupted> {
        let nodes = laplacian.node_count();
        // Columns are independent. A panel of them is filtered apart, since it is likelier to fit in the cache.
        let columns = |panel: usize| panel * LANES..width.min((panel + 1) * LANES);
        let padded = |panel: usize| if columns(panel).len() == 1 { 1 } else { LANES };
        let panels = for_panels(nodes, width.div_ceil(LANES), |panel| {
            let columns = columns(panel);
            let padded = padded(panel);
            let mut part = vec![Lanes::default(); (nodes * padded).div_ceil(LANES)];
            for (part, row) in flat_mut(&mut part).chunks_mut(padded).zip(signal.chunks(width)) {
                part[..columns.len()].copy_from_slice(&row[columns.clone()]);
            }
            let mut sum = vec![Lanes::default(); part.len()];
            let series =
                Series { laplacian, max_frequency: self.max_frequency, terms: self.coefficients.len() };
            series.walk(part, padded, monitor, |k, term| {
                sum.iter_mut().zip(term).for_each(|(sum, &term)| *sum = *sum + term * self.coefficients[k]);
            })?;
            Ok(sum)
        })?;
        let mut result = Vec::with_capacity(signal.len());
        for node in 0..nodes {
            for (panel, sum) in panels.iter().enumerate() {
                result.extend_from_slice(&flat(sum)[node * padded(panel)..][..columns(panel).len()]);
            }
        }
        Ok(result)
    }
}

/// The first Chebyshev polynomials of a Laplacian.
#[derive(Clone, Copy)]
pub(crate) struct Series<'a> {
    pub laplacian: &'a Laplacian,
    pub max_frequency: f64,
    pub terms: usize,
}

impl Series<'_> {
    /// Passes `visit` each k, and T_k times a signal, whose numbers are padded to fill their last lanes.
    pub fn walk(
        self,
        mut term: Vec<Lanes>,
        width: usize,
        monitor: &Monitor,
        mut visit: impl FnMut(usize, &[Lanes]),
    ) -> Result<(), Interrupted> {
        let mut other = vec![Lanes::default(); term.len()];
        let length = self.laplacian.node_count() * width;
        for k in 0..self.terms {
            if k > 0 {
                monitor.check()?;
                let factor = if k == 1 { 1.0 } else { 2.0 };
                let step = Step { scale: 2.0 * factor / self.max_frequency, shift: -factor, carry: -1.0 };
                self.laplacian.step(step, &flat(&term)[..length], &mut flat_mut(&mut other)[..length], width);
                std::mem::swap(&mut term, &mut other);
            }
            visit(k, &term);
        }
        Ok(())
    }
}
