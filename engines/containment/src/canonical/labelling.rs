//! Canonical order and orbits, by refinement, recursion on components, and a search where neither helps.
//!
//! In the trees of the residual graph the cells are the orbits, so any walk orders them. Its other components are ordered
//! alone and then sorted. That settles molecules, stars, cliques and repeated parts with little or no search.

use hassedb_graph::{Monitor, Pulse, UnionFind};

use super::coloured::Coloured;
use super::invariant::clique_profiles;
use super::partition::Partition;
use super::residual::{Joins, Residual};
use super::search::search;
use crate::Error;

/// The most splits into components within one another.
const MAX_NESTING: usize = 500;

pub(crate) struct Labelling {
    /// Isomorphic graphs are equal once their nodes are in this order.
    pub order: Vec<u32>,
    pub orbits: Orbits,
}

/// Sets of nodes that automorphisms map to one another, as a forest whose roots are the least members.
pub(crate) struct Orbits(UnionFind);

impl Orbits {
    pub(super) fn new(nodes: usize) -> Self {
        Self(UnionFind::new(nodes))
    }

    pub fn least(&mut self, node: u32) -> u32 {
        self.0.find(node)
    }

    pub(super) fn join(&mut self, pairs: impl Iterator<Item = (u32, u32)>) {
        pairs.for_each(|(a, b)| self.0.union(a, b));
    }
}

impl Labelling {
    pub fn of(graph: &Coloured, monitor: &Monitor) -> Result<Self, Error> {
        monitor.check()?;
        Labeller { monitor, pulse: Pulse::new(monitor), nesting: 0 }.label(graph)
    }
}

pub(super) struct Labeller<'a> {
    pub monitor: &'a Monitor,
    pub pulse: Pulse<'a>,
    nesting: usize,
}

/// Hands out the positions of each cell in turn.
struct Seating<'a> {
    cell_of: &'a [u32],
    /// By cell.
    taken: Vec<u32>,
    is_seated: Vec<bool>,
    order: Vec<u32>,
}

impl Seating<'_> {
    fn seat(&mut self, node: u32) {
        let cell = self.cell_of[node as usize] as usize;
        self.order[cell + self.taken[cell] as usize] = node;
        self.taken[cell] += 1;
        self.is_seated[node as usize] = true;
    }
}

impl Labeller<'_> {
    fn label(&mut self, graph: &Coloured) -> Result<Labelling, Error> {
        let count = graph.colours.len();
        let mut partition = Partition::of(graph, &mut self.pulse)?;
        if partition.is_discrete() {
            return Ok(Labelling { order: partition.order, orbits: Orbits::new(count) });
        }
        let mut joins = Joins::new(&partition);
        let mut residual = Residual::of(&partition, &mut joins);
        if residual.largest_cyclic() == count
            && let Some(profiles) = clique_profiles(graph)
            && profiles.iter().any(|&profile| profile != profiles[0])
        {
            partition.distinguish(&profiles, &mut self.pulse)?;
            residual = Residual::of(&partition, &mut joins);
        }
        if residual.largest_cyclic() == count {
            search(self, partition, joins)
        } else {
            self.assemble(&partition, &residual)
        }
    }

    /// Orders the nodes within their cells, component by component.
    pub fn assemble(&mut self, partition: &Partition<'_>, residual: &Residual) -> Result<Labelling, Error> {
        let count = partition.order.len();
        let (cell_of, order) = (&partition.cell_of, partition.order.clone());
        let mut seating = Seating { cell_of, taken: vec![0; count], is_seated: vec![false; count], order };
        let mut orbits = Orbits::new(count);
        self.order_cyclic(partition, residual, &mut orbits)?.into_iter().for_each(|node| seating.seat(node));

        // A tree shares no cell with a component that has a cycle.
        let mut waiting = Vec::new();
        for cell in partition.cells().filter(|&cell| partition.size(cell) > 1) {
            let members = partition.members(cell);
            if !seating.is_seated[members[0] as usize] {
                for &root in members {
                    waiting.extend((!seating.is_seated[root as usize]).then_some((root, 0)));
                    while let Some((node, _)) = waiting.pop() {
                        seating.seat(node);
                        let start = waiting.len();
                        waiting.extend(
                            residual.arcs(node).iter().filter(|&&(far, _)| !seating.is_seated[far as usize]),
                        );
                        waiting[start..]
                            .sort_unstable_by_key(|&(far, colour)| (cell_of[far as usize], colour));
                        orbits.join([(node, partition.order[cell_of[node as usize] as usize])].into_iter());
                    }
                }
            }
        }
        Ok(Labelling { order: seating.order, orbits })
    }

    /// The nodes of the components that have cycles, each in its canonical order, and they in that of their certificates.
    fn order_cyclic(
        &mut self,
        partition: &Partition<'_>,
        residual: &Residual,
        orbits: &mut Orbits,
    ) -> Result<Vec<u32>, Error> {
        if residual.cyclic.is_empty() {
            return Ok(Vec::new());
        } else if self.nesting == MAX_NESTING {
            return Err(Error::TooLarge(format!("a graph's symmetries may nest at most {MAX_NESTING} deep")));
        }
        let mut positions = vec![0; partition.order.len()];
        let mut forms = Vec::with_capacity(residual.cyclic.len());
        self.nesting += 1;
        for members in &residual.cyclic {
            (0..).zip(members).for_each(|(position, &node)| positions[node as usize] = position);
            let arcs =
                |node| residual.arcs(node).iter().map(|&(far, colour)| (positions[far as usize], colour));
            let graph = Coloured::from_rows(
                members.iter().map(|&node| (partition.cell_of[node as usize], arcs(node))),
            );
            let (mut inner, outer) = (self.label(&graph)?, |node: u32| members[node as usize]);
            orbits.join(graph.nodes().map(|node| (outer(node), outer(inner.orbits.least(node)))));
            let certificate =
                if residual.cyclic.len() > 1 { graph.certificate(&inner.order) } else { Vec::new() };
            forms.push((certificate, inner.order.into_iter().map(outer).collect::<Vec<_>>()));
        }
        self.nesting -= 1;

        forms.sort_unstable();
        for pair in forms.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
            orbits.join(pair[0].1.iter().copied().zip(pair[1].1.iter().copied()));
        }
        Ok(forms.into_iter().flat_map(|(_, order)| order).collect())
    }
}
