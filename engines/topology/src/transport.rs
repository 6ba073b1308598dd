//! Sends the points of one diagram to those of another or to the diagonal, by shortest augmenting paths
//! (Jonker and Volgenant's method, with multiplicities).
//!
//! Equal points move together, so the cost depends on the distinct points: O(n m²) at worst, and far less
//! when most go to the diagonal. Costs are computed as needed, so memory is linear.

use hassedb_cliques::Pulse;
use hassedb_graph::Interrupted;

use crate::diagram::Point;

/// What a transport minimises.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Sum,
    Largest,
}

/// Every source must be sent, and no target may take more than its count. The last target is the diagonal,
/// which takes any amount.
pub(crate) struct Transport<C> {
    goal: Goal,
    /// Of one unit, from a source to a target.
    cost: C,
    /// For each target, the sources that it takes from, and how much.
    pub flows: Vec<Vec<(usize, u64)>>,
    /// How much more each target can take.
    pub room: Vec<u64>,
    /// The dual price of each target, under [`Goal::Sum`].
    prices: Vec<f64>,
    /// The largest cost that has proved necessary, under [`Goal::Largest`].
    pub largest: f64,
    /// For each target, the best path to it in this search: its length and its last source.
    paths: Vec<(f64, usize)>,
    /// For each source that this search has reached, the target that it would give up.
    reached_by: Vec<Option<usize>>,
    /// The targets that this search has not settled.
    open: Vec<usize>,
}

impl<C: Fn(usize, usize) -> f64> Transport<C> {
    pub fn solve(
        goal: Goal,
        sources: &[Point],
        targets: &[Point],
        cost: C,
        pulse: &mut Pulse<'_>,
    ) -> Result<Self, Interrupted> {
        let room: Vec<_> = targets.iter().map(|target| target.count).chain([u64::MAX]).collect();
        let mut transport = Self {
            goal,
            cost,
            flows: vec![Vec::new(); room.len()],
            prices: vec![0.0; room.len()],
            largest: 0.0,
            paths: vec![(0.0, 0); room.len()],
            reached_by: vec![None; sources.len()],
            open: Vec::new(),
            room,
        };
        for (source, point) in sources.iter().enumerate() {
            let mut left = point.count;
            while left > 0 && !transport.is_free(source) {
                let end = transport.search(source, pulse)?;
                left -= transport.augment(end, left);
            }
        }
        Ok(transport)
    }

    /// Whether a source can go to the diagonal at no cost to the goal.
    fn is_free(&self, source: usize) -> bool {
        self.goal == Goal::Largest && (self.cost)(source, self.room.len() - 1) <= self.largest
    }

    /// Finds the shortest path from a source to a target with room, and gives that target.
    fn search(&mut self, start: usize, pulse: &mut Pulse<'_>) -> Result<usize, Interrupted> {
        pulse.step(self.room.len())?;
        self.reached_by.fill(None);
        self.paths.fill((f64::INFINITY, start));
        self.open.clear();
        self.open.extend(0..self.room.len());
        self.relax(start, self.largest);
        loop {
            let target = self.settle_nearest();
            let length = self.paths[target].0;
            if self.room[target] > 0 {
                self.conclude(length);
                return Ok(target);
            }
            for at in 0..self.flows[target].len() {
                let source = self.flows[target][at].0;
                if source != start && self.reached_by[source].is_none() {
                    pulse.step(self.open.len())?;
                    self.reached_by[source] = Some(target);
                    let refund = (self.cost)(source, target) - self.prices[target];
                    self.relax(source, if self.goal == Goal::Sum { length - refund } else { length });
                }
            }
        }
    }

    fn relax(&mut self, source: usize, so_far: f64) {
        for &target in &self.open {
            let cost = (self.cost)(source, target);
            let length = match self.goal {
                Goal::Sum => so_far + cost - self.prices[target],
                Goal::Largest => so_far.max(cost),
            };
            if length < self.paths[target].0 {
                self.paths[target] = (length, source);
            }
        }
    }

    /// Of equally near targets, one with room ends the search soonest.
    fn settle_nearest(&mut self) -> usize {
        let (mut nearest, mut least) = (0, f64::INFINITY);
        for (at, &target) in self.open.iter().enumerate() {
            let length = self.paths[target].0;
            if length < least || length == least && self.room[target] > 0 {
                (nearest, least) = (at, length);
            }
        }
        self.open.swap_remove(nearest)
    }

    /// Takes in the length of the shortest path. Only settled targets are nearer than that.
    fn conclude(&mut self, length: f64) {
        match self.goal {
            Goal::Sum => self
                .prices
                .iter_mut()
                .zip(&self.paths)
                .for_each(|(price, path)| *price += (path.0 - length).min(0.0)),
            Goal::Largest => self.largest = length,
        }
    }

    /// Sends as much as fits, up to `wanted`, along the path to `end`, and says how much that was.
    fn augment(&mut self, end: usize, wanted: u64) -> u64 {
        // Each step moves a source to a target, from the one that it gives up.
        let step = |target: usize| (target, self.paths[target].1, self.reached_by[self.paths[target].1]);
        let steps = std::iter::successors(Some(step(end)), |&(_, _, from)| from.map(step));
        let mut amount = wanted.min(self.room[end]);
        for (_, source, from) in steps.clone() {
            let flow = from.into_iter().flat_map(|from| &self.flows[from]).find(|flow| flow.0 == source);
            amount = amount.min(flow.map_or(amount, |flow| flow.1));
        }
        for (target, source, from) in steps {
            match self.flows[target].iter_mut().rfind(|flow| flow.0 == source) {
                Some(flow) => flow.1 += amount,
                None => self.flows[target].push((source, amount)),
            }
            if let Some(from) = from {
                self.flows[from].retain_mut(|flow| {
                    flow.1 -= if flow.0 == source { amount } else { 0 };
                    flow.1 > 0
                });
            }
        }
        self.room[end] -= amount;
        amount
    }
}
