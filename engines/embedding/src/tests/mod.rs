//! Distributions against the enumeration of every walk, and models against planted structure.

mod learning;
mod walks;

use fastrand::Rng;
use hassedb_graph::{Monitor, WeightedGraph};

use crate::{Neighbors, Outlier, Walker};

fn walker(nodes: usize, edges: &[[u32; 2]], weights: Option<&[f64]>) -> Walker {
    Walker::new(WeightedGraph::from_edges(nodes, edges, weights).into())
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

#[test]
fn neighbours_are_those_of_a_full_sort() {
    let mut rng = Rng::with_seed(1);
    for (count, dimensions, k) in [(2, 1, 1), (300, 1, 4), (300, 3, 7), (200, 30, 5), (12, 2, 11)] {
        // Whole coordinates, so that there are ties and repeats.
        let points: Vec<Vec<f64>> =
            (0..count).map(|_| (0..dimensions).map(|_| rng.u32(0..9).into()).collect()).collect();
        let between = |a: usize, b: usize| distance(&points[a], &points[b]);
        let found = Neighbors::new(count, k, between, &Monitor::default()).unwrap();
        for (point, neighbors) in found.0.iter().enumerate() {
            let mut all: Vec<_> = (0..count)
                .filter(|&other| other != point)
                .map(|other| (between(point, other), other))
                .collect();
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            assert_eq!(neighbors, &all[..k]);
        }
    }
}

#[test]
fn scores_equal_those_worked_by_hand() {
    let points = [0.0_f64, 1.0, 3.0, 10.0];
    let found = Neighbors::new(4, 2, |a, b| (points[a] - points[b]).abs(), &Monitor::default()).unwrap();
    assert_eq!(found.scores(Outlier::Distance), [2.0, 1.5, 2.5, 8.0]);
    // The mean reaches are 2.5, 3, 2.5 and 8.
    let expected = [11.0 / 12.0, 1.2, 11.0 / 12.0, 44.0 / 15.0];
    assert!(distance(&found.scores(Outlier::LocalFactor), &expected) < 1e-8);
}
