//! Subgraph search: intersects the posting lists of a pattern's features, the rarest first, while that pays.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_graph::Pattern;

use super::candidates::CandidateSet;
use super::directory::Directory;
use super::features::{Vector, bucket};
use super::key::{Key, MAX_DEPTH};
use super::page::{Members, PostingList};
use super::ranking::{FeatureRankings, RankedFeature, Trial};
use super::subgraph::PatternFeatures;
use super::{Candidates, Index, PAGE_STEPS, PLANNING_STEPS, Page, Pruning};
use crate::{Alphabet, Error, Semantics};

/// The steps to count one feature of a pattern.
const COUNTING_STEPS: f32 = 10.0;
/// What the hosts must cost, for each edge of a pattern, to repay counting and looking up its larger features.
const EDGE_STEPS: usize = 3_000;
/// The steps to read and decompress a posting list that has a page of its own.
const LONG_LIST_STEPS: usize = 12_000;
/// The edges from which a pattern counts as large.
const LARGE_PATTERN: usize = 24;
/// A segment with fewer rows says little about which features are rare in others.
const TYPICAL_ROWS: usize = if cfg!(test) { 16 } else { 4096 };

/// What is asked of a dominance index.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The pattern.
    pub pattern: &'a Pattern,
    /// What counts as an embedding.
    pub semantics: Semantics,
    /// How much of the index to use.
    pub pruning: Pruning,
    /// The only rows that matter, in order, if not all do.
    pub among: Option<&'a [u32]>,
    /// What other segments have shown of the pattern, if it is looked for in several.
    pub rankings: Option<&'a FeatureRankings>,
}

impl<'a> Wanted<'a> {
    /// The hosts of a pattern among all the rows of one segment.
    pub fn new(pattern: &'a Pattern, semantics: Semantics, pruning: Pruning) -> Self {
        Self { pattern, semantics, pruning, among: None, rankings: None }
    }
}

/// A lower bound on one coordinate, as the index can check it.
struct Constraint {
    key: Key,
    count: u32,
    /// `None` if no graph that had the feature counted has enough of it.
    list: Option<PostingList>,
    /// At least as many as pass.
    passing: usize,
}

struct Pruner<'a, 'p, E> {
    directory: Directory<'a, 'p, E>,
    wanted: Wanted<'a>,
    features: PatternFeatures<'a>,
    verify_steps: usize,
    candidates: CandidateSet,
    /// What each constraint did, if there are rankings to learn from it.
    trials: Vec<Trial>,
}

impl Index {
    /// The graphs that may contain a pattern. `page` gives the pages after the first, by number.
    pub fn hosts_of<E: From<Error>>(
        &self,
        wanted: Wanted<'_>,
        alphabet: &Alphabet,
        page: &mut dyn FnMut(usize) -> Result<Arc<Page>, E>,
    ) -> Result<Candidates, E> {
        let candidates = CandidateSet::new(self.summary.rows, wanted.among);
        if wanted.pruning == Pruning::Off {
            return Ok(Candidates { rows: candidates.into_rows(), exact: false });
        }
        let features = PatternFeatures::new(wanted.pattern, alphabet, self.summary.directed);
        if features.is_impossible() {
            return Ok(Candidates { rows: FixedBitSet::new(), exact: features.is_unconditional() });
        }
        let whole = features
            .as_feature(wanted.semantics)
            .filter(|key| self.summary.uncounted[key.family()].is_empty());
        // The list of the whole pattern is the answer, so it is applied whatever it costs.
        let wanted = if whole.is_some() { Wanted { pruning: Pruning::Full, ..wanted } } else { wanted };
        let directory = Directory::new(self, page);
        let mut pruner = Pruner {
            directory,
            wanted,
            features,
            verify_steps: self.verify_steps(alphabet),
            candidates,
            trials: Vec::new(),
        };
        match whole {
            Some(key) => pruner.apply([(key, 1)].into_iter(), 0, Pruner::look_up)?,
            None => pruner.prune()?,
        }
        Ok(Candidates { rows: pruner.candidates.into_rows(), exact: whole.is_some() })
    }
}

impl<E: From<Error>> Pruner<'_, '_, E> {
    /// The steps that verifying the candidates would take.
    fn at_stake(&self) -> usize {
        self.candidates.cardinality() * self.verify_steps
    }

    /// Whether verifying the candidates costs less than reading a long list. That is so only in a lone segment: its few
    /// blocks are soon all cached, while most of its many lists are new to each query.
    fn is_cheaper_to_verify(&mut self) -> bool {
        self.wanted.pruning == Pruning::Auto && self.wanted.rankings.is_none() && {
            self.candidates.recount();
            self.at_stake() < LONG_LIST_STEPS
        }
    }

    /// Where large features are dear to count, the small ones may leave too little to be worth it.
    fn prune(&mut self) -> Result<(), E> {
        let (deepest, edges) = (self.directory.index.deepest(), self.wanted.pattern.edges.len());
        if self.wanted.pruning == Pruning::Full {
            return self.prune_to(deepest);
        }
        if self.directory.index.summary.rows * self.verify_steps < EDGE_STEPS * edges {
            return self.prune_to(1);
        }
        if self.features.is_dense() {
            self.prune_to(1)?;
            let depth = self.features.affordable_depth(self.at_stake() as f32 / COUNTING_STEPS).min(deepest);
            return if depth > 1 { self.prune_to(depth) } else { Ok(()) };
        }
        // The largest trees are half of all features, and a large pattern seldom needs them.
        if edges >= LARGE_PATTERN && deepest == MAX_DEPTH {
            self.prune_to(deepest - 1)?;
            if self.at_stake() < EDGE_STEPS / 2 * edges {
                return Ok(());
            }
        }
        self.prune_to(deepest)
    }

    /// Prunes by the features up to trees of `depth` edges.
    fn prune_to(&mut self, depth: usize) -> Result<(), E> {
        let rankings = self.wanted.rankings.map(|rankings| (rankings, self.features.codes(depth)));
        let ranking = match rankings.as_ref().and_then(|(rankings, codes)| rankings.get(codes)) {
            Some(ranking) => {
                // A segment with no candidate needs no plan.
                let features = ranking.iter().map(|feature| (feature.key, feature.count));
                self.apply(features, PLANNING_STEPS, Self::look_up)?;
                ranking
            }
            None => {
                let constraints = self.constraints(&self.features.vector(depth))?;
                let ranking = constraints.iter().map(|it| RankedFeature::untried(it.key, it.count)).collect();
                self.apply(constraints.into_iter(), 0, |_, constraint| Ok(constraint))?;
                ranking
            }
        };
        if let Some((rankings, codes)) =
            rankings.filter(|_| self.directory.index.summary.rows >= TYPICAL_ROWS)
        {
            rankings.update(codes, ranking, &std::mem::take(&mut self.trials));
        }
        Ok(())
    }

    /// The constraints of a pattern's vector, the most selective first.
    fn constraints(&mut self, vector: &Vector) -> Result<Vec<Constraint>, E> {
        let mut features: Vec<_> = vector.iter().map(|(&key, &count)| (key, count)).collect();
        features.sort_unstable_by_key(|&(key, _)| key);
        // In passes, so that the cache misses of each overlap.
        let mut pages: Vec<(Option<usize>, Option<Arc<Page>>, usize)> = Vec::new();
        for &(key, _) in &features {
            let number = self.directory.number_of(key);
            match pages.last_mut() {
                Some((last, _, keys)) if *last == number => *keys += 1,
                _ => {
                    let page = number.map(|number| self.directory.page(number)).transpose()?;
                    page.iter().for_each(|page| page.prefetch_keys());
                    pages.push((number, page, 1));
                }
            }
        }
        let pages = pages.iter().flat_map(|(_, page, keys)| std::iter::repeat_n(page.as_ref(), *keys));
        let constraints = features.iter().zip(pages).map(|(feature, page)| self.constraint(feature, page));
        let mut constraints = constraints.collect::<Result<Vec<_>, _>>()?;
        constraints.sort_unstable_by_key(|constraint| (constraint.passing, constraint.key));
        Ok(constraints)
    }

    fn look_up(&mut self, feature: (Key, u32)) -> Result<Constraint, E> {
        let page =
            self.directory.number_of(feature.0).map(|number| self.directory.page(number)).transpose()?;
        Ok(self.constraint(&feature, page.as_ref())?)
    }

    /// `page` is the one that can have the feature.
    #[inline]
    fn constraint(&self, &(key, count): &(Key, u32), page: Option<&Arc<Page>>) -> Result<Constraint, Error> {
        let coordinate = page.map(|page| self.directory.find(page, key)).transpose()?.flatten();
        let list =
            coordinate.filter(|it| it.max_bucket() >= bucket(count)).map(|it| it.reaching(bucket(count)));
        let passing = list.as_ref().map_or(0, |list| list.cardinality)
            + self.directory.index.exempt_counts[key.family()];
        Ok(Constraint { key, count, list, passing })
    }

    /// Applies constraints in order, for as long as they repay their steps. `spared` more are gained if no row is left.
    fn apply<T>(
        &mut self,
        constraints: impl Iterator<Item = T>,
        spared: usize,
        mut resolve: impl FnMut(&mut Self, T) -> Result<Constraint, E>,
    ) -> Result<(), E> {
        /// Constraints between two counts of the rows left.
        const ROUND: usize = 4;
        /// Later constraints teach a ranking little, and each takes a search of it.
        const MOST_TRIALS: usize = 64;

        let index = self.directory.index;
        let (mut wasted, mut before) = (0, self.at_stake());
        for (done, item) in (1..).zip(constraints) {
            let Constraint { key, list, passing, .. } = resolve(self, item)?;
            if list.as_ref().is_some_and(PostingList::is_long) && self.is_cheaper_to_verify() {
                break;
            }
            let (exempt, candidates) = (&index.summary.uncounted[key.family()], &mut self.candidates);
            let rows_before = candidates.cardinality();
            wasted += match list {
                Some(_) if passing >= index.summary.rows && exempt.is_empty() => 0,
                Some(list) => {
                    PAGE_STEPS
                        + self.directory.with_members(&list, |members| candidates.keep(members, exempt))?
                }
                None => candidates.keep(Members::List(&[]), exempt),
            };
            if self.wanted.rankings.is_some() && done <= MOST_TRIALS {
                self.candidates.recount();
                self.trials.push(Trial { key, before: rows_before, after: self.candidates.cardinality() });
            }
            if done % ROUND == 0 {
                // Stop once the effort since the last gain would have verified a good part of what is left.
                self.candidates.recount();
                wasted = wasted.saturating_sub(before - self.at_stake());
                before = self.at_stake();
                if self.wanted.pruning == Pruning::Auto && 2 * wasted > before + spared {
                    break;
                }
            }
            if self.candidates.cardinality() == 0 {
                break;
            }
        }
        self.candidates.recount();
        Ok(())
    }
}
