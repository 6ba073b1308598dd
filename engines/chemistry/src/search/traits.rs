//! All that a query can ask of one atom.

use crate::perception::rings::Rings;
use crate::{Molecule, Order};

/// The largest size of ring that a type tells from larger ones.
pub(crate) const MAX_RING_SIZE: i16 = 62;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trait {
    Element,
    Aromatic,
    Charge,
    Isotope,
    Hydrogens,
    FoldedHydrogens,
    Degree,
    Connections,
    Valence,
    Rings,
    SmallestRing,
    RingBonds,
    /// 1 for sp, 2 for sp², and so on.
    Hybridization,
    Radicals,
    /// The bonds of each order, as in [`Order::ALL`].
    Singles,
    Doubles,
    Triples,
    Aromatics,
}

impl Trait {
    pub const COUNT: usize = Self::Aromatics as usize + 1;
    pub const BONDS: [Self; 4] = [Self::Singles, Self::Doubles, Self::Triples, Self::Aromatics];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct AtomType {
    pub values: [i16; Trait::COUNT],
    /// A bit for the size of each of its rings.
    pub ring_sizes: u64,
}

impl Molecule {
    pub(crate) fn atom_types(&self, rings: &Rings, types: &mut Vec<AtomType>) {
        types.clear();
        types.extend(self.positions().map(|atom| self.atom_type(atom, rings)));
        for ring in rings.iter() {
            let size = ring.len() as i16;
            for member in ring {
                let AtomType { values, ring_sizes } = &mut types[member.atom as usize];
                let smallest = &mut values[Trait::SmallestRing as usize];
                *smallest = if *smallest == 0 { size } else { size.min(*smallest) };
                values[Trait::Rings as usize] = values[Trait::Rings as usize].saturating_add(1);
                *ring_sizes |= 1 << size.min(MAX_RING_SIZE + 1);
            }
        }
    }

    #[inline]
    fn atom_type(&self, atom: u32, rings: &Rings) -> AtomType {
        let (own, mut bonds, mut ring_bonds) = (self.atom(atom), [0; Order::ALL.len()], 0);
        for arm in self.arms(atom) {
            bonds[self.order(arm) as usize] += 1;
            ring_bonds += i32::from(rings.cyclic[arm.bond as usize]);
        }
        let valence = self.valence(atom);
        let radicals = self.radicals_at(atom, valence);
        let values = [
            own.element.number().into(),
            own.aromatic.into(),
            own.charge.into(),
            own.isotope.into(),
            self.all_hydrogens(atom),
            own.hydrogens.into(),
            self.arms(atom).len() as i32,
            self.connections(atom),
            valence,
            0,
            0,
            ring_bonds,
            self.hybridization(atom, valence, radicals),
            radicals,
            bonds[0],
            bonds[1],
            bonds[2],
            bonds[3],
        ];
        AtomType { values: values.map(|value| value.min(i16::MAX.into()) as i16), ring_sizes: 0 }
    }

    /// One less than the atom's bonds and lone pairs; a lone pair that is conjugated does not count.
    #[inline]
    pub(crate) fn hybridization(&self, atom: u32, valence: i32, radicals: i32) -> i32 {
        let own = self.atom(atom);
        let (outer, charge) = (own.element.outer_electrons(), i32::from(own.charge));
        let radicals = if valence + outer - charge < 8 { radicals } else { 0 };
        let orbitals = match own.element.number() {
            0 => return -1,
            1 | 89.. => self.covalent_connections(atom),
            _ => self.covalent_connections(atom) + (outer - valence - charge - radicals) / 2 + radicals,
        };
        match orbitals {
            4 if self.connections(atom) <= 3 && self.is_conjugated(atom) => 2,
            0..=6 => (orbitals - 1).max(0),
            _ => -1,
        }
    }

    /// Whether one of an atom's bonds is aromatic, or is next to a multiple bond that it can overlap with.
    pub(crate) fn is_conjugated(&self, atom: u32) -> bool {
        let is_multiple = |arm: &&_| self.order(arm).is_multiple() || self.order(arm) == Order::Aromatic;
        let partners = |centre: u32| self.arms(centre).iter().filter(|arm| self.may_conjugate(arm.atom));
        let is_hub = |centre: u32| {
            self.arms(centre).iter().any(|arm| is_multiple(&arm))
                && self.may_conjugate(centre)
                && partners(centre).any(|arm| is_multiple(&arm))
                && partners(centre).count() > 1
        };
        self.atom(atom).aromatic || self.may_conjugate(atom) && self.neighbors(atom).chain([atom]).any(is_hub)
    }

    fn may_conjugate(&self, atom: u32) -> bool {
        let own = self.atom(atom);
        let outer = own.element.outer_electrons();
        (own.element.number() <= 10 || !matches!(outer, 5 | 6) || outer == 6 && self.connections(atom) < 2)
            && (own.charge != 0 || self.valence(atom) <= own.element.valences()[0])
            && self.connections(atom) <= 3
            && self.pi_electrons(atom) > 0
    }
}
