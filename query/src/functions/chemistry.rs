//! Functions of molecules.

use hassedb_chemistry::{Circular, Molecule, Query, SMARTS, STEREO};
use hassedb_graph::Graph;

use super::Function;
use crate::{Error, FromValue, GraphRef, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("smiles(text, stereo?)", "the molecule that a SMILES spells", |a, _| {
        read(a[0].text()?, optional(a, 1)?, &MOLECULE).map(Value::from)
    })
    .remembered(),
    Function::new("smarts(text, stereo?)", "the pattern that a SMARTS spells", |a, _| {
        read(a[0].text()?, optional(a, 1)?, &PATTERN).map(Value::from)
    })
    .remembered(),
    Function::new("to_smiles(graph)", "a molecule as SMILES, written from its atoms and bonds", |a, _| {
        let graph = a[0].graph()?;
        let molecule = Molecule::from_graph(&*graph.load()?).map_err(|cause| graph.no_molecule(&cause))?;
        Ok(molecule.to_smiles().text.into())
    }),
    Function::new(
        "fingerprint(graph, radius?, bits?)",
        "the bits that a circular fingerprint sets",
        |a, _| {
            with_bits(&a[0], circular(&a[1..])?, |bits| Ok(bits.iter().map(|&bit| u32::from(bit)).collect()))
        },
    )
    .taking_null(),
    Function::new(
        "tanimoto(graph, other, radius?, bits?)",
        "how alike two molecules are, from 0 to 1",
        |a, _| {
            let circular = circular(&a[2..])?;
            with_bits(&a[0], circular, |one| {
                with_bits(&a[1], circular, |other| Ok(hassedb_chemistry::tanimoto(one, other).into()))
            })
        },
    )
    .taking_null(),
];

fn optional<T: FromValue>(arguments: &[Value], position: usize) -> Result<Option<T>> {
    arguments.get(position).map_or(Ok(None), Value::get)
}

/// A notation's name, and its reader.
type Notation = (&'static str, fn(&str) -> Result<Graph, hassedb_chemistry::Error>);

const MOLECULE: Notation = ("smiles", |text| Ok(Molecule::from_smiles(text)?.to_graph()));
const PATTERN: Notation = (SMARTS, Query::graph_of_smarts);

impl GraphRef {
    /// The molecule that a SMILES spells, as `smiles(text)` gives it.
    pub fn from_smiles(text: &str) -> Result<Self> {
        read(text, None, &MOLECULE)
    }

    /// The pattern that a SMARTS spells, as `smarts(text)` gives it.
    pub fn from_smarts(text: &str) -> Result<Self> {
        read(text, None, &PATTERN)
    }
}

/// The graph for some text, which it keeps as a property that is named after the notation.
fn read(text: &str, stereo: Option<bool>, &(notation, parse): &Notation) -> Result<GraphRef> {
    let text = text.trim();
    let mut graph = parse(text).map_err(|cause| {
        let start: String = text.chars().take(60).collect();
        let more = if start.len() < text.len() { "..." } else { "" };
        Error::value(format!("'{start}{more}' is not valid {}: {cause}", notation.to_uppercase()))
    })?;
    graph.properties.insert(notation.to_owned(), text.into());
    if stereo == Some(true) {
        graph.properties.insert(STEREO.to_owned(), true.into());
    }
    Ok(graph.into())
}

fn circular(arguments: &[Value]) -> Result<Circular> {
    Ok(Circular::new(optional(arguments, 0)?.unwrap_or(2), optional(arguments, 1)?.unwrap_or(2048))?)
}

/// Calls `read` with the bits of a molecule's fingerprint, or with those of a list.
fn with_bits(of: &Value, circular: Circular, read: impl FnOnce(&[u16]) -> Result<Value>) -> Result<Value> {
    match of {
        Value::Null => Ok(Value::Null),
        Value::Graph(graph) => graph.with_fingerprint(circular, read)?,
        Value::List(items) => {
            let bit = |item: &Value| {
                item.as_position()
                    .and_then(|bit| bit.try_into().ok())
                    .ok_or_else(|| item.mismatch("a bit from 0 to 65535"))
            };
            let mut bits = items.iter().map(bit).collect::<Result<Vec<u16>>>()?;
            bits.sort_unstable();
            bits.dedup();
            read(&bits)
        }
        other => Err(other.mismatch("a molecule, such as smiles('CCO'), or a fingerprint")),
    }
}
