//! Eigenvalues without vectors: reduces a Laplacian of bandwidth b to tridiagonal form in about 6 n² b steps.
//!
//! A reflection clears one column. That fills a block below the band, whose first column the next reflection
//! clears, and so on to the matrix's end (Lang, 1993). With b = n this is Householder's usual reduction.

use hassedb_graph::{Monitor, WeightedGraph};
use multiversion::multiversion;

use super::bisection::Tridiagonal;
use super::householder::NEGLIGIBLE;
use super::meter::Meter;
use super::ordering::NodeOrder;
use super::{MAX_DENSE_NODES, Request};
use crate::lanes::{FROM_LANE, LANES, Lanes, dots, flat, flat_mut};
use crate::{Entries, Error, Result};

/// The smallest positive eigenvalues of a connected graph.
pub(super) fn values(graph: &WeightedGraph, request: Request, monitor: &Monitor) -> Result<Vec<f64>> {
    let nodes = graph.node_count();
    let entries = Entries::new(graph, request.kind);
    if nodes > MAX_DENSE_NODES {
        return Err(Error::TooManyNodes(nodes));
    }
    // A power of two, so that scaling rounds nothing.
    let scale = entries.bound().log2().ceil().exp2();
    let mut band = Band::new(&NodeOrder::narrow(graph), &entries, scale);
    let mut scratch = [(); 3].map(|()| vec![Lanes::default(); band.width / LANES]);
    Meter::run("eigenvalues", nodes, monitor, |meter| {
        (0..nodes.saturating_sub(2)).try_for_each(|column| {
            sweep(&mut band, column, &mut scratch);
            if column % 32 == 31 {
                meter.reach(1.0 - (1.0 - column as f64 / nodes as f64).powi(2))
            } else {
                Ok(())
            }
        })
    })?;
    let at = |row, column| band.entries[column * band.stride + row];
    let matrix =
        Tridiagonal::new((0..nodes).map(|row| (at(row, row), if row > 0 { at(row, row - 1) } else { 0.0 })));
    let mut values = matrix.eigenvalues(1..request.count + 1, monitor)?;
    values.iter_mut().for_each(|value| *value *= scale);
    Ok(values)
}

/// The lower triangle by columns, which overlap in memory where they are known to be zero.
///
/// Loops run over whole [`Lanes`]. Those that stray outside a block meet zeros in the reflection, or a mask, and
/// so change nothing.
struct Band {
    size: usize,
    /// The bandwidth, rounded up to whole lanes.
    width: usize,
    stride: usize,
    entries: Vec<f64>,
}

impl Band {
    fn new(ordering: &NodeOrder, entries: &Entries<'_>, scale: f64) -> Self {
        let size = ordering.positions.len();
        // Chasing blocks down a wide band costs more than treating the matrix as full.
        let width =
            if 3 * ordering.bandwidth > size { size } else { ordering.bandwidth }.next_multiple_of(LANES);
        let stride = (2 * width).min(size).next_multiple_of(LANES) + LANES;
        let mut band = Self { size, width, stride, entries: vec![0.0; size * (stride + 1) + LANES] };
        for (node, &column) in (0..).zip(&ordering.positions) {
            for (other, value) in entries.row(node) {
                let row = ordering.positions[other as usize];
                if row >= column {
                    band.entries[column as usize * stride + row as usize] = value / scale;
                }
            }
        }
        band
    }

    #[inline(always)]
    fn column(&mut self, column: usize, first_row: usize, groups: usize) -> &mut [[f64; LANES]] {
        self.entries[column * self.stride + first_row..][..groups * LANES].as_chunks_mut().0
    }

    /// Clears `length` entries of a column but the first, by the reflection I - v v', and writes v.
    #[inline(always)]
    fn clear(&mut self, column: usize, first_row: usize, length: usize, v: &mut [Lanes]) {
        let entries = &mut self.entries[column * self.stride + first_row..][..length];
        v[v.len() - 1] = Lanes::default();
        flat_mut(v)[..length].copy_from_slice(entries);
        let first = entries[0];
        let square = dots(v, v).sum();
        if square < NEGLIGIBLE {
            return v.fill(Lanes::default());
        }
        let norm = square.sqrt().copysign(first);
        v[0].0[0] += norm;
        let factor = (square + first * norm).sqrt().recip();
        v.iter_mut().for_each(|v| *v = *v * factor);
        entries.fill(0.0);
        entries[0] = -norm;
    }

    /// Reflects both the rows and the columns of a block on the diagonal.
    #[inline(always)]
    fn reflect_diagonal(&mut self, start: usize, length: usize, v: &[Lanes], w: &mut [Lanes]) {
        let groups = v.len();
        w.fill(Lanes::default());
        for first in 0..groups {
            let mut own = w[first];
            let mut across = Lanes::default();
            for lane in 0..LANES.min(length - first * LANES) {
                let column = self.column(start + first * LANES + lane, start + first * LANES, groups - first);
                let factor = v[first].0[lane];
                own = own + Lanes(column[0]) * FROM_LANE[lane] * factor;
                let mut dot = Lanes(column[0]) * FROM_LANE[lane + 1] * v[first];
                for ((&entries, &v), w) in column[1..].iter().zip(&v[first + 1..]).zip(&mut w[first + 1..]) {
                    *w = *w + Lanes(entries) * factor;
                    dot = dot + Lanes(entries) * v;
                }
                across.0[lane] = dot.sum();
            }
            w[first] = own + across;
        }
        trim(w, length);
        let half = dots(v, w).sum() / 2.0;
        w.iter_mut().zip(v).for_each(|(w, &v)| *w = *w - v * half);

        for offset in 0..length {
            let first = offset / LANES;
            let (own_v, own_w) = (flat(v)[offset], flat(w)[offset]);
            let column = self.column(start + offset, start + first * LANES, groups - first);
            column[0] =
                (Lanes(column[0]) - (v[first] * own_w + w[first] * own_v) * FROM_LANE[offset % LANES]).0;
            subtract(&mut column[1..], &v[first + 1..], own_w, &w[first + 1..], own_v);
        }
    }

    /// Reflects by `v` the columns of the block under the one at `start`, then its rows so as to clear its first
    /// column, and writes that reflection to `next`.
    #[inline(always)]
    fn chase(&mut self, start: usize, height: usize, v: &[f64], next: &mut [Lanes], w: &mut [Lanes]) {
        let top = start + self.width;
        let groups = next.len();
        w.fill(Lanes::default());
        for (offset, &factor) in v.iter().enumerate() {
            for (w, &entries) in w.iter_mut().zip(&*self.column(start + offset, top, groups)) {
                *w = *w + Lanes(entries) * factor;
            }
        }
        trim(w, height);
        subtract(self.column(start, top, groups), w, v[0], w, 0.0);
        self.clear(start, top, height, next);

        let overlap = dots(next, w).sum();
        for (offset, &factor) in v.iter().enumerate().skip(1) {
            let column = self.column(start + offset, top, groups);
            let mut dot = Lanes::default();
            for (&entries, &next) in column.iter().zip(&*next) {
                dot = dot + Lanes(entries) * next;
            }
            subtract(column, w, factor, next, dot.sum() - overlap * factor);
        }
    }
}

/// Zeroes the lanes of the last group that lie past `length`.
#[inline(always)]
fn trim(vector: &mut [Lanes], length: usize) {
    let last = vector.len() - 1;
    vector[last] = vector[last] - vector[last] * FROM_LANE[length - last * LANES];
}

#[inline(always)]
fn subtract(column: &mut [[f64; LANES]], a: &[Lanes], a_factor: f64, b: &[Lanes], b_factor: f64) {
    for ((entries, &a), &b) in column.iter_mut().zip(a).zip(b) {
        *entries = (Lanes(*entries) - (a * a_factor + b * b_factor)).0;
    }
}

/// Makes one column tridiagonal.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn sweep(band: &mut Band, column: usize, scratch: &mut [Vec<Lanes>; 3]) {
    let [v, next, w] = scratch;
    let mut start = column + 1;
    let mut length = band.width.min(band.size - start);
    band.clear(column, start, length, &mut v[..length.div_ceil(LANES)]);
    loop {
        let groups = length.div_ceil(LANES);
        band.reflect_diagonal(start, length, &v[..groups], &mut w[..groups]);
        let height = band.width.min(band.size - start - length);
        if height == 0 {
            return;
        }
        let groups = height.div_ceil(LANES);
        band.chase(start, height, flat(v), &mut next[..groups], &mut w[..groups]);
        std::mem::swap(v, next);
        start += length;
        length = height;
    }
}
