//! Each search against brute force, on random graphs of every sort.

mod oracle;

use fastrand::Rng;
use hassedb_graph::{Census, ErrorKind, Graph, GraphBuilder, Monitor, NodeId, Parallel};

use self::oracle::{Plain, each_mapping};
use crate::*;

/// `SIMILARITY_ROUNDS` asks for more.
fn rounds() -> u64 {
    std::env::var("SIMILARITY_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap())
}

/// Two random graphs of one sort. Half the time the second is a shuffled and edited copy of the first.
fn random_pair(seed: u64) -> [Plain; 2] {
    let rng = &mut Rng::with_seed(seed);
    let (directed, is_multigraph) = (rng.u8(..3) == 0, rng.u8(..3) == 0);
    let [node_labels, edge_labels] = [rng.usize(1..=4), rng.usize(1..=3)];
    let label = |rng: &mut Rng, count: usize| ["", "a", "b", "c"][rng.usize(..count)];
    let add_edges = |rng: &mut Rng, graph: &mut Plain, count: usize| {
        for _ in 0..if graph.nodes.is_empty() { 0 } else { count } {
            let [source, target] = [(); 2].map(|()| rng.usize(..graph.nodes.len()));
            if is_multigraph || source != target && !graph.has_edge(source, target) {
                graph.edges.push((source, target, label(rng, edge_labels)));
            }
        }
    };
    let random = |rng: &mut Rng| {
        let nodes = (0..rng.usize(..=6)).map(|_| label(rng, node_labels)).collect();
        let mut graph = Plain { directed, nodes, edges: Vec::new() };
        let count = if rng.u8(..5) == 0 { 25 } else { rng.usize(..=9) };
        add_edges(rng, &mut graph, count);
        graph
    };
    let first = random(rng);
    if rng.bool() {
        return [first, random(rng)];
    }
    let mut second = first.shuffled(rng);
    second.edges.retain(|_| rng.u8(..6) > 0);
    if rng.bool() {
        second.nodes.push(label(rng, node_labels));
    }
    add_edges(rng, &mut second, 2);
    [first, second]
}

fn random_range(seed: u64) -> std::ops::RangeInclusive<i64> {
    let mut rng = Rng::with_seed(seed);
    let low = rng.i64(-2..10);
    low..=low + rng.i64(0..5)
}

fn images(mapping: &Correspondence) -> Vec<Option<usize>> {
    mapping.nodes.iter().map(|image| image.map(NodeId::index)).collect()
}

/// Asserts that a mapping is one to one, and that each edge's image joins the images of its ends.
fn check_mapping(mapping: &Correspondence, first: &Graph, second: &Graph) {
    assert_eq!(mapping.inverse(second.view()).inverse(first.view()), *mapping);
    for (edge, image) in mapping.edge_pairs() {
        let (edge, image) = (first.view().edge(edge), second.view().edge(image));
        let ends = [edge.source, edge.target].map(|end| mapping.nodes[end.index()].unwrap());
        assert!(
            ends == [image.source, image.target]
                || !first.is_directed() && ends == [image.target, image.source]
        );
    }
}

#[test]
fn edit_distances_are_those_of_brute_force() {
    let monitor = &Monitor::default();
    for seed in 0..rounds() {
        let [own, other] = random_pair(seed);
        let mut expected = i64::MAX;
        each_mapping(&own, &other, &mut |images| expected = expected.min(own.edits(&other, images)));
        let graphs = [own.build(), other.build()];
        let [first, second] = graphs.each_ref().map(Labelled::of);
        for range in [0..=i64::MAX, random_range(seed), expected - 1..=expected, expected..=expected + 1] {
            let clamped = expected.clamp(*range.start(), *range.end());
            assert_eq!(edit_distance(first, second, range, monitor).unwrap(), clamped, "seed {seed}");
        }

        let mapping = edit_mapping(first, second, monitor).unwrap();
        check_mapping(&mapping, &graphs[0], &graphs[1]);
        let [g, h] = &graphs;
        let size = |graph: &Graph| graph.node_count() + graph.edge_count();
        let nodes = mapping
            .node_pairs()
            .map(|(node, image)| 1 + usize::from(g.node_label(node) == h.node_label(image)));
        let edges = mapping.edge_pairs().map(|(edge, image)| {
            1 + usize::from(g.edge_label(g.view().edge(edge)) == h.edge_label(h.view().edge(image)))
        });
        assert_eq!((size(g) + size(h) - nodes.chain(edges).sum::<usize>()) as i64, expected, "seed {seed}");

        let buckets = Buckets::new(&Census::of(h.labels().clone(), [h.view()]));
        let code = |label| g.labels().text(label).map_or(Some(label), |text| h.labels().code(text));
        let more =
            [h.node_count() as i64 - g.node_count() as i64, h.edge_count() as i64 - g.edge_count() as i64];
        let bound =
            Sketch::new(g.view(), &buckets, code).least_edits(&Sketch::new(h.view(), &buckets, Some), more);
        assert!(bound <= expected, "seed {seed}");
    }
}

#[test]
fn missing_edges_are_those_of_brute_force() {
    let monitor = &Monitor::default();
    for seed in 0..rounds() {
        let [mut own, other] = random_pair(seed);
        own.directed &= seed % 3 > 0;
        let mut expected = None;
        each_mapping(&own, &other, &mut |images| {
            expected = expected.into_iter().chain(own.missing(&other, images)).min()
        });
        let [pattern, host] = [own.build(), other.build()];
        let accepts = Labelled::of(&pattern).accepts(Labelled::of(&host));
        let pair = Pair::new(pattern.view(), host.view(), &accepts);
        for range in [0..=i64::MAX, random_range(seed)] {
            let clamped = expected.map(|missing| missing.clamp(*range.start(), *range.end()));
            assert_eq!(missing_edges(pair, range, monitor).unwrap(), clamped, "seed {seed}");
        }
        let mapping = nearest_embedding(pair, monitor).unwrap();
        assert_eq!(
            mapping.as_ref().and_then(|mapping| own.missing(&other, &images(mapping))),
            expected,
            "seed {seed}"
        );
        if let Some(mapping) = mapping {
            check_mapping(&mapping, &pattern, &host);
            assert_eq!(Some((pattern.edge_count() - mapping.edge_pairs().count()) as i64), expected);
        }
    }
}

#[test]
fn common_subgraphs_are_those_of_brute_force() {
    for seed in 0..rounds() {
        let [own, mut other] = random_pair(seed);
        let variants = [0, 1, 2, 3].map(|bits| Variant { induced: bits & 1 == 1, connected: bits & 2 == 2 });
        let mut expected = [0; 4];
        each_mapping(&own, &other, &mut |images| {
            for (variant, best) in variants.iter().zip(&mut expected) {
                *best = own.common(&other, images, *variant).unwrap_or(0).max(*best);
            }
        });
        // Nodes that match nothing call for the wider sets.
        other.nodes.extend(vec!["z"; [0, 0, 70, 140][seed as usize % 4]]);
        let [first, second] = [own.build(), other.build()];
        for (variant, expected) in variants.into_iter().zip(expected) {
            let mapping =
                common_subgraph(Labelled::of(&first), Labelled::of(&second), variant, &Monitor::default())
                    .unwrap();
            check_mapping(&mapping, &first, &second);
            assert_eq!(
                own.common(&other, &images(&mapping), variant),
                Some(expected),
                "seed {seed}, {variant:?}"
            );
            assert!(variant.induced || mapping.edge_pairs().count() == expected);
        }
    }
}

#[test]
fn reductions_give_every_shape_and_parts_are_disjoint() {
    for seed in 0..rounds() / 10 {
        let [mut plain, _] = random_pair(seed);
        plain.edges.truncate(7);
        let graph = plain.build();
        let (view, left_out) = (graph.view(), seed as usize % 4);
        let shapes = |labels_say_all| {
            let reductions = Reductions::new(view, labels_say_all);
            let shape = |part: Part| {
                let edges = part.edges.iter().map(|&id| view.edge(id));
                let mut builder = GraphBuilder::new(graph.is_directed());
                builder.set_parallel(Parallel::Keep);
                view.nodes().for_each(|node| _ = builder.add_node(graph.node_label(node).unwrap_or("")));
                edges.for_each(|edge| {
                    _ = builder.add_edge(edge.source, edge.target, graph.edge_label(edge).unwrap_or(""))
                });
                builder.build().unwrap()
            };
            (reductions.parts(left_out).map(shape).collect::<Vec<_>>(), reductions.count(left_out))
        };
        let ((all, count), (some, _)) = (shapes(false), shapes(true));
        assert_eq!(all.len() as f64, count.round());
        let are_alike =
            |a, b| edit_distance(Labelled::of(a), Labelled::of(b), 0..=1, &Monitor::default()).unwrap() == 0;
        assert!(all.iter().all(|shape| some.iter().any(|other| are_alike(shape, other))), "seed {seed}");

        for sharing in [Sharing::Nothing, Sharing::Nodes] {
            let parts = disjoint_parts(view, left_out + 1, sharing).unwrap_or_default();
            for (position, part) in parts.iter().enumerate() {
                for other in &parts[..position] {
                    assert!(part.edges.iter().all(|edge| !other.edges.contains(edge)));
                    assert!(
                        sharing == Sharing::Nodes
                            || part.nodes.iter().all(|node| !other.nodes.contains(node))
                    );
                }
            }
        }
    }
}

/// A clique, a star or a path, less some edges.
fn regular(nodes: usize, has_edge: impl Fn(usize, usize) -> bool) -> Graph {
    let pairs = (0..nodes).flat_map(|source| (source + 1..nodes).map(move |target| (source, target, "")));
    let plain = Plain {
        directed: false,
        nodes: vec![""; nodes],
        edges: pairs.filter(|edge| has_edge(edge.0, edge.1)).collect(),
    };
    plain.shuffled(&mut Rng::with_seed(plain.edges.len() as u64)).build()
}

#[test]
fn twins_cost_one_branch() {
    let monitor = &Monitor::default().with_timeout(std::time::Duration::from_secs(60));
    let two_cliques = regular(24, |a, b| a / 12 == b / 12);
    let bipartite = regular(24, |a, b| a / 12 != b / 12);
    let distance = edit_distance(Labelled::of(&two_cliques), Labelled::of(&bipartite), 0..=i64::MAX, monitor);
    // Each clique is halved, and keeps 36 edges.
    assert_eq!(distance.unwrap(), 132 + 144 - 2 * 72);
}

#[test]
fn long_searches_stop_and_large_ones_are_refused() {
    let random = |seed| {
        let rng = std::cell::RefCell::new(Rng::with_seed(seed));
        regular(60, |_, _| rng.borrow_mut().u8(..5) == 0)
    };
    let graphs = [random(1), random(2)];
    let [first, second] = graphs.each_ref().map(Labelled::of);
    let brief = || Monitor::default().with_timeout(std::time::Duration::from_millis(20));
    assert_eq!(edit_distance(first, second, 0..=i64::MAX, &brief()).unwrap_err().kind(), ErrorKind::Timeout);
    for (induced, connected) in [(false, false), (false, true), (true, false), (true, true)] {
        let stopped = common_subgraph(first, second, Variant { induced, connected }, &brief());
        assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Timeout);
    }

    let graphs = [regular(1500, |a, b| a + 1 == b), regular(1500, |a, b| a + 2 == b)];
    let [first, second] = graphs.each_ref().map(Labelled::of);
    let small = Monitor::default().with_memory_limit(1 << 20);
    assert!(edit_distance(first, second, 0..=5, &small).unwrap_err().message().contains("memory"));
    let variant = Variant { induced: true, connected: true };
    assert_eq!(common_subgraph(first, second, variant, &small).unwrap_err().kind(), ErrorKind::Limit);
}
