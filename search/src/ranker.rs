//! Narrows a scan to the graphs whose scores can be within a threshold, or among the best k.
//!
//! A ranker only bounds scores. The query computes those of the graphs that are left, and so decides the values,
//! the ties and the errors.

use std::ops::Bound;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hassedb_graph::{Bounds, GraphId, Monitor, Property, Result, Shortlist};
use hassedb_storage::PAGE_ROWS;

use crate::{GraphRef, Operand, RowSet, SearchContext, Selection, Test};

/// Bounds the values of a function, for `ORDER BY f(...) LIMIT k` and `WHERE f(...) <= t`.
#[allow(unused_variables)]
pub trait Ranker: Send + Sync {
    /// The name of the function.
    fn function(&self) -> &str;

    /// Whether high values are the best, as in `ORDER BY f(...) DESC` and `WHERE f(...) >= t`. A graph's *score* is
    /// then the value negated, and otherwise the value: lower scores are always better.
    fn is_similarity(&self) -> bool {
        false
    }

    /// What bounds the scores of one call, if it can.
    fn scorer(&self, operands: &[Operand]) -> Option<Box<dyn Scorer>> {
        None
    }

    /// For a function whose values are counts: removes rows of the segment of `member` whose values are null or above
    /// a limit. It may search through the indexes, as a [`Scorer`] cannot.
    fn keep_within(
        &self,
        operands: &[Operand],
        limit: usize,
        member: &GraphRef,
        rows: &mut RowSet<'_>,
        context: SearchContext<'_>,
    ) -> Result<Selection> {
        Ok(Selection::Declined)
    }
}

/// Bounds the scores of one call. Null counts as infinity; a value that may be an error or NaN is [`Bounds::UNKNOWN`].
#[allow(unused_variables)]
pub trait Scorer: Send + Sync {
    /// Bounds for some ascending rows of the segment of `member`, which all lie in one page of [`PAGE_ROWS`]. A row
    /// whose score is sure to be above `limit` may be left out.
    fn bounds(
        &self,
        member: &GraphRef,
        rows: &[u32],
        limit: f64,
        monitor: &Monitor,
    ) -> Result<Vec<(u32, Bounds)>>;

    /// Closer bounds for a graph that is still a candidate, such as its exact score. Work may stop once the lower
    /// bound is above `limit`.
    fn refine(&self, graph: &GraphRef, bounds: Bounds, limit: f64, monitor: &Monitor) -> Result<Bounds> {
        Ok(bounds)
    }
}

/// One search for the best graphs, which threads may share. Its outcome does not depend on their order.
pub struct Ranking {
    scorer: Box<dyn Scorer>,
    shortlist: Mutex<Shortlist<GraphId>>,
}

impl Ranking {
    /// For the best `count` graphs whose scores are at most `threshold`.
    pub fn new(scorer: Box<dyn Scorer>, count: usize, threshold: f64) -> Self {
        Self { scorer, shortlist: Shortlist::new(count, threshold).into() }
    }

    /// Cuts ascending rows into the runs that [`Self::offer`] takes.
    pub fn pages(mut rows: &[u32]) -> Vec<&[u32]> {
        let next_page = || {
            let page = *rows.first()? as usize / PAGE_ROWS;
            rows.split_off(..rows.partition_point(|&row| row as usize / PAGE_ROWS == page))
        };
        std::iter::from_fn(next_page).collect()
    }

    fn shortlist(&self) -> MutexGuard<'_, Shortlist<GraphId>> {
        self.shortlist.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn limit(&self) -> f64 {
        self.shortlist().limit()
    }

    /// Considers one page's rows of the segment of `member`. `passes` tells whether a row meets the query's other
    /// conditions, and is asked only about rows that could be among the best.
    pub fn offer(
        &self,
        member: &GraphRef,
        rows: &[u32],
        monitor: &Monitor,
        passes: &mut dyn FnMut(u32) -> Result<bool>,
    ) -> Result<()> {
        monitor.check()?;
        // The best first, so that the limit falls before the others are tested.
        let mut candidates = self.scorer.bounds(member, rows, self.limit(), monitor)?;
        candidates.sort_by(|a, b| a.1.low.total_cmp(&b.1.low));
        for (row, bounds) in candidates.into_iter().take_while(|(_, bounds)| bounds.low <= self.limit()) {
            let graph = member.sibling(row as usize);
            let bounds = match passes(row) {
                Ok(false) => continue,
                Ok(true) => self.scorer.refine(&graph, bounds, self.limit(), monitor)?,
                // The query meets the error again, if this graph is still a candidate in the end.
                Err(_) => monitor.check().map(|()| Bounds { high: f64::INFINITY, ..bounds })?,
            };
            if let Some(id) = graph.id() {
                self.shortlist().offer(id, bounds);
            }
        }
        Ok(())
    }

    /// The graphs that may be among the best, in order.
    pub fn into_ids(self) -> Vec<GraphId> {
        let shortlist = self.shortlist.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut ids: Vec<_> = shortlist.into_candidates().into_iter().map(|(id, _)| id).collect();
        ids.sort_unstable();
        ids
    }
}

/// Keeps the rows for which a call may pass a test, if that sets a threshold and the function has a ranker.
pub(crate) fn threshold(
    context: SearchContext<'_>,
    function: &str,
    operands: &[Operand],
    test: &Test,
    member: &GraphRef,
    rows: &mut RowSet<'_>,
) -> Result<Selection> {
    let ranking = || {
        let (ranker, Test::Range(low, high)) = (context.extensions.ranker(function)?, test) else {
            return None;
        };
        let (bound, sign) = if ranker.is_similarity() { (low, -1.0) } else { (high, 1.0) };
        let threshold = match bound {
            // A large integer may be rounded either way.
            Bound::Included(Property::Int(whole)) | Bound::Excluded(Property::Int(whole)) => {
                (sign * *whole as f64).next_up()
            }
            Bound::Included(Property::Float(float)) | Bound::Excluded(Property::Float(float)) => sign * float,
            _ => return None,
        };
        Some(Ranking::new(ranker.scorer(operands)?, usize::MAX, threshold))
    };
    let Some(ranking) = ranking() else {
        return keep_counts(context, function, operands, test, member, rows);
    };
    for page in Ranking::pages(&rows.to_list()) {
        ranking.offer(member, page, context.monitor, &mut |_| Ok(true))?;
    }
    let segment = rows.segment();
    rows.keep_listed(ranking.into_ids().into_iter().map(|id| segment.first_row_from(id) as u32).collect());
    Ok(Selection::Superset)
}

/// The same for a function whose values are counts.
fn keep_counts(
    context: SearchContext<'_>,
    function: &str,
    operands: &[Operand],
    test: &Test,
    member: &GraphRef,
    rows: &mut RowSet<'_>,
) -> Result<Selection> {
    let (Some(ranker), Some(counts)) = (context.extensions.ranker(function), test.counts()) else {
        return Ok(Selection::Declined);
    };
    let selection = ranker.keep_within(operands, *counts.end(), member, rows, context)?;
    let mut selection = selection.min(if test.has_gaps() { Selection::Superset } else { Selection::Exact });
    if selection == Selection::Exact && *counts.start() > 0 {
        let mut below = rows.clone();
        selection = ranker
            .keep_within(operands, counts.start() - 1, member, &mut below, context)?
            .max(Selection::Superset);
        if selection == Selection::Exact {
            rows.bits().difference_with(below.bits());
        }
    }
    Ok(selection)
}
