//! Persistence diagrams, with multiplicities.

use crate::Direction;
use crate::levels::Scale;

/// The level at which an essential class dies.
pub(crate) const NEVER: u32 = u32::MAX;

/// The classes of one dimension that are born and die at the same values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bar {
    /// Their dimension.
    pub dim: usize,
    /// The value at which they are born.
    pub birth: f64,
    /// The value at which they die: infinity, in either direction, if they never do.
    pub death: f64,
    /// How many they are.
    pub count: u64,
}

/// Distinct bars of non-zero length, in order of dimension, then of birth and of death as the filtration runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diagram {
    /// The bars.
    pub bars: Vec<Bar>,
    /// The direction of the filtration.
    pub direction: Direction,
}

/// A bar in time, which rises whatever the filtration's direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub birth: f64,
    pub death: f64,
    pub count: u64,
}

impl Diagram {
    pub(crate) fn points(&self, dim: usize) -> impl Iterator<Item = Point> {
        self.bars.iter().filter(move |bar| bar.dim == dim).map(|bar| Point {
            birth: self.direction.turn(bar.birth),
            death: if bar.death.is_finite() { self.direction.turn(bar.death) } else { bar.death },
            count: bar.count,
        })
    }
}

/// Gathers the pairs of levels of one dimension.
#[derive(Clone, Debug, Default)]
pub(crate) struct PairCounts(Vec<(u64, u64)>);

impl PairCounts {
    /// Ignores a pair of length zero.
    #[inline]
    pub fn add(&mut self, birth: u32, death: u32, count: u64) {
        if birth == death || count == 0 {
            return;
        }
        let pair = u64::from(birth) << 32 | u64::from(death);
        match self.0.last_mut() {
            Some((last, total)) if *last == pair => *total += count,
            _ => self.0.push((pair, count)),
        }
    }

    /// Moves the pairs to `bars`, equal ones merged.
    pub fn drain(&mut self, dim: usize, scale: &Scale, bars: &mut Vec<Bar>) {
        self.0.sort_unstable_by_key(|&(pair, _)| pair);
        bars.extend(self.0.chunk_by(|a, b| a.0 == b.0).map(|equal| Bar {
            dim,
            birth: scale.value((equal[0].0 >> 32) as u32),
            death: scale.value(equal[0].0 as u32),
            count: equal.iter().map(|&(_, count)| count).sum(),
        }));
        self.0.clear();
    }

    /// Empties a tally for each dimension from 0 into a diagram.
    pub fn diagram(tallies: &mut [Self], scale: &Scale) -> Diagram {
        let mut bars = Vec::with_capacity(tallies.iter().map(|tally| tally.0.len()).sum());
        tallies.iter_mut().enumerate().for_each(|(dim, tally)| tally.drain(dim, scale, &mut bars));
        Diagram { bars, direction: scale.direction }
    }
}

impl Scale {
    /// The value of a level, or of [`NEVER`].
    pub fn value(&self, level: u32) -> f64 {
        self.values.get(level as usize).copied().unwrap_or(f64::INFINITY)
    }
}
