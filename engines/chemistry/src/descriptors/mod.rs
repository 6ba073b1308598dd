//! The numbers by which chemists filter a library, as RDKit defines them.

mod composition;
mod crippen;
mod lipinski;
mod polar_surface;

use crate::error::Result;
use crate::perception::rings::Rings;
use crate::{Atom, Molecule, Order};

/// The descriptors of a molecule. None depends on the order of its atoms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descriptors {
    /// The average mass, in daltons.
    pub mol_weight: f64,
    /// The mass with the commonest isotope of each element, less the electrons that a charge stands for.
    pub exact_mass: f64,
    /// Wildman and Crippen's estimate of the logarithm of the partition between octanol and water.
    pub logp: f64,
    /// Ertl's polar surface area of nitrogen and oxygen, in square ångströms.
    pub tpsa: f64,
    /// The atoms that can give a hydrogen bond.
    pub h_donors: u32,
    /// The atoms that can take one.
    pub h_acceptors: u32,
    /// The single bonds whose turning changes its shape.
    pub rotatable_bonds: u32,
    /// The rings that are no sum of smaller ones.
    pub ring_count: u32,
    /// Those of them whose bonds are all aromatic.
    pub aromatic_rings: u32,
}

impl Molecule {
    /// Fails only if it has too many rings to list.
    pub fn descriptors(&self) -> Result<Descriptors> {
        let rings = Rings::of(self)?;
        let sites = || self.positions().map(|atom| Site::new(self, atom));
        let aromatic = rings.iter().filter(|ring| ring.iter().all(|it| self.order(it) == Order::Aromatic));
        Ok(Descriptors {
            mol_weight: self.mol_weight(),
            exact_mass: self.exact_mass(),
            logp: crippen::logp(sites()),
            tpsa: polar_surface::area(sites()),
            h_donors: sites().filter(|&site| lipinski::is_donor(site)).count() as u32,
            h_acceptors: sites().filter(|&site| lipinski::is_acceptor(site, &rings)).count() as u32,
            rotatable_bonds: lipinski::rotatable_bonds(self, &rings),
            ring_count: rings.iter().len() as u32,
            aromatic_rings: aromatic.count() as u32,
        })
    }
}

/// An atom in its molecule, for the rules that ask about its surroundings.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    molecule: &'a Molecule,
    pub position: u32,
    own: &'a Atom,
}

impl std::ops::Deref for Site<'_> {
    type Target = Atom;

    fn deref(&self) -> &Atom {
        self.own
    }
}

impl<'a> Site<'a> {
    pub fn new(molecule: &'a Molecule, position: u32) -> Self {
        Self { molecule, position, own: molecule.atom(position) }
    }

    /// The atomic number.
    pub fn number(self) -> u8 {
        self.element.number()
    }

    /// Whether it is of one of some elements, and not aromatic.
    pub fn is_aliphatic(self, numbers: &[u8]) -> bool {
        !self.aromatic && numbers.contains(&self.number())
    }

    pub fn degree(self) -> usize {
        self.molecule.arms(self.position).len()
    }

    fn connections(self) -> i32 {
        self.molecule.connections(self.position)
    }

    fn all_hydrogens(self) -> i32 {
        self.molecule.all_hydrogens(self.position)
    }

    fn valence(self) -> i32 {
        self.molecule.valence(self.position)
    }

    fn neighbors_if(self, test: impl Fn(Order, u32) -> bool) -> impl Iterator<Item = Self> {
        let arms = self.molecule.arms(self.position).iter();
        let chosen = arms.filter(move |arm| test(self.molecule.order(arm), arm.bond));
        chosen.map(move |arm| Self::new(self.molecule, arm.atom))
    }

    pub fn neighbors(self) -> impl Iterator<Item = Self> {
        self.neighbors_if(|_, _| true)
    }

    /// The neighbours across bonds of one order.
    pub fn across(self, order: Order) -> impl Iterator<Item = Self> {
        self.neighbors_if(move |own, _| own == order)
    }

    /// The same, for the bonds that are in no ring.
    fn across_chain(self, order: Order, rings: &Rings) -> impl Iterator<Item = Self> {
        self.neighbors_if(move |own, bond| own == order && !rings.cyclic[bond as usize])
    }

    /// The neighbours across single and aromatic bonds.
    pub fn substituents(self) -> impl Iterator<Item = Self> {
        self.neighbors_if(|order, _| matches!(order, Order::Single | Order::Aromatic))
    }

    /// Whether it has a double bond to an aliphatic atom of one of some elements.
    pub fn has_double_to(self, numbers: &[u8]) -> bool {
        self.across(Order::Double).any(|other| other.is_aliphatic(numbers))
    }
}
