//! Coordinates in the plane, as chemists draw molecules.

use crate::error::{Result, invalid};
use crate::{Element, Molecule, Order, split_extensions};

impl Molecule {
    /// The position of each atom; empty if there are none.
    pub fn coordinates(&self) -> &[[f64; 3]] {
        &self.coordinates
    }

    /// The same molecule with coordinates in the plane: its own if it has such, and else new ones.
    pub fn flattened(&self) -> Result<Self> {
        let mut flat = self.clone();
        if self.atoms.is_empty() || !self.coordinates.is_empty() && !self.is_spatial() {
            return Ok(flat);
        }
        // The layout would fold plain hydrogens away.
        flat.atoms.iter_mut().filter(|atom| atom.element == Element::H).for_each(|atom| atom.isotope = 2);
        // It reads only valid molecules in plain SMILES, so it gets the skeleton of any other.
        let is_fragment = self.is_fragment();
        for bond in &mut flat.bonds {
            bond.order = match bond.order {
                Order::Aromatic if is_fragment => Order::Single,
                Order::Zero => Order::Dative,
                order => order,
            };
        }
        flat.atoms.iter_mut().for_each(|atom| atom.aromatic &= !is_fragment);
        let spelling = flat.to_smiles();
        let points =
            lay_out(split_extensions(&spelling.text).0).filter(|points| points.len() == self.atoms.len());
        let points = points.ok_or_else(|| invalid("its atoms cannot be placed in the plane"))?;
        flat.atoms.clone_from(&self.atoms);
        flat.bonds.clone_from(&self.bonds);
        flat.coordinates = vec![[0.0; 3]; points.len()];
        spelling
            .atoms
            .into_iter()
            .zip(points)
            .for_each(|(atom, [x, y])| flat.coordinates[atom as usize] = [x, y, 0.0]);
        Ok(flat)
    }
}

#[cfg(feature = "depiction")]
fn lay_out(smiles: &str) -> Option<Vec<[f64; 2]>> {
    /// The layout takes time cubic in the atoms.
    const LONGEST: usize = 4_000;

    let molecule = chematic_smiles::parse(smiles).ok().filter(|_| smiles.len() <= LONGEST)?;
    chematic_smiles::rdkit_2d_coords(&molecule)
        .ok()
        .filter(|points| points.iter().flatten().all(|it| it.is_finite()))
}

#[cfg(not(feature = "depiction"))]
fn lay_out(_: &str) -> Option<Vec<[f64; 2]>> {
    None
}
