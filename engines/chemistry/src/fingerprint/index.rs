//! The pages of a segment's fingerprint index: an inverted index, since fingerprints are sparse.
//!
//! First come the [`Fingerprints`] of each block. Unless the segment is small, the size of every row's fingerprint
//! follows, and then the [`Postings`] of each bit. A search reads only those of the bits that its probe sets.

use hassedb_graph::varint;

use super::overlap::{TILE_ROWS, Tile};
use super::page::{ABSENT, decode_words, encode_words};
use super::{Circular, Fingerprints, damaged};
use crate::error::Result;

/// Changes whenever the pages would be read differently, or a molecule would set other bits.
pub const FINGERPRINTS_VERSION: u32 = 1;

/// Fewer fingerprints are compared one by one faster than a probe's postings are found.
const MIN_ROWS: usize = 256;
/// A page of postings holds as many bits as have about this many tiles in all.
const PAGE_TILES: usize = 64;
/// A bit that one row in this many has is stored as a bitmap, and a rarer one as a list.
const DENSE: usize = 16;

/// Where the parts of one segment's index lie.
#[derive(Clone, Copy, Debug)]
pub struct IndexLayout {
    /// The rows of the segment.
    pub rows: usize,
    /// Its blocks. The page of a block's fingerprints has the block's number.
    pub blocks: usize,
}

impl IndexLayout {
    /// The page of the [`Sizes`], if there are postings.
    pub fn sizes_page(self) -> Option<usize> {
        (self.rows >= MIN_ROWS).then_some(self.blocks)
    }

    fn tiles(self) -> usize {
        self.rows.div_ceil(TILE_ROWS)
    }

    fn bits_per_page(self) -> usize {
        (PAGE_TILES / self.tiles()).max(1)
    }

    /// The page of a bit's postings, and its first tile in that.
    pub(super) fn locate(self, bit: u16) -> (usize, usize) {
        let (bit, per_page) = (usize::from(bit), self.bits_per_page());
        (self.blocks + 1 + bit / per_page, bit % per_page * self.tiles())
    }

    /// All the pages, from the fingerprints of each block.
    pub fn build(blocks: &[Fingerprints], circular: Circular) -> Vec<Vec<u8>> {
        let sizes = || blocks.iter().flat_map(|block| block.sizes.iter().copied());
        let layout = Self { rows: sizes().count(), blocks: blocks.len() };
        let mut pages: Vec<_> = blocks.iter().map(Fingerprints::encode).collect();
        if layout.sizes_page().is_none() {
            return pages;
        }
        pages.push(encode_words(sizes()));

        let per_page = layout.bits_per_page();
        let mut lists = vec![Vec::new(); (circular.width() as usize).next_multiple_of(per_page)];
        for (row, bits) in (0..).zip(blocks.iter().flat_map(Fingerprints::iter)) {
            bits.into_iter().flatten().for_each(|&bit| lists[usize::from(bit)].push(row));
        }
        pages.extend(lists.chunks(per_page).map(|lists| {
            let mut page = Vec::new();
            lists.iter().for_each(|rows| layout.put_rows(rows, &mut page));
            page
        }));
        pages
    }

    fn is_dense(self, count: usize) -> bool {
        count >= self.rows / DENSE
    }

    /// Appends the number of rows, and then their bitmap or the gaps between them.
    fn put_rows(self, rows: &[u32], page: &mut Vec<u8>) {
        varint::put(page, rows.len() as u64);
        if self.is_dense(rows.len()) {
            let mut bitmap = vec![0; self.tiles() * size_of::<Tile>()];
            rows.iter().for_each(|&row| bitmap[row as usize / 8] |= 1 << (row % 8));
            page.extend(bitmap);
        } else {
            let before = [&0].into_iter().chain(rows);
            rows.iter().zip(before).for_each(|(row, before)| varint::put(page, (row - before).into()));
        }
    }

    /// Takes what [`Self::put_rows`] wrote off the front of a page.
    fn take_rows(self, page: &mut &[u8], bitmap: &mut [Tile]) -> Option<()> {
        let count = usize::try_from(varint::take(page)?).ok()?;
        if self.is_dense(count) {
            let stored = page.split_off(..size_of_val(bitmap))?.as_chunks().0;
            let words = bitmap.iter_mut().flat_map(|tile| &mut tile.0);
            words.zip(stored).for_each(|(word, &stored)| *word = u64::from_le_bytes(stored));
        } else {
            let mut row = 0_usize;
            for _ in 0..count {
                row = row.checked_add(varint::take(page)?.try_into().ok()?)?;
                bitmap.get_mut(row / TILE_ROWS)?.insert(row % TILE_ROWS);
            }
        }
        Some(())
    }
}

/// For each of a run of bits, a bitmap of the rows that have it.
#[derive(Debug)]
pub struct Postings(pub(super) Vec<Tile>);

impl Postings {
    /// Reads a page.
    pub fn decode(mut page: &[u8], layout: IndexLayout) -> Result<Self> {
        let mut tiles = vec![Tile::EMPTY; layout.bits_per_page() * layout.tiles()];
        for bitmap in tiles.chunks_mut(layout.tiles()) {
            layout.take_rows(&mut page, bitmap).ok_or_else(damaged)?;
        }
        Ok(Self(tiles))
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.0)
    }
}

/// The number of bits that each row sets.
#[derive(Debug)]
pub struct Sizes {
    pub(super) sizes: Vec<u16>,
    /// The rows that have no fingerprint.
    pub(super) absent: Vec<Tile>,
}

impl Sizes {
    /// Reads the page.
    pub fn decode(page: &[u8], layout: IndexLayout) -> Result<Self> {
        let sizes = decode_words(page);
        if sizes.len() != layout.rows {
            return Err(damaged());
        }
        let mut absent = vec![Tile::EMPTY; layout.tiles()];
        for (tile, sizes) in absent.iter_mut().zip(sizes.chunks(TILE_ROWS)) {
            if sizes.contains(&ABSENT) {
                (0..sizes.len()).filter(|&row| sizes[row] == ABSENT).for_each(|row| tile.insert(row));
            }
        }
        Ok(Self { sizes, absent })
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.sizes) + size_of_val(&*self.absent)
    }
}
