//! `hassedb.Node` and `hassedb.Edge`.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use hassedb::{EdgeRef, NodeRef, Value};
use hassedb_graph::Columns;
use pyo3::prelude::*;

use crate::errors::Raise;
use crate::graph::{Graph, node_name};
use crate::values::{Out, out, reduce};

pub(crate) fn hash(value: &Value) -> u64 {
    foldhash::fast::FixedState::default().hash_one(value)
}

fn properties(columns: &Columns, position: usize) -> BTreeMap<String, Out<Value>> {
    let values = columns.iter().map(|(name, column)| (name, column.get(position)));
    values.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), out(value))).collect()
}

macro_rules! part {
    ($(#[$help:meta])* $class:ident($reference:ty), $columns:ident, { $($own:tt)* }) => {
        $(#[$help])*
        #[pyclass(frozen, module = "hassedb")]
        pub(crate) struct $class(pub $reference);

        #[pymethods]
        impl $class {
            /// Its position in its graph.
            #[getter]
            fn id(&self) -> u32 {
                self.0.id().0
            }

            #[getter]
            fn graph(&self) -> PyResult<Graph> {
                Graph::holding(self.0.graph().clone())
            }

            #[getter]
            fn label(&self) -> PyResult<Option<String>> {
                Ok(self.0.label().raise()?.map(|label| label.to_string()))
            }

            #[getter]
            fn properties(&self) -> PyResult<BTreeMap<String, Out<Value>>> {
                Ok(properties(&self.graph()?.graph.$columns, self.0.id().index()))
            }

            fn __repr__(&self) -> PyResult<String> {
                Ok(Value::from(self.0.clone()).printable().raise()?.to_string())
            }

            fn __reduce__<'py>(part: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
                reduce(part)
            }

            fn __eq__(&self, other: &Self) -> bool {
                Value::from(self.0.clone()) == other.0.clone().into()
            }

            fn __hash__(&self) -> u64 {
                hash(&self.0.clone().into())
            }

            $($own)*
        }
    };
}

part! {
    /// A node in a query's result.
    Node(NodeRef), node_properties, {
        #[getter]
        fn name<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
            node_name(py, self.graph()?.graph.node_names.get(self.0.id().index()), self.0.id())
        }
    }
}

part! {
    /// An edge in a query's result.
    Edge(EdgeRef), edge_properties, {
        /// Its source and its target.
        #[getter]
        fn ends(&self) -> PyResult<(Node, Node)> {
            Ok(self.0.ends().raise()?.map(Node).into())
        }
    }
}
