//! `graph.components`.

use hassedb_graph::Components;
use hassedb_paths::StrongComponents;

use super::Emit;
use super::names::emit_nodes;
use crate::{Arguments, GraphRef, Procedure, Result, Signature};

pub(super) struct ConnectedComponents;

impl Procedure for ConnectedComponents {
    fn signature(&self) -> Signature {
        let help = "each node's component, counted from 0 by first node; in a strong one, arrows lead from any node to any other";
        Signature::new("graph.components", help)
            .required("graph")
            .optional("strong", false)
            .yields(["node", "component"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(()) };
        let is_strong = arguments.get::<bool>("strong")? && graph.is_directed();
        let components = graph.with_view(|view| {
            if is_strong {
                let successors = |node| view.outgoing().neighbors(node);
                let strong = StrongComponents::new(view.node_count(), successors, arguments.monitor());
                return strong.map(StrongComponents::by_first_node);
            }
            Ok(Components::new(view.node_count(), view.edges().map(|edge| [edge.source.0, edge.target.0]))
                .of_node)
        })??;
        emit_nodes(&graph, components.into_iter().map(|component| [component.into()]), emit)
    }
}
