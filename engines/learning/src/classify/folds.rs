//! How graphs are split into folds, and into those to train on and those to validate on.
//!
//! Each part gets its share of each class. Where graphs belong to groups, no group is divided: the largest go first,
//! each to the part that is furthest from its share of that group's classes.

use std::cmp::Reverse;

use fastrand::Rng;

use super::Targets;
use crate::{Error, Result};

/// Among groups, numeric targets are balanced in this many ranges of equal count.
const QUANTILES: usize = 10;

impl Targets {
    /// Keeps the graphs that have the same number together in every split. There is a number for each target.
    pub fn grouped(self, groups: Vec<usize>) -> Self {
        assert_eq!(groups.len(), self.values.len());
        Self { groups: Some(groups), ..self }
    }

    /// The graphs of each fold that [`cross_validate`](crate::cross_validate) tests on, given this seed.
    pub fn folds(&self, count: usize, seed: u64) -> Result<Vec<Vec<usize>>> {
        let assigned = self.assign_folds(count, &mut Rng::with_seed(seed))?;
        let mut folds = vec![Vec::new(); count];
        assigned.into_iter().for_each(|(graph, fold)| folds[fold].push(graph));
        Ok(folds)
    }

    /// Each graph with its fold. No fold is empty.
    pub(super) fn assign_folds(&self, count: usize, random: &mut Rng) -> Result<Vec<(usize, usize)>> {
        let graphs: Vec<_> = (0..self.values.len()).collect();
        let (units, noun) = match &self.groups {
            Some(groups) => (groups.iter().collect::<std::collections::BTreeSet<_>>().len(), "groups"),
            None => (graphs.len(), "graphs with a target"),
        };
        if !(2..=units).contains(&count) {
            return Err(Error::Unsuitable(format!("{units} {noun} cannot be cut into {count} folds")));
        }
        let graphs = self.stratify(graphs, random);
        Ok(match &self.groups {
            Some(groups) => self.deal_groups(&graphs, groups, &vec![1.0; count], random),
            None => graphs.into_iter().zip((0..count).cycle()).collect(),
        })
    }

    /// The graphs to train on, and about `share` of them to validate on. A class's last stays in training.
    pub(crate) fn hold_out(&self, graphs: Vec<usize>, share: f64, random: &mut Rng) -> [Vec<usize>; 2] {
        let graphs = self.stratify(graphs, random);
        let mut parts = [Vec::new(), Vec::new()];
        if let Some(groups) = self.groups.as_ref().filter(|_| share > 0.0) {
            for (graph, part) in self.deal_groups(&graphs, groups, &[1.0 - share, share], random) {
                parts[part].push(graph);
            }
            return parts;
        }
        let mut owed = 0.0;
        for (position, &graph) in graphs.iter().enumerate() {
            let is_spare = graphs
                .get(position + 1)
                .is_some_and(|&next| self.classes.is_empty() || self.values[next] == self.values[graph]);
            owed += share;
            let is_held = owed >= 1.0 && is_spare;
            owed -= f64::from(is_held);
            parts[usize::from(is_held)].push(graph);
        }
        parts
    }

    /// Some graphs in order of target, and at random where that is equal. Taking every k-th is stratified.
    fn stratify(&self, mut graphs: Vec<usize>, random: &mut Rng) -> Vec<usize> {
        random.shuffle(&mut graphs);
        graphs.sort_by(|&a, &b| self.values[a].total_cmp(&self.values[b]));
        graphs
    }

    /// Each of some graphs, which are in order of target, with its part. A group goes where it adds least to the sum
    /// of (the part's fraction of a stratum)² / (the part's share), which is least when each part has its share.
    fn deal_groups(
        &self,
        graphs: &[usize],
        groups: &[usize],
        shares: &[f64],
        random: &mut Rng,
    ) -> Vec<(usize, usize)> {
        let stratum = |rank: usize, graph: usize| match self.classes.len() {
            0 => rank * QUANTILES / graphs.len(),
            _ => self.values[graph] as usize,
        };
        let mut members: Vec<_> = graphs
            .iter()
            .enumerate()
            .map(|(rank, &graph)| (groups[graph], stratum(rank, graph), graph))
            .collect();
        members.sort_unstable();
        let mut totals = vec![0.0; self.classes.len().max(QUANTILES)];
        members.iter().for_each(|&(_, stratum, _)| totals[stratum] += 1.0);
        let mut groups: Vec<_> = members.chunk_by(|a, b| a.0 == b.0).collect();
        random.shuffle(&mut groups);
        groups.sort_by_key(|group| Reverse(group.len()));

        let mut fractions = vec![vec![0.0; totals.len()]; shares.len()];
        let mut sizes = vec![0; shares.len()];
        let mut dealt = Vec::with_capacity(graphs.len());
        for group in groups {
            let runs = group.chunk_by(|a, b| a.1 == b.1);
            let added: Vec<_> = runs.map(|run| (run[0].1, run.len() as f64 / totals[run[0].1])).collect();
            let cost = |part: usize| {
                let terms =
                    added.iter().map(|&(stratum, more)| more * (2.0 * fractions[part][stratum] + more));
                terms.sum::<f64>() / shares[part]
            };
            let cheapest =
                (0..shares.len()).min_by(|&a, &b| cost(a).total_cmp(&cost(b)).then(sizes[a].cmp(&sizes[b])));
            let part = cheapest.unwrap_or(0);
            added.iter().for_each(|&(stratum, more)| fractions[part][stratum] += more);
            sizes[part] += group.len();
            dealt.extend(group.iter().map(|&(.., graph)| (graph, part)));
        }
        dealt
    }
}
