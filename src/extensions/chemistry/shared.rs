//! What the atoms of a common subgraph keep of their charges and isotopes.

use std::sync::Arc;

use super::molecule_if_valid;
use crate::{GraphRef, Kind, NodeId, Property, Result};

/// A molecule in which each of some atoms is a plain one of its element, unless its image in another graph has the same
/// charge, isotope and unpaired electrons. Both then contain a part that is cut from these atoms.
pub(crate) fn with_shared_facts(
    graph: &GraphRef,
    other: &GraphRef,
    pairs: impl Iterator<Item = (NodeId, NodeId)>,
) -> Result<GraphRef> {
    let (Kind::Molecule, Some(own)) = (graph.kind()?, molecule_if_valid(graph)?) else {
        return Ok(graph.clone());
    };
    let others = molecule_if_valid(other)?;
    let facts = |molecule: &hassedb_chemistry::Molecule, NodeId(atom)| {
        let own = molecule.atoms()[atom as usize];
        (own.charge, own.isotope, molecule.radicals(atom))
    };
    let mut shared = graph.load()?;
    for (atom, image) in pairs {
        let facts = (facts(&own, atom), others.as_ref().map(|others| facts(others, image)));
        if facts.0 != (0, 0, 0) && Some(facts.0) != facts.1 {
            for (name, column) in &mut Arc::make_mut(&mut shared).node_properties {
                if ["hydrogens", "charge", "isotope"].contains(&name.as_str()) {
                    column.set(atom.index(), Property::Null);
                }
            }
        }
    }
    Ok(GraphRef::loose(shared, None))
}
