//! What a convolution reads of the labels of edges.
//!
//! Beside its usual message, a neighbour sends its vector times a learned vector for the label of their edge. That is a
//! relational convolution (Schlichtkrull et al., 2018) with diagonal weights. They start near zero, so a label that
//! training does not meet changes little. At zero itself, the nodes of a regular graph would stay alike and get no gradient.

use std::sync::Arc;

use hassedb_containment::learned::Vocabulary;
use hassedb_graph::{Csr, Graph};

use super::Convolution;
use crate::Result;
use crate::tensor::{LabelledArc, Tensor, gated_sum};
use crate::weights::Pass;

/// The labelled edges of some graphs, whose nodes are numbered on from one to the next.
#[derive(Clone)]
pub(crate) struct EdgeLabels {
    arcs: Arc<Csr<LabelledArc>>,
    /// The rows of the vocabulary.
    labels: usize,
}

impl EdgeLabels {
    /// Directions and loops are ignored, and parallel edges count once for each label.
    pub fn new(graph: &Graph, degrees: &[u32], vocabulary: &Vocabulary, convolution: Convolution) -> Self {
        let edges = graph.view().edges().filter(|edge| edge.source != edge.target).flat_map(|edge| {
            let label = vocabulary.row(graph.edge_label(edge)) as u32;
            [(edge.source.0, edge.target.0, label), (edge.target.0, edge.source.0, label)]
        });
        let mut arcs: Vec<_> = edges.collect();
        arcs.sort_unstable();
        arcs.dedup();

        // GIN sums its messages, and the others average theirs.
        let factor = |node: u32| match convolution {
            Convolution::Gin => 1.0,
            _ => (degrees[node as usize] as f32 + 1.0).sqrt().recip(),
        };
        let weighted = arcs.iter().map(|&(node, neighbor, label)| {
            (node as usize, LabelledArc { neighbor, label, weight: factor(node) * factor(neighbor) })
        });
        Self { arcs: Csr::grouped(degrees.len(), weighted).into(), labels: vocabulary.rows() }
    }

    /// Those of the disjoint union, unless there are no parts.
    pub fn union<'a>(parts: impl Iterator<Item = &'a Self>) -> Option<Self> {
        let (mut arcs, mut labels) = (Csr::default(), None);
        for part in parts {
            let first = arcs.row_count() as u32;
            for row in part.arcs.rows() {
                arcs.push(row.iter().map(|&arc| LabelledArc { neighbor: first + arc.neighbor, ..arc }));
            }
            labels = Some(part.labels);
        }
        Some(Self { arcs: arcs.into(), labels: labels? })
    }

    /// For each node, the sum of the messages that depend on labels.
    pub fn messages(&self, pass: &mut Pass<'_>, x: &Tensor) -> Result<Tensor> {
        let gates = pass.uniform(self.labels, x.columns(), 1e-3)?;
        // Adam moves every weight by about the same step, and those of a dense layer are this much smaller than 1.
        Ok(gated_sum(&self.arcs, x, &gates.affine((x.columns() as f32).sqrt(), 0.0)))
    }
}
