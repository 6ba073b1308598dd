//! Graphs as values: light references that load what is asked of them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use hassedb_chemistry::Circular;
use hassedb_containment::{Alphabet, Hosts};
use hassedb_graph::{
    Census, Column, Graph, GraphId, GraphView, Kind, LabelId, Labels, NodeId, Property, same_name,
};
use hassedb_storage::{Field, Scope, Segment, SegmentKey};

use super::molecule::Fingerprints;
use crate::{Error, NodeRef, Result};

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
        prepared: OnceLock<(Arc<Alphabet>, Arc<Hosts>)>,
        fingerprint: OnceLock<(Circular, Arc<Fingerprints>)>,
    },
}

impl std::fmt::Debug for Home {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Stored(segment) => segment.fmt(f),
            Self::Loose { graph, .. } => graph.fmt(f),
        }
    }
}

/// Graphs of one space share their label codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Space {
    Segment(SegmentKey),
    Loose(u64),
}

/// The name and the token of a collection, and a graph's id in it.
pub(super) type Address<Name> = (Name, u64, u64);

/// Equal for two references to one graph.
pub(crate) type GraphKey = (Space, u32);

impl From<Graph> for GraphRef {
    fn from(graph: Graph) -> Self {
        Self::loose(graph.into(), None)
    }
}

impl GraphRef {
    pub(super) fn loose(graph: Arc<Graph>, original: Option<Address<Arc<str>>>) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self::with_serial(graph, original, SERIAL.fetch_add(1, Relaxed))
    }

    /// A graph that takes the place of the one that had this serial number.
    pub(super) fn with_serial(graph: Arc<Graph>, original: Option<Address<Arc<str>>>, serial: u64) -> Self {
        let home =
            Home::Loose { graph, original, serial, prepared: OnceLock::new(), fingerprint: OnceLock::new() };
        Self { home: home.into(), row: 0 }
    }

    /// Where it is stored, or the graph that it is a copy of.
    #[inline]
    pub(super) fn address(&self) -> Option<Address<&str>> {
        match &*self.home {
            Home::Stored(segment) => {
                let collection = segment.collection();
                Some((collection.name(), collection.token(), segment.id(self.row()).0))
            }
            Home::Loose { original, .. } => original.as_ref().map(|(name, token, id)| (&**name, *token, *id)),
        }
    }

    /// About how many bytes of memory it holds, if it is not stored.
    pub(super) fn heap_size(&self) -> usize {
        let Home::Loose { graph, prepared, .. } = &*self.home else { return 0 };
        let prepared = prepared.get().map_or(0, |(alphabet, hosts)| alphabet.heap_size() + hosts.heap_size());
        size_of::<Home>() + size_of::<Graph>() + graph.heap_size() + prepared
    }

    pub(crate) fn first_of(segment: Segment) -> Self {
        Self { home: Arc::new(Home::Stored(segment)), row: 0 }
    }

    /// Another graph of the same segment.
    pub(crate) fn sibling(&self, row: usize) -> Self {
        Self { home: self.home.clone(), row: row as u32 }
    }

    /// Becomes `other.sibling(row)`.
    #[inline]
    pub(crate) fn move_to(&mut self, other: &Self, row: usize) {
        if !Arc::ptr_eq(&self.home, &other.home) {
            self.home = other.home.clone();
        }
        self.row = row as u32;
    }

    #[inline]
    pub(crate) fn row(&self) -> usize {
        self.row as usize
    }

    #[inline]
    pub(crate) fn segment(&self) -> Option<&Segment> {
        if let Home::Stored(segment) = &*self.home { Some(segment) } else { None }
    }

    #[inline]
    pub(crate) fn key(&self) -> GraphKey {
        match &*self.home {
            Home::Stored(segment) => (Space::Segment(segment.key()), self.row),
            Home::Loose { serial, .. } => (Space::Loose(*serial), 0),
        }
    }

    /// Its segment and row, if it is stored.
    #[doc(hidden)]
    pub fn place(&self) -> Option<(&Segment, usize)> {
        Some((self.segment()?, self.row()))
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
    pub(crate) fn structure(&self) -> Result<Arc<Graph>> {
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
    pub(crate) fn value(&self, field: &Field, element: usize) -> Result<Property> {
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
    pub(super) fn field(&self, scope: Scope, name: &str) -> Field {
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
        Ok(self.with_view(|view| view.nodes())?.map(|id| NodeRef { graph: self.clone(), id }))
    }

    /// One of its nodes.
    pub fn node(&self, id: NodeId) -> Result<NodeRef> {
        let count = self.with_view(|view| view.node_count())?;
        if id.index() >= count {
            return Err(Error::value(format!("there is no node {id}: the graph has {count} nodes")));
        }
        Ok(NodeRef { graph: self.clone(), id })
    }

    pub(super) fn label(&self, code: LabelId) -> Result<Option<Arc<str>>> {
        Ok(self.labels()?.text(code).cloned())
    }

    /// The label statistics that searches in this graph's space are planned from.
    pub(crate) fn alphabet(&self) -> Result<Arc<Alphabet>> {
        match &*self.home {
            Home::Stored(segment) => {
                segment.memo(0, Alphabet::heap_size, || Ok(Alphabet::new(segment.census()?)))
            }
            Home::Loose { graph, prepared, .. } => Ok(prepared.get_or_init(|| prepare(graph)).0.clone()),
        }
    }

    /// What `make` gives; a graph that is not stored keeps the first size that it is asked for.
    pub(super) fn remembered(
        &self,
        circular: Circular,
        make: impl Fn() -> Fingerprints,
    ) -> Arc<Fingerprints> {
        let Home::Loose { fingerprint, .. } = &*self.home else { return make().into() };
        let (size, kept) = fingerprint.get_or_init(|| (circular, make().into()));
        if *size == circular { kept.clone() } else { make().into() }
    }

    /// The block around a row of this graph's space, ready to be searched, and the row's position in it.
    pub(crate) fn hosts_at(&self, row: usize) -> Result<(Arc<Hosts>, usize)> {
        match &*self.home {
            Home::Stored(segment) => {
                let (block, position) = segment.locate(row);
                let prepare = || Ok::<_, Error>(Hosts::new(segment.block(block)?, &*self.alphabet()?));
                Ok((segment.memo(block, Hosts::heap_size, prepare)?, position))
            }
            Home::Loose { graph, prepared, .. } => Ok((prepared.get_or_init(|| prepare(graph)).1.clone(), 0)),
        }
    }
}

/// The entry for a name, which may be in another letter case.
fn named<'a, T>(entries: &'a BTreeMap<String, T>, name: &str) -> Option<&'a T> {
    entries.get(name).or_else(|| entries.get(same_name(name, entries.keys().map(String::as_str))?))
}

fn prepare(graph: &Graph) -> (Arc<Alphabet>, Arc<Hosts>) {
    let alphabet = Alphabet::new(&Census::of(graph.labels().clone(), [graph.view()]));
    let hosts = Hosts::new(graph.block().clone(), &alphabet);
    (alphabet.into(), hosts.into())
}
