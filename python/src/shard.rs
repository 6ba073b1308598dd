//! What `hassedb.dask` asks of one shard.

use std::path::PathBuf;

use hassedb::shard::{Merged, ShardSession};
use hassedb::{Error, Parameters, Statement, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyIterator};

use crate::connection::{Connection, graphs};
use crate::errors::Raise;
use crate::rows::{Collector, Rows};
use crate::values::parameters;

/// The number of statements in a script, which must all parse.
#[pyfunction]
pub(crate) fn count_statements(script: &str) -> PyResult<usize> {
    Statement::parse(script).try_fold(0, |count, statement| statement.map(|_| count + 1)).raise()
}

/// A script, the position of a statement in it, and its parameters.
type Request<'py> = (String, usize, Bound<'py, PyDict>);

/// A connection in its place among shards.
#[pyclass(frozen, module = "hassedb._native")]
pub(crate) struct Shard {
    connection: Py<Connection>,
    place: hassedb::shard::Shard,
}

impl Shard {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut ShardSession<'_>) -> hassedb::Result<T> + Send,
    ) -> PyResult<T> {
        self.connection.get().0.run(py, |session| work(&mut session.as_shard(self.place.clone())?))
    }

    fn run_statement<T: Send>(
        &self,
        (script, position, given): Request<'_>,
        work: impl FnOnce(&mut ShardSession<'_>, &Statement<'_>, &Parameters) -> hassedb::Result<T> + Send,
    ) -> PyResult<T> {
        let parameters = parameters(Some(&given))?;
        self.run(given.py(), |shard| {
            let statement = Statement::parse(&script).nth(position);
            work(shard, &statement.ok_or_else(|| Error::invalid("there is no such statement"))??, &parameters)
        })
    }
}

#[pymethods]
impl Shard {
    #[new]
    fn new(
        connection: Py<Connection>,
        number: usize,
        count: usize,
        replicated: Vec<String>,
        settled: Vec<PyBackedBytes>,
    ) -> PyResult<Self> {
        let settled =
            settled.iter().map(|bytes| Value::from_bytes(bytes).raise()).collect::<PyResult<_>>()?;
        Ok(Self { connection, place: hassedb::shard::Shard { number, count, replicated, settled } })
    }

    fn part(&self, request: Request<'_>) -> PyResult<Vec<u8>> {
        self.run_statement(request, |shard, statement, parameters| shard.part(statement, parameters))
    }

    /// The bytes of a settled value, the rows, `"write"` or `"train"`.
    fn merge(&self, py: Python<'_>, request: Request<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Py<PyAny>> {
        let mut collector = Collector::default();
        let merged = self.run_statement(request, |shard, statement, parameters| {
            shard.merge(statement, parameters, &parts, &mut collector)
        });
        match merged? {
            Merged::Settled(value) => value.to_bytes().raise()?.into_py_any(py),
            Merged::Write => "write".into_py_any(py),
            Merged::Train => "train".into_py_any(py),
            Merged::Done(report) => {
                collector.note(report);
                collector.rows.into_py_any(py)
            }
        }
    }

    fn apply(&self, request: Request<'_>) -> PyResult<Rows> {
        self.run_statement(request, |shard, statement, parameters| {
            let mut collector = Collector::default();
            let report = shard.apply(statement, parameters, &mut collector)?;
            collector.note(report);
            Ok(collector.rows)
        })
    }

    fn insert(&self, py: Python<'_>, collection: &str, items: Py<PyIterator>) -> PyResult<(u64, u64)> {
        let ids = self.run(py, |shard| shard.try_insert(collection, graphs(&items)))?;
        Ok((ids.start, ids.end))
    }

    fn branch(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        self.run(py, |shard| shard.branch(&path))
    }

    fn outlines(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        self.run(py, |shard| shard.outlines())
    }

    fn adopt(&self, py: Python<'_>, definitions: Vec<PyBackedBytes>) -> PyResult<()> {
        self.run(py, |shard| shard.adopt(&definitions))
    }
}
