//! Cliques of four nodes or more, each counted in the bit matrix of its lowest node's higher neighbours.

use hassedb_graph::Pulse;
use multiversion::multiversion;

use crate::program::Domain;
use crate::triangles::{Corner, mirror};
use crate::work::{Count, Result, factorial};
use crate::{Skeleton, Work};

struct Neighborhood {
    corner: Corner,
    /// Each edge in the matrix, as two positions and its arc.
    edges: Vec<[u32; 3]>,
    matrix: Vec<u64>,
    /// A set for each depth of the search.
    stack: Vec<u64>,
}

/// The homomorphisms of a clique, in all or by arc.
pub(crate) fn count<T: Count>(
    skeleton: &Skeleton,
    size: usize,
    domain: Domain,
    work: Work<'_>,
) -> Result<Vec<T>> {
    let state = || Neighborhood {
        corner: Corner::new(skeleton),
        edges: Vec::new(),
        matrix: Vec::new(),
        stack: Vec::new(),
    };
    let visit = |neighborhood: &mut Neighborhood, low: u32, table: &mut [T], pulse: &mut Pulse<'_>| {
        let Neighborhood { corner, edges, matrix, stack } = neighborhood;
        let arcs = skeleton.upward(low);
        if arcs.len() + 1 < size {
            return Ok(());
        }
        let width = arcs.len().div_ceil(64);
        edges.clear();
        matrix.clear();
        matrix.resize(arcs.len() * width, 0);
        stack.resize(size * width, 0);
        corner.for_each(skeleton, low, pulse, |middle, found| {
            for &(high, arc) in found {
                edges.push([middle as u32, high, arc]);
                matrix[middle * width + high as usize / 64] |= 1 << (high % 64);
                if domain == Domain::Arcs {
                    matrix[high as usize * width + middle / 64] |= 1 << (middle % 64);
                }
            }
        })?;
        credit(edges, matrix, stack, size, (domain == Domain::Arcs).then_some(arcs.start), table, pulse)
    };
    let mut table =
        work.sum_over(skeleton.node_count(), skeleton.size(domain), Corner::bytes(skeleton), state, visit)?;
    if domain == Domain::Arcs {
        mirror(skeleton, &mut table);
    }
    Ok(table)
}

/// Adds the cliques through each edge of the matrix to the sum or, given the lowest node's first upward arc, to their arcs.
#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn credit<T: Count>(
    edges: &[[u32; 3]],
    matrix: &[u64],
    stack: &mut [u64],
    size: usize,
    first_arc: Option<usize>,
    table: &mut [T],
    pulse: &mut Pulse,
) -> Result<()> {
    let width = stack.len() / size;
    let orders = [size, size - 2, size - 3].map(|nodes| T::of_size(factorial(nodes)));
    for &[a, b, arc] in edges {
        let [first, second] = [a, b].map(|end| &matrix[end as usize * width..][..width]);
        let found = if size == 4 {
            shared(first, second)
        } else {
            (0..width).for_each(|word| stack[word] = first[word] & second[word]);
            within(matrix, width, stack, size - 3, pulse)?
        };
        let found = T::of(found.into());
        if let Some(first_arc) = first_arc {
            table[arc as usize] += orders[1] * found;
            table[first_arc + a as usize] += orders[2] * found;
            table[first_arc + b as usize] += orders[2] * found;
        } else {
            table[0] += orders[0] * found;
        }
    }
    Ok(())
}

#[inline(always)]
fn shared(first: &[u64], second: &[u64]) -> u64 {
    first.iter().zip(second).map(|(a, b)| u64::from((a & b).count_ones())).sum()
}

/// The cliques of two nodes or more within the first set of the stack, which it empties.
#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn within(matrix: &[u64], width: usize, stack: &mut [u64], size: usize, pulse: &mut Pulse) -> Result<u64> {
    let (set, deeper) = stack.split_at_mut(width);
    let mut count = 0;
    pulse.step(8 * width)?;
    for word in 0..width {
        while set[word] != 0 {
            let row = &matrix[(64 * word + set[word].trailing_zeros() as usize) * width..][..width];
            set[word] &= set[word] - 1;
            count += if size == 2 {
                shared(set, row)
            } else {
                (0..width).for_each(|word| deeper[word] = set[word] & row[word]);
                within(matrix, width, deeper, size - 1, pulse)?
            };
        }
    }
    Ok(count)
}
