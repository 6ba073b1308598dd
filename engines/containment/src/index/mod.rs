//! The dominance index.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_graph::{Block, Census, Graph, Monitor, Pattern};

use crate::{Alphabet, Error, Semantics};

/// Changes whenever stored pages would be read differently.
pub const INDEX_VERSION: u32 = 1;

/// How much of the index a query uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Pruning {
    /// None: every graph is a candidate.
    Off,
    /// As much as pays.
    #[default]
    Auto,
    /// Every coordinate.
    Full,
}

/// The graphs that may contain a pattern.
#[derive(Clone, Debug)]
pub struct Candidates {
    /// By position in the segment. No answer is missing.
    pub rows: FixedBitSet,
    /// Whether every row is an answer.
    pub exact: bool,
}

/// The pages of a segment's index; none where an index cannot pay.
pub fn build_index(
    blocks: &[Arc<Block>],
    _census: &Census,
    monitor: &Monitor,
) -> Result<Vec<Vec<u8>>, Error> {
    monitor.advance(blocks.iter().map(|block| block.len() as u64).sum());
    Ok(Vec::new())
}

/// Page 0 of an index.
#[derive(Debug)]
pub struct Index;

/// Any other page.
#[derive(Debug)]
pub struct Page;

impl Page {
    /// Reads a page.
    pub fn decode(_bytes: &[u8]) -> Result<Self, Error> {
        Err(Error::Damaged("unknown page"))
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        0
    }
}

impl Index {
    /// Reads page 0.
    pub fn decode(_bytes: &[u8]) -> Result<Self, Error> {
        Err(Error::Damaged("unknown page"))
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        0
    }

    /// The graphs that may contain a pattern.
    pub fn hosts_of<E: From<Error>>(
        &self,
        _pattern: &Pattern,
        _semantics: Semantics,
        _alphabet: &Alphabet,
        _pruning: Pruning,
        _page: &mut dyn FnMut(usize) -> Result<Arc<Page>, E>,
    ) -> Result<Candidates, E> {
        Err(Error::Damaged("unknown page").into())
    }

    /// The graphs that may be contained in `host`.
    pub fn patterns_in<E: From<Error>>(
        &self,
        _host: &Graph,
        _alphabet: &Alphabet,
        _page: &mut dyn FnMut(usize) -> Result<Arc<Page>, E>,
    ) -> Result<FixedBitSet, E> {
        Err(Error::Damaged("unknown page").into())
    }
}
