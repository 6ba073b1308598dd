//! Circular fingerprints (Rogers and Hahn, *Extended-connectivity fingerprints*, 2010), hashed as RDKit's
//! Morgan generator hashes them.

mod index;
mod overlap;
mod page;

use fixedbitset::FixedBitSet;

pub use self::index::{FINGERPRINTS_VERSION, IndexLayout, Postings, Sizes};
pub use self::overlap::{Overlaps, TILE_ROWS};
pub use self::page::Fingerprints;
use crate::Molecule;
use crate::error::{Error, Result, invalid};
use crate::perception::rings::systems;

/// The size of a fingerprint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Circular {
    radius: u32,
    bits: u32,
}

fn hash(parts: impl IntoIterator<Item = u32>) -> u32 {
    parts.into_iter().fold(0, combine)
}

fn combine(seed: u32, part: u32) -> u32 {
    seed ^ part.wrapping_add(0x9e37_79b9).wrapping_add(seed << 6).wrapping_add(seed >> 2)
}

impl Circular {
    /// The greatest radius.
    pub const MAX_RADIUS: u32 = 8;
    /// The most bits.
    pub const MAX_WIDTH: u32 = 1 << 16;

    /// Surroundings of up to `radius` bonds, folded into `bits` bits.
    pub fn new(radius: u32, bits: u32) -> Result<Self> {
        match (radius, bits) {
            (..=Self::MAX_RADIUS, 1..=Self::MAX_WIDTH) => Ok(Self { radius, bits }),
            _ => Err(invalid("a fingerprint has a radius of at most 8, and 1 to 65536 bits")),
        }
    }

    /// The most bonds between an atom and its surroundings.
    pub fn radius(self) -> u32 {
        self.radius
    }

    /// The number of bits, set or not.
    pub fn width(self) -> u32 {
        self.bits
    }

    /// The bits that a molecule sets, in ascending order.
    pub fn of(self, molecule: &Molecule) -> Vec<u16> {
        let mut codes = atom_codes(molecule);
        let mut found = codes.clone();
        let width = molecule.bonds.len().div_ceil(64).max(1);
        // By round and atom, the bonds that its surroundings cover. An atom rests once they are not new.
        let (mut covers, round_size) = (vec![0u64; codes.len() * width], codes.len() * width);
        let mut growing: Vec<_> =
            molecule.positions().filter(|&atom| !molecule.arms(atom).is_empty()).collect();
        let (mut seen, mut around) = (Vec::<(usize, u32, u32)>::with_capacity(2 * codes.len()), Vec::new());
        for round in 0..self.radius {
            let (before, now) = (covers.len() - round_size, covers.len());
            covers.extend_from_within(before..);
            let mut next = vec![0; codes.len()];
            for &atom in &growing {
                let own = now + atom as usize * width;
                for arm in molecule.arms(atom) {
                    covers[own + arm.bond as usize / 64] |= 1 << (arm.bond % 64);
                    (0..width).for_each(|word| {
                        covers[own + word] |= covers[before + arm.atom as usize * width + word]
                    });
                    around.push([
                        [1, 2, 3, 12, 4, 17, 21][molecule.order(arm) as usize],
                        codes[arm.atom as usize],
                    ]);
                }
                around.sort_unstable();
                next[atom as usize] =
                    around.drain(..).map(hash).fold(combine(round, codes[atom as usize]), combine);
                seen.push((own, next[atom as usize], atom));
            }
            let cover = |start: usize| &covers[start..start + width];
            seen.sort_unstable_by(|a, b| {
                let rest =
                    |&(start, code, atom): &(usize, u32, u32)| (&cover(start)[1..], start >= now, code, atom);
                covers[a.0].cmp(&covers[b.0]).then_with(|| rest(a).cmp(&rest(b)))
            });
            seen.dedup_by(|a, b| cover(a.0).iter().eq(cover(b.0)));
            growing = seen.iter().filter(|it| it.0 >= now).map(|it| it.2).collect();
            found.extend(growing.iter().map(|&atom| next[atom as usize]));
            codes = next;
        }
        let mut bits: Vec<_> = found.into_iter().map(|code| (code % self.bits) as u16).collect();
        bits.sort_unstable();
        bits.dedup();
        bits
    }
}

fn atom_codes(molecule: &Molecule) -> Vec<u32> {
    let mut in_ring = vec![false; molecule.atoms.len()];
    systems(molecule).iter().for_each(|(_, arm)| in_ring[arm.atom as usize] = true);
    let code = |atom: u32| {
        let own = molecule.atom(atom);
        let excess = if own.isotope == 0 { 0 } else { i32::from(own.isotope) - own.element.usual_mass() };
        let number = own.element.number().into();
        let parts =
            [number, molecule.connections(atom), molecule.all_hydrogens(atom), own.charge.into(), excess];
        hash(parts.map(i32::cast_unsigned).into_iter().chain(in_ring[atom as usize].then_some(1)))
    };
    molecule.positions().map(code).collect()
}

/// A fingerprint that others are compared with.
#[derive(Clone, Debug)]
pub struct Probe {
    bits: Vec<u16>,
    bitmap: FixedBitSet,
}

impl Probe {
    /// From its bits, in ascending order.
    pub fn new(bits: &[u16]) -> Self {
        let mut bitmap = FixedBitSet::with_capacity(bits.last().map_or(0, |&last| usize::from(last) + 1));
        bits.iter().for_each(|&bit| bitmap.insert(bit.into()));
        Self { bits: bits.to_vec(), bitmap }
    }

    /// Of the bits that it or another fingerprint has, the share that both have; 0 if neither has any.
    #[inline]
    pub fn tanimoto(&self, other: &[u16]) -> f64 {
        let common = other.iter().filter(|&&bit| self.bitmap.contains(bit.into())).count();
        similarity(common, self.bits.len() + other.len())
    }
}

/// The Tanimoto similarity of two fingerprints whose sizes add up to `total`.
#[inline]
fn similarity(common: usize, total: usize) -> f64 {
    common as f64 / total.saturating_sub(common).max(1) as f64
}

fn damaged() -> Error {
    hassedb_containment::Error::Damaged("a page of fingerprints is malformed").into()
}
