//! Scans a collection: seeks by id, prunes by dominance, filters, verifies, and runs the rest.

use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_containment::Pruning;
use hassedb_graph::{GraphId, Unit};
use hassedb_storage::Segment;

use super::probe::{Probe, patterns_in};
use super::sink::Sink;
use super::{Flow, Stage, Worker};
use crate::plan::Nearest;
use crate::plan::tree::{IdTestKind, Lookup, Question, RowsByKey, Scan, Search, Slot, Sought, Step};
use crate::value::{Held, Key};
use crate::{GraphRef, Result, Value};

/// The nodes and edges in the first share of a scan: little enough that `LIMIT` returns at once.
const FIRST_SHARE_ELEMENTS: u64 = 4096;
/// Up to this many patterns, asking each one's probe beats embedding every host.
const FEW_PATTERNS: usize = 2048;
/// The most patterns whose candidates a thread holds all at once.
const CATALOGUE_PATTERNS: usize = 8192;

/// The ids that a scan's filters allow.
pub(super) struct Ids {
    range: RangeInclusive<u64>,
    /// Sorted.
    among: Option<Vec<u64>>,
    /// Whether `among` is what a search for nearest neighbours has left.
    is_shortlist: bool,
}

impl Ids {
    fn at_most(&self) -> u64 {
        self.among.as_ref().map_or(self.range.end() - self.range.start() + 1, |among| among.len() as u64)
    }
}

/// The rows of a segment that are still possible.
pub(super) enum Rows {
    All,
    Listed(Vec<u32>),
    Marked(FixedBitSet),
}

impl Rows {
    fn len(&self, segment: &Segment) -> usize {
        match self {
            Self::All => segment.graph_count(),
            Self::Listed(rows) => rows.len(),
            Self::Marked(rows) => rows.count_ones(..),
        }
    }

    fn keep(&mut self, allowed: &FixedBitSet, segment: &Segment) {
        match self {
            Self::All => {
                *self = Self::Marked(segment.live_rows());
                self.keep(allowed, segment);
            }
            Self::Listed(rows) => rows.retain(|&row| allowed.contains(row as usize)),
            Self::Marked(rows) => rows.intersect_with(allowed),
        }
    }

    pub fn into_list(self, segment: &Segment) -> Vec<u32> {
        match self {
            Self::All => Self::Marked(segment.live_rows()).into_list(segment),
            Self::Listed(rows) => rows,
            Self::Marked(marked) => {
                let mut rows = Vec::with_capacity(marked.count_ones(..));
                rows.extend(marked.ones().map(|row| row as u32));
                rows
            }
        }
    }
}

/// What is left to do for the surviving rows of one segment.
pub(super) struct Pass<'a> {
    pub scan: &'a Scan,
    /// The segment's position in the collection.
    pub position: usize,
    /// For each of `scan.contains`, its probe, unless the index has answered exactly.
    probes: Vec<Option<Arc<Probe>>>,
    /// For each of `scan.within`, whether its host's index is still to be asked.
    prune_within: Vec<bool>,
    pub rest: &'a [Step],
}

/// Does a scan's work on the segment at a position, and reports progress if told to.
type SegmentBody<'b> = dyn Fn(&mut Worker<'_>, usize, bool, &mut Sink<'_>) -> Result<Flow> + Sync + 'b;

impl Worker<'_> {
    pub(super) fn scan(&mut self, scan: &Scan, rest: &[Step], sink: &mut Sink<'_>) -> Result<Flow> {
        let mut ids = self.allowed_ids(scan);
        if let Some(nearest) = Nearest::of(scan, rest, sink.output)
            && self.run.context.pruning != Pruning::Off
            && ids.at_most() > nearest.count as u64
            && let Some(near) = self.shortlist(&nearest, scan, &ids, rest, sink)?
        {
            (ids.among, ids.is_shortlist) = (Some(near), true);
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

    /// A test that fails or compares with anything but an integer narrows nothing: its filter decides.
    fn allowed_ids(&mut self, scan: &Scan) -> Ids {
        let (mut low, mut high, mut among) = (0, i64::MAX, None);
        for test in &scan.ids {
            match (self.evaluate(&scan.filters[test.filter].operands()[test.operand]), test.kind) {
                (Ok(Value::List(items)), IdTestKind::Among) => {
                    let mut ids: Vec<_> = items.iter().filter_map(Value::as_position).collect();
                    ids.sort_unstable();
                    ids.dedup();
                    (low, high) = (
                        low.max(ids.first().map_or(0, |&id| id as i64)),
                        high.min(ids.last().map_or(-1, |&id| id as i64)),
                    );
                    among = Some(ids);
                }
                (Ok(value), IdTestKind::Equal) => {
                    let id = value.as_position().map_or(-1, |id| id as i64);
                    (low, high) = (low.max(id), high.min(id));
                }
                (Ok(Value::Int(bound)), IdTestKind::AtLeast) => low = low.max(bound),
                (Ok(Value::Int(bound)), IdTestKind::AtMost) => high = high.min(bound),
                _ => {}
            }
        }
        if high < low {
            Ids { range: 0..=0, among: Some(Vec::new()), is_shortlist: false }
        } else {
            Ids { range: low as u64..=high as u64, among, is_shortlist: false }
        }
    }

    /// The rows of a segment that seeking and dominance leave. The others count as done.
    pub(super) fn candidates<'s>(
        &mut self,
        scan: &'s Scan,
        position: usize,
        ids: &Ids,
        reports: bool,
        rest: &'s [Step],
    ) -> Result<(Pass<'s>, Rows)> {
        let first = &self.first_graph(scan, position)?;
        let segment = first.segment().expect("a scan opens segments");
        let mut rows = match &scan.lookup {
            Some(lookup) if ids.at_most() > 1 && !ids.is_shortlist => {
                self.look_up(scan, lookup, first, position)
            }
            _ if scan.ids.is_empty() && !ids.is_shortlist => Rows::All,
            _ => seek(segment, ids),
        };
        let count = rows.len(segment);
        self.profile.count(Stage::Scan, count, count);

        let mut pass = Pass { scan, position, probes: Vec::new(), prune_within: Vec::new(), rest };
        self.in_stage(Stage::Dominance, |worker| worker.prune(&mut pass, first, segment, &mut rows))?;
        reports.then(|| self.run.context.monitor.advance((count - rows.len(segment)) as u64));
        Ok((pass, rows))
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
        let (pass, rows) = self.candidates(scan, position, ids, reports, rest)?;
        let first = &self.first_graph(scan, position)?;
        let (segment, monitor) = (first.segment().expect("a scan opens segments"), self.run.context.monitor);
        let unfiltered =
            scan.filters.is_empty() && scan.within.is_empty() && pass.probes.iter().all(Option::is_none);
        let left = rows.len(segment);
        let counted = unfiltered && rest.is_empty() && sink.only_counts(|&slot| slot == scan.slot);
        if counted {
            reports.then(|| monitor.advance(left as u64));
            self.profile.count(Stage::Verify, left * pass.probes.len(), left * pass.probes.len());
            return sink.push_times(self, left as u128);
        }

        let rows = rows.into_list(segment);
        let leads_to_loop =
            rest.iter().any(|step| !matches!(step, Step::Filter(condition) if !condition.costly));
        let share = if leads_to_loop {
            1
        } else {
            FIRST_SHARE_ELEMENTS.div_ceil(segment.mean_size().max(16)) as usize
        };
        self.spread(rows.len(), share, Stage::Scan, sink, &|worker, share, sink| {
            let flow = worker.scan_rows(&pass, &rows[share.clone()], sink);
            reports.then(|| monitor.advance(share.len() as u64));
            flow
        })
    }

    /// This thread's own handle on a segment: threads that shared one would contend for its reference count.
    pub(super) fn first_graph(&mut self, scan: &Scan, position: usize) -> Result<GraphRef> {
        let first = match self.memory.segments.entry((scan.slot, position)) {
            Entry::Occupied(opened) => opened.into_mut(),
            Entry::Vacant(vacant) => vacant
                .insert(GraphRef::first_of(self.run.context.data()?.segment(&scan.collection, position)?)),
        };
        Ok(first.clone())
    }

    /// The rows whose key may equal the one that earlier variables give.
    fn look_up(&mut self, scan: &Scan, lookup: &Lookup, first: &GraphRef, position: usize) -> Rows {
        let operands = scan.filters[lookup.filter].operands();
        let Ok(wanted) = self.evaluate(&operands[1 - lookup.own_operand]) else { return Rows::All };
        let table = lookup.tables[position].get_or_init(|| {
            let (mut table, mut held) = (RowsByKey::default(), Held::new(self.run.context.monitor));
            for row in first.segment()?.live_rows().ones() {
                self.tick().ok()?;
                self.frame[scan.slot].set_graph(first, row);
                let key = self.evaluate(&operands[lookup.own_operand]).ok()?;
                held.add(std::slice::from_ref(&key), 3 * size_of::<Value>()).ok()?;
                table.entry(Key(key)).or_default().push(row as u32);
            }
            table.remove(&Key(Value::Null));
            Some((table, held))
        });
        // The filter must see graphs that it refuses to compare.
        let is_comparable =
            |table: &RowsByKey| table.keys().next().is_none_or(|key| key.0.equals(&wanted).is_ok());
        match table {
            Some((table, _)) if is_comparable(table) => {
                Rows::Listed(table.get(&Key(wanted)).cloned().unwrap_or_default())
            }
            _ => Rows::All,
        }
    }

    /// Removes the rows that dominance rules out, and notes in `pass` what is left to verify.
    fn prune(
        &mut self,
        pass: &mut Pass<'_>,
        first: &GraphRef,
        segment: &Segment,
        rows: &mut Rows,
    ) -> Result<()> {
        let (scan, pruning) = (pass.scan, self.run.context.pruning);
        for (number, search) in scan.contains.iter().chain(&scan.screens).enumerate() {
            let before = rows.len(segment);
            let (Some(sought), 1..) = (self.sought(search)?, before) else {
                *rows = Rows::Listed(Vec::new());
                return Ok(());
            };
            let blame = |error: crate::Error| error.at(search.span);
            let question = if number < scan.contains.len() { Question::Contains } else { Question::Count };
            let probe = self.probe(question, search, sought.as_ref(), first).map_err(blame)?;
            let candidates = probe.candidates(first, before, self.run.context).map_err(blame)?;
            candidates.inspect(|candidates| rows.keep(&candidates.rows, segment));
            self.profile.count(Stage::Dominance, before, rows.len(segment));
            let exact = candidates.is_some_and(|candidates| candidates.exact);
            pass.probes.extend((number < scan.contains.len()).then(|| (!exact).then_some(probe)));
        }
        for search in &scan.within {
            let before = rows.len(segment);
            let host = self.evaluate(&search.host)?;
            // A stored host has an index of its own, which each pattern need ask only once.
            let worth_it = |host: &&GraphRef| {
                host.segment().is_none() || before > FEW_PATTERNS || pruning == Pruning::Full
            };
            let is_graph = matches!(&search.pattern, Sought::Graph(pattern) if pattern.slot().is_some());
            let host = host.graph().ok().filter(|_| pruning != Pruning::Off);
            let embedded =
                host.filter(|host| is_graph && worth_it(host)).map(|host| patterns_in(first, host));
            let screened = host.filter(|host| {
                host.segment().is_some() && before == segment.graph_count() && before <= CATALOGUE_PATTERNS
            });
            let allowed =
                embedded.transpose()?.flatten().or_else(|| self.screen(search, scan.slot, first, screened?));
            if let Some(allowed) = &allowed {
                rows.keep(allowed, segment);
                self.profile.count(Stage::Dominance, before, rows.len(segment));
            }
            pass.prune_within.push(allowed.is_none());
        }
        Ok(())
    }

    fn scan_rows(&mut self, pass: &Pass<'_>, rows: &[u32], sink: &mut Sink<'_>) -> Result<Flow> {
        let Pass { scan, position, rest, .. } = *pass;
        let first = &self.first_graph(scan, position)?;
        let (rows, outcome) = self.sift(pass, first, rows.to_vec())?;
        for row in rows {
            self.frame[scan.slot].set_graph(first, row as usize);
            if self.steps(rest, sink)?.is_break() {
                return Ok(Flow::Break(()));
            }
        }
        outcome
    }

    /// The rows that pass the scan's filters and searches, and the error of the row that cut them short, if any.
    pub(super) fn sift(
        &mut self,
        pass: &Pass<'_>,
        first: &GraphRef,
        mut rows: Vec<u32>,
    ) -> Result<(Vec<u32>, Result<Flow>)> {
        // An error waits until the rows before it have had their turn, however the scan is cut into shares.
        let (scan, mut outcome) = (pass.scan, Ok(Flow::Continue(())));
        if !scan.filters.is_empty() {
            self.retain(scan.slot, first, &mut rows, &mut outcome, |worker, _| worker.filter(&scan.filters));
        }
        for (search, probe) in scan.contains.iter().zip(&pass.probes) {
            let before = rows.len();
            self.in_stage(Stage::Verify, |worker| match probe {
                None => Ok(()),
                Some(probe) if probe.is_self_contained() => worker.verify_together(probe, first, &mut rows),
                Some(probe) => {
                    let contains =
                        |worker: &mut Self, row| worker.contains(probe, search, &first.sibling(row));
                    worker.retain(scan.slot, first, &mut rows, &mut outcome, contains);
                    Ok(())
                }
            })?;
            self.profile.count(Stage::Verify, before, rows.len());
        }
        for (search, &prune) in scan.within.iter().zip(&pass.prune_within) {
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
        failure.into_iter().for_each(|error| *outcome = Err(error));
    }
}

fn seek(segment: &Segment, ids: &Ids) -> Rows {
    let (start, end) = (*ids.range.start(), *ids.range.end());
    let rows = segment.first_row_from(GraphId(start))..segment.first_row_from(GraphId(end + 1));
    Rows::Listed(match &ids.among {
        _ if rows.is_empty() => Vec::new(),
        Some(among) => {
            let (low, high) = (segment.id(rows.start).0, segment.id(rows.end - 1).0);
            let inside = among[among.partition_point(|&id| id < low)..].iter().take_while(|&&id| id <= high);
            inside.filter_map(|&id| segment.row_of(GraphId(id))).map(|row| row as u32).collect()
        }
        None => rows.filter(|&row| !segment.is_deleted(row)).map(|row| row as u32).collect(),
    })
}
