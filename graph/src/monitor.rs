//! Cancellation, limits and progress: the one channel between long work and whoever waits for it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::Reservation;
use crate::memory::Budget;

/// Why work stopped before its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Interrupted {
    /// [`Monitor::cancel`] was called.
    #[error("cancelled")]
    Cancelled,
    /// The time allowed ran out.
    #[error("timeout: stopped after {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    /// The work would hold more than this many bytes.
    #[error("the statement needs more than its {} MiB of memory; ask for less at once, or raise the limit with SET memory", .0 >> 20)]
    OutOfMemory(usize),
}

/// What progress is counted in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    /// Graphs.
    #[default]
    Graphs,
    /// Bytes of a file.
    Bytes,
    /// Patterns that mining has visited. Their total is never known.
    Patterns,
}

/// How far the current task has come.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// What is being done, such as `reading mols.txt`.
    pub task: String,
    /// What `done` and `total` count.
    pub unit: Unit,
    /// The amount done.
    pub done: u64,
    /// The amount to do; 0 if unknown.
    pub total: u64,
}

/// Work polls it and reports to it; another thread may watch and cancel through a clone.
#[derive(Clone, Debug, Default)]
pub struct Monitor {
    shared: Arc<Shared>,
    limit: Option<(Instant, Duration)>,
    memory: Option<Arc<Budget>>,
    is_quiet: bool,
}

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    done: AtomicU64,
    task: Mutex<Progress>,
}

impl Monitor {
    /// A clone that also stops its work once `timeout` has passed, counted from now.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        let ends_sooner =
            |&(start, allowed): &(Instant, Duration)| allowed.saturating_sub(start.elapsed()) < timeout;
        Self { limit: self.limit.filter(ends_sooner).or(Some((Instant::now(), timeout))), ..self.clone() }
    }

    /// A clone whose work may hold so many bytes at once.
    pub fn with_memory_limit(&self, bytes: usize) -> Self {
        Self { memory: Some(Budget { limit: bytes, taken: 0.into() }.into()), ..self.clone() }
    }

    /// The bytes that the work may hold at once.
    pub fn memory_limit(&self) -> usize {
        self.memory.as_ref().map_or(usize::MAX, |budget| budget.limit)
    }

    /// An empty reservation, which grows with what some part of the work holds.
    pub fn reservation(&self) -> Reservation {
        Reservation::new(self.memory.clone())
    }

    /// Counts bytes that are about to be allocated, or fails if they would pass the limit.
    pub fn reserve(&self, bytes: usize) -> Result<Reservation, Interrupted> {
        let mut reservation = self.reservation();
        reservation.grow(bytes).map(|()| reservation)
    }

    /// A clone that reports no progress, for work that goes on beside the task that is shown.
    pub fn quiet(&self) -> Self {
        Self { is_quiet: true, ..self.clone() }
    }

    /// Makes [`Self::check`] fail on every clone.
    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Relaxed);
    }

    /// Forgets a cancellation and the last task, ready for new work.
    pub fn reset(&self) {
        self.shared.cancelled.store(false, Relaxed);
        self.start("", Unit::default(), 0);
    }

    /// Fails if the work should stop. It may read the clock, so hot loops call it every so often.
    #[inline]
    pub fn check(&self) -> Result<(), Interrupted> {
        match self.limit {
            _ if self.shared.cancelled.load(Relaxed) => Err(Interrupted::Cancelled),
            Some((start, timeout)) if start.elapsed() >= timeout => Err(Interrupted::TimedOut(timeout)),
            _ => Ok(()),
        }
    }

    /// Begins a task of `total` units, or of unknown size if that is 0.
    pub fn start(&self, task: impl Into<String>, unit: Unit, total: u64) {
        if self.is_quiet {
            return;
        }
        *self.shared.task.lock().unwrap_or_else(PoisonError::into_inner) =
            Progress { task: task.into(), unit, done: 0, total };
        self.shared.done.store(0, Relaxed);
    }

    /// Does a task in the middle of another, which then goes on from where it was.
    pub fn interject<T>(&self, task: &str, unit: Unit, total: u64, work: impl FnOnce() -> T) -> T {
        if self.is_quiet {
            return work();
        }
        let outer = self.progress();
        self.start(task, unit, total);
        let result = work();
        self.start(outer.task, outer.unit, outer.total);
        self.advance(outer.done);
        result
    }

    /// Counts units as done.
    pub fn advance(&self, units: u64) {
        if !self.is_quiet {
            self.shared.done.fetch_add(units, Relaxed);
        }
    }

    /// The current task.
    pub fn progress(&self) -> Progress {
        let task = self.shared.task.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Progress { done: self.shared.done.load(Relaxed), ..task }
    }
}
