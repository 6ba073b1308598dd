//! Functions of molecules.

use hassedb_chemistry::{Circular, Molecule, Query, SMARTS, STEREO};
use hassedb_graph::Graph;

use super::Function;
use crate::{Error, FromValue, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("smiles(text, stereo?)", "the molecule that a SMILES spells", |a, _| {
        read(a, "smiles", |text| Molecule::from_smiles(text).map(|molecule| molecule.to_graph()))
    })
    .remembered(),
    Function::new("smarts(text, stereo?)", "the pattern that a SMARTS spells", |a, _| {
        read(a, SMARTS, |text| Query::from_smarts(text).map(|query| query.to_graph()))
    })
    .remembered(),
    Function::new("to_smiles(graph)", "a molecule as SMILES, written from its atoms and bonds", |a, _| {
        Ok(a[0].graph()?.molecule()?.to_smiles().text.into())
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

/// The graph for some text, which it keeps as a property that is named after the notation.
fn read(
    arguments: &[Value],
    notation: &str,
    parse: fn(&str) -> Result<Graph, hassedb_chemistry::Error>,
) -> Result<Value> {
    let text = arguments[0].text()?.trim();
    let mut graph = parse(text).map_err(|cause| {
        let start: String = text.chars().take(60).collect();
        let more = if start.len() < text.len() { "..." } else { "" };
        Error::value(format!("'{start}{more}' is not valid {}: {cause}", notation.to_uppercase()))
    })?;
    graph.properties.insert(notation.to_owned(), text.into());
    if optional(arguments, 1)? == Some(true) {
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
