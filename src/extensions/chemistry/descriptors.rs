//! What a molecule is, in numbers and in names: its descriptors, its InChI, its parent and its scaffold.

use std::sync::OnceLock;

use hassedb_chemistry::{Descriptors, Molecule};

use super::fingerprints::FIELDS;
use super::functions::MOLECULE_WANTED;
use super::{molecule, no_molecule, refuse_pattern};
use crate::extend::{Function, Returns};
use crate::{GraphRef, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("formula(graph)", "a molecule's formula, with its charge", |a, _| {
        Ok(read(&a[0])?.formula().into())
    }),
    Function::new("mol_weight(graph)", "a molecule's average mass, in daltons", |a, _| {
        Ok(descriptors(&a[0])?.mol_weight.into())
    }),
    Function::new("exact_mass(graph)", "a molecule's monoisotopic mass, in daltons", |a, _| {
        Ok(descriptors(&a[0])?.exact_mass.into())
    }),
    Function::new("logp(graph)", "Wildman and Crippen's estimate of a molecule's log P", |a, _| {
        Ok(descriptors(&a[0])?.logp.into())
    }),
    Function::new(
        "tpsa(graph)",
        "a molecule's topological polar surface area, in square angstroms",
        |a, _| Ok(descriptors(&a[0])?.tpsa.into()),
    ),
    Function::new("h_donors(graph)", "how many atoms of a molecule donate hydrogen bonds", |a, _| {
        Ok(descriptors(&a[0])?.h_donors.into())
    }),
    Function::new("h_acceptors(graph)", "how many atoms of a molecule accept hydrogen bonds", |a, _| {
        Ok(descriptors(&a[0])?.h_acceptors.into())
    }),
    Function::new("rotatable_bonds(graph)", "how many rotatable bonds a molecule has", |a, _| {
        Ok(descriptors(&a[0])?.rotatable_bonds.into())
    }),
    Function::new("ring_count(graph)", "how many rings a molecule has", |a, _| {
        Ok(descriptors(&a[0])?.ring_count.into())
    }),
    Function::new("aromatic_rings(graph)", "how many aromatic rings a molecule has", |a, _| {
        Ok(descriptors(&a[0])?.aromatic_rings.into())
    }),
    #[cfg(feature = "inchi")]
    Function::new("inchi(graph)", "a molecule's standard InChI, or null if it has none", |a, context| {
        Ok(read(&a[0])?.inchi(context.monitor)?.into())
    }),
    #[cfg(feature = "inchi")]
    Function::new(
        "inchi_key(graph)",
        "a molecule's standard InChIKey, or null if it has none",
        |a, context| Ok(read(&a[0])?.inchi_key(context.monitor)?.into()),
    ),
    Function::new(
        "parent(graph)",
        "a molecule without its salts and solvents, and uncharged",
        |a, context| derive(&a[0], |whole| Ok(Some(whole.parent(context.monitor)?))),
    )
    .returning(Returns::Subgraph),
    Function::new(
        "scaffold(graph)",
        "a molecule's rings and linkers, or null if it has no ring",
        |a, context| derive(&a[0], |whole| Ok(whole.scaffold(context.monitor)?)),
    )
    .returning(Returns::Subgraph),
];

fn graph_of(value: &Value) -> Result<&GraphRef> {
    value.graph().map_err(|_| value.mismatch(MOLECULE_WANTED))
}

fn read(value: &Value) -> Result<Molecule> {
    let graph = graph_of(value)?;
    refuse_pattern(graph)?;
    molecule(graph)
}

/// To read a molecule costs as much as to compute them all, so they are computed together, and cached by block.
fn descriptors(value: &Value) -> Result<Descriptors> {
    let graph = graph_of(value)?;
    let (block, position) = graph.segment().map_or((0, 0), |segment| segment.locate(graph.row()));
    let rows = || graph.segment().map_or(1, |segment| segment.block_rows(block).len());
    let size = |places: &Vec<OnceLock<Descriptors>>| size_of_val(&**places);
    let places = graph.memo(&FIELDS, block, size, || Ok(vec![OnceLock::new(); rows()]))?;
    if let Some(known) = places[position].get() {
        return Ok(*known);
    }
    let descriptors = read(value)?.descriptors().map_err(|cause| no_molecule(graph, cause))?;
    Ok(*places[position].get_or_init(|| descriptors))
}

/// The molecule that is made from another. It has the other's properties, and a `smiles` of its own.
fn derive(value: &Value, make: impl Fn(&Molecule) -> Result<Option<Molecule>>) -> Result<Value> {
    let graph = graph_of(value)?;
    refuse_pattern(graph)?;
    let whole = graph.load()?;
    let molecule = Molecule::from_graph(&whole).map_err(|cause| no_molecule(graph, cause))?;
    let Some(molecule) = make(&molecule)? else { return Ok(Value::Null) };
    let mut part = molecule.to_graph();
    part.properties.clone_from(&whole.properties);
    part.properties.retain(|name, _| name != "extensions" && !name.eq_ignore_ascii_case("smiles"));
    part.properties.insert("smiles".to_owned(), molecule.to_smiles().text.into());
    Ok(GraphRef::from(part).into())
}

/// Text that is equal for molecules whose scaffolds differ at most in stereochemistry, and null for those with none.
#[cfg(feature = "learning")]
pub(crate) fn scaffold_key(graph: &GraphRef, monitor: &crate::Monitor) -> Result<Value> {
    let mut molecule = read(&graph.clone().into())?;
    molecule.drop_stereo();
    Ok(molecule.scaffold(monitor)?.map(|scaffold| scaffold.canonical(monitor)).transpose()?.into())
}
