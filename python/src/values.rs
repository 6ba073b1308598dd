//! Values to and from Python objects.

use hassedb::{Parameters, Property, Value};
use pyo3::IntoPyObjectExt;
use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::errors::{Raise, exception, noted};
use crate::graph::Graph;
use crate::parts::{Edge, Node};

/// A list that holds itself would otherwise never end.
const MAX_DEPTH: usize = 32;

pub(crate) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Int(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::Vector(items) => PyList::new(py, items.iter())?.into_bound_py_any(py),
        Value::Fingerprint(fingerprint) => PyList::new(py, &fingerprint.bits)?.into_bound_py_any(py),
        Value::List(items) => PyList::new(py, items.iter().map(Out))?.into_bound_py_any(py),
        Value::Map(entries) => {
            entries.iter().map(|(key, value)| (&**key, Out(value))).into_py_dict(py)?.into_bound_py_any(py)
        }
        Value::Graph(graph) => Graph::holding(graph.clone())?.into_bound_py_any(py),
        Value::Node(node) => Node(node.clone()).into_bound_py_any(py),
        Value::Edge(edge) => Edge(edge.clone()).into_bound_py_any(py),
        _ => Ok(py.None().into_bound(py)),
    }
}

/// A value on its way to Python.
pub(crate) struct Out<V>(pub V);

impl<'py, V: std::borrow::Borrow<Value>> IntoPyObject<'py> for Out<V> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        to_python(py, self.0.borrow())
    }
}

pub(crate) fn out(property: Property) -> Out<Value> {
    Out(property.into())
}

pub(crate) fn value(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    nested(object, 0)
}

pub(crate) fn property(object: &Bound<'_, PyAny>) -> PyResult<Property> {
    value(object)?.storable().raise()
}

fn nested(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    static PLAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

    let py = object.py();
    Ok(if let Ok(text) = object.cast::<PyString>() {
        text.to_str()?.into()
    } else if let Ok(flag) = object.cast::<PyBool>() {
        flag.is_true().into()
    } else if let Ok(number) = object.cast::<PyInt>() {
        let too_large = |_| exception("DataError", "an integer must fit in 64 bits with its sign");
        number.extract::<i64>().map_err(too_large)?.into()
    } else if let Ok(number) = object.cast::<PyFloat>() {
        number.value().into()
    } else if object.is_none() {
        Value::Null
    } else if depth > MAX_DEPTH {
        return Err(exception("LimitError", format!("lists may nest {MAX_DEPTH} deep")));
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        object.try_iter()?.map(|item| nested(&item?, depth + 1)).collect::<PyResult<_>>()?
    } else if let Ok(entries) = object.cast::<PyDict>()
        && entries.iter().all(|(key, _)| key.is_instance_of::<PyString>())
    {
        let entry = |(key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
            Ok((key.cast::<PyString>()?.to_str()?.into(), nested(&value, depth + 1)?))
        };
        // Converting a value may run Python code that changes the dictionary.
        Value::Map(entries.copy()?.into_iter().map(entry).collect::<PyResult<_>>()?)
    } else if let Ok(graph) = object.cast::<Graph>() {
        graph.get().reference.clone().into()
    } else if let Ok(node) = object.cast::<Node>() {
        node.get().0.clone().into()
    } else if let Ok(edge) = object.cast::<Edge>() {
        edge.get().0.clone().into()
    } else if let Some(numbers) = buffer::<f64>(object).filter(|it| it.dimensions() == 1) {
        Value::Vector(numbers.to_vec(py)?.into())
    } else {
        nested(&PLAIN.import(py, "hassedb._convert", "plain")?.call1((object,))?, depth + 1)?
    })
}

/// The memory of an array of such numbers. PyO3 would also take one in the other byte order, and misread it.
pub(crate) fn buffer<T: Element>(object: &Bound<'_, PyAny>) -> Option<PyBuffer<T>> {
    PyBuffer::get(object).ok().filter(|buffer| buffer.format().count_bytes() == 1)
}

pub(crate) fn parameters(given: Option<&Bound<'_, PyDict>>) -> PyResult<Parameters> {
    parameters_by(given, |_, object| value(object))
}

pub(crate) fn parameters_by(
    given: Option<&Bound<'_, PyDict>>,
    mut value: impl FnMut(&str, &Bound<'_, PyAny>) -> PyResult<Value>,
) -> PyResult<Parameters> {
    given.into_iter().flatten().try_fold(Parameters::new(), |parameters, (name, object)| {
        let name = name.cast::<PyString>()?.to_str()?.trim_start_matches('$');
        let blame = |error| noted(object.py(), error, format_args!("in the parameter ${name}"));
        Ok(parameters.with(name, value(name, &object).map_err(blame)?))
    })
}

/// The bytes of a value, which another process can `unpack`.
#[pyfunction]
pub(crate) fn pack<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
    Ok(PyBytes::new(object.py(), &value(object)?.to_bytes().raise()?))
}

/// The value that `pack` was given.
#[pyfunction]
pub(crate) fn unpack(bytes: &[u8]) -> PyResult<Out<Value>> {
    Value::from_bytes(bytes).raise().map(Out)
}

/// What `__reduce__` returns for a graph, node or edge.
pub(crate) fn reduce<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = object.py();
    (py.import("hassedb._native")?.getattr("unpack")?, (pack(object)?,)).into_bound_py_any(py)
}
