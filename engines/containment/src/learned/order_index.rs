//! The profiles that a monotone model gives the graphs of a segment.
//!
//! Page 0 is the model, so that vectors are only ever compared with those of their own maker. Each later page
//! holds the profiles of a run of rows: where each starts and where the last ends, as little-endian words of 32
//! bits, and then the profiles.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_graph::{Block, GraphView, Labels, Monitor, Pattern};
use rayon::prelude::*;

use super::{Monotone, Side, Subject};
use crate::Error;

const PAGE_ROWS: usize = 1024;
/// Fewer graphs are searched as quickly as a pattern is embedded.
const MIN_ROWS: usize = 8;

/// Costs, in steps of about a nanosecond: fetching one profile, seeking one node of the pattern in it, and the
/// weights that one step applies in embedding that node.
const FETCH_STEPS: f32 = 100.0;
const SEEK_STEPS: f32 = 25.0;
const WEIGHTS_PER_STEP: f32 = 5.0;

/// The first page of a segment's index.
#[derive(Debug)]
pub struct OrderIndex(Monotone);

impl OrderIndex {
    /// The pages for the graphs of `blocks`, from a model's bytes; none where an index cannot pay.
    pub fn build(
        model: &[u8],
        blocks: &[Arc<Block>],
        labels: &Labels,
        monitor: &Monitor,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let graphs: Vec<_> = blocks.iter().flat_map(|block| block.views()).collect();
        if graphs.len() < MIN_ROWS {
            return Ok(Vec::new());
        }
        let monotone = Monotone::decode(model)?;
        let embed = |graph: &GraphView<'_>| {
            monitor.check()?;
            monitor.advance(1);
            monotone.embed(&Subject::new(*graph, labels, Side::Host), monitor)
        };
        let profiles: Vec<_> = graphs.par_iter().map(embed).collect::<Result<_, _>>()?;
        Ok([model.to_vec()].into_iter().chain(profiles.chunks(PAGE_ROWS).map(page)).collect())
    }

    /// Reads the first page.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Monotone::decode(bytes).map(Self)
    }

    /// About how many bytes of memory it holds.
    pub fn heap_size(&self) -> usize {
        self.0.size() * size_of::<u16>()
    }

    /// Whether it should save more than it costs, among candidates that each take `verify_steps` to verify.
    pub fn pays(&self, pattern: &Pattern, candidates: usize, verify_steps: usize) -> bool {
        let nodes = pattern.nodes.len() as f32;
        let saved = self.0.parameters().selectivity * verify_steps as f32 - FETCH_STEPS - SEEK_STEPS * nodes;
        candidates as f32 * saved > nodes * self.0.size() as f32 / WEIGHTS_PER_STEP
    }

    /// Removes the rows whose profiles do not allow the pattern's. `page` gives the pages by number.
    pub fn prune<E: From<Error>>(
        &self,
        pattern: &Pattern,
        rows: &mut FixedBitSet,
        monitor: &Monitor,
        page: &mut dyn FnMut(usize) -> Result<Arc<Vec<u8>>, E>,
    ) -> Result<(), E> {
        let wanted = self.0.embed(&Subject::pattern(pattern), monitor).map_err(Error::from)?;
        let shape = self.0.shape();
        let candidates = rows.ones().collect::<Vec<_>>();
        for run in candidates.chunk_by(|a, b| a / PAGE_ROWS == b / PAGE_ROWS) {
            let page = page(1 + run[0] / PAGE_ROWS)?;
            for &row in run {
                let profile = profile(&page, row % PAGE_ROWS).ok_or(Error::Damaged("a page is too short"))?;
                rows.set(row, shape.allows(&wanted, profile));
            }
        }
        Ok(())
    }
}

fn page(profiles: &[Vec<u8>]) -> Vec<u8> {
    let mut end = size_of::<u32>() * (profiles.len() + 1);
    let mut page = (end as u32).to_le_bytes().to_vec();
    for profile in profiles {
        end += profile.len();
        page.extend((end as u32).to_le_bytes());
    }
    page.extend(profiles.iter().flatten());
    page
}

fn profile(page: &[u8], position: usize) -> Option<&[u8]> {
    let offset =
        |position: usize| page.as_chunks().0.get(position).map(|&word| u32::from_le_bytes(word) as usize);
    page.get(offset(position)?..offset(position + 1)?)
}
