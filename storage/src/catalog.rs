//! The catalog: which collections exist, and which files hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use hassedb_graph::{GraphId, Kind, Property, did_you_mean, same_name};
use serde::{Deserialize, Serialize};

use crate::disk::File;
use crate::{Error, Feature, IndexDefinition, Model, Result};

/// What a property belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scope {
    /// A whole graph.
    Graph,
    /// A node.
    Node,
    /// An edge.
    Edge,
}

impl std::fmt::Display for Scope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Graph => "graph",
            Self::Node => "node",
            Self::Edge => "edge",
        })
    }
}

/// A stored column: a property, the names of the nodes, or the kinds of the graphs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Field {
    /// What it belongs to.
    pub scope: Scope,
    /// The property's name; `None` in [`Self::NODE_NAMES`] and [`Self::KINDS`].
    pub name: Option<Arc<str>>,
}

impl Field {
    /// The names that nodes came with.
    pub const NODE_NAMES: Self = Self { scope: Scope::Node, name: None };

    /// The kind of each graph: null if it is plain, true for a molecule, and the SMARTS of a pattern.
    pub const KINDS: Self = Self { scope: Scope::Graph, name: None };

    /// The field of a property.
    pub fn new(scope: Scope, name: &str) -> Self {
        Self { scope, name: Some(name.into()) }
    }
}

/// A kind as [`Field::KINDS`] holds it.
pub(crate) fn stored_kind(kind: &Kind) -> Property {
    match kind {
        Kind::Plain => Property::Null,
        Kind::Molecule => Property::Bool(true),
        Kind::Pattern(smarts) => Property::Text(smarts.clone()),
    }
}

/// The inverse of [`stored_kind`].
pub(crate) fn kind_of(stored: Property) -> Kind {
    match stored {
        Property::Bool(_) => Kind::Molecule,
        Property::Text(smarts) => Kind::Pattern(smarts),
        _ => Kind::Plain,
    }
}

/// A file that was imported into a collection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Its absolute path at the time.
    pub path: String,
    /// A hash of its bytes.
    pub fingerprint: u128,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Catalog {
    pub collections: BTreeMap<Arc<str>, Arc<Collection>>,
    /// The text of each stored procedure, by its name in small letters.
    pub procedures: BTreeMap<String, Arc<str>>,
    pub models: BTreeMap<String, Model>,
}

impl Catalog {
    pub fn collection(&self, name: &str) -> Result<&Arc<Collection>> {
        let missing =
            || Error::NoCollection { name: name.into(), hint: did_you_mean(name, self.collections.keys()) };
        self.collections.get(name).ok_or_else(missing)
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        let weights = self.models.values().map(|model| &model.weights);
        self.collections.values().flat_map(|collection| collection.files()).chain(weights)
    }

    /// The files of the models, and of the collections that differ from another catalog's.
    pub fn files_apart_from(&self, other: &Self) -> Vec<&Arc<File>> {
        let weights = self.models.values().map(|model| &model.weights);
        self.apart_from(other).flat_map(|collection| collection.files()).chain(weights).collect()
    }

    pub fn bytes(&self) -> u64 {
        self.files().map(|file| file.bytes).sum()
    }
}

/// A named list of graphs, as of one snapshot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Collection {
    pub(crate) name: Arc<str>,
    /// Where its record is stored, from 1.
    pub(crate) slot: u32,
    pub(crate) token: u64,
    pub(crate) directed: bool,
    pub(crate) next_id: u64,
    /// Every field that it has ever had, with the names of the types seen in it.
    pub(crate) fields: BTreeMap<Field, BTreeSet<String>>,
    /// In order of id.
    pub(crate) segments: Vec<Arc<SegmentEntry>>,
    pub(crate) sources: Option<Arc<File>>,
    pub(crate) rejects: Vec<Arc<File>>,
    pub(crate) indexes: BTreeMap<String, IndexDefinition>,
    /// In order of creation, so each may use those before it.
    pub(crate) features: Vec<Feature>,
}

impl Collection {
    pub(crate) fn new(name: &str, slot: u32, directed: bool) -> Self {
        Self {
            name: name.into(),
            slot,
            token: RandomState::new().hash_one(name),
            directed,
            next_id: 0,
            fields: BTreeMap::new(),
            segments: Vec::new(),
            sources: None,
            rejects: Vec::new(),
            indexes: BTreeMap::new(),
            features: Vec::new(),
        }
    }

    /// Fails if it has too many properties. Every commit writes all their names again.
    pub(crate) fn check_width(&self) -> Result<()> {
        const MAX_FIELDS: usize = 200_000;
        if self.fields.len() <= MAX_FIELDS {
            return Ok(());
        }
        Err(Error::Limit(format!(
            "`{}` would have over {MAX_FIELDS} properties; gather them in a list",
            self.name
        )))
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A random number that tells it from collections of the same name in other databases, or that were dropped.
    pub fn token(&self) -> u64 {
        self.token
    }

    /// Whether its graphs are directed.
    pub fn is_directed(&self) -> bool {
        self.directed
    }

    /// Whether it has ever held a molecule.
    pub fn has_molecules(&self) -> bool {
        self.has_held(&Kind::Molecule)
    }

    /// Whether it has ever held a chemical pattern.
    pub fn has_patterns(&self) -> bool {
        self.has_held(&Kind::Pattern("".into()))
    }

    fn has_held(&self, kind: &Kind) -> bool {
        self.has_had(&Field::KINDS, stored_kind(kind).type_name())
    }

    /// The id that the next graph will get.
    pub fn next_id(&self) -> GraphId {
        GraphId(self.next_id)
    }

    /// A range that holds the id of every graph.
    pub fn ids(&self) -> std::ops::Range<u64> {
        self.segments.first().map_or(self.next_id, |segment| segment.first_id)..self.next_id
    }

    /// Its features, in order of creation.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// The number of graphs.
    pub fn graph_count(&self) -> u64 {
        self.segments.iter().map(|segment| u64::from(segment.live.graphs)).sum()
    }

    /// The nodes of all its graphs.
    pub fn node_count(&self) -> u64 {
        self.segments.iter().map(|segment| segment.live.nodes).sum()
    }

    /// The edges of all its graphs.
    pub fn edge_count(&self) -> u64 {
        self.segments.iter().map(|segment| segment.live.edges).sum()
    }

    /// The number of segments.
    pub fn segment_count(&self) -> usize {
        self.segments.len()
    }

    /// The position of the one segment that can hold the graph with this id.
    pub fn segment_of(&self, id: GraphId) -> Option<usize> {
        self.segments.partition_point(|segment| segment.first_id <= id.0).checked_sub(1)
    }

    /// The compressed size of its data, indexes included.
    pub fn bytes(&self) -> u64 {
        self.files().map(|file| file.bytes).sum()
    }

    /// Every property of a scope that it has ever had, with the names of the types seen in it.
    pub fn properties(&self, scope: Scope) -> impl Iterator<Item = (&str, &BTreeSet<String>)> {
        let in_scope = self.fields.iter().filter(move |(field, _)| field.scope == scope);
        in_scope.filter_map(|(field, types)| Some((field.name.as_deref()?, types)))
    }

    /// The property that a name means: the one spelt so, or else the only one that differs in letter case.
    pub fn property(&self, scope: Scope, name: &str) -> Option<&str> {
        match self.fields.get_key_value(&Field::new(scope, name)) {
            Some((field, _)) => field.name.as_deref(),
            None => same_name(name, self.properties(scope).map(|(known, _)| known)),
        }
    }

    /// Whether a field has ever had a value of a type.
    pub fn has_had(&self, field: &Field, type_name: &str) -> bool {
        self.fields.get(field).is_some_and(|types| types.contains(type_name))
    }

    /// The graphs that have derived data of this name, in this version if one is given, and its compressed size.
    pub fn coverage(&self, name: &str, version: Option<u32>) -> (u64, u64) {
        let current = self.segments.iter().filter_map(|segment| {
            let (made_by, file) = segment.derived.get(name)?;
            version.is_none_or(|version| version == *made_by).then_some((segment, file))
        });
        current.fold((0, 0), |(graphs, bytes), (segment, file)| {
            (graphs + u64::from(segment.live.graphs), bytes + file.bytes)
        })
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.segments.iter().flat_map(|segment| segment.files()).chain(&self.sources).chain(&self.rejects)
    }
}

/// How much there is of some graphs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Size {
    pub graphs: u32,
    pub nodes: u64,
    pub edges: u64,
}

impl Size {
    pub fn add(&mut self, graph: hassedb_graph::GraphView<'_>) {
        self.graphs += 1;
        self.nodes += graph.node_count() as u64;
        self.edges += graph.edge_count() as u64;
    }

    /// What the limits on blocks and segments are stated in.
    pub fn elements(&self) -> u64 {
        u64::from(self.graphs) + self.nodes + self.edges
    }
}

/// The files of one segment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SegmentEntry {
    pub first_id: u64,
    /// The graphs that are not deleted.
    pub live: Size,
    pub structure: Arc<File>,
    pub deleted: Option<Arc<File>>,
    pub columns: BTreeMap<Field, Arc<File>>,
    /// By name: the version of its maker, and its pages.
    pub derived: BTreeMap<String, (u32, Arc<File>)>,
}

impl SegmentEntry {
    pub fn derived(&self, kind: &str, version: u32) -> Option<&Arc<File>> {
        self.derived.get(kind).filter(|(made_by, _)| *made_by == version).map(|(_, file)| file)
    }

    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        let derived = self.derived.values().map(|(_, file)| file);
        [&self.structure].into_iter().chain(&self.deleted).chain(self.columns.values()).chain(derived)
    }
}
