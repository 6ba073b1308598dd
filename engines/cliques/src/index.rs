//! The cliques of many graphs, as pages to store.
//!
//! Page 0 holds each graph's number of cliques of each size from 3, as little-endian 32-bit words. Page
//! `b + 1` holds the [`Lift`]s of block `b`, each after its length as a 64-bit word. Blocks whose cliques
//! would take the whole past the budget have an empty page: their lifts are made when they are wanted.

use std::sync::Arc;

use hassedb_graph::{Block, Monitor, SimpleGraph};

use crate::{Budget, Error, Lift, Result, clique_counts};

/// Changes whenever stored pages would be read differently.
pub const INDEX_VERSION: u32 = 1;
const SMALLEST: usize = 3;

/// The number of cliques of each size from 3 to `max_size`. Each can only grow from a subgraph to its host.
fn counts_of(
    graph: &SimpleGraph,
    max_size: usize,
    monitor: &Monitor,
) -> Result<impl Iterator<Item = u32> + use<>> {
    let counts = clique_counts(graph, max_size, monitor)?;
    // Saturate, never wrap: a wrapped count would prune a true answer.
    Ok((SMALLEST..=max_size)
        .map(move |size| counts.get(size).map_or(0, |&count| count.try_into().unwrap_or(u32::MAX))))
}

/// The first page of an index, and which blocks' lifts to store. Fails if one graph alone is past the budget.
pub fn plan_index(
    blocks: &[Arc<Block>],
    max_size: usize,
    budget: Budget,
    monitor: &Monitor,
) -> Result<(Vec<u8>, Vec<bool>)> {
    let (mut page, mut stored) = (Vec::new(), Vec::new());
    let mut left = budget.0;
    for block in blocks {
        monitor.check()?;
        let mut cliques = 0;
        for graph in block.views().map(SimpleGraph::new) {
            budget.admit_cliques(&graph, max_size, monitor)?;
            for count in counts_of(&graph, max_size, monitor)? {
                page.extend(count.to_le_bytes());
                cliques += u64::from(count);
            }
        }
        stored.push(cliques <= left);
        left = left.checked_sub(cliques).unwrap_or(left);
    }
    Ok((page, stored))
}

/// The page of one block.
pub fn encode_lifts(block: &Block, max_size: usize, budget: Budget, monitor: &Monitor) -> Result<Vec<u8>> {
    let mut page = Vec::new();
    for graph in block.views().map(SimpleGraph::new) {
        let bytes = Lift::new(&graph, max_size, budget, monitor)?.encode();
        page.extend((bytes.len() as u64).to_le_bytes());
        page.extend(bytes);
    }
    Ok(page)
}

/// The lifts in the page of one block.
pub fn decode_lifts(mut page: &[u8]) -> Result<Vec<Arc<Lift>>> {
    let mut lifts = Vec::new();
    while !page.is_empty() {
        let (length, rest) = page.split_first_chunk().ok_or(Error::Damaged)?;
        let (bytes, rest) =
            rest.split_at_checked(u64::from_le_bytes(*length) as usize).ok_or(Error::Damaged)?;
        lifts.push(Arc::new(Lift::decode(bytes)?));
        page = rest;
    }
    Ok(lifts)
}

/// The first page of an index.
#[derive(Debug)]
pub struct StoredCounts(Vec<u32>);

impl StoredCounts {
    /// Reads the page.
    pub fn decode(page: &[u8]) -> Self {
        Self(page.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect())
    }

    /// The bytes of memory that it holds.
    pub fn heap_size(&self) -> usize {
        size_of_val(&*self.0)
    }

    /// The rows that have fewer cliques of some size than `pattern`, and so cannot contain it.
    pub fn too_poor_for(
        &self,
        pattern: &SimpleGraph,
        max_size: usize,
        monitor: &Monitor,
    ) -> Result<Vec<usize>> {
        let needed: Vec<_> = counts_of(pattern, max_size, monitor)?.collect();
        let rows = self.0.chunks(needed.len().max(1)).enumerate();
        Ok(rows
            .filter(|(_, counts)| counts.iter().zip(&needed).any(|(has, needs)| has < needs))
            .map(|(row, _)| row)
            .collect())
    }
}
