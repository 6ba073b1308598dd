//! Finds the simplices that are in no apparent pair, without writing down the rest.
//!
//! The *link* of an edge is the graph, as it stands when the edge enters, on the common neighbours of its
//! ends. The simplices that enter with the edge are the cliques of its link. A clique is paired upwards if a
//! smaller vertex extends it, and downwards if its smallest vertex is the first that extends the rest. What
//! is left is rare, since small vertices are hubs: where the first vertex of a link is adjacent to all the
//! others, nothing is, and the search stops as an edge collapse would.

use std::ops::Range;

use hassedb_cliques::{Budget, Pulse, Result};

use super::complex::{Complex, Simplex, reaches, skip_to};

const ABSENT: u32 = u32::MAX;

/// The critical simplices of each dimension from 1 to `max_dim + 1`, those with one last edge in order.
/// Edges that join two components are among them.
pub(super) fn critical_simplices<const W: usize>(
    complex: &Complex,
    max_dim: usize,
    budget: Budget,
    pulse: &mut Pulse<'_>,
) -> Result<Vec<Vec<Simplex<W>>>> {
    if max_dim == 0 {
        return Ok(Vec::new());
    }
    let mut search =
        Search { complex, critical: vec![Vec::new(); max_dim + 1], links: Vec::new(), budget, pulse };
    // The place of the edge from the current vertex to each other.
    let mut places = vec![ABSENT; complex.nodes.len()];
    for vertex in complex.vertices() {
        let row = complex.row(vertex);
        search.make_room(row.len());
        row.iter().for_each(|arc| places[arc.to as usize] = arc.place);
        // Each edge is seen from its end of higher degree, so the row that is scanned is the shorter.
        for edge in skip_to(row, vertex) {
            let others = complex.row(edge.to);
            search.pulse.step(others.len())?;
            let mut size = 0;
            for arc in others {
                search.links[size] = arc.to;
                size += usize::from(arc.place.max(places[arc.to as usize]) < edge.place);
            }
            let mut simplex = [0; W];
            simplex[0] = edge.place;
            search.visit(simplex, 1, 0..size)?;
        }
        row.iter().for_each(|arc| places[arc.to as usize] = ABSENT);
    }
    Ok(search.critical)
}

struct Search<'a, 'm, const W: usize> {
    complex: &'a Complex,
    critical: Vec<Vec<Simplex<W>>>,
    /// A stack of sorted lists of vertices.
    links: Vec<u32>,
    budget: Budget,
    pulse: &'a mut Pulse<'m>,
}

impl<const W: usize> Search<'_, '_, W> {
    fn make_room(&mut self, length: usize) {
        if self.links.len() < length {
            self.links.resize(length, 0);
        }
    }

    /// Looks at a simplex that is not paired downwards, given the smaller vertices of the link that extend it.
    #[inline]
    fn visit(&mut self, simplex: Simplex<W>, dim: usize, link: Range<usize>) -> Result<()> {
        match link.len() {
            0 => {
                self.critical[dim - 1].push(simplex);
                let count = self.critical[dim - 1].len() as f64;
                if dim < 3 {
                    Ok(())
                } else {
                    self.budget.admit(count, || format!("unpaired cliques of {} nodes so far", dim + 1))
                }
            }
            1 => Ok(()),
            _ => self.extend(simplex, dim, link),
        }
    }

    fn extend(&mut self, mut simplex: Simplex<W>, dim: usize, link: Range<usize>) -> Result<()> {
        let (is_last, first) = (dim + 1 == self.critical.len(), self.links[link.start]);
        self.make_room(link.end + link.len());
        // Until a vertex that the first does not reach, the link is a cone.
        let (mut apex, mut in_cone) = (self.complex.row(first), true);
        for at in link.start + 1..link.end {
            simplex[dim] = self.links[at];
            let is_reached = reaches(&mut apex, simplex[dim], simplex[0]);
            in_cone &= is_reached;
            if in_cone || is_reached && is_last {
                continue;
            }
            self.pulse.step(at - link.start)?;
            self.links[link.end] = first;
            let (mut row, mut end) = (self.complex.row(simplex[dim]), link.end + usize::from(is_reached));
            for smaller in link.start + 1..at {
                if reaches(&mut row, self.links[smaller], simplex[0]) {
                    self.links[end] = self.links[smaller];
                    end += 1;
                    if is_last {
                        break;
                    }
                }
            }
            self.visit(simplex, dim + 1, link.end..end)?;
        }
        Ok(())
    }
}
