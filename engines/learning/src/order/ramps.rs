//! The monotone network in floats, for training, and its export in the integers that the index computes with.

use std::sync::Arc;

use hassedb_containment::learned::{
    Affine, COUNTS, Layer, Monotone, ONE, Parameters, Side, Subject, Vocabulary,
};
use hassedb_graph::{GraphView, LabelId, Labels, Monitor};

use super::sampler::arcs;
use super::{Corpus, OrderTraining};
use crate::network::admit_pass;
use crate::tensor::Activation::{Identity, Ramp};
use crate::tensor::{Sparse, Tensor, dense, join, multiply};
use crate::weights::{Pass, Weights};
use crate::{Matrix, Pool, Result};

const MAX_NODE_LABELS: usize = 255;
const MAX_EDGE_LABELS: usize = 4;
const MAX_WEIGHT: f32 = 16.0;

/// What the network reads of one graph.
pub(super) struct Input {
    /// For each node, its counts, its label, and a 1 for the bias.
    pub nodes: Sparse,
    /// By the row of the label, the edges at each node.
    arcs: Vec<Sparse>,
}

/// Its weights and biases alternate, from the input to the two readouts.
pub(super) struct RampNetwork {
    settings: OrderTraining,
    node_labels: Vocabulary,
    edge_labels: Vocabulary,
}

impl RampNetwork {
    pub fn new(corpus: &Corpus, settings: OrderTraining) -> Self {
        let of_nodes = corpus.block.views().flat_map(|graph| graph.node_labels()).copied();
        let of_edges = corpus.block.views().flat_map(|graph| graph.edges()).map(|edge| edge.label);
        Self {
            settings,
            node_labels: corpus.vocabulary(of_nodes, MAX_NODE_LABELS),
            edge_labels: corpus.vocabulary(of_edges, MAX_EDGE_LABELS),
        }
    }

    /// A wildcard is given no weights: fewer than the least, which the exported model gives it.
    pub fn input(
        &self,
        graph: GraphView<'_>,
        labels: &Labels,
        side: Side,
        monitor: &Monitor,
    ) -> Result<Input> {
        let row = |vocabulary: &Vocabulary, code: LabelId| {
            let is_wild = side == Side::Pattern && code == LabelId::NONE && vocabulary.rows() > 1;
            (!is_wild).then(|| vocabulary.row(labels.text(code).map(|text| &**text)))
        };
        let counts = Subject::new(graph, labels, side).counts(monitor)?;
        let bias = COUNTS + self.node_labels.rows();
        let nodes = counts.into_iter().zip(graph.node_labels()).map(|(counts, &label)| {
            let counts = (0..).zip(counts).filter(|entry| entry.1 > 0);
            let label = row(&self.node_labels, label).map(|row| ((COUNTS + row) as u32, 1.0));
            counts
                .map(|(column, count)| (column, 4.0 * f32::from(count) / f32::from(ONE)))
                .chain(label)
                .chain([(bias as u32, 1.0)])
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

    /// The logarithms of each graph's summed readouts, and the vector of each node.
    pub fn vectors(&self, pass: &mut Pass<'_>, graphs: &[Input]) -> Result<[Tensor; 2]> {
        let OrderTraining { width, depth, dimensions, .. } = self.settings;
        let mut input = Sparse::new(graphs[0].nodes.columns());
        graphs.iter().for_each(|graph| input.append(&graph.nodes));
        admit_pass(
            input.rows() * (width * (depth + 1) * (depth + 4 + self.edge_labels.rows()) + 2 * dimensions),
        )?;
        let union = |row: usize| Arc::new(Sparse::diagonal(graphs.iter().map(|graph| &graph.arcs[row])));
        let arcs: Vec<_> = (0..self.edge_labels.rows()).map(union).collect();

        let (weights, bias) = first_weights(pass, input.columns() - 1, width)?;
        let mut state = multiply(&input.into(), &weights.stack(&bias), Ramp);
        let mut states = state.clone();
        for _ in 0..depth {
            let mut inputs = state.clone();
            for arcs in &arcs {
                inputs = join(&inputs, &multiply(arcs, &state, Identity));
            }
            state = layer(pass, &inputs, width)?;
            states = join(&states, &state);
        }
        let lengths: Vec<_> = graphs.iter().map(|graph| graph.nodes.rows()).collect();
        let sums = Pool::Sum.apply(&layer(pass, &states, dimensions.div_ceil(4))?, &lengths);
        Ok([sums.logarithm(0.5), layer(pass, &states, dimensions)?])
    }

    /// Brings the weights back to where the order holds. The biases are free.
    pub fn project(weights: &mut Weights) {
        for matrix in weights.matrices.iter_mut().step_by(2) {
            matrix.values_mut().iter_mut().for_each(|weight| *weight = weight.clamp(0.0, MAX_WEIGHT));
        }
    }

    pub fn export(&self, weights: &Weights, selectivity: f32) -> Result<Monotone> {
        let one = f32::from(ONE);
        let width = self.settings.width;
        let affine = |pair: &[Matrix]| Affine {
            weights: pair[0].values().iter().map(|weight| (weight * one).round() as u16).collect(),
            bias: pair[1].values().iter().map(|bias| (bias * one * one).round() as i32).collect(),
        };
        let split = |pair: &[Matrix]| {
            let mut own = affine(pair);
            let across =
                own.weights.split_off(width * width).chunks(width * width).map(<[_]>::to_vec).collect();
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

/// Each unit starts as a threshold on a count or two, for some of the labels.
fn first_weights(pass: &mut Pass<'_>, inputs: usize, width: usize) -> Result<(Tensor, Tensor)> {
    let weights = pass.weight(inputs, width, |random, position| {
        let density = if position < COUNTS * width { 0.05 } else { 0.3 };
        if random.f32() < density { 0.5 + random.f32() } else { 0.0 }
    })?;
    Ok((weights, pass.weight(1, width, |random, _| -0.5 * random.f32())?))
}

/// Each unit starts as a threshold on about three inputs. With more, all units would rise and fall together.
fn layer(pass: &mut Pass<'_>, x: &Tensor, width: usize) -> Result<Tensor> {
    let inputs = x.columns();
    let density = 3.0 / inputs as f32;
    let weights =
        pass.weight(inputs, width, |random, _| if random.f32() < density { random.f32() } else { 0.0 })?;
    Ok(dense(x, &weights, &pass.weight(1, width, |random, _| -random.f32())?, Ramp))
}
