//! The topological polar surface area (Ertl, Rohde and Selzer, *J. Med. Chem.* 43:3714, 2000).

use super::Site;
use crate::Order::{Aromatic, Double, Single, Triple};
use crate::element::numbers::{H, N, O};

pub(super) fn area<'a>(sites: impl Iterator<Item = Site<'a>>) -> f64 {
    let polar = sites.filter(|site| matches!(site.number(), N | O));
    f64::from(polar.map(contribution).sum::<i32>()) / 100.0
}

/// In hundredths of a square ångström. An atom that the paper does not list gets RDKit's estimate.
fn contribution(site: Site<'_>) -> i32 {
    let is_heavy = |other: &Site<'_>| other.number() != H;
    let (hydrogens, neighbors) = (site.all_hydrogens(), site.neighbors().filter(is_heavy).count() as i32);
    let bonds = [Single, Double, Triple, Aromatic].map(|order| site.across(order).filter(is_heavy).count());
    let estimate = if site.number() == N { 3050 - 820 * neighbors } else { 2850 - 860 * neighbors };
    let estimate = (estimate + 150 * hydrogens).max(0);
    if bonds.iter().sum::<usize>() != neighbors as usize {
        return estimate;
    }

    let is_neighbor = |far: Site<'_>| site.across(Single).any(|near| near.position == far.position);
    let is_in_triangle = || {
        let closes = |near: Site<'_>| near.substituents().chain(near.across(Double)).any(is_neighbor);
        site.across(Single).any(closes)
    };
    match (site.number(), site.charge, hydrogens, bonds) {
        (N, 0, 0, [3, 0, 0, 0]) if is_in_triangle() => 301,
        (N, 0, 0, [3, 0, 0, 0]) => 324,
        (N, 0, 0, [1, 1, 0, 0]) => 1236,
        (N, 0, 0, [0, 0, 1, 0]) => 2379,
        (N, 0, 0, [1, 2, 0, 0]) => 1168,
        (N, 0, 0, [0, 1, 1, 0]) => 1360,
        (N, 0, 1, [2, 0, 0, 0]) if is_in_triangle() => 2194,
        (N, 0, 1, [2, 0, 0, 0]) => 1203,
        (N, 0, 1, [0, 1, 0, 0]) => 2385,
        (N, 0, 2, [1, 0, 0, 0]) => 2602,
        (N, 1, 0, [4, 0, 0, 0]) => 0,
        (N, 1, 0, [2, 1, 0, 0]) => 301,
        (N, 1, 0, [1, 0, 1, 0]) => 436,
        (N, 1, 1, [3, 0, 0, 0]) => 444,
        (N, 1, 1, [1, 1, 0, 0]) => 1397,
        (N, 1, 2, [2, 0, 0, 0]) => 1661,
        (N, 1, 2, [0, 1, 0, 0]) => 2559,
        (N, 1, 3, [1, 0, 0, 0]) => 2764,
        (N, 0, 0, [0, 0, 0, 2]) => 1289,
        (N, 0, 0, [0, 0, 0, 3]) => 441,
        (N, 0, 0, [1, 0, 0, 2]) => 493,
        (N, 0, 0, [0, 1, 0, 2]) => 839,
        (N, 0, 1, [0, 0, 0, 2]) => 1579,
        (N, 1, 0, [0, 0, 0, 3]) => 410,
        (N, 1, 0, [1, 0, 0, 2]) => 388,
        (N, 1, 1, [0, 0, 0, 2]) => 1414,
        (O, 0, 0, [2, 0, 0, 0]) if is_in_triangle() => 1253,
        (O, 0, 0, [2, 0, 0, 0]) => 923,
        (O, 0, 0, [0, 1, 0, 0]) => 1707,
        (O, 0, 1, [1, 0, 0, 0]) => 2023,
        (O, -1, 0, [1, 0, 0, 0]) => 2306,
        (O, 0, 0, [0, 0, 0, 2]) => 1314,
        _ => estimate,
    }
}
