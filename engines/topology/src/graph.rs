//! H0 and H1 of a graph: a counting sort of the edges and a union-find.
//!
//! An edge either ends the younger of two components or closes a cycle, which nothing ever fills.

use hassedb_graph::SimpleGraph;

use crate::diagram::{NEVER, PairCounts};
use crate::elder_rule::ElderForest;
use crate::levels::{Ranked, entry_order, sorted_cells};
use crate::{Diagram, Filtration};

/// Which node or edge made and ended each class of a graph, those of length zero included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pairing {
    /// The node that made, and the edge that ended, each component that ends; in order of death.
    pub merges: Vec<(u32, u32)>,
    /// The node that made each component that never ends.
    pub components: Vec<u32>,
    /// The edge that closed each cycle, in order of birth.
    pub cycles: Vec<u32>,
}

impl Pairing {
    /// Pairs the nodes and edges of a graph. Of those that enter together, the lower number is the elder.
    pub fn new(graph: &SimpleGraph, filtration: &Filtration) -> Self {
        Self::in_order(graph, filtration, &entry_order(&filtration.edges, filtration.scale()))
    }

    /// The same for a rising filtration, given the value of each node and edge. No edge's is below its ends'.
    pub fn of_values(graph: &SimpleGraph, nodes: &[f32], edges: &[f32]) -> Self {
        Self::sweep(graph, &f32::ranks(nodes), &sorted_cells(&f32::ranks(edges)))
    }

    /// The same, given an order of the edges that agrees with the filtration.
    pub(crate) fn in_order(graph: &SimpleGraph, filtration: &Filtration, order: &[u32]) -> Self {
        Self::sweep(graph, &filtration.nodes.cells, order)
    }

    pub(crate) fn sweep(graph: &SimpleGraph, node_levels: &[u32], order: &[u32]) -> Self {
        let mut components = ElderForest::new(node_levels);
        // Each edge is written to both lists and kept in one, since a branch on which would be a coin toss.
        let (mut merges, mut cycles) = (vec![(0, 0); graph.node_count()], vec![0; order.len()]);
        let mut merged = 0;
        for (seen, &edge) in order.iter().enumerate() {
            let [a, b] = graph.edges()[edge as usize];
            let ended = components.join(a, b);
            merges[merged] = (ended.unwrap_or(a), edge);
            cycles[seen - merged] = edge;
            merged += usize::from(ended.is_some());
        }
        merges.truncate(merged);
        cycles.truncate(order.len() - merged);
        Self { merges, components: components.roots().collect(), cycles }
    }

    /// The levels of the components that end.
    pub(crate) fn tally_merges(&self, filtration: &Filtration) -> PairCounts {
        let mut tally = PairCounts::default();
        for &(node, edge) in &self.merges {
            tally.add(filtration.nodes.cells[node as usize], filtration.edges[edge as usize], 1);
        }
        tally
    }

    /// The levels of all the components.
    pub(crate) fn tally_components(&self, filtration: &Filtration) -> PairCounts {
        let mut tally = self.tally_merges(filtration);
        self.components.iter().for_each(|&node| tally.add(filtration.nodes.cells[node as usize], NEVER, 1));
        tally
    }
}

/// H0 and H1 of a graph.
pub fn graph_diagram(graph: &SimpleGraph, filtration: &Filtration) -> Diagram {
    let pairing = Pairing::new(graph, filtration);
    let mut cycles = PairCounts::default();
    pairing.cycles.iter().for_each(|&edge| cycles.add(filtration.edges[edge as usize], NEVER, 1));
    PairCounts::diagram(&mut [pairing.tally_components(filtration), cycles], filtration.scale())
}
