//! Binds what passes rows on: `WITH`, `UNION` and `CALL {...}`.
//!
//! A `WITH` that only names values stays inside its query, so conditions after it still reach the indexes. One that
//! groups, sorts or limits ends a nested query, whose rows stream into the rest.

use hassedb_graph::counted;

use super::binder::{Binder, Variable};
use super::output::aggregates;
use super::pushdown::{Bound, Source};
use super::tree::{Column, Expr, ExprKind, Nested, Select, Shape, Slot, Step};
use crate::syntax::Span;
use crate::syntax::ast::{self, Clause, Ending, Reading};
use crate::{Error, Result};

/// Whether a `WITH` does more than name values of each row.
pub(super) fn needs_all_rows(with: &ast::Query) -> bool {
    let is_grouped = matches!(&with.ending, Ending::Return { distinct, items, groups, having, .. }
        if *distinct || !groups.is_empty() || having.is_some() || items.iter().any(|item| aggregates(&item.expr)));
    is_grouped || !with.order.is_empty() || with.skip.is_some() || with.limit.is_some()
}

/// Whether a value is only looked up.
fn is_at_hand(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Constant(_) | ExprKind::Once(_) | ExprKind::Id(_) => true,
        ExprKind::Property { of, .. } => of.slot().is_some(),
        _ => false,
    }
}

/// What a column of a nested query is to the query around it.
struct Passed {
    name: ast::Name,
    shape: Shape,
    scanned: bool,
    is_aggregate: bool,
}

impl Passed {
    fn all(select: &Select, scanned: &[Slot], span: Span) -> Vec<Self> {
        let aggregates = || select.output.grouping.iter().flat_map(|grouping| &grouping.aggregates);
        let passed = |Column { value, alias, .. }: &Column| Self {
            name: ast::Name { text: alias.clone().unwrap_or_default(), span },
            shape: value.shape.clone(),
            scanned: value.slot().is_some_and(|slot| scanned.contains(&slot)),
            is_aggregate: aggregates().any(|aggregation| value.reads.contains(&aggregation.slot)),
        };
        select.output.columns.iter().map(passed).collect()
    }
}

/// Adds the columns of a further part of a `UNION`, which go by position.
fn unite(columns: &mut [Passed], more: Vec<Passed>) -> Result<()> {
    if columns.len() != more.len() {
        let (wanted, found) = (counted(columns.len() as u64, "column"), more.len());
        return Err(Error::invalid(format!("each part of this UNION needs {wanted}, but one has {found}")));
    }
    for (position, other) in more.into_iter().enumerate() {
        if columns.iter().position(|own| own.name.text == other.name.text).is_some_and(|at| at != position) {
            let name = other.name.text;
            return Err(Error::invalid(format!("the parts of this UNION have `{name}` in different places")));
        }
        let own = &mut columns[position];
        own.shape = std::mem::take(&mut own.shape).or(other.shape);
        own.scanned &= other.scanned;
    }
    Ok(())
}

impl Binder<'_> {
    /// Binds a `WITH` that only names values, and returns the steps that compute them.
    pub(super) fn name_values(&mut self, with: &ast::Query) -> Result<Vec<Bound>> {
        let Ending::Return { star, items, .. } = &with.ending else { return Ok(Vec::new()) };
        let (mut variables, mut steps) = (Vec::new(), Vec::new());
        for ast::Item { expr, alias } in items {
            let known = match &*expr.kind {
                ast::ExprKind::Variable(name) => self.find(name).cloned(),
                _ => None,
            };
            let variable = known.map_or_else(|| self.define(expr, &mut steps), Ok)?;
            variables.extend(alias.as_ref().zip(Some(variable)));
        }
        if !star {
            self.drop_variables();
        }
        variables.into_iter().try_for_each(|(name, variable)| self.add_variable(name, variable))?;
        Ok(steps)
    }

    fn define(&mut self, written: &ast::Expr, steps: &mut Vec<Bound>) -> Result<Variable> {
        let (value, slot) = (self.expr(written)?, self.new_slot());
        if self.is_worth_inlining(&value) {
            self.definitions.insert(slot, value.clone());
        }
        let (shape, reads) = (value.shape.clone(), value.reads.clone());
        steps.push(Bound {
            source: Source::Other(Step::Let(value, slot).into()),
            slots: slot..slot + 1,
            reads,
        });
        Ok(Variable { slot, shape, scanned: false })
    }

    /// Whether a value is a constant, or one that an index or a ranker can be asked about.
    fn is_worth_inlining(&self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Function(function, arguments) => {
                let is_ranked = self.context.registry.extensions.ranker(function.name()).is_some();
                let is_simple = |argument: &Expr| argument.slot().is_some() || is_at_hand(argument);
                (is_ranked || function.is_distance()) && arguments.iter().all(is_simple)
            }
            _ => is_at_hand(value),
        }
    }

    /// The step that gives the rows of some queries, each as its clauses and its end. Their columns become variables.
    pub(super) fn nested(&mut self, queries: &[(&[Clause], &ast::Query)]) -> Result<Step> {
        let (mut parts, mut columns) = (Vec::new(), None::<Vec<Passed>>);
        for &(clauses, end) in queries {
            let ((select, _, scanned), reads) =
                self.noting_reads(|binder| binder.select_of(clauses, end, false))?;
            let own = Passed::all(&select, &scanned, end.span);
            match &mut columns {
                Some(columns) => unite(columns, own).map_err(|error| error.at(end.span))?,
                None => columns = Some(own),
            }
            parts.push(self.part(select, &reads, end.span)?);
        }
        let mut slots = Vec::new();
        for Passed { name, shape, scanned, is_aggregate } in columns.unwrap_or_default() {
            slots.push(self.declare(&name, shape, scanned)?);
            // The keys tell groups apart.
            if is_aggregate {
                self.row.pop();
            }
        }
        Ok(Step::Nested(parts, slots))
    }

    /// A query over shards is merged first, as a subquery is.
    fn part(&mut self, select: Select, reads: &[Slot], span: Span) -> Result<Nested> {
        if !select.is_split {
            return Ok(Nested::Streamed(select.into()));
        }
        let rows = self.node(span, |binder| {
            binder.costly += 1;
            binder.read_all(reads);
            Ok((ExprKind::Subquery(Reading::Rows, select.into()), Shape::Unknown))
        });
        Ok(Nested::Merged(rows?.into()))
    }
}
