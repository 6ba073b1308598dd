//! Molecules as graphs of atom types, which is the form that they are searched in.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use hassedb_chemistry::{Facts, TYPES_VERSION, Types, build_types};
use hassedb_containment::{Candidates, HostBlock, Index as Directory, Page};
use hassedb_graph::stored::StoredBlock;

use super::verifier::MoleculeVerifier;
use super::{FACTS, facts};
use crate::extend::{
    Argument, Collection, Content, Deriver, Field, Index, Predicate, PredicateKind, RowSet, Selection,
    StoredIndex,
};
use crate::{GraphRef, Monitor, Result, Unit};

/// Makes the derived data that molecules are searched in: each as a graph of atom types, and an index of those.
pub(super) struct AtomTypes;

impl Deriver for AtomTypes {
    fn kind(&self) -> &'static str {
        "atom_types"
    }

    fn version(&self) -> u32 {
        TYPES_VERSION
    }

    fn is_automatic(&self) -> bool {
        true
    }

    fn applies_to(&self, collection: &Collection) -> bool {
        collection.has_molecules()
    }

    fn reads(&self) -> &[Field] {
        &FACTS
    }

    fn compresses(&self, page: &[u8]) -> bool {
        // Blocks of records are searched as they are stored, and so is most of the index.
        Page::is_compressible(page)
    }

    fn build(&self, content: Content<'_>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let facts = |block: usize| facts(|fact| content.columns[fact].get(block).copied());
        let blocks: Vec<_> =
            content.blocks.iter().enumerate().map(|(number, block)| (&**block, facts(number))).collect();
        let build = || build_types(&blocks, &content.census.labels, monitor);
        Ok(monitor.interject("typing atoms", Unit::Graphs, 0, build)?)
    }
}

impl Index for AtomTypes {
    fn serves(&self, _: &[Argument], kind: PredicateKind<'_>) -> bool {
        kind == PredicateKind::Contains { by_kind: true }
    }

    fn select(
        &self,
        index: StoredIndex<'_>,
        predicate: Predicate<'_>,
        rows: &mut RowSet<'_>,
    ) -> Result<Selection> {
        let Predicate::Contains { verifier, .. } = predicate else { return Ok(Selection::Declined) };
        let Some(verifier) = (verifier as &dyn Any).downcast_ref::<MoleculeVerifier>() else {
            return Ok(Selection::Declined);
        };
        let TypedGraphs { types, source } = &verifier.graphs;
        let Some(directory) =
            source.page(types.index_page, Directory::heap_size, |bytes| Ok(Directory::decode(&bytes)?))?
        else {
            return Ok(Selection::Declined);
        };
        let mut page = |number| {
            required(
                source.page(types.index_page + number, Page::heap_size, |bytes| Ok(Page::decode(bytes)?))?,
            )
        };
        let mut found = Candidates { rows: std::mem::take(rows.bits()), exact: false };
        directory.narrow(
            &mut found,
            &verifier.resolved().typed,
            &types.alphabet,
            index.context.pruning,
            &mut page,
        )?;
        *rows.bits() = found.rows;
        Ok(if found.exact { Selection::Exact } else { Selection::Superset })
    }
}

pub(super) fn has_stored_types(member: &GraphRef) -> bool {
    member.segment().is_some_and(|segment| segment.derived(AtomTypes.kind(), TYPES_VERSION).is_some())
}

/// The pages of [`AtomTypes`] for graphs that have none stored, each with what it was decoded to.
struct Unstored(Vec<(Vec<u8>, OnceLock<Decoded>)>);

type Decoded = Arc<dyn Any + Send + Sync>;

/// The graphs of one segment, or one graph that is not stored, with types for labels.
pub(super) struct TypedGraphs {
    pub types: Arc<Types>,
    source: Source,
}

struct Source {
    member: GraphRef,
    unstored: Option<Arc<Unstored>>,
}

impl Source {
    fn page<T: Any + Send + Sync>(
        &self,
        number: usize,
        size: fn(&T) -> usize,
        decode: impl FnOnce(Vec<u8>) -> Result<T>,
    ) -> Result<Option<Arc<T>>> {
        let Some(unstored) = &self.unstored else {
            let pages =
                self.member.segment().and_then(|segment| segment.derived(AtomTypes.kind(), TYPES_VERSION));
            return pages
                .filter(|pages| number < pages.count())
                .map(|pages| pages.get_owned(number, size, decode))
                .transpose();
        };
        let Some((bytes, decoded)) = unstored.0.get(number) else { return Ok(None) };
        if decoded.get().is_none() {
            _ = decoded.set(Arc::new(decode(bytes.clone())?));
        }
        Ok(decoded.get().and_then(|page| page.clone().downcast().ok()))
    }
}

fn required<T>(page: Option<T>) -> Result<T> {
    page.ok_or_else(|| hassedb_containment::Error::Damaged("a page of atom types is missing").into())
}

impl TypedGraphs {
    /// Those of the segment of `member`, which are made now if they are not stored.
    pub fn of(member: &GraphRef, monitor: &Monitor) -> Result<Self> {
        let make = || {
            let pages = match member.segment() {
                Some(segment) => segment.derive(Arc::new(AtomTypes), monitor)?,
                None => {
                    let graph = member.load()?;
                    build_types(&[(graph.block(), Facts::of(&graph))], graph.labels(), monitor)?
                }
            };
            Ok(Unstored(pages.into_iter().map(|page| (page, OnceLock::new())).collect()))
        };
        let size = |pages: &Unstored| pages.0.iter().map(|(bytes, _)| 16 * bytes.len()).sum();
        let unstored =
            if has_stored_types(member) { None } else { Some(member.memo(&FACTS, (), size, make)?) };
        let source = Source { member: member.clone(), unstored };
        Ok(Self {
            types: required(source.page(0, Types::heap_size, |bytes| Ok(Types::decode(&bytes)?))?)?,
            source,
        })
    }

    /// The block around a row, and the row's position in it.
    pub fn block_at(&self, row: usize) -> Result<(Arc<HostBlock>, usize)> {
        let segment = self.source.member.segment();
        let (block, position) = segment.map_or((0, 0), |segment| segment.locate(row));
        let keep = |bytes| {
            let stored = StoredBlock::new(bytes, false, self.types.code_count());
            Ok(HostBlock::new(stored.map_err(hassedb_containment::Error::from)?, true, |bytes| {
                segment.is_none_or(|segment| segment.cache_holds_all(bytes))
            }))
        };
        Ok((required(self.source.page(1 + block, HostBlock::heap_size, keep)?)?, position))
    }

    /// One of the graphs, which gives the others.
    pub fn member(&self) -> &GraphRef {
        &self.source.member
    }
}
