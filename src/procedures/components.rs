//! `graph.components`.

use hassedb_graph::Components;

use super::Emit;
use super::names::emit_nodes;
use crate::{Arguments, GraphRef, Procedure, Result, Signature};

pub(super) struct ConnectedComponents;

impl Procedure for ConnectedComponents {
    fn signature(&self) -> Signature {
        let help = "each node's connected component, ignoring direction; components count from 0 by their first node";
        Signature::new("graph.components", help).required("graph").yields(["node", "component"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(()) };
        let components = graph.with_view(|view| {
            Components::new(view.node_count(), view.edges().map(|edge| [edge.source.0, edge.target.0]))
        })?;
        emit_nodes(&graph, components.of_node.into_iter().map(|component| [component.into()]), emit)
    }
}
