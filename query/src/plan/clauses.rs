//! Binds the clauses of a query, in the order in which they were written.

use hassedb_graph::did_you_mean;
use hassedb_search::Semantics;
use hassedb_storage::Scope;

use super::binder::{Binder, constant};
use super::call::hint_for_call;
use super::origin::Origin;
use super::pushdown::{Bound, Source, arrange};
use super::tree::{
    Action, Expr, ExprKind, Output, PatternExpr, Question, Scan, Search, Select, Shape, Slot, Step,
};
use super::with::needs_all_rows;
use crate::procedure::MATCHES;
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

/// The clauses of a query so far.
#[derive(Default)]
struct Body {
    sources: Vec<Bound>,
    conditions: Vec<Expr>,
    /// What its patterns match, if that is wanted.
    matches: Option<Vec<Expr>>,
}

impl Binder<'_> {
    pub fn query(&mut self, query: &ast::Query, with_matches: bool) -> Result<(Select, Action)> {
        let (select, action, _) = self.select_of(&query.clauses, query, with_matches)?;
        self.check_split_write(&select, &action).map_err(|error| error.at(query.span))?;
        Ok((select, action))
    }

    /// Binds some clauses, and then the ending and the window of `end`. Also returns the slots of the scanned graphs.
    pub(super) fn select_of(
        &mut self,
        clauses: &[Clause],
        end: &ast::Query,
        with_matches: bool,
    ) -> Result<(Select, Action, Vec<Slot>)> {
        let outer_row = std::mem::take(&mut self.row);
        let bound = self.scoped(|binder| {
            let outer_slots = binder.slots;
            let Body { sources, mut conditions, matches } = binder.body(clauses, with_matches)?;
            let (mut output, action) = binder.output(end, outer_slots, matches)?;
            if with_matches {
                show_distances(&mut output, &conditions);
            }
            conditions.splice(..0, binder.widen(&mut output, &sources));
            let mut steps = arrange(sources, conditions, binder.context.search())?;
            steps.retain(|step| !matches!(step, Step::Let(_, slot) if !binder.is_read(*slot)));
            for step in &mut steps {
                if let Step::Call(_, yielded) = step {
                    yielded.retain(|&(_, slot)| binder.is_read(slot));
                }
            }
            let scanned = binder.scopes().flatten().filter(|(_, variable)| variable.scanned);
            let scanned = scanned.map(|(_, variable)| variable.slot).collect();
            // The ending of a `WITH` has no clauses of its own.
            if end.clauses.is_empty() {
                binder.drop_variables();
            }
            Ok((binder.select(steps, output).map_err(|error| error.at(end.span))?, action, scanned))
        });
        self.row = outer_row;
        bound
    }

    /// Up to the last `WITH` that needs all rows, the clauses are a query of their own.
    fn body(&mut self, mut clauses: &[Clause], with_matches: bool) -> Result<Body> {
        let mut body = Body { matches: with_matches.then(Vec::new), ..Body::default() };
        let last =
            clauses.iter().rposition(|clause| matches!(clause, Clause::With(it) if needs_all_rows(it)));
        if let Some(last) = last
            && let Clause::With(end) = &clauses[last]
        {
            let nested = |binder: &mut Self| binder.nested(&[(&clauses[..last], end)]);
            body.sources.push(self.bound(|binder| Ok(Source::Other(nested(binder)?.into())))?);
            clauses = &clauses[last + 1..];
        }
        for clause in clauses {
            match clause {
                Clause::Where(condition) => {
                    for conjunct in conjuncts(condition) {
                        body.conditions.push(self.condition(conjunct)?);
                    }
                }
                Clause::With(with) => body.sources.extend(self.name_values(with)?),
                _ => body.sources.push(self.bound(|binder| binder.source(clause, with_matches))?),
            }
            if let Some(matches) = &mut body.matches {
                self.matched_parts(clause, body.sources.last().map(|bound| &bound.source), matches)?;
            }
        }
        Ok(body)
    }

    /// Binds a clause that loops. From there on, a value of `WITH` is read from its slot unless it is a constant.
    fn bound(&mut self, bind: impl FnOnce(&mut Self) -> Result<Source>) -> Result<Bound> {
        self.definitions.retain(|_, value| value.reads.is_empty());
        let first_slot = self.slots;
        let (source, reads) = self.noting_reads(bind)?;
        Ok(Bound { source, slots: first_slot..self.slots, reads })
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
            let ending = Ending::returning(items);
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
            Clause::Match { optional, induced, unique, pattern, host } => {
                let host = match host {
                    Some(host) => self.expr(host)?,
                    None => self.host_of(pattern)?,
                };
                let mut written = self.pattern(pattern, host.shape.collection(), every_part)?;
                written.list_named_edges(pattern);
                let sought = PatternExpr::Written(written);
                let semantics = Semantics { induced: *induced, unique: *unique };
                let search = self.new_search(host, sought, semantics, pattern.span);
                Source::Match(Search { is_optional: *optional, ..search }.into())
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
            Clause::Nested(queries) => {
                let queries: Vec<_> = queries.iter().map(|query| (&query.clauses[..], query)).collect();
                Source::Other(self.nested(&queries)?.into())
            }
            Clause::Where(_) | Clause::With(_) => unreachable!("`body` binds these"),
        })
    }

    fn scan(&mut self, name: &ast::Name, variable: &ast::Name) -> Result<Scan> {
        let collection = self.context.collection(name)?;
        self.reads_data = true;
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

    fn call_step(&mut self, call: &ast::Call, yields: Option<&[(ast::Name, ast::Name)]>) -> Result<Step> {
        let name = &call.name;
        let unknown = || {
            let hint = hint_for_call(&name.text, self.procedure_names());
            Error::invalid(format!("there is no procedure `{}`{hint}", name.text)).at(name.span)
        };
        let procedure = &self.procedure(name)?.ok_or_else(unknown)?;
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
        let mut yielded = Vec::new();
        for (column, variable) in yields.map_or_else(all, <[_]>::to_vec) {
            let Some(position) = columns.iter().position(|known| *known == column.text) else {
                let hint = did_you_mean(&column.text, columns);
                let message =
                    format!("`{}` yields {}, but no `{}`{hint}", name.text, columns.join(", "), column.text);
                return Err(Error::invalid(message).at(column.span));
            };
            yielded.push((position, variable));
        }
        if procedure.signature.name == MATCHES {
            let [(_, variable)] = &yielded[..] else {
                return Err(Error::invalid("`nodes` is yielded twice").at(name.span));
            };
            return self.matches_step(call, variable);
        }
        let bound = self.procedure_call(procedure, call)?;
        let declare = |(position, variable): (usize, ast::Name)| {
            Ok((position, self.declare(&variable, Origin::of_call(&bound).into(), false)?))
        };
        let slots = yielded.into_iter().map(declare).collect::<Result<_>>()?;
        Ok(Step::Call(bound, slots))
    }

    /// `graph.matches` is a search like any other, so that its pattern is compiled once and prunes the scan.
    fn matches_step(&mut self, call: &ast::Call, variable: &ast::Name) -> Result<Step> {
        let search = self.search_call(call, &["unique", "induced"], call.name.span)?;
        let node = Shape::Part(Scope::Node, search.host.shape.collection().cloned());
        let listed = Some(self.declare(variable, Shape::List(node.into()), false)?);
        Ok(Step::Match { search: Search { listed, ..search }.into(), screened: false })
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
            (Clause::Call { .. }, Some(Source::Other(step))) => {
                if let Step::Match { search, .. } = &**step
                    && let Some(slot) = search.listed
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
                        Ok((ExprKind::Search(Question::First, search.into()), Shape::Unknown))
                    })?);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
