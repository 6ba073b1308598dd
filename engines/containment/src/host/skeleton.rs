//! The simple undirected graph beneath a graph.

use hassedb_graph::{Block, GraphView, NodeId};

/// The skeletons of a block's graphs, or `None` if each is its own.
pub(super) fn of(block: &Block) -> Option<Block> {
    if !block.is_directed() && block.views().all(is_simple) {
        return None;
    }
    let mut skeleton = Block::new(false);
    skeleton.reserve(block.node_count(), block.edge_count());
    for graph in block.views() {
        skeleton.push_rows(graph.node_labels(), |node| neighbors(graph, node));
    }
    Some(skeleton)
}

/// Each other node that is a neighbour in either direction, once and in order.
fn neighbors(graph: GraphView<'_>, node: NodeId) -> impl Iterator<Item = NodeId> {
    let incoming = if graph.is_directed() { graph.incoming().neighbors(node) } else { &[] };
    let mut rows = [graph.outgoing().neighbors(node), incoming];
    let merged = std::iter::from_fn(move || {
        let next = *rows.iter().filter_map(|row| row.first()).min()?;
        rows = rows.map(|row| &row[row.iter().take_while(|&&other| other == next).count()..]);
        Some(next)
    });
    merged.filter(move |&other| other != node)
}

fn is_simple(graph: GraphView<'_>) -> bool {
    let rows = || graph.nodes().map(|node| graph.outgoing().neighbors(node));
    // A loop is listed once and any other edge twice.
    rows().map(<[_]>::len).sum::<usize>() == 2 * graph.edge_count()
        && rows().all(|row| row.windows(2).all(|pair| pair[0] != pair[1]))
}
