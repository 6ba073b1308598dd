//! Parses Cypher's patterns.

use std::ops::RangeInclusive;

use super::Token;
use super::ast::{Element, Expr, ExprKind, Link, Pattern};
use super::cursor::{Parser, syntax_error, unquote};
use crate::Result;

impl Parser<'_> {
    /// Whether a pattern starts here, where an expression in parentheses or a subquery could too.
    pub(super) fn at_pattern(&self) -> bool {
        let inside = 1 + usize::from(self.is_name(1));
        let dashes = |ahead| self.is(ahead, "-") && (self.is(ahead + 1, "-") || self.is(ahead + 1, "["));
        let subquery = ["EXISTS", "COUNT", "COLLECT"].iter().any(|word| self.is(1, word));
        let linked = self.is(inside, ")") && (inside == 1 || dashes(3) || self.is(3, "<") && dashes(4));
        let described = self.is(inside, ":") || self.is(inside, "{") && self.is(inside + 2, ":") && !subquery;
        self.is(0, "{") && self.is(1, "(") || self.is(0, "(") && (linked || described)
    }

    /// An operand in a place where `(` always opens a pattern.
    pub(super) fn pattern_operand(&mut self, otherwise: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let pattern = if self.is(0, "(") {
            self.pattern(false)?
        } else if self.at_pattern() {
            self.braced_pattern()?
        } else {
            return otherwise(self);
        };
        Ok(Expr { span: pattern.span, kind: ExprKind::Pattern(pattern).into() })
    }

    pub(super) fn braced_pattern(&mut self) -> Result<Pattern> {
        let start = self.span();
        self.expect("{")?;
        let pattern = self.pattern(true)?;
        let condition = self.after("WHERE", Self::expression)?;
        self.expect("}")?;
        Ok(Pattern { condition, span: self.since(start), ..pattern })
    }

    /// One chain of nodes and edges, or several with commas between.
    pub(super) fn pattern(&mut self, several: bool) -> Result<Pattern> {
        let start = self.span();
        let mut pattern = Pattern::default();
        loop {
            pattern.nodes.push(self.node()?);
            while self.is(0, "-") || self.is(0, "<") && self.is(1, "-") {
                pattern.edges.push(self.link(pattern.nodes.len() - 1)?);
                pattern.nodes.push(self.node()?);
            }
            if !(several && self.take(",")) {
                return Ok(Pattern { span: self.since(start), ..pattern });
            }
        }
    }

    fn node(&mut self) -> Result<Element> {
        let start = self.span();
        if !self.take("(") {
            return Err(self.expected("a node, such as `(a)` or `(:C)`"));
        }
        let mut node = self.element()?;
        node.properties = self.property_map()?;
        self.expect(")")?;
        Ok(Element { span: self.since(start), ..node })
    }

    /// The edge between mention `left` and the next.
    fn link(&mut self, left: usize) -> Result<Link> {
        let start = self.span();
        let backward = self.take("<");
        self.expect("-")?;
        let (mut element, mut walk) = (Element::default(), None);
        if self.take("[") {
            element = self.element()?;
            walk = self.after("*", Self::lengths)?;
            element.properties = self.property_map()?;
            self.expect("]")?;
        }
        if !self.take("-") {
            return Err(self.expected("`-`, as in `(a)--(b)` or `(a)-->(b)`"));
        }
        let forward = self.take(">");
        element.span = self.since(start);
        if forward && backward {
            return Err(syntax_error("an edge has one arrow, or none to match either way", element.span));
        }
        let (source, target) = if backward { (left + 1, left) } else { (left, left + 1) };
        Ok(Link { element, source, target, directed: forward || backward, walk })
    }

    /// An optional variable and an optional label test.
    fn element(&mut self) -> Result<Element> {
        let variable = self.is_name(0).then(|| self.name("a variable")).transpose()?;
        let mut element = Element { variable, ..Element::default() };
        if self.take(":") {
            element.negated = self.take("!");
            let grouped = self.take("(");
            element.labels.push(self.label()?);
            if element.negated && !grouped && self.is(0, "|") {
                return Err(syntax_error("to exclude several labels, write `:!(A|B)`", self.span()));
            }
            while self.take("|") {
                self.take(":");
                element.labels.push(self.label()?);
            }
            if grouped {
                self.expect(")")?;
            }
        }
        Ok(element)
    }

    /// A label is text, so `6`, `-1`, `007` and `5HT` are taken as they are spelt.
    fn label(&mut self) -> Result<Expr> {
        let start = self.span();
        let bare = |token| matches!(token, Token::Word | Token::Integer | Token::Float);
        let kind = match self.token(0) {
            Token::Parameter => ExprKind::Parameter(self.advance()[1..].to_owned()),
            Token::Quoted | Token::Text => ExprKind::Literal(unquote(self.advance()).into()),
            token if bare(token) || self.is(0, "-") && bare(self.token(1)) => {
                self.advance();
                while bare(self.token(0)) && self.span().start == self.since(start).end {
                    self.advance();
                }
                ExprKind::Literal(self.source(self.since(start)).into())
            }
            _ => return Err(self.expected("a label")),
        };
        Ok(Expr::new(kind, self.since(start)))
    }

    fn property_map(&mut self) -> Result<Vec<(super::ast::Name, Expr)>> {
        Ok(self.after("{", |parser| parser.until("}", Self::named))?.unwrap_or_default())
    }

    /// `n`, `n..m` or `..m`, after the `*`.
    fn lengths(&mut self) -> Result<RangeInclusive<u32>> {
        let start = self.span();
        let low = self.length()?;
        let high = if self.take("..") { self.length()? } else { low };
        match (low.unwrap_or(1), high) {
            (low, Some(high)) if low <= high => Ok(low..=high),
            (_, Some(_)) => Err(syntax_error("the shortest length is above the longest", self.since(start))),
            (_, None) => Err(self.expected("the path's greatest length, as in `*1..3`")),
        }
    }

    fn length(&mut self) -> Result<Option<u32>> {
        let span = self.span();
        let digits = (self.token(0) == Token::Integer).then(|| self.advance());
        digits
            .map(|digits| digits.parse().map_err(|_| syntax_error("this length is too great", span)))
            .transpose()
    }
}
