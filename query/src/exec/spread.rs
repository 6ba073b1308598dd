//! Shares a loop among threads without changing its rows, their order or its first error.
//!
//! A loop starts on its own thread, in shares that grow until one takes long enough to be worth handing
//! over. If much is then left, it goes on in waves: threads take shares into forks of the sink, which are
//! merged in order. A fork that fills up is merged as far as it got, and the rest of its share runs
//! straight into the sink; so a result of any size streams.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::sink::{Fork, Partial, Sink};
use super::{Flow, Profile, Stage, Worker};
use crate::Result;

const SHARE_TIME: Duration = Duration::from_micros(100);
const MAX_SHARE: usize = 1024;
/// Waking threads costs some tens of microseconds.
const WORTH_SHARING: Duration = Duration::from_micros(400);
const SHARES_PER_THREAD: usize = 64;
/// A wave ends early once its forks hold this much, or an eighth of the statement's memory.
const WAVE_BYTES: usize = 32 << 20;

/// Runs a loop's body for a range of its items.
type Body<'b> = dyn Fn(&mut Worker<'_>, Range<usize>, &mut Sink<'_>) -> Result<Flow> + Sync + 'b;

struct Finished<'a> {
    items: Range<usize>,
    partial: Partial<'a>,
    flow: Result<Flow>,
    profile: Profile,
}

impl Worker<'_> {
    /// Runs `body` over `0..items`, starting with shares of `share` items.
    pub(super) fn spread(
        &mut self,
        items: usize,
        mut share: usize,
        stage: Stage,
        sink: &mut Sink<'_>,
        body: &Body<'_>,
    ) -> Result<Flow> {
        if items <= share {
            self.tick()?;
            return body(self, 0..items, sink);
        }
        let (threads, monitor) = (self.run.context.threads.count(), self.run.context.monitor);
        let (start, mut done, mut may_share) = (Instant::now(), 0, threads > 1);
        let mut spent = Duration::ZERO;
        while done < items {
            monitor.check()?;
            let left = items - done;
            let worth_it = spent > SHARE_TIME && spent.mul_f64(left as f64 / done as f64) > WORTH_SHARING;
            let flow = if may_share && worth_it && left > 1 {
                share = share.min(left.div_ceil(4 * threads));
                let wave = self.wave(
                    done..items.min(done + share * threads * SHARES_PER_THREAD),
                    share,
                    stage,
                    sink.fork(),
                    body,
                )?;
                let (flow, overflowed) = self.merge(wave, &mut done, sink, body)?;
                if overflowed {
                    (may_share, share) = (share > 1, share.div_ceil(4));
                }
                flow
            } else {
                let taken = done..items.min(done + share);
                done = taken.end;
                let flow = body(self, taken, sink)?;
                if start.elapsed() - spent < SHARE_TIME {
                    share = (share * 4).min(MAX_SHARE);
                }
                flow
            };
            if flow.is_break() {
                return Ok(flow);
            }
            spent = start.elapsed();
        }
        Ok(Flow::Continue(()))
    }

    /// Runs shares of `items` on all threads. Returns those up to the first that did not end normally.
    fn wave<'a>(
        &mut self,
        items: Range<usize>,
        share: usize,
        stage: Stage,
        fork: Fork<'a>,
        body: &Body<'_>,
    ) -> Result<Vec<Finished<'a>>> {
        let (run, frame, reporting) = (self.run, &self.frame, self.reporting);
        let (next, held, finished) =
            (AtomicUsize::new(items.start), AtomicUsize::new(0), Mutex::new(Vec::new()));
        let most_bytes = WAVE_BYTES.min(run.context.monitor.memory_limit() / 8);
        let idle = || run.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |_| {
            let cache = idle().pop().unwrap_or_default();
            let mut worker = Worker { frame: frame.clone(), cache, reporting, ..run.worker(0) };
            while let first = next.fetch_add(share, Relaxed)
                && first < items.end
            {
                let (taken, mut sink) = (first..items.end.min(first + share), fork.sink(run.context.monitor));
                let flow = run.context.monitor.check().map_err(Into::into);
                let flow = flow
                    .and_then(|()| worker.in_stage(stage, |worker| body(worker, taken.clone(), &mut sink)));
                let partial = sink.into_partial();
                let is_full = held.fetch_add(partial.bytes(), Relaxed) + partial.bytes() > most_bytes;
                if is_full || !matches!(flow, Ok(Flow::Continue(()))) {
                    next.fetch_max(items.end, Relaxed);
                }
                let profile = std::mem::replace(&mut worker.profile, Profile::new(run.profiling));
                let share = Finished { items: taken, partial, flow, profile };
                finished.lock().unwrap_or_else(PoisonError::into_inner).push(share);
            }
            idle().push(worker.cache);
        };

        idle().push(std::mem::take(&mut self.cache));
        let outer = self.profile.enter(Stage::Idle);
        let threads = run.context.threads;
        let ran = threads.install(|| {
            (0..threads.count()).into_par_iter().with_max_len(1).for_each(work);
            Ok(())
        });
        self.profile.enter(outer);
        self.cache = idle().pop().unwrap_or_default();

        let mut finished = finished.into_inner().unwrap_or_else(PoisonError::into_inner);
        finished.sort_unstable_by_key(|share| share.items.start);
        ran.map(|()| finished)
    }

    /// Moves a wave's rows into the sink, advancing `done`. Also says whether some fork filled up.
    fn merge(
        &mut self,
        wave: Vec<Finished<'_>>,
        done: &mut usize,
        sink: &mut Sink<'_>,
        body: &Body<'_>,
    ) -> Result<(Flow, bool)> {
        let mut overflowed = false;
        for Finished { items, partial, flow, profile } in wave {
            *done = items.end;
            let rows = partial.row_count();
            let mut merged = sink.absorb(partial, self)?;
            if merged.is_continue() && flow?.is_break() {
                overflowed = true;
                sink.discard(rows);
                merged = body(self, items, sink)?;
            } else {
                self.profile.merge(profile);
            }
            if merged.is_break() {
                return Ok((merged, overflowed));
            }
        }
        Ok((Flow::Continue(()), overflowed))
    }
}
