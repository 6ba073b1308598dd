//! log P as a sum over atoms (Wildman and Crippen, *J. Chem. Inf. Comput. Sci.* 39:868, 1999).
//!
//! An atom is of the first type that fits, in RDKit's reading of the paper's table. The comments give the paper's names
//! for the types. Contributions are in units of 10⁻⁵, so that their sum is exact.

use super::Site;
use crate::Order::{Aromatic, Double, Single, Triple};
use crate::element::numbers::*;

const HETEROATOMS: [u8; 8] = [N, O, P, S, F, CL, BR, I];

pub(super) fn logp<'a>(sites: impl Iterator<Item = Site<'a>>) -> f64 {
    let with_hydrogens = |site: Site<'_>| match site.hydrogens {
        0 => contribution(site),
        count => contribution(site) + i64::from(count) * hydrogen_on(site),
    };
    sites.map(with_hydrogens).sum::<i64>() as f64 / 1e5
}

/// An atom's hydrogens, and its other neighbours across single and aromatic bonds.
#[derive(Default)]
struct Substituents {
    hydrogens: i32,
    aliphatic: u32,
    aliphatic_carbons: u32,
    /// The aliphatic ones among [`HETEROATOMS`].
    heteroatoms: u32,
    aromatic: u32,
    aromatic_carbons: u32,
}

impl Substituents {
    fn of(site: Site<'_>) -> Self {
        let mut counts = Self { hydrogens: site.all_hydrogens(), ..Self::default() };
        for other in site.substituents().filter(|other| other.number() != H) {
            if other.aromatic {
                counts.aromatic += 1;
                counts.aromatic_carbons += u32::from(other.number() == C);
            } else {
                counts.aliphatic += 1;
                counts.aliphatic_carbons += u32::from(other.number() == C);
                counts.heteroatoms += u32::from(HETEROATOMS.contains(&other.number()));
            }
        }
        counts
    }
}

fn contribution(site: Site<'_>) -> i64 {
    match (site.number(), site.charge) {
        (H, _) if site.hydrogens > 0 => hydrogen_on(site),
        (H, _) => site.substituents().map(hydrogen_on).max().unwrap_or(11250),
        (C, _) if site.aromatic => aromatic_carbon(site),
        (C, _) => aliphatic_carbon(site),
        (N, 0) if site.aromatic => -32390,      // N11
        (N, 1..=3) if site.aromatic => -111900, // N12
        (N, 0) => neutral_nitrogen(site),
        (N, 1..=3) => cationic_nitrogen(site),
        (N, -3..=-1) if !site.aromatic => 28870, // N14
        (N, _) => -48060,                        // NS
        (O, _) if site.aromatic => 15520,        // O1
        (O, _) => aliphatic_oxygen(site),
        (F, 0) => 42020,
        (CL, 0) => 68950,
        (BR, 0) => 84560,
        (I, 0) => 88570,
        (F | CL | BR | I, -1) | (I, 1..=3) | (3 | 11 | 19 | 37 | 55, 1) => -299600, // Hal
        (P, _) => 86120,
        (S, _) if site.aromatic => 62370,                      // S3
        (S, 0) if !site.has_double_to(&[N, O, P, S]) => 64820, // S1
        (S, _) => -240,                                        // S2
        (3..=5 | 11..=14 | 19 | 20 | 31..=34 | 37 | 38 | 49..=52 | 55 | 56 | 81..=84, _) => -38080, // Me1
        (21..=30 | 39..=48 | 72..=80, _) => -250,              // Me2
        _ => 0,
    }
}

fn hydrogen_on(site: Site<'_>) -> i64 {
    match site.number() {
        H | C => 12300, // H1
        N => 21420,     // H3
        O if site.aromatic => 11250,
        O => hydroxyl_hydrogen(site),
        _ => -26770, // H2
    }
}

fn hydroxyl_hydrogen(oxygen: Site<'_>) -> i64 {
    let is_alcohol = |other: Site<'_>| match other.number() {
        C => other.aromatic || other.connections() == 4,
        H | N | O | S => false,
        _ => true,
    };
    let is_unsaturated = |carbon: Site<'_>| {
        carbon.has_double_to(&[O, S]) || carbon.across(Double).any(|other| matches!(other.number(), C | N))
    };
    let is_acid =
        |other: Site<'_>| other.is_aliphatic(&[O, S]) || other.is_aliphatic(&[C]) && is_unsaturated(other);

    if oxygen.all_hydrogens() > 1 || oxygen.substituents().any(is_alcohol) {
        -26770 // H2
    } else if oxygen.substituents().any(|other| other.number() == N) {
        21420 // H3
    } else if oxygen.substituents().any(is_acid) {
        29800 // H4
    } else {
        11250 // HS
    }
}

fn aliphatic_carbon(site: Site<'_>) -> i64 {
    let Substituents { hydrogens, aliphatic, aliphatic_carbons, heteroatoms, aromatic, aromatic_carbons } =
        Substituents::of(site);
    let is_saturated = site.connections() == 4;
    let alkenes = site.across(Double).filter(|other| other.is_aliphatic(&[C])).count();
    let is_heteroatom = |other: Site<'_>| !other.aromatic && other.number() != C;

    match (hydrogens, aliphatic_carbons, aliphatic) {
        (4, ..) | (3, 1.., _) | (2, 2.., _) => 14410,             // C1
        (1, 3.., _) | (_, 4.., _) => 0,                           // C2
        (3, ..) if heteroatoms > 0 => -20350,                     // C3
        (2, _, 2..) if heteroatoms > 0 && is_saturated => -20350, // C3
        (1, _, 3..) | (0, _, 4..) if heteroatoms > 0 && is_saturated => -20510, // C4
        _ if site.across(Double).any(is_heteroatom) => -27830,    // C5
        (2, ..) | (1, _, 1..) | (0, _, 2..) if alkenes > 0 => 15510, // C6
        _ if alkenes > 1 => 15510,                                // C6
        _ if site.connections() == 2 && site.across(Triple).any(|other| !other.aromatic) => 170, // C7
        (3, ..) if aromatic_carbons > 0 => 8452,                  // C8
        (3, ..) if aromatic > 0 => -14440,                        // C9
        (2, ..) if aromatic > 0 && is_saturated => -5160,         // C10
        (1, ..) if aromatic > 0 && is_saturated => 11930,         // C11
        (0, ..) if aromatic > 0 && is_saturated => -9670,         // C12
        (1, ..) | (_, _, 1..) if alkenes > 0 && aromatic > 0 => 26400, // C26
        _ if alkenes > 0 && aromatic > 1 && aromatic_carbons > 0 => 26400, // C26
        _ if site.across(Double).any(|other| other.aromatic && other.number() == C) => 26400, // C26
        _ if is_saturated && aliphatic > aliphatic_carbons + heteroatoms => 21480, // C27
        _ => 8129,                                                // CS
    }
}

fn aromatic_carbon(site: Site<'_>) -> i64 {
    let (hydrogens, ring_bonds) = (site.all_hydrogens(), site.across(Aromatic).count());
    let substituent = site.across(Single).find(|other| other.number() != H);
    match substituent.map(|other| (other.number(), other.aromatic)) {
        Some((F | I, _)) => 0,  // C14, C17
        Some((CL, _)) => 24500, // C15
        Some((BR, _)) => 19800, // C16
        Some((number, false)) if hydrogens == 0 && ![C, N, O, S].contains(&number) => -54430, // C13
        _ if hydrogens == 1 => 15810, // C18
        _ if ring_bonds > 2 => 29550, // C19
        _ if ring_bonds < 2 => 8129, // CS
        Some((_, true)) => 27130, // C20
        Some((C, _)) => 13600,  // C21
        Some((N, _)) => 46190,  // C22
        Some((O, _)) => 54370,  // C23
        Some((S, _)) => 18930,  // C24
        _ if site.has_double_to(&[C, N, O]) => -81860, // C25
        _ => 8129,              // CS
    }
}

fn neutral_nitrogen(site: Site<'_>) -> i64 {
    let Substituents { hydrogens, aliphatic, aromatic, .. } = Substituents::of(site);
    let is_imine = site.across(Double).next().is_some();
    match (hydrogens, aliphatic + aromatic, aromatic) {
        (2, 1.., 0) => -101900,                                        // N1
        (1, 2.., 0) => -70960,                                         // N2
        (2, _, 1..) => -102700,                                        // N3
        (1, 2.., _) => -51880,                                         // N4
        (1, ..) if is_imine => 8387,                                   // N5
        (_, 1.., _) if is_imine => 18360,                              // N6
        (_, 3.., 0) => -31870,                                         // N7
        (_, 3.., _) => -44580,                                         // N8
        _ if site.across(Triple).any(|other| !other.aromatic) => 1508, // N9
        _ => -48060,                                                   // NS
    }
}

fn cationic_nitrogen(site: Site<'_>) -> i64 {
    let Substituents { hydrogens, aliphatic, aromatic, .. } = Substituents::of(site);
    let is_doubly_bound = |number| site.across(Double).any(|other| other.number() == number);
    let is_iminium = aliphatic > 0 && aliphatic + aromatic > 1 && site.across(Double).any(|it| !it.aromatic);
    let is_azide = site.across(Double).filter(|other| other.is_aliphatic(&[N])).count() > 1
        && site.across(Double).any(|other| other.charge < 0);
    match hydrogens {
        1..=3 => -195000,                                                                       // N10
        0 if aliphatic > 3 || is_iminium || is_doubly_bound(C) && is_doubly_bound(N) => -33960, // N13
        _ if is_azide || site.across(Triple).any(|other| !other.aromatic) => 28870,             // N14
        _ => -48060,                                                                            // NS
    }
}

fn aliphatic_oxygen(site: Site<'_>) -> i64 {
    let Substituents { hydrogens, aliphatic, aromatic, .. } = Substituents::of(site);
    if matches!(hydrogens, 1 | 2) {
        return -28930; // O2
    } else if aliphatic > 1 {
        return -6840; // O3
    } else if aliphatic + aromatic > 1 {
        return -41950; // O4
    }
    let oxide = site.substituents().next().filter(|_| site.charge < 0 && site.connections() == 1);
    match (oxide.map(|other| (other, other.number())), site.across(Double).next()) {
        (Some((_, N)), _) => 3350,   // O5
        (Some((_, S)), _) => -33390, // O6
        (Some((other, C)), _) if !other.aromatic && other.has_double_to(&[O]) => -132600, // O12
        (Some((_, number)), _) if number != H => -118900, // O7
        (_, Some(other)) => match other.number() {
            N | O => 3350,                                        // O5
            S if (site.charge, other.charge) == (0, 0) => -33390, // O6
            C if other.aromatic => 17880,                         // O8
            C => carbonyl_oxygen(other),
            _ => -11880, // OS
        },
        _ => -11880, // OS
    }
}

fn carbonyl_oxygen(carbon: Site<'_>) -> i64 {
    let Substituents { hydrogens, aliphatic, aliphatic_carbons, aromatic, aromatic_carbons, .. } =
        Substituents::of(carbon);
    let is_dioxide = carbon.across(Double).filter(|other| other.number() == O).count() > 1;
    let (all, carbons) = (aliphatic + aromatic, aliphatic_carbons + aromatic_carbons);
    match (hydrogens, aliphatic_carbons, aliphatic) {
        (2, ..) | (1, 1.., _) | (_, 1.., 2..) => -15260, // O9
        (1, ..) if carbon.substituents().any(|other| other.is_aliphatic(&[N, O])) => -15260, // O9
        _ if is_dioxide => -15260,                       // O9
        (1, ..) if aromatic_carbons > 0 => 11290,        // O10
        _ if all > 1 && aromatic > 0 && carbons > 0 => 11290, // O10
        _ if all - carbons > 1 => 48330,                 // O11
        _ => -11880,                                     // OS
    }
}
