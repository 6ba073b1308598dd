//! A graph under construction, whose nodes a file refers to by name.

use foldhash::HashMap;
use hassedb_graph::{GraphBuilder, NodeId};
use unicode_normalization::{UnicodeNormalization, is_nfkc};

use crate::Error;
use crate::error::shown;
use crate::files::leading_number;
use crate::tables::inference::is_missing;

const ABSENT: NodeId = NodeId(u32::MAX);
const QUEUE: usize = 512;

/// Most files name nodes by position, and most others by numbers not far above it: neither is hashed.
pub(super) struct Draft {
    pub graph: GraphBuilder,
    /// How many nodes, from the first on, are named by their position.
    in_order: u64,
    /// Nodes by number, as far as the table stays in proportion to the graph.
    dense: Vec<NodeId>,
    sparse: HashMap<u64, NodeId>,
    texts: HashMap<Box<str>, NodeId>,
    /// Edges between numbers, not yet added. In a large graph each look-up misses the cache, and the
    /// misses overlap only if nothing else is done between them.
    queue: Vec<[u64; 2]>,
}

/// A graph whose edges may come before the nodes that they join, as in XML.
pub(super) struct OpenDraft {
    pub draft: Draft,
    /// Nodes that only edges have named so far, each with the line that did and its id.
    awaited: HashMap<NodeId, (u64, String)>,
}

impl OpenDraft {
    pub fn new(directed: bool) -> Self {
        Self { draft: Draft::new(directed), awaited: HashMap::default() }
    }

    pub fn declare(&mut self, id: &str) -> Result<NodeId, String> {
        let known = self.draft.graph.node_count();
        let node = self.draft.node(id);
        if node.index() < known && self.awaited.remove(&node).is_none() {
            return Err(format!("node {} is declared twice", shown(id)));
        }
        Ok(node)
    }

    /// The node that an edge on some line names.
    pub fn end(&mut self, id: &str, line: u64) -> NodeId {
        self.draft.find(id).unwrap_or_else(|| {
            let node = self.draft.node(id);
            self.awaited.insert(node, (line, id.to_owned()));
            node
        })
    }

    pub fn close(self, place: &str) -> Result<GraphBuilder, Error> {
        let Some((line, id)) = self.awaited.into_values().min() else { return Ok(self.draft.into_graph()) };
        Err(Error::at(
            place,
            line,
            format!("edge names node {}, which the graph does not declare", shown(&id)),
        ))
    }
}

/// The number that prints as exactly this text.
#[inline]
fn as_number(name: &str) -> Option<u64> {
    leading_number(name.as_bytes()).and_then(|(number, rest)| rest.is_empty().then_some(number))
}

impl Draft {
    pub fn new(directed: bool) -> Self {
        let (dense, sparse, texts, queue) = Default::default();
        Self { graph: GraphBuilder::new(directed), in_order: 0, dense, sparse, texts, queue }
    }

    /// Frees the tables of names, before the graph is built.
    pub fn into_graph(mut self) -> GraphBuilder {
        self.settle();
        self.graph
    }

    /// Adds an edge, and its ends if they are new, by the next [`Self::settle`]. Returns the edge's number.
    #[inline]
    pub fn link(&mut self, source: &str, target: &str, label: &str) -> usize {
        let edge = self.graph.edge_count() + self.queue.len();
        if let (Some(source), Some(target), "") = (as_number(source), as_number(target), label) {
            self.link_numbers([source, target]);
        } else {
            self.settle();
            let (source, target) = (self.node(source), self.node(target));
            self.graph.add_edge(source, target, label);
        }
        edge
    }

    /// The same for an edge with no label between nodes named by numbers.
    #[inline]
    pub fn link_numbers(&mut self, ends: [u64; 2]) {
        self.queue.push(ends);
        if self.queue.len() == QUEUE {
            self.settle();
        }
    }

    /// Brings the graph up to date with [`Self::link`].
    pub fn settle(&mut self) {
        let mut queue = std::mem::take(&mut self.queue);
        // Reading every slot first, with no branch on what it holds, brings them into the cache together.
        let slots = queue.as_flattened().iter().filter_map(|&number| self.dense.get(number as usize));
        std::hint::black_box(slots.fold(0, |all, node| all ^ node.0));
        for ends in queue.drain(..) {
            let [source, target] = ends.map(|number| {
                self.find_number(number).unwrap_or_else(|| self.add(itoa::Buffer::new().format(number), ""))
            });
            self.graph.add_edge(source, target, "");
        }
        self.queue = queue;
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<NodeId> {
        match as_number(name) {
            Some(number) => self.find_number(number),
            None => self.texts.get(name).copied(),
        }
    }

    #[inline]
    fn find_number(&self, number: u64) -> Option<NodeId> {
        if number < self.in_order {
            return Some(NodeId(number as u32));
        }
        match usize::try_from(number).ok().and_then(|number| self.dense.get(number)) {
            Some(&node) => (node != ABSENT).then_some(node),
            None => self.sparse.get(&number).copied(),
        }
    }

    /// A remark on the first name that was probably not meant as a node of its own. A data frame turns a column
    /// of integers into floats as soon as a value is missing, and systems differ in how they write an accent.
    pub fn doubtful_name(&self) -> Option<String> {
        let are_mostly_numbers = 2 * self.texts.len() < self.graph.node_count();
        let doubt = |name: &str| {
            let plain = match name.parse::<f64>() {
                Ok(number) if name.contains(['.', 'e', 'E']) => Some(number.to_string()),
                _ => (!name.is_ascii() && !is_nfkc(name)).then(|| name.nfkc().collect()),
            };
            if let Some(plain) = plain.filter(|plain| plain != name && self.find(plain).is_some()) {
                return Some(format!(
                    "names are text, so {} and {} are different nodes",
                    shown(name),
                    shown(&plain)
                ));
            }
            (are_mostly_numbers && (is_missing(name) || name.eq_ignore_ascii_case("nan")))
                .then(|| format!("{} is read as the name of a node, not as a missing value", shown(name)))
        };
        self.texts
            .iter()
            .filter_map(|(name, node)| Some((node, doubt(name)?)))
            .min()
            .map(|(_, remark)| remark)
    }

    /// The node of this name, which is added if it is new.
    #[inline]
    pub fn node(&mut self, name: &str) -> NodeId {
        self.find(name).unwrap_or_else(|| self.add(name, ""))
    }

    /// Adds a node, unless one has its name.
    #[inline]
    pub fn declare(&mut self, name: &str, label: &str) -> Option<NodeId> {
        self.find(name).is_none().then(|| self.add(name, label))
    }

    #[inline]
    fn add(&mut self, name: &str, label: &str) -> NodeId {
        let node = self.graph.add_node(label);
        let number = as_number(name);
        if self.in_order == u64::from(node.0) && number == Some(self.in_order) {
            self.in_order += 1;
        } else {
            self.name(node, name, number);
        }
        node
    }

    fn name(&mut self, node: NodeId, name: &str, number: Option<u64>) {
        if self.in_order == u64::from(node.0) {
            // A column of names with no gap in it stays one of plain integers.
            for earlier in 0..node.0 {
                self.graph.set_node_name(NodeId(earlier), itoa::Buffer::new().format(earlier));
            }
        }
        self.graph.set_node_name(node, name);
        let Some(number) = number else {
            self.texts.insert(name.into(), node);
            return;
        };
        if number >= self.dense.len() as u64 {
            self.widen(number, 16 * (u64::from(node.0) + 16));
        }
        match usize::try_from(number).ok().and_then(|number| self.dense.get_mut(number)) {
            Some(slot) => *slot = node,
            None => drop(self.sparse.insert(number, node)),
        }
    }

    /// Doubles the table until it holds `number`, if that takes at most `most` slots.
    fn widen(&mut self, number: u64, most: u64) {
        let length = (number + 1).next_power_of_two();
        if length <= most {
            self.dense.resize(length as usize, ABSENT);
            for (number, node) in self.sparse.extract_if(|&number, _| number < length) {
                self.dense[number as usize] = node;
            }
        }
    }
}
