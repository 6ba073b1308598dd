//! Plans `ORDER BY` a distance with `LIMIT` as a condition on the distance, whose bounds rise until enough rows pass.

use super::binder::Binder;
use super::pushdown::{Bound, Source};
use super::tree::{Expr, ExprKind, Output, Step, Widening};
use crate::syntax::ast::Operator;

impl Binder<'_> {
    /// Gives an output its [`Widening`], if it can have one, and returns the condition that the rows must then meet.
    pub(super) fn widen(&mut self, output: &mut Output, sources: &[Bound]) -> Option<Expr> {
        let count = output.limit?.checked_add(output.skip)?.try_into().ok()?;
        let (key, false) = output.order.first()? else { return None };
        let keeps_rows = output.grouping.is_none() && output.having.is_none() && !output.distinct;
        // Each round runs the sources again.
        let calls =
            |bound: &Bound| matches!(&bound.source, Source::Other(step) if matches!(**step, Step::Call(..)));
        let column_in = |slot| output.columns.iter().position(|column| column.slot == Some(slot));
        let column = key.slot().and_then(column_in);
        let distance = column.map_or(key, |column| &output.columns[column].value).clone();
        if distance.as_distance().is_none()
            || !keeps_rows
            || sources.iter().any(calls)
            || distance.reads.iter().any(|&slot| column_in(slot).is_some())
        {
            return None;
        }

        let slots = [self.new_slot(), self.new_slot()];
        let reads = [&distance.reads[..], &slots].concat();
        let made = |kind| Expr { kind, reads: reads.clone(), ..distance.clone() };
        let [low, high] =
            slots.map(|slot| Expr { reads: vec![slot], costly: false, ..made(ExprKind::Slot(slot)) });
        // In a round of one distance, that is known.
        let is_known = made(ExprKind::Binary(Operator::Equal, [low.clone(), high.clone()].into()));
        let value = made(ExprKind::Case {
            subject: None,
            branches: vec![(is_known, low.clone())],
            otherwise: distance.clone().into(),
        });
        match column {
            Some(column) => output.columns[column].value = value,
            None => output.order[0].0 = value,
        }
        output.widening = Some(Widening { slots, count });
        Some(made(ExprKind::InRound([distance.clone(), low, high].into())))
    }
}
