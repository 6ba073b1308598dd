//! What the layers compute, against the textbook formulas in dense matrices.

use fastrand::Rng;
use hassedb_containment::learned::Vocabulary;
use hassedb_graph::WeightedGraph;

use super::{CONVOLUTIONS, random_graph, random_matrix, with_edge_labels};
use crate::metrics::auroc;
use crate::network::{EdgeLabels, Operator};
use crate::tensor::{Activation, Dropout, Sparse, Tensor, multiply};
use crate::weights::Weights;
use crate::{Convolution, Matrix, Result};

fn assert_close(found: &Matrix, expected: &Matrix) {
    assert!(found.has_shape(expected.rows(), expected.columns()));
    for (found, expected) in found.values().iter().zip(expected.values()) {
        assert!((found - expected).abs() < 1e-4, "{found} for {expected}");
    }
}

/// A matrix of the shape of `like`, from each row and column.
fn fill(like: &Matrix, entry: impl Fn(usize, usize) -> f32) -> Matrix {
    let positions = (0..like.rows()).flat_map(|row| (0..like.columns()).map(move |column| (row, column)));
    Matrix::new(like.rows(), like.columns(), positions.map(|(row, column)| entry(row, column)).collect())
}

fn product(left: &Matrix, right: &Matrix) -> Matrix {
    let entry = |i, j| (0..right.rows()).map(|k| left.row(i)[k] * right.row(k)[j]).sum();
    fill(&Matrix::zeros(left.rows(), right.columns()), entry)
}

fn normalized(adjacency: &Matrix) -> Matrix {
    let degrees: Vec<f32> = adjacency.iter().map(|row| row.iter().sum::<f32>().max(1e-9)).collect();
    fill(adjacency, |i, j| adjacency.row(i)[j] / (degrees[i] * degrees[j]).sqrt())
}

/// `weights` holds those of the layer's dense maps, each followed by its bias.
fn textbook(convolution: Convolution, adjacency: &Matrix, x: &Matrix, weights: &[Tensor]) -> Matrix {
    let dense = |x: &Matrix, map: usize| {
        let linear = product(x, &weights[2 * map]);
        fill(&linear, |i, j| linear.row(i)[j] + weights[2 * map + 1].row(0)[j])
    };
    let looped = fill(adjacency, |i, j| adjacency.row(i)[j] + f32::from(i == j));
    let projected = dense(x, 0);
    match convolution {
        Convolution::Gcn => product(&normalized(&looped), &projected),
        Convolution::Gin => {
            let sums = product(&looped, &projected);
            dense(&fill(x, |i, j| sums.row(i)[j].max(0.0)), 1)
        }
        Convolution::Cheb => {
            let (is_isolated, normalized) = (|i| !adjacency.row(i).contains(&1.0), normalized(adjacency));
            let first = fill(adjacency, |i, j| -normalized.row(i)[j] - f32::from(i == j && is_isolated(i)));
            let square = product(&first, &first);
            let second = fill(adjacency, |i, j| 2.0 * square.row(i)[j] - f32::from(i == j));
            let terms = [product(&second, &projected), product(&first, &dense(x, 1)), dense(x, 2)];
            fill(x, |i, j| terms.iter().map(|term| term.row(i)[j]).sum())
        }
        Convolution::Gat => {
            let (scores, part) = (dense(&projected, 1), x.columns() / 4);
            let heads = [0, 1, 2, 3].map(|head| {
                let odds = fill(adjacency, |i, j| {
                    let sum = scores.row(i)[head] + scores.row(j)[4 + head];
                    sum.max(0.2 * sum).exp() * looped.row(i)[j]
                });
                let sums = product(&odds, &projected);
                fill(x, |i, j| sums.row(i)[j] / odds.row(i).iter().sum::<f32>())
            });
            fill(x, |i, j| heads[j / part].row(i)[j])
        }
    }
}

/// The graphs are large enough to be cut into chunks, and the width is not a whole number of vectors.
#[test]
fn convolutions_of_a_union_follow_their_definitions() -> Result<()> {
    let random = &mut Rng::with_seed(0);
    let graphs = [random_graph(200, 0.015, random), random_graph(100, 0.1, random)];
    let mut adjacency = Matrix::zeros(300, 300);
    for (first, graph) in [0, 200].into_iter().zip(&graphs) {
        for [a, b] in
            graph.view().edges().map(|edge| [first + edge.source.index(), first + edge.target.index()])
        {
            (adjacency.row_mut(a)[b], adjacency.row_mut(b)[a]) = (1.0, 1.0);
        }
    }
    let x = Tensor::constant(random_matrix(300, 44, random));
    for convolution in CONVOLUTIONS {
        let parts = graphs
            .each_ref()
            .map(|graph| Operator::new(convolution, &WeightedGraph::new(graph.view(), None)));
        let (operator, mut weights) = (Operator::union(convolution, &parts.each_ref()), Weights::default());
        weights.measure(0, |pass| operator.layer(pass, &x))?;
        let pass = &mut weights.inference();
        let found = operator.layer(pass, &x)?;
        assert_close(&found, &textbook(convolution, &adjacency, &x, &pass.taken));
    }
    Ok(())
}

#[test]
fn labelled_messages_and_their_gradients_follow_their_definition() -> Result<()> {
    let random = &mut Rng::with_seed(0);
    let graphs = [9, 6].map(|nodes| with_edge_labels(&random_graph(nodes, 0.5, random), random));
    let vocabulary = Vocabulary::commonest(["x", "y"], 2);
    let parts = graphs
        .each_ref()
        .map(|graph| EdgeLabels::new(graph, &vec![0; graph.node_count()], &vocabulary, Convolution::Gin));
    let (x, gates) = (Tensor::weight(random_matrix(15, 4, random)), random_matrix(3, 4, random));
    let mut weights = Weights::default();
    weights.matrices.push(gates.clone());
    let found = EdgeLabels::union(parts.iter()).unwrap().messages(&mut weights.inference(), &x)?;

    let mut expected = Tensor::constant(Matrix::zeros(15, 4));
    for (first, graph) in [0, 9].into_iter().zip(&graphs) {
        for edge in graph.view().edges() {
            let ends = [first + edge.source.0, first + edge.target.0];
            let other = |node| ends.iter().position(|&end| end == node).map(|end| (ends[1 - end], 1.0));
            let swapped =
                multiply(&Sparse::from_rows(15, (0..15).map(other)).into(), &x, Activation::Identity);
            let gate = fill(&x, |_, column| 2.0 * gates.row(vocabulary.row(graph.edge_label(edge)))[column]);
            expected = expected.add(&swapped.times(&Tensor::constant(gate)));
        }
    }
    assert_close(&found, &expected);
    let by_x = |y: Tensor| y.square().sum().affine(0.01, 0.0).backward().get(&x).unwrap().clone();
    assert_close(&by_x(found), &by_x(expected));
    Ok(())
}

#[test]
fn normalisation_and_its_gradient_follow_their_definitions() -> Result<()> {
    let random = &mut Rng::with_seed(0);
    let [x, skip, probe] = [(); 3].map(|()| Tensor::constant(random_matrix(700, 21, random)));
    let (x, mut weights) = (Tensor::weight(fill(&x, |i, j| x.row(i)[j] + 5.0)), Weights::default());
    weights.measure(0, |pass| pass.residual(&skip, &x))?;

    // The mean of each column, repeated in every row, by operations whose derivatives are plain.
    let averaging = Sparse::from_rows(700, (0..700).map(|_| (0..700).map(|row| (row, 1.0 / 700.0)))).into();
    let means = |x: &Tensor| multiply(&averaging, x, Activation::Identity);
    let centred = x.add_scaled(-1.0, &means(&x));
    let scales = means(&centred.square()).affine(1.0, 1e-5).map(|x| x.powf(-0.5), |x| -0.5 * x.powf(-1.5));
    let expected = centred.times(&scales).relu().add(&skip);
    let found = weights.inference().residual(&skip, &x)?;
    assert_close(&found, &expected);

    let by_x = |y: Tensor| y.times(&probe).sum().backward().get(&x).unwrap().clone();
    assert_close(&by_x(weights.training(0.0, 0).residual(&skip, &x)?), &by_x(expected));
    Ok(())
}

#[test]
fn dropout_drops_its_share_and_keeps_the_mean() {
    let ones = Tensor::constant(Matrix::new(200, 100, vec![1.0; 20_000]));
    let [first, second] = [1, 2].map(|seed| Dropout::new(0.3, seed).apply(&ones));
    let dropped = first.values().iter().filter(|&&value| value == 0.0).count();
    assert!(dropped.abs_diff(6000) < 250, "{dropped}");
    assert!((first.values().iter().sum::<f32>() / 20_000.0 - 1.0).abs() < 0.02);
    assert_ne!(first.values(), second.values());
}

#[test]
fn auroc_counts_the_pairs_in_order() {
    let random = &mut Rng::with_seed(0);
    let cases: Vec<_> = (0..60).map(|_| (f32::from(random.u8(..9)), random.bool())).collect();
    let of = |truth| cases.iter().filter(move |case| case.1 == truth).map(|case| case.0);
    let wins: Vec<_> =
        of(true).flat_map(|a| of(false).map(move |b| f64::from(a > b) + f64::from(a == b) / 2.0)).collect();
    assert_eq!(auroc(cases.iter().copied()), Some(wins.iter().sum::<f64>() / wins.len() as f64));
    assert_eq!(auroc([(0.0, true)].into_iter()), None);
}
