//! Message passing: GCN, GIN, GAT and ChebNet.

use std::sync::Arc;

use hassedb_graph::WeightedGraph;
use hassedb_spectral::{Kind, Laplacian, Step};
use serde::{Deserialize, Serialize};

use super::EdgeLabels;
use crate::Result;
use crate::tensor::Activation::{Identity, Relu};
use crate::tensor::{Matrix, Sparse, Tensor, attend, multiply, symmetric_map};
use crate::weights::Pass;

/// The most heads of attention. A width that they do not divide gets fewer.
const HEADS: usize = 4;
/// The highest degree of ChebNet's polynomials.
const DEGREE: usize = 2;

/// A kind of message passing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Convolution {
    /// Averages over a node and its neighbours, normalised by both degrees (Kipf and Welling, 2017).
    Gcn,
    /// Sums them, and applies two dense layers (Xu et al., 2019).
    Gin,
    /// Averages them by learned attention (Veličković et al., 2018).
    Gat,
    /// Filters by a Chebyshev polynomial of the normalised Laplacian (Defferrard et al., 2016).
    Cheb,
}

/// What a convolution needs of some graphs, whose nodes are numbered on from one to the next.
#[derive(Clone)]
pub(crate) struct Operator {
    convolution: Convolution,
    /// Each node's row holds itself and its neighbours. ChebNet has none.
    arcs: Arc<Sparse>,
    laplacians: Vec<Arc<Laplacian>>,
    pub edge_labels: Option<EdgeLabels>,
}

impl Operator {
    pub fn new(convolution: Convolution, graph: &WeightedGraph) -> Self {
        let mut operator =
            Self { convolution, arcs: Sparse::new(0).into(), laplacians: Vec::new(), edge_labels: None };
        let nodes = 0..graph.node_count() as u32;
        let factors: Vec<_> = match convolution {
            Convolution::Cheb => {
                operator.laplacians.push(Laplacian::new(graph, Kind::Normalized).into());
                return operator;
            }
            Convolution::Gcn => nodes.clone().map(|node| (graph.degree(node) + 1.0).sqrt().recip()).collect(),
            Convolution::Gin | Convolution::Gat => vec![1.0; graph.node_count()],
        };
        let scaled =
            |a: u32, b: u32, weight: f64| (weight * (factors[a as usize] * factors[b as usize])) as f32;
        let row = |node| {
            graph
                .row(node)
                .chain([(node, 1.0)])
                .map(move |(other, weight)| (other, scaled(node, other, weight)))
        };
        operator.arcs = Sparse::from_rows(graph.node_count(), nodes.map(row)).symmetric().into();
        operator
    }

    /// The operator of the disjoint union.
    pub fn union(convolution: Convolution, parts: &[&Self]) -> Self {
        Self {
            convolution,
            arcs: Sparse::diagonal(parts.iter().map(|part| &*part.arcs)).into(),
            laplacians: parts.iter().flat_map(|part| &part.laplacians).cloned().collect(),
            edge_labels: EdgeLabels::union(parts.iter().flat_map(|part| &part.edge_labels)),
        }
    }

    /// One layer that keeps the width, without its activation.
    pub fn layer(&self, pass: &mut Pass<'_>, x: &Tensor) -> Result<Tensor> {
        let width = x.columns();
        self.convolve(pass, |pass| pass.dense(x, width, Identity))
    }

    /// One layer, in which `project` maps its input through fresh weights. Projecting comes first, since
    /// the input may be wide and sparse.
    pub fn convolve(
        &self,
        pass: &mut Pass<'_>,
        project: impl Fn(&mut Pass<'_>) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let projected = project(pass)?;
        let width = projected.columns();
        let labelled = self.edge_labels.as_ref().map(|edges| edges.messages(pass, &projected)).transpose()?;
        let with_labelled = |sum: Tensor| labelled.as_ref().map_or(sum.clone(), |labelled| sum.add(labelled));
        match self.convolution {
            Convolution::Gcn => Ok(with_labelled(multiply(&self.arcs, &projected, Identity))),
            Convolution::Gin => {
                let hidden = match &labelled {
                    Some(labelled) => multiply(&self.arcs, &projected, Identity).add(labelled).relu(),
                    None => multiply(&self.arcs, &projected, Relu),
                };
                pass.dense(&hidden, width, Identity)
            }
            Convolution::Gat => {
                let heads = (1..=HEADS).rfind(|&heads| width.is_multiple_of(heads)).unwrap_or(1);
                let scores = pass.dense(&projected, 2 * heads, Identity)?;
                Ok(with_labelled(attend(&self.arcs, &projected, &scores)))
            }
            Convolution::Cheb => {
                // Clenshaw's recurrence, from the highest degree down.
                let (mut sum, mut before) = (projected, None);
                for degree in (0..DEGREE).rev() {
                    let next = project(pass)?.add(&self.shifted(&sum, if degree == 0 { 1.0 } else { 2.0 }));
                    let next = before.map_or(next.clone(), |before| next.add_scaled(-1.0, &before));
                    (sum, before) = (next, Some(sum));
                }
                Ok(with_labelled(sum))
            }
        }
    }

    /// `factor (L - I) x`: the spectrum of L moved to -1..=1.
    fn shifted(&self, x: &Tensor, factor: f64) -> Tensor {
        apply_laplacians(self.laplacians.clone(), Step { scale: factor, shift: -factor, carry: 0.0 }, x)
    }
}

/// Takes a step of each symmetric Laplacian on its own run of rows.
pub(crate) fn apply_laplacians(laplacians: Vec<Arc<Laplacian>>, step: Step, x: &Tensor) -> Tensor {
    symmetric_map(x, move |x| {
        let mut y = Matrix::zeros(x.rows, x.columns);
        let mut first = 0;
        for laplacian in &laplacians {
            let span = first..first + laplacian.node_count() * x.columns;
            first = span.end;
            laplacian.step(step, &x.values[span.clone()], &mut y.values_mut()[span], x.columns);
        }
        y
    })
}
