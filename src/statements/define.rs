//! `CREATE` and `DROP` of collections, indexes and procedures.

use hassedb_graph::{counted, did_you_mean};
use hassedb_query::syntax::ast::{self, Definition};
use hassedb_query::{Context, StoredProcedure};
use hassedb_storage::{Snapshot, Transaction};

use super::{feature, model};
use crate::indexes::{KINDS, Kind};
use crate::{Error, Report, Result};

pub(crate) fn create_collection(
    name: &ast::Name,
    directed: bool,
    if_missing: bool,
    transaction: &mut Transaction,
) -> Result<Report> {
    if if_missing && transaction.snapshot().collection(&name.text).is_ok() {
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
    if if_present && !exists(target, context.data()?)? {
        return Ok(Report::default());
    }
    match target {
        Definition::Collection(name) => drop_collection(name, context, transaction),
        Definition::Index { collection, kind } => drop_index(collection, kind, context, transaction),
        Definition::Feature { name, collection } => feature::drop(name, collection, context, transaction),
        Definition::Procedure(name) => drop_procedure(name, context, transaction),
        Definition::Model(name) => model::drop(name, context, transaction),
    }
}

fn exists(target: &Definition, snapshot: &Snapshot) -> Result<bool> {
    Ok(match target {
        Definition::Collection(name) => snapshot.collection(&name.text).is_ok(),
        Definition::Index { collection, kind } => {
            let kind = index_kind(kind)?.deriver.kind();
            snapshot.collection(&collection.text).is_ok_and(|found| found.index(kind).is_some())
        }
        Definition::Feature { name, collection } => snapshot
            .collection(&collection.text)
            .is_ok_and(|found| found.features().iter().any(|feature| feature.name == name.text)),
        Definition::Procedure(name) => snapshot.procedure(&name.text).is_some(),
        Definition::Model(name) => snapshot.model(&name.text).is_ok(),
    })
}

fn drop_collection(name: &ast::Name, context: Context<'_>, transaction: &mut Transaction) -> Result<Report> {
    let count = context.collection(name)?.graph_count();
    transaction.drop_collection(&name.text)?;
    Ok(Report::new(count, format!("dropped {}, with {}", name.text, counted(count, "graph"))))
}

/// The kind of index that a statement names, if it is one that users make and drop.
fn index_kind(name: &ast::Name) -> Result<&'static Kind> {
    let names = || KINDS.iter().map(|kind| kind.deriver.kind());
    let problem = match KINDS.iter().find(|kind| kind.deriver.kind().eq_ignore_ascii_case(&name.text)) {
        Some(kind) if !kind.deriver.is_automatic() => return Ok(kind),
        Some(_) => format!("the index `{}` is automatic; it cannot be made or dropped", name.text),
        None => format!("there is no kind of index `{}`{}", name.text, did_you_mean(&name.text, names())),
    };
    Err(Error::invalid(problem).at(name.span))
}

pub(crate) fn create_index(
    collection: &ast::Name,
    name: &ast::Name,
    arguments: &[ast::Named],
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    let (existing, Kind { deriver, parameters }) = (context.collection(collection)?, index_kind(name)?);
    if existing.index(deriver.kind()).is_some() {
        return Err(Error::invalid(format!("`{}` has that index already; DROP it first", collection.text))
            .at(name.span));
    }
    let names =
        deriver.model_kind().map(|_| "model").into_iter().chain(parameters.iter().map(|(name, ..)| *name));
    let mut given =
        hassedb_query::arrange(deriver.kind(), &names.collect::<Vec<_>>(), &[], arguments)?.into_iter();
    let mut values = Vec::new();
    if let Some(kind) = deriver.model_kind() {
        let missing = || {
            Error::invalid(format!("this index needs `model:`, naming a model of kind {kind}")).at(name.span)
        };
        let written = given.next().flatten().ok_or_else(missing)?;
        values.push(model_token(written, kind, context).map_err(|error| error.at(written.span))?);
    }
    for ((name, default, range), given) in parameters.iter().zip(given) {
        let Some(written) = given else {
            values.push(*default);
            continue;
        };
        let value = context.parameters.evaluate(written)?;
        let wanted = format!("`{name}` from {} to {}", range.start(), range.end());
        values.push(
            value
                .get()
                .ok()
                .filter(|value| range.contains(value))
                .ok_or_else(|| value.mismatch(&wanted).at(written.span))?,
        );
    }
    transaction.set_index(&collection.text, *deriver, Some(values), context.monitor)?;
    Ok(Report::new(
        existing.graph_count(),
        format!("indexed {} of {}", counted(existing.graph_count(), "graph"), collection.text),
    ))
}

fn model_token(written: &ast::Expr, kind: &str, context: Context<'_>) -> Result<u64> {
    let name: String = context.parameters.evaluate(written)?.get()?;
    let model = context.data()?.model(&name)?;
    if model.training.kind != kind {
        let found = &model.training.kind;
        return Err(Error::invalid(format!(
            "only a model of kind {kind} can never lose an answer, and `{name}` is of kind {found}"
        )));
    }
    Ok(model.token())
}

/// Fails if some index was made from a model.
pub(crate) fn check_no_index_needs(model: &ast::Name, context: Context<'_>) -> Result<()> {
    let snapshot = context.data()?;
    for collection in snapshot.collections() {
        for Kind { deriver, .. } in KINDS {
            let used =
                collection.index(deriver.kind()).and_then(|values| snapshot.index_model(*deriver, values));
            if used.is_some_and(|(name, _)| name == model.text) {
                let (kind, collection) = (deriver.kind(), collection.name());
                let problem = format!(
                    "`{}` is still needed by the index {kind} of `{collection}`; DROP that first",
                    model.text
                );
                return Err(Error::invalid(problem).at(model.span));
            }
        }
    }
    Ok(())
}

fn drop_index(
    collection: &ast::Name,
    name: &ast::Name,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    let deriver = index_kind(name)?.deriver;
    if context.collection(collection)?.index(deriver.kind()).is_none() {
        return Err(Error::invalid(format!("`{}` has no such index", collection.text)).at(name.span));
    }
    transaction.set_index(&collection.text, deriver, None, context.monitor)?;
    Ok(Report::new(0, format!("dropped the index {} of {}", deriver.kind(), collection.text)))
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
    StoredProcedure::new(definition, script)?.check(context)?;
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
