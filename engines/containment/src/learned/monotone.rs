//! Inference of the learned monotone embedding.
//!
//! h0(v) = f(E[label] + C counts(v) + bias) and h'(v) = f(A h(v) + sum of B[edge label] h(u) + bias), where no
//! weight is negative and f clamps to 0..=1. Two readouts of all of a node's states follow: one is summed
//! over the graph, and the other is the node's vector. A wildcard takes the least weights of all that it may match.

use hassedb_graph::{Interrupted, Monitor, Pulse, model};
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::profile::raise;
use super::{COUNTS, Known, Shape, Subject, Vocabulary, magnitude};
use crate::Error;

/// The integer that stands for 1 in a weight or a state. In a bias, it is the square of this.
pub const ONE: u16 = 256;

/// Weights, a row for each input, and a bias for each output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Affine {
    /// They cannot be negative, so no values make a model unsafe.
    pub weights: Vec<u16>,
    /// As many as there are outputs.
    pub bias: Vec<i32>,
}

/// One round of message passing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layer {
    /// For a node's own state.
    pub own: Affine,
    /// For a neighbour's, by the row of the edge's label.
    pub across: Vec<Vec<u16>>,
}

/// All that training decides.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameters {
    /// The labels of nodes.
    pub node_labels: Vocabulary,
    /// The labels of edges.
    pub edge_labels: Vocabulary,
    /// Its inputs are [`Subject::counts`], at 4 each, and then one for each node label.
    pub input: Affine,
    /// The rounds.
    pub layers: Vec<Layer>,
    /// The readout that is summed, and that of a node's vector. Their inputs are a node's states in order.
    pub readouts: [Affine; 2],
    /// The share of the counting embedding's candidates that it removed in validation.
    pub selectivity: f32,
}

/// A model, ready to embed.
#[derive(Clone, Debug)]
pub struct Monotone {
    parameters: Parameters,
    /// The weights of a wildcard node, and in each layer of a wildcard edge.
    any_node: Vec<u16>,
    any_edge: Vec<Vec<u16>>,
}

/// The least of some rows in each column.
fn least<'a>(rows: impl Iterator<Item = &'a [u16]>, length: usize) -> Vec<u16> {
    let mut least = vec![u16::MAX; length];
    rows.for_each(|row| least.iter_mut().zip(row).for_each(|(least, &weight)| *least = weight.min(*least)));
    least
}

impl Parameters {
    fn is_well_formed(&self) -> bool {
        let width = self.input.bias.len();
        let takes = |affine: &Affine, inputs: usize| {
            !affine.bias.is_empty() && affine.weights.len() == inputs * affine.bias.len()
        };
        let is_square = |layer: &Layer| {
            takes(&layer.own, width)
                && layer.own.bias.len() == width
                && layer.across.len() == self.edge_labels.rows()
                && layer.across.iter().all(|weights| weights.len() == width * width)
        };
        takes(&self.input, COUNTS + self.node_labels.rows())
            && self.layers.iter().all(is_square)
            && self.readouts.iter().all(|readout| takes(readout, width * (self.layers.len() + 1)))
    }
}

impl Monotone {
    /// Fails if the shapes of the parameters disagree.
    pub fn new(parameters: Parameters) -> Result<Self, Error> {
        if !parameters.is_well_formed() {
            return Err(Error::Damaged("the shapes of the model's weights disagree"));
        }
        let width = parameters.input.bias.len();
        let any_edge = |layer: &Layer| least(layer.across.iter().map(Vec::as_slice), width * width);
        Ok(Self {
            any_node: least(parameters.input.weights.chunks_exact(width).skip(COUNTS), width),
            any_edge: parameters.layers.iter().map(any_edge).collect(),
            parameters,
        })
    }

    /// The bytes to store.
    pub fn encode(&self) -> Vec<u8> {
        model::encode(&self.parameters)
    }

    /// Reads what [`Self::encode`] wrote.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Self::new(model::decode(bytes).map_err(Error::Damaged)?)
    }

    /// What it was made from.
    pub fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// The lengths of its vectors.
    pub fn shape(&self) -> Shape {
        let [summed, node] = self.parameters.readouts.each_ref().map(|readout| readout.bias.len());
        Shape { summed, node }
    }

    /// The number of weights.
    pub(super) fn size(&self) -> usize {
        let Parameters { input, layers, readouts, edge_labels, .. } = &self.parameters;
        let in_layers: usize =
            layers.iter().map(|layer| layer.own.weights.len() * (1 + edge_labels.rows())).sum();
        input.weights.len() + in_layers + readouts.iter().map(|readout| readout.weights.len()).sum::<usize>()
    }

    fn width(&self) -> usize {
        self.parameters.input.bias.len()
    }

    /// The profile of a whole graph. The [`Shape`] allows a pattern's in that of any host that contains it.
    pub fn profile(&self, subject: &Subject<'_>, monitor: &Monitor) -> Result<Vec<u8>, Interrupted> {
        let (summed, nodes) = self.readouts(subject, monitor)?;
        Ok(self.shape().profile(summed, nodes, subject.side))
    }

    /// A whole graph as one vector that keeps the order: the sums, and the highest of its nodes in each coordinate.
    pub fn embed(&self, subject: &Subject<'_>, monitor: &Monitor) -> Result<Vec<u8>, Interrupted> {
        let (summed, nodes) = self.readouts(subject, monitor)?;
        let mut highest = vec![0; self.shape().node];
        nodes.chunks_exact(highest.len()).for_each(|node| raise(&mut highest, node));
        Ok([summed, highest].concat())
    }

    /// The summed vector, and the vectors of the nodes one after another.
    fn readouts(&self, subject: &Subject<'_>, monitor: &Monitor) -> Result<(Vec<u8>, Vec<u8>), Interrupted> {
        let shape = self.shape();
        let mut sums = vec![0_u32; shape.summed];
        let mut nodes = Vec::with_capacity(subject.nodes.len() * shape.node);
        self.embed_nodes(subject, monitor, |readout| {
            sums.iter_mut().zip(readout).for_each(|(sum, &value)| *sum = sum.saturating_add(value.into()));
            nodes.extend(readout[shape.summed..].iter().map(|&value| value.min(255) as u8));
        })?;
        Ok((sums.into_iter().map(|sum| magnitude(sum / 16)).collect(), nodes))
    }

    /// Shows the readout of each node in turn. A pattern node's is nowhere above its image's.
    pub fn embed_nodes(
        &self,
        subject: &Subject<'_>,
        monitor: &Monitor,
        mut visit: impl FnMut(&[u16]),
    ) -> Result<(), Interrupted> {
        let mut states = vec![self.first_states(subject, monitor)?];
        let mut pulse = Pulse::new(monitor);
        let rows: Vec<_> = subject.edges.iter().map(|edge| self.edge_row(edge.1)).collect();
        for round in 0..self.parameters.layers.len() {
            states.push(self.next_states(round, &states[round], subject, &rows, &mut pulse)?);
        }

        let width = self.width();
        let (mut joined, mut readout, mut sums) = (Vec::new(), Vec::new(), Vec::new());
        for node in 0..subject.nodes.len() {
            pulse.step(256)?;
            joined.clear();
            states.iter().for_each(|states| joined.extend_from_slice(&states[node * width..][..width]));
            readout.clear();
            for Affine { weights, bias } in &self.parameters.readouts {
                sums.clear();
                sums.resize(bias.len(), 0);
                accumulate(&mut sums, &joined, weights);
                activate(&sums, bias, &mut readout);
            }
            visit(&readout);
        }
        Ok(())
    }

    fn first_states(&self, subject: &Subject<'_>, monitor: &Monitor) -> Result<Vec<u16>, Interrupted> {
        let Parameters { input, node_labels, .. } = &self.parameters;
        let width = self.width();
        let row = |label: Option<&str>| &input.weights[(COUNTS + node_labels.row(label)) * width..][..width];
        let mut states = Vec::with_capacity(subject.nodes.len() * width);
        let mut sums = vec![0; width];
        for (label, counts) in subject.nodes.iter().zip(subject.counts(monitor)?) {
            sums.fill(0);
            accumulate(&mut sums, &counts.map(|count| 4 * u16::from(count)), &input.weights);
            match *label {
                Known::Is(label) => accumulate(&mut sums, &[ONE], row(label)),
                Known::OneOf(labels) => {
                    accumulate(&mut sums, &[ONE], &least(labels.iter().map(|label| row(Some(label))), width))
                }
                Known::Nothing => accumulate(&mut sums, &[ONE], &self.any_node),
            }
            activate(&sums, &input.bias, &mut states);
        }
        Ok(states)
    }

    /// The row of an edge's label; for a wildcard, one past the last.
    fn edge_row(&self, label: Known<'_>) -> usize {
        let labels = &self.parameters.edge_labels;
        if let Known::Is(label) = label { labels.row(label) } else { labels.rows() }
    }

    fn next_states(
        &self,
        round: usize,
        states: &[u16],
        subject: &Subject<'_>,
        rows: &[usize],
        pulse: &mut Pulse<'_>,
    ) -> Result<Vec<u16>, Interrupted> {
        let Layer { own, across } = &self.parameters.layers[round];
        let width = self.width();
        let mut project = |weights: &[u16]| {
            let mut projected = vec![0; states.len()];
            for (sums, state) in projected.chunks_exact_mut(width).zip(states.chunks_exact(width)) {
                pulse.step(64)?;
                accumulate(sums, state, weights);
            }
            Ok::<_, Interrupted>(projected)
        };
        let mut sums = project(&own.weights)?;
        for (row, weights) in across.iter().chain([&self.any_edge[round]]).enumerate() {
            if rows.contains(&row) {
                let edges = subject.edges.iter().zip(rows).filter(|edge| *edge.1 == row);
                exchange(&mut sums, &project(weights)?, width, edges.map(|(edge, _)| edge.0));
            }
        }
        let mut next = Vec::with_capacity(states.len());
        sums.chunks_exact(width).for_each(|sums| activate(sums, &own.bias, &mut next));
        Ok(next)
    }
}

/// Adds to each end of each edge the row of `messages` of the other end.
#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
pub(super) fn exchange(
    sums: &mut [u32],
    messages: &[u32],
    width: usize,
    edges: impl Iterator<Item = [u32; 2]>,
) {
    for [a, b] in edges {
        for (to, from) in [(a as usize, b as usize), (b as usize, a as usize)] {
            for (sum, message) in
                sums[to * width..][..width].iter_mut().zip(&messages[from * width..][..width])
            {
                // Saturate, never wrap: a wrapped sum would prune a true answer.
                *sum = sum.saturating_add(*message);
            }
        }
    }
}

/// Adds to `sums` each input times its row of weights.
#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn accumulate(sums: &mut [u32], inputs: &[u16], weights: &[u16]) {
    let width = sums.len();
    let (wide, rest) = sums.as_chunks_mut::<32>();
    let (narrow, single) = rest.as_chunks_mut::<8>();
    let mut first = 0;
    accumulate_columns(wide, &mut first, width, inputs, weights);
    accumulate_columns(narrow, &mut first, width, inputs, weights);
    accumulate_columns(single.as_chunks_mut::<1>().0, &mut first, width, inputs, weights);
}

/// The same for runs of columns from the `first` on. A run's sums stay in registers.
#[inline(always)]
fn accumulate_columns<const N: usize>(
    runs: &mut [[u32; N]],
    first: &mut usize,
    width: usize,
    inputs: &[u16],
    weights: &[u16],
) {
    for run in runs {
        let mut sums = *run;
        for (row, &input) in inputs.iter().enumerate() {
            let row = &weights[row * width + *first..][..N];
            for column in 0..N {
                sums[column] = sums[column].saturating_add(u32::from(input) * u32::from(row[column]));
            }
        }
        *run = sums;
        *first += N;
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw", "x86_64+avx2"))]
fn activate(sums: &[u32], bias: &[i32], states: &mut Vec<u16>) {
    let state =
        |(&sum, &bias): (&u32, &i32)| (sum.saturating_add_signed(bias) / u32::from(ONE)).min(ONE.into());
    states.extend(sums.iter().zip(bias).map(|pair| state(pair) as u16));
}
