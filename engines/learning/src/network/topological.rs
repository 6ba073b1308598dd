//! The CliquePH layer (Buffelli et al., 2024), which without clique graphs is TOGL (Horn et al., 2022).
//!
//! On the graph and on each clique graph, it learns filtrations from the node embeddings, computes H0 and H1,
//! embeds the classes by DeepSets, and adds the result to the embeddings of the nodes that they belong to.

use std::sync::Arc;

use hassedb_cliques::{Budget, Lift};
use hassedb_graph::{Monitor, SimpleGraph};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::diagrams::{self, CLASS, CLASS_AND_CYCLES, Part};
use crate::Result;
use crate::tensor::Activation::{Identity, Relu};
use crate::tensor::{Matrix, Pick, Sparse, Tensor, View, join, multiply, runs, select};
use crate::weights::Pass;

/// The width of the networks that make filtrations and embed diagrams.
const HIDDEN: usize = 32;

/// The settings of the topological layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Topology {
    /// The number of convolutions before it.
    pub position: usize,
    /// The number of filtrations of each graph.
    pub filtrations: usize,
    /// The size of the largest cliques: from 3 for CliquePH, and 2 for TOGL.
    pub max_size: usize,
    /// Whether the edges of clique graphs are written out, so that they get learned terms of their own.
    pub clique_edges: bool,
}

/// The weight of each term in a sum of `count`. The logarithm keeps the count in view, while nodes in
/// thousands of cliques do not drown the rest.
fn damped(count: f32) -> f32 {
    count.ln_1p() / count
}

/// Cells that are each made of a few smaller ones: cliques of nodes, or edges of vertices.
struct Incidence {
    /// A row for each cell, which sums its parts.
    gather: Arc<Sparse>,
    /// A row for each part, which sums its cells.
    scatter: Arc<Sparse>,
}

impl Incidence {
    fn new<C: IntoIterator<Item = u32>>(parts: usize, cells: impl Iterator<Item = C>) -> Self {
        let gather = Sparse::from_rows(parts, cells.map(|cell| cell.into_iter().map(|part| (part, 1.0))));
        Self { scatter: gather.transposed(damped).into(), gather: gather.into() }
    }

    /// That of a disjoint union, unless its graphs have none.
    fn union<'a>(each: impl Iterator<Item = Option<&'a Self>>) -> Option<Self> {
        let each: Vec<_> = each.collect::<Option<_>>()?;
        let gather = Sparse::diagonal(each.iter().map(|one| &*one.gather)).into();
        Some(Self { gather, scatter: Sparse::diagonal(each.iter().map(|one| &*one.scatter)).into() })
    }
}

/// A graph, or one of its clique graphs.
pub(crate) struct LiftedGraph {
    /// The nodes of each vertex, unless the vertices are the nodes.
    members: Option<Incidence>,
    links: Links,
}

enum Links {
    Edges(SimpleGraph, Incidence),
    Facets(Arc<Lift>, usize),
}

impl Links {
    fn edges(graph: SimpleGraph) -> Self {
        let ends = Incidence::new(graph.node_count(), graph.edges().iter().copied());
        Self::Edges(graph, ends)
    }
}

impl LiftedGraph {
    /// A graph and its clique graphs. A lift is made unless one is given that reaches far enough.
    pub fn all(
        graph: SimpleGraph,
        lift: Option<Arc<Lift>>,
        topology: &Topology,
        budget: Budget,
        monitor: &Monitor,
    ) -> Result<Vec<Self>> {
        let mut lifts = Vec::new();
        if topology.max_size >= 3 {
            let lift = match lift.filter(|lift| lift.max_size() >= topology.max_size) {
                Some(lift) => lift,
                None => Lift::new(&graph, topology.max_size, budget, monitor)?.into(),
            };
            for size in 3..=topology.max_size {
                monitor.check()?;
                let cliques = lift.cliques(size);
                let members = (0..cliques.len() as u32).map(|clique| cliques.members(clique));
                let links = if topology.clique_edges {
                    Links::edges(cliques.simple_graph(budget, monitor)?)
                } else {
                    Links::Facets(lift.clone(), size)
                };
                lifts.push(Self { members: Some(Incidence::new(graph.node_count(), members)), links });
            }
        }
        lifts.insert(0, Self { members: None, links: Links::edges(graph) });
        Ok(lifts)
    }

    /// Its vertices, and its edges if they are written out.
    pub fn counts(&self) -> [usize; 2] {
        match &self.links {
            Links::Edges(graph, _) => [graph.node_count(), graph.edges().len()],
            Links::Facets(lift, size) => [lift.cliques(*size).len(), 0],
        }
    }

    fn ends(&self) -> Option<&Incidence> {
        if let Links::Edges(_, ends) = &self.links { Some(ends) } else { None }
    }
}

/// The layer's output before normalisation, given the lifted graphs of each graph of a batch.
pub(super) fn layer(
    pass: &mut Pass<'_>,
    x: &Tensor,
    graphs: &[&[LiftedGraph]],
    filtrations: usize,
    monitor: &Monitor,
) -> Result<Tensor> {
    let mut embed = |level: usize| {
        let lifts: Vec<_> = graphs.iter().map(|lifts| &lifts[level]).collect();
        embed_diagrams(pass, x, &lifts, filtrations, monitor)
    };
    let mut local = embed(0)?;
    for level in 1..graphs[0].len() {
        local = join(&local, &embed(level)?);
    }
    // Every node also sees the sum over its graph, which makes the whole an equivariant DeepSet.
    let pooling = Arc::new(Sparse::pooling(graphs.iter().map(|lifts| lifts[0].counts()[0]), damped));
    let summary = pass.dense(&multiply(&pooling, &local, Identity), HIDDEN, Relu)?;
    let shared = multiply(&pooling.transposed(|_| 1.0).into(), &summary, Identity);
    pass.dense(&join(&local, &shared), x.columns(), Identity)
}

/// For each node, the embedded classes of the vertices and edges that it belongs to in one lifted graph.
fn embed_diagrams(
    pass: &mut Pass<'_>,
    x: &Tensor,
    lifts: &[&LiftedGraph],
    filtrations: usize,
    monitor: &Monitor,
) -> Result<Tensor> {
    let members = Incidence::union(lifts.iter().map(|lifted| lifted.members.as_ref()));
    let ends = Incidence::union(lifts.iter().map(|lifted| lifted.ends()));
    // A first layer is linear in the sum of a cell's nodes, so it is applied to the nodes, which are fewer.
    let hidden = |pass: &mut Pass<'_>, activation| match &members {
        Some(members) => Ok(multiply(&members.gather, &pass.dense(x, HIDDEN, Identity)?, activation)),
        None => pass.dense(x, HIDDEN, activation),
    };
    let of_vertices = hidden(pass, Relu)?;
    let values = pass.dense(&of_vertices, filtrations, Identity)?;
    let delays = match &ends {
        Some(ends) => {
            let of_edges = multiply(&ends.gather, &hidden(pass, Identity)?, Relu);
            pass.dense(&of_edges, filtrations, Relu)?
        }
        None => Tensor::constant(Matrix::default()),
    };

    let rows = persist(lifts, [values.view(), delays.view()], monitor)?;
    let (vertex_rows, edge_rows) = rows.into_iter().map(|[vertices, edges]| (vertices, edges)).unzip();
    let mut embed = |rows, numbers: usize| {
        pass.dense(&select([&values, &delays], numbers * filtrations, rows), HIDDEN, Relu)
    };
    let classes = match &ends {
        Some(ends) => {
            join(&embed(vertex_rows, CLASS)?, &multiply(&ends.scatter, &embed(edge_rows, CLASS)?, Identity))
        }
        None => embed(vertex_rows, CLASS_AND_CYCLES)?,
    };
    Ok(members.map_or(classes.clone(), |members| multiply(&members.scatter, &classes, Identity)))
}

/// For each graph, the rows of its vertices and of its edges.
fn persist(
    lifts: &[&LiftedGraph],
    matrices: [View<'_>; 2],
    monitor: &Monitor,
) -> Result<Vec<[Vec<Pick>; 2]>> {
    let [values, delays] = [0, 1].map(|kind| {
        let rows = runs(lifts.iter().map(|lifted| lifted.counts()[kind]));
        rows.map(|rows| Part { matrix: matrices[kind], rows }).collect::<Vec<_>>()
    });
    let diagram = |((lifted, values), delays): ((&&LiftedGraph, _), _)| {
        monitor.check()?;
        Ok(match &lifted.links {
            Links::Edges(graph, _) => diagrams::of_graph(graph, values, delays),
            Links::Facets(lift, size) => {
                [diagrams::of_cliques(lift.cliques(*size), values, monitor)?, Vec::new()]
            }
        })
    };
    lifts.par_iter().zip(&values).zip(&delays).map(diagram).collect()
}
