//! Every fast method against growing cliques one node at a time.

use hassedb_graph::{GraphBuilder, Interrupted, Monitor, NodeId};

use crate::*;

fn random_graph(seed: u64, nodes: u32, density: f64) -> SimpleGraph {
    let mut random = fastrand::Rng::with_seed(seed);
    let pairs = (0..nodes).flat_map(|a| (0..a).map(move |b| [a, b]));
    SimpleGraph::from_edges(nodes as usize, pairs.filter(|_| random.f64() < density).collect())
}

fn samples() -> impl Iterator<Item = SimpleGraph> {
    (0..150).map(|seed| random_graph(seed, seed as u32 % 14, (seed % 11) as f64 / 10.0))
}

fn plain_cliques(graph: &SimpleGraph, size: usize) -> Vec<Vec<u32>> {
    let grow = |clique: Vec<u32>| {
        let later = clique.last().map_or(0, |last| last + 1)..graph.node_count() as u32;
        let common =
            later.filter(|&node| clique.iter().all(|&member| graph.edge_between(member, node).is_some()));
        common.map(|node| [&clique[..], &[node]].concat()).collect::<Vec<_>>()
    };
    (0..size).fold(vec![vec![]], |cliques, _| cliques.into_iter().flat_map(grow).collect())
}

fn listed(graph: &SimpleGraph, size: usize) -> Vec<Vec<u32>> {
    let mut cliques = Vec::new();
    let keep = |clique: &[u32]| {
        cliques.push(clique.to_vec());
        Ok::<_, Interrupted>(())
    };
    for_each_clique(graph, size, &Monitor::default(), keep).unwrap();
    cliques.sort();
    cliques
}

fn lift(graph: &SimpleGraph, max_size: usize) -> Lift {
    Lift::new(graph, max_size, Budget::default(), &Monitor::default()).unwrap()
}

#[test]
fn listing_and_counting_agree_with_plain_growth() {
    for (graph, max_size) in samples().zip((1..8).cycle()).chain([(random_graph(1, 100, 0.85), 3)]) {
        let counts = clique_counts(&graph, max_size, &Monitor::default()).unwrap();
        for size in 1..=max_size {
            let expected = plain_cliques(&graph, size);
            assert_eq!(counts.get(size).copied().unwrap_or(0), expected.len() as u128);
            assert_eq!(listed(&graph, size), expected);
        }
    }
}

#[test]
fn clique_graphs_join_the_cliques_that_share_a_facet() {
    let monitor = Monitor::default();
    for (graph, max_size) in samples().zip((2..7).cycle()) {
        let (lift, sizes) = (lift(&graph, max_size), clique_graph_sizes(&graph, max_size, &monitor).unwrap());
        for size in 2..=max_size {
            let cliques = lift.cliques(size);
            let mut members: Vec<_> =
                (0..cliques.len() as u32).map(|clique| cliques.members(clique)).collect();
            let shared =
                |a: usize, b: usize| members[a].iter().filter(|node| members[b].contains(node)).count();
            let pairs = (0..members.len()).flat_map(|a| (a + 1..cliques.len()).map(move |b| (a, b)));
            let edges: Vec<_> =
                pairs.filter(|&(a, b)| shared(a, b) == size - 1).map(|(a, b)| [a as u32, b as u32]).collect();

            let written = cliques.simple_graph(Budget::default(), &monitor).unwrap();
            assert_eq!((written.edges(), written.degrees()), (&edges[..], &cliques.degrees()[..]));
            let expected = CliqueGraphSize { cliques: members.len() as u128, edges: edges.len() as u128 };
            assert_eq!(sizes.get(size - 2).copied().unwrap_or_default(), expected);
            members.sort();
            assert_eq!(members, plain_cliques(&graph, size));
        }
    }
}

#[test]
fn loops_directions_and_parallel_edges_are_dropped() {
    let mut builder = GraphBuilder::directed();
    (0..3).for_each(|_| _ = builder.add_node(""));
    for (source, target, label) in [(0, 0, ""), (1, 0, "a"), (1, 0, "b"), (0, 1, ""), (2, 1, "")] {
        builder.add_edge(NodeId(source), NodeId(target), label);
    }
    assert_eq!(SimpleGraph::new(builder.build().unwrap().view()).edges(), [[0, 1], [1, 2]]);
}

#[test]
fn a_complete_graph_is_counted_by_binomials() {
    let (graph, monitor) = (random_graph(0, 140, 1.0), Monitor::default());
    assert_eq!(clique_counts(&graph, 10, &monitor).unwrap()[10], 573_658_984_353_378);
    assert_eq!(
        clique_graph_sizes(&graph, 10, &monitor).unwrap()[8].edges,
        573_658_984_353_378 * 10 * 130 / 2
    );
    assert_eq!(clique_counts(&graph, 70, &monitor), Err(Error::Overflow));
}

#[test]
fn a_blow_up_is_refused_with_a_fair_estimate() {
    let (graph, monitor) = (random_graph(0, 400, 0.5), Monitor::default());
    let exact: u128 = clique_counts(&graph, 5, &monitor).unwrap()[3..].iter().sum();
    let Err(Error::OverBudget { estimate, .. }) = Lift::new(&graph, 5, Budget(1000), &monitor) else {
        panic!()
    };
    assert!((estimate / exact as f64 - 1.0).abs() < 0.1, "{estimate} for {exact}");

    let graph = random_graph(0, 6, 1.0);
    assert!(Lift::new(&graph, 3, Budget(20), &monitor).is_ok());
    assert!(Lift::new(&graph, 3, Budget(19), &monitor).is_err());
}

#[test]
fn long_work_can_be_cancelled() {
    let (graph, monitor) = (random_graph(0, 300, 0.9), Monitor::default());
    monitor.cancel();
    assert_eq!(clique_counts(&graph, 20, &monitor), Err(Interrupted::Cancelled.into()));
    assert_eq!(clique_graph_sizes(&graph, 20, &monitor), Err(Interrupted::Cancelled.into()));
    assert_eq!(for_each_clique(&graph, 60, &monitor, |_| Ok(())), Err(Interrupted::Cancelled));
}

#[test]
fn bytes_round_trip_and_damaged_ones_never_panic() {
    let triangle = lift(&random_graph(0, 3, 1.0), 3);
    assert_eq!(triangle.encode(), [1, 3, 3, 2, 3, 0, 2, 0, 2, 2, 0, 1, 0, 2, 4]);

    let mut random = fastrand::Rng::with_seed(0);
    for graph in samples() {
        let lift = lift(&graph, 4);
        let mut bytes = lift.encode();
        assert_eq!(Lift::decode(&bytes), Ok(lift));
        assert_eq!(Lift::decode(&bytes[..random.usize(..bytes.len())]), Err(Error::Damaged));
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
        if let Ok(other) = Lift::decode(&bytes) {
            (2..5).for_each(|size| _ = other.cliques(size).degrees());
        }
    }
}
