//! Data that is computed from a segment's graphs and stored beside them.

use std::any::Any;
use std::sync::Arc;

use hassedb_graph::{Block, Census, Column, Monitor};

use crate::disk::{Disk, File};
use crate::{Collection, Error, Field, Model, Result, Segment, Snapshot};

/// The graphs of one segment, deleted ones included. A graph's *row* is its position among them.
#[derive(Clone, Copy, Debug)]
pub struct Content<'a> {
    /// The structure.
    pub blocks: &'a [Arc<Block>],
    /// The dictionary of its label codes.
    pub census: &'a Census,
    /// For each field that the maker [reads](Deriver::reads), its page for each block; trailing ones may be missing.
    pub columns: &'a [Vec<&'a Column>],
    /// The weights of the maker's [model](Deriver::model_kind), if it has one.
    pub model: &'a [u8],
}

impl Content<'_> {
    /// The number of rows.
    pub fn graph_count(&self) -> u64 {
        self.blocks.iter().map(|block| block.len() as u64).sum()
    }
}

/// The maker of one kind of derived data, which is built with each segment and dropped with it.
pub trait Deriver: Send + Sync {
    /// The name under which the data is stored.
    fn kind(&self) -> &'static str;

    /// Data of any other version is stale, and never used.
    fn version(&self) -> u32;

    /// Whether collections have it unasked.
    fn is_automatic(&self) -> bool {
        false
    }

    /// If it is automatic, whether this collection is one that has it.
    fn applies_to(&self, _: &Collection) -> bool {
        true
    }

    /// The kind of model that it needs, if any. Its first parameter is then that model's [token](Model::token).
    fn model_kind(&self) -> Option<&'static str> {
        None
    }

    /// The node and edge properties that it reads; its data is made again when one of them changes.
    fn reads(&self) -> &'static [Field] {
        &[]
    }

    /// The pages to store, or none. Equal content must give equal pages: `CHECK` compares them.
    fn build(&self, content: Content<'_>, parameters: &[u64], monitor: &Monitor) -> Result<Vec<Vec<u8>>>;
}

impl Snapshot {
    /// The model that an index with these parameters was made from, and its name.
    pub fn index_model(&self, deriver: &dyn Deriver, parameters: &[u64]) -> Option<(&str, &Model)> {
        let token = deriver.model_kind().and(parameters.first())?;
        self.models().find(|(_, model)| model.token() == *token)
    }

    /// That model's weights; nothing for an index that needs none.
    pub(crate) fn index_weights(&self, deriver: &dyn Deriver, parameters: &[u64]) -> Result<Vec<u8>> {
        match self.index_model(deriver, parameters) {
            Some((_, model)) => self.disk.read(&model.weights, 0),
            None if deriver.model_kind().is_none() => Ok(Vec::new()),
            None => Err(Error::damaged(format!("the {} index has lost its model", deriver.kind()))),
        }
    }
}

impl Segment {
    /// The pages that a maker with no model gives for this segment as it is.
    pub fn derive(
        &self,
        deriver: &dyn Deriver,
        parameters: &[u64],
        monitor: &Monitor,
    ) -> Result<Vec<Vec<u8>>> {
        self.derive_from(&self.blocks()?, self.census()?, deriver, parameters, &[], monitor)
    }

    pub(crate) fn blocks(&self) -> Result<Vec<Arc<Block>>> {
        (0..self.block_count()).map(|block| self.block(block)).collect()
    }

    pub(crate) fn derive_from(
        &self,
        blocks: &[Arc<Block>],
        census: &Census,
        deriver: &dyn Deriver,
        parameters: &[u64],
        model: &[u8],
        monitor: &Monitor,
    ) -> Result<Vec<Vec<u8>>> {
        let pages =
            |field| (0..).map_while(|page| self.page(field, page).transpose()).collect::<Result<Vec<_>>>();
        let pages = deriver.reads().iter().map(pages).collect::<Result<Vec<_>>>()?;
        let columns: Vec<_> = pages.iter().map(|pages| pages.iter().map(|page| &**page).collect()).collect();
        deriver.build(Content { blocks, census, columns: &columns, model }, parameters, monitor)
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
        self.get_owned(page, size, |bytes| decode(&bytes))
    }

    pub(crate) fn get_owned<T: Any + Send + Sync, E: From<Error>>(
        &self,
        page: usize,
        size: fn(&T) -> usize,
        decode: impl FnOnce(Vec<u8>) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let advise = |error: Error| error.reword(|cause| format!("{cause}; CHECK tells what is affected"));
        self.disk
            .cache
            .get(self.file.token, page, size, || decode(self.disk.read(self.file, page).map_err(advise)?))
    }
}
