//! Hückel's rule, for rings and for the outlines of up to six fused rings.

use std::collections::BTreeSet;

use super::rings::Rings;
use crate::molecule::Arm;
use crate::{Element, Molecule, Order};

/// Larger rings are judged only on their own.
const MAX_FUSED_SIZE: usize = 24;
const MAX_FUSED_RINGS: usize = 6;
/// With more rings than this that could be aromatic, only pairs are fused.
const MANY_RINGS: usize = 300;
/// In a ring this large, an ether or a thioether is only a link.
const MACROCYCLE: usize = 9;

/// What an atom gives to a ring.
#[derive(Clone, Copy, PartialEq)]
enum Donation {
    /// It cannot be in an aromatic ring.
    Barred,
    Electrons(u8),
    /// A placeholder gives one electron or two.
    OneOrTwo,
}

/// Marks the aromatic bonds and atoms of a molecule that has none yet.
pub(super) fn mark(molecule: &mut Molecule, rings: &Rings) {
    let smallest = rings.smallest(molecule.atoms.len());
    let donations: Vec<_> =
        molecule.positions().map(|atom| donation(molecule, rings, atom, smallest[atom as usize])).collect();
    let may_be_aromatic = |ring: &&[Arm]| {
        ring.iter().all(|member| donations[member.atom as usize] != Donation::Barred)
            && ring.iter().any(|member| molecule.atom(member.atom).element != Element::PLACEHOLDER)
    };
    let candidates: Vec<_> = rings.iter().filter(may_be_aromatic).collect();

    let mut aromatic = vec![false; molecule.bonds.len()];
    for ring in candidates.iter().filter(|ring| obeys_huckel(ring.iter().map(|it| it.atom), &donations)) {
        ring.iter().for_each(|member| aromatic[member.bond as usize] = true);
    }
    mark_fused(&candidates, &donations, &mut aromatic);

    for (bond, _) in molecule.bonds.iter_mut().zip(aromatic).filter(|(_, aromatic)| *aromatic) {
        if matches!(bond.order, Order::Single | Order::Double) {
            bond.order = Order::Aromatic;
            bond.ends.iter().for_each(|&end| molecule.atoms[end as usize].aromatic = true);
        }
    }
}

fn obeys_huckel(atoms: impl Iterator<Item = u32>, donations: &[Donation]) -> bool {
    let (mut least, mut placeholders) = (0, 0);
    for atom in atoms {
        match donations[atom as usize] {
            Donation::Electrons(electrons) => least += usize::from(electrons),
            _ => (least, placeholders) = (least + 1, placeholders + 1),
        }
    }
    let most = least + placeholders;
    placeholders <= 1 && (most == 2 || most >= 6 && (least % 4 == 2 || most % 4 == 2))
}

/// Tries ever larger groups of rings, each joined to another by one bond, around each unfinished ring.
fn mark_fused(rings: &[&[Arm]], donations: &[Donation], aromatic: &mut [bool]) {
    let is_unfinished = |ring: &[Arm], aromatic: &[bool]| ring.iter().any(|it| !aromatic[it.bond as usize]);
    if rings.len() < 2 || !rings.iter().any(|ring| is_unfinished(ring, aromatic)) {
        return;
    }
    let neighbors = fused_neighbors(rings);
    let mut groups: BTreeSet<_> = (0..rings.len()).map(|ring| vec![ring]).collect();
    for _ in 1..if rings.len() > MANY_RINGS { 2 } else { MAX_FUSED_RINGS } {
        // A group marks only bonds of its own rings, so one of them must have a bond left to mark.
        groups.retain(|group| group.len() > 1 || is_unfinished(rings[group[0]], aromatic));
        let mut larger = BTreeSet::new();
        for group in &groups {
            for added in group.iter().flat_map(|&ring| &neighbors[ring]) {
                if let Err(position) = group.binary_search(added) {
                    larger.insert([&group[..position], &[*added], &group[position..]].concat());
                }
            }
        }
        groups = larger;
        for group in &groups {
            let occurring = |part: fn(&Arm) -> u32, most: usize| {
                let mut all: Vec<_> = group.iter().flat_map(|&ring| rings[ring]).map(part).collect();
                all.sort_unstable();
                all.chunk_by(u32::eq).filter(|run| run.len() <= most).map(|run| run[0]).collect::<Vec<_>>()
            };
            if obeys_huckel(occurring(|member| member.atom, 2).into_iter(), donations) {
                occurring(|member| member.bond, 1)
                    .into_iter()
                    .for_each(|bond| aromatic[bond as usize] = true);
            }
        }
    }
}

/// For each ring, those that share exactly one bond with it.
fn fused_neighbors(rings: &[&[Arm]]) -> Vec<Vec<usize>> {
    let small = rings.iter().enumerate().filter(|(_, ring)| ring.len() <= MAX_FUSED_SIZE);
    let mut holders: Vec<_> =
        small.flat_map(|(ring, members)| members.iter().map(move |it| (it.bond, ring))).collect();
    holders.sort_unstable();
    let mut neighbors = vec![Vec::new(); rings.len()];
    for sharing in holders.chunk_by(|a, b| a.0 == b.0) {
        for &(_, ring) in sharing {
            neighbors[ring].extend(sharing.iter().map(|it| it.1).filter(|&other| other != ring));
        }
    }
    for others in &mut neighbors {
        others.sort_unstable();
        *others = others.chunk_by(usize::eq).filter(|run| run.len() == 1).map(|run| run[0]).collect();
    }
    neighbors
}

fn donation(molecule: &Molecule, rings: &Rings, atom: u32, smallest_ring: usize) -> Donation {
    if smallest_ring == 0 || molecule.arms(atom).len() > 3 && molecule.covalent_connections(atom) > 3 {
        return Donation::Barred;
    }
    let own = molecule.atom(atom);
    let mut multiple = molecule.arms(atom).iter().filter(|arm| molecule.order(arm).is_multiple());
    let (bond, is_cumulated) = (multiple.next(), multiple.next().is_some());
    let outside =
        bond.filter(|arm| !rings.cyclic[arm.bond as usize]).map(|arm| molecule.atom(arm.atom).element);
    let is_inside = bond.is_some() && outside.is_none();
    match (own.element, own.charge) {
        _ if is_cumulated => return Donation::Barred,
        (Element::PLACEHOLDER, _) => {
            return if is_inside { Donation::Electrons(1) } else { Donation::OneOrTwo };
        }
        (Element::C, 0) if is_inside && molecule.connections(atom) == 3 => return Donation::Electrons(1),
        (Element::O | Element::S, 0) if smallest_ring >= MACROCYCLE && molecule.arms(atom).len() == 2 => {
            return Donation::Barred;
        }
        _ if !may_be_aromatic(molecule, atom) => return Donation::Barred,
        _ => {}
    }
    let pull = |element: Element| (element.outer_electrons(), std::cmp::Reverse(element));
    let stolen = i32::from(outside.is_some_and(|other| pull(other) > pull(own.element)));
    match molecule.pi_electrons(atom) {
        0 if bond.is_some() => Donation::Electrons(is_inside.into()),
        1 if bond.is_some() => Donation::Electrons(1 - stolen as u8),
        1 if own.charge == 1 => Donation::Electrons(0),
        ..=1 => Donation::Barred,
        electrons => Donation::Electrons(2 - (electrons - stolen) as u8 % 2),
    }
}

fn may_be_aromatic(molecule: &Molecule, atom: u32) -> bool {
    let own = molecule.atom(atom);
    matches!(own.element.number(), 0..=18 | 34 | 52)
        && molecule.valence(atom) <= own.element.isoelectronic(own.charge).valences()[0]
        && ((own.element, own.charge) == (Element::C, 0) || molecule.radicals(atom) == 0)
}
