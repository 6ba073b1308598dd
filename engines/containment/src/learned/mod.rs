//! Embeddings by message passing that are monotone by construction, and the indexes that store them.
//!
//! An embedding of a pattern maps each node's edges to distinct edges of its image. So if a node's next state
//! never falls when its own state or a neighbour's rises, or when it gains a neighbour, then by induction no
//! node's state exceeds its image's. All arithmetic is in saturating integers, which keep that order exactly.

mod counts;
mod monotone;
mod node_index;
mod order_index;
mod profile;
mod vocabulary;

use hassedb_graph::{GraphView, LabelTest, Labels, Pattern, SimpleGraph};

pub use self::counts::COUNTS;
pub use self::monotone::{Affine, Layer, Monotone, ONE, Parameters};
pub use self::node_index::{MAX_HOPS, NODE_INDEX_VERSION, NodeVectors};
pub use self::order_index::{ORDER_INDEX_VERSION, OrderIndex};
pub use self::profile::Shape;
pub use self::vocabulary::Vocabulary;

/// Whether a vector must not be too low, or not too high.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// What cannot be counted is taken to be as much as possible.
    Host,
    /// What cannot be counted, or is left open, is taken to be as little as possible.
    Pattern,
}

/// What is known of a label.
#[derive(Clone, Copy, Debug)]
enum Known<'a> {
    Is(Option<&'a str>),
    OneOf(&'a [std::sync::Arc<str>]),
    Nothing,
}

impl<'a> From<&'a LabelTest> for Known<'a> {
    fn from(test: &'a LabelTest) -> Self {
        match test {
            LabelTest::Is(label) => Self::Is(Some(label)),
            LabelTest::OneOf(labels) => Self::OneOf(labels),
            LabelTest::Any | LabelTest::NoneOf(_) | LabelTest::Codes(_) => Self::Nothing,
        }
    }
}

/// A host or a pattern, as it is embedded: without directions, loops or paths. Leaving those out of both
/// keeps the one inside the other.
#[derive(Clone, Debug)]
pub struct Subject<'a> {
    side: Side,
    nodes: Vec<Known<'a>>,
    edges: Vec<([u32; 2], Known<'a>)>,
}

impl<'a> Subject<'a> {
    /// A graph on either side. As a pattern, a node or edge with no label matches any.
    pub fn new(graph: GraphView<'_>, labels: &'a Labels, side: Side) -> Self {
        let known = |code| match labels.text(code) {
            None if side == Side::Pattern => Known::Nothing,
            text => Known::Is(text.map(|text| &**text)),
        };
        let edges = graph.edges().filter(|edge| edge.source != edge.target);
        Self {
            side,
            nodes: graph.node_labels().iter().map(|&code| known(code)).collect(),
            edges: edges.map(|edge| ([edge.source.0, edge.target.0], known(edge.label))).collect(),
        }
    }

    /// A pattern that is sought. Its conditions and anchors only narrow a match, and are ignored.
    pub fn pattern(pattern: &'a Pattern) -> Self {
        let edges = pattern.edges.iter().filter(|edge| edge.walk.is_none() && edge.source != edge.target);
        Self {
            side: Side::Pattern,
            nodes: pattern.nodes.iter().map(|node| (&node.label).into()).collect(),
            edges: edges
                .map(|edge| ([edge.source as u32, edge.target as u32], (&edge.label).into()))
                .collect(),
        }
    }

    /// The graph without the edges whose ends may differ in label.
    fn monochrome(&self) -> SimpleGraph {
        let label = |node: u32| if let Known::Is(label) = self.nodes[node as usize] { label } else { None };
        let edges =
            self.edges.iter().map(|edge| edge.0).filter(|&[a, b]| label(a).is_some() && label(a) == label(b));
        SimpleGraph::from_edges(self.nodes.len(), edges.collect())
    }

    fn simple(&self) -> SimpleGraph {
        SimpleGraph::from_edges(self.nodes.len(), self.edges.iter().map(|edge| edge.0).collect())
    }
}

/// About 16 log2(1 + count), up to 255. It never falls as the count rises.
#[inline]
fn magnitude(count: u32) -> u8 {
    // The exponent and the first four bits of the fraction.
    let float = (count.min(1 << 17) + 1) as f32;
    ((float.to_bits() >> 19) - (127 << 4)).min(255) as u8
}

/// Whether no coordinate of `lower` exceeds that of `upper`.
#[inline]
fn is_dominated(lower: &[u8], upper: &[u8]) -> bool {
    lower.iter().zip(upper).fold(0, |excess, (lower, upper)| excess | lower.saturating_sub(*upper)) == 0
}
