//! Sends the points of one diagram to those of another or to the diagonal, by shortest augmenting paths
//! (Jonker and Volgenant's method, with multiplicities).
//!
//! Equal points move together, so the cost depends on the distinct points: O(n m²) at worst, and far less
//! when most go to the diagonal. Costs are computed as needed, so memory is linear.

use hassedb_graph::{Interrupted, Pulse};
use multiversion::multiversion;

use crate::diagram::Point;
use crate::levels::ordinal;

/// In place of the length of the path to a target that is settled. No cost is below it, and its ordinal is the highest.
const SETTLED: f64 = f64::from_bits(i64::MAX as u64);

/// What a transport minimises.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// The sum of the lengths, times `scale`, to a power. Targets that nothing takes go to the diagonal.
    Sum { scale: f64, order: f64 },
    /// The largest length.
    Largest,
}

#[inline(always)]
pub(crate) fn apart(point: &Point, birth: f64, death: f64) -> f64 {
    let (births, deaths) = ((point.birth - birth).abs(), (point.death - death).abs());
    if births > deaths { births } else { deaths }
}

#[inline]
pub(crate) fn to_diagonal(point: &Point) -> f64 {
    point.death / 2.0 - point.birth / 2.0
}

#[inline(always)]
pub(crate) fn power(length: f64, order: f64) -> f64 {
    match order {
        1.0 => length,
        2.0 => length * length,
        _ => length.powf(order),
    }
}

/// Every source must be sent, and no target may take more than its count. The last target is the diagonal,
/// which takes any amount.
pub(crate) struct Transport<'a> {
    goal: Goal,
    sources: &'a [Point],
    /// The births and the deaths of the targets.
    targets: [Vec<f64>; 2],
    /// For each target, the sources that it takes from, and how much.
    pub flows: Vec<Vec<(usize, u64)>>,
    /// How much more each target can take.
    pub room: Vec<u64>,
    /// The dual price of each target, under [`Goal::Sum`]. It starts at what taking the target saves.
    prices: Vec<f64>,
    /// The largest cost that has proved necessary, under [`Goal::Largest`].
    pub largest: f64,
    /// For each target: its cost from the source at hand, and the length and last source of its best path.
    costs: Vec<f64>,
    lengths: Vec<f64>,
    last_sources: Vec<usize>,
    /// The targets that this search has settled, with their lengths.
    settled: Vec<(usize, f64)>,
    /// For each source that this search has reached, the target that it would give up.
    reached_by: Vec<Option<usize>>,
}

impl<'a> Transport<'a> {
    pub fn solve(
        goal: Goal,
        sources: &'a [Point],
        targets: &[Point],
        pulse: &mut Pulse<'_>,
    ) -> Result<Self, Interrupted> {
        let count = targets.len() + 1;
        let saving = |target| match goal {
            Goal::Sum { scale, order } => power(to_diagonal(target) * scale, order),
            Goal::Largest => 0.0,
        };
        let mut transport = Self {
            goal,
            sources,
            targets: [|it: &Point| it.birth, |it: &Point| it.death]
                .map(|end| targets.iter().map(end).collect()),
            flows: vec![Vec::new(); count],
            room: targets.iter().map(|target| target.count).chain([u64::MAX]).collect(),
            prices: targets.iter().map(saving).chain([0.0]).collect(),
            largest: 0.0,
            costs: vec![0.0; count],
            lengths: vec![0.0; count],
            last_sources: vec![0; count],
            settled: Vec::new(),
            reached_by: vec![None; sources.len()],
        };
        for (source, point) in sources.iter().enumerate() {
            let mut left = point.count;
            // A source may be able to go to the diagonal at no cost to the goal.
            while left > 0 && (goal != Goal::Largest || to_diagonal(point) > transport.largest) {
                let end = transport.search(source, pulse)?;
                left -= transport.augment(end, left);
            }
        }
        Ok(transport)
    }

    /// Finds the shortest path from a source to a target with room, and gives that target.
    fn search(&mut self, start: usize, pulse: &mut Pulse<'_>) -> Result<usize, Interrupted> {
        self.reached_by.fill(None);
        self.lengths.fill(f64::INFINITY);
        self.last_sources.fill(start);
        self.settled.clear();
        relax(self, start, None, self.largest);
        loop {
            pulse.step(self.room.len() / 4)?;
            let target = nearest(&self.lengths, &self.room);
            let length = std::mem::replace(&mut self.lengths[target], SETTLED);
            if self.room[target] > 0 {
                self.conclude(length);
                return Ok(target);
            }
            self.settled.push((target, length));
            for at in 0..self.flows[target].len() {
                let source = self.flows[target][at].0;
                if source != start && self.reached_by[source].is_none() {
                    pulse.step(self.room.len() / 4)?;
                    self.reached_by[source] = Some(target);
                    relax(self, source, Some(target), length);
                }
            }
        }
    }

    /// Takes in the length of the shortest path.
    fn conclude(&mut self, length: f64) {
        if self.goal == Goal::Largest {
            self.largest = length;
        } else {
            self.settled.iter().for_each(|&(target, own)| self.prices[target] += (own - length).min(0.0));
        }
    }

    /// Sends as much as fits, up to `wanted`, along the path to `end`, and says how much that was.
    fn augment(&mut self, end: usize, wanted: u64) -> u64 {
        // Each step moves a source to a target, from the one that it gives up.
        let step =
            |target: usize| (target, self.last_sources[target], self.reached_by[self.last_sources[target]]);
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

/// Extends the paths through a source, which one of length `so_far` reaches by way of the target `from`.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn relax(transport: &mut Transport, source: usize, from: Option<usize>, so_far: f64) {
    let Transport { goal, sources, targets: [births, deaths], costs, prices, lengths, last_sources, .. } =
        transport;
    let point = sources[source];
    for ((cost, &birth), &death) in costs.iter_mut().zip(&*births).zip(&*deaths) {
        *cost = apart(&point, birth, death);
    }
    costs[births.len()] = to_diagonal(&point);
    if let Goal::Sum { scale, order } = *goal {
        match order {
            1.0 => costs.iter_mut().for_each(|cost| *cost *= scale),
            _ => costs.iter_mut().for_each(|cost| *cost = power(*cost * scale, order)),
        }
        let so_far = so_far - from.map_or(0.0, |from| costs[from] - prices[from]);
        costs.iter_mut().zip(&*prices).for_each(|(cost, price)| *cost = so_far + (*cost - price));
    } else {
        costs.iter_mut().for_each(|cost| *cost = if *cost > so_far { *cost } else { so_far });
    }
    for ((length, last), &cost) in lengths.iter_mut().zip(last_sources.iter_mut()).zip(&*costs) {
        (*length, *last) = if cost < *length { (cost, source) } else { (*length, *last) };
    }
}

/// The nearest target that is not settled. Of equally near ones, one with room ends the search soonest.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn nearest(lengths: &[f64], room: &[u64]) -> usize {
    let least = lengths.iter().fold(i64::MAX, |least, &length| least.min(ordinal(length)));
    let merit = |(target, (&length, &room)): (usize, (&f64, &u64))| {
        if ordinal(length) == least { u64::from(room > 0) << 32 | target as u64 } else { 0 }
    };
    lengths.iter().zip(room).enumerate().map(merit).fold(0, u64::max) as u32 as usize
}
