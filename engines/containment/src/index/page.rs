//! Pages of rungs. A *rung* is the set of graphs whose count of one feature reaches one grade.
//!
//! A rung with many graphs is a bitmap, and any other a list of gaps. The two kinds fill separate pages,
//! which compress better apart.

use super::bytes::{Reader, put};
use crate::Error;

/// A page is closed once it has this many bytes.
const PAGE_BYTES: usize = 16 << 10;
/// A rung with at least one graph in this many is a bitmap.
const BITMAP_SHARE: usize = 24;

/// Any page of an index but the first.
#[derive(Debug)]
pub struct Page(Box<[u8]>);

impl Page {
    /// Reads a page.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.is_empty() { Err(Error::Damaged("a page is empty")) } else { Ok(Self(bytes.into())) }
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        self.0.len()
    }

    /// The members of a rung of this page, in a segment of `rows` graphs.
    pub(super) fn members(&self, rung: &Rung, rows: usize) -> Result<Members<'_>, Error> {
        let bytes = self.0.get(rung.offset as usize..).and_then(|rest| rest.get(..rung.bytes as usize));
        let bytes = bytes.ok_or(Error::Damaged("a page is too short"))?;
        Ok(match is_bitmap(rung.population as usize, rows) {
            true => Members::Bitmap(bytes.as_chunks().0),
            false => Members::Gaps(bytes),
        })
    }
}

/// Where a rung is, and what is known of it without its page.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rung {
    pub grade: u8,
    pub population: u32,
    pub page: u32,
    offset: u16,
    pub bytes: u16,
}

pub(super) enum Members<'a> {
    Bitmap(&'a [[u8; 8]]),
    /// For each member, the rows passed over since the one before.
    Gaps(&'a [u8]),
}

impl Members<'_> {
    /// Writes the members over a bitmap of the segment's rows.
    pub fn unpack(&self, words: &mut [u64]) -> Result<(), Error> {
        match *self {
            Self::Bitmap(stored) => {
                words.iter_mut().zip(stored).for_each(|(word, bytes)| *word = u64::from_le_bytes(*bytes))
            }
            Self::Gaps(bytes) => {
                words.fill(0);
                let (mut reader, mut next) = (Reader(bytes), 0);
                while !reader.0.is_empty() {
                    let row = next + reader.number::<u16>()? as usize;
                    *words.get_mut(row / 64).ok_or(Error::Damaged("a row is past the end"))? |=
                        1 << (row % 64);
                    next = row + 1;
                }
            }
        }
        Ok(())
    }
}

pub(super) fn is_bitmap(population: usize, rows: usize) -> bool {
    population * BITMAP_SHARE >= rows
}

pub(super) fn bitmap_bytes(rows: usize) -> usize {
    8 * rows.div_ceil(64)
}

/// Appends ascending rows in the form that their number calls for.
pub(super) fn pack(members: &[u32], rows: usize, bytes: &mut Vec<u8>) {
    if is_bitmap(members.len(), rows) {
        let start = bytes.len();
        bytes.resize(start + bitmap_bytes(rows), 0);
        members.iter().for_each(|&row| bytes[start + row as usize / 8] |= 1 << (row % 8));
    } else {
        let mut next = 0;
        for &row in members {
            put(bytes, (row - next).into());
            next = row + 1;
        }
    }
}

/// Gives rungs their places, in the same way for the writer and the reader of an index.
pub(super) struct Shelves {
    rows: usize,
    pages: u32,
    /// For lists and for bitmaps, the open page and its length.
    open: [(u32, usize); 2],
}

impl Shelves {
    pub fn new(rows: usize) -> Self {
        Self { rows, pages: 0, open: [(0, PAGE_BYTES); 2] }
    }

    pub fn place(&mut self, grade: u8, population: u32, bytes: u16) -> Rung {
        let (page, length) = &mut self.open[usize::from(is_bitmap(population as usize, self.rows))];
        if *length >= PAGE_BYTES {
            self.pages += 1;
            (*page, *length) = (self.pages, 0);
        }
        let offset = *length as u16;
        *length += usize::from(bytes);
        Rung { grade, population, page: *page, offset, bytes }
    }
}
