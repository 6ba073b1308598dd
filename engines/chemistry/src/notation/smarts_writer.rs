//! Writes a molecule, or any graph that is labelled like one, as the SMARTS that looks for it.

use hassedb_graph::{Graph, Kind, NodeId};

use super::writer::Symbols;
use crate::error::{Result, invalid};
use crate::molecule::repeated_pair;
use crate::{Atom, Bond, Element, MAX_ATOMS, Molecule, Order};

/// A SMARTS for a graph's elements and bonds, and for a molecule's charges, isotopes and radicals too. A node or edge with
/// no label matches any. A pattern gives its own text.
pub fn to_smarts(graph: &Graph) -> Result<String> {
    if let Kind::Pattern(text) = &graph.kind {
        return Ok(text.to_string());
    }
    let view = graph.view();
    let ends = || view.edges().map(|edge| [edge.source.0, edge.target.0]);
    if view.is_directed() || view.node_count() > MAX_ATOMS || repeated_pair(ends()).is_some() {
        return Err(invalid(format!(
            "a SMARTS has no direction, loop or parallel edge, and at most {MAX_ATOMS} atoms"
        )));
    }
    let molecule = if graph.kind == Kind::Molecule { Molecule::from_graph(graph).ok() } else { None };
    let atom = |node: NodeId| {
        let Some(symbol) = graph.node_label(node) else { return Ok("*".to_owned()) };
        let element = Element::of(symbol.as_bytes());
        let element =
            element.ok_or_else(|| invalid(format!("node {node} is not labelled with an element")))?;
        let oddities = molecule.as_ref().map(|molecule| molecule.odd_symbols(node.0));
        Ok(format!("#{}{}", element.number(), oddities.unwrap_or_default()))
    };
    let atoms = view.nodes().map(atom).collect::<Result<Vec<_>>>()?;

    let mut bonds = Vec::with_capacity(view.edge_count());
    for (position, (edge, ends)) in view.edges().zip(ends()).enumerate() {
        let unknown =
            || invalid(format!("edge {position} is not labelled single, double, triple or aromatic"));
        // The symbol of a bond of order zero matches any.
        let order = graph.edge_label(edge).map_or(Some(Order::Zero), Order::of).ok_or_else(unknown)?;
        bonds.push(Bond { ends, order });
    }
    let symbols = Symbols { bonds: vec![None; bonds.len()], atoms };
    Ok(Molecule::new(vec![Atom::default(); symbols.atoms.len()], bonds).spelled(Some(&symbols)).text)
}

impl Molecule {
    /// The tests for what sets an atom apart from the plain one of its element.
    fn odd_symbols(&self, atom: u32) -> String {
        let (own, mut text) = (self.atom(atom), String::new());
        if own.charge != 0 {
            text += &format!(";{:+}", own.charge);
        }
        if own.isotope != 0 {
            text += &format!(";{}", own.isotope);
        }
        if self.radicals(atom) != 0 && !own.element.is_metal() {
            text += &format!(";v{}", self.valence(atom));
        }
        text
    }
}
