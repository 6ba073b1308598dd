//! Computes the value of an expression in the current frame.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use hassedb_graph::{GraphBuilder, NodeId, Parallel};
use hassedb_storage::Field;

use super::{Worker, emitting};
use crate::functions::{Function, InnerItems, graph, operator};
use crate::plan::find_property;
use crate::plan::tree::{Call, Expr, ExprKind, GraphLiteral, Select, Slot};
use crate::syntax::ast::{Operator, Quantifier, Reading};
use crate::value::{Held, ValueSet};
use crate::{Arguments, Error, ErrorKind, Result, Value};

impl Worker<'_> {
    #[inline(always)]
    pub fn evaluate(&mut self, expr: &Expr) -> Result<Value> {
        let value = match &expr.kind {
            ExprKind::Constant(value) => value.clone(),
            ExprKind::Slot(slot) => self.frame[*slot].clone(),
            ExprKind::Id(slot) => return graph::id(&self.frame[*slot]).map_err(|error| error.at(expr.span)),
            kind => self.compound(kind).map_err(|error| error.at(expr.span))?,
        };
        self.check_if_large(&value)?;
        Ok(value)
    }

    /// Loops look at the monitor only every so many turns, which is too seldom if each turn handles a large value.
    #[inline(always)]
    fn check_if_large(&self, value: &Value) -> Result<()> {
        if value.is_large() {
            self.run.context.monitor.check()?;
        }
        Ok(())
    }

    /// Evaluates without cloning a variable or constant.
    #[inline]
    fn borrow<'s>(&'s mut self, expr: &'s Expr) -> Result<Cow<'s, Value>> {
        let value = match &expr.kind {
            ExprKind::Constant(value) => value,
            ExprKind::Slot(slot) => &self.frame[*slot],
            _ => return self.evaluate(expr).map(Cow::Owned),
        };
        self.check_if_large(value)?;
        Ok(Cow::Borrowed(value))
    }

    /// Evaluates one of several values that are alive together. `held` counts those that are large and new.
    #[inline(always)]
    pub fn evaluate_held(&mut self, expr: &Expr, held: &mut Option<Held>) -> Result<Value> {
        let value = self.evaluate(expr)?;
        if value.is_large() && value.is_unshared() {
            self.hold(&value, held)?;
        }
        Ok(value)
    }

    #[cold]
    fn hold(&self, value: &Value, held: &mut Option<Held>) -> Result<()> {
        held.get_or_insert_with(|| Held::new(self.run.context.monitor)).add(std::slice::from_ref(value), 0)
    }

    pub(super) fn evaluate_all(&mut self, exprs: &[Expr]) -> Result<Vec<Value>> {
        let mut held = None;
        exprs.iter().map(|expr| self.evaluate_held(expr, &mut held)).collect()
    }

    /// True, false, or unknown.
    #[inline]
    fn truth(&mut self, condition: &Expr) -> Result<Option<bool>> {
        match self.evaluate(condition)? {
            Value::Bool(truth) => Ok(Some(truth)),
            Value::Null => Ok(None),
            other => Err(other.mismatch("true or false").at(condition.span)),
        }
    }

    /// Whether every condition is true.
    #[inline]
    pub(super) fn holds<'e>(&mut self, conditions: impl IntoIterator<Item = &'e Expr>) -> Result<bool> {
        for condition in conditions {
            if self.truth(condition)? != Some(true) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline]
    fn function(&mut self, function: &Function, arguments: &[Expr]) -> Result<Value> {
        let context = &self.run.search;
        match arguments {
            _ if function.is_cached => self.cached(function, arguments),
            _ if function.is_distance() => self.distance(function, arguments),
            [only] => function.call(std::slice::from_ref(&*self.borrow(only)?), context),
            _ => function.call(&self.evaluate_all(arguments)?, context),
        }
    }

    /// All of a distance. One that is the same for every row is computed once.
    fn distance(&mut self, function: &Function, arguments: &[Expr]) -> Result<Value> {
        if arguments.iter().all(|argument| argument.reads.is_empty()) {
            return self.cached(function, arguments);
        }
        let arguments = self.evaluate_all(arguments)?;
        self.clamped(function, &arguments, 0..=i64::MAX).map(Value::from)
    }

    fn cached(&mut self, function: &Function, arguments: &[Expr]) -> Result<Value> {
        const KEPT: usize = 1 << 14;

        let key = (function.usage, self.evaluate_all(arguments)?);
        let kept = &mut self.cache.results;
        if let Some(value) = kept.get(&key) {
            return Ok(value.clone());
        } else if kept.len() == KEPT {
            kept.clear();
        }
        let value = function.call(&key.1, &self.run.search)?;
        kept.insert(key, value.clone());
        Ok(value)
    }

    fn compound(&mut self, kind: &ExprKind) -> Result<Value> {
        let monitor = self.run.context.monitor;
        match kind {
            ExprKind::Function(function, arguments) => self.function(function, arguments),
            ExprKind::Binary(operator, operands)
                if operands.iter().any(|operand| operand.as_distance().is_some()) =>
            {
                self.apply_to_distance(*operator, operands)
            }
            ExprKind::Binary(operator, operands) => {
                let left = self.evaluate(&operands[0])?;
                operator::apply(*operator, &left, &*self.borrow(&operands[1])?, monitor)
            }
            ExprKind::Property { of, fields, checked } => property(&*self.borrow(of)?, fields, *checked),
            ExprKind::Once(once) => once.get(),
            ExprKind::List(items) => {
                let items = self.evaluate_all(items)?;
                InnerItems::default().add_all(&items).map(|()| items.into())
            }
            ExprKind::Comprehension { slot, list, condition, value } => {
                self.comprehension(*slot, list, condition.as_deref(), value)
            }
            ExprKind::Quantified { quantifier, slot, list, condition } => {
                self.quantified(*quantifier, *slot, list, condition)
            }
            ExprKind::Map(entries) => self.map(entries),
            ExprKind::Labelled(tested, test) => {
                let tested = self.borrow(tested)?;
                if tested.is_null() {
                    return Ok(Value::Null);
                }
                Ok(test.accepts(graph::label(&tested)?.as_deref()).into())
            }
            ExprKind::Slice(operands) => {
                let values = self.evaluate_all(&operands[..])?;
                operator::slice(&values[0], &values[1], &values[2])
            }
            ExprKind::Not(operand) => Ok(self.truth(operand)?.map(|truth| !truth).into()),
            ExprKind::IsNull(operand) if operand.as_distance().is_some() => {
                Ok(self.stand_in(operand, Some(vec![-1]))?.is_null().into())
            }
            ExprKind::IsNull(operand) => Ok(self.borrow(operand)?.is_null().into()),
            ExprKind::And(operands) => connect(false, operands.iter().map(|operand| self.truth(operand))),
            ExprKind::Or(operands) => connect(true, operands.iter().map(|operand| self.truth(operand))),
            ExprKind::InRound(operands) if self.borrow(&operands[1])?.is_null() => Ok(true.into()),
            ExprKind::Between(operands) | ExprKind::InRound(operands)
                if operands[0].as_distance().is_some() =>
            {
                let [value, low, high] = self.between_operands(operands)?;
                let bounds = [(Operator::GreaterOrEqual, low), (Operator::LessOrEqual, high)];
                connect(
                    false,
                    bounds.iter().map(|(test, bound)| operator::apply(*test, &value, bound, monitor)?.get()),
                )
            }
            ExprKind::Between(operands) | ExprKind::InRound(operands) => {
                let value = self.evaluate(&operands[0])?;
                let bounds =
                    [Operator::GreaterOrEqual, Operator::LessOrEqual].into_iter().zip(&operands[1..]);
                connect(
                    false,
                    bounds.map(|(test, bound)| {
                        operator::apply(test, &value, &*self.borrow(bound)?, monitor)?.get()
                    }),
                )
            }
            ExprKind::In(operands, _) if operands[0].as_distance().is_some() => self.distance_in(operands),
            ExprKind::In(operands, set) => self.member(&operands[0], &operands[1], set.as_deref()),
            ExprKind::Case { subject, branches, otherwise } => {
                self.case(subject.as_deref(), branches, otherwise)
            }
            ExprKind::Procedure(call) => self.procedure_value(call),
            ExprKind::Fit(Call { procedure, arguments, .. }) => {
                let (values, context) = (&self.evaluate_all(arguments)?, self.run.context);
                match procedure.code.fit(&Arguments {
                    signature: &procedure.signature,
                    values,
                    context,
                    read: None,
                    memos: &self.run.memos,
                }) {
                    // The query may never ask for this graph; if it does, the call itself fails.
                    Err(error) if matches!(error.kind(), ErrorKind::Value | ErrorKind::Limit) => {
                        Ok(Value::Null)
                    }
                    fit => fit,
                }
            }
            ExprKind::MergedFits(procedure, select) => {
                let mut merged = Value::Null;
                let merge = |row: &[Value]| {
                    procedure
                        .code
                        .merge_fits(std::mem::take(&mut merged), row[0].clone())
                        .map(|both| merged = both)
                };
                self.select(select, &mut emitting(merge))?;
                Ok(merged)
            }
            ExprKind::Subquery(reading, select) => self.subquery(*reading, select),
            ExprKind::Search(question, search) => self.answer(*question, search, true),
            ExprKind::Graph(literal) => self.graph(literal),
            ExprKind::Constant(_) | ExprKind::Slot(_) | ExprKind::Id(_) => {
                unreachable!("`evaluate` takes these")
            }
        }
    }

    fn member(&mut self, item: &Expr, list: &Expr, set: Option<&OnceLock<ValueSet>>) -> Result<Value> {
        let item = self.evaluate(item)?;
        if let Some(set) = set.and_then(OnceLock::get) {
            return Ok(set.contains(item)?.into());
        }
        let list = self.evaluate(list)?;
        // Where a set would not fit in memory, the list is searched each time.
        if let (Some(set), Ok(items)) = (set, list.items())
            && let Ok(memory) = self.run.context.monitor.reserve(2 * size_of_val(&*items))
        {
            set.get_or_init(|| ValueSet::new(&items, memory));
        }
        operator::member(&item, &list)
    }

    fn comprehension(
        &mut self,
        slot: Slot,
        list: &Expr,
        condition: Option<&Expr>,
        value: &Expr,
    ) -> Result<Value> {
        let mut held = None;
        let list = self.evaluate_held(list, &mut held)?;
        if list.is_null() {
            return Ok(Value::Null);
        }
        let (mut values, mut inner) = (Vec::new(), InnerItems::default());
        let mut held = held.unwrap_or_else(|| Held::new(self.run.context.monitor));
        for item in list.items()?.iter() {
            self.tick()?;
            self.frame[slot] = item.clone();
            if self.holds(condition)? {
                let value = self.evaluate(value)?;
                inner.add(&value)?;
                held.add(std::slice::from_ref(&value), size_of::<Value>())?;
                values.push(value);
            }
        }
        Ok(values.into())
    }

    fn quantified(
        &mut self,
        quantifier: Quantifier,
        slot: Slot,
        list: &Expr,
        condition: &Expr,
    ) -> Result<Value> {
        let mut held = None;
        let list = self.evaluate_held(list, &mut held)?;
        if list.is_null() {
            return Ok(Value::Null);
        }
        let items = list.items()?;
        let truths = items.iter().map(|item| {
            self.tick()?;
            self.frame[slot] = item.clone();
            Ok(self.truth(condition)?.map(|truth| truth != (quantifier == Quantifier::None)))
        });
        connect(quantifier == Quantifier::Any, truths)
    }

    fn map(&mut self, entries: &[(Arc<str>, Expr)]) -> Result<Value> {
        let (mut held, mut inner) = (None, InnerItems::default());
        let entry = |(key, value): &(Arc<str>, Expr)| {
            let value = self.evaluate_held(value, &mut held)?;
            inner.add(&value).map(|()| (key.clone(), value))
        };
        entries.iter().map(entry).collect::<Result<_>>().map(Value::Map)
    }

    fn case(&mut self, subject: Option<&Expr>, branches: &[(Expr, Expr)], otherwise: &Expr) -> Result<Value> {
        let subject = subject.map(|subject| self.evaluate(subject)).transpose()?;
        for (test, value) in branches {
            let taken = match &subject {
                Some(subject) => subject.equals(&*self.borrow(test)?)?,
                None => self.truth(test)?,
            };
            if taken == Some(true) {
                return self.evaluate(value);
            }
        }
        self.evaluate(otherwise)
    }

    fn procedure_value(&mut self, call: &Call) -> Result<Value> {
        let mut value = None;
        let flow = self.call(call, None, &mut |_, row| {
            Ok(if value.replace(row[0].clone()).is_some() {
                super::Flow::Break(())
            } else {
                super::Flow::Continue(())
            })
        })?;
        if flow.is_break() {
            return Err(Error::value(format!(
                "`{}` yields several rows; use CALL ... YIELD",
                call.procedure.signature.name
            )));
        }
        Ok(value.into())
    }

    fn subquery(&mut self, reading: Reading, select: &Select) -> Result<Value> {
        let (mut rows, mut values, mut held) = (0_u64, Vec::new(), Held::new(self.run.context.monitor));
        let keep = |row: &[Value]| {
            rows += 1;
            let value = match reading {
                Reading::Exists | Reading::Count => return Ok(()),
                Reading::Single | Reading::List => row[0].clone(),
                Reading::Rows => Value::List(row.into()),
            };
            held.add(std::slice::from_ref(&value), size_of::<Value>())?;
            values.push(value);
            Ok(())
        };
        self.select(select, &mut emitting(keep))?;
        match reading {
            Reading::Exists => Ok((rows > 0).into()),
            Reading::Count => Ok(rows.into()),
            Reading::List | Reading::Rows => Ok(values.into()),
            Reading::Single if rows <= 1 => Ok(values.pop().into()),
            Reading::Single => {
                Err(Error::value("this subquery returns several rows; use IN, COLLECT {...} or LIMIT 1"))
            }
        }
    }

    fn graph(&mut self, literal: &GraphLiteral) -> Result<Value> {
        let mut builder = GraphBuilder::new(literal.directed);
        builder.set_parallel(Parallel::Keep);
        let mut stored =
            |value: &Expr| self.evaluate(value)?.storable().map_err(|error| error.at(value.span));
        for (name, part) in &literal.nodes {
            let node = builder.add_node(&part.label);
            if let Some(name) = name {
                builder.set_node_name(node, name);
            }
            for (property, value) in &part.properties {
                builder.set_node_property(node, property, stored(value)?);
            }
        }
        for ([source, target], part) in &literal.edges {
            let edge = builder.add_edge(NodeId(*source as u32), NodeId(*target as u32), &part.label);
            for (property, value) in &part.properties {
                builder.set_edge_property(edge, property, stored(value)?);
            }
        }
        Ok(builder.build()?.into())
    }
}

/// `OR` if `decisive` is true and `AND` if it is false, in SQL's logic; stops at the first decisive operand.
fn connect(decisive: bool, operands: impl Iterator<Item = Result<Option<bool>>>) -> Result<Value> {
    let mut result = Some(!decisive);
    for truth in operands {
        match truth? {
            Some(truth) if truth == decisive => return Ok(decisive.into()),
            Some(_) => {}
            None => result = None,
        }
    }
    Ok(result.into())
}

fn property(of: &Value, [of_graph, of_node, of_edge]: &[Field; 3], checked: bool) -> Result<Value> {
    let (graph, field, element) = match of {
        Value::Null => return Ok(Value::Null),
        Value::Map(_) => return Ok(of.entry(of_graph.name.as_deref().unwrap_or_default())),
        Value::Graph(graph) => (graph, of_graph, 0),
        Value::Node(node) => (&node.graph, of_node, node.id.index()),
        Value::Edge(edge) => (&edge.graph, of_edge, edge.id.index()),
        other => return Err(other.mismatch("a graph, node, edge or map")),
    };
    let value = graph.value(field, element)?;
    let Some(segment) = graph.segment().filter(|_| !checked && value.is_null()) else {
        return Ok(value.into());
    };
    let stored = find_property(segment.collection(), field.scope, field.name.as_deref().unwrap_or_default())?;
    Ok(graph.value(&Field::new(field.scope, stored), element)?.into())
}
