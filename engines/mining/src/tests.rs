//! Mining against brute force: every connected set of edges of every graph, told apart by canonical form.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use hassedb_containment::{Alphabet, Hosts, MatchContext, Matcher, Scratch, Semantics, canonical};
use hassedb_graph::{
    Block, Census, Components, Edge, ErrorKind, Graph, LabelId, Labels, Monitor, NodeId, Pattern,
};

use crate::{Frequent, FrequentOptions, Graphs, discriminative};

fn labels() -> Arc<Labels> {
    let mut labels = Labels::default();
    (0..200).for_each(|label| _ = labels.intern(&format!("L{label}")));
    labels.into()
}

fn push(block: &mut Block, nodes: &[LabelId], mut edges: Vec<Edge>) {
    for edge in edges.iter_mut().filter(|edge| !block.is_directed() && edge.source > edge.target) {
        (edge.source, edge.target) = (edge.target, edge.source);
    }
    edges.sort_unstable();
    block.push(nodes, &edges);
}

/// A few small graphs. Some sets have directions, loops, parallel edges, or labels that are missing here and there.
fn random_graphs(random: &mut Rng) -> Block {
    let mut block = Block::new(random.u8(..3) == 0);
    let is_simple = random.bool();
    let choices = [0..1, 1..2, 1..3, 1..3, 1..4, 0..2];
    let [node_labels, edge_labels] = [(); 2].map(|()| choices[random.usize(..choices.len())].clone());
    let has_wildcards = node_labels == (0..2) || edge_labels == (0..2);
    for _ in 0..random.usize(2..7) {
        let nodes: Vec<_> =
            (0..random.usize(1..8)).map(|_| LabelId(random.u32(node_labels.clone()))).collect();
        let mut edges: Vec<Edge> = Vec::new();
        for _ in 0..random.usize(..if has_wildcards { 5 } else { 10 }) {
            let [source, target] = [(); 2].map(|()| NodeId(random.u32(..nodes.len() as u32)));
            let repeats =
                |edge: &Edge| [(source, target), (target, source)].contains(&(edge.source, edge.target));
            if !is_simple || source != target && !edges.iter().any(repeats) {
                edges.push(Edge { source, target, label: LabelId(random.u32(edge_labels.clone())) });
            }
        }
        push(&mut block, &nodes, edges);
    }
    block
}

/// Each connected pattern that occurs, by canonical form, with the graphs that contain it.
fn brute_force(block: &Block, max_edges: usize) -> BTreeMap<String, (Graph, Vec<usize>)> {
    let (labels, monitor) = (labels(), &Monitor::default());
    let census = Census::of(labels.clone(), block.views());
    let is_mixed = |counts: &[u64]| counts[0] > 0 && counts[1..].iter().any(|&count| count > 0);
    let mut patterns = BTreeMap::new();
    for view in block.views() {
        let all: Vec<_> = view.edges().collect();
        for subset in (1..1u32 << all.len()).filter(|subset| subset.count_ones() as usize <= max_edges) {
            let chosen = (0..all.len()).filter(|at| subset >> at & 1 == 1).map(|at| all[at]);
            let ends = Vec::from_iter(BTreeSet::from_iter(
                chosen.clone().flat_map(|edge| [edge.source, edge.target]),
            ));
            let own = |node| NodeId(ends.binary_search(&node).unwrap() as u32);
            let edges: Vec<_> = chosen
                .map(|edge| Edge { source: own(edge.source), target: own(edge.target), ..edge })
                .collect();
            if Components::new(ends.len(), edges.iter().map(|edge| [edge.source.0, edge.target.0]))
                .sizes
                .len()
                > 1
            {
                continue;
            }
            let node_variants = if is_mixed(&census.nodes) { 1 << ends.len() } else { 1 };
            let edge_variants = if is_mixed(&census.edges) { 1 << edges.len() } else { 1 };
            for variant in 0..node_variants * edge_variants {
                let erased =
                    |set: u32, at: usize, label| if set >> at & 1 == 1 { LabelId::NONE } else { label };
                let node =
                    |at: usize| erased(variant % node_variants, at, view.node_labels()[ends[at].index()]);
                let edge = |at: usize| Edge {
                    label: erased(variant / node_variants, at, edges[at].label),
                    ..edges[at]
                };
                let mut part = Block::new(block.is_directed());
                push(
                    &mut part,
                    &Vec::from_iter((0..ends.len()).map(node)),
                    (0..edges.len()).map(edge).collect(),
                );
                let graph = Graph::from_block(&part.into(), 0, labels.clone());
                patterns.insert(canonical(&graph, monitor).unwrap(), (graph, Vec::new()));
            }
        }
    }
    let alphabet = Alphabet::new(&census);
    let hosts = Hosts::new(block.clone().into(), &alphabet);
    for (pattern, graphs) in patterns.values_mut() {
        *graphs = (0..block.len()).filter(|&graph| contains(pattern, &hosts, graph, &alphabet)).collect();
    }
    patterns
}

fn contains(pattern: &Graph, hosts: &Hosts, graph: usize, alphabet: &Alphabet) -> bool {
    let matcher =
        Matcher::new(&Pattern::of(pattern.view(), pattern.labels()), Semantics::default(), alphabet).unwrap();
    let context = &mut MatchContext {
        scratch: &mut Scratch::default(),
        conditions: &mut (),
        monitor: &Monitor::default(),
    };
    matcher.contains(hosts.get(graph), context).unwrap()
}

fn mine(block: &Block, options: FrequentOptions, most_embeddings: Option<usize>) -> Vec<(String, usize)> {
    let monitor = &Monitor::default();
    let mut search =
        Frequent::new(Graphs { block: block.clone(), labels: labels() }, options, monitor).unwrap();
    search.problem.most_embeddings = most_embeddings;
    let mut patterns = Vec::new();
    while let Some(batch) = search.next_batch().unwrap() {
        patterns.extend(
            batch.iter().map(|found| (canonical(&search.graph(found), monitor).unwrap(), found.support)),
        );
    }
    patterns
}

#[test]
fn frequent_and_closed_patterns_are_those_of_brute_force() {
    for seed in 0..400 {
        let random = &mut Rng::with_seed(seed);
        let block = random_graphs(random);
        let (min_graphs, max_edges, closed) = (random.usize(1..4), random.usize(1..12), random.bool());
        let mut all = brute_force(&block, max_edges);
        all.retain(|_, (_, graphs)| graphs.len() >= min_graphs);
        let is_closed = |(pattern, graphs): &(Graph, Vec<usize>)| {
            let mut larger =
                all.values().filter(|it| it.1 == *graphs && it.0.edge_count() == pattern.edge_count() + 1);
            !larger.any(|(larger, _)| {
                let alphabet = Alphabet::new(&Census::of(labels(), [larger.view()]));
                contains(pattern, &Hosts::new(larger.block().clone(), &alphabet), 0, &alphabet)
            })
        };
        let wanted = all.iter().filter(|(_, pattern)| !closed || is_closed(pattern));
        let expected: Vec<_> = wanted.map(|(form, (_, graphs))| (form.clone(), graphs.len())).collect();

        let options = FrequentOptions { min_graphs, max_edges, closed };
        let mut found = mine(&block, options, None);
        assert_eq!(mine(&block, options, Some(0)), found, "seed {seed}");
        found.sort();
        assert_eq!(found, expected, "seed {seed}");
    }
}

#[test]
fn discriminative_patterns_are_the_best_of_brute_force() {
    for seed in 0..200 {
        let random = &mut Rng::with_seed(seed);
        let mut block = random_graphs(random);
        for view in block.clone().views() {
            block.push(view.node_labels(), &view.edges().skip(1).collect::<Vec<_>>());
        }
        let class_count = random.usize(2..=block.len());
        let class = |graph: usize| if graph < class_count { graph } else { random.usize(..class_count) };
        let classes: Vec<_> = (0..block.len()).map(class).map(|class| class as u32).collect();
        let (k, max_edges) = (random.usize(1..12), random.usize(1..9));

        let count = |graphs: &[usize], class| {
            graphs.iter().filter(|&&graph| classes[graph] as usize == class).count() as f64
        };
        let everything = Vec::from_iter(0..block.len());
        let score = |graphs: &[usize]| {
            let share = graphs.len() as f64 / block.len() as f64;
            let cell = |found: f64, expected: f64| {
                if expected > 0.0 { (found - expected).powi(2) / expected } else { 0.0 }
            };
            let row = |class| {
                let (found, size) = (count(graphs, class), count(&everything, class));
                cell(found, size * share) + cell(size - found, size * (1.0 - share))
            };
            ((0..class_count).map(row).sum::<f64>() * 1e6 + 0.123).round() as i64
        };
        let all = brute_force(&block, max_edges);
        let mut expected: Vec<_> =
            all.values().map(|(pattern, graphs)| (-score(graphs), pattern.edge_count())).collect();
        expected.sort_unstable();
        expected.truncate(k);

        let monitor = &Monitor::default();
        let best = discriminative(
            Graphs { block: block.clone(), labels: labels() },
            &classes,
            k,
            max_edges,
            monitor,
        )
        .unwrap();
        assert_eq!(best.len(), expected.len(), "seed {seed}");
        for (found, expected) in best.iter().zip(expected) {
            let graphs = &all[&canonical(&found.pattern, monitor).unwrap()].1;
            assert_eq!((-score(graphs), found.pattern.edge_count()), expected, "seed {seed}");
            assert!(
                (found.score * 1e6 + expected.0 as f64).abs() < 1.0 && found.support == graphs.len(),
                "seed {seed}"
            );
            let share = |class| count(graphs, class) / count(&everything, class);
            assert!((0..class_count).all(|class| share(class) <= share(found.class)), "seed {seed}");
        }
    }
}

fn unlabelled(nodes: u32, has_edge: impl Fn(u32, u32) -> bool) -> Block {
    let pairs = (0..nodes).flat_map(|a| (a + 1..nodes).map(move |b| (a, b))).filter(|&(a, b)| has_edge(a, b));
    let edges = pairs.map(|(a, b)| Edge { source: NodeId(a), target: NodeId(b), label: LabelId::NONE });
    let mut block = Block::new(false);
    push(&mut block, &vec![LabelId::NONE; nodes as usize], edges.collect());
    block
}

#[test]
fn a_clique_holds_each_connected_graph_once_and_in_one_order() {
    let (block, options) =
        (unlabelled(7, |_, _| true), FrequentOptions { min_graphs: 1, max_edges: usize::MAX, closed: false });
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| mine(&block, options, None))
    };
    assert_eq!(on(1).len(), 1 + 2 + 6 + 21 + 112 + 853);
    assert_eq!(on(1), on(4));
    assert_eq!(mine(&unlabelled(40, |a, _| a == 0), options, None).len(), 39);
}

#[test]
fn a_label_may_have_many_kinds_of_neighbour() {
    let nodes: Vec<_> = (1..=100).map(LabelId).collect();
    let spokes = (1..100).map(|leaf| Edge { source: NodeId(0), target: NodeId(leaf), label: LabelId::NONE });
    let mut block = Block::new(false);
    push(&mut block, &nodes, spokes.collect());
    assert_eq!(
        mine(&block, FrequentOptions { min_graphs: 1, max_edges: 2, closed: false }, None).len(),
        99 + 99 * 98 / 2
    );
}

#[test]
fn an_endless_search_streams_until_its_timeout() {
    let graphs = Graphs { block: unlabelled(60, |a, b| (a * 7 + b * b) % 3 != 0), labels: labels() };
    let monitor = Monitor::default().with_memory_limit(16 << 20).with_timeout(Duration::from_secs(1));
    let options = FrequentOptions { min_graphs: 1, max_edges: usize::MAX, closed: false };
    let (mut search, mut found) = (Frequent::new(graphs, options, &monitor).unwrap(), 0);
    let error = loop {
        match search.next_batch() {
            Ok(batch) => found += batch.unwrap().len(),
            Err(error) => break error,
        }
    };
    assert!(found > 0 && error.kind() == ErrorKind::Timeout, "{found}: {error}");
}
