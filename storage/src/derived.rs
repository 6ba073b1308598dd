//! Data that is computed from a segment's graphs and stored beside them.

use std::any::Any;
use std::sync::Arc;

use hassedb_graph::{Block, Census, Column, Monitor};

use crate::catalog::SegmentEntry;
use crate::disk::{Disk, File};
use crate::{Argument, Collection, Error, Field, Model, Result, Segment, Snapshot};

/// The graphs of one segment, deleted ones included. A graph's *row* is its position among them.
#[derive(Clone, Copy, Debug)]
pub struct Content<'a> {
    /// The structure.
    pub blocks: &'a [Arc<Block>],
    /// The dictionary of its label codes.
    pub census: &'a Census,
    /// The arguments of `CREATE INDEX`, one for each parameter.
    pub arguments: &'a [Argument],
    /// The pages of each field that the maker [reads](Deriver::reads), and then of each that an argument names.
    /// Trailing pages may be missing.
    pub columns: &'a [Vec<&'a Column>],
    /// The weights of the model that an argument names, if one does.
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

    /// The properties that it always reads; its data is made again when one of them changes.
    fn reads(&self) -> &[Field] {
        &[]
    }

    /// Whether equal content gives equal pages on every machine. If so, `CHECK` makes them again and compares.
    fn is_reproducible(&self) -> bool {
        true
    }

    /// Whether one of its pages is to be compressed. One that is not is read several times as fast.
    fn compresses(&self, _page: &[u8]) -> bool {
        true
    }

    /// The pages to store, or none.
    fn build(&self, content: Content<'_>, monitor: &Monitor) -> hassedb_graph::Result<Vec<Vec<u8>>>;
}

/// One piece of derived data that each segment of a collection should have.
#[derive(Clone)]
pub struct Derivation {
    /// The name under which it is stored.
    pub name: String,
    /// Its maker.
    pub deriver: Arc<dyn Deriver>,
    /// What it was asked for with.
    pub arguments: Vec<Argument>,
}

impl Derivation {
    /// The fields that it is made from, in the order of [`Content::columns`].
    pub(crate) fn fields(&self) -> impl Iterator<Item = &Field> {
        self.deriver.reads().iter().chain(self.arguments.iter().filter_map(Argument::property))
    }

    pub(crate) fn is_current_in(&self, segment: &SegmentEntry) -> bool {
        segment.derived(&self.name, self.deriver.version()).is_some()
    }
}

impl Snapshot {
    /// The model with a [token](Model::token), and its name.
    pub fn model_with_token(&self, token: u64) -> Option<(&str, &Model)> {
        self.models().find(|(_, model)| model.token() == token)
    }

    /// The weights of the model that an index is made from; nothing if it needs none.
    pub(crate) fn index_weights(&self, index: &Derivation) -> Result<Vec<u8>> {
        let Some(token) = index.arguments.iter().find_map(Argument::model) else { return Ok(Vec::new()) };
        let lost = || Error::damaged(format!("the {} index has lost its model", index.name));
        let (_, model) = self.model_with_token(token).ok_or_else(lost)?;
        self.disk.read(&model.weights, 0)
    }
}

impl Segment {
    /// The pages that a maker with no arguments gives for this segment as it is.
    pub fn derive(&self, deriver: Arc<dyn Deriver>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let derivation = Derivation { name: deriver.kind().to_owned(), deriver, arguments: Vec::new() };
        self.derive_from(&self.blocks()?, self.census()?, &derivation, &[], monitor)
    }

    pub(crate) fn blocks(&self) -> Result<Vec<Arc<Block>>> {
        (0..self.block_count()).map(|block| self.block(block)).collect()
    }

    pub(crate) fn derive_from(
        &self,
        blocks: &[Arc<Block>],
        census: &Census,
        derivation: &Derivation,
        model: &[u8],
        monitor: &Monitor,
    ) -> Result<Vec<Vec<u8>>> {
        let pages =
            |field| (0..).map_while(|page| self.page(field, page).transpose()).collect::<Result<Vec<_>>>();
        let pages = derivation.fields().map(pages).collect::<Result<Vec<_>>>()?;
        let columns: Vec<_> = pages.iter().map(|pages| pages.iter().map(|page| &**page).collect()).collect();
        let content = Content { blocks, census, arguments: &derivation.arguments, columns: &columns, model };
        derivation.deriver.build(content, monitor).map_err(Error::Index)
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

    /// The same, where `decode` keeps the bytes.
    pub fn get_owned<T: Any + Send + Sync, E: From<Error>>(
        &self,
        page: usize,
        size: fn(&T) -> usize,
        decode: impl FnOnce(Vec<u8>) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        self.disk.cache.get(self.file.token, page, size, || decode(self.read(page)?))
    }

    pub(crate) fn read(&self, page: usize) -> Result<Vec<u8>> {
        let advise = |error: Error| error.reword(|cause| format!("{cause}; CHECK tells what is affected"));
        self.disk.read(self.file, page).map_err(advise)
    }
}
