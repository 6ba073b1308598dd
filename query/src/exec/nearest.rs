//! Narrows a scan to the graphs that can be among the nearest to a target.
//!
//! Sketches bound each distance from both sides. Once k graphs have passed the filters, the k-th smallest of their
//! upper bounds is the reach: a graph whose lower bound is beyond it is strictly further than k others, and needs no
//! filtering. What is left goes through the ordinary scan and sort, which so decide distances, ties and errors.

use std::collections::BinaryHeap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hassedb_graph::Column;
use hassedb_storage::PAGE_ROWS;

use super::scan::{Ids, Pass};
use super::sink::Sink;
use super::sketch::{Bounds, Sketch, Target};
use super::{Flow, Stage, Worker};
use crate::functions::vector::Metric;
use crate::plan::Nearest;
use crate::plan::tree::{Scan, Step};
use crate::{GraphRef, Result};

/// One search, shared among threads. Its outcome does not depend on the order in which they add to it.
struct Search<'a> {
    nearest: &'a Nearest<'a>,
    target: Target,
    shortlist: Mutex<Shortlist>,
}

#[derive(Default)]
struct Shortlist {
    /// The smallest upper bounds of graphs that pass. They are not negative, so they sort as their bits do.
    highs: BinaryHeap<u64>,
    /// Each graph that was within reach and did not fail a filter, with its lower bound.
    kept: Vec<(u64, f64)>,
}

impl Search<'_> {
    fn shortlist(&self) -> MutexGuard<'_, Shortlist> {
        self.shortlist.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reach(&self) -> f64 {
        let highs = &self.shortlist().highs;
        highs
            .peek()
            .filter(|_| highs.len() == self.nearest.count)
            .map_or(f64::INFINITY, |&bits| f64::from_bits(bits))
    }

    fn keep(&self, id: u64, bounds: Bounds) {
        let mut shortlist = self.shortlist();
        shortlist.kept.push((id, bounds.low));
        shortlist.highs.push(bounds.high.to_bits());
        if shortlist.highs.len() > self.nearest.count {
            shortlist.highs.pop();
        }
    }
}

impl Worker<'_> {
    /// The ids that are left, in order, unless the target is such that every graph must be measured.
    pub(super) fn shortlist(
        &mut self,
        nearest: &Nearest<'_>,
        scan: &Scan,
        ids: &Ids,
        rest: &[Step],
        sink: &mut Sink<'_>,
    ) -> Result<Option<Vec<u64>>> {
        let target = self.evaluate(nearest.target).ok().and_then(|value| Target::new(&value, nearest.metric));
        let Some(target) = target else { return Ok(None) };
        let search = Search { nearest, target, shortlist: Mutex::default() };
        let _ = self.each_segment(scan, ids, sink, &|worker, position, reports, sink| {
            let (pass, rows) = worker.candidates(scan, position, ids, reports, rest)?;
            let first = worker.first_graph(scan, position)?;
            let rows = rows.into_list(first.segment().expect("a scan opens segments"));
            let (monitor, mut left) = (worker.run.context.monitor, &rows[..]);
            let pages: Vec<&[u32]> = std::iter::from_fn(|| {
                let page = *left.first()? as usize / PAGE_ROWS;
                left.split_off(..left.partition_point(|&row| row as usize / PAGE_ROWS == page))
            })
            .collect();
            worker.spread(pages.len(), 1, Stage::Nearest, sink, &|worker, share, _| {
                for rows in &pages[share] {
                    monitor.check()?;
                    worker.in_stage(Stage::Nearest, |worker| worker.search_page(&search, &pass, rows))?;
                    reports.then(|| monitor.advance(rows.len() as u64));
                }
                Ok(Flow::Continue(()))
            })
        })?;

        let reach = search.reach();
        let mut left: Vec<u64> =
            search.shortlist().kept.iter().filter(|(_, low)| *low <= reach).map(|&(id, _)| id).collect();
        left.sort_unstable();
        self.profile.count(Stage::Nearest, 0, left.len());
        Ok(Some(left))
    }

    fn search_page(&mut self, search: &Search<'_>, pass: &Pass<'_>, rows: &[u32]) -> Result<()> {
        let first = &self.first_graph(pass.scan, pass.position)?;
        let segment = first.segment().expect("a scan opens segments");
        let (page, metric) = (rows[0] as usize / PAGE_ROWS, search.target.metric);
        let make = |column: &Column| Sketch::new(column, metric);
        let sketch =
            segment.summary(search.nearest.field, page, metric == Metric::Cosine, Sketch::heap_size, make)?;
        self.profile.count(Stage::Nearest, rows.len(), 0);

        // The nearest first, so that the reach shrinks before the others are filtered.
        let mut near = sketch.near(&search.target, rows, page * PAGE_ROWS, search.reach());
        near.sort_by(|a, b| a.1.low.total_cmp(&b.1.low));
        for (row, bounds) in near.into_iter().take_while(|(_, bounds)| bounds.low <= search.reach()) {
            match self.passes(pass, first, row) {
                Ok(false) => {}
                Ok(true) => search.keep(segment.id(row as usize).0, bounds),
                // The error comes again in the scan, if this graph is still within reach then.
                Err(_) => {
                    self.run.context.monitor.check()?;
                    search.keep(segment.id(row as usize).0, Bounds { high: f64::INFINITY, ..bounds });
                }
            }
        }
        Ok(())
    }

    fn passes(&mut self, pass: &Pass<'_>, first: &GraphRef, row: u32) -> Result<bool> {
        let (rows, outcome) = self.sift(pass, first, vec![row])?;
        let _ = outcome?;
        self.frame[pass.scan.slot].set_graph(first, row as usize);
        for step in pass.rest {
            if let Step::Filter(condition) = step
                && (rows.is_empty() || !self.filter(std::slice::from_ref(condition))?)
            {
                return Ok(false);
            }
        }
        Ok(!rows.is_empty())
    }
}
