//! One SMILES for each molecule, stereochemistry included.
//!
//! The order of the atoms is the canonical order of a coloured graph. A centre whose ligands are told apart
//! by their surroundings is just a colour. Any other becomes one node for each of its rotations, joined to
//! the ligands by corner, so that only the symmetries that keep its arrangement keep the graph.

use std::fmt::Write;

use hassedb_containment::canonical_order;
use hassedb_graph::Monitor;

use crate::error::Result;
use crate::perception::rings::Rings;
use crate::stereo::{HYDROGEN, Shape};
use crate::{Bond, Molecule, Order};

/// The colours of links that are not bonds start here.
const CORNER: u8 = 16;
const OWNER: u8 = 32;

impl Molecule {
    /// A SMILES that is equal exactly for the same molecule. Where SMILES cannot tell which double bonds have
    /// a known geometry, a list of them follows.
    pub fn canonical(&self, monitor: &Monitor) -> Result<String> {
        let mut molecule = self.clone();
        molecule.atoms.iter_mut().for_each(|atom| atom.map = 0);
        molecule.drop_idle_stereo(monitor)?;
        molecule.certificate(monitor)
    }

    /// Drops the marks that make no difference, as on an isopropyl group.
    pub fn drop_idle_stereo(&mut self, monitor: &Monitor) -> Result<()> {
        if self.centres.is_empty() && self.planes.is_empty() {
            return Ok(());
        }
        self.drop_impossible_stereo(&Rings::of(self)?);
        let classes = self.classes();
        // Two ligands that may be alike, and whether they surely are, as both end there.
        let twins = |atom: u32, other: u32| {
            let mut ligands: Vec<_> = self.neighbors(atom).filter(|&it| it != other).collect();
            ligands.sort_by_key(|&ligand| classes[ligand as usize]);
            let pairs =
                ligands.windows(2).filter(|pair| classes[pair[0] as usize] == classes[pair[1] as usize]);
            pairs.map(|pair| self.arms(pair[0]).len() == 1).max()
        };
        let tetrahedra = self.centres.iter().filter(|centre| centre.shape == Shape::Tetrahedron);
        let centres = tetrahedra.map(|centre| ([centre.atom; 2], twins(centre.atom, centre.atom)));
        let planes = self
            .planes
            .iter()
            .map(|it| (it.ends, twins(it.ends[0], it.ends[1]).max(twins(it.ends[1], it.ends[0]))));
        let mut doubtful: Vec<_> =
            centres.chain(planes).filter_map(|(place, twins)| Some((place, twins?))).collect();
        doubtful
            .extract_if(.., |(_, is_idle)| *is_idle)
            .for_each(|(place, _)| self.change_stereo(place, false));
        if doubtful.is_empty() {
            return Ok(());
        }

        // Whether a mark matters can depend on those that were dropped before it.
        let ranks = self.ranks(monitor)?;
        doubtful.sort_by_key(|(place, _)| place.map(|atom| ranks[atom as usize]).into_iter().min());
        let mut certificate = self.certificate(monitor)?;
        for (place, _) in doubtful {
            let mut other = self.clone();
            other.change_stereo(place, true);
            if other.certificate(monitor)? == certificate {
                self.change_stereo(place, false);
                certificate = self.certificate(monitor)?;
            }
        }
        Ok(())
    }

    /// Inverts, or else drops, the mark of a double bond or of an atom that is given twice.
    fn change_stereo(&mut self, place: [u32; 2], invert: bool) {
        self.centres.retain(|centre| invert || [centre.atom; 2] != place);
        self.planes.retain(|plane| invert || plane.ends != place);
        self.centres.iter_mut().filter(|it| [it.atom; 2] == place).for_each(|it| *it = it.inverted());
        self.planes.iter_mut().filter(|plane| plane.ends == place).for_each(|plane| plane.cis ^= true);
    }

    fn colour(&self, atom: u32) -> u64 {
        let own = self.atom(atom);
        let [low, high] = own.isotope.to_le_bytes();
        let degree = self.arms(atom).len().min(255) as u8;
        u64::from_be_bytes([0, degree, own.element.number(), own.charge as u8, own.hydrogens, high, low, 0])
    }

    fn link_colour(&self, bond: u32, from: u32) -> u8 {
        let Bond { ends, order } = self.bonds[bond as usize];
        order as u8 + u8::from(order == Order::Dative && ends[0] == from)
    }

    /// Numbers that are equal for symmetric atoms, and seldom for others.
    fn classes(&self) -> Vec<u64> {
        let mix = |value: u64| (value ^ value >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        let mut classes: Vec<_> = self.positions().map(|atom| mix(self.colour(atom))).collect();
        let mut count = 0;
        loop {
            let seen = |atom: u32| {
                let arms = self.arms(atom).iter();
                let around = arms.map(|arm| {
                    mix(mix(classes[arm.atom as usize]) ^ u64::from(self.link_colour(arm.bond, atom)))
                });
                mix(around.fold(classes[atom as usize], u64::wrapping_add))
            };
            classes = self.positions().map(seen).collect();
            let distinct = classes.iter().collect::<foldhash::HashSet<_>>().len();
            if std::mem::replace(&mut count, distinct) >= distinct {
                return classes;
            }
        }
    }

    /// Each atom's place in the canonical order.
    fn ranks(&self, monitor: &Monitor) -> Result<Vec<u32>> {
        let mut colours: Vec<_> = self.positions().map(|atom| self.colour(atom)).collect();
        let arms = self.positions().flat_map(|atom| self.arms(atom).iter().map(move |arm| (atom, arm)));
        let mut links: Vec<_> =
            arms.map(|(atom, arm)| (atom, arm.atom, self.link_colour(arm.bond, atom))).collect();
        let mut add = |colours: &mut Vec<u64>, kind: u64, joined: &mut dyn Iterator<Item = (u32, u8)>| {
            let node = colours.len() as u32;
            colours.push(1 << 56 | kind);
            links.extend(joined.flat_map(|(atom, colour)| [(node, atom, colour), (atom, node, colour)]));
        };

        let classes = if self.centres.is_empty() { Vec::new() } else { self.classes() };
        for centre in &self.centres {
            let mut ligands: Vec<_> = self.ligands(centre.atom).collect();
            let class = |ligand: &u32| classes.get(*ligand as usize).copied();
            ligands.sort_by_key(class);
            let are_distinct = ligands.windows(2).all(|pair| class(&pair[0]) != class(&pair[1]));
            if let Some(mark) = centre.mark(ligands).filter(|_| are_distinct) {
                colours[centre.atom as usize] |= 1 + 32 * mark.shape as u64 + mark.number as u64;
                continue;
            }
            for turn in centre.turns() {
                let folded =
                    turn.iter().fold(centre.shape as u64, |kind, &it| 2 * kind + u64::from(it == HYDROGEN));
                let corners = turn.into_iter().zip(CORNER..).filter(|&(ligand, _)| ligand < HYDROGEN);
                add(&mut colours, 2 + folded, &mut corners.chain([(centre.atom, OWNER)]));
            }
        }
        for plane in &self.planes {
            let [firsts, seconds] = self.substituents(plane.ends);
            for pair in firsts.flat_map(|first| seconds.clone().map(move |second| [first, second])) {
                let joined = [pair.map(|atom| (atom, CORNER)), plane.ends.map(|atom| (atom, OWNER))];
                add(&mut colours, plane.is_cis(pair).into(), &mut joined.into_iter().flatten());
            }
        }

        let mut ranks = vec![0; self.atoms.len()];
        let atoms = canonical_order(&colours, links, monitor)?
            .into_iter()
            .filter(|&node| (node as usize) < self.atoms.len());
        atoms.zip(0..).for_each(|(atom, rank)| ranks[atom as usize] = rank);
        Ok(ranks)
    }

    fn certificate(&self, monitor: &Monitor) -> Result<String> {
        let ranks = self.ranks(monitor)?;
        let rank = |atom: u32| ranks[atom as usize];
        let mut atoms = self.atoms.clone();
        self.positions().for_each(|atom| atoms[rank(atom) as usize] = *self.atom(atom));
        let mut ordered =
            Self::new(atoms, self.bonds.iter().map(|it| Bond { ends: it.ends.map(rank), ..*it }).collect());
        ordered.centres = self.centres.iter().map(|centre| centre.renumbered(rank)).collect();
        ordered.planes = self.planes.iter().map(|plane| plane.renumbered(rank)).collect();
        ordered.planes = ordered.sorted_planes();

        let mut spelling = ordered.to_smiles();
        for plane in ordered.planes.iter().filter(|_| !spelling.is_faithful) {
            let atoms = [plane.references[0], plane.ends[0], plane.ends[1], plane.references[1]];
            let [a, b, c, d] =
                atoms.map(|atom| spelling.atoms.iter().position(|&it| it == atom).unwrap_or(0));
            _ = write!(spelling.text, " {}:{a}-{b}={c}-{d}", if plane.cis { "cis" } else { "trans" });
        }
        Ok(spelling.text)
    }
}
