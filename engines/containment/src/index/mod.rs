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
mod features;
mod header;
mod key;
mod neighborhood;
mod page;
mod sets;
mod subgraph;
pub(crate) mod supergraph;
mod trees;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_graph::{Graph, Pattern};

pub use self::build::build_index;
use self::candidates::CandidateSet;
use self::features::{Vector, bucket};
use self::header::Coordinate;
pub use self::header::Index;
use self::key::{Detail, Key, MAX_DEPTH};
pub use self::page::Page;
use self::page::{Members, PostingList};
pub use self::sets::build_set_index;
use self::subgraph::PatternFeatures;
use crate::host::bitsets;
use crate::prefetch::prefetch;
use crate::{Alphabet, Error, Semantics};

/// Changes whenever stored pages would be read differently.
pub const INDEX_VERSION: u32 = 2;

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
    /// By position in the segment. No answer is missing.
    pub rows: FixedBitSet,
    /// Whether every row is an answer. Never so for a pattern with conditions or anchors.
    pub exact: bool,
}

/// Costs, in steps of about a nanosecond: counting one feature of a pattern, getting a page, verifying a
/// host at the least, and planning and verifying a stored pattern.
const COUNTING_STEPS: f32 = 10.0;
const PAGE_STEPS: usize = 150;
const VERIFY_STEPS: usize = 200;
const PLANNING_STEPS: usize = 4_000;
/// What the hosts must cost, for each edge of a pattern, to repay counting and looking up its larger features.
const EDGE_STEPS: usize = 3_000;

/// The edges from which a pattern counts as large.
const LARGE_PATTERN: usize = 24;

/// Where pages come from, by number.
type Pages<'a, E> = dyn FnMut(usize) -> Result<Arc<Page>, E> + 'a;

/// A lower bound on one coordinate, as the index can check it.
struct Constraint<'a> {
    /// `None` if no graph that had the feature counted has enough of it.
    list: Option<&'a PostingList>,
    exempt: &'a [u64],
    /// At least as many as pass.
    passing: usize,
}

impl Index {
    /// The graphs that may contain a pattern. `page` gives the pages after the first, by number.
    pub fn hosts_of<E: From<Error>>(
        &self,
        pattern: &Pattern,
        semantics: Semantics,
        alphabet: &Alphabet,
        pruning: Pruning,
        page: &mut dyn FnMut(usize) -> Result<Arc<Page>, E>,
    ) -> Result<Candidates, E> {
        let mut candidates = CandidateSet::new(self.summary.rows);
        if pruning == Pruning::Off {
            return Ok(Candidates { rows: candidates.into_rows(), exact: false });
        }
        let features = PatternFeatures::new(pattern, alphabet, self.summary.directed);
        if features.is_impossible() {
            let rows = FixedBitSet::with_capacity(self.summary.rows);
            return Ok(Candidates { rows, exact: features.is_unconditional() });
        }
        let verify_steps = self.verify_steps(alphabet);
        let whole =
            features.as_feature(semantics).filter(|key| self.summary.uncounted[key.family()].is_empty());
        if let Some(key) = whole {
            self.prune(&mut candidates, &[(key, 1)].into_iter().collect(), pruning, verify_steps, page)?;
            return Ok(Candidates { rows: candidates.into_rows(), exact: true });
        }
        // Where large features are dear to count, the small ones may leave too little to be worth it.
        let mut depth = self.deepest();
        let mut is_pruned = false;
        if pruning == Pruning::Auto && self.summary.rows * verify_steps < EDGE_STEPS * pattern.edges.len() {
            depth = 1;
        } else if pruning == Pruning::Auto && features.is_dense() {
            self.prune(&mut candidates, &features.vector(1), pruning, verify_steps, page)?;
            let at_stake = (candidates.cardinality() * verify_steps) as f32;
            depth = features.affordable_depth(at_stake / COUNTING_STEPS).min(depth);
            is_pruned = depth <= 1;
        } else if pruning == Pruning::Auto && pattern.edges.len() >= LARGE_PATTERN && depth == MAX_DEPTH {
            // The largest trees are half of all features, and a large pattern seldom needs them.
            self.prune(&mut candidates, &features.vector(depth - 1), pruning, verify_steps, page)?;
            is_pruned = candidates.cardinality() * verify_steps < EDGE_STEPS / 2 * pattern.edges.len();
        }
        if !is_pruned {
            self.prune(&mut candidates, &features.vector(depth), pruning, verify_steps, page)?;
        }
        Ok(Candidates { rows: candidates.into_rows(), exact: false })
    }

    /// The stored graphs that, read by [`Pattern::of`], may be contained in `host`, which has a dictionary
    /// of its own.
    pub fn patterns_in<E: From<Error>>(
        &self,
        host: &Graph,
        alphabet: &Alphabet,
        page: &mut dyn FnMut(usize) -> Result<Arc<Page>, E>,
    ) -> Result<FixedBitSet, E> {
        const RECOUNT_COORDINATES: usize = 256;

        let rows = self.summary.rows;
        let mut candidates = CandidateSet::new(rows);
        let (vector, counted) = supergraph::vector(host, alphabet, self.summary.directed, self.deepest());
        let [wild_nodes, wild_edges] = &self.summary.with_wildcards;
        let wild_nodes = if alphabet.nodes.is_varied() { &wild_nodes[..] } else { &[] };
        let wild_edges = if alphabet.edges.is_varied() { wild_edges } else { wild_nodes };
        for (position, coordinate) in self.coordinates.iter().enumerate() {
            if position % RECOUNT_COORDINATES == 0 {
                candidates.recount();
                if candidates.cardinality() * PLANNING_STEPS
                    < (self.coordinates.len() - position).min(16 * position) * PAGE_STEPS / 4
                {
                    break;
                }
            }
            let exempt = match coordinate.key {
                key if counted >> key.family() & 1 == 0 => continue,
                key if key.has(Detail::Unlabelled) => &[],
                key if key.has(Detail::Nodes) => wild_nodes,
                _ if host.is_directed() == self.summary.directed => wild_edges,
                _ => continue,
            };
            let host_bucket = bucket(vector.get(&coordinate.key).copied().unwrap_or(0));
            if let Some(list) = self.lists(coordinate).iter().find(|list| list.bucket > host_bucket) {
                candidates.remove(page(list.page as usize)?.members(list, rows)?, exempt);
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

    /// The constraints of a pattern's vector, the most selective first.
    fn constraints(&self, vector: &Vector) -> Vec<Constraint<'_>> {
        let exempt_counts = &self.exempt_counts;
        // In passes, so that the cache misses of each overlap.
        let found: Vec<_> = vector.iter().map(|(&key, &count)| (key, count, self.coordinate(key))).collect();
        let coordinates = || found.iter().filter_map(|&(_, _, coordinate)| coordinate);
        coordinates().for_each(|coordinate| prefetch(coordinate));
        coordinates().for_each(|coordinate| prefetch(self.lists(coordinate).as_ptr()));
        let constraint = |(key, count, coordinate): (Key, u32, Option<&Coordinate>)| {
            let list = match coordinate.filter(|coordinate| coordinate.max_bucket >= bucket(count)) {
                Some(coordinate) => {
                    Some(self.lists(coordinate).iter().rfind(|list| list.bucket <= bucket(count))?)
                }
                None => None,
            };
            let passing = list.map_or(0, |list| list.cardinality as usize) + exempt_counts[key.family()];
            let useful = passing < self.summary.rows || (list.is_some() && exempt_counts[key.family()] > 0);
            let exempt = &self.summary.uncounted[key.family()];
            useful.then_some((key, Constraint { list, exempt, passing }))
        };
        let mut constraints: Vec<_> = found.into_iter().filter_map(constraint).collect();
        constraints.sort_unstable_by_key(|(key, constraint)| (constraint.passing, *key));
        constraints.into_iter().map(|(_, constraint)| constraint).collect()
    }

    fn prune<E: From<Error>>(
        &self,
        candidates: &mut CandidateSet,
        vector: &Vector,
        pruning: Pruning,
        verify_steps: usize,
        page: &mut Pages<'_, E>,
    ) -> Result<(), E> {
        /// Constraints between two counts of the rows left.
        const ROUND: usize = 4;

        let rows = self.summary.rows;
        let mut wasted = 0;
        for constraints in self.constraints(vector).chunks(ROUND) {
            let before = candidates.cardinality();
            for &Constraint { list, exempt, .. } in constraints {
                wasted += match list {
                    Some(list) => {
                        PAGE_STEPS + candidates.keep(page(list.page as usize)?.members(list, rows)?, exempt)
                    }
                    None => candidates.keep(Members::List(&[]), exempt),
                };
            }
            candidates.recount();
            // Stop once the effort since the last gain would have verified a good part of what is left.
            wasted = wasted.saturating_sub((before - candidates.cardinality()) * verify_steps);
            if candidates.cardinality() == 0
                || (pruning == Pruning::Auto && 2 * wasted > candidates.cardinality() * verify_steps)
            {
                break;
            }
        }
        Ok(())
    }
}
