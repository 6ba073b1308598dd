//! The order in which to look up a pattern's features, learned from the segments that have been asked so far.
//!
//! Rare features often say the same, as when all lie around one rare node. So a feature is ranked not by how rare it is,
//! but by what it removes of the rows that the features before it have left.

use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::key::Key;

/// The ranking of one pattern's features, for each way in which segments code its labels.
#[derive(Debug, Default)]
pub struct FeatureRankings(Mutex<HashMap<Vec<u32>, Vec<RankedFeature>>>);

#[derive(Clone, Copy, Debug)]
pub(super) struct RankedFeature {
    pub key: Key,
    pub count: u32,
    /// The mean logarithm of the factor by which it has cut the rows left.
    gain: f32,
    trials: u32,
}

/// The rows left before and after a feature's posting list was applied in one segment.
pub(super) struct Trial {
    pub key: Key,
    pub before: usize,
    pub after: usize,
}

impl RankedFeature {
    /// It ranks behind the features that are known to leave less than about a quarter of the rows.
    pub fn untried(key: Key, count: u32) -> Self {
        Self { key, count, gain: 1.5, trials: 0 }
    }

    fn add(&mut self, trial: &Trial) {
        /// What no row counts as, so that the gain stays finite.
        const NO_ROW: f32 = 0.1;

        let [before, after] = [trial.before, trial.after].map(|rows| (rows as f32).max(NO_ROW));
        self.trials += 1;
        self.gain += ((before / after).ln() - self.gain) / self.trials as f32;
    }
}

impl FeatureRankings {
    fn lock(&self) -> MutexGuard<'_, HashMap<Vec<u32>, Vec<RankedFeature>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn get(&self, codes: &[u32]) -> Option<Vec<RankedFeature>> {
        self.lock().get(codes).cloned()
    }

    /// Learns from one segment. If it is the first with these codes, the ranking starts as `features`, the rarest first.
    pub(super) fn update(&self, codes: Vec<u32>, features: Vec<RankedFeature>, trials: &[Trial]) {
        let mut rankings = self.lock();
        let ranking = rankings.entry(codes).or_insert(features);
        for trial in trials {
            if let Some(feature) = ranking.iter_mut().find(|feature| feature.key == trial.key) {
                feature.add(trial);
            }
        }
        ranking.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_feature_that_removes_nothing_more_falls_behind_the_untried() {
        let rankings = FeatureRankings::default();
        let features = (0..4).map(|key| RankedFeature::untried(Key(key), 1)).collect();
        let trials = [(0, 10_000, 100), (1, 100, 98), (2, 98, 3)].map(|(key, before, after)| Trial {
            key: Key(key),
            before,
            after,
        });
        rankings.update(Vec::new(), features, &trials);
        assert!(rankings.get(&[]).unwrap().iter().map(|feature| feature.key.0).eq([0, 2, 3, 1]));
    }
}
