//! The inverse of a connected graph's Laplacian on the complement of its null vector, by sparse Cholesky.

use std::sync::Arc;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{
    LltRef, SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMat, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par, Side};
use hassedb_graph::{Interrupted, Monitor};

use super::dense::interruptibly;
use crate::lanes::{LANES, Lanes, flat_mut};
use crate::{Entries, Kind, WeightedGraph};

const MAX_FACTOR_ENTRIES: usize = 1 << 28;
/// What ordering the matrix costs for each of its entries, in steps of dense arithmetic.
const ORDERING_STEPS: f64 = 1e4;

/// The matrix and the shape of its factor, from which the cost is known.
pub(super) struct Analysis {
    matrix: SparseColMat<usize, f64>,
    shape: SymbolicCholesky<usize>,
}

impl Analysis {
    /// `None` if the factor would not fit in memory. The Laplacian is divided by `scale`.
    pub fn new(
        graph: &WeightedGraph,
        kind: Kind,
        scale: f64,
        monitor: &Monitor,
    ) -> Result<Option<Arc<Self>>, Interrupted> {
        let matrix = grounded(graph, kind, scale);
        interruptibly(ORDERING_STEPS * graph.arc_count() as f64, monitor, move || {
            let shape = factorize_symbolic_cholesky(
                matrix.symbolic(),
                Side::Lower,
                SymmetricOrdering::Amd,
                <_>::default(),
            );
            let shape = shape.ok().filter(|shape| shape.len_val() <= MAX_FACTOR_ENTRIES)?;
            Some(Arc::new(Self { matrix, shape }))
        })
    }

    /// About the most arithmetic that a factor of this size can take, which it does if it is dense.
    fn factoring_steps(&self) -> f64 {
        (self.shape.len_val() as f64).powf(1.5)
    }

    /// The arithmetic of factoring, and then solving for so many vectors.
    pub fn steps(&self, solves: f64) -> f64 {
        self.factoring_steps() + solves * 4.0 * self.shape.len_val() as f64
    }

    /// `None` if rounding makes the matrix singular, as weights of very different sizes can.
    pub fn factor(self: Arc<Self>, monitor: &Monitor) -> Result<Option<Inverse>, Interrupted> {
        interruptibly(self.factoring_steps(), monitor, move || {
            let Self { matrix, shape } = &*self;
            let mut factor = vec![0.0; shape.len_val()];
            let mut memory =
                MemBuffer::new(shape.factorize_numeric_llt_scratch::<f64>(Par::Seq, <_>::default()));
            let stack = MemStack::new(&mut memory);
            let (matrix, exactly) = (matrix.as_ref(), <_>::default());
            shape
                .factorize_numeric_llt(
                    &mut factor,
                    matrix,
                    Side::Lower,
                    exactly,
                    Par::Seq,
                    stack,
                    <_>::default(),
                )
                .ok()?;
            Some(Inverse { analysis: self, factor })
        })
    }
}

/// The lower triangle, with one node tied to the ground. That makes the matrix definite, and for a right-hand side
/// orthogonal to the null vector it only picks the solution that is 0 at that node.
fn grounded(graph: &WeightedGraph, kind: Kind, scale: f64) -> SparseColMat<usize, f64> {
    let (nodes, entries) = (graph.node_count(), Entries::new(graph, kind));
    let ground = (0..nodes as u32).max_by(|&a, &b| graph.degree(a).total_cmp(&graph.degree(b)));
    let (mut starts, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
    for column in 0..nodes as u32 {
        for (row, value) in entries.row(column).filter(|&(row, _)| row >= column) {
            rows.push(row as usize);
            values.push(value / scale + f64::from(row == column && Some(row) == ground));
        }
        starts.push(rows.len());
    }
    SparseColMat::new(SymbolicSparseColMat::new_checked(nodes, nodes, starts, None, rows), values)
}

pub(super) struct Inverse {
    analysis: Arc<Analysis>,
    factor: Vec<f64>,
}

impl Inverse {
    /// Solves for columns orthogonal to the null vector. The solutions are right up to a multiple of that.
    pub fn solve(&self, signal: &mut [Lanes]) {
        let (shape, nodes) = (&self.analysis.shape, signal.len());
        let mut memory = MemBuffer::new(shape.solve_in_place_scratch::<f64>(LANES, Par::Seq));
        let columns = MatMut::from_row_major_slice_mut(flat_mut(signal), nodes, LANES);
        let stack = MemStack::new(&mut memory);
        LltRef::new(shape, &self.factor).solve_in_place_with_conj(Conj::No, columns, Par::Seq, stack);
    }
}
