//! Graphs made ready for a model, and the encoding of their features that is fitted to some of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hassedb_cliques::{Budget, Lift};
use hassedb_containment::learned::Vocabulary;
use hassedb_graph::{Graph, Monitor, Unit};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Targets;
use crate::network::Structure;
use crate::tensor::Sparse;
use crate::{Error, Matrix, Network, Result};

/// The most labels that a model tells apart.
pub(crate) const MAX_LABELS: usize = 1024;

/// A model before training: what it reads, and its shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    /// Absent for a linear model, which reads the graph's properties alone.
    pub network: Option<Network>,
    /// The labels that it reads.
    pub labels: LabelUse,
    /// The properties whose numbers are [`Example::node_values`].
    pub node_properties: Vec<String>,
    /// The properties whose numbers are [`Example::graph_values`].
    pub graph_properties: Vec<String>,
}

/// Which labels a network reads. The order of the variants is part of the format of a stored model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LabelUse {
    /// None.
    Nothing,
    /// Those of nodes.
    Nodes,
    /// Those of nodes, and these of edges.
    NodesAndEdges(Vocabulary),
}

impl LabelUse {
    /// Those of nodes, and those that the edges of some graphs have.
    pub fn all_of(examples: &[Example]) -> Self {
        let graphs = examples.iter().map(|example| &example.graph);
        let labels = graphs.flat_map(|graph| graph.view().edges().filter_map(|edge| graph.edge_label(edge)));
        let vocabulary = Vocabulary::commonest(labels, MAX_LABELS);
        if vocabulary == Vocabulary::default() { Self::Nodes } else { Self::NodesAndEdges(vocabulary) }
    }

    fn of_edges(&self) -> Option<&Vocabulary> {
        if let Self::NodesAndEdges(vocabulary) = self { Some(vocabulary) } else { None }
    }
}

/// One graph, as a model reads it. Its numbers are finite.
#[derive(Clone, Debug)]
pub struct Example {
    /// What errors call it.
    pub name: String,
    /// The structure and the labels.
    pub graph: Graph,
    /// A row for each node, which may be empty.
    pub node_values: Matrix,
    /// Numbers of the whole graph.
    pub graph_values: Vec<f32>,
    /// Its cliques, if they are at hand.
    pub lift: Option<Arc<Lift>>,
}

impl From<Graph> for Example {
    fn from(graph: Graph) -> Self {
        Self {
            name: "the graph".into(),
            node_values: Matrix::zeros(graph.node_count(), 0),
            graph_values: Vec::new(),
            lift: None,
            graph,
        }
    }
}

pub(super) struct Prepared {
    pub example: Example,
    /// Absent for a linear model.
    pub structure: Option<Structure>,
}

impl Prepared {
    pub fn new(mut example: Example, design: &Design, budget: Budget, monitor: &Monitor) -> Result<Self> {
        let (lift, edge_labels) = (example.lift.take(), design.labels.of_edges());
        let structure = design
            .network
            .map(|network| network.structure(&example.graph, edge_labels, lift, budget, monitor));
        Ok(Self { structure: structure.transpose().map_err(|error| error.inside(&example.name))?, example })
    }

    /// The rows that a pass has for it.
    pub fn size(&self) -> usize {
        self.structure.as_ref().map_or(1, |structure| structure.degrees.len() + structure.cells())
    }
}

/// Graphs with their targets, ready for training.
pub struct Dataset {
    pub(super) design: Design,
    pub(super) graphs: Vec<Prepared>,
    pub(super) targets: Targets,
}

impl Dataset {
    /// Prepares an example for each target. The budget is for the clique graphs of all of them together.
    pub fn new(
        design: Design,
        examples: Vec<Example>,
        targets: Targets,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Self> {
        if examples.len() != targets.values.len() || design.network.is_some_and(|network| !network.is_valid())
        {
            return Err(Error::Unsuitable(
                "a dataset needs a valid network, and a target for each graph".into(),
            ));
        }
        monitor.start("preparing graphs", Unit::Graphs, examples.len() as u64);
        let cells = AtomicU64::new(0);
        let prepare = |example| {
            monitor.check()?;
            let prepared = Prepared::new(example, &design, budget, monitor)?;
            let own = prepared.structure.as_ref().map_or(0, Structure::lifted_cells) as u64;
            let so_far = (cells.fetch_add(own, Relaxed) + own) as f64;
            budget.admit(so_far, || "cliques and listed edges in the graphs so far".into())?;
            monitor.advance(1);
            Ok(prepared)
        };
        // In two steps, so that the error is that of the first graph that fails, whatever the threads do.
        let graphs: Vec<_> = examples.into_par_iter().map(prepare).collect();
        let graphs = graphs.into_iter().collect::<Result<_>>()?;
        Ok(Self { design, graphs, targets })
    }

    pub(super) fn pick(&self, graphs: &[usize]) -> Vec<&Prepared> {
        graphs.iter().map(|&graph| &self.graphs[graph]).collect()
    }
}

/// The mean and the standard deviation of each of some columns.
///
/// A column of zeros and ones is only centred. To scale it would give a fingerprint's rarest bits the most weight.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Standardizer(pub Vec<(f64, f64)>);

impl Standardizer {
    pub fn fit<R: IntoIterator<Item = f64>>(rows: impl Iterator<Item = R>) -> Self {
        let mut count = 0.0;
        let mut columns = Vec::<(f64, f64, bool)>::new();
        for row in rows {
            count += 1.0;
            for (column, value) in row.into_iter().enumerate() {
                columns.resize(columns.len().max(column + 1), (0.0, 0.0, true));
                let (mean, squares, is_binary) = &mut columns[column];
                let step = value - *mean;
                *mean += step / count;
                *squares += step * (value - *mean);
                *is_binary &= value == 0.0 || value == 1.0;
            }
        }
        let moments = |(mean, squares, is_binary): (f64, f64, bool)| {
            (mean, if squares > 0.0 && !is_binary { (squares / count).sqrt() } else { 1.0 })
        };
        Self(columns.into_iter().map(moments).collect())
    }

    fn apply(&self, row: &[f32], what: &str, example: &Example) -> Result<impl Iterator<Item = f32>> {
        if row.len() != self.0.len() {
            let found = row.len();
            let wanted = self.0.len();
            let problem = format!("the model reads {wanted} numbers of {what}, but there are {found}");
            return Err(Error::Unsuitable(problem).inside(&example.name));
        }
        Ok(row
            .iter()
            .zip(&self.0)
            .map(|(&value, (mean, deviation))| ((f64::from(value) - mean) / deviation) as f32))
    }
}

fn widened(row: &[f32]) -> impl Iterator<Item = f64> {
    row.iter().map(|&value| f64::from(value))
}

pub(crate) fn node_labels(graph: &Graph) -> impl Iterator<Item = Option<&str>> {
    graph.view().nodes().map(|node| graph.node_label(node))
}

/// Turns features into a network's input. It is fitted to training graphs alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Encoder {
    labels: Vocabulary,
    nodes: Standardizer,
    graphs: Standardizer,
}

impl Encoder {
    pub fn fit(design: &Design, graphs: &[&Prepared]) -> Self {
        let examples = || graphs.iter().map(|graph| &graph.example);
        let labelled = examples().filter(|_| design.labels != LabelUse::Nothing);
        Self {
            labels: Vocabulary::commonest(
                labelled.flat_map(|example| node_labels(&example.graph)).flatten(),
                MAX_LABELS,
            ),
            nodes: Standardizer::fit(examples().flat_map(|example| example.node_values.iter()).map(widened)),
            graphs: Standardizer::fit(examples().map(|example| widened(&example.graph_values))),
        }
    }

    /// A row for each node: the logarithm of its degree, its numbers, and its label as one of many.
    pub fn nodes(&self, graphs: &[&Prepared]) -> Result<Sparse> {
        let first_label = 1 + self.nodes.0.len();
        let mut input = Sparse::new(first_label + self.labels.rows());
        for Prepared { example, structure } in graphs.iter().copied() {
            let degrees = structure.iter().flat_map(|structure| &structure.degrees);
            for ((label, values), &degree) in
                node_labels(&example.graph).zip(example.node_values.iter()).zip(degrees)
            {
                let numbers = [(degree as f32).ln_1p()].into_iter().chain(self.nodes.apply(
                    values,
                    "each node",
                    example,
                )?);
                input.push((0..).zip(numbers).chain([((first_label + self.labels.row(label)) as u32, 1.0)]));
            }
        }
        Ok(input)
    }

    /// A row for each graph.
    pub fn graphs(&self, graphs: &[&Prepared]) -> Result<Matrix> {
        let mut values = Vec::new();
        for graph in graphs {
            values.extend(self.graphs.apply(&graph.example.graph_values, "the graph", &graph.example)?);
        }
        Ok(Matrix::new(graphs.len(), self.graphs.0.len(), values))
    }
}
