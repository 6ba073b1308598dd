//! Searches whose answers are known by reasoning, and which plain enumeration could not finish.

use std::ops::ControlFlow;
use std::time::Duration;

use hassedb_graph::{Interrupted, Monitor, PatternEdge};

use super::random::{Kind, Random};
use super::{Segment, by_rule, pattern_of, star, unlabelled};
use crate::{Error, MAX_WALK_LENGTH, MatchContext, Matcher, Scratch, Semantics};

const UNIQUE: Semantics = Semantics { induced: false, unique: true };

#[test]
fn leaves_are_counted_without_listing_and_counts_saturate() {
    let (host, monitor) = (Segment::of(&[star(1000)]), Monitor::default());
    let count = |leaves, semantics| host.count(&pattern_of(&star(leaves)), semantics, &monitor).unwrap();
    assert_eq!(count(10, Semantics::default()), (991..=1000).product());
    assert_eq!(count(10, UNIQUE), (991..=1000).product::<u128>() / (1..=10).product::<u128>());
    assert_eq!(count(999, UNIQUE), 1000);
    assert_eq!(count(20, Semantics::default()), u128::MAX);
    assert_eq!(count(500, UNIQUE), u128::MAX);
}

#[test]
fn symmetric_embeddings_are_not_all_visited() {
    let (host, clique) = (Segment::of(&[by_rule(16, |_, _| true)]), pattern_of(&by_rule(14, |_, _| true)));
    assert_eq!(host.count(&clique, UNIQUE, &Monitor::default()), Ok(120));
    assert_eq!(host.count(&clique, Semantics::default(), &Monitor::default()), Ok((3..=16).product()));

    let host = Segment::of(&[star(41)]);
    let search = &mut MatchContext {
        scratch: &mut Scratch::default(),
        conditions: &mut (),
        monitor: &Monitor::default(),
    };
    let mut listed = 0;
    let outcome =
        host.matcher(&pattern_of(&star(40)), UNIQUE).for_each(host.hosts.get(0), search, &mut |_| {
            listed += 1;
            ControlFlow::Continue(())
        });
    assert_eq!((outcome, listed), (Ok(()), 41));
}

#[test]
fn pigeonholes_are_seen_through() {
    let contains = |host, pattern| Segment::of(&[host]).scan(&pattern_of(&pattern), Semantics::default())[0];
    // Two hubs share 30 neighbours, but want 16 each; the spare nodes hide that from mere sizes.
    let hubs = by_rule(40, |a, b| a < 2 && b < 32);
    assert!(!contains(hubs, by_rule(34, |a, b| a < 2 && (b == 1 || b % 2 == a))));
    // Eight triangles hold eight separate edges, not nine.
    assert!(!contains(by_rule(24, |a, b| a / 3 == b / 3), by_rule(18, |a, b| a / 2 == b / 2)));
    // Five classes of six have no clique of six.
    assert!(!contains(by_rule(30, |a, b| a / 6 != b / 6), by_rule(6, |_, _| true)));
}

#[test]
fn large_graphs_contain_themselves_on_a_small_stack() {
    let search = || {
        let random = &mut Random::new(0);
        let kind = Kind { directed: false, node_labels: 6, edge_labels: 1, tangled: false, blanks: false };
        let ring = unlabelled(50_000, (0..50_000).map(|node| (node, (node + 1) % 50_000)));
        let tree = unlabelled(20_000, (1..20_000).map(|node| (node, random.below(node as usize) as u32)));
        for graph in [ring, tree, random.graph(kind, 5_000, 20_000), random.graph(kind, 3_000, 3_000)] {
            let pattern = pattern_of(&random.renumbered(&graph));
            assert!(Segment::of(&[graph]).scan(&pattern, Semantics::default())[0]);
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(search).unwrap().join().unwrap();
}

#[test]
fn endless_searches_stop_when_told() {
    let path = pattern_of(&unlabelled(16, (1..16).map(|node| (node - 1, node))));
    for nodes in [60, 300] {
        let timeout = Duration::from_millis(20);
        let monitor = Monitor::default().with_timeout(timeout);
        let outcome =
            Segment::of(&[by_rule(nodes, |_, _| true)]).count(&path, Semantics::default(), &monitor);
        assert_eq!(outcome, Err(Interrupted::TimedOut(timeout).into()));
    }
}

#[test]
fn only_the_least_length_of_a_walk_is_limited() {
    let host = Segment::of(&[unlabelled(3, [(0, 1), (1, 2)])]);
    let mut pattern = pattern_of(&unlabelled(2, []));
    pattern.edges.push(PatternEdge {
        target: 1,
        walk: Some(MAX_WALK_LENGTH..=u32::MAX),
        ..Default::default()
    });
    assert_eq!(host.count(&pattern, Semantics::default(), &Monitor::default()), Ok(6));
    pattern.edges[0].walk = Some(MAX_WALK_LENGTH + 1..=u32::MAX);
    assert!(matches!(Matcher::new(&pattern, Semantics::default(), &host.alphabet), Err(Error::TooLarge(_))));
}

#[test]
fn small_parts_that_fill_a_grid_are_packed_at_once() {
    let (edge, bend, square) = ([(0, 1)], [(0, 1), (1, 2)], [(0, 1), (1, 2), (2, 3), (3, 0)]);
    // Copies of parts, each with its nodes and edges; then whether they fit.
    type Parts<'a> = &'a [(u32, u32, &'a [(u32, u32)])];
    let cases: [(u32, Parts, bool); 6] = [
        (6, &[(18, 2, &edge)], true),
        (20, &[(200, 2, &edge)], true),
        (6, &[(12, 3, &bend)], true),
        (12, &[(48, 3, &bend)], true),
        (8, &[(6, 4, &square), (8, 3, &bend), (7, 2, &edge), (2, 1, &[])], true),
        (5, &[(5, 4, &square)], false),
    ];
    for (seed, (side, parts, fits)) in (0..).zip(cases) {
        let grid = by_rule(side * side, |a, b| b == a + side || b == a + 1 && b % side != 0);
        let (mut nodes, mut edges) = (0, Vec::new());
        for &(copies, size, part) in parts {
            for _ in 0..copies {
                edges.extend(part.iter().map(|(a, b)| (nodes + a, nodes + b)));
                nodes += size;
            }
        }
        let random = &mut super::random::Random::new(seed);
        let pattern = pattern_of(&random.renumbered(&unlabelled(nodes, edges)));
        assert_eq!(Segment::of(&[random.renumbered(&grid)]).scan(&pattern, Semantics::default()), [fits]);
    }
}

#[test]
fn many_parallel_edges_are_matched_without_trying_every_order() {
    let bundle = |labels: &[(&str, usize)]| {
        let mut builder = hassedb_graph::GraphBuilder::undirected();
        builder.set_parallel(hassedb_graph::Parallel::Keep);
        let [a, b] = ["", ""].map(|label| builder.add_node(label));
        for &(label, copies) in labels {
            (0..copies).for_each(|_| _ = builder.add_edge(a, b, label));
        }
        builder.build().unwrap()
    };
    let hosts = Segment::of(&[bundle(&[("x", 59), ("y", 40)]), bundle(&[("x", 60), ("y", 10)])]);
    let pattern = pattern_of(&bundle(&[("", 10), ("x", 60)]));
    assert_eq!(hosts.scan(&pattern, Semantics::default()), [false, true]);
}
