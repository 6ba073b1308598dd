//! What a caller brings to a search, and what it gets back.

use hassedb_graph::{EdgeId, Monitor, NodeId};

use crate::verify::Workspace;

/// What counts as an embedding.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq, Hash)]
pub struct Semantics {
    /// The matched nodes have no edge among them beyond those assigned to pattern edges. Between the ends
    /// of a walk, an edge that is itself such a walk of length 1 is allowed too.
    pub induced: bool,
    /// Embeddings that cover the same nodes and the same edges count once.
    pub unique: bool,
}

/// The caller's own conditions. Each is asked only where the pattern's flags announce it, and must give
/// the same answer to the same question throughout one search.
#[allow(unused_variables)]
pub trait Conditions {
    /// The one node that an anchored pattern node may map to. With none, there is no embedding.
    fn anchor(&mut self, pattern_node: usize) -> Option<NodeId> {
        None
    }

    /// Whether [`Self::may_map`] is worth asking.
    fn screens(&self) -> bool {
        false
    }

    /// False only if no embedding maps a pattern node to `node`. It is a hint, which a search may ignore.
    fn may_map(&mut self, pattern_node: usize, node: NodeId) -> bool {
        true
    }

    /// Whether a pattern node may map to `node`, whose label it accepts.
    fn node(&mut self, pattern_node: usize, node: NodeId) -> bool {
        true
    }

    /// Whether a pattern edge, or a step of a walk, may map to `edge`, whose label it accepts.
    fn edge(&mut self, pattern_edge: usize, edge: EdgeId) -> bool {
        true
    }

    /// Whether a whole embedding is wanted.
    fn embedding(&mut self, embedding: &Embedding<'_>) -> bool {
        true
    }
}

impl Conditions for () {}

/// A mapping of the pattern's nodes, with a valid assignment of its edges.
#[derive(Clone, Copy, Debug)]
pub struct Embedding<'a> {
    /// The image of each pattern node.
    pub nodes: &'a [NodeId],
    /// The image of each pattern edge; `None` for a walk.
    pub edges: &'a [Option<EdgeId>],
}

/// Buffers that one thread reuses from search to search.
#[derive(Default)]
pub struct Scratch(pub(crate) Workspace);

/// The surroundings of one search.
pub struct MatchContext<'a> {
    /// Reusable buffers.
    pub scratch: &'a mut Scratch,
    /// The conditions that the pattern announces.
    pub conditions: &'a mut dyn Conditions,
    /// Polled for cancellation.
    pub monitor: &'a Monitor,
}
