//! Writes a molfile: in version 2000, unless only version 3000 can hold the molecule.

use std::fmt::{self, Write};

use hassedb_graph::Monitor;

use super::ORDERS;
use crate::drawing::{Drawing, Stroke};
use crate::error::{Result, invalid};
use crate::perception::rings::Rings;
use crate::stereo::Group;
use crate::{Bond, Element, Molecule, Order};

/// A molecule in Kekulé form with coordinates, and each bond as it is drawn.
struct Sheet {
    molecule: Molecule,
    bonds: Vec<([u32; 2], i32, Stroke)>,
    is_chiral: bool,
}

impl Molecule {
    /// A molfile from its second line on, and whether it reads back with all of the stereochemistry.
    /// Unless a chiral flag is given, it is set if there are centres and all are absolute.
    pub fn to_molfile(&self, is_chiral: Option<bool>, monitor: &Monitor) -> Result<(String, bool)> {
        let placed = if self.coordinates.is_empty() { self.flattened().ok() } else { None };
        let is_absolute = self.has_centres() && !self.stereo_groups().into_keys().any(Group::is_relative);
        let sheet = Sheet::new(
            placed.as_ref().unwrap_or(self).kekulized()?,
            is_chiral.unwrap_or(is_absolute),
            monitor,
        )?;
        let mut text = format!("  HasseDB           {}D\n\n", if self.is_spatial() { 3 } else { 2 });
        _ = if sheet.fits_columns() { sheet.write_v2000(&mut text) } else { sheet.write_v3000(&mut text) };
        text.push_str("M  END\n");

        let is_plain = self.centres.is_empty() && self.planes.is_empty();
        let lines: Vec<_> = text.lines().skip(2).collect();
        let reread = || Drawing::from_molfile(&lines)?.to_molecule(monitor)?.canonical(monitor);
        let is_faithful = is_plain || reread().ok() == Some(self.canonical(monitor)?);
        Ok((text, is_faithful))
    }
}

impl Sheet {
    fn new(mut molecule: Molecule, is_chiral: bool, monitor: &Monitor) -> Result<Self> {
        molecule.coordinates.resize(molecule.atoms.len(), [0.0; 3]);
        let wedges = molecule.wedges();
        // The drawing shows some geometry for every double bond; those that it shows unasked are crossed.
        let mut shown = molecule.clone();
        shown.planes = molecule.planes_shown();
        shown.drop_impossible_stereo(&Rings::of(&molecule)?);
        let (shown, known) = (shown.sorted_planes(), molecule.sorted_planes());
        let wavy = if molecule.is_spatial() { wavy_bonds(&molecule, monitor)? } else { Vec::new() };

        let drawn = |bond: &Bond| {
            // A bond of order zero is a single bond that a later line corrects.
            let written = if bond.order == Order::Zero { Order::Single } else { bond.order };
            let kind = ORDERS.iter().find(|(_, order)| *order == written).map(|&(kind, _)| kind);
            let kind = kind.ok_or_else(|| invalid("a molfile has no quadruple bond"))?;
            if let Some(&ends) = wavy.iter().find(|ends| bond.ends.iter().all(|end| ends.contains(end))) {
                return Ok((ends, kind, Stroke::Either));
            }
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
        Ok(Self { bonds: molecule.bonds.iter().map(drawn).collect::<Result<_>>()?, molecule, is_chiral })
    }

    /// The numbers of the bonds of order zero.
    fn zeros(&self) -> impl Iterator<Item = usize> {
        (1..)
            .zip(&self.molecule.bonds)
            .filter(|(_, bond)| bond.order == Order::Zero)
            .map(|(number, _)| number)
    }

    /// An atom's symbol, and its number if it is an R-group.
    fn symbol(&self, atom: u32) -> (&'static str, i32) {
        let own = self.molecule.atom(atom);
        match (own.element, own.isotope) {
            (Element::PLACEHOLDER, number @ 1..) => ("R#", number.into()),
            (element, _) => (element.symbol(), 0),
        }
    }

    fn fits_columns(&self) -> bool {
        let Molecule { atoms, bonds, coordinates, .. } = &self.molecule;
        atoms.len().max(bonds.len()) < 1000
            && self.molecule.stereo_groups().is_empty()
            && bonds.iter().all(|bond| bond.order != Order::Dative)
            && coordinates.iter().flatten().all(|part| part.abs() < 9999.0)
            && atoms
                .iter()
                .all(|atom| atom.map < 1000 && atom.isotope < 1000 && atom.charge.unsigned_abs() <= 15)
            && self.molecule.positions().all(|atom| self.molecule.valence(atom) < 15)
    }

    /// An atom's charge, isotope, radical and R-group, as a molfile numbers them, and its valence if that must be said.
    fn facts(&self, atom: u32) -> ([i32; 4], Option<i32>) {
        let (molecule, own) = (&self.molecule, self.molecule.atom(atom));
        let radicals =
            Some(molecule.radicals(atom)).filter(|&count| count <= 2 && !own.element.is_metal()).unwrap_or(0);
        let is_implied = molecule.missing_hydrogens(atom, 0, radicals as u8) == i32::from(own.hydrogens);
        let r_group = self.symbol(atom).1;
        (
            [own.charge.into(), i32::from(own.isotope) - r_group, [0, 2, 3][radicals as usize], r_group],
            (!is_implied).then(|| molecule.valence(atom)),
        )
    }

    fn write_v2000(&self, out: &mut String) -> fmt::Result {
        let molecule = &self.molecule;
        let (atoms, bonds, chiral) = (molecule.atoms.len(), self.bonds.len(), u8::from(self.is_chiral));
        writeln!(out, "{atoms:3}{bonds:3}  0  0{chiral:3}  0  0  0  0  0999 V2000")?;
        for (atom, [x, y, z]) in molecule.positions().zip(&molecule.coordinates) {
            let (symbol, map) = (self.symbol(atom).0, molecule.atom(atom).map);
            let valence = self.facts(atom).1.map_or(0, |valence| if valence == 0 { 15 } else { valence });
            writeln!(
                out,
                "{x:10.4}{y:10.4}{z:10.4} {symbol:<3} 0  0  0  0  0{valence:3}  0  0  0{map:3}  0  0"
            )?;
        }
        for &([first, second], kind, stroke) in &self.bonds {
            let either = if kind == 2 { 3 } else { 4 };
            writeln!(out, "{:3}{:3}{kind:3}{:3}", first + 1, second + 1, [0, 1, 6, either][stroke as usize])?;
        }
        for (fact, key) in ["CHG", "ISO", "RAD", "RGP"].into_iter().enumerate() {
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
        self.zeros().try_for_each(|bond| writeln!(out, "M  ZBO  1{bond:4}   0"))
    }

    fn write_v3000(&self, out: &mut String) -> fmt::Result {
        let molecule = &self.molecule;
        let (atoms, bonds, chiral) = (molecule.atoms.len(), self.bonds.len(), u8::from(self.is_chiral));
        writeln!(out, "  0  0  0  0  0  0  0  0  0  0999 V3000\nM  V30 BEGIN CTAB")?;
        writeln!(
            out,
            "M  V30 COUNTS {atoms} {bonds} {} 0 {chiral}\nM  V30 BEGIN ATOM",
            self.zeros().count()
        )?;
        for (atom, [x, y, z]) in molecule.positions().zip(&molecule.coordinates) {
            let (own, (values, valence)) = (molecule.atom(atom), self.facts(atom));
            write!(out, "M  V30 {} {} {x:.4} {y:.4} {z:.4} {}", atom + 1, self.symbol(atom).0, own.map)?;
            let valence = valence.map_or(0, |valence| if valence == 0 { -1 } else { valence });
            let options =
                ["CHG", "MASS", "RAD", "VAL"].into_iter().zip(values.into_iter().take(3).chain([valence]));
            options
                .filter(|&(_, value)| value != 0)
                .try_for_each(|(key, value)| write!(out, " {key}={value}"))?;
            if values[3] != 0 {
                write!(out, " RGROUPS=(1 {})", values[3])?;
            }
            writeln!(out)?;
        }
        writeln!(out, "M  V30 END ATOM\nM  V30 BEGIN BOND")?;
        for (number, &([first, second], kind, stroke)) in (1..).zip(&self.bonds) {
            let option = ["", " CFG=1", " CFG=3", " CFG=2"][stroke as usize];
            writeln!(out, "M  V30 {number} {kind} {} {}{option}", first + 1, second + 1)?;
        }
        writeln!(out, "M  V30 END BOND")?;
        let zeros = (1..).zip(self.zeros()).map(|(number, bond): (u32, _)| {
            let [a, b] = molecule.bonds[bond - 1].ends.map(|end| end + 1);
            format!("{number} DAT 0 ATOMS=(2 {a} {b}) CBONDS=(1 {bond}) FIELDNAME=ZBO")
        });
        write_section(out, "SGROUP", zeros.collect())?;
        let groups = molecule.stereo_groups().into_iter().map(|(group, atoms)| {
            let name = match group {
                Group::And(number) => format!("RAC{number}"),
                Group::Or(number) => format!("REL{number}"),
                _ => "ABS".to_owned(),
            };
            let numbers: Vec<_> = atoms.iter().map(|atom| (atom + 1).to_string()).collect();
            format!("MDLV30/STE{name} ATOMS=({} {})", atoms.len(), numbers.join(" "))
        });
        write_section(out, "COLLECTION", groups.collect())?;
        writeln!(out, "M  V30 END CTAB")
    }
}

/// Writes a section of version 3000, unless it is empty. A long entry goes on after a `-`.
fn write_section(out: &mut String, name: &str, entries: Vec<String>) -> fmt::Result {
    const WIDTH: usize = 72;

    if entries.is_empty() {
        return Ok(());
    }
    writeln!(out, "M  V30 BEGIN {name}")?;
    for entry in entries {
        let parts: Vec<_> =
            (0..entry.len()).step_by(WIDTH).map(|at| &entry[at..entry.len().min(at + WIDTH)]).collect();
        writeln!(out, "M  V30 {}", parts.join("-\nM  V30 "))?;
    }
    writeln!(out, "M  V30 END {name}")
}

/// Coordinates in space show every centre. This gives a bond, from the centre, for each that is not known.
fn wavy_bonds(molecule: &Molecule, monitor: &Monitor) -> Result<Vec<[u32; 2]>> {
    let is_known = |atom: u32| molecule.centres.iter().any(|centre| centre.atom == atom);
    let mut shown = molecule.clone();
    shown.centres.extend(
        molecule.positions().filter(|&it| !is_known(it)).filter_map(|it| molecule.centre_in_space(it)),
    );
    shown.drop_idle_stereo(monitor)?;
    let mut wavy = Vec::new();
    for atom in shown.centres.iter().map(|centre| centre.atom).filter(|&atom| !is_known(atom)) {
        let is_free = |other: u32| {
            !wavy.contains(&[other, atom]) && molecule.planes.iter().all(|plane| !plane.ends.contains(&other))
        };
        let arm =
            molecule.arms(atom).iter().find(|arm| molecule.order(arm) == Order::Single && is_free(arm.atom));
        wavy.extend(arm.map(|arm| [atom, arm.atom]));
    }
    Ok(wavy)
}
