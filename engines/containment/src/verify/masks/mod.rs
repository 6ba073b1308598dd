//! The quick tier for small hosts: backtracking on sets of nodes that fit in a few words.
//!
//! The images left to a node are its planes, met with the neighbours of its earlier neighbours' images,
//! less the nodes in use. Whatever masks cannot tell is left to a [`Judge`].

mod inference;
pub(super) mod set;

use std::mem::replace;

use hassedb_graph::NodeId;
use multiversion::multiversion;

use self::inference::{find_domains, ration, refine};
use self::set::Set;
use super::{Flow, Halt, Run};
use crate::host::masks::{PLANES, Record};
use crate::plan::Plan;
use crate::plan::steps::Steps;

/// In hosts this wide a search mostly waits for memory, so refining its domains first always pays.
const REFINED_WIDTH: usize = 8;

/// How much is inferred before a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Effort {
    Plain,
    /// Domains are made arc consistent.
    Refined,
    /// The same for each image of the first node, and images are set aside for the nodes that need them.
    Rooted,
    /// Domains are made arc consistent and shown to the judge, with no search.
    DomainsOnly,
}

/// Has the last word on each placement, and takes each whole mapping.
trait Judge {
    fn allows(&mut self, node: usize, image: usize) -> Flow<bool>;
    fn complete(&mut self) -> Flow;
}

impl Judge for Run<'_, '_> {
    #[inline]
    fn allows(&mut self, node: usize, image: usize) -> Flow<bool> {
        let image = NodeId(image as u32);
        self.spend(4)?;
        if self.floor(node).is_some_and(|floor| image < self.work.images[floor])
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

/// The judge of a search for which masks suffice: it only counts down the placements.
struct Countdown(usize);

impl Judge for Countdown {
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

/// Searches a host that has a record.
pub(crate) fn search(run: &mut Run<'_, '_>, steps: &Steps, record: Record<'_>, least: Effort) -> Flow {
    let mut stacks = std::mem::take(&mut run.work.masks);
    let effort =
        if least == Effort::Plain && record.width >= REFINED_WIDTH { Effort::Refined } else { least };
    let outcome = stacks.search(run.plan, steps, run.depth(), record, effort, run);
    run.work.masks = stacks;
    outcome
}

/// Lists what it is shown.
impl Judge for Vec<(usize, NodeId)> {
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
    steps: &Steps,
    record: Record<'_>,
) -> Flow<Vec<(usize, NodeId)>> {
    let mut pairs = Vec::new();
    run.work.masks.search(run.plan, steps, run.plan.nodes.len(), record, Effort::DomainsOnly, &mut pairs)?;
    Ok(pairs)
}

/// Whether there is an embedding, where masks suffice; `None` if a short search does not tell.
#[inline]
pub(crate) fn decide(plan: &Plan, steps: &Steps, record: Record<'_>, stacks: &mut Stacks) -> Option<bool> {
    if plan.nodes.len() > record.nodes {
        return Some(false);
    }
    let mut attempt = |effort, placements| match stacks.search(
        plan,
        steps,
        plan.nodes.len(),
        record,
        effort,
        &mut Countdown(placements),
    ) {
        Ok(()) => Some(false),
        Err(Halt::Satisfied) => Some(true),
        Err(_) => None,
    };
    // Each attempt takes about the time that the next needs to start.
    let unrefined =
        (record.width < REFINED_WIDTH).then(|| attempt(Effort::Plain, 8 * plan.nodes.len() + 1)).flatten();
    let refined = unrefined.or_else(|| attempt(Effort::Refined, 4 * plan.nodes.len() + 1));
    refined.or_else(|| attempt(Effort::Rooted, 256 + 2 * record.nodes))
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
        steps: &Steps,
        depth: usize,
        record: Record<'_>,
        effort: Effort,
        judge: &mut impl Judge,
    ) -> Flow {
        match record.width {
            1 => backtrack(plan, steps, depth, record, &mut self.0, effort, judge),
            2 => backtrack(plan, steps, depth, record, &mut self.1, effort, judge),
            4 => backtrack(plan, steps, depth, record, &mut self.2, effort, judge),
            8 => backtrack(plan, steps, depth, record, &mut self.3, effort, judge),
            _ => backtrack(plan, steps, depth, record, &mut self.4, effort, judge),
        }
    }
}

#[multiversion(targets(
    "x86_64+avx512f+avx512vl+avx512bw+avx512dq+bmi1+bmi2+lzcnt+popcnt",
    "x86_64+avx2+bmi1+bmi2+lzcnt+popcnt",
))]
fn backtrack<const W: usize, J: Judge>(
    plan: &Plan,
    steps: &Steps,
    depth: usize,
    record: Record<'_>,
    stack: &mut Vec<Level<W>>,
    effort: Effort,
    judge: &mut J,
) -> Flow {
    if depth == 0 {
        return judge.complete();
    }
    if stack.len() < steps.steps.len() {
        stack.resize(
            steps.steps.len(),
            Level { domain: Set::ALL, unrooted: Set::ALL, untried: Set::ALL, image: 0, narrowed: false },
        );
    }
    let levels = &mut stack[..steps.steps.len()];
    let (planes, rows) = record.words.as_chunks::<W>().0.split_at(PLANES);
    if !find_domains(steps, planes, levels) || effort != Effort::Plain && !refine(plan, levels, rows) {
        return Ok(());
    }
    if effort == Effort::DomainsOnly {
        for (node, level) in levels.iter_mut().enumerate() {
            while !level.domain.is_empty() {
                judge.allows(node, level.domain.pop())?;
            }
        }
        return Ok(());
    }
    if effort != Effort::Rooted {
        return descend(plan, steps, depth, rows, levels, judge);
    }
    if !ration(levels) {
        return Ok(());
    }
    levels.iter_mut().for_each(|level| level.unrooted = level.domain);
    let mut roots = levels[0].domain;
    while !roots.is_empty() {
        let root = roots.pop();
        levels.iter_mut().for_each(|level| (level.domain, level.narrowed) = (level.unrooted, false));
        (levels[0].domain, levels[0].narrowed) = (Set::of(root), true);
        if judge.allows(0, root)?
            && refine(plan, levels, rows)
            && ration(levels)
            && refine(plan, levels, rows)
        {
            descend(plan, steps, depth, rows, levels, judge)?;
        }
    }
    Ok(())
}

/// Backtracks through the domains, in the order of the plan.
#[inline(always)]
fn descend<const W: usize>(
    plan: &Plan,
    steps: &Steps,
    depth: usize,
    rows: &[[u64; W]],
    levels: &mut [Level<W>],
    judge: &mut impl Judge,
) -> Flow {
    let (mut node, mut untried, mut free) = (0, levels[0].domain, Set::ALL);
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
        if !judge.allows(node, image)? {
            continue;
        }
        if node + 1 == depth {
            judge.complete()?;
            continue;
        }
        levels[node].image = image;
        let (step, open) = (steps.steps[node + 1], levels[node + 1].domain.and(free).without(Set::of(image)));
        let next = match step.irregular || plan.semantics.induced {
            false => open.and(Set(rows[levels[usize::from(step.parent)].image])),
            true => narrow(plan, node + 1, open, levels, rows),
        };
        if !next.is_empty() {
            levels[node].untried = replace(&mut untried, next);
            free.toggle(image);
            node += 1;
        }
    }
}

/// Keeps the images next to those of all earlier neighbours and, if induced, of no stranger.
#[inline(always)]
fn narrow<const W: usize>(
    plan: &Plan,
    node: usize,
    mut images: Set<W>,
    levels: &[Level<W>],
    rows: &[[u64; W]],
) -> Set<W> {
    let mut strangers_from = 0;
    let avoid = |images: Set<W>, strangers: &[Level<W>]| match plan.semantics.induced {
        true => strangers.iter().fold(images, |images, stranger| images.without(Set(rows[stranger.image]))),
        false => images,
    };
    for tie in plan.earlier_ties(node) {
        if tie.adjacent {
            images = images.and(Set(rows[levels[tie.other].image]));
        }
        images = avoid(images, &levels[strangers_from..tie.other]);
        strangers_from = tie.other + 1;
    }
    avoid(images, &levels[strangers_from..node])
}
