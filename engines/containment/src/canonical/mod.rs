//! Canonical forms: a graph written out in an order that depends on nothing but its structure and labels.

mod coloured;
mod labelling;
mod partition;
mod reader;

pub use reader::read_canonical;

use hassedb_graph::{Graph, LabelId, Monitor, NodeId};

pub(crate) use self::coloured::{Coloured, inverse};
pub(crate) use self::labelling::Labelling;
use crate::Error;

/// Whether two graphs are the same but for the numbering of their nodes. Labels are compared by their text,
/// and a missing label equals only a missing label. A directed graph is never isomorphic to an undirected one.
pub fn isomorphic(a: &Graph, b: &Graph, monitor: &Monitor) -> Result<bool, Error> {
    fn profile(graph: &Graph) -> Vec<(usize, Option<&str>)> {
        let view = graph.view();
        let mut nodes: Vec<_> =
            view.nodes().map(|node| (view.degree(node), graph.node_label(node))).collect();
        nodes.sort_unstable();
        nodes
    }

    Ok((a.node_count(), a.edge_count()) == (b.node_count(), b.edge_count())
        && profile(a) == profile(b)
        && canonical(a, monitor)? == canonical(b, monitor)?)
}

/// Text that is equal exactly for [`isomorphic`] graphs, such as `C O*2|0-1:double 0-2:double`.
///
/// It lists the labels of the nodes, `.` for none, and after a `|`, or a `>` if directed, the edges.
pub fn canonical(graph: &Graph, monitor: &Monitor) -> Result<String, Error> {
    let order = Labelling::of(&colour(graph), monitor)?.order;
    let positions = inverse(&order);
    let directed = graph.is_directed();

    let labels: Vec<_> = order.iter().map(|&node| graph.node_label(NodeId(node))).collect();
    let runs =
        labels.chunk_by(|a, b| a == b).map(|run| match (run[0].map_or(".".into(), quoted), run.len()) {
            (label, 1) => label,
            (label, length) => format!("{label}*{length}"),
        });
    let mut edges = Vec::with_capacity(graph.edge_count());
    for edge in graph.view().edges() {
        let (a, b) = (positions[edge.source.index()], positions[edge.target.index()]);
        edges.push((if directed || a <= b { (a, b) } else { (b, a) }, graph.edge_label(edge)));
    }
    edges.sort_unstable();
    let edges = edges.into_iter().map(|((source, target), label)| match label {
        Some(label) => format!("{source}-{target}:{}", quoted(label)),
        None => format!("{source}-{target}"),
    });
    let parts = [runs.collect::<Vec<_>>().join(" "), edges.collect::<Vec<_>>().join(" ")];
    Ok(parts.join(if directed { ">" } else { "|" }))
}

/// The nodes of a coloured graph, in an order that depends on no numbering. `ends` lists each edge as both of
/// its ends see it: the near node, the far node and a colour.
pub fn canonical_order(
    colours: &[u64],
    ends: Vec<(u32, u32, u8)>,
    monitor: &Monitor,
) -> Result<Vec<u32>, Error> {
    Ok(Labelling::of(&Coloured::new(colours, ends), monitor)?.order)
}

fn quoted(label: &str) -> String {
    if label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        label.to_owned()
    } else {
        format!("'{}'", label.replace('\'', "''"))
    }
}

fn colour(graph: &Graph) -> Coloured {
    let view = graph.view();
    let mut used: Vec<_> =
        view.node_labels().iter().copied().chain(view.edges().map(|edge| edge.label)).collect();
    used.sort_unstable();
    used.dedup();
    let ranks = coloured::ranks(&used.iter().map(|&label| graph.labels().text(label)).collect::<Vec<_>>());
    let rank = |label: LabelId| ranks[used.partition_point(|&other| other < label)];

    let nodes: Vec<_> = view.node_labels().iter().map(|&label| rank(label)).collect();
    let ends = view.edges().flat_map(|edge| {
        let (source, target) = (edge.source.0, edge.target.0);
        let label = rank(edge.label);
        [(source, target, (label, false)), (target, source, (label, view.is_directed()))]
    });
    Coloured::new(&nodes, ends.collect())
}
