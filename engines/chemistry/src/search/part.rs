//! What is left of a query without some of its bonds and atoms.

use hassedb_graph::{EdgeId, NodeId};

use super::Query;
use crate::stereo::HYDROGEN;

impl Query {
    /// The query of some atoms and some bonds among them, both in order. Each keeps its test as it was written. A
    /// stereo mark counts only if all the bonds that it speaks of are kept.
    pub fn part(&self, atoms: &[NodeId], bonds: &[EdgeId]) -> Self {
        let number = |atom: u32| atoms.binary_search(&NodeId(atom)).map_or(HYDROGEN, |place| place as u32);
        let bond =
            |id: &EdgeId| (self.shape.bonds[id.index()].ends.map(number), self.written_bonds[id.index()]);
        let tests = atoms.iter().map(|atom| self.atoms[atom.index()].clone());
        let mut part = Self::new(tests.collect(), bonds.iter().map(bond).collect());

        let is_kept = |atom, other| {
            self.shape.arm_to(atom, other).is_some_and(|arm| bonds.binary_search(&EdgeId(arm.bond)).is_ok())
        };
        let is_whole = |atom: u32| {
            number(atom) != HYDROGEN && self.shape.neighbors(atom).all(|other| is_kept(atom, other))
        };
        let centres = self.shape.centres.iter().filter(|centre| is_whole(centre.atom));
        part.shape.centres = centres.map(|centre| centre.renumbered(number)).collect();
        let planes = self.shape.planes.iter().filter(|plane| plane.ends.into_iter().all(is_whole));
        part.shape.planes = planes.map(|plane| plane.renumbered(number)).collect();
        part.matches_stereo = self.matches_stereo;

        let members = |group: &Vec<u32>| {
            group.iter().map(|&atom| number(atom)).filter(|&atom| atom != HYDROGEN).collect()
        };
        part.components = self.components.iter().map(members).collect();
        part.components.retain(|group| !group.is_empty());
        part
    }
}
