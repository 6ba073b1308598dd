//! Brings a database of format 1 to format 2, in one transaction.

use hassedb_chemistry::{Element, Molecule, NODE_FACTS, Query, SMARTS};
use hassedb_storage::{Field, Scope, Segment, Transaction};

use crate::statements::feature;
use crate::{Database, Graph, GraphId, Kind, Monitor, Parameters, Property, Result};

pub(crate) fn upgrade(database: &Database) -> Result<()> {
    database.session().in_context(&Parameters::new(), |session, context| {
        session.write(context.monitor, |transaction| {
            context.threads.install(|| {
                let before = transaction.snapshot();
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

/// Format 1 took a graph for a molecule if its nodes had `hydrogens`, and else for a pattern if it had a `smarts`.
/// Such a graph keeps that kind if it could have been made so.
fn kinds_in(segment: &Segment) -> Result<Vec<(GraphId, Kind)>> {
    let (hydrogens, smarts) = (Field::new(Scope::Node, NODE_FACTS[0]), Field::new(Scope::Graph, SMARTS));
    let mut kinds = Vec::new();
    if !segment.collection().has_had(&hydrogens, "integer") && !segment.collection().has_had(&smarts, "text")
    {
        return Ok(kinds);
    }
    for row in segment.live_rows().ones() {
        let graph = segment.graph(row)?;
        if is_molecule(&graph) {
            kinds.push((segment.id(row), Kind::Molecule));
        } else if let Some(Property::Text(text)) = graph.properties.get(SMARTS)
            && has_only_elements(&graph)
            && Query::from_smarts(text).is_ok()
        {
            kinds.push((segment.id(row), Kind::Pattern(text.clone())));
        }
    }
    Ok(kinds)
}

fn is_molecule(graph: &Graph) -> bool {
    let stated = graph
        .node_properties
        .get(NODE_FACTS[0])
        .map(|column| column.iter().filter(|it| !it.is_null()).count());
    stated == Some(graph.node_count()) && Molecule::from_graph(graph).is_ok()
}

fn has_only_elements(graph: &Graph) -> bool {
    let mut labels = graph.view().nodes().filter_map(|node| graph.node_label(node));
    !graph.is_directed() && labels.all(|label| Element::of(label.as_bytes()).is_some())
}
