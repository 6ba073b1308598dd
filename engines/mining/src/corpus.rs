//! The graphs that are mined, with their arcs packed four at a time.

use std::sync::OnceLock;

use hassedb_containment::{Hosts, MatchContext, Matcher, Scratch, Semantics, prefetch};
use hassedb_graph::{
    Block, Census, Csr, Graph, GraphView, Labels, Monitor, Pattern, Pulse, Reservation, Result,
};

use crate::alphabet::{Alphabet, Kind, Label, NO_KIND};
use crate::code::Code;
use crate::twins::{Arc, earlier_twins};

/// The graphs to mine.
#[derive(Debug)]
pub struct Graphs {
    /// Their structure.
    pub block: Block,
    /// The dictionary of their labels, which the patterns share.
    pub labels: std::sync::Arc<Labels>,
}

/// A node of one graph. Larger graphs have no occurrences listed.
pub(crate) type Node = u16;
pub(crate) const NO_NODE: Node = Node::MAX;

/// Four arcs, or fewer and some padding, so that a node of a molecule is read without a branch.
#[derive(Clone, Copy)]
pub(crate) struct Quad {
    pub targets: [Node; 4],
    pub kinds: [Kind; 4],
}

impl Quad {
    fn new(arcs: &[Arc]) -> Self {
        let mut quad = Self { targets: [NO_NODE; 4], kinds: [NO_KIND; 4] };
        for (at, arc) in arcs.iter().take(4).enumerate() {
            quad.targets[at] = arc.target as Node;
            quad.kinds[at] = arc.kind;
        }
        quad
    }
}

#[derive(Clone, Copy)]
struct NodeRecord {
    first: Quad,
    /// Where its further quads start among the corpus's, and how many there are.
    further: u32,
    further_count: u16,
    earlier_twin: Node,
}

/// One graph whose occurrences can be listed.
#[derive(Clone, Copy)]
pub(crate) struct Host<'a> {
    nodes: &'a [NodeRecord],
    quads: &'a [Quad],
}

impl<'a> Host<'a> {
    fn further(self, record: &NodeRecord) -> &'a [Quad] {
        &self.quads[record.further as usize..][..record.further_count.into()]
    }

    #[inline(always)]
    pub fn for_each_quad(self, node: Node, mut visit: impl FnMut(&Quad)) {
        let record = &self.nodes[usize::from(node)];
        let (mut quad, mut visited) = (&record.first, 0);
        loop {
            visit(quad);
            if visited == record.further_count {
                return;
            }
            quad = &self.further(record)[usize::from(visited)];
            visited += 1;
        }
    }

    /// A node's arcs, each as its target and kind.
    pub fn arcs(self, node: Node) -> impl Iterator<Item = (Node, Kind)> + 'a {
        let record = &self.nodes[usize::from(node)];
        let quads = [&record.first].into_iter().chain(self.further(record));
        quads
            .flat_map(|quad| quad.targets.into_iter().zip(quad.kinds))
            .filter(|&(target, _)| target != NO_NODE)
    }

    #[inline(always)]
    pub fn has_kind(self, node: Node, kind: Kind) -> bool {
        let mut found = false;
        self.for_each_quad(node, |quad| {
            found |= quad.kinds.iter().fold(false, |any, &own| any | (own == kind))
        });
        found
    }

    #[inline(always)]
    pub fn has_arc(self, node: Node, target: Node, kind: Kind) -> bool {
        let mut found = false;
        self.for_each_quad(node, |quad| {
            (0..4).for_each(|at| found |= (quad.targets[at] == target) & (quad.kinds[at] == kind))
        });
        found
    }

    /// Starts to bring a small graph into the processor's cache.
    #[inline]
    pub fn prefetch(self) {
        const LINE_BYTES: usize = 64;

        for line in 0..(size_of_val(self.nodes) / LINE_BYTES + 1).min(32) {
            prefetch(self.nodes.as_ptr().wrapping_byte_add(line * LINE_BYTES));
        }
    }

    /// [`NO_NODE`] if it has none.
    #[inline]
    pub fn earlier_twin(self, node: Node) -> Node {
        self.nodes[usize::from(node)].earlier_twin
    }
}

pub(crate) struct Corpus {
    graphs: Graphs,
    pub alphabet: Alphabet,
    /// A row for each graph, which is empty if only the matcher can search it.
    nodes: Csr<NodeRecord>,
    quads: Vec<Quad>,
    matcher_alphabet: hassedb_containment::Alphabet,
    /// Made for a graph when the matcher first searches it.
    matcher_hosts: Vec<OnceLock<Box<(Hosts, Reservation)>>>,
    _held: Reservation,
}

impl Corpus {
    /// Leaves out the arcs of each type whose graphs `is_viable` rejects.
    pub fn new(graphs: Graphs, is_viable: impl Fn(&[u32]) -> bool, monitor: &Monitor) -> Result<Self> {
        let (block, pulse) = (&graphs.block, &mut Pulse::new(monitor));
        let held = monitor.reserve(
            block.heap_size() + size_of::<NodeRecord>() * block.node_count() + 8 * block.edge_count(),
        )?;
        let census = Census::of(graphs.labels.clone(), block.views());
        let alphabet = Alphabet::new(&graphs, &census, is_viable, pulse)?;

        let mut nodes = Csr::with_capacity(block.len(), block.node_count());
        let mut quads = Vec::new();
        for view in block.views() {
            pulse.step(view.edge_count() + 1)?;
            nodes.push(pack(view, &alphabet, &mut quads).unwrap_or_default());
        }
        Ok(Self {
            matcher_alphabet: hassedb_containment::Alphabet::new(&census),
            matcher_hosts: block.views().map(|_| OnceLock::new()).collect(),
            graphs,
            alphabet,
            nodes,
            quads,
            _held: held,
        })
    }

    #[inline]
    pub fn host(&self, graph: u32) -> Host<'_> {
        Host { nodes: &self.nodes[graph as usize], quads: &self.quads }
    }

    /// The nodes of a graph that have a label and no earlier twin; none if only the matcher can search it.
    pub fn roots(&self, graph: u32, label: Label) -> impl Iterator<Item = Node> {
        let code = self.alphabet.nodes.codes[label as usize];
        let nodes =
            self.graphs.block.view(graph as usize).node_labels().iter().zip(&self.nodes[graph as usize]);
        (0..)
            .zip(nodes)
            .filter(move |(_, (own, node))| **own == code && node.earlier_twin == NO_NODE)
            .map(|it| it.0)
    }

    /// A pattern as a graph.
    pub fn graph(&self, code: &Code) -> Graph {
        let block = code.block(&self.alphabet, self.graphs.block.is_directed());
        Graph::from_block(&block.into(), 0, self.graphs.labels.clone())
    }

    /// The matcher's test of whether a graph contains a pattern.
    pub fn matcher<'a>(
        &'a self,
        code: &Code,
        scratch: &'a mut Scratch,
        monitor: &'a Monitor,
    ) -> Result<impl FnMut(u32) -> Result<bool> + use<'a>> {
        let pattern = Pattern::of(self.graph(code).view(), &self.graphs.labels);
        let matcher = Matcher::new(&pattern, Semantics::default(), &self.matcher_alphabet)?;
        Ok(move |graph| {
            let host = self.matcher_host(graph, monitor)?.get(0);
            Ok(matcher.contains(host, &mut MatchContext { scratch, conditions: &mut (), monitor })?)
        })
    }

    fn matcher_host(&self, graph: u32, monitor: &Monitor) -> Result<&Hosts> {
        let slot = &self.matcher_hosts[graph as usize];
        if let Some(made) = slot.get() {
            return Ok(&made.0);
        }
        let alone = Graph::from_view(self.graphs.block.view(graph as usize), self.graphs.labels.clone());
        let hosts = Hosts::new(alone.block().clone(), &self.matcher_alphabet);
        let held = monitor.reserve(hosts.heap_size())?;
        Ok(&slot.get_or_init(|| Box::new((hosts, held))).0)
    }
}

/// Appends a graph's arcs to `quads`, and gives its nodes, unless only the matcher can search it.
fn pack(view: GraphView<'_>, alphabet: &Alphabet, quads: &mut Vec<Quad>) -> Option<Vec<NodeRecord>> {
    if alphabet.has_wildcards() || view.node_count() >= NO_NODE.into() {
        return None;
    }
    let mut arcs = Vec::with_capacity(2 * view.edge_count());
    alphabet.for_each_edge(view, |source, target, arc, _| {
        let Some(kind) = alphabet.kind(arc) else { return };
        arcs.push((source as usize, Arc { target, kind }));
        if source != target {
            arcs.push((target as usize, Arc { target: source, kind: alphabet.reverse(arc.source, kind) }));
        }
    });
    let mut rows = Csr::grouped(view.node_count(), arcs.iter().copied());
    for node in 0..view.node_count() {
        let span = rows.span(node);
        rows.items_mut()[span].sort_unstable();
    }

    let labels: Vec<_> = view.node_labels().iter().map(|&code| alphabet.nodes.rank(code)).collect();
    let twins = earlier_twins(&labels, |node| &rows[node as usize]);
    let mut nodes = Vec::with_capacity(labels.len());
    for (row, twin) in rows.rows().zip(twins) {
        let further = quads.len();
        quads.extend(row.chunks(4).skip(1).map(Quad::new));
        nodes.push(NodeRecord {
            first: Quad::new(row),
            further: further.try_into().ok()?,
            further_count: (quads.len() - further).try_into().ok()?,
            earlier_twin: twin.map_or(NO_NODE, |twin| twin as Node),
        });
    }
    Some(nodes)
}
