use super::*;
use crate::{Bias, Error, NodeModel, Pool, Roles, Sentences, Tokens, Training, WalkModel, Walks, node2vec};

const WALKS: Walks = Walks { count: 5, length: 12, window: 3, bias: Bias::NONE };
const TRAINING: Training =
    Training { dimensions: 20, negatives: 5, epochs: 2, learning_rate: 0.025, seed: 0 };

/// That of even odds on the true token and on each negative.
const UNTRAINED_LOSS: f64 = 6.0 * std::f64::consts::LN_2;

/// Asserts that the nearest other vector of each has the same class, which is its position's parity.
#[track_caller]
fn assert_separated(vectors: &[Vec<f64>]) {
    for (own, vector) in vectors.iter().enumerate() {
        let others = (0..vectors.len()).filter(|&other| other != own);
        let nearest =
            others.min_by(|&a, &b| distance(vector, &vectors[a]).total_cmp(&distance(vector, &vectors[b])));
        assert_eq!(nearest.unwrap() % 2, own % 2);
    }
}

/// A ring, in which each node is joined to the next `reach`.
fn ring(nodes: u32, reach: u32) -> Walker {
    let edges: Vec<_> =
        (0..nodes).flat_map(|node| (1..=reach).map(move |step| [node, (node + step) % nodes])).collect();
    walker(nodes as usize, &edges, None)
}

/// Whatever the damage, decoding gives an error or a model that can be used.
fn assert_damage_is_safe<T>(bytes: &[u8], decode: fn(&[u8]) -> crate::Result<T>, exercise: impl Fn(T)) {
    assert!((0..bytes.len()).step_by(7).all(|length| decode(&bytes[..length]).err() == Some(Error::Damaged)));
    let mut rng = Rng::with_seed(9);
    for position in (0..100).chain(bytes.len() - 100..bytes.len()).flat_map(|position| [position; 3]) {
        let mut damaged = bytes.to_vec();
        damaged[position] = rng.u8(..);
        decode(&damaged).into_iter().for_each(&exercise);
    }
}

#[test]
fn node2vec_finds_communities_and_follows_its_seed() {
    let (mut rng, monitor) = (Rng::with_seed(4), Monitor::default());
    let pairs = (0..60).flat_map(|a| (0..a).map(move |b| [a, b]));
    let edges: Vec<_> = pairs.filter(|[a, b]| rng.f64() < if a % 2 == b % 2 { 0.4 } else { 0.01 }).collect();
    let graph = walker(61, &edges, None);
    let train =
        |seed| node2vec(&graph, WALKS, &Training { seed, ..TRAINING }, &monitor).unwrap().collect::<Vec<_>>();
    let vectors = train(0);
    assert_separated(&vectors[..60]);
    assert_eq!(vectors[60], [0.0; 20]);
    assert!(vectors == train(0) && vectors != train(1));
}

#[test]
fn pooled_and_virtual_vectors_tell_apart_graphs_that_were_not_trained_on() {
    let (mut rng, monitor) = (Rng::with_seed(5), Monitor::default());
    // The classes share the token 2.
    let mut make =
        |class: u32| (ring(12, 1), Roles::of_texts((0..12).map(|_| (2 * class + rng.u32(0..3)).to_string())));
    let graphs: Vec<_> = (0..40).map(|number| make(number % 2)).collect();
    let (model, losses) =
        NodeModel::train(&graphs[..30], (Tokens::Names, None), 1, WALKS, TRAINING, &monitor).unwrap();
    assert!(model.token_count() == 5 && losses[1] < UNTRAINED_LOSS * 0.75);

    let (bytes, all) = (model.encode(), Vec::from_iter(0..12));
    let (model, fresh) = (NodeModel::decode(&bytes).unwrap(), &graphs[30..]);
    let joined = |model: &NodeModel, (walker, roles): &(Walker, Roles), samples| {
        model.virtual_node(walker, roles, &all, samples, &monitor)
    };
    assert_separated(&fresh.iter().map(|graph| joined(&model, graph, 500).unwrap()).collect::<Vec<_>>());
    assert_separated(
        &fresh.iter().map(|(_, roles)| model.pooled(roles, &all, Pool::Mean)).collect::<Vec<_>>(),
    );

    let roles = &fresh[0].1;
    let [a, b] = [3, 7].map(|node| model.node_vectors(roles, &[node]).next().flatten().unwrap());
    let combined =
        |combine: fn(f64, f64) -> f64| a.iter().zip(&b).map(|(&a, &b)| combine(a, b)).collect::<Vec<_>>();
    assert_eq!(model.pooled(roles, &[3, 7], Pool::Sum), combined(|a, b| a + b));
    assert_eq!(model.pooled(roles, &[3, 7], Pool::Mean), combined(|a, b| (a + b) / 2.0));
    assert_eq!(model.pooled(roles, &[3, 7], Pool::Max), combined(f64::max));
    assert_eq!(model.pooled(&Roles::of_texts(["new"].iter()), &[0], Pool::Sum), [0.0; 20]);
    assert_damage_is_safe(&bytes, NodeModel::decode, |model| _ = joined(&model, &fresh[0], 3));
}

#[test]
fn inferred_walk_vectors_tell_apart_graphs_that_were_not_trained_on() {
    let monitor = Monitor::default();
    let graphs: Vec<_> = (0..24).map(|number| ring(10 + number, 1 + number % 2)).collect();
    let sentences = Sentences { length: 4, window: 2, samples: 500 };
    let (model, losses) = WalkModel::train(&graphs[..14], None, sentences, TRAINING, &monitor).unwrap();
    assert!(losses[1] < UNTRAINED_LOSS * 0.75 && model.patterns().count() == 15);

    let bytes = model.encode();
    let model = WalkModel::decode(&bytes).unwrap();
    assert_separated(
        &graphs[14..].iter().map(|graph| model.infer(graph, 1000, &monitor).unwrap()).collect::<Vec<_>>(),
    );
    assert_eq!(model.infer(&walker(3, &[], None), 1000, &monitor), Ok(vec![0.0; 20]));
    assert_damage_is_safe(&bytes, WalkModel::decode, |model| _ = model.infer(&graphs[0], 5, &monitor));

    let edgeless = WalkModel::train(&[walker(3, &[], None)], None, sentences, TRAINING, &monitor);
    assert_eq!(edgeless.err(), Some(Error::NoExamples));
}
