//! The flag complex of a dense graph, such as that of a point cloud, on a matrix and on bitsets.
//!
//! The critical simplices are those of [`super::critical`]. Here the edges are swept in order of entry, with the
//! graph so far held as bitsets, so that a link is the intersection of two rows. The simplices of the highest
//! dimension can only end classes, so they are looked for only while a class is alive.

use hassedb_cliques::{Result, bits};
use hassedb_graph::{Monitor, Pulse, Reservation, SimpleGraph};

use super::annotations::Annotations;
use super::complex::{Adjacency, Complex, NO_APEX, Simplex, edge_at};
use crate::Filtration;
use crate::levels::entry_order;

const MIN_MEAN_DEGREE: u64 = 32;
/// The most cells of the matrix for each edge.
const MAX_CELLS: u64 = 32;
/// An edge's number, its ends and its apex.
const BYTES_PER_EDGE: usize = 16;
/// Places are signed in the matrix, since every processor compares those several at a time.
const ABSENT: i32 = i32::MAX;
/// The cells of a row that are compared at once.
const LANES: usize = 16;

pub(super) fn is_dense(graph: &SimpleGraph) -> bool {
    let (nodes, edges) = (graph.node_count() as u64, graph.edges().len() as u64);
    2 * edges > MIN_MEAN_DEGREE * nodes && nodes * nodes <= MAX_CELLS * edges
}

/// The place of the edge between each two vertices.
pub(super) struct Matrix {
    /// The length of a row, a multiple of [`LANES`].
    stride: usize,
    places: Vec<i32>,
    _memory: Reservation,
}

impl Matrix {
    #[inline]
    pub fn place(&self, a: u32, b: u32) -> u32 {
        self.places[a as usize * self.stride + b as usize] as u32
    }

    /// The first of some vertices whose edges to all the corners enter before a place.
    pub fn common_neighbor(
        &self,
        corners: impl Iterator<Item = u32> + Clone,
        among: std::ops::Range<u32>,
        before: u32,
    ) -> Option<u32> {
        for start in (among.start as usize / LANES * LANES..among.end as usize).step_by(LANES) {
            let mut latest = [0; LANES];
            for corner in corners.clone() {
                let places = &self.places[corner as usize * self.stride + start..][..LANES];
                latest.iter_mut().zip(places).for_each(|(latest, &place)| *latest = place.max(*latest));
            }
            if let Some(lane) = latest.iter().position(|&place| place < before as i32) {
                return Some((start + lane) as u32).filter(|&vertex| vertex < among.end);
            }
        }
        None
    }
}

/// The complex of a dense graph, with its apexes. It ends where it becomes a cone, since no class outlives that.
pub(super) fn complex(graph: &SimpleGraph, filtration: &Filtration, monitor: &Monitor) -> Result<Complex> {
    let count = graph.node_count();
    let stride = count.next_multiple_of(LANES);
    let memory = monitor.reserve(count * stride * size_of::<i32>() + graph.edges().len() * BYTES_PER_EDGE)?;
    let (nodes, cone_level) = by_centrality(graph, filtration);
    let mut vertices = vec![0; count];
    (0..).zip(&nodes).for_each(|(vertex, &node)| vertices[node as usize] = vertex);

    let level = |edge: &u32| filtration.edges[*edge as usize];
    let mut order = entry_order(&filtration.edges, filtration.scale());
    order.truncate(order.partition_point(|edge| level(edge) <= cone_level));
    let ends_of = |edge: &u32| {
        let [a, b] = graph.edges()[*edge as usize].map(|node| vertices[node as usize]);
        [a.min(b), a.max(b)]
    };
    monitor.check()?;
    // Within a level, a vertex's edges come together and those to central vertices first, so few links are empty.
    for tied in order.chunk_by_mut(|a, b| level(a) == level(b)).filter(|tied| tied.len() > 1) {
        tied.sort_by_cached_key(|edge| {
            let [a, b] = ends_of(edge);
            u64::from(b) << 32 | u64::from(a)
        });
        monitor.check()?;
    }
    let ends: Vec<_> = order.iter().map(ends_of).collect();

    let mut places = vec![ABSENT; count * stride];
    for (place, &[a, b]) in (0..).zip(&ends) {
        places[a as usize * stride + b as usize] = place;
        places[b as usize * stride + a as usize] = place;
    }
    let apexes = apexes(count, &ends, &mut Pulse::new(monitor))?;
    let adjacency = Adjacency::Matrix(Matrix { stride, places, _memory: memory });
    Ok(Complex { nodes, order, ends, apexes, adjacency })
}

/// The nodes, those whose edges enter soonest first; and the first level at which one is adjacent to all others.
///
/// This order varies smoothly over a point cloud, so a link seldom has two vertices with no smaller neighbour.
fn by_centrality(graph: &SimpleGraph, filtration: &Filtration) -> (Vec<u32>, u32) {
    let count = graph.node_count();
    let level_count = filtration.scale().values.len() as u64;
    let (mut lead, mut last) = (vec![0; count], vec![0; count]);
    for (ends, &level) in graph.edges().iter().zip(&filtration.edges) {
        for &end in ends {
            lead[end as usize] += level_count - u64::from(level);
            last[end as usize] = level.max(last[end as usize]);
        }
    }
    let mut nodes: Vec<_> = (0..count as u32).collect();
    nodes.sort_by_key(|&node| std::cmp::Reverse(lead[node as usize]));
    let universal = last.iter().zip(graph.degrees()).filter(|&(_, &degree)| degree as usize + 1 == count);
    (nodes, universal.fold(u32::MAX, |cone, (&level, _)| cone.min(level)))
}

/// The neighbours of each vertex among the edges that have entered.
struct Neighbors {
    width: usize,
    words: Vec<u64>,
}

impl Neighbors {
    fn new(vertex_count: usize) -> Self {
        let width = vertex_count.div_ceil(64);
        Self { width, words: vec![0; width * vertex_count] }
    }

    #[inline]
    fn of(&self, vertex: usize) -> &[u64] {
        &self.words[vertex * self.width..][..self.width]
    }

    #[inline]
    fn join(&mut self, ends: [u32; 2]) {
        let [a, b] = ends.map(|end| end as usize);
        bits::insert(&mut self.words[a * self.width..], b);
        bits::insert(&mut self.words[b * self.width..], a);
    }
}

/// The first item of a set that is given word by word.
#[inline]
fn first(words: impl Iterator<Item = u64>) -> Option<usize> {
    words.enumerate().find_map(|(index, word)| bits::in_word(index, word).next())
}

fn apexes(vertex_count: usize, ends: &[[u32; 2]], pulse: &mut Pulse<'_>) -> Result<Vec<u32>> {
    let mut neighbors = Neighbors::new(vertex_count);
    let mut apexes = Vec::with_capacity(ends.len());
    for &[a, b] in ends {
        pulse.step(neighbors.width)?;
        let link = neighbors.of(a as usize).iter().zip(neighbors.of(b as usize)).map(|(a, b)| a & b);
        apexes.push(first(link).map_or(NO_APEX, |apex| apex as u32));
        neighbors.join([a, b]);
    }
    Ok(apexes)
}

/// Offers the annotations each critical simplex one dimension above theirs that they want, in order of entry.
pub(super) fn offer_critical<const W: usize>(
    complex: &Complex,
    annotations: &mut Annotations<'_, W>,
    pulse: &mut Pulse<'_>,
) -> Result<()> {
    let mut neighbors = Neighbors::new(complex.nodes.len());
    let (width, dim) = (neighbors.width, annotations.dim() + 1);
    let (mut stack, mut found) = (vec![0; (dim + 1) * width], Vec::new());
    for (place, &[a, b]) in (0..).zip(&complex.ends) {
        if annotations.wants(place) {
            bits::intersect(&mut stack[..width], neighbors.of(a as usize), neighbors.of(b as usize));
            let mut search = LinkSearch { neighbors: &neighbors, dim, found: &mut found, pulse };
            search.extend(edge_at(place), 1, &mut stack, width)?;
            found.drain(..).try_for_each(|simplex| annotations.offer(simplex, pulse))?;
        } else if !annotations.wants(u32::MAX) {
            break;
        }
        neighbors.join([a, b]);
    }
    Ok(())
}

/// The search for the critical simplices of one dimension that enter with one edge.
struct LinkSearch<'a, 'm, const W: usize> {
    neighbors: &'a Neighbors,
    dim: usize,
    found: &'a mut Vec<Simplex<W>>,
    pulse: &'a mut Pulse<'m>,
}

impl<const W: usize> LinkSearch<'_, '_, W> {
    /// Looks among the cofaces of a simplex. The first `width` words of the stack hold the smaller vertices
    /// that extend it.
    fn extend(&mut self, mut simplex: Simplex<W>, dim: usize, stack: &mut [u64], width: usize) -> Result<()> {
        let (link, deeper) = stack.split_at_mut(width);
        self.pulse.step(width)?;
        let Some(apex) = first(link.iter().copied()) else { return Ok(()) };
        let unreached = &mut deeper[..width];
        for ((unreached, link), near) in unreached.iter_mut().zip(&*link).zip(self.neighbors.of(apex)) {
            *unreached = link & !near;
        }
        bits::remove(unreached, apex);
        if dim + 1 == self.dim {
            self.keep_minima(simplex, link, unreached);
            return Ok(());
        }

        // Until a vertex that the apex does not reach, the link is a cone.
        let Some(start) = first(unreached.iter().copied()) else { return Ok(()) };
        for vertex in bits::items(link).skip_while(|&vertex| vertex < start) {
            let last = vertex / 64;
            bits::intersect(&mut deeper[..=last], link, self.neighbors.of(vertex));
            deeper[last] &= (1 << (vertex % 64)) - 1;
            simplex[dim] = vertex as u32;
            self.extend(simplex, dim + 1, deeper, last + 1)?;
        }
        Ok(())
    }

    /// Completes a simplex with each of the candidates that has no smaller neighbour in the link.
    fn keep_minima(&mut self, mut simplex: Simplex<W>, link: &[u64], candidates: &mut [u64]) {
        for index in 0..candidates.len() {
            while let Some(vertex) = bits::in_word(index, candidates[index]).next() {
                let near = self.neighbors.of(vertex);
                let has_smaller = link[index] & near[index] & ((1 << (vertex % 64)) - 1) != 0
                    || link[..index].iter().zip(near).rev().any(|(link, near)| link & near != 0);
                if !has_smaller {
                    simplex[self.dim - 1] = vertex as u32;
                    self.found.push(simplex);
                }
                bits::remove(candidates, vertex);
                candidates[index..].iter_mut().zip(&near[index..]).for_each(|(left, near)| *left &= !near);
            }
        }
    }
}
