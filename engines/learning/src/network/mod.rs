//! Networks that turn a graph into a vector.

mod convolution;
mod diagrams;
mod edge_labels;
mod topological;

use std::sync::Arc;

use hassedb_cliques::{Budget, Lift};
use hassedb_containment::learned::Vocabulary;
use hassedb_graph::{Graph, Monitor, SimpleGraph, WeightedGraph};
use serde::{Deserialize, Serialize};

pub use self::convolution::Convolution;
pub(crate) use self::convolution::{Operator, apply_laplacians};
pub(crate) use self::edge_labels::EdgeLabels;
use self::topological::LiftedGraph;
pub use self::topological::Topology;
use crate::tensor::Activation::Identity;
use crate::tensor::{Sparse, Tensor, column_maxima, multiply};
use crate::weights::Pass;
use crate::{Error, Result};

/// The most units in a layer.
pub const MAX_WIDTH: usize = 1024;
/// The most layers.
pub const MAX_DEPTH: usize = 32;
/// The largest cliques of the topological layer.
pub const MAX_CLIQUE_SIZE: usize = 8;
/// The most filtrations of the topological layer.
pub const MAX_FILTRATIONS: usize = 64;
/// About the most bytes that one pass may hold.
const MAX_PASS_BYTES: usize = 8 << 30;

/// How the vectors of a graph's nodes become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pool {
    /// Their mean.
    Mean,
    /// Their sum.
    Sum,
    /// The largest in each coordinate.
    Max,
}

impl Pool {
    /// Pools each run of rows.
    pub(crate) fn apply(self, x: &Tensor, lengths: &[usize]) -> Tensor {
        let weight = match self {
            Self::Mean => f32::recip,
            Self::Sum => |_| 1.0,
            Self::Max => return column_maxima(x, lengths),
        };
        multiply(&Sparse::pooling(lengths.iter().copied(), weight).into(), x, Identity)
    }
}

/// The shape of a network. Every layer is normalised, and added to its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Network {
    /// The kind of its layers.
    pub convolution: Convolution,
    /// The number of units in each.
    pub width: usize,
    /// The number of convolutions.
    pub depth: usize,
    /// A topological layer among them.
    pub topology: Option<Topology>,
    /// How the last layer becomes the graph's vector.
    pub pool: Pool,
}

/// What a [`Network`] needs of one graph's structure.
pub(crate) struct Structure {
    pub degrees: Vec<u32>,
    operator: Operator,
    lifts: Vec<LiftedGraph>,
}

impl Structure {
    /// The vertices and edges that the topological layer has a row for.
    pub fn cells(&self) -> usize {
        self.lifts.iter().flat_map(LiftedGraph::counts).sum()
    }

    /// Those of them that are not the graph's own.
    pub fn lifted_cells(&self) -> usize {
        self.lifts.iter().skip(1).flat_map(LiftedGraph::counts).sum()
    }
}

/// Fails if a pass that keeps so many numbers for its gradient would take too much memory.
pub(crate) fn admit_pass(numbers: usize) -> Result<()> {
    let bytes = numbers.saturating_mul(size_of::<f32>());
    if bytes <= MAX_PASS_BYTES {
        return Ok(());
    }
    let needed = bytes.div_ceil(1 << 30);
    let limit = MAX_PASS_BYTES >> 30;
    Err(Error::TooLarge(format!(
        "one batch would take about {needed} GiB, and the limit is {limit}; lower `batch:`, or use a smaller network"
    )))
}

impl Network {
    /// Whether every setting is within its limits.
    pub(crate) fn is_valid(&self) -> bool {
        let fits = |topology: Topology| {
            topology.position <= self.depth
                && (1..=MAX_FILTRATIONS).contains(&topology.filtrations)
                && (2..=MAX_CLIQUE_SIZE).contains(&topology.max_size)
        };
        (1..=MAX_WIDTH).contains(&self.width) && self.depth <= MAX_DEPTH && self.topology.is_none_or(fits)
    }

    /// Prepares the simple undirected graph under a graph, and the labels of its edges if there is a vocabulary.
    pub(crate) fn structure(
        &self,
        graph: &Graph,
        edge_labels: Option<&Vocabulary>,
        lift: Option<Arc<Lift>>,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Structure> {
        let view = graph.view();
        let simple = WeightedGraph::new(view, None);
        let lifts = match &self.topology {
            Some(topology) => LiftedGraph::all(SimpleGraph::new(view), lift, topology, budget, monitor)?,
            None => Vec::new(),
        };
        let degrees: Vec<_> = view.nodes().map(|node| simple.neighbors(node.0).len() as u32).collect();
        let mut operator = Operator::new(self.convolution, &simple);
        operator.edge_labels =
            edge_labels.map(|known| EdgeLabels::new(graph, &degrees, known, self.convolution));
        Ok(Structure { degrees, operator, lifts })
    }

    /// The embedding of each node of some graphs, from its row of `input`.
    pub(crate) fn embed_nodes(
        &self,
        pass: &mut Pass<'_>,
        graphs: &[&Structure],
        input: Sparse,
        monitor: &Monitor,
    ) -> Result<Tensor> {
        let cells: usize = graphs.iter().map(|graph| graph.cells()).sum();
        let for_each_cell = self.topology.map_or(0, |topology| 160 + 20 * topology.filtrations);
        let for_each_unit =
            if graphs.iter().any(|graph| graph.operator.edge_labels.is_some()) { 8 } else { 5 };
        admit_pass(input.rows() * self.width * for_each_unit * (self.depth + 1) + cells * for_each_cell)?;

        let operators: Vec<_> = graphs.iter().map(|graph| &graph.operator).collect();
        let operator = Operator::union(self.convolution, &operators);
        let table = pass.uniform(input.columns(), self.width, 1.0)?;
        let mut x = multiply(&input.into(), &table, Identity);
        for position in 0..=self.depth {
            monitor.check()?;
            if let Some(topology) = self.topology.filter(|topology| topology.position == position) {
                let lifts: Vec<_> = graphs.iter().map(|graph| &graph.lifts[..]).collect();
                let change = topological::layer(pass, &x, &lifts, topology.filtrations, monitor)?;
                x = pass.residual(&x, &change)?;
            }
            if position < self.depth {
                let change = operator.layer(pass, &x)?;
                x = pass.residual(&x, &change)?;
            }
        }
        Ok(x)
    }
}
