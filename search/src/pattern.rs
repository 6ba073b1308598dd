//! A pattern on its way to a segment: compiled by its kind, then paired with a verifier and the indexes' candidates.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use hassedb_containment::{Candidates, FeatureRankings};
use hassedb_graph::{EdgeId, Error, Monitor, NodeId, Pattern, Result};

use crate::plain::PlainVerifier;
use crate::{
    CompiledPattern, GraphRef, NodeFilter, NodeTest, Predicate, PredicateKind, Pruning, RowSet,
    SearchContext, Selection, Semantics, Verifier,
};

/// Verifying this many graphs of fewer nodes and edges than this costs less than asking the indexes.
const FEW_GRAPHS: usize = 4;
const FEW_ELEMENTS: u64 = 1024;

/// The error for a directed pattern in an undirected graph, which may be of a collection.
pub fn arrow_error(collection: Option<&str>) -> Error {
    let host = collection.map_or("the graph".to_owned(), |name| format!("`{name}`"));
    Error::invalid(format!("the pattern has an arrow, but {host} is undirected"))
}

/// What a search looks for.
pub struct SearchPattern {
    /// The pattern, unless it asks for more than labels.
    plain: Option<Arc<Pattern>>,
    /// What indexes prune by, where that is only a part of `plain`.
    injective_part: Option<Pattern>,
    /// The ways to find it that kinds of graph offer.
    compiled: Vec<Box<dyn CompiledPattern>>,
    /// Whether `plain` is known to be within the matcher's limits.
    is_checked: AtomicBool,
    rankings: FeatureRankings,
}

impl SearchPattern {
    fn new(plain: Option<Arc<Pattern>>, compiled: Vec<Box<dyn CompiledPattern>>) -> Self {
        let injective_part = match plain.as_deref().map(Pattern::injective_part) {
            Some(Cow::Owned(part)) => Some(part),
            _ => None,
        };
        Self {
            plain,
            injective_part,
            compiled,
            is_checked: false.into(),
            rankings: FeatureRankings::default(),
        }
    }

    /// A pattern of labels.
    pub fn plain(pattern: Arc<Pattern>, context: SearchContext<'_>) -> Self {
        let compiled =
            context.extensions.kinds.iter().filter_map(|kind| kind.compile_plain(&pattern)).collect();
        Self::new(Some(pattern), compiled)
    }

    /// A graph, read as a pattern by the rules of its kind.
    pub fn of_graph(graph: &GraphRef, context: SearchContext<'_>) -> Result<Self> {
        if let Some(kind) = context.kind_of(graph)?
            && let Some(compiled) = kind.compile(graph, context.monitor)?
        {
            return Ok(Self::new(None, vec![compiled]));
        }
        let labels = graph.labels()?;
        Ok(Self::plain(graph.with_view(|view| Pattern::of(view, labels))?.into(), context))
    }

    /// Whether it asks for nothing but labels.
    pub fn is_plain(&self) -> bool {
        self.plain.is_some()
    }

    /// The pattern of some of its nodes and some edges among them, both in order.
    pub fn part(&self, nodes: &[NodeId], edges: &[EdgeId], context: SearchContext<'_>) -> Self {
        match &self.plain {
            Some(plain) => Self::plain(plain.part(nodes, edges).into(), context),
            None => {
                let compiled =
                    self.compiled.iter().filter_map(|compiled| compiled.part(nodes, edges)).collect();
                Self::new(None, compiled)
            }
        }
    }

    /// What to tell a user who finds it in no graph.
    pub fn hint_if_unmatched(&self) -> Option<String> {
        self.compiled.iter().find_map(|compiled| compiled.hint_if_unmatched())
    }
}

/// A search among the graphs of one segment, or in one graph that is not stored.
pub struct SegmentSearch {
    pattern: Arc<SearchPattern>,
    semantics: Semantics,
    verifier: Box<dyn Verifier>,
    node_filter: Option<Box<dyn NodeFilter>>,
    /// How many graphs it has been asked about.
    asked: AtomicUsize,
    candidates: OnceLock<Option<Candidates>>,
}

impl SegmentSearch {
    /// For the graphs that share the labels of `member`. With `only_existence`, it is only asked which contain the pattern.
    pub fn new(
        pattern: Arc<SearchPattern>,
        member: &GraphRef,
        semantics: Semantics,
        only_existence: bool,
        context: SearchContext<'_>,
    ) -> Result<Self> {
        if !member.is_directed() && pattern.plain.as_ref().is_some_and(|plain| plain.has_arrows()) {
            return Err(arrow_error(member.collection()));
        }
        let verifier_of = |compiled: &dyn CompiledPattern| {
            compiled.verifier(member, semantics, only_existence, context.monitor).transpose()
        };
        let by_kind = pattern.compiled.iter().find_map(|compiled| verifier_of(&**compiled)).transpose()?;
        let mut node_filter = None;
        let verifier: Box<dyn Verifier> = match (by_kind, &pattern.plain) {
            (Some(verifier), _) => verifier,
            (None, Some(plain)) => {
                if pattern.injective_part.is_none() {
                    let is_batch = only_existence && plain.is_self_contained();
                    let mut indexes = context.stored_indexes(member, PredicateKind::Nodes);
                    node_filter = indexes.find_map(|(index, stored)| index.node_filter(stored, is_batch));
                }
                let verifier = PlainVerifier::new(plain, member, semantics, context.pruning)?;
                // A pattern past a limit is an error even where the indexes leave nothing to verify.
                if !pattern.is_checked.load(Relaxed) {
                    verifier.matcher()?;
                    pattern.is_checked.store(true, Relaxed);
                }
                Box::new(verifier)
            }
            (None, None) => return Err(Error::value("this pattern cannot be searched for in this graph")),
        };
        Ok(Self { pattern, semantics, verifier, node_filter, asked: 0.into(), candidates: OnceLock::new() })
    }

    /// What finds the embeddings.
    pub fn verifier(&self) -> &dyn Verifier {
        &*self.verifier
    }

    /// The labels and edges that any match must have.
    pub fn outline(&self) -> &Pattern {
        let plain = self.pattern.injective_part.as_ref().or(self.pattern.plain.as_deref());
        plain.unwrap_or_else(|| self.verifier.outline())
    }

    /// The whole pattern, unless it asks for more than labels.
    pub fn plain(&self) -> Option<&Arc<Pattern>> {
        self.pattern.plain.as_ref()
    }

    /// Whether many rows can be verified together, by [`Verifier::retain`].
    pub fn is_batch(&self) -> bool {
        self.verifier.is_self_contained() && self.node_filter.is_none()
    }

    /// What an index says of the nodes of a graph, if one is to be asked.
    pub fn node_test(&self, host: &GraphRef, monitor: &Monitor) -> Result<Option<NodeTest<'_>>> {
        self.node_filter.as_ref().map_or(Ok(None), |filter| filter.test(self.outline(), host, monitor))
    }

    /// False if the indexes have been asked, and have ruled out a row.
    #[inline]
    pub fn allows(&self, row: usize) -> bool {
        self.candidates.get().and_then(Option::as_ref).is_none_or(|candidates| candidates.rows.contains(row))
    }

    /// Removes the rows that the indexes rule out in the segment of `member`.
    pub fn prune(
        &self,
        member: &GraphRef,
        rows: &mut RowSet<'_>,
        context: SearchContext<'_>,
    ) -> Result<Selection> {
        let predicate = Predicate::Contains {
            outline: self.outline(),
            is_whole: self.pattern.is_plain(),
            semantics: self.semantics,
            verifier: self.verifier(),
            rankings: &self.pattern.rankings,
        };
        context.select(member, predicate, rows)
    }

    /// The rows that the indexes leave in the segment of `member`, of which `graphs` more are about to be asked for.
    pub fn candidates(
        &self,
        member: &GraphRef,
        graphs: usize,
        context: SearchContext<'_>,
    ) -> Result<Option<&Candidates>> {
        if let Some(candidates) = self.candidates.get() {
            return Ok(candidates.as_ref());
        }
        let Some(segment) = member.segment().filter(|_| context.pruning != Pruning::Off) else {
            return Ok(None);
        };
        let asked = self.asked.fetch_add(graphs, Relaxed) + graphs;
        if context.pruning == Pruning::Auto && asked <= FEW_GRAPHS && segment.mean_size() < FEW_ELEMENTS {
            return Ok(None);
        }
        let mut rows = RowSet::all(segment);
        let selection = self.prune(member, &mut rows, context)?;
        let candidates = (selection != Selection::Declined)
            .then(|| Candidates { rows: rows.into_bits(), exact: selection == Selection::Exact });
        Ok(self.candidates.get_or_init(|| candidates).as_ref())
    }
}
