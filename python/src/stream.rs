//! A result in batches, which a thread finds while Python works on the one before.

use std::sync::mpsc::{self, RecvTimeoutError, SyncSender, TrySendError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use hassedb::{Error, ErrorKind, Monitor, Parameters, Property, Receiver, Result, Value};
use hassedb_formats::Shape;
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::rows::{Collector, Rows};
use crate::sessions::Loan;

const STACK_BYTES: usize = 16 << 20;
/// How long each side waits before it looks whether it should stop.
const READER_PATIENCE: Duration = Duration::from_millis(50);
const FINDER_PATIENCE: Duration = Duration::from_micros(500);

/// Batches wait while a column has had only nulls, so that they can have its type; but no more than so many values.
const WAITING_VALUES: usize = 1 << 20;

struct Batches {
    collector: Collector,
    rows: usize,
    /// The type of each column so far. No batch has a narrower one than an earlier batch.
    shapes: Vec<Shape>,
    waiting: Vec<Rows>,
    has_sent: bool,
    sender: SyncSender<Rows>,
    monitor: Monitor,
}

impl Batches {
    fn end_batch(&mut self, is_last: bool) -> Result<()> {
        let next = Rows { columns: self.collector.rows.columns.clone(), ..Rows::default() };
        let batch = std::mem::replace(&mut self.collector.rows, next);
        self.shapes.resize(batch.columns.len(), Shape::Unknown);
        for row in batch.iter() {
            self.shapes.iter_mut().zip(row).for_each(|(shape, value)| shape.widen(&outline(value)));
        }
        let may_wait =
            !is_last && !self.has_sent && (self.waiting.len() + 1) * batch.values.len() < WAITING_VALUES;
        self.waiting.push(batch);
        if may_wait && self.shapes.contains(&Shape::Unknown) {
            return Ok(());
        }
        self.has_sent = true;
        std::mem::take(&mut self.waiting).into_iter().try_for_each(|batch| self.send(batch))
    }

    fn send(&self, mut batch: Rows) -> Result<()> {
        batch.shapes.clone_from(&self.shapes);
        while let Err(TrySendError::Full(refused)) = self.sender.try_send(batch) {
            self.monitor.check()?;
            std::thread::sleep(FINDER_PATIENCE);
            batch = refused;
        }
        Ok(())
    }
}

/// Something of the type that a value has in a table.
fn outline(value: &Value) -> Property {
    if value.owner().is_some() { "".into() } else { value.printable().unwrap_or_default() }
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
            self.end_batch(false)?;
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
        let (collector, shapes, waiting) = Default::default();
        let mut found =
            Batches { collector, rows, shapes, waiting, has_sent: false, sender, monitor: monitor.clone() };
        let find = move || {
            let report = loan.session().stream(&query, &parameters, &mut found);
            if loan.session().in_transaction() {
                loan.session().monitor = Monitor::default();
                loan.session().execute("ROLLBACK", &parameters)?;
                return Err(Error::invalid("a stream cannot begin a transaction"));
            }
            drop(loan);
            found.collector.note(report?);
            found.end_batch(true)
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
