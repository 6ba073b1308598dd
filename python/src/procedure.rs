//! A Python function as a procedure.

use std::cell::Cell;

use hassedb::{Arguments, Copier, Procedure, Result, Signature, Value};
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyTuple};

use crate::errors::{carry, noted};
use crate::values::{Out, value};

/// The most rows that are taken from a function before they are passed on.
const MAX_BATCH: usize = 1024;

thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });

/// Whether a procedure's Python code is running on this thread.
pub(crate) fn is_inside() -> bool {
    INSIDE.get()
}

/// `_procedures.Declaration`.
#[derive(FromPyObject)]
struct Declaration<'py> {
    name: String,
    help: String,
    /// Each with its default, if it has one.
    parameters: Vec<(String, Vec<Bound<'py, PyAny>>)>,
    columns: Vec<String>,
    rows: Py<PyAny>,
}

pub(crate) struct Function {
    signature: Signature,
    parameters: Vec<String>,
    /// Takes the arguments in order, and returns an iterable of rows.
    rows: Py<PyAny>,
}

impl<'py> FromPyObject<'_, 'py> for Function {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let Declaration { name, help, parameters, columns, rows } = object.extract()?;
        let mut signature = Signature::new(&name, &help).yields(columns.iter().map(String::as_str));
        for (name, default) in &parameters {
            signature = match default.first() {
                Some(default) => signature.optional(name, value(default)?),
                None => signature.required(name),
            };
        }
        Ok(Self { signature, parameters: parameters.into_iter().map(|(name, _)| name).collect(), rows })
    }
}

impl Function {
    pub fn name(&self) -> &str {
        self.signature.name()
    }

    fn in_python<T>(&self, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
        let outer = INSIDE.replace(true);
        let blame =
            |py: Python<'_>, error| noted(py, error, format_args!("in the procedure `{}`", self.name()));
        let result = Python::attach(|py| work(py).map_err(|error| carry(blame(py, error))));
        INSIDE.set(outer);
        result
    }
}

impl Procedure for Function {
    fn signature(&self) -> Signature {
        self.signature.clone()
    }

    /// Rows are passed on without the interpreter's lock, since the rest of the query may wait for threads
    /// that need it.
    fn call(&self, arguments: &Arguments<'_>, emit: &mut dyn FnMut(&[Value]) -> Result<()>) -> Result<()> {
        let mut copier = Copier::default();
        let given = self.parameters.iter().map(|name| copier.copy(&arguments.get(name)?).map(Out));
        let (mut given, mut source) = (given.collect::<Result<Vec<_>>>()?, None::<Py<PyIterator>>);
        let mut wanted = 2;
        loop {
            arguments.monitor().check()?;
            let rows: Vec<Vec<Value>> = self.in_python(|py| {
                let rows = match source.take() {
                    Some(rows) => rows.into_bound(py),
                    None => self.rows.bind(py).call1(PyTuple::new(py, given.drain(..))?)?.try_iter()?,
                };
                let row = |row: PyResult<Bound<'_, PyAny>>| row?.try_iter()?.map(|it| value(&it?)).collect();
                let taken = rows.clone().take(wanted).map(row).collect::<PyResult<Vec<_>>>()?;
                source = (taken.len() == wanted).then(|| rows.unbind());
                Ok(taken)
            })?;
            rows.iter().try_for_each(|row| emit(row))?;
            if source.is_none() {
                return Ok(());
            }
            wanted = MAX_BATCH.min(4 * wanted);
        }
    }
}
