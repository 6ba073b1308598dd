//! Counts the features of a run of graphs, and lists for each feature the graphs that have it.

use std::ops::Range;

use foldhash::HashMap;
use hassedb_graph::{GraphView, Monitor, Pulse};

use super::coded::Coding;
use super::depths::size_of_graph;
use super::features::{FeatureCounter, bucket};
use super::key::{Families, Key};
use super::neighborhood::{Neighborhood, Stars};
use crate::Error;

/// Keys are looked up in batches, so that the look-ups overlap.
const BATCH: usize = 1 << 11;
/// The most neighbourhoods whose features are cached.
const MAX_CACHED: usize = if cfg!(test) { 200 } else { 1 << 16 };
/// About the features of each node and edge.
const STEPS: usize = 16;

/// A row in the upper bits, and a bucket in the lowest eight.
pub(super) type Posting = u32;

#[derive(Default)]
pub(super) struct Counts {
    positions: HashMap<Key, u32>,
    /// By position, in order of row.
    postings: Vec<Vec<Posting>>,
    /// By graph.
    pub counted: Vec<Families>,
    /// The graph at hand: its count by position, the positions where that is not 0, and keys that wait.
    counts: Vec<u32>,
    present: Vec<u32>,
    present_count: usize,
    pub keys: Vec<Key>,
}

/// The features around nodes, as positions with their counts.
#[derive(Default)]
struct FeatureCache {
    ranges: HashMap<Neighborhood, Range<u32>>,
    features: Vec<(u32, u32)>,
}

impl Counts {
    pub fn of(
        graphs: &[GraphView<'_>],
        first_row: usize,
        depths: &[usize],
        codings: &[Coding<'_>],
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let mut part = Self::default();
        let mut counter = FeatureCounter::default();
        let mut pulse = Pulse::new(monitor);
        let mut stars = Stars::default();
        let mut cache = FeatureCache::default();
        for (row, (graph, &depth)) in (first_row..).zip(graphs.iter().zip(depths)) {
            pulse.step(STEPS * size_of_graph(graph))?;
            let mut counted = Families::MAX;
            for coding in codings {
                counter.coded.load(*graph, coding, Some);
                stars.load(&counter.coded);
                for node in counter.coded.nodes() {
                    let neighborhood = stars.around(node, &counter.coded, coding, depth);
                    let list = |keys: &mut Vec<_>| {
                        counter.embed_around(node, coding, depth, &mut |it| keys.push(it))
                    };
                    match neighborhood.and_then(|it| cache.get_or_list(it, list, &mut part)) {
                        Some(features) => {
                            features.iter().for_each(|&(position, count)| part.add(position, count))
                        }
                        None => counter.embed_around(node, coding, depth, &mut |key| part.push(key)),
                    }
                }
                counted &= counter.embed_beyond(coding, depth, &mut |key| part.push(key));
            }
            part.post(row, bucket);
            part.counted.push(counted);
            monitor.advance(1);
        }
        Ok(part)
    }

    /// Each key with its postings.
    pub fn lists(&self) -> impl Iterator<Item = (Key, &[Posting])> {
        self.positions.iter().map(|(&key, &position)| (key, &self.postings[position as usize][..]))
    }

    #[inline]
    fn push(&mut self, key: Key) {
        self.keys.push(key);
        if self.keys.len() == BATCH {
            self.count_keys();
        }
    }

    /// Ends a graph.
    #[inline]
    pub fn post(&mut self, row: usize, bucket: impl Fn(u32) -> u8) {
        self.count_keys();
        for key in self.present[..std::mem::take(&mut self.present_count)].iter().map(|&key| key as usize) {
            let bucket = bucket(std::mem::take(&mut self.counts[key]));
            self.postings[key].push((row as u32) << 8 | u32::from(bucket));
        }
    }

    #[inline(never)]
    fn count_keys(&mut self) {
        let mut keys = std::mem::take(&mut self.keys);
        for key in keys.drain(..) {
            let position = self.position(key);
            self.add(position, 1);
        }
        self.keys = keys;
    }

    #[inline(always)]
    fn add(&mut self, position: u32, more: u32) {
        let count = &mut self.counts[position as usize];
        // No branch on whether it is new, which is seldom predictable.
        self.present[self.present_count] = position;
        self.present_count += usize::from(*count == 0);
        // Saturate, never wrap: a wrapped count would prune a true answer.
        *count = count.saturating_add(more);
    }

    #[inline]
    fn position(&mut self, key: Key) -> u32 {
        self.positions.get(&key).copied().unwrap_or_else(|| self.new_position(key))
    }

    #[cold]
    fn new_position(&mut self, key: Key) -> u32 {
        let position = self.counts.len() as u32;
        self.positions.insert(key, position);
        self.counts.push(0);
        self.present.resize(self.counts.len() + 1, 0);
        self.postings.push(Vec::new());
        position
    }
}

impl FeatureCache {
    /// The features that `list` gives in this neighbourhood, unless it is new and there is no room.
    #[inline]
    fn get_or_list(
        &mut self,
        neighborhood: Neighborhood,
        list: impl FnOnce(&mut Vec<Key>),
        counts: &mut Counts,
    ) -> Option<&[(u32, u32)]> {
        let range = match self.ranges.get(&neighborhood) {
            Some(range) => range.clone(),
            None if self.ranges.len() == MAX_CACHED => return None,
            None => {
                let start = self.features.len() as u32;
                let mut keys = Vec::with_capacity(64);
                list(&mut keys);
                keys.sort_unstable();
                let runs = keys.chunk_by(|a, b| a == b);
                self.features.extend(runs.map(|run| (counts.position(run[0]), run.len() as u32)));
                self.ranges.entry(neighborhood).or_insert(start..self.features.len() as u32).clone()
            }
        };
        Some(&self.features[range.start as usize..range.end as usize])
    }
}

#[cfg(test)]
mod tests {
    use super::super::features::Vector;
    use super::super::key::MAX_DEPTH;
    use super::*;
    use crate::tests::Segment;
    use crate::tests::random::Random;

    #[test]
    fn cached_features_equal_those_listed_afresh() {
        for seed in 0..200 {
            let random = &mut Random::new(seed);
            let (kind, nodes) = (random.kind(), [6, 12, 90][seed as usize % 3]);
            let segment =
                Segment::of(&Vec::from_iter((0..40).map(|row| random.graph(kind, nodes, row * nodes / 30))));
            let graphs: Vec<_> = segment.hosts.block().views().collect();
            let depths: Vec<_> = graphs.iter().map(|_| MAX_DEPTH - random.below(3)).collect();
            let codings: Vec<_> = Coding::all(&segment.alphabet, kind.directed).collect();
            let counts = Counts::of(&graphs, 0, &depths, &codings, &Monitor::default()).unwrap();

            let mut expected = Vec::new();
            for (row, (graph, &depth)) in (0..).zip(graphs.iter().zip(&depths)) {
                let mut vector = Vector::default();
                for coding in &codings {
                    let mut counter = FeatureCounter::default();
                    counter.coded.load(*graph, coding, Some);
                    counter.count(coding, depth, &mut vector, |_| true);
                }
                expected.extend(
                    vector.into_iter().map(|(key, count)| (key, row << 8 | u32::from(bucket(count)))),
                );
            }
            let mut found: Vec<_> =
                counts.lists().flat_map(|(key, list)| list.iter().map(move |&it| (key, it))).collect();
            expected.sort_unstable();
            found.sort_unstable();
            assert!(found == expected, "seed {seed}");
        }
    }
}
