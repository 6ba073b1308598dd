//! Reverse-mode differentiation: each result remembers its inputs, and how to pass a gradient back to them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::matrix::add_scaled;
use super::{Matrix, View, vectorized};

/// A matrix that knows how it was computed from weights.
#[derive(Clone)]
pub(crate) struct Tensor(Arc<Node>);

struct Node {
    /// Greater than that of every tensor made before, and so than those of its inputs.
    serial: u64,
    value: Matrix,
    source: Source,
}

enum Source {
    Constant,
    Weight,
    Operation(Vec<Tensor>, Derivative),
}

/// From an operation's inputs, its output and the output's gradient, the gradients of the inputs.
type Derivative = Box<dyn Fn(&[Tensor], View<'_>, View<'_>) -> Vec<Matrix> + Send + Sync>;

/// What the derivative of an operation is given.
#[derive(Clone, Copy)]
pub(crate) struct Flow<'a, const N: usize> {
    pub inputs: [View<'a>; N],
    pub output: View<'a>,
    /// Of the loss, by the output.
    pub gradient: View<'a>,
}

/// The gradient of a loss by each weight that it depends on.
pub(crate) struct Gradients(BTreeMap<u64, Matrix>);

impl Gradients {
    pub fn get(&self, weight: &Tensor) -> Option<&Matrix> {
        self.0.get(&weight.0.serial)
    }
}

impl Deref for Tensor {
    type Target = Matrix;

    fn deref(&self) -> &Matrix {
        &self.0.value
    }
}

impl Tensor {
    fn new(value: Matrix, source: Source) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(Node { serial: MADE.fetch_add(1, Ordering::Relaxed), value, source }))
    }

    /// A tensor that takes no gradient.
    pub fn constant(value: Matrix) -> Self {
        Self::new(value, Source::Constant)
    }

    /// A tensor whose gradient is wanted.
    pub fn weight(value: Matrix) -> Self {
        Self::new(value, Source::Weight)
    }

    /// The result of an operation, whose `derivative` gives the gradients of its inputs. If those are all
    /// constants, as in inference, it does not keep them.
    pub fn record<const N: usize>(
        inputs: [&Self; N],
        output: Matrix,
        derivative: impl Fn(Flow<'_, N>) -> [Matrix; N] + Send + Sync + 'static,
    ) -> Self {
        if inputs.iter().all(|input| input.is_constant()) {
            return Self::constant(output);
        }
        let derivative: Derivative = Box::new(move |inputs, output, gradient| {
            derivative(Flow { inputs: std::array::from_fn(|at| inputs[at].view()), output, gradient }).into()
        });
        Self::new(output, Source::Operation(inputs.map(Self::clone).into(), derivative))
    }

    fn is_constant(&self) -> bool {
        matches!(self.0.source, Source::Constant)
    }

    /// The number in a tensor that has just one, such as a loss.
    pub fn scalar(&self) -> f32 {
        self.values()[0]
    }

    /// Differentiates a loss. The newest tensor goes first, so each has its whole gradient when its turn comes.
    pub fn backward(&self) -> Gradients {
        let mut waiting = BTreeMap::from([(self.0.serial, (self, Matrix::new(1, 1, vec![1.0])))]);
        let mut of_weights = BTreeMap::new();
        while let Some((serial, (tensor, gradient))) = waiting.pop_last() {
            let Source::Operation(inputs, derivative) = &tensor.0.source else {
                of_weights.insert(serial, gradient);
                continue;
            };
            let terms = inputs.iter().zip(derivative(inputs, tensor.view(), gradient.view()));
            for (input, term) in terms.filter(|(input, _)| !input.is_constant()) {
                match waiting.entry(input.0.serial) {
                    Entry::Vacant(place) => _ = place.insert((input, term)),
                    Entry::Occupied(mut sum) => vectorized(
                        #[inline(always)]
                        || add_scaled(sum.get_mut().1.values_mut(), 1.0, term.values()),
                    ),
                }
            }
        }
        Gradients(of_weights)
    }
}
