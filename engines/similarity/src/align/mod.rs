//! The cheapest one-to-one mapping of a pattern's nodes into a host, where each node and each edge of the pattern has
//! a cost that depends on where it lands.
//!
//! The search maps one node at a time. It bounds the cost of the others by an optimal assignment of them to the free
//! nodes of the host, each pair priced by the edges around it (the *branch* bound of Chang et al., ICDE 2020). Here a
//! leaf is not assigned until its neighbour is mapped, and counts wholly in that neighbour's price. So the search never
//! branches on hydrogens, and the bound sees how they are spread. The limit on the cost rises until a mapping is found.

mod assignment;
mod costs;
mod matrix;
mod search;

use std::ops::RangeInclusive;

use hassedb_graph::{Monitor, NodeId, Result};

use self::costs::Costs;
use self::search::Search;
use crate::Pair;
use crate::linked::Linked;

/// What a mapping pays for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Objective {
    /// Every node is mapped. A node or an edge with another label costs 1, and an edge with no image 2.
    Edits,
    /// A node maps only to one that it accepts; if it has edges, it may be left out. An edge with no image that it
    /// accepts costs 1.
    Missing,
    /// The same, but any node may be left out.
    Common,
}

pub(crate) struct Alignment {
    /// The least cost, clamped.
    pub cost: i64,
    /// A mapping that costs no more than that, unless that is the end of the range.
    pub images: Vec<Option<NodeId>>,
}

/// The range holds at least two costs, of which none is negative. `guess` gives some mapping, with at least its cost.
pub(crate) fn align(
    pair: Pair<'_>,
    objective: Objective,
    range: RangeInclusive<i64>,
    guess: Option<&dyn Fn() -> Result<Alignment>>,
    monitor: &Monitor,
) -> Result<Alignment> {
    /// With more pairs of nodes than this, a guess costs less than a bound.
    const MANY_PAIRS: usize = 1 << 13;

    pair.check_size()?;
    let (low, high) = range.into_inner();
    let mut best = Alignment { cost: high, images: Vec::new() };
    let try_guess = |best: &mut Alignment, guess: Option<&dyn Fn() -> Result<Alignment>>| -> Result<()> {
        if let Some(guess) = guess.map(|guess| guess()).transpose()?.filter(|guess| guess.cost < best.cost) {
            *best = Alignment { cost: guess.cost.max(low), ..guess };
        }
        Ok(())
    };
    let is_large = pair.pattern.node_count() * pair.host.node_count() > MANY_PAIRS;
    try_guess(&mut best, guess.filter(|_| is_large))?;
    if best.cost == low {
        return Ok(best);
    }

    let (pattern, host) = (Linked::new(pair.pattern), Linked::new(pair.host));
    let mut memory = monitor.reservation();
    let costs = Costs::new(pair, &pattern, &host, objective, &mut memory, monitor)?;
    let mut search = Search::new(&costs, monitor, &mut memory)?;
    let Some(least) = search.least_cost(best.cost - 1)? else { return Ok(best) };
    try_guess(&mut best, guess.filter(|_| !is_large))?;
    for limit in least.max(low)..best.cost {
        if let Some(images) = search.find(limit)? {
            return Ok(Alignment { cost: limit, images });
        }
    }
    Ok(best)
}
