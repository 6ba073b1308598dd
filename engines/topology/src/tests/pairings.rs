//! Pairings against the diagrams and against clique graphs written out.

use fastrand::Rng;
use hassedb_cliques::{Budget, Lift};
use hassedb_graph::{Monitor, SimpleGraph};

use super::reduction::{cliques, one_by_one, sorted, time};
use super::{random_graph, random_values, samples};
use crate::*;

#[test]
fn pairing_by_values_is_pairing_by_levels() {
    for (graph, filtration) in samples(300, 12) {
        let turned: Vec<_> =
            filtration.values().map(|value| filtration.scale().direction.turn(value) as f32).collect();
        let (nodes, edges) = turned.split_at(graph.node_count());
        assert_eq!(Pairing::of_values(&graph, nodes, edges), Pairing::new(&graph, &filtration));
    }
}

#[test]
fn facets_pair_cliques_as_the_clique_graph_does() {
    let monitor = &Monitor::default();
    for (seed, size) in (0..200).zip([3, 4].into_iter().cycle()) {
        let random = &mut Rng::with_seed(seed);
        let lift = Lift::new(&random_graph(random, 9), size, Budget::DEFAULT, monitor).unwrap();
        let cliques = lift.cliques(size);
        // Distinct, so that the pairing is unique.
        let values: Vec<_> = (0..)
            .zip(random_values(random, cliques.len()))
            .map(|(at, value)| value + f64::from(at) / 1024.0)
            .collect();

        let graph = cliques.simple_graph(Budget::DEFAULT, monitor).unwrap();
        let plain =
            Pairing::new(&graph, &Filtration::on_nodes(&graph, Levels::new(&values, Direction::Rising)));
        let later = |edge: u32| {
            let [a, b] = graph.edges()[edge as usize];
            if values[a as usize] > values[b as usize] { a } else { b }
        };
        let mut expected = CliquePairing { deaths: vec![None; values.len()], cycles: vec![0; values.len()] };
        plain.merges.iter().for_each(|&(maker, edge)| expected.deaths[maker as usize] = Some(later(edge)));
        plain.cycles.iter().for_each(|&edge| expected.cycles[later(edge) as usize] += 1);

        let values: Vec<_> = values.iter().map(|&value| value as f32).collect();
        assert_eq!(CliquePairing::new(cliques, &values, monitor).unwrap(), expected);
    }
}

/// Checks that the pairs are those of a diagram, and that each is of simplices that enter at its two values.
pub fn check_pairs(graph: &SimpleGraph, filtration: &Filtration, pairs: &[SimplexPair], diagram: &Diagram) {
    let classes = pairs.iter().flat_map(|pair| one_by_one(&[pair.bar]));
    assert_eq!(sorted(classes), one_by_one(&diagram.bars));
    let all = cliques(graph, 6);
    for SimplexPair { bar, birth, death } in pairs {
        let value = |simplex: &Vec<u32>| {
            assert!(all.contains(simplex));
            diagram.direction.turn(time(graph, filtration, simplex))
        };
        assert_eq!((value(birth), death.as_ref().map_or(f64::INFINITY, value)), (bar.birth, bar.death));
    }
}

#[test]
fn each_pair_is_of_simplices_that_enter_at_its_birth_and_death() {
    let monitor = &Monitor::default();
    for (graph, filtration) in samples(200, 11) {
        let of_graph: Vec<_> = graph_pairs(&graph, &filtration).collect();
        check_pairs(&graph, &filtration, &of_graph, &graph_diagram(&graph, &filtration));

        let of_flag = flag_pairs(&graph, &filtration, 3, Budget::DEFAULT, monitor).unwrap();
        let diagram = flag_diagram(&graph, &filtration, 3, Budget::DEFAULT, monitor).unwrap();
        check_pairs(&graph, &filtration, &of_flag, &diagram);
        for pairs in [of_graph, of_flag] {
            assert!(pairs.iter().all(|pair| pair.birth.len() == pair.bar.dim + 1));
            assert!(pairs.iter().all(|pair| pair.death.iter().all(|death| death.len() == pair.bar.dim + 2)));
            let simplices = sorted(pairs.iter().flat_map(|pair| pair.death.iter().chain([&pair.birth])));
            assert!(simplices.windows(2).all(|two| two[0] != two[1]));
        }

        let lift = Lift::new(&graph, 3, Budget::DEFAULT, monitor).unwrap();
        let (triangles, levels) = (lift.cliques(3), clique_levels(&lift, 3, &filtration));
        let pairs: Vec<_> = clique_graph_pairs(triangles, &levels, monitor).unwrap().collect();
        check_pairs(&graph, &filtration, &pairs, &clique_graph_diagram(triangles, &levels, monitor).unwrap());
    }
}
