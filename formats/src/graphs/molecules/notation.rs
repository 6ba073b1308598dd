//! Between graphs and the text of SMILES and SMARTS.

use std::io;

use hassedb_chemistry::{Drawing, Molecule, Query, split_extensions, to_smarts};
use hassedb_graph::{Graph, Kind};

use crate::graphs::writing::{Holds, Losses, Record};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::graphs) enum Notation {
    Smiles,
    Smarts,
}

impl Notation {
    /// The property that keeps the text.
    pub(super) fn name(self) -> &'static str {
        if self == Self::Smiles { "smiles" } else { hassedb_chemistry::SMARTS }
    }

    /// The molecule or pattern for some text. It keeps the text, and a CXSMILES block as `extensions`.
    pub(super) fn parse(self, text: &str) -> Result<Graph, String> {
        self.read(text, false)
    }

    /// The same, where a SMILES too may stand for a pattern.
    pub(super) fn read(self, text: &str, as_pattern: bool) -> Result<Graph, String> {
        let graph = match self {
            _ if text.is_empty() => return Err(format!("there is no {}", self.name().to_uppercase())),
            Self::Smiles if as_pattern => Drawing::from_smiles(text).and_then(|drawing| pattern(&drawing)),
            Self::Smiles => Molecule::from_smiles(text).map(|molecule| molecule.to_graph()),
            Self::Smarts => Query::graph_of_smarts(text),
        };
        let (mut graph, (text, block)) = (graph.map_err(|cause| cause.to_string())?, split_extensions(text));
        graph.properties.insert(self.name().to_owned(), text.into());
        graph.properties.extend(block.map(|block| ("extensions".to_owned(), block.into())));
        Ok(graph)
    }

    /// The text for a graph that is on its way out.
    pub(super) fn spell(
        self,
        record: &Record,
        kept: Option<&'static [&'static str]>,
        losses: &mut Losses,
    ) -> io::Result<String> {
        let [nodes, edges] = Molecule::PROPERTIES;
        losses.compare(record, holds(kept, &nodes[..nodes.len() - 3], edges));
        if self == Self::Smarts {
            if !matches!(record.graph.kind, Kind::Pattern(_)) {
                losses.remark("a SMARTS for a molecule asks for no hydrogens and no stereochemistry");
            }
            return to_smarts(record.graph).map_err(|cause| record.refusal(&cause.to_string()));
        }
        let spelling = molecule(record, losses)?.to_smiles();
        if !spelling.is_faithful {
            losses.remark("where only some of a run of conjugated double bonds have a known geometry, SMILES misstates it");
        }
        Ok(spelling.text)
    }
}

/// The pattern that a drawing shows, with its SMARTS as a property.
pub(super) fn pattern(drawing: &Drawing) -> Result<Graph, hassedb_chemistry::Error> {
    let smarts = drawing.to_smarts()?;
    let mut graph = Query::graph_of_smarts(&smarts)?;
    graph.properties.insert(hassedb_chemistry::SMARTS.to_owned(), smarts.into());
    Ok(graph)
}

pub(super) fn molecule(record: &Record, losses: &mut Losses) -> io::Result<Molecule> {
    if let Kind::Pattern(_) = record.graph.kind {
        return Err(record.refusal("it is a pattern (.smarts and .csv hold those)"));
    }
    let molecule = Molecule::from_graph(record.graph)
        .map_err(|cause| record.refusal(&format!("{cause}, so it is not a molecule")))?;
    if molecule.is_fragment() {
        losses.remark(
            "a part that cuts an aromatic ring is written as a fragment; import it with `as: 'patterns'`",
        );
    }
    Ok(molecule)
}

pub(super) fn holds(
    graph: Option<&'static [&'static str]>,
    nodes: &'static [&'static str],
    edges: &'static [&'static str],
) -> Holds {
    Holds {
        kinds: true,
        node_labels: true,
        edge_labels: true,
        graph_properties: graph,
        node_properties: Some(nodes),
        edge_properties: Some(edges),
        ..Holds::NOTHING
    }
}
