//! Counts against the matcher's lists, and graphlets against every set of nodes.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use fastrand::Rng;
use hassedb_containment::{
    Alphabet, Conditions, Hosts, MatchContext, Matcher, Scratch, Semantics, canonical,
};
use hassedb_graph::{
    Census, EdgeChoice, EdgeId, Graph, GraphBuilder, LabelTest, Monitor, NodeId, Parallel, Pattern,
    PatternEdge, PatternNode,
};

use crate::{Counter, Skeleton, Work, motifs, orbits};

fn random_graph(random: &mut Rng, nodes: u32, density: f64, is_plain: bool) -> Graph {
    let mut builder = GraphBuilder::new(!is_plain && random.bool());
    builder.set_parallel(Parallel::Keep);
    let is_simple = is_plain || random.bool();
    (0..nodes).for_each(|_| _ = builder.add_node(["A", "A", "B"][random.usize(..3)]));
    for (a, b) in (0..nodes).flat_map(|b| (0..b + u32::from(!is_simple)).map(move |a| (a, b))) {
        let copies = if is_simple { 1 } else { [1, 1, 1, 2, 3][random.usize(..5)] };
        if random.f64() < if a == b { 0.2 } else { density } {
            for _ in 0..copies {
                let [source, target] = if random.bool() { [a, b] } else { [b, a] }.map(NodeId);
                builder.add_edge(source, target, ["x", "x", "y"][random.usize(..3)]);
            }
        }
    }
    builder.build().unwrap()
}

/// Each kind of test is on none of its parts, on some, or on all.
fn random_pattern(random: &mut Rng, size: usize, has_arrows: bool) -> Pattern {
    let [node_labels, edge_labels, arrows, conditions, variables] =
        [(); 5].map(|()| [0.0, 0.0, 0.0, 0.3, 1.0][random.usize(..5)]);
    let (density, extras) = (0.3 + 0.7 * random.f64(), [0.0, 0.0, 0.1][random.usize(..3)]);
    let label = |random: &mut Rng, chance: f64, texts: [&str; 2]| match random.f64() < chance {
        true => LabelTest::Is(texts[usize::from(random.u8(..4) == 0)].into()),
        false => LabelTest::Any,
    };
    let mut pattern = Pattern::default();
    for b in 0..size {
        let (own, conditioned) = (label(random, node_labels, ["A", "B"]), random.f64() < conditions / 2.0);
        pattern.nodes.push(PatternNode { label: own, conditioned, ..PatternNode::default() });
        for a in 0..=b {
            for _ in 0..usize::from(a < b && random.f64() < density) + usize::from(random.f64() < extras) {
                let [source, target] = if random.bool() { [a, b] } else { [b, a] };
                pattern.edges.push(PatternEdge {
                    source,
                    target,
                    directed: has_arrows && random.f64() < arrows,
                    label: label(random, edge_labels, ["x", "y"]),
                    conditioned: random.f64() < conditions / 3.0,
                    choice: if random.f64() < variables / 2.0 { EdgeChoice::Every } else { EdgeChoice::Any },
                    walk: None,
                });
            }
        }
    }
    pattern
}

struct Arithmetic;

impl Conditions for Arithmetic {
    fn node(&mut self, pattern_node: usize, node: NodeId) -> bool {
        !(pattern_node + node.index()).is_multiple_of(5)
    }

    fn edge(&mut self, pattern_edge: usize, edge: EdgeId) -> bool {
        !(pattern_edge + edge.index()).is_multiple_of(7)
    }
}

fn count(
    graph: &Graph,
    pattern: &Arc<Pattern>,
    semantics: Semantics,
    root: Option<usize>,
    work: Work<'_>,
) -> Option<Vec<u128>> {
    let (counter, skeleton) = (Counter::new(pattern, semantics, root)?, Skeleton::new(graph.view()));
    let plan = counter.plan(&skeleton, work.monitor).unwrap()?;
    let weights =
        plan.weights(&skeleton, graph.view(), graph.labels(), &mut Arithmetic, work.monitor).unwrap();
    plan.count(&skeleton, &weights, work).unwrap()
}

#[test]
fn counts_are_those_of_the_matchers_lists() {
    let mut nonzero = 0;
    for seed in 0..2500 {
        let random = &mut Rng::with_seed(seed);
        let size = if seed % 50 == 0 { 7 } else { random.usize(2..=6) };
        let (nodes, density, is_plain) =
            (random.u32(size as u32..10), 0.4 + 0.55 * random.f64(), random.bool());
        let graph = random_graph(random, nodes, density, is_plain);
        let pattern = Arc::new(random_pattern(random, size, graph.is_directed()));
        let semantics = Semantics { induced: size < 7 && random.u8(..4) == 0, unique: random.u8(..4) == 0 };
        let root = random.bool().then(|| random.usize(..size));
        // With no memory to spare there is no index of triangles.
        let monitor = &Monitor::default().with_memory_limit(if random.u8(..4) == 0 { 0 } else { usize::MAX });
        let Some(found) =
            count(&graph, &pattern, semantics, root, Work { monitor, is_pooled: seed % 8 == 0 })
        else {
            continue;
        };

        let alphabet = Alphabet::new(&Census::of(graph.labels().clone(), [graph.view()]));
        let hosts = Hosts::new(graph.block().clone(), &alphabet);
        let context = &mut MatchContext {
            scratch: &mut Scratch::default(),
            conditions: &mut Arithmetic,
            monitor: &Monitor::default(),
        };
        let mut expected = vec![0; found.len()];
        let listed = Matcher::new(&pattern, semantics, &alphabet).unwrap().for_each(
            hosts.get(0),
            context,
            &mut |embedding| {
                expected[root.map_or(0, |root| embedding.nodes[root].index())] += 1;
                ControlFlow::Continue(())
            },
        );
        assert!(listed.is_ok() && found == expected, "seed {seed}: {found:?} for {expected:?}");
        nonzero += usize::from(found.iter().any(|&count| count > 0));
    }
    assert!(nonzero > 800, "{nonzero}");
}

fn unlabelled(nodes: u32, edges: impl IntoIterator<Item = [u32; 2]>) -> Graph {
    let mut builder = GraphBuilder::undirected();
    (0..nodes).for_each(|_| _ = builder.add_node(""));
    edges.into_iter().for_each(|[a, b]| _ = builder.add_edge(NodeId(a), NodeId(b), ""));
    builder.build().unwrap()
}

#[test]
fn counts_past_64_bits_are_exact_or_declined() {
    let work = Work { monitor: &Monitor::default(), is_pooled: false };
    let star = |leaves: u32| unlabelled(leaves + 1, (1..=leaves).map(|leaf| [0, leaf]));
    let in_star = |leaves, host: &Graph| {
        count(host, &Pattern::of(star(leaves).view(), host.labels()).into(), Semantics::default(), None, work)
    };
    let host = star(300_000);
    assert_eq!(in_star(5, &host), Some(vec![(299_996..=300_000).product()]));
    assert_eq!(in_star(7, &host), None);

    let clique = |nodes: u32| unlabelled(nodes, (0..nodes).flat_map(|b| (0..b).map(move |a| [a, b])));
    let pattern = Pattern::of(clique(5).view(), host.labels()).into();
    assert_eq!(
        count(&clique(70), &pattern, Semantics::default(), Some(0), work),
        Some(vec![69 * 68 * 67 * 66; 70])
    );
}

#[test]
fn motifs_and_orbits_are_those_of_every_set_of_nodes() {
    let monitor = &Monitor::default();
    let work = Work { monitor, is_pooled: false };
    for seed in 0..12 {
        let graph = random_graph(&mut Rng::with_seed(seed), 11, 0.2 + 0.06 * seed as f64, false);
        let (skeleton, simple) = (Skeleton::new(graph.view()), hassedb_graph::SimpleGraph::new(graph.view()));
        let (mut subgraphs, mut places) = (BTreeMap::new(), BTreeMap::<_, Vec<u128>>::new());
        for set in (0..1_u32 << 11).filter(|set| (2..=5).contains(&set.count_ones())) {
            let own = |node: u32| (set & ((1 << node) - 1)).count_ones();
            let edges = simple
                .edges()
                .iter()
                .filter(|edge| edge.iter().all(|end| set >> end & 1 == 1))
                .map(|edge| edge.map(own));
            if hassedb_graph::Components::new(set.count_ones() as usize, edges.clone()).sizes.len() > 1 {
                continue;
            }
            *subgraphs
                .entry(canonical(&unlabelled(set.count_ones(), edges.clone()), monitor).unwrap())
                .or_insert(0) += 1;
            for node in (0..11).filter(|node| set >> node & 1 == 1) {
                let marked = unlabelled(set.count_ones(), edges.clone().chain([[own(node); 2]]));
                places.entry(canonical(&marked, monitor).unwrap()).or_insert(vec![0; 11])[node as usize] += 1;
            }
        }

        for (size, shapes) in [(3, 2), (4, 6), (5, 21)] {
            let found = motifs(&skeleton, size, true, work).unwrap();
            let found: BTreeMap<_, _> =
                found.iter().map(|(shape, count)| (canonical(shape, monitor).unwrap(), *count)).collect();
            assert_eq!(found.len(), shapes);
            assert!(
                found.iter().all(|(form, count)| subgraphs.get(form).unwrap_or(&0) == count),
                "seed {seed}"
            );
        }
        let (mut found, mut expected) =
            (orbits(&skeleton, 5, work).unwrap(), Vec::from_iter(places.into_values()));
        assert_eq!(orbits(&skeleton, 4, work).unwrap(), found[..15]);
        expected.resize(73, vec![0; 11]);
        expected.sort();
        found.sort();
        assert_eq!(found, expected, "seed {seed}");
    }
}
