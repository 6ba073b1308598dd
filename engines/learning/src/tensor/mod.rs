//! Differentiable operations on matrices with a row for each node, edge or clique.
//!
//! candle records the tape and differentiates the losses. The operations that touch every node are fused
//! kernels with their own derivatives, since a chain of general ones spends its time copying.

mod attention;
mod dense;
mod matrix;
mod norm;
mod select;
mod sparse;

use std::sync::{Mutex, PoisonError};

pub(crate) use candle_core::Tensor;
use candle_core::{CpuStorage, CustomOp3, Device, Layout, Shape, Storage};

pub(crate) use self::attention::attend;
pub(crate) use self::dense::{Activation, dense, join};
pub use self::matrix::Matrix;
pub(crate) use self::matrix::{View, sum_over_pairs, vectorized};
pub(crate) use self::norm::{Dropout, moments, normalize};
pub(crate) use self::select::{Pick, column_maxima, runs, select};
pub(crate) use self::sparse::{Sparse, multiply, symmetric_map};
use crate::Result;

/// A tensor that takes no gradient.
pub(crate) fn constant(matrix: Matrix) -> candle_core::Result<Tensor> {
    let shape = (matrix.rows(), matrix.columns());
    Tensor::from_vec(matrix.into_values(), shape, &Device::Cpu)
}

/// Calls `work` with the numbers of some matrices, which are not copied.
pub(crate) fn read<const N: usize, T>(
    tensors: [&Tensor; N],
    work: impl FnOnce([View<'_>; N]) -> T,
) -> candle_core::Result<T> {
    let tensors = tensors.iter().map(|tensor| tensor.contiguous()).collect::<Result<Vec<_>, _>>()?;
    let guards: Vec<_> = tensors.iter().map(Tensor::storage_and_layout).collect();
    let mut views = [View::default(); N];
    for (view, (storage, layout)) in views.iter_mut().zip(&guards) {
        let (Storage::Cpu(storage), (rows, columns)) = (&**storage, layout.shape().dims2()?) else {
            candle_core::bail!("a tensor is not in main memory")
        };
        *view =
            View { rows, columns, values: &storage.as_slice()?[layout.start_offset()..][..rows * columns] };
    }
    Ok(work(views))
}

/// A copy of a tensor's numbers.
pub(crate) fn to_matrix(tensor: &Tensor) -> Result<Matrix> {
    Ok(read([tensor], |[view]| view.to_matrix())?)
}

/// What the derivative of a fused operation is given.
#[derive(Clone, Copy)]
struct Flow<'a, const N: usize> {
    inputs: [View<'a>; N],
    output: View<'a>,
    /// Of the loss, by the output.
    gradient: View<'a>,
}

/// Puts on the tape a result that was computed from up to three inputs. `backward` gives their gradients.
fn record<const N: usize>(
    inputs: [&Tensor; N],
    output: Matrix,
    backward: impl Fn(Flow<'_, N>) -> [Matrix; N] + Send + Sync + 'static,
) -> Result<Tensor> {
    let fused = Fused { output: Mutex::new(output), backward };
    Ok(inputs[0].apply_op3(inputs[1 % N], inputs[2 % N], fused)?)
}

struct Fused<const N: usize, F> {
    output: Mutex<Matrix>,
    backward: F,
}

impl<const N: usize, F: Fn(Flow<'_, N>) -> [Matrix; N]> CustomOp3 for Fused<N, F> {
    fn name(&self) -> &'static str {
        "fused"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> candle_core::Result<(CpuStorage, Shape)> {
        let output = std::mem::take(&mut *self.output.lock().unwrap_or_else(PoisonError::into_inner));
        let shape = (output.rows(), output.columns()).into();
        Ok((CpuStorage::F32(output.into_values()), shape))
    }

    fn bwd(
        &self,
        first: &Tensor,
        second: &Tensor,
        third: &Tensor,
        output: &Tensor,
        gradient: &Tensor,
    ) -> candle_core::Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let gradients = read([output, gradient, first, second, third], |[output, gradient, inputs @ ..]| {
            (self.backward)(Flow { inputs: std::array::from_fn(|input| inputs[input]), output, gradient })
        })?;
        let mut gradients = gradients.into_iter().map(constant);
        Ok((gradients.next().transpose()?, gradients.next().transpose()?, gradients.next().transpose()?))
    }
}
