//! Subgraph search: the feature counts of a pattern, which are lower bounds on those of any host.

use hassedb_graph::{LabelId, Pattern, PatternEdge};

use super::coded::Coding;
use super::depths::STEPS;
use super::features::{FeatureCounter, Vector, affordable_depth};
use super::key::{Detail, EXACT_DEPTH, Key};
use crate::alphabet::LabelSet;
use crate::{Alphabet, Semantics};

/// A pattern with its labels resolved. Walks have no features, and are left out.
pub(super) struct PatternFeatures<'a> {
    pattern: &'a Pattern,
    alphabet: &'a Alphabet,
    directed: bool,
    nodes: Vec<LabelSet>,
    edges: Vec<(&'a PatternEdge, LabelSet)>,
}

impl<'a> PatternFeatures<'a> {
    pub fn new(pattern: &'a Pattern, alphabet: &'a Alphabet, directed: bool) -> Self {
        let edges = pattern.edges.iter().filter(|edge| edge.walk.is_none());
        Self {
            pattern,
            alphabet,
            directed,
            nodes: pattern.nodes.iter().map(|node| alphabet.nodes.resolve(&node.label)).collect(),
            edges: edges.map(|edge| (edge, alphabet.edges.resolve(&edge.label))).collect(),
        }
    }

    fn edge_tests(&self) -> impl Iterator<Item = &LabelSet> {
        self.edges.iter().map(|edge| &edge.1)
    }

    /// Whether some node or edge accepts no label of the segment.
    pub fn is_impossible(&self) -> bool {
        self.nodes.iter().chain(self.edge_tests()).any(LabelSet::is_empty)
    }

    /// Whether labels and edges are all that it asks for.
    pub fn is_unconditional(&self) -> bool {
        self.pattern.is_self_contained() && self.pattern.nodes.iter().all(|node| node.formula.is_none())
    }

    /// Whether it has so many edges for its nodes that its trees are dear to count.
    pub fn is_dense(&self) -> bool {
        2 * self.edges.len() > 3 * self.nodes.len()
    }

    /// The depth to which about so many features cover it.
    pub fn affordable_depth(&self, features: f32) -> usize {
        let mut degrees = vec![0; self.nodes.len()];
        self.edges.iter().flat_map(|(edge, _)| [edge.source, edge.target]).for_each(|end| degrees[end] += 1);
        affordable_depth(degrees.into_iter(), features)
    }

    fn node_codes(&self, coding: &Coding<'_>) -> impl Iterator<Item = Option<u32>> {
        self.nodes.iter().map(|accepts| coding.node(accepts.one()))
    }

    fn edge_codes(&self, coding: &Coding<'_>) -> impl Iterator<Item = (u32, u32, Option<[u32; 2]>)> {
        self.edges.iter().map(|(edge, accepts)| {
            let codes = coding.edge(accepts.one()).filter(|_| edge.directed || !coding.directed);
            (edge.source as u32, edge.target as u32, codes)
        })
    }

    fn encode(&self, coding: &Coding<'_>, counter: &mut FeatureCounter) {
        counter.coded.fill(self.node_codes(coding), self.edge_codes(coding));
    }

    /// The codings under which its features are counted, and whether the label of some node is not known.
    fn codings(&self) -> (impl Iterator<Item = Coding<'a>> + use<'a>, bool) {
        let nodes = Coding::new(Detail::Nodes, self.alphabet, self.directed);
        let has_wildcards = self.node_codes(&nodes).any(|code| code.is_none());
        let unlabelled = has_wildcards.then(|| Coding::new(Detail::Unlabelled, self.alphabet, self.directed));
        // Features with all their labels imply those with fewer.
        let finest =
            Coding::all(self.alphabet, self.directed).nth(1).filter(|coding| self.is_exact_in(coding));
        (
            Coding::all(self.alphabet, self.directed).skip(finest.iter().count()).chain(unlabelled),
            has_wildcards,
        )
    }

    /// The counts of the pattern's features, with trees of at most `deepest` edges.
    pub fn vector(&self, deepest: usize) -> Vector {
        let mut vector = Vector::with_capacity_and_hasher(8 * self.edges.len().min(256), Default::default());
        let mut counter = FeatureCounter::default();
        let (codings, has_wildcards) = self.codings();
        for coding in codings {
            self.encode(&coding, &mut counter);
            let depth = counter.affordable_depth(2.0 * STEPS).min(deepest);
            counter.count(&coding, depth, &mut vector, |key| !has_wildcards || key.has(coding.detail));
        }
        vector
    }

    /// All that [`Self::vector`] depends on, so that equal codes give equal vectors.
    pub fn codes(&self, deepest: usize) -> Vec<u32> {
        const UNKNOWN: u32 = u32::MAX;

        let (codings, has_wildcards) = self.codings();
        let mut codes = Vec::with_capacity(2 * (self.nodes.len() + 4 * self.edges.len()) + 16);
        codes.extend([deepest, has_wildcards.into(), self.nodes.len(), self.edges.len()].map(|it| it as u32));
        for coding in codings {
            codes.extend([coding.detail as u32, coding.deepest as u32, coding.counts_unlabelled().into()]);
            codes.extend(self.node_codes(&coding).map(|code| code.unwrap_or(UNKNOWN)));
            self.edge_codes(&coding).for_each(|(source, target, ends)| {
                let [forward, backward] = ends.unwrap_or([UNKNOWN; 2]);
                codes.extend([source, target, forward, backward]);
            });
        }
        codes
    }

    /// The key of the feature that the pattern *is*, so that having it is containing the pattern.
    pub fn as_feature(&self, semantics: Semantics) -> Option<Key> {
        let edges = self.pattern.edges.len();
        if semantics.induced
            || !self.is_unconditional()
            || edges > EXACT_DEPTH
            || self.nodes.len() != edges + 1
        {
            return None;
        }
        let coding = Coding::all(self.alphabet, self.directed).find(|coding| self.is_exact_in(coding))?;
        let mut counter = FeatureCounter::default();
        let mut whole = None;
        self.encode(&coding, &mut counter);
        counter.embed(&coding, edges, &mut |key| {
            if key.is_tree_of(edges) && key.has(coding.detail) {
                whole = Some(key);
            }
        });
        whole
    }

    /// Whether the codes say exactly what every test says.
    fn is_exact_in(&self, coding: &Coding<'_>) -> bool {
        let agrees = |test: &LabelSet, told: bool, isolates: &dyn Fn(LabelId) -> bool| {
            if told { test.one().is_some_and(isolates) } else { *test == LabelSet::All }
        };
        self.nodes
            .iter()
            .all(|test| agrees(test, coding.has_node_labels(), &|label| coding.isolates_node(label)))
            && self
                .edge_tests()
                .all(|test| agrees(test, coding.has_edge_labels(), &|label| coding.isolates_edge(label)))
            && self.edges.iter().all(|(edge, _)| edge.directed == coding.directed)
    }
}
