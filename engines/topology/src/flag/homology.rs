//! Cycles of a flag complex, by reducing only the boundaries that cohomology has shown to matter
//! (Čufar and Virk's involuted persistence).
//!
//! The reduced boundary of the simplex that ends a class is a cycle that is born and dies with it. The
//! boundary of a simplex that makes a class reduces to zero, and the simplices that it took are a cycle.

use std::collections::BTreeSet;

use foldhash::HashMap;
use hassedb_cliques::Pulse;
use hassedb_graph::Interrupted;

use super::annotations::Pair;
use super::complex::{Complex, Simplex};

/// A set of simplices of one dimension.
pub(super) type Chain<const W: usize> = BTreeSet<Simplex<W>>;

/// The reduced boundaries of the simplices that end the classes of one dimension.
pub(super) struct Boundaries<'a, const W: usize> {
    complex: &'a Complex,
    dim: usize,
    /// Whether to keep what each cycle is the boundary of.
    keeps_chains: bool,
    /// By the simplex that makes a class: its cycle, and the chain that this bounds.
    columns: HashMap<Simplex<W>, (Chain<W>, Chain<W>)>,
}

impl<'a, const W: usize> Boundaries<'a, W> {
    pub fn new(
        complex: &'a Complex,
        dim: usize,
        pairs: &[Pair<W>],
        keeps_chains: bool,
        pulse: &mut Pulse<'_>,
    ) -> Result<Self, Interrupted> {
        let mut boundaries = Self { complex, dim, keeps_chains, columns: HashMap::default() };
        let mut finite: Vec<_> = pairs.iter().filter_map(|&(birth, death)| Some((death?, birth))).collect();
        finite.sort_unstable();
        for (death, birth) in finite {
            let column = boundaries.reduce(death, pulse)?;
            boundaries.columns.insert(birth, column);
        }
        Ok(boundaries)
    }

    /// The cycle of a class that dies.
    pub fn cycle(&self, birth: &Simplex<W>) -> &Chain<W> {
        &self.columns[birth].0
    }

    /// Reduces the boundary of a simplex one dimension up. Gives what is left, and the chain that it bounds.
    pub fn reduce(
        &self,
        simplex: Simplex<W>,
        pulse: &mut Pulse<'_>,
    ) -> Result<(Chain<W>, Chain<W>), Interrupted> {
        let mut column = (Chain::new(), Chain::new());
        self.add_boundary(simplex, &mut column);
        while let Some(&pivot) = column.0.last() {
            if let Some((cycle, chain)) = self.columns.get(&pivot) {
                pulse.step(16 * (cycle.len() + chain.len()))?;
                cycle.iter().for_each(|&simplex| toggle(&mut column.0, simplex));
                chain.iter().for_each(|&simplex| toggle(&mut column.1, simplex));
            } else if let Some(cofacet) = self.complex.apparent_cofacet(&pivot, self.dim) {
                pulse.step(64)?;
                self.add_boundary(cofacet, &mut column);
            } else {
                break;
            }
        }
        Ok(column)
    }

    fn add_boundary(&self, simplex: Simplex<W>, (cycle, chain): &mut (Chain<W>, Chain<W>)) {
        self.complex.facets(&simplex, self.dim + 1, |facet| toggle(cycle, facet));
        if self.keeps_chains {
            toggle(chain, simplex);
        }
    }
}

fn toggle<const W: usize>(chain: &mut Chain<W>, simplex: Simplex<W>) {
    if !chain.insert(simplex) {
        chain.remove(&simplex);
    }
}
