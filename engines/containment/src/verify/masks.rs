//! The quick tier for small hosts: backtracking on sets of nodes that fit in a few words.
//!
//! The images left to a node are its planes, met with the neighbours of its earlier neighbours' images,
//! less the nodes in use. Whatever masks cannot tell is left to a [`Judge`].

use std::hint::select_unpredictable;
use std::mem::replace;

use hassedb_graph::NodeId;
use multiversion::multiversion;

use super::{Flow, Halt, Run};
use crate::host::masks::{PLANES, Record};
use crate::plan::Plan;
use crate::plan::steps::Steps;

/// In hosts this wide a search mostly waits for memory, so refining its domains first always pays.
const REFINED_WIDTH: usize = 8;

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
pub(crate) fn search(run: &mut Run<'_, '_>, steps: &Steps, record: Record<'_>) -> Flow {
    let mut stacks = std::mem::take(&mut run.work.masks);
    let outcome = stacks.search(run.plan, steps, run.depth(), record, record.width >= REFINED_WIDTH, run);
    run.work.masks = stacks;
    outcome
}

/// Whether there is an embedding, where masks suffice; `None` if a short search does not tell.
#[inline]
pub(crate) fn decide(plan: &Plan, steps: &Steps, record: Record<'_>, stacks: &mut Stacks) -> Option<bool> {
    if plan.nodes.len() > record.nodes {
        return Some(false);
    }
    let mut attempt = |refining, placements| match stacks.search(
        plan,
        steps,
        plan.nodes.len(),
        record,
        refining,
        &mut Countdown(placements),
    ) {
        Ok(()) => Some(false),
        Err(Halt::Satisfied) => Some(true),
        Err(_) => None,
    };
    // Each attempt takes about the time that the next needs to start.
    let unrefined =
        (record.width < REFINED_WIDTH).then(|| attempt(false, 8 * plan.nodes.len() + 1)).flatten();
    unrefined.or_else(|| attempt(true, 256 + 2 * record.nodes))
}

/// A stack for each width.
#[derive(Default)]
pub(crate) struct Stacks(Vec<Level<1>>, Vec<Level<2>>, Vec<Level<4>>, Vec<Level<8>>, Vec<Level<16>>);

/// The state of one pattern node.
#[derive(Clone, Copy)]
struct Level<const W: usize> {
    /// The images that its planes allow.
    domain: Set<W>,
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
        refining: bool,
        judge: &mut impl Judge,
    ) -> Flow {
        match record.width {
            1 => backtrack(plan, steps, depth, record, &mut self.0, refining, judge),
            2 => backtrack(plan, steps, depth, record, &mut self.1, refining, judge),
            4 => backtrack(plan, steps, depth, record, &mut self.2, refining, judge),
            8 => backtrack(plan, steps, depth, record, &mut self.3, refining, judge),
            _ => backtrack(plan, steps, depth, record, &mut self.4, refining, judge),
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
    refining: bool,
    judge: &mut J,
) -> Flow {
    if depth == 0 {
        return judge.complete();
    }
    if stack.len() < steps.steps.len() {
        stack.resize(
            steps.steps.len(),
            Level { domain: Set::ALL, untried: Set::ALL, image: 0, narrowed: false },
        );
    }
    let levels = &mut stack[..steps.steps.len()];
    let (planes, rows) = record.words.as_chunks::<W>().0.split_at(PLANES);
    if !find_domains(steps, planes, levels) || refining && !refine(plan, levels, rows) {
        return Ok(());
    }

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

/// False if some node has no image.
#[inline(always)]
fn find_domains<const W: usize>(steps: &Steps, planes: &[[u64; W]], levels: &mut [Level<W>]) -> bool {
    let plane = |plane: u8| Set(planes[usize::from(plane)]);
    let mut possible = true;
    for (level, step) in levels.iter_mut().zip(&steps.steps) {
        let [a, b, c, d] = step.planes;
        level.domain = plane(a).and(plane(b)).and(plane(c).and(plane(d)));
        possible &= !level.domain.is_empty();
    }
    for &(node, further) in &steps.further_planes {
        let domain = &mut levels[usize::from(node)].domain;
        *domain = domain.and(plane(further));
        possible &= !domain.is_empty();
    }
    possible
}

/// Makes the domains arc consistent: an image stays only if it has a neighbour in the domain of each of its
/// node's neighbours. False if some domain empties. Unlike a search, its reads do not wait for one another.
#[inline(always)]
fn refine<const W: usize>(plan: &Plan, levels: &mut [Level<W>], rows: &[[u64; W]]) -> bool {
    /// Later sweeps remove too little to pay.
    const SWEEPS: usize = 6;

    levels.iter_mut().for_each(|level| level.narrowed = true);
    for sweep in 0..SWEEPS {
        let mut settled = true;
        for position in 0..levels.len() {
            // Losses travel far in the direction of a sweep, so each goes back the other way.
            let node = if sweep % 2 == 0 { position } else { levels.len() - 1 - position };
            if !replace(&mut levels[node].narrowed, false) {
                continue;
            }
            let reach = levels[node].domain.neighbors(rows);
            for tie in plan.neighbors(node) {
                let other = &mut levels[tie.other];
                let narrowed = !other.domain.without(reach).is_empty();
                other.narrowed |= narrowed;
                settled &= !narrowed;
                other.domain = other.domain.and(reach);
                if other.domain.is_empty() {
                    return false;
                }
            }
        }
        if settled {
            break;
        }
    }
    true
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

#[derive(Clone, Copy)]
struct Set<const W: usize>([u64; W]);

impl<const W: usize> Set<W> {
    const ALL: Self = Self([u64::MAX; W]);

    /// The set of one member. It is cut from a table, as picking a word by its index would force the other
    /// operand out of the registers.
    #[inline(always)]
    fn of(member: usize) -> Self {
        static BITS: [[u64; 32]; 64] = {
            let (mut table, mut bit) = ([[0; 32]; 64], 0);
            while bit < 64 {
                table[bit][16] = 1 << bit;
                bit += 1;
            }
            table
        };

        Self(std::array::from_fn(|word| match W {
            1 => 1 << (member % 64),
            _ => BITS[member % 64][16 - member / 64 % 16 + word],
        }))
    }

    #[inline(always)]
    fn toggle(&mut self, member: usize) {
        let bit = Self::of(member);
        *self = Self(std::array::from_fn(|word| self.0[word] ^ bit.0[word]));
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    #[inline(always)]
    fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    /// The union of the members' rows.
    #[inline(always)]
    fn neighbors(self, rows: &[[u64; W]]) -> Self {
        let mut union = [0; W];
        for (first, mut word) in (0..).step_by(64).zip(self.0) {
            while word != 0 {
                let row = &rows[first + word.trailing_zeros() as usize];
                union = std::array::from_fn(|at| union[at] | row[at]);
                word &= word - 1;
            }
        }
        Self(union)
    }

    /// Removes and returns the least member, which must exist.
    #[inline(always)]
    fn pop(&mut self) -> usize {
        let least = if W > 2 {
            let occupied = (0..W).fold(0u32, |set, word| set | u32::from(self.0[word] != 0) << word);
            let word = occupied.trailing_zeros() as usize % W;
            64 * word + self.0[word].trailing_zeros() as usize
        } else {
            let high = W > 1 && self.0[0] == 0;
            64 * usize::from(high)
                + select_unpredictable(high, self.0[W - 1], self.0[0]).trailing_zeros() as usize
        };
        match W {
            1 => self.0[0] &= self.0[0] - 1,
            _ => self.toggle(least),
        }
        least
    }
}
