//! Binds expressions.

use std::sync::Arc;

use hassedb_graph::did_you_mean;
use hassedb_search::Semantics;
use hassedb_storage::{Collection, Field, Scope};

use super::binder::{Binder, constant};
use super::origin::Origin;
use super::tree::{Expr, ExprKind, Question, Shape};
use crate::syntax::ast::{self, ExprKind as Written, Operator};
use crate::{Error, Result, Returns, Value};

/// The stored name of a property; an error if the collection has never had it.
pub fn find_property<'a>(collection: &'a Collection, scope: Scope, name: &str) -> Result<&'a str> {
    if let Some(found) = collection.property(scope, name) {
        return Ok(found);
    }
    let known = |scope| collection.properties(scope).map(|(name, _)| name);
    let mut hint = did_you_mean(name, known(scope));
    let elsewhere =
        [Scope::Graph, Scope::Node, Scope::Edge].into_iter().find(|&other| known(other).any(|p| p == name));
    if matches!(
        (scope, name),
        (_, "id") | (Scope::Node, "name" | "label" | "degree") | (Scope::Edge, "label")
    ) {
        hint = format!("; did you mean the function `{name}(...)`?");
    } else if let Some(other) = elsewhere {
        hint = format!("; its {other}s have one");
    }
    Err(Error::invalid(format!("no {scope} of `{}` has a property `{name}`{hint}", collection.name())))
}

impl Binder<'_> {
    pub fn expr(&mut self, written: &ast::Expr) -> Result<Expr> {
        self.node(written.span, |binder| {
            let key = binder.groups.iter().flat_map(|groups| &groups.keys).find(|(key, ..)| key == written);
            match key.map(|(_, slot, shape)| (*slot, shape.clone())) {
                Some((slot, shape)) => Ok((binder.read(slot), shape)),
                None => binder.shaped(written),
            }
        })
    }

    pub fn exprs(&mut self, written: &[ast::Expr]) -> Result<Vec<Expr>> {
        written.iter().map(|expr| self.expr(expr)).collect()
    }

    /// An expression where true or false is wanted, so that a pattern asks whether it has an embedding.
    pub fn condition(&mut self, written: &ast::Expr) -> Result<Expr> {
        let Written::Pattern(pattern) = &*written.kind else { return self.expr(written) };
        self.node(written.span, |binder| Ok((binder.pattern_condition(pattern)?, Shape::Unknown)))
    }

    fn conditions(&mut self, written: &[ast::Expr]) -> Result<Vec<Expr>> {
        written.iter().map(|expr| self.condition(expr)).collect()
    }

    fn boxed(&mut self, written: &ast::Expr) -> Result<Box<Expr>> {
        self.expr(written).map(Box::new)
    }

    fn or_constant(
        &mut self,
        written: Option<&ast::Expr>,
        default: Value,
        whole: &ast::Expr,
    ) -> Result<Expr> {
        written.map_or(Ok(constant(default, whole.span)), |expr| self.expr(expr))
    }

    /// The kinds of expression whose shape may be known.
    fn shaped(&mut self, written: &ast::Expr) -> Result<(ExprKind, Shape)> {
        match &*written.kind {
            Written::Variable(name) => self.variable(name),
            Written::Call(call) => self.function(call, written.span),
            Written::Pattern(pattern) => self.graph_literal(pattern, false),
            Written::Parameter(name) => {
                let value = self.context.parameters.get(name)?.clone();
                let shape =
                    if matches!(value, Value::Graph(_)) { Shape::Graph(None) } else { Shape::Unknown };
                Ok((ExprKind::Constant(value), shape))
            }
            Written::Comprehension { variable, list, condition, value } => {
                self.comprehension(variable, list, condition.as_ref(), value.as_ref())
            }
            Written::Binary(operator, left, right) => {
                let operands = [self.expr(left)?, self.expr(right)?];
                if matches!(operator, Operator::Equal | Operator::NotEqual) {
                    check_id_beside_part(&operands)?;
                }
                let shape =
                    if *operator == Operator::Index { operands[0].shape.item() } else { Shape::Unknown };
                Ok((ExprKind::Binary(*operator, operands.into()), shape))
            }
            Written::Property(of, name) => {
                let of = self.expr(of)?;
                let shape = Origin::of_property(&of.shape, &name.text).into();
                Ok((property(of, name)?, shape))
            }
            Written::Subquery(reading, query) => {
                let kind = self.subquery(*reading, query)?;
                let shape = Origin::of_subquery(&kind).into();
                Ok((kind, shape))
            }
            _ => Ok((self.shapeless(written)?, Shape::Unknown)),
        }
    }

    fn shapeless(&mut self, written: &ast::Expr) -> Result<ExprKind> {
        Ok(match &*written.kind {
            Written::Literal(value) => ExprKind::Constant(value.clone().into()),
            Written::List(items) => ExprKind::List(self.exprs(items)?),
            Written::Map(entries) => self.map(entries)?,
            Written::Labelled(tested, labels) => {
                ExprKind::Labelled(self.boxed(tested)?, self.label_test(labels)?.into())
            }
            Written::Quantified { quantifier, variable, list, condition } => {
                let list = self.boxed(list)?;
                self.scoped(|binder| {
                    let slot = binder.declare(variable, list.shape.item(), false)?;
                    let condition = binder.condition(condition)?.into();
                    Ok(ExprKind::Quantified { quantifier: *quantifier, slot, list, condition })
                })?
            }
            Written::Slice(list, from, to) => {
                let from = self.or_constant(from.as_ref(), 0.into(), written)?;
                let to = self.or_constant(to.as_ref(), i64::MAX.into(), written)?;
                ExprKind::Slice([self.expr(list)?, from, to].into())
            }
            Written::Not(operand) => ExprKind::Not(self.condition(operand)?.into()),
            Written::Negate(operand) => ExprKind::Binary(
                Operator::Multiply,
                [constant((-1).into(), written.span), self.expr(operand)?].into(),
            ),
            Written::IsNull(operand) => ExprKind::IsNull(self.boxed(operand)?),
            Written::And(operands) => ExprKind::And(self.conditions(operands)?),
            Written::Or(operands) => ExprKind::Or(self.conditions(operands)?),
            Written::Between(value, low, high) => {
                ExprKind::Between([self.expr(value)?, self.expr(low)?, self.expr(high)?].into())
            }
            Written::In(item, list) => {
                let operands = [self.expr(item)?, self.expr(list)?];
                let set = operands[1].reads.is_empty().then(Arc::default);
                ExprKind::In(operands.into(), set)
            }
            Written::Contains { host, pattern, induced } => {
                let semantics = Semantics { induced: *induced, unique: false };
                ExprKind::Search(
                    Question::Contains,
                    self.search(host, pattern, semantics, written.span)?.into(),
                )
            }
            Written::Case { subject, branches, otherwise } => ExprKind::Case {
                subject: subject.as_ref().map(|subject| self.boxed(subject)).transpose()?,
                branches: branches
                    .iter()
                    .map(|(test, value)| {
                        let test = if subject.is_some() { self.expr(test) } else { self.condition(test) };
                        Ok((test?, self.expr(value)?))
                    })
                    .collect::<Result<_>>()?,
                otherwise: self.or_constant(otherwise.as_ref(), Value::Null, written)?.into(),
            },
            Written::Variable(_)
            | Written::Call(_)
            | Written::Property(..)
            | Written::Subquery(..)
            | Written::Pattern(_)
            | Written::Parameter(_)
            | Written::Comprehension { .. }
            | Written::Binary(..) => unreachable!("`shaped` binds these"),
        })
    }

    fn map(&mut self, written: &[ast::Named]) -> Result<ExprKind> {
        let (mut entries, mut keys) = (Vec::new(), foldhash::HashSet::default());
        for (key, value) in written {
            if !keys.insert(&key.text) {
                return Err(Error::invalid(format!("the key `{}` is given twice", key.text)).at(key.span));
            }
            entries.push((key.text.as_str().into(), self.expr(value)?));
        }
        Ok(ExprKind::Map(entries))
    }

    fn comprehension(
        &mut self,
        variable: &ast::Name,
        list: &ast::Expr,
        condition: Option<&ast::Expr>,
        value: Option<&ast::Expr>,
    ) -> Result<(ExprKind, Shape)> {
        let list = self.boxed(list)?;
        self.scoped(|binder| {
            let slot = binder.declare(variable, list.shape.item(), false)?;
            let condition =
                condition.map(|condition| binder.condition(condition).map(Box::new)).transpose()?;
            let value = match value {
                Some(value) => binder.expr(value)?,
                None => binder.node(variable.span, |binder| binder.variable(&variable.text))?,
            };
            let shape = Shape::List(value.shape.clone().into());
            Ok((ExprKind::Comprehension { slot, list, condition, value: value.into() }, shape))
        })
    }
}

/// Fails if an id is compared with a graph, node or edge, which it never equals.
fn check_id_beside_part([left, right]: &[Expr; 2]) -> Result<()> {
    for (id, other) in [(left, right), (right, left)] {
        if id.id_of().is_some() && matches!(other.shape, Shape::Graph(_) | Shape::Part(..)) {
            let cause = "an id is a number, and never equals a graph, node or edge; write id(...) on both sides, or on neither";
            return Err(Error::invalid(cause).at(other.span));
        }
    }
    Ok(())
}

/// Fails if an expression makes a new graph for each row, so that no two rows would ever be equal.
pub(super) fn check_groupable(key: &Expr) -> Result<()> {
    let is_made = match &key.kind {
        ExprKind::Function(function, _) => !matches!(function.returns, Returns::Item | Returns::Owner),
        kind => matches!(kind, ExprKind::Graph(_)),
    };
    if is_made && matches!(key.shape, Shape::Graph(_)) {
        let cause =
            "each of these graphs is a new one; to group graphs of the same structure, use canonical(...)";
        return Err(Error::invalid(cause).at(key.span));
    }
    Ok(())
}

pub(super) fn property(of: Expr, name: &ast::Name) -> Result<ExprKind> {
    let scope = if let Shape::Part(scope, _) = of.shape { scope } else { Scope::Graph };
    let collection = of.shape.collection();
    let stored =
        collection.map_or(Ok(name.text.as_str()), |collection| find_property(collection, scope, &name.text));
    let stored = stored.map_err(|error| error.at(name.span))?;
    let fields = [Scope::Graph, Scope::Node, Scope::Edge].map(|scope| Field::new(scope, stored));
    Ok(ExprKind::Property { checked: collection.is_some(), of: of.into(), fields: fields.into() })
}
