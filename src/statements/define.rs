//! `CREATE` and `DROP` of collections and procedures.

use hassedb_graph::{counted, did_you_mean};
use hassedb_query::syntax::ast::{self, Definition};
use hassedb_query::{Context, StoredProcedure};
use hassedb_storage::Transaction;

use super::{feature, index, model};
use crate::{Error, Report, Result};

pub(crate) fn create_collection(
    name: &ast::Name,
    directed: bool,
    if_missing: bool,
    transaction: &mut Transaction,
) -> Result<Report> {
    if if_missing && transaction.snapshot().find_collection(&name.text).is_some() {
        return Ok(Report::default());
    }
    transaction.create_collection(&name.text, directed).map_err(|error| Error::from(error).at(name.span))?;
    Ok(Report::new(0, format!("created {}", name.text)))
}

pub(crate) fn drop(
    target: &Definition,
    if_present: bool,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    if if_present && !exists(target, context)? {
        return Ok(Report::default());
    }
    match target {
        Definition::Collection(name) => drop_collection(name, context, transaction),
        Definition::Index { collection, kind, arguments } => {
            index::drop(collection, kind, arguments, context, transaction)
        }
        Definition::Feature { name, collection } => feature::drop(name, collection, context, transaction),
        Definition::Procedure(name) => drop_procedure(name, context, transaction),
        Definition::Model(name) => model::drop(name, context, transaction),
    }
}

fn exists(target: &Definition, context: Context<'_>) -> Result<bool> {
    let snapshot = context.data()?;
    Ok(match target {
        Definition::Collection(name) => snapshot.find_collection(&name.text).is_some(),
        Definition::Index { collection, kind, arguments } => match snapshot.collection(&collection.text) {
            Ok(collection) => index::find(collection, kind, arguments, context)?.is_some(),
            Err(_) => false,
        },
        Definition::Feature { name, collection } => snapshot
            .find_collection(&collection.text)
            .is_some_and(|found| found.features().iter().any(|feature| feature.name == name.text)),
        Definition::Procedure(name) => snapshot.procedure(&name.text).is_some(),
        Definition::Model(name) => snapshot.model(&name.text).is_ok(),
    })
}

fn drop_collection(name: &ast::Name, context: Context<'_>, transaction: &mut Transaction) -> Result<Report> {
    let count = context.collection(name)?.graph_count();
    transaction.drop_collection(&name.text)?;
    Ok(Report::new(count, format!("dropped {}, with {}", name.text, counted(count, "graph"))))
}

pub(crate) fn create_procedure(
    definition: &ast::ProcedureDefinition,
    script: &str,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    let name = &definition.name;
    if context.registry.is_taken(&name.text) || context.data()?.procedure(&name.text).is_some() {
        return Err(Error::invalid(format!("the name `{}` is taken", name.text)).at(name.span));
    }
    StoredProcedure::new(definition, script, context.registry)?.check(context)?;
    transaction.set_procedure(&name.text, Some(definition.span.of(script)));
    Ok(Report::new(0, format!("created {}", name.text)))
}

fn drop_procedure(name: &ast::Name, context: Context<'_>, transaction: &mut Transaction) -> Result<Report> {
    let snapshot = context.data()?;
    if snapshot.procedure(&name.text).is_none() {
        let hint = did_you_mean(&name.text, snapshot.procedures().map(|(name, _)| name));
        return Err(
            Error::invalid(format!("there is no stored procedure `{}`{hint}", name.text)).at(name.span)
        );
    }
    transaction.set_procedure(&name.text, None);
    Ok(Report::new(0, format!("dropped {}", name.text)))
}
