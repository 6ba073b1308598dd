//! Models that predict a class or a number for a whole graph.

mod dataset;
mod folds;
mod targets;
mod training;

use hassedb_cliques::Budget;
use hassedb_graph::{Monitor, Property, model};
use serde::{Deserialize, Serialize};

pub use self::dataset::{Dataset, Design, Example, LabelUse};
use self::dataset::{Encoder, Prepared, Standardizer};
pub(crate) use self::dataset::{MAX_LABELS, node_labels};
use self::targets::Class;
pub use self::targets::{Scores, Targets};
pub use self::training::{Schedule, cross_validate};
use crate::loss::{cross_entropy, probabilities, squared_error};
use crate::tensor::Activation::Identity;
use crate::tensor::{Tensor, dense, join};
use crate::weights::{Pass, Weights};
use crate::{Error, Matrix, Result};

/// A trained model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Classifier {
    form: ClassifierSpec,
    weights: Weights,
}

/// All of a model but its weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct ClassifierSpec {
    design: Design,
    encoder: Encoder,
    /// None if it predicts a number.
    classes: Vec<Class>,
    /// The mean and deviation of the number: the network predicts it standardised.
    scale: (f64, f64),
}

impl ClassifierSpec {
    fn fit(dataset: &Dataset, graphs: &[usize]) -> Self {
        let Standardizer(scale) =
            Standardizer::fit(graphs.iter().map(|&graph| [dataset.targets.values[graph]]));
        Self {
            design: dataset.design.clone(),
            encoder: Encoder::fit(&dataset.design, &dataset.pick(graphs)),
            classes: dataset.targets.classes.clone(),
            scale: scale[0],
        }
    }

    /// A row for each graph: its pooled nodes, and then its own numbers.
    fn vectors(&self, pass: &mut Pass<'_>, graphs: &[&Prepared], monitor: &Monitor) -> Result<Tensor> {
        let own = Tensor::constant(self.encoder.graphs(graphs)?);
        let Some(network) = &self.design.network else { return Ok(own) };
        let structures: Vec<_> = graphs.iter().flat_map(|graph| &graph.structure).collect();
        let nodes = network.embed_nodes(pass, &structures, self.encoder.nodes(graphs)?, monitor)?;
        let lengths: Vec<_> = structures.iter().map(|structure| structure.degrees.len()).collect();
        Ok(join(&network.pool.apply(&nodes, &lengths), &own))
    }

    /// A row for each graph: a score for each class, or the standardised number.
    fn outputs(&self, pass: &mut Pass<'_>, graphs: &[&Prepared], monitor: &Monitor) -> Result<Tensor> {
        let vectors = self.vectors(pass, graphs, monitor)?;
        let outputs = self.classes.len().max(1);
        let Some(network) = &self.design.network else {
            let weights = pass.uniform(vectors.columns(), outputs, 0.0)?;
            let bias = pass.uniform(1, outputs, 0.0)?;
            return Ok(dense(&vectors, &weights, &bias, Identity));
        };
        // Pooled vectors differ little from graph to graph, and normalising brings that difference out.
        let hidden = pass.dense(&vectors, network.width, Identity)?;
        let hidden =
            pass.residual(&Tensor::constant(Matrix::zeros(hidden.rows(), hidden.columns())), &hidden)?;
        pass.dense(&hidden, outputs, Identity)
    }

    fn loss(&self, outputs: &Tensor, targets: impl Iterator<Item = f64>) -> Tensor {
        let (mean, deviation) = self.scale;
        if self.classes.is_empty() {
            squared_error(outputs, targets.map(|number| ((number - mean) / deviation) as f32))
        } else {
            cross_entropy(outputs, targets.map(|class| class as u32))
        }
    }

    /// A row for each graph: the probability of each class, or the number.
    fn predictions(&self, outputs: &Tensor) -> Tensor {
        if self.classes.is_empty() {
            outputs.affine(self.scale.1 as f32, self.scale.0 as f32)
        } else {
            probabilities(outputs)
        }
    }
}

impl Classifier {
    /// What it reads.
    pub fn design(&self) -> &Design {
        &self.form.design
    }

    /// Every class with its probability, the likeliest first; or the number alone.
    pub fn predict(
        &self,
        example: Example,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Vec<(Property, Option<f64>)>> {
        let graph = Prepared::new(example, self.design(), budget, monitor)?;
        let row =
            self.form.predictions(&self.form.outputs(&mut self.weights.inference(), &[&graph], monitor)?);
        if self.form.classes.is_empty() {
            return Ok(vec![(Property::Float(row.values()[0].into()), None)]);
        }
        let mut ranking: Vec<_> = self.form.classes.iter().zip(row.values()).collect();
        ranking.sort_by(|a, b| b.1.total_cmp(a.1));
        Ok(ranking.into_iter().map(|(class, &chance)| (class.to_property(), Some(chance.into()))).collect())
    }

    /// The vector from which it predicts.
    pub fn embed(&self, example: Example, budget: Budget, monitor: &Monitor) -> Result<Vec<f32>> {
        let graph = Prepared::new(example, self.design(), budget, monitor)?;
        Ok(self.form.vectors(&mut self.weights.inference(), &[&graph], monitor)?.values().to_vec())
    }

    /// The bytes to store.
    pub fn encode(&self) -> Vec<u8> {
        model::encode(self)
    }

    /// Reads what [`Self::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let model: Self = model::decode(bytes).map_err(Error::Damaged)?;
        match model.design().network {
            Some(network) if !network.is_valid() => Err(Error::Damaged("a setting is out of range")),
            _ => Ok(model),
        }
    }
}
