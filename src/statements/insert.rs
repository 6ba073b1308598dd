//! Adds the graphs of a host program to a collection.

use std::borrow::Borrow;
use std::ops::Range;

use hassedb_query::Context;
use hassedb_storage::Transaction;

use super::feature;
use crate::{Graph, Result};

/// Graphs are handed from the caller's iterator to the indexing threads in batches of about this size.
const BATCH_ELEMENTS: usize = 1 << 20;

pub(crate) fn insert<G: Borrow<Graph>>(
    collection: &str,
    graphs: impl IntoIterator<Item = Result<G>>,
    context: Context<'_>,
    transaction: &mut Transaction,
) -> Result<Range<u64>> {
    let (before, threads) = (transaction.snapshot(), context.threads);
    let appender = transaction.appender(collection, context.monitor);
    let (mut appender, mut graphs) =
        (appender.starting_at(context.first_id(collection)), graphs.into_iter().fuse());
    let first = appender.next_id().0;
    loop {
        context.monitor.check()?;
        let (mut owners, mut elements) = (Vec::new(), 0);
        while elements < BATCH_ELEMENTS
            && let Some(graph) = graphs.next().transpose()?
        {
            elements += 1 + graph.borrow().node_count() + graph.borrow().edge_count();
            owners.push(graph);
        }
        if owners.is_empty() {
            break;
        }
        let batch: Vec<&Graph> = owners.iter().map(Borrow::borrow).collect();
        threads.install(|| Ok(batch.iter().try_for_each(|graph| appender.push(graph).map(drop))?))?;
    }
    let end = appender.next_id().0;
    threads.install(|| Ok(appender.finish(false)?))?;
    threads.install(|| feature::keep_up(&before, context, transaction))?;
    Ok(first..end)
}
