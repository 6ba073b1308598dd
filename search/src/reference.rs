//! Graphs as values: light references that load what is asked of them.

use std::any::{Any, TypeId};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use hassedb_graph::{
    Column, Edge, EdgeId, Error, Graph, GraphId, GraphView, Kind, LabelId, Labels, NodeId, Property, Result,
    Star, same_name,
};
use hassedb_storage::{Field, LargeGraph, Scope, Segment, SegmentKey};

use crate::NodeRef;

/// How many computed things a graph that is not stored keeps.
const MEMOS: usize = 4;

/// A graph in a collection, or one that a query or a host program made.
///
/// A stored graph is read on demand from the snapshot that it was found in, so the reference keeps
/// its database open.
#[derive(Clone, Debug)]
pub struct GraphRef {
    home: Arc<Home>,
    row: u32,
}

enum Home {
    Stored(Segment),
    Loose {
        graph: Arc<Graph>,
        /// Where the stored graph that it is a copy of lies.
        original: Option<Address<Arc<str>>>,
        serial: u64,
        memos: [OnceLock<Memo>; MEMOS],
    },
}

/// Something computed from a graph that is not stored.
struct Memo {
    key: u64,
    bytes: usize,
    value: Arc<dyn Any + Send + Sync>,
}

impl std::fmt::Debug for Home {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Stored(segment) => segment.fmt(f),
            Self::Loose { graph, .. } => graph.fmt(f),
        }
    }
}

/// The graphs that share one dictionary of label codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LabelSpace {
    /// Those of a segment.
    Segment(SegmentKey),
    /// One graph that is not stored, by its serial number.
    Loose(u64),
}

/// The name and the token of a collection, and a graph's id in it.
pub type Address<Name> = (Name, u64, u64);

/// Equal for two references to one graph.
pub type GraphKey = (LabelSpace, u32);

impl From<Graph> for GraphRef {
    fn from(graph: Graph) -> Self {
        Self::loose(graph.into(), None)
    }
}

impl GraphRef {
    /// A new graph that is not stored, and may be a copy of one that is.
    #[doc(hidden)]
    pub fn loose(graph: Arc<Graph>, original: Option<Address<Arc<str>>>) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self::with_serial(graph, original, SERIAL.fetch_add(1, Relaxed))
    }

    /// A graph that takes the place of the one that had this serial number.
    #[doc(hidden)]
    pub fn with_serial(graph: Arc<Graph>, original: Option<Address<Arc<str>>>, serial: u64) -> Self {
        let home = Home::Loose { graph, original, serial, memos: Default::default() };
        Self { home: home.into(), row: 0 }
    }

    /// Where it is stored, or the graph that it is a copy of.
    #[doc(hidden)]
    #[inline]
    pub fn address(&self) -> Option<Address<&str>> {
        match &*self.home {
            Home::Stored(segment) => {
                let collection = segment.collection();
                Some((collection.name(), collection.token(), segment.id(self.row()).0))
            }
            Home::Loose { original, .. } => original.as_ref().map(|(name, token, id)| (&**name, *token, *id)),
        }
    }

    /// About how many bytes of memory it holds, if it is not stored.
    #[doc(hidden)]
    pub fn heap_size(&self) -> usize {
        let Home::Loose { graph, memos, .. } = &*self.home else { return 0 };
        let memos: usize = memos.iter().filter_map(OnceLock::get).map(|memo| memo.bytes).sum();
        size_of::<Home>() + size_of::<Graph>() + graph.heap_size() + memos
    }

    /// The graph in row 0 of a segment, which may be deleted. It stands for the segment, and gives its other graphs.
    pub fn first_of(segment: Segment) -> Self {
        Self { home: Arc::new(Home::Stored(segment)), row: 0 }
    }

    /// Another graph of the same segment.
    pub fn sibling(&self, row: usize) -> Self {
        Self { home: self.home.clone(), row: row as u32 }
    }

    /// Becomes `other.sibling(row)`.
    #[doc(hidden)]
    #[inline]
    pub fn move_to(&mut self, other: &Self, row: usize) {
        if !Arc::ptr_eq(&self.home, &other.home) {
            self.home = other.home.clone();
        }
        self.row = row as u32;
    }

    /// Its position in its segment; 0 if it is not stored.
    #[inline]
    pub fn row(&self) -> usize {
        self.row as usize
    }

    /// Its segment, if it is stored.
    #[inline]
    pub fn segment(&self) -> Option<&Segment> {
        if let Home::Stored(segment) = &*self.home { Some(segment) } else { None }
    }

    /// What tells it from every other graph in this process.
    #[doc(hidden)]
    #[inline]
    pub fn key(&self) -> GraphKey {
        match &*self.home {
            Home::Stored(segment) => (LabelSpace::Segment(segment.key()), self.row),
            Home::Loose { serial, .. } => (LabelSpace::Loose(*serial), 0),
        }
    }

    /// Its id, if it is stored or a copy of one that is.
    #[inline]
    pub fn id(&self) -> Option<GraphId> {
        match &*self.home {
            Home::Stored(segment) => Some(segment.id(self.row())),
            Home::Loose { original, .. } => original.as_ref().map(|&(.., id)| GraphId(id)),
        }
    }

    /// The name of its collection, if it has an [`id`](Self::id).
    pub fn collection(&self) -> Option<&str> {
        self.address().map(|(name, ..)| name)
    }

    /// Whether its edges have a direction.
    pub fn is_directed(&self) -> bool {
        match &*self.home {
            Home::Stored(segment) => segment.collection().is_directed(),
            Home::Loose { graph, .. } => graph.is_directed(),
        }
    }

    /// What it stands for.
    pub fn kind(&self) -> Result<Kind> {
        match &*self.home {
            Home::Stored(segment) => Ok(segment.kind(self.row())?),
            Home::Loose { graph, .. } => Ok(graph.kind.clone()),
        }
    }

    /// Calls `read` with the structure, which is not copied.
    pub fn with_view<T>(&self, read: impl FnOnce(GraphView<'_>) -> T) -> Result<T> {
        Ok(match &*self.home {
            Home::Stored(segment) => segment.with_block(self.row(), |_, block, at| read(block.view(at)))?,
            Home::Loose { graph, .. } => read(graph.view()),
        })
    }

    /// Its pages, if it is stored in pages.
    #[inline]
    pub(crate) fn large(&self) -> Result<Option<LargeGraph<'_>>> {
        Ok(self.segment().map(|segment| segment.large_graph(self.row())).transpose()?.flatten())
    }

    /// The same, unless the whole graph is at hand.
    #[inline]
    pub(crate) fn undecoded(&self) -> Result<Option<LargeGraph<'_>>> {
        Ok(self.large()?.filter(|_| self.segment().is_some_and(|segment| !segment.is_decoded(self.row()))))
    }

    /// The number of its nodes, and of its edges.
    pub fn size(&self) -> Result<(usize, usize)> {
        match self.large()? {
            Some(large) => Ok(large.size()),
            None => self.with_view(|view| (view.node_count(), view.edge_count())),
        }
    }

    /// Calls `read` with one of its nodes and the edges there. Of a large graph, only that node's page is read.
    pub fn with_star<T>(&self, node: NodeId, read: impl FnOnce(Star<'_>) -> T) -> Result<T> {
        match self.undecoded()? {
            Some(large) => Ok(read(large.page_of(node)?.star(node))),
            None => self.with_view(|view| read(view.star(node))),
        }
    }

    /// One of its edges. Of a large graph, only that edge's page is read.
    pub(crate) fn edge(&self, id: EdgeId) -> Result<Edge> {
        match self.undecoded()? {
            Some(large) => Ok(large.edge(id)?),
            None => self.with_view(|view| view.edge(id)),
        }
    }

    /// The dictionary of the structure's label codes.
    pub fn labels(&self) -> Result<&Arc<Labels>> {
        Ok(match &*self.home {
            Home::Stored(segment) => &segment.census()?.labels,
            Home::Loose { graph, .. } => graph.labels(),
        })
    }

    /// The whole graph, with its names and properties.
    pub fn load(&self) -> Result<Arc<Graph>> {
        Ok(match &*self.home {
            Home::Stored(segment) => segment.graph(self.row())?.into(),
            Home::Loose { graph, .. } => graph.clone(),
        })
    }

    /// The graph with its labels, but perhaps without names and properties.
    pub fn structure(&self) -> Result<Arc<Graph>> {
        let Some(segment) = self.segment() else { return self.load() };
        let (block, position) = segment.locate(self.row());
        Ok(Graph::from_block(&segment.block(block)?, position, self.labels()?.clone()).into())
    }

    /// A property of the graph.
    pub fn property(&self, name: &str) -> Result<Property> {
        self.value(&self.field(Scope::Graph, name), 0)
    }

    /// A field's value for the graph, whose `element` is 0, or for one of its nodes or edges.
    #[inline]
    pub fn value(&self, field: &Field, element: usize) -> Result<Property> {
        let graph = match &*self.home {
            Home::Stored(segment) => return Ok(segment.value(field, self.row(), element)?),
            Home::Loose { graph, .. } => graph,
        };
        let value = match (field.scope, field.name.as_deref()) {
            (_, None) => Some(graph.node_names.get(element)),
            (Scope::Graph, Some(name)) => named(&graph.properties, name).cloned(),
            (Scope::Node, Some(name)) => {
                named(&graph.node_properties, name).map(|column| column.get(element))
            }
            (Scope::Edge, Some(name)) => {
                named(&graph.edge_properties, name).map(|column| column.get(element))
            }
        };
        Ok(value.unwrap_or_default())
    }

    /// The entry of each node in its column of names; [`NodeId::name`] makes a name of one.
    pub fn node_names(&self) -> Result<Column> {
        match &*self.home {
            Home::Stored(segment) => Ok(segment.values(&Field::NODE_NAMES, self.row())?),
            Home::Loose { graph, .. } => Ok(graph.node_names.clone()),
        }
    }

    /// A property's values for all the nodes, for all the edges, or for the graph itself.
    pub fn column(&self, scope: Scope, name: &str) -> Result<Column> {
        let graph = match &*self.home {
            Home::Stored(segment) => return Ok(segment.values(&self.field(scope, name), self.row())?),
            Home::Loose { graph, .. } => graph,
        };
        Ok(match scope {
            Scope::Graph => named(&graph.properties, name).cloned().into_iter().collect(),
            Scope::Node => named(&graph.node_properties, name).cloned().unwrap_or_default(),
            Scope::Edge => named(&graph.edge_properties, name).cloned().unwrap_or_default(),
        })
    }

    /// The field of a property, whose name may be in another letter case.
    pub(crate) fn field(&self, scope: Scope, name: &str) -> Field {
        let stored = self.segment().and_then(|segment| segment.collection().property(scope, name));
        Field::new(scope, stored.unwrap_or(name))
    }

    /// The properties of one scope that its collection has ever had; if it is not stored, that it has.
    pub fn property_names(&self, scope: Scope) -> Vec<&str> {
        match (&*self.home, scope) {
            (Home::Stored(segment), _) => {
                segment.collection().properties(scope).map(|(name, _)| name).collect()
            }
            (Home::Loose { graph, .. }, Scope::Graph) => {
                graph.properties.keys().map(String::as_str).collect()
            }
            (Home::Loose { graph, .. }, Scope::Node) => {
                graph.node_properties.keys().map(String::as_str).collect()
            }
            (Home::Loose { graph, .. }, Scope::Edge) => {
                graph.edge_properties.keys().map(String::as_str).collect()
            }
        }
    }

    /// All its nodes, in order of id.
    pub fn nodes(&self) -> Result<impl Iterator<Item = NodeRef>> {
        Ok((0..self.size()?.0 as u32).map(|id| NodeRef { graph: self.clone(), id: NodeId(id) }))
    }

    /// One of its nodes.
    pub fn node(&self, id: NodeId) -> Result<NodeRef> {
        let (count, _) = self.size()?;
        if id.index() >= count {
            return Err(Error::value(format!("there is no node {id}: the graph has {count} nodes")));
        }
        Ok(NodeRef { graph: self.clone(), id })
    }

    pub(crate) fn label(&self, code: LabelId) -> Result<Option<Arc<str>>> {
        Ok(self.labels()?.text(code).cloned())
    }

    /// Something computed from the graph's segment, or from the graph itself if it is not stored. It is cached under
    /// its type and `slot`, at the bytes that `size` tells, until one of `fields` changes.
    pub fn memo<T: Any + Send + Sync>(
        &self,
        fields: &[Field],
        slot: impl Hash,
        size: fn(&T) -> usize,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let memos = match &*self.home {
            Home::Stored(segment) => return segment.memo_of(fields, slot, size, make),
            Home::Loose { memos, .. } => memos,
        };
        let key = foldhash::quality::FixedState::default().hash_one((TypeId::of::<T>(), slot));
        let kept = memos.iter().filter_map(OnceLock::get).find(|memo| memo.key == key);
        if let Some(value) = kept.and_then(|memo| memo.value.clone().downcast().ok()) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        if let Some(free) = memos.iter().find(|memo| memo.get().is_none()) {
            free.get_or_init(|| Memo { key, bytes: size(&value), value: value.clone() });
        }
        Ok(value)
    }
}

/// Those of collections come first, in order of id, whether they are stored or copies.
impl Ord for GraphRef {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.address(), other.address()) {
            (Some(first), Some(second)) => first.cmp(&second),
            (None, None) => self.key().cmp(&other.key()),
            (first, second) => second.cmp(&first),
        }
    }
}

impl PartialOrd for GraphRef {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// References are equal if they are to one graph, not to two that look alike.
impl PartialEq for GraphRef {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for GraphRef {}

/// The entry for a name, which may be in another letter case.
fn named<'a, T>(entries: &'a BTreeMap<String, T>, name: &str) -> Option<&'a T> {
    entries.get(name).or_else(|| entries.get(same_name(name, entries.keys().map(String::as_str))?))
}
