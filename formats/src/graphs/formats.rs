//! The list of graph formats.

use super::format::Format;
use super::{
    adjacency, dimacs, dot, edges, gexf, gfu, gin, gml, graph6, graphml, gspan, matrix_market, metis,
    molecules, node_link, points, svg, tu,
};

/// In the order in which they are tried on a file's content.
pub(super) const FORMATS: &[Format] = &[
    gexf::FORMAT,
    graphml::FORMAT,
    node_link::FORMAT,
    matrix_market::FORMAT,
    dimacs::FORMAT,
    gml::FORMAT,
    dot::FORMAT,
    molecules::SDF,
    molecules::SMILES,
    molecules::SMARTS,
    gspan::FORMAT,
    gfu::FORMAT,
    gin::FORMAT,
    graph6::FORMAT,
    tu::FORMAT,
    svg::FORMAT,
    metis::FORMAT,
    adjacency::FORMAT,
    points::FORMAT,
    edges::FORMAT,
];

pub(crate) fn format_names() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().flat_map(|format| format.names).copied()
}

/// The format with this name or extension.
pub(super) fn format_called(word: &str) -> Option<&'static Format> {
    FORMATS.iter().find(|format| format.names.contains(&word) || format.extensions.contains(&word))
}
