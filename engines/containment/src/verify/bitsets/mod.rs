//! The backtracking tier for small hosts, on sets of nodes that fit in a few words.
//!
//! The images left to a node are its planes, met with the neighbours of its earlier neighbours' images,
//! less the nodes in use. Whatever bitsets cannot tell is left to a [`Visitor`].

mod inference;
pub(super) mod set;

use std::mem::replace;

use hassedb_graph::NodeId;
use multiversion::multiversion;

use self::inference::{all_different, find_domains, refine};
use self::set::Set;
use super::{Flow, Halt, Run};
use crate::host::bitsets::{BitGraph, PLANES};
use crate::plan::Plan;
use crate::plan::bitsets::BitsetPlan;

/// In hosts this wide a search mostly waits for memory, so refining its domains first always pays.
const REFINED_WIDTH: usize = 8;

/// How much is inferred before a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Propagation {
    Plain,
    /// Domains are made arc consistent.
    Refined,
    /// The same for each image of the first node, and images are set aside for the nodes that need them.
    Rooted,
    /// Domains are made arc consistent and shown to the visitor, with no search.
    DomainsOnly,
}

/// Has the last word on each placement, and takes each whole mapping.
trait Visitor {
    fn allows(&mut self, node: usize, image: usize) -> Flow<bool>;
    fn complete(&mut self) -> Flow;
}

impl Visitor for Run<'_, '_> {
    #[inline]
    fn allows(&mut self, node: usize, image: usize) -> Flow<bool> {
        let image = NodeId(image as u32);
        self.spend(4)?;
        if self.lower_bound(node).is_some_and(|lower_bound| image < self.work.images[lower_bound])
            || !(self.admits(node, image)? && self.joins_earlier(node, image)?)
        {
            return Ok(false);
        }
        self.work.images[node] = image;
        self.keep_budget(node)?;
        Ok(true)
    }

    fn complete(&mut self) -> Flow {
        Run::complete(self)
    }
}

/// The visitor of a search for which bitsets suffice: it only counts down the placements.
struct StepLimit(usize);

impl Visitor for StepLimit {
    #[inline(always)]
    fn allows(&mut self, _: usize, _: usize) -> Flow<bool> {
        self.0 -= 1;
        if self.0 == 0 { Err(Halt::Exhausted) } else { Ok(true) }
    }

    #[inline(always)]
    fn complete(&mut self) -> Flow {
        Err(Halt::Satisfied)
    }
}

/// Searches a host that has a bit graph.
pub(crate) fn search(
    run: &mut Run<'_, '_>,
    steps: &BitsetPlan,
    bit_graph: BitGraph<'_>,
    least: Propagation,
) -> Flow {
    let mut stacks = std::mem::take(&mut run.work.bitsets);
    let mode = if least == Propagation::Plain && bit_graph.width >= REFINED_WIDTH {
        Propagation::Refined
    } else {
        least
    };
    let outcome = stacks.search(run.plan, steps, run.depth(), bit_graph, mode, run);
    run.work.bitsets = stacks;
    outcome
}

/// Lists what it is shown.
impl Visitor for Vec<(usize, NodeId)> {
    fn allows(&mut self, node: usize, image: usize) -> Flow<bool> {
        self.push((node, NodeId(image as u32)));
        Ok(true)
    }

    fn complete(&mut self) -> Flow {
        Ok(())
    }
}

/// Each node with each image that arc consistency leaves it.
pub(super) fn domains(
    run: &mut Run<'_, '_>,
    steps: &BitsetPlan,
    bit_graph: BitGraph<'_>,
) -> Flow<Vec<(usize, NodeId)>> {
    let mut pairs = Vec::new();
    run.work.bitsets.search(
        run.plan,
        steps,
        run.plan.nodes.len(),
        bit_graph,
        Propagation::DomainsOnly,
        &mut pairs,
    )?;
    Ok(pairs)
}

/// Whether there is an embedding, where bitsets suffice; `None` if a short search does not tell.
#[inline]
pub(crate) fn decide(
    plan: &Plan,
    steps: &BitsetPlan,
    bit_graph: BitGraph<'_>,
    stacks: &mut Stacks,
) -> Option<bool> {
    if plan.nodes.len() > bit_graph.nodes {
        return Some(false);
    }
    let mut attempt = |mode, placements| match stacks.search(
        plan,
        steps,
        plan.nodes.len(),
        bit_graph,
        mode,
        &mut StepLimit(placements),
    ) {
        Ok(()) => Some(false),
        Err(Halt::Satisfied) => Some(true),
        Err(_) => None,
    };
    // Each attempt takes about the time that the next needs to start.
    if bit_graph.width < REFINED_WIDTH
        && let Some(found) = attempt(Propagation::Plain, 8 * plan.nodes.len() + 1)
    {
        return Some(found);
    }
    attempt(Propagation::Refined, 4 * plan.nodes.len() + 1)
        .or_else(|| attempt(Propagation::Rooted, 256 + 2 * bit_graph.nodes))
}

/// A stack for each width.
#[derive(Default)]
pub(crate) struct Stacks(Vec<Level<1>>, Vec<Level<2>>, Vec<Level<4>>, Vec<Level<8>>, Vec<Level<16>>);

/// The state of one pattern node.
#[derive(Clone, Copy)]
struct Level<const W: usize> {
    /// The images that its planes allow.
    domain: Set<W>,
    /// The domain before the first node was given an image.
    unrooted: Set<W>,
    untried: Set<W>,
    image: usize,
    /// Whether the domain has shrunk since its neighbours' were checked against it.
    narrowed: bool,
}

impl Stacks {
    #[inline(always)]
    fn search(
        &mut self,
        plan: &Plan,
        steps: &BitsetPlan,
        depth: usize,
        bit_graph: BitGraph<'_>,
        mode: Propagation,
        visitor: &mut impl Visitor,
    ) -> Flow {
        match bit_graph.width {
            1 => backtrack(plan, steps, depth, bit_graph, &mut self.0, mode, visitor),
            2 => backtrack(plan, steps, depth, bit_graph, &mut self.1, mode, visitor),
            4 => backtrack(plan, steps, depth, bit_graph, &mut self.2, mode, visitor),
            8 => backtrack(plan, steps, depth, bit_graph, &mut self.3, mode, visitor),
            _ => backtrack(plan, steps, depth, bit_graph, &mut self.4, mode, visitor),
        }
    }
}

#[multiversion(targets(
    "x86_64+avx512f+avx512vl+avx512bw+avx512dq+bmi1+bmi2+lzcnt+popcnt",
    "x86_64+avx2+bmi1+bmi2+lzcnt+popcnt",
))]
fn backtrack<const W: usize, J: Visitor>(
    plan: &Plan,
    steps: &BitsetPlan,
    depth: usize,
    bit_graph: BitGraph<'_>,
    stack: &mut Vec<Level<W>>,
    mode: Propagation,
    visitor: &mut J,
) -> Flow {
    if depth == 0 {
        return visitor.complete();
    }
    if stack.len() < steps.steps.len() {
        stack.resize(
            steps.steps.len(),
            Level { domain: Set::ALL, unrooted: Set::ALL, untried: Set::ALL, image: 0, narrowed: false },
        );
    }
    let levels = &mut stack[..steps.steps.len()];
    let (planes, rows) = bit_graph.words.as_chunks::<W>().0.split_at(PLANES);
    if !find_domains(steps, planes, levels) || mode != Propagation::Plain && !refine(plan, levels, rows) {
        return Ok(());
    }
    if mode == Propagation::DomainsOnly {
        for (node, level) in levels.iter_mut().enumerate() {
            while !level.domain.is_empty() {
                visitor.allows(node, level.domain.pop())?;
            }
        }
        return Ok(());
    }
    if mode != Propagation::Rooted {
        return descend(plan, steps, depth, rows, levels, visitor);
    }
    if !all_different(levels) {
        return Ok(());
    }
    levels.iter_mut().for_each(|level| level.unrooted = level.domain);
    let mut roots = levels[0].domain;
    while !roots.is_empty() {
        let root = roots.pop();
        levels.iter_mut().for_each(|level| (level.domain, level.narrowed) = (level.unrooted, false));
        levels[0].domain = Set::of(root);
        levels[0].narrowed = true;
        if visitor.allows(0, root)?
            && refine(plan, levels, rows)
            && all_different(levels)
            && refine(plan, levels, rows)
        {
            descend(plan, steps, depth, rows, levels, visitor)?;
        }
    }
    Ok(())
}

/// Backtracks through the domains, in the order of the plan.
#[inline(always)]
fn descend<const W: usize>(
    plan: &Plan,
    steps: &BitsetPlan,
    depth: usize,
    rows: &[[u64; W]],
    levels: &mut [Level<W>],
    visitor: &mut impl Visitor,
) -> Flow {
    let mut node = 0;
    let mut untried = levels[0].domain;
    let mut free = Set::ALL;
    loop {
        while untried.is_empty() {
            if node == 0 {
                return Ok(());
            }
            node -= 1;
            untried = levels[node].untried;
            free.toggle(levels[node].image);
        }
        let image = untried.pop();
        if !visitor.allows(node, image)? {
            continue;
        }
        if node + 1 == depth {
            visitor.complete()?;
            continue;
        }
        levels[node].image = image;
        let step = steps.steps[node + 1];
        let open = levels[node + 1].domain.and(free).without(Set::of(image));
        let next = if step.irregular || plan.semantics.induced {
            narrow(plan, node + 1, open, levels, rows)
        } else {
            open.and(Set(rows[levels[usize::from(step.parent)].image]))
        };
        if !next.is_empty() {
            levels[node].untried = replace(&mut untried, next);
            free.toggle(image);
            node += 1;
        }
    }
}

/// Keeps the images next to those of all earlier neighbours and, if induced, of no non-neighbour.
#[inline(always)]
fn narrow<const W: usize>(
    plan: &Plan,
    node: usize,
    mut images: Set<W>,
    levels: &[Level<W>],
    rows: &[[u64; W]],
) -> Set<W> {
    let mut unlinked_from = 0;
    let avoid = |images: Set<W>, non_neighbors: &[Level<W>]| {
        if plan.semantics.induced {
            non_neighbors
                .iter()
                .fold(images, |images, non_neighbor| images.without(Set(rows[non_neighbor.image])))
        } else {
            images
        }
    };
    for neighbor in plan.earlier_neighbors(node) {
        if neighbor.adjacent {
            images = images.and(Set(rows[levels[neighbor.other].image]));
        }
        images = avoid(images, &levels[unlinked_from..neighbor.other]);
        unlinked_from = neighbor.other + 1;
    }
    avoid(images, &levels[unlinked_from..node])
}
