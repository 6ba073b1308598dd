//! Vectors against their formulas, and distances against every matching.

use std::f64::consts::{PI, SQRT_2};

use fastrand::Rng;
use hassedb_graph::Monitor;

use super::reduction::{one_by_one, sorted};
use crate::*;

/// Bars of dimension 0 within 0 to 12: a few finite ones, and so many infinite.
fn random_diagram(random: &mut Rng, infinite: usize) -> Diagram {
    let finite = random.usize(..8);
    let ends = sorted((0..finite + infinite).map(|at| {
        let birth = f64::from(random.u8(..4)) * 1.5;
        (birth, if at < finite { birth + f64::from(random.u8(1..5)) * 1.75 } else { f64::INFINITY })
    }));
    let bar = |equal: &[(f64, f64)]| Bar {
        dim: 0,
        birth: equal[0].0,
        death: equal[0].1,
        count: equal.len() as u64,
    };
    Diagram { bars: ends.chunk_by(|a, b| a == b).map(bar).collect(), direction: Direction::Rising }
}

fn ends(diagram: &Diagram) -> Vec<(f64, f64)> {
    one_by_one(&diagram.bars).into_iter().map(|(_, birth, death)| (birth, death)).collect()
}

/// The best over all matchings, by the set of `b` that is taken so far.
fn best_matching(a: &[(f64, f64)], b: &[(f64, f64)], add: impl Fn(f64, f64) -> f64) -> f64 {
    let half = |point: (f64, f64)| (point.1 - point.0) / 2.0;
    let mut best = vec![f64::INFINITY; 1 << b.len()];
    best[0] = 0.0;
    for &p in a {
        let reach = |taken: usize| {
            let last = (0..b.len()).filter(|at| taken >> at & 1 == 1);
            // Two infinite deaths differ by NaN, which `max` ignores.
            let matched =
                last.map(|at| add(best[taken ^ 1 << at], (p.0 - b[at].0).abs().max((p.1 - b[at].1).abs())));
            matched.fold(add(best[taken], half(p)), f64::min)
        };
        best = (0..best.len()).map(reach).collect();
    }
    let finish = |taken: usize| {
        (0..b.len()).filter(|at| taken >> at & 1 == 0).map(|at| half(b[at])).fold(best[taken], &add)
    };
    (0..best.len()).map(finish).fold(f64::INFINITY, f64::min)
}

fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() < 1e-9;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn distances_agree_with_trying_every_matching() {
    for mut random in (0..600).map(Rng::with_seed) {
        let infinite = random.usize(..3);
        let [a, b] = [infinite, if random.u8(..8) == 0 { 1 } else { infinite }]
            .map(|count| random_diagram(&mut random, count));
        let found = |metric| distance([&a, &b], 0, metric, true, &Monitor::default()).unwrap();
        assert_eq!(found(Metric::Bottleneck), best_matching(&ends(&a), &ends(&b), f64::max));
        for order in [1.0, 2.0, 3.5] {
            let total = best_matching(&ends(&a), &ends(&b), |total, length| total + length.powf(order));
            assert_close(&[found(Metric::Wasserstein(order))], &[total.powf(order.recip())]);
        }
    }
}

#[test]
fn vectors_agree_with_their_formulas() {
    let (resolution, grid) = (5, [0.0, 3.0, 6.0, 9.0, 12.0]);
    for mut random in (0..100).map(Rng::with_seed) {
        let diagram = random_diagram(&mut random, 1);
        let vector = |method: Method| {
            let mut vector = Vec::new();
            method
                .append(&diagram, 0, Range { low: 0.0, high: 12.0 }, &mut vector, &Monitor::default())
                .unwrap();
            vector
        };
        let bars: Vec<_> =
            ends(&diagram).into_iter().map(|(birth, death)| (birth, death.min(12.0))).collect();
        let sum =
            |of: &dyn Fn(f64, f64) -> f64| bars.iter().map(|&(birth, death)| of(birth, death)).sum::<f64>();
        let tent = |birth: f64, death: f64, x: f64| SQRT_2 * (x - birth).min(death - x).max(0.0);
        let whole = sum(&|birth, death| death - birth);

        let pixel = |x: f64, y: f64| {
            sum(&|b, d| (d - b) * (-((x - b).powi(2) + (y - d + b).powi(2)) / 18.0).exp() / (18.0 * PI))
        };
        assert_close(
            &vector(Method::Image { resolution, bandwidth: 0.25 }),
            grid.map(|y| grid.map(|x| pixel(x, y))).as_flattened(),
        );
        let layer =
            |k, x| sorted(bars.iter().map(|&(b, d)| tent(b, d, x))).into_iter().nth_back(k).unwrap_or(0.0);
        assert_close(
            &vector(Method::Landscape { resolution, layers: 3 }),
            [0, 1, 2].map(|k| grid.map(|x| layer(k, x))).as_flattened(),
        );
        assert_close(
            &vector(Method::Silhouette { resolution }),
            &grid.map(|x| sum(&|b, d| (d - b) * tent(b, d, x)) / whole),
        );
        let alive =
            |x| ends(&diagram).iter().filter(|&&(birth, death)| birth <= x && x < death).count() as f64;
        assert_close(&vector(Method::Betti { resolution }), &grid.map(alive));
        let entropy = sum(&|b, d| -(d - b) / whole * ((d - b) / whole).ln());
        assert_close(&vector(Method::Entropy), &[entropy]);
        let count = bars.len() as f64;
        assert_close(
            &vector(Method::Statistics)[..5],
            &[count - 1.0, 1.0, whole, entropy, sum(&|b, _| b) / count],
        );
    }
}

#[test]
fn an_empty_diagram_gives_zeros() {
    for method in [Method::Image { resolution: 3, bandwidth: 0.1 }, Method::Entropy, Method::Statistics] {
        let mut vector = Vec::new();
        method.append(&Diagram::default(), 0, Range::EMPTY, &mut vector, &Monitor::default()).unwrap();
        assert_eq!(vector, vec![0.0; method.width()]);
    }
}
