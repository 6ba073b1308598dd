//! Each fast method against a slow, obvious twin, on seeded random input.

mod batch;
mod pairings;
mod persistence;
mod reduction;
mod rips;
mod summaries;

use fastrand::Rng;
use hassedb_graph::SimpleGraph;

pub(crate) use self::pairings::check_pairs;
pub(crate) use self::persistence::check_cycles;
use crate::{Direction, Filtration, Levels};

fn random_graph(random: &mut Rng, max_nodes: u32) -> SimpleGraph {
    let (nodes, density) = (random.u32(..=max_nodes), random.f64().sqrt());
    let pairs = (0..nodes).flat_map(|a| (0..a).map(move |b| [a, b]));
    SimpleGraph::from_edges(nodes as usize, pairs.filter(|_| random.f64() < density).collect())
}

/// With many ties or few, whole or not, of either sign.
fn random_values(random: &mut Rng, count: usize) -> Vec<f64> {
    let (spread, unit) = ([1, 3, 1000][random.usize(..3)], [1.0, 0.25][random.usize(..2)]);
    (0..count).map(|_| f64::from(random.i32(-spread..spread)) * unit).collect()
}

fn random_direction(random: &mut Rng) -> Direction {
    if random.bool() { Direction::Rising } else { Direction::Falling }
}

pub(crate) fn random_filtration(random: &mut Rng, graph: &SimpleGraph) -> Filtration {
    let direction = random_direction(random);
    if random.bool() {
        Filtration::on_nodes(graph, Levels::new(&random_values(random, graph.node_count()), direction))
    } else {
        Filtration::on_edges(graph, &random_values(random, graph.edges().len()), direction)
    }
}

pub(crate) fn samples(count: u64, max_nodes: u32) -> impl Iterator<Item = (SimpleGraph, Filtration)> {
    (0..count).map(Rng::with_seed).map(move |mut random| {
        let graph = random_graph(&mut random, max_nodes);
        let filtration = random_filtration(&mut random, &graph);
        (graph, filtration)
    })
}
