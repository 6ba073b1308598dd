//! Trains the monotone embedding in floats, and exports it in the integers that the index computes with.
//!
//! A contained query never breaks the order, so only negative pairs are drawn. Their violation is a soft maximum
//! of the signed gaps between the two vectors: unlike NeuroMatch's, it has a slope before the order is broken.

use std::sync::Arc;

use fastrand::Rng;
use hassedb_containment::Pruning;
use hassedb_containment::learned::{
    Affine, COUNTS, Layer, Monotone, ONE, Parameters, Side, Subject, Vocabulary,
};
use hassedb_graph::{Graph, GraphView, LabelId, Labels, Monitor, Unit};
use rayon::prelude::*;

use super::negatives::{Query, Searcher, sample_queries};
use super::sampler::arcs;
use super::{Corpus, Metrics, Objective, OrderTraining, metrics, share, train};
use crate::network::admit_pass;
use crate::tensor::Activation::{Identity, Ramp};
use crate::tensor::{Sparse, Tensor, dense, join, multiply, read, runs};
use crate::weights::{Pass, Weights};
use crate::{Error, Matrix, Pool, Result};

const MAX_NODE_LABELS: usize = 255;
const MAX_EDGE_LABELS: usize = 4;
const MAX_WEIGHT: f32 = 16.0;
/// A batch ends early once it has this many nodes.
const BATCH_NODES: usize = 8192;
/// One query in this many is kept out of training.
const HELD_OUT: usize = 5;
/// The queries that are sampled for each step of training, and the bounds on their number.
const QUERIES_PER_STEP: usize = 4;
const QUERIES: std::ops::RangeInclusive<usize> = 200..=50_000;

pub fn knob(name: &str, default: f32) -> f32 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// What the network reads of one graph.
struct Input {
    /// For each node, its counts, its label, and a 1 for the bias.
    nodes: Sparse,
    /// By the row of the label, the edges at each node.
    arcs: Vec<Sparse>,
}

struct Training<'a> {
    corpus: &'a Corpus,
    settings: &'a OrderTraining,
    node_labels: Vocabulary,
    edge_labels: Vocabulary,
    /// Those that have false candidates, each with the sum of the chances of drawing it and those before.
    queries: Vec<(&'a Query, f64)>,
    monitor: &'a Monitor,
}

impl Training<'_> {
    /// A wildcard is given no weights: fewer than the least, which the exported model gives it.
    fn input(&self, graph: GraphView<'_>, labels: &Labels, side: Side) -> Result<Input> {
        let row = |vocabulary: &Vocabulary, code: LabelId| {
            let is_wild = side == Side::Pattern && code == LabelId::NONE && vocabulary.rows() > 1;
            (!is_wild).then(|| vocabulary.row(labels.text(code).map(|text| &**text)))
        };
        let counts = Subject::new(graph, labels, side).counts(self.monitor)?;
        let bias = COUNTS + self.node_labels.rows();
        let nodes = counts.into_iter().zip(graph.node_labels()).map(|(counts, &label)| {
            let counts = (0..).zip(counts).filter(|entry| entry.1 > 0);
            let label = row(&self.node_labels, label).map(|row| ((COUNTS + row) as u32, 1.0));
            counts.map(|(column, count)| (column, 4.0 * f32::from(count) / f32::from(ONE))).chain(label).chain([(bias as u32, 1.0)])
        });
        let of_row = |wanted: usize| {
            let has_row = move |arc: &(_, LabelId)| row(&self.edge_labels, arc.1) == Some(wanted);
            let rows = graph.nodes().map(|node| arcs(graph, node).filter(has_row).map(|arc| (arc.0.0, 1.0)));
            Sparse::from_rows(graph.node_count(), rows).symmetric()
        };
        Ok(Input {
            nodes: Sparse::from_rows(bias + 1, nodes),
            arcs: (0..self.edge_labels.rows()).map(of_row).collect(),
        })
    }

    /// A row for each graph: the logarithms of the summed readouts, and the maxima of the others.
    fn vectors(&self, pass: &mut Pass<'_>, graphs: &[Input]) -> Result<[Tensor; 2]> {
        let OrderTraining { width, depth, dimensions, .. } = *self.settings;
        let mut input = Sparse::new(graphs[0].nodes.columns());
        graphs.iter().for_each(|graph| input.append(&graph.nodes));
        admit_pass(input.rows() * (width * (depth + 1) * (depth + 4 + self.edge_labels.rows()) + 2 * dimensions))?;
        let union = |row: usize| Arc::new(Sparse::diagonal(graphs.iter().map(|graph| &graph.arcs[row])));
        let arcs: Vec<_> = (0..self.edge_labels.rows()).map(union).collect();

        let (weights, bias) = first_weights(pass, input.columns() - 1, width)?;
        let mut state = multiply(&input.into(), &Tensor::cat(&[weights, bias], 0)?, Ramp)?;
        let mut states = state.clone();
        for _ in 0..depth {
            let mut inputs = state.clone();
            for arcs in &arcs {
                inputs = join(&inputs, &multiply(arcs, &state, Identity)?)?;
            }
            state = layer(pass, &inputs, width)?;
            states = join(&states, &state)?;
        }
        let lengths: Vec<_> = graphs.iter().map(|graph| graph.nodes.rows()).collect();
        let summed = ((dimensions as f32 * knob("SUMS", 0.25)) as usize).max(1);
        let sums = Pool::Sum.apply(&layer(pass, &states, summed)?, &lengths)?;
        Ok([(sums + knob("EPS", 0.5) as f64)?.log()?, layer(pass, &states, dimensions - summed)?])
    }

    fn export(&self, weights: &Weights, selectivity: f32) -> Result<Monotone> {
        let (one, width) = (f32::from(ONE), self.settings.width);
        let affine = |pair: &[Matrix]| Affine {
            weights: pair[0].values().iter().map(|weight| (weight * one).round() as u16).collect(),
            bias: pair[1].values().iter().map(|bias| (bias * one * one).round() as i32).collect(),
        };
        let split = |pair: &[Matrix]| {
            let mut own = affine(pair);
            let across = own.weights.split_off(width * width).chunks(width * width).map(<[_]>::to_vec).collect();
            Layer { own, across }
        };
        let (layers, readouts) = weights.matrices[2..].split_at(2 * self.settings.depth);
        Ok(Monotone::new(Parameters {
            node_labels: self.node_labels.clone(),
            edge_labels: self.edge_labels.clone(),
            input: affine(&weights.matrices),
            layers: layers.chunks(2).map(split).collect(),
            readouts: [affine(readouts), affine(&readouts[2..])],
            selectivity,
        })?)
    }
}

fn first_weights(pass: &mut Pass<'_>, inputs: usize, width: usize) -> Result<(Tensor, Tensor)> {
    let (a, b) = (knob("P0", 0.05), knob("P1", 0.3));
    let weights = pass.weight(inputs, width, |random, at| if random.f32() < if at < COUNTS * width {a} else {b} { 0.5 + random.f32() } else { 0.0 })?;
    Ok((weights, pass.weight(1, width, |random, _| -0.5 * random.f32())?))
}

/// Each unit starts as a threshold on the sum of a few inputs.
fn layer(pass: &mut Pass<'_>, x: &Tensor, width: usize) -> Result<Tensor> {
    let inputs = x.dims2()?.1;
    let density = knob("FAN", 3.0) / inputs as f32;
    let b = knob("BIAS", 1.0);
    let weights = pass.weight(inputs, width, |random, _| if random.f32() < density { knob("G",1.0) * random.f32() } else { 0.0 })?;
    dense(x, &weights, &pass.weight(1, width, |random, _| -b * random.f32())?, Ramp)
}

impl Objective for Training<'_> {
    /// Each query, and then its false candidate.
    type Batch = Vec<Input>;

    fn draw(&self, random: &mut Rng) -> Result<Vec<Input>> {
        let (mut batch, mut nodes) = (Vec::new(), 0);
        while batch.len() < 2 * self.settings.batch && nodes < BATCH_NODES {
            let drawn = random.f64() * self.queries[self.queries.len() - 1].1;
            let query = self.queries[self.queries.partition_point(|query| query.1 < drawn)].0;
            let host = self.corpus.block.view(query.absent[random.usize(..query.absent.len())]);
            batch.push(self.input(query.graph.view(), query.graph.labels(), Side::Pattern)?);
            batch.push(self.input(host, &self.corpus.labels, Side::Host)?);
            nodes += query.graph.node_count() + host.node_count();
        }
        Ok(batch)
    }

    fn violations(&self, pass: &mut Pass<'_>, batch: &Vec<Input>) -> Result<(Tensor, Vec<bool>)> {
        let rows = (0..batch.len() as u32).step_by(2).map(|query| [(query, 1.0), (query + 1, -1.0)]);
        let [sums, nodes] = self.vectors(pass, batch)?;
        let of_sums = multiply(&Sparse::from_rows(batch.len(), rows).into(), &sums, crate::tensor::Activation::Relu)?.sum(1)?;
        let runs: Vec<_> = runs(batch.iter().map(|graph| graph.nodes.rows())).collect();
        let (k, margin, signed) = (knob("K", 4.0) as usize, self.settings.margin, knob("SIGNED", 0.0));
        let rows = read([&nodes], |[nodes]| {
            let mut rows = Vec::new();
            for pair in runs.chunks(2) {
                let rivals = |u: usize| {
                    let mut r: Vec<_> = pair[1].clone().map(|v| (nodes.row(u).iter().zip(nodes.row(v)).map(|(a,b)| (a-b).max(0.0)).sum::<f32>(), v)).collect();
                    r.sort_unstable_by(|a,b| a.0.total_cmp(&b.0));
                    (r.iter().map(|r| (margin - r.0).max(0.0) - 1e-4*r.0).sum::<f32>(), u, r)
                };
                let (_, u, r) = pair[0].clone().map(rivals).min_by(|a,b| a.0.total_cmp(&b.0)).unwrap();
                rows.extend(r.iter().cycle().take(k).map(|r| [(u as u32, 1.0), (r.1 as u32, -1.0)]));
            }
            rows
        })?;
        let gaps = multiply(&Sparse::from_rows(nodes.dims2()?.0, rows).into(), &nodes, Identity)?;
        let mut e = gaps.relu()?.sum(1)?;
        if signed > 0.0 {
            let w = (gaps.detach().lt(0f32)?.to_dtype(gaps.dtype())? * (gaps.detach() / knob("TAU", 0.1) as f64)?.clamp(-30f32, 0f32)?.exp()?)?;
            e = (e + ((((&gaps - gaps.detach())?) * w)?.sum(1)? * signed as f64)?)?;
        }
        let e = e.reshape((batch.len() / 2, k))?.broadcast_add(&of_sums.unsqueeze(1)?)?.flatten_all()?;
        Ok((e, vec![false; k * batch.len() / 2]))
    }

    /// Weights and biases alternate.
    fn project(&self, weights: &mut Weights) {
        for matrix in weights.matrices.iter_mut().step_by(2) {
            matrix.values_mut().iter_mut().for_each(|weight| *weight = weight.clamp(0.0, MAX_WEIGHT));
        }
    }
}

/// Queries with their false candidates. Where the counting embedding leaves none, any graph that lacks a query
/// serves, and failing that the queries are corrupted.
fn find_negatives(
    corpus: &Corpus,
    given: Option<Vec<Graph>>,
    steps: usize,
    random: &mut Rng,
    monitor: &Monitor,
) -> Result<Vec<Query>> {
    let searcher = Searcher::new(corpus, monitor)?;
    let count = (QUERIES_PER_STEP * steps).clamp(*QUERIES.start(), *QUERIES.end());
    for (pruning, corrupt) in [(Pruning::Full, false), (Pruning::Off, false), (Pruning::Off, true)] {
        let mut queries = given.clone().unwrap_or_else(|| sample_queries(corpus, count, corrupt, random));
        random.shuffle(&mut queries);
        let queries = searcher.search(queries, pruning, random, monitor)?;
        if queries[queries.len() / HELD_OUT..].iter().any(|query| !query.absent.is_empty()) {
            return Ok(queries);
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
        subject.map_or(Ok(Vec::new()), |subject| model.embed(&subject, monitor))
    };
    let hosts = is_needed.into_par_iter().enumerate().map(embed).collect::<Result<Vec<_>, _>>()?;

    eprint!("[{}B] ", hosts.iter().map(|h| h.len()).sum::<usize>() / hosts.iter().filter(|h| h.len()>0).count());
    let mut totals = [0.0; 3];
    for query in queries {
        let wanted = model.embed(&Subject::new(query.graph.view(), query.graph.labels(), Side::Pattern), monitor)?;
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
    let queries = find_negatives(corpus, queries, settings.steps, random, monitor)?;
    let (unseen, seen) = queries.split_at(queries.len() / HELD_OUT);

    // The root tempers the few queries that have most of the false candidates.
    let power = knob("POW", 0.5) as f64;
    let chances = seen.iter().filter(|query| !query.absent.is_empty()).scan(0.0, |total, query| {
        *total += (query.weight * query.absent.len() as f64).powf(power);
        Some((query, *total))
    });
    let graphs = || corpus.block.views();
    let training = Training {
        corpus,
        settings,
        node_labels: corpus.vocabulary(graphs().flat_map(|graph| graph.node_labels()).copied(), MAX_NODE_LABELS),
        edge_labels: corpus.vocabulary(graphs().flat_map(|graph| graph.edges()).map(|edge| edge.label), MAX_EDGE_LABELS),
        queries: chances.collect(),
        monitor,
    };
    let (weights, loss) = train(&training, settings, random, monitor)?;

    let judged = if unseen.is_empty() { seen } else { unseen };
    let [candidates, absent, removed] = tally(&training.export(&weights, 0.0)?, corpus, judged, monitor)?;
    let measured = metrics([
        ("graphs", Some(corpus.block.len() as f64)),
        ("queries", Some(queries.len() as f64)),
        ("unseen_queries", Some(unseen.len() as f64)),
        ("loss", Some(loss)),
        ("false_candidates", share(absent, candidates)),
        ("false_candidates_removed", share(removed, absent)),
    ]);
    Ok((training.export(&weights, share(removed, candidates).unwrap_or(0.0) as f32)?, measured))
}
