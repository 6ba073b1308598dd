//! `graph.edits` and `graph.common_subgraph`.

use hassedb_query::Registry;
use hassedb_similarity::{Variant, common_subgraph, edit_mapping};

use super::Emit;
use crate::extensions::similarity::compare;
use crate::{Arguments, EdgeId, EdgeRef, GraphRef, NodeId, NodeRef, Procedure, Result, Signature, Value};

pub(super) fn register(registry: &mut Registry) -> Result<()> {
    registry.register(CommonSubgraph)?;
    registry.register(Edits)
}

/// The two graphs of a call, unless one is null.
fn graphs(arguments: &Arguments<'_>) -> Result<Option<(GraphRef, GraphRef)>> {
    Ok(arguments.get::<Option<GraphRef>>("graph")?.zip(arguments.get("other")?))
}

fn node(graph: &GraphRef, id: NodeId) -> NodeRef {
    NodeRef { graph: graph.clone(), id }
}

fn edge(graph: &GraphRef, id: EdgeId) -> EdgeRef {
    EdgeRef { graph: graph.clone(), id }
}

struct Edits;

impl Procedure for Edits {
    fn signature(&self) -> Signature {
        Signature::new("graph.edits", "the steps of one shortest edit script that turns a graph into another")
            .required("graph")
            .required("other")
            .yields(["edit", "old", "new", "old_label", "new_label", "ends"])
    }

    /// Edges are deleted before nodes, and inserted after them, so the steps can be taken in order.
    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let Some((graph, other)) = &graphs(arguments)? else { return Ok(()) };
        let forward = compare([graph, other], arguments.search(), |first, second| {
            edit_mapping(first, second, arguments.monitor())
        })?;
        let backward = other.with_view(|view| forward.inverse(view))?;

        let node_step = |edit: &str, old: Option<NodeId>, new: Option<NodeId>| -> Result<[Value; 6]> {
            let (old, new) = (old.map(|id| node(graph, id)), new.map(|id| node(other, id)));
            let label = |node: &Option<NodeRef>| {
                node.as_ref().map_or(Ok(None), NodeRef::label).map(|it| it.as_deref().into())
            };
            let (old_label, new_label) = (label(&old)?, label(&new)?);
            Ok([edit.into(), old.into(), new.into(), old_label, new_label, Value::Null])
        };
        let edge_step = |edit: &str, old: Option<EdgeId>, new: Option<EdgeId>| -> Result<[Value; 6]> {
            let (old, new) = (old.map(|id| edge(graph, id)), new.map(|id| edge(other, id)));
            let label = |edge: &Option<EdgeRef>| {
                edge.as_ref().map_or(Ok(None), EdgeRef::label).map(|it| it.as_deref().into())
            };
            let (old_label, new_label) = (label(&old)?, label(&new)?);
            let in_graph = |end: NodeRef| backward.nodes[end.id.index()].map_or(end, |id| node(graph, id));
            let ends = match (&old, &new) {
                (None, Some(new)) => Some(new.ends()?.map(in_graph)),
                (old, _) => old.as_ref().map(EdgeRef::ends).transpose()?,
            };
            Ok([edit.into(), old.into(), new.into(), old_label, new_label, ends.map(Vec::from).into()])
        };
        let steps = unmapped(&forward.edges)
            .map(|id| edge_step("delete edge", Some(EdgeId(id)), None))
            .chain(unmapped(&forward.nodes).map(|id| node_step("delete node", Some(NodeId(id)), None)))
            .chain(forward.node_pairs().map(|(old, new)| node_step("relabel node", Some(old), Some(new))))
            .chain(forward.edge_pairs().map(|(old, new)| edge_step("relabel edge", Some(old), Some(new))))
            .chain(unmapped(&backward.nodes).map(|id| node_step("insert node", None, Some(NodeId(id)))))
            .chain(unmapped(&backward.edges).map(|id| edge_step("insert edge", None, Some(EdgeId(id)))));
        for step in steps {
            let step @ [_, old, new, old_label, new_label, _] = &step?;
            if old.is_null() || new.is_null() || old_label.text().ok() != new_label.text().ok() {
                emit(step)?;
            }
        }
        Ok(())
    }
}

/// The positions that have no image.
fn unmapped<T>(images: &[Option<T>]) -> impl Iterator<Item = u32> {
    (0..).zip(images).filter(|(_, image)| image.is_none()).map(|(position, _)| position)
}

struct CommonSubgraph;

impl Procedure for CommonSubgraph {
    fn signature(&self) -> Signature {
        let help = "a largest subgraph that two graphs have in common: with the most edges, or if induced the most nodes";
        Signature::new("graph.common_subgraph", help)
            .required("graph")
            .required("other")
            .optional("induced", false)
            .optional("connected", true)
            .yields(["nodes", "edges", "graph", "mapping"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let variant = Variant { induced: arguments.get("induced")?, connected: arguments.get("connected")? };
        let Some((graph, other)) = &graphs(arguments)? else { return Ok(()) };
        let context = arguments.search();
        let common = compare([graph, other], context, |first, second| {
            common_subgraph(first, second, variant, context.monitor)
        })?;
        let nodes: Vec<_> = common.node_pairs().map(|(node, _)| node).collect();
        let edges: Vec<_> = common.edge_pairs().map(|(edge, _)| edge).collect();
        let mut row = [nodes.len().into(), edges.len().into(), Value::Null, Value::Null];
        if arguments.is_read("graph") {
            #[cfg(feature = "chemistry")]
            let graph = &crate::extensions::chemistry::with_shared_facts(graph, other, common.node_pairs())?;
            row[2] = context.subgraph_of_edges(graph, nodes, edges)?.into();
        }
        if arguments.is_read("mapping") {
            row[3] = common
                .node_pairs()
                .map(|(own, image)| Value::from(vec![node(graph, own), node(other, image)]))
                .collect();
        }
        emit(&row)
    }
}
