//! Atoms, bonds and their arrangement in space.

use crate::Element;
use crate::stereo::{Centre, Plane};

/// The most atoms of one molecule or pattern.
pub const MAX_ATOMS: usize = 20_000;

/// An atom, with the hydrogens that are folded into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Atom {
    /// Its element.
    pub element: Element,
    /// Its formal charge.
    pub charge: i8,
    /// The hydrogens on it that are not atoms of their own.
    pub hydrogens: u8,
    /// Its mass number, or 0 for the natural mixture.
    pub isotope: i16,
    /// Whether it is in an aromatic ring.
    pub aromatic: bool,
    /// Its number in a reaction, or 0.
    pub(crate) map: u32,
    /// Until perception: the valences that are kept free of hydrogens, if the rest are to be filled.
    pub(crate) unfilled: Option<u8>,
}

/// The kind of a bond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the names are the labels")]
pub enum Order {
    Single,
    Double,
    Triple,
    Aromatic,
    Quadruple,
    /// Both electrons come from the first end.
    Dative,
    /// It adds to the valence of neither end.
    Zero,
}

impl Order {
    pub(crate) const ALL: [Self; 7] =
        [Self::Single, Self::Double, Self::Triple, Self::Aromatic, Self::Quadruple, Self::Dative, Self::Zero];

    /// The label of its edges.
    pub fn label(self) -> &'static str {
        ["single", "double", "triple", "aromatic", "quadruple", "dative", "zero"][self as usize]
    }

    /// Its symbol in a SMILES, from the first end.
    pub(crate) fn symbol(self) -> &'static str {
        ["-", "=", "#", ":", "$", "->", "~"][self as usize]
    }

    #[inline]
    pub(crate) fn of(label: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|order| order.label() == label)
    }

    pub(crate) fn is_multiple(self) -> bool {
        matches!(self, Self::Double | Self::Triple | Self::Quadruple)
    }
}

/// A bond between two different atoms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bond {
    /// The positions of its atoms.
    pub ends: [u32; 2],
    /// Its kind.
    pub order: Order,
}

impl Bond {
    #[inline]
    pub(crate) fn sorted_ends(&self) -> [u32; 2] {
        let [a, b] = self.ends;
        [a.min(b), a.max(b)]
    }

    /// Twice what it adds to the valence of one of its ends.
    #[inline]
    pub(crate) fn half_valence(&self, end: u32) -> i32 {
        match self.order {
            Order::Dative if end == self.ends[0] => 0,
            order => [2, 4, 6, 3, 8, 2, 0][order as usize],
        }
    }
}

/// A bond as one of its ends sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Arm {
    pub atom: u32,
    pub bond: u32,
}

/// A molecule. Its atoms and bonds are numbered as the nodes and edges of its graph are.
#[derive(Clone, Debug, Default)]
pub struct Molecule {
    pub(crate) atoms: Vec<Atom>,
    pub(crate) bonds: Vec<Bond>,
    pub(crate) centres: Vec<Centre>,
    pub(crate) planes: Vec<Plane>,
    /// Of every atom, or of none.
    pub(crate) coordinates: Vec<[f64; 3]>,
    starts: Vec<u32>,
    arms: Vec<Arm>,
}

impl Molecule {
    /// Sorts the bonds, which must join distinct pairs of the atoms, and lists them at their ends.
    pub(crate) fn new(atoms: Vec<Atom>, mut bonds: Vec<Bond>) -> Self {
        bonds.sort_unstable_by_key(|bond| {
            let [low, high] = bond.sorted_ends();
            u64::from(low) << 32 | u64::from(high)
        });
        let mut starts = vec![0; atoms.len() + 1];
        bonds.iter().flat_map(|bond| bond.ends).for_each(|end| starts[end as usize] += 1);
        (1..starts.len()).for_each(|atom| starts[atom] += starts[atom - 1]);
        let mut arms = vec![Arm::default(); 2 * bonds.len()];
        for (bond, &Bond { ends: [a, b], .. }) in bonds.iter().enumerate().rev() {
            for (near, atom) in [(a, b), (b, a)] {
                starts[near as usize] -= 1;
                arms[starts[near as usize] as usize] = Arm { atom, bond: bond as u32 };
            }
        }
        Self { atoms, bonds, starts, arms, ..Self::default() }
    }

    /// The same molecule with other numbers for its atoms, and no coordinates.
    pub(crate) fn renumbered(&self, number: impl Fn(u32) -> u32) -> Self {
        let mut atoms = self.atoms.clone();
        self.positions().for_each(|atom| atoms[number(atom) as usize] = *self.atom(atom));
        let bonds = self.bonds.iter().map(|bond| Bond { ends: bond.ends.map(&number), ..*bond });
        let mut other = Self::new(atoms, bonds.collect());
        other.take_stereo(self, number);
        other
    }

    /// The atoms.
    pub fn atoms(&self) -> &[Atom] {
        &self.atoms
    }

    /// The bonds.
    pub fn bonds(&self) -> &[Bond] {
        &self.bonds
    }

    pub(crate) fn positions(&self) -> std::ops::Range<u32> {
        0..self.atoms.len() as u32
    }

    #[inline]
    pub(crate) fn atom(&self, atom: u32) -> &Atom {
        &self.atoms[atom as usize]
    }

    /// The bonds at an atom, by ascending neighbour.
    #[inline]
    pub(crate) fn arms(&self, atom: u32) -> &[Arm] {
        &self.arms[self.starts[atom as usize] as usize..self.starts[atom as usize + 1] as usize]
    }

    #[inline]
    pub(crate) fn order(&self, arm: &Arm) -> Order {
        self.bonds[arm.bond as usize].order
    }

    /// The atoms that are bonded to one.
    pub fn neighbors(&self, atom: u32) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.arms(atom).iter().map(|arm| arm.atom)
    }

    pub(crate) fn arm_to(&self, atom: u32, other: u32) -> Option<&Arm> {
        self.arms(atom).iter().find(|arm| arm.atom == other)
    }

    /// The neighbours and the hydrogens of an atom.
    #[inline]
    pub(crate) fn connections(&self, atom: u32) -> i32 {
        self.arms(atom).len() as i32 + i32::from(self.atom(atom).hydrogens)
    }

    /// The hydrogens on an atom, folded or not.
    #[inline]
    pub(crate) fn all_hydrogens(&self, atom: u32) -> i32 {
        let apart = self.neighbors(atom).filter(|&other| self.atom(other).element == Element::H).count();
        apart as i32 + i32::from(self.atom(atom).hydrogens)
    }

    /// By atom, the number of its connected component.
    pub(crate) fn components(&self) -> Vec<u32> {
        let mut sets = petgraph::unionfind::UnionFind::new(self.atoms.len());
        self.bonds.iter().for_each(|bond| _ = sets.union(bond.ends[0], bond.ends[1]));
        let mut roots = indexmap::IndexSet::<u32, foldhash::fast::RandomState>::default();
        sets.into_labeling().into_iter().map(|root| roots.insert_full(root).0 as u32).collect()
    }

    /// An atom as a message names it.
    pub(crate) fn describe(&self, atom: u32) -> String {
        format!("atom {} ({})", atom + 1, self.atom(atom).element.symbol())
    }
}

/// A pair of atoms that two of the bonds join, or an atom that is bonded to itself.
pub(crate) fn repeated_pair(ends: impl Iterator<Item = [u32; 2]>) -> Option<[u32; 2]> {
    let mut pairs: Vec<_> = ends.map(|[a, b]| u64::from(a.min(b)) << 32 | u64::from(a.max(b))).collect();
    pairs.sort_unstable();
    let repeated = pairs.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| &pair[0]);
    let pair = repeated.or_else(|| pairs.iter().find(|&&pair| pair >> 32 == pair & 0xffff_ffff))?;
    Some([(pair >> 32) as u32, *pair as u32])
}
