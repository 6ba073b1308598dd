//! Molfiles: the connection tables of SDF, in versions 2000 and 3000.

mod v2000;
mod v3000;
mod writer;

use hassedb_graph::Monitor;

use crate::error::{Result, invalid};
use crate::molecule::repeated_pair;
use crate::{Atom, Bond, Element, MAX_ATOMS, Molecule, Order, Wedge};

/// The orders by the numbers that a molfile has for them.
const ORDERS: [(i32, Order); 5] =
    [(1, Order::Single), (2, Order::Double), (3, Order::Triple), (4, Order::Aromatic), (9, Order::Dative)];

/// How a bond is drawn.
#[derive(Clone, Copy, Default, PartialEq)]
enum Stroke {
    #[default]
    Plain,
    Up,
    Down,
    /// Wavy or crossed: the configuration is unknown.
    Either,
}

/// What both versions list.
#[derive(Default)]
struct Table {
    atoms: Vec<Atom>,
    coordinates: Vec<[f64; 3]>,
    /// Each atom whose valence is stated, with that.
    valences: Vec<(u32, i32)>,
    bonds: Vec<(Bond, Stroke)>,
}

impl Table {
    fn add_atom(&mut self, symbol: &str, point: [f64; 3]) -> Result<&mut Atom> {
        let usual: Vec<_> = symbol
            .bytes()
            .take(1)
            .map(|it| it.to_ascii_uppercase())
            .chain(symbol.bytes().skip(1).map(|it| it.to_ascii_lowercase()))
            .collect();
        let is_placeholder = matches!(symbol, "A" | "Q" | "L" | "LP" | "Pol" | "Mod" | "R#")
            || symbol.strip_prefix('R').is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
        let (element, isotope) = match symbol {
            "D" => (Element::H, 2),
            "T" => (Element::H, 3),
            _ if is_placeholder => (Element::PLACEHOLDER, 0),
            _ => (
                Element::of(&usual)
                    .ok_or_else(|| invalid(format!("`{}` is not an element", symbol.escape_debug())))?,
                0,
            ),
        };
        if self.atoms.len() == MAX_ATOMS || !point.iter().all(|part| part.is_finite()) {
            return Err(invalid(format!(
                "there are more than {MAX_ATOMS} atoms, or a coordinate is not finite"
            )));
        }
        self.coordinates.push(point);
        Ok(self.atoms.push_mut(Atom { element, isotope, unfilled: Some(0), ..Atom::default() }))
    }

    /// The atom with a number from 1.
    fn position(&self, number: i32) -> Result<u32> {
        let position = u32::try_from(number).ok().and_then(|number| number.checked_sub(1));
        position
            .filter(|&it| (it as usize) < self.atoms.len())
            .ok_or_else(|| invalid(format!("there is no atom {number}")))
    }

    fn add_bond(&mut self, ends: [u32; 2], kind: i32, stroke: Stroke) -> Result<()> {
        let order = ORDERS.iter().find(|(number, _)| *number == kind).map(|&(_, order)| order);
        let order = order.ok_or_else(|| {
            invalid(format!("a bond has type {kind}, which belongs in a query, not a molecule"))
        })?;
        self.bonds.push((Bond { ends, order }, stroke));
        Ok(())
    }

    /// Sets the charge, isotope or radical of an atom.
    fn set(&mut self, atom: u32, key: &str, value: i32) -> Result<()> {
        let (atom, wrong) = (&mut self.atoms[atom as usize], || invalid(format!("{key} cannot be {value}")));
        match key {
            "CHG" => atom.charge = value.try_into().map_err(|_| wrong())?,
            "ISO" | "MASS" => {
                atom.isotope = value.try_into().ok().filter(|mass| *mass >= 0).ok_or_else(wrong)?
            }
            "RAD" => {
                atom.unfilled =
                    Some(*usize::try_from(value).ok().and_then(|it| [0, 2, 1, 2].get(it)).ok_or_else(wrong)?)
            }
            _ => {}
        }
        Ok(())
    }

    fn into_molecule(self, monitor: &Monitor) -> Result<Molecule> {
        if let Some([a, b]) = repeated_pair(self.bonds.iter().map(|(bond, _)| bond.ends)) {
            return Err(invalid(format!("atoms {} and {} are bonded twice", a + 1, b + 1)));
        }
        let mut molecule = Molecule::new(self.atoms, self.bonds.iter().map(|&(bond, _)| bond).collect());
        for (atom, valence) in self.valences {
            let hydrogens = (valence - molecule.valence(atom)).clamp(0, 15) as u8;
            molecule.atoms[atom as usize] = Atom { hydrogens, unfilled: None, ..*molecule.atom(atom) };
        }
        if self.coordinates.iter().flatten().any(|&part| part != 0.0) {
            molecule.coordinates = self.coordinates;
            read_stereo(&mut molecule, &self.bonds);
        }
        let sides = molecule
            .planes
            .iter()
            .flat_map(|plane| [0, 1].map(|end| [plane.ends[end], plane.references[end]]));
        let pinned =
            molecule.lone_substituents(sides.filter(|&[end, _]| molecule.atom(end).element != Element::C));
        let mut molecule = molecule.perceive(&pinned)?;
        molecule.drop_idle_stereo(monitor).map(|()| molecule)
    }
}

fn read_stereo(molecule: &mut Molecule, bonds: &[(Bond, Stroke)]) {
    let (mut wedges, mut is_unknown) =
        (vec![Vec::new(); molecule.atoms.len()], vec![false; molecule.atoms.len()]);
    let is_spatial = molecule.is_spatial();
    for &(Bond { ends, order }, stroke) in bonds {
        is_unknown[ends[0] as usize] |= stroke == Stroke::Either;
        if matches!(stroke, Stroke::Up | Stroke::Down) && order != Order::Double && !is_spatial {
            wedges[ends[0] as usize].push(Wedge { ends, up: stroke == Stroke::Up });
        }
    }
    let known = |atom: &u32| !is_unknown[*atom as usize];
    let drawn =
        molecule.positions().filter(known).filter(|&atom| is_spatial || !wedges[atom as usize].is_empty());
    molecule.centres = drawn.filter_map(|atom| molecule.centre_shown(atom, &wedges[atom as usize])).collect();
    let doubles =
        molecule.bonds.iter().filter(|bond| bond.order == Order::Double && bond.ends.iter().all(known));
    molecule.planes = doubles.filter_map(|bond| molecule.plane_shown(bond.sorted_ends())).collect();
}

impl Molecule {
    /// Reads the lines of a molfile from its line of counts on. Those after `M  END` are ignored.
    pub fn from_molfile(lines: &[&str], monitor: &Monitor) -> Result<Self> {
        let (mut table, mut rest) = (Table::default(), lines.iter().copied());
        let read = match lines.first() {
            Some(counts) if counts.to_ascii_uppercase().contains("V3000") => {
                v3000::read(&mut rest, &mut table)
            }
            _ => v2000::read(&mut rest, &mut table),
        };
        let last = lines[..lines.len() - rest.len()].last().map_or("", |line| line.trim());
        read.map_err(|error| {
            invalid(format!("{error}, at `{}`", last.chars().take(80).collect::<String>().escape_debug()))
        })?;
        table.into_molecule(monitor)
    }
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.trim().parse().map_err(|_| invalid("a number is missing or malformed"))
}
