//! The parser's place in one statement's tokens, and the errors that point at it.

use hassedb_graph::did_you_mean;

use super::ast::Name;
use super::{Span, Token};
use crate::{Error, ErrorKind, Result};

/// How deep a statement may nest. Each operator of a chain counts one, each bracket four, a clause
/// or subquery more: about what they take of the stack.
const MAX_DEPTH: usize = 400;

pub(super) struct Parser<'a> {
    script: &'a str,
    /// Ends with [`Token::End`].
    tokens: Vec<(Token, Span)>,
    position: usize,
    depth: usize,
    /// The keywords that were looked for at this position, one of which the user may have misspelt.
    tried: Vec<&'static str>,
    /// Whether a `|` may end the condition of a list comprehension here.
    pub is_before_bar: bool,
}

impl<'a> Parser<'a> {
    pub fn new(script: &'a str, tokens: Vec<(Token, Span)>) -> Self {
        Self { script, tokens, position: 0, depth: 0, tried: Vec::with_capacity(32), is_before_bar: false }
    }

    pub fn token(&self, ahead: usize) -> Token {
        self.tokens.get(self.position + ahead).map_or(Token::End, |(token, _)| *token)
    }

    pub fn text(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.position + ahead).map_or("", |(_, span)| span.of(self.script))
    }

    pub fn span(&self) -> Span {
        self.tokens[self.position].1
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: Span) -> Span {
        Span { start: start.start, end: self.tokens[self.position.saturating_sub(1)].1.end.max(start.start) }
    }

    pub fn source(&self, span: Span) -> &'a str {
        span.of(self.script)
    }

    /// Takes the current token and returns its text.
    pub fn advance(&mut self) -> &'a str {
        let text = self.text(0);
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        self.tried.clear();
        text
    }

    /// Whether the token `ahead` is this keyword or symbol. Quoted text never is: it includes its quotes.
    #[inline]
    pub fn is(&self, ahead: usize, expected: &str) -> bool {
        let as_long = |(_, span): &(Token, Span)| span.end - span.start == expected.len();
        self.tokens.get(self.position + ahead).is_some_and(as_long)
            && self.text(ahead).eq_ignore_ascii_case(expected)
    }

    pub fn is_name(&self, ahead: usize) -> bool {
        matches!(self.token(ahead), Token::Word | Token::Quoted)
    }

    /// Takes this keyword or symbol if it is next.
    #[inline]
    pub fn take(&mut self, expected: &'static str) -> bool {
        let found = self.is(0, expected);
        if found {
            self.advance();
        } else if self.token(0) == Token::Word && expected.as_bytes()[0].is_ascii_alphabetic() {
            self.tried.push(expected);
        }
        found
    }

    pub fn expect(&mut self, expected: &'static str) -> Result<()> {
        if self.take(expected) { Ok(()) } else { Err(self.expected(&format!("`{expected}`"))) }
    }

    /// Parses something if this keyword or symbol comes first.
    pub fn after<T>(
        &mut self,
        lead: &'static str,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.take(lead).then(|| parse(self)).transpose()
    }

    /// One or more of something, with commas between.
    pub fn several<T>(&mut self, mut parse: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![parse(self)?];
        while self.take(",") {
            items.push(parse(self)?);
        }
        Ok(items)
    }

    /// Any number of something, with commas between, up to a closing bracket.
    pub fn until<T>(
        &mut self,
        close: &'static str,
        parse: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items = if self.is(0, close) { Vec::new() } else { self.several(parse)? };
        self.expect(close)?;
        Ok(items)
    }

    pub fn name(&mut self, what: &str) -> Result<Name> {
        let span = self.span();
        match self.token(0) {
            Token::Word => Ok(Name { text: self.advance().to_owned(), span }),
            Token::Quoted if self.text(0) != "``" => Ok(Name { text: unquote(self.advance()), span }),
            _ => Err(self.expected(what)),
        }
    }

    /// Goes back to the token before, if there is one.
    pub fn retreat(&mut self) -> bool {
        self.position.checked_sub(1).map(|earlier| self.position = earlier).is_some()
    }

    /// Parses something that lies `cost` deeper, and forgets whatever depth it adds.
    pub fn nested<T>(&mut self, cost: usize, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let depth = self.depth;
        self.deepen(cost)?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    pub fn deepen(&mut self, cost: usize) -> Result<()> {
        self.depth += cost;
        if self.depth > MAX_DEPTH {
            let message = "the statement is nested too deeply, or chains too many operators or clauses";
            return Err(Error::new(ErrorKind::Limit, message).at(self.span()));
        }
        Ok(())
    }

    /// The error for finding the current token where `what` should be.
    pub fn expected(&self, what: &str) -> Error {
        let found: String = self.text(0).chars().take(40).collect();
        let message = match self.token(0) {
            Token::Unclosed => "this quote is never closed".to_owned(),
            Token::End => format!("expected {what}, but the statement ends"),
            Token::Word => {
                format!("expected {what}, but found `{found}`{}", did_you_mean(&found, &self.tried))
            }
            Token::Unknown if found.contains(['‘', '’', '“', '”']) => {
                format!("`{found}` is a typographic quote; write a plain '")
            }
            _ => format!("expected {what}, but found `{found}`"),
        };
        syntax_error(message, self.span())
    }
}

pub(super) fn syntax_error(message: impl std::fmt::Display, span: Span) -> Error {
    Error::new(ErrorKind::Syntax, message).at(span)
}

/// What stands between a token's quotes, where a doubled quote is one.
pub(super) fn unquote(token: &str) -> String {
    let quote = &token[..1];
    token[1..token.len() - 1].replace(&quote.repeat(2), quote)
}
