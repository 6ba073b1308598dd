//! Conversions to and from petgraph.

use std::collections::HashMap;

use petgraph::EdgeType;
use petgraph::graph::NodeIndex;
use petgraph::visit::{EdgeRef, GraphProp, IntoEdgeReferences, IntoNodeReferences, NodeIndexable, NodeRef};

use crate::{Columns, Graph, GraphBuilder, GraphError, Parallel, Properties};

/// The weight of a petgraph node or edge: all that HasseDB knows of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Element {
    /// The label, if any.
    pub label: Option<String>,
    /// A node's name, if it has one beside its position. Edges have none.
    pub name: Option<String>,
    /// The properties.
    pub properties: Properties,
}

impl From<()> for Element {
    fn from((): ()) -> Self {
        Self::default()
    }
}

/// Text is a label.
impl From<String> for Element {
    fn from(label: String) -> Self {
        Self { label: Some(label), ..Self::default() }
    }
}

impl From<&str> for Element {
    fn from(label: &str) -> Self {
        label.to_owned().into()
    }
}

/// A float is the property `weight`.
impl From<f64> for Element {
    fn from(weight: f64) -> Self {
        Self { properties: [("weight".to_owned(), weight.into())].into(), ..Self::default() }
    }
}

impl Graph {
    /// Copies any petgraph graph whose weights are `()`, labels, `f64` weights or [`Element`]s.
    /// Nodes keep their order, and parallel edges are kept.
    pub fn from_petgraph<G>(source: G) -> Result<Self, GraphError>
    where
        G: IntoNodeReferences + IntoEdgeReferences + NodeIndexable + GraphProp,
        G::NodeWeight: Clone + Into<Element>,
        G::EdgeWeight: Clone + Into<Element>,
    {
        let mut builder = GraphBuilder::new(source.is_directed());
        builder.set_parallel(Parallel::Keep);
        let mut ids = HashMap::new();
        for node in source.node_references() {
            let element: Element = node.weight().clone().into();
            let id = builder.add_node(element.label.as_deref().unwrap_or_default());
            ids.insert(source.to_index(node.id()), id);
            element.name.iter().for_each(|name| builder.set_node_name(id, name));
            element
                .properties
                .into_iter()
                .for_each(|(name, value)| builder.set_node_property(id, &name, value));
        }
        for edge in source.edge_references() {
            let element: Element = edge.weight().clone().into();
            let [from, to] = [edge.source(), edge.target()].map(|end| ids[&source.to_index(end)]);
            let id = builder.add_edge(from, to, element.label.as_deref().unwrap_or_default());
            element
                .properties
                .into_iter()
                .for_each(|(name, value)| builder.set_edge_property(id, &name, value));
        }
        builder.build()
    }

    /// Copies the graph with the same node and edge numbers. `D` is `petgraph::Directed` or
    /// `petgraph::Undirected`; an undirected edge is added once, from its smaller end.
    pub fn to_petgraph<D: EdgeType>(&self) -> petgraph::Graph<Element, Element, D> {
        let mut copy = petgraph::Graph::with_capacity(self.node_count(), self.edge_count());
        for node in self.view().nodes() {
            copy.add_node(Element {
                label: self.node_label(node).map(str::to_owned),
                name: (!self.node_names.is_empty()).then(|| self.node_name(node)),
                properties: properties_at(&self.node_properties, node.index()),
            });
        }
        for (id, edge) in self.view().edges().enumerate() {
            let label = self.edge_label(edge).map(str::to_owned);
            let element = Element { label, name: None, properties: properties_at(&self.edge_properties, id) };
            copy.add_edge(NodeIndex::new(edge.source.index()), NodeIndex::new(edge.target.index()), element);
        }
        copy
    }
}

fn properties_at(columns: &Columns, position: usize) -> Properties {
    let values = columns.iter().map(|(name, column)| (name.clone(), column.get(position)));
    values.filter(|(_, value)| !value.is_null()).collect()
}
