//! Searches a large graph around a pattern's anchors, and reads only the pages of the nodes that are near enough.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;

use foldhash::{HashMap, HashSet};
use hassedb_containment::{Alphabet, Host, Hosts};
use hassedb_graph::{Block, Edge, EdgeId, Error, LabelId, LabelTest, Monitor, NodeId, Pattern, Result};
use hassedb_storage::LargeGraph;

use crate::{Conditions, Embedding, MatchContext, Semantics};

/// To read more than one page in this many saves too little over decoding the whole graph.
const PAGE_SHARE: usize = 4;

/// How far from its anchors a pattern reaches, in edges.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    /// No embedding has a node beyond this.
    radius: u32,
    /// The labels and the edges of the nodes up to here must be read. It is at least `radius - 1`.
    read: u32,
}

impl Reach {
    /// `None` if some node is joined to no anchor, or has a formula that looks further.
    pub fn of(pattern: &Pattern, semantics: Semantics) -> Option<Self> {
        if pattern.nodes.is_empty() || pattern.nodes.iter().any(|node| node.formula.is_some()) {
            return None;
        }
        let length = |edge: &hassedb_graph::PatternEdge| edge.walk.as_ref().map_or(1, |walk| *walk.end());
        let mut distances: Vec<_> =
            pattern.nodes.iter().map(|node| if node.anchored { 0 } else { u32::MAX }).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for edge in &pattern.edges {
                for (near, far) in [(edge.source, edge.target), (edge.target, edge.source)] {
                    let distance = distances[near].saturating_add(length(edge));
                    has_changed |= distance < distances[far];
                    distances[far] = distances[far].min(distance);
                }
            }
        }

        let (mut radius, mut read) = (0, 0);
        for (node, &distance) in pattern.nodes.iter().zip(&distances) {
            radius = radius.max(distance);
            if semantics.induced || node.label != LabelTest::Any {
                read = read.max(distance);
            }
        }
        for edge in &pattern.edges {
            let nearer = distances[edge.source].min(distances[edge.target]);
            read = read.max(nearer.saturating_add(length(edge).saturating_sub(1)));
            if edge.walk.is_some() {
                radius = radius.max(nearer.saturating_add(length(edge)));
            }
        }
        (radius < u32::MAX).then_some(Self { radius, read })
    }
}

/// The part of a large graph that has every embedding at some anchors. Nodes and edges keep their order.
pub(crate) struct Ball<'a> {
    whole: LargeGraph<'a>,
    hosts: Hosts,
    /// The node of the whole that each is.
    nodes: Vec<NodeId>,
    /// The same for edges; `None` until the page of an edge's source has been read.
    edges: Vec<Cell<Option<EdgeId>>>,
    /// The nodes and the ends of edges that were looked at.
    pub work: usize,
}

impl<'a> Ball<'a> {
    /// `None` if it spans too much of the graph.
    pub fn new(
        whole: LargeGraph<'a>,
        anchors: &[NodeId],
        reach: Reach,
        alphabet: &Alphabet,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let mut seen: HashSet<_> = anchors.iter().copied().filter(|it| it.index() < whole.size().0).collect();
        let mut layer = Vec::from_iter(seen.iter().copied());
        let (mut read, mut page_count, mut work) = (Vec::new(), 0, 0);
        for distance in 0..=reach.read {
            layer.sort_unstable();
            let table = whole.table();
            page_count += layer.chunk_by(|&a, &b| table.page_of_node(a) == table.page_of_node(b)).count();
            if page_count * PAGE_SHARE > table.page_count() {
                return Ok(None);
            }
            for node in std::mem::take(&mut layer) {
                monitor.check()?;
                let page = whole.page_of(node)?;
                work += 1 + page.star(node).degree();
                if distance < reach.radius {
                    layer.extend(page.star(node).neighbors().filter(|&next| seen.insert(next)));
                }
                read.push((node, page));
            }
            if layer.is_empty() {
                break;
            }
        }

        let mut nodes = Vec::from_iter(seen);
        nodes.sort_unstable();
        let own: HashMap<_, _> = nodes.iter().copied().zip((0..).map(NodeId)).collect();
        let renumbered = |edge: Edge| {
            Some(Edge { source: *own.get(&edge.source)?, target: *own.get(&edge.target)?, ..edge })
        };
        // No pattern node that tests a label can map to a node of the last layer, which is not read.
        let unread = HashSet::from_iter(layer);
        let (mut labels, mut edges) = (vec![LabelId::NONE; nodes.len()], Vec::new());
        for (node, page) in &read {
            let star = page.star(*node);
            labels[own[node].index()] = star.label();
            edges.extend(star.edges_from().filter_map(|(id, edge)| Some((renumbered(edge)?, Some(id)))));
            let from_unread = star.edges_to().filter(|edge| unread.contains(&edge.source));
            edges.extend(from_unread.filter_map(|edge| Some((renumbered(edge)?, None))));
        }
        edges.sort_unstable();

        let mut block = Block::new(whole.table().is_directed());
        block.push_from(&labels, edges.iter().map(|&(edge, _)| edge));
        let edges = edges.into_iter().map(|(_, id)| Cell::new(id)).collect();
        Ok(Some(Self { whole, hosts: Hosts::new(block.into(), alphabet), nodes, edges, work }))
    }

    /// The edge of the whole that one of its own is.
    fn whole_edge(&self, id: EdgeId) -> Result<EdgeId> {
        if let Some(known) = self.edges[id.index()].get() {
            return Ok(known);
        }
        let view = self.hosts.get(0).view();
        let edge = view.edge(id);
        let earlier =
            view.edges_between(edge.source, edge.target).take_while(|&(other, _)| other < id).count();
        let [source, target] = [edge.source, edge.target].map(|end| self.nodes[end.index()]);
        let page = self.whole.page_of(source)?;
        let found = page.star(source).edges_from().filter(|(_, edge)| edge.target == target).nth(earlier);
        let (known, _) = found.ok_or(hassedb_storage::Error::from(hassedb_graph::stored::DamagedBlock))?;
        self.edges[id.index()].set(Some(known));
        Ok(known)
    }

    /// Runs a search in it. The caller's conditions, and the visitor, meet the nodes and edges of the whole.
    pub fn search<T>(
        &self,
        context: &mut MatchContext<'_>,
        visit: &mut Visit<'_>,
        run: impl FnOnce(Host<'_>, &mut MatchContext<'_>, &mut Visit<'_>) -> Result<T>,
    ) -> Result<T> {
        let translation = Translation { ball: self, error: RefCell::default() };
        let conditions = &mut Translated { translation: &translation, whole: context.conditions };
        let outcome = run(
            self.hosts.get(0),
            &mut MatchContext { scratch: context.scratch, conditions, monitor: context.monitor },
            &mut |embedding| translation.embedding(embedding, &mut *visit).unwrap_or(ControlFlow::Break(())),
        );
        translation.error.into_inner().map_or(outcome, Err)
    }
}

/// Takes each embedding, until it breaks.
pub(crate) type Visit<'v> = dyn FnMut(&Embedding<'_>) -> ControlFlow<()> + 'v;

/// From a ball to the whole. It keeps the first error, for which the matcher has no room.
struct Translation<'b> {
    ball: &'b Ball<'b>,
    error: RefCell<Option<Error>>,
}

impl Translation<'_> {
    fn node(&self, node: NodeId) -> NodeId {
        self.ball.nodes[node.index()]
    }

    fn edge(&self, edge: EdgeId) -> Option<EdgeId> {
        self.ball.whole_edge(edge).map_err(|error| _ = self.error.borrow_mut().get_or_insert(error)).ok()
    }

    fn embedding<T>(&self, own: &Embedding<'_>, read: impl FnOnce(&Embedding<'_>) -> T) -> Option<T> {
        let nodes: Vec<_> = own.nodes.iter().map(|&node| self.node(node)).collect();
        let edges: Vec<_> = own.edges.iter().map(|edge| edge.and_then(|edge| self.edge(edge))).collect();
        let is_whole = self.error.borrow().is_none();
        is_whole.then(|| read(&Embedding { nodes: &nodes, edges: &edges }))
    }
}

struct Translated<'t> {
    translation: &'t Translation<'t>,
    whole: &'t mut dyn Conditions,
}

impl Conditions for Translated<'_> {
    fn anchor(&mut self, pattern_node: usize) -> Option<NodeId> {
        let position = self.translation.ball.nodes.binary_search(&self.whole.anchor(pattern_node)?).ok()?;
        Some(NodeId(position as u32))
    }

    fn node(&mut self, pattern_node: usize, node: NodeId) -> bool {
        self.whole.node(pattern_node, self.translation.node(node))
    }

    fn edge(&mut self, pattern_edge: usize, edge: EdgeId) -> bool {
        self.translation.edge(edge).is_some_and(|edge| self.whole.edge(pattern_edge, edge))
    }

    fn embedding(&mut self, embedding: &Embedding<'_>) -> bool {
        self.translation.embedding(embedding, |whole| self.whole.embedding(whole)).unwrap_or(false)
    }
}
