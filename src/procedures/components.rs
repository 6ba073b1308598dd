//! `graph.components`.

use petgraph::unionfind::UnionFind;

use super::Emit;
use super::names::emit_nodes;
use crate::{Arguments, GraphRef, Procedure, Result, Signature};

pub(super) struct Components;

impl Procedure for Components {
    fn signature(&self) -> Signature {
        let help = "each node's connected component, ignoring direction; components count from 0 by their first node";
        Signature::new("graph.components", help).required("graph").yields(["node", "component"])
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut Emit<'_>) -> Result<()> {
        let Some(graph) = arguments.get::<Option<GraphRef>>("graph")? else { return Ok(()) };
        let roots = graph.with_view(|view| {
            let mut sets = UnionFind::<u32>::new(view.node_count());
            view.edges().for_each(|edge| _ = sets.union(edge.source.0, edge.target.0));
            sets.into_labeling()
        })?;
        let (mut numbers, mut count) = (vec![None; roots.len()], 0_u32);
        let component = |root: u32| {
            let component = *numbers[root as usize].get_or_insert(count);
            count = count.max(component + 1);
            [component.into()]
        };
        emit_nodes(&graph, roots.into_iter().map(component), emit)
    }
}
