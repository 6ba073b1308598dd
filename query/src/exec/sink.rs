//! Where rows go after the last step: into groups, into a sort, or straight out.

use hassedb_graph::Monitor;
use indexmap::IndexSet;

use super::gather::check_identity;
use super::groups::Groups;
use super::sort::Sorter;
use super::{Flow, Stage, Visit, Worker};
use crate::plan::tree::{Output, Slot};
use crate::value::{Held, Key};
use crate::{Result, Value};

/// The most values, and about the most bytes, that a fork holds back from the stream.
const FORK_VALUES: usize = 1 << 16;
const FORK_BYTES: usize = 4 << 20;

/// How many rows settle the result, if that is known.
fn enough(output: &Output) -> Option<usize> {
    let limit = output.limit.filter(|_| !output.distinct)?;
    limit.saturating_add(output.skip).try_into().ok()
}

/// The rows taken so far. Those of successive shares of a loop merge.
pub(super) enum Partial<'a> {
    Groups(Groups<'a>),
    Sorted(Sorter<'a>),
    /// Held back in a fork, which is full at `room` rows.
    Rows {
        values: Vec<Value>,
        count: usize,
        room: usize,
        held: Held,
    },
}

impl<'a> Partial<'a> {
    /// A fork with `room` sorts only if its first few rows are all that is wanted.
    fn after_groups(output: &'a Output, room: Option<usize>, monitor: &Monitor) -> Self {
        match room {
            _ if output.order.is_empty() => {}
            Some(room) if enough(output).is_none_or(|enough| enough > room) => {}
            _ => return Self::Sorted(Sorter::new(output, monitor)),
        }
        Self::Rows { values: Vec::new(), count: 0, room: room.unwrap_or(0), held: Held::new(monitor) }
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Groups(groups) => groups.bytes(),
            Self::Sorted(sorter) => sorter.bytes(),
            Self::Rows { held, .. } => held.bytes(),
        }
    }

    /// The rows held back from the stream.
    pub fn row_count(&self) -> usize {
        if let Self::Rows { count, .. } = self { *count } else { 0 }
    }
}

/// What another thread needs to make a sink of its own for the same query.
#[derive(Clone, Copy)]
pub(super) struct Fork<'a> {
    output: &'a Output,
    room: Option<usize>,
}

impl<'a> Fork<'a> {
    pub fn sink(self, monitor: &Monitor) -> Sink<'a> {
        let Self { output, room } = self;
        let partial = match &output.grouping {
            Some(grouping) => Partial::Groups(Groups::new(grouping, monitor)),
            None => Partial::after_groups(output, room, monitor),
        };
        Sink {
            output,
            partial,
            exit: None,
            row: Vec::new(),
            discarding: 0,
            sorted: 0,
            most_sorted: usize::MAX,
        }
    }
}

/// The distinct rows so far.
struct Seen {
    rows: IndexSet<Key<Box<[Value]>>, foldhash::fast::RandomState>,
    held: Held,
}

/// The way out, through `DISTINCT`, `SKIP` and `LIMIT`.
struct Exit<'a> {
    emit: &'a mut Visit<'a>,
    seen: Option<Seen>,
    skip: u64,
    left: u64,
}

pub(super) struct Sink<'a> {
    pub output: &'a Output,
    partial: Partial<'a>,
    /// A fork has none.
    exit: Option<Exit<'a>>,
    row: Vec<Value>,
    /// Rows to drop because a fork has delivered them already.
    discarding: usize,
    /// The rows that its sort has taken, and after how many no more are wanted.
    sorted: usize,
    most_sorted: usize,
}

impl<'a> Sink<'a> {
    pub fn new(output: &'a Output, emit: &'a mut Visit<'a>, monitor: &Monitor) -> Self {
        let seen = output.distinct.then(|| Seen { rows: IndexSet::default(), held: Held::new(monitor) });
        let left = output.limit.unwrap_or(u64::MAX);
        Self {
            exit: Some(Exit { emit, seen, skip: output.skip, left }),
            ..Fork { output, room: None }.sink(monitor)
        }
    }

    /// A sink for one shard's part, which leaves `SKIP` to the merge.
    pub fn for_part(output: &'a Output, emit: &'a mut Visit<'a>, monitor: &Monitor) -> Self {
        let mut sink = Self::new(output, emit, monitor);
        if let Some(exit) = &mut sink.exit {
            (exit.skip, exit.left) = (0, exit.left.saturating_add(exit.skip));
        }
        sink
    }

    pub fn fork(&self) -> Fork<'a> {
        let room = FORK_VALUES.div_ceil(self.output.columns.len().max(1));
        Fork { output: self.output, room: Some(enough(self.output).map_or(room, |enough| enough.min(room))) }
    }

    pub fn into_partial(self) -> Partial<'a> {
        self.partial
    }

    pub fn discard(&mut self, rows: usize) {
        self.discarding += rows;
    }

    /// The rows that its sort has taken. Of each fork's, only those that can reach the result count.
    pub fn sorted_rows(&self) -> usize {
        self.sorted
    }

    /// Says that no row can reach the result once its sort has taken so many.
    pub fn stop_sorting_at(&mut self, rows: usize) {
        self.most_sorted = rows;
    }

    /// Whether rows that differ only in the slots that `varies` are only counted.
    pub fn only_counts(&self, varies: impl Fn(&Slot) -> bool) -> bool {
        self.output.grouping.as_ref().is_some_and(|grouping| {
            grouping.aggregates.iter().all(|aggregation| aggregation.argument.is_none())
                && !grouping.keys.iter().any(|(key, _)| key.reads.iter().any(&varies))
        })
    }

    /// Takes the current frame as `times` rows; more than one only if it [`Self::only_counts`].
    #[inline]
    pub fn push_times(&mut self, worker: &mut Worker<'_>, times: u128) -> Result<Flow> {
        match &mut self.partial {
            _ if times == 0 => Ok(Flow::Continue(())),
            Partial::Groups(groups) => {
                worker.profile.count(Stage::Aggregate, times.try_into().unwrap_or(usize::MAX), 0);
                worker.in_stage(Stage::Aggregate, |worker| groups.add(worker, times)).map(Flow::Continue)
            }
            _ => worker.in_stage(Stage::Return, |worker| self.project(worker)),
        }
    }

    #[inline]
    pub fn push(&mut self, worker: &mut Worker<'_>) -> Result<Flow> {
        self.push_times(worker, 1)
    }

    fn project(&mut self, worker: &mut Worker<'_>) -> Result<Flow> {
        let mut row = std::mem::take(&mut self.row);
        row.clear();
        let mut held = None;
        for column in &self.output.columns {
            let value = worker.evaluate_held(&column.value, &mut held)?;
            if let Some(slot) = column.slot {
                worker.frame[slot] = value.clone();
            }
            row.push(value);
        }
        let mut flow = Flow::Continue(());
        if worker.holds(self.output.having.as_slice())? {
            for (key, _) in &self.output.order {
                row.push(worker.evaluate(key)?);
            }
            worker.profile.count(Stage::Sort, usize::from(!self.output.order.is_empty()), 0);
            drop(held);
            flow = self.take(&row, worker)?;
        }
        self.row = row;
        Ok(flow)
    }

    fn take(&mut self, row: &[Value], worker: &mut Worker<'_>) -> Result<Flow> {
        match (&mut self.partial, &mut self.exit) {
            _ if self.discarding > 0 => self.discarding -= 1,
            (Partial::Sorted(sorter), _) => {
                let (enough, context) = (enough(self.output), worker.run.context);
                worker.in_stage(Stage::Sort, |_| sorter.push(row, enough, context))?;
                self.sorted += 1;
                if self.sorted >= self.most_sorted {
                    return Ok(Flow::Break(()));
                }
            }
            (_, Some(exit)) => return exit.take(row, worker),
            (Partial::Rows { values, count, room, held }, None) => {
                held.add(row, 0)?;
                values.extend_from_slice(row);
                *count += 1;
                if count >= room || held.bytes() > FORK_BYTES {
                    return Ok(Flow::Break(()));
                }
            }
            (Partial::Groups(_), None) => unreachable!("rows are projected after grouping"),
        }
        Ok(Flow::Continue(()))
    }

    /// Adds the rows of a fork, which come after all so far.
    pub fn absorb(&mut self, later: Partial<'_>, worker: &mut Worker<'_>) -> Result<Flow> {
        match (&mut self.partial, later) {
            (Partial::Groups(groups), Partial::Groups(more)) => {
                worker.in_stage(Stage::Aggregate, |worker| groups.merge(more, worker.run.context))?
            }
            (_, Partial::Sorted(more)) => more.finish(worker.run.context, |row| self.take(row, worker))?,
            (_, Partial::Rows { values, count, .. }) => {
                let width = self.output.columns.len() + self.output.order.len();
                for row in 0..count {
                    if self.take(&values[row * width..][..width], worker)?.is_break() {
                        return Ok(Flow::Break(()));
                    }
                }
            }
            _ => unreachable!("a fork is of its sink's kind"),
        }
        Ok(if self.sorted >= self.most_sorted { Flow::Break(()) } else { Flow::Continue(()) })
    }

    /// Adds the rows of shards' parts.
    pub fn gather(&mut self, rows: &[Value], worker: &mut Worker<'_>) -> Result<Flow> {
        for row in rows {
            worker.tick()?;
            let row = row.items()?;
            if let Partial::Groups(groups) = &mut self.partial {
                groups.add_part(&row, worker.run.context)?;
            } else if self.take(&row, worker)?.is_break() {
                return Ok(Flow::Break(()));
            }
        }
        Ok(Flow::Continue(()))
    }

    /// Emits the groups as they stand, or the sorted rows with their keys.
    pub fn finish_part(self, worker: &mut Worker<'_>) -> Result<()> {
        match self {
            Self { partial: Partial::Groups(groups), exit: Some(exit), .. } => {
                groups.emit_part(worker.run.context, &mut |row| (exit.emit)(worker, row).map(drop))
            }
            Self { exit: Some(Exit { seen: Some(seen), .. }), .. } => {
                seen.rows.iter().try_for_each(|row| check_identity(&row.0))
            }
            Self { output, .. } => self.emit_sorted(output.columns.len() + output.order.len(), worker),
        }
    }

    /// Emits whatever waited for the last row.
    pub fn finish(mut self, worker: &mut Worker<'_>) -> Result<()> {
        let output = self.output;
        if output.grouping.is_some()
            && let Partial::Groups(groups) = std::mem::replace(
                &mut self.partial,
                Partial::after_groups(output, None, worker.run.context.monitor),
            )
        {
            worker.in_stage(Stage::Aggregate, |worker| groups.finish(worker, |worker| self.push(worker)))?;
        }
        self.emit_sorted(output.columns.len(), worker)
    }

    /// Emits the first `width` values of each row that waited for the sort.
    fn emit_sorted(self, width: usize, worker: &mut Worker<'_>) -> Result<()> {
        let (Partial::Sorted(sorter), Some(mut exit)) = (self.partial, self.exit) else { return Ok(()) };
        worker.in_stage(Stage::Sort, |worker| {
            sorter.finish(worker.run.context, |row| {
                worker.tick()?;
                worker.profile.count(Stage::Sort, 0, 1);
                worker.in_stage(Stage::Return, |worker| exit.take(&row[..width], worker))
            })
        })
    }
}

impl Exit<'_> {
    #[inline]
    fn take(&mut self, row: &[Value], worker: &mut Worker<'_>) -> Result<Flow> {
        worker.profile.count(Stage::Return, 1, 0);
        if let Some(Seen { rows, held }) = &mut self.seen {
            if rows.contains(&Key(row)) {
                return Ok(Flow::Continue(()));
            }
            held.add(row, 4 * size_of::<Box<[Value]>>())?;
            rows.insert(Key(row.into()));
        }
        if self.skip > 0 {
            self.skip -= 1;
            return Ok(Flow::Continue(()));
        }
        worker.profile.count(Stage::Return, 0, 1);
        let flow = (self.emit)(worker, row)?;
        self.left -= 1;
        Ok(if self.left == 0 { Flow::Break(()) } else { flow })
    }
}
