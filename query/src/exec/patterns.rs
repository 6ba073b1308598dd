//! Narrows a scan of patterns to those that a host may contain, as in `FROM alerts p WHERE g CONTAINS p`.

use std::sync::Arc;

use hassedb_search::{Predicate, Pruning, RowSet, Selection};

use super::Worker;
use super::prepared::PreparedSearch;
use crate::plan::tree::{PatternExpr, Question, Search, Slot};
use crate::{GraphRef, Result, Value};

/// Up to this many patterns, asking the hosts' indexes about each beats asking the patterns' index about each host.
const FEW_PATTERNS: usize = 2048;
/// The most patterns whose candidates a thread holds all at once.
const MAX_PATTERNS: usize = 8192;
/// Only after so many hosts of one segment is it worth asking its indexes about every pattern.
const MIN_HOSTS: usize = 4;

/// The patterns of one segment, prepared for the hosts of another.
#[derive(Default)]
pub(super) struct PreparedPatterns {
    hosts: usize,
    /// By row; `None` for a pattern that failed, which the scan must meet itself.
    searches: Vec<Option<Arc<PreparedSearch>>>,
}

impl Worker<'_> {
    /// Removes rows whose patterns the search's host cannot contain. Tells whether any index was asked.
    pub(super) fn prune_patterns(
        &mut self,
        search: &Search,
        slot: Slot,
        first: &GraphRef,
        rows: &mut RowSet<'_>,
    ) -> Result<bool> {
        let context = self.run.search;
        let (Value::Graph(host), Pruning::Auto | Pruning::Full) =
            (self.evaluate(&search.host)?, context.pruning)
        else {
            return Ok(false);
        };
        let (count, is_stored) = (rows.len(), host.segment().is_some());
        let is_own_pattern =
            matches!(&search.pattern, PatternExpr::Graph(pattern) if pattern.slot().is_some());
        // A stored host has indexes of its own, which each pattern need ask only once.
        if is_own_pattern
            && (!is_stored || count > FEW_PATTERNS || context.pruning == Pruning::Full)
            && context.select(first, Predicate::ContainedIn(&host), rows)? != Selection::Declined
        {
            return Ok(true);
        }
        let is_whole_segment = count == rows.segment().graph_count();
        Ok(is_stored
            && is_whole_segment
            && count <= MAX_PATTERNS
            && self.prune_by_host(search, slot, first, &host, rows))
    }

    /// The same, by the indexes of a stored host.
    fn prune_by_host(
        &mut self,
        search: &Search,
        slot: Slot,
        first: &GraphRef,
        host: &GraphRef,
        rows: &mut RowSet<'_>,
    ) -> bool {
        let (segment, context) = (rows.segment(), self.run.search);
        let key = (search.number, first.key().0);
        let earlier = self.cache.patterns.remove(&key).filter(|(space, _)| *space == host.key().0);
        let mut patterns = earlier.map(|(_, patterns)| patterns).unwrap_or_default();
        patterns.hosts += 1;
        if patterns.hosts == MIN_HOSTS {
            let mut prepare = |row: usize| {
                self.frame[slot].set_graph(first, row);
                let pattern = self.pattern_value(search).ok()??;
                let prepared = self.prepared(Question::Contains, search, pattern.as_ref(), host).ok()?;
                prepared.search.candidates(host, usize::from(u16::MAX), context).is_ok().then_some(prepared)
            };
            patterns.searches = (0..segment.row_count())
                .map(|row| if segment.is_deleted(row) { None } else { prepare(row) })
                .collect();
        }
        let is_prepared = patterns.hosts >= MIN_HOSTS;
        if is_prepared {
            rows.retain(|row| patterns.searches[row].as_ref().is_none_or(|it| it.search.allows(host.row())));
        }
        self.cache.patterns.insert(key, (host.key().0, patterns));
        is_prepared
    }
}
