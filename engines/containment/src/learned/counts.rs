//! What message passing cannot see for itself: the paths, cycles and cliques at each node.

use hassedb_cliques::{Budget, for_each_clique};
use hassedb_graph::{Interrupted, Monitor, Pulse, SimpleGraph};

use super::{Side, Subject, magnitude};

/// The edges of the longest path that is counted. The longest cycle has one more.
const LONGEST: usize = 7;
/// The counts of a node: paths from it of 1 to 7 edges, cycles through it of 3 to 8, and cliques of 4.
const KINDS: usize = 2 * LONGEST;
const TRIANGLES: usize = LONGEST;
const TETRAHEDRA: usize = KINDS - 1;
/// Each kind is counted in the whole graph, and then among the nodes of one label.
pub const COUNTS: usize = 2 * KINDS;

/// The steps allowed to one search from one node, and the cliques allowed for each edge of a graph.
const STEPS: usize = 600;
const CLIQUES_PER_EDGE: u64 = 64;
const UNKNOWN: u32 = u32::MAX;

impl Subject<'_> {
    /// The magnitude of each count of each node. One that is too dear to find errs to the safe side.
    pub fn counts(&self, monitor: &Monitor) -> Result<Vec<[u8; COUNTS]>, Interrupted> {
        let whole = local_counts(&self.simple(), self.side, monitor)?;
        let monochrome = local_counts(&self.monochrome(), self.side, monitor)?;
        let both = |kinds: [[u8; KINDS]; 2]| std::array::from_fn(|count| kinds.as_flattened()[count]);
        Ok(whole.into_iter().zip(monochrome).map(|kinds| both(kinds.into())).collect())
    }
}

fn local_counts(graph: &SimpleGraph, side: Side, monitor: &Monitor) -> Result<Vec<[u8; KINDS]>, Interrupted> {
    let mut search =
        PathSearch { graph, on_path: vec![false; graph.node_count()], steps: 0, counts: [0; KINDS] };
    let mut counts = Vec::with_capacity(graph.node_count());
    let mut pulse = Pulse::new(monitor);
    for node in 0..graph.node_count() as u32 {
        pulse.step(STEPS)?;
        counts.push(search.count_from(node));
    }
    if counts.iter().all(|counts| counts[TRIANGLES] == 0) {
        counts.iter_mut().for_each(|counts| counts[TETRAHEDRA] = 0);
    } else {
        for (size, column) in [(3, TRIANGLES), (4, TETRAHEDRA)] {
            let budget = Budget(CLIQUES_PER_EDGE * graph.edges().len() as u64);
            match budget.admit_cliques(graph, size, monitor) {
                Ok(()) => counts
                    .iter_mut()
                    .zip(cliques_at(graph, size, monitor)?)
                    .for_each(|(to, n)| to[column] = n),
                Err(hassedb_cliques::Error::Interrupted(cause)) => return Err(cause),
                Err(_) => break,
            }
        }
    }
    let bounded = |count| if count == UNKNOWN && side == Side::Pattern { 0 } else { magnitude(count) };
    Ok(counts.into_iter().map(|counts| counts.map(bounded)).collect())
}

/// For each node, the cliques of one size that it is in.
pub(super) fn cliques_at(
    graph: &SimpleGraph,
    size: usize,
    monitor: &Monitor,
) -> Result<Vec<u32>, Interrupted> {
    let mut counts = vec![0_u32; graph.node_count()];
    for_each_clique(graph, size, monitor, |clique| {
        clique.iter().for_each(|&node| counts[node as usize] = counts[node as usize].saturating_add(1));
        Ok::<_, Interrupted>(())
    })?;
    Ok(counts)
}

struct PathSearch<'a> {
    graph: &'a SimpleGraph,
    on_path: Vec<bool>,
    steps: usize,
    counts: [u32; KINDS],
}

impl PathSearch<'_> {
    /// Counts as far as the steps allow: to the full length, or else to a shorter one.
    fn count_from(&mut self, root: u32) -> [u32; KINDS] {
        let mut known = [UNKNOWN; KINDS];
        known[0] = self.graph.degrees()[root as usize];
        for longest in [LONGEST, 4, 2] {
            (self.steps, self.counts) = (0, [0; KINDS]);
            if self.extend(root, root, 0, longest) {
                known[..longest].copy_from_slice(&self.counts[..longest]);
                // Each cycle was found in both directions.
                (TRIANGLES..TRIANGLES + longest - 1).for_each(|cycle| known[cycle] = self.counts[cycle] / 2);
                break;
            }
        }
        known
    }

    /// Goes on from a path of `length` edges that has come to `node`. False if the steps ran out.
    fn extend(&mut self, root: u32, node: u32, length: usize, longest: usize) -> bool {
        let neighbors = self.graph.neighbors(node);
        self.steps += neighbors.len();
        self.on_path[node as usize] = true;
        let finished = self.steps <= STEPS
            && neighbors.iter().all(|&next| {
                if next == root && length >= 2 {
                    self.counts[TRIANGLES + length - 2] += 1;
                }
                self.on_path[next as usize] || length == longest || {
                    self.counts[length] += 1;
                    self.extend(root, next, length + 1, longest)
                }
            });
        self.on_path[node as usize] = false;
        finished
    }
}
