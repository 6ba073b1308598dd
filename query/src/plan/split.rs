//! Decides how a query runs over shards.
//!
//! A query is *split* if it scans one sharded collection: each shard runs its steps, and one merges what
//! reaches their outputs. A split subquery that uses no outer variable is merged first, in a round of its
//! own, and is then a constant for every shard. All shards meet such subqueries in the same order.

use std::sync::OnceLock;

use super::binder::Binder;
use super::tree::{Action, Expr, ExprKind, Output, Select, Step};
use crate::shard::unsplittable;
use crate::{Error, Result, Value};

/// The split subqueries of one statement.
#[derive(Default)]
pub(super) struct Rounds {
    settled: usize,
    /// The first whose value is not known yet. Planning stops there.
    pub pending: Option<Expr>,
}

impl Expr {
    /// Its query, if it is a subquery or a fit and is split.
    pub fn split_select(&self) -> Option<&Select> {
        match &self.kind {
            ExprKind::Subquery(_, select) | ExprKind::MergedFits(_, select) if select.is_split => {
                Some(select)
            }
            _ => None,
        }
    }
}

impl Binder<'_> {
    /// A query, unless shards would need one another's graphs for it.
    pub fn select(&self, steps: Vec<Step>, output: Output) -> Result<Select> {
        let mut sharded = steps.iter().filter_map(|step| match step {
            Step::Scan(scan) => Some(scan.collection.name()).filter(|name| self.context.is_sharded(name)),
            _ => None,
        });
        match (sharded.next(), sharded.next()) {
            (Some(one), Some(other)) => Err(unsplittable(format_args!(
                "it pairs graphs of `{one}` and `{other}`, which may lie in different shards; \
                 replicate one side, or pass it as a parameter"
            ))),
            (Some(name), None) if self.context.nesting > 0 => {
                Err(unsplittable(format_args!("a stored procedure reads `{name}`; run its query itself")))
            }
            (scanned, _) => Ok(Select { is_split: scanned.is_some(), steps, output }),
        }
    }

    /// Gives back an expression with its value, if that is merged from all shards.
    pub fn settle(&mut self, expr: Expr) -> Result<(Expr, OnceLock<Result<Value>>)> {
        let Some(shard) = self.context.shard.filter(|_| expr.split_select().is_some()) else {
            return Ok((expr, OnceLock::new()));
        };
        if !expr.reads.is_empty() {
            let cause = "this subquery reads a sharded collection, and uses a variable from outside";
            return Err(unsplittable(cause).at(expr.span));
        }
        let Some(value) = shard.settled.get(self.rounds.settled) else {
            self.rounds.pending.get_or_insert(expr);
            return Err(Error::invalid("a subquery waits for the other shards"));
        };
        self.rounds.settled += 1;
        Ok((expr, Ok(value.clone()).into()))
    }

    /// Fails if each shard cannot make its own part of a query's changes.
    pub fn check_split_write(&self, select: &Select, action: &Action) -> Result<()> {
        let Output { order, skip, limit, .. } = &select.output;
        match action {
            _ if !select.is_split => Ok(()),
            Action::Return => Ok(()),
            _ if !order.is_empty() || *skip > 0 || limit.is_some() => {
                Err(unsplittable("ORDER BY, SKIP or LIMIT comes before a write; pick the ids in a subquery"))
            }
            Action::Insert { collection, .. } if !self.context.is_sharded(collection) => Err(unsplittable(
                format_args!("each shard would add other graphs to the replicated `{collection}`"),
            )),
            _ => Ok(()),
        }
    }
}
