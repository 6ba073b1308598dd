//! Folds hydrogen atoms into their neighbours.

use crate::stereo::{HYDROGEN, Shape};
use crate::{Bond, Element, Molecule, Order};

/// A hydrogen stays an atom if folding it would lose something: its isotope, a hydride's charge, a bridge.
fn is_ordinary(molecule: &Molecule, atom: u32) -> bool {
    let (own, &[arm]) = (molecule.atom(atom), molecule.arms(atom)) else { return false };
    own.element == Element::H
        && own.isotope == 0
        && own.charge != -1
        && molecule.order(&arm) != Order::Zero
        && molecule.atom(arm.atom).element > Element::H
        && !molecule.centres.iter().any(|it| it.atom == arm.atom && it.shape != Shape::Tetrahedron)
}

pub(crate) fn fold(mut molecule: Molecule, pinned: &[u32]) -> Molecule {
    if molecule.atoms.iter().all(|atom| atom.element != Element::H) {
        return molecule;
    }
    let (mut atoms, mut numbers) = (Vec::new(), Vec::new());
    for atom in molecule.positions() {
        let folded = is_ordinary(&molecule, atom) && !pinned.contains(&atom);
        numbers.push(if folded { HYDROGEN } else { atoms.len() as u32 });
        atoms.extend((!folded).then(|| *molecule.atom(atom)));
    }
    let renumber = |atom: u32| numbers[atom as usize];

    let mut bonds = Vec::new();
    for bond in &molecule.bonds {
        match bond.ends.map(renumber) {
            [HYDROGEN, heavy] | [heavy, HYDROGEN] => {
                atoms[heavy as usize].hydrogens = atoms[heavy as usize].hydrogens.saturating_add(1);
            }
            ends => bonds.push(Bond { ends, ..*bond }),
        }
    }
    let mut result = Molecule::new(atoms, bonds);
    result.take_stereo(&molecule, renumber);
    let mut kept = numbers.iter().map(|&number| number != HYDROGEN);
    molecule.coordinates.retain(|_| kept.next() == Some(true));
    result.coordinates = molecule.coordinates;
    result
}
