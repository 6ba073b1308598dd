//! The profiles that a monotone model gives the graphs of a segment.
//!
//! Page 0 has the bytes of all the other pages, in 64 bits, and then the model, so that vectors are only ever compared
//! with those of their own maker. Each later page holds the profiles of a run of rows: where each starts and where the
//! last ends, in 32 bits, and then the profiles. Numbers are little-endian.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fixedbitset::FixedBitSet;
use hassedb_graph::{Block, GraphView, Labels, Monitor, Pattern};
use multiversion::multiversion;
use rayon::prelude::*;

use super::{Monotone, Shape, Side, Subject};
use crate::{Error, prefetch};

/// Changes whenever its pages would be read differently.
pub const ORDER_INDEX_VERSION: u32 = 2;

const PAGE_ROWS: usize = 1024;
/// Fewer graphs are searched as quickly as a pattern is embedded.
const MIN_ROWS: usize = 8;
/// The profiles that are fetched together, and tested between two looks at what that gains.
const BATCH: usize = 64;
const LINE_BYTES: usize = 64;
/// About the profile of a molecule.
const PREFETCHED_LINES: usize = 6;

/// Costs, in steps of about a nanosecond: testing one profile, with what that displaces from the processor's cache; the
/// weights that one step applies in embedding a node of the pattern; and the bytes that one step reads from disk.
const TEST_STEPS: usize = 100;
const WEIGHTS_PER_STEP: usize = 10;
const BYTES_PER_STEP: usize = 2;
/// Work that may be in vain is done only if verification costs this many times as much.
const CAUTION: usize = 4;
/// A model that removed less than this share of the candidates in validation is not asked.
const LEAST_SELECTIVITY: f32 = 0.02;

/// The first page of a segment's index.
#[derive(Debug)]
pub struct OrderIndex {
    model: Monotone,
    profile_bytes: usize,
    /// The steps of all the verification that it has been offered to shorten.
    offered: AtomicUsize,
}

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
            monotone.profile(&Subject::new(*graph, labels, Side::Host), monitor)
        };
        let profiles: Vec<_> = graphs.par_iter().map(embed).collect::<Result<_, _>>()?;
        let pages: Vec<_> = profiles.chunks(PAGE_ROWS).map(page).collect();
        let bytes = pages.iter().map(Vec::len).sum::<usize>() as u64;
        Ok([[&bytes.to_le_bytes(), model].concat()].into_iter().chain(pages).collect())
    }

    /// Reads the first page.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let (&size, model) = bytes.split_first_chunk().ok_or(Error::Damaged("a page is too short"))?;
        let profile_bytes = u64::from_le_bytes(size) as usize;
        Ok(Self { model: Monotone::decode(model)?, profile_bytes, offered: 0.into() })
    }

    /// About how many bytes of memory it holds.
    pub fn heap_size(&self) -> usize {
        self.model.size() * size_of::<u16>()
    }

    /// The bytes of the other pages.
    pub fn profile_bytes(&self) -> usize {
        self.profile_bytes
    }

    /// Whether to ask it about candidates that each take so many steps to verify. Each must cost much more than a
    /// test; all must cost much more than to embed the pattern and, with the searches before, than to read the profiles.
    pub fn pays(&self, pattern: &Pattern, candidates: usize, verify_steps: usize) -> bool {
        let at_stake = candidates * verify_steps;
        let embedding = pattern.nodes.len() * self.model.size() / WEIGHTS_PER_STEP;
        self.model.parameters().selectivity >= LEAST_SELECTIVITY
            && verify_steps >= CAUTION * TEST_STEPS
            && at_stake >= CAUTION * embedding
            && self.offered.fetch_add(at_stake, Relaxed) / CAUTION >= self.profile_bytes / BYTES_PER_STEP
    }

    /// Removes rows whose profiles do not allow the pattern's. If the steps to verify one row are given, it stops once
    /// it has cost more than it saved. `page` gives the pages by number.
    pub fn prune<E: From<Error>>(
        &self,
        pattern: &Pattern,
        rows: &mut FixedBitSet,
        verify_steps: Option<usize>,
        monitor: &Monitor,
        page: &mut dyn FnMut(usize) -> Result<Arc<Vec<u8>>, E>,
    ) -> Result<(), E> {
        let wanted = self.model.profile(&Subject::pattern(pattern), monitor).map_err(Error::from)?;
        let candidates: Vec<_> = rows.ones().collect();
        let (mut tested, mut removed) = (0, 0);
        for batch in candidates.chunks(BATCH) {
            let runs = batch.chunk_by(|a, b| a / PAGE_ROWS == b / PAGE_ROWS);
            let pages =
                runs.clone().map(|run| page(1 + run[0] / PAGE_ROWS)).collect::<Result<Vec<_>, E>>()?;
            let mut profiles = Vec::with_capacity(batch.len());
            for (run, page) in runs.zip(&pages) {
                for &row in run {
                    let profile =
                        profile(page, row % PAGE_ROWS).ok_or(Error::Damaged("a page is too short"))?;
                    profiles.push((row, profile));
                }
            }
            removed += remove_unfit(self.model.shape(), &wanted, &profiles, rows);
            tested += batch.len();
            if tested > BATCH && verify_steps.is_some_and(|steps| removed * steps < tested * TEST_STEPS) {
                break;
            }
        }
        Ok(())
    }
}

/// Removes the rows whose profiles do not allow a pattern's, and counts them.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn remove_unfit(shape: Shape, wanted: &[u8], profiles: &[(usize, &[u8])], rows: &mut FixedBitSet) -> usize {
    for (_, profile) in profiles {
        (0..PREFETCHED_LINES).for_each(|line| prefetch(profile.as_ptr().wrapping_add(line * LINE_BYTES)));
    }
    let mut removed = 0;
    for &(row, profile) in profiles {
        let is_allowed = shape.allows(wanted, profile);
        rows.set(row, is_allowed);
        removed += usize::from(!is_allowed);
    }
    removed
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
