//! A filtered flag complex, of which only the graph is stored.
//!
//! Vertices are renumbered, the best connected first, and edges by their place in the order of entry. A simplex is
//! named by its last edge and its other vertices, so no name grows with a power of the number of nodes, and
//! comparing names is comparing times of entry. A leaf is in no cycle, so its edge has a place and no more.

use hassedb_graph::{Csr, SimpleGraph};

use super::dense::Matrix;
use crate::Direction;
use crate::Filtration;
use crate::levels::{Levels, entry_order};

/// The place of its last edge, then its other vertices from the largest down, then zeros. A simplex of
/// dimension `dim` uses `dim` of the words, and only those of one dimension are ever compared.
pub(super) type Simplex<const WORDS: usize> = [u32; WORDS];

#[inline]
pub(super) fn edge_at<const W: usize>(place: u32) -> Simplex<W> {
    std::array::from_fn(|word| if word == 0 { place } else { 0 })
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Arc {
    pub to: u32,
    pub place: u32,
}

/// The apex of an edge whose link is empty.
pub(super) const NO_APEX: u32 = u32::MAX;

/// An edge's number in the graph, and its vertices.
type Edge = (u32, [u32; 2]);

pub(super) struct Complex {
    /// The graph's node for each vertex.
    pub nodes: Vec<u32>,
    /// The graph's edge at each place.
    pub order: Vec<u32>,
    /// The vertices of the edge at each place, the smaller first.
    pub ends: Vec<[u32; 2]>,
    /// For the edge at each place, the first vertex of its link, once the critical simplices are found.
    pub apexes: Vec<u32>,
    pub adjacency: Adjacency,
}

/// Where the places of the edges are looked up.
pub(super) enum Adjacency {
    /// The arcs from each vertex, in order of neighbour.
    Rows(Csr<Arc>),
    Matrix(Matrix),
}

impl Complex {
    /// The complex of a sparse graph, without its apexes.
    pub fn sparse(graph: &SimpleGraph, filtration: &Filtration) -> Self {
        let by_degree = Levels::from_counts(graph.degrees(), Direction::Falling);
        let mut nodes = entry_order(&by_degree.cells, &by_degree.scale);
        let mut vertices = by_degree.cells;
        (0..).zip(&nodes).for_each(|(vertex, &node)| vertices[node as usize] = vertex);
        nodes.truncate(nodes.partition_point(|&node| graph.degrees()[node as usize] > 1));

        // Inner edges fill the list from the front and those of leaves from the back.
        let mut listed = vec![(0, [0; 2]); graph.edges().len()];
        let mut inner = 0;
        let mut outer = listed.len();
        for (edge, ends) in (0..).zip(graph.edges()) {
            let [a, b] = ends.map(|node| vertices[node as usize]);
            (listed[inner], listed[outer - 1]) = ((edge, [a, b]), (edge, [a, b]));
            let is_inner = (a.max(b) as usize) < nodes.len();
            inner += usize::from(is_inner);
            outer -= usize::from(!is_inner);
        }
        let mut arcs = sorted_rows(nodes.len(), &listed[..inner]);
        let (order, ends) = place_edges(&mut arcs, listed, filtration);
        Self { nodes, apexes: vec![NO_APEX; order.len()], order, ends, adjacency: Adjacency::Rows(arcs) }
    }

    /// The place of the edge between two adjacent vertices.
    #[inline]
    fn place(&self, a: u32, b: u32) -> u32 {
        match &self.adjacency {
            Adjacency::Matrix(matrix) => matrix.place(a, b),
            Adjacency::Rows(arcs) => {
                let row = &arcs[a.max(b) as usize];
                row[row.partition_point(|arc| arc.to < a.min(b))].place
            }
        }
    }

    /// The vertices of a simplex.
    pub fn corners<const W: usize>(
        &self,
        simplex: &Simplex<W>,
        dim: usize,
    ) -> impl Iterator<Item = u32> + Clone {
        self.ends[simplex[0] as usize].into_iter().chain(simplex[1..dim].iter().copied())
    }

    /// Passes `visit` each facet of a simplex of dimension 2 or more.
    #[inline]
    pub fn facets<const W: usize>(
        &self,
        simplex: &Simplex<W>,
        dim: usize,
        mut visit: impl FnMut(Simplex<W>),
    ) {
        if dim == 2 {
            let [a, b] = self.ends[simplex[0] as usize].map(|end| self.place(end, simplex[1]));
            return [simplex[0], a, b].map(edge_at).into_iter().for_each(visit);
        }
        for omitted in 1..dim {
            let mut facet = *simplex;
            facet.copy_within(omitted + 1..dim, omitted);
            facet[dim - 1] = 0;
            visit(facet);
        }
        // Without an end of the last edge, another edge is the last.
        for end in self.ends[simplex[0] as usize] {
            let mut corners = *simplex;
            corners[0] = end;
            let corners = &mut corners[..dim];
            corners.sort_unstable_by(|a, b| b.cmp(a));
            let mut facet = [0; W];
            for (at, &a) in corners.iter().enumerate() {
                corners[..at].iter().for_each(|&b| facet[0] = facet[0].max(self.place(a, b)));
            }
            let ends = self.ends[facet[0] as usize];
            let others = corners.iter().filter(|corner| !ends.contains(corner));
            facet[1..].iter_mut().zip(others).for_each(|(word, &corner)| *word = corner);
            visit(facet);
        }
    }

    /// The first cofacet of a simplex, if the two are an apparent pair: the simplex is also its last facet.
    #[inline]
    pub fn apparent_cofacet<const W: usize>(&self, simplex: &Simplex<W>, dim: usize) -> Option<Simplex<W>> {
        let mut cofacet = *simplex;
        cofacet[dim] = self.apexes[simplex[0] as usize];
        if dim == 1 {
            return (cofacet[dim] != NO_APEX).then_some(cofacet);
        }
        // No vertex before the apex is in the link.
        let [a, b] = self.ends[simplex[0] as usize];
        let bound = simplex[dim - 1];
        if cofacet[dim] >= bound {
            return None;
        }
        let arcs = match &self.adjacency {
            Adjacency::Rows(arcs) => arcs,
            Adjacency::Matrix(matrix) => {
                let corners = self.corners(simplex, dim);
                cofacet[dim] = matrix.common_neighbor(corners, cofacet[dim]..bound, simplex[0])?;
                return Some(cofacet);
            }
        };
        let mut rows: [&[Arc]; W] = [&[]; W];
        let others = simplex[1..dim].iter().chain([&a]);
        rows.iter_mut().zip(others).for_each(|(row, &corner)| *row = &arcs[corner as usize]);

        let leads = skip_to(&arcs[b as usize], cofacet[dim]).iter().take_while(|arc| arc.to < bound);
        let mut vertices = leads.filter(|arc| arc.place < simplex[0]).map(|arc| arc.to);
        cofacet[dim] =
            vertices.find(|&vertex| rows[..dim].iter_mut().all(|row| reaches(row, vertex, simplex[0])))?;
        Some(cofacet)
    }
}

/// Moves along a row to `vertex`, and says whether an edge to it enters before the place `before`.
#[inline]
pub(super) fn reaches(row: &mut &[Arc], vertex: u32, before: u32) -> bool {
    *row = skip_to(row, vertex);
    row.first().is_some_and(|arc| arc.to == vertex && arc.place < before)
}

/// The part of a row from the arc to `vertex`, or from where that would be.
#[inline]
pub(super) fn skip_to(mut row: &[Arc], vertex: u32) -> &[Arc] {
    const STRIDE: usize = 16;
    if row.get(STRIDE).is_some_and(|arc| arc.to < vertex) {
        return &row[row.partition_point(|arc| arc.to < vertex)..];
    }
    while let [arc, rest @ ..] = row
        && arc.to < vertex
    {
        row = rest;
    }
    row
}

/// Each vertex's row, whose arcs hold edge numbers for places. Transposing sorts them.
fn sorted_rows(vertex_count: usize, edges: &[Edge]) -> Csr<Arc> {
    let arc = |from: u32, to, place| (from as usize, Arc { to, place });
    let arcs = edges.iter().flat_map(|&(place, [a, b])| [arc(a, b, place), arc(b, a, place)]);
    let unsorted = Csr::grouped(vertex_count, arcs);
    let rows = (0..).zip(unsorted.rows());
    let reversed = rows.flat_map(|(from, row)| row.iter().map(move |old| arc(old.to, from, old.place)));
    Csr::with_lengths(unsorted.rows().map(<[_]>::len), reversed)
}

/// Puts each arc's place where its edge number was, and gives the edge and the ends at each place.
/// Within a level, a vertex's edges come together and those to hubs first, which leaves few links empty.
fn place_edges(
    arcs: &mut Csr<Arc>,
    mut listed: Vec<Edge>,
    filtration: &Filtration,
) -> (Vec<u32>, Vec<[u32; 2]>) {
    let mut slots = listed.iter_mut();
    for vertex in (0..arcs.row_count() as u32).rev() {
        let later = skip_to(&arcs[vertex as usize], vertex);
        later.iter().zip(&mut slots).for_each(|(arc, slot)| *slot = (arc.place, [vertex, arc.to]));
    }
    let levels: Vec<_> = listed.iter().map(|&(edge, _)| filtration.edges[edge as usize]).collect();
    let (order, ends): (Vec<_>, _) =
        entry_order(&levels, filtration.scale()).iter().map(|&at| listed[at as usize]).unzip();

    let mut places = levels;
    (0..).zip(&order).for_each(|(place, &edge)| places[edge as usize] = place);
    arcs.items_mut().iter_mut().for_each(|arc| arc.place = places[arc.place as usize]);
    (order, ends)
}
