//! Persistence of the flag complex, whose simplices are the graph's cliques.
//!
//! Nearly all simplices fall into apparent pairs (Bauer's Ripser), which have length zero and are never
//! stored. The few that remain are found edge by edge, and paired by cohomology, one dimension after another.
//! Finding them costs as much as listing the simplices at worst, and far less in dense regions.
//! A graph that is dense throughout is collapsed first.

mod annotations;
pub(crate) mod collapse;
mod complex;
mod critical;
mod homology;

use std::borrow::Cow;

use hassedb_cliques::{Budget, Result};
use hassedb_graph::{Monitor, Pulse, SimpleGraph};

use self::annotations::Pair;
use self::collapse::collapse;
use self::complex::{Complex, NO_APEX, Simplex, edge_at};
use self::critical::critical_simplices;
use self::homology::{Boundaries, Chain};
use crate::cycles::{ShortestCycles, components};
use crate::diagram::{NEVER, PairCounts};
use crate::{Cycle, Diagram, Filtration, Pairing};

/// The highest dimension of homology that can be asked for.
pub const MAX_DIM: usize = 11;

/// The diagram of a flag complex to dimension `max_dim`, which is taken as [`MAX_DIM`] at most.
pub fn flag_diagram(
    graph: &SimpleGraph,
    filtration: &Filtration,
    max_dim: usize,
    budget: Budget,
    monitor: &Monitor,
) -> Result<Diagram> {
    match max_dim {
        ..=2 => Ok(Persistence::<3>::new(graph, filtration, max_dim, budget, monitor)?.diagram()),
        _ => Ok(Persistence::<{ MAX_DIM + 1 }>::new(graph, filtration, max_dim, budget, monitor)?.diagram()),
    }
}

/// A cycle for each class of non-zero length in that diagram.
pub fn flag_cycles(
    graph: &SimpleGraph,
    filtration: &Filtration,
    max_dim: usize,
    budget: Budget,
    monitor: &Monitor,
) -> Result<Vec<Cycle>> {
    match max_dim {
        ..=2 => Persistence::<3>::new(graph, filtration, max_dim, budget, monitor)?.cycles(monitor),
        _ => {
            Persistence::<{ MAX_DIM + 1 }>::new(graph, filtration, max_dim, budget, monitor)?.cycles(monitor)
        }
    }
}

struct Persistence<'a, const W: usize> {
    graph: Cow<'a, SimpleGraph>,
    filtration: Cow<'a, Filtration>,
    complex: Complex,
    pairing: Pairing,
    /// The pairs that are not apparent, of each dimension from 1.
    pairs: Vec<Vec<Pair<W>>>,
}

impl<'a, const W: usize> Persistence<'a, W> {
    fn new(
        graph: &'a SimpleGraph,
        filtration: &'a Filtration,
        max_dim: usize,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Self> {
        let max_dim = max_dim.min(MAX_DIM);
        let pulse = &mut Pulse::new(monitor);
        let (graph, filtration) = collapse(graph, filtration, budget, pulse)?;
        budget.admit_cliques(&graph, max_dim + 1, monitor)?;
        let mut complex = Complex::new(&graph, &filtration);
        let pairing = Pairing::in_order(&graph, &filtration, &complex.order);

        let mut pairs = Vec::with_capacity(max_dim);
        let critical = critical_simplices(&mut complex, max_dim, budget, pulse)?;
        // Clearing: a simplex that ends a class of the dimension below makes none.
        let closing = pairing.cycles.iter().map(|&edge| complex.places[edge as usize]);
        let mut births: Vec<_> =
            closing.filter(|&place| complex.apexes[place as usize] == NO_APEX).map(edge_at).collect();
        for (dim, mut above) in (1..).zip(critical) {
            // Those with one last edge were found in order.
            above.sort_by_key(|simplex| simplex[0]);
            pairs.push(annotations::pair(&complex, dim, &births, &mut above, budget, pulse)?);
            births = above;
        }
        Ok(Self { graph, filtration, complex, pairing, pairs })
    }

    fn levels(&self, (birth, death): &Pair<W>) -> (u32, u32) {
        let level =
            |simplex: &Simplex<W>| self.filtration.edges[self.complex.order[simplex[0] as usize] as usize];
        (level(birth), death.as_ref().map_or(NEVER, level))
    }

    fn diagram(&self) -> Diagram {
        let mut tallies = vec![self.pairing.tally_components(&self.filtration)];
        for pairs in &self.pairs {
            let mut tally = PairCounts::default();
            pairs.iter().map(|pair| self.levels(pair)).for_each(|(birth, death)| tally.add(birth, death, 1));
            tallies.push(tally);
        }
        PairCounts::diagram(&mut tallies, self.filtration.scale())
    }

    fn cycles(&self, monitor: &Monitor) -> Result<Vec<Cycle>> {
        let mut cycles: Vec<_> = components(&self.pairing, &self.filtration).collect();
        let mut shortest_cycles = ShortestCycles::new(&self.graph, &self.complex.order, monitor);
        let pulse = &mut Pulse::new(monitor);
        let mut below: Option<Boundaries<'_, W>> = None;
        for (dim, pairs) in (1..).zip(&self.pairs) {
            let essential_above =
                self.pairs.get(dim).is_some_and(|pairs| pairs.iter().any(|pair| pair.1.is_none()));
            let boundaries = Boundaries::new(&self.complex, dim, pairs, essential_above, pulse)?;
            for pair in pairs.iter().filter(|pair| self.levels(pair).0 != self.levels(pair).1) {
                cycles.push(match (pair, &below) {
                    ((birth, Some(_)), _) => self.cycle(dim, pair, boundaries.cycle(birth)),
                    ((birth, None), Some(below)) => self.cycle(dim, pair, &below.reduce(*birth, pulse)?.1),
                    ((birth, None), None) => {
                        shortest_cycles.essential(self.complex.order[birth[0] as usize], &self.filtration)?
                    }
                });
            }
            below = Some(boundaries);
        }
        Ok(cycles)
    }

    fn cycle(&self, dim: usize, pair: &Pair<W>, chain: &Chain<W>) -> Cycle {
        let nodes = |simplex| {
            let mut nodes: Vec<_> = self
                .complex
                .corners(simplex, dim)
                .map(|vertex| self.complex.nodes[vertex as usize])
                .collect();
            nodes.sort_unstable();
            nodes
        };
        let mut simplices: Vec<_> = chain.iter().map(nodes).collect();
        simplices.sort_unstable();
        let ((birth, death), scale) = (self.levels(pair), self.filtration.scale());
        Cycle { dim, birth: scale.value(birth), death: scale.value(death), simplices }
    }
}
