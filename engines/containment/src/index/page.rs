//! The pages of an index, which are searched as they are stored. A *posting list* is the set of graphs whose count of
//! one feature reaches one bucket. It is a bitmap if it has many graphs, and otherwise their rows in order.
//!
//! A *directory page* holds a run of coordinates. After its tag come their number and that of the first long list
//! among theirs; then their keys; where each one's heads start; a head for each posting list; and the short lists.
//! A long list has a page of its own. Rows are differences in LEB128, and other numbers have their lowest byte first.

use std::sync::Arc;

use super::bytes::{Reader, put};
use super::key::Key;
use crate::Error;
use crate::prefetch::prefetch;

/// The first byte of each kind of page. That of the header is its version.
const DIRECTORY: u8 = 0;
const ROWS: u8 = 1;
const BITMAP: u8 = 2;

/// A directory page is closed once it has this many bytes, and a list with more than the next is long.
const DIRECTORY_BYTES: usize = if cfg!(test) { 256 } else { 4 << 10 };
const SHORT_LIST_BYTES: usize = if cfg!(test) { 8 } else { 512 };
/// A posting list with at least one graph in this many is a bitmap.
const BITMAP_SHARE: usize = 32;

const KEYS_START: usize = 7;
/// A list's bucket, the highest that any graph reaches, one less than its cardinality, and its place.
type Head = [u8; 6];

/// Any page of an index but the first.
#[derive(Debug)]
pub struct Page(Vec<u8>);

/// A posting list, as its directory page tells of it.
#[derive(Clone, Debug)]
pub(super) struct PostingList {
    pub cardinality: usize,
    pub place: Place,
}

impl PostingList {
    pub fn is_long(&self) -> bool {
        matches!(self.place, Place::Long(_))
    }
}

#[derive(Clone, Debug)]
pub(super) enum Place {
    /// In a directory page, from this byte on.
    Short(Arc<Page>, usize),
    /// Its number among the long lists.
    Long(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Members<'a> {
    Bitmap(&'a [[u8; 8]]),
    List(&'a [[u8; 2]]),
}

/// The posting lists of one feature, by ascending bucket. The first is of bucket 1.
#[derive(Clone, Copy)]
pub(super) struct Coordinate<'a> {
    page: &'a Arc<Page>,
    heads: &'a [Head],
    rows: usize,
}

fn is_bitmap(cardinality: usize, rows: usize) -> bool {
    cardinality * BITMAP_SHARE >= rows
}

/// The bytes of a list in memory.
fn list_bytes(cardinality: usize, rows: usize) -> usize {
    if is_bitmap(cardinality, rows) { 8 * rows.div_ceil(64) } else { 2 * cardinality }
}

/// Fills `rows` with those that some differences lead to.
#[inline]
fn read_rows(steps: &[u8], rows: &mut [[u8; 2]]) -> Result<(), Error> {
    let (mut reader, mut last) = (Reader(steps), 0_u16);
    for row in rows {
        last = last.wrapping_add(reader.number()?);
        *row = last.to_le_bytes();
    }
    Ok(())
}

fn too_short() -> Error {
    Error::Damaged("a page is too short")
}

impl Page {
    /// Reads a page.
    pub fn decode(bytes: Vec<u8>) -> Result<Self, Error> {
        match bytes.split_first() {
            Some((&DIRECTORY, _)) if bytes.len() >= KEYS_START => Ok(Self(bytes)),
            Some((&BITMAP, _)) => Ok(Self(bytes)),
            Some((&ROWS, steps)) => {
                // Each number ends in its only byte below 128.
                let count = steps.iter().filter(|&&byte| byte < 128).count();
                let mut page = vec![ROWS; 1 + 2 * count];
                read_rows(steps, page[1..].as_chunks_mut().0)?;
                Ok(Self(page))
            }
            _ => Err(Error::Damaged("a page is of no known kind")),
        }
    }

    /// Whether a page is a long list, which compression may make much smaller.
    pub fn is_compressible(bytes: &[u8]) -> bool {
        matches!(bytes, [ROWS | BITMAP, ..])
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        self.0.capacity()
    }

    /// The keys of a directory page, in order.
    #[inline]
    pub(super) fn keys(&self) -> Result<&[[u8; 8]], Error> {
        let [DIRECTORY, low, high, ..] = self.0[..] else {
            return Err(Error::Damaged("a page is out of place"));
        };
        self.0[KEYS_START..].as_chunks().0.get(..u16::from_le_bytes([low, high]).into()).ok_or_else(too_short)
    }

    /// Asks the processor for the start of a directory page, where its keys lie.
    #[inline]
    pub(super) fn prefetch_keys(&self) {
        (0..8).for_each(|line| prefetch(self.0.as_ptr().wrapping_add(64 * line)));
    }

    /// The coordinate at a position among the keys, in a segment of so many rows.
    #[inline]
    pub(super) fn coordinate(
        self: &Arc<Self>,
        position: usize,
        rows: usize,
    ) -> Result<Coordinate<'_>, Error> {
        let count = self.keys()?.len();
        let (starts, heads) =
            self.0[KEYS_START + 8 * count..].split_at_checked(2 * (count + 1)).ok_or_else(too_short)?;
        let [start, end] =
            [position, position + 1].map(|at| u16::from_le_bytes(starts.as_chunks().0[at]).into());
        let heads = heads.as_chunks().0.get(start..end).filter(|heads| !heads.is_empty());
        Ok(Coordinate { page: self, heads: heads.ok_or_else(too_short)?, rows })
    }

    /// The members of a short list that starts at a byte. Those of a damaged list may be out of order or of range.
    #[inline]
    pub(super) fn short_list<'a>(
        &'a self,
        start: usize,
        cardinality: usize,
        rows: usize,
        buffer: &'a mut Vec<[u8; 2]>,
    ) -> Result<Members<'a>, Error> {
        if is_bitmap(cardinality, rows) {
            return self.members(start, cardinality, rows);
        }
        buffer.resize(cardinality, [0; 2]);
        read_rows(&self.0[start..], buffer)?;
        Ok(Members::List(buffer))
    }

    /// The members of the long list that is this page.
    #[inline]
    pub(super) fn long_list(&self, cardinality: usize, rows: usize) -> Result<Members<'_>, Error> {
        self.members(1, cardinality, rows)
    }

    #[inline]
    fn members(&self, start: usize, cardinality: usize, rows: usize) -> Result<Members<'_>, Error> {
        let bytes = self.0.get(start..start + list_bytes(cardinality, rows)).ok_or_else(too_short)?;
        if is_bitmap(cardinality, rows) {
            Ok(Members::Bitmap(bytes.as_chunks().0))
        } else {
            Ok(Members::List(bytes.as_chunks().0))
        }
    }
}

impl Coordinate<'_> {
    /// The highest bucket that any graph reaches.
    pub fn max_bucket(&self) -> u8 {
        self.heads[0][1]
    }

    /// The smallest list that has every graph that reaches a bucket.
    #[inline]
    pub fn reaching(&self, bucket: u8) -> PostingList {
        self.list(self.heads.iter().rfind(|head| head[0] <= bucket).unwrap_or(&self.heads[0]))
    }

    /// The largest list whose graphs all exceed a bucket.
    pub fn exceeding(&self, bucket: u8) -> Option<PostingList> {
        self.heads.iter().find(|head| head[0] > bucket).map(|head| self.list(head))
    }

    #[inline]
    fn list(&self, head: &Head) -> PostingList {
        let cardinality = 1 + usize::from(u16::from_le_bytes([head[2], head[3]]));
        let place = usize::from(u16::from_le_bytes([head[4], head[5]]));
        let bytes = &self.page.0;
        let place = if list_bytes(cardinality, self.rows) <= SHORT_LIST_BYTES {
            Place::Short(self.page.clone(), bytes.len().saturating_sub(place))
        } else {
            Place::Long(u32::from_le_bytes([bytes[3], bytes[4], bytes[5], bytes[6]]) as usize + place)
        };
        PostingList { cardinality, place }
    }
}

/// Writes the pages of coordinates that come in order of key.
#[derive(Default)]
pub(super) struct PageWriter {
    rows: usize,
    /// The first key of each directory page.
    pub fences: Vec<Key>,
    pub directory: Vec<Vec<u8>>,
    pub long_lists: Vec<Vec<u8>>,
    open: OpenPage,
}

#[derive(Default)]
struct OpenPage {
    keys: Vec<Key>,
    /// Where each coordinate's heads start.
    starts: Vec<u16>,
    heads: Vec<Head>,
    /// They are stored in reverse order, so that each one's place, counted back from the end, is known at once.
    short_lists: Vec<Vec<u8>>,
    short_bytes: usize,
    long_lists: usize,
}

impl PageWriter {
    pub fn new(rows: usize) -> Self {
        Self { rows, ..Self::default() }
    }

    /// Starts a coordinate.
    pub fn add_key(&mut self, key: Key) {
        let open = &self.open;
        if 10 * open.keys.len() + size_of_val(&*open.heads) + open.short_bytes >= DIRECTORY_BYTES {
            self.close_page();
        }
        self.open.keys.push(key);
        self.open.starts.push(self.open.heads.len() as u16);
    }

    /// Adds the next list of the last coordinate. Its members ascend, and there is at least one.
    pub fn add_list(&mut self, bucket: u8, max_bucket: u8, members: impl ExactSizeIterator<Item = u16>) {
        let (cardinality, open) = (members.len(), &mut self.open);
        let length = list_bytes(cardinality, self.rows);
        let mut bytes = Vec::with_capacity(1 + length);
        let is_long = length > SHORT_LIST_BYTES;
        if is_bitmap(cardinality, self.rows) {
            bytes.extend(is_long.then_some(BITMAP));
            let start = bytes.len();
            bytes.resize(start + length, 0);
            members.for_each(|row| bytes[start + usize::from(row / 8)] |= 1 << (row % 8));
        } else {
            let mut previous = 0;
            bytes.extend(is_long.then_some(ROWS));
            members.for_each(|row| put(&mut bytes, (row - std::mem::replace(&mut previous, row)).into()));
        }

        let place = if is_long {
            self.long_lists.push(bytes);
            open.long_lists += 1;
            open.long_lists - 1
        } else {
            open.short_bytes += bytes.len();
            open.short_lists.push(bytes);
            open.short_bytes
        };
        let [[a, b], [c, d]] = [cardinality - 1, place].map(|number| (number as u16).to_le_bytes());
        open.heads.push([bucket, max_bucket, a, b, c, d]);
    }

    /// Ends the open directory page, if it has any coordinate.
    pub fn close_page(&mut self) {
        let OpenPage { keys, starts, heads, short_lists, long_lists, .. } = std::mem::take(&mut self.open);
        let Some(&first) = keys.first() else { return };
        let mut bytes = vec![DIRECTORY];
        bytes.extend((keys.len() as u16).to_le_bytes());
        bytes.extend(((self.long_lists.len() - long_lists) as u32).to_le_bytes());
        bytes.extend(keys.iter().flat_map(|key| key.0.to_le_bytes()));
        bytes.extend(starts.into_iter().chain([heads.len() as u16]).flat_map(u16::to_le_bytes));
        bytes.extend_from_slice(heads.as_flattened());
        short_lists.iter().rev().for_each(|list| bytes.extend_from_slice(list));
        self.fences.push(first);
        self.directory.push(bytes);
    }
}
