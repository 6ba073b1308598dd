//! Counts the memory that one piece of work holds, so that running out is an error and not the end of the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Interrupted;

/// A reservation takes bytes from its budget in steps of this size, so that threads seldom touch the shared count.
const STEP: usize = 1 << 16;

#[derive(Debug)]
pub(crate) struct Budget {
    pub limit: usize,
    pub taken: AtomicUsize,
}

/// Bytes that count against a [`Monitor`](crate::Monitor)'s memory limit until this is dropped.
#[derive(Debug, Default)]
pub struct Reservation {
    budget: Option<Arc<Budget>>,
    bytes: usize,
    /// What the budget has been charged: `bytes`, rounded down to whole steps.
    charged: usize,
}

impl Reservation {
    pub(crate) fn new(budget: Option<Arc<Budget>>) -> Self {
        Self { budget, bytes: 0, charged: 0 }
    }

    /// The bytes that it stands for.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Counts more bytes, and fails if the work then holds more than its limit.
    #[inline]
    pub fn grow(&mut self, bytes: usize) -> Result<(), Interrupted> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes - self.charged < STEP { Ok(()) } else { self.charge() }
    }

    #[cold]
    fn charge(&mut self) -> Result<(), Interrupted> {
        let more = self.bytes / STEP * STEP - self.charged;
        if let Some(budget) = &self.budget {
            let within = |taken: usize| taken.checked_add(more).filter(|&sum| sum <= budget.limit);
            budget
                .taken
                .fetch_update(Relaxed, Relaxed, within)
                .map_err(|_| Interrupted::OutOfMemory(budget.limit))?;
        }
        self.charged += more;
        Ok(())
    }

    /// Gives back all its bytes.
    pub fn clear(&mut self) {
        if let Some(budget) = self.budget.as_ref().filter(|_| self.charged > 0) {
            budget.taken.fetch_sub(self.charged, Relaxed);
        }
        (self.bytes, self.charged) = (0, 0);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.clear();
    }
}

#[cfg(test)]
mod tests {
    use crate::{Interrupted, Monitor};

    #[test]
    fn reservations_share_one_limit_and_give_back_what_they_took() {
        let monitor = Monitor::default().with_memory_limit(10 << 20);
        let first = monitor.reserve(6 << 20).unwrap();
        assert_eq!(monitor.reserve(6 << 20).unwrap_err(), Interrupted::OutOfMemory(10 << 20));
        assert!(monitor.reserve(usize::MAX).is_err());
        drop(first);
        assert!(monitor.reserve(10 << 20).is_ok());
    }
}
