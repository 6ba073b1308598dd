//! Edge collapse of a dense flag filtration (Glisse and Pritam's backward algorithm).
//!
//! An edge is *dominated* while one common neighbour of its ends is adjacent to all the others. Its entry can
//! be put off until that ends, or for ever, and the diagram stays the same; so do cycles stay representatives.
//! On a matrix of levels each edge costs a few passes over a row. A sparse graph gains nothing by this.

use std::borrow::Cow;

use hassedb_cliques::Budget;
use hassedb_graph::{Interrupted, Pulse, SimpleGraph};

use super::dense::is_dense;
use crate::Filtration;
use crate::levels::entry_order;

/// Levels are signed here, since every processor compares those several at a time.
const ABSENT: i32 = i32::MAX;
/// So many cells are scanned in the time that a clique takes.
const CELLS_PER_CLIQUE: u64 = 400;
/// A pass is given up once it has left in place so many more edges than it has moved.
const PATIENCE: usize = 4096;

/// A graph and filtration with the same flag diagram: smaller ones, if the graph is dense and collapses.
pub(super) fn collapse<'a>(
    graph: &'a SimpleGraph,
    filtration: &'a Filtration,
    budget: Budget,
    pulse: &mut Pulse<'_>,
) -> Result<(Cow<'a, SimpleGraph>, Cow<'a, Filtration>), Interrupted> {
    let (mut graph, mut filtration) = (Cow::Borrowed(graph), Cow::Borrowed(filtration));
    while is_worth_a_pass(&graph, budget) {
        let (smaller, later) = pass(&graph, &filtration, pulse)?;
        if 10 * smaller.edges().len() > 9 * graph.edges().len() {
            break;
        }
        (graph, filtration) = (Cow::Owned(smaller), Cow::Owned(later));
    }
    Ok((graph, filtration))
}

fn is_worth_a_pass(graph: &SimpleGraph, budget: Budget) -> bool {
    let (nodes, edges) = (graph.node_count() as u64, graph.edges().len() as u64);
    is_dense(graph) && nodes * edges <= budget.0.saturating_mul(CELLS_PER_CLIQUE)
}

/// Puts off each edge as far as it can be, the last first.
pub(crate) fn pass(
    graph: &SimpleGraph,
    filtration: &Filtration,
    pulse: &mut Pulse<'_>,
) -> Result<(SimpleGraph, Filtration), Interrupted> {
    let mut matrix = Matrix::new(graph, filtration);
    let mut patience = PATIENCE;
    let cone = matrix.cone_level();
    for &edge in entry_order(&filtration.edges, filtration.scale()).iter().rev() {
        let ends = graph.edges()[edge as usize];
        let level = filtration.edges[edge as usize] as i32;
        let later = if level > cone { ABSENT } else { matrix.put_off(ends, level, pulse)? };
        matrix.set(ends, later);
        patience = if later == level { patience - 1 } else { patience + 1 };
        if patience == 0 {
            break;
        }
    }
    let levels = graph.edges().iter().map(|&[a, b]| ([a, b], matrix.row(a as usize)[b as usize]));
    let (edges, levels) =
        levels.filter(|&(_, level)| level != ABSENT).map(|(ends, level)| (ends, level as u32)).unzip();
    Ok((SimpleGraph::from_edges(graph.node_count(), edges), filtration.with_edges(levels)))
}

struct Matrix {
    size: usize,
    /// The level of the edge between each two nodes, and 0 on the diagonal.
    levels: Vec<i32>,
    /// The level at which each node becomes a common neighbour of the current edge's ends.
    joins: Vec<i32>,
    /// The nodes that have, by the current level.
    link: Vec<usize>,
    /// The node that dominated last, and is likely to again.
    apex: usize,
}

impl Matrix {
    fn new(graph: &SimpleGraph, filtration: &Filtration) -> Self {
        let size = graph.node_count();
        let mut matrix =
            Self { size, levels: vec![ABSENT; size * size], joins: Vec::new(), link: Vec::new(), apex: 0 };
        (0..size as u32).for_each(|node| matrix.set([node, node], 0));
        graph
            .edges()
            .iter()
            .zip(&filtration.edges)
            .for_each(|(&ends, &level)| matrix.set(ends, level as i32));
        matrix
    }

    fn set(&mut self, [a, b]: [u32; 2], level: i32) {
        self.levels[a as usize * self.size + b as usize] = level;
        self.levels[b as usize * self.size + a as usize] = level;
    }

    fn row(&self, node: usize) -> &[i32] {
        &self.levels[node * self.size..][..self.size]
    }

    /// The first level at which some node is adjacent to all the others: it dominates every later edge.
    fn cone_level(&self) -> i32 {
        (0..self.size).map(|node| self.row(node).iter().copied().fold(0, i32::max)).fold(ABSENT, i32::min)
    }

    /// The first level, from `level` on, at which an edge is not dominated.
    fn put_off(
        &mut self,
        [a, b]: [u32; 2],
        mut level: i32,
        pulse: &mut Pulse<'_>,
    ) -> Result<i32, Interrupted> {
        let mut joins = std::mem::take(&mut self.joins);
        joins.clear();
        joins.extend(self.row(a as usize).iter().zip(self.row(b as usize)).map(|(&a, &b)| a.max(b)));
        (joins[a as usize], joins[b as usize]) = (ABSENT, ABSENT);
        self.joins = joins;

        while level != ABSENT {
            pulse.step(self.size)?;
            let mut until = if self.joins[self.apex] <= level { self.dominated_until(level) } else { level };
            if until == level && self.find_apex(level) {
                until = self.dominated_until(level);
            }
            if until == level {
                break;
            }
            level = until;
        }
        Ok(level)
    }

    /// The first level, from `level` on, at which the apex misses a common neighbour.
    fn dominated_until(&self, level: i32) -> i32 {
        let missed = |(&joins, &reached): (&i32, &i32)| {
            if reached > joins.max(level) { joins.max(level) } else { ABSENT }
        };
        self.joins.iter().zip(self.row(self.apex)).map(missed).fold(ABSENT, i32::min)
    }

    /// Looks for a common neighbour that is adjacent to all the others at a level.
    fn find_apex(&mut self, level: i32) -> bool {
        self.link.resize(self.size, 0);
        let mut count = 0;
        for (node, &joins) in self.joins.iter().enumerate() {
            self.link[count] = node;
            count += usize::from(joins <= level);
        }
        // A node that one candidate misses is far out, so it rules out many others too.
        let mut candidates = count;
        while let Some(&candidate) = self.link[..candidates].last() {
            let missed = self.link[..count].iter().find(|&&node| self.row(candidate)[node] > level);
            let Some(&missed) = missed else {
                self.apex = candidate;
                return true;
            };
            let row = &self.levels[missed * self.size..][..self.size];
            let mut kept = 0;
            for at in 0..candidates {
                let stays = row[self.link[at]] <= level;
                self.link.swap(kept, at);
                kept += usize::from(stays);
            }
            candidates = kept;
        }
        false
    }
}
