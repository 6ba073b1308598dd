//! Molfiles: the connection tables of SDF, in versions 2000 and 3000.

mod sgroup;
mod v2000;
mod v3000;
mod writer;

use crate::drawing::{Demand, Drawing, Line, Stroke, generic_atom};
use crate::error::{Result, invalid};
use crate::{Atom, Bond, Element, MAX_ATOMS, Order};

/// The orders by the numbers that a molfile has for them.
const ORDERS: [(i32, Order); 6] = [
    (1, Order::Single),
    (2, Order::Double),
    (3, Order::Triple),
    (4, Order::Aromatic),
    (9, Order::Dative),
    (0, Order::Zero),
];

/// The query bonds by their numbers, as SMARTS, and each as perception takes it.
const QUERY_BONDS: [(i32, &str, Order); 4] = [
    (5, "-,=", Order::Single),
    (6, "-,:", Order::Single),
    (7, "=,:", Order::Double),
    (8, "~", Order::Single),
];

/// The element with a symbol in any letter case.
fn element(symbol: &str) -> Result<Element> {
    let mut usual = symbol.to_ascii_lowercase().into_bytes();
    usual.iter_mut().take(1).for_each(u8::make_ascii_uppercase);
    Element::of(&usual).ok_or_else(|| invalid(format!("`{}` is not an element", symbol.escape_debug())))
}

fn order(kind: i32) -> Result<Order> {
    let order = ORDERS.iter().find(|(number, _)| *number == kind).map(|&(_, order)| order);
    order.ok_or_else(|| match kind {
        10 => invalid("it has a hydrogen bond, which a molecule cannot hold"),
        _ => invalid(format!("no bond has type {kind}")),
    })
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.trim().parse().map_err(|_| invalid("a number is missing or malformed"))
}

/// The position of the atom or bond with a number from 1, among `count`.
fn position(what: &str, number: i32, count: usize) -> Result<u32> {
    let position = u32::try_from(number).ok().and_then(|number| number.checked_sub(1));
    position
        .filter(|&it| (it as usize) < count)
        .ok_or_else(|| invalid(format!("there is no {what} {number}")))
}

impl Drawing {
    /// Reads the lines of a molfile from its line of counts on. Those after `M  END` are ignored.
    pub fn from_molfile(lines: &[&str]) -> Result<Self> {
        let (mut drawing, mut rest) = (Self::default(), lines.iter().copied());
        let read = match lines.first() {
            Some(counts) if counts.to_ascii_uppercase().contains("V3000") => {
                v3000::read(&mut rest, &mut drawing)
            }
            _ => v2000::read(&mut rest, &mut drawing),
        };
        let last = lines[..lines.len() - rest.len()].last().map_or("", |line| line.trim());
        let groups = read.map_err(|error| {
            invalid(format!("{error}, at `{}`", last.chars().take(80).collect::<String>().escape_debug()))
        })?;
        groups.iter().try_for_each(|group| group.apply(&mut drawing))?;
        Ok(drawing)
    }

    fn add_atom(&mut self, symbol: &str, point: [f64; 3]) -> Result<&mut Atom> {
        let r_group = symbol.strip_prefix('R').and_then(|digits| digits.parse::<u8>().ok());
        let (element, isotope) = match symbol {
            _ if let Some(element) = Element::of(symbol.as_bytes()) => (element, 0),
            "D" => (Element::H, 2),
            "T" => (Element::H, 3),
            "L" | "LP" | "Pol" | "Mod" | "R" | "R#" => (Element::PLACEHOLDER, 0),
            _ if let Some(number) = r_group => (Element::PLACEHOLDER, number.into()),
            _ if let Some(demand) = generic_atom(symbol) => {
                self.demand(self.atoms.len() as u32, demand);
                (Element::PLACEHOLDER, 0)
            }
            _ => (element(symbol)?, 0),
        };
        if self.atoms.len() == MAX_ATOMS || !point.iter().all(|part| part.is_finite()) {
            return Err(invalid(format!(
                "there are more than {MAX_ATOMS} atoms, or a coordinate is not finite"
            )));
        }
        self.coordinates.push(point);
        Ok(self.atoms.push_mut(Atom { element, isotope, unfilled: Some(0), ..Atom::default() }))
    }

    /// `topology` is 1 for a ring bond and 2 for a chain bond.
    fn add_bond(&mut self, ends: [u32; 2], kind: i32, stroke: Stroke, topology: i32) -> Result<()> {
        let (orders, order) = match QUERY_BONDS.iter().find(|(number, ..)| *number == kind) {
            Some(&(_, orders, order)) => (Some(orders), order),
            None => (None, order(kind)?),
        };
        let in_ring = matches!(topology, 1 | 2).then_some(topology == 1);
        self.lines.push(Line { bond: Bond { ends, order }, stroke, orders, in_ring });
        Ok(())
    }

    /// Makes an atom one of some elements, or none of them.
    fn set_list(&mut self, atom: u32, elements: Vec<Element>, is_negated: bool) -> Result<()> {
        if elements.is_empty() {
            return Err(invalid("a list of atoms is empty"));
        }
        self.atoms[atom as usize].element = Element::PLACEHOLDER;
        self.demand(atom, Demand::list(elements, is_negated));
        Ok(())
    }

    /// Sets something about an atom, by its key in either version.
    fn set(&mut self, atom: u32, key: &str, value: i32) -> Result<()> {
        let (own, wrong) = (&mut self.atoms[atom as usize], || invalid(format!("{key} cannot be {value}")));
        match (key, value) {
            ("CHG" | "ZCH", _) => own.charge = value.try_into().map_err(|_| wrong())?,
            ("ISO" | "MASS" | "RGP", _) => {
                own.isotope = value.try_into().ok().filter(|mass| *mass >= 0).ok_or_else(wrong)?;
            }
            ("RAD", 0..=3) => own.unfilled = Some([0, 2, 1, 2][value as usize]),
            ("HYD", 0..=15) => (own.hydrogens, own.unfilled) = (value as u8, None),
            ("HYD", -1) | ("SUB" | "SUBST" | "RBC" | "RBCNT" | "UNS" | "UNSAT" | "HCOUNT", 0) => {}
            ("SUB" | "SUBST", -2..) => self.demand(atom, Demand::Substituents(value)),
            ("RBC" | "RBCNT", -2..) => self.demand(atom, Demand::RingBonds(value)),
            ("UNS" | "UNSAT", 1) => self.demand(atom, Demand::Unsaturated),
            ("HCOUNT", -1..=15) => self.demand(atom, Demand::Hydrogens(value)),
            _ => return Err(wrong()),
        }
        Ok(())
    }
}
