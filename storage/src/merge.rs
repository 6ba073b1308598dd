//! Rewrites segments: to join small ones, to drop deleted graphs, and to renew stale derived data.

use std::ops::Range;

use hassedb_graph::Monitor;

use crate::catalog::SegmentEntry;
use crate::draft::{Draft, SEGMENT_ELEMENTS, SEGMENT_GRAPHS};
use crate::{Result, Transaction};

/// Segments of up to this share of a full one are cheap to write again, but cost a query as much as any.
const SMALL_SHARE: u32 = 16;
/// Graphs that come in batches are merged up to this share, so that a load in batches indexes few of them twice.
const BATCH_SHARE: u32 = 4;
const BATCH_GRAPHS: u32 = if cfg!(test) { 8 } else { 64 };

/// Whether some segments together are at most `1 / share` of a full one.
fn fit(segments: &[impl AsRef<SegmentEntry>], share: u32) -> bool {
    let sizes = || segments.iter().map(|segment| segment.as_ref().live);
    sizes().map(|size| u64::from(size.graphs)).sum::<u64>() <= u64::from(SEGMENT_GRAPHS / share)
        && sizes().map(|size| size.elements()).sum::<u64>() <= SEGMENT_ELEMENTS / u64::from(share)
}

impl Transaction {
    /// Joins the last segments until each is twice the next, or eight times if they are small. Single inserts
    /// thus leave logarithmically many segments, and rewrite each graph logarithmically often.
    pub(crate) fn merge_tail(&mut self, name: &str, monitor: &Monitor) -> Result<()> {
        let segments = &self.state.collection(name)?.segments;
        let Some(mut start) = segments.len().checked_sub(1) else { return Ok(()) };
        let (mut elements, is_batch) =
            (segments[start].live.elements(), segments[start].live.graphs >= BATCH_GRAPHS);
        while let Some(before) = start.checked_sub(1)
            && let ratio = if !is_batch && fit(&segments[before..], SMALL_SHARE) { 8 } else { 2 }
            && segments[before].live.elements() < ratio * elements
            && fit(&segments[before..], if is_batch { BATCH_SHARE } else { 1 })
        {
            start = before;
            elements += segments[start].live.elements();
        }
        // A batch is not indexed again only to take in a few graphs.
        let newest = segments[segments.len() - 1].live.elements();
        let adds_little = is_batch && elements - newest <= newest / 8;
        if start + 1 < segments.len() && !adds_little {
            self.rewrite(name, start..segments.len(), monitor)?;
        }
        Ok(())
    }

    /// Leaves a collection in as few segments as will hold it, with no deleted graph and no stale data.
    pub fn compact(&mut self, name: &str, monitor: &Monitor) -> Result<()> {
        let mut start = 0;
        loop {
            let collection = self.state.collection(name)?;
            let segments = &collection.segments;
            let Some(first) = segments.get(start) else { return Ok(()) };
            let joined = (start + 2..=segments.len()).take_while(|&end| fit(&segments[start..end], 1)).last();
            let stale = self.store.derivations(collection).iter().any(|it| !it.is_current_in(first));
            start += if joined.is_some() || stale || first.deleted.is_some() {
                self.rewrite(name, start..joined.unwrap_or(start + 1), monitor)?
            } else {
                1
            };
        }
    }

    /// Replaces a run of segments by new ones with the same live graphs, and returns how many those are.
    pub(crate) fn rewrite(
        &mut self,
        name: &str,
        positions: Range<usize>,
        monitor: &Monitor,
    ) -> Result<usize> {
        let collection = self.state.collection(name)?.clone();
        let mut draft = Draft::new(collection.directed);
        let mut written = Vec::new();
        for position in positions.clone() {
            let segment = self.state.segment(&collection, position)?;
            for row in segment.live_rows().ones() {
                monitor.check()?;
                let graph = segment.graph(row)?;
                if !draft.has_room_for(&graph) {
                    let full = std::mem::replace(&mut draft, Draft::new(collection.directed));
                    written.push(self.sealing(name, full)?(monitor)?);
                }
                draft.push(segment.id(row), &graph);
            }
        }
        if !draft.is_empty() {
            written.push(self.sealing(name, draft)?(monitor)?);
        }
        let count = written.len();
        self.collection(name)?.segments.splice(positions, written);
        Ok(count)
    }
}
