//! The native side of `hassedb.Connection`.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use hassedb::language::tokens;
use hassedb::{Access, Database, Error, Options, Session, Settings, Statement};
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

/// The graphs of a Python iterator, taken a few at a time so that its lock is seldom asked for.
pub(crate) fn graphs(
    iterator: &Py<PyIterator>,
) -> impl Iterator<Item = hassedb::Result<Arc<hassedb::Graph>>> {
    const BATCH_ELEMENTS: usize = 1 << 16;

    let (mut batch, mut taken) = (VecDeque::new(), 0);
    std::iter::from_fn(move || {
        let batch_is_empty = batch.is_empty();
        let fill = |py: Python<'_>| {
            let (mut items, mut elements) = (iterator.bind(py).clone(), 0);
            while elements < BATCH_ELEMENTS
                && let Some(item) = items.next()
            {
                let item =
                    item.map_err(|error| noted(py, error, format_args!("in graph {taken} of those given")))?;
                let graph = item.cast::<Graph>()?.get().graph.clone();
                (elements, taken) = (elements + 1 + graph.node_count() + graph.edge_count(), taken + 1);
                batch.push_back(graph);
            }
            Ok(())
        };
        let filled = if batch_is_empty { Python::attach(fill).map_err(carry) } else { Ok(()) };
        filled.map(|()| batch.pop_front()).transpose()
    })
}

/// A write from a procedure would wait for the statement that called it.
fn check_may_write() -> hassedb::Result<()> {
    if is_inside() { Err(Error::invalid("a procedure cannot write")) } else { Ok(()) }
}

fn execute(session: &mut Session, script: &str, parameters: &hassedb::Parameters) -> hassedb::Result<Rows> {
    let mut collector = Collector::default();
    for statement in Statement::parse(script) {
        let statement = statement?;
        if statement.access() == Some(Access::Write) {
            check_may_write()?;
        }
        let report = session.run(&statement, parameters, &mut collector)?;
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
        // To IMPORT, a data frame is a table under a name. Elsewhere it is a list of rows.
        let imports =
            || tokens(script, 0).any(|(_, span)| script[span.start..span.end].eq_ignore_ascii_case("IMPORT"));
        let mut frames = Vec::new();
        let parameters = parameters_by(given, |object| {
            if !is_frame(object) || !imports() {
                return value(object);
            }
            let frame = frame(object)?;
            let name = frame.name().into();
            frames.push(frame);
            Ok(name)
        })?;
        self.0.run(py, |session| execute(session, script, &parameters))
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
