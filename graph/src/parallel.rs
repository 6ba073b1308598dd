//! Decides which listings of one edge are parallel edges, and which only repeat it.

use std::cmp::Ordering;

use crate::edge_list::EdgeList;
use crate::{Column, Columns, Property};

/// What becomes of edges that have the same ends and the same label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Parallel {
    /// Those with no property are merged. Those with properties are kept, but an undirected edge that is listed
    /// once from each end with equal values is one edge.
    #[default]
    Auto,
    /// All are kept.
    Keep,
    /// All are merged, and each property keeps its first value.
    Merge,
}

/// What became of edges that had the same ends and label as an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repeats {
    /// Those that were kept as parallel edges.
    pub kept: u64,
    /// Those that were merged with an earlier one.
    pub merged: u64,
    /// Property values that merging dropped, because the earlier edge had another value.
    pub conflicts: u64,
}

impl std::ops::AddAssign for Repeats {
    fn add_assign(&mut self, other: Self) {
        self.kept += other.kept;
        self.merged += other.merged;
        self.conflicts += other.conflicts;
    }
}

/// Applies a rule to edges that have properties. Returns the listings that remain, in the order of their edges'
/// ids, and puts the columns in that order too.
pub(crate) fn resolve(
    edges: &EdgeList,
    nodes: usize,
    columns: &mut Columns,
    rule: Parallel,
    repeats: &mut Repeats,
) -> Vec<u32> {
    let order = edges.sorted_listings(nodes);
    let groups = || order.chunk_by(|&a, &b| edges.edge(a) == edges.edge(b));
    let mut remaining = Vec::with_capacity(order.len());
    for group in groups() {
        match rule {
            Parallel::Auto if group.len() > 1 => remaining.extend(distinct_listings(group, edges, columns)),
            Parallel::Merge => remaining.push(group[0]),
            _ => remaining.extend_from_slice(group),
        }
    }
    for column in columns.values_mut() {
        *column = if rule == Parallel::Merge {
            groups().map(|group| first_value(column, group, &mut repeats.conflicts)).collect()
        } else {
            column.select(remaining.iter().map(|&listing| listing as usize))
        };
    }
    remaining
}

fn first_value(column: &Column, listings: &[u32], conflicts: &mut u64) -> Property {
    let mut values = listings.iter().map(|&at| column.get(at as usize)).filter(|value| !value.is_null());
    let first = values.next().unwrap_or_default();
    *conflicts += values.filter(|value| value.order(&first).is_ne()).count() as u64;
    first
}

/// Those of one edge's listings that [`Parallel::Auto`] keeps, in order of addition.
fn distinct_listings(listings: &[u32], edges: &EdgeList, columns: &Columns) -> Vec<u32> {
    let values = |listing: u32| columns.values().map(move |column| column.get(listing as usize));
    let compare = |a: u32, b: u32| {
        let mut orders = values(a).zip(values(b)).map(|(a, b)| a.order(&b));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    let mut sorted = listings.to_vec();
    sorted.sort_by(|&a, &b| compare(a, b));

    let mut kept = Vec::new();
    for equals in sorted.chunk_by(|&a, &b| compare(a, b).is_eq()) {
        let is_bare = values(equals[0]).all(|value| value.is_null());
        let is_mirrored = matches!(*equals, [a, b] if edges.is_reversed(a) != edges.is_reversed(b));
        kept.extend_from_slice(if is_bare || is_mirrored { &equals[..1] } else { equals });
    }
    kept.sort_unstable();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{GraphBuilder, NodeId};

    /// The amounts on the edges that remain of some listings between two nodes, where 0 stands for no amount.
    fn amounts(directed: bool, rule: Parallel, listings: &[(u32, u32, i64)]) -> (Vec<i64>, Repeats) {
        let mut builder = GraphBuilder::new(directed);
        builder.set_parallel(rule);
        builder.add_node("");
        builder.add_node("");
        for &(source, target, amount) in listings {
            let edge = builder.add_edge(NodeId(source), NodeId(target), "");
            builder.set_edge_property(edge, "amount", Some(amount).filter(|&amount| amount != 0));
        }
        let (graph, repeats) = builder.build_counting().unwrap();
        let column = graph.edge_properties.get("amount").cloned().unwrap_or_default();
        let amount = |edge| if let Property::Int(amount) = column.get(edge) { amount } else { 0 };
        ((0..graph.edge_count()).map(amount).collect(), repeats)
    }

    #[test]
    fn each_rule_keeps_what_it_says() {
        let repeats = |kept, merged, conflicts| Repeats { kept, merged, conflicts };
        let payments = [(0, 1, 10), (0, 1, 10), (0, 1, 20), (1, 0, 5)];
        assert_eq!(amounts(true, Parallel::Auto, &payments), (vec![10, 10, 20, 5], repeats(2, 0, 0)));
        assert_eq!(amounts(false, Parallel::Auto, &payments), (vec![10, 10, 20, 5], repeats(3, 0, 0)));
        assert_eq!(amounts(true, Parallel::Merge, &payments), (vec![10, 5], repeats(0, 2, 1)));

        let mirrored = [(0, 1, 7), (1, 0, 3), (1, 0, 7), (0, 1, 0), (1, 0, 0), (0, 1, 0)];
        assert_eq!(amounts(false, Parallel::Auto, &mirrored), (vec![7, 3, 0], repeats(2, 3, 0)));
        assert_eq!(amounts(false, Parallel::Keep, &mirrored).0, [7, 3, 7, 0, 0, 0]);
        assert_eq!(amounts(false, Parallel::Auto, &[(0, 1, 7), (1, 0, 7), (0, 1, 7)]).0, [7, 7, 7]);

        let bare = [(0, 1, 0), (1, 0, 0), (1, 1, 0), (1, 1, 0)].repeat(20);
        assert_eq!(amounts(false, Parallel::Auto, &bare), (vec![0, 0], repeats(0, 78, 0)));
        assert_eq!(amounts(false, Parallel::Keep, &bare), (vec![0; 80], repeats(78, 0, 0)));
    }
}
