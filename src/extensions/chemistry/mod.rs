//! Molecules and chemical patterns: their kind of graph, their indexes and their functions.

mod atom_types;
mod descriptors;
mod fingerprints;
pub(crate) mod format1;
mod functions;
mod shared;
mod tanimoto;
mod verifier;

use std::sync::{Arc, LazyLock};

pub use functions::{smarts, smiles};
use hassedb_chemistry::{EDGE_FACTS, Facts, Molecule, NODE_FACTS, Query};
use hassedb_graph::Pattern;
use hassedb_query::Registry;
use hassedb_search::{CompiledPattern, GraphKind};

#[cfg(feature = "learning")]
pub(crate) use self::descriptors::scaffold_key;
pub(crate) use self::shared::with_shared_facts;
use self::verifier::{ChemicalPattern, PlainPattern};
use crate::extend::{Field, Scope};
use crate::{Column, Error, ErrorKind, Graph, GraphRef, Kind, Monitor, NodeId, Result};

pub(super) fn register(registry: &mut Registry) -> Result<()> {
    registry.extensions.add_kind(Arc::new(Chemistry));
    registry.extensions.add_index(Arc::new(atom_types::AtomTypes))?;
    registry.extensions.add_index(Arc::new(fingerprints::FingerprintIndex))?;
    registry.extensions.add_ranker(Arc::new(tanimoto::TanimotoRanker))?;
    let mut functions = functions::FUNCTIONS.iter().chain(descriptors::FUNCTIONS);
    functions.try_for_each(|&function| registry.register_function(function))
}

/// The fields that say what atoms and bonds are.
static FACTS: LazyLock<Vec<Field>> = LazyLock::new(|| {
    let nodes = NODE_FACTS.map(|name| Field::new(Scope::Node, name));
    nodes.into_iter().chain(EDGE_FACTS.map(|name| Field::new(Scope::Edge, name))).collect()
});

/// `column` gives the column of each of [`FACTS`], by position.
fn facts<'a>(column: impl Fn(usize) -> Option<&'a Column>) -> Facts<'a> {
    let edges = std::array::from_fn(|fact| column(NODE_FACTS.len() + fact));
    Facts { nodes: std::array::from_fn(column), edges, ..Facts::default() }
}

/// The molecule that a graph stands for, whether or not it was made from one.
fn molecule(graph: &GraphRef) -> Result<Molecule> {
    let columns =
        FACTS.iter().map(|field| graph.column(field.scope, field.name.as_deref().unwrap_or_default()));
    let (columns, labels) = (columns.collect::<Result<Vec<_>>>()?, graph.labels()?);
    let molecule =
        graph.with_view(|view| Molecule::from_view(view, labels, facts(|fact| columns.get(fact))))?;
    molecule.map_err(|cause| no_molecule(graph, cause))
}

fn no_molecule(graph: &GraphRef, cause: impl std::fmt::Display) -> Error {
    let stored =
        graph.collection().zip(graph.id()).map(|(collection, id)| format!("graph {id} of `{collection}`"));
    Error::value(format!("{} is not a molecule: {cause}", stored.as_deref().unwrap_or("the graph")))
}

/// Fails for a pattern: its graph shows only its shape, so whatever is computed from that would mislead.
fn refuse_pattern(graph: &GraphRef) -> Result<()> {
    let may_be_pattern = graph.segment().is_none_or(|segment| segment.collection().has_patterns());
    if may_be_pattern && matches!(graph.kind()?, Kind::Pattern(_)) {
        return Err(no_molecule(
            graph,
            "it is a SMARTS pattern, which can only be searched for; its text is `smarts`",
        ));
    }
    Ok(())
}

/// The molecule that a graph was made from, if it still is one.
fn molecule_if_valid(graph: &GraphRef) -> Result<Option<Molecule>> {
    match molecule(graph) {
        Err(error) if error.kind() == ErrorKind::Value => Ok(None),
        molecule => molecule.map(Some),
    }
}

struct Chemistry;

impl GraphKind for Chemistry {
    fn includes(&self, kind: &Kind) -> bool {
        matches!(kind, Kind::Molecule | Kind::Pattern(_))
    }

    fn compile(&self, graph: &GraphRef, monitor: &Monitor) -> Result<Option<Box<dyn CompiledPattern>>> {
        let graph = graph.load()?;
        let query = Query::of_graph(&graph, monitor)?;
        Ok(query
            .map(|query| Box::new(ChemicalPattern { query: query.into(), kind: graph.kind.clone() }) as _))
    }

    fn compile_plain(&self, pattern: &Arc<Pattern>) -> Option<Box<dyn CompiledPattern>> {
        Some(Box::new(PlainPattern::new(pattern.clone())))
    }

    fn check_comparable(&self, graph: &GraphRef) -> Result<()> {
        refuse_pattern(graph)
    }

    fn canonical(&self, graph: &GraphRef, monitor: &Monitor) -> Result<Option<String>> {
        Ok(molecule_if_valid(graph)?.map(|molecule| molecule.canonical(monitor)).transpose()?)
    }

    fn read_canonical(&self, text: &str) -> Option<Graph> {
        Molecule::from_smiles(text).ok().map(|molecule| molecule.to_graph())
    }

    fn cut(&self, whole: &GraphRef, nodes: &[NodeId], part: &mut Graph, monitor: &Monitor) -> Result<()> {
        if let Kind::Pattern(_) = whole.kind()? {
            return Err(Error::value(
                "a part cannot be cut from a SMARTS pattern; write the part with smarts(...)",
            ));
        }
        if let Some(molecule) = molecule_if_valid(whole)? {
            molecule.cut(nodes, part, monitor)?;
            // The text of the whole does not spell the part.
            part.properties.retain(|name, _| name != "smiles" && name != "extensions");
        }
        Ok(())
    }
}
