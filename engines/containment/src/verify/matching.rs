//! Disjoint edges map to disjoint edges, so a host needs a matching as large as its pattern's. That settles
//! most hosts that a pattern of many small parts only just fails to fit, where a search tries every packing.

use hassedb_graph::{Edge, GraphView};
use petgraph::algo::maximum_matching;
use petgraph::graph::UnGraph;

use crate::plan::{Plan, PlanEdge};

/// Finding a largest matching takes time cubic in the nodes.
const MAX_NODES: usize = 1024;

/// False if the host's edges that the pattern could use hold too few disjoint ones.
pub(crate) fn suffice(plan: &Plan, host: GraphView<'_>) -> bool {
    let edges = || plan.edges.iter().filter(|plan_edge| plan_edge.lengths.is_none());
    let is_usable = |edge: &Edge| {
        let labels = [edge.source, edge.target].map(|end| host.node_labels()[end.index()]);
        let fits = |plan_edge: &PlanEdge, side: usize| {
            (0..2).all(|end| plan.nodes[plan_edge.ends[end]].accepts.holds(labels[end ^ side]))
        };
        edges().any(|plan_edge| {
            plan_edge.accepts.holds(edge.label) && (fits(plan_edge, 0) || fits(plan_edge, 1))
        })
    };
    host.node_count() > MAX_NODES
        || matching_size(host.edges().filter(is_usable).map(|edge| (edge.source.0, edge.target.0)))
            >= matching_size(edges().map(|plan_edge| (plan_edge.ends[0] as u32, plan_edge.ends[1] as u32)))
}

pub(super) fn matching_size(edges: impl Iterator<Item = (u32, u32)>) -> usize {
    maximum_matching(&UnGraph::<(), ()>::from_edges(edges.filter(|(a, b)| a != b))).len()
}
