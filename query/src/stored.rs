//! Procedures that are written in the language and kept in the database.

use crate::syntax::{Script, ast};
use crate::{
    Arguments, Context, Error, ErrorKind, Parameters, Plan, Procedure, Registry, Result, Signature, Value,
};

/// How deep stored procedures may call one another.
const MAX_NESTING: usize = 8;

/// A query with parameters. It is planned afresh for each call, so they may stand wherever a `$name` can.
pub struct StoredProcedure {
    signature: Signature,
    query: ast::Query,
    text: String,
}

impl StoredProcedure {
    /// Reads the text of a `CREATE PROCEDURE` statement.
    pub fn parse(text: &str, registry: &Registry) -> Result<Self> {
        match Script::new(text).next().transpose()? {
            Some(ast::Statement::CreateProcedure(definition)) => Self::new(&definition, text, registry),
            _ => Err(Error::new(ErrorKind::Damaged, "a stored procedure has lost its definition")),
        }
    }

    /// The procedure that a statement of `script` defines.
    pub fn new(definition: &ast::ProcedureDefinition, script: &str, registry: &Registry) -> Result<Self> {
        let ast::ProcedureDefinition { name, parameters, query, .. } = definition;
        let Some(items) = query.items() else {
            return Err(
                Error::invalid("a procedure ends in RETURN with its columns; it cannot write").at(query.span)
            );
        };
        let columns = items
            .iter()
            .map(|item| item.alias.as_ref().map_or(item.expr.span.of(script), |alias| &alias.text));
        let mut signature = Signature::new(&name.text, query.span.of(script)).yields(columns);
        for (parameter, default) in parameters {
            if signature.parameters.iter().any(|(earlier, _)| earlier.eq_ignore_ascii_case(&parameter.text)) {
                return Err(
                    Error::invalid(format!("`{}` is declared twice", parameter.text)).at(parameter.span)
                );
            }
            let default =
                default.as_ref().map(|default| registry.evaluate(default, &Parameters::new())).transpose()?;
            signature.parameters.push((parameter.text.clone(), default));
        }
        Ok(Self { signature, query: query.clone(), text: script.to_owned() })
    }

    /// Fails if the query names something that does not exist. Faults of value must wait for the arguments.
    pub fn check(&self, context: Context<'_>) -> Result<()> {
        let defaults: Vec<_> =
            self.signature.parameters.iter().map(|(_, default)| default.clone().into()).collect();
        match Plan::new(&self.query, Context { parameters: &self.parameters(&defaults), ..context }) {
            Err(error) if error.kind() != ErrorKind::Value => Err(error),
            _ => Ok(()),
        }
    }

    fn parameters(&self, values: &[Value]) -> Parameters {
        let named = self.signature.parameters.iter().zip(values);
        named.fold(Parameters::new(), |parameters, ((name, _), value)| parameters.with(name, value.clone()))
    }
}

impl Procedure for StoredProcedure {
    fn signature(&self) -> Signature {
        self.signature.clone()
    }

    fn call(&self, arguments: &Arguments<'_>, emit: &mut dyn FnMut(&[Value]) -> Result<()>) -> Result<()> {
        arguments.context.monitor.check()?;
        let nesting = arguments.context.nesting + 1;
        if nesting > MAX_NESTING {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("stored procedures may nest {MAX_NESTING} deep"),
            ));
        }
        let context =
            Context { parameters: &self.parameters(arguments.values), nesting, ..arguments.context };
        let result = Plan::new(&self.query, context).and_then(|plan| plan.run(context, emit));
        result.map_err(|error| error.inside(&format!("`{}`", self.signature.name), &self.text))
    }
}
