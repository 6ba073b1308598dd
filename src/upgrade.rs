//! Brings a database of format 1 to format 2, in one transaction.

use hassedb_storage::{Field, Scope, Segment, Transaction};

use crate::statements::feature;
use crate::{Database, Graph, GraphId, Kind, Monitor, Parameters, Result};

pub(crate) fn upgrade(database: &Database) -> Result<()> {
    database.session().in_context(&Parameters::new(), |session, context| {
        session.write(context.monitor, |transaction| {
            context.threads.install(|| {
                let before = transaction.snapshot();
                if !before.is_outdated() {
                    // Another process was first.
                    return Ok(());
                }
                record_kinds(transaction, context.monitor)?;
                transaction.renew_stale(context.monitor)?;
                feature::catch_up(&before, context, transaction)
            })
        })
    })
}

fn record_kinds(transaction: &mut Transaction, monitor: &Monitor) -> Result<()> {
    let snapshot = transaction.snapshot();
    for collection in snapshot.collections() {
        for segment in snapshot.segments(collection) {
            let kinds = kinds_in(&segment?)?;
            if !kinds.is_empty() {
                transaction.set_kinds(collection.name(), &kinds, monitor)?;
            }
        }
    }
    Ok(())
}

/// The graphs of a segment that are not plain, each with its kind.
fn kinds_in(segment: &Segment) -> Result<Vec<(GraphId, Kind)>> {
    let has_had = |scope, name, type_name| segment.collection().has_had(&Field::new(scope, name), type_name);
    let mut kinds = Vec::new();
    if has_had(Scope::Node, "hydrogens", "integer") || has_had(Scope::Graph, "smarts", "text") {
        for row in segment.live_rows().ones() {
            kinds.push((segment.id(row), kind_of(&segment.graph(row)?)?));
        }
    }
    kinds.retain(|(_, kind)| *kind != Kind::Plain);
    Ok(kinds)
}

#[cfg(feature = "chemistry")]
fn kind_of(graph: &Graph) -> Result<Kind> {
    Ok(crate::extensions::chemistry::format1::kind_in_format_1(graph))
}

#[cfg(not(feature = "chemistry"))]
fn kind_of(_: &Graph) -> Result<Kind> {
    let cause =
        "the database may hold molecules, so only a build with the Cargo feature `chemistry` can upgrade it";
    Err(crate::Error::new(crate::ErrorKind::Outdated, cause))
}
