//! S-groups. Most only annotate a structure; some complete it, and some make it a polymer.

use super::{number, position};
use crate::drawing::{Demand, Drawing, no_structure};
use crate::error::Result;
use crate::{Bond, Order};

#[derive(Debug, Default)]
pub(super) struct SGroup {
    pub kind: String,
    pub atoms: Vec<u32>,
    pub bonds: Vec<u32>,
    /// The name and the value of a data field.
    pub field: String,
    pub data: String,
    /// Whether the value is a SMARTS for its atoms.
    pub is_smarts: bool,
}

impl SGroup {
    pub fn apply(&self, drawing: &mut Drawing) -> Result<()> {
        match (&*self.kind, &*self.field) {
            ("SRU" | "MON" | "MER" | "COP" | "CRO" | "MOD" | "GRA" | "ANY", _) => {
                return Err(no_structure(&format!(
                    "the brackets of a polymer (an S-group of type {})",
                    self.kind
                )));
            }
            ("DAT", _) if self.is_smarts => {
                for &atom in &self.atoms {
                    drawing.demand(atom, Demand::Elements(format!("$({})", self.data.trim())));
                }
            }
            ("DAT", "MRV_IMPLICIT_H") => {
                let hydrogens = number::<u8>(self.data.trim().trim_start_matches("IMPL_H"))?.min(15);
                let aromatic = drawing.lines.iter().filter(|line| line.bond.order == Order::Aromatic);
                for atom in aromatic.flat_map(|line| line.bond.ends).filter(|end| self.atoms.contains(end)) {
                    drawing.atoms[atom as usize].hydrogens = hydrogens;
                }
            }
            ("DAT", "MRV_COORDINATE_BOND_TYPE") => {
                let line = position("bond", number(&self.data)?, drawing.lines.len())? as usize;
                drawing.donate(line, drawing.lines[line].bond.ends[0]);
            }
            ("DAT", "ZBO") => {
                for &bond in &self.bonds {
                    let line = &mut drawing.lines[bond as usize];
                    *line = Bond { order: Order::Zero, ..line.bond }.into();
                }
            }
            ("DAT", key @ ("ZCH" | "HYD")) => {
                for (&atom, value) in self.atoms.iter().zip(self.data.trim().split(';')) {
                    drawing.set(atom, key, if value.is_empty() { 0 } else { number(value)? })?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
