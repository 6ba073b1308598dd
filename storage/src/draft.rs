//! A segment under construction, in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hassedb_graph::{Block, Census, Column, Edge, Graph, GraphId, LabelId, Labels, Monitor, Property};
use rayon::prelude::*;

use crate::catalog::{SegmentEntry, Size, stored_kind};
use crate::disk::Disk;
use crate::segment::{Layout, PAGE_ROWS};
use crate::{Content, Derivation, Error, Field, Result, Scope, codec, stored_block};

/// A segment ends at this many graphs, or graphs, nodes and edges together, or bytes of properties.
pub(crate) const SEGMENT_GRAPHS: u32 = if cfg!(test) { 64 } else { 1 << 16 };
pub(crate) const SEGMENT_ELEMENTS: u64 = 8 << 20;
const SEGMENT_PROPERTY_BYTES: usize = 128 << 20;
/// What a page of nulls counts as: it is compressed and stored like any other.
const EMPTY_PAGE_BYTES: usize = 4 << 10;
/// A block is what a query loads to see one graph.
const BLOCK_GRAPHS: usize = if cfg!(test) { 5 } else { 128 };
const BLOCK_ELEMENTS: usize = 16 << 10;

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
        let mut parts = vec![codec::encode(&self.layout()), codec::encode_census(&census)];
        parts.par_extend(self.blocks.par_iter().map(|block| stored_block::encode(block)));
        let structure = disk.write(parts)?;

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
            derived.insert(name.clone(), (deriver.version(), disk.write(pages)?));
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

    fn layout(&self) -> Layout {
        let mut block_starts = vec![0];
        self.blocks
            .iter()
            .for_each(|block| block_starts.push(block_starts[block_starts.len() - 1] + block.len() as u32));
        let consecutive = self.ids.is_sorted_by(|a, b| a + 1 == *b);
        Layout { block_starts, ids: if consecutive { Vec::new() } else { self.ids.clone() } }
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
