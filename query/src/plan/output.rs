//! Binds the end of a query: its columns, groups and order, or what it writes.

use super::binder::{Binder, Groups, Variable, constant};
use super::expression::check_groupable;
use super::tree::{Action, Column, Expr, ExprKind, Grouping, Output, Shape, Slot};
use crate::functions::aggregate::Aggregate;
use crate::syntax::ast::{self, Ending, Item};
use crate::{Error, ErrorKind, Result, Value};

/// Fails past the most keys or aggregates of one query, each of which is compared with all the others.
pub(super) fn check_count(count: usize, what: &str) -> Result<()> {
    const MOST: usize = 5_000;
    let too_many = || Error::new(ErrorKind::Limit, format!("a query may have {MOST} {what}"));
    if count <= MOST { Ok(()) } else { Err(too_many()) }
}

/// Whether an aggregate stands in an expression, outside its subqueries and patterns.
pub(super) fn aggregates(expr: &ast::Expr) -> bool {
    use ast::ExprKind::*;
    match &*expr.kind {
        Call(call) => {
            let mut arguments = call.positional.iter().chain(call.named.iter().map(|(_, value)| value));
            Aggregate::find(&call.name.text).is_some() || arguments.any(aggregates)
        }
        Literal(_) | Parameter(_) | Variable(_) | Subquery(..) | Pattern(_) => false,
        Property(a, _) | Not(a) | Negate(a) | IsNull(a) | Labelled(a, _) => aggregates(a),
        Comprehension { list, .. } | Quantified { list, .. } => aggregates(list),
        Map(entries) => entries.iter().any(|(_, value)| aggregates(value)),
        Binary(_, a, b) | In(a, b) | Contains { host: a, pattern: b, .. } => aggregates(a) || aggregates(b),
        Between(a, b, c) => [a, b, c].into_iter().any(aggregates),
        Slice(list, from, to) => [list].into_iter().chain(from).chain(to).any(aggregates),
        List(items) | And(items) | Or(items) => items.iter().any(aggregates),
        Case { subject, branches, otherwise } => branches
            .iter()
            .flat_map(|(test, value)| [test, value])
            .chain(subject)
            .chain(otherwise)
            .any(aggregates),
    }
}

/// The column that `ORDER BY` or `GROUP BY` means by an alias, a position from 1, or its own text.
fn column_named(items: &[Item], expr: &ast::Expr) -> Result<Option<usize>> {
    let aliased = |name: &str| {
        items.iter().position(|item| item.alias.as_ref().is_some_and(|alias| alias.text == name))
    };
    let same = items.iter().position(|item| item.expr == *expr);
    match &*expr.kind {
        ast::ExprKind::Literal(hassedb_graph::Property::Int(position)) => {
            let known = (1..=items.len() as i64).contains(position).then(|| Some(*position as usize - 1));
            known.ok_or_else(|| {
                Error::invalid(format!("there is no column {position}; the first is 1")).at(expr.span)
            })
        }
        ast::ExprKind::Variable(name) => Ok(aliased(name).or(same)),
        _ => Ok(same),
    }
}

pub(super) fn plain(value: Expr) -> Column {
    Column { value, alias: None, slot: None, hidden: false }
}

impl Binder<'_> {
    /// Slots below `outer_slots` belong to enclosing queries. `matches` go in a hidden last column.
    pub fn output(
        &mut self,
        query: &ast::Query,
        outer_slots: Slot,
        matches: Option<Vec<Expr>>,
    ) -> Result<(Output, Action)> {
        let mut output = Output {
            skip: query.skip.as_ref().map_or(Ok(0), |skip| self.constant_as(skip))?,
            limit: query.limit.as_ref().map(|limit| self.constant_as(limit)).transpose()?,
            ..Output::default()
        };
        let action = match &query.ending {
            Ending::Return { .. } => {
                self.returning(query, outer_slots, &mut output)?;
                Action::Return
            }
            ending => {
                let action = self.acting(ending, query, &mut output.columns)?;
                for key in &query.order {
                    output.order.push((self.expr(&key.expr)?, key.descending));
                }
                action
            }
        };
        if let Some(matches) = matches {
            // A group or a distinct row stands for many matches, so it shows none.
            let matches = if output.grouping.is_some() || output.distinct { Vec::new() } else { matches };
            let value = Expr { kind: ExprKind::List(matches), ..constant(Value::Null, query.span) };
            output.columns.push(Column { hidden: true, ..plain(value) });
        }
        Ok((output, action))
    }

    fn returning(&mut self, query: &ast::Query, outer_slots: Slot, output: &mut Output) -> Result<()> {
        let Ending::Return { distinct, star, items, groups, having } = &query.ending else { return Ok(()) };
        let mut starred = if *star { self.variables_as_items(query) } else { Vec::new() };
        starred.extend(items.iter().filter(|_| *star).cloned());
        let items = if *star { &starred } else { items };
        let later = || having.iter().chain(query.order.iter().map(|key| &key.expr));
        let aggregated =
            !groups.is_empty() || items.iter().map(|item| &item.expr).chain(later()).any(aggregates);
        // Groups merge across threads, where a stream of distinct rows cannot; but only a stream can stop early.
        let grouped = aggregated || *distinct && (output.limit.is_none() || !query.order.is_empty());
        output.distinct = *distinct && (aggregated || !grouped);

        let mut keys = if grouped { self.group_keys(items, groups)? } else { Vec::new() };
        for item in items {
            let alias = item.alias.as_ref().map(|alias| alias.text.clone());
            output.columns.push(Column { alias, ..plain(self.expr(&item.expr)?) });
        }
        if later().next().is_some() {
            self.after_columns(query, items, having.as_ref(), output)?;
        }

        // Beside a key that tells the rows apart, a new graph is only a further column.
        match &keys[..] {
            [(only, _)] => check_groupable(only)?,
            [] if output.distinct && output.columns.len() == 1 => check_groupable(&output.columns[0].value)?,
            _ => {}
        }
        let Some(groups) = self.groups.take() else { return Ok(()) };
        let aggregates: Vec<_> = groups.aggregates.into_iter().map(|(_, aggregation)| aggregation).collect();
        let filled =
            keys.iter().map(|(_, slot)| *slot).chain(aggregates.iter().map(|aggregation| aggregation.slot));
        let filled: Vec<_> = filled.chain(output.columns.iter().filter_map(|column| column.slot)).collect();
        let uses = output.columns.iter().map(|column| &column.value).chain(&output.having);
        for expr in uses.chain(output.order.iter().map(|(key, _)| key)) {
            if expr.reads.iter().any(|slot| *slot >= outer_slots && !filled.contains(slot)) {
                let message =
                    "this has many values in a group: return it as a column of its own, or aggregate it";
                return Err(Error::invalid(message).at(expr.span));
            }
        }
        // With no key that reads a row, there is one group even when there are no rows.
        keys.retain(|(key, _)| !(aggregated && matches!(key.kind, ExprKind::Constant(_))));
        output.grouping = Some(Grouping { keys, aggregates });
        Ok(())
    }

    /// The columns that `*` stands for.
    fn variables_as_items(&self, query: &ast::Query) -> Vec<Item> {
        let item = |(name, _): (&String, _)| Item {
            expr: ast::Expr::new(ast::ExprKind::Variable(name.clone()), query.span),
            alias: Some(ast::Name { text: name.clone(), span: query.span }),
        };
        self.scopes().take(1).flatten().map(item).collect()
    }

    /// Binds the plain columns and `GROUP BY` as keys, and starts binding against their groups.
    fn group_keys(&mut self, items: &[Item], group_by: &[ast::Expr]) -> Result<Vec<(Expr, Slot)>> {
        // A key must be the variable itself, for the columns to read it from its slot.
        self.definitions.retain(|_, value| matches!(value.kind, ExprKind::Once(_)));
        let mut written: Vec<_> =
            items.iter().map(|item| &item.expr).filter(|expr| !aggregates(expr)).collect();
        check_count(written.len() + group_by.len(), "keys of grouping or DISTINCT")?;
        for expr in group_by {
            let expr = column_named(items, expr)?.map_or(expr, |column| &items[column].expr);
            written.extend((!written.contains(&expr)).then_some(expr));
        }
        let (mut keys, mut groups) = (Vec::new(), Groups::default());
        for expr in written {
            let key = self.expr(expr)?;
            let slot = key.slot().unwrap_or_else(|| self.new_slot());
            if !matches!(key.kind, ExprKind::Constant(_)) {
                groups.keys.push((expr.clone(), slot, key.shape.clone()));
            }
            keys.push((key, slot));
        }
        self.groups = Some(groups);
        Ok(keys)
    }

    /// Binds `HAVING` and `ORDER BY`, which see the columns under their aliases.
    fn after_columns(
        &mut self,
        query: &ast::Query,
        items: &[Item],
        having: Option<&ast::Expr>,
        output: &mut Output,
    ) -> Result<()> {
        check_count(query.order.len(), "keys of ORDER BY")?;
        let first_slot = self.slots;
        for column in &mut output.columns {
            let slot = *column.slot.insert(self.new_slot());
            // In an expression, a variable of the query wins over an alias of its name.
            if let Some(alias) = column.alias.as_ref().filter(|alias| self.find(alias).is_none()) {
                self.name_slot(alias, Variable { slot, shape: column.value.shape.clone(), scanned: false });
            }
        }
        output.having = having.map(|condition| self.condition(condition)).transpose()?;
        for key in &query.order {
            let expr = match column_named(items, &key.expr)? {
                Some(column) => {
                    self.node(key.expr.span, |binder| Ok((binder.read(first_slot + column), Shape::Unknown)))?
                }
                None => self.expr(&key.expr)?,
            };
            output.order.push((expr, key.descending));
        }
        Ok(())
    }

    /// The columns that an ending other than a list of expressions needs.
    fn acting(&mut self, ending: &Ending, query: &ast::Query, columns: &mut Vec<Column>) -> Result<Action> {
        Ok(match ending {
            Ending::Set(assignments) => {
                for assignment in assignments {
                    columns
                        .extend([self.expr(&assignment.target)?, self.expr(&assignment.value)?].map(plain));
                }
                Action::Set(assignments.iter().map(|assignment| assignment.property.text.clone()).collect())
            }
            Ending::Delete(graphs) => {
                columns.extend(self.exprs(graphs)?.into_iter().map(plain));
                Action::Delete
            }
            Ending::Insert { graph, collection, properties } => {
                let existing = self.context.data()?.find_collection(&collection.text);
                if existing.is_none() && self.find(&collection.text).is_some() {
                    return Err(Error::invalid(format!(
                        "`{}` is a variable, but INSERT adds whole graphs to a collection; a stored graph's structure never changes",
                        collection.text
                    ))
                    .at(collection.span));
                }
                let into_directed = existing.is_some_and(|to| to.is_directed());
                let graph = match &*graph.kind {
                    ast::ExprKind::Pattern(pattern) => {
                        self.node(graph.span, |binder| binder.graph_literal(pattern, into_directed))?
                    }
                    _ => self.expr(graph)?,
                };
                let directed = graph.shape.collection().is_some_and(|from| from.is_directed());
                columns.push(plain(graph));
                for (_, value) in properties {
                    columns.push(plain(self.expr(value)?));
                }
                let properties = properties.iter().map(|(name, _)| name.text.clone()).collect();
                Action::Insert { collection: collection.text.clone(), properties, directed }
            }
            Ending::Variables | Ending::Return { .. } => {
                for Item { expr, alias } in self.variables_as_items(query) {
                    columns.push(Column { alias: alias.map(|alias| alias.text), ..plain(self.expr(&expr)?) });
                }
                Action::Return
            }
        })
    }
}
