//! A batch of graphs and their clique graphs, paired under several filtrations at once, for a network to learn from.
//!
//! The batch is one disjoint union. Its *cells* are its nodes, then its edges, then its cliques of each size, and
//! those of a size are in order of their nodes. Ties go by that order, so a graph is paired alike in any batch.

use hassedb_cliques::{Budget, Lift, Result};
use hassedb_graph::{Interrupted, Monitor, SimpleGraph};

use crate::levels::{Ranked, sorted_cells};
use crate::{CliquePairing, Pairing};

/// The cliques of one size, from 3 up.
#[derive(Clone, Debug)]
pub struct CliqueList {
    size: usize,
    members: Vec<u32>,
    facets: Vec<u32>,
    facet_count: usize,
}

impl CliqueList {
    /// From `size` nodes, in order, and `size` facets for each clique. Facets are numbered below `facet_count`.
    pub fn new(size: usize, members: &[u32], facets: &[u32], facet_count: usize) -> Self {
        let mut cliques: Vec<_> = members.chunks_exact(size).zip(facets.chunks_exact(size)).collect();
        cliques.sort_by_key(|&(members, _)| members);
        let (members, facets): (Vec<_>, Vec<_>) = cliques.into_iter().unzip();
        Self { size, members: members.concat(), facets: facets.concat(), facet_count }
    }

    /// Those of a graph, of each size from 3 to `max_size`.
    pub fn all(graph: &SimpleGraph, max_size: usize, budget: Budget, monitor: &Monitor) -> Result<Vec<Self>> {
        if max_size < 3 {
            return Ok(Vec::new());
        }
        let lift = Lift::new(graph, max_size, budget, monitor)?;
        let list = |size| {
            monitor.check()?;
            let cliques = lift.cliques(size);
            let members: Vec<_> =
                (0..cliques.len() as u32).flat_map(|clique| cliques.members(clique)).collect();
            let facets: Vec<_> = cliques.iter().flatten().copied().collect();
            Ok(Self::new(size, &members, &facets, cliques.facet_count()))
        };
        (3..=max_size).map(list).collect()
    }

    fn facets(&self, clique: u32) -> &[u32] {
        &self.facets[clique as usize * self.size..][..self.size]
    }
}

/// Some graphs with their cliques.
#[derive(Clone, Debug)]
pub struct Batch {
    graph: SimpleGraph,
    cliques: Vec<CliqueList>,
    nodes: Vec<u32>,
    owners: Vec<u32>,
    graph_count: usize,
}

/// The classes that each cell makes. Each table has two rows for each cell, and a column for each filtration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BatchPairing {
    /// The cells whose values are the birth and the death of a class: the cell itself, and the one that ends the
    /// class. For a class that never dies, that is the last to enter in its graph or clique graph. An edge that
    /// closes no cycle makes no class, and has the number of cells in both places.
    pub pairs: Vec<u64>,
    /// How many components that never end, and how many cycles, are born with the cell.
    pub essential: Vec<u64>,
    filtrations: usize,
}

impl BatchPairing {
    #[inline]
    fn set(&mut self, cell: usize, filtration: usize, pair: [usize; 2], essential: [u64; 2]) {
        for row in 0..2 {
            let at = (2 * cell + row) * self.filtrations + filtration;
            self.pairs[at] = pair[row] as u64;
            self.essential[at] = essential[row];
        }
    }
}

impl Batch {
    /// `owners` numbers the graph of each node, from 0. The cliques are of consecutive sizes from 3.
    pub fn new(graph: SimpleGraph, owners: Vec<u32>, cliques: Vec<CliqueList>) -> Self {
        let graph_count = owners.iter().max().map_or(0, |&last| last as usize + 1);
        Self { nodes: (0..graph.node_count() as u32).collect(), graph, cliques, owners, graph_count }
    }

    /// The graph of each node.
    pub fn owners(&self) -> &[u32] {
        &self.owners
    }

    /// The number of graphs.
    pub fn graph_count(&self) -> usize {
        self.graph_count
    }

    /// The size of the largest cells.
    pub fn max_size(&self) -> usize {
        self.cliques.len() + 2
    }

    /// The nodes of each cell of a size.
    pub fn cells(&self, size: usize) -> std::slice::ChunksExact<'_, u32> {
        let members = match size {
            1 => &self.nodes[..],
            2 => self.graph.edges().as_flattened(),
            _ => &self.cliques[size - 3].members,
        };
        members.chunks_exact(size)
    }

    /// The number of cells of all sizes.
    pub fn cell_count(&self) -> usize {
        (1..=self.max_size()).map(|size| self.cells(size).len()).sum()
    }

    /// Pairs the cells, given a row of `filtrations` rising values for each. No edge's is below its ends'.
    pub fn pair<T: Ranked>(
        &self,
        values: &[T],
        filtrations: usize,
        monitor: &Monitor,
    ) -> Result<BatchPairing, Interrupted> {
        let pairs = vec![self.cell_count() as u64; 2 * values.len()];
        let mut pairing = BatchPairing { essential: vec![0; pairs.len()], pairs, filtrations };
        let cells = (1..=self.max_size()).flat_map(|size| self.cells(size));
        let owners: Vec<_> = cells.map(|nodes| self.owners[nodes[0] as usize]).collect();
        for filtration in 0..filtrations {
            monitor.check()?;
            let values: Vec<_> = values.chunks_exact(filtrations).map(|row| row[filtration]).collect();
            let mut column = Column { values: &values, owners: &owners, filtration, pairing: &mut pairing };
            let mut start = column.pair_graph(self);
            for cliques in &self.cliques {
                start = column.pair_cliques(self, cliques, start, monitor)?;
            }
        }
        Ok(pairing)
    }
}

/// One filtration of a batch: the value and the graph of each cell.
struct Column<'a, T> {
    values: &'a [T],
    owners: &'a [u32],
    filtration: usize,
    pairing: &'a mut BatchPairing,
}

impl<T: Ranked> Column<'_, T> {
    /// Pairs the nodes and the edges, and gives the cell after them.
    fn pair_graph(&mut self, batch: &Batch) -> usize {
        let nodes = batch.graph.node_count();
        let end = nodes + batch.graph.edges().len();
        let order = sorted_cells(&T::ranks(&self.values[nodes..end]));
        let found = Pairing::sweep(&batch.graph, &T::ranks(&self.values[..nodes]), &order);
        let last = self.last_cells(batch, 0..end);
        for (maker, ender) in found.merges {
            self.pairing.set(
                maker as usize,
                self.filtration,
                [maker as usize, nodes + ender as usize],
                [0, 0],
            );
        }
        let components = found.components.iter().map(|&node| (node as usize, [1, 0]));
        let cycles = found.cycles.iter().map(|&edge| (nodes + edge as usize, [0, 1]));
        for (maker, essential) in components.chain(cycles) {
            self.pairing.set(maker, self.filtration, [maker, last[self.owners[maker] as usize]], essential);
        }
        end
    }

    /// Pairs the cliques that are the cells from `start`, and gives the cell after them.
    fn pair_cliques(
        &mut self,
        batch: &Batch,
        cliques: &CliqueList,
        start: usize,
        monitor: &Monitor,
    ) -> Result<usize, Interrupted> {
        let end = start + batch.cells(cliques.size).len();
        let ranks = T::ranks(&self.values[start..end]);
        let found =
            CliquePairing::of_ranks(cliques.facet_count, |clique| cliques.facets(clique), &ranks, monitor)?;
        let last = self.last_cells(batch, start..end);
        for ((maker, ender), cycles) in (start..end).zip(found.deaths).zip(found.cycles) {
            let death = ender.map_or(last[self.owners[maker] as usize], |ender| start + ender as usize);
            self.pairing.set(maker, self.filtration, [maker, death], [ender.is_none().into(), cycles]);
        }
        Ok(end)
    }

    /// For each graph that has any of some cells, the one with the highest value.
    fn last_cells(&self, batch: &Batch, cells: std::ops::Range<usize>) -> Vec<usize> {
        let mut last = vec![usize::MAX; batch.graph_count];
        for cell in cells {
            let last = &mut last[self.owners[cell] as usize];
            if self.values.get(*last).is_none_or(|&highest| self.values[cell] >= highest) {
                *last = cell;
            }
        }
        last
    }
}
