//! The simple undirected graph beneath a graph.

use hassedb_graph::{Block, Edge, GraphView, LabelId};

/// The skeletons of a block's graphs, or `None` if each is its own.
pub(super) fn of(block: &Block) -> Option<Block> {
    if !block.is_directed() && block.views().all(is_simple) {
        return None;
    }
    let mut skeleton = Block::new(false);
    skeleton.reserve(block.node_count(), block.edge_count());
    let (mut edges, mut later) = (Vec::new(), Vec::new());
    for graph in block.views() {
        edges.clear();
        for source in graph.nodes() {
            let neighbors =
                graph.outgoing().neighbors(source).iter().chain(graph.incoming().neighbors(source));
            later.extend(neighbors.copied().filter(|&target| target > source));
            later.sort();
            later.dedup();
            edges.extend(later.drain(..).map(|target| Edge { source, target, label: LabelId::NONE }));
        }
        skeleton.push(graph.node_labels(), &edges);
    }
    Some(skeleton)
}

fn is_simple(graph: GraphView<'_>) -> bool {
    let rows = || graph.nodes().map(|node| graph.outgoing().neighbors(node));
    // A loop is listed once and any other edge twice; parallel edges differ in their labels.
    rows().map(<[_]>::len).sum::<usize>() == 2 * graph.edge_count()
        && !(graph.outgoing().has_labels() && rows().any(|row| row.windows(2).any(|pair| pair[0] == pair[1])))
}
