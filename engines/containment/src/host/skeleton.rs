//! The simple undirected graph beneath a graph.

use hassedb_graph::{Block, Edge, GraphView, LabelId, NodeId};

/// The skeletons of a block's graphs, or `None` if each is its own.
pub(super) fn of(block: &Block) -> Option<Block> {
    if !block.is_directed() && block.views().all(is_simple) {
        return None;
    }
    let mut skeleton = Block::new(false);
    skeleton.reserve(block.node_count(), block.edge_count());
    for graph in block.views() {
        let edges = (0..graph.node_count() as u32).flat_map(|source| edges_onward(graph, NodeId(source)));
        skeleton.push_from(graph.node_labels(), edges);
    }
    Some(skeleton)
}

/// One edge to each later node that is a neighbour in either direction, in order.
fn edges_onward(graph: GraphView<'_>, source: NodeId) -> impl Iterator<Item = Edge> + Clone {
    let (mut rows, mut last) =
        ([graph.outgoing().neighbors(source), graph.incoming().neighbors(source)], source);
    std::iter::from_fn(move || {
        rows = rows.map(|row| &row[row.iter().take_while(|&&node| node <= last).count()..]);
        last = *rows.iter().filter_map(|row| row.first()).min()?;
        Some(Edge { source, target: last, label: LabelId::NONE })
    })
}

fn is_simple(graph: GraphView<'_>) -> bool {
    let rows = || graph.nodes().map(|node| graph.outgoing().neighbors(node));
    // A loop is listed once and any other edge twice; parallel edges differ in their labels.
    rows().map(<[_]>::len).sum::<usize>() == 2 * graph.edge_count()
        && !(graph.outgoing().has_labels() && rows().any(|row| row.windows(2).any(|pair| pair[0] == pair[1])))
}
