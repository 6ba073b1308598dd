//! Parses expressions, from the loosest operator to the tightest.

use hassedb_graph::Property;

use super::ast::{Call, Expr, ExprKind, Name, Operator, Quantifier, Reading};
use super::cursor::{Parser, syntax_error, unquote};
use super::{Span, Token, instead_of_call};
use crate::Result;

const BRACKET_DEPTH: usize = 4;
/// Words that are taken for a missing expression, rather than for a variable.
const NEVER_VARIABLES: &[&str] = &["FROM", "WHERE", "RETURN", "AND", "OR", "AS", "THEN"];

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<Expr> {
        self.nested(BRACKET_DEPTH, |parser| {
            parser.joined("OR", ExprKind::Or, |parser| parser.joined("AND", ExprKind::And, Self::negation))
        })
    }

    fn finish(&self, kind: ExprKind, start: Span) -> Expr {
        Expr::new(kind, self.since(start))
    }

    fn joined(
        &mut self,
        word: &'static str,
        join: fn(Vec<Expr>) -> ExprKind,
        operand: fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let first = operand(self)?;
        if !self.take(word) {
            return Ok(first);
        }
        let start = first.span;
        let mut operands = vec![first, operand(self)?];
        while self.take(word) {
            operands.push(operand(self)?);
        }
        Ok(self.finish(join(operands), start))
    }

    fn negation(&mut self) -> Result<Expr> {
        let start = self.span();
        if !self.take("NOT") {
            return self.comparison();
        }
        let operand = self.nested(2, Self::negation)?;
        Ok(self.finish(ExprKind::Not(operand), start))
    }

    fn comparison(&mut self) -> Result<Expr> {
        let left = self.sum()?;
        let start = left.span;
        let testing_null = self.take("IS");
        let negated = self.take("NOT");
        let kind = if testing_null {
            self.expect("NULL")?;
            ExprKind::IsNull(left)
        } else if self.take("CONTAINS") {
            let induced = self.take("INDUCED");
            ExprKind::Contains { host: left, pattern: self.pattern_operand(Self::sum)?, induced }
        } else if self.take("IN") {
            ExprKind::In(left, self.members()?)
        } else if self.take("BETWEEN") {
            let low = self.sum()?;
            self.expect("AND")?;
            ExprKind::Between(left, low, self.sum()?)
        } else if let Some(operator) = self.comparator()? {
            ExprKind::Binary(operator, left, self.sum()?)
        } else if negated {
            return Err(self.expected("IN, CONTAINS or BETWEEN"));
        } else {
            return Ok(left);
        };
        if ["<", "<=", ">", ">="].iter().any(|symbol| self.is(0, symbol)) {
            return Err(syntax_error(
                "comparisons do not chain; write `a < x AND x < b`, or BETWEEN",
                self.span(),
            ));
        }
        let test = self.finish(kind, start);
        Ok(if negated { self.finish(ExprKind::Not(test), start) } else { test })
    }

    fn comparator(&mut self) -> Result<Option<Operator>> {
        use Operator::*;
        if let Some(operator) = self.operator(&[("STARTS", StartsWith), ("ENDS", EndsWith)]) {
            self.expect("WITH")?;
            return Ok(Some(operator));
        }
        let equalities = [("=", Equal), ("<>", NotEqual), ("!=", NotEqual), ("=~", Matches)];
        let orders = [("<", Less), ("<=", LessOrEqual), (">", Greater), (">=", GreaterOrEqual)];
        Ok(self.operator(&equalities).or_else(|| self.operator(&orders)))
    }

    fn operator(&mut self, choices: &[(&'static str, Operator)]) -> Option<Operator> {
        choices.iter().find(|(symbol, _)| self.take(symbol)).map(|(_, operator)| *operator)
    }

    /// What follows `IN`: a subquery, a list in parentheses as in SQL, or any list.
    fn members(&mut self) -> Result<Expr> {
        let start = self.span();
        let kind = if self.is(0, "{") {
            self.braced_query(Reading::List)?
        } else if self.take("(") {
            ExprKind::List(self.until(")", Self::expression)?)
        } else {
            return self.sum();
        };
        Ok(self.finish(kind, start))
    }

    pub(super) fn sum(&mut self) -> Result<Expr> {
        use Operator::*;
        self.chain(&[("+", Add), ("-", Subtract), ("||", Concatenate)], |parser| {
            parser.chain(&[("*", Multiply), ("/", Divide), ("%", Remainder)], Self::signed)
        })
    }

    fn chain(
        &mut self,
        operators: &[(&'static str, Operator)],
        operand: fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        self.nested(0, |parser| {
            let mut left = operand(parser)?;
            while let Some(operator) = parser.operator(operators) {
                parser.deepen(1)?;
                let start = left.span;
                let kind = ExprKind::Binary(operator, left, operand(parser)?);
                left = parser.finish(kind, start);
            }
            Ok(left)
        })
    }

    fn signed(&mut self) -> Result<Expr> {
        let start = self.span();
        if !self.take("-") {
            self.take("+");
            return self.nested(0, Self::postfix);
        }
        let kind = match self.token(0) {
            Token::Integer | Token::Float => self.number("-")?,
            _ => ExprKind::Negate(self.nested(2, Self::signed)?),
        };
        Ok(self.finish(kind, start))
    }

    fn postfix(&mut self) -> Result<Expr> {
        let start = self.span();
        let mut kind = self.primary()?;
        loop {
            let value = self.finish(kind, start);
            kind = if self.take(".") {
                ExprKind::Property(value, self.name("the name of a property")?)
            } else if self.take("[") {
                self.subscript(value)?
            } else if !self.is(1, ":") && self.take(":") {
                ExprKind::Labelled(value, self.labels(Self::at_further_label)?)
            } else {
                return Ok(value);
            };
            self.deepen(1)?;
        }
    }

    /// In `[n IN list WHERE n:C|N | id(n)]`, a bar between labels is the one with no space before it.
    fn at_further_label(&self) -> bool {
        let is_joined = self.since(Span::default()).end == self.span().start;
        let starts_value = [".", "(", "["].iter().any(|symbol| self.is(2, symbol));
        self.is(0, "|") && (!self.is_before_bar || is_joined && !starts_value)
    }

    fn subscript(&mut self, list: Expr) -> Result<ExprKind> {
        let from = (!self.is(0, "..")).then(|| self.expression()).transpose()?;
        let kind = match (self.take(".."), from) {
            (false, Some(index)) => ExprKind::Binary(Operator::Index, list, index),
            (_, from) => {
                ExprKind::Slice(list, from, (!self.is(0, "]")).then(|| self.expression()).transpose()?)
            }
        };
        self.expect("]")?;
        Ok(kind)
    }

    fn primary(&mut self) -> Result<ExprKind> {
        Ok(match self.token(0) {
            Token::Integer | Token::Float => self.number("")?,
            Token::Text => ExprKind::Literal(unquote(self.advance()).into()),
            Token::Parameter => ExprKind::Parameter(self.advance()[1..].to_owned()),
            Token::Word | Token::Quoted => self.word()?,
            _ if self.at_pattern() => *self.pattern_operand(Self::sum)?.kind,
            _ if self.is(0, "{") && (self.is(2, ":") || self.is(1, "}")) => self.map()?,
            _ if self.is(0, "{") => self.braced_query(Reading::Single)?,
            _ if self.take("[") => self.list()?,
            _ if self.take("(") => {
                let inner = self.expression()?;
                self.expect(")")?;
                *inner.kind
            }
            _ => return Err(self.expected("an expression")),
        })
    }

    pub(super) fn number(&mut self, sign: &str) -> Result<ExprKind> {
        let (token, span) = (self.token(0), self.span());
        let text = format!("{sign}{}", self.advance());
        let value = match token {
            Token::Integer => text.parse().ok().map(Property::Int),
            _ => text.parse().ok().filter(|value: &f64| value.is_finite()).map(Property::Float),
        };
        value.map(ExprKind::Literal).ok_or_else(|| syntax_error("this number does not fit in 64 bits", span))
    }

    fn word(&mut self) -> Result<ExprKind> {
        let readings = [("EXISTS", Reading::Exists), ("COUNT", Reading::Count), ("COLLECT", Reading::List)];
        let constants = [("TRUE", true.into()), ("FALSE", false.into()), ("NULL", Property::Null)];
        if let Some((_, reading)) = readings.into_iter().find(|(word, _)| self.is(1, "{") && self.take(word))
        {
            self.braced_query(reading)
        } else if let Some((_, value)) = constants.into_iter().find(|(word, _)| self.take(word)) {
            Ok(ExprKind::Literal(value))
        } else if self.take("CASE") {
            self.case()
        } else if NEVER_VARIABLES.iter().any(|word| self.is(0, word)) {
            Err(self.expected("an expression"))
        } else if let Some(quantifier) = self.quantifier() {
            self.quantified(quantifier)
        } else if self.at_call() {
            Ok(ExprKind::Call(self.call()?))
        } else {
            Ok(ExprKind::Variable(self.name("an expression")?.text))
        }
    }

    /// Takes `any`, `all` or `none`, if `(x IN` follows.
    fn quantifier(&mut self) -> Option<Quantifier> {
        let words = [("ANY", Quantifier::Any), ("ALL", Quantifier::All), ("NONE", Quantifier::None)];
        let fits = self.is(1, "(") && self.is(3, "IN");
        words.into_iter().find(|(word, _)| fits && self.take(word)).map(|(_, quantifier)| quantifier)
    }

    fn quantified(&mut self, quantifier: Quantifier) -> Result<ExprKind> {
        self.expect("(")?;
        let (variable, list) = self.each_item()?;
        self.expect("WHERE")?;
        let condition = self.expression()?;
        self.expect(")")?;
        Ok(ExprKind::Quantified { quantifier, variable, list, condition })
    }

    /// `x IN list`.
    fn each_item(&mut self) -> Result<(Name, Expr)> {
        let variable = self.name("a variable")?;
        self.expect("IN")?;
        Ok((variable, self.expression()?))
    }

    fn map(&mut self) -> Result<ExprKind> {
        self.expect("{")?;
        self.until("}", Self::named).map(ExprKind::Map)
    }

    fn at_call(&self) -> bool {
        let after_name = (1..).step_by(2).find(|&ahead| !(self.is(ahead, ".") && self.is_name(ahead + 1)));
        after_name.is_some_and(|ahead| self.is(ahead, "("))
    }

    pub(super) fn dotted_name(&mut self) -> Result<Name> {
        let mut name = self.name("the name of a procedure")?;
        while self.take(".") {
            let part = self.name("the rest of the name")?;
            name = Name { text: format!("{}.{}", name.text, part.text), span: name.span.to(part.span) };
        }
        Ok(name)
    }

    pub(super) fn call(&mut self) -> Result<Call> {
        let name = self.dotted_name()?;
        self.expect("(")?;
        let mut call = Call {
            name,
            distinct: self.take("DISTINCT"),
            star: self.take("*"),
            positional: Vec::new(),
            named: Vec::new(),
        };
        // Some functions of other languages have a syntax of their own, such as `CAST(x AS INT)`.
        let is_special =
            ["CAST", "EXTRACT", "REDUCE", "SINGLE"].iter().any(|it| it.eq_ignore_ascii_case(&call.name.text));
        self.until(")", |parser| parser.argument(&mut call)).map_err(|error| {
            let advice = instead_of_call(&call.name.text).filter(|_| is_special);
            advice.map_or(error, |advice| {
                syntax_error(format!("there is no function `{}`{advice}", call.name.text), call.name.span)
            })
        })?;
        Ok(call)
    }

    fn argument(&mut self, call: &mut Call) -> Result<()> {
        if self.is_name(0) && self.is(1, ":") {
            call.named.push(self.named()?);
        } else if !call.named.is_empty() {
            return Err(self.expected("another named argument"));
        } else if call.positional.is_empty() && call.name.text.eq_ignore_ascii_case("count_embeddings") {
            call.positional.push(self.pattern_operand(Self::expression)?);
        } else {
            call.positional.push(self.expression()?);
        }
        Ok(())
    }

    pub(super) fn named(&mut self) -> Result<(Name, Expr)> {
        let name = self.name("a name")?;
        self.expect(":")?;
        Ok((name, self.expression()?))
    }

    fn braced_query(&mut self, reading: Reading) -> Result<ExprKind> {
        Ok(ExprKind::Subquery(reading, self.nested(2 * BRACKET_DEPTH, Self::subquery)?))
    }

    fn list(&mut self) -> Result<ExprKind> {
        if !(self.is_name(0) && self.is(1, "IN")) {
            return Ok(ExprKind::List(self.until("]", Self::item)?));
        }
        let (variable, list) = self.each_item()?;
        let outer = std::mem::replace(&mut self.is_before_bar, true);
        let condition = self.after("WHERE", Self::expression)?;
        self.is_before_bar = outer;
        let value = self.after("|", Self::expression)?;
        self.expect("]")?;
        Ok(ExprKind::Comprehension { variable, list, condition, value })
    }

    fn item(&mut self) -> Result<Expr> {
        let item = self.expression()?;
        if matches!(*item.kind, ExprKind::Pattern(_)) && (self.is(0, "|") || self.is(0, "WHERE")) {
            let cause = "a list of matches is written `COLLECT {MATCH (a)--(b) RETURN b.name}`";
            return Err(syntax_error(cause, item.span));
        }
        Ok(item)
    }

    fn case(&mut self) -> Result<ExprKind> {
        let subject = (!self.is(0, "WHEN")).then(|| self.expression()).transpose()?;
        self.expect("WHEN")?;
        let mut branches = Vec::new();
        while branches.is_empty() || self.take("WHEN") {
            let test = self.expression()?;
            self.expect("THEN")?;
            branches.push((test, self.expression()?));
        }
        let otherwise = self.after("ELSE", Self::expression)?;
        self.expect("END")?;
        Ok(ExprKind::Case { subject, branches, otherwise })
    }
}
