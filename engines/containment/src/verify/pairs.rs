//! Disjoint edges map to disjoint edges, so a host needs a matching as large as its pattern's. That settles
//! most hosts that a pattern of many small parts only just fails to fit, where a search tries every packing.

use hassedb_graph::{Edge, GraphView};
use petgraph::algo::maximum_matching;
use petgraph::graph::UnGraph;

use crate::plan::{Plan, Strand};

/// Finding a largest matching takes time cubic in the nodes.
const MAX_NODES: usize = 1024;

/// False if the host's edges that the pattern could use hold too few disjoint ones.
pub(crate) fn suffice(plan: &Plan, host: GraphView<'_>) -> bool {
    let strands = || plan.strands.iter().filter(|strand| strand.lengths.is_none());
    let is_usable = |edge: &Edge| {
        let labels = [edge.source, edge.target].map(|end| host.node_labels()[end.index()]);
        let fits = |strand: &Strand, side: usize| {
            (0..2).all(|end| plan.nodes[strand.ends[end]].accepts.holds(labels[end ^ side]))
        };
        strands().any(|strand| strand.accepts.holds(edge.label) && (fits(strand, 0) || fits(strand, 1)))
    };
    host.node_count() > MAX_NODES
        || matching_size(host.edges().filter(is_usable).map(|edge| (edge.source.0, edge.target.0)))
            >= matching_size(strands().map(|strand| (strand.ends[0] as u32, strand.ends[1] as u32)))
}

pub(super) fn matching_size(edges: impl Iterator<Item = (u32, u32)>) -> usize {
    maximum_matching(&UnGraph::<(), ()>::from_edges(edges.filter(|(a, b)| a != b))).len()
}
