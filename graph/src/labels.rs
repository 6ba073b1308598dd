//! Label dictionaries, and how often each label occurs.

use std::sync::Arc;

use indexmap::IndexSet;

use crate::{GraphView, LabelId};

/// A dictionary of node and edge labels. Codes count from 1; 0 is [`LabelId::NONE`].
#[derive(Clone, Debug, Default)]
pub struct Labels(IndexSet<Arc<str>, foldhash::fast::RandomState>);

impl Labels {
    /// The code of `text`, which is added if it is new. Empty text is no label.
    pub fn intern(&mut self, text: &str) -> LabelId {
        if text.is_empty() {
            return LabelId::NONE;
        }
        self.code(text).unwrap_or_else(|| {
            self.0.insert(text.into());
            LabelId(self.0.len() as u32)
        })
    }

    /// The code of `text`, if the dictionary has it.
    pub fn code(&self, text: &str) -> Option<LabelId> {
        self.0.get_index_of(text).map(|index| LabelId(index as u32 + 1))
    }

    /// The text of a code; `None` for [`LabelId::NONE`].
    pub fn text(&self, code: LabelId) -> Option<&Arc<str>> {
        self.0.get_index(code.index().checked_sub(1)?)
    }

    /// The number of codes, [`LabelId::NONE`] included.
    pub fn code_count(&self) -> usize {
        self.0.len() + 1
    }

    /// Every label with its code, in order of code.
    pub fn iter(&self) -> impl Iterator<Item = (LabelId, &Arc<str>)> {
        (1..).map(LabelId).zip(&self.0)
    }
}

/// A dictionary, with the number of nodes and edges that carry each code in some set of graphs.
#[derive(Clone, Debug)]
pub struct Census {
    /// The dictionary.
    pub labels: Arc<Labels>,
    /// Nodes by code, [`LabelId::NONE`] included.
    pub nodes: Vec<u64>,
    /// Edges by code, [`LabelId::NONE`] included.
    pub edges: Vec<u64>,
}

impl Census {
    /// Counts the labels of `graphs`, whose codes come from `labels`.
    pub fn of<'a>(labels: Arc<Labels>, graphs: impl IntoIterator<Item = GraphView<'a>>) -> Self {
        let mut nodes = vec![0; labels.code_count()];
        let mut edges = nodes.clone();
        for graph in graphs {
            graph.node_labels().iter().for_each(|label| nodes[label.index()] += 1);
            if graph.outgoing().has_labels() {
                graph.edges().for_each(|edge| edges[edge.label.index()] += 1);
            } else {
                edges[LabelId::NONE.index()] += graph.edge_count() as u64;
            }
        }
        Self { labels, nodes, edges }
    }
}
