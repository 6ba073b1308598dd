//! Finds the simplices that are in no apparent pair, without writing down the rest.
//!
//! The *link* of an edge is the graph, as it stands when the edge enters, on the common neighbours of its
//! ends. The simplices that enter with the edge are the cliques of its link. A clique is paired upwards if a
//! smaller vertex extends it, and downwards if its smallest vertex is the first that extends the rest. What
//! is left is rare, since small vertices are hubs: where the first vertex of a link is adjacent to all the
//! others, nothing is, and the search stops as an edge collapse would.

use std::ops::Range;

use hassedb_cliques::{Budget, Result};
use hassedb_graph::{Csr, Pulse};

use super::complex::{Arc, NO_APEX, Simplex, edge_at, reaches, skip_to};

const ABSENT: u32 = u32::MAX;

/// The critical simplices of each dimension from 2 to `max_dim + 1`, those with one last edge in order.
/// It also sets the apexes, which tell the critical edges.
pub(super) fn critical_simplices<const W: usize>(
    arcs: &Csr<Arc>,
    apexes: &mut [u32],
    max_dim: usize,
    budget: Budget,
    pulse: &mut Pulse<'_>,
) -> Result<Vec<Vec<Simplex<W>>>> {
    if max_dim == 0 {
        return Ok(Vec::new());
    }
    let mut search =
        LinkSearch { arcs, critical: vec![Vec::new(); max_dim], links: Vec::new(), budget, pulse };
    // The place of the edge from the current vertex to each other.
    let mut places = vec![ABSENT; arcs.row_count()];
    for (vertex, row) in (0..).zip(arcs.rows()) {
        search.make_room(row.len());
        row.iter().for_each(|arc| places[arc.to as usize] = arc.place);
        // Each edge is seen from its end of higher degree, so the row that is scanned is the shorter.
        for edge in skip_to(row, vertex) {
            let others = &arcs[edge.to as usize];
            search.pulse.step(others.len())?;
            let mut size = 0;
            for arc in others {
                search.links[size] = arc.to;
                size += usize::from(arc.place.max(places[arc.to as usize]) < edge.place);
            }
            apexes[edge.place as usize] = if size == 0 { NO_APEX } else { search.links[0] };
            if size > 1 {
                search.extend(edge_at(edge.place), 1, 0..size)?;
            }
        }
        row.iter().for_each(|arc| places[arc.to as usize] = ABSENT);
    }
    Ok(search.critical)
}

struct LinkSearch<'a, 'm, const W: usize> {
    arcs: &'a Csr<Arc>,
    critical: Vec<Vec<Simplex<W>>>,
    /// A stack of sorted lists of vertices.
    links: Vec<u32>,
    budget: Budget,
    pulse: &'a mut Pulse<'m>,
}

impl<const W: usize> LinkSearch<'_, '_, W> {
    fn make_room(&mut self, length: usize) {
        if self.links.len() < length {
            self.links.resize(length, 0);
        }
    }

    /// The budget has admitted the cliques of every dimension but the last, so they are counted here too.
    fn keep(&mut self, simplex: Simplex<W>, dim: usize) -> Result<()> {
        self.critical[dim - 2].push(simplex);
        let count = self.critical[dim - 2].len() as f64;
        self.budget.admit(count, || format!("unpaired cliques of {} nodes so far", dim + 1))
    }

    /// Looks among the cofaces of a simplex, given the two or more smaller vertices of the link that extend it.
    fn extend(&mut self, mut simplex: Simplex<W>, dim: usize, link: Range<usize>) -> Result<()> {
        let is_last = dim == self.critical.len();
        let first = self.links[link.start];
        self.make_room(link.end + link.len());
        // Until a vertex that the first does not reach, the link is a cone.
        let mut apex = &self.arcs[first as usize];
        let mut in_cone = true;
        for at in link.start + 1..link.end {
            simplex[dim] = self.links[at];
            let is_reached = reaches(&mut apex, simplex[dim], simplex[0]);
            in_cone &= is_reached;
            if in_cone || is_reached && is_last {
                continue;
            }
            self.pulse.step(at - link.start)?;
            self.links[link.end] = first;
            let mut row = &self.arcs[simplex[dim] as usize];
            let mut end = link.end + usize::from(is_reached);
            for smaller in link.start + 1..at {
                if reaches(&mut row, self.links[smaller], simplex[0]) {
                    self.links[end] = self.links[smaller];
                    end += 1;
                    if is_last {
                        break;
                    }
                }
            }
            match end - link.end {
                0 => self.keep(simplex, dim + 1)?,
                1 => {}
                _ => self.extend(simplex, dim + 1, link.end..end)?,
            }
        }
        Ok(())
    }
}
