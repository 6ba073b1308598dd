//! The parts of a pattern that a graph near to it must contain.

use std::collections::VecDeque;

use hassedb_graph::{Edge, EdgeId, GraphView, NodeId};

use crate::linked::Linked;

/// Some nodes of a graph and some edges among them, each in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Part {
    /// The nodes.
    pub nodes: Vec<NodeId>,
    /// The edges.
    pub edges: Vec<EdgeId>,
}

/// What the parts of one graph may have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Nothing, so that an edit spoils one part at most.
    Nothing,
    /// Nodes, so that a missing edge spoils one part at most.
    Nodes,
}

/// Cuts a graph into so many parts that are about equally large and as connected as they easily can be, unless it is
/// too small for that.
pub fn disjoint_parts(graph: GraphView<'_>, count: usize, sharing: Sharing) -> Option<Vec<Part>> {
    let edges: Vec<_> = graph.edges().collect();
    let order = depth_first_order(graph);
    if sharing == Sharing::Nodes {
        let mut place = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, node)| place[node.index()] = position);
        let mut ids: Vec<_> = (0..edges.len() as u32).map(EdgeId).collect();
        ids.sort_by_key(|id| {
            place[edges[id.index()].source.index()].max(place[edges[id.index()].target.index()])
        });
        let part = |own: Vec<EdgeId>| Part { nodes: ends(&edges, &own, []), edges: own };
        return Some(shares(&ids, count)?.map(part).collect());
    }
    let part =
        |nodes: Vec<NodeId>| Part { edges: graph.edges_among(&nodes).map(|(id, _)| id).collect(), nodes };
    Some(shares(&order, count)?.map(part).collect())
}

/// So many runs of items, each sorted, if none is empty.
fn shares<T: Copy + Ord>(items: &[T], count: usize) -> Option<impl Iterator<Item = Vec<T>>> {
    let share = move |number: usize| {
        let mut share = items[number * items.len() / count..(number + 1) * items.len() / count].to_vec();
        share.sort_unstable();
        share
    };
    (count <= items.len()).then(|| (0..count).map(share))
}

/// The nodes in the order of a depth-first search that starts far out, and visits leaves first.
fn depth_first_order(graph: GraphView<'_>) -> Vec<NodeId> {
    let visit = |first: Option<NodeId>, next: fn(&mut VecDeque<NodeId>) -> Option<NodeId>| {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; graph.node_count()]);
        let mut waiting = VecDeque::new();
        for start in first.into_iter().chain(graph.nodes()) {
            waiting.push_back(start);
            while let Some(node) = next(&mut waiting) {
                if !std::mem::replace(&mut is_seen[node.index()], true) {
                    order.push(node);
                    let neighbors =
                        || graph.outgoing().neighbors(node).iter().chain(graph.incoming().neighbors(node));
                    waiting.extend(neighbors().filter(|&&other| graph.degree(other) > 1));
                    waiting.extend(neighbors().filter(|&&other| graph.degree(other) == 1));
                }
            }
        }
        order
    };
    visit(visit(None, VecDeque::pop_front).last().copied(), VecDeque::pop_back)
}

/// The ends of some edges, and some other nodes, in order.
fn ends(edges: &[Edge], ids: &[EdgeId], others: impl IntoIterator<Item = NodeId>) -> Vec<NodeId> {
    let ends = ids.iter().flat_map(|id| [edges[id.index()].source, edges[id.index()].target]);
    let mut nodes: Vec<_> = ends.chain(others).collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

/// The ways to leave edges out of a pattern.
pub struct Reductions {
    edges: Vec<Edge>,
    isolated: Vec<NodeId>,
    /// By edge: an earlier one that looks the same, and so is left out first.
    after: Vec<Option<usize>>,
}

impl Reductions {
    /// `labels_say_all` is false if the pattern asks for more than its graph shows.
    pub fn new(pattern: GraphView<'_>, labels_say_all: bool) -> Self {
        let (edges, linked): (Vec<_>, _) = (pattern.edges().collect(), Linked::new(pattern));
        let mut latest = foldhash::HashMap::default();
        let after = |(position, edge): (usize, &Edge)| {
            // A leaf is known by its class, and any other node by its number.
            let end = |node: NodeId| match pattern.degree(node) {
                1 => Err(linked.classes[node.index()]),
                _ => Ok(node),
            };
            let mut ends = [end(edge.source), end(edge.target)];
            if !pattern.is_directed() {
                ends.sort_unstable();
            }
            latest.insert((ends, edge.label), position).filter(|_| labels_say_all)
        };
        let after = edges.iter().enumerate().map(after).collect();
        Self { edges, isolated: pattern.nodes().filter(|&node| pattern.degree(node) == 0).collect(), after }
    }

    /// At most how many ways there are to leave out so many edges.
    pub fn count(&self, left_out: usize) -> f64 {
        (0..left_out)
            .map(|taken| self.edges.len().saturating_sub(taken) as f64 / (taken + 1) as f64)
            .product()
    }

    /// What remains in each of those ways, but for some that are isomorphic to others.
    pub fn parts(&self, left_out: usize) -> impl Iterator<Item = Part> {
        let first = (left_out <= self.edges.len()).then(|| (0..left_out).collect());
        let choices = std::iter::successors(first, |chosen: &Vec<usize>| self.next_choice(chosen));
        choices.map(|chosen| {
            let kept = (0..self.edges.len()).filter(|edge| chosen.binary_search(edge).is_err());
            let edges: Vec<_> = kept.map(|edge| EdgeId(edge as u32)).collect();
            Part { nodes: ends(&self.edges, &edges, self.isolated.iter().copied()), edges }
        })
    }

    /// The next ascending list of edges in which each comes with the earlier ones that look the same.
    fn next_choice(&self, chosen: &[usize]) -> Option<Vec<usize>> {
        (0..chosen.len()).rev().find_map(|place| {
            let mut next = chosen[..place].to_vec();
            for edge in chosen[place] + 1..self.edges.len() {
                if self.after[edge].is_none_or(|earlier| next.binary_search(&earlier).is_ok()) {
                    next.push(edge);
                    if next.len() == chosen.len() {
                        return Some(next);
                    }
                }
            }
            None
        })
    }
}
