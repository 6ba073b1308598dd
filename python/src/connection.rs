//! The native side of `hassedb.Connection`.

use std::borrow::Borrow;
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use hassedb::language::tokens;
use hassedb::{Access, Database, Error, Options, Parameters, Session, Settings, Statement};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyIterator};

use crate::arrow::{frame, is_frame};
use crate::errors::{Raise, carry, noted};
use crate::graph::Graph;
use crate::procedure::{Function, is_inside};
use crate::rows::{Collector, Rows};
use crate::sessions::Sessions;
use crate::stream::Stream;
use crate::values::{parameters, parameters_by, value};
use hassedb_formats::Frame;

/// Memory for decoded data, which connections may share and which outlives them.
#[pyclass(frozen, module = "hassedb")]
pub(crate) struct Cache(hassedb::Cache);

#[pymethods]
impl Cache {
    #[new]
    #[pyo3(signature = (megabytes=1024))]
    fn new(megabytes: u32) -> Self {
        Self(hassedb::Cache::new(u64::from(megabytes) << 20))
    }
}

#[pyclass(frozen, module = "hassedb._native")]
pub(crate) struct Connection(pub Sessions);

/// A statement that is parsed once.
#[pyclass(frozen, module = "hassedb._native")]
pub(crate) struct Prepared(Statement<'static>);

#[pymethods]
impl Prepared {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Statement::prepare(text).map(Self).raise()
    }
}

/// The items of a Python iterator, taken a few at a time so that its lock is seldom asked for. `convert` also tells about
/// how many nodes and edges an item is worth.
fn batched<T>(
    iterator: &Py<PyIterator>,
    noun: &str,
    convert: fn(&Bound<'_, PyAny>) -> PyResult<(T, usize)>,
) -> impl Iterator<Item = hassedb::Result<T>> {
    const BATCH_ELEMENTS: usize = 1 << 16;

    let (mut batch, mut taken) = (VecDeque::new(), 0);
    std::iter::from_fn(move || {
        let batch_is_empty = batch.is_empty();
        let fill = |py: Python<'_>| {
            let (mut items, mut elements) = (iterator.bind(py).clone(), 0);
            while elements < BATCH_ELEMENTS
                && let Some(item) = items.next()
            {
                let blame = |error| noted(py, error, format_args!("in {noun} {taken} of those given"));
                let (item, size) = item.and_then(|item| convert(&item)).map_err(blame)?;
                (elements, taken) = (elements + size, taken + 1);
                batch.push_back(item);
            }
            Ok(())
        };
        let filled = if batch_is_empty { Python::attach(fill).map_err(carry) } else { Ok(()) };
        filled.map(|()| batch.pop_front()).transpose()
    })
}

pub(crate) fn graphs(
    iterator: &Py<PyIterator>,
) -> impl Iterator<Item = hassedb::Result<Arc<hassedb::Graph>>> {
    batched(iterator, "graph", |item| {
        let graph = item.cast::<Graph>()?.get().graph.clone();
        let size = 1 + graph.node_count() + graph.edge_count();
        Ok((graph, size))
    })
}

/// The parameters of a script, and the frames that must live while it runs. To `IMPORT`, a data frame is a table under
/// a name. Elsewhere it is a list of rows.
fn parameters_of(script: &str, given: Option<&Bound<'_, PyDict>>) -> PyResult<(Parameters, Vec<Frame>)> {
    let is_imported = |name: &str| {
        let words: Vec<_> = tokens(script, 0).map(|(_, span)| span.of(script)).collect();
        let is_import =
            |statement: &&[&str]| statement.first().is_some_and(|it| it.eq_ignore_ascii_case("IMPORT"));
        let imports = words.split(|word| *word == ";").filter(is_import);
        imports.flatten().any(|word| word.strip_prefix('$') == Some(name))
    };
    let mut frames = Vec::new();
    let parameters = parameters_by(given, |name, object| {
        if !is_frame(object) || !is_imported(name) {
            return value(object);
        }
        let frame = frame(object)?;
        let name = frame.name().into();
        frames.push(frame);
        Ok(name)
    })?;
    Ok((parameters, frames))
}

/// A write from a procedure would wait for the statement that called it.
fn check_may_write() -> hassedb::Result<()> {
    if is_inside() { Err(Error::invalid("a procedure cannot write")) } else { Ok(()) }
}

fn check_may_run(statement: &Statement<'_>) -> hassedb::Result<()> {
    if statement.access() == Some(Access::Write) { check_may_write() } else { Ok(()) }
}

fn execute<'a>(
    session: &mut Session,
    statements: impl IntoIterator<Item = hassedb::Result<impl Borrow<Statement<'a>>>>,
    parameters: &Parameters,
) -> hassedb::Result<Rows> {
    let mut collector = Collector::default();
    for statement in statements {
        let statement = statement?;
        check_may_run(statement.borrow())?;
        let report = session.run(statement.borrow(), parameters, &mut collector)?;
        collector.note(report);
    }
    Ok(collector.rows)
}

#[pymethods]
impl Connection {
    /// Opens a database, or shares that of a connection `beside` this one.
    #[new]
    fn new(
        py: Python<'_>,
        path: Option<PathBuf>,
        read_only: bool,
        threads: Option<NonZeroUsize>,
        file_access: bool,
        cache: Option<&Cache>,
        beside: Option<&Self>,
    ) -> PyResult<Self> {
        let access = if read_only { Access::Read } else { Access::Write };
        let cache = cache.map(|cache| cache.0.clone()).unwrap_or_default();
        let options = Options { access, threads, cache, file_access };
        let database = match beside {
            Some(other) => other.0.database()?.share(&options),
            None => py.detach(|| Database::with_options(path.as_deref(), options)).raise()?,
        };
        Ok(Self(Sessions::new(database, Settings::default())))
    }

    #[getter]
    fn is_open(&self) -> bool {
        self.0.is_open()
    }

    #[getter]
    fn read_only(&self) -> PyResult<bool> {
        Ok(self.0.database()?.access() == Access::Read)
    }

    #[getter]
    fn in_transaction(&self) -> bool {
        self.0.in_transaction()
    }

    fn execute(&self, py: Python<'_>, script: &str, given: Option<&Bound<'_, PyDict>>) -> PyResult<Rows> {
        let (parameters, _frames) = parameters_of(script, given)?;
        self.0.run(py, |session| execute(session, Statement::parse(script), &parameters))
    }

    fn run(&self, py: Python<'_>, prepared: &Prepared, given: Option<&Bound<'_, PyDict>>) -> PyResult<Rows> {
        let (parameters, _frames) = parameters_of(prepared.0.text(), given)?;
        self.0.run(py, |session| execute(session, [Ok(&prepared.0)], &parameters))
    }

    fn run_many(&self, py: Python<'_>, prepared: &Prepared, sets: Py<PyIterator>) -> PyResult<Rows> {
        const SET_ELEMENTS: usize = 256;

        check_may_run(&prepared.0).raise()?;
        self.0.run(py, |session| {
            let sets = batched(&sets, "set", |set| Ok((parameters(Some(set.cast()?))?, SET_ELEMENTS)));
            let mut collector = Collector::default();
            let report = session.run_many(&prepared.0, sets, &mut collector)?;
            collector.note(report);
            Ok(collector.rows)
        })
    }

    fn stream(
        &self,
        query: String,
        given: Option<&Bound<'_, PyDict>>,
        batch_rows: NonZeroUsize,
    ) -> PyResult<Stream> {
        if self.in_transaction() {
            return Err(Error::invalid("a stream cannot start inside a transaction")).raise();
        }
        Stream::start(self.0.lend(<_>::default())?, query, parameters(given)?, batch_rows.get())
    }

    /// Returns the first id, and the one after the last.
    fn insert(&self, py: Python<'_>, collection: &str, items: Py<PyIterator>) -> PyResult<(u64, u64)> {
        check_may_write().raise()?;
        let ids = self.0.run(py, |session| session.try_insert(collection, graphs(&items)))?;
        Ok((ids.start, ids.end))
    }

    fn register(&self, function: Function) -> PyResult<()> {
        let database = self.0.database()?;
        database.unregister(function.name());
        database.register(function).raise()
    }

    fn model_copies(&self, py: Python<'_>, names: Vec<String>) -> PyResult<Vec<u8>> {
        self.0.run(py, |session| session.model_copies(&names))
    }

    fn interrupt(&self) {
        self.0.interrupt();
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}
