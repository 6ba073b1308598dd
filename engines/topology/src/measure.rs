//! Filtrations that come from the structure alone, so that renumbering the nodes changes no diagram.

use hassedb_cliques::core_numbers;
use hassedb_graph::{Interrupted, Monitor, Pulse, SimpleGraph};

use crate::{Direction, Filtration, Levels};

/// A number for each node or for each edge of a simple graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// A node's number of neighbours.
    Degree,
    /// A node's core number.
    Core,
    /// The share of the pairs of a node's neighbours that are adjacent; 0 if there is no pair.
    Clustering,
    /// The inverse of a node's mean distance to the nodes that it reaches, times the share that it reaches
    /// (Wasserman and Faust). It takes a search from every node.
    Closeness,
    /// The number of triangles on an edge.
    CommonNeighbors,
    /// The neighbours that an edge's ends share, over those that either has.
    Jaccard,
    /// An edge's Forman curvature: 4 less the degrees of its ends.
    Forman,
    /// The same, plus 3 for each triangle on the edge.
    AugmentedForman,
}

impl Measure {
    /// The filtration of a graph by this measure.
    pub fn filtration(
        self,
        graph: &SimpleGraph,
        direction: Direction,
        monitor: &Monitor,
    ) -> Result<Filtration, Interrupted> {
        let pulse = &mut Pulse::new(monitor);
        let on_nodes = |levels| Filtration::on_nodes(graph, levels);
        let on_edges = |triangles: Vec<u32>, value: fn(f64, f64) -> f64| {
            let degrees = graph
                .edges()
                .iter()
                .map(|ends| ends.iter().map(|&end| f64::from(graph.degrees()[end as usize])).sum());
            let values: Vec<_> =
                degrees.zip(triangles).map(|(degrees, shared)| value(degrees, shared.into())).collect();
            Filtration::on_edges(graph, &values, direction)
        };
        Ok(match self {
            Self::Degree => on_nodes(Levels::from_counts(graph.degrees(), direction)),
            Self::Core => on_nodes(Levels::from_counts(&core_numbers(graph), direction)),
            Self::Clustering => on_nodes(Levels::new(&clustering(graph, pulse)?, direction)),
            Self::Closeness => on_nodes(Levels::new(&closeness(graph, pulse)?, direction)),
            Self::CommonNeighbors => on_edges(triangles(graph, pulse)?, |_, shared| shared),
            Self::Jaccard => {
                on_edges(triangles(graph, pulse)?, |degrees, shared| shared / (degrees - shared))
            }
            Self::Forman => on_edges(vec![0; graph.edges().len()], |degrees, _| 4.0 - degrees),
            Self::AugmentedForman => {
                on_edges(triangles(graph, pulse)?, |degrees, shared| 4.0 - degrees + 3.0 * shared)
            }
        })
    }
}

/// The number of triangles on each edge.
fn triangles(graph: &SimpleGraph, pulse: &mut Pulse<'_>) -> Result<Vec<u32>, Interrupted> {
    let on_edge = |&[a, b]: &[u32; 2]| {
        let (few, many) =
            if graph.degrees()[a as usize] < graph.degrees()[b as usize] { (a, b) } else { (b, a) };
        let mut shared = 0;
        graph.neighbors_among(many, graph.neighbors(few), |_| shared += 1);
        pulse.step(graph.neighbors(few).len()).map(|()| shared)
    };
    graph.edges().iter().map(on_edge).collect()
}

fn clustering(graph: &SimpleGraph, pulse: &mut Pulse<'_>) -> Result<Vec<f64>, Interrupted> {
    let mut closed = vec![0.0; graph.node_count()];
    for (ends, shared) in graph.edges().iter().zip(triangles(graph, pulse)?) {
        ends.iter().for_each(|&end| closed[end as usize] += f64::from(shared));
    }
    let pairs = graph.degrees().iter().map(|&degree| f64::from(degree) * (f64::from(degree) - 1.0));
    Ok(closed.iter().zip(pairs).map(|(closed, pairs)| closed / pairs.max(1.0)).collect())
}

/// Searches breadth-first from 64 nodes at once, one in each bit of a word.
fn closeness(graph: &SimpleGraph, pulse: &mut Pulse<'_>) -> Result<Vec<f64>, Interrupted> {
    let count = graph.node_count();
    let (mut reached, mut distances) = (vec![0_u64; count], vec![0_u64; count]);
    let (mut seen, mut arriving) = (vec![0_u64; count], vec![0_u64; count]);
    let (mut frontier, mut touched) = (Vec::new(), Vec::new());
    for first in (0..count).step_by(64) {
        pulse.step(count)?;
        seen.fill(0);
        frontier.extend((first..count.min(first + 64)).map(|source| (source as u32, 1 << (source - first))));
        frontier.iter().for_each(|&(source, bit)| seen[source as usize] = bit);
        let mut distance = 0;
        while !frontier.is_empty() {
            distance += 1;
            for (node, sources) in frontier.drain(..) {
                pulse.step(graph.neighbors(node).len())?;
                for &next in graph.neighbors(node) {
                    let new = sources & !seen[next as usize];
                    if new != 0 && arriving[next as usize] == 0 {
                        touched.push(next);
                    }
                    arriving[next as usize] |= new;
                }
            }
            // Distance is symmetric, so each node adds up the sources that arrive at it.
            for node in touched.drain(..) {
                let sources = std::mem::take(&mut arriving[node as usize]);
                seen[node as usize] |= sources;
                reached[node as usize] += u64::from(sources.count_ones());
                distances[node as usize] += distance * u64::from(sources.count_ones());
                frontier.push((node, sources));
            }
        }
    }
    let value = |(&reached, total): (&u64, u64)| {
        (reached * reached) as f64 / (total as f64 * (count - 1) as f64).max(1.0)
    };
    Ok(reached.iter().zip(distances).map(value).collect())
}
