//! Vectors in 16 bits a number, from which the distance to any target is known within proven bounds.
//!
//! This is scalar quantization, one page of a property at a time. Each vector is stored as its difference from their mean, rounded on a
//! scale of its own. The high bytes lie apart from the low ones, and alone rule out most groups of rows, so a search
//! reads little more than a byte for each number. For cosines, vectors are first scaled to length 1, where distance grows with the angle.

use multiversion::multiversion;

use super::{Metric, numbers};
use crate::extend::Bounds;
use crate::{Column, Value};

/// The rows that are measured together, a coordinate at a time.
const GROUP: usize = 64;
/// Vectors with longer or, for cosines, shorter squares could overflow or underflow, and are not quantized.
const SQUARES: std::ops::RangeInclusive<f64> = 1e-100..=1e100;
/// A target further than this many units from the mean could overflow single precision.
const MAX_OFFSET: f64 = 1e15;
/// What 1 in the high byte of a code stands for, in steps.
const HIGH: f32 = 256.0;
const LEAST_STEP: f32 = 1e-20;
/// In place of a row's step: its distance is null, which sorts last.
const NULL: f32 = -1.0;
/// In place of a row's step: nothing is known of its distance, which may be an error.
const UNKNOWN: f32 = -2.0;

const NULL_DISTANCE: Bounds = Bounds::exact(f64::INFINITY);
pub(super) const UNKNOWN_DISTANCE: Bounds = Bounds { low: 0.0, high: f64::INFINITY };

/// Coordinates, or else `NULL` or `UNKNOWN`.
type Point = Result<Vec<f64>, f32>;

/// A value as a point whose Euclidean distances order it as the metric does.
fn point(value: &Value, metric: Metric) -> Point {
    let numbers = numbers(value).map_err(|_| if value.is_null() { NULL } else { UNKNOWN })?;
    let square: f64 = numbers.iter().map(|x| x * x).sum();
    match metric {
        Metric::Euclidean if square <= *SQUARES.end() && !numbers.is_empty() => Ok(numbers.to_vec()),
        Metric::Cosine if SQUARES.contains(&square) => {
            Ok(numbers.iter().map(|x| x / square.sqrt()).collect())
        }
        _ => Err(UNKNOWN),
    }
}

/// What distances are measured to.
pub(super) struct Target {
    pub metric: Metric,
    point: Vec<f64>,
}

impl Target {
    /// `None` unless the value is a vector that bounds can be had for.
    pub fn new(value: &Value, metric: Metric) -> Option<Self> {
        point(value, metric).ok().map(|point| Self { metric, point })
    }

    /// What the exact distance's own rounding can amount to.
    fn slack(&self) -> f64 {
        if self.metric == Metric::Cosine { 1e-7 * (self.point.len() as f64).sqrt() } else { 1e-140 }
    }
}

pub(super) struct QuantizedPage {
    mean: Vec<f64>,
    /// Differences from the mean are counted in this, which keeps them within single precision.
    unit: f64,
    /// For each group and row, what 1 in its codes stands for.
    steps: Vec<[f32; GROUP]>,
    /// For each group the largest of those; infinite if some row is `UNKNOWN`.
    widest: Vec<f32>,
    /// For each group and coordinate, that byte of each row's code.
    high: Vec<Bytes>,
    low: Vec<Bytes>,
}

type Bytes = [i8; GROUP];

impl QuantizedPage {
    pub fn new(column: &Column, metric: Metric) -> Self {
        let mut points: Vec<Point> = column.iter().map(|value| point(&value.into(), metric)).collect();
        let width = points.iter().flatten().next().map_or(0, Vec::len);
        // A few long vectors among nulls are not worth codes for every row.
        let is_dense =
            points.iter().flatten().filter(|point| point.len() == width).count() * GROUP >= points.len();
        for point in &mut points {
            if point.as_ref().is_ok_and(|point| point.len() != width || !is_dense) {
                *point = Err(UNKNOWN);
            }
        }
        let mean = centre(&mut points);
        let spread = points.iter().flatten().map(|point| largest(point)).fold(0.0, f64::max);
        let unit = spread.max(1e-9 * largest(&mean)).max(1e-100);

        let (groups, width) = (points.len().div_ceil(GROUP), mean.len());
        let [high, low] = [(); 2].map(|()| vec![[0; GROUP]; groups * width]);
        let mut page =
            Self { mean, unit, steps: vec![[NULL; GROUP]; groups], widest: vec![0.0; groups], high, low };
        points.iter().enumerate().for_each(|(row, point)| page.put(row / GROUP, row % GROUP, point));
        page
    }

    fn put(&mut self, group: usize, lane: usize, point: &Point) {
        let step = |point: &Vec<f64>| ((largest(point) / self.unit) as f32 / (127.0 * HIGH)).max(LEAST_STEP);
        let step = point.as_ref().map_or_else(|&mark| mark, step);
        self.steps[group][lane] = step;
        self.widest[group] = self.widest[group].max(if step == UNKNOWN { f32::INFINITY } else { step });

        let (scale, start) = ((f64::from(step) * self.unit).recip(), group * self.mean.len());
        let bytes = self.high[start..].iter_mut().zip(&mut self.low[start..]);
        for ((high, low), x) in bytes.zip(point.as_deref().unwrap_or_default()) {
            let code = (x * scale + 0.5_f64.copysign(*x)) as i32;
            // The low byte is signed too, so the high one is the nearest multiple.
            (high[lane], low[lane]) = (((code + 128) >> 8) as i8, code as i8);
        }
    }

    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.mean) + size_of_val(&*self.steps) + 2 * size_of_val(&*self.high)
    }

    /// The distance of each row of a group from a target, by its whole codes if `FINE`, and else by their high bytes.
    fn estimates<const FINE: bool>(&self, group: usize, query: &Query) -> [f32; GROUP] {
        let start = group * self.mean.len();
        distances::<FINE>(&self.high[start..], &self.low[start..], self.steps[group], &query.offsets)
    }

    /// Whether the high bytes prove every row of a group to lie beyond `radius`.
    fn rules_out(&self, group: usize, query: &Query, radius: f64) -> bool {
        // They are not negative, so they are in the order of their bits.
        let least = self
            .estimates::<false>(group, query)
            .iter()
            .fold(i32::MAX, |least, x| least.min(x.to_bits().cast_signed()));
        query.bounds(f32::from_bits(least.cast_unsigned()), (HIGH + 1.0) * self.widest[group]).low > radius
    }

    /// Those of some sorted `rows` that may lie within `radius` of a target. The page begins at the row `first`.
    pub fn near(&self, target: &Target, mut rows: &[u32], first: usize, radius: f64) -> Vec<(u32, Bounds)> {
        let (query, mut near) = (Query::new(self, target), Vec::new());
        while let Some(&row) = rows.first() {
            let number = (row as usize - first) / GROUP;
            let (start, own) = (first + number * GROUP, &rows[..rows.len().min(GROUP)]);
            let own = &own[..own.partition_point(|&row| (row as usize) < start + GROUP)];
            rows = &rows[own.len()..];

            let (steps, estimates) = match self.steps.get(number) {
                None => ([NULL; GROUP], [0.0; GROUP]),
                Some(_) if self.rules_out(number, &query, radius) => continue,
                Some(&steps) => (steps, self.estimates::<true>(number, &query)),
            };
            let bounds =
                |row: u32| query.bounds(estimates[row as usize - start], steps[row as usize - start]);
            near.extend(own.iter().map(|&row| (row, bounds(row))).filter(|(_, bounds)| bounds.low <= radius));
        }
        near
    }
}

/// A target in the terms of one page, and the errors of measuring to it.
struct Query {
    offsets: Vec<f32>,
    is_comparable: bool,
    unit: f64,
    /// A code is off by half a step in each coordinate.
    error_per_step: f64,
    /// The rest is the rounding of single precision, in part in proportion to the distance.
    relative_error: f64,
    absolute_error: f64,
}

impl Query {
    fn new(page: &QuantizedPage, target: &Target) -> Self {
        let (width, unit, epsilon) = (page.mean.len(), page.unit, f64::from(f32::EPSILON));
        let offsets = target.point.iter().zip(&page.mean).map(|(x, mean)| (x - mean) / unit);
        let (length, root) = (offsets.clone().map(|x| x * x).sum::<f64>().sqrt(), (width as f64).sqrt());
        Self {
            offsets: offsets.map(|x| x as f32).collect(),
            is_comparable: target.point.len() == width && length <= MAX_OFFSET,
            unit,
            error_per_step: 0.51 * root,
            relative_error: epsilon * (width + 8) as f64,
            absolute_error: epsilon * length + 1e-15 * root + target.slack() / unit,
        }
    }

    fn bounds(&self, estimate: f32, step: f32) -> Bounds {
        match step {
            NULL => NULL_DISTANCE,
            _ if step == UNKNOWN || !self.is_comparable => UNKNOWN_DISTANCE,
            _ => {
                let (estimate, step) = (f64::from(estimate), f64::from(step));
                let error = self.error_per_step * step + self.relative_error * estimate + self.absolute_error;
                Bounds { low: (estimate - error) * self.unit, high: (estimate + error) * self.unit }
            }
        }
    }
}

fn largest(numbers: &[f64]) -> f64 {
    numbers.iter().fold(0.0, |most, x| if x.abs() > most { x.abs() } else { most })
}

/// Subtracts from the points their mean, and returns it.
fn centre(points: &mut [Point]) -> Vec<f64> {
    let count = points.iter().flatten().count() as f64;
    let mut mean = vec![0.0; points.iter().flatten().next().map_or(0, Vec::len)];
    for point in points.iter().flatten() {
        mean.iter_mut().zip(point).for_each(|(sum, x)| *sum += x);
    }
    mean.iter_mut().for_each(|sum| *sum /= count);
    for point in points.iter_mut().flatten() {
        point.iter_mut().zip(&mean).for_each(|(x, mean)| *x -= mean);
    }
    mean
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn distances<const FINE: bool>(
    high: &[Bytes],
    low: &[Bytes],
    mut steps: [f32; GROUP],
    target: &[f32],
) -> [f32; GROUP] {
    let mut sums = [0.0_f32; GROUP];
    steps.iter_mut().for_each(|step| *step *= if FINE { 1.0 } else { HIGH });
    for ((high, low), coordinate) in high.iter().zip(low).zip(target) {
        for lane in 0..GROUP {
            let code =
                if FINE { (i32::from(high[lane]) << 8) + i32::from(low[lane]) } else { high[lane].into() };
            let difference = code as f32 * steps[lane] - coordinate;
            sums[lane] += difference * difference;
        }
    }
    sums.iter_mut().for_each(|sum| *sum = sum.sqrt());
    sums
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use hassedb_graph::Property;

    use super::*;

    #[test]
    fn bounds_hold_at_every_scale_and_are_tight() {
        let mut rng = Rng::with_seed(1);
        for round in 0..400 {
            let (metric, width) = ([Metric::Euclidean, Metric::Cosine][round % 2], rng.usize(1..200));
            let [centre, spread, away] =
                [(); 3].map(|()| 10_f64.powi(if round < 200 { rng.i32(-8..8) } else { rng.i32(-170..170) }));
            let mut draw =
                |spread: f64| Vec::from_iter((0..width).map(|_| centre + spread * (rng.f64() - 0.5)));
            let vectors: Vec<_> = (0..70).map(|row| draw(if row == 3 { away } else { spread })).collect();
            let wanted = [draw(spread), draw(away), vectors[5].clone()][round % 3].clone();
            let Some(target) = Target::new(&wanted[..].into(), metric) else { continue };

            let page = QuantizedPage::new(&vectors.iter().cloned().map(Property::from).collect(), metric);
            let near = page.near(&target, &Vec::from_iter(1000..1200), 1000, f64::INFINITY);
            assert!(near.len() == 200 && near[70..].iter().all(|(_, bounds)| *bounds == NULL_DISTANCE));
            for (vector, (row, bounds)) in
                vectors.iter().zip(near).filter(|(_, (_, bounds))| *bounds != UNKNOWN_DISTANCE)
            {
                let exact = metric.between(vector, &wanted).unwrap();
                let exact = if metric == Metric::Cosine { (2.0 * exact).sqrt() } else { exact };
                assert!(bounds.low <= exact && exact <= bounds.high, "{exact} is outside {bounds:?}");
                let within = page.near(&target, &[row], 1000, exact);
                assert_eq!(within, [(row, bounds)], "the high bytes ruled out a row within the radius");
                if round < 200 && metric == Metric::Euclidean {
                    assert!(bounds.high - bounds.low < 1e-3 * (spread + away));
                }
            }
        }
    }
}
