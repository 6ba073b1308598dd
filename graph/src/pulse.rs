//! Polls a monitor from a hot loop.

use crate::{Interrupted, Monitor};

const STEPS_BETWEEN_CHECKS: usize = 1 << 16;

/// Counts steps of work, and checks a [`Monitor`] every so many.
#[derive(Debug)]
pub struct Pulse<'a> {
    monitor: &'a Monitor,
    steps: usize,
}

impl<'a> Pulse<'a> {
    /// A pulse that has counted nothing.
    pub fn new(monitor: &'a Monitor) -> Self {
        Self { monitor, steps: 0 }
    }

    /// Counts steps, and fails if the work should stop.
    #[inline]
    pub fn step(&mut self, steps: usize) -> Result<(), Interrupted> {
        self.steps += steps;
        if self.steps < STEPS_BETWEEN_CHECKS {
            return Ok(());
        }
        self.steps = 0;
        self.monitor.check()
    }
}
