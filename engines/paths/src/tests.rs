//! Every answer on small random graphs is checked against Floyd and Warshall's table.

use std::convert::Infallible;

use hassedb_graph::{Graph, GraphBuilder, GraphView, Monitor, NodeId, Parallel};

use crate::{BreadthFirst, Dijkstra, Side, StrongComponents, Weights};

fn random_graphs() -> impl Iterator<Item = Graph> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..600).map(move |_| {
        let (mut builder, nodes) = (GraphBuilder::new(random.u8(..4) > 0), random.u32(1..14));
        builder.set_parallel(Parallel::Keep);
        (0..nodes).for_each(|_| _ = builder.add_node(""));
        for _ in 0..random.u32(..3 * nodes) {
            builder.add_edge(NodeId(random.u32(..nodes)), NodeId(random.u32(..nodes)), "");
        }
        builder.build().unwrap()
    })
}

/// For each pair, the least weight of one edge, and that of a walk of one edge or more.
fn tables(graph: GraphView<'_>, weights: &[f64]) -> [Vec<Vec<f64>>; 2] {
    let count = graph.node_count();
    let mut edges = vec![vec![f64::INFINITY; count]; count];
    for (edge, &weight) in graph.edges().zip(weights) {
        let (a, b) = (edge.source.index(), edge.target.index());
        edges[a][b] = edges[a][b].min(weight);
        if !graph.is_directed() {
            edges[b][a] = edges[a][b];
        }
    }
    let mut walks = edges.clone();
    for via in 0..count {
        for (a, b) in pairs(graph) {
            walks[a][b] = walks[a][b].min(walks[a][via] + walks[via][b]);
        }
    }
    [edges, walks]
}

fn pairs(graph: GraphView<'_>) -> impl Iterator<Item = (usize, usize)> {
    let count = graph.node_count();
    (0..count * count).map(move |pair| (pair / count, pair % count))
}

fn node(position: usize) -> NodeId {
    NodeId(position as u32)
}

fn weight_of(path: Option<Vec<NodeId>>, (a, b): (usize, usize), edges: &[Vec<f64>]) -> f64 {
    let Some(path) = path else { return f64::INFINITY };
    assert_eq!([path[0], path[path.len() - 1]], [node(a), node(b)]);
    path.windows(2).map(|ends| edges[ends[0].index()][ends[1].index()]).sum()
}

#[test]
fn breadth_first_paths_and_cycles_are_shortest() {
    let mut search = BreadthFirst::default();
    for graph in random_graphs() {
        let view = graph.view();
        let [edges, walks] = tables(view, &vec![1.0; view.edge_count()]);
        let step = |node, side, next: &mut Vec<NodeId>| {
            next.extend(if side == Side::Start { view.outgoing() } else { view.incoming() }.neighbors(node));
            Ok::<_, Infallible>(())
        };
        for ((a, b), most) in pairs(view).zip([1, 2, 3, 4, u32::MAX].into_iter().cycle()) {
            let Ok(path) = search.path(view.node_count(), [node(a), node(b)], 1..=most, step);
            let expected = if walks[a][b] <= most.into() { walks[a][b] } else { f64::INFINITY };
            assert_eq!(weight_of(path, (a, b), &edges), expected);
        }
    }
}

#[test]
fn weighted_paths_are_lightest_and_simple() {
    let (mut search, mut random) = (Dijkstra::default(), fastrand::Rng::with_seed(1));
    for graph in random_graphs() {
        let view = graph.view();
        let choices = [0.0, 0.0, 0.5, 1.0, 2.0, 3.0, 9.0, f64::INFINITY];
        let numbers: Vec<_> = view.edges().map(|_| choices[random.usize(..choices.len())]).collect();
        let ([edges, walks], weights) = (tables(view, &numbers), Weights::new(view, &numbers, true));
        for (a, b) in pairs(view) {
            let path = search.path(&weights, [node(a), node(b)], &Monitor::default()).unwrap();
            let nodes = path.as_deref().unwrap_or_default();
            assert!((0..nodes.len()).all(|at| !nodes[..at].contains(&nodes[at])), "{nodes:?}");
            assert_eq!(weight_of(path, (a, b), &edges), if a == b { 0.0 } else { walks[a][b] });
        }
    }
}

#[test]
fn strong_components_are_the_nodes_that_reach_one_another() {
    for graph in random_graphs() {
        let view = graph.view();
        let [_, walks] = tables(view, &vec![1.0; view.edge_count()]);
        let reaches = |a: usize, b: usize| a == b || walks[a][b].is_finite();
        let successors = |node| view.outgoing().neighbors(node);
        let components = StrongComponents::new(view.node_count(), successors, &Monitor::default()).unwrap();
        assert!(pairs(view).all(|(a, b)| components.may_reach(node(a), node(b)) || !reaches(a, b)));
        let numbers = components.by_first_node();
        assert!(pairs(view).all(|(a, b)| (numbers[a] == numbers[b]) == (reaches(a, b) && reaches(b, a))));
        assert!(
            (0..numbers.len()).all(|at| numbers[at] <= numbers[..at].iter().max().map_or(0, |it| it + 1))
        );
    }
}
