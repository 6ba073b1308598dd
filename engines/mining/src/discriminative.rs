//! The patterns whose presence tells most about the class, by Pearson's chi-squared.
//!
//! The statistic is convex in the supports by class, and these only fall as a pattern grows. So no larger pattern scores
//! more than the best corner of the box below them (Morishita and Sese, *Traversing itemset lattices with statistical
//! metric pruning*).

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hassedb_graph::{Graph, Monitor, Result};

use crate::Graphs;
use crate::code::Code;
use crate::corpus::Corpus;
use crate::search::{Goal, Problem, Search};

/// The corners of the box are tried for up to so many classes.
const FEW_CLASSES: usize = 6;
/// The best patterns of these sizes are found first, since they prune the search for larger ones.
const TRIAL_SIZES: [usize; 4] = [2, 5, 10, 20];

/// A pattern that sets classes apart.
#[derive(Clone, Debug)]
pub struct Scored {
    /// The pattern.
    pub pattern: Graph,
    /// The number of graphs that contain it.
    pub support: usize,
    /// The chi-squared of the table of classes against presence, to 13 digits.
    pub score: f64,
    /// The first of the classes of which the greatest share contains it.
    pub class: usize,
}

/// The best first: the bits of the score, which sort as it does, then the edges.
type Rank = (Reverse<u64>, usize);

struct Best<'a> {
    classes: &'a [u32],
    sizes: Vec<u64>,
    k: usize,
    /// Each with its supports by class.
    patterns: Mutex<BTreeMap<(Rank, Code), Vec<u64>>>,
}

impl Best<'_> {
    fn patterns(&self) -> MutexGuard<'_, BTreeMap<(Rank, Code), Vec<u64>>> {
        self.patterns.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn supports(&self, graphs: &[u32]) -> Vec<u64> {
        let mut supports = vec![0; self.sizes.len()];
        graphs.iter().for_each(|&graph| supports[self.classes[graph as usize] as usize] += 1);
        supports
    }

    fn chi_squared(&self, supports: impl Iterator<Item = u64> + Clone) -> f64 {
        let (all, support) = (self.classes.len() as u64, supports.clone().sum::<u64>());
        if support == 0 || support == all {
            return 0.0;
        }
        let term = |(found, &size): (u64, &u64)| {
            ((found * all).abs_diff(support * size) as f64).powi(2) / size as f64
        };
        supports.zip(&self.sizes).map(term).sum::<f64>() / (support * (all - support)) as f64
    }

    /// The most that a pattern can score whose supports are at most these.
    fn bound(&self, supports: &[u64]) -> f64 {
        if supports.len() > FEW_CLASSES {
            let class = self.most_enriched(supports);
            return (self.classes.len() as u64 * supports[class]) as f64 / self.sizes[class] as f64;
        }
        let corner = |kept: u64| {
            self.chi_squared((0..supports.len()).map(|class| supports[class] * (kept >> class & 1)))
        };
        (1..1 << supports.len()).map(corner).fold(0.0, f64::max)
    }

    fn most_enriched(&self, supports: &[u64]) -> usize {
        let by_share =
            |&a: &usize, &b: &usize| (supports[b] * self.sizes[a]).cmp(&(supports[a] * self.sizes[b]));
        (0..supports.len()).min_by(by_share).unwrap_or(0)
    }

    /// Whether a pattern of this rank may be among the best.
    fn admits(&self, rank: Rank) -> bool {
        let patterns = self.patterns();
        patterns.len() < self.k || patterns.last_key_value().is_some_and(|((last, _), _)| rank <= *last)
    }
}

/// Scores are rounded, so that those that are equal on paper are equal.
fn rank(score: f64, edges: usize) -> Rank {
    let scale = 10f64.powf(12.0 - score.log10().floor());
    let rounded = if score > 0.0 { (score * scale).round() / scale } else { 0.0 };
    (Reverse(rounded.to_bits()), edges)
}

impl Goal for Best<'_> {
    fn is_viable(&self, edges: usize, graphs: &[u32]) -> bool {
        !graphs.is_empty() && self.admits(rank(self.bound(&self.supports(graphs)), edges))
    }

    fn offer(&self, code: &Code, graphs: &[u32]) -> bool {
        let supports = self.supports(graphs);
        let rank = rank(self.chi_squared(supports.iter().copied()), code.steps.len());
        if self.admits(rank) {
            let mut patterns = self.patterns();
            patterns.insert((rank, code.clone()), supports);
            if patterns.len() > self.k {
                patterns.pop_last();
            }
        }
        false
    }
}

/// Exactly the `k` best patterns of at most `max_edges` edges, best first, and smaller ones first among equals.
///
/// `classes` has a number for each graph, and uses every number below its greatest. It runs on the current pool of threads,
/// and advances the monitor for each pattern that it visits.
pub fn discriminative(
    graphs: Graphs,
    classes: &[u32],
    k: usize,
    max_edges: usize,
    monitor: &Monitor,
) -> Result<Vec<Scored>> {
    let mut sizes = vec![0; classes.iter().max().map_or(0, |&last| last as usize + 1)];
    classes.iter().for_each(|&class| sizes[class as usize] += 1);
    let corpus = Corpus::new(graphs, |_| true, monitor)?;
    let mut problem =
        Problem::new(corpus, Best { classes, sizes, k, patterns: Mutex::default() }, 0, monitor);
    for size in TRIAL_SIZES.into_iter().filter(|size| size + size / 2 <= max_edges).chain([max_edges]) {
        problem.max_edges = size;
        let mut search = Search::new(&problem.corpus);
        while search.next_round(&problem)?.is_some() {
            // Each may become a graph, which takes some hundreds of bytes.
            monitor.reserve(1024 * problem.goal.patterns().len())?;
        }
    }

    let scored = |(((Reverse(score), _), code), supports): ((Rank, Code), Vec<u64>)| Scored {
        pattern: problem.corpus.graph(&code),
        support: supports.iter().sum::<u64>() as usize,
        score: f64::from_bits(score),
        class: problem.goal.most_enriched(&supports),
    };
    let best = std::mem::take(&mut *problem.goal.patterns());
    Ok(best.into_iter().map(scored).collect())
}
