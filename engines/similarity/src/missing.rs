//! The fewest edges to leave out of a pattern, and with them any node that loses all its edges, so that a host
//! contains the rest.

use std::ops::RangeInclusive;

use hassedb_graph::{Monitor, Result};

use crate::align::{Objective, align};
use crate::{Correspondence, Pair};

/// Whether the host has room for the nodes that have no edge to lose.
fn is_possible(pair: Pair<'_>, monitor: &Monitor) -> Result<bool> {
    if pair.pattern.nodes().all(|node| pair.pattern.degree(node) > 0) {
        return Ok(true);
    }
    let all = pair.pattern.edge_count() as i64;
    Ok(align(pair, Objective::Missing, all..=all + 1, None, monitor)?.cost == all)
}

/// The number of missing edges, clamped to a range. `None` if no number is enough.
pub fn missing_edges(pair: Pair<'_>, range: RangeInclusive<i64>, monitor: &Monitor) -> Result<Option<i64>> {
    if !is_possible(pair, monitor)? {
        return Ok(None);
    }
    let (all, (low, high)) = (pair.pattern.edge_count() as i64, range.into_inner());
    let least = (all - pair.host.edge_count() as i64).max(0);
    let (least, most) = (least.clamp(low, high), all.clamp(low, high));
    Ok(Some(if least == most {
        least
    } else {
        align(pair, Objective::Missing, least..=most, None, monitor)?.cost
    }))
}

/// An embedding of all of the pattern but the fewest edges, if there is one.
pub fn nearest_embedding(pair: Pair<'_>, monitor: &Monitor) -> Result<Option<Correspondence>> {
    if !is_possible(pair, monitor)? {
        return Ok(None);
    }
    let mut mapping =
        Correspondence::new(pair, align(pair, Objective::Missing, 0..=i64::MAX, None, monitor)?.images);
    mapping.drop_bare_nodes(pair.pattern);
    Ok(Some(mapping))
}
