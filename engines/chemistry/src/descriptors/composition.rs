//! What follows from the atoms alone: the formula and the masses.

use std::fmt::Write;
use std::sync::LazyLock;

use chematic_core::atomic_weight::{rdkit_average_atomic_weight, rdkit_isotope_mass};

use crate::{Atom, Element, Molecule};

/// Masses are summed as whole numbers of these parts of a dalton, so that no order of atoms rounds differently.
const PARTS: f64 = 1e9;
const ELECTRON: i64 = 548_580;

fn mass(element: Element, look_up: impl Fn(chematic_core::Element) -> f64) -> i64 {
    let daltons = chematic_core::Element::from_atomic_number(element.number()).map_or(0.0, look_up);
    (daltons * PARTS).round() as i64
}

/// An isotope that no table has weighs its mass number.
fn isotope_mass(element: Element, isotope: u16) -> i64 {
    mass(element, |element| rdkit_isotope_mass(element, isotope))
}

impl Molecule {
    /// The molecular formula: carbon, hydrogen, the other elements by alphabet, and the charge.
    pub fn formula(&self) -> String {
        let mut counts = vec![(Element::H, 0)];
        for atom in &self.atoms {
            counts[0].1 += u32::from(atom.hydrogens);
            match counts.iter_mut().find(|(element, _)| *element == atom.element) {
                Some((_, count)) => *count += 1,
                None => counts.push((atom.element, 1)),
            }
        }
        counts.sort_by_key(|&(element, _)| (element != Element::C, element != Element::H, element.symbol()));

        let charge = self.charge();
        let sign = (if charge > 0 { "+" } else { "-" }, charge.unsigned_abs());
        let mut text = String::new();
        for (symbol, count) in counts.iter().map(|&(element, count)| (element.symbol(), count)).chain([sign])
        {
            match count {
                0 => {}
                1 => text.push_str(symbol),
                _ => _ = write!(text, "{symbol}{count}"),
            }
        }
        text
    }

    pub(crate) fn charge(&self) -> i32 {
        self.atoms.iter().map(|atom| i32::from(atom.charge)).sum()
    }

    pub(super) fn mol_weight(&self) -> f64 {
        static AVERAGES: LazyLock<Vec<i64>> =
            LazyLock::new(|| Element::all().map(|it| mass(it, rdkit_average_atomic_weight)).collect());
        self.total_mass(&AVERAGES) as f64 / PARTS
    }

    pub(super) fn exact_mass(&self) -> f64 {
        static COMMONEST: LazyLock<Vec<i64>> =
            LazyLock::new(|| Element::all().map(|it| isotope_mass(it, it.usual_mass() as u16)).collect());
        (self.total_mass(&COMMONEST) - ELECTRON * i64::from(self.charge())) as f64 / PARTS
    }

    /// `masses` has, by atomic number, the mass of an atom whose isotope is not given.
    fn total_mass(&self, masses: &[i64]) -> i64 {
        let with_hydrogens = |atom: &Atom| {
            let own = match atom.isotope {
                ..=0 => masses[usize::from(atom.element.number())],
                isotope => isotope_mass(atom.element, isotope as u16),
            };
            own + masses[1] * i64::from(atom.hydrogens)
        };
        self.atoms.iter().map(with_hydrogens).sum()
    }
}
