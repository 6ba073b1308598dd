//! What the layers compute, against the textbook formulas in dense tensors.

use fastrand::Rng;
use hassedb_graph::WeightedGraph;

use super::{CONVOLUTIONS, random_graph, random_matrix};
use crate::metrics::auroc;
use crate::network::Operator;
use crate::tensor::{Dropout, Tensor, constant, to_matrix};
use crate::weights::Weights;
use crate::{Convolution, Matrix};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

fn assert_close(found: &Tensor, expected: &Tensor) -> Outcome<()> {
    let gap = (found - expected)?.abs()?.flatten_all()?.max(0)?.to_scalar::<f32>()?;
    assert!(gap < 1e-4, "they differ by {gap}");
    Ok(())
}

fn normalized(adjacency: &Tensor) -> Outcome<Tensor> {
    let factors = adjacency.sum_keepdim(1)?.maximum(1e-9)?.sqrt()?.recip()?;
    Ok(adjacency.broadcast_mul(&factors)?.broadcast_mul(&factors.t()?)?)
}

/// `weights` holds those of the layer's dense maps, each followed by its bias.
fn textbook(convolution: Convolution, adjacency: &Tensor, x: &Tensor, weights: &[Tensor]) -> Outcome<Tensor> {
    let dense = |x: &Tensor, map: usize| x.matmul(&weights[2 * map])?.broadcast_add(&weights[2 * map + 1]);
    let identity = Tensor::eye(x.dims2()?.0, x.dtype(), x.device())?;
    let looped = (adjacency + &identity)?;
    Ok(match convolution {
        Convolution::Gcn => normalized(&looped)?.matmul(&dense(x, 0)?)?,
        Convolution::Gin => dense(&looped.matmul(&dense(x, 0)?)?.relu()?, 1)?,
        Convolution::Cheb => {
            let isolated =
                identity.broadcast_mul(&adjacency.sum_keepdim(1)?.eq(0.0)?.to_dtype(x.dtype())?)?;
            let first = (normalized(adjacency)? + isolated)?.neg()?;
            let second = ((first.matmul(&first)? * 2.0)? - identity)?;
            (second.matmul(&dense(x, 0)?)? + first.matmul(&dense(x, 1)?)? + dense(x, 2)?)?
        }
        Convolution::Gat => {
            let (projected, part) = (dense(x, 0)?, x.dims2()?.1 / 4);
            let scores = dense(&projected, 1)?;
            let head = |head: usize| {
                let sums = scores.narrow(1, head, 1)?.broadcast_add(&scores.narrow(1, 4 + head, 1)?.t()?)?;
                let odds = (sums.maximum(&(&sums * 0.2)?)?.exp()? * &looped)?;
                odds.broadcast_div(&odds.sum_keepdim(1)?)?
                    .matmul(&projected.narrow(1, head * part, part)?.contiguous()?)
            };
            Tensor::cat(&(0..4).map(head).collect::<Result<Vec<_>, _>>()?, 1)?
        }
    })
}

/// The graphs are large enough to be cut into chunks, and the width is not a whole number of vectors.
#[test]
fn convolutions_of_a_union_follow_their_definitions() -> Outcome<()> {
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
    let (adjacency, x) = (constant(adjacency)?, constant(random_matrix(300, 44, random))?);
    for convolution in CONVOLUTIONS {
        let parts = graphs
            .each_ref()
            .map(|graph| Operator::new(convolution, &WeightedGraph::new(graph.view(), None)));
        let (operator, mut weights) = (Operator::union(convolution, &parts.each_ref()), Weights::default());
        weights.measure(0, |pass| operator.layer(pass, &x))?;
        let pass = &mut weights.inference();
        assert_close(&operator.layer(pass, &x)?, &textbook(convolution, &adjacency, &x, &pass.taken)?)?;
    }
    Ok(())
}

#[test]
fn normalisation_and_its_gradient_follow_their_definitions() -> Outcome<()> {
    let random = &mut Rng::with_seed(0);
    let [x, skip, probe] = [(); 3].map(|()| constant(random_matrix(700, 21, random)).unwrap());
    let (x, mut weights) = (candle_core::Var::from_tensor(&(x + 5.0)?)?.into_inner(), Weights::default());
    weights.measure(0, |pass| pass.residual(&skip, &x))?;
    let centred = x.broadcast_sub(&x.mean_keepdim(0)?)?;
    let expected =
        (centred.broadcast_div(&(centred.sqr()?.mean_keepdim(0)? + 1e-5)?.sqrt()?)?.relu()? + &skip)?;
    assert_close(&weights.inference().residual(&skip, &x)?, &expected)?;

    let by_x =
        |y: Tensor| Ok::<_, candle_core::Error>((y * &probe)?.sum_all()?.backward()?.remove(&x).unwrap());
    assert_close(&by_x(weights.training(0.0, 0).residual(&skip, &x)?)?, &by_x(expected)?)
}

#[test]
fn dropout_drops_its_share_and_keeps_the_mean() -> Outcome<()> {
    let ones = constant(Matrix::new(200, 100, vec![1.0; 20_000]))?;
    let [first, second] =
        [1, 2].map(|seed| to_matrix(&Dropout::new(0.3, seed).apply(&ones).unwrap()).unwrap());
    let dropped = first.values().iter().filter(|&&value| value == 0.0).count();
    assert!(dropped.abs_diff(6000) < 250, "{dropped}");
    assert!((first.values().iter().sum::<f32>() / 20_000.0 - 1.0).abs() < 0.02);
    assert_ne!(first, second);
    Ok(())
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
