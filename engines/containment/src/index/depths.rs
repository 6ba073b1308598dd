//! How large the trees are that each graph of a segment has counted.
//!
//! Time and space are both held to a constant for each node and edge of the segment. Time is estimated from
//! degrees, and the graphs that cost least for their size are served first. Space is measured on a sample.

use foldhash::HashSet;
use hassedb_graph::GraphView;

use super::coded::Coding;
use super::features::{FeatureCounter, tree_costs};
use super::key::{EXACT_DEPTH, Key, MAX_DEPTH};

/// Estimated trees for each node and edge.
pub(super) const STEPS: f32 = 96.0;
/// Entries of the index for each node and edge, where a new key counts as several.
const ENTRIES: usize = 8;
const ENTRIES_PER_KEY: usize = 12;
/// The nodes and edges of the sample.
const SAMPLE_SIZE: usize = 1 << 15;
/// Entries allowed on top, as nearly every key of a small segment is new.
const SPARE_ENTRIES: usize = 1 << 14;

pub(super) fn size_of_graph(graph: &GraphView<'_>) -> usize {
    graph.node_count() + graph.edge_count()
}

pub(super) fn choose(graphs: &[GraphView<'_>], codings: &[Coding<'_>]) -> Vec<usize> {
    let mut depths = within_time(graphs);
    let deepest = within_space(graphs, &depths, &codings[codings.len() - 1]);
    // With labelled edges, the largest trees are half of the work and rule out little more.
    let deepest = if codings.len() > 1 { deepest.min(EXACT_DEPTH) } else { deepest };
    depths.iter_mut().for_each(|depth| *depth = deepest.min(*depth));
    depths
}

fn within_time(graphs: &[GraphView<'_>]) -> Vec<usize> {
    let costs = graphs.iter().map(|graph| {
        let incoming = |node| if graph.is_directed() { graph.incoming().neighbors(node).len() } else { 0 };
        tree_costs(graph.nodes().map(|node| graph.outgoing().neighbors(node).len() + incoming(node)))
    });
    let costs: Vec<_> = costs.collect();
    let allowance = f64::from(STEPS) * graphs.iter().map(size_of_graph).sum::<usize>() as f64;
    let mut depths = vec![1; graphs.len()];
    let mut served: Vec<_> = (0..graphs.len()).collect();
    let cost_at = |depth: usize, row: usize| f64::from(costs[row][depth]);
    for depth in 2..=MAX_DEPTH {
        let cost = |row: &usize| cost_at(depth, *row);
        if served.iter().map(cost).sum::<f64>() > allowance {
            served
                .sort_by_cached_key(|row| (cost(row) / (1 + size_of_graph(&graphs[*row])) as f64).to_bits());
            let mut spent = 0.0;
            served.retain(|row| {
                spent += cost(row);
                spent <= allowance
            });
        }
        // A family that most graphs lack rules out too few to be worth its pages.
        if 2 * served.len() < graphs.len() {
            break;
        }
        served.iter().for_each(|&row| depths[row] = depth);
    }
    depths
}

fn within_space(graphs: &[GraphView<'_>], depths: &[usize], coding: &Coding<'_>) -> usize {
    let stride = graphs.iter().map(size_of_graph).sum::<usize>().div_ceil(SAMPLE_SIZE).max(1);
    let sample = graphs.iter().zip(depths).filter(|(graph, _)| size_of_graph(graph) <= 4 * SAMPLE_SIZE);
    let mut counter = FeatureCounter::default();
    let mut size = 0;
    let (mut in_graph, mut in_sample) = (HashSet::<Key>::default(), HashSet::default());
    let mut entries = [0; MAX_DEPTH + 1];
    for (graph, &depth) in sample.step_by(stride) {
        size += size_of_graph(graph);
        counter.coded.load(*graph, coding, Some);
        counter.embed(coding, depth, &mut |key| _ = in_graph.insert(key));
        for key in in_graph.drain() {
            if let Some(entries) = entries.get_mut(key.family()) {
                *entries += if in_sample.insert(key) { ENTRIES_PER_KEY } else { 1 };
            }
        }
    }
    if size == 0 {
        return 1;
    }
    let fits = |depth: &usize| entries[..=*depth].iter().sum::<usize>() <= ENTRIES * size + SPARE_ENTRIES;
    (2..=MAX_DEPTH).take_while(fits).last().unwrap_or(1)
}
