//! Graph attention: each node averages its neighbours, weighted by a softmax of their scores.

use std::sync::Arc;

use super::matrix::add_scaled;
use super::{Flow, Matrix, Sparse, Tensor, View, sum_over_pairs};

/// The slope of a negative score.
const SLOPE: f32 = 0.2;

/// The score of an arc for one head, and its derivative.
#[inline(always)]
fn score(scores: View<'_>, node: usize, neighbor: u32, head: usize) -> (f32, f32) {
    let sum = scores.row(node)[head] + scores.row(neighbor as usize)[scores.columns / 2 + head];
    if sum > 0.0 { (sum, 1.0) } else { (SLOPE * sum, SLOPE) }
}

/// For each arc and head, its share of its node's attention.
fn shares(arcs: &Sparse, scores: View<'_>) -> Matrix {
    let mut shares = Matrix::zeros(arcs.entry_count(), scores.columns / 2);
    for (node, head) in
        (0..arcs.rows()).flat_map(|node| (0..scores.columns / 2).map(move |head| (node, head)))
    {
        let row = arcs.row(node).iter().map(|arc| score(scores, node, arc.0, head).0);
        let highest = row.clone().fold(f32::MIN, f32::max);
        let mut total = 0.0;
        for (arc, score) in arcs.span(node).zip(row) {
            shares.row_mut(arc)[head] = (score - highest).exp();
            total += shares.row(arc)[head];
        }
        arcs.span(node).for_each(|arc| shares.row_mut(arc)[head] /= total);
    }
    shares
}

/// Each head averages its own part of the columns of `x` over the rows of `arcs`. For each node, `scores`
/// holds every head's score for it as a receiver, and then as a sender.
pub(crate) fn attend(arcs: &Arc<Sparse>, x: &Tensor, scores: &Tensor) -> Tensor {
    let (shares, messages) = (shares(arcs, scores.view()), x.view());
    let part = x.columns() / shares.columns();
    let output = Matrix::by_rows(
        x.rows(),
        x.columns(),
        #[inline(always)]
        |node, output| {
            for (arc, &(neighbor, _)) in arcs.span(node).zip(arcs.row(node)) {
                let heads =
                    output.chunks_exact_mut(part).zip(messages.row(neighbor as usize).chunks_exact(part));
                for ((sum, message), &share) in heads.zip(shares.row(arc)) {
                    add_scaled(sum, share, message);
                }
            }
        },
    );
    let arcs = arcs.clone();
    Tensor::record([x, scores], output, move |flow| gradients(flow, &arcs, &shares))
}

fn gradients(flow: Flow<'_, 2>, arcs: &Sparse, shares: &Matrix) -> [Matrix; 2] {
    let Flow { inputs: [x, scores], output, gradient } = flow;
    let heads = shares.columns();
    let part = x.columns / shares.columns();
    let (mut by_x, mut by_scores) = (Matrix::zeros(x.rows, x.columns), Matrix::zeros(x.rows, 2 * heads));
    for (node, head) in (0..x.rows).flat_map(|node| (0..heads).map(move |head| (node, head))) {
        let columns = || head * part..(head + 1) * part;
        let gradient = &gradient.row(node)[columns()];
        let average = dot(gradient, &output.row(node)[columns()]);
        for (arc, &(neighbor, _)) in arcs.span(node).zip(arcs.row(node)) {
            let share = shares.row(arc)[head];
            let slope = score(scores, node, neighbor, head).1;
            add_scaled(&mut by_x.row_mut(neighbor as usize)[columns()], share, gradient);
            let by_score = slope * share * (dot(gradient, &x.row(neighbor as usize)[columns()]) - average);
            by_scores.row_mut(node)[head] += by_score;
            by_scores.row_mut(neighbor as usize)[heads + head] += by_score;
        }
    }
    [by_x, by_scores]
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    sum_over_pairs(left, right, |left, right| left * right)
}
