//! Finds the simplices that are in no apparent pair, without writing down the rest.
//!
//! The *link* of an edge is the graph, as it stands when the edge enters, on the common neighbours of its
//! ends. The simplices that enter with the edge are the cliques of its link. A clique is paired upwards if a
//! smaller vertex extends it, and downwards if its smallest vertex is the first that extends the rest. What
//! is left is rare, since small vertices are hubs.

use hassedb_cliques::Pulse;
use hassedb_graph::Interrupted;

use super::complex::{Complex, Simplex, skip_to};

const ABSENT: u32 = u32::MAX;

/// The critical simplices of each dimension from 1 to `max_dim`, in no order. Edges that join two components
/// are among them.
pub(super) fn critical_simplices<const W: usize>(
    complex: &Complex,
    max_dim: usize,
    pulse: &mut Pulse<'_>,
) -> Result<Vec<Vec<Simplex<W>>>, Interrupted> {
    let mut search = Search { complex, critical: vec![Vec::new(); max_dim], links: Vec::new(), pulse };
    // The place of the edge from the current vertex to each other.
    let mut places = vec![ABSENT; complex.nodes.len()];
    for vertex in complex.vertices() {
        let row = complex.row(vertex);
        row.iter().for_each(|arc| places[arc.to as usize] = arc.place);
        // Each edge is seen from its end of higher degree, so the row that is scanned is the shorter.
        for edge in skip_to(row, vertex) {
            let others = complex.row(edge.to);
            search.pulse.step(others.len())?;
            search.links.resize(search.links.len().max(others.len()), 0);
            let mut size = 0;
            for arc in others {
                search.links[size] = arc.to;
                size += usize::from(arc.place.max(places[arc.to as usize]) < edge.place);
            }
            let mut simplex = [0; W];
            simplex[0] = edge.place;
            match size {
                0 => search.critical[0].push(simplex),
                2.. if max_dim > 1 => search.extend(simplex, 1, 0..size)?,
                _ => {}
            }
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
    pulse: &'a mut Pulse<'m>,
}

impl<const W: usize> Search<'_, '_, W> {
    /// Looks among the cofaces of a simplex, given the smaller vertices of the link that extend it.
    fn extend(
        &mut self,
        mut simplex: Simplex<W>,
        dim: usize,
        link: std::ops::Range<usize>,
    ) -> Result<(), Interrupted> {
        let is_top = dim + 1 == self.critical.len();
        self.pulse.step(link.len())?;
        self.links.resize(self.links.len().max(link.end + link.len()), 0);
        for at in link.start + 1..link.end {
            simplex[dim] = self.links[at];
            let (mut row, mut end) = (self.complex.row(simplex[dim]), link.end);
            for smaller in link.start..at {
                let vertex = self.links[smaller];
                row = skip_to(row, vertex);
                if row.first().is_some_and(|arc| arc.to == vertex && arc.place < simplex[0]) {
                    self.links[end] = vertex;
                    end += 1;
                    if is_top {
                        break;
                    }
                }
            }
            match end - link.end {
                0 => self.critical[dim].push(simplex),
                1 => {}
                _ => self.extend(simplex, dim + 1, link.end..end)?,
            }
        }
        Ok(())
    }
}
