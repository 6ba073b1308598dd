//! Whose turn it is to write, among this store's threads and among processes.
//!
//! A transaction needs the lock of the folder, and RocksDB open for writing. Opening it takes several syncs, so both
//! are kept for the next transaction, until the store has been idle for a moment or another process wants them.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use hassedb_graph::Monitor;

use crate::disk::Disk;
use crate::lock::{Lock, Signature};
use crate::process::{unless_exiting, watch_exit};
use crate::{Error, Result};

/// How long the lock is kept after a transaction, if nobody wants it.
const LINGER: Duration = Duration::from_millis(100);
/// How often an idle holder looks whether somebody does.
const POLL: Duration = Duration::from_millis(5);
/// How long a run of transactions may keep others waiting, so that two busy writers do more than take turns.
const SLICE: Duration = Duration::from_millis(50);

/// One holding of the lock.
struct Lease {
    lock: Lock,
    disk: Arc<Disk>,
    began: Instant,
    last_used: Instant,
    /// Whether it may outlast a transaction.
    may_linger: bool,
}

#[derive(Default)]
struct State {
    /// The thread that began the open transaction, or that waits for the lock to begin one.
    thread: Option<ThreadId>,
    /// Whether an idle lease is being ended. That is no reason to give up waiting.
    is_ending: bool,
    lease: Option<Lease>,
}

impl State {
    fn is_busy(&self) -> bool {
        self.thread.is_some() || self.is_ending
    }
}

#[derive(Default)]
pub(crate) struct Writer {
    state: Mutex<State>,
    turn_ended: Condvar,
}

impl Writer {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the turn once no other thread has it, or returns false after `patience`.
    pub fn begin_turn(&self, patience: Option<Duration>, monitor: &Monitor) -> Result<bool> {
        let (this, start) = (thread::current().id(), Instant::now());
        let mut state = self.state();
        while state.is_busy() {
            if state.thread == Some(this) {
                return Err(Error::Reentrant);
            }
            if !state.is_ending && patience.is_some_and(|patience| start.elapsed() >= patience) {
                return Ok(false);
            }
            monitor.check()?;
            state = self.turn_ended.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        state.thread = Some(this);
        Ok(true)
    }

    /// Whether it has a lease that is fit for a transaction. One that is not, it ends.
    pub fn has_lease(&self) -> bool {
        let mut state = self.state();
        let unfit = state.lease.take_if(|lease| !lease.disk.is_writable());
        let has_lease = state.lease.is_some();
        drop(state);
        if let Some(lease) = unfit {
            lease.end(true);
        }
        has_lease
    }

    /// Keeps a lock, and the disk that writes under it.
    pub fn keep(self: &Arc<Self>, lock: Lock, disk: Arc<Disk>) {
        watch_exit();
        let (writer, signature, now) = (self.clone(), lock.signature, Instant::now());
        let mut state = self.state();
        let watch = move || writer.end_when_idle(signature);
        // Nobody else can want a temporary database.
        let may_linger = disk.directory.is_temporary()
            || thread::Builder::new().name("hasse-lock".into()).spawn(watch).is_ok();
        state.lease = Some(Lease { lock, disk, began: now, last_used: now, may_linger });
    }

    pub fn end_turn(&self) {
        let mut state = self.state();
        if let Some(lease) = &mut state.lease {
            lease.last_used = Instant::now();
        }
        let is_over = |lease: &mut Lease| {
            let must_yield = lease.began.elapsed() > SLICE && lease.lock.is_wanted();
            must_yield || !lease.may_linger || !lease.disk.is_writable()
        };
        if let Some(lease) = state.lease.take_if(is_over) {
            drop(state);
            lease.end(true);
            state = self.state();
        }
        (state.thread, state.is_ending) = (None, false);
        self.turn_ended.notify_all();
    }

    fn end_when_idle(&self, signature: Signature) {
        loop {
            thread::sleep(POLL);
            let mut state = self.state();
            let Some(lease) = state.lease.as_ref().filter(|lease| lease.lock.signature == signature) else {
                return;
            };
            let idle = lease.last_used.elapsed();
            if state.thread.is_none() && (idle > LINGER || idle > POLL && lease.lock.is_wanted()) {
                return unless_exiting(|| {
                    state.is_ending = true;
                    let lease = state.lease.take();
                    drop(state);
                    lease.into_iter().for_each(|lease| lease.end(true));
                    self.end_turn();
                });
            }
        }
    }

    /// Ends the lease for good. No transaction may be open, and the store must still refer to the disk.
    pub fn close(&self) {
        let idle = self.turn_ended.wait_while(self.state(), |state| state.is_busy());
        let lease = idle.unwrap_or_else(PoisonError::into_inner).lease.take();
        if let Some(lease) = lease {
            let has_snapshots = Arc::strong_count(&lease.disk) > 2;
            lease.end(has_snapshots);
        }
    }
}

impl Lease {
    fn end(self, keeps_reading: bool) {
        self.disk.stop_writing(keeps_reading);
        drop(self.lock);
    }
}
