//! `CHECK`, `COMPACT`, `REPAIR` and `BACKUP`.

use std::path::Path;

use hassedb_graph::counted;
use hassedb_query::Context;
use hassedb_storage::{Store, Tables, Transaction};

use crate::{Monitor, Report, Result};

pub(crate) fn check(store: &Store, context: Context<'_>) -> Result<Report> {
    let snapshot = context.data()?;
    snapshot.check_models()?;
    let mut graphs = 0;
    for collection in snapshot.collections() {
        store.check(snapshot, collection, context.monitor)?;
        graphs += collection.graph_count();
    }
    let collections = counted(snapshot.collections().count() as u64, "collection");
    Ok(Report::new(0, format!("ok: checked {} in {collections}", counted(graphs, "graph"))))
}

pub(crate) fn compact(mut transaction: Transaction, monitor: &Monitor) -> Result<Report> {
    let names: Vec<_> =
        transaction.snapshot().collections().map(|collection| collection.name().to_owned()).collect();
    names.iter().try_for_each(|name| transaction.compact(name, monitor))?;
    let bytes = transaction.snapshot().collections().map(|collection| collection.bytes()).sum();
    transaction.commit_and_reclaim()?;
    Ok(Report::new(0, format!("compacted to {}", counted(bytes, "byte"))))
}

pub(crate) fn repair(monitor: &Monitor, transaction: &mut Transaction) -> Result<Report> {
    let damaged = Vec::from_iter(transaction.repair(monitor)?);
    let summary = if damaged.is_empty() {
        "no data in use was damaged".into()
    } else {
        format!("repaired {}", damaged.join(", "))
    };
    Ok(Report::new(damaged.len() as u64, summary))
}

pub(crate) fn backup(store: &Store, path: &str, monitor: &Monitor) -> Result<Report> {
    store.backup(Path::new(path), Tables::Copied, monitor)?;
    Ok(Report::new(0, format!("backed up to {path}")))
}
