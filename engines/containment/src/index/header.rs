//! Page 0 of an index: the dictionary of coordinates, and what is known of each graph.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::INDEX_VERSION;
use super::bytes::{Reader, put};
use super::key::{FAMILIES, Key};
use super::page::{PageAllocator, PostingList};
use crate::Error;

/// The most graphs that one index holds.
pub(super) const MAX_ROWS: usize = 1 << 16;

/// The first page of a segment's dominance index, which says where to find the rest.
#[derive(Debug)]
pub struct Index {
    pub(super) summary: Summary,
    /// In order of key.
    pub(super) coordinates: Vec<Coordinate>,
    /// By family, how many graphs are uncounted.
    pub(super) exempt_counts: [usize; FAMILIES],
    positions: HashMap<Key, u32>,
    lists: Vec<PostingList>,
    /// In an index of sets, where each label's coordinates start.
    pub(super) groups: OnceLock<Vec<usize>>,
}

/// What the header says of the graphs. Each bitmap is empty if it would have no member.
#[derive(Debug, Default)]
pub(super) struct Summary {
    pub rows: usize,
    pub directed: bool,
    /// The mean number of nodes and edges.
    pub graph_size: usize,
    /// By family, the graphs in which it was not counted in full. No coordinate of it can rule them out.
    pub uncounted: [Vec<u64>; FAMILIES],
    /// The graphs that have a node with no label, and those that have a node or an edge with none.
    pub with_wildcards: [Vec<u64>; 2],
}

#[derive(Debug)]
pub(super) struct Coordinate {
    pub key: Key,
    /// The highest bucket that any graph reaches.
    pub max_bucket: u8,
    lists: Range<u32>,
}

impl Index {
    /// Reads page 0.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let reader = &mut Reader(bytes);
        let summary = Summary::read(reader)?;
        let count = reader.number::<usize>()?.min(bytes.len());
        let mut allocator = PageAllocator::new(summary.rows);
        let (mut coordinates, mut lists) = (Vec::with_capacity(count), Vec::with_capacity(2 * count));
        let mut key = Key(0);
        for _ in 0..count {
            key.0 = key.0.wrapping_add(reader.number()?);
            let max_bucket = reader.number()?;
            let first = lists.len() as u32;
            for _ in 0..reader.number::<u8>()? {
                lists.push(allocator.place(reader.number()?, reader.number()?));
            }
            coordinates.push(Coordinate { key, max_bucket, lists: first..lists.len() as u32 });
        }
        if !reader.0.is_empty() {
            return Err(Error::Damaged("the header is too long"));
        }
        let positions = coordinates.iter().map(|coordinate| coordinate.key).zip(0..).collect();
        let exempt_counts = summary
            .uncounted
            .each_ref()
            .map(|words| words.iter().map(|word| word.count_ones() as usize).sum());
        Ok(Self { summary, coordinates, exempt_counts, positions, lists, groups: OnceLock::new() })
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        let bitmaps = self.summary.bitmaps().map(|words| size_of_val(&**words)).sum::<usize>();
        let positions = self.positions.capacity() * (size_of::<(Key, u32)>() + 1);
        bitmaps
            + positions
            + size_of_val(&*self.coordinates)
            + self.lists.capacity() * size_of::<PostingList>()
    }

    pub(super) fn coordinate(&self, key: Key) -> Option<&Coordinate> {
        self.positions.get(&key).map(|&position| &self.coordinates[position as usize])
    }

    /// By ascending bucket. The first is of bucket 1.
    pub(super) fn lists(&self, coordinate: &Coordinate) -> &[PostingList] {
        &self.lists[coordinate.lists.start as usize..coordinate.lists.end as usize]
    }
}

impl Summary {
    fn bitmaps(&self) -> impl Iterator<Item = &Vec<u64>> {
        self.uncounted.iter().chain(&self.with_wildcards)
    }

    /// Starts a header that is to have so many coordinates.
    pub fn write(&self, coordinates: usize) -> Vec<u8> {
        let mut header = Vec::new();
        for number in [INDEX_VERSION as usize, self.rows, self.directed.into(), self.graph_size] {
            put(&mut header, number as u64);
        }
        for words in self.bitmaps() {
            put(&mut header, u64::from(!words.is_empty()));
            header.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        }
        put(&mut header, coordinates as u64);
        header
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, Error> {
        if reader.number::<u32>()? != INDEX_VERSION {
            return Err(Error::Damaged("it is of another version"));
        }
        let rows = reader.number()?;
        if rows > MAX_ROWS {
            return Err(Error::Damaged("it has too many rows"));
        }
        let (directed, graph_size) = (reader.number::<u8>()? != 0, reader.number::<u32>()? as usize);
        let mut summary = Self { rows, directed, graph_size, ..Self::default() };
        for words in summary.uncounted.iter_mut().chain(&mut summary.with_wildcards) {
            if reader.number::<u8>()? != 0 {
                *words = reader.words(rows.div_ceil(64))?;
            }
        }
        Ok(summary)
    }
}

/// Appends a coordinate whose key is `step` past the one before.
pub(super) fn write_coordinate(header: &mut Vec<u8>, step: u64, max_bucket: u8, lists: &[PostingList]) {
    [step, max_bucket.into(), lists.len() as u64].into_iter().for_each(|number| put(header, number));
    for list in lists {
        put(header, list.bucket.into());
        put(header, list.cardinality.into());
    }
}
