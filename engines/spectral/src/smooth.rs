//! How rough a signal is, and making it less so.

use hassedb_graph::{Interrupted, Monitor, WeightedGraph};

use crate::{Kind, Laplacian, Step};

/// x'Lx, summed over the columns of a signal.
pub fn smoothness(graph: &WeightedGraph, kind: Kind, signal: &[f64], width: usize) -> f64 {
    let degrees: Vec<f64> = (0..graph.node_count() as u32).map(|node| graph.degree(node)).collect();
    let row = |node: u32| (&signal[node as usize * width..][..width], degrees[node as usize]);
    // Edge by edge, so that a large constant part cancels before it is squared.
    let mut total = 0.0;
    for node in 0..graph.node_count() as u32 {
        for (other, weight) in graph.row(node).filter(|&(other, _)| other > node) {
            let ((xs, own), (ys, theirs)) = (row(node), row(other));
            let term = |(&x, &y): (&f64, &f64)| match kind {
                Kind::Combinatorial => (x - y).powi(2),
                Kind::Normalized => (x / own.sqrt() - y / theirs.sqrt()).powi(2),
                Kind::RandomWalk => (x - y) * (x / own - y / theirs),
            };
            total += weight * xs.iter().zip(ys).map(term).sum::<f64>();
        }
    }
    total
}

/// Moves each value, `steps` times, by the share `rate` of the way to its neighbours' weighted mean.
pub fn smooth(
    graph: &WeightedGraph,
    mut signal: Vec<f64>,
    width: usize,
    steps: usize,
    rate: f64,
    monitor: &Monitor,
) -> Result<Vec<f64>, Interrupted> {
    let laplacian = Laplacian::new(graph, Kind::RandomWalk);
    let mut next = vec![0.0; signal.len()];
    for _ in 0..steps {
        monitor.check()?;
        laplacian.step(Step { scale: -rate, shift: 1.0, carry: 0.0 }, &signal, &mut next, width);
        std::mem::swap(&mut signal, &mut next);
    }
    Ok(signal)
}
