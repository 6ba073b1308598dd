//! Reads single nodes and edges of a large graph, without decoding the rest.

use std::sync::Arc;

use hassedb_graph::stored::{NodePage, PageTable};
use hassedb_graph::{Edge, EdgeId, NodeId};

use crate::{Pages, Result};

/// A graph that is stored in pages of nodes.
pub struct LargeGraph<'a> {
    pub(crate) table: Arc<PageTable>,
    pub(crate) pages: Pages<'a>,
    pub(crate) first_part: usize,
}

impl LargeGraph<'_> {
    /// Its nodes and edges.
    pub fn size(&self) -> (usize, usize) {
        self.table.size()
    }

    /// Which page holds each node.
    pub fn table(&self) -> &PageTable {
        &self.table
    }

    /// The page of one of its nodes.
    pub fn page_of(&self, node: NodeId) -> Result<Arc<NodePage>> {
        self.page(self.table.page_of_node(node))
    }

    /// One of its edges.
    pub fn edge(&self, id: EdgeId) -> Result<Edge> {
        Ok(self.page(self.table.page_of_edge(id))?.edge(id))
    }

    fn page(&self, page: usize) -> Result<Arc<NodePage>> {
        self.pages.get(self.first_part + page, NodePage::heap_size, |bytes| {
            Ok(self.table.decode_page(page, bytes)?)
        })
    }
}
