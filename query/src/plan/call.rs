//! Binds calls: of functions, aggregates and procedures.

use std::sync::Arc;

use hassedb_graph::did_you_mean;
use hassedb_search::Semantics;
use hassedb_storage::Scope;

use super::binder::{Binder, constant};
use super::expression::check_groupable;
use super::origin::Origin;
use super::output::check_count;
use super::tree::{Aggregation, Call, Expr, ExprKind, Question, Search, Shape};
use crate::functions::aggregate::Aggregate;
use crate::functions::{Function, Returns};
use crate::procedure::Registered;
use crate::syntax::{Span, ast, instead_of_call};
use crate::{Error, Result, StoredProcedure, Value};

impl Binder<'_> {
    /// A call inside an expression.
    pub fn function(&mut self, call: &ast::Call, span: Span) -> Result<(ExprKind, Shape)> {
        let name = &call.name.text;
        if let Some(aggregate) = Aggregate::find(name) {
            return self.aggregate(aggregate, call, span);
        }
        if call.star || call.distinct {
            return Err(Error::invalid(format!(
                "`{name}` is not an aggregate, so it takes no `*` or DISTINCT"
            )));
        }
        if name.eq_ignore_ascii_case("count_embeddings") {
            let search = self.search_call(call, &["induced", "unique"], span)?;
            return Ok((ExprKind::Search(Question::Count, search.into()), Shape::Unknown));
        }
        if let ([only], []) = (&call.positional[..], &call.named[..]) {
            match (name.to_lowercase().as_str(), &*only.kind) {
                ("exists", ast::ExprKind::Pattern(pattern)) => {
                    return Ok((self.pattern_condition(pattern)?, Shape::Unknown));
                }
                ("shortestpath" | "shortest_path", ast::ExprKind::Pattern(_)) => {
                    return Err(Error::invalid(
                        "give the two ends, as in `MATCH (a), (b) RETURN shortest_path(a, b)`",
                    ));
                }
                _ => {}
            }
        }
        let Some(function) = self.context.registry.function(name) else {
            let Some(procedure) = self.procedure(&call.name)? else {
                let hint = hint_for_call(
                    name,
                    self.procedure_names()
                        .chain(self.context.registry.functions().map(|(name, ..)| name as &str)),
                );
                return Err(Error::invalid(format!("there is no function `{name}`{hint}")).at(call.name.span));
            };
            if procedure.signature.usual_columns().len() > 1 {
                return Err(Error::invalid(format!("`{name}` yields several columns; use CALL ... YIELD")));
            }
            let call = self.procedure_call(&procedure, call)?;
            let shape = Origin::of_call(&call).into();
            return Ok((ExprKind::Procedure(call), shape));
        };
        let given = in_order(function, call)?;
        let bind = |(position, argument): (usize, Option<_>)| match argument {
            Some(argument) => self.expr(argument),
            None => Ok(constant(function.default_of(position, self.context.registry), span)),
        };
        let mut arguments = given.into_iter().enumerate().map(bind).collect::<Result<Vec<_>>>()?;
        if function.takes_row {
            arguments.extend(self.row_values(span)?);
        }
        if function.compares_vectors {
            self.check_comparable(&arguments[0], &arguments[1])?;
        }
        let shape = shape_of(function, &arguments);
        let variable = arguments.first().and_then(Expr::slot).filter(|_| function.name() == "id");
        Ok((variable.map_or(ExprKind::Function((*function).into(), arguments), ExprKind::Id), shape))
    }

    /// The values that tell the current row, or group, from the others.
    fn row_values(&mut self, span: Span) -> Result<Vec<Expr>> {
        let keys = self.groups.as_ref().map(|groups| groups.keys.iter().map(|(_, slot, _)| *slot).collect());
        let slots: Vec<_> = keys.unwrap_or_else(|| self.row.clone());
        slots
            .into_iter()
            .map(|slot| self.node(span, |binder| Ok((binder.read(slot), Shape::Unknown))))
            .collect()
    }

    fn aggregate(&mut self, aggregate: Aggregate, call: &ast::Call, span: Span) -> Result<(ExprKind, Shape)> {
        let Some(groups) = &self.groups else {
            return Err(Error::invalid(
                "an aggregate belongs in RETURN, WITH, HAVING or ORDER BY, and not inside another",
            ));
        };
        check_count(groups.aggregates.len() + 1, "aggregates")?;
        let earlier =
            groups.aggregates.iter().find(|(written, _)| written == call).map(|(_, bound)| bound.slot);
        let argument = match (&call.positional[..], call.star) {
            ([], true) if aggregate == Aggregate::Count && !call.distinct => None,
            ([argument], false) if call.named.is_empty() => Some(self.apart(|binder| binder.expr(argument))?),
            _ => return Err(Error::invalid(format!("`{}` takes one argument", call.name.text))),
        };
        argument.iter().filter(|_| call.distinct).try_for_each(check_groupable)?;
        let shape = match (aggregate, &argument) {
            (Aggregate::Min | Aggregate::Max, Some(argument)) => argument.shape.clone(),
            (Aggregate::Collect, Some(argument)) => Shape::List(argument.shape.clone().into()),
            _ => Shape::Unknown,
        };
        let slot = earlier.unwrap_or_else(|| self.new_slot());
        if let (None, Some(groups)) = (earlier, &mut self.groups) {
            let aggregation = Aggregation { aggregate, distinct: call.distinct, argument, slot, span };
            groups.aggregates.push((call.clone(), aggregation));
        }
        Ok((self.read(slot), shape))
    }

    /// A call that takes a pattern, a graph, and then `induced` and `unique` in the order of `flags`.
    pub(super) fn search_call(&mut self, call: &ast::Call, flags: &[&str; 2], span: Span) -> Result<Search> {
        let names = ["pattern", "graph", flags[0], flags[1]];
        let given = arrange(&call.name.text, &names, &call.positional, &call.named)?;
        let (Some(pattern), Some(host)) = (given[0], given[1]) else {
            return Err(Error::invalid(format!("`{}` needs a pattern and a graph", call.name.text)).at(span));
        };
        let mut flag = |wanted| {
            let written =
                names.iter().zip(&given).find_map(|(name, given)| given.filter(|_| *name == wanted));
            written.map_or(Ok(false), |flag| self.constant_as(flag))
        };
        let semantics = Semantics { induced: flag("induced")?, unique: flag("unique")? };
        self.search(host, pattern, semantics, span)
    }

    /// The registered or stored procedure with a name.
    pub fn procedure(&self, name: &ast::Name) -> Result<Option<Arc<Registered>>> {
        if let Some(registered) = self.context.registry.get(&name.text) {
            return Ok(Some(registered.clone()));
        }
        match self.context.snapshot.and_then(|snapshot| snapshot.procedure(&name.text)) {
            Some(_) if self.for_feature => {
                Err(Error::invalid("a feature cannot call a stored procedure, which may change")
                    .at(name.span))
            }
            text => Ok(text
                .map(|text| StoredProcedure::parse(text, self.context.registry))
                .transpose()?
                .map(Registered::new)),
        }
    }

    pub fn procedure_names(&self) -> impl Iterator<Item = &str> {
        let stored = self.context.snapshot.into_iter().flat_map(|snapshot| snapshot.procedures());
        self.context
            .registry
            .signatures()
            .map(|signature| signature.name())
            .chain(stored.map(|(name, _)| name))
    }

    pub fn procedure_call(&mut self, procedure: &Arc<Registered>, call: &ast::Call) -> Result<Call> {
        let (mut arguments, unfitted) = self.arguments(procedure, call)?;
        if let Some(model) = procedure.signature.model.map(|position| &arguments[position])
            && let ExprKind::Constant(Value::Text(name)) = &model.kind
        {
            self.context.data()?.model(name).map_err(|error| Error::from(error).at(model.span))?;
        }
        if let Some(position) = unfitted {
            arguments[position] =
                self.fitted(procedure, call, &arguments, &procedure.signature.parameters[position].0)?;
        }
        Ok(Call { procedure: procedure.clone(), arguments, span: call.name.span })
    }

    /// An argument for each parameter, and the position of the one that is left to be fitted.
    pub fn arguments(
        &mut self,
        procedure: &Registered,
        call: &ast::Call,
    ) -> Result<(Vec<Expr>, Option<usize>)> {
        self.costly += 1;
        self.reads_data = true;
        let (signature, span) = (&procedure.signature, call.name.span);
        let names: Vec<_> = signature.parameters.iter().map(|(name, _)| name.as_str()).collect();
        let given = arrange(&signature.name, &names, &call.positional, &call.named)?;
        let unfitted = signature.fitted.filter(|&position| given[position].is_none());
        let bind = |(given, (name, default)): (Option<_>, &(String, Option<Value>))| match (given, default) {
            (Some(argument), _) => self.expr(argument),
            (None, Some(default)) => Ok(constant(default.clone(), span)),
            (None, None) => {
                Err(Error::invalid(format!("`{signature}` needs its argument `{name}`")).at(span))
            }
        };
        Ok((given.into_iter().zip(&signature.parameters).map(bind).collect::<Result<_>>()?, unfitted))
    }
}

/// The end of the message for a function or procedure that does not exist.
pub(super) fn hint_for_call<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    instead_of_call(name).unwrap_or_else(|| did_you_mean(name, known))
}

/// The argument given for each parameter, by position or by name.
pub fn arrange<'a>(
    callee: &str,
    parameters: &[&str],
    positional: &'a [ast::Expr],
    named: &'a [ast::Named],
) -> Result<Vec<Option<&'a ast::Expr>>> {
    if let Some(extra) = positional.get(parameters.len()) {
        return Err(Error::invalid(format!("`{callee}` takes {} arguments", parameters.len())).at(extra.span));
    }
    let mut given: Vec<_> = (0..parameters.len()).map(|position| positional.get(position)).collect();
    for (name, argument) in named {
        let fail = |problem: String| Err(Error::invalid(problem).at(name.span));
        let Some(position) = parameters.iter().position(|known| known.eq_ignore_ascii_case(&name.text))
        else {
            return fail(format!(
                "`{callee}` has no argument `{}`{}",
                name.text,
                did_you_mean(&name.text, parameters)
            ));
        };
        if given[position].replace(argument).is_some() {
            return fail(format!("the argument `{}` is given twice", name.text));
        }
    }
    Ok(given)
}

/// The arguments of a function, those given by name put in their places. Only optional ones may be passed over.
fn in_order<'a>(function: &Function, call: &'a ast::Call) -> Result<Vec<Option<&'a ast::Expr>>> {
    let mut given = match call.named[..] {
        [] => call.positional.iter().map(Some).collect(),
        _ => arrange(function.name(), &function.parameters(), &call.positional, &call.named)?,
    };
    while given.pop_if(|last| last.is_none()).is_some() {}
    let arity = function.arity();
    if !arity.contains(&given.len()) || given[..*arity.start()].contains(&None) {
        return Err(Error::invalid(format!("the arguments do not fit `{}`", function.usage)));
    }
    Ok(given)
}

fn shape_of(function: &Function, arguments: &[Expr]) -> Shape {
    let first = arguments.first().map(|argument| &argument.shape);
    let collection = || first.and_then(Shape::collection).cloned();
    match function.returns {
        Returns::Value => Shape::Unknown,
        Returns::Graph => Shape::Graph(None),
        Returns::Subgraph | Returns::Owner => Shape::Graph(collection()),
        Returns::Node => Shape::Part(Scope::Node, collection()),
        Returns::Nodes => Shape::List(Shape::Part(Scope::Node, collection()).into()),
        Returns::Edges => Shape::List(Shape::Part(Scope::Edge, collection()).into()),
        Returns::Item => first.map(Shape::item).unwrap_or_default(),
    }
}
