//! A result in batches, which a thread finds while Python works on the one before.

use std::sync::mpsc::{self, RecvTimeoutError, SyncSender, TrySendError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hassedb::{Error, ErrorKind, Monitor, Parameters, Receiver, Result, Value};
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::rows::{Collector, Rows};
use crate::sessions::Loan;

const STACK_BYTES: usize = 16 << 20;
/// How long each side waits before it looks whether it should stop.
const READER_PATIENCE: Duration = Duration::from_millis(50);
const FINDER_PATIENCE: Duration = Duration::from_micros(500);

struct Batches {
    collector: Collector,
    rows: usize,
    sender: SyncSender<Rows>,
    monitor: Monitor,
}

impl Batches {
    fn send(&mut self) -> Result<()> {
        let next = Rows { columns: self.collector.rows.columns.clone(), ..Rows::default() };
        let mut batch = std::mem::replace(&mut self.collector.rows, next);
        while let Err(TrySendError::Full(refused)) = self.sender.try_send(batch) {
            self.monitor.check()?;
            std::thread::sleep(FINDER_PATIENCE);
            batch = refused;
        }
        Ok(())
    }
}

impl Receiver for Batches {
    fn columns(&mut self, names: Vec<String>) -> Result<()> {
        if !self.collector.rows.columns.is_empty() {
            return Err(Error::invalid("a stream takes one statement that returns rows"));
        }
        self.collector.columns(names)
    }

    fn row(&mut self, values: &[Value]) -> Result<()> {
        if self.collector.rows.values.len() >= self.rows.saturating_mul(values.len()) {
            self.send()?;
        }
        self.collector.row(values)
    }
}

#[pyclass(frozen, module = "hassedb._native")]
pub(crate) struct Stream {
    batches: Mutex<mpsc::Receiver<Rows>>,
    finder: Mutex<Option<std::thread::JoinHandle<Result<()>>>>,
    monitor: Monitor,
}

impl Stream {
    pub fn start(mut loan: Loan, query: String, parameters: Parameters, rows: usize) -> PyResult<Self> {
        let ((sender, batches), monitor) = (mpsc::sync_channel(1), loan.session().monitor.clone());
        let mut found = Batches { collector: Collector::default(), rows, sender, monitor: monitor.clone() };
        let find = move || {
            let report = loan.session().stream(&query, &parameters, &mut found);
            if loan.session().in_transaction() {
                loan.session().monitor = Monitor::default();
                loan.session().execute("ROLLBACK", &parameters)?;
                return Err(Error::invalid("a stream cannot begin a transaction"));
            }
            drop(loan);
            found.collector.note(report?);
            found.send()
        };
        let finder = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(find)?;
        Ok(Self { batches: batches.into(), finder: Some(finder).into(), monitor })
    }

    fn finish(&self) -> Result<()> {
        let finder = self.finder.lock().unwrap_or_else(PoisonError::into_inner).take();
        let died = |_| Err(Error::new(ErrorKind::Storage, "the thread of a stream has died"));
        finder.map_or(Ok(()), |finder| finder.join().unwrap_or_else(died))
    }
}

#[pymethods]
impl Stream {
    /// The next batch, or `None` after the last.
    fn take(&self, py: Python<'_>) -> PyResult<Option<Rows>> {
        let wait =
            || self.batches.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(READER_PATIENCE);
        loop {
            match py.detach(wait) {
                Ok(batch) => return Ok(Some(batch)),
                Err(RecvTimeoutError::Timeout) => py.check_signals()?,
                Err(RecvTimeoutError::Disconnected) => {
                    return py.detach(|| self.finish()).raise().map(|()| None);
                }
            }
        }
    }

    fn cancel(&self) {
        self.monitor.cancel();
    }
}
