//! Runs plans. Each step binds its variables in the frame and calls the rest, so rows stream.

mod counting;
mod distance;
mod embeddings;
mod evaluate;
mod gather;
mod groups;
mod hints;
mod matching;
mod nested;
mod patterns;
mod prepared;
mod profile;
mod restrict;
mod scan;
mod sink;
mod sort;
mod spread;
mod steps;
mod top_k;
mod write;

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use hassedb_search::{LabelSpace, Scratch, SearchContext};

pub use self::counting::skeleton;
use self::hints::Hints;
use self::patterns::PreparedPatterns;
use self::prepared::PreparedSearches;
use self::profile::{Profile, Stage};
pub use self::write::Written;
use crate::memo::Memos;
use crate::plan::tree::{Once, Slot};
use crate::value::Held;
use crate::{Context, Error, GraphRef, Notes, Plan, Receiver, Result, Value};

/// Whether more rows are wanted.
type Flow = ControlFlow<()>;

/// Makes each visit in turn, until one breaks or fails.
fn until_break(mut visits: impl Iterator<Item = Result<Flow>>) -> Result<()> {
    visits.find(|flow| !matches!(flow, Ok(Flow::Continue(())))).transpose().map(drop)
}

/// Takes the finished rows of a query.
type Emit<'a> = dyn FnMut(&[Value]) -> Result<()> + 'a;

/// The same, for what goes on with them in the frame.
type Visit<'a> = dyn FnMut(&mut Worker<'_>, &[Value]) -> Result<Flow> + 'a;

/// The visit that emits each row.
fn emitting(
    mut emit: impl FnMut(&[Value]) -> Result<()>,
) -> impl FnMut(&mut Worker<'_>, &[Value]) -> Result<Flow> {
    move |_, row| emit(row).map(Flow::Continue)
}

/// What the workers of one statement share.
pub(crate) struct Run<'a> {
    context: Context<'a>,
    search: SearchContext<'a>,
    profiling: bool,
    hints: Hints,
    memos: Memos,
    /// In a merge, the rows that the shards found in place of a split query's steps.
    parts: Option<&'a [Value]>,
    /// What workers have learnt, for the next to start.
    idle: Mutex<Vec<WorkerCache>>,
}

/// What a thread keeps from one share of the work to the next.
#[derive(Default)]
struct WorkerCache {
    searches: PreparedSearches,
    /// By search and segment of patterns, with the space of the hosts at hand.
    patterns: HashMap<(usize, LabelSpace), (LabelSpace, PreparedPatterns)>,
    /// Of the functions that are cached, by usage and arguments.
    results: HashMap<(&'static str, Vec<Value>), Value>,
    /// Of the distances, by usage.
    notes: HashMap<&'static str, Notes>,
    /// The first graph of each segment that a scan has opened, by the scan's slot and the segment's position.
    segments: HashMap<(Slot, usize), GraphRef>,
    /// One for each search under way: conditions may search too.
    scratches: Vec<Scratch>,
}

/// One thread's state.
pub(crate) struct Worker<'a> {
    run: &'a Run<'a>,
    frame: Vec<Value>,
    cache: WorkerCache,
    profile: Profile,
    ticks: u32,
    /// Whether a loop further out is reporting progress.
    reporting: bool,
    /// The memory of the large values that it computed before the first row.
    prelude_held: Option<Held>,
}

impl<'a> Run<'a> {
    pub fn new(context: Context<'a>, profiling: bool) -> Self {
        Self {
            context,
            search: context.search(),
            profiling,
            hints: Hints::default(),
            memos: Memos::default(),
            parts: None,
            idle: Mutex::default(),
        }
    }

    pub fn worker(&self, frame_size: usize) -> Worker<'_> {
        let (frame, profile) = (vec![Value::Null; frame_size], Profile::new(self.profiling));
        Worker {
            run: self,
            frame,
            cache: WorkerCache::default(),
            profile,
            ticks: 0,
            reporting: false,
            prelude_held: None,
        }
    }
}

impl Worker<'_> {
    /// Computes what is the same for every row. A failure is kept for whoever reads the value.
    pub fn prepare(&mut self, prelude: &[Arc<Once>]) {
        let mut held = self.prelude_held.take();
        for once in prelude {
            once.value.get_or_init(|| self.evaluate_held(&once.expr, &mut held));
        }
        self.prelude_held = held;
    }

    /// Called by loops whose every turn is short, to notice cancellation without reading the clock each time.
    #[inline]
    fn tick(&mut self) -> Result<()> {
        self.ticks = self.ticks.wrapping_add(1);
        if self.ticks.is_multiple_of(256) {
            self.run.context.monitor.check()?;
        }
        Ok(())
    }
}

impl Plan {
    /// Passes each row to `emit`, on the calling thread, in an order that threads do not change.
    pub fn run(&self, context: Context<'_>, emit: &mut Emit<'_>) -> Result<()> {
        self.run_with(&Run::new(context, false), emit)
    }

    /// [`Self::run`], into a receiver whose memory counts against the statement's.
    pub fn send(&self, context: Context<'_>, receiver: &mut dyn Receiver) -> Result<()> {
        let mut memory = context.monitor.reservation();
        self.run(context, &mut |row| {
            receiver.row(row)?;
            Ok(memory.grow(receiver.bytes_held().saturating_sub(memory.bytes()))?)
        })
    }

    fn run_with(&self, run: &Run<'_>, emit: &mut Emit<'_>) -> Result<()> {
        self.execute(run, emit)?;
        self.hints.get_or_init(|| run.hints.messages());
        Ok(())
    }

    /// After [`Self::run`], why it may have found less than its user expects.
    pub fn hints(&self) -> &[String] {
        self.hints.get().map_or(&[], Vec::as_slice)
    }

    /// Runs the query, drops its rows, and returns `stage, rows_in, rows_out, ms` for each stage.
    pub fn profile(&self, context: Context<'_>) -> Result<Vec<[Value; 4]>> {
        if !matches!(self.action, crate::plan::tree::Action::Return) {
            return Err(Error::invalid("PROFILE takes a query that returns rows; EXPLAIN takes any"));
        }
        let profile = self.execute(&Run::new(context, true), &mut |_| Ok(()))?;
        Ok(profile.rows(if self.searches { &[Stage::Dominance, Stage::Verify] } else { &[] }))
    }

    /// Fits the arguments that the query leaves to be fitted, and returns them in order.
    pub fn fit(&self, context: Context<'_>) -> Result<Vec<Value>> {
        let run = Run::new(context, false);
        run.worker(self.frame_size).prepare(&self.prelude);
        self.fits.iter().map(|fit| fit.get()).collect()
    }

    fn execute(&self, run: &Run<'_>, emit: &mut Emit<'_>) -> Result<Profile> {
        let mut worker = run.worker(self.frame_size);
        worker.prepare(&self.prelude);
        worker.select(&self.select, &mut emitting(emit))?;
        worker.profile.enter(Stage::Idle);
        Ok(worker.profile)
    }
}
