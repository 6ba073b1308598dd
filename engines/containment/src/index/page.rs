//! Pages of posting lists. A *posting list* is the set of graphs whose count of one feature reaches one bucket.
//!
//! A posting list with many graphs is a bitmap, and any other a list of rows. The two kinds fill separate pages, which
//! compress better apart. A page's first byte tells its kind; a page of lists then holds the difference,
//! modulo 2¹⁶, from each row to the next.

use super::bytes::{Reader, put};
use crate::Error;

/// A page of lists is closed once it has this many rows, and one of bitmaps once it has this many words.
const PAGE_ITEMS: [usize; 2] = [8 << 10, 2 << 10];
/// A posting list with at least one graph in this many is a bitmap.
const BITMAP_SHARE: usize = 32;

/// Any page of an index but the first.
#[derive(Debug, Default)]
pub struct Page {
    /// One of the two is empty.
    rows: Vec<u16>,
    words: Vec<u64>,
}

/// Where a posting list is, and what is known of it without its page.
#[derive(Clone, Copy, Debug)]
pub(super) struct PostingList {
    pub bucket: u8,
    pub cardinality: u32,
    pub page: u32,
    offset: u16,
}

#[derive(Clone, Copy)]
pub(super) enum Members<'a> {
    Bitmap(&'a [u64]),
    List(&'a [u16]),
}

pub(super) fn is_bitmap(cardinality: usize, rows: usize) -> bool {
    cardinality * BITMAP_SHARE >= rows
}

impl Page {
    /// Reads a page.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let mut reader = Reader(bytes);
        let mut page = Self::default();
        if reader.number::<u8>()? != 0 {
            page.words = reader.words(reader.0.len().div_ceil(8))?;
        }
        page.rows.reserve_exact(reader.0.len());
        let mut row = 0u16;
        while !reader.0.is_empty() {
            row = row.wrapping_add(reader.number()?);
            page.rows.push(row);
        }
        Ok(page)
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        self.rows.capacity() * size_of::<u16>() + size_of_val(&*self.words)
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = vec![u8::from(!self.words.is_empty())];
        bytes.extend(self.words.iter().flat_map(|word| word.to_le_bytes()));
        let mut previous = 0;
        for &row in &self.rows {
            put(&mut bytes, row.wrapping_sub(previous).into());
            previous = row;
        }
        bytes
    }

    /// Appends a posting list of a segment of `rows` graphs. Its members ascend.
    pub(super) fn push(&mut self, members: impl ExactSizeIterator<Item = u16>, rows: usize) {
        if !is_bitmap(members.len(), rows) {
            return self.rows.extend(members);
        }
        let start = self.words.len();
        self.words.resize(start + rows.div_ceil(64), 0);
        let words = &mut self.words[start..];
        members.for_each(|row| words[usize::from(row / 64)] |= 1 << (row % 64));
    }

    /// The members of a posting list of this page. Those of a damaged list may be out of order or of range.
    pub(super) fn members(&self, list: &PostingList, rows: usize) -> Result<Members<'_>, Error> {
        let start = usize::from(list.offset);
        let cardinality = list.cardinality as usize;
        let members = if is_bitmap(cardinality, rows) {
            self.words.get(start..start + rows.div_ceil(64)).map(Members::Bitmap)
        } else {
            self.rows.get(start..start + cardinality).map(Members::List)
        };
        members.ok_or(Error::Damaged("a page is too short"))
    }
}

/// Gives posting lists their places, in the same way for the writer and the reader of an index.
pub(super) struct PageAllocator {
    rows: usize,
    pages: u32,
    /// For lists and for bitmaps, the open page and its length.
    open: [(u32, usize); 2],
}

impl PageAllocator {
    pub fn new(rows: usize) -> Self {
        Self { rows, pages: 0, open: PAGE_ITEMS.map(|full| (0, full)) }
    }

    pub fn place(&mut self, bucket: u8, cardinality: u32) -> PostingList {
        let bitmap = is_bitmap(cardinality as usize, self.rows);
        let (page, length) = &mut self.open[usize::from(bitmap)];
        if *length >= PAGE_ITEMS[usize::from(bitmap)] {
            self.pages += 1;
            *page = self.pages;
            *length = 0;
        }
        let offset = *length as u16;
        *length += if bitmap { self.rows.div_ceil(64) } else { cardinality as usize };
        PostingList { bucket, cardinality, page: *page, offset }
    }
}
