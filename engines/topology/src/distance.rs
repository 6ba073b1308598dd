//! Exact bottleneck and Wasserstein distances between diagrams.
//!
//! Two points are as far apart as their births or their deaths, whichever differ more; a point is half its
//! length from the diagonal. Infinite bars match only each other, in order of birth.

use hassedb_graph::{Interrupted, Monitor, Pulse};

use crate::diagram::Point;
use crate::transport::{Goal, Transport, apart, power, to_diagonal};
use crate::{Bar, Diagram};

/// How the distances between matched points add up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Metric {
    /// The largest.
    Bottleneck,
    /// Their norm of this order, which is finite and 1 or more.
    Wasserstein(f64),
}

/// The distance in one dimension. If infinite bars are kept, and their numbers differ, it is infinite.
/// The bars may be in any order. The directions must be equal, unless one diagram has no finite bar.
pub fn distance(
    diagrams: [&Diagram; 2],
    dim: usize,
    metric: Metric,
    keeps_infinite: bool,
    monitor: &Monitor,
) -> Result<f64, Interrupted> {
    let [mut a, mut b] =
        diagrams.map(|diagram| Vec::from_iter(diagram.points(dim).filter(|point| point.death.is_finite())));
    let [a_infinite, b_infinite] = diagrams.map(|diagram| {
        let bars =
            diagram.bars.iter().filter(|bar| keeps_infinite && bar.dim == dim && bar.death.is_infinite());
        let mut bars: Vec<_> = bars.copied().collect();
        bars.sort_unstable_by(|p, q| p.birth.total_cmp(&q.birth));
        bars
    });
    let Some(mut moves) = match_in_order(a_infinite, b_infinite) else { return Ok(f64::INFINITY) };
    // Long bars have the fewest choices, so they choose first.
    for points in [&mut a, &mut b] {
        points.sort_unstable_by(|p, q| to_diagonal(q).total_cmp(&to_diagonal(p)));
    }

    let pulse = &mut Pulse::new(monitor);
    let farthest = |moves: &[Move]| moves.iter().fold(0.0, |farthest, step| step.0.max(farthest));
    let Metric::Wasserstein(order) = metric else {
        // Matchings that cover the long bars of each side can be joined into one (Mendelsohn and Dulmage).
        return Ok(farthest(&moves).max(cover(&a, &b, pulse)?).max(cover(&b, &a, pulse)?));
    };
    moves.extend(cheapest_moves(&a, &b, order, pulse)?);
    // Scaled by a power of two, which is exact, so that no power overflows.
    let unit = unit_above(farthest(&moves));
    let total =
        moves.iter().fold(0.0, |total, &(length, count)| total + power(length / unit, order) * count as f64);
    Ok(unit * total.powf(order.recip()))
}

/// How far some points move, and how many they are.
type Move = (f64, u64);

fn unit_above(length: f64) -> f64 {
    length.log2().ceil().clamp(-1000.0, 1023.0).exp2()
}

/// Matches infinite bars, which are sorted by birth, if they are equally many.
fn match_in_order(mut a: Vec<Bar>, mut b: Vec<Bar>) -> Option<Vec<Move>> {
    let mut moves = Vec::new();
    while let (Some(p), Some(q)) = (a.last_mut(), b.last_mut()) {
        let count = p.count.min(q.count);
        moves.push(((p.birth - q.birth).abs(), count));
        (p.count, q.count) = (p.count - count, q.count - count);
        a.pop_if(|bar| bar.count == 0);
        b.pop_if(|bar| bar.count == 0);
    }
    (a.is_empty() && b.is_empty()).then_some(moves)
}

/// The least distance within which every source reaches the diagonal or a target of its own.
fn cover(sources: &[Point], targets: &[Point], pulse: &mut Pulse<'_>) -> Result<f64, Interrupted> {
    Ok(Transport::solve(Goal::Largest, sources, targets, pulse)?.largest)
}

fn length(source: &Point, target: Option<&Point>) -> f64 {
    target.map_or_else(|| to_diagonal(source), |target| apart(source, target.birth, target.death))
}

fn cheapest_moves(
    a: &[Point],
    b: &[Point],
    order: f64,
    pulse: &mut Pulse<'_>,
) -> Result<Vec<Move>, Interrupted> {
    let (sources, targets) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let scale = unit_above(a.iter().chain(b).map(to_diagonal).fold(0.0, f64::max)).recip();
    let transport = Transport::solve(Goal::Sum { scale, order }, sources, targets, pulse)?;

    let mut moves: Vec<_> =
        targets.iter().map(to_diagonal).zip(transport.room).filter(|&(_, left)| left > 0).collect();
    for (target, flows) in transport.flows.iter().enumerate() {
        moves.extend(
            flows.iter().map(|&(source, count)| (length(&sources[source], targets.get(target)), count)),
        );
    }
    Ok(moves)
}
