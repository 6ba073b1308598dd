//! Lends sessions to Python's threads. They share the settings; a transaction belongs to the one that began it.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::{self, ThreadId};
use std::time::Duration;

use foldhash::HashMap;
use hassedb::{Database, Monitor, Session, Settings};
use pyo3::prelude::*;

use crate::errors::{Raise, exception};
use crate::interrupt::Trap;
use crate::procedure::is_inside;

struct State {
    /// `None` once it is closed.
    database: Option<Database>,
    settings: Settings,
    transactions: HashMap<ThreadId, Session>,
    running: HashMap<u64, Monitor>,
    lent: u64,
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The connections in which a thread has begun a transaction. Nobody could end one after the thread, so it is
/// rolled back then.
struct Begun {
    process: u32,
    thread: ThreadId,
    connections: Vec<Weak<Mutex<State>>>,
}

thread_local!(static BEGUN: RefCell<Option<Begun>> = const { RefCell::new(None) });

impl Begun {
    fn note(state: &Arc<Mutex<State>>) {
        BEGUN.with_borrow_mut(|begun| {
            let (process, thread) = (std::process::id(), thread::current().id());
            begun.take_if(|inherited| inherited.process != process);
            let begun = begun.get_or_insert_with(|| Self { process, thread, connections: Vec::new() });
            let this = Arc::downgrade(state);
            begun.connections.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&this));
            begun.connections.push(this);
        });
    }
}

impl Drop for Begun {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            for state in self.connections.iter().filter_map(Weak::upgrade) {
                let session = lock(&state).transactions.remove(&self.thread);
                drop(session);
            }
        }
    }
}

pub(crate) struct Sessions {
    process: u32,
    state: Arc<Mutex<State>>,
}

/// A session that goes back when this is dropped.
pub(crate) struct Loan {
    session: Option<Session>,
    settings: Settings,
    number: u64,
    state: Arc<Mutex<State>>,
}

impl Loan {
    pub fn session(&mut self) -> &mut Session {
        self.session.as_mut().expect("it is taken only on drop")
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut state = lock(&self.state);
        if let Some(session) = self.session.take() {
            if session.settings != self.settings {
                state.settings = session.settings;
            }
            if session.in_transaction() && state.database.is_some() {
                state.transactions.insert(thread::current().id(), session);
                Begun::note(&self.state);
            }
        }
        state.running.remove(&self.number);
    }
}

impl Sessions {
    pub fn new(database: Database, settings: Settings) -> Self {
        let (transactions, running, lent) = Default::default();
        let state = State { database: Some(database), settings, transactions, running, lent };
        Self { process: std::process::id(), state: Arc::new(state.into()) }
    }

    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }

    pub fn is_open(&self) -> bool {
        !self.is_inherited() && lock(&self.state).database.is_some()
    }

    pub fn database(&self) -> PyResult<Database> {
        if self.is_inherited() {
            let cause = "this connection belongs to the process that was forked; connect again in this one";
            return Err(exception("ClosedError", cause));
        }
        let database = lock(&self.state).database.clone();
        database.ok_or_else(|| exception("ClosedError", "the connection is closed"))
    }

    pub fn in_transaction(&self) -> bool {
        self.is_open() && lock(&self.state).transactions.contains_key(&thread::current().id())
    }

    pub fn lend(&self, monitor: Monitor) -> PyResult<Loan> {
        let database = self.database()?;
        let mut state = lock(&self.state);
        let mut session =
            state.transactions.remove(&thread::current().id()).unwrap_or_else(|| database.session());
        state.lent += 1;
        let (number, settings) = (state.lent, state.settings);
        state.running.insert(number, monitor.clone());
        (session.settings, session.monitor) = (settings, monitor);
        Ok(Loan { session: Some(session), settings, number, state: self.state.clone() })
    }

    /// Runs `work` without the interpreter's lock, where Ctrl-C can stop it.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Session) -> hassedb::Result<T> + Send,
    ) -> PyResult<T> {
        let (trap, monitor) = Trap::set().unzip();
        py.check_signals()?;
        let mut loan = self.lend(monitor.unwrap_or_default())?;
        let result = py.detach(move || work(loan.session()));
        drop(trap);
        py.check_signals()?;
        result.raise()
    }

    pub fn interrupt(&self) {
        if !self.is_inherited() {
            lock(&self.state).running.values().for_each(Monitor::cancel);
        }
    }

    /// Stops what runs and waits for it, so that the lock on the folder is free on return.
    pub fn close(&self) {
        if self.is_inherited() {
            return;
        }
        let open = {
            let mut state = lock(&self.state);
            (std::mem::take(&mut state.transactions), state.database.take())
        };
        self.interrupt();
        while !is_inside() && !lock(&self.state).running.is_empty() {
            thread::sleep(Duration::from_millis(1));
            self.interrupt();
        }
        drop(open);
    }
}

impl Drop for Sessions {
    /// A forked process must not close its parent's files, or delete a temporary database.
    fn drop(&mut self) {
        if self.is_inherited() {
            std::mem::forget(self.state.clone());
        }
    }
}
