//! `SHOW` and `DESCRIBE`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use hassedb_graph::Census;
use hassedb_query::syntax::ast::{self, Listing};
use hassedb_query::{Context, StoredProcedure};
use hassedb_storage::{Argument, Collection, Feature, Reject, Scope, Training};

use crate::{Procedure, Receiver, Report, Result, Value};

/// A small result that is ready whole.
pub(crate) struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

impl Table {
    pub fn new<const N: usize>(columns: [&str; N], rows: impl IntoIterator<Item = [Value; N]>) -> Self {
        Self { columns: columns.map(String::from).into(), rows: rows.into_iter().map(Vec::from).collect() }
    }

    pub fn send(self, receiver: &mut dyn Receiver) -> Result<()> {
        receiver.columns(self.columns)?;
        self.rows.iter().try_for_each(|row| receiver.row(row))
    }
}

pub(crate) fn list(listing: Listing, context: Context<'_>) -> Result<Table> {
    let collections = context.data()?.collections();
    Ok(match listing {
        Listing::Collections => Table::new(
            ["name", "directed", "graphs", "nodes", "edges", "bytes"],
            collections.map(|of| {
                let [graphs, nodes, edges, bytes] =
                    [of.graph_count(), of.node_count(), of.edge_count(), of.bytes()].map(Value::from);
                [of.name().into(), of.is_directed().into(), graphs, nodes, edges, bytes]
            }),
        ),
        Listing::Indexes => Table::new(
            ["collection", "kind", "arguments", "graphs", "bytes"],
            collections.flat_map(|collection| {
                let row = |name: &str, kind: &str, arguments: &[Argument]| {
                    let index = context.registry.extensions.index(kind);
                    let (graphs, bytes) = collection.coverage(name, index.map(|index| index.version()));
                    let arguments = super::index::shown(kind, arguments, context);
                    let kind = index.map_or(kind, |index| index.name());
                    [collection.name().into(), kind.into(), arguments.into(), graphs.into(), bytes.into()]
                };
                let kinds = context.registry.extensions.indexes().iter();
                let automatic = kinds.filter(|index| index.is_automatic() && index.applies_to(collection));
                let defined =
                    collection.indexes().iter().map(|(name, index)| row(name, &index.kind, &index.arguments));
                automatic.map(|index| row(index.kind(), index.kind(), &[])).chain(defined).collect::<Vec<_>>()
            }),
        ),
        Listing::Features => {
            let row = |collection: &Collection, of: &Feature| {
                let [collection, name, variable, expression] =
                    [collection.name(), &of.name, &of.variable, &of.expression].map(Value::from);
                Ok([collection, name, variable, expression, of.fitted()?.iter().collect()])
            };
            let rows = collections.flat_map(|it| it.features().iter().map(|feature| row(it, feature)));
            Table::new(
                ["collection", "name", "variable", "expression", "fitted"],
                rows.collect::<Result<Vec<_>>>()?,
            )
        }
        Listing::Procedures => {
            let stored = context
                .data()?
                .procedures()
                .map(|(_, text)| Ok(StoredProcedure::parse(text, context.registry)?.signature()));
            let stored = stored.collect::<Result<Vec<_>>>()?;
            let rows = context.registry.signatures().chain(&stored).map(|signature| {
                let (usage, yields) = (signature.to_string(), signature.columns().join(", "));
                [signature.name(), &usage, &yields, signature.help()].map(Value::from)
            });
            Table::new(["name", "usage", "yields", "help"], rows)
        }
        Listing::Models => Table::new(
            ["name", "kind", "settings", "metrics", "bytes"],
            context.data()?.models().map(|(name, model)| {
                let Training { kind, settings, metrics } = &model.training;
                let metrics: Vec<_> =
                    metrics.iter().map(|(name, value)| format!("{name}: {value}")).collect();
                let [name, kind, settings, metrics] =
                    [name, kind, settings, &metrics.join(", ")].map(Value::from);
                [name, kind, settings, metrics, model.bytes().into()]
            }),
        ),
        Listing::Functions => Table::new(
            ["name", "usage", "help"],
            context.registry.functions().map(|(name, usage, help)| [name, usage, help].map(Value::from)),
        ),
    })
}

/// The records that imports set aside, in one collection or in all.
pub(crate) fn rejects(
    name: Option<&ast::Name>,
    context: Context<'_>,
    receiver: &mut dyn Receiver,
) -> Result<Report> {
    let snapshot = context.data()?;
    let named = name.map(|name| context.collection(name)).transpose()?;
    receiver.columns(["file", "line", "record", "text", "reason"].map(String::from).into())?;
    for collection in named.map_or_else(|| snapshot.collections().collect(), |named| vec![named]) {
        for batch in snapshot.rejects(collection) {
            for Reject { file, line, record, text, reason } in batch? {
                receiver.row(&[file.into(), line.into(), record.into(), text.into(), reason.into()])?;
            }
        }
    }
    Ok(Report::default())
}

pub(crate) fn describe(name: &ast::Name, context: Context<'_>) -> Result<Table> {
    let collection = context.collection(name)?;
    let kind = if collection.is_directed() { "directed" } else { "undirected" };
    let mut rows = vec![
        ["graphs".into(), collection.name().into(), kind.into(), collection.graph_count().into()],
        ["nodes".into(), Value::Null, Value::Null, collection.node_count().into()],
        ["edges".into(), Value::Null, Value::Null, collection.edge_count().into()],
    ];
    for scope in [Scope::Graph, Scope::Node, Scope::Edge] {
        rows.extend(collection.properties(scope).map(|(name, types)| {
            let types = types.iter().map(String::as_str).collect::<Vec<_>>().join(" or ");
            [format!("{scope} property").into(), name.into(), types.into(), Value::Null]
        }));
    }
    for (scope, counts) in [Scope::Node, Scope::Edge].into_iter().zip(label_counts(collection, context)?) {
        let mut counts: Vec<_> = counts.into_iter().filter(|(_, count)| *count > 0).collect();
        counts.sort_by_key(|(_, count)| Reverse(*count));
        rows.extend(counts.into_iter().map(|(label, count)| {
            [format!("{scope} label").into(), label.into(), Value::Null, count.into()]
        }));
    }
    Ok(Table::new(["kind", "name", "type", "count"], rows))
}

/// How many nodes, and how many edges, have each label.
fn label_counts(collection: &Arc<Collection>, context: Context<'_>) -> Result<[BTreeMap<Arc<str>, u64>; 2]> {
    let mut totals = [BTreeMap::new(), BTreeMap::new()];
    for segment in context.data()?.segments(collection) {
        let segment = segment?;
        context.monitor.check()?;
        let all = segment.census()?;
        let deleted = segment.live_rows().zeroes().map(|row| segment.locate(row)).collect::<Vec<_>>();
        let blocks = deleted.iter().map(|&(block, _)| segment.block(block)).collect::<Result<Vec<_>, _>>()?;
        let gone = Census::of(
            all.labels.clone(),
            blocks.iter().zip(&deleted).map(|(block, &(_, at))| block.view(at)),
        );
        for (code, label) in all.labels.iter() {
            *totals[0].entry(label.clone()).or_default() +=
                all.nodes[code.index()] - gone.nodes[code.index()];
            *totals[1].entry(label.clone()).or_default() +=
                all.edges[code.index()] - gone.edges[code.index()];
        }
    }
    Ok(totals)
}
