//! The pairings that training uses, against the diagrams and against clique graphs written out.

use fastrand::Rng;
use hassedb_cliques::{Budget, Lift};
use hassedb_graph::Monitor;

use super::{random_graph, random_values, samples};
use crate::{CliquePairing, Direction, Filtration, Levels, Pairing};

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
