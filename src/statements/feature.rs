//! Features: graph properties that an expression computes, and that every write keeps up.

use std::sync::Arc;

use hassedb_graph::{counted, did_you_mean};
use hassedb_query::syntax::{Script, ast, tokens};
use hassedb_query::{Context, Plan};
use hassedb_storage::{Argument, Changed, Collection, Feature, Field, Scope, Snapshot, Transaction};

use crate::{Error, ErrorKind, Parameters, Report, Result, Value};

/// The graphs whose values are held in memory at once.
const BATCH_GRAPHS: usize = 1 << 16;

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// Plans a query on a collection that involves a feature's expression, and passes it to `run`.
pub(crate) fn with_plan<T>(
    collection: &str,
    feature: &Feature,
    ending: &str,
    fitted: Option<Vec<Value>>,
    context: Context<'_>,
    run: impl FnOnce(Plan) -> Result<T>,
) -> Result<T> {
    let text =
        format!("FROM {} {} {ending} {}", quoted(collection), quoted(&feature.variable), feature.expression);
    let result = match Script::new(&text).next().transpose() {
        Ok(Some(ast::Statement::Query(query))) => Plan::of_feature(&query, context, fitted).and_then(run),
        _ => Err(Error::new(ErrorKind::Damaged, "its definition does not parse")),
    };
    result.map_err(|error| error.inside(&format!("the feature `{}` of `{collection}`", feature.name), &text))
}

fn fitted(feature: &Feature) -> Result<Option<Vec<Value>>> {
    Ok(Some(feature.fitted()?.iter().map(Value::from).collect()))
}

/// Fails if the feature cannot be computed for the collection as it is in `context`.
fn check(collection: &str, feature: &Feature, context: Context<'_>) -> Result<()> {
    with_plan(collection, feature, "RETURN", fitted(feature)?, context, |_| Ok(()))
}

/// Computes and stores a feature for those of `ids` that exist.
fn compute(
    collection: &str,
    feature: &Feature,
    ids: &[u64],
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<()> {
    let variable = quoted(&feature.variable);
    let ending = format!("WHERE id({variable}) IN $ids SET {variable}.{} =", quoted(&feature.name));
    for batch in ids.chunks(BATCH_GRAPHS) {
        let (snapshot, parameters) = (transaction.snapshot(), Parameters::new().with("ids", batch.to_vec()));
        let context = Context { snapshot: Some(&snapshot), parameters: &parameters, ..context };
        with_plan(collection, feature, &ending, fitted(feature)?, context, |plan| {
            plan.write(context, transaction)
        })?;
    }
    Ok(())
}

/// Recomputes the features of the graphs that were added since `before`, or had a property set. Returns a note for
/// each feature that has to wait.
pub(crate) fn keep_up(
    before: &Snapshot,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Vec<String>> {
    let (now, mut changed, mut notes) = (transaction.snapshot(), transaction.take_changed(), Vec::new());
    for collection in now.collections().filter(|collection| !collection.features().is_empty()) {
        let name = collection.name();
        let Changed { graphs, mut fields } = changed.remove(name).unwrap_or_default();
        let first_new = before.collection(name).map_or(0, |earlier| earlier.next_id().0);
        let added = first_new.max(collection.ids().start)..collection.ids().end;
        let mut ids: Vec<_> = graphs.into_iter().map(|id| id.0).chain(added.clone()).collect();
        if ids.is_empty() {
            continue;
        }
        for feature in collection.features() {
            let is_affected = !added.is_empty() || fields.iter().any(|field| may_read(feature, field));
            if !is_affected && check(name, feature, Context { snapshot: Some(&now), ..context }).is_err() {
                transaction.set_pending(name, &feature.name, true)?;
                notes.push(format!(
                    "note: the feature `{}` calls a function that this program lacks. It names nothing that was set, \
                     so it keeps its values; the next write from a program with the function computes it again",
                    feature.name
                ));
                continue;
            }
            if feature.is_pending && compute_all(collection, feature, context, transaction)? {
                ids = collection.ids().collect();
            } else {
                compute(name, feature, &ids, context, transaction)?;
            }
            if is_affected {
                fields.insert(Field::new(Scope::Graph, &feature.name));
            }
        }
    }
    Ok(notes)
}

/// Computes every feature that waits for it and can be computed here.
pub(crate) fn catch_up(
    snapshot: &Snapshot,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<()> {
    for collection in snapshot.collections() {
        for feature in collection.features().iter().filter(|feature| feature.is_pending) {
            compute_all(collection, feature, context, transaction)?;
        }
    }
    Ok(())
}

/// Says whether it could. If the feature's expression fails, its values stay as they are.
fn compute_all(
    collection: &Collection,
    feature: &Feature,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<bool> {
    let (name, ids) = (collection.name(), Vec::from_iter(collection.ids()));
    match transaction.atomically(|transaction| compute(name, feature, &ids, context, transaction)) {
        Ok(()) => Ok(transaction.set_pending(name, &feature.name, false).map(|()| true)?),
        Err(error) if matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Value | ErrorKind::Limit) => {
            Ok(false)
        }
        Err(error) => Err(error),
    }
}

/// A function that gets a graph may read any property of its nodes and edges. The graph's own must be named.
fn may_read(feature: &Feature, field: &Field) -> bool {
    let words = tokens(&feature.expression, 0)
        .map(|(_, span)| span.of(&feature.expression).trim_matches(['`', '\'', '"']));
    let name = field.name.as_deref().unwrap_or_default().to_lowercase();
    field.scope != Scope::Graph || words.chain([&*feature.name]).any(|word| word.to_lowercase() == name)
}

fn find<'a>(name: &ast::Name, collection: &'a Arc<Collection>) -> Result<&'a Feature> {
    let features = collection.features();
    features.iter().find(|feature| feature.name == name.text).ok_or_else(|| {
        let hint = did_you_mean(&name.text, features.iter().map(|feature| &feature.name));
        Error::invalid(format!("`{}` has no feature `{}`{hint}", collection.name(), name.text)).at(name.span)
    })
}

pub(crate) fn create(
    name: &ast::Name,
    collection: &ast::Name,
    source: &ast::FeatureSource,
    script: &str,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    // A feature outlives its statement, and so the statement's parameters.
    let context = Context { parameters: &Parameters::new(), ..context };
    let (existing, into) = (context.collection(collection)?, collection.text.as_str());
    // Graphs that were copied from the other collection come with its values, which `LIKE` may take over.
    let is_copy =
        matches!(source, ast::FeatureSource::Like { name: original, .. } if original.text == name.text);
    if let Some(known) = existing.property(Scope::Graph, &name.text)
        && (!is_copy || known != name.text || find(name, existing).is_ok())
    {
        return Err(Error::invalid(format!("the graphs of `{into}` have a `{known}` already")).at(name.span));
    }
    let mut feature = match source {
        ast::FeatureSource::Like { name, collection } => find(name, context.collection(collection)?)?.clone(),
        ast::FeatureSource::Expression { variable, value } => {
            fit(Feature::new(&name.text, &variable.text, value.span.of(script)), existing, context)?
        }
    };
    feature.name.clone_from(&name.text);
    check(into, &feature, context)?;

    transaction.add_feature(into, feature.clone())?;
    let ids: Vec<_> = existing.ids().collect();
    compute(into, &feature, &ids, context, transaction)?;
    let count = existing.graph_count();
    Ok(Report::new(count, format!("computed {} for {} of {into}", name.text, counted(count, "graph"))))
}

fn fit(mut feature: Feature, collection: &Collection, context: Context<'_>) -> Result<Feature> {
    let fits = with_plan(collection.name(), &feature, "RETURN", None, context, |plan| plan.fit(context))?;
    // A shard may be empty, and fitted to the graphs of the others.
    let is_fitted_elsewhere = context.shard.is_some() && !fits.iter().any(Value::is_null);
    if !fits.is_empty() && collection.graph_count() == 0 && !is_fitted_elsewhere {
        return Err(Error::invalid(format!(
            "`{}` has no graphs to fit the feature to; add some, or use LIKE",
            collection.name()
        )));
    }
    feature.set_fitted(fits.iter().map(Value::storable).collect::<Result<Vec<_>>>()?);
    Ok(feature)
}

pub(crate) fn drop(
    name: &ast::Name,
    collection: &ast::Name,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Report> {
    let existing = context.collection(collection)?;
    find(name, existing)?;
    super::index::check_unused(name, &Argument::Property(Field::new(Scope::Graph, &name.text)), existing)?;
    transaction.remove_feature(&collection.text, &name.text)?;
    check_without(name, context, transaction)?;
    Ok(Report::new(0, format!("dropped the feature {} of {}", name.text, collection.text)))
}

/// Fails if some feature needs what the transaction has just dropped.
pub(crate) fn check_without(
    dropped: &ast::Name,
    context: Context<'_>,
    transaction: &Transaction,
) -> Result<()> {
    let snapshot = transaction.snapshot();
    let context = Context { snapshot: Some(&snapshot), ..context };
    let in_use =
        |error: Error| Error::invalid(format!("`{}` is still needed {}", dropped.text, error.message()));
    for collection in snapshot.collections() {
        for feature in collection.features() {
            check(collection.name(), feature, context).map_err(in_use)?;
        }
    }
    Ok(())
}
