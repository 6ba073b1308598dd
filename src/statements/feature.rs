//! Features: graph properties that an expression computes, and that every write keeps up.

use std::sync::Arc;

use hassedb_graph::{counted, did_you_mean};
use hassedb_query::syntax::{Script, ast};
use hassedb_query::{Context, Plan};
use hassedb_storage::{Collection, Feature, Scope, Snapshot, Transaction};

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

/// Recomputes the features of the graphs that were added since `before`, or had a property set.
pub(crate) fn keep_up(before: &Snapshot, context: Context<'_>, transaction: &mut Transaction) -> Result<()> {
    let (now, mut changed) = (transaction.snapshot(), transaction.take_changed());
    for collection in now.collections().filter(|collection| !collection.features().is_empty()) {
        let name = collection.name();
        let mut ids: Vec<_> = changed.remove(name).into_iter().flatten().map(|id| id.0).collect();
        let first_new = before.collection(name).map_or(0, |earlier| earlier.next_id().0);
        ids.extend(first_new.max(collection.ids().start)..collection.ids().end);
        collection
            .features()
            .iter()
            .try_for_each(|feature| compute(name, feature, &ids, context, transaction))?;
    }
    Ok(())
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
    if find(name, existing).is_ok()
        || !is_copy && existing.properties(Scope::Graph).any(|(known, _)| known == name.text)
    {
        return Err(
            Error::invalid(format!("the graphs of `{into}` have a `{}` already", name.text)).at(name.span)
        );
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
    find(name, context.collection(collection)?)?;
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
