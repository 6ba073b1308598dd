//! Counts the bits that each row shares with a probe, by adding up the postings of the probe's bits.
//!
//! The counts are bit-sliced: plane i holds bit i of every row's count, so one vector instruction serves hundreds of
//! rows. Carry-save adders take eight postings at a time (Harley and Seal). A similarity of t needs at least t times
//! the probe's bits, and only the rows that have so many are looked at one by one.

use std::sync::Arc;

use hassedb_containment::prefetch;
use multiversion::multiversion;

use super::page::ABSENT;
use super::{IndexLayout, Postings, Probe, Sizes, similarity};

/// The rows that are counted together.
pub const TILE_ROWS: usize = 1024;
const WORD: usize = u64::BITS as usize;
/// Enough to count every bit of the widest fingerprint.
const PLANES: usize = 17;
/// The postings that are added at once, and the planes that this takes.
const GROUP: usize = 8;
const GROUP_PLANES: usize = 3;

/// A bit for each of [`TILE_ROWS`] rows.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Tile(pub [u64; TILE_ROWS / WORD]);

impl Tile {
    pub const EMPTY: Self = Self([0; _]);
    const FULL: Self = Self([u64::MAX; _]);

    #[inline(always)]
    pub fn insert(&mut self, row: usize) {
        self.0[row / WORD] |= 1 << (row % WORD);
    }
}

/// One probe, set against the rows of one segment.
pub struct Overlaps {
    sizes: Arc<Sizes>,
    /// For each bit of the probe, a page and the first of the bit's tiles in it.
    postings: Vec<(Arc<Postings>, usize)>,
}

impl Overlaps {
    /// `page` gives the pages of postings by number.
    pub fn new<E>(
        probe: &Probe,
        layout: IndexLayout,
        sizes: Arc<Sizes>,
        mut page: impl FnMut(usize) -> Result<Arc<Postings>, E>,
    ) -> Result<Self, E> {
        let mut postings = Vec::with_capacity(probe.bits.len());
        for (number, first) in probe.bits.iter().map(|&bit| layout.locate(bit)) {
            postings.push((page(number)?, first));
        }
        Ok(Self { sizes, postings })
    }

    /// Shows, in order, the rows of a tile whose similarity is `least` or more, and those that have no fingerprint.
    pub fn visit(&self, tile: usize, least: f64, mut visit: impl FnMut(usize, Option<f64>)) {
        let own = self.postings.len();
        // A little is taken off, so that rounding loses no row.
        let needed = (least.clamp(0.0, 1.0) * own as f64 - 1e-6).ceil() as usize;
        let mut planes = [Tile::EMPTY; PLANES];
        let planes = &mut planes[..(usize::BITS - own.leading_zeros()).max(GROUP_PLANES as u32) as usize];
        let enough = count(&self.postings, tile, planes, needed);

        for (word, (enough, absent)) in enough.0.into_iter().zip(self.sizes.absent[tile].0).enumerate() {
            let mut left = enough | absent;
            while left != 0 {
                let bit = left.trailing_zeros();
                left &= left - 1;
                let row = tile * TILE_ROWS + word * WORD + bit as usize;
                let Some(&size) = self.sizes.sizes.get(row) else { return };
                let common =
                    planes.iter().rev().fold(0, |count, plane| 2 * count + (plane.0[word] >> bit & 1));
                let similarity = similarity(common as usize, own + usize::from(size));
                if size == ABSENT {
                    visit(row, None);
                } else if similarity >= least {
                    visit(row, Some(similarity));
                }
            }
        }
    }
}

/// Adds two bits to a third, and gives the carry.
#[inline(always)]
fn add(sum: &mut u64, a: u64, b: u64) -> u64 {
    let odd = a ^ b;
    let carry = (a & b) | (odd & *sum);
    *sum ^= odd;
    carry
}

/// Adds one tile of each of the postings to the planes, and gives the rows whose count is at least `needed`.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
fn count(postings: &[(Arc<Postings>, usize)], tile: usize, planes: &mut [Tile], needed: usize) -> Tile {
    let [ones, twos, fours, higher @ ..] = planes else { unreachable!("a group takes three planes") };
    for group in postings.chunks(GROUP) {
        let mut terms = [&Tile::EMPTY; GROUP];
        for (term, (page, first)) in terms.iter_mut().zip(group) {
            *term = &page.0[first + tile];
            // The processor cannot follow so many streams by itself.
            let next = std::ptr::from_ref(*term).wrapping_add(1);
            [0, 64].into_iter().for_each(|line| prefetch(next.wrapping_byte_add(line)));
        }
        let mut carries = Tile::EMPTY;
        for word in 0..carries.0.len() {
            let mut add_two = |at: usize| add(&mut ones.0[word], terms[at].0[word], terms[at + 1].0[word]);
            let [a, b, c, d] = [add_two(0), add_two(2), add_two(4), add_two(6)];
            let [low, high] = [add(&mut twos.0[word], a, b), add(&mut twos.0[word], c, d)];
            carries.0[word] = add(&mut fours.0[word], low, high);
        }
        for plane in &mut *higher {
            plane.0.iter_mut().zip(&mut carries.0).for_each(|(sum, carry)| *carry = add(sum, *carry, 0));
        }
    }

    // From the lowest plane up: whether the count's bits so far are at least those of `needed`.
    let mut enough = Tile::FULL;
    for (position, plane) in planes.iter().enumerate() {
        let words = enough.0.iter_mut().zip(&plane.0);
        if needed >> position & 1 == 1 {
            words.for_each(|(enough, bits)| *enough &= bits);
        } else {
            words.for_each(|(enough, bits)| *enough |= bits);
        }
    }
    enough
}
