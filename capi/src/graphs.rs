//! Graphs from arrays.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use hassedb::{GraphBuilder, GraphRef, NodeId, Result};

use crate::HasseStatus;
use crate::status::{array, guard, optional_text, required};

/// A graph in memory, to insert or to pass as a parameter.
pub struct HasseGraph(pub(crate) GraphRef);

/// An edge between two nodes, which count from 0.
#[repr(C)]
pub struct HasseEdge {
    /// Where it starts.
    pub source: u32,
    /// Where it ends.
    pub target: u32,
    /// Null for none.
    pub label: *const c_char,
}

/// Makes a graph. `labels` has an entry for each node; it, or any entry, may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hasse_graph_new(
    directed: bool,
    node_count: u32,
    labels: *const *const c_char,
    edge_count: usize,
    edges: *const HasseEdge,
    graph: Option<&mut MaybeUninit<Option<Box<HasseGraph>>>>,
) -> HasseStatus {
    guard(|| {
        let (graph, mut builder) = (required(graph, "graph")?.write(None), GraphBuilder::new(directed));
        let label_count = if labels.is_null() { 0 } else { node_count as usize };
        // SAFETY: the caller's pointers are null or valid.
        let (labels, edges) =
            unsafe { (array(labels, label_count, "labels")?, array(edges, edge_count, "edges")?) };
        // SAFETY: as above.
        let label = |text| -> Result<&str> { Ok(unsafe { optional_text(text, "a label") }?.unwrap_or("")) };
        for node in 0..node_count as usize {
            builder.add_node(label(labels.get(node).copied().unwrap_or_default())?);
        }
        for edge in edges {
            builder.add_edge(NodeId(edge.source), NodeId(edge.target), label(edge.label)?);
        }
        *graph = Some(HasseGraph(builder.build()?.into()).into());
        Ok(())
    })
}

/// Frees a graph.
#[unsafe(no_mangle)]
pub extern "C" fn hasse_graph_free(graph: Option<Box<HasseGraph>>) {
    drop(graph);
}
