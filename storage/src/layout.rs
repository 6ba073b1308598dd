//! The first part of a segment's structure: its rows' ids, and where their graphs lie.

use crate::{Result, codec};

#[derive(Debug)]
pub(crate) struct Layout {
    /// The first row of each block, then the number of rows.
    pub block_starts: Vec<u32>,
    /// The id of each row; empty if they count up from the segment's first.
    pub ids: Vec<u64>,
    /// Each block that is one large graph, with the part that is its first page.
    pub paged: Vec<(u32, u32)>,
}

impl Layout {
    /// `paged` is left out if it is empty, as it always is in format 1.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = codec::encode(&(&self.block_starts, &self.ids));
        if !self.paged.is_empty() {
            bytes.extend(codec::encode(&self.paged));
        }
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let ((block_starts, ids), rest) = codec::decode_prefix(bytes)?;
        Ok(Self { block_starts, ids, paged: if rest.is_empty() { Vec::new() } else { codec::decode(rest)? } })
    }

    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.block_starts) + size_of_val(&*self.ids) + size_of_val(&*self.paged)
    }

    /// The part that is the first page of a block, if that is one large graph.
    pub fn first_page(&self, block: usize) -> Option<usize> {
        self.paged.iter().find(|&&(paged, _)| paged as usize == block).map(|&(_, part)| part as usize)
    }
}
