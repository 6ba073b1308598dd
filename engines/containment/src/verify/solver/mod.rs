//! The constraint solver, for searches in which plain backtracking gets lost.
//!
//! It refines a candidate [`space`], looks ahead through [`domains`], and places next the node with the
//! fewest images for the failures it has caused. Each failure names the placements that are to blame, and
//! the search jumps back to the latest of them (Prosser's conflict-directed backjumping, which subsumes
//! DAF's failing sets). Where one embedding is enough, it restarts now and then with what it has learnt.

mod domains;
mod placement;
mod space;

use std::cmp::Reverse;
use std::ops::Range;

use hassedb_graph::{NodeId, mix};

use self::domains::{Domains, Mark};
use self::space::CandidateSpace;
use super::inverse::InverseMap;
use super::{Flow, Run};
use crate::host::bitsets::BitGraph;
use crate::plan::bitsets::BitsetPlan;

/// How many of the latest narrowed domains compete to be placed next.
const WINDOW: usize = 256;
/// The failures before the first restart; each later one allows half as many again.
const FIRST_RESTART: usize = 256;
/// The largest candidate space in which every node may have a domain at once.
const MAX_OPEN_IMAGES: usize = 1 << 18;

struct Solver<'r, 'a, 'v> {
    run: &'r mut Run<'a, 'v>,
    space: Option<CandidateSpace>,
    domains: Domains<'r>,
    /// One for each placed node, by depth.
    frames: Vec<Frame>,
    /// By node, its degree and the failures that it had a part in.
    weights: Vec<u64>,
    /// By leaf, how many twins must have greater images.
    later_twins: Vec<usize>,
    /// Whether host nodes with the same label and neighbours are interchangeable.
    has_equivalence: bool,
    failures: usize,
    restarts: u64,
    buffer: Vec<NodeId>,
}

/// The choice of one node's image.
struct Frame {
    node: usize,
    /// Every node before this one is placed.
    cursor: usize,
    /// In the arena: where its domain starts, and the images not yet tried.
    start: usize,
    untried: Range<usize>,
    /// Before the node had a domain, and before it was placed.
    marks: [Mark; 2],
    /// Why the images tried so far have failed.
    conflicts: ConflictSet,
    /// Whether some image led to a whole mapping, so that nothing is to blame.
    has_solution: bool,
}

/// A conflict set: depths whose placements together cannot be extended, in order.
#[derive(Default)]
struct ConflictSet(Vec<u32>);

impl ConflictSet {
    fn extend(&mut self, depths: impl IntoIterator<Item = u32>) {
        for depth in depths {
            if let Err(position) = self.0.binary_search(&depth) {
                self.0.insert(position, depth);
            }
        }
    }
}

pub(crate) fn search(run: &mut Run<'_, '_>, bitsets: Option<(&BitsetPlan, BitGraph<'_>)>) -> Flow {
    if run.depth() == 0 {
        return run.complete();
    }
    if lacks_a_label(run) {
        return Ok(());
    }
    let space = CandidateSpace::new(run, bitsets)?;
    if space.as_ref().is_some_and(|space| space.sizes.contains(&0)) {
        return Ok(());
    }
    run.with_inverse(|run, inverse| {
        let mut solver = Solver::new(run, space, inverse);
        if solver.run.plan.components > 1 && !solver.open_all()? {
            return Ok(());
        }
        let mut failure_limit = if solver.run.goal.first { FIRST_RESTART } else { usize::MAX };
        while !solver.explore(failure_limit)? {
            failure_limit += failure_limit / 2;
            solver.restarts += 1;
            if solver.restarts == 1 && !solver.open_all()? {
                break;
            }
        }
        Ok(())
    })
}

/// Whether more pattern nodes want some label than the host has.
fn lacks_a_label(run: &Run<'_, '_>) -> bool {
    let mut labels: Vec<_> = run.plan.nodes.iter().filter_map(|node| node.accepts.one()).collect();
    labels.sort_unstable();
    labels.chunk_by(|a, b| a == b).any(|equal| equal.len() > run.host.labelled(equal[0]).nodes.len())
}

impl<'r, 'a, 'v> Solver<'r, 'a, 'v> {
    fn new(run: &'r mut Run<'a, 'v>, space: Option<CandidateSpace>, inverse: &'r mut InverseMap) -> Self {
        let plan = run.plan;
        let mut later_twins = vec![0; plan.nodes.len()];
        for leaf in (plan.core..plan.nodes.len()).rev() {
            if let Some(twin) = run.lower_bound(leaf) {
                later_twins[twin] = later_twins[leaf] + 1;
            }
        }
        Self {
            space,
            domains: Domains::new(plan.nodes.len(), inverse),
            frames: Vec::new(),
            weights: plan.nodes.iter().map(|node| 1 + node.degree as u64).collect(),
            has_equivalence: run.simple
                && !run.graph.outgoing().has_labels()
                && !plan.asks_caller
                && (0..run.depth()).all(|node| run.lower_bound(node).is_none()),
            later_twins,
            failures: 0,
            restarts: 0,
            buffer: Vec::new(),
            run,
        }
    }

    /// Gives every node a domain, so that the matching sees distant nodes compete for the same images. False
    /// if they cannot all be served.
    fn open_all(&mut self) -> Flow<bool> {
        let Some(space) = &self.space else { return Ok(true) };
        if space.sizes.len() <= WINDOW && space.sizes.iter().sum::<usize>() <= MAX_OPEN_IMAGES {
            for node in 0..space.sizes.len() {
                if self.domains.range(node).is_none() {
                    self.open_domain(node)?;
                }
            }
        }
        Ok(self.domains.rematch())
    }

    /// Tries everything, or returns false after `failure_limit` failures, with nothing placed.
    fn explore(&mut self, failure_limit: usize) -> Flow<bool> {
        self.failures = 0;
        let mut frame = self.open_frame(0)?;
        loop {
            self.domains.lift(frame.node);
            self.domains.undo(frame.marks[1]);
            if self.failures > failure_limit {
                self.unwind(frame, 0);
                return Ok(false);
            }
            let Some(at) = frame.untried.next() else {
                let Some(earlier) = self.jump_back(frame) else { return Ok(true) };
                frame = earlier;
                continue;
            };
            self.run.spend(4)?;
            let (image, failed) = (self.domains.arena[at], &self.domains.arena[frame.start..at]);
            if (!frame.has_solution && self.is_equivalent_to_failed(image, failed))
                || !self.place(frame.node, image, &mut frame.conflicts)?
            {
                continue;
            }
            if self.frames.len() + 1 == self.run.depth() {
                frame.has_solution = true;
                self.run.complete()?;
            } else {
                let cursor = frame.cursor;
                self.frames.push(frame);
                frame = self.open_frame(cursor)?;
            }
        }
    }

    fn open_frame(&mut self, mut cursor: usize) -> Flow<Frame> {
        while self.domains.depth(cursor).is_some() {
            cursor += 1;
        }
        let node = self.choose(cursor);
        let before = self.domains.mark();
        if self.domains.range(node).is_none() {
            self.open_domain(node)?;
        }
        let mut untried = self.domains.range(node).unwrap_or_default();
        if node >= self.run.plan.core {
            // Twins have the same domain, so its last images are needed by the later ones.
            untried.end = untried.end.saturating_sub(self.later_twins[node]);
        } else if self.restarts > 0 {
            untried = self.shuffled(untried);
        }
        let marks = [before, self.domains.mark()];
        Ok(Frame {
            node,
            cursor,
            start: untried.start,
            untried,
            marks,
            conflicts: ConflictSet::default(),
            has_solution: false,
        })
    }

    /// A copy of some images in an order that favours high degrees, and differs from restart to restart.
    fn shuffled(&mut self, images: Range<usize>) -> Range<usize> {
        let (arena, adjacency) = (&mut self.domains.arena, self.run.adjacency);
        let start = arena.len();
        arena.extend_from_within(images);
        arena[start..].sort_unstable_by_key(|&image| {
            let jitter = 8 + mix(self.restarts << 32 | u64::from(image.0)) % 8;
            Reverse(jitter * adjacency.neighbors(image).len() as u64)
        });
        start..arena.len()
    }

    /// The node to place next. `first` is the first unplaced one in the plan's order. No node comes
    /// before its lower bound.
    fn choose(&self, first: usize) -> usize {
        let plan = self.run.plan;
        if first >= plan.core || plan.nodes[first].anchored {
            return first;
        }
        let is_ready = |&node: &usize| {
            self.run.lower_bound(node).is_none_or(|lower_bound| self.domains.depth(lower_bound).is_some())
        };
        let score =
            |node: usize, images: usize| ((images as f32 / self.weights[node] as f32).to_bits(), node);
        if let Some(space) = &self.space
            && self.frames.is_empty()
            && plan.components == 1
            && plan.links.len() <= WINDOW
        {
            return (0..plan.core)
                .filter(is_ready)
                .map(|node| score(node, space.sizes[node]))
                .min()
                .map_or(first, |best| best.1);
        }
        let mut best = (u32::MAX, first);
        for node in self.domains.narrowed().take(WINDOW).filter(is_ready).chain([first]) {
            match self.domains.range(node).filter(|_| node < plan.core && self.domains.depth(node).is_none())
            {
                Some(images) if images.len() == 1 => return node,
                Some(images) => best = best.min(score(node, images.len())),
                None => {}
            }
        }
        best.1
    }

    /// Leaves a frame that has no image left, for the latest one that can change that.
    fn jump_back(&mut self, mut frame: Frame) -> Option<Frame> {
        let depth = self.frames.len();
        let has_solution = frame.has_solution;
        let mut conflicts = std::mem::take(&mut frame.conflicts);
        conflicts.extend(self.domains.causes(frame.node));
        conflicts.0.retain(|&culprit| (culprit as usize) < depth);
        let target = if has_solution { depth.checked_sub(1)? } else { conflicts.0.pop()? as usize };
        self.unwind(frame, target + 1);
        self.failures += 1;
        let mut earlier = self.frames.pop()?;
        earlier.has_solution |= has_solution;
        if !earlier.has_solution {
            earlier.conflicts.extend(conflicts.0);
        }
        Some(earlier)
    }

    /// Gives up `frame`, and all the stacked ones but the first `kept`.
    fn unwind(&mut self, frame: Frame, kept: usize) {
        for frame in std::iter::once(frame).chain(self.frames.drain(kept..).rev()) {
            self.domains.lift(frame.node);
            self.domains.undo(frame.marks[0]);
        }
    }
}
