//! Rings of up to six aromatic atoms, whose bonds are aromatic in all but a few molecules.
//!
//! In `c1ccccc1` each bond may be single too, and an index of exact labels can say little about such bonds. So the few
//! molecules in which one is not aromatic are listed, and in all others the bonds are known.

use crate::{Molecule, Order};

const MAX_RING: usize = 6;
/// The search goes through no atom with more bonds, and so takes a bounded time.
const MAX_DEGREE: usize = 4;

/// Whether a bond lies in a ring of up to six atoms that are all `aromatic`; `None` if that is not told.
pub(super) fn is_in_aromatic_ring(
    molecule: &Molecule,
    bond: usize,
    aromatic: &impl Fn(u32) -> bool,
) -> Option<bool> {
    let [start, end] = molecule.bonds[bond].ends;
    // Each walk is its last atom, the bond that led there, and its number of atoms. None turns back.
    let mut walks = arrayvec::ArrayVec::<_, { MAX_RING * MAX_DEGREE }>::new();
    if aromatic(start) && aromatic(end) {
        walks.push((start, bond as u32, 1));
    }
    while let Some((atom, last_bond, length)) = walks.pop() {
        if molecule.arms(atom).len() > MAX_DEGREE {
            return None;
        }
        for arm in molecule.arms(atom).iter().filter(|arm| arm.bond != last_bond && arm.bond != bond as u32) {
            if arm.atom == end {
                return Some(true);
            }
            if length + 1 < MAX_RING && aromatic(arm.atom) {
                walks.push((arm.atom, arm.bond, length + 1));
            }
        }
    }
    Some(false)
}

/// Whether such a ring may have a bond that is not aromatic.
pub(super) fn is_partly_aromatic(molecule: &Molecule) -> bool {
    let aromatic = |atom| molecule.atom(atom).aromatic;
    let mut others = (0..molecule.bonds.len()).filter(|&bond| molecule.bonds[bond].order != Order::Aromatic);
    others.any(|bond| is_in_aromatic_ring(molecule, bond, &aromatic) != Some(false))
}
