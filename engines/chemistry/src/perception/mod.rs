//! From atoms and bonds as they were written to one molecule, whatever the spelling.
//!
//! The model is that of RDKit's default sanitisation: hydrogens are folded into their atoms, a few
//! hypervalent groups become charge-separated, valences are checked and filled, aromatic rings are given
//! alternating bonds, and aromaticity is then perceived afresh.

mod aromaticity;
pub(crate) mod hydrogens;
pub(crate) mod kekule;
mod normal;
pub(crate) mod rings;
pub(crate) mod valence;

use self::rings::Rings;
use crate::error::Result;
use crate::{Molecule, Order};

impl Molecule {
    /// `pinned` hydrogens stay atoms, as they tell the geometry of a double bond.
    pub(crate) fn perceive(mut self, pinned: &[u32]) -> Result<Self> {
        self.mark_aromatic_atoms();
        self = hydrogens::fold(self, pinned);
        normal::separate_charges(&mut self);
        normal::donate_to_metals(&mut self);
        for atom in self.positions() {
            self.fill_valence(atom)?;
        }
        let rings = Rings::of(&self)?;
        kekule::alternate(&mut self, &rings)?;
        aromaticity::mark(&mut self, &rings);
        self.drop_impossible_stereo(&rings);
        self.atoms.iter_mut().for_each(|atom| atom.unfilled = None);
        Ok(self)
    }

    pub(crate) fn mark_aromatic_atoms(&mut self) {
        for bond in self.bonds.iter().filter(|bond| bond.order == Order::Aromatic) {
            bond.ends.iter().for_each(|&end| self.atoms[end as usize].aromatic = true);
        }
    }

    /// The same molecule, with its aromaticity perceived afresh.
    pub(crate) fn rearomatized(mut self) -> Result<Self> {
        let rings = Rings::of(&self)?;
        kekule::alternate(&mut self, &rings)?;
        aromaticity::mark(&mut self, &rings);
        Ok(self)
    }
}
