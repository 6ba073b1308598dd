//! Cycles of a flag complex, by reducing only the boundaries that cohomology has shown to matter
//! (Čufar and Virk's involuted persistence).
//!
//! The reduced boundary of the simplex that ends a class is a cycle that is born and dies with it. The
//! boundary of a simplex that makes a class reduces to zero, and the simplices that it took are a cycle.

use std::collections::BinaryHeap;

use foldhash::HashMap;
use hassedb_graph::{Interrupted, Pulse};

use super::annotations::Pair;
use super::complex::{Complex, Simplex};

/// Distinct simplices of one dimension, in order.
pub(super) type Chain<const W: usize> = Vec<Simplex<W>>;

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
        let mut sum = BinaryHeap::new();
        let mut chain = Vec::new();
        let mut entering = Some(simplex);
        loop {
            if let Some(simplex) = entering.take() {
                self.complex.facets(&simplex, self.dim + 1, |facet| sum.push(facet));
                if self.keeps_chains {
                    chain.push(simplex);
                }
            }
            let Some(pivot) = pivot(&mut sum) else { break };
            if let Some(column) = self.columns.get(&pivot) {
                sum.extend(&column.0);
                chain.extend(&column.1);
                pulse.step(column.0.len() + column.1.len())?;
            } else {
                entering = self.complex.apparent_cofacet(&pivot, self.dim);
                pulse.step(16)?;
                if entering.is_none() {
                    break;
                }
            }
        }
        Ok((modulo_two(sum.into_vec()), modulo_two(chain)))
    }
}

/// The last simplex that is in a sum an odd number of times. It is left there once.
fn pivot<const W: usize>(sum: &mut BinaryHeap<Simplex<W>>) -> Option<Simplex<W>> {
    loop {
        let last = sum.pop()?;
        if sum.peek() != Some(&last) {
            sum.push(last);
            return Some(last);
        }
        sum.pop();
    }
}

fn modulo_two<const W: usize>(mut sum: Vec<Simplex<W>>) -> Chain<W> {
    sum.sort_unstable();
    sum.chunk_by(|a, b| a == b).filter(|equal| equal.len() % 2 == 1).map(|equal| equal[0]).collect()
}
