//! Trains the monotone embedding on false candidates.
//!
//! A contained query never breaks the order, so only negative pairs are drawn. A host is ruled out once some node
//! of the query lies below none of its nodes. So the query's most promising node is set against the host's nodes
//! that come closest to lying above it, each as a negative anchored pair.

use std::ops::Range;

use fastrand::Rng;
use hassedb_containment::Pruning;
use hassedb_containment::learned::{Monotone, Side, Subject};
use hassedb_graph::{Bounds, Graph, Monitor, Shortlist, Unit};
use rayon::prelude::*;

use super::negatives::{IndexedCorpus, Query, sample_queries};
use super::ramps::{Input, RampNetwork};
use super::{Corpus, HELD_OUT, Objective, OrderTraining, excess, train};
use crate::metrics::{Metrics, metrics, share};
use crate::tensor::{Tensor, View, runs, sum_over_pairs};
use crate::weights::{Pass, Weights};
use crate::{Error, Result};

/// A batch ends early once it has this many nodes.
const BATCH_NODES: usize = 4096;
/// The nodes of a host that one step pushes away.
const HARD_NEGATIVES: usize = 4;
/// The queries that are sampled for each step of training, and the bounds on their number.
const QUERIES_PER_STEP: usize = 4;
const QUERIES: std::ops::RangeInclusive<usize> = 200..=50_000;

struct Training<'a> {
    corpus: &'a Corpus,
    settings: &'a OrderTraining,
    network: RampNetwork,
    /// Those that have false candidates, each with the sum of the chances of drawing it and those before.
    queries: Vec<(&'a Query, f64)>,
    monitor: &'a Monitor,
}

impl Training<'_> {
    /// The node of a query that lacks least of the margin against all of a host's, paired with the nearest.
    fn hardest_pairs(&self, nodes: View<'_>, query: Range<usize>, host: Range<usize>) -> Vec<[usize; 2]> {
        let violation = |own: usize, negative: usize| {
            sum_over_pairs(nodes.row(own), nodes.row(negative), |own, negative| (own - negative).max(0.0))
        };
        let lack = |own| {
            host.clone()
                .map(|negative| (self.settings.margin - violation(own, negative)).max(0.0))
                .sum::<f32>()
        };
        let best =
            query.map(|own| (lack(own), own)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |best| best.1);
        let mut negatives = Shortlist::new(HARD_NEGATIVES, f64::INFINITY);
        host.for_each(|negative| negatives.offer(negative, Bounds::exact(violation(best, negative).into())));
        negatives
            .into_best()
            .iter()
            .cycle()
            .take(HARD_NEGATIVES)
            .map(|&(negative, _)| [best, negative])
            .collect()
    }
}

impl Objective for Training<'_> {
    /// Each query, and then its false candidate.
    type Batch = Vec<Input>;

    fn draw(&self, random: &mut Rng) -> Result<Vec<Input>> {
        let mut batch = Vec::new();
        let mut nodes = 0;
        while batch.len() < 2 * self.settings.batch && nodes < BATCH_NODES {
            let drawn = random.f64() * self.queries[self.queries.len() - 1].1;
            let query = self.queries[self.queries.partition_point(|query| query.1 < drawn)].0;
            let host = self.corpus.block.view(query.absent[random.usize(..query.absent.len())]);
            batch.push(self.network.input(
                query.graph.view(),
                query.graph.labels(),
                Side::Pattern,
                self.monitor,
            )?);
            batch.push(self.network.input(host, &self.corpus.labels, Side::Host, self.monitor)?);
            nodes += query.graph.node_count() + host.node_count();
        }
        Ok(batch)
    }

    /// The excess is not squared: here any excess at all rules a host out, and a square would starve the small ones.
    fn violations(&self, pass: &mut Pass<'_>, batch: &Vec<Input>) -> Result<(Tensor, Vec<bool>)> {
        let [sums, nodes] = self.network.vectors(pass, batch)?;
        let runs: Vec<_> = runs(batch.iter().map(|graph| graph.nodes.rows())).collect();
        let hardest =
            |pair: &[Range<usize>]| self.hardest_pairs(nodes.view(), pair[0].clone(), pair[1].clone());
        let anchored: Vec<_> = runs.chunks(2).flat_map(hardest).collect();
        let whole =
            (0..anchored.len()).map(|pair| [pair / HARD_NEGATIVES * 2, pair / HARD_NEGATIVES * 2 + 1]);
        let violations =
            excess(&sums, whole).row_sums().add(&excess(&nodes, anchored.iter().copied()).row_sums());
        Ok((violations, vec![false; anchored.len()]))
    }

    fn project(&self, weights: &mut Weights) {
        RampNetwork::project(weights);
    }
}

/// Queries with their false candidates, and the pruning that left those. Where the counting embedding leaves none, any graph that lacks a query
/// serves, and failing that the queries are corrupted.
fn find_negatives(
    corpus: &Corpus,
    given: Option<Vec<Graph>>,
    steps: usize,
    random: &mut Rng,
    monitor: &Monitor,
) -> Result<(Vec<Query>, Pruning)> {
    let searcher = IndexedCorpus::new(corpus, monitor)?;
    let count = (QUERIES_PER_STEP * steps).clamp(*QUERIES.start(), *QUERIES.end());
    for (pruning, corrupt) in [(Pruning::Full, false), (Pruning::Off, false), (Pruning::Off, true)] {
        let mut queries = given.clone().unwrap_or_else(|| sample_queries(corpus, count, corrupt, random));
        random.shuffle(&mut queries);
        let queries = searcher.search(queries, pruning, random, monitor)?;
        if queries[queries.len() / HELD_OUT..].iter().any(|query| !query.absent.is_empty()) {
            return Ok((queries, pruning));
        }
    }
    Err(Error::Unsuitable("no graph lacks any of the queries, so there is nothing to learn".into()))
}

/// Over some queries: the candidates, the false ones, and those that the model removes.
fn tally(model: &Monotone, corpus: &Corpus, queries: &[Query], monitor: &Monitor) -> Result<[f64; 3]> {
    monitor.start("validating", Unit::Graphs, corpus.block.len() as u64);
    let mut is_needed = vec![false; corpus.block.len()];
    queries.iter().flat_map(|query| &query.absent).for_each(|&host| is_needed[host] = true);
    let embed = |(host, is_needed): (usize, bool)| {
        monitor.check()?;
        monitor.advance(1);
        let subject = is_needed.then(|| Subject::new(corpus.block.view(host), &corpus.labels, Side::Host));
        subject.map_or(Ok(Vec::new()), |subject| model.profile(&subject, monitor))
    };
    let hosts = is_needed.into_par_iter().enumerate().map(embed).collect::<Result<Vec<_>, _>>()?;

    let mut totals = [0.0; 3];
    for query in queries {
        let wanted =
            model.profile(&Subject::new(query.graph.view(), query.graph.labels(), Side::Pattern), monitor)?;
        let is_removed = |&&host: &&usize| !model.shape().allows(&wanted, &hosts[host]);
        let counts = [query.verified, query.absent.len(), query.absent.iter().filter(is_removed).count()];
        totals.iter_mut().zip(counts).for_each(|(total, count)| *total += query.weight * count as f64);
    }
    Ok(totals)
}

/// Trains on four queries in five, sampled unless they are given, and measures on the fifth. Fewer than five
/// serve for both.
pub fn train_monotone(
    corpus: &Corpus,
    queries: Option<Vec<Graph>>,
    settings: &OrderTraining,
    monitor: &Monitor,
) -> Result<(Monotone, Metrics)> {
    let random = &mut Rng::with_seed(settings.seed);
    let (queries, pruning) = find_negatives(corpus, queries, settings.steps, random, monitor)?;
    let (unseen, seen) = queries.split_at(queries.len() / HELD_OUT);

    // The root tempers the few queries that have most of the false candidates.
    let chances = seen.iter().filter(|query| !query.absent.is_empty()).scan(0.0, |total, query| {
        *total += (query.weight * query.absent.len() as f64).sqrt();
        Some((query, *total))
    });
    let network = RampNetwork::new(corpus, *settings);
    let training = Training { corpus, settings, network, queries: chances.collect(), monitor };
    let (weights, loss) = train(&training, settings, random, monitor)?;

    let judged = if unseen.is_empty() { seen } else { unseen };
    let [candidates, absent, removed] =
        tally(&training.network.export(&weights, 0.0)?, corpus, judged, monitor)?;
    // Graphs that the counting embedding would have removed anyway are no gain.
    let [absent, removed] = if pruning == Pruning::Full { [absent, removed] } else { [0.0; 2] };
    let measured = metrics([
        ("graphs", Some(corpus.block.len() as f64)),
        ("queries", Some(queries.len() as f64)),
        ("unseen_queries", Some(unseen.len() as f64)),
        ("loss", Some(loss)),
        ("false_candidates", share(absent, candidates)),
        ("false_candidates_removed", share(removed, absent)),
    ]);
    Ok((training.network.export(&weights, share(removed, candidates).unwrap_or(0.0) as f32)?, measured))
}
