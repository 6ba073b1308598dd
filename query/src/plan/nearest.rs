//! Recognises a search for nearest neighbours: `ORDER BY distance(g.vector, target) LIMIT k`.

use hassedb_storage::{Field, Scope};

use super::tree::{Expr, ExprKind, Output, Scan, Step};
use crate::functions::vector::{DISTANCE, Metric};
use crate::syntax::Span;

/// A collection is worth sketching if it has this many times more graphs than are wanted.
const WORTHWHILE: u64 = 4;

/// A scan of which only the graphs nearest to a target can reach the result.
pub(crate) struct Nearest<'a> {
    pub field: &'a Field,
    /// The same throughout the scan.
    pub target: &'a Expr,
    pub metric: Metric,
    /// The rows that are returned or skipped.
    pub count: usize,
    pub span: Span,
}

impl<'a> Nearest<'a> {
    /// What a scan seeks, given the steps after it and the query's output.
    pub fn of(scan: &Scan, rest: &[Step], output: &'a Output) -> Option<Self> {
        let (count, (key, descending)) = (output.limit?.checked_add(output.skip)?, output.order.first()?);
        let keeps_rows = output.grouping.is_none() && output.having.is_none() && !output.distinct;
        if *descending
            || !keeps_rows
            || !rest.iter().all(|step| matches!(step, Step::Filter(_)))
            || !(1..=scan.collection.graph_count() / WORTHWHILE).contains(&count)
        {
            return None;
        }
        let column_in = |slot| output.columns.iter().find(|column| column.slot == Some(slot));
        let key = key.slot().and_then(column_in).map_or(key, |column| &column.value);
        let ExprKind::Function(function, arguments) = &key.kind else { return None };
        let metric = match arguments.get(2).map(|metric| &metric.kind) {
            _ if function.name() != DISTANCE => return None,
            None => Metric::Euclidean,
            Some(ExprKind::Constant(name)) => Metric::named(name).ok()?,
            Some(_) => return None,
        };
        [[0, 1], [1, 0]].into_iter().find_map(|[own, other]| {
            let (ExprKind::Property { of, fields, .. }, target) = (&arguments[own].kind, &arguments[other])
            else {
                return None;
            };
            let is_fixed = target.reads.iter().all(|&slot| slot != scan.slot && column_in(slot).is_none());
            let field = fields.iter().find(|field| field.scope == Scope::Graph)?;
            let count = count.try_into().ok()?;
            (of.slot() == Some(scan.slot) && is_fixed).then_some(Self {
                field,
                target,
                metric,
                count,
                span: key.span,
            })
        })
    }
}
