//! Data that is computed from a segment's graphs and stored beside them.

use std::any::Any;
use std::sync::Arc;

use hassedb_graph::{Block, Census, Monitor};

use crate::disk::{Disk, File};
use crate::{Error, Result};

/// The graphs of one segment, deleted ones included. A graph's *row* is its position among them.
#[derive(Clone, Copy, Debug)]
pub struct Content<'a> {
    /// The structure.
    pub blocks: &'a [Arc<Block>],
    /// The dictionary of its label codes.
    pub census: &'a Census,
}

/// The maker of one kind of derived data, which is built with each segment and dropped with it.
pub trait Deriver: Send + Sync {
    /// The name under which the data is stored.
    fn kind(&self) -> &'static str;

    /// Data of any other version is stale, and never used.
    fn version(&self) -> u32;

    /// Whether every collection has it unasked.
    fn is_automatic(&self) -> bool;

    /// The pages to store, or none. Equal content must give equal pages: `CHECK` compares them.
    fn build(&self, content: Content<'_>, parameters: &[u64], monitor: &Monitor) -> Result<Vec<Vec<u8>>>;
}

/// The stored pages of one kind of derived data in one segment.
#[derive(Clone, Copy)]
pub struct Pages<'a> {
    pub(crate) disk: &'a Disk,
    pub(crate) file: &'a File,
}

impl Pages<'_> {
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
