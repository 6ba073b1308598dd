//! The nodes at which a walk of bounded length can end.
//!
//! Up to the least length a node may be reached again at each step, so the frontier is kept exactly. From
//! there on one visit is enough, and the rest is a breadth-first search.

use std::mem::take;

use fixedbitset::FixedBitSet;
use hassedb_graph::NodeId;

use super::{Flow, Run};
use crate::plan::{Direction, Plan};

#[derive(Default)]
pub(super) struct Buffers {
    /// By plan edge, the last answer.
    reaches: Vec<Reach>,
    /// Empty between calls.
    seen: FixedBitSet,
}

#[derive(Default)]
struct Reach {
    /// The end of the link that the walk was followed from, and its image.
    start: Option<(usize, NodeId)>,
    nodes: Vec<NodeId>,
}

impl Buffers {
    pub fn reset(&mut self, plan: &Plan) {
        self.reaches.resize_with(plan.edges.len(), Reach::default);
        self.reaches.iter_mut().for_each(|reach| reach.start = None);
    }
}

impl Run<'_, '_> {
    /// The images that a walk allows its other end, in order, when the end `start` maps to `image`.
    pub(super) fn reach(&mut self, walk: usize, start: usize, image: NodeId) -> Flow<&[NodeId]> {
        if self.work.walks.reaches[walk].start != Some((start, image)) {
            let mut nodes = take(&mut self.work.walks.reaches[walk]).nodes;
            let mut seen = take(&mut self.work.walks.seen);
            seen.grow(self.labels.len());
            nodes.clear();
            nodes.push(image);
            self.spread(walk, start, &mut nodes, &mut seen)?;
            nodes.iter().for_each(|node| seen.remove(node.index()));
            nodes.sort_unstable();
            self.work.walks.seen = seen;
            self.work.walks.reaches[walk] = Reach { start: Some((start, image)), nodes };
        }
        Ok(&self.work.walks.reaches[walk].nodes)
    }

    fn spread(&mut self, walk: usize, start: usize, nodes: &mut Vec<NodeId>, seen: &mut FixedBitSet) -> Flow {
        let edge = &self.plan.edges[walk];
        let direction = if start == 0 { edge.direction } else { edge.direction.reversed() };
        let Some((least, most)) = edge.lengths.filter(|(least, most)| least <= most) else {
            nodes.clear();
            return Ok(());
        };
        seen.insert(nodes[0].index());
        let mut first = 0;
        for length in 0..most {
            let frontier = first..nodes.len();
            if frontier.is_empty() {
                break;
            }
            if length < least {
                nodes.iter().for_each(|node| seen.remove(node.index()));
            }
            for position in frontier.clone() {
                self.step_from(nodes[position], walk, direction, nodes, seen)?;
            }
            if length < least {
                nodes.drain(frontier);
            } else {
                first = frontier.end;
            }
        }
        Ok(())
    }

    /// Appends the nodes one step from `node` that are not yet seen.
    fn step_from(
        &mut self,
        node: NodeId,
        walk: usize,
        direction: Direction,
        nodes: &mut Vec<NodeId>,
        seen: &mut FixedBitSet,
    ) -> Flow {
        let graph = self.graph;
        let edge = &self.plan.edges[walk];
        let forward = !graph.is_directed() || direction != Direction::Backward;
        let backward = graph.is_directed() && direction != Direction::Forward;
        for is_forward in
            [true, false].into_iter().filter(|&is_forward| if is_forward { forward } else { backward })
        {
            let arcs = if is_forward { graph.outgoing() } else { graph.incoming() }.arcs(node);
            self.spend(1 + arcs.len())?;
            for (next, label) in arcs {
                if seen.contains(next.index()) || !edge.accepts.holds(label) {
                    continue;
                }
                let (source, target) = if is_forward { (node, next) } else { (next, node) };
                if !edge.conditioned
                    || graph
                        .edges_between(source, target)
                        .any(|(id, its)| its == label && self.passes(walk, id))
                {
                    seen.insert(next.index());
                    nodes.push(next);
                }
            }
        }
        Ok(())
    }
}
