//! Parses Cypher's patterns.

use super::Token;
use super::ast::{Element, Expr, ExprKind, Lengths, Link, Pattern};
use super::cursor::{Parser, syntax_error, unquote};
use crate::Result;

impl Parser<'_> {
    /// Whether a pattern starts here, where an expression in parentheses or a subquery could too.
    pub(super) fn at_pattern(&self) -> bool {
        let inside = 1 + usize::from(self.is_name(1));
        let dashes = |ahead| self.is(ahead, "-") && (self.is(ahead + 1, "-") || self.is(ahead + 1, "["));
        let subquery = ["EXISTS", "COUNT", "COLLECT"].iter().any(|word| self.is(1, word));
        let linked = self.is(inside, ")") && (inside == 1 || dashes(3) || self.is(3, "<") && dashes(4));
        let labelled = self.is(inside, ":") && !self.joins_conditions(inside + 2);
        let described = labelled || self.is(inside, "{") && self.is(inside + 2, ":") && !subquery;
        self.is(0, "{") && self.is(1, "(") || self.is(0, "(") && (linked || described)
    }

    /// Whether `AND` or `OR` follows the labels that go on at `ahead`, as in `(n:C OR n:N)`.
    fn joins_conditions(&self, mut ahead: usize) -> bool {
        let mut is_grouped = self.is(ahead - 1, "(");
        while self.token(ahead) != Token::End && !self.is(ahead, "{") && (is_grouped || !self.is(ahead, ")"))
        {
            if !is_grouped && !self.is(ahead - 1, "|") && (self.is(ahead, "AND") || self.is(ahead, "OR")) {
                return true;
            }
            is_grouped = self.is(ahead, "(") || is_grouped && !self.is(ahead, ")");
            ahead += 1;
        }
        false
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
        let test = self.after(":", |parser| parser.labels(|parser| parser.is(0, "|")))?;
        Ok(Element { variable, ..test.unwrap_or_default() })
    }

    /// A label test, after its `:`. `goes_on` tells whether a `|` is next, and is the test's own.
    pub(super) fn labels(&mut self, goes_on: fn(&Self) -> bool) -> Result<Element> {
        let mut test = Element { negated: self.take("!"), ..Element::default() };
        let grouped = self.take("(");
        test.labels.push(self.label()?);
        while goes_on(self) || grouped && self.is(0, "|") {
            if test.negated && !grouped {
                return Err(syntax_error("to exclude several labels, write `:!(A|B)`", self.span()));
            }
            self.advance();
            self.take(":");
            test.labels.push(self.label()?);
        }
        if grouped {
            self.expect(")")?;
        }
        if self.is(0, ":") || self.is(0, "&") {
            let cause = "a node or edge has one label at most; `:A|B` matches either of two";
            return Err(syntax_error(cause, self.span()));
        }
        Ok(test)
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

    /// What follows the `*`: nothing, `n`, `n..m`, `n..` or `..m`.
    fn lengths(&mut self) -> Result<Lengths> {
        let least = self.length()?;
        let most = if self.take("..") { self.length()? } else { least.clone() };
        Ok(Lengths { least, most })
    }

    fn length(&mut self) -> Result<Option<Expr>> {
        let span = self.span();
        let kind = match self.token(0) {
            Token::Integer => self.number("")?,
            Token::Parameter => ExprKind::Parameter(self.advance()[1..].to_owned()),
            _ => return Ok(None),
        };
        Ok(Some(Expr::new(kind, span)))
    }
}
