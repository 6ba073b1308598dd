//! Writes a molfile: in version 2000, unless only version 3000 can hold the molecule.

use std::fmt::{self, Write};

use hassedb_graph::Monitor;

use super::{ORDERS, Stroke};
use crate::error::{Result, invalid};
use crate::perception::rings::Rings;
use crate::{Bond, Molecule, Order};

/// A molecule in Kekulé form with coordinates, and each bond as it is drawn.
struct Sheet {
    molecule: Molecule,
    bonds: Vec<([u32; 2], i32, Stroke)>,
}

impl Molecule {
    /// A molfile from its second line on, and whether it reads back with all of the stereochemistry.
    pub fn to_molfile(&self, monitor: &Monitor) -> Result<(String, bool)> {
        let placed = if self.coordinates.is_empty() { self.flattened().ok() } else { None };
        let sheet = Sheet::new(placed.as_ref().unwrap_or(self).kekulized()?)?;
        let mut text = format!("  HasseDB           {}D\n\n", if self.is_spatial() { 3 } else { 2 });
        _ = if sheet.fits_columns() { sheet.write_v2000(&mut text) } else { sheet.write_v3000(&mut text) };
        text.push_str("M  END\n");

        let is_plain = self.centres.is_empty() && self.planes.is_empty();
        let reread =
            || Self::from_molfile(&text.lines().skip(2).collect::<Vec<_>>(), monitor)?.canonical(monitor);
        let is_faithful = is_plain || reread().ok() == Some(self.canonical(monitor)?);
        Ok((text, is_faithful))
    }
}

impl Sheet {
    fn new(mut molecule: Molecule) -> Result<Self> {
        molecule.coordinates.resize(molecule.atoms.len(), [0.0; 3]);
        let wedges = if molecule.is_spatial() { Vec::new() } else { molecule.wedges() };
        // The drawing shows some geometry for every double bond; those that it shows unasked are crossed.
        let mut shown = molecule.clone();
        let doubles = molecule.bonds.iter().filter(|bond| bond.order == Order::Double);
        shown.planes = doubles.filter_map(|bond| molecule.plane_shown(bond.sorted_ends())).collect();
        shown.drop_impossible_stereo(&Rings::of(&molecule)?);
        let (shown, known) = (shown.sorted_planes(), molecule.sorted_planes());

        let drawn = |bond: &Bond| {
            let kind = ORDERS.iter().find(|(_, order)| *order == bond.order).map(|&(kind, _)| kind);
            let kind = kind.ok_or_else(|| invalid("a molfile has no quadruple bond"))?;
            let is_crossed =
                shown.iter().any(|plane| plane.ends == bond.sorted_ends() && !known.contains(plane));
            Ok(
                match wedges
                    .iter()
                    .find(|wedge| Bond { ends: wedge.ends, ..*bond }.sorted_ends() == bond.sorted_ends())
                {
                    Some(wedge) => (wedge.ends, kind, if wedge.up { Stroke::Up } else { Stroke::Down }),
                    None => (bond.ends, kind, if is_crossed { Stroke::Either } else { Stroke::Plain }),
                },
            )
        };
        Ok(Self { bonds: molecule.bonds.iter().map(drawn).collect::<Result<_>>()?, molecule })
    }

    fn fits_columns(&self) -> bool {
        let Molecule { atoms, bonds, coordinates, .. } = &self.molecule;
        atoms.len().max(bonds.len()) < 1000
            && bonds.iter().all(|bond| bond.order != Order::Dative)
            && coordinates.iter().flatten().all(|part| part.abs() < 9999.0)
            && atoms
                .iter()
                .all(|atom| atom.map < 1000 && atom.isotope < 1000 && atom.charge.unsigned_abs() <= 15)
            && self.molecule.positions().all(|atom| self.molecule.valence(atom) < 15)
    }

    /// An atom's charge, isotope and radical, as a molfile numbers them, and its valence if that must be said.
    fn facts(&self, atom: u32) -> ([i32; 3], Option<i32>) {
        let (molecule, own) = (&self.molecule, self.molecule.atom(atom));
        let radicals =
            Some(molecule.radicals(atom)).filter(|&count| count <= 2 && !own.element.is_metal()).unwrap_or(0);
        let is_implied = molecule.missing_hydrogens(atom, 0, radicals as u8) == i32::from(own.hydrogens);
        (
            [own.charge.into(), own.isotope.into(), [0, 2, 3][radicals as usize]],
            (!is_implied).then(|| molecule.valence(atom)),
        )
    }

    fn write_v2000(&self, out: &mut String) -> fmt::Result {
        let molecule = &self.molecule;
        let (atoms, bonds, chiral) =
            (molecule.atoms.len(), self.bonds.len(), u8::from(!molecule.centres.is_empty()));
        writeln!(out, "{atoms:3}{bonds:3}  0  0{chiral:3}  0  0  0  0  0999 V2000")?;
        for (atom, [x, y, z]) in molecule.positions().zip(&molecule.coordinates) {
            let (symbol, map) = (molecule.atom(atom).element.symbol(), molecule.atom(atom).map);
            let valence = self.facts(atom).1.map_or(0, |valence| if valence == 0 { 15 } else { valence });
            writeln!(
                out,
                "{x:10.4}{y:10.4}{z:10.4} {symbol:<3} 0  0  0  0  0{valence:3}  0  0  0{map:3}  0  0"
            )?;
        }
        for &([first, second], kind, stroke) in &self.bonds {
            writeln!(out, "{:3}{:3}{kind:3}{:3}", first + 1, second + 1, [0, 1, 6, 3][stroke as usize])?;
        }
        for (fact, key) in ["CHG", "ISO", "RAD"].into_iter().enumerate() {
            let values: Vec<_> = molecule
                .positions()
                .map(|atom| (atom + 1, self.facts(atom).0[fact]))
                .filter(|it| it.1 != 0)
                .collect();
            for line in values.chunks(8) {
                write!(out, "M  {key}{:3}", line.len())?;
                line.iter().try_for_each(|(atom, value)| write!(out, "{atom:4}{value:4}"))?;
                writeln!(out)?;
            }
        }
        Ok(())
    }

    fn write_v3000(&self, out: &mut String) -> fmt::Result {
        let molecule = &self.molecule;
        let (atoms, bonds, chiral) =
            (molecule.atoms.len(), self.bonds.len(), u8::from(!molecule.centres.is_empty()));
        writeln!(out, "  0  0  0  0  0  0  0  0  0  0999 V3000\nM  V30 BEGIN CTAB")?;
        writeln!(out, "M  V30 COUNTS {atoms} {bonds} 0 0 {chiral}\nM  V30 BEGIN ATOM")?;
        for (atom, [x, y, z]) in molecule.positions().zip(&molecule.coordinates) {
            let (own, (values, valence)) = (molecule.atom(atom), self.facts(atom));
            write!(out, "M  V30 {} {} {x:.4} {y:.4} {z:.4} {}", atom + 1, own.element.symbol(), own.map)?;
            let valence = valence.map_or(0, |valence| if valence == 0 { -1 } else { valence });
            let options = ["CHG", "MASS", "RAD", "VAL"].into_iter().zip(values.into_iter().chain([valence]));
            options
                .filter(|&(_, value)| value != 0)
                .try_for_each(|(key, value)| write!(out, " {key}={value}"))?;
            writeln!(out)?;
        }
        writeln!(out, "M  V30 END ATOM\nM  V30 BEGIN BOND")?;
        for (number, &([first, second], kind, stroke)) in (1..).zip(&self.bonds) {
            let option = ["", " CFG=1", " CFG=3", " CFG=2"][stroke as usize];
            writeln!(out, "M  V30 {number} {kind} {} {}{option}", first + 1, second + 1)?;
        }
        writeln!(out, "M  V30 END BOND\nM  V30 END CTAB")
    }
}
