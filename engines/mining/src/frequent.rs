//! The patterns that enough graphs contain.

use hassedb_graph::{Graph, Monitor, Result};

use crate::code::Code;
use crate::corpus::Corpus;
use crate::search::{Goal, Problem, Search};
use crate::{Found, Graphs};

/// Which patterns are frequent.
#[derive(Clone, Copy, Debug)]
pub struct FrequentOptions {
    /// The fewest graphs that must contain one. It is at least 1.
    pub min_graphs: usize,
    /// The most edges that one may have.
    pub max_edges: usize,
    /// Whether to leave out a pattern if one with another edge, within `max_edges`, has the same support.
    pub closed: bool,
}

pub(crate) struct MinSupport(usize);

impl Goal for MinSupport {
    #[inline]
    fn is_viable(&self, _: usize, graphs: &[u32]) -> bool {
        graphs.len() >= self.0
    }

    fn min_graphs(&self) -> usize {
        self.0
    }

    fn offer(&self, _: &Code, _: &[u32]) -> bool {
        true
    }
}

/// A search for frequent patterns. They come in an order that does not depend on the number of threads.
pub struct Frequent {
    pub(crate) problem: Problem<MinSupport>,
    search: Search,
}

impl Frequent {
    /// Prepares the graphs. The monitor will be advanced for each pattern that is visited.
    pub fn new(graphs: Graphs, options: FrequentOptions, monitor: &Monitor) -> Result<Self> {
        let goal = MinSupport(options.min_graphs);
        let corpus = Corpus::new(graphs, |graphs| goal.is_viable(1, graphs), monitor)?;
        let problem =
            Problem { closed: options.closed, ..Problem::new(corpus, goal, options.max_edges, monitor) };
        Ok(Self { search: Search::new(&problem.corpus), problem })
    }

    /// Searches for a while on the current pool of threads. Gives the next patterns, or `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Vec<Found>>> {
        self.search.next_round(&self.problem)
    }

    /// A pattern that it found, as a graph.
    pub fn graph(&self, found: &Found) -> Graph {
        self.problem.corpus.graph(&found.code)
    }
}
