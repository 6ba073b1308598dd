//! `CREATE INDEX` and `DROP INDEX`.

use hassedb_graph::{counted, did_you_mean};
use hassedb_query::Context;
use hassedb_query::syntax::ast;
use hassedb_storage::{IndexDefinition, Transaction};

use crate::extend::{Argument, Collection, Field, Index, Parameter, ParameterKind, Scope};
use crate::{Error, Report, Result};

pub(crate) fn create(
    collection: &ast::Name,
    kind: &ast::Name,
    arguments: &[ast::Named],
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    let (existing, kinds) = (context.collection(collection)?, index_kinds(kind, context)?);
    let index = match given_model(kinds[0], arguments)? {
        Some(written) => kind_for_model(&kinds, written, context).map_err(|error| error.at(written.span))?,
        None => kinds[0],
    };
    let mut values = Vec::new();
    for (parameter, written) in given(index, arguments)? {
        values.push(match (written, &parameter.kind) {
            (Some(written), _) => {
                argument(parameter, written, existing, context).map_err(|error| error.at(written.span))?
            }
            (None, ParameterKind::Integer { default, .. }) => Argument::Integer(*default),
            (None, ParameterKind::Model(_)) => return Err(needs(parameter, &wanted_model(&kinds), kind)),
            (None, ParameterKind::Property) => return Err(needs(parameter, "a property", kind)),
        });
    }
    let definition = IndexDefinition { kind: index.kind().to_owned(), arguments: values };
    if existing.indexes().contains_key(&definition.name()) {
        return Err(Error::invalid(format!("`{}` has that index already; DROP it first", collection.text))
            .at(kind.span));
    }
    transaction.add_index(&collection.text, definition, context.monitor)?;
    let count = existing.graph_count();
    Ok(Report::new(count, format!("indexed {} of {}", counted(count, "graph"), collection.text)))
}

fn needs(parameter: &Parameter, what: &str, kind: &ast::Name) -> Error {
    Error::invalid(format!("this index needs `{}:`, naming {what}", parameter.name)).at(kind.span)
}

/// The kinds of index that have a name, of which there is at least one, if users make and drop them.
fn index_kinds<'a>(name: &ast::Name, context: Context<'a>) -> Result<Vec<&'a dyn Index>> {
    let all = context.registry.extensions.indexes().iter().map(|index| &**index);
    let kinds: Vec<_> = all.clone().filter(|index| index.name().eq_ignore_ascii_case(&name.text)).collect();
    let problem = match kinds.first() {
        Some(index) if !index.is_automatic() => return Ok(kinds),
        Some(_) => format!("the index `{}` is automatic; it cannot be made or dropped", name.text),
        None => {
            let hint = did_you_mean(&name.text, all.map(|index| index.name()));
            format!("there is no kind of index `{}`{hint}", name.text)
        }
    };
    Err(Error::invalid(problem).at(name.span))
}

/// The kind of model that an index is made from, if any.
fn model_kind(index: &dyn Index) -> Option<&'static str> {
    index.parameters().iter().find_map(|parameter| match parameter.kind {
        ParameterKind::Model(kind) => Some(kind),
        _ => None,
    })
}

fn wanted_model(kinds: &[&dyn Index]) -> String {
    let models: Vec<_> = kinds.iter().filter_map(|&index| model_kind(index)).collect();
    format!("a model of kind {}", models.join(" or "))
}

/// The argument that names the model of an index, if one is given.
fn given_model<'a>(index: &'a dyn Index, arguments: &'a [ast::Named]) -> Result<Option<&'a ast::Expr>> {
    let mut given = given(index, arguments)?;
    Ok(given.find(|(parameter, _)| matches!(parameter.kind, ParameterKind::Model(_))).and_then(|it| it.1))
}

/// Of the kinds of index that share a name, the one that takes a model.
fn kind_for_model<'a>(
    kinds: &[&'a dyn Index],
    written: &ast::Expr,
    context: Context<'_>,
) -> Result<&'a dyn Index> {
    let value = context.evaluate(written)?;
    let (name, found) = (value.text()?, &context.data()?.model(value.text()?)?.training.kind);
    kinds.iter().copied().find(|&index| model_kind(index) == Some(found)).ok_or_else(|| {
        Error::invalid(format!("this index needs {}, and `{name}` is of kind {found}", wanted_model(kinds)))
    })
}

/// Each parameter of an index, with the argument that is given for it.
fn given<'a>(
    index: &'a dyn Index,
    arguments: &'a [ast::Named],
) -> Result<impl Iterator<Item = (&'a Parameter, Option<&'a ast::Expr>)>> {
    let names: Vec<_> = index.parameters().iter().map(|parameter| parameter.name).collect();
    Ok(index.parameters().iter().zip(hassedb_query::arrange(index.name(), &names, &[], arguments)?))
}

fn argument(
    parameter: &Parameter,
    written: &ast::Expr,
    collection: &Collection,
    context: Context<'_>,
) -> Result<Argument> {
    let value = context.evaluate(written)?;
    match &parameter.kind {
        ParameterKind::Integer { range, .. } => {
            let wanted =
                || value.mismatch(&format!("`{}` from {} to {}", parameter.name, range.start(), range.end()));
            value.get().ok().filter(|number| range.contains(number)).map(Argument::Integer).ok_or_else(wanted)
        }
        ParameterKind::Model(_) => Ok(Argument::Model(context.data()?.model(value.text()?)?.token())),
        ParameterKind::Property => {
            // A collection that has no graphs yet may be given its indexes first.
            let name = match hassedb_query::find_property(collection, Scope::Graph, value.text()?) {
                Err(_) if collection.graph_count() == 0 => value.text()?,
                found => found?,
            };
            Ok(Argument::Property(Field::new(Scope::Graph, name)))
        }
    }
}

/// The name of the one index that a `DROP INDEX` means, if there is any. Its arguments need only tell it from others.
pub(crate) fn find(
    collection: &Collection,
    kind: &ast::Name,
    arguments: &[ast::Named],
    context: Context<'_>,
) -> Result<Option<String>> {
    let mut found: Vec<_> = collection.indexes().iter().collect();
    let mut kinds = match index_kinds(kind, context) {
        Ok(kinds) => kinds,
        Err(error) => {
            // One that a host program made can be dropped without that program.
            found.retain(|(_, definition)| definition.kind.eq_ignore_ascii_case(&kind.text));
            return if found.len() == 1 && arguments.is_empty() {
                Ok(Some(found[0].0.clone()))
            } else {
                Err(error)
            };
        }
    };
    let index = kinds[0];
    if let Some(written) = given_model(index, arguments)? {
        kinds = kind_for_model(&kinds, written, context).into_iter().collect();
    }
    found.retain(|(_, definition)| kinds.iter().any(|index| index.kind() == definition.kind));
    for (position, (parameter, written)) in given(index, arguments)?.enumerate() {
        if let (ParameterKind::Property, Some(written)) = (&parameter.kind, written) {
            let name: String = context.evaluate(written)?.get().map_err(|error| error.at(written.span))?;
            let field = Field::new(Scope::Graph, collection.property(Scope::Graph, &name).unwrap_or(&name));
            found.retain(|(_, definition)| {
                definition.arguments.get(position).and_then(Argument::property) == Some(&field)
            });
        }
    }
    if found.len() > 1 {
        let names: Vec<_> = found.iter().map(|(name, _)| name.as_str()).collect();
        let problem = format!(
            "`{}` has the indexes {}; repeat the arguments of one",
            collection.name(),
            names.join(", ")
        );
        return Err(Error::invalid(problem).at(kind.span));
    }
    Ok(found.first().map(|(name, _)| (*name).clone()))
}

pub(crate) fn drop(
    collection: &ast::Name,
    kind: &ast::Name,
    arguments: &[ast::Named],
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    let missing = || Error::invalid(format!("`{}` has no such index", collection.text)).at(kind.span);
    let name = find(context.collection(collection)?, kind, arguments, context)?.ok_or_else(missing)?;
    transaction.remove_index(&collection.text, &name)?;
    Ok(Report::new(0, format!("dropped the index {name} of {}", collection.text)))
}

/// Fails if an index of a collection is made from a model or a feature that is about to be dropped.
pub(crate) fn check_unused(dropped: &ast::Name, argument: &Argument, collection: &Collection) -> Result<()> {
    let Some((index, _)) = collection.indexes().iter().find(|(_, index)| index.arguments.contains(argument))
    else {
        return Ok(());
    };
    let (name, collection) = (&dropped.text, collection.name());
    Err(Error::invalid(format!(
        "`{name}` is still needed by the index {index} of `{collection}`; DROP that first"
    ))
    .at(dropped.span))
}

/// An index's arguments as `CREATE INDEX` takes them.
pub(crate) fn shown(kind: &str, arguments: &[Argument], context: Context<'_>) -> String {
    let parameters = context.registry.extensions.index(kind).map_or(&[][..], |index| index.parameters());
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let shown = arguments.iter().enumerate().map(|(position, argument)| {
        let value = match argument {
            Argument::Integer(number) => number.to_string(),
            Argument::Property(field) => quoted(field.name.as_deref().unwrap_or_default()),
            Argument::Model(token) => quoted(
                context.snapshot.and_then(|data| data.model_with_token(*token)).map_or("", |(name, _)| name),
            ),
        };
        parameters.get(position).map_or(value.clone(), |parameter| format!("{}: {value}", parameter.name))
    });
    shown.collect::<Vec<_>>().join(", ")
}
