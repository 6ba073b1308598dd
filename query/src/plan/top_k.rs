//! Recognises `ORDER BY f(...) LIMIT k` for a function that has a ranker.

use hassedb_search::{Pruning, Ranker, SearchContext};

use super::restriction::OperandExpr;
use super::tree::{ExprKind, Output, Scan, Step};
use crate::syntax::Span;

/// A ranker pays if the collection has this many times more graphs than are wanted.
const WORTHWHILE: u64 = 4;

/// A scan of which only the graphs with the best scores can reach the result.
pub(crate) struct TopK<'a> {
    pub ranker: &'a dyn Ranker,
    pub operands: Vec<OperandExpr>,
    /// The rows that are returned or skipped.
    pub count: usize,
    pub span: Span,
}

impl<'a> TopK<'a> {
    /// What a scan seeks, given the steps after it and the query's output.
    pub fn of(scan: &Scan, rest: &[Step], output: &Output, context: SearchContext<'a>) -> Option<Self> {
        let count = output.limit?.checked_add(output.skip)?;
        let (key, is_descending) = output.order.first()?;
        let keeps_rows = output.grouping.is_none() && output.having.is_none() && !output.distinct;
        if context.pruning == Pruning::Off
            || !keeps_rows
            || !rest.iter().all(|step| matches!(step, Step::Filter(_)))
            || !(1..=scan.collection.graph_count() / WORTHWHILE).contains(&count)
        {
            return None;
        }
        let column_in = |slot| output.columns.iter().find(|column| column.slot == Some(slot));
        let key = key.slot().and_then(column_in).map_or(key, |column| &column.value);
        let ExprKind::Function(function, _) = &key.kind else { return None };
        let ranker = context.extensions.ranker(function.name())?;
        if ranker.is_similarity() != *is_descending
            || key.costly
            || function.is_distance()
            || key.reads.iter().any(|&slot| column_in(slot).is_some())
        {
            return None;
        }
        let (_, operands) = key.as_call_on(scan.slot)?;
        Some(Self { ranker, operands, count: count.try_into().ok()?, span: key.span })
    }
}
