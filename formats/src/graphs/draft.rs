//! A graph under construction, whose nodes a file refers to by name.

use foldhash::HashMap;
use hassedb_graph::{GraphBuilder, NodeId};

use crate::files::whole_number;

const ABSENT: NodeId = NodeId(u32::MAX);

/// Most files name nodes by position, and most others by numbers not far above it: neither is hashed.
pub(super) struct Draft {
    pub graph: GraphBuilder,
    /// How many nodes, from the first on, are named by their position.
    in_order: u64,
    /// Nodes by number, as far as the table stays in proportion to the graph.
    dense: Vec<NodeId>,
    sparse: HashMap<u64, NodeId>,
    texts: HashMap<Box<str>, NodeId>,
}

/// The number that prints as exactly this text.
#[inline]
fn as_number(name: &str) -> Option<u64> {
    whole_number(name).filter(|_| name.len() == 1 || !name.starts_with('0'))
}

impl Draft {
    pub fn new(directed: bool) -> Self {
        let (sparse, texts) = Default::default();
        Self { graph: GraphBuilder::new(directed), in_order: 0, dense: Vec::new(), sparse, texts }
    }

    /// Frees the tables of names, before the graph is built.
    pub fn into_graph(self) -> GraphBuilder {
        self.graph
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
