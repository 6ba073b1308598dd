//! Depth-first codes: a pattern as the label of its first node and the steps that add its edges.

use std::cmp::{Ordering, Reverse};

use hassedb_graph::{Block, Edge, NodeId};

use crate::alphabet::{Alphabet, Kind, Label, Way};
use crate::twins::Arc;

/// The `to` of a step that adds a node.
pub(crate) const NEW: u32 = u32::MAX;

/// An edge that is added. Nodes are numbered as they come. A *forward* step adds one; a *backward* step does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub from: u32,
    pub to: u32,
    pub kind: Kind,
}

/// Backward steps come first, and then those from the deepest node.
impl Ord for Step {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.to, Reverse(self.from), self.kind).cmp(&(other.to, Reverse(other.from), other.kind))
    }
}

impl PartialOrd for Step {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Codes sort in the order in which a depth-first search meets them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Code {
    pub root: Label,
    pub steps: Vec<Step>,
}

impl Code {
    pub fn with(&self, step: Step) -> Self {
        Self { root: self.root, steps: [&self.steps[..], &[step]].concat() }
    }

    /// The pattern, as a block of one graph.
    pub fn block(&self, alphabet: &Alphabet, directed: bool) -> Block {
        let mut labels = vec![self.root];
        let mut edges = Vec::with_capacity(self.steps.len());
        for &Step { from, mut to, kind } in &self.steps {
            let arc = alphabet.arc(labels[from as usize], kind);
            if to == NEW {
                to = labels.len() as u32;
                labels.push(arc.target);
            }
            let is_reversed = arc.way == Way::Inward || arc.way == Way::Undirected && to < from;
            let [source, target] = if is_reversed { [to, from] } else { [from, to] }.map(NodeId);
            edges.push(Edge { source, target, label: alphabet.edges.codes[arc.edge as usize] });
        }
        edges.sort_unstable();
        let labels: Vec<_> = labels.into_iter().map(|label| alphabet.nodes.codes[label as usize]).collect();
        let mut block = Block::new(directed);
        block.push(&labels, &edges);
        block
    }
}

/// The forward step that added a node.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    pub parent: u32,
    pub kind: Kind,
    /// The kind of the arc back to the parent.
    pub reverse: Kind,
    /// Where the node's backward steps start among the shape's.
    first_closure: u32,
}

/// A code laid out as a graph. Steps are pushed and popped in the order of a code.
#[derive(Default)]
pub(crate) struct Shape {
    pub labels: Vec<Label>,
    pub entries: Vec<Entry>,
    /// By node; those past the last node are spare.
    pub rows: Vec<Vec<Arc>>,
    /// The backward steps.
    closures: Vec<Arc>,
}

impl Shape {
    pub fn set(&mut self, code: &Code, alphabet: &Alphabet) {
        self.labels.clear();
        self.entries.clear();
        self.closures.clear();
        self.add_node(code.root, Entry::default());
        code.steps.iter().for_each(|&step| self.push(step, alphabet));
    }

    fn add_node(&mut self, label: Label, entry: Entry) {
        if self.rows.len() == self.labels.len() {
            self.rows.push(Vec::new());
        }
        self.rows[self.labels.len()].clear();
        self.labels.push(label);
        self.entries.push(entry);
    }

    #[inline]
    pub fn newest(&self) -> u32 {
        self.labels.len() as u32 - 1
    }

    pub fn push(&mut self, Step { from, mut to, kind }: Step, alphabet: &Alphabet) {
        let label = self.labels[from as usize];
        let reverse = alphabet.reverse(label, kind);
        if to == NEW {
            let entry = Entry { parent: from, kind, reverse, first_closure: self.closures.len() as u32 };
            self.add_node(alphabet.arc(label, kind).target, entry);
            to = self.newest();
        } else {
            self.closures.push(Arc { target: to, kind });
        }
        self.rows[from as usize].push(Arc { target: to, kind });
        if to != from {
            self.rows[to as usize].push(Arc { target: from, kind: reverse });
        }
    }

    /// Takes back the last step.
    pub fn pop(&mut self, step: Step) {
        self.rows[step.from as usize].pop();
        if step.to == NEW {
            self.labels.pop();
            self.entries.pop();
        } else {
            self.closures.pop();
            if step.to != step.from {
                self.rows[step.to as usize].pop();
            }
        }
    }

    /// The backward steps from a node.
    #[inline]
    pub fn closures(&self, node: usize) -> &[Arc] {
        let end = self.entries.get(node + 1).map_or(self.closures.len(), |next| next.first_closure as usize);
        &self.closures[self.entries[node].first_closure as usize..end]
    }

    /// The newest node and its ancestors: the only nodes that the next step may touch.
    pub fn rightmost_path(&self) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(self.newest()), |&node| {
            (node > 0).then(|| self.entries[node as usize].parent)
        })
    }

    /// Whether a step adds an edge that fits its ends and is not there yet. Equal parallel edges come in order.
    pub fn can_take(&self, Step { from, to, kind }: Step, alphabet: &Alphabet) -> bool {
        let arc = alphabet.arc(self.labels[from as usize], kind);
        if to == NEW {
            return arc.copy == 0 && arc.way != Way::Loop;
        }
        let has = |kind| self.rows[from as usize].contains(&Arc { target: to, kind });
        arc.target == self.labels[to as usize]
            && (arc.way == Way::Loop) == (from == to)
            && !has(kind)
            && (arc.copy == 0 || has(kind - 1))
    }

    /// Every step from a node to another, or to a new one, that it can take.
    pub fn steps<'a>(
        &'a self,
        from: u32,
        to: u32,
        alphabet: &'a Alphabet,
    ) -> impl Iterator<Item = Step> + 'a {
        let steps = alphabet.kinds(self.labels[from as usize]).map(move |kind| Step { from, to, kind });
        steps.filter(move |&step| self.can_take(step, alphabet))
    }
}
