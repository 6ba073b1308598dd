//! Puts a graph together from Python's sequences: one of names, one of edges, and one for each property.

use hassedb::{Column, GraphBuilder, NodeId, Property};
use hassedb_graph::{Kind, MAX_NODES, Parallel, counted};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyMapping, PyString, PyTuple};

use crate::arrow::is_frame;
use crate::errors::{Raise, exception, noted, warn};
use crate::values::{buffer, property};

type Object<'a, 'py> = &'a Bound<'py, PyAny>;

/// The attribute in which another library's graph says that it is a molecule or a pattern.
const KIND: &str = "hassedb_kind";

/// Calls `use_it` with the text of a label or key. `None` is no label.
#[inline]
pub(crate) fn with_text<T>(object: Object<'_, '_>, use_it: impl FnOnce(&str) -> PyResult<T>) -> PyResult<T> {
    match object.cast::<PyString>() {
        Ok(text) => use_it(text.to_str()?),
        Err(_) if object.is_none() => use_it(""),
        Err(_) => use_it(object.str()?.to_str()?),
    }
}

/// A node's name: text, a number or a tuple of such, and for anything else its text.
pub(crate) fn name(object: Object<'_, '_>) -> PyResult<Property> {
    let is_plain = object.is_instance_of::<PyTuple>() || object.hasattr("__float__").unwrap_or(false);
    match is_plain.then(|| property(object)) {
        Some(Ok(name)) => Ok(name),
        _ => with_text(object, |text| Ok(text.into())),
    }
}

fn kind_named(name: &str) -> PyResult<Kind> {
    match (name, name.strip_prefix("pattern:")) {
        ("plain", _) => Ok(Kind::Plain),
        ("molecule", _) => Ok(Kind::Molecule),
        (_, Some(smarts)) => Ok(Kind::Pattern(smarts.into())),
        _ => Err(exception(
            "DataError",
            format!("a kind is 'plain' or 'molecule', not '{name}'; Graph.from_smarts makes a pattern"),
        )),
    }
}

/// A pattern means its SMARTS, so an edit to its nodes or edges would be ignored.
fn require_shape(graph: &hassedb::Graph, smarts: &str) -> PyResult<()> {
    fn shape(graph: &hassedb::Graph) -> impl PartialEq {
        let nodes = graph.view().nodes().map(|node| graph.node_label(node));
        let edges = graph.view().edges().map(|edge| (edge.source, edge.target, graph.edge_label(edge)));
        (nodes.collect::<Vec<_>>(), edges.collect::<Vec<_>>())
    }
    let pattern = hassedb::smarts(smarts).raise()?.load().raise()?;
    if shape(graph) != shape(&pattern) {
        let cause = format!("the graph is no longer the pattern {smarts}; delete its attribute `{KIND}`");
        return Err(exception("DataError", cause));
    }
    Ok(())
}

/// Finishes a graph, and warns if edges were merged.
pub(crate) fn build(py: Python<'_>, builder: GraphBuilder, names: Column) -> PyResult<hassedb::Graph> {
    let (mut graph, repeats) = builder.build_counting().raise()?;
    if repeats.merged > 0 {
        warn(py, format!("merged {}", counted(repeats.merged, "repeated edge")))?;
    }
    if let Kind::Pattern(smarts) = &graph.kind {
        require_shape(&graph, smarts)?;
    }
    graph.set_node_names(names);
    Ok(graph)
}

/// Visits a sequence that must have one item for each of `count` nodes or edges.
fn each(
    what: &str,
    items: Object<'_, '_>,
    count: usize,
    mut visit: impl FnMut(usize, Object<'_, '_>) -> PyResult<()>,
) -> PyResult<()> {
    if items.len()? != count {
        return Err(exception("DataError", format!("{what} has {} items, but needs {count}", items.len()?)));
    }
    let items = if items.getattr("ndim").is_ok_and(|it| it.eq(1).unwrap_or(false)) {
        &items.call_method0("tolist")?
    } else {
        items
    };
    std::iter::zip(0..count, items.try_iter()?).try_for_each(|(position, item)| {
        visit(position, &item?)
            .map_err(|error| noted(items.py(), error, format_args!("in item {position} of {what}")))
    })
}

/// The same for labels or the values of a property. A dictionary or a data frame would give its keys instead.
fn each_value(
    what: &str,
    items: Object<'_, '_>,
    count: usize,
    visit: impl FnMut(usize, Object<'_, '_>) -> PyResult<()>,
) -> PyResult<()> {
    if !items.is_instance_of::<PyList>() && (items.cast::<PyMapping>().is_ok() || is_frame(items)) {
        let kind = items.get_type().name()?;
        return Err(exception("DataError", format!("{what} must be a list or an array, not a {kind}")));
    }
    each(what, items, count, visit)
}

/// The ends of each edge in turn.
fn ends(edges: Object<'_, '_>) -> PyResult<Vec<i64>> {
    if let Some(matrix) = buffer::<i64>(edges).filter(|it| matches!(it.shape(), [_, 2])) {
        return matrix.to_vec(edges.py());
    }
    let pairs = edges.try_iter()?.map(|edge| edge?.extract::<[i64; 2]>()).collect::<PyResult<Vec<_>>>();
    let blame = |error| noted(edges.py(), error, "an edge is a pair of positions in `nodes`");
    Ok(pairs.map_err(blame)?.into_flattened())
}

pub(crate) struct Parts<'a, 'py> {
    pub nodes: Object<'a, 'py>,
    pub edges: Option<Object<'a, 'py>>,
    pub directed: bool,
    pub kind: &'a str,
    pub parallel: Option<&'a str>,
    /// Of the nodes and of the edges.
    pub labels: [Option<Object<'a, 'py>>; 2],
    /// Of the graph, the nodes and the edges.
    pub properties: [Option<&'a Bound<'py, PyDict>>; 3],
}

impl Parts<'_, '_> {
    pub fn assemble(self) -> PyResult<hassedb::Graph> {
        let Self { nodes, edges, directed, kind, parallel, labels: [node_labels, edge_labels], properties } =
            self;
        let (mut builder, mut names) = (GraphBuilder::new(directed), Column::default());
        builder.set_kind(kind_named(kind)?);
        builder.set_parallel(match parallel {
            None => Parallel::Auto,
            Some("keep") => Parallel::Keep,
            Some("merge") => Parallel::Merge,
            Some(other) => {
                return Err(exception(
                    "DataError",
                    format!("`parallel` is 'keep' or 'merge', not '{other}'"),
                ));
            }
        });
        let is_count = nodes.is_instance_of::<PyInt>();
        let count = if is_count { nodes.extract()? } else { nodes.len()? };
        if count > MAX_NODES {
            return Err(hassedb::GraphError::TooLarge).raise();
        } else if !is_count {
            each("`nodes`", nodes, count, |at, node| name(node).map(|name| names.set(at, name)))?;
        }
        (0..count).for_each(|_| _ = builder.add_node(""));

        for (edge, pair) in edges.map_or(Ok(Vec::new()), ends)?.chunks_exact(2).enumerate() {
            if let Some(node) = pair.iter().find(|&&node| !(0..count as i64).contains(&node)) {
                let cause = format!("edge {edge} names node {node}, but the graph has {count} nodes");
                return Err(exception("DataError", cause));
            }
            builder.add_edge(NodeId(pair[0] as u32), NodeId(pair[1] as u32), "");
        }
        let edge_count = builder.edge_count();
        if let Some(labels) = node_labels {
            each_value("`node_labels`", labels, count, |at, label| {
                with_text(label, |text| Ok(text.to_owned()))
                    .map(|text| builder.set_node_label(NodeId(at as u32), &text))
            })?;
        }
        if let Some(labels) = edge_labels {
            each_value("`edge_labels`", labels, edge_count, |at, label| {
                with_text(label, |text| Ok(text.to_owned())).map(|text| builder.set_edge_label(at, &text))
            })?;
        }

        let [own, of_nodes, of_edges] = properties.map(|given| given.into_iter().flatten());
        set_properties(&mut builder, own)?;
        for (name, column) in of_nodes {
            let name = name.to_string();
            each_value(&format!("the node property `{name}`"), &column, count, |at, item| {
                property(item).map(|item| builder.set_node_property(NodeId(at as u32), &name, item))
            })?;
        }
        for (name, column) in of_edges {
            let name = name.to_string();
            each_value(&format!("the edge property `{name}`"), &column, edge_count, |at, item| {
                property(item).map(|item| builder.set_edge_property(at, &name, item))
            })?;
        }
        build(nodes.py(), builder, names)
    }
}

/// Sets the graph's own properties, and its kind if that is among them.
pub(crate) fn set_properties<'py>(
    builder: &mut GraphBuilder,
    entries: impl IntoIterator<Item = (Bound<'py, PyAny>, Bound<'py, PyAny>)>,
) -> PyResult<()> {
    entries.into_iter().try_for_each(|(name, value)| {
        let blame = |error| noted(name.py(), error, format_args!("in the graph's property `{name}`"));
        with_text(&name, |name| match name {
            KIND => with_text(&value, kind_named).map(|kind| builder.set_kind(kind)),
            _ => property(&value).map(|value| builder.set_property(name, value)),
        })
        .map_err(blame)
    })
}
