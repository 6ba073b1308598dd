//! A graph or a pattern as the counting embedding sees it: small codes in place of labels, and no loops.

use hassedb_graph::{GraphView, LabelId};

use super::key::{Detail, FIELD_BITS, MAX_DEPTH};
use crate::Alphabet;
use crate::alphabet::LabelCounts;

/// The codes of one [`Detail`]. They follow the labels' ranks; the rarest labels may share the last code.
#[derive(Clone, Copy)]
pub(super) struct Coding<'a> {
    pub detail: Detail,
    /// Whether edges have a direction that the codes tell.
    pub directed: bool,
    /// The edges of its largest trees. Where edges differ, trees that ignore them are worth less.
    pub deepest: usize,
    alphabet: &'a Alphabet,
    node_codes: usize,
    edge_codes: usize,
}

impl<'a> Coding<'a> {
    const MAX_EDGE_CODES: usize = 16;

    pub fn new(detail: Detail, alphabet: &'a Alphabet, directed: bool) -> Self {
        let edges_differ = directed || alphabet.edges.is_varied();
        let deepest = if edges_differ && detail == Detail::Nodes { 3 } else { MAX_DEPTH };
        let directed = directed && detail == Detail::Edges;
        let edge_labels = if detail == Detail::Edges { alphabet.edges.ranking.len() } else { 1 };
        let edge_codes = edge_labels.clamp(1, Self::MAX_EDGE_CODES);
        let fitting = (1 << FIELD_BITS) / (edge_codes << u8::from(directed));
        Self {
            detail,
            directed,
            deepest,
            alphabet,
            node_codes: if detail == Detail::Unlabelled { 1 } else { fitting },
            edge_codes,
        }
    }

    /// The codings under which a segment's graphs are counted. Unlabelled features come with those of nodes.
    pub fn all(alphabet: &'a Alphabet, directed: bool) -> impl Iterator<Item = Self> {
        let edges = (directed || alphabet.edges.is_varied()).then_some(Detail::Edges);
        [Detail::Nodes].into_iter().chain(edges).map(move |detail| Self::new(detail, alphabet, directed))
    }

    /// Whether node labels show in the codes.
    pub fn has_node_labels(&self) -> bool {
        self.detail != Detail::Unlabelled && self.alphabet.nodes.is_varied()
    }

    /// Whether unlabelled features are counted along with its own.
    pub fn counts_unlabelled(&self) -> bool {
        self.detail == Detail::Nodes && self.has_node_labels()
    }

    /// Whether edge labels show in the codes.
    pub fn has_edge_labels(&self) -> bool {
        self.edge_codes > 1
    }

    /// `None` if the code depends on a label that is not known, or not in the alphabet.
    #[inline]
    pub fn node(&self, label: Option<LabelId>) -> Option<u32> {
        if !self.has_node_labels() {
            return Some(0);
        }
        let code = self.alphabet.nodes.rank(label?)?.min(self.node_codes - 1);
        Some(((code * self.edge_codes) << u8::from(self.directed)) as u32)
    }

    /// What an edge adds to the code of its target, and to that of its source.
    #[inline]
    pub fn edge(&self, label: Option<LabelId>) -> Option<[u32; 2]> {
        let code = if self.has_edge_labels() {
            self.alphabet.edges.rank(label?)?.min(self.edge_codes - 1)
        } else {
            0
        };
        let forward = (code as u32) << u8::from(self.directed);
        Some([forward, forward + u32::from(self.directed)])
    }

    /// Whether no other label has the code of this node label.
    pub fn isolates_node(&self, label: LabelId) -> bool {
        has_own_code(&self.alphabet.nodes, label, self.node_codes)
    }

    /// Whether no other label has the code of this edge label.
    pub fn isolates_edge(&self, label: LabelId) -> bool {
        has_own_code(&self.alphabet.edges, label, self.edge_codes)
    }
}

fn has_own_code(tally: &LabelCounts, label: LabelId, codes: usize) -> bool {
    tally.ranking.len() <= codes || tally.rank(label).is_some_and(|rank| rank + 1 < codes)
}

/// An edge, seen from one end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HalfEdge {
    /// The code of the far node together with the edge.
    pub code: u16,
    /// The same, seen from the far node.
    pub back: u16,
    pub far: u32,
}

/// A node or edge whose code is not known is left out, which can only lower a count.
#[derive(Default)]
pub(super) struct CodedGraph {
    pub codes: Vec<Option<u32>>,
    /// By node, its range of `arcs`.
    rows: Vec<(u32, u32)>,
    arcs: Vec<HalfEdge>,
    edges: Vec<(u32, HalfEdge)>,
}

impl CodedGraph {
    /// Codes a graph. `recode` gives the alphabet's code for a node label, and for an edge label.
    #[inline]
    pub fn load(
        &mut self,
        graph: GraphView<'_>,
        coding: &Coding<'_>,
        recode: impl Fn(LabelId) -> Option<LabelId>,
    ) {
        let nodes = graph.node_labels().iter().map(|&label| coding.node(recode(label)));
        let edges = graph.edges().map(|edge| (edge.source.0, edge.target.0, coding.edge(recode(edge.label))));
        self.fill(nodes, edges);
    }

    /// Codes nodes and edges that are given as their [`Coding`] has them.
    #[inline]
    pub fn fill(
        &mut self,
        nodes: impl Iterator<Item = Option<u32>>,
        edges: impl Iterator<Item = (u32, u32, Option<[u32; 2]>)>,
    ) {
        self.codes.clear();
        self.codes.extend(nodes);
        self.rows.clear();
        self.rows.resize(self.codes.len(), (0, 0));
        self.edges.clear();
        edges.for_each(|(source, target, codes)| {
            let ends = (self.codes[source as usize], self.codes[target as usize]);
            if let (Some([forward, backward]), (Some(near), Some(far)), true) =
                (codes, ends, source != target)
            {
                let code = (far + forward) as u16;
                let back = (near + backward) as u16;
                self.edges.push((source, HalfEdge { code, back, far: target }));
                self.rows[source as usize].1 += 1;
                self.rows[target as usize].1 += 1;
            }
        });
        self.list_arcs();
    }

    /// Turns the degrees in `rows` into ranges of sorted, distinct half-edges.
    fn list_arcs(&mut self) {
        let mut total = 0;
        for row in &mut self.rows {
            (*row, total) = ((total, total), total + row.1);
        }
        self.arcs.resize(total as usize, HalfEdge::default());
        for &(source, arc) in &self.edges {
            let reverse = HalfEdge { code: arc.back, back: arc.code, far: source };
            for (node, arc) in [(source, arc), (arc.far, reverse)] {
                let end = &mut self.rows[node as usize].1;
                self.arcs[*end as usize] = arc;
                *end += 1;
            }
        }
        for (start, end) in self.rows.iter_mut().filter(|(start, end)| end - start > 1) {
            let row = &mut self.arcs[*start as usize..*end as usize];
            row.sort_unstable_by_key(|arc| u64::from(arc.code) << 32 | u64::from(arc.far));
            let mut kept = 1;
            for position in 1..row.len() {
                row[kept] = row[position];
                kept += usize::from(row[kept] != row[kept - 1]);
            }
            *end = *start + kept as u32;
        }
    }

    pub fn nodes(&self) -> std::ops::Range<u32> {
        0..self.codes.len() as u32
    }

    /// The nodes and edges together.
    pub fn size(&self) -> usize {
        self.codes.len() + self.edges.len()
    }

    /// The ends of each edge as it was given. Several may be one half-edge.
    pub fn ends(&self) -> impl ExactSizeIterator<Item = [u32; 2]> {
        self.edges.iter().map(|&(source, arc)| [source, arc.far])
    }

    /// The edges at a node, by code.
    #[inline]
    pub fn arcs(&self, node: u32) -> &[HalfEdge] {
        let (start, end) = self.rows[node as usize];
        &self.arcs[start as usize..end as usize]
    }
}
