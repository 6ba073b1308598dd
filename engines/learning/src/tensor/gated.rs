//! Messages along labelled edges: each is its sender's row, times the row of a table that its edge's label picks.

use std::sync::Arc;

use hassedb_graph::Csr;

use super::{Flow, Matrix, Tensor, View, vectorized};

/// An edge as one of its ends sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LabelledArc {
    pub neighbor: u32,
    /// A row of the table.
    pub label: u32,
    pub weight: f32,
}

#[inline(always)]
fn add_products(sum: &mut [f32], scale: f32, left: &[f32], right: &[f32]) {
    for ((sum, left), right) in sum.iter_mut().zip(left).zip(right) {
        *sum += scale * left * right;
    }
}

fn gather(arcs: &Csr<LabelledArc>, x: View<'_>, gates: View<'_>) -> Matrix {
    Matrix::by_rows(
        x.rows,
        x.columns,
        #[inline(always)]
        |node, sum| {
            for arc in &arcs[node] {
                add_products(sum, arc.weight, gates.row(arc.label as usize), x.row(arc.neighbor as usize));
            }
        },
    )
}

/// The weighted sum of the messages that each node gets. Each arc must be listed from both its ends.
pub(crate) fn gated_sum(arcs: &Arc<Csr<LabelledArc>>, x: &Tensor, gates: &Tensor) -> Tensor {
    let output = gather(arcs, x.view(), gates.view());
    let arcs = arcs.clone();
    Tensor::record([x, gates], output, move |Flow { inputs: [x, gates], gradient, .. }| {
        let mut by_gates = Matrix::zeros(gates.rows, gates.columns);
        vectorized(
            #[inline(always)]
            || {
                for node in 0..x.rows {
                    for arc in &arcs[node] {
                        let sum = by_gates.row_mut(arc.label as usize);
                        add_products(sum, arc.weight, gradient.row(node), x.row(arc.neighbor as usize));
                    }
                }
            },
        );
        [gather(&arcs, gradient, gates), by_gates]
    })
}
