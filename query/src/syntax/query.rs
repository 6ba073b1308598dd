//! Parses the clauses of a query.

use super::ast::{Assignment, Clause, Ending, Expr, ExprKind, Item, Name, Pattern, Query, SortKey};
use super::cursor::{Parser, syntax_error};
use crate::Result;

const CLAUSE_WORDS: &[&str] =
    &["MATCH", "OPTIONAL", "WHERE", "WITH", "CALL", "UNWIND", "RETURN", "SET", "DELETE", "INSERT"];
const CLAUSE_DEPTH: usize = 6;

impl Parser<'_> {
    /// A query that says what to do with its rows, or ends in a `CALL`.
    pub(super) fn query(&mut self) -> Result<Query> {
        self.union(false)
    }

    /// A query in braces, which needs no `RETURN`, and no `MATCH` before a pattern.
    pub(super) fn subquery(&mut self) -> Result<Query> {
        let start = self.span();
        if self.is(1, "(") {
            let pattern = self.braced_pattern()?;
            let only = Clause::Match { optional: false, induced: false, unique: false, pattern, host: None };
            return Ok(Query { clauses: vec![only], span: self.since(start), ..Query::default() });
        }
        self.expect("{")?;
        let query = self.union(true)?;
        if query.ending.writes() {
            return Err(syntax_error("a subquery cannot write", query.span));
        }
        self.expect("}")?;
        Ok(query)
    }

    /// One query, or several with `UNION` between.
    fn union(&mut self, optional: bool) -> Result<Query> {
        let start = self.span();
        let first = self.query_ending(optional)?;
        if !self.is(0, "UNION") {
            return Ok(first);
        }
        let (mut queries, keeps_all) = (vec![first], self.is(1, "ALL"));
        while self.take("UNION") {
            if self.take("ALL") != keeps_all {
                let cause = "UNION and UNION ALL cannot be mixed; put one of them inside `CALL {...}`";
                return Err(syntax_error(cause, self.span()));
            }
            queries.push(self.query_ending(optional)?);
        }
        if let Some(query) = queries.iter().find(|query| query.ending.writes()) {
            return Err(syntax_error("each part of a UNION ends in RETURN, and cannot write", query.span));
        }
        let ending = if keeps_all {
            Ending::Variables
        } else {
            Ending::Return { distinct: true, star: true, items: Vec::new(), groups: Vec::new(), having: None }
        };
        Ok(Query {
            clauses: vec![self.rows_of(queries)],
            ending,
            span: self.since(start),
            ..Query::default()
        })
    }

    /// The clause that gives the rows of some queries. A column with no alias is named by its text.
    fn rows_of(&self, mut queries: Vec<Query>) -> Clause {
        for query in &mut queries {
            if let Ending::Return { items, .. } = &mut query.ending {
                for Item { expr, alias } in items {
                    let text = match &*expr.kind {
                        ExprKind::Variable(name) => name,
                        _ => self.source(expr.span),
                    };
                    alias.get_or_insert(Name { text: text.to_owned(), span: expr.span });
                }
            }
        }
        Clause::Nested(queries)
    }

    fn query_ending(&mut self, optional: bool) -> Result<Query> {
        self.nested(CLAUSE_DEPTH, |parser| {
            let start = parser.span();
            let mut query = Query { clauses: parser.clauses()?, ..Query::default() };
            // Before a write, ORDER BY and LIMIT pick the rows to write.
            let early = !query.clauses.is_empty() && parser.window(&mut query)?;
            let is_call =
                |clause: &_| matches!(clause, Clause::Call { .. } | Clause::Nested(_) | Clause::Where(_));
            let only_calls = query.clauses.iter().all(is_call);
            match parser.ending()? {
                Some(ending) => query.ending = ending,
                None if query.clauses.is_empty() => {
                    return Err(parser.expected("a statement, such as FROM or IMPORT"));
                }
                None if optional || only_calls => {}
                None => return Err(parser.expected("RETURN, SET, DELETE or INSERT")),
            }
            if query.ending.writes() && ["RETURN", "WITH", "RETURNING"].iter().any(|word| parser.is(0, word))
            {
                let cause = "a query ends with its write; read the result in a second statement";
                return Err(syntax_error(cause, parser.span()));
            }
            if !early {
                parser.window(&mut query)?;
            } else if matches!(query.ending, Ending::Return { .. }) {
                return Err(syntax_error("ORDER BY, SKIP and LIMIT come after RETURN", parser.since(start)));
            }
            Ok(Query { span: parser.since(start), ..query })
        })
    }

    fn clauses(&mut self) -> Result<Vec<Clause>> {
        let mut clauses = Vec::new();
        loop {
            if self.take("FROM") {
                clauses.extend(self.several(Self::scanned)?);
                continue;
            }
            clauses.push(if self.take("MATCH") {
                self.matching(false)?
            } else if self.take("OPTIONAL") {
                self.expect("MATCH")?;
                self.matching(true)?
            } else if self.take("WITH") {
                self.with()?
            } else if self.take("CALL") {
                self.call_clause()?
            } else if self.take("UNWIND") {
                let list = self.expression()?;
                self.expect("AS")?;
                Clause::Unwind { list, variable: self.name("a variable")? }
            } else if !clauses.is_empty() && self.take("WHERE") {
                Clause::Where(self.expression()?)
            } else {
                return Ok(clauses);
            });
            self.deepen(CLAUSE_DEPTH)?;
        }
    }

    fn scanned(&mut self) -> Result<Clause> {
        self.deepen(2 * CLAUSE_DEPTH)?;
        let collection = self.collection()?;
        let starts_clause = |ahead| CLAUSE_WORDS.iter().any(|word| self.is(ahead, word));
        let what = format!("a variable for each graph, as in `FROM {} g`", collection.text);
        if starts_clause(0) && !starts_clause(1) && !self.is(1, ",") {
            return Err(self.expected(&what));
        }
        if self.is_name(1) && !starts_clause(1) {
            self.take("AS");
        }
        Ok(Clause::From { collection, variable: self.name(&what)? })
    }

    fn matching(&mut self, optional: bool) -> Result<Clause> {
        let unique_first = self.take("UNIQUE");
        let induced = self.take("INDUCED");
        let unique = unique_first || self.take("UNIQUE");
        let mut pattern = if self.is(0, "{") { self.braced_pattern()? } else { self.pattern(true)? };
        let host = self.after("IN", Self::sum)?;
        if optional && self.take("WHERE") {
            let last = self.expression()?;
            let span = last.span;
            let all = ExprKind::And(pattern.condition.into_iter().chain([last]).collect());
            pattern = Pattern { condition: Some(Expr::new(all, span)), ..pattern };
        }
        Ok(Clause::Match { optional, induced, unique, pattern, host })
    }

    fn with(&mut self) -> Result<Clause> {
        self.deepen(CLAUSE_DEPTH)?;
        let start = self.span();
        let mut query = Query { ending: self.returning()?, ..Query::default() };
        if let Ending::Return { items, .. } = &mut query.ending {
            for Item { expr, alias } in items.iter_mut().filter(|item| item.alias.is_none()) {
                let ExprKind::Variable(name) = &*expr.kind else {
                    return Err(syntax_error(
                        "in WITH, an expression needs a name: add `AS name`",
                        expr.span,
                    ));
                };
                *alias = Some(Name { text: name.clone(), span: expr.span });
            }
        }
        self.window(&mut query)?;
        Ok(Clause::With(Query { span: self.since(start), ..query }.into()))
    }

    fn call_clause(&mut self) -> Result<Clause> {
        if self.is(0, "{") {
            let query = self.nested(2 * CLAUSE_DEPTH, Self::subquery)?;
            self.deepen(CLAUSE_DEPTH)?;
            return Ok(self.rows_of(vec![query]));
        }
        let call = self.call()?;
        let column = |parser: &mut Self| {
            let column = parser.name("a column of the procedure")?;
            Ok((column.clone(), parser.alias()?.unwrap_or(column)))
        };
        let listed = self.take("YIELD") && !self.take("*");
        Ok(Clause::Call { call, yields: listed.then(|| self.several(column)).transpose()? })
    }

    fn alias(&mut self) -> Result<Option<Name>> {
        self.after("AS", |parser| parser.name("a name"))
    }

    fn ending(&mut self) -> Result<Option<Ending>> {
        Ok(Some(if self.take("RETURN") {
            self.returning()?
        } else if self.take("SET") {
            Ending::Set(self.several(Self::assignment)?)
        } else if self.take("DELETE") {
            Ending::Delete(self.several(Self::expression)?)
        } else if self.take("INSERT") {
            self.insertion()?
        } else {
            return Ok(None);
        }))
    }

    fn returning(&mut self) -> Result<Ending> {
        let distinct = self.take("DISTINCT");
        let star = self.take("*");
        let mut items = Vec::new();
        if !star || self.take(",") {
            items = self.several(|parser| Ok(Item { expr: parser.expression()?, alias: parser.alias()? }))?;
        } else if !distinct {
            return Ok(Ending::Variables);
        }
        let groups = self.after("GROUP", |parser| {
            parser.expect("BY")?;
            parser.several(Self::expression)
        })?;
        Ok(Ending::Return {
            distinct,
            star,
            items,
            groups: groups.unwrap_or_default(),
            having: self.after("HAVING", Self::expression)?,
        })
    }

    fn assignment(&mut self) -> Result<Assignment> {
        let place = self.sum()?;
        let (target, property) = match *place.kind {
            ExprKind::Property(target, property) => (target, property),
            ExprKind::Labelled(..) => {
                let cause = "a stored graph's labels never change; set a property, as in `SET n.seen = true`";
                return Err(syntax_error(cause, place.span));
            }
            _ => return Err(syntax_error("expected a property to set, as in `g.name`", place.span)),
        };
        self.expect("=")?;
        Ok(Assignment { target, property, value: self.expression()? })
    }

    fn insertion(&mut self) -> Result<Ending> {
        let graph = if self.is(0, "(") {
            let pattern = self.pattern(true)?;
            Expr { span: pattern.span, kind: ExprKind::Pattern(pattern).into() }
        } else if self.is(0, "INTO") && !self.is(1, "INTO") {
            return Err(self.expected("a graph, as in `INSERT (a)--(b) INTO toys`"));
        } else {
            self.expression()?
        };
        self.expect("INTO")?;
        let collection = self.collection()?;
        let property = |parser: &mut Self| {
            let name = parser.name("the name of a property")?;
            parser.expect("=")?;
            Ok((name, parser.expression()?))
        };
        let properties = self.after("SET", |parser| parser.several(property))?.unwrap_or_default();
        Ok(Ending::Insert { graph, collection, properties })
    }

    /// `ORDER BY`, `SKIP` and `LIMIT`; says whether there was any.
    fn window(&mut self, query: &mut Query) -> Result<bool> {
        if self.take("ORDER") {
            self.expect("BY")?;
            query.order = self.several(|parser| {
                let expr = parser.expression()?;
                Ok(SortKey { expr, descending: !parser.take("ASC") && parser.take("DESC") })
            })?;
        }
        query.skip = self.after("SKIP", Self::expression)?;
        query.limit = self.after("LIMIT", Self::expression)?;
        if query.skip.is_none() && query.limit.is_some() {
            query.skip = self.after("SKIP", Self::expression)?;
        }
        Ok(!query.order.is_empty() || query.skip.is_some() || query.limit.is_some())
    }
}
