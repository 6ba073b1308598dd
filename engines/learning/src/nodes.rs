//! Labels the nodes of one graph from a few known ones, with a network of two layers.

use std::sync::Arc;

use fastrand::Rng;
use hassedb_graph::{Monitor, Unit, WeightedGraph};
use hassedb_spectral::{Kind, Laplacian, Step};

use crate::adam::Adam;
use crate::loss::{cross_entropy, probabilities};
use crate::network::{Operator, apply_laplacians};
use crate::tensor::Activation::Identity;
use crate::tensor::{Sparse, Tensor, multiply};
use crate::weights::{Pass, Weights};
use crate::{Convolution, Descent, Error, Matrix, Result};

/// The settings of [`label_nodes`].
#[derive(Clone, Copy, Debug)]
pub struct NodeTraining {
    /// The kind of both layers.
    pub convolution: Convolution,
    /// The number of hidden units.
    pub width: usize,
    /// The number of steps, each over the whole graph.
    pub epochs: usize,
    /// The weight in the loss of x'Lx for each edge, where x holds the class probabilities.
    pub mu: f32,
    /// How weights are changed.
    pub descent: Descent,
    /// Decides the first weights and the dropout.
    pub seed: u64,
}

impl Default for NodeTraining {
    fn default() -> Self {
        let descent = Descent { learning_rate: 0.01, weight_decay: 5e-4, dropout: 0.5 };
        Self { convolution: Convolution::Gcn, width: 64, epochs: 200, mu: 0.0, descent, seed: 0 }
    }
}

/// For each node, the probability of each class. `features` has a row of finite numbers for each node, used
/// as they are; zeros cost nothing. `known` has each node's class, counted from 0, where that is known.
pub fn label_nodes(
    graph: &WeightedGraph,
    features: &Matrix,
    known: &[Option<u32>],
    settings: &NodeTraining,
    monitor: &Monitor,
) -> Result<Matrix> {
    let network = NodeNetwork::new(graph, features, known, settings)?;
    let mut weights = Weights::default();
    let mut random = Rng::with_seed(settings.seed);
    weights.measure(random.u64(..), |pass| network.scores(pass))?;

    let mut adam = Adam::new(settings.descent, &weights);
    monitor.start("training", Unit::Graphs, settings.epochs as u64);
    for _ in 0..settings.epochs {
        monitor.check()?;
        adam.step(&mut weights, &mut random, |pass| network.loss(pass))?;
        monitor.advance(1);
    }
    adam.check(network.loss(&mut weights.inference())?.scalar())?;
    Ok(probabilities(&network.scores(&mut weights.inference())?).view().to_matrix())
}

pub(crate) struct NodeNetwork {
    features: Sparse,
    operator: Operator,
    /// Picks the rows of the known nodes.
    known: Arc<Sparse>,
    classes: Vec<u32>,
    widths: [usize; 2],
    /// With the factor of x'Lx.
    smoothing: Option<(Arc<Laplacian>, f64)>,
}

impl NodeNetwork {
    pub fn new(
        graph: &WeightedGraph,
        features: &Matrix,
        known: &[Option<u32>],
        settings: &NodeTraining,
    ) -> Result<Self> {
        let nodes = graph.node_count();
        let classes = known.iter().flatten().copied().collect::<Vec<_>>();
        if features.rows() != nodes || known.len() != nodes || features.columns() == 0 {
            return Err(Error::Unsuitable("each node needs a row of features, and a class or none".into()));
        }
        if classes.iter().all(|&class| class == classes[0]) {
            return Err(Error::Unsuitable("the known nodes must be of at least two classes".into()));
        }
        let nonzero =
            features.iter().map(|row| (0..).zip(row.iter().copied()).filter(|entry| entry.1 != 0.0));
        let picked = (0..).zip(known).filter(|(_, class)| class.is_some()).map(|(node, _)| [(node, 1.0)]);
        let factor = f64::from(settings.mu) / (graph.arc_count() / 2).max(1) as f64;
        Ok(Self {
            features: Sparse::from_rows(features.columns(), nonzero),
            operator: Operator::new(settings.convolution, graph),
            known: Sparse::from_rows(nodes, picked).into(),
            widths: [settings.width, classes.iter().max().map_or(0, |&last| last as usize + 1)],
            classes,
            smoothing: (factor > 0.0).then(|| (Laplacian::new(graph, Kind::Combinatorial).into(), factor)),
        })
    }

    fn scores(&self, pass: &mut Pass<'_>) -> Result<Tensor> {
        let [width, classes] = self.widths;
        let inputs = self.features.columns();
        let dropout = pass.dropout();
        let features = Arc::new(self.features.map(|position, value| value * dropout.factor(position)));
        let bound = (6.0 / (inputs + width) as f32).sqrt();
        let hidden = self
            .operator
            .convolve(pass, |pass| Ok(multiply(&features, &pass.uniform(inputs, width, bound)?, Identity)))?;
        let hidden = pass.dropout().apply(&hidden.relu());
        self.operator.convolve(pass, |pass| pass.dense(&hidden, classes, Identity))
    }

    pub fn loss(&self, pass: &mut Pass<'_>) -> Result<Tensor> {
        let scores = self.scores(pass)?;
        let loss = cross_entropy(&multiply(&self.known, &scores, Identity), self.classes.iter().copied());
        let Some((laplacian, scale)) = self.smoothing.clone() else { return Ok(loss) };
        let signal = probabilities(&scores);
        let rough = apply_laplacians(vec![laplacian], Step { scale, shift: 0.0, carry: 0.0 }, &signal);
        Ok(loss.add(&signal.times(&rough).sum()))
    }
}
