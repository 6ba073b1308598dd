//! A drawn query as SMARTS. Its rings are aromatic where a molecule's would be.

use super::{Drawing, Line};
use crate::error::Result;
use crate::notation::writer::Symbols;
use crate::perception::rings::systems;
use crate::stereo::{HYDROGEN, VACANT};
use crate::{Element, Molecule, Order};

/// A query feature of an atom. Counts are as in a molfile: -1 is none, and -2 is as drawn.
#[derive(Clone, Debug)]
pub(crate) enum Demand {
    /// A SMARTS expression that takes the place of the element.
    Elements(String),
    Substituents(i32),
    RingBonds(i32),
    /// None, or at least so many, beyond those that are drawn.
    Hydrogens(i32),
    Unsaturated,
    /// A SMARTS that starts at the atom.
    Surroundings(String),
}

/// More valence than connections.
const UNSATURATED: &str = "X1v{2-},X2v{3-},X3v{4-},X4v{5-},X5v{6-},X6v{7-}";

impl Demand {
    /// One of some elements, or none of them.
    pub fn list(elements: impl IntoIterator<Item = Element>, is_negated: bool) -> Self {
        let (sign, separator) = if is_negated { ("!", ";") } else { ("", ",") };
        let each: Vec<_> = elements.into_iter().map(|it| format!("{sign}#{}", it.number())).collect();
        Self::Elements(each.join(separator))
    }
}

/// What a generic atom stands for: any, hetero, halogen or metal, and with an `H` after it also hydrogen.
pub(crate) fn generic_atom(symbol: &str) -> Option<Demand> {
    let (kind, or_hydrogen) = symbol.strip_suffix('H').map_or((symbol, false), |kind| (kind, true));
    let choices = match kind {
        "A" => "!#1".to_owned(),
        "Q" => "!#6&!#1".to_owned(),
        "X" => "#9,#17,#35,#53,#85".to_owned(),
        "M" => {
            let others = Element::all().filter(|it| !it.is_metal()).map(|it| format!("!#{}", it.number()));
            others.collect::<Vec<_>>().join("&")
        }
        _ => return None,
    };
    Some(Demand::Elements(if or_hydrogen { format!("#1,{choices}") } else { choices }))
}

/// A letter with a count, where `most` stands for that many or more.
fn counted(letter: char, count: i32, as_drawn: usize, most: i32) -> String {
    match count {
        -2 => format!("{letter}{as_drawn}"),
        _ if count >= most => format!("{letter}{{{most}-}}"),
        _ => format!("{letter}{}", count.max(0)),
    }
}

impl Drawing {
    /// The pattern that it shows. Placeholders match any atom, and drawn hydrogens count.
    pub fn to_smarts(&self) -> Result<String> {
        let drawn = self.as_drawn()?;
        // A query need not be a valid molecule: its aromatic bonds may be in no ring.
        let mut shape = drawn.clone().perceive(&drawn.positions().collect::<Vec<_>>()).unwrap_or(drawn);
        for centre in &mut shape.centres {
            centre.ligands = centre.ligands.map(|ligand| if ligand == HYDROGEN { VACANT } else { ligand });
        }
        let mut ring_bonds = vec![0; shape.atoms.len()];
        for (_, arm) in systems(&shape) {
            shape.bonds[arm.bond as usize].ends.iter().for_each(|&end| ring_bonds[end as usize] += 1);
        }
        let atoms =
            shape.positions().map(|atom| self.atom_test(&shape, atom, ring_bonds[atom as usize])).collect();

        let mut lines = self.lines.clone();
        lines.sort_unstable_by_key(|line| line.bond.sorted_ends());
        let bonds = lines.iter().zip(&shape.bonds).map(|(line, bond)| bond_test(line, bond.order)).collect();
        shape.atoms.iter_mut().for_each(|atom| atom.hydrogens = 0);
        Ok(shape.spelled(Some(&Symbols { atoms, bonds })).text)
    }

    fn atom_test(&self, shape: &Molecule, atom: u32, ring_bonds: usize) -> String {
        let (own, mut parts) = (shape.atom(atom), Vec::new());
        let is_protium = |&it: &u32| (shape.atom(it).element, shape.atom(it).isotope) == (Element::H, 0);
        let hydrogens = shape.neighbors(atom).filter(is_protium).count();
        let mut element = match own.element {
            Element::PLACEHOLDER => "*".to_owned(),
            element => format!("#{}", element.number()),
        };
        for demand in self.demands.get(&atom).into_iter().flatten() {
            match demand {
                Demand::Elements(test) => element.clone_from(test),
                &Demand::Substituents(count) => {
                    parts.push(counted('D', count, shape.arms(atom).len() - hydrogens, 6));
                }
                &Demand::RingBonds(count) => parts.push(counted('x', count, ring_bonds, 4)),
                Demand::Hydrogens(..=0) => parts.push(format!("h{hydrogens}")),
                &Demand::Hydrogens(count) => parts.push(format!("h{{{}-}}", count as usize + hydrogens)),
                Demand::Unsaturated => parts.push(UNSATURATED.to_owned()),
                Demand::Surroundings(smarts) => parts.push(format!("$({smarts})")),
            }
        }
        if own.charge != 0 {
            parts.push(format!("{:+}", own.charge));
        }
        // On a placeholder, the isotope is the number of an R-group.
        if own.isotope != 0 && element != "*" {
            parts.push(own.isotope.to_string());
        }
        if self.atoms[atom as usize].unfilled.is_some_and(|radicals| radicals > 0) {
            parts.push(format!("v{}", shape.valence(atom)));
        }
        parts.insert(0, element);
        parts.join(";")
    }
}

/// `None` where the bond's own symbol says it all.
fn bond_test(line: &Line, order: Order) -> Option<String> {
    let place = line.in_ring.map(|in_ring| if in_ring { ";@" } else { ";!@" });
    let is_plain = line.orders.is_none() && place.is_none();
    (!is_plain).then(|| format!("{}{}", line.orders.unwrap_or(order.symbol()), place.unwrap_or_default()))
}
