//! Training with early stopping, and cross-validation.

use fastrand::Rng;
use hassedb_graph::{Monitor, Unit};
use rayon::prelude::*;

use super::{Classifier, ClassifierSpec, Dataset, Scores};
use crate::adam::Adam;
use crate::metrics::{Metrics, metrics};
use crate::tensor::Tensor;
use crate::weights::{Pass, Weights};
use crate::{Descent, Matrix, Result};

/// The moments of normalisation are measured on at most this many training graphs, of this total size.
const MEASURED_GRAPHS: usize = 256;
const MEASURED_SIZE: usize = 200_000;

/// How long and how a classifier is trained.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// The most passes over the training graphs.
    pub epochs: usize,
    /// Training stops after this many without a better validation loss, and halves its step after half.
    pub patience: usize,
    /// The graphs in one step, from 3.
    pub batch: usize,
    /// The share of the training graphs that is kept for validation. With none, every epoch is run.
    pub validation: f64,
    /// How weights are changed.
    pub descent: Descent,
    /// Decides the splits, the first weights, the order of graphs and the dropout.
    pub seed: u64,
}

/// The training of one model.
struct Trainer<'a> {
    dataset: &'a Dataset,
    schedule: &'a Schedule,
    monitor: &'a Monitor,
    form: ClassifierSpec,
    training: Vec<usize>,
    validation: Vec<usize>,
}

impl<'a> Trainer<'a> {
    fn new(
        dataset: &'a Dataset,
        graphs: Vec<usize>,
        schedule: &'a Schedule,
        random: &mut Rng,
        monitor: &'a Monitor,
    ) -> Self {
        let [mut training, validation] = dataset.targets.hold_out(graphs, schedule.validation, random);
        random.shuffle(&mut training);
        Self {
            dataset,
            schedule,
            monitor,
            form: ClassifierSpec::fit(dataset, &training),
            training,
            validation,
        }
    }

    fn outputs(&self, pass: &mut Pass<'_>, graphs: &[usize]) -> Result<Tensor> {
        self.monitor.check()?;
        self.form.outputs(pass, &self.dataset.pick(graphs), self.monitor)
    }

    fn loss(&self, outputs: &Tensor, graphs: &[usize]) -> Tensor {
        self.form.loss(outputs, graphs.iter().map(|&graph| self.dataset.targets.values[graph]))
    }

    fn measure(&self, weights: &mut Weights, seed: u64) -> Result<()> {
        let mut size = 0;
        let fits = |&(position, &graph): &(usize, &usize)| {
            size += self.dataset.graphs[graph].size();
            position < self.schedule.batch || (position < MEASURED_GRAPHS && size <= MEASURED_SIZE)
        };
        let count = self.training.iter().enumerate().take_while(fits).count();
        weights.measure(seed, |pass| self.outputs(pass, &self.training[..count]))
    }

    /// The outputs of a trained model for some graphs, of which there is at least one.
    fn infer(&self, weights: &Weights, graphs: &[usize]) -> Result<Tensor> {
        let mut outputs = Matrix::default();
        for batch in graphs.chunks(self.schedule.batch) {
            let of_batch = self.outputs(&mut weights.inference(), batch)?;
            outputs.append(&of_batch);
        }
        Ok(Tensor::constant(outputs))
    }

    fn score(&self, weights: &Weights, graphs: &[usize]) -> Result<Scores> {
        if graphs.is_empty() {
            return Ok(Scores::default());
        }
        Ok(self.dataset.targets.score(graphs, &self.form.predictions(&self.infer(weights, graphs)?)))
    }

    /// The mean loss. Batches are of even size, since one of a graph or two cannot be normalised.
    fn epoch(&self, weights: &mut Weights, adam: &mut Adam, random: &mut Rng) -> Result<f64> {
        let mut order = self.training.clone();
        let mut total = 0.0;
        random.shuffle(&mut order);
        let steps = order.len().div_ceil(self.schedule.batch);
        for step in 0..steps {
            let batch = &order[step * order.len() / steps..(step + 1) * order.len() / steps];
            total += f64::from(
                adam.step(weights, random, |pass| Ok(self.loss(&self.outputs(pass, batch)?, batch)))?,
            );
        }
        Ok(total / steps as f64)
    }

    /// The weights with the least validation loss, or else the last.
    fn train(&self, random: &mut Rng) -> Result<(Weights, Metrics)> {
        let Schedule { epochs, patience, descent, .. } = *self.schedule;
        let mut weights = Weights::default();
        self.measure(&mut weights, random.u64(..))?;
        let mut adam = Adam::new(descent, &weights);
        let mut best = weights.clone();
        let mut least = f32::INFINITY;
        let (mut best_epoch, mut epoch) = (0, 0);
        let mut best_loss = None;
        while epoch < epochs && (self.validation.is_empty() || epoch - best_epoch < patience) {
            let loss = self.epoch(&mut weights, &mut adam, random)?;
            epoch += 1;
            self.monitor.advance(self.training.len() as u64);
            if self.validation.is_empty() && epoch < epochs {
                continue;
            }
            self.measure(&mut weights, 0)?;
            // Without validation, one graph shows whether the last step diverged.
            let judged = if self.validation.is_empty() { &self.training[..1] } else { &self.validation };
            let judgement = self.loss(&self.infer(&weights, judged)?, judged).scalar();
            if !judgement.is_finite() {
                return Err(adam.divergence(judgement));
            } else if judgement < least {
                best = weights.clone();
                (least, best_epoch) = (judgement, epoch);
                best_loss = Some(loss);
            } else if epoch - best_epoch == patience / 2 {
                adam.descent.learning_rate /= 2.0;
            }
        }
        self.monitor.advance(((epochs - epoch) * self.training.len()) as u64);
        Ok((
            best,
            metrics([
                ("epochs", Some(epoch as f64)),
                ("best_epoch", Some(best_epoch as f64)),
                ("loss", best_loss),
            ]),
        ))
    }
}

impl Classifier {
    /// Trains a model on a whole dataset.
    pub fn train(dataset: &Dataset, schedule: &Schedule, monitor: &Monitor) -> Result<(Self, Metrics)> {
        let random = &mut Rng::with_seed(schedule.seed);
        let session = Trainer::new(dataset, (0..dataset.graphs.len()).collect(), schedule, random, monitor);
        monitor.start("training", Unit::Graphs, (schedule.epochs * session.training.len()) as u64);
        let (weights, mut measured) = session.train(random)?;
        measured.extend(session.score(&weights, &session.training)?.named("training_"));
        measured.extend(session.score(&weights, &session.validation)?.named("validation_"));
        Ok((Self { form: session.form, weights }, measured))
    }
}

/// For each stratified fold, the scores on it of a model that was fitted, validation included, to the others.
/// The folds follow from the targets, their groups and the seed alone, so that models can be compared on them.
pub fn cross_validate(
    dataset: &Dataset,
    folds: usize,
    schedule: &Schedule,
    monitor: &Monitor,
) -> Result<Vec<Scores>> {
    let mut random = Rng::with_seed(schedule.seed);
    let assigned = dataset.targets.assign_folds(folds, &mut random)?;
    let split = |fold: usize| {
        let part = |is_test| assigned.iter().filter(|it| (it.1 == fold) == is_test).map(|it| it.0).collect();
        let (test, mut random): (Vec<_>, _) = (part(true), random.fork());
        (Trainer::new(dataset, part(false), schedule, &mut random, monitor), test, random)
    };
    let splits: Vec<_> = (0..folds).map(split).collect();
    let graphs: usize = splits.iter().map(|(session, ..)| session.training.len()).sum();
    monitor.start("cross-validating", Unit::Graphs, (schedule.epochs * graphs) as u64);
    let run = |(session, test, mut random): (Trainer<'_>, Vec<usize>, Rng)| {
        session.score(&session.train(&mut random)?.0, &test)
    };
    splits.into_par_iter().map(run).collect()
}
