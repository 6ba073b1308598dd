//! Persistence of the flag complex, whose simplices are the graph's cliques.
//!
//! Nearly all simplices fall into apparent pairs (Bauer's Ripser), which have length zero and are never
//! stored. The few that remain are found edge by edge, and paired by cohomology, one dimension after another.
//! Finding them costs as much as listing the simplices at worst, and far less in dense regions.
//! A graph that is dense throughout is held as a matrix, and beyond dimension 2 it is collapsed first.

mod annotations;
pub(crate) mod collapse;
mod complex;
mod critical;
mod dense;
mod homology;
#[cfg(test)]
mod tests;

use hassedb_cliques::{Budget, Result};
use hassedb_graph::{Monitor, Pulse, SimpleGraph};

use self::annotations::{Annotations, Pair};
use self::collapse::collapse;
use self::complex::{Adjacency, Complex, NO_APEX, Simplex, edge_at};
use self::critical::critical_simplices;
use self::homology::{Boundaries, Chain};
use crate::cycles::{ShortestCycles, components};
use crate::diagram::{NEVER, PairCounts};
use crate::pairs::pairs_of;
use crate::{Cycle, Diagram, Filtration, Pairing, SimplexPair};

/// The highest dimension of homology that can be asked for.
pub const MAX_DIM: usize = 11;

/// To this dimension, the work on a dense graph follows its edges and its classes, not its cliques.
const LOW_DIM: usize = 2;

/// The diagram of a flag complex to dimension `max_dim`, which is taken as [`MAX_DIM`] at most.
pub fn flag_diagram(
    graph: &SimpleGraph,
    filtration: &Filtration,
    max_dim: usize,
    budget: Budget,
    monitor: &Monitor,
) -> Result<Diagram> {
    if max_dim <= LOW_DIM {
        return Ok(Low::new(graph, filtration, max_dim, budget, monitor)?.diagram());
    }
    let (graph, filtration) = collapse(graph, filtration, budget, &mut Pulse::new(monitor))?;
    Ok(High::new(&graph, &filtration, max_dim, budget, monitor)?.diagram())
}

/// A cycle for each class of non-zero length in that diagram.
pub fn flag_cycles(
    graph: &SimpleGraph,
    filtration: &Filtration,
    max_dim: usize,
    budget: Budget,
    monitor: &Monitor,
) -> Result<Vec<Cycle>> {
    if max_dim <= LOW_DIM {
        return Low::new(graph, filtration, max_dim, budget, monitor)?.cycles(monitor);
    }
    let (graph, filtration) = collapse(graph, filtration, budget, &mut Pulse::new(monitor))?;
    High::new(&graph, &filtration, max_dim, budget, monitor)?.cycles(monitor)
}

/// The simplices that make and end each of those classes. A collapse would change them, so there is none.
pub fn flag_pairs(
    graph: &SimpleGraph,
    filtration: &Filtration,
    max_dim: usize,
    budget: Budget,
    monitor: &Monitor,
) -> Result<Vec<SimplexPair>> {
    if max_dim <= LOW_DIM {
        return Ok(Low::new(graph, filtration, max_dim, budget, monitor)?.simplex_pairs());
    }
    Ok(High::new(graph, filtration, max_dim, budget, monitor)?.simplex_pairs())
}

type Low<'a> = Persistence<'a, { LOW_DIM + 1 }>;
type High<'a> = Persistence<'a, { MAX_DIM + 1 }>;

struct Persistence<'a, const W: usize> {
    graph: &'a SimpleGraph,
    filtration: &'a Filtration,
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
        let is_dense = dense::is_dense(graph);
        if !is_dense || max_dim > LOW_DIM {
            budget.admit_cliques(graph, max_dim + 1, monitor)?;
        }
        let complex = if is_dense {
            dense::complex(graph, filtration, monitor)?
        } else {
            Complex::sparse(graph, filtration)
        };
        Self::of_complex(graph, filtration, complex, max_dim, budget, monitor)
    }

    fn of_complex(
        graph: &'a SimpleGraph,
        filtration: &'a Filtration,
        mut complex: Complex,
        max_dim: usize,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Self> {
        let pulse = &mut Pulse::new(monitor);
        // A sparse graph is searched once for all dimensions, and a dense one for each in turn.
        let mut listed = match &complex.adjacency {
            Adjacency::Rows(arcs) => critical_simplices(arcs, &mut complex.apexes, max_dim, budget, pulse)?,
            Adjacency::Matrix(_) => Vec::new(),
        };
        let (pairing, mut births) = pair_edges(&complex, graph, filtration);
        let mut pairs = Vec::with_capacity(max_dim);
        for dim in 1..=max_dim {
            let mut annotations = Annotations::new(&complex, dim, &births, dim == max_dim, budget, monitor);
            if let Some(mut above) = listed.get_mut(dim - 1).map(std::mem::take) {
                // Those with one last edge were found in order.
                above.sort_by_key(|simplex| simplex[0]);
                above.into_iter().try_for_each(|simplex| annotations.offer(simplex, pulse))?;
            } else {
                dense::offer_critical(&complex, &mut annotations, pulse)?;
            }
            // Clearing: a simplex that ends a class makes none.
            let (found, unpaired) = annotations.finish();
            pairs.push(found);
            births = unpaired;
        }
        Ok(Self { graph, filtration, complex, pairing, pairs })
    }

    fn level(&self, simplex: &Simplex<W>) -> u32 {
        self.filtration.edges[self.complex.order[simplex[0] as usize] as usize]
    }

    fn levels(&self, (birth, death): &Pair<W>) -> (u32, u32) {
        (self.level(birth), death.as_ref().map_or(NEVER, |death| self.level(death)))
    }

    /// The graph's nodes in a simplex, in order.
    fn nodes(&self, simplex: &Simplex<W>, dim: usize) -> Vec<u32> {
        let corners = self.complex.corners(simplex, dim);
        let mut nodes: Vec<_> = corners.map(|vertex| self.complex.nodes[vertex as usize]).collect();
        nodes.sort_unstable();
        nodes
    }

    fn simplex_pairs(&self) -> Vec<SimplexPair> {
        let components = Pairing { cycles: Vec::new(), ..self.pairing.clone() };
        let mut found: Vec<_> = pairs_of(components, self.graph, self.filtration).collect();
        let entry =
            |simplex, dim| (self.filtration.scale().value(self.level(simplex)), self.nodes(simplex, dim));
        for (dim, pairs) in (1..).zip(&self.pairs) {
            found.extend(pairs.iter().filter_map(|(birth, death)| {
                SimplexPair::new(dim, 1, entry(birth, dim), death.as_ref().map(|death| entry(death, dim + 1)))
            }));
        }
        found
    }

    fn diagram(&self) -> Diagram {
        let mut tallies = vec![self.pairing.tally_components(self.filtration)];
        for pairs in &self.pairs {
            let mut tally = PairCounts::default();
            pairs.iter().map(|pair| self.levels(pair)).for_each(|(birth, death)| tally.add(birth, death, 1));
            tallies.push(tally);
        }
        PairCounts::diagram(&mut tallies, self.filtration.scale())
    }

    fn cycles(&self, monitor: &Monitor) -> Result<Vec<Cycle>> {
        let mut cycles: Vec<_> = components(&self.pairing, self.filtration).collect();
        let mut shortest_cycles = ShortestCycles::new(self.graph, &self.complex.order, monitor);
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
                        shortest_cycles.essential(self.complex.order[birth[0] as usize], self.filtration)?
                    }
                });
            }
            below = Some(boundaries);
        }
        Ok(cycles)
    }

    fn cycle(&self, dim: usize, pair: &Pair<W>, chain: &Chain<W>) -> Cycle {
        let mut simplices: Vec<_> = chain.iter().map(|simplex| self.nodes(simplex, dim)).collect();
        simplices.sort_unstable();
        let ((birth, death), scale) = (self.levels(pair), self.filtration.scale());
        Cycle { dim, birth: scale.value(birth), death: scale.value(death), simplices }
    }
}

/// Pairs the edges whose links are empty, since any other is in an apparent pair. Also gives those that close cycles.
fn pair_edges<const W: usize>(
    complex: &Complex,
    graph: &SimpleGraph,
    filtration: &Filtration,
) -> (Pairing, Vec<Simplex<W>>) {
    let edges = (0..).zip(&complex.order).zip(&complex.apexes);
    let (places, critical): (Vec<u32>, Vec<u32>) =
        edges.filter(|&(_, &apex)| apex == NO_APEX).map(|((place, &edge), _)| (place, edge)).unzip();
    let pairing = Pairing::in_order(graph, filtration, &critical);
    let mut closing = pairing.cycles.iter().peekable();
    let births = places.into_iter().zip(&critical).filter(|(_, edge)| closing.next_if_eq(edge).is_some());
    let births = births.map(|(place, _)| edge_at(place)).collect();
    (pairing, births)
}
