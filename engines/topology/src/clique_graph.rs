//! H0 and H1 of a clique graph, from its facets alone.
//!
//! The cliques around a facet form a complete graph. The k-th to arrive there brings k - 1 edges at its own
//! value: one, to the first, goes to the union-find, and the other k - 2 close cycles. So the cost is
//! near-linear in the cliques, however many edges join them.

use hassedb_cliques::{Cliques, Lift};
use hassedb_graph::{Interrupted, Monitor, Pulse};

use crate::diagram::{NEVER, PairCounts};
use crate::elder_rule::ElderForest;
use crate::levels::{Ranked, entry_order, sorted_cells};
use crate::{Diagram, Filtration, Levels};

/// The levels of the cliques of a size from 2 up: each enters with the last of its edges.
pub fn clique_levels(lift: &Lift, size: usize, filtration: &Filtration) -> Levels {
    let mut cells = filtration.edges.clone();
    for size in 3..=size {
        let latest = |facets: &[u32]| facets.iter().fold(0, |level, &facet| cells[facet as usize].max(level));
        cells = lift.cliques(size).iter().map(latest).collect();
        if cells.is_empty() {
            break;
        }
    }
    Levels { scale: filtration.scale().clone(), cells }
}

/// H0 and H1 of the clique graph whose nodes have these levels. An edge enters with its later end.
pub fn clique_graph_diagram(
    cliques: Cliques<'_>,
    levels: &Levels,
    monitor: &Monitor,
) -> Result<Diagram, Interrupted> {
    let (mut parts, mut cycles) = (PairCounts::default(), PairCounts::default());
    let level = |clique: u32| levels.cells[clique as usize];
    let components = sweep(
        (cliques.facet_count(), |clique| cliques.facets(clique)),
        (&levels.cells, entry_order(&levels.cells, &levels.scale)),
        monitor,
        |ended, clique| parts.add(level(ended), level(clique), 1),
        |clique, closed| cycles.add(level(clique), NEVER, closed),
    )?;
    components.roots().for_each(|clique| parts.add(level(clique), NEVER, 1));
    Ok(PairCounts::diagram(&mut [parts, cycles], &levels.scale))
}

/// Which clique made and ended each class of a clique graph, those of length zero included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CliquePairing {
    /// For each clique, the one whose arrival ended the component that it made, if that ends.
    pub deaths: Vec<Option<u32>>,
    /// For each clique, the number of cycles that its arrival closed.
    pub cycles: Vec<u64>,
}

impl CliquePairing {
    /// Pairs the cliques, which enter in rising order of their values.
    pub fn new(cliques: Cliques<'_>, values: &[f32], monitor: &Monitor) -> Result<Self, Interrupted> {
        Self::of_ranks(cliques.facet_count(), |clique| cliques.facets(clique), &f32::ranks(values), monitor)
    }

    pub(crate) fn of_ranks<'f>(
        facet_count: usize,
        facets: impl Fn(u32) -> &'f [u32],
        ranks: &[u32],
        monitor: &Monitor,
    ) -> Result<Self, Interrupted> {
        let (mut deaths, mut cycles) = (vec![None; ranks.len()], vec![0; ranks.len()]);
        sweep(
            (facet_count, facets),
            (ranks, sorted_cells(ranks)),
            monitor,
            |ended, clique| deaths[ended as usize] = Some(clique),
            |clique, closed| cycles[clique as usize] = closed,
        )?;
        Ok(Self { deaths, cycles })
    }
}

/// Lets the cliques arrive in an order that agrees with their levels. `end` is told the root of each component
/// that ends and the clique that ends it; `close`, each clique and how many cycles it closes.
fn sweep<'a, 'f>(
    (facet_count, facets): (usize, impl Fn(u32) -> &'f [u32]),
    (levels, order): (&'a [u32], Vec<u32>),
    monitor: &Monitor,
    mut end: impl FnMut(u32, u32),
    mut close: impl FnMut(u32, u64),
) -> Result<ElderForest<'a>, Interrupted> {
    let mut components = ElderForest::new(levels);
    let mut pulse = Pulse::new(monitor);
    // For each facet, the root that its cliques last had, and how many have arrived.
    let mut arrivals = vec![(0, 0_u32); facet_count];
    for clique in order {
        pulse.step(4)?;
        let (mut own, mut closed) = (clique, 0);
        for &facet in facets(clique) {
            let (root, earlier) = &mut arrivals[facet as usize];
            let other = components.root(if *earlier == 0 { own } else { *root });
            closed += u64::from(*earlier);
            if other != own {
                let younger;
                [own, younger] = components.join_roots(own, other);
                end(younger, clique);
                closed -= 1;
            }
            *root = own;
            *earlier += 1;
        }
        close(clique, closed);
    }
    Ok(components)
}
