//! What an index is asked, and what it answers.

use std::any::Any;
use std::ops::RangeInclusive;

use hassedb_containment::FeatureRankings;
use hassedb_graph::{Monitor, NodeId, Pattern, Result};
use hassedb_storage::{Argument, Deriver, Field, Pages, Segment};

use crate::plain::PlainVerifier;
use crate::{GraphRef, RowSet, SearchContext, Semantics, Term, Test, Verifier};

/// A kind of index. As a [`Deriver`] it makes pages for each segment; here it reads them.
#[allow(unused_variables)]
pub trait Index: Deriver {
    /// What `CREATE INDEX` calls it. Kinds that differ only in the kind of model that they take may share a name.
    fn name(&self) -> &'static str {
        self.kind()
    }

    /// What `CREATE INDEX` takes for it.
    fn parameters(&self) -> &[Parameter] {
        &[]
    }

    /// Whether an index with these arguments is to be asked about a kind of predicate.
    fn serves(&self, arguments: &[Argument], kind: PredicateKind<'_>) -> bool;

    /// Removes rows that cannot satisfy a predicate of a kind that it serves. It must keep every row that does.
    fn select(
        &self,
        index: StoredIndex<'_>,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        Ok(Selection::Declined)
    }

    /// For [`PredicateKind::Nodes`]: what rules out the images of a pattern's nodes in this segment, if that pays.
    /// `is_batch` tells whether many graphs could otherwise be verified together.
    fn node_filter(&self, index: StoredIndex<'_>, is_batch: bool) -> Option<Box<dyn NodeFilter>> {
        None
    }
}

/// A parameter of a kind of index.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name in `CREATE INDEX`.
    pub name: &'static str,
    /// What it takes.
    pub kind: ParameterKind,
}

/// What a [`Parameter`] takes.
#[derive(Clone, Debug)]
pub enum ParameterKind {
    /// A number.
    Integer {
        /// Its value if none is given.
        default: u64,
        /// The values allowed.
        range: RangeInclusive<u64>,
    },
    /// The name of a stored model of this kind, whose weights the index is built with.
    Model(&'static str),
    /// The name of a graph property or feature, which the index reads. A collection may have one index for each.
    Property,
}

/// One index of one segment.
#[derive(Clone, Copy)]
pub struct StoredIndex<'a> {
    /// Some graph of the segment, which gives the others.
    pub member: &'a GraphRef,
    /// The segment.
    pub segment: &'a Segment,
    /// One for each [parameter](Index::parameters).
    pub arguments: &'a [Argument],
    /// What [`Deriver::build`] made.
    pub pages: Pages<'a>,
    /// The surroundings of the search.
    pub context: SearchContext<'a>,
}

/// A condition on each graph of a segment.
#[derive(Clone, Copy)]
pub enum Predicate<'a> {
    /// It contains a pattern.
    Contains {
        /// The labels and edges that any match must have.
        outline: &'a Pattern,
        /// Whether the pattern asks for nothing more.
        is_whole: bool,
        /// What counts as a match.
        semantics: Semantics,
        /// What will verify the rows that are left. An index may know its type, and learn more from it.
        verifier: &'a dyn Verifier,
        /// Which of the pattern's features the dominance index has found rare in other segments.
        rankings: &'a FeatureRankings,
    },
    /// This graph contains it.
    ContainedIn(&'a GraphRef),
    /// The value of a term passes a test.
    Compare(&'a Term, &'a Test),
}

/// What is known of a [`Predicate`] before the query runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PredicateKind<'a> {
    /// [`Predicate::Contains`].
    Contains {
        /// Whether the verifier may be that of a [kind of graph](crate::GraphKind), and not the plain one.
        by_kind: bool,
    },
    /// [`Predicate::ContainedIn`].
    ContainedIn,
    /// Which nodes of a graph a pattern's nodes may map to.
    Nodes,
    /// [`Test::Among`] or [`Test::IsTrue`].
    Equality(Subject<'a>),
    /// [`Test::Range`] or [`Test::Prefix`].
    Range(Subject<'a>),
}

/// What is known of a [`Term`] before the query runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject<'a> {
    /// A property of the graph.
    Property(&'a Field),
    /// A call of the function with this name.
    Function(&'a str),
}

/// What is known of the rows that are left. The later says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selection {
    /// Nothing: they were not looked at.
    Declined,
    /// Some may not satisfy the predicate.
    Superset,
    /// All satisfy it, so it need not be evaluated.
    Exact,
}

/// False only if no embedding maps a pattern node, given by position, to a node.
pub type NodeTest<'a> = Box<dyn Fn(usize, NodeId) -> bool + 'a>;

/// Rules out the images of one pattern's nodes in the graphs of one segment.
pub trait NodeFilter: Send + Sync {
    /// The test for one of those graphs. The pattern is the same in every call.
    fn test(&self, pattern: &Pattern, host: &GraphRef, monitor: &Monitor) -> Result<Option<NodeTest<'_>>>;
}

impl SearchContext<'_> {
    /// Narrows the rows of the segment of `member` by each index that serves a predicate, until one is exact.
    pub fn select(
        self,
        member: &GraphRef,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let kind = match predicate {
            Predicate::Contains { verifier, .. } => {
                Some(PredicateKind::Contains { by_kind: !(verifier as &dyn Any).is::<PlainVerifier>() })
            }
            Predicate::ContainedIn(_) => Some(PredicateKind::ContainedIn),
            Predicate::Compare(term, test) => test.kind(term.subject()),
        };
        let mut selection = Selection::Declined;
        for (index, stored) in kind.into_iter().flat_map(|kind| self.stored_indexes(member, kind)) {
            selection = selection.max(index.select(stored, predicate, rows)?);
            if selection == Selection::Exact || rows.is_empty() {
                break;
            }
        }
        Ok(selection)
    }
}
