//! Reads one segment: its ids, structure and properties.

use std::any::Any;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use hassedb_graph::stored::{PageTable, StoredBlock};
use hassedb_graph::{Block, Census, Column, Graph, GraphId, Kind, Property};

use crate::catalog::{SegmentEntry, kind_of};
use crate::disk::{Disk, File};
use crate::layout::Layout;
use crate::recent::Recent;
use crate::{Collection, Field, LargeGraph, Pages, Result, Scope, codec};

/// The parts of a segment's structure file.
pub(crate) const LAYOUT_PART: usize = 0;
pub(crate) const CENSUS_PART: usize = 1;
pub(crate) const FIRST_BLOCK_PART: usize = 2;

/// The rows in a page of a graph property. A node or edge property has one page for each block.
pub const PAGE_ROWS: usize = 1024;

/// Equal for two handles on the same graphs' structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SegmentKey(u64);

/// Fields, each with the cells of a page from its first value to its last.
type FieldCells = Vec<(Field, Range<usize>)>;

/// An immutable run of a collection's graphs, addressed by row. It keeps its files from being deleted.
pub struct Segment {
    pub(crate) disk: Arc<Disk>,
    pub(crate) entry: Arc<SegmentEntry>,
    collection: Arc<Collection>,
    layout: Arc<Layout>,
    deleted: Option<Arc<FixedBitSet>>,
    census: OnceLock<Arc<Census>>,
    /// The nodes and edges of the whole collection.
    collection_elements: OnceLock<u64>,
    /// With its number and rows.
    recent_block: Recent<(usize, Range<usize>), Block, 1>,
    recent_pages: Recent<(usize, Field), Column, 8>,
    /// By scope and page.
    recent_fields: Recent<(Scope, usize), FieldCells, 3>,
}

impl Segment {
    pub(crate) fn open(disk: &Arc<Disk>, collection: &Arc<Collection>, position: usize) -> Result<Self> {
        let entry = collection.segments[position].clone();
        let layout =
            Pages { disk, file: &entry.structure }.get(LAYOUT_PART, Layout::heap_size, Layout::decode)?;
        let read_deleted = |file: &Arc<File>| {
            let decode = |bytes: &[u8]| codec::decode::<Vec<usize>>(bytes).map(FixedBitSet::from_iter);
            Pages { disk, file }.get(0, |rows: &FixedBitSet| rows.len() / 8, decode)
        };
        let deleted = entry.deleted.as_ref().map(read_deleted).transpose()?;
        Ok(Self {
            disk: disk.clone(),
            entry,
            collection: collection.clone(),
            layout,
            deleted,
            census: OnceLock::new(),
            collection_elements: OnceLock::new(),
            recent_block: Recent::new(),
            recent_pages: Recent::new(),
            recent_fields: Recent::new(),
        })
    }

    /// What tells this segment from every other.
    pub fn key(&self) -> SegmentKey {
        SegmentKey(self.entry.structure.token)
    }

    /// The collection that it belongs to.
    pub fn collection(&self) -> &Arc<Collection> {
        &self.collection
    }

    /// The number of rows, deleted ones included.
    pub fn row_count(&self) -> usize {
        self.layout.block_starts.last().map_or(0, |&end| end as usize)
    }

    /// The number of graphs that are not deleted.
    pub fn graph_count(&self) -> usize {
        self.entry.live.graphs as usize
    }

    /// The mean number of nodes and edges in a graph, and one more.
    pub fn mean_size(&self) -> u64 {
        self.entry.live.elements() / u64::from(self.entry.live.graphs.max(1))
    }

    /// Whether some row is deleted.
    pub fn has_deleted_rows(&self) -> bool {
        self.deleted.is_some()
    }

    /// Whether a row is deleted.
    #[inline]
    pub fn is_deleted(&self, row: usize) -> bool {
        self.deleted.as_ref().is_some_and(|deleted| deleted.contains(row))
    }

    /// The rows that are not deleted.
    pub fn live_rows(&self) -> FixedBitSet {
        let mut rows = FixedBitSet::with_capacity(self.row_count());
        rows.insert_range(..);
        self.deleted.iter().for_each(|deleted| rows.difference_with(deleted));
        rows
    }

    /// The id of the graph in a row.
    #[inline]
    pub fn id(&self, row: usize) -> GraphId {
        GraphId(self.layout.ids.get(row).copied().unwrap_or(self.entry.first_id + row as u64))
    }

    /// The first row whose id is `id` or more; the number of rows if there is none.
    pub fn first_row_from(&self, id: GraphId) -> usize {
        if self.layout.ids.is_empty() {
            id.0.saturating_sub(self.entry.first_id).min(self.row_count() as u64) as usize
        } else {
            self.layout.ids.partition_point(|&other| other < id.0)
        }
    }

    /// The row of a graph, unless it is deleted or lies elsewhere.
    pub fn row_of(&self, id: GraphId) -> Option<usize> {
        let row = self.first_row_from(id);
        (row < self.row_count() && self.id(row) == id && !self.is_deleted(row)).then_some(row)
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.layout.block_starts.len() - 1
    }

    /// The block that holds a row, and the row's position in it.
    #[inline]
    pub fn locate(&self, row: usize) -> (usize, usize) {
        let block = self.layout.block_starts.partition_point(|&start| start as usize <= row) - 1;
        (block, row - self.layout.block_starts[block] as usize)
    }

    /// The rows of a block.
    pub fn block_rows(&self, block: usize) -> Range<usize> {
        self.layout.block_starts[block] as usize..self.layout.block_starts[block + 1] as usize
    }

    fn pages<'a>(&'a self, file: &'a File) -> Pages<'a> {
        Pages { disk: &self.disk, file }
    }

    /// The segment's label dictionary, with counts that include deleted graphs.
    pub fn census(&self) -> Result<&Arc<Census>> {
        if let Some(census) = self.census.get() {
            return Ok(census);
        }
        let size = |census: &Census| census.labels.iter().map(|(_, text)| 64 + text.len()).sum();
        let census = self.pages(&self.entry.structure).get(CENSUS_PART, size, codec::decode_census)?;
        Ok(self.census.get_or_init(|| census))
    }

    /// The structure of one block's graphs.
    pub fn block(&self, block: usize) -> Result<Arc<Block>> {
        self.read_block(block, Block::heap_size, |bytes| self.decode_block(block, bytes))
    }

    /// Whether the cache has the block of a row decoded.
    pub fn is_decoded(&self, row: usize) -> bool {
        self.disk.cache.contains::<Block>(self.entry.structure.token, FIRST_BLOCK_PART + self.locate(row).0)
    }

    pub(crate) fn decode_block(&self, block: usize, bytes: Vec<u8>) -> Result<Block> {
        let (directed, codes) = (self.collection.directed, self.census()?.labels.code_count());
        let Some(first_part) = self.layout.first_page(block) else {
            return Ok(StoredBlock::new(bytes, directed, codes)?.decode()?);
        };
        let table = PageTable::decode(&bytes, directed, codes)?;
        table.decode_graph(|page| self.pages(&self.entry.structure).read(first_part + page))
    }

    fn read_block<T: Any + Send + Sync>(
        &self,
        block: usize,
        size: fn(&T) -> usize,
        decode: impl FnOnce(Vec<u8>) -> Result<T>,
    ) -> Result<Arc<T>> {
        self.pages(&self.entry.structure).get_owned(FIRST_BLOCK_PART + block, size, decode)
    }

    /// What `make` makes of a block of several graphs as it is stored; cached, at the bytes that `size` tells.
    pub fn stored_block<T: Any + Send + Sync>(
        &self,
        block: usize,
        size: fn(&T) -> usize,
        make: impl FnOnce(StoredBlock) -> T,
    ) -> Result<Arc<T>> {
        let (directed, codes) = (self.collection.directed, self.census()?.labels.code_count());
        self.read_block(block, size, |bytes| Ok(make(StoredBlock::new(bytes, directed, codes)?)))
    }

    /// The graph in a row, if it is so large that it is stored in pages.
    #[inline]
    pub fn large_graph(&self, row: usize) -> Result<Option<LargeGraph<'_>>> {
        if self.layout.paged.is_empty() {
            return Ok(None);
        }
        let block = self.locate(row).0;
        let Some(first_part) = self.layout.first_page(block) else { return Ok(None) };
        let (directed, codes) = (self.collection.directed, self.census()?.labels.code_count());
        let decode = |bytes: Vec<u8>| Ok(PageTable::decode(&bytes, directed, codes)?);
        let table = self.read_block(block, PageTable::heap_size, decode)?;
        Ok(Some(LargeGraph { table, pages: self.pages(&self.entry.structure), first_part }))
    }

    /// Calls `read` with the number of a row's block, that block, and the row's position in it.
    #[inline]
    pub fn with_block<T>(&self, row: usize, read: impl FnOnce(usize, &Block, usize) -> T) -> Result<T> {
        let load = || {
            let number = self.locate(row).0;
            self.block(number).map(|block| ((number, self.block_rows(number)), block.heap_size(), block))
        };
        let read =
            |(number, rows): &(usize, Range<usize>), block: &Block| read(*number, block, row - rows.start);
        self.recent_block.read(|(_, rows)| rows.contains(&row), load, read)
    }

    /// Whether the cache can keep the whole collection at so many bytes for each node and edge.
    pub fn cache_holds_all(&self, element_bytes: usize) -> bool {
        let count = || self.collection.node_count() + self.collection.edge_count();
        let elements = self.collection_elements.get_or_init(count);
        elements.saturating_mul(element_bytes as u64) <= self.disk.cache.capacity
    }

    /// Something computed from the structure, cached under its type and `slot` at the bytes that `size` tells.
    pub fn memo<T: Any + Send + Sync, E>(
        &self,
        slot: usize,
        size: fn(&T) -> usize,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        self.disk.cache.get(self.entry.structure.token, slot, size, make)
    }

    /// The same for something that is also computed from some properties.
    pub fn memo_of<T: Any + Send + Sync, E>(
        &self,
        fields: &[Field],
        slot: impl Hash,
        size: fn(&T) -> usize,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let mut key = foldhash::quality::FixedState::default().build_hasher();
        for field in fields {
            self.entry.columns.get(field).map(|file| file.token).hash(&mut key);
        }
        slot.hash(&mut key);
        self.memo(key.finish() as usize, size, make)
    }

    /// The derived data of this name and version, if the segment has any.
    pub fn derived(&self, name: &str, version: u32) -> Option<Pages<'_>> {
        self.entry.derived(name, version).filter(|file| file.parts > 0).map(|file| self.pages(file))
    }

    /// One page of a field, unless all its values are null.
    pub fn page(&self, field: &Field, page: usize) -> Result<Option<Arc<Column>>> {
        let read = |file: &Arc<File>| self.pages(file).get(page, Column::heap_size, codec::decode_column);
        self.entry.columns.get(field).filter(|file| page < file.parts as usize).map(read).transpose()
    }

    /// The page that holds a row's values of one scope, and where they lie in it.
    #[inline]
    pub(crate) fn cells(&self, scope: Scope, row: usize) -> Result<(usize, Range<usize>)> {
        if scope == Scope::Graph {
            return Ok((row / PAGE_ROWS, row % PAGE_ROWS..row % PAGE_ROWS + 1));
        }
        if let Some(large) = self.large_graph(row)? {
            let (nodes, edges) = large.size();
            return Ok((self.locate(row).0, 0..if scope == Scope::Node { nodes } else { edges }));
        }
        self.with_block(row, |page, block, position| {
            (page, if scope == Scope::Node { block.node_range(position) } else { block.edge_range(position) })
        })
    }

    /// A field's value for one node or edge of a row, or for the graph itself, whose `element` is 0.
    #[inline]
    pub fn value(&self, field: &Field, row: usize, element: usize) -> Result<Property> {
        let (page, cells) = self.cells(field.scope, row)?;
        let load = || {
            let column = self.page(field, page)?.unwrap_or_default();
            Ok(((page, field.clone()), column.len() * column.get(0).size_in_memory(), column))
        };
        let is_wanted = |known: &(usize, Field)| known.0 == page && known.1 == *field;
        self.recent_pages.read(is_wanted, load, |_, column| column.get(cells.start + element))
    }

    /// A field's values for all the nodes or edges of a row.
    pub fn values(&self, field: &Field, row: usize) -> Result<Column> {
        let (page, cells) = self.cells(field.scope, row)?;
        Ok(self.page(field, page)?.map(|column| column.slice(cells)).unwrap_or_default())
    }

    /// What the graph in a row stands for.
    pub fn kind(&self, row: usize) -> Result<Kind> {
        self.value(&Field::KINDS, row, 0).map(kind_of)
    }

    /// A copy of the graph in a row, with all its properties.
    pub fn graph(&self, row: usize) -> Result<Graph> {
        let (block, position) = self.locate(row);
        let mut graph = Graph::from_block(&self.block(block)?, position, self.census()?.labels.clone());
        for scope in [Scope::Graph, Scope::Node, Scope::Edge] {
            let (page, cells) = self.cells(scope, row)?;
            let load = || Ok(((scope, page), 0, self.fields_in(scope, page)?.into()));
            let fill = |_: &_, fields: &FieldCells| {
                let mut own =
                    fields.iter().filter(|(_, held)| held.start < cells.end && cells.start < held.end);
                own.try_for_each(|(field, _)| {
                    self.values(field, row).map(|values| field.put(&mut graph, values))
                })
            };
            self.recent_fields.read(|key| *key == (scope, page), load, fill)??;
        }
        Ok(graph)
    }

    /// The fields that have values in a page, each with the cells from its first value to its last.
    /// Where each graph has properties of its own, that spares asking every field about every graph.
    fn fields_in(&self, scope: Scope, page: usize) -> Result<FieldCells> {
        let mut fields = Vec::new();
        for field in self.entry.columns.keys().filter(|field| field.scope == scope) {
            let Some(column) = self.page(field, page)? else { continue };
            if let Some(first) = column.iter().position(|value| !value.is_null()) {
                fields.push((field.clone(), first..column.len()));
            }
        }
        Ok(fields)
    }
}

impl Field {
    /// Gives a graph its values of this field, unless all are null.
    pub fn put(&self, graph: &mut Graph, values: Column) {
        match (self.scope, self.name.as_deref()) {
            _ if values.is_empty() => {}
            (Scope::Graph, None) => graph.kind = kind_of(values.get(0)),
            (_, None) => graph.node_names = values,
            (Scope::Graph, Some(name)) => _ = graph.properties.insert(name.to_owned(), values.get(0)),
            (Scope::Node, Some(name)) => _ = graph.node_properties.insert(name.to_owned(), values),
            (Scope::Edge, Some(name)) => _ = graph.edge_properties.insert(name.to_owned(), values),
        }
    }
}

impl std::fmt::Debug for Segment {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Segment({} from {})", self.collection.name, self.entry.first_id)
    }
}
