//! The sizes of clique graphs, without building them.
//!
//! A facet with k common neighbours lies in k cliques one larger, and joins them by k(k-1)/2 edges. So only
//! the facets are visited, never the largest cliques. A candidate that is adjacent to all the other common
//! neighbours is a pivot: taking it lowers k by one and changes nothing else, so binomials count those facets.

use hassedb_graph::{Monitor, Pulse, SimpleGraph};

use crate::count::Binomials;
use crate::orientation::Orientation;
use crate::{Error, Result, bits};

/// The size of one clique graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CliqueGraphSize {
    /// Its nodes.
    pub cliques: u128,
    /// Its edges: the pairs of cliques that share a facet.
    pub edges: u128,
}

/// The clique graphs of each size from 2 to `max_size`; the list ends early where no more can exist.
pub fn clique_graph_sizes(
    graph: &SimpleGraph,
    max_size: usize,
    monitor: &Monitor,
) -> Result<Vec<CliqueGraphSize>> {
    let orientation = Orientation::new(graph);
    let degeneracy = orientation.degeneracy();
    let max_size = max_size.min(degeneracy + 1);
    let mut counter = FacetCounter {
        width: 0,
        matrix: Vec::new(),
        binomials: Binomials::new(degeneracy, max_size),
        sizes: vec![CliqueGraphSize::default(); max_size.saturating_sub(1)],
        pulse: Pulse::new(monitor),
    };
    let mut stack = Vec::new();
    for (root, successors) in orientation.roots() {
        counter.load(graph, root, successors, &mut stack)?;
        counter.branch(1, 0, &mut stack)?;
    }
    let finish = |(size, sums): (u128, CliqueGraphSize)| match sums.cliques.max(sums.edges) {
        u128::MAX => Err(Error::Overflow),
        _ => Ok(CliqueGraphSize { cliques: sums.cliques / size, ..sums }),
    };
    (2..).zip(counter.sizes).map(finish).collect()
}

/// Sets are of positions among all the root's neighbours.
struct FacetCounter<'m> {
    width: usize,
    /// The neighbours of each neighbour of the root; only the rows of its successors are current.
    matrix: Vec<Vec<u64>>,
    binomials: Binomials,
    /// By size of facet, from 1. Until the end, `cliques` counts each clique once for each facet.
    sizes: Vec<CliqueGraphSize>,
    pulse: Pulse<'m>,
}

impl FacetCounter<'_> {
    fn load(
        &mut self,
        graph: &SimpleGraph,
        root: u32,
        successors: &[u32],
        stack: &mut Vec<u64>,
    ) -> Result<()> {
        let neighbors = graph.neighbors(root);
        self.pulse.step(neighbors.len() * successors.len())?;
        self.width = neighbors.len().div_ceil(64);
        self.matrix.resize(self.matrix.len().max(neighbors.len()), Vec::new());
        stack.clear();
        stack.resize(2 * self.width * (self.sizes.len() + 2), 0);
        bits::fill(&mut stack[self.width..2 * self.width], neighbors.len());
        for &successor in successors {
            let position = neighbors.partition_point(|&neighbor| neighbor < successor);
            bits::insert(stack, position);
            let row = &mut self.matrix[position];
            row.clear();
            row.resize(self.width, 0);
            graph.neighbors_among(successor, neighbors, |other| bits::insert(row, other));
        }
        Ok(())
    }

    /// Tallies the facets of the held nodes, any of the pivots, and any of the candidates. The stack starts
    /// with the candidates, then the held nodes' common neighbours, the pivots left out.
    fn branch(&mut self, held: usize, mut pivots: usize, stack: &mut [u64]) -> Result<()> {
        let (candidates, rest) = stack.split_at_mut(self.width);
        let (common, deeper) = rest.split_at_mut(self.width);
        let mut size = bits::count(common);
        self.pulse.step(size + 1)?;
        if held + 1 < self.sizes.len() {
            for index in 0..self.width {
                for node in bits::in_word(index, candidates[index]) {
                    if bits::count_both(common, &self.matrix[node]) + 1 == size {
                        bits::remove(candidates, node);
                        bits::remove(common, node);
                        pivots += 1;
                        size -= 1;
                    }
                }
            }
        }
        self.tally(held, pivots, size);

        for index in 0..if held < self.sizes.len() { self.width } else { 0 } {
            for node in bits::in_word(index, candidates[index]) {
                let row = &self.matrix[node];
                if held + 1 == self.sizes.len() {
                    self.tally(held + 1, pivots, bits::count_both(common, row));
                } else {
                    bits::remove(candidates, node);
                    bits::intersect(deeper, candidates, row);
                    bits::intersect(&mut deeper[self.width..], common, row);
                    self.branch(held + 1, pivots, deeper)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn tally(&mut self, held: usize, pivots: usize, others: usize) {
        let facets = self.sizes.iter_mut().skip(held - 1).zip(self.binomials.row(pivots));
        for (taken, (sums, ways)) in facets.enumerate() {
            let common = (others + pivots - taken) as u64;
            let pairs = common * common.saturating_sub(1) / 2;
            sums.cliques = sums.cliques.saturating_add(ways.saturating_mul(common.into()));
            sums.edges = sums.edges.saturating_add(ways.saturating_mul(pairs.into()));
        }
    }
}
