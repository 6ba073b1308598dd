//! Stereochemistry: how ligands stand around an atom, and on which side of a double bond.

mod axis;
pub(crate) mod geometry;
mod group;
mod idle;
mod shape;

pub(crate) use self::group::Group;
pub(crate) use self::shape::{Mark, Shape, permuted};
use crate::perception::rings::Rings;
use crate::{Element, Molecule, Order};

/// Ligands that are not atoms: a folded hydrogen, and a lone pair or an empty corner.
pub(crate) const HYDROGEN: u32 = u32::MAX - 1;
pub(crate) const VACANT: u32 = u32::MAX;

/// A smaller ring leaves a double bond no choice.
const FLEXIBLE_RING: usize = 8;

/// An atom whose ligands have a known arrangement.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Centre {
    pub atom: u32,
    pub shape: Shape,
    /// By corner.
    pub ligands: [u32; 6],
    pub group: Group,
}

/// The ligands in some order, filled up with vacancies; `None` if they are too many.
fn padded(shape: Shape, ligands: impl IntoIterator<Item = u32>) -> Option<[u32; 6]> {
    let mut all = [VACANT; 6];
    for (corner, ligand) in ligands.into_iter().enumerate() {
        *all[..shape.corners()].get_mut(corner)? = ligand;
    }
    Some(all)
}

impl Centre {
    /// What a mark says of ligands in a given order.
    pub fn new(atom: u32, mark: Mark, ligands: impl IntoIterator<Item = u32>) -> Option<Self> {
        let ligands = permuted(&padded(mark.shape, ligands)?, &mark.shape.marks()[mark.number]);
        Some(Self { atom, shape: mark.shape, ligands, group: Group::Unsaid })
    }

    /// The first mark that says the same of its ligands in a given order.
    pub fn mark(&self, ligands: impl IntoIterator<Item = u32>) -> Option<Mark> {
        let ligands = padded(self.shape, ligands)?;
        let fits = |mark| self.turns().any(|turned| turned == permuted(&ligands, mark));
        Some(Mark { shape: self.shape, number: self.shape.marks().iter().position(fits)? })
    }

    /// Its ligands, seen from every side.
    pub fn turns(&self) -> impl Iterator<Item = [u32; 6]> {
        self.shape.rotations().iter().map(|rotation| permuted(&self.ligands, rotation))
    }

    pub fn renumbered(&self, number: impl Fn(u32) -> u32) -> Self {
        let ligands = self.ligands.map(|ligand| if ligand < HYDROGEN { number(ligand) } else { ligand });
        Self { atom: number(self.atom), ligands, ..*self }
    }

    /// A tetrahedron's mirror image.
    pub fn inverted(mut self) -> Self {
        self.ligands.swap(0, 1);
        self
    }
}

/// A double bond whose geometry is known, or the [axis] of an atropisomer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Plane {
    pub ends: [u32; 2],
    /// A substituent of each end.
    pub references: [u32; 2],
    /// Whether those lie on the same side.
    pub cis: bool,
    /// Only an axis has one.
    pub group: Group,
}

impl Plane {
    /// Whether two substituents, one of each end, lie on the same side.
    pub fn is_cis(&self, [first, second]: [u32; 2]) -> bool {
        self.cis ^ (first != self.references[0]) ^ (second != self.references[1])
    }

    /// The same geometry, told from the lower end by the first substituents that pass a test.
    pub fn among(&self, molecule: &Molecule, test: impl Fn(u32) -> bool) -> Option<Self> {
        let [first, second] = molecule.substituents(self.ends).map(|mut all| all.find(|&atom| test(atom)));
        let references = [first?, second?];
        Some(Self { references, cis: self.is_cis(references), ..*self }.sorted())
    }

    pub fn renumbered(&self, number: impl Fn(u32) -> u32) -> Self {
        Self { ends: self.ends.map(&number), references: self.references.map(&number), ..*self }.sorted()
    }

    fn sorted(mut self) -> Self {
        if self.ends[0] > self.ends[1] {
            self.ends.reverse();
            self.references.reverse();
        }
        self
    }
}

impl Molecule {
    /// The other neighbours of each end of a bond.
    pub(crate) fn substituents(&self, [a, b]: [u32; 2]) -> [impl Iterator<Item = u32> + Clone; 2] {
        [(a, b), (b, a)].map(|(end, other)| self.neighbors(end).filter(move |&atom| atom != other))
    }

    /// An atom's neighbours in ascending order, then its hydrogens. Stored marks refer to this order.
    pub(crate) fn ligands(&self, atom: u32) -> impl Iterator<Item = u32> {
        self.neighbors(atom).chain(std::iter::repeat_n(HYDROGEN, self.atom(atom).hydrogens.into()))
    }

    /// Takes over the marks of a molecule whose atoms have new numbers, or have become [`HYDROGEN`].
    pub(crate) fn take_stereo(&mut self, from: &Self, number: impl Fn(u32) -> u32) {
        self.take_stereo_after_cuts(from, number, |_, _| false);
    }

    /// The same, where a hydrogen also stands at each end of the bonds that are cut.
    pub(crate) fn take_stereo_after_cuts(
        &mut self,
        from: &Self,
        number: impl Fn(u32) -> u32,
        is_cut: impl Fn(u32, u32) -> bool,
    ) {
        let planes =
            from.planes.iter().filter(|plane| !is_cut(plane.ends[0], plane.ends[1])).filter_map(|plane| {
                plane.among(from, |atom| {
                    number(atom) != HYDROGEN && !plane.ends.iter().any(|&end| is_cut(end, atom))
                })
            });
        self.planes =
            planes.map(|plane| plane.renumbered(&number)).filter(|plane| plane.ends[1] != HYDROGEN).collect();
        let centres = from.centres.iter().map(|centre| {
            centre.renumbered(|atom| if is_cut(centre.atom, atom) { HYDROGEN } else { number(atom) })
        });
        self.centres = centres.filter(|centre| centre.atom != HYDROGEN).collect();
    }

    /// Drops the marks of atoms and bonds that can have no configuration, whatever their ligands.
    pub(crate) fn drop_impossible_stereo(&mut self, rings: &Rings) {
        let (mut centres, mut planes) = (std::mem::take(&mut self.centres), std::mem::take(&mut self.planes));
        for centre in &mut centres {
            // A hydrogen that was implied takes the corner that was left vacant.
            let mut implied = self.atom(centre.atom).hydrogens as usize;
            implied = implied.saturating_sub(centre.ligands.iter().filter(|&&it| it == HYDROGEN).count());
            centre.ligands.iter_mut().filter(|it| **it == VACANT).take(implied).for_each(|it| *it = HYDROGEN);
        }
        centres.retain(|centre| {
            centre.mark(self.ligands(centre.atom)).is_some()
                && (centre.shape != Shape::Tetrahedron || self.may_be_tetrahedral(centre.atom, rings))
        });
        planes.retain(|plane| self.may_be_planar(plane.ends, rings) || self.may_be_axis(plane.ends, rings));
        (self.centres, self.planes) = (centres, planes);
    }

    fn protiums(&self, atom: u32) -> usize {
        let is_protium =
            |&other: &u32| (self.atom(other).element, self.atom(other).isotope) == (Element::H, 0);
        self.neighbors(atom).filter(is_protium).count() + usize::from(self.atom(atom).hydrogens)
    }

    /// A lone pair holds its corner on heavier atoms, and on a nitrogen that rings keep from inverting.
    fn may_be_tetrahedral(&self, atom: u32, rings: &Rings) -> bool {
        let (own, arms) = (self.atom(atom), self.arms(atom));
        let is_held = || {
            let around: Vec<_> = rings.iter().filter(|ring| ring.iter().any(|it| it.atom == atom)).collect();
            let is_shared = |ring: &&[_], other: &&[crate::molecule::Arm]| {
                let shared = |member: &&crate::molecule::Arm| other.iter().any(|it| it.bond == member.bond);
                !std::ptr::eq(*ring, *other) && ring.iter().filter(shared).count() >= 2
            };
            around.iter().any(|ring| ring.len() == 3)
                || arms.iter().all(|arm| rings.cyclic[arm.bond as usize])
                    && around.iter().all(|ring| around.iter().any(|other| is_shared(ring, other)))
        };
        self.protiums(atom) <= 1
            && match (self.connections(atom), own.element.number()) {
                (4, _) | (3, 15 | 33) => !own.aromatic,
                (3, 16 | 34) => {
                    arms.len() == 3 && matches!((self.valence(atom), own.charge), (4, 0) | (3, 1))
                }
                (3, 7) => {
                    arms.len() == 3 && self.valence(atom) == 3 && !self.is_conjugated(atom) && is_held()
                }
                _ => false,
            }
    }

    fn may_be_planar(&self, [a, b]: [u32; 2], rings: &Rings) -> bool {
        let Some(arm) = self.arm_to(a, b).filter(|arm| self.order(arm) == Order::Double) else {
            return false;
        };

        let is_trigonal = |end: u32| {
            let multiples = self.arms(end).iter().filter(|arm| self.order(arm).is_multiple()).count();
            self.connections(end) <= 3
                && self.protiums(end) <= 1
                && (multiples == 1 || self.arms(end).len() == 3)
        };
        is_trigonal(a) && is_trigonal(b) && !rings.holds_in(arm.bond, FLEXIBLE_RING)
    }
}
