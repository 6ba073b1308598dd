//! Canonical forms: a graph written out in an order that depends on nothing but its structure and labels.

mod coloured;
mod invariant;
mod labelling;
mod partition;
mod reader;
mod residual;
mod search;

pub use reader::read_canonical;

use hassedb_graph::{Graph, GraphView, LabelId, Monitor, NodeId};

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
    let (view, ranks) = (graph.view(), LabelRanks::of(graph));
    let order = Labelling::of(&colour(view, &ranks), monitor)?.order;
    let positions = inverse(&order);
    let mut text = String::with_capacity(8 * (view.node_count() + view.edge_count()));

    let label = |node: &u32| view.node_labels()[*node as usize];
    for run in order.chunk_by(|a, b| label(a) == label(b)) {
        if !text.is_empty() {
            text.push(' ');
        }
        match graph.node_label(NodeId(run[0])) {
            Some(label) => push_label(&mut text, label),
            None => text.push('.'),
        }
        if run.len() > 1 {
            text.push('*');
            push_number(&mut text, run.len() as u32);
        }
    }
    text.push(if view.is_directed() { '>' } else { '|' });

    let (start, mut row) = (text.len(), Vec::new());
    for (source, &node) in (0..).zip(&order) {
        let arcs = view.outgoing().arcs(NodeId(node)).map(|(far, label)| (positions[far.index()], label));
        row.extend(arcs.filter(|&(target, _)| view.is_directed() || source <= target));
        row.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| ranks.of_label(a.1).cmp(&ranks.of_label(b.1)))
        });
        for (target, label) in row.drain(..) {
            if text.len() > start {
                text.push(' ');
            }
            push_number(&mut text, source);
            text.push('-');
            push_number(&mut text, target);
            if let Some(label) = graph.labels().text(label) {
                text.push(':');
                push_label(&mut text, label);
            }
        }
    }
    Ok(text)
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

fn push_label(text: &mut String, label: &str) {
    if label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        text.push_str(label);
    } else {
        text.extend(["'", &label.replace('\'', "''"), "'"]);
    }
}

/// Numbers are most of the text, so they do not go through a formatter.
#[inline]
fn push_number(text: &mut String, number: u32) {
    if number >= 100 {
        push_number(text, number / 100);
    }
    if number >= 10 {
        text.push(char::from(b'0' + (number / 10 % 10) as u8));
    }
    text.push(char::from(b'0' + (number % 10) as u8));
}

/// The labels that a graph uses, and their ranks by text.
struct LabelRanks {
    used: Vec<LabelId>,
    ranks: Vec<u32>,
}

impl LabelRanks {
    fn of(graph: &Graph) -> Self {
        let (view, mut used) = (graph.view(), Vec::with_capacity(16));
        let mut add = |label: LabelId| {
            if !used.iter().take(16).any(|&other| other == label) {
                used.push(label);
            }
        };
        add(LabelId::NONE);
        view.node_labels().iter().copied().for_each(&mut add);
        if view.outgoing().has_labels() {
            view.edges().for_each(|edge| add(edge.label));
        }
        used.sort_unstable();
        used.dedup();
        let ranks =
            coloured::ranks(&used.iter().map(|&label| graph.labels().text(label)).collect::<Vec<_>>());
        Self { used, ranks }
    }

    #[inline]
    fn of_label(&self, label: LabelId) -> u32 {
        if label == LabelId::NONE { 0 } else { self.ranks[self.used.partition_point(|&other| other < label)] }
    }
}

fn colour(view: GraphView<'_>, ranks: &LabelRanks) -> Coloured {
    let own = |node: NodeId| ranks.of_label(view.node_labels()[node.index()]);
    if view.is_simple() {
        let arcs = |node| view.outgoing().arcs(node).map(|(far, label)| (far.0, ranks.of_label(label)));
        return Coloured::from_rows(view.nodes().map(|node| (own(node), arcs(node))));
    }
    let ends = view.edges().flat_map(|edge| {
        let (source, target) = (edge.source.0, edge.target.0);
        let label = ranks.of_label(edge.label);
        [(source, target, (label, false)), (target, source, (label, view.is_directed()))]
    });
    Coloured::new(&view.nodes().map(own).collect::<Vec<_>>(), ends.collect())
}
