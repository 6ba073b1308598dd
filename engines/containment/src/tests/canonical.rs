//! Canonical forms against brute force, and on graphs that defeat colour refinement.

use std::collections::{BTreeSet, HashMap};

use hassedb_graph::{Graph, GraphBuilder, Interrupted, Monitor, NodeId};

use super::random::{Kind, Random};
use super::{by_rule, star, unlabelled};
use crate::{canonical, isomorphic, read_canonical};

fn text(graph: &Graph) -> String {
    canonical(graph, &Monitor::default()).unwrap()
}

/// The least description of a graph over every numbering of its nodes.
fn least_description(graph: &Graph) -> String {
    let mut orders = vec![Vec::new()];
    for node in graph.view().nodes() {
        let inserted = |order: Vec<NodeId>| {
            (0..=order.len()).map(move |at| [&order[..at], &[node], &order[at..]].concat())
        };
        orders = orders.into_iter().flat_map(inserted).collect();
    }
    let describe = |order: &Vec<NodeId>| {
        let position = |node| order.iter().position(|&other| other == node);
        let edges = graph.view().edges().map(|edge| {
            let (a, b) = (position(edge.source), position(edge.target));
            (if graph.is_directed() { (a, b) } else { (a.min(b), a.max(b)) }, graph.edge_label(edge))
        });
        let mut edges: Vec<_> = edges.collect();
        edges.sort();
        (order.iter().map(|&node| graph.node_label(node)).collect::<Vec<_>>(), edges)
    };
    format!("{} {:?}", graph.is_directed(), orders.iter().map(describe).min())
}

#[test]
fn forms_are_equal_exactly_for_isomorphic_graphs() {
    let (mut by_form, mut by_description) = (HashMap::new(), HashMap::new());
    for seed in 0..3000 {
        let random = &mut Random::new(seed);
        let kind = Kind { node_labels: 1 + random.below(2), ..random.kind() };
        let (nodes, edges) = (random.below(6), random.below(9));
        let graph = random.graph(kind, nodes, edges);
        let first = *by_description.entry(least_description(&graph)).or_insert(seed);
        assert_eq!(*by_form.entry(text(&graph)).or_insert(seed), first, "seed {seed}");
        assert_eq!(read_canonical(&text(&graph)).map(|read| text(&read)), Some(text(&graph)), "seed {seed}");
    }
}

fn shrikhande() -> Graph {
    let step = |a: u32, b: u32| ((4 + b / 4 - a / 4) % 4, (4 + b % 4 - a % 4) % 4);
    by_rule(16, |a, b| [(0, 1), (0, 3), (1, 0), (3, 0), (1, 1), (3, 3)].contains(&step(a, b)))
}

fn rook(side: u32) -> Graph {
    by_rule(side * side, |a, b| a / side == b / side || a % side == b % side)
}

fn side_by_side(parts: &[Graph]) -> Graph {
    let (mut nodes, mut edges) = (0, Vec::new());
    for part in parts {
        edges.extend(part.view().edges().map(|edge| (nodes + edge.source.0, nodes + edge.target.0)));
        nodes += part.node_count() as u32;
    }
    unlabelled(nodes, edges)
}

fn ring(nodes: u32) -> Graph {
    unlabelled(nodes, (0..nodes).map(|node| (node, (node + 1) % nodes)))
}

/// Two random rings through the same nodes: nearly always regular, and without symmetry.
fn two_rings(random: &mut Random, nodes: usize) -> Graph {
    let rings = [random.permutation(nodes), random.permutation(nodes)];
    let edges = rings.iter().flat_map(|ring| (0..nodes).map(|at| (ring[at].0, ring[(at + 1) % nodes].0)));
    unlabelled(nodes as u32, edges)
}

#[test]
fn forms_of_symmetric_and_regular_graphs_survive_renumbering() {
    let random = &mut Random::new(0);
    let mut graphs = vec![
        shrikhande(),
        rook(4),
        rook(9),
        by_rule(61, |a, b| (1..61).any(|root| root * root % 61 == b - a)),
        by_rule(128, |a, b| (a ^ b).is_power_of_two()),
        by_rule(120, |_, _| true),
        by_rule(30, |a, b| a / 2 != b / 2),
        star(10_000),
        ring(10_000),
        unlabelled(8191, (1..8191).map(|node| (node, (node - 1) / 2))),
        side_by_side(&(0..600).map(|part| ring(3 + part % 4)).collect::<Vec<_>>()),
        side_by_side(&[shrikhande(), rook(4), shrikhande()]),
        side_by_side(&[rook(4), rook(4), shrikhande()]),
    ];
    graphs.extend((20..120).map(|nodes| two_rings(random, nodes)));
    let forms: Vec<_> = graphs.iter().map(text).collect();
    assert_eq!(BTreeSet::from_iter(&forms).len(), graphs.len());
    for (position, (graph, form)) in graphs.iter().zip(&forms).enumerate() {
        assert!(text(&random.renumbered(graph)) == *form, "graph {position}");
    }
}

#[test]
fn isomorphism_sees_past_degrees() {
    let (random, monitor) = (&mut Random::new(0), Monitor::default());
    assert_eq!(isomorphic(&shrikhande(), &rook(4), &monitor), Ok(false));
    assert_eq!(isomorphic(&shrikhande(), &random.renumbered(&shrikhande()), &monitor), Ok(true));
    monitor.cancel();
    assert_eq!(canonical(&rook(4), &monitor), Err(Interrupted::Cancelled.into()));
}

#[test]
fn the_text_quotes_odd_labels() {
    let mut builder = GraphBuilder::undirected();
    let [a, b, c, _] = ["O", "it's", "O", ""].map(|label| builder.add_node(label));
    builder.add_edge(a, b, "double");
    builder.add_edge(c, b, "double");
    assert_eq!(text(&builder.build().unwrap()), ". O*2 'it''s'|1-3:double 2-3:double");
}
