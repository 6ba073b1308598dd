//! The index of the vectors that a NeuroMatch model gives each node, for `learn.near_matches`.
//!
//! Each row has a page for its envelope. After those, each run of [`PAGE_ROWS`] rows has a page of ceilings.

use hassedb_learning::{ENVELOPES_VERSION, Envelope, NeuroMatch, QueryAnchors, ceilings_page};
use rayon::prelude::*;

use super::order::OrderEmbedding;
use crate::extend::{
    Argument, Content, Deriver, Index, PAGE_ROWS, Pages, Parameter, ParameterKind, PredicateKind, Segment,
};
use crate::{Error, GraphView, Monitor, Result, Unit};

/// The kind of model that it takes.
pub(crate) const MODEL_KIND: &str = "neuromatch";

pub(crate) struct AnchorEmbedding;

impl Deriver for AnchorEmbedding {
    fn kind(&self) -> &'static str {
        "order_embedding(neuromatch)"
    }

    fn version(&self) -> u32 {
        ENVELOPES_VERSION
    }

    fn is_reproducible(&self) -> bool {
        false
    }

    fn build(&self, content: Content<'_>, monitor: &Monitor) -> Result<Vec<Vec<u8>>> {
        let model = NeuroMatch::decode(content.model)?;
        let envelope = |graph: GraphView<'_>| {
            monitor.check()?;
            monitor.advance(1);
            match model.embed(graph, &content.census.labels, &Vec::from_iter(graph.nodes()), monitor) {
                Ok(anchors) => Ok(Envelope::new(&anchors)),
                // The graph can be stored all the same. A search embeds it, and meets the error.
                Err(hassedb_learning::Error::TooLarge(_)) => Ok(None),
                Err(error) => Err(Error::from(error)),
            }
        };
        let graphs: Vec<_> = content.blocks.iter().flat_map(|block| block.views()).collect();
        let embed_all = || graphs.into_par_iter().map(envelope).collect::<Result<Vec<_>>>();
        let envelopes = monitor.interject("embedding", Unit::Graphs, content.graph_count(), embed_all)?;

        let ceilings: Vec<_> = envelopes.par_chunks(PAGE_ROWS).map(ceilings_page).collect();
        let pages =
            envelopes.into_iter().map(|envelope| envelope.map(Envelope::into_page).unwrap_or_default());
        Ok(pages.chain(ceilings).collect())
    }
}

impl Index for AnchorEmbedding {
    fn name(&self) -> &'static str {
        OrderEmbedding.name()
    }

    fn parameters(&self) -> &[Parameter] {
        &[Parameter { name: "model", kind: ParameterKind::Model(MODEL_KIND) }]
    }

    fn serves(&self, _: &[Argument], _: PredicateKind<'_>) -> bool {
        false
    }
}

/// The index of one segment. It gives violations that a row's cannot be below.
#[derive(Clone, Copy)]
pub(crate) struct StoredAnchors<'a> {
    pages: Pages<'a>,
    rows: usize,
}

impl<'a> StoredAnchors<'a> {
    /// `None` unless the segment has the index, made with the model that has this token.
    pub fn of(segment: &'a Segment, model: u64) -> Option<Self> {
        let mut indexes = segment.collection().indexes_of(&AnchorEmbedding);
        let (name, _) = indexes.find(|(_, arguments)| **arguments == [Argument::Model(model)])?;
        Some(Self { pages: segment.derived(name, ENVELOPES_VERSION)?, rows: segment.row_count() })
    }

    fn page(self, number: usize) -> Result<std::sync::Arc<Vec<u8>>> {
        self.pages.get(number, Vec::len, |bytes| Ok(bytes.to_vec()))
    }

    /// A bound for each row, or none for one that could not be embedded.
    pub fn coarse_bounds(self, query: &QueryAnchors, monitor: &Monitor) -> Result<Vec<Option<f64>>> {
        let of_run = |run: usize| {
            let graphs = PAGE_ROWS.min(self.rows - run * PAGE_ROWS);
            Ok(query.coarse_bounds(&self.page(self.rows + run)?, graphs, monitor)?)
        };
        let runs = (0..self.rows.div_ceil(PAGE_ROWS)).into_par_iter().map(of_run);
        Ok(runs.collect::<Result<Vec<_>>>()?.concat())
    }

    /// A closer bound for a row that has a coarse one.
    pub fn close_bound(self, query: &QueryAnchors, row: usize, monitor: &Monitor) -> Result<f64> {
        Ok(query.close_bound(&self.page(row)?, monitor)?)
    }
}
