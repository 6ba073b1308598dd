//! A segment under construction, in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hassedb_graph::stored::{PageTable, StoredBlock};
use hassedb_graph::{Block, Census, Column, Edge, Graph, GraphId, LabelId, Labels, Monitor, Property};
use rayon::prelude::*;

use crate::catalog::{SegmentEntry, Size, stored_kind};
use crate::disk::{Disk, File};
use crate::layout::Layout;
use crate::segment::{FIRST_BLOCK_PART, PAGE_ROWS};
use crate::{Content, Derivation, Error, Field, Result, Scope, codec};

/// A segment ends at this many graphs, or graphs, nodes and edges together, or bytes of properties.
pub(crate) const SEGMENT_GRAPHS: u32 = if cfg!(test) { 64 } else { 1 << 16 };
pub(crate) const SEGMENT_ELEMENTS: u64 = 8 << 20;
const SEGMENT_PROPERTY_BYTES: usize = 128 << 20;
/// What a page of nulls counts as: it is compressed and stored like any other.
const EMPTY_PAGE_BYTES: usize = 4 << 10;
/// A block is what a query loads to see one graph.
const BLOCK_GRAPHS: usize = if cfg!(test) { 5 } else { 128 };
const BLOCK_ELEMENTS: usize = 16 << 10;
/// A graph with more nodes and edges is stored in pages, so that a part of it can be read alone.
const PAGED_ELEMENTS: usize = 256 << 10;

pub(crate) struct Draft {
    labels: Arc<Labels>,
    /// The last graph's dictionary, and our code for each of its codes that has been met.
    recoding: (Arc<Labels>, Vec<LabelId>),
    blocks: Vec<Arc<Block>>,
    open: Block,
    ids: Vec<u64>,
    size: Size,
    /// The pages of each field, by scope and then name.
    properties: [BTreeMap<String, Vec<Column>>; 3],
    node_names: Vec<Column>,
    kinds: Vec<Column>,
    property_bytes: usize,
}

impl Draft {
    pub fn new(directed: bool) -> Self {
        Self {
            labels: Arc::default(),
            recoding: (Arc::default(), Vec::new()),
            blocks: Vec::new(),
            open: Block::new(directed),
            ids: Vec::new(),
            size: Size::default(),
            properties: Default::default(),
            node_names: Vec::new(),
            kinds: Vec::new(),
            property_bytes: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Whether the graph belongs in this segment rather than the next.
    pub fn has_room_for(&self, graph: &Graph) -> bool {
        // A property that is new to a page begins with a null for all that is there.
        let nulls = graph.properties.len() * (self.ids.len() % PAGE_ROWS)
            + graph.node_properties.len() * self.open.node_count()
            + graph.edge_properties.len() * self.open.edge_count();
        self.is_empty()
            || self.size.graphs < SEGMENT_GRAPHS
                && self.size.elements() + elements(graph.block()) as u64 <= SEGMENT_ELEMENTS
                && self.property_bytes + nulls * size_of::<Property>() < SEGMENT_PROPERTY_BYTES
    }

    /// Adds a graph whose id is above all before it.
    pub fn push(&mut self, id: GraphId, graph: &Graph) {
        if self.open.len() == BLOCK_GRAPHS || elements(&self.open) + elements(graph.block()) > BLOCK_ELEMENTS
        {
            self.close_block();
        }
        let (row, block) = (self.ids.len(), self.blocks.len());
        let (first_node, first_edge) = (self.open.node_count(), self.open.edge_count());
        let edge_order = self.push_structure(graph);
        self.ids.push(id.0);
        self.size.add(graph.view());

        self.property_bytes += put(&mut self.node_names, block, first_node, graph.node_names.iter());
        self.property_bytes +=
            put(&mut self.kinds, row / PAGE_ROWS, row % PAGE_ROWS, [stored_kind(&graph.kind)]);
        for (name, value) in &graph.properties {
            self.put(Scope::Graph, name, row / PAGE_ROWS, row % PAGE_ROWS, [value.clone()]);
        }
        for (name, column) in &graph.node_properties {
            let page =
                self.properties[Scope::Node as usize].get_mut(name).and_then(|pages| pages.get_mut(block));
            match (page, column) {
                (Some(Column::Ints(page)), Column::Ints(own))
                    if page.len() == first_node && own.len() <= graph.node_count() =>
                {
                    page.extend_from_slice(own);
                    self.property_bytes += size_of_val(&**own);
                }
                _ => self.put(Scope::Node, name, block, first_node, column.iter().take(graph.node_count())),
            }
        }
        for (name, column) in &graph.edge_properties {
            let original = |edge: usize| edge_order.as_ref().map_or(edge, |order| order[edge]);
            let values = (0..graph.edge_count()).map(|edge| column.get(original(edge)));
            self.put(Scope::Edge, name, block, first_edge, values);
        }
    }

    /// Returns the original position of each edge, if our label codes put parallel edges in another order.
    fn push_structure(&mut self, graph: &Graph) -> Option<Vec<usize>> {
        if self.is_empty() && elements(graph.block()) > BLOCK_ELEMENTS {
            // A large graph is not copied: the segment takes over its dictionary.
            self.labels = graph.labels().clone();
            self.blocks.push(graph.block().clone());
            return None;
        }
        let (source, codes) = &mut self.recoding;
        if !Arc::ptr_eq(source, graph.labels()) {
            *source = graph.labels().clone();
            codes.clear();
            codes.resize(source.code_count(), LabelId::NONE);
        }
        let labels = Arc::make_mut(&mut self.labels);
        let mut recode = |code: LabelId| {
            if code != LabelId::NONE && codes[code.index()] == LabelId::NONE {
                codes[code.index()] = labels.intern(source.text(code).map_or("", |text| text));
            }
            codes[code.index()]
        };

        let view = graph.view();
        let node_labels: Vec<_> = view.node_labels().iter().map(|&label| recode(label)).collect();
        let mut edges = Vec::with_capacity(view.edge_count());
        view.edges().for_each(|edge| edges.push(Edge { label: recode(edge.label), ..edge }));
        let order = (view.outgoing().has_labels() && !edges.is_sorted()).then(|| {
            let mut order: Vec<usize> = (0..edges.len()).collect();
            order.sort_by_key(|&edge| edges[edge]);
            edges.sort();
            order
        });
        self.open.push(&node_labels, &edges);
        order
    }

    fn put(
        &mut self,
        scope: Scope,
        name: &str,
        page: usize,
        first: usize,
        values: impl IntoIterator<Item = Property>,
    ) {
        let fields = &mut self.properties[scope as usize];
        let pages = match fields.get_mut(name) {
            Some(pages) => pages,
            None => fields.entry(name.to_owned()).or_default(),
        };
        self.property_bytes += put(pages, page, first, values);
    }

    /// Gives a property a name that no other here has.
    pub fn rename(&mut self, scope: Scope, old: &str, new: &str) {
        let fields = &mut self.properties[scope as usize];
        if let Some(pages) = fields.remove(old) {
            fields.insert(new.to_owned(), pages);
        }
    }

    fn close_block(&mut self) {
        if !self.open.is_empty() {
            let next = Block::new(self.open.is_directed());
            self.blocks.push(Arc::new(std::mem::replace(&mut self.open, next)));
        }
    }

    /// Each field that has values, with its pages.
    fn fields(&self) -> impl Iterator<Item = (Field, &[Column])> {
        let scoped = [Scope::Graph, Scope::Node, Scope::Edge].into_iter().zip(&self.properties);
        let properties = scoped.flat_map(|(scope, named)| {
            named.iter().map(move |(name, pages)| (Field::new(scope, name), &pages[..]))
        });
        let unnamed = [(Field::NODE_NAMES, &self.node_names[..]), (Field::KINDS, &self.kinds[..])];
        properties.chain(unnamed).filter(|(_, pages)| !pages.is_empty())
    }

    /// Adds its fields and their types to those of a collection.
    pub fn note_fields(&self, fields: &mut BTreeMap<Field, BTreeSet<String>>) {
        self.fields().for_each(|(field, pages)| note_types(fields.entry(field).or_default(), pages));
    }

    /// Writes the segment's files, unpublished. Each derivation comes with the weights of its model.
    pub fn write(
        mut self,
        disk: &Disk,
        derivations: &[(Vec<u8>, Derivation)],
        monitor: &Monitor,
    ) -> Result<SegmentEntry> {
        self.close_block();
        let census = Census::of(self.labels.clone(), self.blocks.iter().flat_map(|block| block.views()));
        let structure = self.write_structure(disk, &census)?;

        let mut columns = BTreeMap::new();
        for (field, pages) in self.fields() {
            monitor.check()?;
            columns.insert(field, disk.write(pages.par_iter().map(codec::encode_column).collect())?);
        }

        let mut derived = BTreeMap::new();
        for (model, derivation) in derivations {
            let read = |wanted| {
                self.fields().filter(|(field, _)| field == wanted).flat_map(|(_, pages)| pages).collect()
            };
            let columns: Vec<_> = derivation.fields().map(read).collect();
            let Derivation { name, deriver, arguments } = derivation;
            let content =
                Content { blocks: &self.blocks, census: &census, arguments, columns: &columns, model };
            let pages = deriver.build(content, monitor).map_err(Error::Index)?;
            derived.insert(
                name.clone(),
                (deriver.version(), disk.write_with(pages, |_, page| deriver.compresses(page))?),
            );
        }
        Ok(SegmentEntry {
            first_id: self.ids[0],
            live: self.size,
            structure,
            deleted: None,
            columns,
            derived,
        })
    }

    fn write_structure(&self, disk: &Disk, census: &Census) -> Result<Arc<File>> {
        let encode = |block: &Arc<Block>| {
            if elements(block) > PAGED_ELEMENTS {
                let table = PageTable::of(block.view(0));
                let page = |page| table.encode_page(block.view(0), page);
                return (table.encode(), (0..table.page_count()).into_par_iter().map(page).collect());
            }
            // A graph that is of some kind is searched in that kind's own index.
            let encode = if self.kinds.is_empty() { StoredBlock::encode_packed } else { StoredBlock::encode };
            (encode(block), Vec::new())
        };
        let (blocks, pages): (Vec<_>, Vec<Vec<_>>) = self.blocks.par_iter().map(encode).unzip();

        let consecutive = self.ids.is_sorted_by(|a, b| a + 1 == *b);
        let ids = if consecutive { Vec::new() } else { self.ids.clone() };
        let mut layout = Layout { block_starts: vec![0], ids, paged: Vec::new() };
        let mut is_packed = vec![false; FIRST_BLOCK_PART];
        let mut next_part = FIRST_BLOCK_PART + blocks.len();
        for (number, block) in self.blocks.iter().enumerate() {
            layout.block_starts.push(layout.block_starts[number] + block.len() as u32);
            is_packed.push(pages[number].is_empty() && StoredBlock::is_packed(&blocks[number]));
            if !pages[number].is_empty() {
                layout.paged.push((number as u32, next_part as u32));
                next_part += pages[number].len();
            }
        }
        let head = [layout.encode(), codec::encode_census(census)];
        let parts = head.into_iter().chain(blocks).chain(pages.into_iter().flatten());
        disk.write_with(parts.collect(), |part, _| is_packed.get(part) != Some(&true))
    }
}

fn elements(block: &Block) -> usize {
    block.len() + block.node_count() + block.edge_count()
}

/// Sets a run of cells in one page, and returns about how much memory they take.
fn put(
    pages: &mut Vec<Column>,
    page: usize,
    first: usize,
    values: impl IntoIterator<Item = Property>,
) -> usize {
    let mut bytes = 0;
    for (cell, value) in (first..).zip(values).filter(|(_, value)| !value.is_null()) {
        if pages.len() <= page {
            bytes += (page - pages.len()) * EMPTY_PAGE_BYTES;
            pages.resize_with(page + 1, Column::default);
        }
        bytes += value.size_in_memory() + cell.saturating_sub(pages[page].len()) * size_of::<Property>();
        pages[page].set(cell, value);
    }
    bytes
}

/// Adds the names of the types in `pages` to `types`.
pub(crate) fn note_types(types: &mut BTreeSet<String>, pages: &[Column]) {
    for page in pages {
        let distinct = if matches!(page, Column::Mixed(_)) { page.len() } else { 1 };
        for value in page.iter().take(distinct).filter(|value| !value.is_null()) {
            if !types.contains(value.type_name()) {
                types.insert(value.type_name().to_owned());
            }
        }
    }
}
