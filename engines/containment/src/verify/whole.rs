//! A pattern as large as its host, in nodes and in edges, is contained only if the two are isomorphic.
//! Canonical orders decide that where a search could not, as when a large unlabelled graph meets itself.

use hassedb_graph::{GraphView, LabelId, Monitor};

use crate::Error;
use crate::alphabet::Accepts;
use crate::canonical::{Coloured, Labelling, inverse};
use crate::plan::{Heading, Plan};

/// Labelled nodes, and edges as each of their ends sees them: with a label, and whether they point to it.
#[derive(PartialEq)]
struct Listing {
    nodes: Vec<Option<LabelId>>,
    ends: Vec<(u32, u32, (Option<LabelId>, bool))>,
}

/// `None` unless the sizes are equal, and the pattern tells each of node labels, edge labels and directions
/// either everywhere or nowhere.
pub(crate) fn decide(plan: &Plan, host: GraphView<'_>, monitor: &Monitor) -> Result<Option<bool>, Error> {
    let same_size = plan.nodes.len() == host.node_count() && plan.strands.len() == host.edge_count();
    let Some((pattern, host)) = same_size.then(|| listings(plan, host)).flatten() else { return Ok(None) };
    Ok(Some(pattern.canonical(monitor)? == host.canonical(monitor)?))
}

fn listings(plan: &Plan, host: GraphView<'_>) -> Option<(Listing, Listing)> {
    if plan.asks_searcher || plan.has_walks {
        return None;
    }
    let tells =
        |test: &Accepts| (test.one().is_some() || *test == Accepts::All).then(|| test.one().is_some());
    let node_labels = unanimous(plan.nodes.iter().map(|node| tells(&node.accepts)))?;
    let edge_labels = unanimous(plan.strands.iter().map(|edge| tells(&edge.accepts)))?;
    let arrows = unanimous(plan.strands.iter().map(|edge| Some(edge.heading != Heading::Either)))?;
    let arrows = arrows && host.is_directed();

    let ends = |source, target, label| [(source, target, (label, false)), (target, source, (label, arrows))];
    let strands =
        plan.strands.iter().flat_map(|edge| match (edge.heading, edge.ends.map(|end| end as u32)) {
            (Heading::Backward, [target, source]) | (_, [source, target]) => {
                ends(source, target, edge.accepts.one())
            }
        });
    let edges =
        host.edges().flat_map(|edge| ends(edge.source.0, edge.target.0, edge_labels.then_some(edge.label)));
    let labels = host.node_labels().iter().map(|&label| node_labels.then_some(label));
    Some((
        Listing {
            nodes: plan.nodes.iter().map(|node| node.accepts.one()).collect(),
            ends: strands.collect(),
        },
        Listing { nodes: labels.collect(), ends: edges.collect() },
    ))
}

fn unanimous(mut votes: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let first = votes.next().unwrap_or(Some(false));
    first.filter(|_| votes.all(|vote| vote == first))
}

impl Listing {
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
