//! What a graph stands for.

use std::sync::Arc;

/// What a graph stands for. It is fixed when the graph is made, and no property changes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Nodes, edges and labels, with no further meaning.
    #[default]
    Plain,
    /// A molecule: labels are elements and bond orders, and some node and edge properties complete it.
    Molecule,
    /// A chemical pattern, given by this SMARTS. The nodes and edges only show its shape.
    Pattern(Arc<str>),
}
