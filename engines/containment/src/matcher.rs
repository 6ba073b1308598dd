//! The questions that can be asked of a pattern and a host, and which tier answers them.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use hassedb_graph::{Monitor, Pattern};

use crate::closed::Quotient;
use crate::host::bitsets::BitGraph;
use crate::plan::Plan;
use crate::plan::bitsets::BitsetPlan;
use crate::plan::symmetry::Symmetry;
use crate::verify::packed::{PLAIN_BUDGET, PackedPlan, TYPED_BUDGET};
use crate::verify::records::RecordPlan;
use crate::verify::{Covers, Goal, Halt, Run, bitsets, isomorphism, lists, matching, set_packing, solver};
use crate::{Alphabet, Embedding, Error, Host, MatchContext, Scratch, Semantics};

/// The largest pattern whose symmetries are worth finding when one embedding is enough.
const MAX_SYMMETRIC_NODES: usize = 128;

/// A pattern, planned for the hosts of one [`Alphabet`].
#[derive(Debug)]
pub struct Matcher {
    pub(crate) plan: Plan,
    /// Both are made on first use: prepared hosts need neither.
    pub(crate) packed_plan: OnceLock<Option<PackedPlan>>,
    record_plan: OnceLock<Option<RecordPlan>>,
    /// Whether packed nodes are searched even where their block is prepared.
    pub(crate) prefers_packed: bool,
    steps: Option<BitsetPlan>,
    /// For scans of hosts that have no bitsets: the plan, ordered again by what the first such host holds.
    informed: OnceLock<Result<Plan, Error>>,
    /// Found on first use: most questions of mere existence never need it.
    symmetry: OnceLock<Symmetry>,
    pub(crate) tiers: Tiers,
    /// For the embeddings in which a path closes.
    pub(crate) quotients: Vec<Quotient>,
}

/// Which tiers answer. Every choice gives the same answers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiers {
    /// Whether the backtracking tier uses bitsets where the host has them.
    pub bitsets: bool,
    /// The least that a search on bitsets infers first.
    pub propagation: bitsets::Propagation,
    /// The backtracking tier's steps, if they are not to follow from the sizes of pattern and host.
    pub budget: Option<usize>,
}

impl Matcher {
    /// Plans a pattern, in time close to linear in its size.
    pub fn new(pattern: &Pattern, semantics: Semantics, alphabet: &Alphabet) -> Result<Self, Error> {
        let quotients = Quotient::all(pattern, semantics, alphabet)?;
        Ok(Self { quotients, ..Self::injective(pattern, semantics, alphabet)? })
    }

    /// Plans for those embeddings alone in which all nodes have distinct images.
    pub(crate) fn injective(
        pattern: &Pattern,
        semantics: Semantics,
        alphabet: &Alphabet,
    ) -> Result<Self, Error> {
        Ok(Self::with_plan(Plan::new(pattern, semantics, alphabet, true)?, alphabet))
    }

    /// Plans a pattern that has no paths, for hosts that are mostly searched as packed nodes.
    pub fn for_packed(pattern: &Pattern, semantics: Semantics, alphabet: &Alphabet) -> Result<Self, Error> {
        let plan = Plan::new(pattern, semantics, alphabet, false)?;
        let packed_plan = PackedPlan::new(&plan, alphabet, TYPED_BUDGET).into();
        Ok(Self { packed_plan, prefers_packed: true, ..Self::with_plan(plan, alphabet) })
    }

    #[inline]
    pub(crate) fn packed_plan(&self, alphabet: &Alphabet) -> Option<&PackedPlan> {
        self.packed_plan.get_or_init(|| PackedPlan::new(&self.plan, alphabet, PLAIN_BUDGET)).as_ref()
    }

    #[inline]
    pub(crate) fn record_plan(&self) -> Option<&RecordPlan> {
        self.record_plan.get_or_init(|| RecordPlan::new(&self.plan, self.steps.as_ref()?)).as_ref()
    }

    /// Makes it list embeddings by backtracking alone. Their order is then the same in a host and in any part of
    /// it that has them all, since it does not depend on when the constraint solver takes over.
    pub fn with_fixed_order(mut self) -> Self {
        self.tiers.budget = Some(usize::MAX);
        self.quotients.iter_mut().for_each(|quotient| quotient.matcher.tiers.budget = Some(usize::MAX));
        self
    }

    fn with_plan(plan: Plan, alphabet: &Alphabet) -> Self {
        let tiers = Tiers { bitsets: true, propagation: bitsets::Propagation::Plain, budget: None };
        Self {
            packed_plan: OnceLock::new(),
            record_plan: OnceLock::new(),
            prefers_packed: false,
            steps: BitsetPlan::new(&plan, alphabet),
            plan,
            informed: OnceLock::new(),
            symmetry: OnceLock::new(),
            tiers,
            quotients: Vec::new(),
        }
    }

    /// Whether the host has an embedding.
    pub fn contains(&self, host: Host<'_>, search: &mut MatchContext<'_>) -> Result<bool, Error> {
        Ok(self.decide(host, search, false)? || self.contains_closed(host, search)?)
    }

    #[inline]
    fn contains_closed(&self, host: Host<'_>, search: &mut MatchContext<'_>) -> Result<bool, Error> {
        for quotient in &self.quotients {
            if quotient.ask(search, |matcher, search| matcher.decide(host, search, false))? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Sets `found[i]` to whether `hosts[i]` has an embedding of a pattern that has no conditions.
    pub fn contains_each(
        &self,
        hosts: &[Host<'_>],
        found: &mut [bool],
        scratch: &mut Scratch,
        monitor: &Monitor,
    ) -> Result<(), Error> {
        const LOOKAHEAD: usize = 4;
        const POLL_HOSTS: usize = 256;

        let search = &mut MatchContext { scratch, conditions: &mut (), monitor };
        for (position, (&host, found)) in hosts.iter().zip(found).enumerate() {
            if position % POLL_HOSTS == 0 {
                monitor.check()?;
            }
            if let Some(later) = hosts.get(position + 2 * LOOKAHEAD) {
                later.prefetch_address();
            }
            if let Some(bit_graph) = hosts.get(position + LOOKAHEAD).and_then(Host::bit_graph) {
                bit_graph.prefetch();
            }
            *found = self.decide(host, search, true)? || self.contains_closed(host, search)?;
        }
        Ok(())
    }

    /// The number of embeddings, or `u128::MAX` if there are more.
    pub fn count(&self, host: Host<'_>, search: &mut MatchContext<'_>) -> Result<u128, Error> {
        if self.plan.semantics.unique && !self.quotients.is_empty() {
            let mut count = 0;
            let mut add = |_: &Embedding<'_>| {
                count += 1;
                ControlFlow::Continue(())
            };
            return self.for_each(host, search, &mut add).map(|()| count);
        }
        let mut count = self.count_injective(host, search)?;
        for quotient in &self.quotients {
            count =
                count.saturating_add(quotient.ask(search, |matcher, search| matcher.count(host, search))?);
        }
        Ok(count)
    }

    fn count_injective(&self, host: Host<'_>, search: &mut MatchContext<'_>) -> Result<u128, Error> {
        if !self.plan.fits(host.view()) {
            return Ok(0);
        } else if self.plan.multiplies_in(host) {
            let goal = self.listing(host, search.monitor)?;
            return self.run(&self.plan, host, search, goal, self.budget(host));
        }
        let symmetry = self.symmetry(search.monitor)?;
        let goal = self.distinct(symmetry, search.monitor);
        let leaves = symmetry.leaves.as_ref().filter(|_| goal.covers.is_none());
        let orbits = self.run(&self.plan, host, search, Goal { leaves, ..goal }, self.budget(host))?;
        Ok(if self.plan.semantics.unique { orbits } else { orbits.saturating_mul(symmetry.order) })
    }

    /// Shows each embedding once to `visit`, until that breaks. The order is the same on every call.
    pub fn for_each(
        &self,
        host: Host<'_>,
        search: &mut MatchContext<'_>,
        visit: &mut dyn FnMut(&Embedding<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        if self.quotients.is_empty() {
            return self.for_each_injective(host, search, visit);
        }
        // Embeddings of two quotients may cover the same.
        let mut covers = self.plan.semantics.unique.then(|| Covers::of(&self.plan, search.monitor));
        let ended = Cell::new(None);
        let mut pass_on = |embedding: &Embedding<'_>| {
            match covers.as_mut().map_or(Ok(true), |covers| covers.insert(embedding)) {
                Ok(true) if visit(embedding).is_break() => ended.set(Some(Ok(()))),
                Ok(_) => return ControlFlow::Continue(()),
                Err(cause) => ended.set(Some(Err(cause))),
            }
            ControlFlow::Break(())
        };
        self.for_each_injective(host, search, &mut pass_on)?;
        for quotient in self.quotients.iter().take_while(|_| ended.get().is_none()) {
            quotient.for_each(host, search, &mut pass_on)?;
        }
        Ok(ended.get().unwrap_or(Ok(()))?)
    }

    fn for_each_injective(
        &self,
        host: Host<'_>,
        search: &mut MatchContext<'_>,
        visit: &mut dyn FnMut(&Embedding<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let goal = Goal { visit: Some(visit), ..self.listing(host, search.monitor)? };
        self.run(&self.plan, host, search, goal, self.budget(host)).map(drop)
    }

    /// The goal of meeting each embedding, or if they are to be unique, each cover.
    fn listing<'v>(&self, host: Host<'_>, monitor: &Monitor) -> Result<Goal<'_, 'v>, Error> {
        if !self.plan.semantics.unique {
            Ok(Goal::default())
        } else if self.plan.multiplies_in(host) {
            Ok(Goal { covers: Some(Covers::of(&self.plan, monitor)), ..Goal::default() })
        } else {
            Ok(self.distinct(self.symmetry(monitor)?, monitor))
        }
    }

    fn symmetry(&self, monitor: &Monitor) -> Result<&Symmetry, Error> {
        match self.symmetry.get() {
            Some(symmetry) => Ok(symmetry),
            None => Symmetry::of(&self.plan, monitor).map(|symmetry| self.symmetry.get_or_init(|| symmetry)),
        }
    }

    /// The goal of one embedding for each orbit or, if they are to be unique, for each cover.
    fn distinct<'a, 'v>(&self, symmetry: &'a Symmetry, monitor: &Monitor) -> Goal<'a, 'v> {
        let has_repeats = self.plan.semantics.unique && !symmetry.explains_repeats;
        let covers = has_repeats.then(|| Covers::of(&self.plan, monitor));
        Goal { lower_bounds: &symmetry.lower_bounds, covers, ..Goal::default() }
    }

    #[inline]
    fn bitsets<'a>(&self, host: Host<'a>) -> Option<(&BitsetPlan, BitGraph<'a>)> {
        self.steps.as_ref().zip(host.bit_graph()).filter(|_| self.tiers.bitsets)
    }

    /// Whether the host has an embedding. `scanning` promises further hosts, over which planning can pay.
    #[inline(always)]
    fn decide(&self, host: Host<'_>, search: &mut MatchContext<'_>, scanning: bool) -> Result<bool, Error> {
        let (plan, budget) = match self.bitsets(host) {
            Some((steps, bit_graph)) if steps.suffice && host.is_simple() && self.tiers.budget.is_none() => {
                match bitsets::decide(&self.plan, steps, bit_graph, &mut search.scratch.0.bitsets) {
                    Some(found) => return Ok(found),
                    None => (&self.plan, 0),
                }
            }
            // The lower bounds that separate components get belong to the first plan.
            None if scanning && self.plan.components == 1 && self.plan.fits(host.view()) => {
                let informed = self.informed.get_or_init(|| self.plan.informed_by(host));
                (informed.as_ref().map_err(Error::clone)?, self.budget(host))
            }
            _ => (&self.plan, self.budget(host)),
        };
        Ok(self.run(plan, host, search, Goal { first: true, ..Goal::default() }, budget)? > 0)
    }

    /// About what the constraint solver spends before it places a node, so that neither tier wastes much.
    fn budget(&self, host: Host<'_>) -> usize {
        let graph = host.view();
        let pattern_size = self.plan.nodes.len() + self.plan.edges.len();
        let host_steps = (16 * graph.node_count() + 2 * graph.edge_count()).min(1 << 26);
        self.tiers.budget.unwrap_or(1024 + 32 * pattern_size + host_steps)
    }

    /// Gives the backtracking tier `budget` steps, and the constraint solver the rest.
    fn run<'a>(
        &'a self,
        plan: &'a Plan,
        host: Host<'a>,
        search: &'a mut MatchContext<'_>,
        goal: Goal<'a, '_>,
        budget: usize,
    ) -> Result<u128, Error> {
        let monitor = search.monitor;
        let Some(mut run) = Run::new(plan, host, search, goal) else { return Ok(0) };
        run.budget = budget;
        let mut outcome = match self.bitsets(host) {
            _ if budget == 0 => Err(Halt::Exhausted),
            Some((steps, bit_graph)) => bitsets::search(&mut run, steps, bit_graph, self.tiers.propagation),
            None => lists::search(&mut run),
        };
        if let Err(Halt::Exhausted) = outcome {
            if run.goal.first
                && let Some(found) = isomorphism::decide(plan, host.view(), monitor)?
            {
                return Ok(found.into());
            }
            if plan.components > 2 && !matching::suffice(plan, host.view()) {
                return Ok(0);
            }
            if plan.components > 2
                && run.goal.first
                && let Some(found) = set_packing::decide(&mut run)?
            {
                return Ok(found.into());
            }
            // Equal components would otherwise be tried in every order. The least embedding of an orbit is
            // the one that meets the lower bounds, so it still lies ahead.
            if run.goal.first && self.plan.components > 1 && self.plan.nodes.len() <= MAX_SYMMETRIC_NODES {
                run.goal.lower_bounds = &self.symmetry(monitor)?.lower_bounds;
            }
            outcome = solver::search(&mut run, self.bitsets(host));
        }
        match outcome {
            Err(Halt::Failed(error)) => Err(error),
            _ => Ok(run.goal.found),
        }
    }
}
