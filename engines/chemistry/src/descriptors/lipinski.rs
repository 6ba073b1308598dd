//! Donors and acceptors of hydrogen bonds, and rotatable bonds.

use super::Site;
use crate::Molecule;
use crate::Order::{Aromatic, Double, Single, Triple};
use crate::element::numbers::*;
use crate::perception::rings::Rings;

pub(super) fn is_donor(site: Site<'_>) -> bool {
    match (site.number(), site.aromatic) {
        (N, false) => site.all_hydrogens() > 0 && matches!((site.valence(), site.charge), (3, _) | (4, 1)),
        (N, true) | (O | S, false) => site.charge == 0 && site.all_hydrogens() == 1,
        _ => false,
    }
}

/// The hydroxyl of an acid, and the nitrogen of an amide or a pyrrole, are no acceptors.
pub(super) fn is_acceptor(site: Site<'_>, rings: &Rings) -> bool {
    const WITHDRAWING: [u8; 4] = [N, O, P, S];

    let is_acyl = |other: Site<'_>| other.across_chain(Double, rings).any(|it| it.is_aliphatic(&WITHDRAWING));
    match (site.number(), site.aromatic) {
        (O | S, false) if site.charge == -1 => true,
        (O | S, false) if site.valence() == 2 => match site.all_hydrogens() {
            0 => true,
            1 => site.across(Single).any(|other| other.number() != H && !other.has_double_to(&WITHDRAWING)),
            _ => false,
        },
        (O | S, true) => site.charge == 0,
        (N, false) => site.valence() == 3 && !site.across(Single).any(is_acyl),
        (N, true) => site.charge == 0 && site.all_hydrogens() == 0 && site.connections() == 2,
        _ => false,
    }
}

/// By RDKit's strict definition, which leaves out a bond between two atoms that are both held by resonance.
pub(super) fn rotatable_bonds(molecule: &Molecule, rings: &Rings) -> u32 {
    let bonds = molecule.bonds.iter().zip(&rings.cyclic);
    let chains = bonds.filter(|&(bond, &is_cyclic)| !is_cyclic && matches!(bond.order, Single | Aromatic));
    let ends = chains.map(|(bond, _)| bond.ends.map(|end| Site::new(molecule, end)));
    let is_rotatable = |&[a, b]: &[Site<'_>; 2]| {
        changes_shape(a) && changes_shape(b) && !(is_held(a, rings) && is_held(b, rings))
    };
    ends.filter(is_rotatable).count() as u32
}

/// Whether turning an atom shows, as it does not at the end of a chain, in a triple bond, or in CF₃ and its like.
fn changes_shape(site: Site<'_>) -> bool {
    let is_methyl = |site: Site<'_>| site.is_aliphatic(&[C]) && site.all_hydrogens() == 3;
    let has_three = |test: &dyn Fn(Site<'_>) -> bool| site.substituents().filter(|&it| test(it)).count() > 2;
    let is_symmetric = || {
        site.is_aliphatic(&[C])
            && site.degree() > 3
            && (has_three(&is_methyl)
                || [F, CL, BR].iter().any(|&it| has_three(&|other| other.number() == it)))
    };
    site.degree() > 1 && site.across(Triple).next().is_none() && !is_methyl(site) && !is_symmetric()
}

/// Whether an atom is an end of the single bond of an amide, an ester, an amidine or the like, outside a ring.
fn is_held(site: Site<'_>, rings: &Rings) -> bool {
    let is_acyl = |it: Site<'_>| it.is_aliphatic(&[C]) && it.degree() == 3 && it.has_double_to(&[N, O, S]);
    let has_lone_pair =
        |it: Site<'_>| it.number() == N || it.is_aliphatic(&[O]) || it.is_aliphatic(&[S]) && it.degree() > 1;
    is_acyl(site) && site.across_chain(Single, rings).any(has_lone_pair)
        || has_lone_pair(site) && site.across_chain(Single, rings).any(is_acyl)
}
