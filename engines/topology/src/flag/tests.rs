//! The matrix and the bitsets against the rows of a sparse complex, which are checked against plain reduction.

use fastrand::Rng;

use super::*;
use crate::NearPairs;
use crate::tests::{check_cycles, check_pairs, random_filtration, samples};

fn both<'a>(graph: &'a SimpleGraph, filtration: &'a Filtration, max_dim: usize) -> [High<'a>; 2] {
    let monitor = &Monitor::default();
    [dense::complex(graph, filtration, monitor).unwrap(), Complex::sparse(graph, filtration)].map(|complex| {
        High::of_complex(graph, filtration, complex, max_dim, Budget::DEFAULT, monitor).unwrap()
    })
}

#[test]
fn a_matrix_gives_the_diagram_cycles_and_pairs_of_any_graph() {
    for ((graph, filtration), max_dim) in samples(300, 11).zip((0..5).cycle()) {
        let [dense, sparse] = both(&graph, &filtration, max_dim);
        let diagram = sparse.diagram();
        assert_eq!(dense.diagram(), diagram);
        check_cycles(&graph, &filtration, max_dim + 2, &dense.cycles(&Monitor::default()).unwrap(), &diagram);
        check_pairs(&graph, &filtration, &dense.simplex_pairs(), &diagram);
    }
}

#[test]
fn bitsets_of_several_words_give_the_same_diagram() {
    for (seed, max_dim) in (0..24).zip([1, 2, 2, 3].into_iter().cycle()) {
        let random = &mut Rng::with_seed(seed);
        let count = random.usize(60..if max_dim == 3 { 80 } else { 150 });
        // On a grid, many distances are tied.
        let (dimensions, steps) = (random.usize(2..5), [6, 1000][random.usize(..2)]);
        let coordinates: Vec<_> = (0..count * dimensions).map(|_| f64::from(random.u32(..steps))).collect();
        let threshold = f64::from(steps) * (0.3 + random.f64() * if max_dim == 3 { 0.3 } else { 0.7 });
        let NearPairs { graph, distances } =
            NearPairs::of_points(&coordinates, dimensions, threshold, Budget::DEFAULT, &Monitor::default())
                .unwrap();
        let by_distance = Filtration::on_edges(&graph, &distances, crate::Direction::Rising);
        for (filtration, max_dim) in [(by_distance, max_dim), (random_filtration(random, &graph), 1)] {
            let [dense, sparse] = both(&graph, &filtration, max_dim);
            assert_eq!(dense.diagram(), sparse.diagram(), "seed {seed}");
        }
    }
}
