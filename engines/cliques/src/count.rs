//! Counts cliques without listing them, by pivoting (Jain and Seshadhri's Pivoter).
//!
//! A branch of the search holds some nodes and has passed some pivots. It stands for every clique made of
//! the held nodes and any of the pivots, so a complete graph is one branch.

use hassedb_graph::{Monitor, Pulse, SimpleGraph};

use crate::neighborhood::Neighborhood;
use crate::orientation::Orientation;
use crate::{Error, Result, bits};

/// The number of cliques of each size from 0 to `max_size`; the list ends early where no more can exist.
pub fn clique_counts(graph: &SimpleGraph, max_size: usize, monitor: &Monitor) -> Result<Vec<u128>> {
    let counts = count(graph, &Orientation::new(graph), max_size, monitor)?;
    if counts.contains(&u128::MAX) { Err(Error::Overflow) } else { Ok(counts) }
}

/// As [`clique_counts`], but saturating.
pub(crate) fn count(
    graph: &SimpleGraph,
    orientation: &Orientation,
    max_size: usize,
    monitor: &Monitor,
) -> Result<Vec<u128>> {
    let degeneracy = orientation.degeneracy();
    let max_size = max_size.min(degeneracy + 1);
    let mut pivoter = Pivoter {
        neighborhood: Neighborhood::new(graph.node_count()),
        binomials: Binomials::new(degeneracy, max_size),
        counts: vec![0; max_size + 1],
        pulse: Pulse::new(monitor),
    };
    pivoter.counts[0] = 1;
    let mut stack = Vec::new();
    for (_, nodes) in orientation.roots() {
        pivoter.neighborhood.load(orientation, nodes);
        pivoter.neighborhood.start(&mut stack, nodes.len(), max_size + 1);
        pivoter.branch(1, 0, &mut stack)?;
    }
    Ok(pivoter.counts)
}

/// Pascal's triangle, saturating.
pub(crate) struct Binomials {
    width: usize,
    table: Vec<u128>,
}

impl Binomials {
    pub fn new(max_n: usize, max_k: usize) -> Self {
        let width = max_k + 1;
        let mut table = vec![0_u128; (max_n + 1) * width];
        for at in 0..table.len() {
            if at % width == 0 {
                table[at] = 1;
            } else if at >= width {
                table[at] = table[at - width].saturating_add(table[at - width - 1]);
            }
        }
        Self { width, table }
    }

    /// The ways to choose 0, 1, ... of `n`, as far as they are not zero.
    #[inline]
    pub fn row(&self, n: usize) -> &[u128] {
        &self.table[n * self.width..][..self.width.min(n + 1)]
    }
}

struct Pivoter<'m> {
    neighborhood: Neighborhood,
    binomials: Binomials,
    counts: Vec<u128>,
    pulse: Pulse<'m>,
}

impl Pivoter<'_> {
    /// Counts the cliques of the held nodes, any of the pivots, and any of the first set on the stack.
    fn branch(&mut self, held: usize, mut pivots: usize, stack: &mut [u64]) -> Result<()> {
        let (candidates, deeper) = stack.split_at_mut(self.neighborhood.width);
        if held + 2 >= self.counts.len() {
            // There is room for one more node at most, so the candidates are as good as pivots.
            pivots += bits::count(candidates);
            candidates.fill(0);
        }
        while let Some(pivot) = self.best_pivot(candidates)? {
            bits::remove(candidates, pivot);
            for index in 0..candidates.len() {
                for node in bits::in_word(index, candidates[index] & !self.neighborhood.row(pivot)[index]) {
                    bits::remove(candidates, node);
                    bits::intersect(deeper, candidates, self.neighborhood.row(node));
                    self.branch(held + 1, pivots, deeper)?;
                }
            }
            pivots += 1;
        }
        for (count, ways) in self.counts.iter_mut().skip(held).zip(self.binomials.row(pivots)) {
            *count = count.saturating_add(*ways);
        }
        Ok(())
    }

    /// The candidate with the most neighbours among the others.
    fn best_pivot(&mut self, candidates: &[u64]) -> Result<Option<usize>> {
        let size = bits::count(candidates);
        let mut best = None;
        self.pulse.step(size + 1)?;
        for node in bits::items(candidates) {
            let degree = bits::count_both(candidates, self.neighborhood.row(node));
            best = best.max(Some((degree, node)));
            if degree + 1 == size {
                break;
            }
        }
        Ok(best.map(|(_, node)| node))
    }
}
