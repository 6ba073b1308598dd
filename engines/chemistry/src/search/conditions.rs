//! What a query asks of several atoms at once: that they keep the arrangement of a stereo mark, or
//! lie in the components that its groups say.

use hassedb_graph::NodeId;

use super::Query;
use crate::Molecule;
use crate::stereo::{Centre, HYDROGEN, Plane};

enum Condition<'a> {
    Centre(&'a Centre),
    Plane(&'a Plane),
    /// Whether two atoms are in one component.
    Connected([u32; 2], bool),
}

impl Condition<'_> {
    /// The atoms whose images decide it.
    fn atoms(&self) -> Vec<u32> {
        match self {
            Self::Centre(it) => [it.atom].into_iter().chain(it.ligands).filter(|&it| it < HYDROGEN).collect(),
            Self::Plane(it) => [it.ends, it.references].concat(),
            Self::Connected(pair, _) => pair.to_vec(),
        }
    }

    fn holds(&self, host: &Molecule, image: impl Fn(u32) -> u32) -> bool {
        match self {
            Self::Connected(pair, wanted) => {
                let components = host.components();
                let [first, second] = pair.map(|atom| components[image(atom) as usize]);
                (first == second) == *wanted
            }
            Self::Centre(centre) => {
                let wanted = centre.renumbered(image);
                let agrees = |turn: [u32; 6]| {
                    turn.iter().zip(wanted.ligands).all(|(&had, want)| want >= HYDROGEN || had == want)
                };
                let mut centres = host.centres.iter();
                centres.any(|it| (it.atom, it.shape) == (wanted.atom, wanted.shape) && it.turns().any(agrees))
            }
            Self::Plane(plane) => {
                let wanted = plane.renumbered(image);
                host.planes
                    .iter()
                    .any(|it| it.ends == wanted.ends && it.is_cis(wanted.references) == wanted.cis)
            }
        }
    }
}

impl Query {
    fn conditions(&self) -> impl Iterator<Item = Condition<'_>> {
        let centres = self.shape.centres.iter().filter(|centre| self.shape.arms(centre.atom).len() >= 3);
        let marks = centres.map(Condition::Centre).chain(self.shape.planes.iter().map(Condition::Plane));
        let groups = self.components.iter().enumerate().flat_map(|(position, atoms)| {
            // An atom that is bonded to an earlier one is in the component of that.
            let starts =
                atoms[1..].iter().filter(|&&atom| self.shape.neighbors(atom).all(|other| other > atom));
            let together = starts.map(|&atom| Condition::Connected([atoms[0], atom], true));
            let earlier = self.components[..position].iter();
            together.chain(earlier.map(|others| Condition::Connected([others[0], atoms[0]], false)))
        });
        marks.take_while(|_| self.matches_stereo).chain(groups)
    }

    /// False if a host has too few components for its groups.
    pub(super) fn has_room_in(&self, host: &Molecule) -> bool {
        self.components.len() < 2
            || host.components().into_iter().max() >= Some(self.components.len() as u32 - 1)
    }

    /// Whether it asks more than a matcher can tell, and so needs a [`Verifier`](super::Verifier).
    pub fn is_conditioned(&self) -> bool {
        self.conditions().next().is_some()
    }

    /// The atoms of every condition, some of them repeated.
    pub(super) fn conditioned_atoms(&self) -> Vec<u32> {
        self.conditions().flat_map(|condition| condition.atoms()).collect()
    }

    /// The atoms of the first condition that a mapping fails.
    pub(crate) fn violation(&self, host: &Molecule, images: &[NodeId]) -> Option<Vec<u32>> {
        let mut failed = self.conditions().filter(|it| !it.holds(host, |atom| images[atom as usize].0));
        failed.next().map(|condition| condition.atoms())
    }
}
