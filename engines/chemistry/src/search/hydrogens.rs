//! The hydrogen atoms of a SMARTS. A molecule's are folded into their neighbours, so these become counts.

use super::{AtomTest, BondTest, Query, Trait};
use crate::error::{Result, invalid};
use crate::stereo::HYDROGEN;
use crate::{Element, Order};

/// Each atom that may or may not be a hydrogen doubles the ways to match.
const MAX_OPTIONAL: usize = 8;

impl AtomTest {
    /// Whether it lists hydrogen among other choices, as `[#1,#6]` does.
    fn lists_hydrogen(&self) -> bool {
        match self {
            Self::Any(choices) => choices.iter().any(|choice| choice.required(Trait::Element) == Some(1)),
            Self::All(parts) => parts.iter().any(Self::lists_hydrogen),
            _ => false,
        }
    }

    /// Whether an ordinary hydrogen passes.
    fn accepts_hydrogen(&self) -> bool {
        use Trait::{Connections, Degree, Element, Valence};
        match self {
            Self::Has(what, range) => {
                range.contains(&matches!(what, Element | Degree | Connections | Valence).into())
            }
            Self::InRingOf(_) | Self::Rooted(_) => false,
            Self::Not(part) => !part.accepts_hydrogen(),
            Self::All(parts) => parts.iter().all(Self::accepts_hydrogen),
            Self::Any(parts) => parts.iter().any(Self::accepts_hydrogen),
        }
    }
}

impl Query {
    /// Replaces hydrogen atoms by the demand that their neighbours have at least so many. An atom that may be a
    /// hydrogen goes too, and its neighbour must then start a match of the whole in one of its readings.
    /// `keeps_root` is for a query that is asked about its first atom.
    pub(crate) fn with_hydrogens_merged(self, keeps_root: bool) -> Result<Self> {
        let certain: Vec<_> = self.shape.positions().filter(|&atom| self.is_merged(atom)).collect();
        let optional: Vec<_> =
            (keeps_root.into()..self.atoms.len() as u32).filter(|&atom| self.is_optional(atom)).collect();
        let Some(anchor) = optional.first().map(|&atom| self.shape.arms(atom)[0].atom) else {
            return Ok(if certain.is_empty() { self } else { self.without(&certain, &[], None) });
        };
        if optional.len() > MAX_OPTIONAL {
            return Err(invalid(format!("more than {MAX_OPTIONAL} of its atoms may or may not be hydrogen")));
        }
        let reading = |choice: usize| {
            let (mut query, mut hydrogens) = (self.clone(), certain.clone());
            for (bit, &atom) in optional.iter().enumerate() {
                if choice >> bit & 1 == 1 {
                    hydrogens.push(atom);
                } else {
                    query.require(atom, AtomTest::Not(AtomTest::element(Element::H).into()));
                }
            }
            let mut query = query.without(&hydrogens, &[], Some(anchor));
            (query.shape.centres, query.shape.planes, query.components) = Default::default();
            AtomTest::Rooted(query.into())
        };
        let readings = AtomTest::Any((0..1 << optional.len()).map(reading).collect());
        let mut core = self;
        core.require(anchor, readings);
        Ok(core.without(&certain, &optional, None))
    }

    fn require(&mut self, atom: u32, test: AtomTest) {
        let own = &mut self.atoms[atom as usize];
        *own = AtomTest::both(std::mem::replace(own, AtomTest::ANY), test);
    }

    fn is_hydrogen(&self, atom: u32) -> bool {
        let test = &self.atoms[atom as usize];
        test.required(Trait::Element) == Some(1)
            && (matches!(test, AtomTest::Has(..)) || self.shape.arms(atom).len() <= 1)
    }

    fn is_merged(&self, atom: u32) -> bool {
        self.is_hydrogen(atom)
            && self.atoms[atom as usize].required(Trait::Isotope).is_none()
            && !self.shape.neighbors(atom).all(|other| self.is_hydrogen(other))
    }

    fn is_optional(&self, atom: u32) -> bool {
        let may_be_folded = |atom: u32| {
            let (test, &[arm]) = (&self.atoms[atom as usize], self.shape.arms(atom)) else { return None };
            let is_single = self.bonds[arm.bond as usize].0 >> BondTest::code(Order::Single, false) & 1 == 1;
            (test.lists_hydrogen() && test.accepts_hydrogen() && is_single).then_some(arm.atom)
        };
        !self.is_hydrogen(atom)
            && may_be_folded(atom).is_some_and(|other| {
                !self.is_hydrogen(other) && (other < atom || may_be_folded(other).is_none())
            })
    }

    /// The query without some hydrogens, which their neighbours count, and some other atoms. A root comes first.
    fn without(&self, hydrogens: &[u32], others: &[u32], root: Option<u32>) -> Self {
        let mut numbers = vec![0; self.atoms.len()];
        hydrogens.iter().chain(others).for_each(|&atom| numbers[atom as usize] = HYDROGEN);
        let mut counts = vec![0; self.atoms.len()];
        hydrogens.iter().flat_map(|&atom| self.shape.neighbors(atom)).for_each(|it| counts[it as usize] += 1);

        let mut atoms = Vec::new();
        for atom in root.into_iter().chain(self.shape.positions().filter(|&atom| Some(atom) != root)) {
            if numbers[atom as usize] != HYDROGEN {
                let count = counts[atom as usize];
                let demand = (count > 0).then_some(AtomTest::Has(Trait::Hydrogens, count..=i16::MAX));
                numbers[atom as usize] = atoms.len() as u32;
                atoms.push(demand.into_iter().fold(self.atoms[atom as usize].clone(), AtomTest::both));
            }
        }
        let number = |atom: u32| numbers[atom as usize];
        let bonds =
            self.shape.bonds.iter().map(|bond| bond.ends.map(number)).zip(self.written_bonds.iter().copied());
        let mut rest = Self::new(atoms, bonds.filter(|(ends, _)| !ends.contains(&HYDROGEN)).collect());
        rest.shape.take_stereo(&self.shape, number);
        let members =
            |atoms: &Vec<u32>| atoms.iter().map(|&atom| number(atom)).filter(|&it| it != HYDROGEN).collect();
        rest.components = self.components.iter().map(members).collect();
        rest.components.retain(|atoms| !atoms.is_empty());
        rest
    }
}
