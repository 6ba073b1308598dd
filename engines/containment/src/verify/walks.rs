//! The nodes at which a walk can end, and whether it can end at a given one.
//!
//! Up to the least length a node may be reached again at each step, so the frontier is kept exactly. From
//! there on one visit is enough, and the rest is a breadth-first search.
//!
//! A question about two given nodes is a search from both. Once such searches have cost as much as to read the graph, its
//! strong components are found. They settle every question about a cycle, so all nodes on one are found in linear time.

use std::mem::take;

use fixedbitset::FixedBitSet;
use hassedb_graph::{Csr, NodeId};
use hassedb_paths::{BreadthFirst, Side, StrongComponents};

use super::{Flow, Halt, Run};
use crate::plan::{Direction, Plan};

#[derive(Default)]
pub(super) struct Buffers {
    /// By plan edge.
    walks: Vec<Known>,
    /// Empty between calls.
    seen: FixedBitSet,
    search: BreadthFirst,
}

/// An end of a link, and its image.
type Start = (usize, NodeId);

/// What has been learnt of one walk in the current host.
#[derive(Default)]
struct Known {
    /// Where it was last followed from, the nodes that it reached, and the steps that this took.
    start: Option<Start>,
    nodes: Vec<NodeId>,
    reach_steps: usize,
    /// Where the last searches for one node began, and their steps.
    searched: Option<(Start, usize)>,
    /// The steps of all that was done for questions about two nodes.
    steps: usize,
    /// By the arcs that lead away from the link's first end.
    components: Option<StrongComponents>,
}

impl Buffers {
    pub fn reset(&mut self, plan: &Plan) {
        self.walks.resize_with(plan.edges.len(), Known::default);
        for known in &mut self.walks {
            *known = Known { nodes: take(&mut known.nodes), ..Known::default() };
        }
    }
}

impl Run<'_, '_> {
    /// The images that a walk allows its other end, in order, when the end `start` maps to `image`.
    pub(super) fn reach(&mut self, walk: usize, start: usize, image: NodeId) -> Flow<&[NodeId]> {
        if self.known(walk).start != Some((start, image)) {
            let (mut nodes, mut seen) = (take(&mut self.known(walk).nodes), take(&mut self.work.walks.seen));
            let before = self.steps;
            seen.grow(self.labels.len());
            nodes.clear();
            nodes.push(image);
            self.spread(walk, start, &mut nodes, &mut seen)?;
            nodes.iter().for_each(|node| seen.remove(node.index()));
            nodes.sort_unstable();
            self.work.walks.seen = seen;
            let known = &mut self.work.walks.walks[walk];
            known.start = Some((start, image));
            known.nodes = nodes;
            known.reach_steps = self.steps - before;
        }
        Ok(&self.known(walk).nodes)
    }

    fn known(&mut self, walk: usize) -> &mut Known {
        &mut self.work.walks.walks[walk]
    }

    /// Whether a walk leads from `near`, the image of the end `start`, to `far`.
    pub(super) fn walk_holds(&mut self, walk: usize, start: usize, [near, far]: [NodeId; 2]) -> Flow<bool> {
        if self.known(walk).start == Some((start, near)) {
            return Ok(self.known(walk).nodes.binary_search(&far).is_ok());
        }
        if let Some(holds) = self.by_components(walk, if start == 0 { [near, far] } else { [far, near] })? {
            return Ok(holds);
        }
        let (least, most) = self.plan.edges[walk].lengths.unwrap_or_default();
        let (before, known) = (self.steps, self.known(walk));
        // Many questions from one node cost more than to list all that it reaches.
        let spent = known.searched.filter(|(from, _)| *from == (start, near)).map_or(0, |(_, steps)| steps);
        let is_dear = spent > known.reach_steps;
        let is_cycle = near == far && self.is_unbounded(walk);
        let holds = if is_dear || least > 1 && !is_cycle {
            self.reach(walk, start, near)?.binary_search(&far).is_ok()
        } else {
            let mut search = take(&mut self.work.walks.search);
            let count = self.labels.len();
            let step = |node, side, next: &mut _| {
                self.step_from(node, walk, if side == Side::Start { start } else { 1 - start }, next)
            };
            let path = search.path(count, [near, far], least.min(1)..=most, step)?;
            self.work.walks.search = search;
            path.is_some()
        };
        let (steps, known) = (self.steps - before, self.known(walk));
        known.searched = Some(((start, near), spent + steps));
        known.steps += steps;
        Ok(holds)
    }

    /// Whether its greatest length leaves room for any path, and for one more turn round any cycle.
    fn is_unbounded(&self, walk: usize) -> bool {
        let (least, most) = self.plan.edges[walk].lengths.unwrap_or_default();
        most.saturating_sub(least) as usize >= 2 * self.labels.len()
    }

    /// Whether a walk joins the images of the link's ends, if strong components are worth finding and can tell.
    fn by_components(&mut self, walk: usize, [from, to]: [NodeId; 2]) -> Flow<Option<bool>> {
        let size = self.graph.node_count() + self.graph.edge_count();
        if self.known(walk).components.is_none() && self.known(walk).steps > size {
            self.known(walk).components = Some(self.strong_components(walk)?);
        }
        let is_unbounded = self.is_unbounded(walk);
        let Some(components) = self.known(walk).components.take() else { return Ok(None) };
        let holds = if !components.may_reach(from, to) {
            Some(false)
        } else if from != to {
            (is_unbounded && components.are_together(from, to)).then_some(true)
        } else if self.plan.edges[walk].lengths.is_some_and(|(least, _)| least == 0) {
            Some(true)
        } else {
            let mut next = Vec::new();
            self.step_from(from, walk, 0, &mut next)?;
            let is_on_cycle = next.iter().any(|&next| components.are_together(from, next));
            (is_unbounded || !is_on_cycle).then_some(is_on_cycle)
        };
        self.known(walk).components = Some(components);
        Ok(holds)
    }

    fn strong_components(&mut self, walk: usize) -> Flow<StrongComponents> {
        let (mut arcs, mut next) = (Csr::default(), Vec::new());
        for node in self.graph.nodes() {
            self.step_from(node, walk, 0, &mut next)?;
            arcs.push(next.drain(..));
        }
        StrongComponents::new(arcs.row_count(), |node| &arcs[node.index()], self.monitor)
            .map_err(|cause| Halt::Failed(cause.into()))
    }

    fn spread(&mut self, walk: usize, start: usize, nodes: &mut Vec<NodeId>, seen: &mut FixedBitSet) -> Flow {
        let Some((least, most)) = self.plan.edges[walk].lengths.filter(|(least, most)| least <= most) else {
            nodes.clear();
            return Ok(());
        };
        seen.insert(nodes[0].index());
        let (mut first, mut next) = (0, Vec::new());
        for length in 0..most {
            let frontier = first..nodes.len();
            if frontier.is_empty() {
                break;
            }
            if length < least {
                nodes.iter().for_each(|node| seen.remove(node.index()));
            }
            for position in frontier.clone() {
                self.step_from(nodes[position], walk, start, &mut next)?;
                nodes.extend(next.drain(..).filter(|node| !seen.put(node.index())));
            }
            if length < least {
                nodes.drain(frontier);
            } else {
                first = frontier.end;
            }
        }
        Ok(())
    }

    /// Appends the nodes one step from `node`, going away from the link's end `start`.
    fn step_from(&mut self, node: NodeId, walk: usize, start: usize, nodes: &mut Vec<NodeId>) -> Flow {
        let (graph, edge) = (self.graph, &self.plan.edges[walk]);
        let direction = if start == 0 { edge.direction } else { edge.direction.reversed() };
        let forward = !graph.is_directed() || direction != Direction::Backward;
        let backward = graph.is_directed() && direction != Direction::Forward;
        for is_forward in
            [true, false].into_iter().filter(|&is_forward| if is_forward { forward } else { backward })
        {
            let arcs = if is_forward { graph.outgoing() } else { graph.incoming() }.arcs(node);
            self.spend(1 + arcs.len())?;
            for (next, label) in arcs {
                if !edge.accepts.holds(label) {
                    continue;
                }
                let (source, target) = if is_forward { (node, next) } else { (next, node) };
                if !edge.conditioned
                    || graph
                        .edges_between(source, target)
                        .any(|(id, its)| its == label && self.passes(walk, id))
                {
                    nodes.push(next);
                }
            }
        }
        Ok(())
    }
}
