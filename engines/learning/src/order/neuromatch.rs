//! NeuroMatch (Ying et al., 2020): an unconstrained network that embeds the neighbourhood of an anchor.
//!
//! Nothing forces its vectors to keep the order, so whatever is concluded from them is approximate.

use std::sync::Arc;

use fastrand::Rng;
use hassedb_cliques::Budget;
use hassedb_containment::learned::{COUNTS, Side, Subject, Vocabulary};
use hassedb_graph::{GraphView, Interrupted, Labels, Monitor, NodeId, model};
use serde::{Deserialize, Serialize};

use super::pairs::{Neighborhood, Origin, Pair, PairSampler};
use super::{Corpus, HELD_OUT, Objective, OrderTraining, excess, train};
use crate::classify::{MAX_LABELS, node_labels};
use crate::metrics::{Metrics, auroc, metrics, share};
use crate::tensor::Activation::{Identity, Relu};
use crate::tensor::{Sparse, Tensor, join, multiply, runs, sum_over_pairs};
use crate::weights::{Pass, Weights};
use crate::{Convolution, Error, MAX_WIDTH, Matrix, Network, Pool, Result};

/// The pairs on which the threshold is chosen, and again those on which it is tested.
const JUDGED_PAIRS: usize = 2000;
/// About the nodes that one pass of inference takes.
const PASS_NODES: usize = 8192;
/// Brings the first violations near the usual margin.
const SCALE: f32 = 0.02;
/// The widest neighbourhood.
pub const MAX_HOPS: usize = 8;

/// How far a query's vector breaks the order: the squared length of its excess over the target's.
#[inline(always)]
pub fn violation(query: &[f32], target: &[f32]) -> f32 {
    sum_over_pairs(query, target, |query, target| (query - target).max(0.0).powi(2))
}

/// How near a target comes to containing a query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vote {
    /// The mean, over the query's anchors, of the least violation.
    pub violation: f64,
    /// The share of those that are within the threshold.
    pub votes: f64,
}

/// A trained model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NeuroMatch {
    form: OrderSpec,
    weights: Weights,
    threshold: f32,
}

/// All of a model that training does not change.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct OrderSpec {
    network: Network,
    dimensions: usize,
    hops: usize,
    labels: Vocabulary,
}

impl OrderSpec {
    /// A row for each node: its counts of paths and cycles, its distance from the anchor, and its label.
    fn input(&self, neighborhoods: &[&Neighborhood], monitor: &Monitor) -> Result<Sparse> {
        let first_label = COUNTS + self.hops + 1;
        let mut input = Sparse::new(first_label + self.labels.rows());
        for Neighborhood { graph, distances } in neighborhoods.iter().copied() {
            let counts = Subject::new(graph.view(), graph.labels(), Side::Pattern).counts(monitor)?;
            for ((label, &distance), counts) in node_labels(graph).zip(distances).zip(counts) {
                let counts = (0..).zip(counts).filter(|entry| entry.1 > 0);
                let within = (COUNTS + usize::from(distance)..first_label)
                    .chain([first_label + self.labels.row(label)]);
                let counts = counts.map(|(column, count)| (column, f32::from(count) / 128.0));
                input.push(counts.chain(within.map(|column| (column as u32, 1.0))));
            }
        }
        Ok(input)
    }

    /// A row for each neighbourhood, with no negative number: readouts of the anchor, and of all the nodes by
    /// maximum, by sum, and by sum for each pair of labels.
    fn vectors(
        &self,
        pass: &mut Pass<'_>,
        neighborhoods: &[&Neighborhood],
        monitor: &Monitor,
    ) -> Result<Tensor> {
        let structure = |around: &&Neighborhood| {
            self.network.structure(&around.graph, None, None, Budget::DEFAULT, monitor)
        };
        let structures = neighborhoods.iter().map(structure).collect::<Result<Vec<_>>>()?;
        let input = self.input(neighborhoods, monitor)?;
        let nodes = self.network.embed_nodes(pass, &structures.iter().collect::<Vec<_>>(), input, monitor)?;

        let lengths: Vec<_> = neighborhoods.iter().map(|around| around.distances.len()).collect();
        let anchors = Sparse::from_rows(
            nodes.rows(),
            runs(lengths.iter().copied()).map(|run| [(run.start as u32, 1.0)]),
        );
        let anchors = multiply(&anchors.into(), &nodes, Identity);
        let of_anchors = pass.dense(&anchors, self.dimensions, Relu)?;
        let maxima = Pool::Max.apply(&pass.dense(&nodes, self.dimensions, Relu)?, &lengths);
        let sums = Pool::Sum.apply(&pass.dense(&nodes, self.dimensions, Relu)?, &lengths);

        let [buckets, units] = self.buckets();
        let by_labels =
            multiply(&self.arcs_by_labels(neighborhoods).into(), &pass.dense(&nodes, units, Relu)?, Identity);
        let by_labels = by_labels.reshape(neighborhoods.len(), buckets * units);
        let pooled = join(&sums.logarithm(1.0), &by_labels.logarithm(1.0).affine(3.0, 0.0));
        Ok(join(&join(&of_anchors, &maxima), &pooled).affine(SCALE, 0.0))
    }

    /// The buckets that pairs of labels share, and the units of the readout that is summed in each.
    fn buckets(&self) -> [usize; 2] {
        let buckets = self.labels.rows().pow(2).min(4 * self.dimensions);
        [buckets, (8 * self.dimensions / buckets).min(16)]
    }

    /// For each neighbourhood and bucket, the tails of the arcs whose two labels fall into it. One set of weights
    /// then serves every pair of labels, of which there may be far too many to learn one by one.
    fn arcs_by_labels(&self, neighborhoods: &[&Neighborhood]) -> Sparse {
        let ([buckets, _], labels) = (self.buckets(), self.labels.rows());
        let mut by_node = Sparse::new(buckets * neighborhoods.len());
        for (first, Neighborhood { graph, .. }) in (0..).step_by(buckets).zip(neighborhoods.iter().copied()) {
            let rows: Vec<_> = node_labels(graph).map(|label| self.labels.row(label)).collect();
            for (tail, row) in graph.view().nodes().zip(&rows) {
                let bucket = |head: &NodeId| first + (row * labels + rows[head.index()]) % buckets;
                by_node.push(
                    graph.view().outgoing().neighbors(tail).iter().map(|head| (bucket(head) as u32, 1.0)),
                );
            }
        }
        by_node.transposed(|_| 1.0)
    }
}

struct Training<'a> {
    form: &'a OrderSpec,
    sampler: PairSampler<'a>,
    batch: usize,
}

impl Objective for Training<'_> {
    type Batch = Vec<Pair>;

    fn draw(&self, random: &mut Rng) -> Result<Vec<Pair>> {
        self.sampler.draw(self.batch, random)
    }

    fn violations(&self, pass: &mut Pass<'_>, pairs: &Vec<Pair>) -> Result<(Tensor, Vec<bool>)> {
        // Pairs come in twos with one target, which is embedded once.
        let targets = pairs.iter().step_by(2).map(|pair| &pair.target);
        let all: Vec<_> = pairs.iter().map(|pair| &pair.query).chain(targets).collect();
        let vectors = self.form.vectors(pass, &all, self.sampler.monitor)?;
        let excess = excess(&vectors, (0..pairs.len()).map(|pair| [pair, pairs.len() + pair / 2]));
        Ok((excess.square().row_sums(), pairs.iter().map(|pair| pair.origin == Origin::Positive).collect()))
    }
}

impl Training<'_> {
    /// The violation and the origin of fresh pairs.
    fn judge(&self, weights: &Weights, random: &mut Rng) -> Result<Vec<(f32, Origin)>> {
        let mut judged = Vec::new();
        while judged.len() < JUDGED_PAIRS {
            let pairs = self.sampler.draw(self.batch.next_multiple_of(4), random)?;
            let (violations, _) = self.violations(&mut weights.inference(), &pairs)?;
            judged.extend(violations.values().iter().copied().zip(pairs.iter().map(|pair| pair.origin)));
        }
        Ok(judged)
    }
}

/// The threshold that gets most pairs right.
fn best_threshold(mut judged: Vec<(f32, Origin)>) -> f32 {
    judged.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut lead = 0;
    let mut best = (i64::MIN, 0.0);
    for tied in judged.chunk_by(|a, b| a.0 == b.0) {
        lead += tied.iter().map(|pair| if pair.1 == Origin::Positive { 1 } else { -1 }).sum::<i64>();
        if lead > best.0 {
            best = (lead, tied[0].0);
        }
    }
    best.1
}

impl NeuroMatch {
    /// Trains on four graphs in five, and measures on pairs from the fifth. Fewer than five serve for both.
    pub fn train(corpus: &Corpus, settings: &OrderTraining, monitor: &Monitor) -> Result<(Self, Metrics)> {
        let OrderTraining { width, depth, dimensions, hops, batch, seed, .. } = *settings;
        let random = &mut Rng::with_seed(seed);
        let mut graphs = Vec::from_iter(0..corpus.block.len());
        random.shuffle(&mut graphs);
        let (unseen, seen) = graphs.split_at(graphs.len() / HELD_OUT);

        let uses = seen.iter().flat_map(|&graph| corpus.block.view(graph).node_labels()).copied();
        let network =
            Network { convolution: Convolution::Gin, width, depth, topology: None, pool: Pool::Sum };
        let form = OrderSpec { network, dimensions, hops, labels: corpus.vocabulary(uses, MAX_LABELS) };
        let on =
            |graphs| Training { form: &form, sampler: PairSampler { corpus, graphs, hops, monitor }, batch };
        let (mut weights, loss) = train(&on(seen), settings, random, monitor)?;
        let sample = on(seen).sampler.draw(batch.max(256), random)?;
        weights.measure(0, |pass| Ok(on(seen).violations(pass, &sample)?.0))?;

        let threshold = best_threshold(on(seen).judge(&weights, random)?);
        let judged = on(if unseen.is_empty() { seen } else { unseen }).judge(&weights, random)?;
        let counts = [("graphs", Some(graphs.len() as f64)), ("unseen_graphs", Some(unseen.len() as f64))];
        let measured = [metrics(counts), metrics([("loss", Some(loss))]), score(&judged, threshold)].concat();
        Ok((Self { form, weights, threshold }, measured))
    }

    /// The greatest violation at which a pair is taken to match.
    pub fn threshold(&self) -> f32 {
        self.threshold
    }

    /// A row for each of some anchors of a graph.
    pub fn embed(
        &self,
        graph: GraphView<'_>,
        labels: &Arc<Labels>,
        anchors: &[NodeId],
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let length = 3 * self.form.dimensions + self.form.buckets().iter().product::<usize>();
        let mut vectors = Matrix::zeros(0, length);
        let mut waiting = Vec::new();
        let mut nodes = 0;
        let mut anchors = anchors.iter().peekable();
        while let Some(&anchor) = anchors.next() {
            let around = Neighborhood::new(graph, labels, anchor, self.form.hops)?;
            nodes += around.distances.len();
            waiting.push(around);
            if nodes >= PASS_NODES || anchors.peek().is_none() {
                let batch: Vec<_> = waiting.iter().collect();
                let embedded = self.form.vectors(&mut self.weights.inference(), &batch, monitor)?;
                vectors.append(&embedded);
                waiting = Vec::new();
                nodes = 0;
            }
        }
        Ok(vectors)
    }

    /// Each anchor of a query looks for its closest anchor of a target.
    pub fn vote(&self, query: &Matrix, target: &Matrix, monitor: &Monitor) -> Result<Vote, Interrupted> {
        let (mut total, mut dissent) = (0.0, 0.0);
        for wanted in query.iter() {
            monitor.check()?;
            let least = target.iter().map(|has| violation(wanted, has)).fold(f32::INFINITY, f32::min);
            total += f64::from(least);
            dissent += f64::from(least > self.threshold);
        }
        let anchors = query.rows().max(1) as f64;
        Ok(Vote { violation: total / anchors, votes: 1.0 - dissent / anchors })
    }

    /// The bytes to store.
    pub fn encode(&self) -> Vec<u8> {
        model::encode(self)
    }

    /// Reads what [`Self::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let model: Self = model::decode(bytes).map_err(Error::Damaged)?;
        let OrderSpec { network, hops, dimensions, .. } = model.form;
        if network.is_valid() && hops <= MAX_HOPS && (1..=MAX_WIDTH).contains(&dimensions) {
            Ok(model)
        } else {
            Err(Error::Damaged("a setting is out of range"))
        }
    }
}

fn score(judged: &[(f32, Origin)], threshold: f32) -> Metrics {
    let without = |left_out: Option<Origin>| {
        let pairs = judged.iter().filter(|pair| Some(pair.1) != left_out);
        auroc(pairs.map(|&(violation, origin)| (-violation, origin == Origin::Positive)))
    };
    let count = |is_positive: bool, is_accepted: bool| {
        let fits = |pair: &&(f32, Origin)| {
            (pair.1 == Origin::Positive, pair.0 <= threshold) == (is_positive, is_accepted)
        };
        judged.iter().filter(fits).count() as f64
    };
    metrics([
        ("auroc", without(None)),
        ("auroc_corrupted", without(Some(Origin::Foreign))),
        ("auroc_foreign", without(Some(Origin::Corrupted))),
        ("threshold", Some(threshold.into())),
        ("accuracy", share(count(true, true) + count(false, false), judged.len() as f64)),
        ("answers_lost", share(count(true, false), count(true, false) + count(true, true))),
    ])
}
