//! A filtered flag complex, of which only the graph is stored.
//!
//! Vertices are renumbered by falling degree, and edges by their place in the order of entry. A simplex is
//! named by its last edge and its other vertices, so no name grows with a power of the number of nodes, and
//! comparing names is comparing times of entry.

use hassedb_cliques::SimpleGraph;

use crate::Direction;
use crate::Filtration;
use crate::levels::{Levels, entry_order};

/// The place of its last edge, then its other vertices from the largest down, then zeros. A simplex of
/// dimension `dim` uses `dim` of the words, and only those of one dimension are ever compared.
pub(super) type Simplex<const WORDS: usize> = [u32; WORDS];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Arc {
    pub to: u32,
    pub place: u32,
}

pub(super) struct Complex {
    /// The graph's node for each vertex.
    pub nodes: Vec<u32>,
    /// The graph's edge at each place.
    pub order: Vec<u32>,
    /// The vertices of the edge at each place, the smaller first.
    pub ends: Vec<[u32; 2]>,
    starts: Vec<u32>,
    arcs: Vec<Arc>,
}

impl Complex {
    pub fn new(graph: &SimpleGraph, filtration: &Filtration) -> Self {
        let by_degree = Levels::from_counts(graph.degrees(), Direction::Falling);
        let nodes = entry_order(&by_degree.cells, &by_degree.scale);
        let (mut vertices, mut starts) = (vec![0; nodes.len()], Vec::with_capacity(nodes.len() + 1));
        starts.push(0);
        for (vertex, &node) in (0..).zip(&nodes) {
            vertices[node as usize] = vertex;
            starts.push(starts[vertex as usize] + graph.degrees()[node as usize]);
        }

        // Until the places are known, an arc holds its edge's number. Transposing sorts the rows.
        let mut unsorted = vec![Arc::default(); 2 * graph.edges().len()];
        let mut cursors = starts.clone();
        for (place, ends) in (0..).zip(graph.edges()) {
            let [a, b] = ends.map(|node| vertices[node as usize]);
            put(&mut unsorted, &mut cursors, a, Arc { to: b, place });
            put(&mut unsorted, &mut cursors, b, Arc { to: a, place });
        }
        let mut arcs = vec![Arc::default(); unsorted.len()];
        cursors.copy_from_slice(&starts);
        for (to, row) in (0..).zip(starts.windows(2)) {
            let row = &unsorted[row[0] as usize..row[1] as usize];
            row.iter().for_each(|arc| put(&mut arcs, &mut cursors, arc.to, Arc { to, place: arc.place }));
        }
        let mut complex = Self { nodes, order: Vec::new(), ends: Vec::new(), starts, arcs };
        complex.place_edges(filtration);
        complex
    }

    /// Within a level, a vertex's edges come together and those to hubs first, which leaves few links empty.
    fn place_edges(&mut self, filtration: &Filtration) {
        let mut listed = Vec::with_capacity(filtration.edges.len());
        for vertex in self.vertices().rev() {
            let row = self.row(vertex);
            let later = &row[row.partition_point(|arc| arc.to < vertex)..];
            listed.extend(later.iter().map(|arc| (arc.place, [vertex, arc.to])));
        }
        let levels: Vec<_> = listed.iter().map(|&(edge, _)| filtration.edges[edge as usize]).collect();
        (self.order, self.ends) =
            entry_order(&levels, filtration.scale()).iter().map(|&at| listed[at as usize]).unzip();

        let mut places = levels;
        (0..).zip(&self.order).for_each(|(place, &edge)| places[edge as usize] = place);
        self.arcs.iter_mut().for_each(|arc| arc.place = places[arc.place as usize]);
    }

    pub fn vertices(&self) -> std::ops::Range<u32> {
        0..self.nodes.len() as u32
    }

    /// The arcs from a vertex, in order of neighbour.
    #[inline]
    pub fn row(&self, vertex: u32) -> &[Arc] {
        &self.arcs[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    /// The vertices of a simplex, from the largest down.
    pub fn corners<const W: usize>(&self, simplex: &Simplex<W>, dim: usize) -> Vec<u32> {
        let mut corners = [&self.ends[simplex[0] as usize][..], &simplex[1..dim]].concat();
        corners.sort_unstable_by(|a, b| b.cmp(a));
        corners
    }

    /// The simplex on two or more mutually adjacent vertices, given from the largest down.
    pub fn simplex<const W: usize>(&self, corners: &[u32]) -> Simplex<W> {
        let pairs = (0..corners.len()).flat_map(|i| (0..i).map(move |j| (corners[j], corners[i])));
        let place = |(a, b)| self.row(a)[self.row(a).partition_point(|arc| arc.to < b)].place;
        let last = pairs.map(place).fold(0, u32::max);
        let mut simplex = [0; W];
        simplex[0] = last;
        let others = corners.iter().filter(|corner| !self.ends[last as usize].contains(corner));
        simplex[1..].iter_mut().zip(others).for_each(|(word, &corner)| *word = corner);
        simplex
    }

    /// Passes `visit` each cofacet of a simplex, in order of the vertex added, until that returns false.
    #[inline]
    pub fn cofacets<const W: usize>(
        &self,
        simplex: &Simplex<W>,
        dim: usize,
        mut visit: impl FnMut(Simplex<W>) -> bool,
    ) {
        let [a, b] = self.ends[simplex[0] as usize];
        // There are `dim + 1` corners, and `dim < W`. The largest has the shortest row, and leads.
        let mut corners = [0; W];
        corners[..dim - 1].copy_from_slice(&simplex[1..dim]);
        insert(&mut corners, dim - 1, b);
        insert(&mut corners, dim, a);
        let mut rows = corners.map(|corner| self.row(corner));

        'vertices: for lead in self.row(corners[0]) {
            let (mut last, mut corner) = (lead.place, 0);
            for (other, row) in rows.iter_mut().enumerate().take(dim + 1).skip(1) {
                *row = skip_to(row, lead.to);
                match row.first() {
                    None => return,
                    Some(arc) if arc.to != lead.to => continue 'vertices,
                    Some(arc) if arc.place > last => (last, corner) = (arc.place, other),
                    Some(_) => {}
                }
            }
            let mut cofacet = *simplex;
            if last < simplex[0] {
                insert(&mut cofacet[1..], dim - 1, lead.to);
            } else {
                cofacet[0] = last;
                (0..dim).for_each(|word| cofacet[word + 1] = corners[word + usize::from(word >= corner)]);
            }
            if !visit(cofacet) {
                return;
            }
        }
    }

    /// The first cofacet of a simplex, if the two are an apparent pair: the simplex is also its last facet.
    pub fn apparent_cofacet<const W: usize>(&self, simplex: &Simplex<W>, dim: usize) -> Option<Simplex<W>> {
        let mut first = None;
        self.cofacets(simplex, dim, |cofacet| {
            first = (cofacet[0] == simplex[0]).then_some(cofacet);
            first.is_none()
        });
        first.filter(|cofacet| last_facet(cofacet, dim + 1) == *simplex)
    }
}

/// The last facet to enter, of a simplex of dimension 2 or more.
#[inline]
pub(super) fn last_facet<const W: usize>(simplex: &Simplex<W>, dim: usize) -> Simplex<W> {
    let mut facet = *simplex;
    facet[dim - 1] = 0;
    facet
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

/// Adds a vertex to `length` that are sorted from the largest down.
#[inline]
fn insert(sorted: &mut [u32], length: usize, mut vertex: u32) {
    for slot in &mut sorted[..length] {
        (*slot, vertex) = (vertex.max(*slot), vertex.min(*slot));
    }
    sorted[length] = vertex;
}

#[inline]
fn put(arcs: &mut [Arc], cursors: &mut [u32], from: u32, arc: Arc) {
    arcs[cursors[from as usize] as usize] = arc;
    cursors[from as usize] += 1;
}
