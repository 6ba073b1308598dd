//! Verifies many rows of a segment at once, for a pattern that needs nothing from the query.

use std::sync::Arc;

use hassedb_containment::Hosts;
use hassedb_storage::Segment;

use super::Worker;
use super::probe::Probe;
use crate::value::TypedGraphs;
use crate::{GraphRef, Result};

/// About what a node or an edge of a small graph takes when it is ready for search, with room for the index.
const PREPARED_BYTES: u64 = 40;
/// Graphs with more nodes and edges than this are few to a block, so little of one is made ready in vain.
const SMALL_GRAPH: u64 = 4096;

/// Whether only the candidates are made ready, each time, because whole blocks would not stay in the cache.
fn is_streamed(segment: &Segment) -> bool {
    segment.mean_size() < SMALL_GRAPH && !segment.cache_holds_all(PREPARED_BYTES)
}

/// A block, its first row, and the rows of it that are wanted.
type BlockRows<'a> = (Arc<Hosts>, usize, &'a [u32]);

fn blocks_of<'a>(first: &GraphRef, mut rows: &'a [u32]) -> Result<Vec<BlockRows<'a>>> {
    let mut blocks = Vec::new();
    while let Some(&row) = rows.first() {
        let (hosts, position) = first.hosts_at(row as usize)?;
        let start = row as usize - position;
        let inside =
            rows.split_off(..rows.partition_point(|&row| (row as usize) < start + hosts.block().len()));
        blocks.push((hosts, start, inside.unwrap_or_default()));
    }
    Ok(blocks)
}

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
        let (gathered, blocks);
        let hosts: Vec<_> = match first.segment().filter(|segment| is_streamed(segment)) {
            Some(_) if rows.is_empty() => return Ok(()),
            Some(segment) => {
                gathered = Hosts::new(segment.gather(rows)?.into(), &probe.alphabet);
                (0..rows.len()).map(|position| gathered.get(position)).collect()
            }
            None => {
                blocks = blocks_of(first, rows)?;
                let mut hosts = Vec::with_capacity(rows.len());
                for (block, start, inside) in &blocks {
                    hosts.extend(inside.iter().map(|&row| block.get(row as usize - start)));
                }
                hosts
            }
        };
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
