//! The dominance index: for each coordinate of the counting embedding and a few grades, the graphs that
//! reach that grade. A host must reach the pattern's grade in every coordinate.
//!
//! Wherever counting stops short, the error is on the safe side: a stored graph is exempt from the families
//! that it did not have counted, and a pattern's counts are too low.

mod build;
mod bytes;
mod cycles;
mod demand;
mod depths;
mod features;
mod header;
mod outline;
mod page;
mod sieve;
mod trees;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_graph::{Graph, LabelId, Pattern};

pub use self::build::build_index;
use self::demand::{Demand, Vector};
use self::features::{Embedder, Families, Key, MAX_DEPTH, grade};
pub use self::header::Index;
use self::outline::{Coding, Detail};
pub use self::page::Page;
use self::page::{Members, Rung, is_bitmap};
use self::sieve::Sieve;
use crate::{Alphabet, Error, Semantics};

/// Changes whenever stored pages would be read differently.
pub const INDEX_VERSION: u32 = 1;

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

/// Where pages come from, by number.
type Pages<'a, E> = dyn FnMut(usize) -> Result<Arc<Page>, E> + 'a;

/// One demand that an index can check.
struct Hurdle<'a> {
    /// `None` if no graph that had the feature counted has enough of it.
    rung: Option<&'a Rung>,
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
        let mut sieve = Sieve::new(self.summary.rows);
        if pruning == Pruning::Off {
            return Ok(Candidates { rows: sieve.into_rows(), exact: false });
        }
        let demand = Demand::new(pattern, alphabet, self.summary.directed);
        if demand.is_impossible() {
            let rows = FixedBitSet::with_capacity(self.summary.rows);
            return Ok(Candidates { rows, exact: demand.is_unconditional() });
        }
        let whole =
            demand.as_feature(semantics).filter(|key| self.summary.uncounted[key.family()].is_empty());
        let vector = match whole {
            Some(key) => [(key, 1)].into_iter().collect(),
            None => demand.vector(self.deepest()),
        };
        self.sift(&mut sieve, &self.hurdles(&vector), pruning, page)?;
        Ok(Candidates { rows: sieve.into_rows(), exact: whole.is_some() })
    }

    /// The stored graphs that, read by [`Pattern::of`], may be contained in `host`, which has a dictionary
    /// of its own.
    pub fn patterns_in<E: From<Error>>(
        &self,
        host: &Graph,
        alphabet: &Alphabet,
        page: &mut dyn FnMut(usize) -> Result<Arc<Page>, E>,
    ) -> Result<FixedBitSet, E> {
        let rows = self.summary.rows;
        let mut sieve = Sieve::new(rows);
        let (vector, counted) = self.supply_of(host, alphabet);
        let [wild_nodes, wild_edges] = &self.summary.with_wildcards;
        let wild_nodes = if alphabet.nodes.is_varied() { &wild_nodes[..] } else { &[] };
        let wild_edges = if alphabet.edges.is_varied() { wild_edges } else { wild_nodes };
        for coordinate in
            self.coordinates.iter().filter(|coordinate| counted >> coordinate.key.family() & 1 == 1)
        {
            let exempt = match coordinate.key {
                key if key.has(Detail::Bare) => &[],
                key if key.has(Detail::Nodes) => wild_nodes,
                _ if host.is_directed() == self.summary.directed => wild_edges,
                _ => continue,
            };
            let supply = grade(vector.get(&coordinate.key).copied().unwrap_or(0));
            if let Some(rung) = self.rungs(coordinate).iter().find(|rung| rung.grade > supply) {
                sieve.remove(&page(rung.page as usize)?.members(rung, rows)?, exempt)?;
            }
        }
        Ok(sieve.into_rows())
    }

    /// The edges of the largest trees that the index has.
    fn deepest(&self) -> usize {
        let is_counted = |&depth: &usize| self.exempt_count(depth) < self.summary.rows;
        (2..=MAX_DEPTH).take_while(is_counted).last().unwrap_or(1)
    }

    fn exempt_count(&self, family: usize) -> usize {
        self.summary.uncounted[family].iter().map(|word| word.count_ones() as usize).sum()
    }

    /// What a vector demands, the hardest first.
    fn hurdles(&self, vector: &Vector) -> Vec<Hurdle<'_>> {
        let exempt_counts: [usize; features::FAMILIES] =
            std::array::from_fn(|family| self.exempt_count(family));
        let hurdle = |(&key, &count): (&Key, &u32)| {
            let rung = match self.coordinate(key).filter(|coordinate| coordinate.ceiling >= grade(count)) {
                Some(coordinate) => {
                    Some(self.rungs(coordinate).iter().rfind(|rung| rung.grade <= grade(count))?)
                }
                None => None,
            };
            let passing = rung.map_or(0, |rung| rung.population as usize) + exempt_counts[key.family()];
            let useful = passing < self.summary.rows || (rung.is_some() && exempt_counts[key.family()] > 0);
            useful.then_some((key, Hurdle { rung, exempt: &self.summary.uncounted[key.family()], passing }))
        };
        let mut hurdles: Vec<_> = vector.iter().filter_map(hurdle).collect();
        hurdles.sort_unstable_by_key(|(key, hurdle)| (hurdle.passing, *key));
        hurdles.into_iter().map(|(_, hurdle)| hurdle).collect()
    }

    fn sift<E: From<Error>>(
        &self,
        sieve: &mut Sieve,
        hurdles: &[Hurdle<'_>],
        pruning: Pruning,
        page: &mut Pages<'_, E>,
    ) -> Result<(), E> {
        /// Hurdles between two counts of the rows left.
        const ROUND: usize = 4;
        /// Costs in steps of about a nanosecond: getting a page, and the least that verifying a graph takes.
        const PAGE_STEPS: usize = 60;
        const VERIFY_STEPS: usize = 200;

        let rows = self.summary.rows;
        let verify_steps = VERIFY_STEPS + 2 * self.summary.graph_size;
        let mut wasted = 0;
        for (round, hurdles) in hurdles.chunks(ROUND).enumerate() {
            let before = sieve.population();
            for hurdle in hurdles {
                let Some(rung) = hurdle.rung else {
                    sieve.keep(&Members::Gaps(&[]), hurdle.exempt)?;
                    continue;
                };
                let unpacking =
                    if is_bitmap(rung.population as usize, rows) { 0 } else { 2 * usize::from(rung.bytes) };
                if pruning == Pruning::Auto && round > 0 && unpacking > before * verify_steps {
                    continue;
                }
                sieve.keep(&page(rung.page as usize)?.members(rung, rows)?, hurdle.exempt)?;
                wasted += PAGE_STEPS + sieve.effort() + unpacking;
            }
            sieve.recount();
            // Stop once the effort since the last gain would have verified a good part of what is left.
            wasted = wasted.saturating_sub((before - sieve.population()) * verify_steps);
            if sieve.population() == 0
                || (pruning == Pruning::Auto && 2 * wasted > sieve.population() * verify_steps)
            {
                break;
            }
        }
        Ok(())
    }

    /// The counts of a graph from outside the segment, and the families in which they are whole. A label
    /// that the segment lacks can only serve a wildcard, so it counts in bare features alone.
    fn supply_of(&self, host: &Graph, alphabet: &Alphabet) -> (Vector, Families) {
        let (mut vector, mut counted) = (Vector::default(), Families::MAX);
        let mut embedder = Embedder::default();
        let recode = |label: LabelId| alphabet.code(host.labels().text(label)?);
        let bare = Coding::new(Detail::Bare, alphabet, self.summary.directed);
        for coding in Coding::all(alphabet, self.summary.directed).chain([bare]) {
            embedder.outline.trace(host.view(), &coding, recode);
            let depth = embedder.affordable_depth(depths::STEPS).min(self.deepest());
            let whole = embedder.embed(&coding, depth, &mut |key| {
                if key.has(coding.detail) {
                    let count = vector.entry(key).or_default();
                    *count = count.saturating_add(1);
                }
            });
            // There are no bare trees to miss.
            counted &= if coding.detail == Detail::Bare { whole | ((2 << MAX_DEPTH) - 1) } else { whole };
        }
        (vector, counted)
    }
}
