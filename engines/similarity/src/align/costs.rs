//! What nodes and links cost, in halves: an edge between two nodes that are not yet mapped is shared between them.

use hassedb_graph::{Csr, LabelId, Monitor, Reservation, Result};

use super::Objective;
use super::matrix::{Matrix, NEVER};
use crate::Pair;
use crate::interner::Interner;
use crate::linked::{Direction, Link, Linked, Run, edge_count};

/// Something that the links of a pattern node ask for, and that those of its image have so much of. Each unit that
/// is lacking costs at least a half.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Resource {
    /// Edges that run this way, and, if it has a label, that this label accepts. With no direction, links.
    direction: Option<Direction>,
    label: Option<LabelId>,
    /// Only those to a node that this label accepts.
    neighbor: Option<LabelId>,
}

/// What one link asks for. Those of one node that are of the same `tally` add up.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    /// Twice the number of the resource, and one more for the second half that a leaf's edge costs.
    pub tally: usize,
    pub amount: i32,
}

pub(super) struct Costs<'a> {
    pub pattern: &'a Linked,
    pub host: &'a Linked,
    pub objective: Objective,
    /// By class of pattern node, and host node. The column after the host's nodes stands for leaving a node out.
    pub nodes: Matrix,
    /// By class of pattern link: its cost if it has no image, and how much less on each class of host link.
    pub lost: Vec<i32>,
    pub saved: Matrix,
    /// By pattern node: whether it is a leaf that waits for its neighbour.
    pub is_leaf: Vec<bool>,
    /// What links ask of their near ends, and the row of that for each of the pattern's links in order.
    pub demands: Csr<Demand>,
    pub demands_of: Vec<usize>,
    /// By resource: the halves that a lacking unit costs.
    pub weights: Vec<i32>,
    /// By resource: how much a class of host link has of it, and whether one to a class of host node counts.
    link_supplies: Matrix,
    node_supplies: Matrix,
}

impl<'a> Costs<'a> {
    pub fn new(
        pair: Pair<'_>,
        pattern: &'a Linked,
        host: &'a Linked,
        objective: Objective,
        memory: &mut Reservation,
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut table = |rows: usize, columns: usize, cell: &dyn Fn(usize, usize) -> i32| -> Result<Matrix> {
            memory.grow(Matrix::bytes(rows, columns))?;
            let mut table = Matrix::new(rows, columns, NEVER);
            for row in 0..rows {
                if columns > 256 {
                    monitor.check()?;
                }
                (0..columns).for_each(|column| table[[row, column]] = cell(row, column));
            }
            Ok(table)
        };
        let cost = |own: &[Run], others: &[Run]| bundle_cost(pair, objective, own, others);
        let (node_classes, link_classes) = (host.node_classes.len(), host.link_classes.len());
        let by_class = table(pattern.node_classes.len(), node_classes + 1, &|own, other| {
            let own = &pattern.node_classes[own];
            match host.node_classes.get(other) {
                Some(other) if (pair.nodes_fit)(own.label, other.label) => cost(&own.loops, &other.loops),
                Some(other) if objective == Objective::Edits => 2 + cost(&own.loops, &other.loops),
                None if objective != Objective::Edits => cost(&own.loops, &[]),
                _ => NEVER,
            }
        })?;
        let class_of = |node: usize| host.classes.get(node).copied().unwrap_or(node_classes);
        let nodes = table(pattern.node_classes.len(), host.node_count() + 1, &|own, node| {
            by_class[[own, class_of(node)]]
        })?;
        let lost: Vec<_> = pattern.link_classes.iter().map(|own| cost(own, &[])).collect();
        let saved = table(lost.len(), link_classes, &|own, other| {
            lost[own] - cost(&pattern.link_classes[own], &host.link_classes[other])
        })?;

        let is_leaf = leaves(pattern);
        let ignores_labels = objective == Objective::Edits && has_one_edge_label(pair, pattern, host);
        let mut sorts = Interner::default();
        let sort = |link: &Link| {
            sorts.number(&(
                link.class,
                pattern.node_classes[pattern.classes[link.node]].label,
                is_leaf[link.node],
            ))
        };
        let demands_of = pattern.links.items().iter().map(sort).collect();
        let (demands, resources) = demands(pattern, &sorts, objective, ignores_labels);
        let weight = |resource: &Resource| if resource.direction.is_none() || ignores_labels { 2 } else { 1 };
        let link_supplies = table(resources.len(), link_classes, &|resource, class| {
            let Resource { direction: Some(direction), label, .. } = resources[resource] else { return 1 };
            let counts = |run: &&Run| {
                direction.allows(run.direction)
                    && label.is_none_or(|label| (pair.edges_fit)(label, run.label))
            };
            host.link_classes[class].iter().filter(counts).map(|run| run.count).sum()
        })?;
        let node_supplies = table(resources.len(), node_classes, &|resource, class| {
            resources[resource]
                .neighbor
                .is_none_or(|label| (pair.nodes_fit)(label, host.node_classes[class].label))
                .into()
        })?;
        let weights = resources.iter().map(weight).collect();
        Ok(Self {
            pattern,
            host,
            objective,
            nodes,
            lost,
            saved,
            is_leaf,
            demands,
            demands_of,
            weights,
            link_supplies,
            node_supplies,
        })
    }

    /// How much of a resource a class of host link has, if it leads to this node.
    #[inline(always)]
    pub fn supply(&self, resource: usize, class: usize, far_end: usize) -> i32 {
        self.link_supplies[[resource, class]] * self.node_supplies[[resource, self.host.classes[far_end]]]
    }
}

/// The halves that some parallel edges cost if they land on some others.
fn bundle_cost(pair: Pair<'_>, objective: Objective, own: &[Run], others: &[Run]) -> i32 {
    if own.is_empty() {
        return 0;
    }
    let changed = edge_count(own) - pair.overlap(own, others);
    if objective != Objective::Edits {
        return 2 * changed;
    }
    let deleted = |runs: &[Run]| {
        let room: i32 =
            others.iter().filter(|run| run.direction == runs[0].direction).map(|run| run.count).sum();
        (edge_count(runs) - room).max(0)
    };
    2 * (changed + own.chunk_by(|a, b| a.direction == b.direction).map(deleted).sum::<i32>())
}

/// The nodes with one neighbour. Of two that have only each other, it is the later.
fn leaves(graph: &Linked) -> Vec<bool> {
    let is_leaf = |node: usize| matches!(graph.links[node], [only] if graph.links[only.node].len() > 1 || only.node < node);
    (0..graph.node_count()).map(is_leaf).collect()
}

fn has_one_edge_label(pair: Pair<'_>, pattern: &Linked, host: &Linked) -> bool {
    let mut own = pattern.link_classes.iter().flatten();
    own.next().is_some_and(|first| {
        own.all(|run| run.label == first.label)
            && host.link_classes.iter().flatten().all(|run| (pair.edges_fit)(first.label, run.label))
    })
}

/// The demands of each sort of link: its class, the label of its far end, and whether that is a leaf.
fn demands(
    pattern: &Linked,
    sorts: &[(usize, LabelId, bool)],
    objective: Objective,
    ignores_labels: bool,
) -> (Csr<Demand>, Interner<Resource>) {
    let mut resources = Interner::default();
    let (mut all, mut own) = (Csr::with_capacity(sorts.len(), 3 * sorts.len()), Vec::new());
    for &(class, label, is_leaf) in sorts {
        let neighbor = Some(label);
        let mut ask = |resource, half: usize, amount| {
            own.push(Demand { tally: 2 * resources.number(&resource) + half, amount })
        };
        for run in &pattern.link_classes[class] {
            let edges = Resource { direction: Some(run.direction), label: Some(run.label), neighbor: None };
            if objective == Objective::Edits {
                ask(Resource { label: None, ..edges }, 0, run.count);
                if !ignores_labels {
                    ask(edges, 0, run.count);
                }
            } else {
                (0..=usize::from(is_leaf))
                    .for_each(|half| ask(Resource { neighbor, ..edges }, half, run.count));
            }
        }
        // A leaf that finds no neighbour with its label is relabelled, or pays the other half of its lost link.
        if objective == Objective::Edits && is_leaf {
            ask(Resource { direction: None, label: None, neighbor }, 0, 1);
        }
        all.push(own.drain(..));
    }
    (all, resources)
}
