//! The distribution of a graph's anonymous walks, from a start chosen uniformly among the nodes that can begin one.
//!
//! The graph must be undirected. An isolated node can begin only a lazy walk, which then stays there.

use fastrand::Rng;
use hassedb_graph::{Arcs, Interrupted, Monitor, Pulse};

use crate::patterns::Prefix;
use crate::{Error, MAX_LENGTH, Patterns, Result, Walker};

/// What one walk counts as for a [`Pulse`].
const WALK_STEPS: usize = 16;

/// The walks that bring a sample within `epsilon` of the distribution, in the sum of absolute differences, with a
/// chance of at least 1 - `delta`: 2 (ln(2^n - 2) - ln δ) / ε² for n patterns.
pub fn sample_size(patterns: &Patterns, epsilon: f64, delta: f64) -> f64 {
    let count = patterns.count() as f64;
    let subsets = count * std::f64::consts::LN_2 + (-(1.0 - count).exp2()).ln_1p();
    (2.0 * (subsets - delta.ln()) / (epsilon * epsilon)).ceil().max(1.0)
}

fn starts(walker: &Walker, patterns: &Patterns) -> Vec<u32> {
    if patterns.is_lazy() { (0..walker.arcs().node_count() as u32).collect() } else { walker.starts() }
}

/// The share of each pattern among `samples` random walks.
pub fn sampled_distribution(
    walker: &Walker,
    patterns: &Patterns,
    samples: u64,
    seed: u64,
    monitor: &Monitor,
) -> Result<Vec<f64>, Interrupted> {
    let starts = starts(walker, patterns);
    let mut rng = Rng::with_seed(seed);
    let mut counts = vec![0.0; patterns.count()];
    let mut pulse = Pulse::new(monitor);
    for _ in 0..if starts.is_empty() { 0 } else { samples } {
        pulse.step(WALK_STEPS)?;
        counts[draw(walker, patterns, starts[rng.u32(..starts.len() as u32) as usize], &mut rng)] += 1.0;
    }
    Ok(counts.into_iter().map(|count| count / samples as f64).collect())
}

/// The number of the pattern of one random walk.
#[inline]
pub(crate) fn draw(walker: &Walker, patterns: &Patterns, start: u32, rng: &mut Rng) -> usize {
    let mut prefix = patterns.start();
    let mut visited = [start; MAX_LENGTH + 1];
    let mut node = start;
    while prefix.steps_left > 0 {
        if !(patterns.is_lazy() && rng.bool()) {
            node = walker.step(node, rng).unwrap_or(node);
        }
        prefix = patterns.after(prefix, rank_of(node, &mut visited, prefix.seen));
    }
    prefix.number
}

/// The rank of a node among the first `seen` that were visited, to which it is added if it is new.
#[inline]
fn rank_of(node: u32, visited: &mut [u32; MAX_LENGTH + 1], seen: usize) -> usize {
    visited[seen] = node;
    // Without a branch on where it is found, which no processor could foresee.
    (0..=MAX_LENGTH)
        .fold(0_u32, |hits, rank| hits | u32::from(visited[rank] == node) << rank)
        .trailing_zeros() as usize
}

/// The probability of each pattern. All walks short of their last step are followed, if they are within `max_walks`.
pub fn exact_distribution(
    walker: &Walker,
    patterns: &Patterns,
    max_walks: f64,
    monitor: &Monitor,
) -> Result<Vec<f64>> {
    let arcs = walker.arcs();
    let starts = starts(walker, patterns);
    let count = count_walks(arcs, patterns.start().steps_left.saturating_sub(1), patterns.is_lazy());
    if count > max_walks {
        return Err(Error::TooManyWalks { count, limit: max_walks });
    }
    let degrees = (0..arcs.node_count() as u32).map(|node| arcs.degree(node)).collect();
    let visited = [0; MAX_LENGTH + 1];
    let sums = vec![0.0; patterns.count()];
    let mut search = WalkEnumerator { arcs, degrees, patterns, visited, sums, pulse: Pulse::new(monitor) };
    for &start in &starts {
        search.visited[0] = start;
        search.follow(patterns.start(), 1.0)?;
    }
    Ok(search.sums.into_iter().map(|sum| sum / starts.len().max(1) as f64).collect())
}

fn count_walks(arcs: &Arcs, length: usize, lazy: bool) -> f64 {
    let mut counts = vec![1.0; arcs.node_count()];
    for _ in 0..length {
        let onward = |node: u32| {
            arcs.neighbors(node).iter().chain(lazy.then_some(&node)).map(|&next| counts[next as usize]).sum()
        };
        counts = (0..arcs.node_count() as u32).map(onward).collect();
    }
    counts.iter().sum()
}

struct WalkEnumerator<'a> {
    arcs: &'a Arcs,
    degrees: Vec<f64>,
    patterns: &'a Patterns,
    visited: [u32; MAX_LENGTH + 1],
    sums: Vec<f64>,
    pulse: Pulse<'a>,
}

impl WalkEnumerator<'_> {
    fn follow(&mut self, prefix: Prefix, chance: f64) -> Result<(), Interrupted> {
        if prefix.steps_left == 0 {
            self.sums[prefix.number] += chance;
            return Ok(());
        }
        let arcs = self.arcs;
        let node = self.visited[prefix.at];
        let mut moving = chance;
        if self.patterns.is_lazy() {
            moving = if arcs.span(node).is_empty() { 0.0 } else { chance / 2.0 };
            self.follow(self.patterns.after(prefix, prefix.at), chance - moving)?;
        }
        if prefix.steps_left == 1 {
            return self.finish(prefix, moving);
        }
        for (next, weight) in arcs.row(node) {
            let rank = rank_of(next, &mut self.visited, prefix.seen);
            self.follow(self.patterns.after(prefix, rank), moving * (weight / self.degrees[node as usize]))?;
        }
        Ok(())
    }

    /// The last step goes to one of the few nodes seen, or else to a new one, and it does not matter which.
    fn finish(&mut self, prefix: Prefix, chance: f64) -> Result<(), Interrupted> {
        let node = self.visited[prefix.at];
        let neighbors = self.arcs.neighbors(node);
        let degree = self.degrees[node as usize];
        let mut unseen = neighbors.len();
        let mut unseen_weight = degree;
        for (rank, seen) in self.visited[..prefix.seen].iter().enumerate() {
            if let Ok(position) = neighbors.binary_search(seen) {
                let weight =
                    self.arcs.weights().map_or(1.0, |all| all[self.arcs.span(node).start + position]);
                self.sums[self.patterns.after(prefix, rank).number] += chance * (weight / degree);
                unseen -= 1;
                unseen_weight -= weight;
            }
        }
        if unseen > 0 {
            self.sums[self.patterns.after(prefix, prefix.seen).number] +=
                chance * (unseen_weight.max(0.0) / degree);
        }
        self.pulse.step(WALK_STEPS)
    }
}
