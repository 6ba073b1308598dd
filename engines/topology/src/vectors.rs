//! Diagrams as vectors of fixed length, scaled as GUDHI's representations are.
//!
//! A [`Range`] places the grid, so vectors compare only if their ranges are equal. An infinite bar is cut
//! where the range ends, except in a Betti curve, and an empty diagram gives zeros.

use std::f64::consts::{PI, SQRT_2};

use hassedb_graph::{Interrupted, Monitor, Pulse};

use crate::diagram::Point;
use crate::{Diagram, Direction};

/// The values that a grid spans.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The least.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

impl Range {
    /// The range of no values, which [`Self::merge`] ignores. As a grid it spans 0 to 1.
    pub const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    /// The range of some values.
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        values.fold(Self::EMPTY, |range, value| range.merge(Self { low: value, high: value }))
    }

    /// The least range that holds both.
    pub fn merge(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Its start and end in time. A range of one value is given a width of 1.
    fn times(self, direction: Direction) -> (f64, f64) {
        if self.low > self.high {
            return Self { low: 0.0, high: 1.0 }.times(direction);
        }
        let (a, b) = (direction.turn(self.low), direction.turn(self.high));
        if a == b { (a, (a + 1.0).max(a.next_up())) } else { (a.min(b), a.max(b)) }
    }
}

/// A way to make a vector. A curve is sampled at `resolution` evenly spaced values, the range's ends included.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Method {
    /// A Gaussian at each bar's birth and length, weighted by that length (Adams et al.). It has `resolution`
    /// rows, by length, of as many births. The standard deviation is `bandwidth` times the range's width.
    Image { resolution: usize, bandwidth: f64 },
    /// The highest, second highest, ... of the bars' tents, to `layers` curves (Bubenik).
    Landscape { resolution: usize, layers: usize },
    /// The mean of the tents, weighted by length (Chazal et al.).
    Silhouette { resolution: usize },
    /// The number of classes alive.
    Betti { resolution: usize },
    /// The Shannon entropy of the bars' lengths, in nats.
    Entropy,
    /// The numbers of finite and of infinite bars; the total length and the entropy; then the mean, standard
    /// deviation, least and greatest of the births, of the deaths and of the lengths.
    Statistics,
}

impl Method {
    /// How many numbers it gives for one dimension of one diagram.
    pub fn width(self) -> usize {
        match self {
            Self::Image { resolution, .. } => resolution.saturating_mul(resolution),
            Self::Landscape { resolution, layers } => resolution.saturating_mul(layers),
            Self::Silhouette { resolution } | Self::Betti { resolution } => resolution,
            Self::Entropy => 1,
            Self::Statistics => 16,
        }
    }

    /// The name of each of those numbers. Places on a grid count from 0.
    pub fn names(self) -> Vec<String> {
        let at = 0..self.width();
        match self {
            Self::Image { resolution, .. } => {
                at.map(|at| format!("image_length{}_birth{}", at / resolution, at % resolution)).collect()
            }
            Self::Landscape { resolution, .. } => {
                at.map(|at| format!("landscape{}_{}", at / resolution + 1, at % resolution)).collect()
            }
            Self::Silhouette { .. } => at.map(|at| format!("silhouette_{at}")).collect(),
            Self::Betti { .. } => at.map(|at| format!("betti_{at}")).collect(),
            Self::Entropy => vec!["entropy".to_owned()],
            Self::Statistics => {
                let totals = ["finite_bars", "infinite_bars", "total_length", "entropy"].map(str::to_owned);
                let summaries = ["birth", "death", "length"]
                    .map(|of| ["mean", "std", "min", "max"].map(|summary| format!("{of}_{summary}")));
                [totals.as_slice(), summaries.as_flattened()].concat()
            }
        }
    }

    /// Appends the vector of one dimension of a diagram.
    pub fn append(
        self,
        diagram: &Diagram,
        dim: usize,
        range: Range,
        vector: &mut Vec<f64>,
        monitor: &Monitor,
    ) -> Result<(), Interrupted> {
        let (start, end) = range.times(diagram.direction);
        let cut = |point: Point| {
            if point.death.is_finite() { point } else { Point { death: end.max(point.birth), ..point } }
        };
        let points: Vec<_> = diagram.points(dim).map(cut).collect();
        let first = vector.len();
        vector.resize(first + self.width(), 0.0);
        let cells = &mut vector[first..];
        if points.is_empty() || cells.is_empty() {
            return Ok(());
        }
        let pulse = &mut Pulse::new(monitor);
        match self {
            Self::Image { resolution, bandwidth } => {
                image(&points, &grid(start, end, resolution), bandwidth * (end - start), cells, pulse)?
            }
            Self::Landscape { resolution, .. } => {
                landscape(&points, &grid(start, end, resolution), cells, pulse)?
            }
            Self::Silhouette { resolution } => {
                silhouette(&points, &grid(start, end, resolution), cells, pulse)?
            }
            Self::Betti { resolution } => betti(diagram.points(dim), &grid(start, end, resolution), cells),
            Self::Entropy => cells[0] = entropy(&points),
            Self::Statistics => {
                let infinite = diagram.points(dim).filter(|point| point.death.is_infinite());
                statistics(&points, infinite.map(|point| point.count).sum(), diagram.direction, cells)
            }
        }
        Ok(())
    }
}

fn grid(start: f64, end: f64, resolution: usize) -> Vec<f64> {
    let step = (end - start) / (resolution - 1).max(1) as f64;
    (0..resolution).map(|at| if at + 1 == resolution { end } else { start + at as f64 * step }).collect()
}

fn length(point: &Point) -> f64 {
    point.death - point.birth
}

/// The sum of something over all the classes.
fn total(points: &[Point], of: impl Fn(&Point) -> f64) -> f64 {
    points.iter().fold(0.0, |total, point| total + point.count as f64 * of(point))
}

fn tent(point: &Point, time: f64) -> f64 {
    SQRT_2 * (time - point.birth).min(point.death - time).max(0.0)
}

/// The Gaussian is a product of one along each axis, and bars with one birth share the first.
fn image(
    points: &[Point],
    grid: &[f64],
    deviation: f64,
    pixels: &mut [f64],
    pulse: &mut Pulse<'_>,
) -> Result<(), Interrupted> {
    let bell = |offset: f64| (-0.5 * (offset / deviation).powi(2)).exp() / ((2.0 * PI).sqrt() * deviation);
    let (mut across, mut up) = (vec![0.0; grid.len()], vec![0.0; grid.len()]);
    for born in points.chunk_by(|a, b| a.birth == b.birth) {
        pulse.step(pixels.len() + born.len() * grid.len())?;
        for ((across, up), time) in across.iter_mut().zip(&mut up).zip(grid) {
            *across = bell(time - born[0].birth);
            *up = total(born, |point| length(point) * bell(time - grid[0] - length(point)));
        }
        for (row, up) in pixels.chunks_exact_mut(grid.len()).zip(&up) {
            row.iter_mut().zip(&across).for_each(|(pixel, across)| *pixel += up * across);
        }
    }
    Ok(())
}

fn landscape(
    points: &[Point],
    grid: &[f64],
    curves: &mut [f64],
    pulse: &mut Pulse<'_>,
) -> Result<(), Interrupted> {
    let mut heights = Vec::new();
    for (at, &time) in grid.iter().enumerate() {
        pulse.step(points.len())?;
        heights.clear();
        heights
            .extend(points.iter().map(|point| (tent(point, time), point.count)).filter(|tent| tent.0 > 0.0));
        heights.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let repeated = heights.iter().flat_map(|&(height, count)| (0..count).map(move |_| height));
        curves[at..].iter_mut().step_by(grid.len()).zip(repeated).for_each(|(cell, height)| *cell = height);
    }
    Ok(())
}

fn silhouette(
    points: &[Point],
    grid: &[f64],
    curve: &mut [f64],
    pulse: &mut Pulse<'_>,
) -> Result<(), Interrupted> {
    let weight = total(points, length).max(f64::MIN_POSITIVE);
    for (cell, &time) in curve.iter_mut().zip(grid) {
        pulse.step(points.len())?;
        *cell = total(points, |point| length(point) * tent(point, time)) / weight;
    }
    Ok(())
}

fn betti(points: impl Iterator<Item = Point>, grid: &[f64], curve: &mut [f64]) {
    for point in points {
        let [from, to] = [point.birth, point.death].map(|end| grid.partition_point(|&time| time < end));
        curve[from..to].iter_mut().for_each(|cell| *cell += point.count as f64);
    }
}

fn entropy(points: &[Point]) -> f64 {
    let whole = total(points, length);
    total(points, |point| {
        if length(point) > 0.0 { length(point) / whole * (whole / length(point)).ln() } else { 0.0 }
    })
}

fn statistics(points: &[Point], infinite: u64, direction: Direction, cells: &mut [f64]) {
    let count = total(points, |_| 1.0);
    let summary = |of: &dyn Fn(&Point) -> f64| {
        let mean = total(points, of) / count;
        let range = Range::of(points.iter().map(of));
        [mean, (total(points, |point| (of(point) - mean).powi(2)) / count).sqrt(), range.low, range.high]
    };
    let rows = [
        [count - infinite as f64, infinite as f64, total(points, length), entropy(points)],
        summary(&|point| direction.turn(point.birth)),
        summary(&|point| direction.turn(point.death)),
        summary(&length),
    ];
    cells.copy_from_slice(rows.as_flattened());
}
