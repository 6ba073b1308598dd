//! The sampler against brute force, and the exported model against the one that was trained.

use fastrand::Rng;
use hassedb_containment::learned::{ONE, Side, Subject};
use hassedb_graph::{Graph, Monitor, NodeId};

use super::pairs::{Origin, PairSampler};
use super::ramps::RampNetwork;
use super::{
    Corpus, Envelope, NeuroMatch, OrderTraining, QueryAnchors, ceilings_page, train_monotone, violation,
};
use crate::tests::random_graph;
use crate::weights::Weights;
use crate::{Matrix, Metrics};

fn corpus(count: usize, nodes: u32) -> Corpus {
    let random = &mut Rng::with_seed(0);
    Corpus::new(&(0..count).map(|_| random_graph(nodes, 2.4 / nodes as f32, random)).collect::<Vec<_>>())
        .unwrap()
}

fn metric(metrics: &Metrics, name: &str) -> f64 {
    metrics.iter().find(|metric| metric.0 == name).unwrap().1
}

/// Whether the images so far can be extended to all of the query, its node 0 going to the target's.
fn extends(query: &Graph, target: &Graph, images: &mut Vec<NodeId>) -> bool {
    let (node, joined) =
        (NodeId(images.len() as u32), |graph: &Graph, a, b| graph.view().edges_between(a, b).len() > 0);
    let choices = if images.is_empty() { 1 } else { target.node_count() };
    images.len() == query.node_count()
        || target.view().nodes().take(choices).any(|image| {
            let fits = query.node_label(node) == target.node_label(image)
                && (0..).map(NodeId).zip(&*images).all(|(other, &its)| {
                    its != image && (!joined(query, node, other) || joined(target, image, its))
                });
            images.push(image);
            let found = fits && extends(query, target, images);
            images.pop();
            found
        })
}

#[test]
fn positives_are_contained_and_negatives_are_not() {
    let (corpus, monitor) = (&corpus(20, 12), &Monitor::default());
    let sampler = PairSampler { corpus, graphs: &Vec::from_iter(0..20), hops: 3, monitor };
    let pairs = sampler.draw(400, &mut Rng::with_seed(1)).unwrap();
    for pair in &pairs {
        assert_eq!(
            extends(&pair.query.graph, &pair.target.graph, &mut Vec::new()),
            pair.origin == Origin::Positive
        );
    }
    let count = |origin| pairs.iter().filter(|pair| pair.origin == origin).count();
    assert!(count(Origin::Positive) == 200 && count(Origin::Corrupted) > 80 && count(Origin::Foreign) > 80);
    assert!(pairs.iter().any(|pair| pair.query.graph.edge_count() >= 8));
}

#[test]
fn the_integers_follow_the_floats() {
    let (corpus, monitor) = (corpus(1, 30), &Monitor::default());
    let (network, graph) = (RampNetwork::new(&corpus, OrderTraining::MONOTONE), corpus.block.view(0));
    let (input, mut weights) =
        ([network.input(graph, &corpus.labels, Side::Host, monitor).unwrap()], Weights::default());
    weights.measure(0, |pass| Ok(network.vectors(pass, &input)?[1].clone())).unwrap();
    let floats = &network.vectors(&mut weights.inference(), &input).unwrap()[1];

    let (model, mut integers) = (network.export(&weights, 0.0).unwrap(), Vec::new());
    let keep = |readout: &[u16]| integers.extend_from_slice(&readout[model.shape().summed..]);
    model.embed_nodes(&Subject::new(graph, &corpus.labels, Side::Host), monitor, keep).unwrap();
    assert!(floats.values().iter().filter(|&&value| 0.1 < value && value < 0.9).count() > 100);
    assert_eq!(integers.len(), floats.values().len());
    for (integer, float) in integers.into_iter().zip(floats.values()) {
        assert!((f32::from(integer) / f32::from(ONE) - float).abs() < 0.06, "{integer} for {float}");
    }
}

#[test]
fn training_sharpens_the_monotone_model() {
    let corpus = corpus(100, 70);
    let removed = |steps| {
        let settings = OrderTraining {
            steps,
            width: 16,
            depth: 2,
            dimensions: 16,
            batch: 8,
            learning_rate: 5e-3,
            ..OrderTraining::MONOTONE
        };
        metric(
            &train_monotone(&corpus, None, &settings, &Monitor::default()).unwrap().1,
            "false_candidates_removed",
        )
    };
    let (before, after) = (removed(1), removed(250));
    assert!(after > before + 0.04, "{before} to {after}");
}

#[test]
fn neuromatch_learns_the_order_of_unseen_graphs() {
    let settings = OrderTraining {
        steps: 120,
        width: 16,
        depth: 2,
        dimensions: 16,
        hops: 2,
        batch: 32,
        ..OrderTraining::NEUROMATCH
    };
    let (_, metrics) = NeuroMatch::train(&corpus(50, 16), &settings, &Monitor::default()).unwrap();
    assert!(metric(&metrics, "auroc") > 0.9, "{metrics:?}");
}

/// Sparse rows whose columns differ widely in scale. Some rows repeat, and some lie below others.
fn random_anchors(rows: usize, columns: usize, random: &mut Rng) -> Matrix {
    let mut anchors = Matrix::zeros(rows, columns);
    for row in 0..rows {
        let (like, shrink) =
            (anchors.row(row / 2).to_vec(), random.choice([None, None, Some(1.0), Some(0.9)]));
        for (column, value) in anchors.row_mut(row).iter_mut().enumerate() {
            let fresh =
                (random.f32() - (column % 4) as f32 / 3.0).max(0.0) * 3.0_f32.powi(column as i32 % 7 - 4);
            *value = shrink.flatten().map_or(fresh, |shrink| like[column] * shrink);
        }
    }
    anchors
}

#[test]
fn stored_bounds_never_exceed_the_violation_and_the_close_one_nearly_meets_it() {
    let (random, monitor) = (&mut Rng::with_seed(4), &Monitor::default());
    for columns in [1, 13, 90] {
        let mut targets: Vec<_> =
            (0..70).map(|graph| random_anchors(graph * graph / 20, columns, random)).collect();
        targets[60].row_mut(1)[0] = f32::NAN;
        let envelopes: Vec<_> = targets.iter().map(Envelope::new).collect();
        let ceilings = ceilings_page(&envelopes);
        let pages: Vec<_> = envelopes.into_iter().map(|envelope| envelope.map(Envelope::into_page)).collect();
        assert!(pages.iter().enumerate().all(|(graph, page)| page.is_none() == (graph == 60)));

        for query in
            [random_anchors(0, columns, random), random_anchors(6, columns, random), targets[15].clone()]
        {
            let anchors = QueryAnchors::new(&query);
            let coarse = anchors.coarse_bounds(&ceilings, targets.len(), monitor).unwrap();
            for ((target, page), coarse) in targets.iter().zip(&pages).zip(coarse) {
                assert_eq!(page.is_some(), coarse.is_some());
                let Some((page, coarse)) = page.as_ref().zip(coarse) else { continue };
                let least =
                    |wanted| target.iter().map(|has| violation(wanted, has)).fold(f32::INFINITY, f32::min);
                let exact =
                    query.iter().map(|it| f64::from(least(it))).sum::<f64>() / query.rows().max(1) as f64;
                let close = anchors.close_bound(page, monitor).unwrap();
                assert!(coarse <= exact && close <= exact, "{coarse} and {close} for {exact}");
                assert!(target.rows() == 0 || exact.sqrt() - close.sqrt() < 0.12, "{close} for {exact}");
                assert!(anchors.close_bound(&page[..page.len() - 1], monitor).is_err() || columns < 90);
            }
            assert!(anchors.coarse_bounds(&ceilings[..ceilings.len() - 1], targets.len(), monitor).is_err());
        }
    }
}
