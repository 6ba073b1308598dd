//! NeuroMatch (Ying et al., 2020): an unconstrained network that embeds the neighbourhood of an anchor.
//!
//! Nothing forces its vectors to keep the order, so whatever is concluded from them is approximate.

use std::sync::Arc;

use fastrand::Rng;
use hassedb_cliques::Budget;
use hassedb_containment::learned::{COUNTS, Side, Subject, Vocabulary, decode_model, encode_model};
use hassedb_graph::{Graph, Monitor, NodeId};
use serde::{Deserialize, Serialize};

use super::pairs::{Neighborhood, Origin, Pair, PairSampler};
use super::{Corpus, Metrics, Objective, OrderTraining, metrics, share, train};
use crate::classify::{MAX_LABELS, node_labels};
use crate::metrics::auroc;
use crate::tensor::Activation::{Identity, Relu};
use crate::tensor::{Sparse, Tensor, column_maxima, join, multiply, to_matrix};
use crate::weights::{Pass, Weights};
use crate::{Convolution, Error, Matrix, Network, Pool, Result};

/// The pairs on which the threshold is chosen, and again those on which it is tested.
const JUDGED_PAIRS: usize = 2000;
/// One graph in this many is kept out of training.
const HELD_OUT: usize = 5;
/// About the nodes that one pass of inference takes.
const PASS_NODES: usize = 8192;
const MAX_HOPS: usize = 8;

/// How far a query's vector breaks the order: the squared length of its excess over the target's.
pub fn violation(query: &[f32], target: &[f32]) -> f32 {
    query.iter().zip(target).map(|(query, target)| (query - target).max(0.0).powi(2)).sum()
}

/// A trained model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NeuroMatch {
    form: Form,
    weights: Weights,
    threshold: f32,
}

/// All of a model that training does not change.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Form {
    network: Network,
    dimensions: usize,
    hops: usize,
    labels: Vocabulary,
}

impl Form {
    /// A row for each node: its counts of paths and cycles, its distance from the anchor, and its label.
    fn input(&self, neighborhoods: &[&Neighborhood], monitor: &Monitor) -> Result<Sparse> {
        let first_label = COUNTS + self.hops + 1;
        let mut input = Sparse::new(first_label + self.labels.rows());
        for Neighborhood { graph, distances } in neighborhoods.iter().copied() {
            let counts = Subject::new(graph.view(), graph.labels(), Side::Pattern).counts(monitor)?;
            for ((label, &distance), counts) in node_labels(graph).zip(distances).zip(counts) {
                let counts = (0..).zip(counts).filter(|entry| entry.1 > 0);
                let within = (COUNTS + usize::from(distance)..first_label).chain([first_label + self.labels.row(label)]);
                let counts = counts.map(|(column, count)| (column, f32::from(count) / 128.0));
                input.push(counts.chain(within.map(|column| (column as u32, 1.0))));
            }
        }
        Ok(input)
    }

    /// A row for each neighbourhood, with no negative number.
    fn vectors(&self, pass: &mut Pass<'_>, neighborhoods: &[&Neighborhood], monitor: &Monitor) -> Result<Tensor> {
        let structure =
            |around: &&Neighborhood| self.network.structure(around.graph.view(), None, Budget::DEFAULT, monitor);
        let structures = neighborhoods.iter().map(structure).collect::<Result<Vec<_>>>()?;
        let input = self.input(neighborhoods, monitor)?;
        let nodes = self.network.embed_nodes(pass, &structures.iter().collect::<Vec<_>>(), input, monitor)?;

        let lengths: Vec<_> = neighborhoods.iter().map(|around| around.distances.len()).collect();
        use super::monotone::knob;
        let mode = knob("MODE", 0.0) as usize;
        let readout = pass.dense(&nodes, self.dimensions, Relu)?;
        let sums = multiply(&Arc::new(Sparse::pooling(lengths.iter().copied(), |_| 1.0)), &readout, Identity)?;
        let sums = if mode & 1 == 1 { (sums + 1.0)?.log()? } else { (sums * 0.1)? };
        let mut z = sums;
        if mode & 2 == 2 { z = join(&z, &column_maxima(&pass.dense(&nodes, self.dimensions, Relu)?, &lengths)?)?; }
        if mode & 4 == 4 { let a = multiply(&Sparse::from_rows(nodes.dims2()?.0, crate::tensor::runs(lengths.iter().copied()).map(|r| [(r.start as u32, 1.0)])).into(), &nodes, Identity)?; z = join(&z, &pass.dense(&a, self.dimensions, Relu)?)?; }
        Ok((z * knob("SC", 1.0) as f64)?)
    }
}

struct Training<'a> {
    form: &'a Form,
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
        let rows = (0..pairs.len() as u32).map(|pair| [(pair, 1.0), (pairs.len() as u32 + pair / 2, -1.0)]);
        let excess = multiply(&Sparse::from_rows(all.len(), rows).into(), &vectors, Relu)?;
        Ok((excess.sqr()?.sum(1)?, pairs.iter().map(|pair| pair.origin == Origin::Positive).collect()))
    }
}

impl Training<'_> {
    /// The violation and the origin of fresh pairs.
    fn judge(&self, weights: &Weights, random: &mut Rng) -> Result<Vec<(f32, Origin)>> {
        let mut judged = Vec::new();
        while judged.len() < JUDGED_PAIRS {
            let pairs = self.sampler.draw(self.batch.next_multiple_of(4), random)?;
            let violations: Vec<f32> = self.violations(&mut weights.inference(), &pairs)?.0.to_vec1()?;
            judged.extend(violations.into_iter().zip(pairs.iter().map(|pair| pair.origin)));
        }
        Ok(judged)
    }
}

/// The threshold that gets most pairs right.
fn best_threshold(mut judged: Vec<(f32, Origin)>) -> f32 {
    judged.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut lead, mut best) = (0, (i64::MIN, 0.0));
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
        let (random, mut graphs) = (&mut Rng::with_seed(seed), Vec::from_iter(0..corpus.block.len()));
        random.shuffle(&mut graphs);
        let (unseen, seen) = graphs.split_at(graphs.len() / HELD_OUT);

        let uses = seen.iter().flat_map(|&graph| corpus.block.view(graph).node_labels()).copied();
        let network = Network { convolution: Convolution::Gin, width, depth, topology: None, pool: Pool::Sum };
        let form = Form { network, dimensions, hops, labels: corpus.vocabulary(uses, MAX_LABELS) };
        let on = |graphs| Training { form: &form, sampler: PairSampler { corpus, graphs, hops, monitor }, batch };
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
        graph: &Graph,
        anchors: impl Iterator<Item = NodeId>,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let (mut vectors, mut waiting, mut nodes) = (Matrix::zeros(0, self.form.dimensions), Vec::new(), 0);
        let mut anchors = anchors.peekable();
        while let Some(anchor) = anchors.next() {
            let around = Neighborhood::new(graph.view(), graph.labels(), anchor, self.form.hops)?;
            nodes += around.distances.len();
            waiting.push(around);
            if nodes >= PASS_NODES || anchors.peek().is_none() {
                let batch: Vec<_> = waiting.iter().collect();
                vectors.append(&to_matrix(&self.form.vectors(&mut self.weights.inference(), &batch, monitor)?)?);
                (waiting, nodes) = (Vec::new(), 0);
            }
        }
        Ok(vectors)
    }

    /// The bytes to store.
    pub fn encode(&self) -> Vec<u8> {
        encode_model(self)
    }

    /// Reads what [`Self::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let model: Self = decode_model(bytes).map_err(Error::Damaged)?;
        let Form { network, hops, dimensions, .. } = model.form;
        if network.is_valid() && hops <= MAX_HOPS && dimensions > 0 {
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
        let fits = |pair: &&(f32, Origin)| (pair.1 == Origin::Positive, pair.0 <= threshold) == (is_positive, is_accepted);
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
