//! Persistence by the book: every simplex listed, and the whole boundary matrix reduced.

use std::collections::{BTreeMap, BTreeSet};

use hassedb_graph::SimpleGraph;

use crate::{Bar, Filtration};

pub type Simplex = Vec<u32>;

/// The dimension, birth and death of one class.
pub type Class = (usize, f64, f64);

/// Every clique of at most `max_size` nodes, smaller ones first.
pub fn cliques(graph: &SimpleGraph, max_size: usize) -> Vec<Simplex> {
    let mut cliques: Vec<_> = (0..graph.node_count() as u32).map(|node| vec![node]).collect();
    let mut next = 0;
    while let Some(clique) = cliques.get(next).filter(|clique| clique.len() < max_size).cloned() {
        let later = clique[clique.len() - 1] + 1..graph.node_count() as u32;
        let common =
            later.filter(|&node| clique.iter().all(|&other| graph.edge_between(other, node).is_some()));
        cliques.extend(common.map(|node| [&clique[..], &[node]].concat()));
        next += 1;
    }
    cliques
}

/// When a simplex enters, on a clock that always rises.
pub fn time(graph: &SimpleGraph, filtration: &Filtration, simplex: &[u32]) -> f64 {
    let edges = simplex.iter().flat_map(|&a| simplex.iter().filter_map(move |&b| graph.edge_between(a, b)));
    let values =
        edges.map(|edge| filtration.edge_value(edge as u32)).chain([filtration.node_value(simplex[0])]);
    values.map(|value| filtration.scale().direction.turn(value)).fold(f64::MIN, f64::max)
}

pub fn boundary(simplex: &[u32]) -> impl Iterator<Item = Simplex> {
    let omitted = 0..if simplex.len() > 1 { simplex.len() } else { 0 };
    omitted.map(|at| [&simplex[..at], &simplex[at + 1..]].concat())
}

/// The positions of the simplex that makes, and of the one that ends, each class of an ordered complex.
pub fn reduce(simplices: &[Simplex]) -> BTreeMap<usize, Option<usize>> {
    let positions: BTreeMap<_, _> = simplices.iter().zip(0..).collect();
    let (mut columns, mut pairs) = (BTreeMap::<usize, BTreeSet<usize>>::new(), BTreeMap::new());
    for (position, simplex) in simplices.iter().enumerate() {
        let mut column: BTreeSet<usize> = boundary(simplex).map(|facet| positions[&facet]).collect();
        while let Some(other) = column.last().and_then(|pivot| columns.get(pivot)) {
            column = &column ^ other;
        }
        match column.last().copied() {
            Some(pivot) => _ = (pairs.insert(pivot, Some(position)), columns.insert(pivot, column)),
            None => _ = pairs.insert(position, None),
        }
    }
    pairs
}

/// The cliques of at most `max_size` nodes, in order of entry.
pub fn complex(graph: &SimpleGraph, filtration: &Filtration, max_size: usize) -> Vec<Simplex> {
    let mut simplices = cliques(graph, max_size);
    simplices.sort_by(|a, b| time(graph, filtration, a).total_cmp(&time(graph, filtration, b)));
    simplices
}

/// The classes to `max_dim` of the complex of cliques of at most `max_size` nodes.
pub fn classes(graph: &SimpleGraph, filtration: &Filtration, max_size: usize, max_dim: usize) -> Vec<Class> {
    let simplices = complex(graph, filtration, max_size);
    let value = |at: usize| filtration.scale().direction.turn(time(graph, filtration, &simplices[at]));
    let class = |(birth, death): (usize, Option<usize>)| {
        (simplices[birth].len() - 1, value(birth), death.map_or(f64::INFINITY, value))
    };
    sorted(
        reduce(&simplices)
            .into_iter()
            .map(class)
            .filter(|&(dim, birth, death)| dim <= max_dim && birth != death),
    )
}

pub fn one_by_one(bars: &[Bar]) -> Vec<Class> {
    assert!(bars.windows(2).all(|two| Bar { count: two[1].count, ..two[0] } != two[1]));
    sorted(bars.iter().flat_map(|bar| (0..bar.count).map(|_| (bar.dim, bar.birth, bar.death))))
}

pub fn sorted<T: PartialOrd>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort_by(|a, b| a.partial_cmp(b).unwrap());
    items
}
