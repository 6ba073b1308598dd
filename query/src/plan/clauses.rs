//! Binds the clauses of a query, in the order in which they were written.

use hassedb_graph::did_you_mean;
use hassedb_search::Semantics;

use super::binder::{Binder, constant};
use super::origin::Origin;
use super::pushdown::{Bound, Source, arrange};
use super::tree::{Action, Expr, ExprKind, Output, PatternExpr, Question, Scan, Select, Shape, Slot, Step};
use crate::syntax::Span;
use crate::syntax::ast::{self, Clause, Ending, Reading};
use crate::{Error, Result};

/// The conditions that must all hold for `condition` to.
pub(super) fn conjuncts(condition: &ast::Expr) -> Vec<&ast::Expr> {
    match &*condition.kind {
        ast::ExprKind::And(operands) => operands.iter().flat_map(conjuncts).collect(),
        _ => vec![condition],
    }
}

/// Adds each distance that a query tests, sorts by or returns to its hidden column of matches, as a list of the
/// function's name and its arguments.
fn show_distances(output: &mut Output, conditions: &[Expr]) {
    let values =
        output.columns.iter().map(|column| &column.value).chain(output.order.iter().map(|(key, _)| key));
    let described = |call: &Expr| {
        let (function, arguments) = call.as_distance()?;
        let name = constant(function.name().into(), call.span);
        Some(Expr { kind: ExprKind::List([&[name], arguments].concat()), ..call.clone() })
    };
    let is_on_rows = |call: &&Expr| {
        output.columns.iter().all(|column| column.slot.is_none_or(|slot| !call.reads.contains(&slot)))
    };
    let calls = conditions.iter().chain(values).filter_map(Expr::distance).filter(is_on_rows);
    let shown: Vec<_> =
        calls.filter_map(described).filter(|_| output.grouping.is_none() && !output.distinct).collect();
    if let Some(ExprKind::List(matches)) = output.columns.last_mut().map(|column| &mut column.value.kind) {
        matches.extend(shown);
    }
}

impl Binder<'_> {
    pub fn query(&mut self, query: &ast::Query, with_matches: bool) -> Result<(Select, Action)> {
        self.scoped(|binder| {
            let outer_slots = binder.slots;
            let (mut sources, mut conditions, mut matches) = (Vec::new(), Vec::new(), Vec::new());
            for clause in &query.clauses {
                if let Clause::Where(condition) = clause {
                    for conjunct in conjuncts(condition) {
                        conditions.push(binder.expr(conjunct)?);
                    }
                } else {
                    let first_slot = binder.slots;
                    let (source, reads) =
                        binder.noting_reads(|binder| binder.source(clause, with_matches))?;
                    sources.push(Bound { source, slots: first_slot..binder.slots, reads });
                }
                if with_matches {
                    binder.matched_parts(clause, sources.last().map(|bound| &bound.source), &mut matches)?;
                }
            }
            let (mut output, action) = binder.output(query, outer_slots, with_matches.then_some(matches))?;
            if with_matches {
                show_distances(&mut output, &conditions);
            }
            conditions.splice(..0, binder.widen(&mut output, &sources));
            let mut steps = arrange(sources, conditions, binder.context.search())?;
            for step in &mut steps {
                if let Step::Call(_, yielded) = step {
                    yielded.retain(|&(_, slot)| binder.is_read(slot));
                }
            }
            let select = binder.select(steps, output).map_err(|error| error.at(query.span))?;
            binder.check_split_write(&select, &action).map_err(|error| error.at(query.span))?;
            Ok((select, action))
        })
    }

    pub fn subquery(&mut self, reading: Reading, query: &ast::Query) -> Result<ExprKind> {
        self.costly += 1;
        let bare = query.ending == Ending::Variables && query.limit.is_none() && query.skip.is_none();
        if reading == Reading::Count && bare {
            // As an aggregate, the rows can be counted without being made.
            let name = ast::Name { text: "count".into(), span: query.span };
            let call =
                ast::Call { name, distinct: false, star: true, positional: Vec::new(), named: Vec::new() };
            let items =
                vec![ast::Item { expr: ast::Expr::new(ast::ExprKind::Call(call), query.span), alias: None }];
            let ending = Ending::Return { distinct: false, items, groups: Vec::new(), having: None };
            return self
                .subquery(Reading::Single, &ast::Query { ending, order: Vec::new(), ..query.clone() });
        }
        let (mut select, _) = self.query(query, false)?;
        let columns = select.output.columns.len();
        if matches!(reading, Reading::Single | Reading::List) && columns != 1 {
            return Err(Error::invalid(format!("this subquery must return one column, not {columns}")));
        }
        if let Some(enough) =
            [(Reading::Exists, 1), (Reading::Single, 2)].iter().find(|(kind, _)| *kind == reading)
        {
            select.output.limit = Some(select.output.limit.map_or(enough.1, |limit| limit.min(enough.1)));
        }
        Ok(ExprKind::Subquery(reading, select.into()))
    }

    fn source(&mut self, clause: &Clause, every_part: bool) -> Result<Source> {
        Ok(match clause {
            Clause::From { collection, variable } => Source::Scan(self.scan(collection, variable)?.into()),
            Clause::Match { induced, unique, pattern, host } => {
                let host = match host {
                    Some(host) => self.expr(host)?,
                    None => self.only_graph(pattern.span)?,
                };
                let mut written = self.pattern(pattern, host.shape.collection(), every_part)?;
                written.list_named_edges(pattern);
                let sought = PatternExpr::Written(written);
                let semantics = Semantics { induced: *induced, unique: *unique };
                Source::Match(self.new_search(host, sought, semantics, pattern.span).into())
            }
            Clause::Unwind { list, variable } => {
                let list = self.expr(list)?;
                Source::Other(
                    Step::Unwind {
                        slot: self.declare(variable, list.shape.item(), false)?,
                        list,
                        join: None,
                    }
                    .into(),
                )
            }
            Clause::Call { call, yields } => Source::Other(self.call_step(call, yields.as_deref())?.into()),
            Clause::Where(_) => unreachable!("a condition is no source"),
        })
    }

    fn scan(&mut self, name: &ast::Name, variable: &ast::Name) -> Result<Scan> {
        let collection = self.context.collection(name)?;
        if self.for_feature && self.slots > 0 {
            return Err(Error::invalid(
                "a feature depends on its own graph alone, so it reads no collection",
            )
            .at(name.span));
        }
        Ok(Scan::new(
            self.declare(variable, Shape::Graph(Some(collection.clone())), true)?,
            collection.clone(),
        ))
    }

    /// The graph that a `MATCH` without `IN` searches: that of the nearest `FROM`.
    fn only_graph(&mut self, span: Span) -> Result<Expr> {
        let mut scopes =
            self.scopes().map(|scope| scope.filter(|(_, variable)| variable.scanned).collect::<Vec<_>>());
        let names = scopes.find(|scanned| !scanned.is_empty()).unwrap_or_default();
        let [(name, _)] = names[..] else {
            return Err(Error::invalid("say which graph to search: `MATCH ... IN g`").at(span));
        };
        let name = name.clone();
        drop(scopes);
        self.node(span, |binder| binder.variable(&name))
    }

    fn call_step(&mut self, call: &ast::Call, yields: Option<&[(ast::Name, ast::Name)]>) -> Result<Step> {
        let name = &call.name;
        let unknown = || {
            let hint = did_you_mean(&name.text, self.procedure_names());
            Error::invalid(format!("there is no procedure `{}`{hint}", name.text)).at(name.span)
        };
        let procedure = &self.procedure(name)?.ok_or_else(unknown)?;
        let bound = self.procedure_call(procedure, call)?;
        let columns = &procedure.signature.columns;
        let all = || {
            procedure
                .signature
                .usual_columns()
                .iter()
                .map(|text| ast::Name { text: text.clone(), span: name.span })
                .map(|n| (n.clone(), n))
                .collect()
        };
        let mut slots: Vec<(usize, Slot)> = Vec::new();
        for (column, variable) in yields.map_or_else(all, <[_]>::to_vec) {
            let Some(position) = columns.iter().position(|known| *known == column.text) else {
                let hint = did_you_mean(&column.text, columns);
                let message =
                    format!("`{}` yields {}, but no `{}`{hint}", name.text, columns.join(", "), column.text);
                return Err(Error::invalid(message).at(column.span));
            };
            slots.push((position, self.declare(&variable, Origin::of_call(&bound).into(), false)?));
        }
        Ok(Step::Call(bound, slots))
    }

    /// Adds the expressions for what a clause matches: a `MATCH`'s parts, or a `CONTAINS`'s first embedding.
    fn matched_parts(
        &mut self,
        clause: &Clause,
        source: Option<&Source>,
        matches: &mut Vec<Expr>,
    ) -> Result<()> {
        match (clause, source) {
            (Clause::Match { .. }, Some(Source::Match(search))) => {
                let PatternExpr::Written(written) = &search.pattern else { return Ok(()) };
                let edges =
                    written.edges.iter().zip(&written.pattern.edges).filter(|(_, edge)| edge.walk.is_none());
                for slot in
                    written.nodes.iter().chain(edges.map(|(part, _)| part)).filter_map(|part| part.slot)
                {
                    matches.push(self.node(search.span, |binder| Ok((binder.read(slot), Shape::Unknown)))?);
                }
            }
            (Clause::Where(condition), _) => {
                for conjunct in conjuncts(condition) {
                    let ast::ExprKind::Contains { host, pattern, induced } = &*conjunct.kind else {
                        continue;
                    };
                    matches.push(self.node(conjunct.span, |binder| {
                        let search = binder.search(
                            host,
                            pattern,
                            Semantics { induced: *induced, unique: false },
                            conjunct.span,
                        )?;
                        Ok((ExprKind::Search(Question::First, search), Shape::Unknown))
                    })?);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
