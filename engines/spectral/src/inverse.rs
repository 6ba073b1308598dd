//! The inverse of a sparse, positive definite matrix, by Cholesky's factorisation.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::supernodal::{SupernodalLltRef, SupernodeRef};
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMat, SymbolicSparseColMat};
use faer::{Par, Side};
use hassedb_graph::{Interrupted, Monitor};
use multiversion::multiversion;

use crate::lanes::Lanes;

const MAX_FACTOR_ENTRIES: usize = 1 << 28;
/// What ordering the matrix costs for each of its entries, in steps of dense arithmetic.
const ORDERING_STEPS: f64 = 1e4;
/// Arithmetic that takes about a third of a second.
const PATIENCE: f64 = 1e10;
/// What an entry of a sparse product costs, in steps of dense arithmetic.
pub(crate) const PRODUCT_STEPS: f64 = 6.0;
const POLL: Duration = Duration::from_millis(50);

/// The matrix and the shape of its factor, from which the cost is known.
pub(crate) struct Analysis {
    matrix: SparseColMat<usize, f64>,
    shape: SymbolicCholesky<usize>,
}

impl Analysis {
    /// `None` if the factor would not fit in memory. `column` gives the entries of a column, with their rows;
    /// those from the diagonal down must be in order.
    pub fn new<Column: Iterator<Item = (u32, f64)>>(
        size: usize,
        column: impl Fn(u32) -> Column,
        monitor: &Monitor,
    ) -> Result<Option<Arc<Self>>, Interrupted> {
        let mut starts = vec![0];
        let (mut rows, mut values) = (Vec::new(), Vec::new());
        for own in 0..size as u32 {
            for (row, value) in column(own).filter(|&(row, _)| row >= own) {
                rows.push(row as usize);
                values.push(value);
            }
            starts.push(rows.len());
        }
        let steps = 2.0 * ORDERING_STEPS * (rows.len() - size) as f64;
        let matrix =
            SparseColMat::new(SymbolicSparseColMat::new_checked(size, size, starts, None, rows), values);
        interruptibly(steps, monitor, move || {
            let mut settings = CholeskySymbolicParams {
                supernodal_flop_ratio_threshold: SupernodalThreshold::FORCE_SUPERNODAL,
                ..<_>::default()
            };
            // Zeros that pad the supernodes would speed up one factorisation, and slow down every solve.
            settings.supernodal_params.relax = Some(&[(usize::MAX, 0.05)]);
            let shape =
                factorize_symbolic_cholesky(matrix.symbolic(), Side::Lower, SymmetricOrdering::Amd, settings);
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
            let matrix = matrix.as_ref();
            let exactly = <_>::default();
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

/// Does work of so many steps that cannot poll. Long work gets a thread, which an interruption leaves to run out.
fn interruptibly<T: Send + 'static>(
    steps: f64,
    monitor: &Monitor,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Interrupted> {
    if steps < PATIENCE {
        return Ok(work());
    }
    let (sender, receiver) = channel();
    let thread = std::thread::spawn(move || _ = sender.send(work()));
    loop {
        match receiver.recv_timeout(POLL) {
            Ok(result) => return Ok(result),
            Err(RecvTimeoutError::Timeout) => monitor.check()?,
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(thread.join().expect_err("it ended without a result"))
            }
        }
    }
}

pub(crate) struct Inverse {
    analysis: Arc<Analysis>,
    factor: Vec<f64>,
}

impl Inverse {
    /// Solves for each column. faer's own solver calls dense kernels for each supernode, which costs more
    /// than the small ones take.
    pub fn solve(&self, signal: &[Lanes]) -> Vec<Lanes> {
        let shape = &self.analysis.shape;
        let (SymbolicCholeskyRaw::Supernodal(supernodes), Some(order)) = (shape.raw(), shape.perm()) else {
            unreachable!("the analysis asks for both")
        };
        let factor = SupernodalLltRef::new(supernodes, &self.factor);
        let (nodes, positions) = order.arrays();
        let mut ordered: Vec<Lanes> = nodes.iter().map(|&node| signal[node]).collect();
        for number in 0..supernodes.n_supernodes() {
            let supernode = factor.supernode(number);
            let (width, in_strips) = (supernode.val().ncols(), supernode.val().ncols() / STRIP * STRIP);
            (0..in_strips)
                .step_by(STRIP)
                .for_each(|offset| forward::<STRIP>(&mut ordered, &supernode, offset));
            (in_strips..width).for_each(|offset| forward::<1>(&mut ordered, &supernode, offset));
        }
        for number in (0..supernodes.n_supernodes()).rev() {
            let supernode = factor.supernode(number);
            let (width, in_strips) = (supernode.val().ncols(), supernode.val().ncols() / STRIP * STRIP);
            (in_strips..width).rev().for_each(|offset| backward::<1>(&mut ordered, &supernode, offset));
            (0..in_strips)
                .step_by(STRIP)
                .rev()
                .for_each(|offset| backward::<STRIP>(&mut ordered, &supernode, offset));
        }
        positions.iter().map(|&position| ordered[position]).collect()
    }
}

/// The columns that are applied in one pass over the rows that they share.
const STRIP: usize = 8;

type Supernode<'a> = SupernodeRef<'a, usize, f64>;

/// The entries of `N` columns of a supernode, from the first one's diagonal on.
#[inline(always)]
fn strip<'a, const N: usize>(supernode: &Supernode<'a>, offset: usize) -> [&'a [f64]; N] {
    let entries = supernode.val().try_as_col_major().expect("faer stores by columns");
    let mut columns = [&[][..]; N];
    for (column, slice) in columns.iter_mut().enumerate() {
        *slice = &entries.col(offset + column).as_slice()[offset..entries.nrows()];
    }
    columns
}

/// Eliminates with `N` columns of a supernode. Their entries lie in its own rows, and then in those of its pattern.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn forward<const N: usize>(signal: &mut [Lanes], supernode: &Supernode, offset: usize) {
    let columns = strip::<N>(supernode, offset);
    let (first, own_rows) = (supernode.start() + offset, supernode.val().ncols() - offset);
    let mut solved = [Lanes::default(); N];
    for own in 0..N {
        let left =
            (0..own).fold(signal[first + own], |left, column| left - solved[column] * columns[column][own]);
        solved[own] = left * columns[own][own].recip();
        signal[first + own] = solved[own];
    }
    for position in N..columns[0].len() {
        let row =
            if position < own_rows { first + position } else { supernode.pattern()[position - own_rows] };
        let mut left = signal[row];
        for (solved, column) in solved.iter().zip(&columns) {
            left = left - *solved * column[position];
        }
        signal[row] = left;
    }
}

/// The same with their transpose.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn backward<const N: usize>(signal: &mut [Lanes], supernode: &Supernode, offset: usize) {
    let columns = strip::<N>(supernode, offset);
    let (first, own_rows) = (supernode.start() + offset, supernode.val().ncols() - offset);
    let mut sums = [Lanes::default(); N];
    for position in (N..columns[0].len()).rev() {
        let row =
            if position < own_rows { first + position } else { supernode.pattern()[position - own_rows] };
        for (sum, column) in sums.iter_mut().zip(&columns) {
            *sum = *sum + signal[row] * column[position];
        }
    }
    for own in (0..N).rev() {
        let sum = (own + 1..N).fold(sums[own], |sum, row| sum + signal[first + row] * columns[own][row]);
        signal[first + own] = (signal[first + own] - sum) * columns[own][own].recip();
    }
}
