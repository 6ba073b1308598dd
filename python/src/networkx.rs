//! Reads a NetworkX graph straight from its dictionaries.

use hassedb::{Column, GraphBuilder, NodeId, Property};
use hassedb_graph::Parallel;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt};

use crate::columns::{build, name, set_properties, with_text};
use crate::errors::{exception, noted};
use crate::graph::Graph;
use crate::values::property;

/// Views of a graph give mappings that are not dictionaries.
#[inline]
fn dictionary(mapping: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyDict>> {
    mapping.cast_into::<PyDict>().or_else(|other| {
        let mapping = other.into_inner();
        Ok(mapping.py().get_type::<PyDict>().call1((mapping,))?.cast_into()?)
    })
}

enum Attribute<'a> {
    Label(&'a str),
    Property(&'a str, Property),
}

#[inline]
fn attributes(mapping: Bound<'_, PyAny>, label: &str, mut set: impl FnMut(Attribute<'_>)) -> PyResult<()> {
    for (key, value) in dictionary(mapping)? {
        let done = with_text(&key, |key| {
            if key == label {
                with_text(&value, |text| {
                    set(Attribute::Label(text));
                    Ok(())
                })
            } else {
                property(&value).map(|value| set(Attribute::Property(key, value)))
            }
        });
        done.map_err(|error| noted(key.py(), error, format_args!("in the attribute `{key}`")))?;
    }
    Ok(())
}

/// The graph with the same nodes, edges and attributes. Those named here become the labels.
#[pyfunction]
pub(crate) fn from_networkx(
    graph: &Bound<'_, PyAny>,
    node_label: &str,
    edge_label: &str,
    directed: Option<bool>,
) -> PyResult<Graph> {
    let py = graph.py();
    let has_arrows = graph.call_method0(intern!(py, "is_directed"))?.is_truthy()?;
    let is_multigraph = graph.call_method0(intern!(py, "is_multigraph"))?.is_truthy()?;
    if directed == Some(true) && !has_arrows {
        return Err(exception("DataError", "`directed=True` is given, but the graph is undirected"));
    }
    let (mut builder, mut names) = (GraphBuilder::new(directed.unwrap_or(has_arrows)), Column::default());
    if is_multigraph {
        builder.set_parallel(Parallel::Keep);
    }
    set_properties(&mut builder, dictionary(graph.getattr(intern!(py, "graph"))?)?)?;

    // Most graphs number their nodes from 0, and need no table of positions.
    let (nodes, mut is_numbered) = (dictionary(graph.getattr(intern!(py, "_node"))?)?, true);
    for (node, data) in &nodes {
        let id = builder.add_node("");
        let number = node.cast_exact::<PyInt>().ok().and_then(|number| number.extract().ok());
        is_numbered &= number == Some(i64::from(id.0));
        names.set(id.index(), number.map_or_else(|| name(&node), |number| Ok(Property::Int(number)))?);
        let done = attributes(data, node_label, |attribute| match attribute {
            Attribute::Label(text) => builder.set_node_label(id, text),
            Attribute::Property(name, value) => builder.set_node_property(id, name, value),
        });
        done.map_err(|error| noted(py, error, format_args!("of node {node:?}")))?;
    }
    let positions = PyDict::new(py);
    if !is_numbered {
        (0_u32..).zip(&nodes).try_for_each(|(position, (node, _))| positions.set_item(node, position))?;
    }
    let position = |node: &Bound<'_, PyAny>| -> PyResult<NodeId> {
        // An edge may spell the node 1 as 1.0.
        let number = if is_numbered {
            node.extract().or_else(|_| node.extract::<f64>().map(|it| it as u32))
        } else {
            positions.as_any().get_item(node)?.extract()
        };
        number.map(NodeId)
    };

    for (node, neighbors) in dictionary(graph.getattr(intern!(py, "_adj"))?)? {
        let source = position(&node)?;
        for (neighbor, data) in dictionary(neighbors)? {
            let target = position(&neighbor)?;
            let mut add = |data| {
                let edge = builder.add_edge(source, target, "");
                attributes(data, edge_label, |attribute| match attribute {
                    Attribute::Label(text) => builder.set_edge_label(edge, text),
                    Attribute::Property(name, value) => builder.set_edge_property(edge, name, value),
                })
            };
            let done = match is_multigraph {
                _ if target < source && !has_arrows => continue,
                true => dictionary(data)?.into_iter().try_for_each(|(_, data)| add(data)),
                false => add(data),
            };
            done.map_err(|error| noted(py, error, format_args!("of edge ({node:?}, {neighbor:?})")))?;
        }
    }
    Graph::holding(build(py, builder, names)?.into())
}
