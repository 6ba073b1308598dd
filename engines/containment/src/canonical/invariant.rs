//! Tells apart the nodes of dense regular graphs, which refinement cannot, by the small cliques on their edges.
//!
//! That settles most strongly regular graphs and Latin squares with no search.

use multiversion::multiversion;

use hassedb_graph::mix;

use super::coloured::Coloured;

const MIN_NODES: usize = 16;
const MAX_NODES: usize = 4096;
const MIN_DEGREE: usize = 6;
/// In operations on words.
const MAX_WORK: usize = 1 << 28;

/// For each node, a hash of how many triangles and cliques of four lie on each of its edges, if that is worth its cost.
pub(super) fn clique_profiles(graph: &Coloured) -> Option<Vec<u64>> {
    let count = graph.colours.len();
    let width = count.div_ceil(64);
    if !(MIN_NODES..=MAX_NODES).contains(&count) || graph.arc_count() < MIN_DEGREE.max(width / 2) * count {
        return None;
    }
    let wedges: u64 = graph.nodes().map(|node| (graph.arcs(node).len() as u64).pow(2)).sum();
    // Only the wedges that close cost anything.
    let is_affordable = wedges / 8 * width as u64 <= MAX_WORK as u64;
    is_affordable.then(|| profiles(graph, width))
}

#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn profiles(graph: &Coloured, width: usize) -> Vec<u64> {
    let mut matrix = vec![0_u64; graph.colours.len() * width];
    for (node, row) in graph.nodes().zip(matrix.chunks_exact_mut(width)) {
        graph.arcs(node).iter().for_each(|&(far, _)| row[far as usize / 64] |= 1 << (far % 64));
    }
    let row = |node: usize| &matrix[node * width..][..width];
    let (mut profiles, mut shared) = (vec![0_u64; graph.colours.len()], vec![0; width]);
    for node in graph.nodes() {
        for &(far, _) in graph.arcs(node).iter().filter(|&&(far, _)| far < node) {
            let pairs = row(node as usize).iter().zip(row(far as usize));
            shared.iter_mut().zip(pairs).for_each(|(shared, (own, other))| *shared = own & other);
            let (mut triangles, mut cliques) = (0_u64, 0_u64);
            for word in 0..width {
                while shared[word] != 0 {
                    let third = row(64 * word + shared[word].trailing_zeros() as usize);
                    shared[word] &= shared[word] - 1;
                    triangles += 1;
                    cliques +=
                        (word..width).map(|at| u64::from((shared[at] & third[at]).count_ones())).sum::<u64>();
                }
            }
            for end in [node, far] {
                profiles[end as usize] = profiles[end as usize].wrapping_add(mix(triangles << 32 | cliques));
            }
        }
    }
    profiles
}
