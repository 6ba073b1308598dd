//! Canonical forms against brute force, and on graphs that defeat colour refinement.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use hassedb_graph::{Graph, GraphBuilder, Interrupted, Monitor, NodeId};

use super::random::{Kind, Random};
use super::{by_rule, star, unlabelled};
use crate::canonical::{Coloured, Labelling};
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

/// Cai, Fürer and Immerman's gadgets on a graph of degree 4 at most. Refinement cannot tell whether one edge is twisted.
fn gadgets(base: &Graph, is_twisted: bool) -> Graph {
    let ends: Vec<_> = base.view().edges().flat_map(|edge| [edge.source, edge.target]).collect();
    let (mut nodes, mut edges) = (2 * ends.len() as u32, Vec::new());
    for first in (0..nodes).step_by(4) {
        let twist = u32::from(is_twisted && first == 0);
        edges.extend([(first, first + 2 + twist), (first + 1, first + 3 - twist)]);
    }
    for node in base.view().nodes() {
        let own: Vec<_> = (0..ends.len() as u32).filter(|&end| ends[end as usize] == node).collect();
        for subset in (0..1_u32 << own.len()).filter(|subset| subset.count_ones() % 2 == 0) {
            edges.extend((0..).zip(&own).map(|(bit, end)| (nodes, 2 * end + (subset >> bit & 1))));
            nodes += 1;
        }
    }
    unlabelled(nodes, edges)
}

/// Miyazaki's base: a ladder whose rungs make many small cuts.
fn ladder(rungs: u32) -> Graph {
    by_rule(2 * rungs, |a, b| b - a == 2 || a % 2 == 0 && b - a == 1)
}

/// The cells of a cyclic group's table, some of whose squares of four are turned.
fn latin_square(random: &mut Random, half: u32, turns: usize) -> Graph {
    let side = 2 * half;
    let turned: Vec<_> = (0..turns).map(|_| random.below((half * half) as usize) as u32).collect();
    let symbol = |cell: u32| {
        let is_turned = turned.contains(&(cell / side % half * half + cell % half));
        (cell / side + cell % side + half * u32::from(is_turned)) % side
    };
    by_rule(side * side, |a, b| a / side == b / side || a % side == b % side || symbol(a) == symbol(b))
}

/// The points and lines of the projective plane of order 7, from a difference set.
fn plane() -> Graph {
    unlabelled(
        114,
        (0..57).flat_map(|line| [0, 1, 3, 13, 32, 36, 43, 52].map(|step| (57 + line, (line + step) % 57))),
    )
}

#[test]
fn forms_of_graphs_that_defeat_refinement_survive_renumbering() {
    let (random, monitor) = (&mut Random::new(1), &Monitor::default().with_timeout(Duration::from_secs(120)));
    let mut graphs = vec![plane(), unlabelled(9003, (0..9003).map(|node| (node, (node + 1) % 3)))];
    for base in [ladder(40), two_rings(random, 40), rook(3), ring(50)] {
        graphs.extend([gadgets(&base, false), gadgets(&base, true)]);
    }
    graphs.extend([(5, 0), (6, 1), (7, 3), (10, 20)].map(|(half, turns)| latin_square(random, half, turns)));
    let forms: Vec<_> = graphs.iter().map(|graph| canonical(graph, monitor).unwrap()).collect();
    assert_eq!(BTreeSet::from_iter(&forms).len(), graphs.len());
    for (position, (graph, form)) in graphs.iter().zip(&forms).cycle().take(3 * graphs.len()).enumerate() {
        assert!(canonical(&random.renumbered(graph), monitor).unwrap() == *form, "graph {position}");
    }
}

/// Two nodes share an orbit exactly if to mark one or the other gives the same graph.
#[test]
fn orbits_are_those_that_marks_reveal() {
    for seed in 0..300 {
        // A random cover of a small graph has much that refinement cannot tell apart, and often some symmetry.
        let random = &mut Random::new(seed);
        let (base, sheets, is_cyclic) = (1 + random.below(4), 2 + random.below(7), random.below(2) == 0);
        let mut edges = Vec::new();
        for _ in 0..base + random.below(2 * base + 1) {
            let (a, b, shift, shuffled) =
                (random.below(base), random.below(base), random.below(sheets), random.permutation(sheets));
            let other =
                |sheet: usize| if is_cyclic { (sheet + shift) % sheets } else { shuffled[sheet].index() };
            edges.extend(
                (0..sheets).map(|sheet| ((a * sheets + sheet) as u32, (b * sheets + other(sheet)) as u32)),
            );
        }
        edges.retain(|(a, b)| a != b);
        let nodes = (base * sheets) as u32;
        let graph = unlabelled(nodes, edges.clone());
        assert_eq!(text(&random.renumbered(&graph)), text(&graph), "seed {seed}");

        let ends = graph
            .view()
            .edges()
            .flat_map(|edge| [(edge.source.0, edge.target.0, ()), (edge.target.0, edge.source.0, ())]);
        let coloured = Coloured::new(&vec![(); nodes as usize], ends.collect());
        let (mut orbits, mut firsts) =
            (Labelling::of(&coloured, &Monitor::default()).unwrap().orbits, HashMap::new());
        for node in 0..nodes {
            let marked = text(&unlabelled(nodes, edges.iter().copied().chain([(node, node)])));
            assert_eq!(orbits.least(node), *firsts.entry(marked).or_insert(node), "seed {seed}");
        }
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
