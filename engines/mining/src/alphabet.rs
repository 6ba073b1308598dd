//! The node labels and the kinds of arc that patterns are made of, rarest first.
//!
//! A code starts at its pattern's rarest label, so it has few occurrences from its first step on.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use hassedb_graph::{Census, Error, ErrorKind, GraphView, LabelId, NodeId, Pulse, Result};

use crate::Graphs;

/// A node label, by its rank.
pub(crate) type Label = u32;
/// A kind of arc, by its rank among those that leave nodes of one label.
pub(crate) type Kind = u16;
pub(crate) const NO_KIND: Kind = Kind::MAX;

/// How an edge lies, seen from one of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Way {
    Undirected,
    Outward,
    Inward,
    Loop,
}

/// All that an arc is, but for the nodes that it joins. They sort in the order of kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ArcType {
    pub source: Label,
    pub target: Label,
    /// The rank of the edge's label.
    pub edge: u32,
    pub way: Way,
    /// How many equal edges come before it between the same nodes.
    pub copy: u32,
}

impl ArcType {
    fn reversed(self) -> Self {
        let way = match self.way {
            Way::Outward => Way::Inward,
            Way::Inward => Way::Outward,
            way => way,
        };
        Self { source: self.target, target: self.source, way, ..self }
    }
}

/// The labels of nodes or of edges, from the rarest to the commonest.
pub(crate) struct Ranking {
    pub codes: Vec<LabelId>,
    ranks: Vec<u32>,
    /// The rank of the missing label, if others occur beside it. In a pattern it matches them all.
    wildcard: Option<u32>,
}

impl Ranking {
    fn new(counts: &[u64], graphs: &Graphs) -> Self {
        let mut codes: Vec<_> =
            (0..counts.len() as u32).map(LabelId).filter(|it| counts[it.index()] > 0).collect();
        codes.sort_by_key(|&code| {
            (code == LabelId::NONE, counts[code.index()], Reverse(graphs.labels.text(code)))
        });
        let mut ranks = vec![0; counts.len()];
        (0..).zip(&codes).for_each(|(rank, code)| ranks[code.index()] = rank);
        let is_mixed = codes.len() > 1 && counts[LabelId::NONE.index()] > 0;
        Self { wildcard: is_mixed.then(|| ranks[LabelId::NONE.index()]), codes, ranks }
    }

    #[inline]
    pub fn rank(&self, code: LabelId) -> u32 {
        self.ranks[code.index()]
    }

    /// The ranks that match this one.
    fn matching(&self, rank: u32) -> impl Iterator<Item = u32> {
        [rank].into_iter().chain(self.wildcard.filter(|&wildcard| wildcard != rank))
    }
}

pub(crate) struct Alphabet {
    pub nodes: Ranking,
    pub edges: Ranking,
    /// Sorted, each with the kind of its reverse.
    types: Vec<(ArcType, Kind)>,
    /// Where each label's types start, and then where the last end.
    starts: Vec<usize>,
    kinds: HashMap<ArcType, Kind>,
    /// By label, the graphs that have an arc from it.
    pub roots: Vec<Vec<u32>>,
}

impl Alphabet {
    /// It has only those kinds whose graphs `is_viable` accepts.
    pub fn new(
        graphs: &Graphs,
        census: &Census,
        is_viable: impl Fn(&[u32]) -> bool,
        pulse: &mut Pulse<'_>,
    ) -> Result<Self> {
        let mut alphabet = Self {
            nodes: Ranking::new(&census.nodes, graphs),
            edges: Ranking::new(&census.edges, graphs),
            types: Vec::new(),
            starts: Vec::new(),
            kinds: HashMap::default(),
            roots: Vec::new(),
        };
        let mut supports = alphabet.supports(graphs, pulse)?;
        supports.retain(|_, graphs| is_viable(graphs));
        let mut types: Vec<_> = supports.keys().flat_map(|&arc| [arc, arc.reversed()]).collect();
        types.sort_unstable();
        types.dedup();

        let labels = alphabet.nodes.codes.len();
        alphabet.starts =
            (0..=labels as Label).map(|label| types.partition_point(|it| it.source < label)).collect();
        for of_label in types.chunk_by(|a, b| a.source == b.source) {
            if of_label.len() >= NO_KIND.into() {
                let limit = format!(
                    "the nodes of one label may have at most {} kinds of edge and neighbour",
                    NO_KIND - 1
                );
                return Err(Error::new(ErrorKind::Limit, limit));
            }
            alphabet.kinds.extend(of_label.iter().copied().zip(0..));
        }
        alphabet.types = types.iter().map(|&arc| (arc, alphabet.kinds[&arc.reversed()])).collect();

        alphabet.roots = vec![Vec::new(); labels];
        for (arc, graphs) in supports {
            alphabet.roots[arc.source.min(arc.target) as usize].extend(graphs);
        }
        for graphs in &mut alphabet.roots {
            graphs.sort();
            graphs.dedup();
        }
        Ok(alphabet)
    }

    /// The graphs that have each type of arc. Of an arc and its reverse, one may be missing.
    fn supports(&self, graphs: &Graphs, pulse: &mut Pulse<'_>) -> Result<HashMap<ArcType, Vec<u32>>> {
        let mut supports = HashMap::<_, Vec<u32>>::default();
        for (graph, view) in (0..).zip(graphs.block.views()) {
            pulse.step(view.edge_count() + 1)?;
            let mut note = |arc: ArcType| {
                let graphs = supports.entry(arc.min(arc.reversed())).or_default();
                if graphs.last() != Some(&graph) {
                    graphs.push(graph);
                }
            };
            self.for_each_edge(view, |_, _, arc, earlier| {
                if !self.has_wildcards() {
                    return note(arc);
                }
                for source in self.nodes.matching(arc.source) {
                    for target in
                        self.nodes.matching(arc.target).filter(|&it| arc.way != Way::Loop || it == source)
                    {
                        note(ArcType { source, target, ..arc });
                        if let Some(edge) = self.edges.wildcard {
                            note(ArcType { source, target, edge, copy: earlier, ..arc });
                        }
                    }
                }
            });
        }
        Ok(supports)
    }

    /// Visits each edge with its ends, its type from the first, and the number of earlier edges with the same ends.
    #[inline]
    pub fn for_each_edge(&self, view: GraphView<'_>, mut visit: impl FnMut(u32, u32, ArcType, u32)) {
        let label = |node: NodeId| self.nodes.rank(view.node_labels()[node.index()]);
        let way = if view.is_directed() { Way::Outward } else { Way::Undirected };
        for node in view.nodes() {
            let (mut last, mut earlier, mut copy) = (None, 0, 0);
            for edge in view.edges_from(node) {
                earlier = if last.is_some_and(|(target, _)| target == edge.target) { earlier + 1 } else { 0 };
                copy = if last == Some((edge.target, edge.label)) { copy + 1 } else { 0 };
                last = Some((edge.target, edge.label));
                let arc = ArcType {
                    source: label(node),
                    target: label(edge.target),
                    edge: self.edges.rank(edge.label),
                    way: if edge.target == node { Way::Loop } else { way },
                    copy,
                };
                visit(node.0, edge.target.0, arc, earlier);
            }
        }
    }

    /// Whether some label of a pattern may match several of the graphs'.
    #[inline]
    pub fn has_wildcards(&self) -> bool {
        self.nodes.wildcard.is_some() || self.edges.wildcard.is_some()
    }

    #[inline]
    pub fn kind(&self, arc: ArcType) -> Option<Kind> {
        self.kinds.get(&arc).copied()
    }

    #[inline]
    pub fn arc(&self, source: Label, kind: Kind) -> ArcType {
        self.types[self.starts[source as usize] + usize::from(kind)].0
    }

    #[inline]
    pub fn reverse(&self, source: Label, kind: Kind) -> Kind {
        self.types[self.starts[source as usize] + usize::from(kind)].1
    }

    /// The kinds that leave a label.
    pub fn kinds(&self, source: Label) -> Range<Kind> {
        0..(self.starts[source as usize + 1] - self.starts[source as usize]) as Kind
    }

    /// The most kinds that leave one label.
    pub fn most_kinds(&self) -> usize {
        self.starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0)
    }
}
