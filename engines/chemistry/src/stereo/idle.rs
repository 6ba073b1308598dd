//! Finds the stereo marks that make no difference: inverting them gives the same molecule.

use std::collections::BTreeMap;

use hassedb_graph::Monitor;

use super::{Group, Shape, permuted};
use crate::Molecule;
use crate::error::Result;
use crate::perception::rings::{Rings, systems};

/// The ends of a double bond, or a centre given twice.
type Place = [u32; 2];

/// Bridged rings up to this size leave their bridgeheads no choice, and so do three rings of the next size.
const BRIDGED_RING: usize = 8;
const FUSED_RING: usize = 5;

impl Molecule {
    /// Drops the marks that make no difference, as on an isopropyl group or an adamantane.
    pub fn drop_idle_stereo(&mut self, monitor: &Monitor) -> Result<()> {
        if self.centres.is_empty() && self.planes.is_empty() {
            return Ok(());
        }
        let rings = Rings::of(self)?;
        self.drop_impossible_stereo(&rings);
        self.drop_idle_polyhedra(monitor)?;
        let (idle, mut doubtful) = self.marks_with_twins();
        idle.into_iter().for_each(|place| self.change_stereo(place, false));
        if doubtful.is_empty() {
            return Ok(());
        }

        // Whether a mark matters can depend on those that were dropped before it.
        let ranks = self.ranks(monitor)?;
        doubtful.sort_by_key(|place| place.map(|atom| ranks[atom as usize]).into_iter().min());
        let mut certificate = self.certificate(monitor)?;
        for places in self.cages(&doubtful, &rings).iter().map(Vec::as_slice).chain(doubtful.chunks(1)) {
            let mut other = self.clone();
            places.iter().for_each(|&place| other.change_stereo(place, true));
            if other.certificate(monitor)? == certificate {
                places.iter().for_each(|&place| self.change_stereo(place, false));
                certificate = self.certificate(monitor)?;
            }
        }
        Ok(())
    }

    /// Drops each square, bipyramid or octahedron whose ligands have only one arrangement, as in PF₆⁻.
    fn drop_idle_polyhedra(&mut self, monitor: &Monitor) -> Result<()> {
        for position in (0..self.centres.len()).rev() {
            let centre = self.centres[position];
            if centre.shape == Shape::Tetrahedron {
                continue;
            }

            let (certificate, mut other, mut is_idle) = (self.certificate(monitor)?, self.clone(), true);
            for mark in centre.shape.marks() {
                other.centres[position].ligands = permuted(&centre.ligands, mark);
                is_idle = is_idle && other.certificate(monitor)? == certificate;
            }
            if is_idle {
                self.centres.remove(position);
            }
        }
        Ok(())
    }

    /// Makes absolute each group whose two forms are one molecule, as in a meso compound.
    pub(crate) fn drop_idle_groups(&mut self, monitor: &Monitor) -> Result<()> {
        for group in self.stereo_groups().into_keys().filter(|group| group.is_relative()) {
            let mut forms = [self.clone(), self.clone()];
            forms[1].mirror(group);
            forms
                .iter_mut()
                .for_each(|form| form.rename_groups(|it| if it == group { Group::Unsaid } else { it }));
            if forms[0].certificate(monitor)? == forms[1].certificate(monitor)? {
                std::mem::swap(self, &mut forms[0]);
            }
        }
        Ok(())
    }

    /// The marks with two ligands that are alike, as both end there, and those with two that may be.
    fn marks_with_twins(&self) -> (Vec<Place>, Vec<Place>) {
        let classes = self.classes();
        let twins = |atom: u32, other: u32| {
            let mut ligands: Vec<_> = self.neighbors(atom).filter(|&it| it != other).collect();
            ligands.sort_by_key(|&ligand| classes[ligand as usize]);
            let pairs =
                ligands.windows(2).filter(|pair| classes[pair[0] as usize] == classes[pair[1] as usize]);
            pairs.map(|pair| self.arms(pair[0]).len() == 1).max()
        };
        let tetrahedra = self.centres.iter().filter(|centre| centre.shape == Shape::Tetrahedron);
        let (mut alike, mut doubtful) = (Vec::new(), Vec::new());
        for [a, b] in tetrahedra.map(|centre| [centre.atom; 2]).chain(self.planes.iter().map(|it| it.ends)) {
            match twins(a, b).max(if a == b { None } else { twins(b, a) }) {
                Some(true) => alike.push([a, b]),
                Some(false) => doubtful.push([a, b]),
                None => {}
            }
        }
        (alike, doubtful)
    }

    /// The bridgeheads among some places, by ring system. Those of one cage can only invert together.
    fn cages(&self, places: &[Place], rings: &Rings) -> Vec<Vec<Place>> {
        let tops: BTreeMap<_, _> = systems(self).into_iter().map(|(top, arm)| (arm.bond, top)).collect();
        let mut cages = indexmap::IndexMap::<_, Vec<_>, foldhash::fast::RandomState>::default();
        for &[atom, _] in places.iter().filter(|&&[a, b]| a == b && self.is_bridgehead(a, rings)) {
            let top = self.arms(atom).iter().find_map(|arm| tops.get(&arm.bond));
            cages.entry(top).or_default().push([atom; 2]);
        }
        cages.into_values().filter(|cage| cage.len() > 1).collect()
    }

    fn is_bridgehead(&self, atom: u32, rings: &Rings) -> bool {
        let holds = |ring: &[crate::molecule::Arm], bond: u32| ring.iter().any(|it| it.bond == bond);
        let around: Vec<_> = rings
            .iter()
            .filter(|ring| ring.len() <= BRIDGED_RING && ring.iter().any(|it| it.atom == atom))
            .collect();
        let is_bridged = |one: &[_], other: &[crate::molecule::Arm]| {
            other.iter().filter(|member| holds(one, member.bond)).count() >= 2
                && self.arms(atom).iter().any(|arm| holds(one, arm.bond) != holds(other, arm.bond))
        };
        around.iter().filter(|ring| ring.len() <= FUSED_RING).count() >= 3
            || around.iter().any(|one| around.iter().any(|other| is_bridged(one, other)))
    }

    /// Inverts, or else drops, a mark.
    fn change_stereo(&mut self, place: Place, invert: bool) {
        self.centres.retain(|centre| invert || [centre.atom; 2] != place);
        self.planes.retain(|plane| invert || plane.ends != place);
        self.centres.iter_mut().filter(|it| [it.atom; 2] == place).for_each(|it| *it = it.inverted());
        self.planes.iter_mut().filter(|plane| plane.ends == place).for_each(|plane| plane.cis ^= true);
    }
}
