//! The labels of a segment: how common each is, and what a label test comes to among them.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_graph::{Census, LabelId, LabelTest, Labels};

use crate::signature::SignatureLayout;

/// The label statistics of a segment, or of one graph. Hosts, matchers and indexes that meet must come from
/// the same alphabet, whose census covers every host.
#[derive(Debug)]
pub struct Alphabet {
    pub(crate) nodes: LabelCounts,
    pub(crate) edges: LabelCounts,
    pub(crate) layout: SignatureLayout,
    /// Taken to be at least 2: only nodes that have neighbours matter.
    pub(crate) mean_degree: f32,
}

impl Alphabet {
    /// Ranks the labels of a census and lays out node signatures for them.
    pub fn new(census: &Census) -> Self {
        let nodes = LabelCounts::new(&census.labels, &census.nodes);
        let edges = LabelCounts::new(&census.labels, &census.edges);
        let mean_degree = (2.0 * edges.total as f32 / nodes.total.max(1) as f32).max(2.0);
        let layout = SignatureLayout::new(&nodes, &edges, mean_degree);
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
pub(crate) struct LabelCounts {
    labels: Arc<Labels>,
    /// The labels that occur, commonest first, with their counts.
    pub ranking: Vec<(LabelId, u64)>,
    /// Positions in `ranking` by code; past its end for a label that does not occur.
    ranks: Vec<u32>,
    counts: Vec<u64>,
    occurring: FixedBitSet,
    pub total: u64,
}

impl LabelCounts {
    fn new(labels: &Arc<Labels>, counts: &[u64]) -> Self {
        let counted = (0..).map(LabelId).zip(counts.iter().copied());
        let mut ranking: Vec<_> = counted.filter(|&(_, count)| count > 0).collect();
        ranking.sort_unstable_by_key(|&(label, count)| (Reverse(count), label));
        let mut ranks = vec![u32::MAX; counts.len()];
        (0..).zip(&ranking).for_each(|(rank, (label, _))| ranks[label.index()] = rank);
        let mut occurring = FixedBitSet::with_capacity(counts.len());
        occurring.extend(ranking.iter().map(|(label, _)| label.index()));
        Self {
            labels: labels.clone(),
            ranking,
            ranks,
            counts: counts.to_vec(),
            occurring,
            total: counts.iter().sum(),
        }
    }

    fn heap_size(&self) -> usize {
        size_of_val(&*self.ranking) + size_of_val(&*self.ranks) + size_of_val(&*self.counts)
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

    /// One more than the highest code.
    pub fn code_count(&self) -> usize {
        self.ranks.len()
    }

    /// The share of all nodes or edges that pass a test.
    pub fn share(&self, accepts: &LabelSet) -> f32 {
        let passing = match accepts {
            LabelSet::All => return 1.0,
            LabelSet::One(label) => self.counts[label.index()],
            LabelSet::Among(labels) => labels.ones().map(|label| self.counts[label]).sum(),
        };
        passing as f32 / self.total.max(1) as f32
    }

    /// The simplest test that agrees with `test` on every label that occurs.
    pub fn resolve(&self, test: &LabelTest) -> LabelSet {
        let codes =
            |texts: &[Arc<str>]| texts.iter().filter_map(|text| Some(self.code(text)?.index())).collect();
        let mut passing = match test {
            LabelTest::Any => return LabelSet::All,
            LabelTest::Is(text) => {
                return match self.code(text) {
                    Some(label) if self.is_varied() => LabelSet::One(label),
                    Some(_) => LabelSet::All,
                    None => LabelSet::Among(FixedBitSet::new()),
                };
            }
            _ => self.occurring.clone(),
        };
        match test {
            LabelTest::OneOf(texts) => passing.intersect_with(&codes(texts)),
            LabelTest::NoneOf(texts) => passing.difference_with(&codes(texts)),
            LabelTest::Codes(codes) => passing.intersect_with(codes),
            LabelTest::Any | LabelTest::Is(_) => {}
        }
        match (passing.minimum(), passing.maximum()) {
            (Some(_), _) if passing == self.occurring => LabelSet::All,
            (Some(least), Some(most)) if least == most => LabelSet::One(LabelId(least as u32)),
            _ => LabelSet::Among(passing),
        }
    }
}

/// A label test in the codes of one alphabet. Narrower kinds of test sort first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LabelSet {
    One(LabelId),
    Among(FixedBitSet),
    All,
}

impl LabelSet {
    #[inline]
    pub fn holds(&self, label: LabelId) -> bool {
        match self {
            Self::One(wanted) => *wanted == label,
            Self::All => true,
            Self::Among(labels) => labels.contains(label.index()),
        }
    }

    /// The only label that passes, if there is just one.
    #[inline]
    pub fn one(&self) -> Option<LabelId> {
        if let Self::One(label) = *self { Some(label) } else { None }
    }

    /// Whether no label passes.
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Among(labels) if labels.is_clear())
    }

    /// The labels that pass, among so many codes.
    pub fn to_set(&self, codes: usize) -> Cow<'_, FixedBitSet> {
        let mut set = match self {
            Self::Among(labels) if labels.len() == codes => return Cow::Borrowed(labels),
            _ => FixedBitSet::with_capacity(codes),
        };
        set.set_range(.., *self == Self::All);
        set.extend(self.one().map(LabelId::index));
        Cow::Owned(set)
    }

    /// False only if no label passes both tests.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::One(label), test) | (test, Self::One(label)) => test.holds(*label),
            (Self::Among(labels), Self::Among(others)) => !labels.is_disjoint(others),
            _ => true,
        }
    }
}
