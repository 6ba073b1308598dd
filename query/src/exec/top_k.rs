//! Narrows a scan to the graphs that can be among the best k. Those go through the ordinary scan and sort.

use hassedb_search::Ranking;

use super::restrict::Ids;
use super::scan::SegmentScan;
use super::sink::Sink;
use super::{Flow, Stage, Worker};
use crate::plan::TopK;
use crate::plan::tree::{Scan, Step};
use crate::{GraphRef, Result};

impl Worker<'_> {
    /// The ids that are left, in order, unless the ranker has no bounds for this call.
    pub(super) fn shortlist(
        &mut self,
        top: &TopK<'_>,
        scan: &Scan,
        ids: &Ids,
        rest: &[Step],
        sink: &mut Sink<'_>,
    ) -> Result<Option<Vec<u64>>> {
        let scorer = self.operands(&top.operands).and_then(|operands| top.ranker.scorer(&operands));
        let Some(scorer) = scorer else { return Ok(None) };
        let ranking = Ranking::new(scorer, top.count, f64::INFINITY);
        let monitor = self.run.context.monitor;
        let _ = self.each_segment(scan, ids, sink, &|worker, position, reports, sink| {
            let first = worker.first_graph(scan, position)?;
            let (segment, rows) = worker.candidates(scan, &first, position, ids, reports, rest)?;
            let rows = rows.to_list();
            let pages = Ranking::pages(&rows);
            worker.spread(pages.len(), 1, Stage::Nearest, sink, &|worker, share, _| {
                let first = worker.first_graph(scan, position)?;
                for rows in &pages[share] {
                    worker.profile.count(Stage::Nearest, rows.len(), 0);
                    worker.in_stage(Stage::Nearest, |worker| {
                        ranking.offer(&first, rows, monitor, &mut |row| worker.passes(&segment, &first, row))
                    })?;
                    if reports {
                        monitor.advance(rows.len() as u64);
                    }
                }
                Ok(Flow::Continue(()))
            })
        })?;
        let left: Vec<u64> = ranking.into_ids().into_iter().map(|id| id.0).collect();
        self.profile.count(Stage::Nearest, 0, left.len());
        Ok(Some(left))
    }

    /// Whether a row meets every condition of the query.
    fn passes(&mut self, segment: &SegmentScan<'_>, first: &GraphRef, row: u32) -> Result<bool> {
        let (rows, outcome) = self.filter_rows(segment, first, vec![row])?;
        let _ = outcome?;
        self.frame[segment.scan.slot].set_graph(first, row as usize);
        for step in segment.rest {
            if let Step::Filter(condition) = step
                && (rows.is_empty() || !self.filter([condition])?)
            {
                return Ok(false);
            }
        }
        Ok(!rows.is_empty())
    }
}
