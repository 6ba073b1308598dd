//! Two graphs, and which of their labels go together.

use hassedb_graph::{Error, ErrorKind, Graph, GraphView, LabelId, Labels, Result};

use crate::linked::Run;

/// The most nodes and edges in a graph that is searched. Costs then stay far from overflow.
const MAX_ELEMENTS: usize = 10_000_000;

/// A graph's structure, with the dictionary of its labels.
#[derive(Clone, Copy, Debug)]
pub struct Labelled<'a> {
    /// The structure.
    pub view: GraphView<'a>,
    /// The dictionary.
    pub labels: &'a Labels,
}

impl<'a> Labelled<'a> {
    /// That of a graph in memory.
    pub fn of(graph: &'a Graph) -> Self {
        Self { view: graph.view(), labels: graph.labels() }
    }

    /// Whether a label of its own and a label of another graph are the same. No label is the same as no label.
    pub fn has_same(self, other: Self) -> impl Fn(LabelId, LabelId) -> bool {
        move |own, others| self.labels.text(own) == other.labels.text(others)
    }

    /// The same, but as a pattern: what has no label accepts any.
    pub fn accepts(self, other: Self) -> impl Fn(LabelId, LabelId) -> bool {
        move |own, others| own == LabelId::NONE || self.has_same(other)(own, others)
    }
}

/// A pattern that is to be mapped into a host.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    /// It is directed only if the host is.
    pub pattern: GraphView<'a>,
    /// The host.
    pub host: GraphView<'a>,
    /// Whether a node label of the pattern accepts one of the host.
    pub nodes_fit: &'a dyn Fn(LabelId, LabelId) -> bool,
    /// The same for edges. Parallel edges of the pattern may accept the same label only if they have the same, or none.
    pub edges_fit: &'a dyn Fn(LabelId, LabelId) -> bool,
}

impl<'a> Pair<'a> {
    /// With one test for the labels of nodes and edges.
    pub fn new(
        pattern: GraphView<'a>,
        host: GraphView<'a>,
        fit: &'a dyn Fn(LabelId, LabelId) -> bool,
    ) -> Self {
        Self { pattern, host, nodes_fit: fit, edges_fit: fit }
    }

    pub(crate) fn check_size(&self) -> Result<()> {
        let size = |view: GraphView<'_>| view.node_count() + view.edge_count();
        let size = size(self.pattern).max(size(self.host));
        if size > MAX_ELEMENTS {
            let cause = format!(
                "a graph of {size} nodes and edges is too large to compare; the limit is {MAX_ELEMENTS}"
            );
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        Ok(())
    }

    pub(crate) fn fits(&self, own: &Run, other: &Run) -> bool {
        own.direction.allows(other.direction) && (self.edges_fit)(own.label, other.label)
    }

    /// The most edges of a bundle of the pattern that can map to distinct edges of a bundle of the host.
    pub(crate) fn overlap(&self, own: &[Run], others: &[Run]) -> i32 {
        if let ([own], [other]) = (own, others) {
            return if self.fits(own, other) { own.count.min(other.count) } else { 0 };
        }
        let (mut left, mut paired) = (others.to_vec(), 0);
        // Those with no label come last, and take what the others leave.
        for run in own.iter().rev() {
            let mut wanted = run.count;
            for other in left.iter_mut().filter(|other| self.fits(run, other)) {
                let taken = wanted.min(other.count);
                wanted -= taken;
                other.count -= taken;
                paired += taken;
            }
        }
        paired
    }
}

/// Fails if only one of two graphs is directed.
pub(crate) fn check_directions(first: Labelled<'_>, second: Labelled<'_>) -> Result<()> {
    if first.view.is_directed() != second.view.is_directed() {
        return Err(Error::value("a directed graph cannot be compared with an undirected one"));
    }
    Ok(())
}
