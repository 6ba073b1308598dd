//! Refuses a blow-up before it starts.
//!
//! A bound from the degeneracy order passes most graphs at once. For the rest, random descents of the
//! search tree estimate its size (Knuth's estimator), and a close call is settled by an exact count.

use hassedb_graph::{Monitor, Pulse, SimpleGraph};

use crate::orientation::Orientation;
use crate::{Error, Result, count};

const DESCENTS: u32 = 4096;
/// An estimate up to this many times the limit is a close call.
const MARGIN: f64 = 4.0;
/// So many cliques are quick to count exactly.
const FEW: f64 = 1e7;

/// The most cliques, or edges of a derived graph, that one graph may give rise to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget(pub u64);

impl Default for Budget {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Budget {
    /// About 2 GiB of cliques of five nodes, with their persistence.
    pub const DEFAULT: Self = Self(50_000_000);

    /// Cliques are numbered in 32 bits, whatever the budget says.
    fn limit(self) -> u64 {
        self.0.min(u64::from(u32::MAX / 2))
    }

    /// Fails if so many of `what` are too many.
    pub fn admit(self, estimate: f64, what: impl FnOnce() -> String) -> Result<()> {
        let limit = self.limit();
        if estimate > limit as f64 {
            Err(Error::OverBudget { what: what(), estimate, limit })
        } else {
            Ok(())
        }
    }

    /// Fails if a graph has too many cliques of 3 to `max_size` nodes.
    pub fn admit_cliques(self, graph: &SimpleGraph, max_size: usize, monitor: &Monitor) -> Result<()> {
        // So many edges hold at most (2m)^(k/2) / k! cliques of k nodes.
        let root = (2.0 * graph.edges().len() as f64).sqrt();
        let bounds = (3..=max_size).scan(root * root / 2.0, |bound, size| {
            *bound *= root / size as f64;
            Some(*bound)
        });
        if bounds.sum::<f64>() <= self.limit() as f64 {
            return Ok(());
        }
        self.admit_oriented(graph, &Orientation::new(graph), max_size, monitor)
    }

    pub(crate) fn admit_oriented(
        self,
        graph: &SimpleGraph,
        orientation: &Orientation,
        max_size: usize,
        monitor: &Monitor,
    ) -> Result<()> {
        if self.covers(orientation, max_size) {
            return Ok(());
        }
        let mut total = estimate(graph, orientation, max_size, monitor)?;
        if total <= FEW.max(MARGIN * self.limit() as f64) {
            let counts = count::count(graph, orientation, max_size, monitor)?;
            total = counts.iter().skip(3).map(|&count| count as f64).sum();
        }
        self.admit(total, || match max_size {
            3 => "triangles".to_owned(),
            _ => format!("cliques of 3 to {max_size} nodes"),
        })
    }

    /// Whether it would be enough even if each node's successors were all adjacent.
    fn covers(self, orientation: &Orientation, max_size: usize) -> bool {
        let mut bound = 0.0;
        for degree in orientation.roots().map(|(_, successors)| successors.len()) {
            let mut ways = degree as f64;
            for chosen in 2..max_size.min(degree + 1) {
                ways *= (degree + 1 - chosen) as f64 / chosen as f64;
                bound += ways;
            }
        }
        bound <= self.limit() as f64
    }
}

/// An unbiased estimate of the number of cliques of 3 to `max_size` nodes.
fn estimate(
    graph: &SimpleGraph,
    orientation: &Orientation,
    max_size: usize,
    monitor: &Monitor,
) -> Result<f64> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut pulse = Pulse::new(monitor);
    // A descent starts at a root in proportion to its pairs of successors, since dense roots hold the cliques.
    let pairs = |successors: &[u32]| (successors.len() * successors.len().saturating_sub(1)) as f64;
    let stride =
        orientation.roots().map(|(_, successors)| pairs(successors)).sum::<f64>() / f64::from(DESCENTS);
    let (mut total, mut owed) = (0.0, 0.5);
    let (mut candidates, mut kept) = (Vec::new(), Vec::new());
    for (_, successors) in orientation.roots() {
        owed += pairs(successors) / stride;
        while owed >= 1.0 {
            owed -= 1.0;
            successors.clone_into(&mut candidates);
            // The descent takes nodes in any order, so the weight shares a clique among its orders.
            let mut weight = stride / pairs(successors) * candidates.len() as f64;
            for chosen in 2..max_size {
                let Some(&node) = random.choice(&candidates) else { break };
                pulse.step(candidates.len())?;
                kept.clear();
                graph.neighbors_among(node, &candidates, |position| kept.push(candidates[position]));
                std::mem::swap(&mut candidates, &mut kept);
                weight *= candidates.len() as f64 / chosen as f64;
                total += weight;
            }
        }
    }
    Ok(total.min(f64::MAX))
}
