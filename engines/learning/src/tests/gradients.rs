//! The gradient of every matrix of weights, against central differences of the loss.

use fastrand::Rng;
use hassedb_cliques::Budget;
use hassedb_containment::learned::Vocabulary;
use hassedb_graph::{Monitor, WeightedGraph};

use super::{CONVOLUTIONS, random_graph, random_matrix, with_edge_labels};
use crate::loss::squared_error;
use crate::nodes::NodeNetwork;
use crate::tensor::{Sparse, Tensor};
use crate::weights::{Pass, Weights};
use crate::{Convolution, Network, NodeTraining, Pool, Result, Topology};

/// Differences are taken along the gradient, along a random direction, and with several steps, since a step
/// that is long enough to rise above rounding may cross a kink of a ReLU or change a pairing. Returns the number
/// of matrices that have a gradient worth the name.
fn check(context: &str, loss: impl Fn(&mut Pass<'_>) -> Result<Tensor>) -> usize {
    const DROPOUT: f32 = 0.2;

    let (mut weights, random) = (Weights::default(), &mut Rng::with_seed(3));
    weights.measure(1, &loss).unwrap();
    let mut pass = weights.training(DROPOUT, 2);
    let gradients = loss(&mut pass).unwrap().backward();
    let mut live = 0;
    for (position, tensor) in pass.taken.iter().enumerate() {
        let gradient = gradients.get(tensor).expect("every weight has a gradient");
        let length = gradient.values().iter().map(|value| value * value).sum::<f32>().sqrt();
        live += usize::from(length > 1e-2);
        for direction in [gradient.clone(), random_matrix(gradient.rows(), gradient.columns(), random)] {
            let norm = direction.values().iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-20);
            let moved = |step: f32| {
                let mut weights = weights.clone();
                let values = weights.matrices[position].values_mut().iter_mut();
                values.zip(direction.values()).for_each(|(weight, along)| *weight += step * along / norm);
                loss(&mut weights.training(DROPOUT, 2)).unwrap().scalar()
            };
            let expected =
                gradient.values().iter().zip(direction.values()).map(|(a, b)| a * b / norm).sum::<f32>();
            let mut slopes = [1e-3, 3e-4, 1e-4, 1e-2, 3e-5]
                .into_iter()
                .map(|step| (moved(step) - moved(-step)) / (2.0 * step));
            let agrees = slopes.any(|slope| (slope - expected).abs() <= 0.02 * length + 1e-3);
            assert!(agrees, "{context}: matrix {position} should have the slope {expected}");
        }
    }
    live
}

fn check_network(
    convolution: Convolution,
    topology: Option<Topology>,
    pool: Pool,
    edge_labels: Option<&Vocabulary>,
) -> usize {
    let (random, monitor) = (&mut Rng::with_seed(0), &Monitor::default());
    let network = Network { convolution, width: 8, depth: 2, topology, pool };
    let graphs = [(7, 0.75), (1, 0.0), (5, 0.4)].map(|(nodes, density)| random_graph(nodes, density, random));
    let graphs = graphs.map(|graph| with_edge_labels(&graph, &mut Rng::with_seed(1)));
    let structures = graphs
        .each_ref()
        .map(|graph| network.structure(graph, edge_labels, None, Budget::DEFAULT, monitor).unwrap());
    let (features, probe) = (random_matrix(13, 3, random), random_matrix(3, 8, random));
    check(&format!("{network:?}"), |pass| {
        let input = Sparse::from_rows(3, features.iter().map(|row| (0..).zip(row.iter().copied())));
        let nodes = network.embed_nodes(pass, &structures.each_ref(), input, monitor)?;
        Ok(pool.apply(&nodes, &[7, 1, 5]).times(&Tensor::constant(probe.clone())).mean())
    })
}

#[test]
fn convolutions_and_pools() {
    for (convolution, pool) in CONVOLUTIONS.into_iter().zip([Pool::Mean, Pool::Sum, Pool::Max, Pool::Mean]) {
        let plain = check_network(convolution, None, pool, None);
        assert!(plain >= 5);
        let labels = Vocabulary::commonest(["x", "y"], 2);
        assert!(check_network(convolution, None, pool, Some(&labels)) >= plain + 2);
    }
}

#[test]
fn the_topological_layer_at_every_position() {
    for (position, max_size, clique_edges) in [(0, 2, false), (1, 4, false), (2, 3, true)] {
        let topology = Topology { position, filtrations: 2, max_size, clique_edges };
        assert!(check_network(Convolution::Gcn, Some(topology), Pool::Sum, None) >= 14, "{topology:?}");
    }
}

#[test]
fn node_labelling_with_the_laplacian_term() {
    let random = &mut Rng::with_seed(0);
    let graph = WeightedGraph::new(random_graph(9, 0.4, random).view(), None);
    let (features, known) = (random_matrix(9, 5, random), (0..9).map(|node| (node < 5).then_some(node % 3)));
    for convolution in [Convolution::Gcn, Convolution::Cheb] {
        let settings = NodeTraining { convolution, width: 4, mu: 20.0, ..Default::default() };
        let network =
            NodeNetwork::new(&graph, &features, &known.clone().collect::<Vec<_>>(), &settings).unwrap();
        assert!(check(&format!("{convolution:?}"), |pass| network.loss(pass)) >= 3);
    }
}

#[test]
fn arithmetic_and_changes_of_shape() {
    let loss = |pass: &mut Pass<'_>| {
        let (above, below) = (pass.uniform(3, 4, 1.0)?, pass.uniform(2, 4, 1.0)?);
        let both = above.stack(&below).reshape(10, 2);
        let column = both.square().logarithm(0.5).add_scaled(-2.0, &both.relu()).row_sums();
        Ok(squared_error(&column, (0..10).map(|row| row as f32 / 10.0)))
    };
    assert_eq!(check("arithmetic", loss), 2);
}
