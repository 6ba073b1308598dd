//! A pattern as large as its host, in nodes and in edges, is contained only if the two are isomorphic.
//! Canonical orders decide that where a search could not, as when a large unlabelled graph meets itself.

use hassedb_graph::{GraphView, LabelId, Monitor};

use crate::Error;
use crate::alphabet::LabelSet;
use crate::canonical::{Coloured, Labelling, inverse};
use crate::plan::{Direction, Plan};

/// Labelled nodes, and edges as each of their ends sees them: with a label, and whether they point to it.
#[derive(PartialEq)]
struct LabelledGraph {
    nodes: Vec<Option<LabelId>>,
    ends: Vec<(u32, u32, (Option<LabelId>, bool))>,
}

/// `None` unless the sizes are equal, and the pattern tells each of node labels, edge labels and directions
/// either everywhere or nowhere.
pub(crate) fn decide(plan: &Plan, host: GraphView<'_>, monitor: &Monitor) -> Result<Option<bool>, Error> {
    let Some((pattern, host)) = labelled_graphs(plan, host) else {
        return Ok(None);
    };
    Ok(Some(pattern.canonical(monitor)? == host.canonical(monitor)?))
}

fn labelled_graphs(plan: &Plan, host: GraphView<'_>) -> Option<(LabelledGraph, LabelledGraph)> {
    let same_size = plan.nodes.len() == host.node_count() && plan.edges.len() == host.edge_count();
    if !same_size || plan.asks_caller || plan.has_walks {
        return None;
    }
    let tells =
        |test: &LabelSet| (test.one().is_some() || *test == LabelSet::All).then(|| test.one().is_some());
    let node_labels = common_value(plan.nodes.iter().map(|node| tells(&node.accepts)))?;
    let edge_labels = common_value(plan.edges.iter().map(|edge| tells(&edge.accepts)))?;
    let arrows = common_value(plan.edges.iter().map(|edge| Some(edge.direction != Direction::Either)))?;
    let arrows = arrows && host.is_directed();

    let ends = |source, target, label| [(source, target, (label, false)), (target, source, (label, arrows))];
    let plan_edges =
        plan.edges.iter().flat_map(|edge| match (edge.direction, edge.ends.map(|end| end as u32)) {
            (Direction::Backward, [target, source]) | (_, [source, target]) => {
                ends(source, target, edge.accepts.one())
            }
        });
    let edges =
        host.edges().flat_map(|edge| ends(edge.source.0, edge.target.0, edge_labels.then_some(edge.label)));
    let labels = host.node_labels().iter().map(|&label| node_labels.then_some(label));
    Some((
        LabelledGraph {
            nodes: plan.nodes.iter().map(|node| node.accepts.one()).collect(),
            ends: plan_edges.collect(),
        },
        LabelledGraph { nodes: labels.collect(), ends: edges.collect() },
    ))
}

fn common_value(mut values: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let first = values.next().unwrap_or(Some(false));
    first.filter(|_| values.all(|value| value == first))
}

impl LabelledGraph {
    fn canonical(mut self, monitor: &Monitor) -> Result<Self, Error> {
        let order = Labelling::of(&Coloured::new(&self.nodes, self.ends.clone()), monitor)?.order;
        let positions = inverse(&order);
        self.nodes = order.iter().map(|&node| self.nodes[node as usize]).collect();
        for (near, far, _) in &mut self.ends {
            (*near, *far) = (positions[*near as usize], positions[*far as usize]);
        }
        self.ends.sort_unstable();
        Ok(self)
    }
}
