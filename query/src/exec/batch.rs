//! Verifies many rows of a segment at once, for a pattern that needs nothing from the query.

use super::Worker;
use super::probe::Probe;
use crate::value::TypedGraphs;
use crate::{GraphRef, Result};

impl Worker<'_> {
    /// Keeps the rows that contain the pattern. They go to the matcher together, so that it can prefetch.
    pub(super) fn verify_together(
        &mut self,
        probe: &Probe,
        first: &GraphRef,
        rows: &mut Vec<u32>,
    ) -> Result<()> {
        if let Some(typed) = &probe.typed {
            return self.verify_packed(probe, typed, rows);
        }
        let mut blocks = Vec::new();
        let mut left = &rows[..];
        while let Some(&row) = left.first() {
            let (hosts, position) = first.hosts_at(row as usize)?;
            let start = row as usize - position;
            let (inside, later) =
                left.split_at(left.partition_point(|&row| (row as usize) < start + hosts.block().len()));
            blocks.push((hosts, start, inside));
            left = later;
        }
        let mut hosts = Vec::with_capacity(rows.len());
        for (block, start, inside) in &blocks {
            hosts.extend(inside.iter().map(|&row| block.get(row as usize - start)));
        }
        let (mut found, mut scratch) =
            (vec![false; rows.len()], self.memory.scratches.pop().unwrap_or_default());
        probe.matcher()?.contains_each(&hosts, &mut found, &mut scratch, self.run.context.monitor)?;
        self.memory.scratches.push(scratch);
        let mut found = found.into_iter();
        rows.retain(|_| found.next() == Some(true));
        Ok(())
    }

    fn verify_packed(&mut self, probe: &Probe, typed: &TypedGraphs, rows: &mut Vec<u32>) -> Result<()> {
        let (mut scratch, monitor) =
            (self.memory.scratches.pop().unwrap_or_default(), self.run.context.monitor);
        let (mut left, mut found) = (&rows[..], Vec::with_capacity(rows.len()));
        while let Some(&row) = left.first() {
            let (packed, range) = typed.block_at(row as usize)?;
            let inside =
                left.split_off(..left.partition_point(|&row| (row as usize) < range.end)).unwrap_or_default();
            let (matcher, alphabet) = (probe.matcher()?, &typed.types.alphabet);
            self.tick()?;
            for &row in inside {
                if matcher.contains_packed(
                    &packed,
                    row as usize - range.start,
                    alphabet,
                    &mut scratch,
                    monitor,
                )? {
                    found.push(row);
                }
            }
        }
        self.memory.scratches.push(scratch);
        probe.wanted.note(!found.is_empty());
        *rows = found;
        Ok(())
    }
}
