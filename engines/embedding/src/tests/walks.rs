use std::collections::BTreeMap;

use super::*;
use crate::{Bias, Error, Patterns, exact_distribution, sample_size, sampled_distribution};

fn random_walker(rng: &mut Rng, nodes: u32) -> Walker {
    let edges: Vec<_> =
        (0..rng.u32(1..2 * nodes)).map(|_| [rng.u32(0..nodes), rng.u32(0..nodes)]).chain([[0, 1]]).collect();
    let weights: Vec<f64> = edges.iter().map(|_| rng.u32(1..5).into()).collect();
    walker(nodes as usize, &edges, rng.bool().then_some(&weights[..]))
}

/// Every walk from a start with its probability, from the definition.
fn enumerate(walker: &Walker, start: u32, length: usize, bias: Bias, lazy: bool) -> Vec<(Vec<u32>, f64)> {
    let (arcs, mut walks) = (walker.arcs(), vec![(vec![start], 1.0)]);
    for _ in 0..length {
        let extend = |(walk, chance): &(Vec<u32>, f64)| {
            let factor = |next: u32| match walk[..] {
                [.., before, _] if before == next => 1.0 / bias.p,
                [.., before, _] if !arcs.neighbors(before).contains(&next) => 1.0 / bias.q,
                _ => 1.0,
            };
            let node = walk[walk.len() - 1];
            let mut steps: Vec<_> =
                arcs.row(node).map(|(next, weight)| (next, weight * factor(next))).collect();
            steps.extend(lazy.then(|| (node, arcs.degree(node).max(1.0))));
            let total: f64 = steps.iter().map(|step| step.1).sum();
            let longer =
                |&(next, weight): &(u32, f64)| ([&walk[..], &[next]].concat(), chance * weight / total);
            steps.iter().map(longer).collect::<Vec<_>>()
        };
        walks = walks.iter().flat_map(extend).collect();
    }
    walks
}

fn anonymous(walk: &[u32]) -> Vec<u32> {
    let mut ranks = BTreeMap::new();
    walk.iter()
        .for_each(|node| _ = ranks.len().try_into().map(|rank: u32| *ranks.entry(node).or_insert(rank)));
    walk.iter().map(|node| ranks[node]).collect()
}

#[test]
fn patterns_are_counted_by_bell_numbers_and_listed_in_order() {
    let counts: Vec<_> = (1..=10).map(|length| Patterns::new(length, false).count()).collect();
    assert_eq!(counts, [1, 2, 5, 15, 52, 203, 877, 4140, 21_147, 115_975]);
    assert_eq!(Patterns::new(10, true).count(), 678_570);
    let listed =
        |patterns: Patterns| (0..patterns.count()).map(|number| patterns.pattern(number)).collect::<Vec<_>>();
    assert_eq!(listed(Patterns::new(2, true)), [[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1], [0, 1, 2]]);
    let long = listed(Patterns::new(7, false));
    assert!(long.is_sorted_by(|a, b| a < b) && long.iter().all(|pattern| anonymous(pattern) == *pattern));
}

#[test]
fn exact_distributions_equal_enumeration_and_samples_keep_their_bound() {
    let (mut rng, monitor) = (Rng::with_seed(2), Monitor::default());
    for round in 0..40 {
        let (walker, length, lazy) =
            (random_walker(&mut rng, 2 + round % 7), 1 + round as usize % 5, round % 3 == 0);
        let (patterns, nodes) = (Patterns::new(length, lazy), 0..walker.arcs().node_count() as u32);
        let mut expected = BTreeMap::<_, f64>::new();
        for (walk, chance) in nodes.flat_map(|start| enumerate(&walker, start, length, Bias::NONE, lazy)) {
            *expected.entry(anonymous(&walk)).or_default() += chance;
        }
        let starts: f64 = expected.values().sum();

        let exact = exact_distribution(&walker, &patterns, 1e9, &monitor).unwrap();
        for (number, &found) in exact.iter().enumerate() {
            let expected = expected.get(&patterns.pattern(number)).map_or(0.0, |sum| sum / starts);
            assert!((found - expected).abs() <= 1e-12 * expected, "{found} for {expected}");
        }
        let samples = sample_size(&patterns, 0.1, 0.001) as u64;
        let sampled = sampled_distribution(&walker, &patterns, samples, round.into(), &monitor).unwrap();
        assert!(sampled.iter().zip(&exact).map(|(a, b)| (a - b).abs()).sum::<f64>() < 0.1);
    }
}

#[test]
fn sizes_are_as_published_and_too_many_walks_are_refused() {
    assert_eq!(sample_size(&Patterns::new(7, false), 0.1, 0.01), 122_500.0);
    assert_eq!(sample_size(&Patterns::new(1, false), 0.1, 0.01), 1.0);
    let triangle = walker(3, &[[0, 1], [1, 2], [0, 2]], None);
    let refused = exact_distribution(&triangle, &Patterns::new(4, false), 23.0, &Monitor::default());
    assert_eq!(refused, Err(Error::TooManyWalks { count: 24.0, limit: 23.0 }));
}

#[test]
fn biased_walks_come_as_often_as_they_should() {
    const SAMPLES: f64 = 20_000.0;
    let (mut rng, mut walk) = (Rng::with_seed(3), Vec::new());
    // The extreme ones reject most draws, and so weigh every arc.
    for (p, q) in [(1.0, 1.0), (0.25, 4.0), (4.0, 0.5), (2.0, 1.0), (100.0, 300.0), (50.0, 0.001)] {
        let (walker, bias, mut counts) =
            (random_walker(&mut rng, 6), Bias { p, q }, BTreeMap::<_, f64>::new());
        for _ in 0..SAMPLES as usize {
            walker.walk(0, 3, bias, &mut rng, &mut walk);
            *counts.entry(walk.clone()).or_default() += 1.0;
        }
        for (walk, chance) in enumerate(&walker, 0, 3, bias, false) {
            let (count, expected) = (counts.remove(&walk).unwrap_or(0.0), chance * SAMPLES);
            assert!(
                (count - expected).abs() < 4.5 * expected.sqrt() + 2.0,
                "{walk:?}: {count} for {expected}"
            );
        }
        assert!(counts.is_empty());
    }
}
