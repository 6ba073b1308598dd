//! A part cut from a molecule. It keeps the whole's bonds, aromatic ones too, so that the whole contains it.

use hassedb_graph::{Graph, Monitor, NodeId};

use crate::error::Result;
use crate::perception::rings::systems;
use crate::stereo::HYDROGEN;
use crate::{Atom, Bond, Molecule, Order};

/// Makes a molecule of a graph of elements and orders, with hydrogens in its open valences. It stays as it is if the
/// molecule would match fewer graphs than it does, as a radical would.
pub fn as_molecule(mut graph: Graph) -> Graph {
    if let Ok(molecule) = Molecule::from_graph(&graph)
        && molecule.asks_only_for_labels()
    {
        molecule.describe_in(&mut graph);
    }
    graph
}

impl Molecule {
    /// Makes a molecule of `part`, which has some sorted, distinct atoms and some of their bonds: hydrogens fill its
    /// open valences, and it keeps the stereo marks that still mean something.
    pub fn cut(mut self, atoms: &[NodeId], part: &mut Graph, monitor: &Monitor) -> Result<()> {
        // A mark that says nothing of the whole must not come to say something of the part.
        self.drop_idle_stereo(monitor)?;
        let view = part.view();
        let mut molecule =
            self.restricted(atoms, |[a, b]| view.edges_between(NodeId(a), NodeId(b)).len() > 0);
        molecule.drop_idle_stereo(monitor)?;
        molecule.describe_in(part);
        Ok(())
    }

    /// The atoms that pass a test, with their coordinates and the bonds among them. Hydrogens fill open valences.
    pub(crate) fn keeping(&self, is_kept: impl Fn(u32) -> bool) -> Self {
        let kept: Vec<_> = self.positions().filter(|&atom| is_kept(atom)).map(NodeId).collect();
        let mut part = self.restricted(&kept, |_| true);
        part.coordinates =
            kept.iter().filter_map(|atom| self.coordinates.get(atom.index())).copied().collect();
        part
    }

    /// `has_bond` is asked about the new numbers of a bond's ends.
    fn restricted(&self, kept: &[NodeId], has_bond: impl Fn([u32; 2]) -> bool) -> Self {
        let number = |atom: u32| kept.binary_search(&NodeId(atom)).map_or(HYDROGEN, |place| place as u32);
        let is_lost = |ends: [u32; 2]| {
            let [a, b] = ends.map(number);
            a == HYDROGEN || b == HYDROGEN || !has_bond([a, b])
        };
        let bonds = self.bonds.iter().filter(|bond| !is_lost(bond.ends));
        let atoms = kept.iter().map(|atom| Atom { aromatic: false, ..*self.atom(atom.0) });
        let mut part = Self::new(
            atoms.collect(),
            bonds.map(|bond| Bond { ends: bond.ends.map(number), ..*bond }).collect(),
        );
        part.mark_aromatic_atoms();

        let mut in_ring = vec![false; kept.len()];
        for (_, arm) in systems(&part) {
            in_ring[arm.atom as usize] = true;
        }
        for (atom, &NodeId(origin)) in part.positions().zip(kept) {
            let lost = self.arms(origin).iter().filter(|arm| is_lost([origin, arm.atom]));
            let opened: i32 = lost.map(|arm| self.bonds[arm.bond as usize].half_valence(origin) / 2).sum();
            if opened > 0 {
                part.fill(atom, opened, self.radicals(origin), in_ring[atom as usize]);
            }
        }
        part.take_stereo_after_cuts(self, number, |a, b| self.arm_to(a, b).is_some() && is_lost([a, b]));
        part
    }

    /// Gives hydrogens to an atom that has lost `opened` valences, and had so many unpaired electrons.
    fn fill(&mut self, atom: u32, opened: i32, radicals: i32, in_ring: bool) {
        let own = *self.atom(atom);
        // Its valence alone cannot tell that the nitrogen of a pyrrole needs a hydrogen.
        let added = if own.aromatic && in_ring {
            opened
        } else {
            self.missing_hydrogens(atom, own.hydrogens, radicals as u8)
        };
        self.atoms[atom as usize].hydrogens = own.hydrogens.saturating_add(added as u8);
        // A cut makes no radical, as it would of a metal that is left alone.
        if ![0, radicals].contains(&self.radicals(atom)) {
            self.atoms[atom as usize].hydrogens = own.hydrogens.saturating_add(opened as u8);
        }
    }

    /// Whether its aromatic bonds are not those of whole aromatic rings, as in a part that cuts one. No file can
    /// hold such a fragment as a molecule.
    pub fn is_fragment(&self) -> bool {
        let orders = |molecule: &Self| {
            molecule.bonds.iter().map(|bond| bond.order == Order::Aromatic).collect::<Vec<_>>()
        };
        self.atoms.iter().any(|atom| atom.aromatic)
            && !self.clone().rearomatized().is_ok_and(|again| orders(&again) == orders(self))
    }
}
