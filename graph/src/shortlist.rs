//! Finds the items with the lowest scores: the best k, all up to a threshold, or the best k of those.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// The least and the most that a score can be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The score is at least this.
    pub low: f64,
    /// The score is at most this.
    pub high: f64,
}

impl Bounds {
    /// Those of a score of which nothing is known.
    pub const UNKNOWN: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// Those of a score that is known.
    pub const fn exact(score: f64) -> Self {
        Self { low: score, high: score }
    }
}

/// A score, in the total order of floats.
#[derive(Clone, Copy, Debug)]
struct Score(f64);

impl Ord for Score {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Score {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Score {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Score {}

/// The items that may still be among the best, given bounds on their scores. Lower scores are better.
///
/// Once k items are known, the k-th smallest of their upper bounds is the [`limit`](Self::limit): an item whose lower
/// bound is above it is strictly worse than k others. What is left does not depend on the order of the offers.
#[derive(Debug)]
pub struct Shortlist<T> {
    count: usize,
    limit: f64,
    /// The smallest upper bounds, at most `count`.
    highs: BinaryHeap<Score>,
    /// Each with its lower bound.
    items: Vec<(T, f64)>,
}

impl<T> Shortlist<T> {
    /// For the best `count` items whose scores are at most `threshold`. Either may be as large as its type allows.
    pub fn new(count: usize, threshold: f64) -> Self {
        Self { count, limit: threshold, highs: BinaryHeap::new(), items: Vec::new() }
    }

    /// The highest score that an item can still have and be among the best.
    #[inline]
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// Keeps an item unless its bounds rule it out.
    #[inline]
    pub fn offer(&mut self, item: T, bounds: Bounds) {
        if bounds.low > self.limit {
            return;
        }
        if self.items.len() == self.items.capacity() {
            self.drop_beaten();
            self.items.reserve(self.items.len());
        }
        self.items.push((item, bounds.low));
        if self.count == usize::MAX {
            return;
        }
        self.highs.push(Score(bounds.high));
        if self.highs.len() > self.count {
            self.highs.pop();
        }
        if let Some(worst) = self.highs.peek().filter(|_| self.highs.len() == self.count) {
            self.limit = self.limit.min(worst.0);
        }
    }

    fn drop_beaten(&mut self) {
        let limit = self.limit;
        self.items.retain(|(_, low)| low.partial_cmp(&limit) != Some(Ordering::Greater));
    }

    /// The items that are left, each with its lower bound, in the order of their offers. Ties are all there.
    pub fn into_candidates(mut self) -> Vec<(T, f64)> {
        self.drop_beaten();
        self.items
    }

    /// For exact scores: the best items with their scores, the best first. Of equals, the first offered comes first.
    pub fn into_best(self) -> Vec<(T, f64)> {
        let count = self.count;
        let mut best = self.into_candidates();
        best.sort_by(|a, b| a.1.total_cmp(&b.1));
        best.truncate(count);
        best
    }

    /// [`Self::into_best`], but of equals the least item comes first, whatever the order of the offers.
    pub fn into_best_by_item(self) -> Vec<(T, f64)>
    where
        T: Ord,
    {
        let count = self.count;
        let order = |a: &(T, f64), b: &(T, f64)| a.1.total_cmp(&b.1).then_with(|| a.0.cmp(&b.0));
        let mut best = self.into_candidates();
        if count < best.len() {
            // Ties at the limit may be many.
            best.select_nth_unstable_by(count, order);
            best.truncate(count);
        }
        best.sort_unstable_by(order);
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_sorting_everything() {
        let scores: Vec<f64> = (0..500).map(|item| f64::from(item * 7919 % 101) - 50.0).collect();
        for (count, threshold) in [(1, f64::INFINITY), (17, f64::INFINITY), (400, -40.0), (usize::MAX, 3.0)] {
            let mut expected: Vec<_> =
                scores.iter().copied().enumerate().filter(|it| it.1 <= threshold).collect();
            expected.sort_by(|a, b| a.1.total_cmp(&b.1));
            expected.truncate(count);

            let [mut exact, mut bounded] = [(); 2].map(|()| Shortlist::new(count, threshold));
            for (item, &score) in scores.iter().enumerate() {
                exact.offer(item, Bounds::exact(score));
                bounded
                    .offer(item, Bounds { low: score - (item % 3) as f64, high: score + (item % 4) as f64 });
            }
            assert_eq!(exact.into_best(), expected);
            let left: Vec<_> = bounded.into_candidates().into_iter().map(|(item, _)| item).collect();
            assert!(expected.iter().all(|(item, _)| left.contains(item)) && left.len() < expected.len() + 40);
        }
    }
}
