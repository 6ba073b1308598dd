//! Walks the tree of patterns on all threads, and gives what it finds in the order of the codes.
//!
//! Each job takes the least pattern that is waiting, goes depth first for a while, and puts back what is left. So the
//! patterns that one job finds are consecutive, and they can be given out once nothing less is waiting.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hassedb_graph::{Error, Monitor, Pulse, Result};

use crate::code::Code;
use crate::corpus::Corpus;
use crate::growth::{Grower, Task};

/// The work of one job, in embeddings.
const JOB_WORK: usize = 1 << 14;
/// A round is short at first, so that the first patterns come soon.
const FIRST_ROUND: Duration = Duration::from_millis(4);
const LONGEST_ROUND: Duration = Duration::from_millis(500);
/// A round ends once the patterns that it has found take so much memory, or a sixteenth of all.
const ROUND_BYTES: usize = 16 << 20;

/// A pattern that was mined.
#[derive(Clone, Debug)]
pub struct Found {
    pub(crate) code: Code,
    /// The number of graphs that contain it.
    pub support: usize,
}

impl Found {
    /// The number of its edges.
    pub fn edge_count(&self) -> usize {
        self.code.steps.len()
    }
}

/// Which patterns are sought.
pub(crate) trait Goal: Sync {
    /// Whether a pattern with at least so many edges, which only some of these graphs contain, may be wanted.
    fn is_viable(&self, edges: usize, graphs: &[u32]) -> bool;

    /// No pattern with fewer graphs is viable.
    fn min_graphs(&self) -> usize {
        1
    }

    /// Shows it a viable pattern. Whether the search should give that out.
    fn offer(&self, code: &Code, graphs: &[u32]) -> bool;
}

pub(crate) struct Problem<G> {
    pub corpus: Corpus,
    pub goal: G,
    pub max_edges: usize,
    pub closed: bool,
    pub monitor: Monitor,
    /// Has the share of the memory that occurrences may take. Beyond it, graphs go unlisted.
    pub listing: Monitor,
    /// How many embeddings make a graph unlisted, if that is not to follow from the costs.
    pub most_embeddings: Option<usize>,
}

impl<G> Problem<G> {
    pub fn new(corpus: Corpus, goal: G, max_edges: usize, monitor: &Monitor) -> Self {
        let listing = monitor.with_memory_limit(monitor.memory_limit() / 4);
        Self {
            corpus,
            goal,
            max_edges,
            closed: false,
            monitor: monitor.clone(),
            listing,
            most_embeddings: None,
        }
    }
}

#[derive(Default)]
struct State {
    waiting: BTreeMap<Code, Task>,
    /// Runs of patterns, each under its first.
    found: BTreeMap<Code, Vec<Found>>,
    round_bytes: usize,
    idle: Vec<Grower>,
    error: Option<Error>,
}

pub(crate) struct Search {
    state: Mutex<State>,
    round: Duration,
}

impl Search {
    pub fn new(corpus: &Corpus) -> Self {
        let roots =
            (0..).zip(&corpus.alphabet.roots).map(|(label, graphs)| Task::root(label, graphs.clone()));
        let waiting = roots.map(|task| (task.code.clone(), task)).collect();
        Self { state: State { waiting, ..State::default() }.into(), round: FIRST_ROUND }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Searches for a while. Gives the next patterns, which may be none, or `None` once all have been given.
    pub fn next_round(&mut self, problem: &Problem<impl Goal>) -> Result<Option<Vec<Found>>> {
        if self.state().waiting.is_empty() {
            return Ok(None);
        }
        let deadline = Instant::now() + self.round;
        self.round = LONGEST_ROUND.min(4 * self.round);
        rayon::scope(|scope| self.spawn(scope, problem, deadline, rayon::current_num_threads()));

        let state = &mut *self.state();
        if let Some(error) = state.error.take() {
            return Err(error);
        }
        state.round_bytes = 0;
        let later = state.waiting.keys().next().map(|least| state.found.split_off(least));
        let ready = std::mem::replace(&mut state.found, later.unwrap_or_default());
        Ok(Some(ready.into_values().flatten().collect()))
    }

    fn spawn<'s>(
        &'s self,
        scope: &rayon::Scope<'s>,
        problem: &'s Problem<impl Goal>,
        deadline: Instant,
        jobs: usize,
    ) {
        for _ in 0..jobs {
            scope.spawn(move |scope| {
                let waiting = self.run_job(problem, deadline);
                self.spawn(scope, problem, deadline, waiting.min(2));
            });
        }
    }

    /// Gives the number of patterns that are waiting afterwards, or 0 if the round is over.
    fn run_job(&self, problem: &Problem<impl Goal>, deadline: Instant) -> usize {
        let mut state = self.state();
        let is_full = state.round_bytes > ROUND_BYTES.min(problem.monitor.memory_limit() / 16);
        if state.error.is_some() || is_full || Instant::now() > deadline {
            return 0;
        }
        let Some((first, task)) = state.waiting.pop_first() else { return 0 };
        let idle = state.idle.pop();
        drop(state);

        let mut grower = idle.unwrap_or_else(|| Grower::new(problem.corpus.alphabet.most_kinds()));
        let mut stack = vec![task];
        let outcome = descend(problem, &mut grower, &mut stack);
        let mut state = self.state();
        match outcome {
            Ok(found) => {
                state.round_bytes +=
                    found.iter().map(|it| size_of::<Found>() + size_of_val(&*it.code.steps)).sum::<usize>();
                state.found.insert(first, found);
                state.waiting.extend(stack.into_iter().map(|task| (task.code.clone(), task)));
                state.idle.push(grower);
            }
            Err(error) => state.error = Some(error),
        }
        state.waiting.len()
    }
}

/// Visits patterns from the top of the stack until a job's work is done.
fn descend(problem: &Problem<impl Goal>, grower: &mut Grower, stack: &mut Vec<Task>) -> Result<Vec<Found>> {
    problem.monitor.check()?;
    let pulse = &mut Pulse::new(&problem.monitor);
    let (mut found, mut visited) = (Vec::new(), 0);
    grower.work = 0;
    while grower.work < JOB_WORK
        && let Some(task) = stack.pop()
    {
        found.extend(grower.visit(problem, task, stack, pulse)?);
        visited += 1;
    }
    problem.monitor.advance(visited);
    Ok(found)
}
