//! What depends on a graph's kind: how it is matched, its canonical form, and how a part is cut from it.

use std::sync::Arc;

use hassedb_graph::{
    Block, Column, Edge, EdgeId, Error, Graph, Kind, Monitor, NodeId, Pattern, Property, Result,
};
use hassedb_storage::{Field, Scope};

use crate::{CompiledPattern, GraphRef, NodeRef, SearchContext};

/// The rules for graphs that stand for more than their labels. Where it gives `None`, a graph is treated as plain.
pub trait GraphKind: Send + Sync {
    /// Whether these are the rules for a kind.
    fn includes(&self, kind: &Kind) -> bool;

    /// What a graph of this kind looks for as a pattern, if that is more than its labels.
    fn compile(&self, graph: &GraphRef, monitor: &Monitor) -> Result<Option<Box<dyn CompiledPattern>>>;

    /// A faster way to find a pattern of labels among graphs of this kind, if there may be one.
    fn compile_plain(&self, pattern: &Arc<Pattern>) -> Option<Box<dyn CompiledPattern>>;

    /// Fails if it cannot be told which graphs stand for the same thing as this one.
    fn check_comparable(&self, graph: &GraphRef) -> Result<()>;

    /// Text that is equal exactly for graphs that stand for the same thing. Their labelled structures must then be
    /// isomorphic.
    fn canonical(&self, graph: &GraphRef, monitor: &Monitor) -> Result<Option<String>>;

    /// A graph whose canonical form may be this text.
    fn read_canonical(&self, text: &str) -> Option<Graph>;

    /// Finishes `part`, which has some ascending nodes of `whole` and some of the edges among them, with their properties.
    fn cut(&self, whole: &GraphRef, nodes: &[NodeId], part: &mut Graph, monitor: &Monitor) -> Result<()>;
}

impl<'a> SearchContext<'a> {
    /// The rules for a graph, unless it is plain.
    pub(crate) fn kind_of(self, graph: &GraphRef) -> Result<Option<&'a dyn GraphKind>> {
        let kind = graph.kind()?;
        if kind == Kind::Plain {
            return Ok(None);
        }
        let rules = self.extensions.kinds.iter().find(|rules| rules.includes(&kind));
        let missing =
            || Error::invalid("this build of HasseDB lacks the feature that this kind of graph needs");
        Ok(Some(&**rules.ok_or_else(missing)?))
    }

    /// Fails if a graph has no [canonical form](Self::canonical).
    pub fn check_comparable(self, graph: &GraphRef) -> Result<()> {
        self.kind_of(graph)?.map_or(Ok(()), |kind| kind.check_comparable(graph))
    }

    fn canonical_by_kind(self, graph: &GraphRef) -> Result<Option<String>> {
        self.kind_of(graph)?.map_or(Ok(None), |kind| kind.canonical(graph, self.monitor))
    }

    /// Text that is equal exactly for [isomorphic](Self::isomorphic) graphs.
    pub fn canonical(self, graph: &GraphRef) -> Result<String> {
        self.check_comparable(graph)?;
        match self.canonical_by_kind(graph)? {
            Some(text) => Ok(text),
            None => Ok(hassedb_containment::canonical(&*graph.structure()?, self.monitor)?),
        }
    }

    /// The graphs that a text may be the canonical form of.
    pub fn readings(self, text: &str) -> impl Iterator<Item = GraphRef> {
        let by_kind = self.extensions.kinds.iter().filter_map(|kind| kind.read_canonical(text));
        hassedb_containment::read_canonical(text).into_iter().chain(by_kind).map(GraphRef::from)
    }

    /// A graph whose canonical form is this text, if one can be read from it.
    pub fn read_canonical(self, text: &str) -> Option<GraphRef> {
        self.readings(text).find(|graph| self.canonical(graph).is_ok_and(|form| form == text))
    }

    /// Whether two graphs are the same but for the numbering of their nodes.
    pub fn isomorphic(self, graph: &GraphRef, other: &GraphRef) -> Result<bool> {
        self.check_comparable(graph)?;
        self.check_comparable(other)?;
        if graph.size()? != other.size()? {
            return Ok(false);
        }
        match (self.canonical_by_kind(graph)?, self.canonical_by_kind(other)?) {
            (None, None) => {
                Ok(hassedb_containment::isomorphic(&*graph.structure()?, &*other.structure()?, self.monitor)?)
            }
            (form, other_form) => Ok(form == other_form),
        }
    }

    /// The subgraph that some nodes induce, with the names and properties that its parts had.
    pub fn subgraph(self, whole: &GraphRef, mut nodes: Vec<NodeId>) -> Result<Graph> {
        nodes.sort_unstable();
        nodes.dedup();
        let mut edges = Vec::new();
        for &node in &nodes {
            let is_inside = |(_, edge): &(EdgeId, Edge)| nodes.binary_search(&edge.target).is_ok();
            whole.with_star(node, |star| {
                edges.extend(star.edges_from().filter(is_inside).map(|(id, _)| id))
            })?;
        }
        self.subgraph_of_edges(whole, nodes, edges)
    }

    /// The same for some nodes, some edges and the ends of these, with no other edge.
    pub fn subgraph_of_edges(
        self,
        whole: &GraphRef,
        mut nodes: Vec<NodeId>,
        mut edges: Vec<EdgeId>,
    ) -> Result<Graph> {
        edges.sort_unstable();
        edges.dedup();
        let mut arcs = edges.iter().map(|&id| whole.edge(id)).collect::<Result<Vec<_>>>()?;
        nodes.extend(arcs.iter().flat_map(|edge| [edge.source, edge.target]));
        nodes.sort_unstable();
        nodes.dedup();
        for end in arcs.iter_mut().flat_map(|edge| [&mut edge.source, &mut edge.target]) {
            *end = NodeId(nodes.partition_point(|node| node < end) as u32);
        }
        let labels = nodes.iter().map(|&node| whole.with_star(node, |star| star.label()));
        let mut structure = Block::new(whole.is_directed());
        structure.push(&labels.collect::<Result<Vec<_>>>()?, &arcs);
        let mut part = Graph::from_block(&structure.into(), 0, whole.labels()?.clone());
        let name = |&id: &NodeId| Ok(Property::name(&NodeRef { graph: whole.clone(), id }.name()?));
        part.node_names = nodes.iter().map(name).collect::<Result<_>>()?;

        let positions: Vec<_> = nodes.iter().map(|node| node.index()).collect();
        let edges: Vec<_> = edges.iter().map(|edge| edge.index()).collect();
        for (scope, elements) in [(Scope::Graph, &[0][..]), (Scope::Node, &positions), (Scope::Edge, &edges)]
        {
            for field in whole.property_names(scope).into_iter().map(|name| Field::new(scope, name)) {
                let values = elements.iter().map(|&element| whole.value(&field, element));
                field.put(&mut part, values.collect::<Result<Column>>()?);
            }
        }
        if let Some(kind) = self.kind_of(whole)? {
            kind.cut(whole, &nodes, &mut part, self.monitor)?;
        }
        Ok(part)
    }
}
