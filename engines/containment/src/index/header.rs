//! Page 0 of an index: what is known of each graph, and which directory page holds each key.

use super::INDEX_VERSION;
use super::bytes::{Reader, put};
use super::key::{FAMILIES, Key};
use crate::Error;

/// The most graphs that one index holds.
pub(super) const MAX_ROWS: usize = 1 << 16;

/// The first page of a segment's dominance index, which says where to find the rest.
#[derive(Debug)]
pub struct Index {
    pub(super) summary: Summary,
    /// By family, how many graphs are uncounted.
    pub(super) exempt_counts: [usize; FAMILIES],
    pub(super) coordinate_count: usize,
    /// The first key of each directory page. Those pages follow this one, and the long lists follow them.
    pub(super) fences: Vec<Key>,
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

impl Index {
    /// Reads page 0.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let reader = &mut Reader(bytes);
        let summary = Summary::read(reader)?;
        let (coordinate_count, pages) = (reader.number()?, reader.number::<u32>()?);
        let fences = reader.words(pages as usize)?.into_iter().map(Key).collect();
        if !reader.0.is_empty() {
            return Err(Error::Damaged("the header is too long"));
        }
        let exempt_counts = summary
            .uncounted
            .each_ref()
            .map(|words| words.iter().map(|word| word.count_ones() as usize).sum());
        Ok(Self { summary, exempt_counts, coordinate_count, fences })
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        self.summary.bitmaps().map(|words| size_of_val(&**words)).sum::<usize>() + size_of_val(&*self.fences)
    }
}

impl Summary {
    fn bitmaps(&self) -> impl Iterator<Item = &Vec<u64>> {
        self.uncounted.iter().chain(&self.with_wildcards)
    }

    /// The header of an index with so many coordinates, whose directory pages start with these keys.
    pub fn write(&self, coordinates: usize, fences: &[Key]) -> Vec<u8> {
        let mut header = Vec::new();
        for number in [INDEX_VERSION as usize, self.rows, self.directed.into(), self.graph_size] {
            put(&mut header, number as u64);
        }
        for words in self.bitmaps() {
            put(&mut header, u64::from(!words.is_empty()));
            header.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        }
        put(&mut header, coordinates as u64);
        put(&mut header, fences.len() as u64);
        header.extend(fences.iter().flat_map(|key| key.0.to_le_bytes()));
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
