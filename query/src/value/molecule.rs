//! Graphs as molecules: their atoms' types, their fingerprints, and what they look for as patterns.

use std::any::Any;
use std::sync::{Arc, LazyLock, OnceLock};

use hassedb_chemistry::{
    Circular, EDGE_FACTS, Facts, Molecule, NODE_FACTS, Query, TYPES_VERSION, Types, build_types,
};
use hassedb_containment::{Index, Packed, Page};
use hassedb_graph::{Column, Kind, Monitor, Unit};
use hassedb_storage::{Collection, Content, Deriver, Field, Scope};

use crate::{Error, GraphRef, Result};

/// The fields that say what atoms and bonds are.
static FACTS: LazyLock<Vec<Field>> = LazyLock::new(|| {
    let nodes = NODE_FACTS.map(|name| Field::new(Scope::Node, name));
    nodes.into_iter().chain(EDGE_FACTS.map(|name| Field::new(Scope::Edge, name))).collect()
});

fn facts<'a>(column: impl Fn(usize) -> Option<&'a Column>) -> Facts<'a> {
    let edges = std::array::from_fn(|fact| column(NODE_FACTS.len() + fact));
    Facts { nodes: std::array::from_fn(column), edges, ..Facts::default() }
}

/// Makes the derived data that molecules are searched in: each as a graph of atom types, and an index of those.
#[derive(Debug)]
pub struct AtomTypes;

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

    fn reads(&self) -> &'static [Field] {
        &FACTS
    }

    fn build(
        &self,
        content: Content<'_>,
        _: &[u64],
        monitor: &Monitor,
    ) -> hassedb_storage::Result<Vec<Vec<u8>>> {
        let facts = |block: usize| facts(|fact| content.columns[fact].get(block).copied());
        let blocks: Vec<_> =
            content.blocks.iter().enumerate().map(|(number, block)| (&**block, facts(number))).collect();
        let build = || build_types(&blocks, &content.census.labels, monitor);
        monitor.interject("typing atoms", Unit::Graphs, 0, build).map_err(|error| match monitor.check() {
            Err(cause) => cause.into(),
            Ok(()) => hassedb_storage::Error::Engine(error.to_string()),
        })
    }
}

/// The pages of [`AtomTypes`] for graphs that have none stored, each with what it was decoded to.
struct Unstored(Vec<(Vec<u8>, OnceLock<Decoded>)>);

type Decoded = Arc<dyn Any + Send + Sync>;

/// The graphs of one space, with types for labels.
pub(crate) struct TypedGraphs {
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
        decode: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<Option<Arc<T>>> {
        let Some(unstored) = &self.unstored else {
            let pages =
                self.member.segment().and_then(|segment| segment.derived(AtomTypes.kind(), TYPES_VERSION));
            return pages
                .filter(|pages| number < pages.count())
                .map(|pages| pages.get(number, size, decode))
                .transpose();
        };
        let Some((bytes, decoded)) = unstored.0.get(number) else { return Ok(None) };
        if decoded.get().is_none() {
            _ = decoded.set(Arc::new(decode(bytes)?));
        }
        Ok(decoded.get().and_then(|page| page.clone().downcast().ok()))
    }
}

fn required<T>(page: Option<T>) -> Result<T> {
    page.ok_or_else(|| hassedb_containment::Error::Damaged("a page of atom types is missing").into())
}

impl TypedGraphs {
    /// Those of the space of `member`, which are made now if they are not stored.
    pub fn of(member: &GraphRef, monitor: &Monitor) -> Result<Self> {
        let unstored =
            |pages: Vec<Vec<u8>>| Unstored(pages.into_iter().map(|page| (page, OnceLock::new())).collect());
        let unstored = match member.segment() {
            _ if member.has_stored_types() => None,
            Some(segment) => {
                let size = |pages: &Unstored| pages.0.iter().map(|(bytes, _)| 4 * bytes.len()).sum();
                Some(
                    segment.memo_of(&FACTS, 0, size, || {
                        segment.derive(&AtomTypes, &[], monitor).map(unstored)
                    })?,
                )
            }
            None => {
                let graph = member.load()?;
                Some(
                    unstored(build_types(&[(graph.block(), Facts::of(&graph))], graph.labels(), monitor)?)
                        .into(),
                )
            }
        };
        let source = Source { member: member.clone(), unstored };
        Ok(Self {
            types: required(source.page(0, Types::heap_size, |bytes| Ok(Types::decode(bytes)?))?)?,
            source,
        })
    }

    /// The block around a row, and the first row of that.
    pub fn block_at(&self, row: usize) -> Result<(Arc<Packed>, std::ops::Range<usize>)> {
        let segment = self.source.member.segment();
        let block = segment.map_or(0, |segment| segment.locate(row).0);
        let packed = self
            .source
            .page(1 + block, Packed::heap_size, |bytes| Ok(Packed::decode(bytes, &self.types.alphabet)?))?;
        Ok((required(packed)?, segment.map_or(0..1, |segment| segment.block_rows(block))))
    }

    pub fn index(&self) -> Result<Option<Arc<Index>>> {
        self.source.page(self.types.index_page, Index::heap_size, |bytes| Ok(Index::decode(bytes)?))
    }

    pub fn index_page(&self, number: usize) -> Result<Arc<Page>> {
        required(
            self.source
                .page(self.types.index_page + number, Page::heap_size, |bytes| Ok(Page::decode(bytes)?))?,
        )
    }
}

/// The fingerprints of a block's graphs, or why one is not a molecule.
pub(crate) struct Fingerprints {
    bits: Vec<u16>,
    ranges: Vec<Result<std::ops::Range<usize>>>,
}

impl Fingerprints {
    fn new(molecules: impl Iterator<Item = Result<Molecule>>, circular: Circular) -> Self {
        let mut bits = Vec::new();
        let mut add = |molecule: Molecule| {
            let start = bits.len();
            bits.extend(circular.of(&molecule));
            start..bits.len()
        };
        let ranges = molecules.map(|molecule| molecule.map(&mut add)).collect();
        bits.shrink_to_fit();
        Self { bits, ranges }
    }
}

impl GraphRef {
    pub(crate) fn has_stored_types(&self) -> bool {
        self.segment().is_some_and(|segment| segment.derived(AtomTypes.kind(), TYPES_VERSION).is_some())
    }

    /// Whether it was made from a molecule.
    pub(crate) fn is_molecule(&self) -> Result<bool> {
        Ok(self.kind()? == Kind::Molecule)
    }

    /// The molecule that it stands for, whether or not it was made from one.
    pub(crate) fn molecule(&self) -> Result<Molecule> {
        let columns =
            FACTS.iter().map(|field| self.column(field.scope, field.name.as_deref().unwrap_or_default()));
        let (columns, labels) = (columns.collect::<Result<Vec<_>>>()?, self.labels()?);
        let molecule =
            self.with_view(|view| Molecule::from_view(view, labels, facts(|fact| columns.get(fact))))?;
        molecule.map_err(|cause| self.no_molecule(&cause))
    }

    pub(crate) fn no_molecule(&self, cause: &hassedb_chemistry::Error) -> Error {
        let stored =
            self.collection().zip(self.id()).map(|(collection, id)| format!("graph {id} of `{collection}`"));
        Error::value(format!("{} is not a molecule: {cause}", stored.as_deref().unwrap_or("the graph")))
    }

    /// What it looks for as a pattern, if that is more than its labels.
    pub(crate) fn query(&self, monitor: &Monitor) -> Result<Option<Query>> {
        if self.kind()? == Kind::Plain {
            return Ok(None);
        }
        Ok(Query::of_graph(&*self.load()?, monitor)?)
    }

    /// Calls `read` with the bits of its fingerprint. Those of a stored graph's whole block are kept in the cache.
    pub(crate) fn with_fingerprint<T>(
        &self,
        circular: Circular,
        read: impl FnOnce(&[u16]) -> T,
    ) -> Result<T> {
        let (all, position) = match self.segment() {
            None => {
                (self.remembered(circular, || Fingerprints::new([self.molecule()].into_iter(), circular)), 0)
            }
            Some(segment) => {
                let (number, position) = segment.locate(self.row());
                let make = || {
                    let (block, labels) = (segment.block(number)?, self.labels()?);
                    let pages = FACTS
                        .iter()
                        .map(|field| segment.page(field, number))
                        .collect::<Result<Vec<_>, _>>()?;
                    let molecule = |(position, row)| {
                        let facts = facts(|fact| pages[fact].as_deref()).at(&block, position);
                        Molecule::from_view(block.view(position), labels, facts)
                            .map_err(|cause| self.sibling(row).no_molecule(&cause))
                    };
                    Ok::<_, Error>(Fingerprints::new(
                        segment.block_rows(number).enumerate().map(molecule),
                        circular,
                    ))
                };
                let size = |all: &Fingerprints| size_of_val(&*all.bits) + size_of_val(&*all.ranges);
                (segment.memo_of(&FACTS, (number, circular), size, make)?, position)
            }
        };
        Ok(read(&all.bits[all.ranges[position].clone()?]))
    }
}
