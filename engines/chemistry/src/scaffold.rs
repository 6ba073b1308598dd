//! The scaffold of a molecule (Bemis and Murcko, *J. Med. Chem.* 39:2887, 1996).

use hassedb_graph::Monitor;

use crate::descriptors::Site;
use crate::error::Result;
use crate::perception::rings::systems;
use crate::{Molecule, Order};

impl Molecule {
    /// Its rings, the chains between them, and the atoms that a double bond joins to those. `None` if it has no ring.
    /// A centre or a double bond that loses a side chain loses its stereo mark.
    pub fn scaffold(&self, monitor: &Monitor) -> Result<Option<Self>> {
        let framework = self.framework();
        if !framework.contains(&true) {
            return Ok(None);
        }
        let is_kept = |atom: u32| {
            framework[atom as usize]
                || Site::new(self, atom).across(Order::Double).any(|other| framework[other.position as usize])
        };
        let mut whole = self.clone();
        whole.drop_idle_stereo(monitor)?;
        whole.centres.retain(|centre| self.neighbors(centre.atom).all(is_kept));
        whole.planes.retain(|plane| plane.ends.iter().all(|&end| self.neighbors(end).all(is_kept)));
        let mut scaffold = whole.keeping(is_kept);
        if !self.is_fragment() {
            scaffold = scaffold.rearomatized()?;
        }
        scaffold.drop_idle_stereo(monitor)?;
        Ok(Some(scaffold))
    }

    /// By atom, whether it is left when side chains are pruned from their ends.
    fn framework(&self) -> Vec<bool> {
        let mut is_kept = vec![!systems(self).is_empty(); self.atoms.len()];
        let mut degrees: Vec<_> = self.positions().map(|atom| self.arms(atom).len()).collect();
        let mut ends: Vec<_> = self.positions().filter(|&atom| degrees[atom as usize] < 2).collect();
        while let Some(end) = ends.pop() {
            is_kept[end as usize] = false;
            for other in self.neighbors(end) {
                degrees[other as usize] -= 1;
                if degrees[other as usize] == 1 {
                    ends.push(other);
                }
            }
        }
        is_kept
    }

    /// Forgets all stereochemistry.
    pub fn drop_stereo(&mut self) {
        self.centres.clear();
        self.planes.clear();
    }
}
