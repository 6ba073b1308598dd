//! Data that is computed from a segment's graphs and stored beside them.

use std::any::Any;
use std::sync::Arc;

use hassedb_graph::{Block, Census, Column, Monitor};

use crate::disk::{Disk, File};
use crate::{Error, Field, Result, Segment};

/// The graphs of one segment, deleted ones included. A graph's *row* is its position among them.
#[derive(Clone, Copy, Debug)]
pub struct Content<'a> {
    /// The structure.
    pub blocks: &'a [Arc<Block>],
    /// The dictionary of its label codes.
    pub census: &'a Census,
    /// For each field that the maker [reads](Deriver::reads), its page for each block; trailing ones may be missing.
    pub columns: &'a [Vec<&'a Column>],
}

/// The maker of one kind of derived data, which is built with each segment and dropped with it.
pub trait Deriver: Send + Sync {
    /// The name under which the data is stored.
    fn kind(&self) -> &'static str;

    /// Data of any other version is stale, and never used.
    fn version(&self) -> u32;

    /// Whether every collection has it unasked.
    fn is_automatic(&self) -> bool;

    /// The node and edge properties that it reads; its data is made again when one of them changes. If it is
    /// automatic, only collections that have the first get it.
    fn reads(&self) -> &'static [Field] {
        &[]
    }

    /// The pages to store, or none. Equal content must give equal pages: `CHECK` compares them.
    fn build(&self, content: Content<'_>, parameters: &[u64], monitor: &Monitor) -> Result<Vec<Vec<u8>>>;
}

impl Segment {
    /// The pages that a maker gives for this segment as it is.
    pub fn derive(
        &self,
        deriver: &dyn Deriver,
        parameters: &[u64],
        monitor: &Monitor,
    ) -> Result<Vec<Vec<u8>>> {
        let blocks: Vec<_> = (0..self.block_count()).map(|block| self.block(block)).collect::<Result<_>>()?;
        self.derive_from(&blocks, self.census()?, deriver, parameters, monitor)
    }

    pub(crate) fn derive_from(
        &self,
        blocks: &[Arc<Block>],
        census: &Census,
        deriver: &dyn Deriver,
        parameters: &[u64],
        monitor: &Monitor,
    ) -> Result<Vec<Vec<u8>>> {
        let pages =
            |field| (0..).map_while(|page| self.page(field, page).transpose()).collect::<Result<Vec<_>>>();
        let pages = deriver.reads().iter().map(pages).collect::<Result<Vec<_>>>()?;
        let columns: Vec<_> = pages.iter().map(|pages| pages.iter().map(|page| &**page).collect()).collect();
        deriver.build(Content { blocks, census, columns: &columns }, parameters, monitor)
    }
}

/// The stored pages of one kind of derived data in one segment.
#[derive(Clone, Copy)]
pub struct Pages<'a> {
    pub(crate) disk: &'a Disk,
    pub(crate) file: &'a File,
}

impl Pages<'_> {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.file.parts as usize
    }

    /// A page as `decode` makes it; cached, at the bytes that `size` tells.
    pub fn get<T: Any + Send + Sync, E: From<Error>>(
        &self,
        page: usize,
        size: fn(&T) -> usize,
        decode: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        self.disk.cache.get(self.file.token, page, size, || decode(&self.disk.read(self.file, page)?))
    }
}
