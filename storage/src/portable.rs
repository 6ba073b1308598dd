//! What one database hands to another, or to another process: graphs, and definitions without data.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hassedb_graph::stored::StoredBlock;
use hassedb_graph::{Block, Column, Columns, Edge, Graph, LabelId, Labels};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::catalog::{kind_of, stored_kind};
use crate::{Error, FORMAT_VERSION, Field, Result, Snapshot, Training, Transaction, codec};

/// The bytes of a value, marked with the format's version.
pub fn pack(value: &impl Serialize) -> Vec<u8> {
    codec::encode(&(FORMAT_VERSION, value))
}

/// What [`pack`] was given.
pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    match codec::decode_prefix(bytes)? {
        (FORMAT_VERSION, rest) => codec::decode(rest),
        (found, _) => Err(Error::damaged(format!("a message has format {found}, not {FORMAT_VERSION}"))),
    }
}

type PackedColumns = Vec<(String, Vec<u8>)>;

/// A whole graph, with only the labels that it uses.
#[derive(Serialize, Deserialize)]
pub struct PackedGraph {
    directed: bool,
    labels: Vec<Arc<str>>,
    structure: Vec<u8>,
    names: Vec<u8>,
    kind: Vec<u8>,
    /// Of the graph, the nodes and the edges.
    properties: [PackedColumns; 3],
}

impl PackedGraph {
    /// Packs a graph.
    pub fn new(graph: &Graph) -> Self {
        let view = graph.view();
        let codes = view.node_labels().iter().copied().chain(view.edges().map(|edge| edge.label));
        // In order of code, so that parallel edges keep their order.
        let used = Vec::from_iter(codes.chain([LabelId::NONE]).collect::<BTreeSet<_>>());
        let recode = |label| LabelId(used.partition_point(|&other| other < label) as u32);
        let nodes: Vec<_> = view.node_labels().iter().copied().map(recode).collect();
        let edges: Vec<_> = view.edges().map(|edge| Edge { label: recode(edge.label), ..edge }).collect();
        let mut block = Block::new(graph.is_directed());
        block.push(&nodes, &edges);

        let single = |(name, value): (&String, _)| (name.clone(), Column::from_iter([Clone::clone(value)]));
        let own: Columns = graph.properties.iter().map(single).collect();
        let packed = |columns: &Columns| {
            columns.iter().map(|(name, column)| (name.clone(), codec::encode_column(column))).collect()
        };
        Self {
            directed: graph.is_directed(),
            labels: used.iter().filter_map(|&code| graph.labels().text(code).cloned()).collect(),
            structure: StoredBlock::encode(&block),
            names: codec::encode_column(&graph.node_names),
            kind: codec::encode_column(&Column::from_iter([stored_kind(&graph.kind)])),
            properties: [&own, &graph.node_properties, &graph.edge_properties].map(packed),
        }
    }

    /// The graph again.
    pub fn open(self) -> Result<Graph> {
        let mut labels = Labels::default();
        self.labels.iter().for_each(|text| _ = labels.intern(text));
        let block = StoredBlock::new(self.structure, self.directed, labels.code_count())?.decode()?;
        if block.len() != 1 {
            return Err(Error::damaged("a packed graph is not one graph"));
        }
        let [own, nodes, edges] = self.properties.map(|columns| {
            let open = |(name, bytes): (_, Vec<u8>)| Ok((name, codec::decode_column(&bytes)?));
            columns.into_iter().map(open).collect::<Result<Columns>>()
        });
        let mut graph = Graph::from_block(&block.into(), 0, labels.into());
        graph.properties = own?.into_iter().map(|(name, column)| (name, column.get(0))).collect();
        (graph.node_properties, graph.edge_properties) = (nodes?, edges?);
        graph.node_names = codec::decode_column(&self.names)?;
        graph.kind = kind_of(codec::decode_column(&self.kind)?.get(0));
        Ok(graph)
    }
}

/// What databases must have in common for a query to mean the same in each.
#[derive(Default, Serialize, Deserialize)]
pub struct Definitions {
    collections: Vec<Outline>,
    models: Vec<(String, Training, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
struct Outline {
    name: Arc<str>,
    directed: bool,
    has_graphs: bool,
    fields: BTreeMap<Field, BTreeSet<String>>,
}

impl Snapshot {
    /// The collections, with the properties that each has had.
    pub fn outlines(&self) -> Definitions {
        let collections = self.collections().map(|of| Outline {
            name: of.name.clone(),
            directed: of.directed,
            has_graphs: !of.segments.is_empty(),
            fields: of.fields.clone(),
        });
        Definitions { collections: collections.collect(), ..Definitions::default() }
    }

    /// Some models, with their weights.
    pub fn model_copies(&self, names: &[String]) -> Result<Definitions> {
        let copy = |name: &String| {
            let model = self.model(name)?;
            Ok((name.clone(), model.training.clone(), self.disk.read(&model.weights, 0)?))
        };
        Ok(Definitions { models: names.iter().map(copy).collect::<Result<_>>()?, ..Definitions::default() })
    }
}

impl Transaction {
    /// Adds the collections, property names and models that this database lacks.
    pub fn adopt(&mut self, definitions: Definitions) -> Result<()> {
        for Outline { name, directed, has_graphs, fields } in definitions.collections {
            if self.state.find_collection(&name).is_none() {
                self.create_collection(&name, directed)?;
            }
            let own = self.collection(&name)?;
            if has_graphs && own.segments.is_empty() {
                own.directed = directed;
            } else if has_graphs && own.directed != directed {
                return Err(Error::Directedness { collection: name.to_string(), directed: own.directed });
            }
            fields.into_iter().for_each(|(field, types)| own.fields.entry(field).or_default().extend(types));
        }
        for (name, training, weights) in definitions.models {
            match self.state.model(&name) {
                Err(_) => self.set_model(&name, training, weights)?,
                Ok(own) if self.state.disk.read(&own.weights, 0)? == weights => {}
                Ok(_) => return Err(Error::ModelExists(name)),
            }
        }
        Ok(())
    }
}
