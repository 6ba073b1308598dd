//! Scores points by their nearest neighbours, which are found exactly.
//!
//! By the triangle inequality two points are at least as far apart as their distances to any third differ. A few
//! such pivots rule out most pairs where the points lie near a surface of few dimensions. At worst all are measured.

use hassedb_graph::{Bounds, Interrupted, Monitor, Shortlist};
use rayon::prelude::*;

const PIVOTS: usize = 16;
/// What rounding may have added to a difference of distances, beside the greatest.
const SLACK: f64 = 1e-9;
/// Keeps the density among equal points finite.
const LEAST_REACH: f64 = 1e-10;

/// What makes a point an outlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlier {
    /// The mean distance to its neighbours.
    Distance,
    /// How much denser its neighbours' surroundings are than its own (Breunig and others, 2000).
    LocalFactor,
}

/// For each point, the distances to its nearest others, with their numbers. Of equals, the first count.
#[derive(Clone, Debug)]
pub struct Neighbors(pub Vec<Vec<(f64, usize)>>);

impl Neighbors {
    /// The `k` nearest for each of more than `k` points, under a finite metric. Uses the current rayon pool.
    pub fn new(
        points: usize,
        k: usize,
        distance: impl Fn(usize, usize) -> f64 + Sync,
        monitor: &Monitor,
    ) -> Result<Self, Interrupted> {
        let mut table = Pivoted::all(points, &distance, monitor)?;
        table.sort_by(|a, b| a.distances[0].total_cmp(&b.distances[0]));
        let slack = SLACK * table.iter().flat_map(|pivoted| pivoted.distances).fold(0.0, f64::max);
        let search = |position: usize| {
            monitor.check()?;
            monitor.advance(1);
            Ok((table[position].point, nearest(&table, position, k, slack, &distance)))
        };
        let mut found = (0..points).into_par_iter().map(search).collect::<Result<Vec<_>, _>>()?;
        found.sort_unstable_by_key(|&(point, _)| point);
        Ok(Self(found.into_iter().map(|(_, neighbors)| neighbors).collect()))
    }

    /// A score for each point: the higher, the odder.
    pub fn scores(&self, outlier: Outlier) -> Vec<f64> {
        let mean_over = |term: &dyn Fn(f64, usize) -> f64| -> Vec<f64> {
            let mean = |near: &Vec<_>| {
                near.iter().map(|&(distance, other)| term(distance, other)).sum::<f64>() / near.len() as f64
            };
            self.0.iter().map(mean).collect()
        };
        if outlier == Outlier::Distance {
            return mean_over(&|distance, _| distance);
        }
        let radius = |point: usize| self.0[point].last().map_or(0.0, |&(distance, _)| distance);
        let reaches = mean_over(&|distance, other| distance.max(radius(other)) + LEAST_REACH);
        let densities = mean_over(&|_, other| reaches[other].recip());
        densities.into_iter().zip(&reaches).map(|(density, reach)| density * reach).collect()
    }
}

/// A point with its distance to each pivot.
#[derive(Clone, Copy)]
struct Pivoted {
    point: usize,
    distances: [f64; PIVOTS],
}

impl Pivoted {
    /// Each pivot is the point farthest from those before it.
    fn all(
        points: usize,
        distance: impl Fn(usize, usize) -> f64,
        monitor: &Monitor,
    ) -> Result<Vec<Self>, Interrupted> {
        let mut table: Vec<_> = (0..points).map(|point| Self { point, distances: [0.0; PIVOTS] }).collect();
        let mut gaps: Vec<f64> = (0..points).map(|point| distance(0, point)).collect();
        for number in 0..PIVOTS {
            monitor.check()?;
            let pivot = (0..points).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0);
            for (pivoted, gap) in table.iter_mut().zip(&mut gaps) {
                pivoted.distances[number] = distance(pivot, pivoted.point);
                *gap = gap.min(pivoted.distances[number]);
            }
        }
        Ok(table)
    }

    fn is_within(&self, radius: f64, other: &Self) -> bool {
        self.distances
            .iter()
            .zip(&other.distances)
            .fold(true, |within, (a, b)| within & ((a - b).abs() <= radius))
    }
}

/// Goes outwards, both ways, through points that are sorted by their first distance.
fn nearest(
    table: &[Pivoted],
    position: usize,
    k: usize,
    slack: f64,
    distance: impl Fn(usize, usize) -> f64,
) -> Vec<(f64, usize)> {
    let own = &table[position];
    let mut shortlist = Shortlist::new(k, f64::INFINITY);
    for step in 1..table.len() {
        let radius = shortlist.limit() + slack;
        let sides = [position.checked_sub(step).map(|before| &table[before]), table.get(position + step)];
        let sides =
            sides.map(|side| side.filter(|other| (other.distances[0] - own.distances[0]).abs() <= radius));
        if sides.iter().all(Option::is_none) {
            break;
        }
        for other in sides.into_iter().flatten() {
            if own.is_within(radius, other) {
                shortlist.offer(other.point, Bounds::exact(distance(own.point, other.point)));
            }
        }
    }
    // By reference, so that the result does not keep the room that the ties took.
    shortlist.into_best_by_item().iter().map(|&(point, distance)| (distance, point)).collect()
}
