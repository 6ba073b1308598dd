//! What a link asks of the edges between two host nodes.
//!
//! Pattern edges need distinct host edges, which is a bipartite matching. Host edges are tried in order, and each
//! is matched if an augmenting path allows. So the set that is used does not depend on the order of the pattern's edges.

use std::mem::take;

use hassedb_graph::{EdgeId, LabelId, NodeId};

use super::{Element, Flow, Run};
use crate::plan::{Direction, Link, Neighbor};

/// A host edge between the images of a link's ends.
#[derive(Clone, Copy)]
pub(super) struct HostEdge {
    pub id: EdgeId,
    label: LabelId,
    direction: Direction,
    /// Whether an induced search must use it, because no walk accounts for it.
    is_required: bool,
}

/// The host edges of one link, and which of the link's edges has which.
#[derive(Default)]
pub(super) struct Assignment {
    /// The required ones first.
    pub host_edges: Vec<HostEdge>,
    /// By edge of the link, its host edge if one has been fixed.
    pub fixed: Vec<Option<usize>>,
    /// By edge of the link, its host edge in the last matching.
    pub matched: Vec<Option<usize>>,
    visited: Vec<bool>,
}

impl Run<'_, '_> {
    /// Whether a link holds between the images of `from`, which is one of its ends, and of the other end.
    /// If the link has an edge, the images must be neighbours in the simple graph.
    #[inline]
    pub(super) fn joins(&mut self, neighbor: &Neighbor, from: usize, [near, far]: [NodeId; 2]) -> Flow<bool> {
        if neighbor.plain && self.simple {
            return Ok(true);
        }
        if self.plan.links[neighbor.link].ends[0] == from {
            self.link_holds(neighbor.link, [near, far], 0)
        } else {
            self.link_holds(neighbor.link, [far, near], 1)
        }
    }

    /// Whether a link holds between two images. Walks are followed from the end `start`, which should be
    /// the one whose image changes less often.
    pub(super) fn link_holds(&mut self, link: usize, images: [NodeId; 2], start: usize) -> Flow<bool> {
        let link = &self.plan.links[link];
        if !self.edges_hold(link, images)? {
            return Ok(false);
        }
        for walk in link.walks.clone() {
            if !self.walk_holds(walk, start, [images[start], images[1 - start]])? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn edges_hold(&mut self, link: &Link, images: [NodeId; 2]) -> Flow<bool> {
        if !self.plan.semantics.induced && link.edges.len() <= 1 {
            self.spend(1)?;
            let mut found = self.host_edges(images);
            return Ok(link.edges.is_empty() || found.any(|edge| self.takes(link.edges.start, edge)));
        }
        let mut assignment = take(&mut self.work.assignment);
        self.start_matching(link, images, &mut assignment)?;
        let holds = self.match_edges(link, &mut assignment)?;
        self.work.assignment = assignment;
        Ok(holds)
    }

    /// Starts an assignment, with no edge fixed.
    pub(super) fn start_matching(&mut self, link: &Link, images: [NodeId; 2], into: &mut Assignment) -> Flow {
        into.host_edges.clear();
        self.host_edges(images).for_each(|host_edge| into.host_edges.push(host_edge));
        if self.plan.semantics.induced {
            for host_edge in &mut into.host_edges {
                host_edge.is_required = !self.is_short_walk(link, *host_edge);
            }
        }
        into.host_edges.sort_unstable_by_key(|host_edge| (!host_edge.is_required, host_edge.id));
        into.fixed.clear();
        into.fixed.resize(link.edges.len(), None);
        self.spend(into.host_edges.len())
    }

    /// Gives each edge of a link that is not fixed a host edge of its own, if that can be done.
    pub(super) fn match_edges(&mut self, link: &Link, assignment: &mut Assignment) -> Flow<bool> {
        assignment.matched.clone_from(&assignment.fixed);
        let mut unmatched = assignment.fixed.iter().filter(|host_edge| host_edge.is_none()).count();
        for position in 0..assignment.host_edges.len() {
            let is_required = assignment.host_edges[position].is_required;
            if unmatched == 0 && !is_required {
                break;
            } else if assignment.fixed.contains(&Some(position)) {
                continue;
            }
            assignment.visited.clear();
            assignment.visited.extend(assignment.fixed.iter().map(Option::is_some));
            if self.augment(link, position, assignment)? {
                unmatched -= 1;
            } else if is_required {
                return Ok(false);
            }
        }
        Ok(unmatched == 0)
    }

    /// Matches a host edge to a pattern edge, if need be along an augmenting path.
    fn augment(&mut self, link: &Link, position: usize, assignment: &mut Assignment) -> Flow<bool> {
        self.spend(link.edges.len())?;
        let host_edge = assignment.host_edges[position];
        for may_displace in [false, true] {
            for (edge, plan_edge) in link.edges.clone().enumerate() {
                let owner = assignment.matched[edge];
                if owner.is_some() != may_displace
                    || assignment.visited[edge]
                    || !self.takes(plan_edge, host_edge)
                {
                    continue;
                }
                assignment.visited[edge] = true;
                if owner.map_or(Ok(true), |owner| self.augment(link, owner, assignment))? {
                    assignment.matched[edge] = Some(position);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether an edge is one of the link's walks, of length 1.
    fn is_short_walk(&mut self, link: &Link, host_edge: HostEdge) -> bool {
        let plan = self.plan;
        let may_be_short =
            |&walk: &usize| plan.edges[walk].lengths.is_some_and(|(least, most)| least <= 1 && 1 <= most);
        link.walks.clone().filter(may_be_short).any(|walk| self.takes(walk, host_edge))
    }

    #[inline]
    pub(super) fn takes(&mut self, edge: usize, image: HostEdge) -> bool {
        let wanted = &self.plan.edges[edge];
        let directions = [wanted.direction, image.direction];
        let aligned = directions[0] == directions[1] || directions.contains(&Direction::Either);
        aligned && wanted.accepts.holds(image.label) && (!wanted.conditioned || self.passes(edge, image.id))
    }

    /// What the caller says of an edge as the image of a plan edge.
    pub(super) fn passes(&mut self, plan_edge: usize, edge: EdgeId) -> bool {
        let verdict = self.work.condition_cache.entry((Element::Edge(plan_edge as u32), edge.0));
        *verdict.or_insert_with(|| self.conditions.edge(self.plan.edges[plan_edge].origin, edge))
    }
}

impl<'a> Run<'a, '_> {
    /// The host's edges between two nodes, in either direction.
    #[inline]
    fn host_edges(&self, [first, second]: [NodeId; 2]) -> impl Iterator<Item = HostEdge> + use<'a> {
        let host_edge = |direction| move |(id, label)| HostEdge { id, label, direction, is_required: false };
        let graph = self.graph;
        let has_sides = self.graph.is_directed() && first != second;
        let direction = if has_sides { Direction::Forward } else { Direction::Either };
        let backward = has_sides.then(|| graph.edges_between(second, first)).into_iter().flatten();
        let forward = graph.edges_between(first, second).map(host_edge(direction));
        forward.chain(backward.map(host_edge(Direction::Backward)))
    }
}
