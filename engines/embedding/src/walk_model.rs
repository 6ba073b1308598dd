//! Learned anonymous-walk embeddings (Ivanov and Burnaev, 2018).
//!
//! Walks from one node make a sentence. Each is predicted from the mean vector of the others, joined with the vector
//! of its graph. The model keeps the patterns' vectors alone: any graph's vector, whether it was trained on or not,
//! is inferred by training it afresh with all else fixed.

use fastrand::Rng;
use hassedb_graph::{Monitor, model};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use crate::anonymous::draw;
use crate::predictor::{LossSum, Predictor, Targets};
use crate::table::{Line, Table, add_scaled};
use crate::{Error, Losses, MAX_LENGTH, Patterns, Result, Training, Walker};

/// The sentences that stand for a graph.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sentences {
    /// The edges in a walk.
    pub length: usize,
    /// The walks on each side of one that is predicted.
    pub window: usize,
    /// The walks of each graph in an epoch, rounded up to whole sentences.
    pub samples: usize,
}

impl Sentences {
    /// The most [`Self::window`].
    pub const MAX_WINDOW: usize = 1000;

    fn size(&self) -> usize {
        2 * self.window + 1
    }

    fn count(&self, samples: usize) -> usize {
        samples.div_ceil(self.size())
    }

    /// Replaces `sentence` by the numbers of the patterns of walks from one random start.
    fn draw(&self, graph: &Source<'_>, patterns: &Patterns, rng: &mut Rng, sentence: &mut Vec<u32>) {
        let start = graph.starts[rng.u32(..graph.starts.len() as u32) as usize];
        sentence.clear();
        sentence.extend((0..self.size()).map(|_| draw(graph.walker, patterns, start, rng) as u32));
    }
}

/// A graph with at least one edge.
struct Source<'a> {
    walker: &'a Walker,
    starts: Vec<u32>,
}

impl<'a> Source<'a> {
    fn new(walker: &'a Walker) -> Option<Self> {
        Some(Self { walker, starts: walker.starts() }).filter(|source| !source.starts.is_empty())
    }
}

/// A vector for each pattern that a collection showed, and what predicts patterns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WalkModel {
    /// The edge property that weighs its walks.
    pub weight: Option<String>,
    sentences: Sentences,
    training: Training,
    /// For each pattern, its row, if it was seen.
    rows: Vec<Option<u32>>,
    vectors: Table,
    predictor: Predictor,
}

impl WalkModel {
    /// Trains on undirected graphs.
    pub fn train(
        graphs: &[Walker],
        weight: Option<String>,
        sentences: Sentences,
        training: Training,
        monitor: &Monitor,
    ) -> Result<(Self, Losses)> {
        let sources: Vec<_> = graphs.iter().filter_map(Source::new).collect();
        let mut rng = Rng::with_seed(training.seed);
        let mut model = Self::untrained(&sources, weight, sentences, training, &mut rng, monitor)?;
        let mut graph_vectors = Table::random(sources.len(), training.dimensions, &mut rng)?;

        let patterns = Patterns::new(sentences.length, false);
        let mut scratch = Scratch::new(&model);
        let per_epoch = sources.len() * sentences.count(sentences.samples);
        let losses = training.run(per_epoch, monitor, |epoch, loss_sum| {
            for done in epoch * per_epoch..(epoch + 1) * per_epoch {
                monitor.check()?;
                let graph = rng.u64(..sources.len() as u64) as usize;
                let rate = training.rate(done, per_epoch * training.epochs);
                model.read(&sources[graph], &patterns, &mut rng, &mut scratch);
                learn(&mut model, graph_vectors.row_mut(graph), rate, &mut rng, &mut scratch, loss_sum);
                monitor.advance(1);
            }
            Ok(())
        })?;
        if model.is_valid() { Ok((model, losses)) } else { Err(Error::Diverged) }
    }

    /// Counts the patterns in a tenth of an epoch, and gives a row to each that it sees.
    fn untrained(
        sources: &[Source<'_>],
        weight: Option<String>,
        sentences: Sentences,
        training: Training,
        rng: &mut Rng,
        monitor: &Monitor,
    ) -> Result<Self> {
        let patterns = Patterns::new(sentences.length, false);
        let mut counts = vec![0_u64; patterns.count()];
        let mut sentence = Vec::new();
        for source in sources {
            for _ in 0..sentences.count(sentences.samples).div_ceil(10) {
                monitor.check()?;
                sentences.draw(source, &patterns, rng, &mut sentence);
                sentence.iter().for_each(|&pattern| counts[pattern as usize] += 1);
            }
        }
        let mut unused = 0..;
        let rows = counts.iter().map(|&count| if count > 0 { unused.next() } else { None }).collect();
        counts.retain(|&count| count > 0);
        let vectors = Table::random(counts.len(), training.dimensions, rng)?;
        let predictor = Predictor::new(&counts, 2 * vectors.padded_dimensions())?;
        Ok(Self { weight, sentences, training, rows, vectors, predictor })
    }

    /// Draws a sentence of the patterns that it knows.
    fn read(&self, source: &Source<'_>, patterns: &Patterns, rng: &mut Rng, scratch: &mut Scratch) {
        self.sentences.draw(source, patterns, rng, &mut scratch.sentence);
        scratch
            .sentence
            .retain_mut(|pattern| self.rows[*pattern as usize].map(|row| *pattern = row).is_some());
    }

    /// The vector of a graph, from about `samples` walks. It stays zero if they show no sentence of known patterns.
    pub fn infer(&self, walker: &Walker, samples: usize, monitor: &Monitor) -> Result<Vec<f64>> {
        let Some(source) = Source::new(walker) else { return Ok(vec![0.0; self.training.dimensions]) };
        let patterns = Patterns::new(self.sentences.length, false);
        let count = self.sentences.count(samples);
        let mut vector = Table::zeros(1, self.training.dimensions)?;
        let mut rng = Rng::with_seed(self.training.seed);
        let mut scratch = Scratch::new(self);
        for done in 0..count {
            monitor.check()?;
            self.read(&source, &patterns, &mut rng, &mut scratch);
            infer(self, vector.row_mut(0), self.training.rate(done, count), &mut rng, &mut scratch);
        }
        Ok(vector.vector(0).collect())
    }

    /// Each pattern that it knows, with its vector.
    pub fn patterns(&self) -> impl Iterator<Item = (Vec<u32>, Vec<f64>)> {
        let patterns = Patterns::new(self.sentences.length, false);
        let known = self.rows.iter().enumerate().filter_map(|(number, row)| Some((number, (*row)? as usize)));
        known.map(move |(number, row)| (patterns.pattern(number), self.vectors.vector(row).collect()))
    }

    /// The bytes to store.
    pub fn encode(&self) -> Vec<u8> {
        model::encode(self)
    }

    /// The model in some bytes.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        model::decode(bytes).ok().filter(Self::is_valid).ok_or(Error::Damaged)
    }

    fn is_valid(&self) -> bool {
        let Sentences { length, window, .. } = self.sentences;
        let known = self.rows.iter().flatten().count();
        self.training.is_valid()
            && (1..=MAX_LENGTH).contains(&length)
            && (1..=Sentences::MAX_WINDOW).contains(&window)
            && self.rows.len() == Patterns::new(length, false).count()
            && self.rows.iter().flatten().all(|&row| (row as usize) < known)
            && self.vectors.is_valid(known, self.training.dimensions)
            && self.predictor.is_valid(known, 2 * self.vectors.padded_dimensions())
    }
}

struct Scratch {
    sentence: Vec<u32>,
    targets: Targets,
    /// The sum of the sentence's vectors, over one less than their number.
    mean: Vec<Line>,
    /// The mean of the other walks' vectors, then the graph's vector.
    input: Vec<Line>,
}

impl Scratch {
    fn new(model: &WalkModel) -> Self {
        let lines = |halves: usize| vec![Line::default(); halves * model.vectors.width()];
        Self { sentence: Vec::new(), targets: Targets::new(), mean: lines(1), input: lines(2) }
    }

    /// Prepares to predict the walks of the sentence, and returns the share of each in the mean of the others.
    #[inline(always)]
    fn begin(&mut self, vectors: &Table) -> Option<f32> {
        if self.sentence.len() < 2 {
            return None;
        }
        let share = 1.0 / (self.sentence.len() - 1) as f32;
        self.mean.fill(Line::default());
        for &row in &self.sentence {
            add_scaled(&mut self.mean, share, vectors.row(row as usize));
        }
        Some(share)
    }

    /// Sets up the input and the targets for one walk.
    #[inline(always)]
    fn pose(&mut self, model: &WalkModel, row: u32, share: f32, graph: &[Line], rng: &mut Rng) {
        let (others, own) = self.input.split_at_mut(graph.len());
        others.copy_from_slice(&self.mean);
        add_scaled(others, -share, model.vectors.row(row as usize));
        own.copy_from_slice(graph);
        model.predictor.sample(&mut self.targets, row, model.training.negatives, rng);
    }
}

/// Learns from one sentence. The patterns' vectors move once, after all its walks are predicted.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn learn(
    model: &mut WalkModel,
    graph: &mut [Line],
    rate: f32,
    rng: &mut Rng,
    scratch: &mut Scratch,
    loss_sum: &mut LossSum,
) {
    let Some(share) = scratch.begin(&model.vectors) else { return };
    let width = graph.len();
    let mut steps = vec![Line::default(); (scratch.sentence.len() + 1) * width];
    let (total, own_steps) = steps.split_at_mut(width);
    for (position, own_step) in own_steps.chunks_exact_mut(width).enumerate() {
        scratch.pose(model, scratch.sentence[position], share, graph, rng);
        model.predictor.score(&mut scratch.targets, &scratch.input, rate, loss_sum);
        model.predictor.add_gradient(&scratch.targets, 0, own_step);
        model.predictor.learn(&scratch.targets, &mut scratch.input);
        graph.copy_from_slice(&scratch.input[width..]);
        add_scaled(total, 1.0, own_step);
    }
    for (&row, own_step) in scratch.sentence.iter().zip(own_steps.chunks_exact(width)) {
        add_scaled(model.vectors.row_mut(row as usize), share, total);
        add_scaled(model.vectors.row_mut(row as usize), -share, own_step);
    }
}

/// Moves a graph's vector alone.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn infer(model: &WalkModel, graph: &mut [Line], rate: f32, rng: &mut Rng, scratch: &mut Scratch) {
    let Some(share) = scratch.begin(&model.vectors) else { return };
    let mut loss_sum = LossSum::unmeasured();
    for position in 0..scratch.sentence.len() {
        scratch.pose(model, scratch.sentence[position], share, graph, rng);
        model.predictor.score(&mut scratch.targets, &scratch.input, rate, &mut loss_sum);
        model.predictor.add_gradient(&scratch.targets, graph.len(), graph);
    }
}
