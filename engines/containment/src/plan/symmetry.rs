//! A pattern's automorphisms, as conditions that leave one embedding of each orbit.
//!
//! Take the first node that some automorphism moves, require its image to be the least among those of its
//! orbit, fix it, and repeat (Grochow and Kellis, *Network motif discovery using subgraph enumeration and
//! symmetry-breaking*). Once the core is fixed, all that can move is leaves that are twins.

use hassedb_graph::Monitor;

use super::leaves::{Leaves, Twins};
use super::{Direction, Plan, PlanEdge};
use crate::Error;
use crate::alphabet::LabelSet;
use crate::canonical::{Coloured, Labelling};

#[derive(Debug)]
pub(crate) struct Symmetry {
    /// The symmetry-breaking constraints: by node, an earlier node whose image must be smaller.
    pub lower_bounds: Vec<Option<usize>>,
    /// The number of automorphisms, saturating.
    pub order: u128,
    /// Whether embeddings cover the same nodes and edges only if they differ by an automorphism.
    pub explains_repeats: bool,
    /// How to count the images of the leaves, if they need not be placed.
    pub leaves: Option<Leaves>,
}

impl Symmetry {
    pub fn of(plan: &Plan, monitor: &Monitor) -> Result<Self, Error> {
        let mut symmetry = Self {
            lower_bounds: vec![None; plan.nodes.len()],
            order: 1,
            explains_repeats: false,
            leaves: None,
        };
        if plan.conditioned {
            return Ok(symmetry);
        }
        symmetry.break_core(plan, monitor)?;
        let twins = Twins::of(plan);
        for Twins(nodes) in &twins {
            for (pair, count) in nodes.windows(2).zip(2..) {
                symmetry.lower_bounds[pair[1]] = Some(pair[0]);
                symmetry.order = symmetry.order.saturating_mul(count);
            }
        }
        symmetry.explains_repeats = explains_repeats(plan);
        symmetry.leaves = Leaves::new(plan, twins);
        Ok(symmetry)
    }

    fn break_core(&mut self, plan: &Plan, monitor: &Monitor) -> Result<(), Error> {
        let mut kinds: Vec<_> =
            plan.nodes[..plan.core].iter().map(|node| (node.signature, &node.accepts)).collect();
        kinds.sort_unstable();
        if kinds.windows(2).all(|pair| pair[0] != pair[1]) {
            return Ok(());
        }
        let mut graph = colour(plan);
        loop {
            let mut orbits = Labelling::of(&graph, monitor)?.orbits;
            let least: Vec<_> = (0..plan.core as u32).map(|node| orbits.least(node) as usize).collect();
            let moved = (0..plan.core).filter(|&node| least[node] != node);
            let Some(base) = moved.clone().map(|node| least[node]).min() else { return Ok(()) };
            let mut size = 1;
            // An earlier lower bound of these nodes lies below `base` too, so it may be overwritten.
            for node in moved.filter(|&node| least[node] == base) {
                self.lower_bounds[node] = Some(base);
                size += 1;
            }
            self.order = self.order.saturating_mul(size);
            graph.colours[base] = (plan.nodes.len() + base) as u32;
        }
    }
}

/// Whatever the caller is asked about gets a colour of its own.
fn colour(plan: &Plan) -> Coloured {
    let nodes = plan.nodes.iter();
    let nodes = nodes.map(|node| (&node.accepts, (node.conditioned || node.anchored).then_some(node.origin)));
    let ends = plan.edges.iter().flat_map(|edge| {
        let key =
            |direction| (edge.lengths, &edge.accepts, direction, edge.conditioned.then_some(edge.origin));
        let [earlier, later] = edge.ends.map(|end| end as u32);
        [(earlier, later, key(edge.direction)), (later, earlier, key(edge.direction.reversed()))]
    });
    Coloured::new(&nodes.collect::<Vec<_>>(), ends.collect())
}

/// If no host node or edge can pass two different tests, two embeddings with one cover differ by a
/// permutation that keeps every test.
fn explains_repeats(plan: &Plan) -> bool {
    let is_free = |edge: &PlanEdge| edge.direction == Direction::Either;
    !plan.asks_caller
        && !plan.has_walks
        && (plan.edges.iter().all(is_free) || !plan.edges.iter().any(is_free))
        && are_equal_or_disjoint(plan.nodes.iter().map(|node| &node.accepts).collect())
        && are_equal_or_disjoint(plan.edges.iter().map(|edge| &edge.accepts).collect())
}

fn are_equal_or_disjoint(mut tests: Vec<&LabelSet>) -> bool {
    tests.sort_unstable();
    tests.dedup();
    let single = tests.partition_point(|test| test.one().is_some());
    (single..tests.len()).all(|wide| tests[..wide].iter().all(|test| !test.overlaps(tests[wide])))
}
