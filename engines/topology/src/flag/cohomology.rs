//! Reduces the coboundaries of the critical simplices of one dimension, last first.
//!
//! The column of a simplex in an apparent pair is its coboundary as it stands, so it is made when needed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use foldhash::HashMap;
use hassedb_cliques::Pulse;
use hassedb_graph::Interrupted;

use super::complex::{Complex, Simplex, last_facet};

/// The simplex that makes a class, and the one that ends it if any does.
pub(super) type Pair<const W: usize> = (Simplex<W>, Option<Simplex<W>>);

/// Pairs the simplices of a dimension that make classes, which come in order of entry. So do the pairs.
pub(super) fn pair<const W: usize>(
    complex: &Complex,
    dim: usize,
    births: &[Simplex<W>],
    pulse: &mut Pulse<'_>,
) -> Result<Vec<Pair<W>>, Interrupted> {
    let mut reduction = Reduction {
        complex,
        dim,
        column: BinaryHeap::new(),
        coboundary: Vec::new(),
        pivots: HashMap::default(),
        reduced: Vec::new(),
    };
    let mut pairs = births
        .iter()
        .rev()
        .map(|birth| Ok((*birth, reduction.reduce(birth, pulse)?)))
        .collect::<Result<Vec<_>, _>>()?;
    pairs.reverse();
    Ok(pairs)
}

struct Reduction<'a, const W: usize> {
    complex: &'a Complex,
    dim: usize,
    /// The column being reduced. A simplex that is in it twice is not in it.
    column: BinaryHeap<Reverse<Simplex<W>>>,
    coboundary: Vec<Simplex<W>>,
    /// For each pivot, where the rest of its column lies in `reduced`.
    pivots: HashMap<Simplex<W>, Range<usize>>,
    reduced: Vec<Simplex<W>>,
}

impl<const W: usize> Reduction<'_, W> {
    fn reduce(
        &mut self,
        birth: &Simplex<W>,
        pulse: &mut Pulse<'_>,
    ) -> Result<Option<Simplex<W>>, Interrupted> {
        self.complex.cofacets(birth, self.dim, |cofacet| {
            self.column.push(Reverse(cofacet));
            true
        });
        while let Some(pivot) = self.pop_pivot() {
            let addend = match self.pivots.get(&pivot).cloned() {
                Some(rest) => &self.reduced[rest],
                None if self.load_apparent(&pivot) => &self.coboundary[..],
                None => {
                    self.store(pivot);
                    return Ok(Some(pivot));
                }
            };
            pulse.step(addend.len() + 8)?;
            self.column.extend(addend.iter().copied().map(Reverse));
        }
        Ok(None)
    }

    fn pop_pivot(&mut self) -> Option<Simplex<W>> {
        loop {
            let first = self.column.pop()?;
            if self.column.peek() != Some(&first) {
                return Some(first.0);
            }
            self.column.pop();
        }
    }

    /// Whether a pivot ends an apparent pair. If so, loads the rest of the coboundary of its other half.
    fn load_apparent(&mut self, pivot: &Simplex<W>) -> bool {
        let mut is_first = true;
        self.coboundary.clear();
        self.complex.cofacets(&last_facet(pivot, self.dim + 1), self.dim, |cofacet| {
            self.coboundary.extend((cofacet != *pivot).then_some(cofacet));
            is_first = cofacet >= *pivot;
            is_first
        });
        is_first
    }

    fn store(&mut self, pivot: Simplex<W>) {
        self.coboundary.clear();
        self.coboundary.extend(self.column.drain().map(|entry| entry.0));
        self.coboundary.sort_unstable();
        let (start, equal) = (self.reduced.len(), self.coboundary.chunk_by(|a, b| a == b));
        self.reduced.extend(equal.filter(|equal| equal.len() % 2 == 1).map(|equal| equal[0]));
        self.pivots.insert(pivot, start..self.reduced.len());
    }
}
