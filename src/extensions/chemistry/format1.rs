//! Tells the molecules and patterns of a database of format 1, which stored no kinds.

use hassedb_chemistry::{Element, Molecule, Query, SMARTS};

use crate::{Graph, Kind, Property};

/// Format 1 took a graph for a molecule if its nodes had `hydrogens`, and else for a pattern if it had a `smarts`.
/// Such a graph keeps that kind if it could have been made so.
pub(crate) fn kind_in_format_1(graph: &Graph) -> Kind {
    let stated =
        graph.node_properties.get("hydrogens").map(|column| column.iter().filter(|it| !it.is_null()).count());
    if stated == Some(graph.node_count()) && Molecule::from_graph(graph).is_ok() {
        return Kind::Molecule;
    }
    let mut labels = graph.view().nodes().filter_map(|node| graph.node_label(node));
    let has_only_elements =
        !graph.is_directed() && labels.all(|label| Element::of(label.as_bytes()).is_some());
    match graph.properties.get(SMARTS) {
        Some(Property::Text(text)) if has_only_elements && Query::from_smarts(text).is_ok() => {
            Kind::Pattern(text.clone())
        }
        _ => Kind::Plain,
    }
}
