//! A result, kept in Rust until Python asks for it in one form or another.

use hassedb::{Copier, Footprint, Kind, Receiver, Report, Value};
use hassedb_formats::Shape;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PyTuple};

use crate::errors::Raise;
use crate::values::Out;

/// Collects rows, with copies of their graphs, so that they outlive the connection.
#[derive(Default)]
pub(crate) struct Collector {
    pub rows: Rows,
    copier: Copier,
    footprint: Footprint,
    bytes: usize,
}

impl Collector {
    pub fn note(&mut self, report: Report) {
        self.rows.count = report.count;
        self.rows.messages.extend(report.messages);
    }
}

impl Receiver for Collector {
    fn columns(&mut self, names: Vec<String>) -> hassedb::Result<()> {
        (self.rows.columns, self.rows.values) = (names, Vec::new());
        (self.footprint, self.bytes) = Default::default();
        Ok(())
    }

    fn row(&mut self, values: &[Value]) -> hassedb::Result<()> {
        // Numbers need no copier, and are pushed much faster without one.
        if values.iter().all(|value| matches!(value, Value::Int(_) | Value::Float(_))) {
            self.bytes += size_of_val(values);
            self.rows.values.extend_from_slice(values);
            return Ok(());
        }
        for value in values {
            let copy = self.copier.copy(value)?;
            self.bytes += self.footprint.of(&copy);
            self.rows.values.push(copy);
        }
        Ok(())
    }

    fn bytes_held(&self) -> usize {
        self.bytes + size_of::<Value>() * (self.rows.values.capacity() - self.rows.values.len())
    }
}

#[pyclass(frozen, module = "hassedb._native")]
#[derive(Default)]
pub(crate) struct Rows {
    #[pyo3(get)]
    pub columns: Vec<String>,
    #[pyo3(get)]
    pub messages: Vec<String>,
    #[pyo3(get)]
    pub count: u64,
    /// Row after row.
    pub values: Vec<Value>,
    /// In a batch of a stream, the types that its columns have had so far.
    pub shapes: Vec<Shape>,
}

impl Rows {
    pub fn iter(&self) -> std::slice::Chunks<'_, Value> {
        self.values.chunks(self.columns.len().max(1))
    }

    pub fn cells(&self, column: usize) -> impl ExactSizeIterator<Item = &Value> + Clone {
        self.iter().map(move |row| &row[column])
    }
}

struct Tuple<'a>(&'a [Value]);

impl<'py> IntoPyObject<'py> for Tuple<'_> {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let tuple = PyTuple::new(py, self.0.iter().map(Out))?;
        if !self.0.iter().any(|value| {
            value.owner().is_some() || matches!(value, Value::List(_) | Value::Vector(_) | Value::Map(_))
        }) {
            // SAFETY: the tuple is alive, and holds only numbers and text, so it is in no cycle. The collector
            // would untrack it too, but only after a visit that costs as much as making it.
            unsafe { pyo3::ffi::PyObject_GC_UnTrack(tuple.as_ptr().cast()) };
        }
        Ok(tuple)
    }
}

#[pymethods]
impl Rows {
    #[new]
    fn new(count: u64, messages: Vec<String>) -> Self {
        Self { count, messages, ..Self::default() }
    }

    fn __len__(&self) -> usize {
        self.iter().len()
    }

    /// Up to `count` rows from `start` on.
    fn tuples<'py>(&self, py: Python<'py>, start: usize, count: usize) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, self.iter().skip(start).take(count).map(Tuple))
    }

    fn column<'py>(&self, py: Python<'py>, position: usize) -> PyResult<Bound<'py, PyList>> {
        PyList::new(py, self.iter().map(|row| Out(row.get(position).unwrap_or(&Value::Null))))
    }

    /// The positions of the columns with plain graphs, nodes or edges, which Arrow only describes.
    fn graph_columns(&self) -> Vec<usize> {
        fn has_graph(value: &Value) -> bool {
            match value {
                Value::List(items) => items.iter().any(has_graph),
                Value::Graph(graph) => graph.kind().is_ok_and(|kind| kind == Kind::Plain),
                _ => value.owner().is_some(),
            }
        }
        (0..self.columns.len()).filter(|&column| self.cells(column).any(has_graph)).collect()
    }

    /// The rows as a NumPy matrix, or `None` unless they are all numbers.
    fn matrix<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        crate::matrix::matrix(py, self)
    }

    /// The rows as a stream of Arrow's C interface.
    fn arrow_stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let stream = py.detach(|| crate::arrow::stream(&self.columns, &self.shapes, &self.values)).raise()?;
        PyCapsule::new_with_value(py, stream, crate::arrow::CAPSULE_NAME)
    }

    /// Takes the state of `__reduce__`.
    #[staticmethod]
    fn restore(columns: Vec<String>, messages: Vec<String>, count: u64, values: &[u8]) -> PyResult<Self> {
        Ok(Self {
            columns,
            messages,
            count,
            values: Value::from_bytes(values).and_then(|it| it.get()).raise()?,
            shapes: Vec::new(),
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let values = py.detach(|| Value::List(self.values[..].into()).to_bytes()).raise()?;
        let state = (&self.columns, &self.messages, self.count, values);
        (py.get_type::<Self>().getattr("restore")?, state).into_pyobject(py)
    }
}
