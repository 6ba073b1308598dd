//! The fingerprints of a run of graphs.
//!
//! They are stored as little-endian words of 16 bits: the size of each fingerprint, and then all their bits.

use super::damaged;
use crate::error::Result;

/// In place of the size of a graph's fingerprint: there is none here.
pub(super) const ABSENT: u16 = u16::MAX;

/// The fingerprints of a run of graphs. One that is no molecule has none, and neither has one that sets 65,535 bits.
#[derive(Debug, Default)]
pub struct Fingerprints {
    pub(super) sizes: Vec<u16>,
    starts: Vec<u32>,
    bits: Vec<u16>,
}

pub(super) fn encode_words(words: impl Iterator<Item = u16>) -> Vec<u8> {
    words.flat_map(u16::to_le_bytes).collect()
}

pub(super) fn decode_words(bytes: &[u8]) -> Vec<u16> {
    bytes.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word)).collect()
}

impl Fingerprints {
    /// From the bits of each graph, in ascending order.
    pub fn new(fingerprints: impl Iterator<Item = Option<Vec<u16>>>) -> Self {
        let mut all = Self::default();
        for bits in fingerprints {
            let bits = bits.filter(|bits| bits.len() < ABSENT.into());
            all.sizes.push(bits.as_ref().map_or(ABSENT, |bits| bits.len() as u16));
            all.starts.push(all.bits.len() as u32);
            all.bits.extend(bits.unwrap_or_default());
        }
        all.bits.shrink_to_fit();
        all
    }

    /// The bits of the graph at a position.
    #[inline]
    pub fn get(&self, position: usize) -> Option<&[u16]> {
        let size = *self.sizes.get(position).filter(|&&size| size != ABSENT)?;
        Some(&self.bits[self.starts[position] as usize..][..size.into()])
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Option<&[u16]>> {
        (0..self.sizes.len()).map(|position| self.get(position))
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        encode_words(self.sizes.iter().chain(&self.bits).copied())
    }

    /// Reads the page of so many graphs.
    pub fn decode(bytes: &[u8], graphs: usize) -> Result<Self> {
        let (sizes, bits) = bytes.split_at_checked(graphs * size_of::<u16>()).ok_or_else(damaged)?;
        let (sizes, bits) = (decode_words(sizes), decode_words(bits));
        let (mut starts, mut end) = (Vec::with_capacity(graphs), 0);
        for &size in &sizes {
            starts.push(end as u32);
            end += if size == ABSENT { 0 } else { usize::from(size) };
        }
        if end == bits.len() { Ok(Self { sizes, starts, bits }) } else { Err(damaged()) }
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.sizes) + size_of_val(&*self.starts) + size_of_val(&*self.bits)
    }
}
