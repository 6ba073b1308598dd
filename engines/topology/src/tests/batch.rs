//! A batch against the diagrams of its graphs, one by one.

use fastrand::Rng;
use hassedb_cliques::{Budget, Lift};
use hassedb_graph::{Monitor, SimpleGraph};

use super::random_graph;
use super::reduction::{one_by_one, sorted};
use crate::*;

const FILTRATIONS: usize = 3;

/// A value with many ties, which depends only on the nodes of a cell in its own graph. Edges are above nodes.
fn value(nodes: &[u32], filtration: usize) -> f64 {
    let mixed = nodes.iter().fold(filtration as u32, |mixed, node| (31 * mixed + node * node) % 7);
    f64::from(mixed) + if nodes.len() == 2 { 6.0 } else { 0.0 }
}

/// The diagram of the graph for size 2, and of its clique graph for any other.
fn diagram(graph: &SimpleGraph, size: usize, filtration: usize) -> Diagram {
    let monitor = &Monitor::default();
    let lift = Lift::new(graph, size, Budget::DEFAULT, monitor).unwrap();
    let cliques = lift.cliques(size);
    let values: Vec<_> =
        (0..cliques.len() as u32).map(|at| value(&cliques.members(at), filtration)).collect();
    if size > 2 {
        return clique_graph_diagram(cliques, &Levels::new(&values, Direction::Rising), monitor).unwrap();
    }
    let nodes: Vec<_> = (0..graph.node_count() as u32).map(|node| value(&[node], filtration)).collect();
    graph_diagram(graph, &Filtration::on_nodes_and_edges(graph, &nodes, values, Direction::Rising))
}

#[test]
fn a_batch_pairs_each_graph_as_its_diagrams_say() {
    let monitor = &Monitor::default();
    for mut random in (0..60).map(Rng::with_seed) {
        let graphs: Vec<_> = (0..4).map(|_| random_graph(&mut random, 9)).collect();
        let (mut edges, mut owners, mut own_numbers) = (Vec::new(), Vec::new(), Vec::new());
        for (owner, graph) in (0..).zip(&graphs) {
            edges.extend(graph.edges().iter().map(|ends| ends.map(|end| end + owners.len() as u32)));
            owners.extend(vec![owner; graph.node_count()]);
            own_numbers.extend(0..graph.node_count() as u32);
        }
        let union = SimpleGraph::from_edges(owners.len(), edges);
        let cliques = CliqueList::all(&union, 4, Budget::DEFAULT, monitor).unwrap();
        let batch = Batch::new(union, owners, cliques);
        let cells: Vec<_> = (1..=4).flat_map(|size| batch.cells(size)).collect();
        let value_of = |cell: usize, filtration| {
            value(&Vec::from_iter(cells[cell].iter().map(|&node| own_numbers[node as usize])), filtration)
        };
        let values: Vec<_> =
            (0..cells.len() * FILTRATIONS).map(|at| value_of(at / FILTRATIONS, at % FILTRATIONS)).collect();
        let pairing = batch.pair(&values, FILTRATIONS, monitor).unwrap();
        let single: Vec<_> = values.iter().map(|&value| value as f32).collect();
        assert_eq!(batch.pair(&single, FILTRATIONS, monitor).unwrap(), pairing);

        for (owner, size, filtration) in (0..36).map(|at| (at / 9, 2 + at / 3 % 3, at % 3)) {
            let is_own = |cell: &usize| {
                cells[*cell].len().max(2) == size && batch.owners()[cells[*cell][0] as usize] == owner as u32
            };
            let own: Vec<_> = (0..cells.len()).filter(is_own).collect();
            let highest = own.iter().map(|&cell| value_of(cell, filtration)).fold(f64::MIN, f64::max);
            let mut classes = Vec::new();
            for &cell in &own {
                let read =
                    |table: &[u64]| [0, 1].map(|row| table[(2 * cell + row) * FILTRATIONS + filtration]);
                let [maker, ender] = read(&pairing.pairs).map(|cell| cell as usize);
                let [components, cycles] = read(&pairing.essential);
                let birth = value_of(cell, filtration);
                classes.extend((0..components).map(|_| (0, birth, f64::INFINITY)));
                classes.extend((0..cycles).map(|_| (1, birth, f64::INFINITY)));
                if cells[cell].len() == 2 && cycles == 0 {
                    assert_eq!([maker, ender], [cells.len(); 2]);
                    continue;
                }
                assert!(maker == cell && own.contains(&ender));
                if components == 1 || cells[cell].len() == 2 {
                    assert_eq!(value_of(ender, filtration), highest);
                } else if value_of(ender, filtration) != birth {
                    classes.push((0, birth, value_of(ender, filtration)));
                }
            }
            assert_eq!(
                sorted(classes.into_iter()),
                one_by_one(&diagram(&graphs[owner], size, filtration).bars)
            );
        }
    }
}
