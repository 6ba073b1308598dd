//! The indexes, rankers and kinds of graph that searches can use.

use std::sync::Arc;

use hassedb_graph::{Error, Monitor, Result};
use hassedb_storage::Collection;

use crate::{GraphKind, GraphRef, Index, PredicateKind, Pruning, Ranker, StoredIndex};

/// The indexes, rankers and kinds of graph that searches can use.
#[derive(Clone, Default)]
pub struct Extensions {
    indexes: Vec<Arc<dyn Index>>,
    rankers: Vec<Arc<dyn Ranker>>,
    pub(crate) kinds: Vec<Arc<dyn GraphKind>>,
}

impl Extensions {
    /// Adds a kind of index whose name is not taken. Indexes are asked in the order in which they were added.
    pub fn add_index(&mut self, index: Arc<dyn Index>) -> Result<()> {
        if self.index(index.kind()).is_some() {
            return Err(Error::invalid(format!("there is a kind of index `{}` already", index.kind())));
        }
        self.indexes.push(index);
        Ok(())
    }

    /// Adds a ranker for a function that has none.
    pub fn add_ranker(&mut self, ranker: Arc<dyn Ranker>) -> Result<()> {
        if self.ranker(ranker.function()).is_some() {
            return Err(Error::invalid(format!("the function `{}` has a ranker already", ranker.function())));
        }
        self.rankers.push(ranker);
        Ok(())
    }

    /// Adds a kind of graph.
    pub fn add_kind(&mut self, kind: Arc<dyn GraphKind>) {
        self.kinds.push(kind);
    }

    /// Every kind of index.
    pub fn indexes(&self) -> &[Arc<dyn Index>] {
        &self.indexes
    }

    /// The kind of index with a name, in any letter case.
    pub fn index(&self, kind: &str) -> Option<&Arc<dyn Index>> {
        self.indexes.iter().find(|index| index.kind().eq_ignore_ascii_case(kind))
    }

    /// The ranker of a function.
    pub fn ranker(&self, function: &str) -> Option<&dyn Ranker> {
        self.rankers.iter().map(|ranker| &**ranker).find(|ranker| ranker.function() == function)
    }
}

/// The surroundings of a search.
#[derive(Clone, Copy)]
pub struct SearchContext<'a> {
    /// What it can use.
    pub extensions: &'a Extensions,
    /// How far it relies on indexes.
    pub pruning: Pruning,
    /// What stops it. Long work should poll this.
    pub monitor: &'a Monitor,
}

impl<'a> SearchContext<'a> {
    /// The names of a collection's indexes that are asked about a kind of predicate, in order.
    pub fn index_names(self, collection: &'a Collection, kind: PredicateKind<'a>) -> Vec<&'a str> {
        self.serving(collection, kind).map(|(_, name, _)| name).collect()
    }

    /// Those of them that the segment of `member` has data for.
    pub(crate) fn stored_indexes(
        self,
        member: &'a GraphRef,
        kind: PredicateKind<'a>,
    ) -> impl Iterator<Item = (&'a dyn Index, StoredIndex<'a>)> {
        member.segment().into_iter().flat_map(move |segment| {
            self.serving(segment.collection(), kind).filter_map(move |(index, name, arguments)| {
                let pages = segment.derived(name, index.version())?;
                Some((index, StoredIndex { member, segment, arguments, pages, context: self }))
            })
        })
    }

    fn serving(
        self,
        collection: &'a Collection,
        kind: PredicateKind<'a>,
    ) -> impl Iterator<Item = (&'a dyn Index, &'a str, &'a [hassedb_storage::Argument])> {
        let indexes = if self.pruning == Pruning::Off { &[] } else { self.extensions.indexes() };
        indexes.iter().flat_map(move |index| {
            let own = collection.indexes_of(&**index);
            let serving = own.filter(move |(_, arguments)| index.serves(arguments, kind));
            serving.map(move |(name, arguments)| (&**index, name, arguments))
        })
    }
}
