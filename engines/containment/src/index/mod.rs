//! The dominance index: for each coordinate of the counting embedding and a few buckets, the graphs that
//! reach that bucket. A host must reach the pattern's bucket in every coordinate.
//!
//! Wherever counting stops short, the error is on the safe side: a stored graph is exempt from the families
//! that it did not have counted, and a pattern's counts are too low.

mod build;
pub(crate) mod bytes;
mod candidates;
mod coded;
mod counts;
mod cycles;
mod depths;
mod directory;
mod features;
mod header;
mod key;
mod neighborhood;
mod page;
mod prune;
mod ranking;
mod sets;
mod subgraph;
pub(crate) mod supergraph;
mod trees;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_graph::Graph;

pub use self::build::build_index;
use self::candidates::CandidateSet;
use self::directory::Directory;
use self::features::bucket;
pub use self::header::Index;
use self::key::{Detail, Key, MAX_DEPTH};
pub use self::page::Page;
pub use self::prune::Wanted;
pub use self::ranking::FeatureRankings;
pub use self::sets::build_set_index;
use crate::host::bitsets;
use crate::{Alphabet, Error};

/// Changes whenever stored pages would be read differently.
pub const INDEX_VERSION: u32 = 3;

/// How much of the index a query uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Pruning {
    /// None: every graph is a candidate.
    Off,
    /// As much as pays.
    #[default]
    Auto,
    /// Every coordinate.
    Full,
}

/// The graphs that may contain a pattern.
#[derive(Clone, Debug)]
pub struct Candidates {
    /// By position in the segment; perhaps no bit at all if there are none. No answer is missing.
    pub rows: FixedBitSet,
    /// Whether every row is an answer. Never so for a pattern with conditions or anchors.
    pub exact: bool,
}

/// Costs, in steps of about a nanosecond: getting a page, verifying a host at the least, and planning a pattern.
const PAGE_STEPS: usize = 150;
const VERIFY_STEPS: usize = 200;
const PLANNING_STEPS: usize = 4_000;

impl Index {
    /// The stored graphs that, read by [`Pattern::of`](hassedb_graph::Pattern::of), may be contained in `host`, which has a dictionary
    /// of its own.
    pub fn patterns_in<E: From<Error>>(
        &self,
        host: &Graph,
        alphabet: &Alphabet,
        page: &mut dyn FnMut(usize) -> Result<Arc<Page>, E>,
    ) -> Result<FixedBitSet, E> {
        let mut directory = Directory::new(self, page);
        let mut candidates = CandidateSet::new(self.summary.rows, None);
        let (vector, counted) = supergraph::vector(host, alphabet, self.summary.directed, self.deepest());
        let [wild_nodes, wild_edges] = &self.summary.with_wildcards;
        let wild_nodes = if alphabet.nodes.is_varied() { &wild_nodes[..] } else { &[] };
        let wild_edges = if alphabet.edges.is_varied() { wild_edges } else { wild_nodes };
        let mut done = 0;
        for number in directory.numbers() {
            candidates.recount();
            let ahead = self.coordinate_count.saturating_sub(done).min(16 * done);
            if candidates.cardinality() * PLANNING_STEPS < ahead * PAGE_STEPS / 4 {
                break;
            }
            let page = directory.page(number)?;
            for (position, &key) in page.keys()?.iter().enumerate() {
                let key = Key(u64::from_le_bytes(key));
                done += 1;
                let exempt = match key {
                    _ if counted >> key.family() & 1 == 0 => continue,
                    _ if key.has(Detail::Unlabelled) => &[],
                    _ if key.has(Detail::Nodes) => wild_nodes,
                    _ if host.is_directed() == self.summary.directed => wild_edges,
                    _ => continue,
                };
                let host_bucket = bucket(vector.get(&key).copied().unwrap_or(0));
                if let Some(list) = page.coordinate(position, self.summary.rows)?.exceeding(host_bucket) {
                    directory.with_members(&list, |members| candidates.remove(members, exempt))?;
                }
            }
        }
        Ok(candidates.into_rows())
    }

    /// The edges of the largest trees that the index has.
    fn deepest(&self) -> usize {
        let is_counted = |&depth: &usize| self.exempt_counts[depth] < self.summary.rows;
        (2..=MAX_DEPTH).take_while(is_counted).last().unwrap_or(1)
    }

    /// What it costs to verify a host that the index might have ruled out. Bitsets reject one almost at once.
    pub fn verify_steps(&self, alphabet: &Alphabet) -> usize {
        let size = self.summary.graph_size;
        let nodes = (size as f32 / (1.0 + alphabet.mean_degree / 2.0)) as usize;
        VERIFY_STEPS + if bitsets::width(nodes, size - nodes).is_some() { nodes / 2 } else { 4 * nodes }
    }
}
