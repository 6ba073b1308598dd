//! Triangles, each found once from its lowest node, in O(m^1.5) (Chiba and Nishizeki).

use std::num::Wrapping;

use hassedb_graph::{Pulse, Reservation};

use crate::evaluate::at;
use crate::program::Domain;
use crate::work::{Count, Result};
use crate::{Skeleton, Work};

/// Finds the arcs among the higher neighbours of one node after another.
pub(crate) struct Corner {
    /// By node, one more than its position among those neighbours; otherwise 0.
    positions: Vec<u32>,
    found: Vec<(u32, u32)>,
}

impl Corner {
    pub fn bytes(skeleton: &Skeleton) -> usize {
        size_of::<u32>() * skeleton.node_count()
    }

    pub fn new(skeleton: &Skeleton) -> Self {
        Self { positions: vec![0; skeleton.node_count()], found: Vec::new() }
    }

    /// Visits each higher neighbour by its position, with its arcs to still higher ones: their positions, and the arcs.
    #[inline(always)]
    pub fn for_each(
        &mut self,
        skeleton: &Skeleton,
        low: u32,
        pulse: &mut Pulse<'_>,
        mut visit: impl FnMut(usize, &[(u32, u32)]),
    ) -> Result<()> {
        let higher = &skeleton.targets[skeleton.upward(low)];
        if higher.len() < 2 {
            return Ok(());
        }
        self.found.resize(self.found.len().max(higher.len()), (0, 0));
        let (positions, found) = (&mut self.positions[..], &mut self.found[..]);
        (1..).zip(higher).for_each(|(position, &node)| positions[node as usize] = position);
        for (position, &middle) in higher[..higher.len() - 1].iter().enumerate() {
            let (arcs, mut count) = (skeleton.upward(middle), 0);
            pulse.step(arcs.len())?;
            for (arc, &high) in arcs.clone().zip(&skeleton.targets[arcs]) {
                let far = positions[high as usize];
                found[count] = (far.wrapping_sub(1), arc as u32);
                count += usize::from(far != 0);
            }
            visit(position, &found[..count]);
        }
        higher.iter().for_each(|&node| positions[node as usize] = 0);
        Ok(())
    }
}

/// Makes a table whole whose numbers are at the upward arcs alone.
pub(crate) fn mirror<T: Copy>(skeleton: &Skeleton, table: &mut [T]) {
    for arc in skeleton.nodes().flat_map(|node| skeleton.upward(node)) {
        table[skeleton.reverses[arc] as usize] = table[arc];
    }
}

/// The homomorphisms of the triangle, in all, by node or by arc.
pub(crate) fn count<T: Count>(skeleton: &Skeleton, domain: Domain, work: Work<'_>) -> Result<Vec<T>> {
    let (nodes, bytes, corner) = (skeleton.node_count(), Corner::bytes(skeleton), || Corner::new(skeleton));
    if domain == Domain::Whole {
        return work.sum_over(nodes, 1, bytes, corner, |corner, low, sum, pulse| {
            corner.for_each(skeleton, low, pulse, |_, found| sum[0] += T::of_size(6 * found.len()))
        });
    }
    if domain == Domain::Nodes {
        return work.sum_over(nodes, nodes, bytes, corner, |corner, low, table, pulse| {
            let higher = &skeleton.targets[skeleton.upward(low)];
            corner.for_each(skeleton, low, pulse, |middle, found| {
                table[low as usize] += T::of_size(2 * found.len());
                table[higher[middle] as usize] += T::of_size(2 * found.len());
                found.iter().for_each(|&(high, _)| table[higher[high as usize] as usize] += T::of(2));
            })
        });
    }
    let mut table =
        work.sum_over(nodes, skeleton.arc_count(), bytes, corner, |corner, low, table, pulse| {
            let first = skeleton.upward(low).start;
            corner.for_each(skeleton, low, pulse, |middle, found| {
                table[first + middle] += T::of_size(found.len());
                for &(high, arc) in found {
                    table[first + high as usize] += T::ONE;
                    table[arc as usize] += T::ONE;
                }
            })
        })?;
    mirror(skeleton, &mut table);
    Ok(table)
}

/// For each arc, the sum over the nodes next to both its ends of the node's number times those of the arcs to it.
pub(crate) fn weighted<T: Count>(
    skeleton: &Skeleton,
    third: Option<&[T]>,
    sides: [Option<&[T]>; 2],
    work: Work<'_>,
) -> Result<Vec<T>> {
    let (nodes, arcs) = (skeleton.node_count(), skeleton.arc_count());
    work.sum_over(
        nodes,
        arcs,
        Corner::bytes(skeleton),
        || Corner::new(skeleton),
        |corner, low, table, pulse| {
            let first = skeleton.upward(low).start;
            let both_ways = |arc: usize| [arc, skeleton.reverses[arc] as usize];
            let mut add = |[forth, back]: [usize; 2], node: u32, from_source: usize, from_target: usize| {
                let own = at(third, node as usize);
                table[forth] += own * at(sides[0], from_source) * at(sides[1], from_target);
                table[back] += own * at(sides[0], from_target) * at(sides[1], from_source);
            };
            corner.for_each(skeleton, low, pulse, |middle, found| {
                let to_middle = both_ways(first + middle);
                for &(high, arc) in found {
                    let (to_high, across) = (both_ways(first + high as usize), both_ways(arc as usize));
                    add(to_middle, skeleton.targets[to_high[0]], to_high[0], across[0]);
                    add(to_high, skeleton.targets[to_middle[0]], to_middle[0], across[1]);
                    add(across, low, to_middle[1], to_high[1]);
                }
            })
        },
    )
}

/// For each arc, the nodes next to both its ends, in order.
pub(crate) struct TriangleIndex {
    spans: Vec<[usize; 2]>,
    thirds: Vec<u32>,
    _held: Reservation,
}

impl TriangleIndex {
    /// About how many bytes it would take.
    pub fn bytes(skeleton: &Skeleton) -> f64 {
        skeleton.statistics.arcs() * (16.0 + 2.0 * skeleton.statistics.triangles[0])
    }

    pub fn new(skeleton: &Skeleton, work: Work<'_>) -> Result<Self> {
        let counts = count::<Wrapping<u64>>(skeleton, Domain::Arcs, work)?;
        let mut held = work.monitor.reserve(skeleton.arc_count() * size_of::<[usize; 2]>())?;
        let (mut spans, mut total) = (vec![[0; 2]; skeleton.arc_count()], 0);
        for arc in skeleton.nodes().flat_map(|node| skeleton.upward(node)) {
            spans[arc] = [total; 2];
            total += counts[arc].0 as usize;
        }
        drop(counts);
        held.grow(total * size_of::<u32>())?;

        let mut thirds = vec![0; total];
        let mut push = |arc: usize, node: u32| {
            thirds[spans[arc][1]] = node;
            spans[arc][1] += 1;
        };
        let (mut corner, pulse) = (Corner::new(skeleton), &mut Pulse::new(work.monitor));
        for low in skeleton.nodes() {
            let first = skeleton.upward(low).start;
            corner.for_each(skeleton, low, pulse, |middle, found| {
                for &(high, arc) in found {
                    push(first + middle, skeleton.targets[arc as usize]);
                    push(first + high as usize, skeleton.targets[first + middle]);
                    push(arc as usize, low);
                }
            })?;
        }
        mirror(skeleton, &mut spans);
        Ok(Self { spans, thirds, _held: held })
    }

    #[inline]
    pub fn thirds(&self, arc: usize) -> &[u32] {
        let [start, end] = self.spans[arc];
        &self.thirds[start..end]
    }
}
