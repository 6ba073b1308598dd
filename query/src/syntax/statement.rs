//! Parses a script, one statement at a time.

use hassedb_storage::Scope;

use super::ast::{Clause, Expr, ExprKind, Listing, Name, Named, Query, Statement};
use super::cursor::Parser;
use super::{Span, Token, tokens};
use crate::Result;

/// The statements of a text. Each is parsed when it is asked for, so those before an error can run.
#[derive(Clone, Debug)]
pub struct Script<'a> {
    text: &'a str,
    position: usize,
}

impl<'a> Script<'a> {
    /// Starts at the first statement.
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0 }
    }
}

impl Iterator for Script<'_> {
    type Item = Result<Statement>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut found = Vec::with_capacity(64);
        let start = std::mem::replace(&mut self.position, self.text.len());
        for (token, span) in tokens(self.text, start).filter(|(token, _)| *token != Token::Comment) {
            if span.of(self.text) != ";" {
                found.push((token, span));
            } else if !found.is_empty() {
                self.position = span.end;
                break;
            }
        }
        let end = found.last()?.1.end;
        found.push((Token::End, Span { start: end, end }));

        let mut parser = Parser::new(self.text, found);
        let whole = parser.statement().and_then(|statement| match parser.token(0) {
            Token::End => Ok(statement),
            _ => Err(parser.expected("the end of the statement")),
        });
        Some(whole.map_err(|error| parser.advise(error).locate(self.text)))
    }
}

/// The expression that is the whole of `text`, if there is one.
pub(crate) fn whole_expression(text: &str) -> Option<Expr> {
    let end = (Token::End, Span { start: text.len(), end: text.len() });
    let mut parser = Parser::new(text, tokens(text, 0).chain([end]).collect());
    parser.expression().ok().filter(|_| parser.token(0) == Token::End)
}

/// The constant, list or pattern that is the whole of `text`, if there is one.
pub(crate) fn literal(text: &str) -> Option<Expr> {
    let expr = whole_expression(text)?;
    matches!(*expr.kind, ExprKind::Literal(_) | ExprKind::List(_) | ExprKind::Pattern(_)).then_some(expr)
}

impl Parser<'_> {
    fn statement(&mut self) -> Result<Statement> {
        let start = self.span();
        Ok(if self.take("IMPORT") {
            self.import()?
        } else if self.take("EXPORT") {
            self.export()?
        } else if self.take("CREATE") {
            self.create(start)?
        } else if self.take("DROP") {
            self.drop()?
        } else if self.take("SET") {
            let name = self.name("the name of a setting")?;
            self.expect("=")?;
            Statement::Set(name, self.option_value()?)
        } else if self.take("SHOW") {
            if self.take("REJECTS") {
                Statement::Rejects(self.after("IN", Self::collection)?)
            } else {
                Statement::Show(self.listing()?)
            }
        } else if self.take("DESCRIBE") {
            Statement::Describe(self.collection()?)
        } else if self.take("BACKUP") {
            self.expect("TO")?;
            Statement::Backup(self.path()?)
        } else if self.take("EXPLAIN") {
            Statement::Explain(self.query()?.into())
        } else if self.take("PROFILE") {
            Statement::Profile(self.query()?.into())
        } else if self.take("BEGIN") {
            self.take("TRANSACTION");
            Statement::Begin
        } else if self.take("COMMIT") {
            Statement::Commit
        } else if self.take("ROLLBACK") {
            Statement::Rollback
        } else if self.take("CHECK") {
            Statement::Check
        } else if self.take("COMPACT") {
            Statement::Compact
        } else if self.take("REPAIR") {
            Statement::Repair
        } else {
            Statement::Query(self.query()?.into())
        })
    }

    pub(super) fn collection(&mut self) -> Result<Name> {
        self.name("the name of a collection")
    }

    fn path(&mut self) -> Result<Expr> {
        match self.token(0) {
            Token::Text | Token::Parameter => self.sum(),
            _ => Err(self.expected("a path in quotes")),
        }
    }

    fn import(&mut self) -> Result<Statement> {
        let path = self.path()?;
        self.expect("INTO")?;
        let collection = self.collection()?;
        let onto =
            [("NODES", Scope::Node), ("GRAPHS", Scope::Graph)].into_iter().find(|(word, _)| self.take(word));
        Ok(Statement::Import {
            path,
            collection,
            onto: onto.map(|(_, scope)| scope),
            options: self.options()?,
        })
    }

    fn export(&mut self) -> Result<Statement> {
        let query = if self.take("(") {
            let query = self.query()?;
            self.expect(")")?;
            query
        } else {
            let collection = self.name("the name of a collection, or a query in parentheses")?;
            let span = collection.span;
            let clauses = vec![Clause::From { variable: collection.clone(), collection }];
            Query { clauses, span, ..Query::default() }
        };
        self.expect("TO")?;
        Ok(Statement::Export { query: query.into(), path: self.path()?, options: self.options()? })
    }

    fn listing(&mut self) -> Result<Listing> {
        let listings = [
            ("COLLECTIONS", Listing::Collections),
            ("INDEXES", Listing::Indexes),
            ("FEATURES", Listing::Features),
            ("PROCEDURES", Listing::Procedures),
            ("MODELS", Listing::Models),
            ("FUNCTIONS", Listing::Functions),
        ];
        let found = listings.into_iter().find(|(word, _)| self.take(word));
        found.map(|(_, listing)| listing).ok_or_else(|| {
            self.expected("COLLECTIONS, INDEXES, FEATURES, PROCEDURES, MODELS, FUNCTIONS or REJECTS")
        })
    }

    fn options(&mut self) -> Result<Vec<Named>> {
        let option = |parser: &mut Self| {
            let name = parser.name("the name of an option")?;
            parser.expect(":")?;
            Ok((name, parser.option_value()?))
        };
        let options = self.after("WITH", |parser| {
            parser.expect("(")?;
            parser.until(")", option)
        });
        Ok(options?.unwrap_or_default())
    }

    /// No variable is in scope here, so a bare word is text: `SET pruning = off`.
    fn option_value(&mut self) -> Result<Expr> {
        let value = self.expression()?;
        Ok(match &*value.kind {
            ExprKind::Variable(word) => Expr::new(ExprKind::Literal(word.as_str().into()), value.span),
            _ => value,
        })
    }
}
