//! The Laplacian as a sparse operator. A product costs one pass over the edges.

use std::ops::{Add, Mul};

use hassedb_graph::WeightedGraph;
use multiversion::multiversion;

/// Rows are sorted by length within windows of this many nodes: the processor then foresees where each row
/// ends, and nodes that are near in number still meet in the cache.
const WINDOW: usize = 4096;

/// Which Laplacian, for weights A and degrees D. In each, the row of an isolated node is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// D - A.
    Combinatorial,
    /// I - D^-1/2 A D^-1/2.
    Normalized,
    /// I - D^-1 A, which is not symmetric.
    RandomWalk,
}

impl Kind {
    /// The symmetric Laplacian with the same eigenvalues.
    pub(crate) fn symmetric(self) -> Self {
        if self == Self::RandomWalk { Self::Normalized } else { self }
    }
}

/// A number that signals are made of: `f32` or `f64`.
pub trait Scalar: Copy + Default + Add<Output = Self> + Mul<Output = Self> {
    /// The nearest to a double.
    fn nearest(value: f64) -> Self;
}

impl Scalar for f32 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Scalar for f64 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// One step of a three-term recurrence: y becomes `scale` L x + `shift` x + `carry` y.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The factor of L x.
    pub scale: f64,
    /// The factor of x.
    pub shift: f64,
    /// The factor of the old y, which must be finite even if this is 0.
    pub carry: f64,
}

/// A Laplacian, ready to be applied.
#[derive(Clone, Debug)]
pub struct Laplacian {
    rows: Vec<Row>,
    /// The entries off the diagonal, row after row.
    columns: Vec<u32>,
    values: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    node: u32,
    length: u32,
    diagonal: f64,
}

impl Laplacian {
    /// The Laplacian of a graph.
    pub fn new(graph: &WeightedGraph, kind: Kind) -> Self {
        let entries = Entries::new(graph, kind);
        let row =
            |node| Row { node, length: graph.span(node).len() as u32, diagonal: entries.diagonal(node) };
        let mut rows: Vec<Row> = (0..graph.node_count() as u32).map(row).collect();
        rows.chunks_mut(WINDOW).for_each(|window| window.sort_by_key(|row| row.length));

        let mut columns = Vec::with_capacity(graph.arc_count());
        let mut values = Vec::with_capacity(graph.arc_count());
        for row in &rows {
            columns.extend_from_slice(graph.neighbors(row.node));
            values.extend(entries.off_diagonal(row.node).map(|(_, value)| value));
        }
        Self { rows, columns, values }
    }

    /// The number of rows.
    pub fn node_count(&self) -> usize {
        self.rows.len()
    }

    /// L x, where x has a row of `width` numbers for each node.
    pub fn apply<T: Scalar>(&self, x: &[T], width: usize) -> Vec<T> {
        let mut y = vec![T::default(); x.len()];
        self.step(Step { scale: 1.0, shift: 0.0, carry: 0.0 }, x, &mut y, width);
        y
    }

    /// Takes a [`Step`]. Both `x` and `y` have a row of `width` numbers for each node.
    pub fn step<T: Scalar>(&self, step: Step, x: &[T], y: &mut [T], width: usize) {
        assert!(x.len() == self.node_count() * width && y.len() == x.len(), "a signal has a row per node");
        let mut done = 0;
        while done < width.min(x.len()) {
            done += match width - done {
                32.. => step_columns::<T, 32>(self, step, &x[done..], &mut y[done..], width),
                16.. => step_columns::<T, 16>(self, step, &x[done..], &mut y[done..], width),
                8.. => step_columns::<T, 8>(self, step, &x[done..], &mut y[done..], width),
                4.. => step_columns::<T, 4>(self, step, &x[done..], &mut y[done..], width),
                _ => step_columns::<T, 1>(self, step, &x[done..], &mut y[done..], width),
            };
        }
    }
}

/// Steps the first `N` columns, and returns `N`.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn step_columns<T: Scalar, const N: usize>(
    laplacian: &Laplacian,
    step: Step,
    x: &[T],
    y: &mut [T],
    width: usize,
) -> usize {
    let (scale, carry) = (T::nearest(step.scale), T::nearest(step.carry));
    let (mut columns, mut values) = (&laplacian.columns[..], &laplacian.values[..]);
    for row in &laplacian.rows {
        let (row_columns, row_values);
        (row_columns, columns) = columns.split_at(row.length as usize);
        (row_values, values) = values.split_at(row.length as usize);

        let mut sum = [T::default(); N];
        for (&column, &value) in row_columns.iter().zip(row_values) {
            let value = T::nearest(value);
            let start = column as usize * width;
            let other = &x[start..start + N];
            sum = std::array::from_fn(|lane| sum[lane] + value * other[lane]);
        }
        let own = T::nearest(step.scale * row.diagonal + step.shift);
        let start = row.node as usize * width;
        let (x, y) = (&x[start..start + N], &mut y[start..start + N]);
        let next: [T; N] = std::array::from_fn(|lane| scale * sum[lane] + own * x[lane] + carry * y[lane]);
        y.copy_from_slice(&next);
    }
    N
}

/// The entries of a Laplacian, read off its graph.
#[derive(Debug)]
pub struct Entries<'a> {
    graph: &'a WeightedGraph,
    kind: Kind,
    /// For each node: its degree, the inverse root of that, or its inverse, as `kind` needs.
    factors: Vec<f64>,
}

impl<'a> Entries<'a> {
    /// Those of one Laplacian of a graph.
    pub fn new(graph: &'a WeightedGraph, kind: Kind) -> Self {
        let factor = |degree: f64| match kind {
            _ if degree == 0.0 => 0.0,
            Kind::Combinatorial => degree,
            Kind::Normalized => degree.sqrt().recip(),
            Kind::RandomWalk => degree.recip(),
        };
        let factors = (0..graph.node_count() as u32).map(|node| factor(graph.degree(node))).collect();
        Self { graph, kind, factors }
    }

    /// A positive number that no eigenvalue exceeds.
    pub fn bound(&self) -> f64 {
        if self.kind != Kind::Combinatorial {
            return 2.0;
        }
        // Gershgorin's bound for D^-1 L D: a degree plus the mean degree of the neighbours.
        let of_row = |(node, &degree): (u32, &f64)| {
            let others =
                self.graph.row(node).map(|(other, weight)| weight / degree * self.factors[other as usize]);
            degree + others.sum::<f64>()
        };
        let rows = (0..).zip(&self.factors).filter(|(_, degree)| **degree > 0.0);
        rows.map(of_row).reduce(f64::max).unwrap_or(1.0)
    }

    /// The entries of a row, with their columns: the diagonal one, and then the others in order.
    #[inline]
    pub fn row(&self, node: u32) -> impl Iterator<Item = (u32, f64)> {
        [(node, self.diagonal(node))].into_iter().chain(self.off_diagonal(node))
    }

    #[inline]
    pub(crate) fn diagonal(&self, node: u32) -> f64 {
        let factor = self.factors[node as usize];
        if self.kind == Kind::Combinatorial || factor == 0.0 { factor } else { 1.0 }
    }

    #[inline]
    pub(crate) fn off_diagonal(&self, node: u32) -> impl ExactSizeIterator<Item = (u32, f64)> {
        let own = self.factors[node as usize];
        self.graph.row(node).map(move |(other, weight)| match self.kind {
            Kind::Combinatorial => (other, -weight),
            Kind::Normalized => (other, -weight * (own * self.factors[other as usize])),
            Kind::RandomWalk => (other, -weight * own),
        })
    }
}
