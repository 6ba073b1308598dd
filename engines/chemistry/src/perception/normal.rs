//! Rewrites groups that are often drawn with more bonds than their atoms can have.

use crate::molecule::Arm;
use crate::{Bond, Element, Molecule, Order};

/// Nitro groups and N-oxides, azides and diazo groups, ylidene phosphoranes, and the oxyacids of halogens.
pub(super) fn separate_charges(molecule: &mut Molecule) {
    for atom in molecule.positions() {
        let own = molecule.atom(atom);
        if own.charge != 0 || !matches!(own.element.number(), 7 | 15 | 17 | 35 | 53) {
            continue;
        }
        let drawn = &*molecule;
        let (arms, element) = (drawn.arms(atom), |arm: &Arm| drawn.atom(arm.atom).element);
        let find = |wanted: Element, order: Order| {
            let fits = move |arm: &Arm| element(arm) == wanted && drawn.order(arm) == order;
            arms.iter().copied().filter(fits).filter(|arm| drawn.atom(arm.atom).charge == 0)
        };
        let is_ylidene = |arm: &Arm| {
            matches!(element(arm), Element::C | Element::N)
                && molecule.order(arm) == Order::Double
                && molecule.arms(arm.atom).len() >= 2
        };
        let mut oxides = find(Element::O, Order::Double);
        let lowered: Vec<_> = match (own.element, molecule.valence(atom)) {
            (Element::N, 5) => oxides.chain(find(Element::N, Order::Triple)).take(1).collect(),
            (Element::P, 5) if arms.len() == 3 && arms.iter().any(is_ylidene) => {
                oxides.next_back().into_iter().collect()
            }
            (Element::N | Element::P, _) => continue,
            (_, 3 | 5 | 7) if arms.iter().all(|arm| element(arm) == Element::O) => oxides.collect(),
            _ => continue,
        };
        for arm in lowered {
            let order = &mut molecule.bonds[arm.bond as usize].order;
            *order = if *order == Order::Triple { Order::Double } else { Order::Single };
            molecule.atoms[arm.atom as usize].charge = -1;
            molecule.atoms[atom as usize].charge += 1;
        }
    }
}

/// Where a non-metal has too many bonds, one to a metal becomes dative.
pub(super) fn donate_to_metals(molecule: &mut Molecule) {
    if !molecule.atoms.iter().any(|atom| atom.element.is_metal()) {
        return;
    }
    for atom in molecule.positions() {
        let datives = |arm: &&Arm| {
            molecule.arms(arm.atom).iter().filter(|it| molecule.order(it) == Order::Dative).count()
        };
        let to_metal =
            |arm: &&Arm| molecule.order(arm) == Order::Single && molecule.atom(arm.atom).element.is_metal();
        let chosen = molecule.arms(atom).iter().rev().filter(to_metal).min_by_key(datives);
        if let Some(&arm) = chosen.filter(|_| is_overbonded(molecule, atom)) {
            molecule.bonds[arm.bond as usize] = Bond { ends: [atom, arm.atom], order: Order::Dative };
        }
    }
}

fn is_overbonded(molecule: &Molecule, atom: u32) -> bool {
    let (own, valence) = (molecule.atom(atom), molecule.valence(atom));
    let most = own.element.isoelectronic(own.charge).valences().last().copied().unwrap_or(0);
    !own.element.is_metal()
        && !matches!(own.element.number(), 1 | 2 | 9 | 10)
        && most > 0
        && (valence > most || valence == most && own.aromatic && molecule.connections(atom) == 4)
}
