//! Functions of molecules.

use hassedb_chemistry::{Circular, Molecule, Probe, Query, SMARTS, STEREO};
use hassedb_graph::{Fingerprint, Graph};

use super::fingerprints::with_fingerprint;
use super::{no_molecule, refuse_pattern};
use crate::extend::{Function, Returns};
use crate::{Error, FromValue, GraphRef, Pruning, Result, Value};

/// The default size of a fingerprint.
pub(super) const RADIUS: u32 = 2;
pub(super) const WIDTH: u32 = 2048;
pub(super) const MOLECULE_WANTED: &str = "a molecule, such as smiles('CCO')";

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new("smiles(text, stereo: false)", "the molecule that a SMILES spells", |a, _| {
        read(a[0].text()?, optional(a, 1)?, &MOLECULE).map(Value::from)
    })
    .returning(Returns::Graph)
    .cached(),
    Function::new("smarts(text, stereo: false)", "the pattern that a SMARTS spells", |a, _| {
        read(a[0].text()?, optional(a, 1)?, &PATTERN).map(Value::from)
    })
    .returning(Returns::Graph)
    .cached(),
    Function::new("to_smiles(graph)", "a molecule as SMILES, written from its atoms and bonds", |a, _| {
        let graph = a[0].graph()?;
        refuse_pattern(graph)?;
        let molecule = Molecule::from_graph(&*graph.load()?).map_err(|cause| no_molecule(graph, cause))?;
        Ok(molecule.to_smiles().text.into())
    }),
    Function::new("to_smarts(graph)", "the SMARTS that looks for a molecule's atoms and bonds", |a, _| {
        let text = hassedb_chemistry::to_smarts(&*a[0].graph()?.load()?);
        Ok(text.map_err(|cause| Error::value(format!("the graph has no SMARTS: {cause}")))?.into())
    }),
    Function::new(
        "fingerprint(graph, radius: 2, bits: 2048)",
        "the bits that a circular fingerprint sets",
        |a, context| {
            let (radius, width) = (optional(a, 1)?.unwrap_or(RADIUS), optional(a, 2)?.unwrap_or(WIDTH));
            let circular = Circular::new(radius, width)?;
            let Some(graph) = a[0].get::<Option<GraphRef>>().map_err(|_| a[0].mismatch(MOLECULE_WANTED))?
            else {
                return Ok(Value::Null);
            };
            with_fingerprint(&graph, circular, context.pruning, |bits| {
                Value::Fingerprint(Fingerprint { radius, width, bits: bits.into() }.into())
            })
        },
    )
    .taking_null(),
    Function::new(
        "tanimoto(graph, other, radius?, bits?)",
        "how alike two molecules are, from 0 to 1; by default at the size of a given fingerprint, or radius 2 and 2048 bits",
        |a, context| {
            if a[..2].iter().any(Value::is_null) {
                return Ok(Value::Null);
            }
            let circular = shared_size(a)?;
            let probe = with_bits(&a[0], circular, context.pruning, Probe::new)?;
            with_bits(&a[1], circular, context.pruning, |other| probe.tanimoto(other).into())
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

/// The molecule that a SMILES spells, as `smiles(text)` gives it in a query.
pub fn smiles(text: &str) -> Result<GraphRef> {
    read(text, None, &MOLECULE)
}

/// The pattern that a SMARTS spells, as `smarts(text)` gives it in a query.
pub fn smarts(text: &str) -> Result<GraphRef> {
    read(text, None, &PATTERN)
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

/// The radius and width of the fingerprints that `tanimoto` compares: as given, or as those among its arguments have.
pub(super) fn shared_size(arguments: &[Value]) -> Result<Circular> {
    let (mut radius, mut width) = (optional(arguments, 2)?, optional(arguments, 3)?);
    if arguments[..2].iter().any(|value| matches!(value, Value::List(_))) && radius.zip(width).is_none() {
        return Err(Error::value(
            "a plain list does not say which fingerprint it is; pass the molecule or fingerprint(...), \
             or give `radius:` and `bits:` for a list of bit numbers",
        ));
    }
    for value in &arguments[..2] {
        let Value::Fingerprint(given) = value else { continue };
        let size = (*radius.get_or_insert(given.radius), *width.get_or_insert(given.width));
        if size != (given.radius, given.width) {
            return Err(Error::value(format!(
                "a fingerprint of radius {} and {} bits cannot be compared with one of radius {} and {} bits",
                given.radius, given.width, size.0, size.1
            )));
        }
    }
    Ok(Circular::new(radius.unwrap_or(RADIUS), width.unwrap_or(WIDTH))?)
}

/// Calls `read` with the bits of a molecule, of a fingerprint or of a list.
pub(super) fn with_bits<T>(
    of: &Value,
    circular: Circular,
    pruning: Pruning,
    read: impl FnOnce(&[u16]) -> T,
) -> Result<T> {
    match of {
        Value::Graph(graph) => with_fingerprint(graph, circular, pruning, read),
        Value::Fingerprint(fingerprint) => Ok(read(&fingerprint.bits)),
        Value::List(items) => {
            let width = circular.width();
            let bit =
                |item: &Value| item.as_position().filter(|&bit| bit < width.into()).map(|bit| bit as u16);
            let mut bits = items.iter().map(bit).collect::<Option<Vec<_>>>();
            bits.iter_mut().for_each(|bits| bits.sort_unstable());
            let distinct = bits.filter(|bits| bits.is_sorted_by(|a, b| a < b)).ok_or_else(|| {
                Error::value(format!(
                    "a list must hold the numbers of the bits that are set, each once and below {width}"
                ))
            })?;
            Ok(read(&distinct))
        }
        other => Err(other.mismatch(&format!("{MOLECULE_WANTED}, or a fingerprint"))),
    }
}
