//! H0 and H1 of a clique graph, from its facets alone.
//!
//! The cliques around a facet form a complete graph. The k-th to arrive there brings k - 1 edges at its own
//! value: one, to the first, goes to the union-find, and the other k - 2 close cycles. So the cost is
//! near-linear in the cliques, however many edges join them.

use hassedb_cliques::{Cliques, Lift, Pulse};
use hassedb_graph::{Interrupted, Monitor};

use crate::diagram::{NEVER, Tally};
use crate::levels::entry_order;
use crate::union_find::Components;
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
    let (mut components, mut pulse) = (Components::new(&levels.cells), Pulse::new(monitor));
    let (mut parts, mut cycles) = (Tally::default(), Tally::default());
    // For each facet, the first clique to arrive and how many have.
    let mut arrivals = vec![(0, 0_u32); cliques.facet_count()];
    for clique in entry_order(&levels.cells, &levels.scale) {
        pulse.step(4)?;
        let (level, mut closed) = (levels.cells[clique as usize], 0);
        for &facet in cliques.facets(clique) {
            let (first, earlier) = &mut arrivals[facet as usize];
            closed += u64::from(*earlier);
            if *earlier == 0 {
                *first = clique;
            } else if let Some(ended) = components.join(*first, clique) {
                parts.add(levels.cells[ended as usize], level, 1);
                closed -= 1;
            }
            *earlier += 1;
        }
        cycles.add(level, NEVER, closed);
    }
    components.leaders().for_each(|clique| parts.add(levels.cells[clique as usize], NEVER, 1));
    Ok(Tally::diagram(&mut [parts, cycles], &levels.scale))
}
