//! Scans a collection: seeks by id, narrows by indexes and columns, filters, verifies, and runs the rest.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use hassedb_graph::{GraphId, Unit};
use hassedb_search::{RowSet, Selection};

use super::prepared::PreparedSearch;
use super::restrict::Ids;
use super::sink::Sink;
use super::{Flow, Stage, Worker};
use crate::plan::TopK;
use crate::plan::restriction::Restriction;
use crate::plan::tree::{Expr, Question, Scan, Search, Slot, Step};
use crate::{GraphRef, Result, Value};

/// The nodes and edges in the first share of a scan: little enough that `LIMIT` returns at once.
const FIRST_SHARE_ELEMENTS: u64 = 4096;

/// What is left to do for the candidates of one segment.
pub(super) struct SegmentScan<'a> {
    pub scan: &'a Scan,
    /// The segment's position in the collection.
    position: usize,
    /// The positions of the filters that every candidate is known to pass.
    settled: Vec<usize>,
    /// For each of `scan.contains`, its search, unless an index has answered exactly.
    searches: Vec<Option<Arc<PreparedSearch>>>,
    /// For each of `scan.within`, whether its host's indexes are still to be asked.
    prune_within: Vec<bool>,
    pub rest: &'a [Step],
}

impl SegmentScan<'_> {
    fn filters(&self) -> impl Iterator<Item = &Expr> {
        let open =
            self.scan.filters.iter().enumerate().filter(|(position, _)| !self.settled.contains(position));
        open.map(|(_, filter)| filter)
    }
}

/// Does a scan's work on the segment at a position, and reports progress if told to.
type SegmentBody<'b> = dyn Fn(&mut Worker<'_>, usize, bool, &mut Sink<'_>) -> Result<Flow> + Sync + 'b;

impl Worker<'_> {
    pub(super) fn scan(&mut self, scan: &Scan, rest: &[Step], sink: &mut Sink<'_>) -> Result<Flow> {
        let mut ids = self.allowed_ids(scan);
        if let Some(top) = TopK::of(scan, rest, sink.output, self.run.search)
            && ids.at_most() > top.count as u64
            && let Some(best) = self.shortlist(&top, scan, &ids, rest, sink)?
        {
            ids.among = Some(best);
        }
        self.each_segment(scan, &ids, sink, &|worker, position, reports, sink| {
            worker.scan_segment(scan, position, &ids, reports, rest, sink)
        })
    }

    pub(super) fn each_segment(
        &mut self,
        scan: &Scan,
        ids: &Ids,
        sink: &mut Sink<'_>,
        body: &SegmentBody<'_>,
    ) -> Result<Flow> {
        let collection = &scan.collection;
        let first = collection.segment_of(GraphId(*ids.range.start())).unwrap_or(0);
        let end = collection.segment_of(GraphId(*ids.range.end())).map_or(0, |last| last + 1).max(first);

        let graphs = ids.at_most().min(collection.graph_count());
        let reports = !self.reporting && graphs > 1;
        if reports {
            self.run.context.monitor.start(format!("scanning {}", collection.name()), Unit::Graphs, graphs);
        }
        self.reporting |= reports;
        let flow = self.spread(end - first, 1, Stage::Scan, sink, &|worker, share, sink| {
            for position in share {
                if body(worker, first + position, reports, sink)?.is_break() {
                    return Ok(Flow::Break(()));
                }
            }
            Ok(Flow::Continue(()))
        });
        self.reporting &= !reports;
        flow
    }

    /// The rows of a segment that are left without visiting any. The others count as done.
    pub(super) fn candidates<'s, 'f>(
        &mut self,
        scan: &'s Scan,
        first: &'f GraphRef,
        position: usize,
        ids: &Ids,
        reports: bool,
        rest: &'s [Step],
    ) -> Result<(SegmentScan<'s>, RowSet<'f>)> {
        let segment = first.segment().expect("a scan opens segments");
        let mut rows = RowSet::live(segment);
        ids.seek(&mut rows);
        if let Some(join) = scan.join.as_ref().filter(|_| ids.at_most() > 1) {
            let bind = |worker: &mut Self, row| worker.frame[scan.slot].set_graph(first, row);
            if let Some(found) =
                self.probe(join, &join.tables[position], || segment.live_rows().into_ones(), bind)
            {
                rows.keep_listed(found.to_vec());
            }
        }
        let count = rows.len();
        self.profile.count(Stage::Scan, count, count);

        let (settled, searches, prune_within) = Default::default();
        let mut left = SegmentScan { scan, position, settled, searches, prune_within, rest };
        for restriction in scan.restrictions.iter().filter(|it| !it.indexes.is_empty()) {
            self.restrict(restriction, Stage::Index, first, &mut left, &mut rows)?;
        }
        if scan.searches().next().is_some() {
            self.in_stage(Stage::Dominance, |worker| worker.prune(&mut left, first, &mut rows))?;
        }
        for restriction in scan.restrictions.iter().filter(|it| it.indexes.is_empty()) {
            let stage = if restriction.is_call() { Stage::Nearest } else { Stage::Columns };
            self.restrict(restriction, stage, first, &mut left, &mut rows)?;
        }
        if reports {
            self.run.context.monitor.advance((count - rows.len()) as u64);
        }
        Ok((left, rows))
    }

    fn restrict(
        &mut self,
        restriction: &Restriction,
        stage: Stage,
        first: &GraphRef,
        left: &mut SegmentScan<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<()> {
        let Some(filter) = self.filter_of(restriction) else { return Ok(()) };
        let before = rows.len();
        let selection = self.in_stage(stage, |worker| worker.run.search.filter(first, &filter, rows))?;
        self.profile.count(stage, before, rows.len());
        if selection == Selection::Exact {
            left.settled.extend(restriction.filter);
        }
        Ok(())
    }

    /// Removes the rows that indexes rule out for the scan's patterns, and notes what is left to verify.
    fn prune(&mut self, left: &mut SegmentScan<'_>, first: &GraphRef, rows: &mut RowSet<'_>) -> Result<()> {
        let scan = left.scan;
        for (number, search) in scan.contains.iter().chain(&scan.screens).enumerate() {
            let before = rows.len();
            let (Some(pattern), 1..) = (self.pattern_value(search)?, before) else {
                rows.clear();
                return Ok(());
            };
            let blame = |error: crate::Error| error.at(search.span);
            let is_verified_here = number < scan.contains.len();
            let question = if is_verified_here { Question::Contains } else { Question::Count };
            let prepared = self.prepared(question, search, pattern.as_ref(), first).map_err(blame)?;
            let mut is_exact = false;
            if let Some(candidates) =
                prepared.search.candidates(first, before, self.run.search).map_err(blame)?
            {
                rows.keep_marked(&candidates.rows);
                is_exact = candidates.exact;
            }
            self.profile.count(Stage::Dominance, before, rows.len());
            if is_verified_here {
                left.searches.push((!is_exact).then_some(prepared));
            }
        }
        for search in &scan.within {
            let before = rows.len();
            let is_pruned = self.prune_patterns(search, scan.slot, first, rows)?;
            if is_pruned {
                self.profile.count(Stage::Dominance, before, rows.len());
            }
            left.prune_within.push(!is_pruned);
        }
        Ok(())
    }

    fn scan_segment(
        &mut self,
        scan: &Scan,
        position: usize,
        ids: &Ids,
        reports: bool,
        rest: &[Step],
        sink: &mut Sink<'_>,
    ) -> Result<Flow> {
        let first = self.first_graph(scan, position)?;
        let (left, rows) = self.candidates(scan, &first, position, ids, reports, rest)?;
        let monitor = self.run.context.monitor;
        let advance = |graphs: usize| {
            if reports {
                monitor.advance(graphs as u64);
            }
        };
        let all_pass = left.filters().next().is_none()
            && scan.within.is_empty()
            && left.searches.iter().all(Option::is_none);
        if all_pass && rest.is_empty() && sink.only_counts(|&slot| slot == scan.slot) {
            let count = rows.len();
            advance(count);
            self.profile.count(Stage::Verify, count * left.searches.len(), count * left.searches.len());
            return sink.push_times(self, count as u128);
        }

        let leads_to_loop =
            rest.iter().any(|step| !matches!(step, Step::Filter(condition) if !condition.costly));
        let graph_size = rows.segment().mean_size().max(16);
        let share = if leads_to_loop { 1 } else { FIRST_SHARE_ELEMENTS.div_ceil(graph_size) as usize };
        let rows = rows.to_list();
        if rows.is_empty() {
            return self.tick().map(Flow::Continue);
        }
        self.spread(rows.len(), share, Stage::Scan, sink, &|worker, share, sink| {
            let flow = worker.scan_rows(&left, &rows[share.clone()], sink);
            advance(share.len());
            flow
        })
    }

    /// This thread's own handle on a segment: threads that shared one would contend for its reference count.
    pub(super) fn first_graph(&mut self, scan: &Scan, position: usize) -> Result<GraphRef> {
        let first = match self.cache.segments.entry((scan.slot, position)) {
            Entry::Occupied(opened) => opened.into_mut(),
            Entry::Vacant(vacant) => vacant
                .insert(GraphRef::first_of(self.run.context.data()?.segment(&scan.collection, position)?)),
        };
        Ok(first.clone())
    }

    fn scan_rows(&mut self, left: &SegmentScan<'_>, rows: &[u32], sink: &mut Sink<'_>) -> Result<Flow> {
        let first = &self.first_graph(left.scan, left.position)?;
        let (rows, outcome) = self.filter_rows(left, first, rows.to_vec())?;
        for row in rows {
            self.frame[left.scan.slot].set_graph(first, row as usize);
            if self.steps(left.rest, sink)?.is_break() {
                return Ok(Flow::Break(()));
            }
        }
        outcome
    }

    /// The rows that pass the scan's filters and searches, and the error of the row that cut them short, if any.
    pub(super) fn filter_rows(
        &mut self,
        left: &SegmentScan<'_>,
        first: &GraphRef,
        mut rows: Vec<u32>,
    ) -> Result<(Vec<u32>, Result<Flow>)> {
        // An error waits until the rows before it have had their turn, however the scan is cut into shares.
        let (scan, mut outcome) = (left.scan, Ok(Flow::Continue(())));
        if left.filters().next().is_some() {
            self.retain(scan.slot, first, &mut rows, &mut outcome, |worker, _| worker.filter(left.filters()));
        }
        for (search, prepared) in scan.contains.iter().zip(&left.searches) {
            let before = rows.len();
            self.in_stage(Stage::Verify, |worker| match prepared {
                None => Ok(()),
                Some(prepared) if prepared.search.is_batch() => {
                    worker.verify_together(prepared, first, &mut rows)
                }
                Some(prepared) => {
                    let contains =
                        |worker: &mut Self, row| worker.contains(prepared, search, &first.sibling(row));
                    worker.retain(scan.slot, first, &mut rows, &mut outcome, contains);
                    Ok(())
                }
            })?;
            self.profile.count(Stage::Verify, before, rows.len());
        }
        for (search, &prune) in scan.within.iter().zip(&left.prune_within) {
            self.retain(scan.slot, first, &mut rows, &mut outcome, |worker, _| {
                worker.is_found(search, prune)
            });
        }
        Ok((rows, outcome))
    }

    fn is_found(&mut self, search: &Search, prune: bool) -> Result<bool> {
        let found = self.answer(Question::Contains, search, prune).map_err(|error| error.at(search.span))?;
        Ok(matches!(found, Value::Bool(true)))
    }

    /// Keeps the rows that pass a test, up to the first that fails it with an error.
    fn retain(
        &mut self,
        slot: Slot,
        first: &GraphRef,
        rows: &mut Vec<u32>,
        outcome: &mut Result<Flow>,
        mut test: impl FnMut(&mut Self, usize) -> Result<bool>,
    ) {
        let mut failure = None;
        rows.retain(|&row| {
            self.frame[slot].set_graph(first, row as usize);
            failure.is_none()
                && test(self, row as usize).map_err(|error| failure = Some(error)).unwrap_or(false)
        });
        if let Some(error) = failure {
            *outcome = Err(error);
        }
    }
}
