//! The labels of a segment: how common each is, and what a label test comes to among them.

use std::cmp::Reverse;
use std::sync::Arc;

use hassedb_graph::{Census, LabelId, LabelTest, Labels};

use crate::signature::Layout;

/// The label statistics of a segment, or of one graph. Hosts, matchers and indexes that meet must come from
/// the same alphabet, whose census covers every host.
#[derive(Debug)]
pub struct Alphabet {
    pub(crate) nodes: Tally,
    pub(crate) edges: Tally,
    pub(crate) layout: Layout,
    /// Taken to be at least 2: only nodes that have neighbours matter.
    pub(crate) mean_degree: f32,
}

impl Alphabet {
    /// Ranks the labels of a census and lays out node signatures for them.
    pub fn new(census: &Census) -> Self {
        let nodes = Tally::new(&census.labels, &census.nodes);
        let edges = Tally::new(&census.labels, &census.edges);
        let mean_degree = (2.0 * edges.total as f32 / nodes.total.max(1) as f32).max(2.0);
        let layout = Layout::new(&nodes, &edges, mean_degree);
        Self { nodes, edges, layout, mean_degree }
    }

    /// The code of a label of nodes or of edges.
    pub(crate) fn code(&self, text: &str) -> Option<LabelId> {
        self.nodes.labels.code(text)
    }

    /// The bytes of memory that it holds, without the dictionary.
    pub fn heap_size(&self) -> usize {
        self.nodes.heap_size() + self.edges.heap_size() + self.layout.heap_size()
    }
}

/// The labels that occur on nodes, or on edges. Having no label counts as a label.
#[derive(Debug)]
pub(crate) struct Tally {
    labels: Arc<Labels>,
    /// The labels that occur, commonest first, with their counts.
    pub ranking: Vec<(LabelId, u64)>,
    /// Positions in `ranking` by code; past its end for a label that does not occur.
    ranks: Vec<u32>,
    pub total: u64,
}

impl Tally {
    /// Up to this many labels, a negated test is spelt out as the labels that pass.
    const SPELT_OUT: usize = 256;

    fn new(labels: &Arc<Labels>, counts: &[u64]) -> Self {
        let counted = (0..).map(LabelId).zip(counts.iter().copied());
        let mut ranking: Vec<_> = counted.filter(|&(_, count)| count > 0).collect();
        ranking.sort_unstable_by_key(|&(label, count)| (Reverse(count), label));
        let mut ranks = vec![u32::MAX; counts.len()];
        (0..).zip(&ranking).for_each(|(rank, (label, _))| ranks[label.index()] = rank);
        Self { labels: labels.clone(), ranking, ranks, total: counts.iter().sum() }
    }

    fn heap_size(&self) -> usize {
        size_of_val(&*self.ranking) + size_of_val(&*self.ranks)
    }

    /// Whether labels tell anything apart.
    pub fn is_varied(&self) -> bool {
        self.ranking.len() > 1
    }

    /// How many labels are commoner, if the label occurs at all.
    #[inline]
    pub fn rank(&self, label: LabelId) -> Option<usize> {
        self.ranks.get(label.index()).filter(|&&rank| rank != u32::MAX).map(|&rank| rank as usize)
    }

    /// The code of a label that occurs.
    fn code(&self, text: &str) -> Option<LabelId> {
        self.labels.code(text).filter(|&label| self.rank(label).is_some())
    }

    /// The share of all nodes or edges that pass a test.
    pub fn share(&self, accepts: &Accepts) -> f32 {
        let count = |label: &LabelId| self.rank(*label).map_or(0, |rank| self.ranking[rank].1);
        let passing = match accepts {
            Accepts::All => return 1.0,
            Accepts::One(label) => count(label),
            Accepts::Among(labels) => labels.iter().map(count).sum(),
            Accepts::Except(labels) => self.total - labels.iter().map(count).sum::<u64>(),
        };
        passing as f32 / self.total.max(1) as f32
    }

    /// The simplest test that agrees with `test` on every label that occurs.
    pub fn resolve(&self, test: &LabelTest) -> Accepts {
        let codes = |texts: &[Arc<str>]| {
            let mut codes: Vec<_> = texts.iter().filter_map(|text| self.code(text)).collect();
            codes.sort_unstable();
            codes.dedup();
            codes
        };
        match test {
            LabelTest::Any => Accepts::All,
            LabelTest::Is(text) => self.among(self.code(text).as_slice()),
            LabelTest::OneOf(texts) => self.among(&codes(texts)),
            LabelTest::NoneOf(texts) => self.except(codes(texts)),
        }
    }

    fn among(&self, labels: &[LabelId]) -> Accepts {
        match *labels {
            [_, ..] if labels.len() == self.ranking.len() => Accepts::All,
            [label] => Accepts::One(label),
            _ => Accepts::Among(labels.into()),
        }
    }

    fn except(&self, labels: Vec<LabelId>) -> Accepts {
        if labels.is_empty() {
            return Accepts::All;
        }
        if self.ranking.len() > Self::SPELT_OUT {
            return Accepts::Except(labels.into());
        }
        let occurring = self.ranking.iter().map(|&(label, _)| label);
        let mut passing: Vec<_> = occurring.filter(|label| labels.binary_search(label).is_err()).collect();
        passing.sort_unstable();
        self.among(&passing)
    }
}

/// A label test in the codes of one alphabet. Lists are sorted; narrower kinds of test sort first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Accepts {
    One(LabelId),
    Among(Box<[LabelId]>),
    Except(Box<[LabelId]>),
    All,
}

impl Accepts {
    #[inline]
    pub fn holds(&self, label: LabelId) -> bool {
        match self {
            Self::One(wanted) => *wanted == label,
            Self::All => true,
            Self::Among(labels) => labels.binary_search(&label).is_ok(),
            Self::Except(labels) => labels.binary_search(&label).is_err(),
        }
    }

    /// The only label that passes, if there is just one.
    #[inline]
    pub fn one(&self) -> Option<LabelId> {
        if let Self::One(label) = *self { Some(label) } else { None }
    }

    /// Whether no label passes.
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Among(labels) if labels.is_empty())
    }

    /// False only if no label passes both tests.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::One(label), test) | (test, Self::One(label)) => test.holds(*label),
            (Self::Among(labels), test) | (test, Self::Among(labels)) => {
                labels.iter().any(|&label| test.holds(label))
            }
            _ => true,
        }
    }
}
