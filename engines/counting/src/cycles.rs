//! Closed walks of four and five steps, each counted from its highest node, so that no hub's neighbours are paired.

use std::ops::Range;

use hassedb_graph::Pulse;

use crate::work::{Count, Result, Sparse};
use crate::{Skeleton, Work};

/// For each arc down from `top`, the arcs that go on to a node below `top`.
#[inline]
fn wedges(skeleton: &Skeleton, top: u32) -> impl Iterator<Item = (usize, Range<usize>)> {
    skeleton
        .downward(top)
        .map(|arc| (arc, skeleton.arcs(skeleton.targets[arc]).start..skeleton.reverses[arc] as usize))
}

/// Sums over the nodes. `visit` gets the number of two-step walks below each to each lower node.
fn sum_over_tops<T: Count>(
    skeleton: &Skeleton,
    size: usize,
    work: Work<'_>,
    visit: impl Fn(u32, &Sparse<T>, &mut [T], &mut Pulse<'_>) -> Result<()> + Sync,
) -> Result<Vec<T>> {
    let nodes = skeleton.node_count();
    work.sum_over(
        nodes,
        size,
        Sparse::<T>::bytes(nodes),
        || Sparse::new(nodes),
        |walks, top, table, pulse| {
            for (_, onward) in wedges(skeleton, top) {
                pulse.step(onward.len())?;
                walks.add(&skeleton.targets[onward], T::ONE);
            }
            visit(top, walks, table, pulse)?;
            walks.clear();
            Ok(())
        },
    )
}

/// The homomorphisms of the cycle of four or five nodes. A walk passes its highest node once or twice.
pub(crate) fn count<T: Count>(skeleton: &Skeleton, size: usize, work: Work<'_>) -> Result<Vec<T>> {
    sum_over_tops(skeleton, 1, work, |top, walks: &Sparse<T>, sum, pulse| {
        let lower = &skeleton.targets[skeleton.downward(top)];
        let (ends, degree) =
            (walks.support().iter().map(|&end| (end, walks.values[end as usize])), T::of_size(lower.len()));
        if size == 4 {
            sum[0] += T::of(4) * ends.map(|(_, count)| count * count).sum::<T>() + T::of(2) * degree * degree;
            return Ok(());
        }
        for (end, count) in ends {
            pulse.step(skeleton.upward(end).len())?;
            sum[0] += T::of(10) * count * walks.sum(&skeleton.targets[skeleton.upward(end)]);
        }
        sum[0] += T::of(5) * degree * walks.sum(lower);
        Ok(())
    })
}

/// For each arc, the walks of three steps between its ends: those that close a square, and those that repeat an edge.
pub(crate) fn squares_by_arc<T: Count>(skeleton: &Skeleton, work: Work<'_>) -> Result<Vec<T>> {
    let less_one = T::of(u128::MAX);
    let squares = sum_over_tops(skeleton, skeleton.arc_count(), work, |top, walks: &Sparse<T>, table, _| {
        for (arc, onward) in wedges(skeleton, top) {
            let mut sum = T::ZERO;
            for (squares, &end) in table[onward.clone()].iter_mut().zip(&skeleton.targets[onward]) {
                let others = walks.values[end as usize] + less_one;
                *squares += others;
                sum += others;
            }
            table[arc] += sum;
        }
        Ok(())
    })?;
    let _held = work.monitor.reserve(size_of_val(&squares[..]))?;
    let mut walks = Vec::with_capacity(squares.len());
    for node in skeleton.nodes() {
        walks.extend(skeleton.arcs(node).map(|arc| {
            let repeating = skeleton.arcs(node).len() + skeleton.arcs(skeleton.targets[arc]).len() - 1;
            squares[arc] + squares[skeleton.reverses[arc] as usize] + T::of_size(repeating)
        }));
    }
    Ok(walks)
}
