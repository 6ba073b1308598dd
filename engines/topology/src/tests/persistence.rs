//! Diagrams and cycles against plain reduction, and under renumbering.

use std::collections::BTreeSet;

use fastrand::Rng;
use hassedb_cliques::{Budget, Lift};
use hassedb_graph::{Interrupted, Monitor, Pulse, SimpleGraph};

use super::reduction::{self, Simplex, classes, one_by_one, sorted};
use super::{random_direction, random_graph, random_values, samples};
use crate::*;

fn flag(graph: &SimpleGraph, filtration: &Filtration, max_dim: usize) -> Diagram {
    flag_diagram(graph, filtration, max_dim, Budget::default(), &Monitor::default()).unwrap()
}

fn lift(graph: &SimpleGraph) -> Lift {
    Lift::new(graph, 5, Budget::default(), &Monitor::default()).unwrap()
}

#[test]
fn graphs_agree_with_plain_reduction() {
    for (graph, filtration) in samples(300, 20) {
        assert_eq!(one_by_one(&graph_diagram(&graph, &filtration).bars), classes(&graph, &filtration, 2, 1));
        let pairing = Pairing::new(&graph, &filtration);
        let nodes = pairing.merges.iter().map(|merge| merge.0).chain(pairing.components);
        let edges = pairing.merges.iter().map(|merge| merge.1).chain(pairing.cycles);
        assert!(sorted(nodes).into_iter().eq(0..graph.node_count() as u32));
        assert!(sorted(edges).into_iter().eq(0..graph.edges().len() as u32));
    }
}

#[test]
fn flag_complexes_agree_with_plain_reduction() {
    let small = samples(400, 11).zip((0..6).cycle());
    for ((graph, filtration), max_dim) in small.chain(samples(40, 20).zip((1..3).cycle())) {
        let expected = classes(&graph, &filtration, max_dim + 2, max_dim);
        assert_eq!(one_by_one(&flag(&graph, &filtration, max_dim).bars), expected);
    }
}

#[test]
fn collapsing_edges_changes_no_diagram() {
    let (mut removed, monitor) = (0, Monitor::default());
    for (graph, filtration) in samples(400, 24) {
        let (smaller, later) = flag::collapse::pass(&graph, &filtration, &mut Pulse::new(&monitor)).unwrap();
        assert_eq!(flag(&smaller, &later, 3), flag(&graph, &filtration, 3));
        removed += graph.edges().len() - smaller.edges().len();
    }
    assert!(removed > 10_000);
}

/// The Rips complex of a cycle of 3k nodes is a circle until k, then a wedge of k - 1 spheres, and then a 3-sphere
/// until 6k / 5 (Adamaszek).
#[test]
fn a_dense_rips_complex_has_its_known_diagram() {
    let ring = SimpleGraph::from_edges(90, (0..90).map(|node| [node, (node + 1) % 90]).collect());
    let NearPairs { graph: near, distances } =
        NearPairs::of_paths(&ring, &[1.0; 90], f64::INFINITY, Budget::default(), &Monitor::default())
            .unwrap();
    let filtration = Filtration::on_nodes_and_edges(&near, &[0.0; 90], distances, Direction::Rising);
    let expected = [
        Bar { dim: 1, birth: 1.0, death: 30.0, count: 1 },
        Bar { dim: 2, birth: 30.0, death: 31.0, count: 29 },
        Bar { dim: 3, birth: 31.0, death: 36.0, count: 1 },
    ];
    assert_eq!(flag(&near, &filtration, 2).bars[2..], expected[..2]);
    assert_eq!(flag(&near, &filtration, 3).bars[2..], expected);
}

#[test]
fn values_that_differ_in_their_last_bits_keep_their_order() {
    let values =
        [1.0_f64.next_up(), 1.0, -0.0, 1.0_f64.next_up().next_up(), 0.0, -1.0, (-1.0_f64).next_down(), 1.0];
    assert_eq!(Levels::new(&values, Direction::Rising).cells, [4, 3, 2, 5, 2, 1, 0, 3]);
}

#[test]
fn a_sphere_is_found_among_a_million_nodes() {
    let corners: Vec<u32> = (0..10).map(|corner| 999_990 + corner).collect();
    let pairs = corners.iter().flat_map(|&a| corners.iter().map(move |&b| [a, b]));
    let graph = SimpleGraph::from_edges(1_000_000, pairs.filter(|[a, b]| a / 2 != b / 2).collect());
    let filtration = Measure::Degree.filtration(&graph, Direction::Rising, &Monitor::default()).unwrap();
    assert_eq!(
        flag(&graph, &filtration, 5).bars[2..],
        [Bar { dim: 4, birth: 8.0, death: f64::INFINITY, count: 1 }]
    );
}

#[test]
fn clique_graphs_agree_with_their_edges_written_out() {
    for ((graph, filtration), size) in samples(200, 10).zip((2..6).cycle()) {
        let (lift, monitor) = (lift(&graph), Monitor::default());
        let (cliques, levels) = (lift.cliques(size), clique_levels(&lift, size, &filtration));
        for (clique, value) in (0..).zip(levels.values()) {
            let time = reduction::time(&graph, &filtration, &cliques.members(clique));
            assert_eq!(value, filtration.scale().direction.turn(time));
        }
        let diagram = clique_graph_diagram(cliques, &levels, &monitor).unwrap();
        let written = cliques.simple_graph(Budget::default(), &monitor).unwrap();
        assert_eq!(diagram, graph_diagram(&written, &Filtration::on_nodes(&written, levels)));
    }
}

/// Extended persistence is that of the graph followed by a cone over it, built from the far end.
#[test]
fn extended_diagrams_agree_with_reducing_the_cone() {
    for mut random in (0..300).map(Rng::with_seed) {
        let (graph, direction) = (random_graph(&mut random, 14), random_direction(&mut random));
        let graph = SimpleGraph::from_edges(
            graph.node_count(),
            graph.edges().iter().copied().filter(|_| random.bool()).collect(),
        );
        let (values, apex) = (random_values(&mut random, graph.node_count()), u32::MAX);
        let time = |simplex: &Simplex| {
            let times = simplex
                .iter()
                .filter(|&&node| node != apex)
                .map(|&node| direction.turn(values[node as usize]));
            if simplex.contains(&apex) {
                (1, -times.fold(f64::MAX, f64::min))
            } else {
                (0, times.fold(f64::MIN, f64::max))
            }
        };
        let mut simplices = reduction::cliques(&graph, 2);
        simplices.extend(simplices.clone().iter().map(|simplex| [&simplex[..], &[apex]].concat()));
        simplices.sort_by(|a, b| time(a).partial_cmp(&time(b)).unwrap());
        simplices.insert(0, vec![apex]);

        let expected = reduction::reduce(&simplices).into_iter().filter_map(|(birth, death)| {
            let (dim, ends) = (simplices[birth].len() - 1, [birth, death?].map(|at| time(&simplices[at])));
            let kind = match (ends[0].0, ends[1].0, dim) {
                (0, 0, _) => Kind::Ordinary,
                (1, _, _) => Kind::Relative,
                (_, _, 0) => Kind::ExtendedPlus,
                _ => Kind::ExtendedMinus,
            };
            let [birth, death] =
                ends.map(|(back, time)| direction.turn(if back == 1 { -time } else { time }));
            (birth != death).then_some((kind, (dim, birth, death)))
        });
        let parts = extended_diagram(&graph, &Levels::new(&values, direction), &Monitor::default()).unwrap();
        let found =
            parts.iter().flat_map(|(kind, bars)| one_by_one(bars).into_iter().map(|class| (*kind, class)));
        assert_eq!(sorted(found), sorted(expected));
    }
}

/// Whether a cycle bounds a chain of these simplices.
fn bounds<'a>(cycle: &BTreeSet<Simplex>, simplices: impl Iterator<Item = &'a Simplex>) -> bool {
    let mut basis = std::collections::BTreeMap::<Simplex, BTreeSet<Simplex>>::new();
    let mut reduce = |mut column: BTreeSet<Simplex>| {
        while let Some(other) = column.last().and_then(|pivot| basis.get(pivot)) {
            column = &column ^ other;
        }
        column.last().cloned().map(|pivot| basis.insert(pivot, column)).is_none()
    };
    simplices.for_each(|simplex| _ = reduce(reduction::boundary(simplex).collect()));
    reduce(cycle.clone())
}

pub fn check_cycles(
    graph: &SimpleGraph,
    filtration: &Filtration,
    max_size: usize,
    cycles: &[Cycle],
    diagram: &Diagram,
) {
    assert_eq!(
        sorted(cycles.iter().map(|cycle| (cycle.dim, cycle.birth, cycle.death))),
        one_by_one(&diagram.bars)
    );
    let (all, time) = (reduction::cliques(graph, max_size), |simplex: &Simplex| {
        reduction::time(graph, filtration, simplex)
    });
    for cycle in cycles.iter().filter(|cycle| cycle.dim > 0) {
        let chain: BTreeSet<_> =
            cycle.simplices.iter().map(|simplex| sorted(simplex.iter().copied())).collect();
        let rim =
            chain.iter().fold(BTreeSet::new(), |rim, simplex| &rim ^ &reduction::boundary(simplex).collect());
        assert!(
            rim.is_empty()
                && chain.iter().all(|simplex| simplex.len() == cycle.dim + 1 && all.contains(simplex))
        );
        assert_eq!(chain.iter().map(time).fold(f64::MIN, f64::max), diagram.direction.turn(cycle.birth));

        let death = if cycle.death.is_finite() { diagram.direction.turn(cycle.death) } else { cycle.death };
        let above = || all.iter().filter(|simplex| simplex.len() == cycle.dim + 2);
        assert!(!bounds(&chain, above().filter(|simplex| time(simplex) < death)));
        assert_eq!(bounds(&chain, above().filter(|simplex| time(simplex) <= death)), death.is_finite());
    }
}

#[test]
fn cycles_are_born_and_die_with_their_classes() {
    for (graph, filtration) in samples(250, 12) {
        let (mut cycles, monitor) = (Vec::new(), Monitor::default());
        let keep = |cycle| {
            cycles.push(cycle);
            Ok::<_, Interrupted>(())
        };
        graph_cycles(&graph, &filtration, 1, &monitor, keep).unwrap();
        check_cycles(&graph, &filtration, 2, &cycles, &graph_diagram(&graph, &filtration));
        let cycles = flag_cycles(&graph, &filtration, 3, Budget::default(), &monitor).unwrap();
        check_cycles(&graph, &filtration, 5, &cycles, &flag(&graph, &filtration, 3));
    }
}

#[test]
fn rips_and_closeness_agree_with_all_pairs_distances() {
    for mut random in (0..40).map(Rng::with_seed) {
        let (count, monitor) = (random.usize(1..80), Monitor::default());
        let graph = SimpleGraph::from_edges(
            count,
            (0..count).map(|_| [0; 2].map(|_| random.u32(..count as u32))).collect(),
        );
        let all_pairs = |lengths: &[f64]| {
            let mut table = vec![vec![f64::INFINITY; count]; count];
            for (&[a, b], &length) in graph.edges().iter().zip(lengths) {
                (table[a as usize][b as usize], table[b as usize][a as usize]) = (length, length);
            }
            for (via, a, b) in
                (0..count.pow(3)).map(|at| (at / count / count, at / count % count, at % count))
            {
                table[a][b] = if a == b { 0.0 } else { table[a][b].min(table[a][via] + table[via][b]) };
            }
            table
        };

        let lengths: Vec<_> = graph.edges().iter().map(|_| f64::from(random.u8(..8)) / 2.0).collect();
        let near = NearPairs::of_paths(&graph, &lengths, 6.0, Budget::default(), &monitor).unwrap();
        for (a, row) in (0..).zip(all_pairs(&lengths)) {
            for (b, distance) in (0..a).zip(row) {
                let found = near.graph.edge_between(a, b).map(|edge| near.distances[edge]);
                assert_eq!(found, (distance <= 6.0).then_some(distance));
            }
        }

        let closeness = Measure::Closeness.filtration(&graph, Direction::Rising, &monitor).unwrap();
        for (node, row) in (0..).zip(all_pairs(&vec![1.0; lengths.len()])) {
            let others: Vec<_> = row.into_iter().filter(|distance| distance.is_normal()).collect();
            let (reached, total) = (others.len() as f64, others.iter().sum::<f64>());
            let expected =
                if others.is_empty() { 0.0 } else { reached / total * reached / (count - 1) as f64 };
            assert!((closeness.node_value(node) - expected).abs() < 1e-12);
        }
    }
}

#[test]
fn renumbering_changes_no_diagram_or_signature() {
    use Measure::*;
    let monitor = Monitor::default();
    let summary = |graph: &SimpleGraph, measure: Measure, direction| {
        let (filtration, lift) = (measure.filtration(graph, direction, &monitor).unwrap(), lift(graph));
        let triangles =
            clique_graph_diagram(lift.cliques(3), &clique_levels(&lift, 3, &filtration), &monitor);
        let extended = filtration.node_levels().map(|levels| extended_diagram(graph, levels, &monitor));
        let signature = signature(graph, &lift, 5, &monitor);
        (graph_diagram(graph, &filtration), flag(graph, &filtration, 2), triangles, extended, signature)
    };
    let measures = [Degree, Core, Clustering, Closeness, CommonNeighbors, Jaccard, Forman, AugmentedForman];
    for (mut random, measure) in (0..200).map(Rng::with_seed).zip(measures.into_iter().cycle()) {
        let (graph, direction) = (random_graph(&mut random, 20), random_direction(&mut random));
        let mut numbers: Vec<_> = (0..graph.node_count() as u32).collect();
        random.shuffle(&mut numbers);
        let edges = graph.edges().iter().map(|ends| ends.map(|end| numbers[end as usize])).collect();
        let renumbered = SimpleGraph::from_edges(graph.node_count(), edges);
        assert_eq!(summary(&graph, measure, direction), summary(&renumbered, measure, direction));
    }
}
