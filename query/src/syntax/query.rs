//! Parses the clauses of a query.

use super::ast::{Assignment, Clause, Ending, Expr, ExprKind, Item, Name, Query, SortKey};
use super::cursor::{Parser, syntax_error};
use crate::Result;

const CLAUSE_WORDS: &[&str] = &["MATCH", "WHERE", "CALL", "UNWIND", "RETURN", "SET", "DELETE", "INSERT"];
const CLAUSE_DEPTH: usize = 6;

impl Parser<'_> {
    /// A query that says what to do with its rows, or ends in a `CALL`.
    pub(super) fn query(&mut self) -> Result<Query> {
        self.query_ending(false)
    }

    /// A query inside braces, which needs no `RETURN`.
    pub(super) fn subquery(&mut self) -> Result<Query> {
        let query = self.query_ending(true)?;
        if query.ending.writes() {
            return Err(syntax_error("a subquery cannot write", query.span));
        }
        Ok(query)
    }

    fn query_ending(&mut self, optional: bool) -> Result<Query> {
        self.nested(CLAUSE_DEPTH, |parser| {
            let start = parser.span();
            let mut query = Query { clauses: parser.clauses()?, ..Query::default() };
            // Before a write, ORDER BY and LIMIT pick the rows to write.
            let early = !query.clauses.is_empty() && parser.window(&mut query)?;
            let only_calls =
                query.clauses.iter().all(|clause| matches!(clause, Clause::Call { .. } | Clause::Where(_)));
            match parser.ending()? {
                Some(ending) => query.ending = ending,
                None if query.clauses.is_empty() => {
                    return Err(parser.expected("a statement, such as FROM or IMPORT"));
                }
                None if optional || only_calls => {}
                None => return Err(parser.expected("RETURN, SET, DELETE or INSERT")),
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
            // Lists of keys may come before the collections that they are looked up in.
            if clauses.iter().all(|clause| matches!(clause, Clause::Unwind { .. })) && self.take("FROM") {
                clauses.extend(self.several(Self::scanned)?);
            }
            clauses.push(if self.take("MATCH") {
                self.matching()?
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

    fn matching(&mut self) -> Result<Clause> {
        let unique_first = self.take("UNIQUE");
        let induced = self.take("INDUCED");
        let unique = unique_first || self.take("UNIQUE");
        let pattern = if self.is(0, "{") { self.braced_pattern()? } else { self.pattern(true)? };
        Ok(Clause::Match { induced, unique, pattern, host: self.after("IN", Self::sum)? })
    }

    fn call_clause(&mut self) -> Result<Clause> {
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
        if self.take("*") {
            return Ok(Ending::Variables);
        }
        let distinct = self.take("DISTINCT");
        let items = self.several(|parser| Ok(Item { expr: parser.expression()?, alias: parser.alias()? }))?;
        let groups = self.after("GROUP", |parser| {
            parser.expect("BY")?;
            parser.several(Self::expression)
        })?;
        Ok(Ending::Return {
            distinct,
            items,
            groups: groups.unwrap_or_default(),
            having: self.after("HAVING", Self::expression)?,
        })
    }

    fn assignment(&mut self) -> Result<Assignment> {
        let place = self.sum()?;
        let ExprKind::Property(target, property) = *place.kind else {
            return Err(syntax_error("expected a property to set, as in `g.name`", place.span));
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
