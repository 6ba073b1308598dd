//! A graph of predicates: what a containment query looks for.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::{EdgeId, GraphView, LabelId, Labels, NodeId, UnionFind};

/// The labels that a pattern node or edge accepts.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum LabelTest {
    /// Any label, or none.
    #[default]
    Any,
    /// This label.
    Is(Arc<str>),
    /// One of these labels.
    OneOf(Vec<Arc<str>>),
    /// Any label but these, or none.
    NoneOf(Vec<Arc<str>>),
    /// One of these codes of the hosts' own dictionary, which need have no text.
    Codes(FixedBitSet),
}

impl LabelTest {
    /// Whether a node or edge with this label, or with none, passes.
    pub fn accepts(&self, label: Option<&str>) -> bool {
        let among = |labels: &[Arc<str>]| labels.iter().any(|listed| Some(&**listed) == label);
        match self {
            Self::Any => true,
            Self::Is(wanted) => Some(&**wanted) == label,
            Self::OneOf(labels) => among(labels),
            Self::NoneOf(labels) => !among(labels),
            Self::Codes(_) => false,
        }
    }
}

/// A condition on a node that may look at the graph around it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// The node's label passes.
    Label(LabelTest),
    /// The pattern has an embedding with its first node here. It may overlap the embedding that asks.
    Rooted(Pattern),
    /// The formula does not hold.
    Not(Box<Formula>),
    /// Each formula holds.
    All(Vec<Formula>),
    /// Some formula holds.
    Any(Vec<Formula>),
}

/// A node of a pattern.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PatternNode {
    /// The labels that it accepts.
    pub label: LabelTest,
    /// What else must hold of its image.
    pub formula: Option<Arc<Formula>>,
    /// Whether the searcher has a further condition on this node alone.
    pub conditioned: bool,
    /// Whether the searcher names the one node that this one must map to.
    pub anchored: bool,
    /// Whether embeddings that differ in its image count as different, even where they cover the same part.
    pub distinguished: bool,
}

/// How much it matters which of several parallel edges a pattern edge maps to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EdgeChoice {
    /// Each edge that fits gives an embedding of its own.
    Every,
    /// The searcher's condition on whole embeddings reads the edge, and one that satisfies it is enough.
    Tested,
    /// Any edge that fits will do.
    #[default]
    Any,
}

/// An edge of a pattern, or a path of bounded length.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PatternEdge {
    /// One end, as a position in [`Pattern::nodes`].
    pub source: usize,
    /// The other end.
    pub target: usize,
    /// Whether it must run from `source` to `target`. Otherwise either direction will do.
    pub directed: bool,
    /// The labels that it accepts; on a path, for every step.
    pub label: LabelTest,
    /// Whether the searcher has a further condition on this edge alone; on a path, on every step.
    pub conditioned: bool,
    /// For a path: the lengths allowed to a walk between the ends. The walk may pass through any node
    /// and edge, matched or not, and does not count as an edge of the pattern.
    pub walk: Option<RangeInclusive<u32>>,
    /// What parallel edges of the host mean for it. A path ignores this.
    pub choice: EdgeChoice,
}

impl PatternEdge {
    /// Whether it is a path whose two ends may map to one node: it may be empty, or it is directed.
    pub fn may_close(&self) -> bool {
        let may_close = |lengths: &RangeInclusive<u32>| self.directed || *lengths.start() == 0;
        self.source != self.target && self.walk.as_ref().is_some_and(may_close)
    }
}

/// What to look for. Distinct nodes map to distinct nodes, but for the ends of a path that
/// [may close](PatternEdge::may_close). Distinct edges map to distinct edges.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// The nodes.
    pub nodes: Vec<PatternNode>,
    /// The edges and paths.
    pub edges: Vec<PatternEdge>,
    /// Whether the searcher has a further condition on whole embeddings.
    pub conditioned: bool,
}

impl Pattern {
    /// A graph read as a pattern: a node or edge with no label matches any.
    pub fn of(graph: GraphView<'_>, labels: &Labels) -> Self {
        let test =
            |code: LabelId| labels.text(code).map_or(LabelTest::Any, |text| LabelTest::Is(text.clone()));
        let nodes =
            graph.node_labels().iter().map(|&code| PatternNode { label: test(code), ..Default::default() });
        let mut edges = Vec::with_capacity(graph.edge_count());
        edges.extend(graph.edges().map(|edge| PatternEdge {
            source: edge.source.index(),
            target: edge.target.index(),
            directed: graph.is_directed(),
            label: test(edge.label),
            ..Default::default()
        }));
        Self { nodes: nodes.collect(), edges, conditioned: false }
    }

    /// Whether the searcher has no say in what matches.
    pub fn is_self_contained(&self) -> bool {
        !self.conditioned
            && self.nodes.iter().all(|node| !node.conditioned && !node.anchored)
            && self.edges.iter().all(|edge| !edge.conditioned)
    }

    /// A part of the pattern whose nodes always have distinct images, so that a host must have as much of
    /// everything as it has. Indexes prune by this part. Where it is not the whole, it is marked as conditioned.
    pub fn injective_part(&self) -> Cow<'_, Self> {
        if !self.edges.iter().any(PatternEdge::may_close) {
            return Cow::Borrowed(self);
        }
        let mut groups = UnionFind::new(self.nodes.len());
        for edge in self.edges.iter().filter(|edge| edge.may_close()) {
            groups.union(edge.source as u32, edge.target as u32);
        }
        let kept: Vec<_> = groups.roots().map(|node| node as usize).collect();
        let renumbered = |edge: &PatternEdge| {
            let [source, target] = [edge.source, edge.target].map(|end| kept.binary_search(&end).ok());
            Some(PatternEdge { source: source?, target: target?, ..edge.clone() })
        };
        Cow::Owned(Self {
            nodes: kept.iter().map(|&node| self.nodes[node].clone()).collect(),
            edges: self.edges.iter().filter_map(renumbered).collect(),
            conditioned: true,
        })
    }

    /// The pattern of some of its nodes, in order, and some edges among them.
    pub fn part(&self, nodes: &[NodeId], edges: &[EdgeId]) -> Self {
        let number = |end: usize| nodes.partition_point(|node| node.index() < end);
        let renumbered = |edge: &PatternEdge| PatternEdge {
            source: number(edge.source),
            target: number(edge.target),
            ..edge.clone()
        };
        Self {
            nodes: nodes.iter().map(|node| self.nodes[node.index()].clone()).collect(),
            edges: edges.iter().map(|edge| renumbered(&self.edges[edge.index()])).collect(),
            conditioned: self.conditioned,
        }
    }

    /// Whether some edge has a direction.
    pub fn has_arrows(&self) -> bool {
        self.edges.iter().any(|edge| edge.directed)
    }
}
