//! One SMILES for each molecule, stereochemistry included.
//!
//! The order of the atoms is the canonical order of a coloured graph. A centre whose ligands are told apart
//! by their surroundings is just a colour. Any other becomes one node for each of its rotations, joined to
//! the ligands by corner, so that only the symmetries that keep its arrangement keep the graph. A relative
//! stereo group is two joined nodes: one has the rotations of its centres, and one those of their mirror images.

use std::collections::BTreeMap;
use std::fmt::Write;

use hassedb_containment::canonical_order;
use hassedb_graph::Monitor;

use crate::error::Result;
use crate::stereo::{Group, HYDROGEN};
use crate::{Bond, Molecule, Order};

/// The colours of links that are not bonds start here.
const CORNER: u8 = 16;
const OWNER: u8 = 32;
const FORM: u8 = 33;
/// The kinds of node that stand for the forms of a group start here.
const GROUP: u64 = 1 << 10;

impl Molecule {
    /// A SMILES that is equal exactly for the same molecule. Where SMILES cannot tell which double bonds have
    /// a known geometry, a list of them follows.
    pub fn canonical(&self, monitor: &Monitor) -> Result<String> {
        let mut molecule = self.clone();
        molecule.atoms.iter_mut().for_each(|atom| atom.map = 0);
        molecule.drop_idle_stereo(monitor)?;
        molecule.drop_idle_groups(monitor)?;
        molecule.certificate(monitor)
    }

    fn colour(&self, atom: u32) -> u64 {
        let own = self.atom(atom);
        let [low, high] = own.isotope.to_le_bytes();
        let degree = self.arms(atom).len().min(255) as u8;
        u64::from_be_bytes([0, degree, own.element.number(), own.charge as u8, own.hydrogens, high, low, 0])
    }

    fn link_colour(&self, bond: u32, from: u32) -> u8 {
        let Bond { ends, order } = self.bonds[bond as usize];
        order as u8 + u8::from(order == Order::Zero || order == Order::Dative && ends[0] == from)
    }

    /// Numbers that are equal for symmetric atoms, and seldom for others.
    pub(crate) fn classes(&self) -> Vec<u64> {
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
    pub(crate) fn ranks(&self, monitor: &Monitor) -> Result<Vec<u32>> {
        let mut colours: Vec<_> = self.positions().map(|atom| self.colour(atom)).collect();
        let arms = self.positions().flat_map(|atom| self.arms(atom).iter().map(move |arm| (atom, arm)));
        let mut links: Vec<_> =
            arms.map(|(atom, arm)| (atom, arm.atom, self.link_colour(arm.bond, atom))).collect();
        let mut add = |colours: &mut Vec<u64>, kind: u64, joined: &mut dyn Iterator<Item = (u32, u8)>| {
            let node = colours.len() as u32;
            colours.push(1 << 56 | kind);
            links.extend(joined.flat_map(|(atom, colour)| [(node, atom, colour), (atom, node, colour)]));
            node
        };

        let mut forms = BTreeMap::new();
        for group in self.stereo_groups().into_keys().filter(|group| group.is_relative()) {
            let kind = GROUP + u64::from(matches!(group, Group::Or(_)));
            let marked = add(&mut colours, kind, &mut std::iter::empty());
            forms.insert(group, [marked, add(&mut colours, kind, &mut [(marked, FORM)].into_iter())]);
        }

        let classes = if self.centres.is_empty() { Vec::new() } else { self.classes() };
        for centre in &self.centres {
            let mut ligands: Vec<_> = self.ligands(centre.atom).collect();
            let class = |ligand: &u32| classes.get(*ligand as usize).copied();
            ligands.sort_by_key(class);
            let are_distinct = ligands.windows(2).all(|pair| class(&pair[0]) != class(&pair[1]));
            let forms = forms.get(&centre.group);
            if let Some(mark) = centre.mark(ligands).filter(|_| are_distinct && forms.is_none()) {
                colours[centre.atom as usize] |= 1 + 32 * mark.shape as u64 + mark.number as u64;
                continue;
            }
            let sides = match forms {
                Some(&[marked, mirrored]) => {
                    vec![(*centre, Some(marked)), (centre.inverted(), Some(mirrored))]
                }
                None => vec![(*centre, None)],
            };
            for (turn, form) in
                sides.iter().flat_map(|(centre, form)| centre.turns().map(|turn| (turn, *form)))
            {
                let folded =
                    turn.iter().fold(centre.shape as u64, |kind, &it| 2 * kind + u64::from(it == HYDROGEN));
                let corners = turn.into_iter().zip(CORNER..).filter(|&(ligand, _)| ligand < HYDROGEN);
                add(
                    &mut colours,
                    2 + folded,
                    &mut corners.chain([(centre.atom, OWNER)]).chain(form.map(|node| (node, FORM))),
                );
            }
        }
        for plane in &self.planes {
            let [firsts, seconds] = self.substituents(plane.ends);
            for pair in firsts.flat_map(|first| seconds.clone().map(move |second| [first, second])) {
                let joined = [pair.map(|atom| (atom, CORNER)), plane.ends.map(|atom| (atom, OWNER))];
                let (joined, is_cis) = (joined.into_iter().flatten(), plane.is_cis(pair));
                match forms.get(&plane.group) {
                    None => _ = add(&mut colours, is_cis.into(), &mut joined.clone()),
                    Some(forms) => {
                        for (&form, is_cis) in forms.iter().zip([is_cis, !is_cis]) {
                            add(&mut colours, is_cis.into(), &mut joined.clone().chain([(form, FORM)]));
                        }
                    }
                }
            }
        }

        let mut ranks = vec![0; self.atoms.len()];
        let atoms = canonical_order(&colours, links, monitor)?
            .into_iter()
            .filter(|&node| (node as usize) < self.atoms.len());
        atoms.zip(0..).for_each(|(atom, rank)| ranks[atom as usize] = rank);
        Ok(ranks)
    }

    /// The canonical text, where every mark counts.
    pub(crate) fn certificate(&self, monitor: &Monitor) -> Result<String> {
        let ranks = self.ranks(monitor)?;
        let mut ordered = self.renumbered(|atom| ranks[atom as usize]);
        ordered.planes = ordered.sorted_planes();
        ordered.normalize_groups();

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
