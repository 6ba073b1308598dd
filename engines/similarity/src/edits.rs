//! Edit distance: the fewest insertions, deletions and relabellings of nodes and edges that turn one graph into another.
//!
//! Some shortest script deletes no node of the smaller graph, since relabelling is cheaper than deleting and
//! inserting. So it is a mapping of all the smaller graph's nodes. The edges that it inserts are as many as it deletes,
//! plus the difference in edges. The distance is therefore
//!
//! (difference in nodes) + (difference in edges) + (relabelled nodes and edges) + 2 × (deleted edges),
//!
//! of which only the smaller graph's own nodes and edges bear the part that varies.

use std::ops::RangeInclusive;

use hassedb_graph::{Monitor, NodeId, Pulse, Result};

use crate::align::{Alignment, Objective, align};
use crate::guess::guess_mapping;
use crate::pair::check_directions;
use crate::{Correspondence, Labelled, Pair};

fn size(graph: Labelled<'_>) -> [i64; 2] {
    [graph.view.node_count() as i64, graph.view.edge_count() as i64]
}

/// The edit distance, clamped to a range.
pub fn edit_distance(
    first: Labelled<'_>,
    second: Labelled<'_>,
    range: RangeInclusive<i64>,
    monitor: &Monitor,
) -> Result<i64> {
    check_directions(first, second)?;
    if size(first) > size(second) {
        return edit_distance(second, first, range, monitor);
    }
    let ([nodes, edges], [more_nodes, more_edges]) = (size(first), size(second));
    let (low, high) = range.into_inner();
    let least = more_nodes - nodes + (more_edges - edges).abs();
    let most = more_nodes + edges + more_edges;
    if least.max(low) >= high {
        return Ok(high);
    } else if most <= low {
        return Ok(low);
    }
    let fixed = (more_nodes - nodes) + (more_edges - edges);
    let varying = low.max(least) - fixed..=high.min(most + 1) - fixed;
    Ok(fixed + cheapest_mapping(first, second, varying, monitor)?.cost)
}

/// The part of the distance that varies. The first graph is the smaller.
fn cheapest_mapping(
    first: Labelled<'_>,
    second: Labelled<'_>,
    range: RangeInclusive<i64>,
    monitor: &Monitor,
) -> Result<Alignment> {
    let same = first.has_same(second);
    let pair = Pair::new(first.view, second.view, &same);
    let guess = || {
        let images = guess_mapping(first, second, &mut Pulse::new(monitor))?;
        Ok(Alignment { cost: cost_of(pair, &images), images })
    };
    align(pair, Objective::Edits, range, Some(&guess), monitor)
}

/// At least that part, for one mapping.
fn cost_of(pair: Pair<'_>, images: &[Option<NodeId>]) -> i64 {
    let image = |node: NodeId| images[node.index()].expect("every node is mapped");
    let is_relabelled = |&node: &NodeId| {
        !(pair.nodes_fit)(
            pair.pattern.node_labels()[node.index()],
            pair.host.node_labels()[image(node).index()],
        )
    };
    let mut cost = pair.pattern.nodes().filter(is_relabelled).count() as i64;
    let edges: Vec<_> = pair.pattern.edges().collect();
    for parallel in edges.chunk_by(|a, b| (a.source, a.target) == (b.source, b.target)) {
        let mut others = pair.host.edges_between(image(parallel[0].source), image(parallel[0].target));
        for edge in parallel {
            cost += others.next().map_or(2, |(_, label)| i64::from(!(pair.edges_fit)(edge.label, label)));
        }
    }
    cost
}

/// The mapping of a shortest edit script. What has no image is deleted, what is no image is inserted, and the rest
/// is relabelled where the labels differ.
pub fn edit_mapping(first: Labelled<'_>, second: Labelled<'_>, monitor: &Monitor) -> Result<Correspondence> {
    check_directions(first, second)?;
    if size(first) > size(second) {
        return Ok(edit_mapping(second, first, monitor)?.inverse(first.view));
    }
    let same = first.has_same(second);
    let pair = Pair::new(first.view, second.view, &same);
    let mut mapping =
        Correspondence::new(pair, cheapest_mapping(first, second, 0..=i64::MAX, monitor)?.images);
    mapping.map_more_edges(pair, &|_, _| true);
    Ok(mapping)
}
