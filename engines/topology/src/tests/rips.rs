//! Near pairs against all pairs, and thresholds against whole diagrams.

use fastrand::Rng;
use hassedb_cliques::Budget;
use hassedb_graph::Monitor;

use super::reduction::{classes, one_by_one, sorted};
use super::{random_direction, random_graph, random_values, samples};
use crate::*;

#[test]
fn points_and_matrices_give_every_pair_within_the_threshold() {
    let monitor = &Monitor::default();
    for mut random in (0..100).map(Rng::with_seed) {
        let (count, dimensions) = (random.usize(..50), random.usize(1..5));
        let coordinates: Vec<_> = (0..count * dimensions).map(|_| f64::from(random.i32(-10..10))).collect();
        let threshold = [0.0, 2.0, 3.0, 10.0, f64::INFINITY][random.usize(..5)];
        let points = || coordinates.chunks(dimensions);
        let apart = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
        let mut rows: Vec<Vec<_>> = points().map(|a| points().map(|b| apart(a, b)).collect()).collect();
        let pairs = (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b]));
        let expected: (Vec<_>, Vec<_>) = pairs
            .clone()
            .map(|[a, b]| ([a as u32, b as u32], rows[a][b]))
            .filter(|&(_, distance)| distance <= threshold)
            .unzip();

        let (mut upper, mut lower) = (rows.clone(), rows.clone());
        for [a, b] in pairs {
            (upper[b][a], lower[a][b]) = (0.0, 0.0);
            *(if random.bool() { &mut rows[a][b] } else { &mut rows[b][a] }) += f64::from(random.u8(..2));
        }
        let of_points = NearPairs::of_points(&coordinates, dimensions, threshold, Budget::DEFAULT, monitor);
        let of_matrices =
            [rows, upper, lower].map(|rows| NearPairs::of_matrix(&rows, threshold, Budget::DEFAULT, monitor));
        for near in of_matrices.into_iter().chain([of_points]) {
            let near = near.unwrap();
            assert_eq!((near.graph.edges().to_vec(), near.distances), expected);
        }
    }
}

#[test]
fn an_edge_waits_for_its_ends() {
    for mut random in (0..200).map(Rng::with_seed) {
        let (graph, direction) = (random_graph(&mut random, 10), random_direction(&mut random));
        let [nodes, edges] =
            [graph.node_count(), graph.edges().len()].map(|count| random_values(&mut random, count));
        let filtration = Filtration::on_nodes_and_edges(&graph, &nodes, edges.clone(), direction);
        let latest = |(&[a, b], &own): (&[u32; 2], &f64)| {
            let times = [own, nodes[a as usize], nodes[b as usize]].map(|value| direction.turn(value));
            direction.turn(times.into_iter().fold(f64::MIN, f64::max))
        };
        let expected = nodes.iter().copied().chain(graph.edges().iter().zip(&edges).map(latest));
        assert!(filtration.values().eq(expected));
    }
}

#[test]
fn a_threshold_drops_later_births_and_puts_off_later_deaths_for_ever() {
    let monitor = &Monitor::default();
    for ((graph, mut filtration), threshold) in
        samples(300, 10).zip([-300.0, -1.0, 0.0, 0.5, 200.0].iter().cycle())
    {
        let direction = filtration.scale().direction;
        let is_reached =
            |value: f64| value.is_finite() && direction.turn(value) <= direction.turn(*threshold);
        let born = classes(&graph, &filtration, 4, 2).into_iter().filter(|class| is_reached(class.1));
        let expected =
            sorted(born.map(|(dim, birth, death)| {
                (dim, birth, if is_reached(death) { death } else { f64::INFINITY })
            }));

        let graph = filtration.stop_at(&graph, *threshold).unwrap_or(graph);
        let diagram = flag_diagram(&graph, &filtration, 2, Budget::DEFAULT, monitor).unwrap();
        assert_eq!(one_by_one(&diagram.bars), expected);
        assert_eq!(
            flag_cycles(&graph, &filtration, 2, Budget::DEFAULT, monitor).unwrap().len(),
            expected.len()
        );
        assert_eq!(
            flag_pairs(&graph, &filtration, 2, Budget::DEFAULT, monitor).unwrap().len(),
            expected.len()
        );
        assert!(filtration.values().all(is_reached));
    }
}
