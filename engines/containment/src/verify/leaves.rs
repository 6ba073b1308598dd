//! Counts the images of a pattern's leaves once its core is placed, with twins taken as interchangeable.
//!
//! Host nodes that only one set of twins can take are counted by a binomial coefficient. Those that several
//! can take are assigned one at a time, by dynamic programming over how many of each set are served.

use std::mem::take;

use hassedb_graph::NodeId;

use super::{Flow, Run};
use crate::plan::leaves::{Leaves, Twins, states};

#[derive(Default)]
pub(super) struct Buffers {
    /// The images of the core, sorted.
    used: Vec<NodeId>,
    /// Each a host node, and the position in its group of a set of twins that can take it.
    candidates: Vec<(NodeId, usize)>,
    /// By set of twins, the host nodes that only it can take.
    private: Vec<usize>,
    /// By state: a number in mixed radix, whose digits are how many of each set of twins are served.
    ways: Vec<u128>,
}

impl Run<'_, '_> {
    pub(super) fn count_leaves(&mut self, leaves: &Leaves) -> Flow<u128> {
        let mut buffers = take(&mut self.work.leaves);
        buffers.used.clear();
        buffers.used.extend(&self.work.images[..self.plan.core]);
        buffers.used.sort_unstable();
        let mut count = 1u128;
        for group in &leaves.groups {
            buffers.candidates.clear();
            for (position, Twins(nodes)) in group.iter().enumerate() {
                self.collect_candidates(nodes[0], position, &mut buffers)?;
            }
            count = count.saturating_mul(match &group[..] {
                [Twins(nodes)] => binomial(buffers.candidates.len(), nodes.len()),
                _ => self.distribute(group, &mut buffers)?,
            });
            if count == 0 {
                break;
            }
        }
        self.work.leaves = buffers;
        Ok(count)
    }

    fn collect_candidates(&mut self, leaf: usize, position: usize, buffers: &mut Buffers) -> Flow {
        let mut add = |run: &mut Self, image: NodeId| {
            run.spend(1)?;
            if run.admits(leaf, image)?
                && buffers.used.binary_search(&image).is_err()
                && run.joins_earlier(leaf, image)?
            {
                buffers.candidates.push((image, position));
            }
            Ok(())
        };
        match self
            .plan
            .neighbors(leaf)
            .first()
            .map(|neighbor| self.adjacency.neighbors(self.work.images[neighbor.other]))
        {
            Some(neighbors) => neighbors.iter().try_for_each(|&image| add(self, image)),
            None => self.graph.nodes().try_for_each(|image| add(self, image)),
        }
    }

    fn distribute(
        &mut self,
        group: &[Twins],
        Buffers { candidates, private, ways, .. }: &mut Buffers,
    ) -> Flow<u128> {
        candidates.sort();
        private.clear();
        private.resize(group.len(), 0);
        ways.clear();
        ways.resize(states(group), 0);
        ways[0] = 1;
        let stride = |position: usize| states(&group[..position]);
        let unserved = |state: usize, position: usize| {
            let size = group[position].0.len();
            size - state / stride(position) % (size + 1)
        };

        for takers in candidates.chunk_by(|a, b| a.0 == b.0) {
            if let [(_, position)] = *takers {
                private[position] += 1;
                continue;
            }
            self.spend(ways.len())?;
            for state in (0..ways.len()).rev() {
                for &(_, position) in takers {
                    if ways[state] > 0 && unserved(state, position) > 0 {
                        let next = state + stride(position);
                        ways[next] = ways[next].saturating_add(ways[state]);
                    }
                }
            }
        }
        let finish = |(state, &ways): (usize, &u128)| {
            let choices =
                (0..group.len()).map(|position| binomial(private[position], unserved(state, position)));
            choices.fold(ways, u128::saturating_mul)
        };
        Ok(ways.iter().enumerate().filter(|&(_, &ways)| ways > 0).map(finish).fold(0, u128::saturating_add))
    }
}

/// The ways to choose `k` of `n`, saturating.
fn binomial(n: usize, k: usize) -> u128 {
    let Some(rest) = n.checked_sub(k) else { return 0 };
    let mut ways = 1u128;
    for chosen in 0..k.min(rest) {
        let factor = (n - chosen) as u128;
        let divisor = chosen as u128 + 1;
        // Dividing first keeps every intermediate value below the result.
        let whole = (ways / divisor).checked_mul(factor);
        let Some(next) = whole.and_then(|whole| whole.checked_add(ways % divisor * factor / divisor)) else {
            return u128::MAX;
        };
        ways = next;
    }
    ways
}
