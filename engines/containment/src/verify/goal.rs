//! What becomes of a mapping once its nodes are placed.

use std::mem::take;
use std::ops::ControlFlow;

use foldhash::HashSet;
use hassedb_graph::{EdgeId, NodeId};

use super::{Flow, Halt, Run};
use crate::Embedding;
use crate::plan::leaves::Leaves;

/// What each mapping adds to the budget: a quick tier that keeps finding them is not lost.
const REWARD_STEPS: usize = 1 << 10;

type Visit<'v> = dyn FnMut(&Embedding<'_>) -> ControlFlow<()> + 'v;

/// What a run is for. By default, it counts every mapping.
#[derive(Default)]
pub(crate) struct Goal<'a, 'v> {
    /// Whether one embedding is enough.
    pub first: bool,
    pub visit: Option<&'a mut Visit<'v>>,
    /// By node, an earlier node whose image must be smaller. May be empty.
    pub floors: &'a [Option<usize>],
    /// If set, the nodes and edges that each embedding so far has covered; repeats are passed over.
    pub covers: Option<HashSet<Box<[u32]>>>,
    /// If set, only the core is placed, and the images of these are counted.
    pub leaves: Option<&'a Leaves>,
    pub found: u128,
}

#[derive(Default)]
pub(super) struct Buffers {
    nodes: Vec<NodeId>,
    edges: Vec<Option<EdgeId>>,
    /// By link, which of its assignments is in use.
    choices: Vec<usize>,
}

impl Run<'_, '_> {
    /// How many nodes a tier places before it calls [`Self::complete`].
    pub(super) fn depth(&self) -> usize {
        if self.goal.leaves.is_some() { self.plan.core } else { self.plan.nodes.len() }
    }

    /// The node whose image that of `node` must exceed.
    #[inline]
    pub(super) fn floor(&self, node: usize) -> Option<usize> {
        self.goal.floors.get(node).copied().flatten()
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
        } else if self.plan.conditioned || self.goal.visit.is_some() || self.goal.covers.is_some() {
            let mut buffers = take(&mut self.work.goal);
            let outcome = self.report(&mut buffers);
            self.work.goal = buffers;
            outcome?;
        } else {
            self.goal.found += 1;
        }
        let enough = if self.goal.first { 1 } else { u128::MAX };
        if self.goal.found >= enough { Err(Halt::Satisfied) } else { Ok(()) }
    }

    fn report(&mut self, buffers: &mut Buffers) -> Flow {
        if !self.embed(buffers)? {
            return Ok(());
        }
        let embedding = Embedding { nodes: &buffers.nodes, edges: &buffers.edges };
        if self.goal.covers.as_mut().is_some_and(|covers| !covers.insert(embedding.cover())) {
            return Ok(());
        }
        self.goal.found += 1;
        match self.goal.visit.as_mut().map(|visit| visit(&embedding)) {
            Some(ControlFlow::Break(())) => Err(Halt::Satisfied),
            _ => Ok(()),
        }
    }

    /// Finds the first assignment of edges that the searcher wants, turning the links like an odometer.
    fn embed(&mut self, buffers: &mut Buffers) -> Flow<bool> {
        let plan = self.plan;
        buffers.nodes.resize(plan.nodes.len(), NodeId(0));
        plan.nodes
            .iter()
            .zip(&self.work.images)
            .for_each(|(node, &image)| buffers.nodes[node.origin] = image);
        buffers.edges.clear();
        buffers.edges.resize(plan.strands.len(), None);
        buffers.choices.resize(plan.links.len(), 0);

        let mut stale_links = plan.links.len();
        loop {
            for link in 0..stale_links {
                self.choose(link, 0, buffers)?;
            }
            let embedding = Embedding { nodes: &buffers.nodes, edges: &buffers.edges };
            if !plan.conditioned || self.conditions.embedding(&embedding) {
                return Ok(true);
            }
            stale_links = if self.simple { plan.links.len() } else { 0 };
            while stale_links < plan.links.len()
                && !self.choose(stale_links, buffers.choices[stale_links] + 1, buffers)?
            {
                stale_links += 1;
            }
            if stale_links == plan.links.len() {
                return Ok(false);
            }
        }
    }

    /// Puts one of a link's assignments into the embedding, if it has that many.
    fn choose(&mut self, position: usize, choice: usize, buffers: &mut Buffers) -> Flow<bool> {
        let link = &self.plan.links[position];
        let exists = self.assign(link, link.ends.map(|end| self.work.images[end]), choice)?;
        if exists {
            buffers.choices[position] = choice;
            for (strand, &edge) in self.plan.strands[link.edges.clone()].iter().zip(&self.work.links.assigned)
            {
                buffers.edges[strand.origin] = Some(edge);
            }
        }
        Ok(exists)
    }
}
