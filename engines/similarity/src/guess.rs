//! A quick guess at a mapping between two graphs that are nearly the same, in time close to linear.
//!
//! A node's colour of round r stands for all within r edges of it (colour refinement). The mapping starts from a pair
//! whose colours agree for longest, and spreads along edges, first where they agree best. Where that meets a lower
//! bound, no search is needed.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hassedb_graph::{GraphView, Interrupted, LabelId, NodeId, Pulse};

use crate::Labelled;

const ROUNDS: usize = 8;
/// The most free nodes that are compared to find an image. More would make a hub cost the square of its degree.
const MOST_COMPARED: usize = 16;

/// A byte of each round's colour, the first round's highest. Nodes are alike for as long as these agree.
type Colours = u64;

fn mix(value: u32) -> u32 {
    let value = value.wrapping_mul(0x9E37_79B1);
    (value ^ value >> 15).wrapping_mul(0x85EB_CA6B)
}

fn colours(graph: Labelled<'_>, pulse: &mut Pulse<'_>) -> Result<Vec<Colours>, Interrupted> {
    let mut latest = (LabelId::NONE, 0);
    let mut hash = |label: LabelId| {
        if label != latest.0 {
            latest = (
                label,
                graph.labels.text(label).map_or(0, |text| FixedState::default().hash_one(text) as u32),
            );
        }
        latest.1
    };
    let mut current: Vec<_> = graph.view.node_labels().iter().map(|&label| mix(hash(label))).collect();
    let edge = |edge: hassedb_graph::Edge| (edge.source.index(), edge.target.index(), hash(edge.label));
    let edges: Vec<_> = graph.view.edges().map(edge).collect();
    let (mut all, mut next) = (vec![0; current.len()], current.clone());
    let backward = u32::from(graph.view.is_directed());
    for _ in 0..ROUNDS {
        pulse.step(current.len() + edges.len())?;
        for &(source, target, label) in &edges {
            next[source] = next[source].wrapping_add(current[target].rotate_left(7) ^ label);
            next[target] = next[target].wrapping_add(current[source].rotate_left(7 + 9 * backward) ^ label);
        }
        for ((all, current), next) in all.iter_mut().zip(&mut current).zip(&mut next) {
            *all = *all << 8 | Colours::from(*current >> 24);
            *next = mix(*next);
            *current = *next;
        }
    }
    Ok(all)
}

/// The rounds for which two nodes are alike.
fn likeness(own: Colours, other: Colours) -> usize {
    (own ^ other).leading_zeros() as usize / 8
}

fn neighbors<'a>(view: GraphView<'a>, node: NodeId) -> impl Iterator<Item = NodeId> + 'a {
    let incoming = if view.is_directed() { view.incoming().neighbors(node) } else { &[] };
    view.outgoing().neighbors(node).iter().chain(incoming).copied()
}

/// An image for each node of the first graph, which has no more than the second.
pub(crate) fn guess_mapping(
    first: Labelled<'_>,
    second: Labelled<'_>,
    pulse: &mut Pulse<'_>,
) -> Result<Vec<Option<NodeId>>, Interrupted> {
    let (own, others) = (colours(first, pulse)?, colours(second, pulse)?);
    let (mut images, mut is_taken) = (vec![None; own.len()], vec![false; others.len()]);
    // Pairs that could be mapped, by likeness: those next to a mapped pair, and those that would start anew.
    let mut near: [Vec<(NodeId, NodeId)>; ROUNDS + 1] = Default::default();
    let mut seeds = seeds(&own, &others);
    let (mut unmapped, mut free) = (first.view.nodes(), second.view.nodes());
    loop {
        let next = near.iter_mut().rev().find_map(Vec::pop).or_else(|| seeds.pop()).or_else(|| {
            Some((
                unmapped.find(|node| images[node.index()].is_none())?,
                free.find(|image| !is_taken[image.index()])?,
            ))
        });
        let Some((node, image)) = next else { return Ok(images) };
        if images[node.index()].is_some() || is_taken[image.index()] {
            continue;
        }
        images[node.index()] = Some(image);
        is_taken[image.index()] = true;
        let is_open = |node: &NodeId| images[node.index()].is_none();
        for (rank, neighbor) in neighbors(first.view, node).filter(is_open).enumerate() {
            pulse.step(second.view.outgoing().neighbors(image).len() + MOST_COMPARED)?;
            let candidates = neighbors(second.view, image).filter(|other| !is_taken[other.index()]);
            for other in candidates.skip(rank.saturating_sub(MOST_COMPARED / 2)).take(MOST_COMPARED) {
                near[likeness(own[neighbor.index()], others[other.index()])].push((neighbor, other));
            }
        }
    }
}

/// For each node, one of the other graph that is most like it. The best and least ambiguous pairs come last.
fn seeds(own: &[Colours], others: &[Colours]) -> Vec<(NodeId, NodeId)> {
    let mut sorted: Vec<_> = others.iter().copied().zip((0..).map(NodeId)).collect();
    sorted.sort_unstable();
    let seed = |(node, &colours): (NodeId, &Colours)| {
        let place = sorted.partition_point(|other| other.0 < colours);
        let around = &sorted[place.saturating_sub(2)..sorted.len().min(place + 2)];
        let alike = around.iter().map(|&(other, image)| (likeness(colours, other), image));
        let (best, image) = alike.clone().max()?;
        Some(((best, alike.filter(|&(likeness, _)| likeness == best).count() == 1), node, image))
    };
    let mut seeds: Vec<_> = (0..).map(NodeId).zip(own).filter_map(seed).collect();
    seeds.sort_unstable_by_key(|&(rank, ..)| rank);
    seeds.into_iter().map(|(_, node, image)| (node, image)).collect()
}
