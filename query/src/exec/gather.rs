//! Runs a split query in two halves: each shard's part, and the merge of the parts.
//!
//! A part is rows. Under grouping, each has a group's keys and then the states of its aggregates; otherwise
//! its columns and then its sort keys, and there are no more than `SKIP` and `LIMIT` can use.

use super::sink::Sink;
use super::{Emit, Run, emitting};
use crate::plan::tree::{Action, Expr, ExprKind, Output};
use crate::shard::unsplittable;
use crate::value::Held;
use crate::{Context, Plan, Result, Value};

/// Fails if the merge could not tell whether another shard's values are these.
pub(super) fn check_identity(values: &[Value]) -> Result<()> {
    if values.iter().any(|value| value.has_graph(&|graph| graph.id().is_none())) {
        return Err(unsplittable("it groups by a graph that is not stored; use its name or canonical form"));
    }
    Ok(())
}

impl Plan {
    /// Whether every subquery over shards has its value. If not, only [`Self::part`] and
    /// [`Self::settle`] can run.
    pub fn is_settled(&self) -> bool {
        self.pending.is_none()
    }

    /// Whether each shard has rows of its own for it.
    pub fn is_split(&self) -> bool {
        self.select.is_split
    }

    /// Whether its rows are just those of each shard, one after another.
    pub fn is_concatenation(&self) -> bool {
        let Output { grouping, order, distinct, skip, limit, .. } = &self.select.output;
        self.is_split()
            && grouping.is_none()
            && order.is_empty()
            && !distinct
            && *skip == 0
            && limit.is_none()
    }

    /// This shard's part of the next subquery to settle, or else of the query's rows.
    pub fn part(&self, context: Context<'_>) -> Result<Vec<Value>> {
        let own = Some(&self.select).filter(|own| own.is_split && matches!(self.action, Action::Return));
        let select = self.pending.as_ref().map_or(own, Expr::split_select);
        let Some(select) = select.filter(|select| select.output.limit != Some(0)) else {
            return Ok(Vec::new());
        };

        let (run, mut rows) = (Run::new(context, false), Vec::new());
        let mut worker = run.worker(self.frame_size);
        worker.prepare(&self.prelude);
        if let Some(fit @ Expr { kind: ExprKind::MergedFits(..), .. }) = &self.pending {
            return Ok(vec![vec![worker.evaluate(fit)?].into()]);
        }
        let mut held = Held::new(context.monitor);
        let mut keep = emitting(|row| {
            held.add(row, 2 * size_of::<Value>())?;
            rows.push(Value::List(row.into()));
            Ok(())
        });
        let mut sink = Sink::for_part(&select.output, &mut keep, context.monitor);
        let _ = worker.fill(select, &mut sink)?;
        sink.finish_part(&mut worker)?;
        drop(keep);
        self.hints.get_or_init(|| run.hints.messages());
        Ok(rows)
    }

    /// The value of the next subquery to settle, from the rows of all parts in order.
    pub fn settle(&self, context: Context<'_>, parts: &[Value]) -> Result<Value> {
        let run = Run { parts: Some(parts), ..Run::new(context, false) };
        let mut worker = run.worker(self.frame_size);
        worker.prepare(&self.prelude);
        self.pending.as_ref().map_or(Ok(Value::Null), |pending| worker.evaluate(pending))
    }

    /// [`Self::run`], on the rows of all parts in order.
    pub fn merge(&self, context: Context<'_>, parts: &[Value], emit: &mut Emit<'_>) -> Result<()> {
        self.run_with(&Run { parts: Some(parts), ..Run::new(context, false) }, emit)
    }
}
