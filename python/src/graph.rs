//! `hassedb.Graph`. Its conversions to other libraries are in Python, and work from the columns here.

use std::collections::BTreeMap;
use std::sync::Arc;

use hassedb::{Column, GraphRef, NodeId, Property, Value};
use hassedb_chemistry::Molecule;
use hassedb_formats::{GraphWriter, Marks};
use hassedb_graph::{Columns, Kind};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

use crate::columns::Parts;
use crate::errors::{Raise, exception};
use crate::values::{Out, out, reduce, to_python};

/// Larger graphs are shown in a notebook by their size alone.
const DRAWN_ELEMENTS: usize = 2000;

type Object<'py> = Bound<'py, PyAny>;

/// A graph in memory, which never changes.
///
/// `nodes` is their number or their names, and each edge is a pair of positions among them. Labels, and the
/// values of each node or edge property, are sequences in the same order. `parallel` is as in `IMPORT`.
#[pyclass(frozen, module = "hassedb")]
pub(crate) struct Graph {
    pub reference: GraphRef,
    pub graph: Arc<hassedb::Graph>,
}

impl Graph {
    pub fn holding(reference: GraphRef) -> PyResult<Self> {
        Ok(Self { graph: reference.load().raise()?, reference })
    }
}

/// A name as a dictionary's key can hold it.
pub(crate) fn node_name(py: Python<'_>, name: Property, node: NodeId) -> PyResult<Object<'_>> {
    match name {
        Property::Null => node.0.into_bound_py_any(py),
        Property::List(items) => {
            let items = items.iter().map(|item| node_name(py, item.clone(), node));
            PyTuple::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_bound_py_any(py)
        }
        name => to_python(py, &name.into()),
    }
}

fn lists(columns: &Columns, count: usize) -> BTreeMap<&str, Vec<Out<Value>>> {
    let list = |column: &Column| (0..count).map(|at| out(column.get(at))).collect();
    columns.iter().map(|(name, column)| (name.as_str(), list(column))).collect()
}

fn convert<'py>(
    graph: &Bound<'py, Graph>,
    library: &str,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    graph.py().import(format!("hassedb._libraries.{library}"))?.call_method("write", (graph,), options)
}

#[pymethods]
impl Graph {
    #[new]
    #[pyo3(signature = (nodes, edges=None, *, directed=false, kind="plain", parallel=None, node_labels=None, edge_labels=None,
        properties=None, node_properties=None, edge_properties=None))]
    #[allow(clippy::too_many_arguments, reason = "they are keywords")]
    fn new<'py>(
        nodes: &Object<'py>,
        edges: Option<&Object<'py>>,
        directed: bool,
        kind: &str,
        parallel: Option<&str>,
        node_labels: Option<&Object<'py>>,
        edge_labels: Option<&Object<'py>>,
        properties: Option<&Bound<'py, PyDict>>,
        node_properties: Option<&Bound<'py, PyDict>>,
        edge_properties: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let (labels, properties) =
            ([node_labels, edge_labels], [properties, node_properties, edge_properties]);
        Self::holding(Parts { nodes, edges, directed, kind, parallel, labels, properties }.assemble()?.into())
    }

    /// The graph for an object of NetworkX, igraph, rustworkx, SciPy, PyTorch Geometric or RDKit.
    #[staticmethod]
    #[pyo3(signature = (graph, /, **options))]
    fn of<'py>(graph: &Object<'py>, options: Option<&Bound<'py, PyDict>>) -> PyResult<Object<'py>> {
        static READ: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        READ.import(graph.py(), "hassedb._convert", "to_graph")?.call((graph,), options)
    }

    /// The molecule that a SMILES spells.
    #[staticmethod]
    fn from_smiles(text: &str) -> PyResult<Self> {
        Self::holding(hassedb::smiles(text).raise()?)
    }

    /// The pattern that a SMARTS spells.
    #[staticmethod]
    fn from_smarts(text: &str) -> PyResult<Self> {
        Self::holding(hassedb::smarts(text).raise()?)
    }

    /// Its id, if a query returned it from a collection.
    #[getter]
    fn id(&self) -> Option<u64> {
        self.reference.id().map(|id| id.0)
    }

    /// The collection that it came from.
    #[getter]
    fn collection(&self) -> Option<&str> {
        self.reference.collection()
    }

    /// `plain`, `molecule` or `pattern`.
    #[getter]
    fn kind(&self) -> &'static str {
        match self.graph.kind {
            Kind::Plain => "plain",
            Kind::Molecule => "molecule",
            Kind::Pattern(_) => "pattern",
        }
    }

    /// The SMARTS that a pattern stands for.
    #[getter]
    fn smarts(&self) -> Option<&str> {
        if let Kind::Pattern(text) = &self.graph.kind { Some(text) } else { None }
    }

    #[getter]
    fn directed(&self) -> bool {
        self.graph.is_directed()
    }

    #[getter]
    fn node_count(&self) -> usize {
        self.graph.node_count()
    }

    #[getter]
    fn edge_count(&self) -> usize {
        self.graph.edge_count()
    }

    /// The names of the nodes.
    #[getter]
    fn nodes<'py>(&self, py: Python<'py>) -> PyResult<Vec<Object<'py>>> {
        let names = &self.graph.node_names;
        self.graph.view().nodes().map(|node| node_name(py, names.get(node.index()), node)).collect()
    }

    /// The ends of the edges, as positions in `nodes`; sorted.
    #[getter]
    fn edges(&self) -> Vec<(u32, u32)> {
        self.graph.view().edges().map(|edge| (edge.source.0, edge.target.0)).collect()
    }

    #[getter]
    fn node_labels(&self) -> Vec<Option<&str>> {
        self.graph.view().nodes().map(|node| self.graph.node_label(node)).collect()
    }

    #[getter]
    fn edge_labels(&self) -> Vec<Option<&str>> {
        self.graph.view().edges().map(|edge| self.graph.edge_label(edge)).collect()
    }

    #[getter]
    fn properties(&self) -> BTreeMap<&str, Out<Value>> {
        self.graph.properties.iter().map(|(name, value)| (name.as_str(), out(value.clone()))).collect()
    }

    #[getter]
    fn node_properties(&self) -> BTreeMap<&str, Vec<Out<Value>>> {
        lists(&self.graph.node_properties, self.graph.node_count())
    }

    #[getter]
    fn edge_properties(&self) -> BTreeMap<&str, Vec<Out<Value>>> {
        lists(&self.graph.edge_properties, self.graph.edge_count())
    }

    /// `edges` as a NumPy matrix with two columns.
    fn edge_array<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let ends = self.graph.view().edges().flat_map(|edge| [edge.source, edge.target]);
        let ends: Vec<u64> = ends.map(|node| node.0.into()).collect();
        crate::matrix::array(py, (ends.len() / 2, 2), "int64", &ends)
    }

    #[pyo3(signature = (**options))]
    fn to_networkx<'py>(
        graph: &Bound<'py, Self>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        convert(graph, "networkx", options)
    }

    #[pyo3(signature = (**options))]
    fn to_igraph<'py>(
        graph: &Bound<'py, Self>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        convert(graph, "igraph", options)
    }

    #[pyo3(signature = (**options))]
    fn to_rustworkx<'py>(
        graph: &Bound<'py, Self>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        convert(graph, "rustworkx", options)
    }

    #[pyo3(signature = (**options))]
    fn to_scipy<'py>(
        graph: &Bound<'py, Self>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Object<'py>> {
        convert(graph, "scipy", options)
    }

    #[pyo3(signature = (**options))]
    fn to_pyg<'py>(graph: &Bound<'py, Self>, options: Option<&Bound<'py, PyDict>>) -> PyResult<Object<'py>> {
        convert(graph, "torch_geometric", options)
    }

    fn to_rdkit<'py>(graph: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        convert(graph, "rdkit", None)
    }

    /// The molecule as SMILES, and its nodes in the order of that text.
    fn _spelling(&self) -> PyResult<(String, Vec<u32>)> {
        let spelling = Molecule::from_graph(&self.graph).raise()?.to_smiles();
        Ok((spelling.text, spelling.atoms))
    }

    /// A drawing.
    fn to_svg(&self, py: Python<'_>) -> PyResult<String> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("graph.svg");
        py.detach(|| {
            let mut writer = GraphWriter::create(&path, &<_>::default())?;
            writer.write(&self.graph, &Marks::default())?;
            writer.finish()
        })
        .map_err(|error| exception("LimitError", error))?;
        Ok(std::fs::read_to_string(path)?)
    }

    fn _repr_svg_(&self, py: Python<'_>) -> PyResult<Option<String>> {
        (self.node_count() + self.edge_count() <= DRAWN_ELEMENTS).then(|| self.to_svg(py)).transpose()
    }

    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("<{}>", Value::from(self.reference.clone()).printable().raise()?))
    }

    fn __reduce__<'py>(graph: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        reduce(graph)
    }

    /// Copies of one stored graph are equal; `isomorphic` in a query compares structure.
    fn __eq__(&self, other: &Self) -> bool {
        self.reference == other.reference
    }

    fn __hash__(&self) -> u64 {
        crate::parts::hash(&self.reference.clone().into())
    }
}
