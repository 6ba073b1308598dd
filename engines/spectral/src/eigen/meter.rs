//! The progress of one stage of a solver.

use std::cell::Cell;

use hassedb_graph::{Interrupted, Monitor, Unit};

/// Smaller graphs are soon done, and leave the monitor to the scan that they are part of.
const SHOWN_NODES: usize = 1000;
const WHOLE: u64 = 100;

pub(super) struct Meter<'a> {
    monitor: &'a Monitor,
    /// `None` if nothing is shown.
    percent: Cell<Option<u64>>,
}

impl<'a> Meter<'a> {
    /// Does a stage of the work on a graph of so many nodes.
    pub fn run<T>(task: &str, nodes: usize, monitor: &'a Monitor, work: impl FnOnce(&Self) -> T) -> T {
        let meter = Self { monitor, percent: Cell::new((nodes >= SHOWN_NODES).then_some(0)) };
        if nodes < SHOWN_NODES {
            work(&meter)
        } else {
            monitor.interject(task, Unit::Graphs, WHOLE, || work(&meter))
        }
    }

    /// Tells which share of the stage is done, and fails if it should stop.
    pub fn reach(&self, share: f64) -> Result<(), Interrupted> {
        if let Some(before) = self.percent.get() {
            let now = ((share * WHOLE as f64) as u64).clamp(before, WHOLE);
            self.monitor.advance(now - before);
            self.percent.set(Some(now));
        }
        self.monitor.check()
    }
}
