//! Persistence pairs: the simplex that makes each class, and the one that ends it.

use hassedb_cliques::Cliques;
use hassedb_graph::{Interrupted, Monitor, SimpleGraph};

use crate::{Bar, CliquePairing, Filtration, Levels, Pairing};

/// A class of non-zero length with its two simplices, each as its nodes in order.
#[derive(Clone, Debug, PartialEq)]
pub struct SimplexPair {
    /// Its count is 1, except that one clique may close many cycles of a clique graph.
    pub bar: Bar,
    /// The simplex whose entry makes it.
    pub birth: Vec<u32>,
    /// The simplex whose entry ends it, if any does.
    pub death: Option<Vec<u32>>,
}

impl SimplexPair {
    /// From the value and the nodes of each simplex; nothing if the two enter together.
    pub(crate) fn new(
        dim: usize,
        count: u64,
        (born, birth): (f64, Vec<u32>),
        death: Option<(f64, Vec<u32>)>,
    ) -> Option<Self> {
        let (dies, death) = death.unzip();
        let bar = Bar { dim, birth: born, death: dies.unwrap_or(f64::INFINITY), count };
        (bar.birth != bar.death).then_some(Self { bar, birth, death })
    }
}

/// The pairs of H0, and then of H1, of a graph.
pub fn graph_pairs(graph: &SimpleGraph, filtration: &Filtration) -> impl Iterator<Item = SimplexPair> {
    pairs_of(Pairing::new(graph, filtration), graph, filtration)
}

pub(crate) fn pairs_of(
    Pairing { merges, components, cycles }: Pairing,
    graph: &SimpleGraph,
    filtration: &Filtration,
) -> impl Iterator<Item = SimplexPair> {
    let node = |node: u32| (filtration.node_value(node), vec![node]);
    let edge = |edge: u32| (filtration.edge_value(edge), graph.edges()[edge as usize].to_vec());
    let ended =
        merges.into_iter().map(move |(maker, ender)| SimplexPair::new(0, 1, node(maker), Some(edge(ender))));
    let lasting = components.into_iter().map(move |maker| SimplexPair::new(0, 1, node(maker), None));
    let cycles = cycles.into_iter().map(move |maker| SimplexPair::new(1, 1, edge(maker), None));
    ended.chain(lasting).chain(cycles).flatten()
}

/// The pairs of H0, and then of H1, of a clique graph. An edge enters with its later clique, which stands for it.
pub fn clique_graph_pairs<'a>(
    cliques: Cliques<'a>,
    levels: &'a Levels,
    monitor: &Monitor,
) -> Result<impl Iterator<Item = SimplexPair> + use<'a>, Interrupted> {
    let CliquePairing { deaths, cycles } = CliquePairing::of_ranks(
        cliques.facet_count(),
        |clique| cliques.facets(clique),
        &levels.cells,
        monitor,
    )?;
    let clique = move |clique: u32| (levels.value(clique), cliques.members(clique));
    let level = |clique: u32| levels.cells[clique as usize];
    let components = (0..)
        .zip(deaths)
        .filter(move |&(maker, ender)| ender.map(level) != Some(level(maker)))
        .map(move |(maker, ender)| SimplexPair::new(0, 1, clique(maker), ender.map(clique)));
    let cycles = (0..)
        .zip(cycles)
        .filter(|&(_, count)| count > 0)
        .map(move |(maker, count)| SimplexPair::new(1, count, clique(maker), None));
    Ok(components.chain(cycles).flatten())
}
