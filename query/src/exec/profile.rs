//! Counts the rows and the time of each stage of a query.

use std::time::{Duration, Instant};

use crate::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Scan,
    Index,
    Dominance,
    NodeDominance,
    Columns,
    Nearest,
    Filter,
    Verify,
    Match,
    Unwind,
    Call,
    Aggregate,
    Sort,
    Return,
    /// Waiting for other threads; not reported.
    Idle,
}

const REPORTED: [(Stage, &str); Stage::Idle as usize] = [
    (Stage::Scan, "scan"),
    (Stage::Index, "index"),
    (Stage::Dominance, "dominance"),
    (Stage::NodeDominance, "node_dominance"),
    (Stage::Columns, "columns"),
    (Stage::Nearest, "nearest"),
    (Stage::Filter, "filter"),
    (Stage::Verify, "verify"),
    (Stage::Match, "match"),
    (Stage::Unwind, "unwind"),
    (Stage::Call, "call"),
    (Stage::Aggregate, "aggregate"),
    (Stage::Sort, "sort"),
    (Stage::Return, "return"),
];

#[derive(Clone, Copy, Default)]
struct Tally {
    rows_in: u64,
    rows_out: u64,
    time: Duration,
}

struct Tallies {
    stages: [Tally; Stage::Idle as usize + 1],
    current: Stage,
    since: Instant,
}

/// Does nothing unless it is on. A worker is always in exactly one stage, so times add up to the whole.
pub(super) struct Profile(Option<Box<Tallies>>);

impl Profile {
    pub fn new(on: bool) -> Self {
        Self(on.then(|| {
            Box::new(Tallies { stages: Default::default(), current: Stage::Idle, since: Instant::now() })
        }))
    }

    /// Charges time to `stage` from now on, and returns the stage to go back to.
    #[inline]
    pub fn enter(&mut self, stage: Stage) -> Stage {
        self.0.as_mut().map_or(stage, |tallies| tallies.enter(stage))
    }

    #[inline]
    pub fn count(&mut self, stage: Stage, rows_in: usize, rows_out: usize) {
        if let Some(tallies) = &mut self.0 {
            tallies.stages[stage as usize].add(Tally {
                rows_in: rows_in as u64,
                rows_out: rows_out as u64,
                time: Duration::ZERO,
            });
        }
    }

    pub fn merge(&mut self, other: Self) {
        if let (Some(tallies), Some(more)) = (&mut self.0, other.0) {
            tallies.stages.iter_mut().zip(more.stages).for_each(|(tally, more)| tally.add(more));
        }
    }

    /// A row for each stage that ran, or is among `always`.
    pub fn rows(self, always: &[Stage]) -> Vec<[Value; 4]> {
        let stages = self.0.map(|tallies| tallies.stages).unwrap_or_default();
        let row = |((stage, name), tally): ((Stage, &str), Tally)| {
            let ms = tally.time.as_micros() as f64 / 1000.0;
            let shown = tally.rows_in > 0 || stage == Stage::Return || always.contains(&stage);
            shown.then(|| [name.into(), tally.rows_in.into(), tally.rows_out.into(), ms.into()])
        };
        REPORTED.into_iter().zip(stages).filter_map(row).collect()
    }
}

impl Tally {
    fn add(&mut self, more: Self) {
        self.rows_in = self.rows_in.saturating_add(more.rows_in);
        self.rows_out = self.rows_out.saturating_add(more.rows_out);
        self.time += more.time;
    }
}

impl Tallies {
    #[cold]
    fn enter(&mut self, stage: Stage) -> Stage {
        if stage != self.current {
            let now = Instant::now();
            self.stages[self.current as usize].time += now - std::mem::replace(&mut self.since, now);
        }
        std::mem::replace(&mut self.current, stage)
    }
}

impl super::Worker<'_> {
    /// Charges the time of `work` to a stage.
    #[inline]
    pub(super) fn in_stage<T>(&mut self, stage: Stage, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.profile.enter(stage);
        let result = work(self);
        self.profile.enter(outer);
        result
    }
}
