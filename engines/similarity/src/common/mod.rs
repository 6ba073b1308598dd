//! The largest subgraph that two graphs have in common.

mod bits;
mod growth;
mod induced;

use fixedbitset::FixedBitSet;
use hassedb_graph::{Error, ErrorKind, GraphView, Monitor, NodeId, Result};

use self::bits::Bits;
use crate::align::{Objective, align};
use crate::linked::Linked;
use crate::pair::check_directions;
use crate::{Correspondence, Labelled, Pair};

/// The most nodes in the smaller of two graphs. The searches recurse once for each.
pub const MAX_COMMON_NODES: usize = 1000;

/// What counts as a common subgraph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    /// It has all the edges among its nodes in both graphs, and the most nodes. Otherwise it has the most edges.
    pub induced: bool,
    /// It is connected, whichever way its edges run.
    pub connected: bool,
}

/// A largest common subgraph, as the nodes and edges of the first graph that it has, and their images in the second.
/// Labels must be equal. Unless it is induced, it has a node with no edge only if that is all there is.
pub fn common_subgraph(
    first: Labelled<'_>,
    second: Labelled<'_>,
    variant: Variant,
    monitor: &Monitor,
) -> Result<Correspondence> {
    check_directions(first, second)?;
    let nodes = first.view.node_count();
    if nodes > second.view.node_count() {
        return Ok(common_subgraph(second, first, variant, monitor)?.inverse(first.view));
    } else if nodes > MAX_COMMON_NODES {
        let cause = format!(
            "the smaller graph has {nodes} nodes; the limit for a common subgraph is {MAX_COMMON_NODES}"
        );
        return Err(Error::new(ErrorKind::Limit, cause));
    }
    let same = first.has_same(second);
    let pair = Pair::new(first.view, second.view, &same);
    pair.check_size()?;
    let size = |view: GraphView<'_>| {
        if variant.induced { view.node_count() } else { view.node_count().max(view.edge_count()) }
    };
    let images = match size(first.view).max(size(second.view)) {
        _ if !variant.induced && !variant.connected => {
            align(pair, Objective::Common, 0..=i64::MAX, None, monitor)?.images
        }
        room @ ..=64 => search::<u64>(pair, variant, room, monitor)?,
        room @ ..=128 => search::<u128>(pair, variant, room, monitor)?,
        room => search::<FixedBitSet>(pair, variant, room, monitor)?,
    };
    let mut mapping = Correspondence::new(pair, images);
    if !variant.induced {
        mapping.drop_bare_nodes(first.view);
        if mapping.edge_pairs().next().is_none()
            && let Some((node, image)) = equal_nodes(pair)
        {
            mapping.nodes[node.index()] = Some(image);
        }
    }
    Ok(mapping)
}

/// Some two nodes with the same label.
fn equal_nodes(pair: Pair<'_>) -> Option<(NodeId, NodeId)> {
    let labelled = |view: GraphView<'_>| view.nodes().zip(view.node_labels().to_vec());
    labelled(pair.host).find_map(|(image, other)| {
        let own = pair.pattern.node_labels().iter().position(|&own| (pair.nodes_fit)(own, other))?;
        Some((NodeId(own as u32), image))
    })
}

/// `room` is the most members of a set.
fn search<B: Bits>(
    pair: Pair<'_>,
    variant: Variant,
    room: usize,
    monitor: &Monitor,
) -> Result<Vec<Option<NodeId>>> {
    let graphs = [Linked::new(pair.pattern), Linked::new(pair.host)];
    // A few sets for each node and link, and for each node at each depth.
    let (small, large) = (graphs[0].node_count(), graphs[1].node_count());
    let sets = 4 * (small + large)
        + graphs.iter().map(|graph| graph.links.items().len()).sum::<usize>()
        + small * small;
    let _memory = monitor.reserve(sets.saturating_mul(size_of::<B>() + room / 8))?;
    let pairs = if variant.induced {
        induced::largest::<B>(pair, &graphs, variant.connected, room, monitor)?
    } else {
        growth::largest::<B>(pair, &graphs, room, monitor)?
    };
    let mut images = vec![None; small];
    pairs.into_iter().for_each(|[node, image]| images[node] = Some(NodeId(image as u32)));
    Ok(images)
}

/// The nodes that can be reached from some, through those that are allowed.
#[inline(always)]
fn reachable<B: Bits>(starts: B, allowed: &B, neighbors: &[B]) -> B {
    let (mut reached, mut frontier) = (starts.clone(), starts);
    while !frontier.is_empty() {
        let before = reached.clone();
        frontier.members().for_each(|node| reached.add_all(&neighbors[node]));
        reached = reached.and(allowed);
        frontier = reached.without(&before);
    }
    reached
}

fn neighbor_sets<B: Bits>(graph: &Linked, room: usize) -> Vec<B> {
    graph.links.rows().map(|links| B::of(room, links.iter().map(|link| link.node))).collect()
}

/// For each node, itself and the nodes that it can be swapped with.
fn twin_sets<B: Bits>(graph: &Linked, room: usize) -> Vec<B> {
    let twins = |node: usize| match graph.links[node].iter().min_by_key(|link| graph.links[link.node].len()) {
        Some(near) => {
            let others = graph.links[near.node].iter().map(|link| link.node).chain([near.node]);
            B::of(room, others.filter(|&other| graph.are_twins(node, other)))
        }
        None => B::of(room, (0..graph.node_count()).filter(|&other| graph.are_twins(node, other))),
    };
    (0..graph.node_count()).map(twins).collect()
}
