//! The questions that can be asked of a pattern and a host, and which tier answers them.

use std::ops::ControlFlow;

use hassedb_graph::{Monitor, Pattern};

use crate::plan::Plan;
use crate::plan::steps::Steps;
use crate::verify::{Goal, Halt, Run, lists, masks};
use crate::{Alphabet, Embedding, Error, Host, Scratch, Search, Semantics};

/// A pattern, planned for the hosts of one [`Alphabet`].
#[derive(Debug)]
pub struct Matcher {
    plan: Plan,
    steps: Steps,
}

impl Matcher {
    /// Plans a pattern, in time close to linear in its size.
    pub fn new(pattern: &Pattern, semantics: Semantics, alphabet: &Alphabet) -> Result<Self, Error> {
        let plan = Plan::new(pattern, semantics, alphabet)?;
        Ok(Self { steps: Steps::new(&plan, alphabet), plan })
    }

    /// Whether the host has an embedding.
    pub fn contains(&self, host: Host<'_>, search: &mut Search<'_>) -> Result<bool, Error> {
        match self.decide_by_masks(host, search.scratch) {
            Some(found) => Ok(found),
            None => Ok(self.run(host, search, Goal { first: true, ..Goal::default() })? > 0),
        }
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

        let search = &mut Search { scratch, conditions: &mut (), monitor };
        for (position, (&host, found)) in hosts.iter().zip(found).enumerate() {
            if position % POLL_HOSTS == 0 {
                monitor.check()?;
            }
            if let Some(later) = hosts.get(position + 2 * LOOKAHEAD) {
                later.prefetch_address();
            }
            if let Some(record) = hosts.get(position + LOOKAHEAD).and_then(Host::record) {
                record.prefetch();
            }
            *found = self.contains(host, search)?;
        }
        Ok(())
    }

    /// The number of embeddings, or `u128::MAX` if there are more.
    pub fn count(&self, host: Host<'_>, search: &mut Search<'_>) -> Result<u128, Error> {
        self.run(
            host,
            search,
            Goal { covers: self.plan.semantics.unique.then(Default::default), ..Goal::default() },
        )
    }

    /// Shows each embedding once to `visit`, until that breaks. The order is the same on every call.
    pub fn for_each(
        &self,
        host: Host<'_>,
        search: &mut Search<'_>,
        visit: &mut dyn FnMut(&Embedding<'_>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let covers = self.plan.semantics.unique.then(Default::default);
        self.run(host, search, Goal { visit: Some(visit), covers, ..Goal::default() }).map(drop)
    }

    #[inline(always)]
    fn decide_by_masks(&self, host: Host<'_>, scratch: &mut Scratch) -> Option<bool> {
        let record = host.record().filter(|_| self.steps.suffice && host.is_simple())?;
        masks::decide(&self.plan, &self.steps, record, &mut scratch.0.masks)
    }

    fn run<'a>(
        &'a self,
        host: Host<'a>,
        search: &'a mut Search<'_>,
        goal: Goal<'a, '_>,
    ) -> Result<u128, Error> {
        let Some(mut run) = Run::new(&self.plan, host, search, goal) else { return Ok(0) };
        let outcome = match host.record() {
            Some(record) => masks::search(&mut run, &self.steps, record),
            None => lists::search(&mut run),
        };
        match outcome {
            Err(Halt::Interrupted(cause)) => Err(cause.into()),
            _ => Ok(run.goal.found),
        }
    }
}
