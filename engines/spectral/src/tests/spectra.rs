use std::f64::consts::PI;

use hassedb_graph::{Interrupted, Monitor};

use super::*;
use crate::{Entries, Error, Laplacian, Request, Spectrum, clusters, estimated_heat_trace, heat_trace};

fn values(graph: &WeightedGraph, kind: Kind, count: usize) -> Vec<f64> {
    let request = Request { count, vectors: false, ..Request::all(kind) };
    Spectrum::new(graph, request, &Monitor::default()).unwrap().values().collect()
}

/// The eigenvalues, once their vectors have proved to be orthonormal eigenvectors.
#[track_caller]
fn checked_values(graph: &WeightedGraph, kind: Kind, count: usize) -> Vec<f64> {
    let spectrum =
        Spectrum::new(graph, Request { count, ..Request::all(kind) }, &Monitor::default()).unwrap();
    let (laplacian, bound) = (Laplacian::new(graph, kind), Entries::new(graph, kind).bound());
    let found: Vec<f64> = spectrum.values().collect();
    let tolerance = 1e-12 * bound + 1e-7 * found.last().unwrap_or(&0.0);
    for (index, value) in found.iter().enumerate() {
        let vector = spectrum.vector(index);
        let scaled: Vec<f64> = vector.iter().map(|entry| entry * value).collect();
        assert_close(&laplacian.apply(&vector, 1), &scaled, tolerance);
        let unit: Vec<f64> = (0..found.len()).map(|other| f64::from(other == index)).collect();
        assert_close(&spectrum.transform(&vector, 1, &Monitor::default()).unwrap(), &unit, 1e-10);
    }
    assert_eq!(found, values(graph, kind, count), "values must not depend on whether vectors are wanted");
    found
}

#[test]
fn small_spectra_equal_those_by_rotations() {
    let mut rng = Rng::with_seed(2);
    for nodes in (0..40).chain(0..12) {
        let sample = Sample::random(&mut rng, nodes);
        for kind in KINDS {
            let (expected, count) = (sample.jacobi(kind).0, rng.usize(0..nodes + 3));
            assert_close(&checked_values(&sample.graph(), kind, usize::MAX), &expected, 1e-11);
            assert_close(&checked_values(&sample.graph(), kind, count), &expected[..count.min(nodes)], 1e-11);
        }
    }
}

fn grid(rows: usize, columns: usize) -> (Sample, Vec<f64>) {
    let nodes = rows * columns;
    let across = (0..nodes).filter(|node| node % columns > 0).map(|node| [node - 1, node]);
    let sample = Sample::plain(nodes, across.chain((columns..nodes).map(|node| [node - columns, node])));
    let of_path = |rank: usize, length: usize| (2.0 * (PI * rank as f64 / (2 * length) as f64).sin()).powi(2);
    let mut values: Vec<f64> =
        (0..nodes).map(|at| of_path(at / columns, rows) + of_path(at % columns, columns)).collect();
    values.sort_by(f64::total_cmp);
    (sample, values)
}

#[test]
fn whole_spectra_of_narrow_graphs_equal_their_formula() {
    for (rows, columns) in [(1, 101), (3, 50), (8, 17), (9, 31), (17, 20), (20, 20)] {
        let (sample, expected) = grid(rows, columns);
        assert_close(&values(&sample.graph(), Kind::Combinatorial, usize::MAX), &expected, 1e-12);
    }
}

#[test]
fn the_first_pairs_of_long_thin_graphs_equal_their_formula() {
    for (rows, columns) in [(1, 5000), (40, 40), (4, 500)] {
        let (sample, expected) = grid(rows, columns);
        assert_close(&checked_values(&sample.graph(), Kind::Combinatorial, 12), &expected[..12], 1e-13);
    }
}

#[test]
fn iteration_finds_every_copy_of_a_repeated_eigenvalue() {
    let star = Sample::plain(400, (1..400).map(|leaf| [0, leaf]));
    let cube = Sample::plain(512, (0..512).flat_map(|node| (0..9).map(move |bit| [node, node ^ 1 << bit])));
    let complete = Sample::plain(150, (0..150).flat_map(|a| (0..a).map(move |b| [a, b])));
    let spider = Sample::plain(301, (1..301).map(|node| [if node % 3 == 1 { 0 } else { node - 1 }, node]));
    let tree = Sample::plain(364, (1..364).map(|node| [(node - 1) / 3, node]));
    // Nearly a star: more eigenvalues crowd together than the first block has room for.
    let weights = Some((1..400).map(|leaf| 1.0 + f64::from(leaf) * 1e-7).collect());
    let crowded = Sample { weights, ..Sample::plain(400, (1..400).map(|leaf| [0, leaf])) };
    for sample in [star, cube, complete, spider, tree, crowded] {
        for (kind, count) in [(Kind::Combinatorial, 3), (Kind::Combinatorial, 14), (Kind::Normalized, 10)] {
            let expected = values(&sample.graph(), kind, usize::MAX);
            assert_close(&checked_values(&sample.graph(), kind, count), &expected[..count], 1e-9);
        }
    }
}

#[test]
fn iteration_agrees_with_the_whole_spectrum_on_random_graphs() {
    let mut rng = Rng::with_seed(3);
    for round in 0..24 {
        let nodes = rng.usize(150..350);
        let mut sample = Sample::random(&mut rng, nodes);
        sample.edges.extend((1..nodes as u32 - 2).map(|node| [node, rng.u32(0..node)]));
        let (spread, scale) = ([0.0, 2.0, 12.0][round % 3], [1.0, 1e-120, 1e120, 1.0][round % 4]);
        sample.weights =
            Some(sample.edges.iter().map(|_| scale * 10_f64.powf(-spread * rng.f64())).collect());
        for kind in [Kind::Combinatorial, Kind::Normalized] {
            let (expected, count) = (values(&sample.graph(), kind, usize::MAX), rng.usize(4..14));
            let tolerance = 1e-11 * expected[nodes - 1];
            assert_close(&checked_values(&sample.graph(), kind, count), &expected[..count], tolerance);
        }
    }
}

#[test]
fn limits_and_interruptions_are_errors() {
    let (graph, monitor) = (Sample::path(20_000).graph(), Monitor::default());
    let few = Request { count: 5, ..Request::all(Kind::Normalized) };
    let failure = |request| Spectrum::new(&graph, request, &monitor).unwrap_err();
    assert_eq!(failure(Request::all(Kind::Normalized)), Error::TooManyNodes(20_000));
    assert_eq!(failure(Request { max_iterations: 2, ..few }), Error::NotConverged(2));
    monitor.cancel();
    assert_eq!(failure(few), Error::Interrupted(Interrupted::Cancelled));
}

#[test]
fn clusters_are_the_planted_ones() {
    let (mut rng, monitor) = (Rng::with_seed(4), Monitor::default());
    let pairs = (0..240).flat_map(|a| (0..a).map(move |b| [a, b]));
    let edges: Vec<_> = pairs.filter(|[a, b]| rng.f64() < if a % 4 == b % 4 { 0.4 } else { 0.01 }).collect();
    let graph = Sample::plain(240, edges).graph();
    for kind in KINDS {
        let found = clusters(&graph, Request { count: 4, ..Request::all(kind) }, 0, &monitor).unwrap();
        assert_eq!(found, (0..240).map(|node| node % 4).collect::<Vec<u32>>());
    }
    let pieces = Sample::plain(7, [[1, 2], [3, 4], [4, 5]]).graph();
    let split =
        |count| clusters(&pieces, Request { count, ..Request::all(Kind::Normalized) }, 0, &monitor).unwrap();
    assert_eq!(split(2), [0, 0, 0, 1, 1, 1, 0]);
    assert_eq!(split(4), [0, 1, 1, 2, 2, 2, 3]);
    assert_eq!(split(9), [0, 1, 2, 3, 4, 5, 6]);
}

#[test]
fn heat_traces_follow_the_spectrum_and_estimates_stay_near() {
    let (mut rng, monitor, times) = (Rng::with_seed(5), Monitor::default(), [0.01, 1.0, 100.0]);
    for kind in KINDS {
        let sample = Sample::random(&mut rng, 40);
        let spectrum = sample.jacobi(kind).0;
        let expected = times.map(|time| spectrum.iter().map(|value| (-time * value).exp()).sum::<f64>());
        assert_close(&heat_trace(&sample.graph(), kind, &times, &monitor).unwrap(), &expected, 1e-9);

        let zeros = spectrum.iter().filter(|value| **value < 1e-9).count() as f64;
        let estimates = estimated_heat_trace(&sample.graph(), kind, &times, 501, 1, &monitor).unwrap();
        for (estimate, exact) in estimates.into_iter().zip(expected) {
            assert_close(&[estimate], &[exact], 4.0 * (2.0 * (exact - zeros).abs() / 501.0).sqrt() + 1e-9);
        }
    }
}

#[test]
fn stepwise_eigenvectors_stay_orthonormal_where_values_repeat_or_crowd() {
    let all_pairs = (0..70).flat_map(|node| (0..node).map(move |other| [other, node]));
    // Equal cliques in a chain have eigenvalues that differ only in their last digits.
    let cliques = all_pairs.clone().filter(|[a, b]| a / 10 == b / 10 || a + 1 == *b);
    let star = (1..150).map(|leaf| [0, leaf]);
    let samples = [
        grid(13, 13).0,
        grid(1, 200).0,
        Sample::plain(70, all_pairs),
        Sample::plain(70, cliques),
        Sample::plain(150, star),
    ];
    for sample in samples.into_iter().chain([Sample::random(&mut Rng::with_seed(1), 170)]) {
        KINDS.into_iter().for_each(|kind| _ = checked_values(&sample.graph(), kind, usize::MAX));
    }
}

#[test]
fn a_large_decomposition_shows_progress_and_can_be_cancelled_midway() {
    let (graph, monitor) = (grid(50, 100).0.graph(), Monitor::default());
    std::thread::scope(|threads| {
        let work = threads.spawn(|| Spectrum::new(&graph, Request::all(Kind::Combinatorial), &monitor));
        let has_begun = |progress: hassedb_graph::Progress| {
            progress.task.starts_with("eigenvectors") && progress.done > 0
        };
        while !work.is_finished() && !has_begun(monitor.progress()) {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        monitor.cancel();
        assert!(matches!(work.join().unwrap(), Err(Error::Interrupted(Interrupted::Cancelled))));
    });
}
