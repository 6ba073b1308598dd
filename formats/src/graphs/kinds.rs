//! Molecules and patterns in formats that know only graphs and values.

#[cfg(feature = "chemistry")]
use hassedb_chemistry::{Molecule, Query};
use hassedb_graph::{Graph, Kind};

use crate::error::shown;

/// The SMILES of a molecule or the SMARTS of a pattern, which stands for it in a cell.
pub fn chemical_text(graph: &Graph) -> Option<String> {
    match &graph.kind {
        #[cfg(feature = "chemistry")]
        Kind::Molecule => Some(Molecule::from_graph(graph).ok()?.to_smiles().text),
        Kind::Pattern(smarts) => Some(smarts.to_string()),
        _ => None,
    }
}

/// The entries that mark a kind in a file.
pub(super) fn marks(kind: &Kind) -> Vec<(&'static str, &str)> {
    match kind {
        Kind::Plain => Vec::new(),
        Kind::Molecule => vec![("kind", "molecule")],
        Kind::Pattern(smarts) => vec![("kind", "pattern"), ("smarts", smarts)],
    }
}

/// The inverse of [`marks`].
pub(super) fn marked(kind: Option<&str>, smarts: Option<&str>) -> Result<Kind, String> {
    match (kind, smarts) {
        (None, _) => Ok(Kind::Plain),
        (Some("molecule"), _) => Ok(Kind::Molecule),
        (Some("pattern"), Some(smarts)) => Ok(Kind::Pattern(smarts.into())),
        (Some(kind), _) => {
            Err(format!("the kind {} is neither a molecule nor a pattern with its SMARTS", shown(kind)))
        }
    }
}

/// Fails if a graph is not what its mark says.
#[cfg(feature = "chemistry")]
pub(super) fn check(graph: &Graph) -> Result<(), String> {
    let (kind, checked) = match &graph.kind {
        Kind::Plain => return Ok(()),
        Kind::Molecule => ("molecule", Molecule::from_graph(graph).map(drop)),
        Kind::Pattern(smarts) => ("pattern", Query::graph_of_smarts(smarts).map(drop)),
    };
    checked.map_err(|cause| format!("the graph is marked as a {kind}, but is none: {cause}"))
}

/// Fails unless a graph is plain, since no mark can be checked.
#[cfg(not(feature = "chemistry"))]
pub(super) fn check(graph: &Graph) -> Result<(), String> {
    if graph.kind == Kind::Plain { Ok(()) } else { Err(super::molecules::REFUSAL.to_owned()) }
}
