//! Any graph as a simple undirected one. All the edges between two nodes make one *link*, and a node's loops belong
//! to the node. Nodes that look alike share a class, and so do links.

use hassedb_graph::{Csr, GraphView, LabelId, NodeId};

use crate::interner::Interner;

/// How an edge runs, seen from one of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Direction {
    /// An undirected edge, or a loop.
    Either,
    Out,
    In,
}

impl Direction {
    /// Whether an edge that runs this way may map to one that runs the other.
    pub fn allows(self, other: Self) -> bool {
        self == Self::Either || self == other
    }
}

/// Parallel edges with one label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Run {
    pub direction: Direction,
    pub label: LabelId,
    pub count: i32,
}

pub(crate) fn edge_count(runs: &[Run]) -> i32 {
    runs.iter().map(|run| run.count).sum()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeClass {
    pub label: LabelId,
    pub loops: Vec<Run>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    /// The far end.
    pub node: usize,
    pub class: usize,
}

pub(crate) struct Linked {
    /// By node.
    pub classes: Vec<usize>,
    /// By node, in order of the far end.
    pub links: Csr<Link>,
    pub node_classes: Interner<NodeClass>,
    /// The edges of each class of link, sorted.
    pub link_classes: Interner<Vec<Run>>,
}

impl Linked {
    pub fn new(view: GraphView<'_>) -> Self {
        let nodes = view.node_count();
        let mut graph = Self {
            classes: Vec::with_capacity(nodes),
            links: Csr::with_capacity(nodes, 2 * view.edge_count()),
            node_classes: Interner::default(),
            link_classes: Interner::default(),
        };
        let (mut arcs, mut single, mut class) =
            (Vec::new(), vec![Run { direction: Direction::Either, label: LabelId::NONE, count: 1 }], None);
        for (node, &label) in view.nodes().zip(view.node_labels()) {
            let mut loops = Vec::new();
            let neighbors = view.outgoing().neighbors(node);
            if !view.is_directed() && neighbors.is_sorted_by(|a, b| a < b) && !neighbors.contains(&node) {
                // Each edge is a link, and most are like the one before.
                graph.links.push(view.outgoing().arcs(node).map(|(far, label)| {
                    if std::mem::replace(&mut single[0].label, label) != label {
                        class = None;
                    }
                    Link {
                        node: far.index(),
                        class: *class.get_or_insert_with(|| graph.link_classes.number(&single)),
                    }
                }));
            } else {
                list_arcs(view, node, &mut arcs);
                loops = graph.add_bundles(node, &arcs);
            }
            graph.classes.push(graph.node_classes.number(&NodeClass { label, loops }));
        }
        graph
    }

    /// Adds the links of the next node, and returns its loops.
    fn add_bundles(&mut self, node: NodeId, arcs: &[Arc]) -> Vec<Run> {
        let run =
            |equals: &[Arc]| Run { direction: equals[0].1, label: equals[0].2, count: equals.len() as i32 };
        let (mut runs, mut loops) = (Vec::new(), Vec::new());
        self.links.push(arcs.chunk_by(|a, b| a.0 == b.0).filter_map(|bundle| {
            let own = if bundle[0].0 == node { &mut loops } else { &mut runs };
            own.clear();
            own.extend(bundle.chunk_by(Arc::eq).map(run));
            (bundle[0].0 != node)
                .then(|| Link { node: bundle[0].0.index(), class: self.link_classes.number(&runs) })
        }));
        loops
    }

    pub fn node_count(&self) -> usize {
        self.classes.len()
    }

    /// The class of the link from one node to another, if they have one.
    pub fn link_between(&self, node: usize, other: usize) -> Option<usize> {
        let links = &self.links[node];
        links.binary_search_by_key(&other, |link| link.node).ok().map(|position| links[position].class)
    }

    /// For each class of link, its class as seen from the far end.
    pub fn reversed_classes(&self) -> Vec<usize> {
        let reversed = |(class, runs): (usize, &Vec<Run>)| {
            let turn = |run: &Run| match run.direction {
                Direction::Either => *run,
                Direction::Out => Run { direction: Direction::In, ..*run },
                Direction::In => Run { direction: Direction::Out, ..*run },
            };
            let mut runs: Vec<_> = runs.iter().map(turn).collect();
            runs.sort_unstable();
            self.link_classes.find(&runs).unwrap_or(class)
        };
        self.link_classes.iter().enumerate().map(reversed).collect()
    }

    /// Whether swapping two nodes leaves the graph as it is.
    #[inline]
    pub fn are_twins(&self, node: usize, other: usize) -> bool {
        let others =
            |own: usize, partner: usize| self.links[own].iter().filter(move |link| link.node != partner);
        self.classes[node] == self.classes[other]
            && self.links[node].len() == self.links[other].len()
            && others(node, other).eq(others(other, node))
            && self.link_between(node, other) == self.link_between(other, node)
    }
}

/// An edge at a node, with its far end first.
type Arc = (NodeId, Direction, LabelId);

/// Lists the edges at a node in order, each loop once.
fn list_arcs(view: GraphView<'_>, node: NodeId, arcs: &mut Vec<Arc>) {
    arcs.clear();
    let outward = |far| if view.is_directed() && far != node { Direction::Out } else { Direction::Either };
    arcs.extend(view.outgoing().arcs(node).map(|(far, label)| (far, outward(far), label)));
    if view.is_directed() {
        let incoming = view.incoming().arcs(node).filter(|&(far, _)| far != node);
        arcs.extend(incoming.map(|(far, label)| (far, Direction::In, label)));
        arcs.sort_unstable();
    }
}
