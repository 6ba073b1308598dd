//! What becomes of a mapping once its nodes are placed.

use std::mem::take;
use std::ops::ControlFlow;

use foldhash::HashSet;
use hassedb_graph::{EdgeChoice, EdgeId, Interrupted, Monitor, NodeId, Reservation};

use super::links::Assignment;
use super::{Flow, Halt, Run};
use crate::Embedding;
use crate::plan::Plan;
use crate::plan::leaves::Leaves;

/// What each mapping adds to the budget: a backtracking tier that keeps finding them is not lost.
const REWARD_STEPS: usize = 1 << 10;

type Visit<'v> = dyn FnMut(&Embedding<'_>) -> ControlFlow<()> + 'v;

/// What a run is for. By default, it counts every mapping.
#[derive(Default)]
pub(crate) struct Goal<'a, 'v> {
    /// Whether one embedding is enough.
    pub first: bool,
    pub visit: Option<&'a mut Visit<'v>>,
    /// By node, an earlier node whose image must be smaller. May be empty.
    pub lower_bounds: &'a [Option<usize>],
    /// If set, the nodes and edges that each embedding so far has covered; repeats are passed over.
    pub covers: Option<Covers>,
    /// If set, only the core is placed, and the images of these are counted.
    pub leaves: Option<&'a Leaves>,
    /// If set, the images of each mapping are appended to this, until it has no more capacity.
    pub mappings: Option<&'a mut Vec<NodeId>>,
    pub found: u128,
}

#[derive(Default)]
pub(super) struct Buffers {
    nodes: Vec<NodeId>,
    edges: Vec<Option<EdgeId>>,
    /// By link.
    assignments: Vec<Assignment>,
}

/// The parts of a host that embeddings have covered.
pub struct Covers {
    seen: HashSet<Box<[u32]>>,
    /// The pattern nodes whose images tell embeddings apart.
    distinguished: Vec<usize>,
    memory: Reservation,
}

impl Covers {
    /// None yet. Their memory counts against the monitor's limit.
    pub fn new(monitor: &Monitor) -> Self {
        Self { seen: HashSet::default(), distinguished: Vec::new(), memory: monitor.reservation() }
    }

    pub(crate) fn of(plan: &Plan, monitor: &Monitor) -> Self {
        let distinguished =
            plan.nodes.iter().filter(|node| node.distinguished).map(|node| node.origin).collect();
        Self { distinguished, ..Self::new(monitor) }
    }

    /// Whether no earlier embedding covers the same.
    pub fn insert(&mut self, embedding: &Embedding<'_>) -> Result<bool, Interrupted> {
        let mut cover: Vec<_> = embedding.nodes.iter().map(|node| node.0).collect();
        cover.sort_unstable();
        cover.dedup();
        let nodes = cover.len();
        cover.extend(embedding.edges.iter().flatten().map(|edge| edge.0));
        cover[nodes..].sort_unstable();
        cover.extend(self.distinguished.iter().map(|&node| embedding.nodes[node].0));

        let bytes = size_of_val(&*cover) + 4 * size_of::<Box<[u32]>>();
        let is_new = self.seen.insert(cover.into());
        self.memory.grow(if is_new { bytes } else { 0 })?;
        Ok(is_new)
    }
}

impl Run<'_, '_> {
    /// How many nodes a tier places before it calls [`Self::complete`].
    pub(super) fn depth(&self) -> usize {
        if self.goal.leaves.is_some() { self.plan.core } else { self.plan.nodes.len() }
    }

    /// The node whose image that of `node` must exceed.
    #[inline]
    pub(super) fn lower_bound(&self, node: usize) -> Option<usize> {
        self.goal.lower_bounds.get(node).copied().flatten()
    }

    /// Takes the mapping that is in `images`.
    #[inline]
    pub(super) fn complete(&mut self) -> Flow {
        if self.work.images.iter().lt(&self.resume_from) {
            return Ok(());
        }
        if !self.goal.first {
            self.budget = self.budget.saturating_add(REWARD_STEPS);
        }
        if let Some(leaves) = self.goal.leaves {
            let before = self.steps;
            self.goal.found = self.goal.found.saturating_add(self.count_leaves(leaves)?);
            self.budget = self.budget.saturating_add(self.steps - before);
        } else if let Some(mappings) = &mut self.goal.mappings {
            if mappings.spare_capacity_mut().len() < self.work.images.len() {
                return Err(Halt::Exhausted);
            }
            mappings.extend(&self.work.images);
        } else if self.plan.conditioned
            || self.goal.visit.is_some()
            || self.goal.covers.is_some()
            || !self.goal.first && self.plan.multiplies_in(self.host)
        {
            let mut buffers = take(&mut self.work.goal);
            let before = self.steps;
            let outcome = self.report_each(&mut buffers);
            self.budget = self.budget.saturating_add(if self.goal.first { 0 } else { self.steps - before });
            self.work.goal = buffers;
            outcome?;
        } else {
            self.goal.found += 1;
        }
        let enough = if self.goal.first { 1 } else { u128::MAX };
        if self.goal.found >= enough { Err(Halt::Satisfied) } else { Ok(()) }
    }

    /// Reports each embedding that has the mapping in `images`, by backtracking over the plan's chosen edges.
    fn report_each(&mut self, buffers: &mut Buffers) -> Flow {
        let plan = self.plan;
        buffers.nodes.resize(plan.nodes.len(), NodeId(0));
        for (node, &image) in plan.nodes.iter().zip(&self.work.images) {
            buffers.nodes[node.origin] = image;
        }
        buffers.edges.clear();
        buffers.edges.resize(plan.edges.len(), None);
        if buffers.assignments.len() < plan.links.len() {
            buffers.assignments.resize_with(plan.links.len(), Assignment::default);
        }
        for (position, link) in plan.links.iter().enumerate().filter(|(_, link)| !link.edges.is_empty()) {
            let images = link.ends.map(|end| self.work.images[end]);
            if self.simple {
                let edge = self.graph.edges_between(images[0], images[1]).next();
                buffers.edges[plan.edges[link.edges.start].origin] = edge.map(|(id, _)| id);
            } else {
                self.start_matching(link, images, &mut buffers.assignments[position])?;
                self.assign(position, buffers)?;
            }
        }

        let chosen = if self.simple { &[] } else { &plan.chosen[..] };
        let listed =
            chosen.partition_point(|&(_, plan_edge)| plan.edges[plan_edge].choice == EdgeChoice::Every);
        // How many of the chosen edges have an image.
        let mut depth = 0;
        loop {
            if depth < chosen.len() && self.choose_next(chosen[depth], buffers)? {
                depth += 1;
                continue;
            }
            if depth == chosen.len() && self.report(buffers)? {
                // The edges that are only tested have served, so they need no other image.
                for &(link, plan_edge) in &chosen[listed..] {
                    buffers.assignments[link].fixed[plan_edge - plan.links[link].edges.start] = None;
                }
                depth = listed;
            }
            let Some(earlier) = depth.checked_sub(1) else { return Ok(()) };
            depth = earlier;
        }
    }

    /// Fixes an edge to its next host edge that leaves the rest of its link possible. If none is left, it is freed.
    fn choose_next(&mut self, (link, plan_edge): (usize, usize), buffers: &mut Buffers) -> Flow<bool> {
        let edge = plan_edge - self.plan.links[link].edges.start;
        let next = buffers.assignments[link].fixed[edge].take().map_or(0, |last| last + 1);
        for position in next..buffers.assignments[link].host_edges.len() {
            self.spend(1)?;
            let assignment = &mut buffers.assignments[link];
            if !assignment.fixed.contains(&Some(position))
                && self.takes(plan_edge, assignment.host_edges[position])
            {
                assignment.fixed[edge] = Some(position);
                if self.assign(link, buffers)? {
                    return Ok(true);
                }
                buffers.assignments[link].fixed[edge] = None;
            }
        }
        Ok(false)
    }

    /// Completes a link's assignment and puts it into the embedding, if that can be done.
    fn assign(&mut self, position: usize, buffers: &mut Buffers) -> Flow<bool> {
        let link = &self.plan.links[position];
        let assignment = &mut buffers.assignments[position];
        let exists = self.match_edges(link, assignment)?;
        if exists {
            for (edge, host_edge) in self.plan.edges[link.edges.clone()].iter().zip(&assignment.matched) {
                buffers.edges[edge.origin] = host_edge.map(|host_edge| assignment.host_edges[host_edge].id);
            }
        }
        Ok(exists)
    }

    /// Passes on the embedding in `buffers`, and says whether the caller's condition holds of it.
    fn report(&mut self, buffers: &Buffers) -> Flow<bool> {
        let embedding = Embedding { nodes: &buffers.nodes, edges: &buffers.edges };
        if self.plan.conditioned && !self.conditions.embedding(&embedding) {
            return Ok(false);
        }
        if let Some(covers) = &mut self.goal.covers
            && !covers.insert(&embedding).map_err(|cause| Halt::Failed(cause.into()))?
        {
            return Ok(true);
        }
        self.goal.found += 1;
        let is_last = self.goal.visit.as_mut().is_some_and(|visit| visit(&embedding).is_break());
        if is_last || self.goal.first { Err(Halt::Satisfied) } else { Ok(true) }
    }
}
