//! Persistence diagrams as rows of numbers that gradients can flow through.
//!
//! Each vertex makes one component, so its row holds that class's birth, its death, and a flag if it never
//! dies; each edge's row holds the same for the cycle that it closes, or zeros. Pairs of length zero are kept,
//! and a class that never dies takes the filtration's maximum. The filtrations follow one another in a row.

use std::ops::Range;
use std::sync::LazyLock;

use hassedb_cliques::Cliques;
use hassedb_graph::{Monitor, SimpleGraph};
use hassedb_topology::{CliquePairing, Pairing};

use crate::Result;
use crate::tensor::{Pick, View};

/// The numbers of one class.
pub(super) const CLASS: usize = 3;
/// Those, and the logarithm of the number of cycles that are born with a clique.
pub(super) const CLASS_AND_CYCLES: usize = CLASS + 1;

const ZERO: Pick = Pick::constant(0.0);
const ONE: Pick = Pick::constant(1.0);

/// The rows of a matrix that belong to one graph. Each column is a filtration.
#[derive(Clone)]
pub(super) struct Part<'a> {
    pub matrix: View<'a>,
    pub rows: Range<usize>,
}

impl Part<'_> {
    /// One column's values, and the position in the whole matrix of the value of each row.
    fn column(&self, column: usize) -> (Vec<f32>, impl Fn(u32) -> u32 + use<>) {
        let (first, columns) = (self.rows.start as u32, self.matrix.columns as u32);
        let values = self.rows.clone().map(|row| self.matrix.row(row)[column]).collect();
        (values, move |row| (first + row) * columns + column as u32)
    }
}

fn highest(picks: impl Iterator<Item = Pick>) -> Pick {
    picks.reduce(|highest, pick| if pick.value > highest.value { pick } else { highest }).unwrap_or(ZERO)
}

/// The rows of a graph's vertices and of its edges. An edge enters at its later end's value plus its delay.
pub(super) fn of_graph(graph: &SimpleGraph, values: &Part<'_>, delays: &Part<'_>) -> [Vec<Pick>; 2] {
    let width = CLASS * values.matrix.columns;
    let [mut vertex_rows, mut edge_rows] = [values, delays].map(|part| vec![ZERO; part.rows.len() * width]);
    for filtration in 0..values.matrix.columns {
        let ((values, value_at), (delays, delay_at)) = (values.column(filtration), delays.column(filtration));
        let vertex =
            |vertex: u32| Pick { value: values[vertex as usize], sources: [value_at(vertex), Pick::NONE] };
        let edge = |(edge, (&[a, b], delay)): (u32, (&[u32; 2], &f32))| {
            let later = if values[a as usize] > values[b as usize] { a } else { b };
            Pick { value: values[later as usize] + delay, sources: [value_at(later), delay_at(edge)] }
        };
        let edges: Vec<_> = (0..).zip(graph.edges().iter().zip(&delays)).map(edge).collect();
        let pairing =
            Pairing::of_values(graph, &values, &edges.iter().map(|edge| edge.value).collect::<Vec<_>>());

        let last =
            highest(pairing.components.iter().map(|&leader| vertex(leader)).chain(edges.iter().copied()));
        let write = |rows: &mut [Pick], row: u32, class: [Pick; CLASS]| {
            rows[row as usize * width + CLASS * filtration..][..CLASS].copy_from_slice(&class)
        };
        for &(maker, ender) in &pairing.merges {
            write(&mut vertex_rows, maker, [vertex(maker), edges[ender as usize], ZERO]);
        }
        pairing
            .components
            .iter()
            .for_each(|&maker| write(&mut vertex_rows, maker, [vertex(maker), last, ONE]));
        pairing
            .cycles
            .iter()
            .for_each(|&maker| write(&mut edge_rows, maker, [edges[maker as usize], last, ONE]));
    }
    [vertex_rows, edge_rows]
}

/// The rows of the cliques of a clique graph whose edges enter with their later ends. Its cycles are then born
/// with cliques and never die, so their number at each clique tells all of H1.
pub(super) fn of_cliques(cliques: Cliques<'_>, values: &Part<'_>, monitor: &Monitor) -> Result<Vec<Pick>> {
    static LOGARITHMS: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|n| (n as f32).ln_1p()));

    let width = CLASS_AND_CYCLES * values.matrix.columns;
    let logarithms = &*LOGARITHMS;
    let mut rows = vec![ZERO; cliques.len() * width];
    for filtration in 0..values.matrix.columns {
        let (values, value_at) = values.column(filtration);
        let CliquePairing { deaths, cycles } = CliquePairing::new(cliques, &values, monitor)?;
        let clique =
            |clique: u32| Pick { value: values[clique as usize], sources: [value_at(clique), Pick::NONE] };
        let last = highest((0..cliques.len() as u32).map(clique));
        for (maker, ((row, ender), cycles)) in (0..).zip(rows.chunks_exact_mut(width).zip(deaths).zip(cycles))
        {
            let (death, lasts) = ender.map_or((last, ONE), |ender| (clique(ender), ZERO));
            let cycles = logarithms.get(cycles as usize).copied().unwrap_or_else(|| (cycles as f32).ln_1p());
            let class = [clique(maker), death, lasts, Pick::constant(cycles)];
            row[CLASS_AND_CYCLES * filtration..][..CLASS_AND_CYCLES].copy_from_slice(&class);
        }
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Matrix;

    #[test]
    fn a_triangle_with_a_late_edge() {
        let graph = SimpleGraph::from_edges(3, vec![[0, 1], [0, 2], [1, 2]]);
        let matrices = [vec![1.0, 3.0, 2.0], vec![0.0, 5.0, 0.5]].map(|column| Matrix::new(3, 1, column));
        let [values, delays] = matrices.each_ref().map(|matrix| Part { matrix: matrix.view(), rows: 0..3 });
        let rows =
            of_graph(&graph, &values, &delays).map(|rows| Vec::from_iter(rows.iter().map(|pick| pick.value)));
        assert_eq!(rows[0], [[1.0, 7.0, 1.0], [3.0, 3.0, 0.0], [2.0, 3.5, 0.0]].as_flattened());
        assert_eq!(rows[1], [[0.0; 3], [7.0, 7.0, 1.0], [0.0; 3]].as_flattened());
    }
}
