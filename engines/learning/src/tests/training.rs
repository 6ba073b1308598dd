//! What trained models can and cannot tell apart, and that training repeats itself.

use fastrand::Rng;
use hassedb_cliques::Budget;
use hassedb_graph::{Graph, Monitor, Property, WeightedGraph};

use super::{graph_of, random_graph, random_matrix};
use crate::{
    Classifier, Convolution, Dataset, Descent, Design, Error, Example, LabelUse, Network, NodeTraining, Pool,
    Schedule, Targets, Topology, cross_validate, label_nodes,
};

const SCHEDULE: Schedule = Schedule {
    epochs: 12,
    patience: 12,
    batch: 16,
    validation: 0.1,
    descent: Descent { learning_rate: 3e-3, weight_decay: 0.0, dropout: 0.1 },
    seed: 0,
};
const CLIQUEPH: Topology = Topology { position: 1, filtrations: 2, max_size: 4, clique_edges: false };

fn dataset(graphs: &[Graph], classes: impl Iterator<Item = i64>, topology: Option<Topology>) -> Dataset {
    let network = Network { convolution: Convolution::Gin, width: 8, depth: 2, topology, pool: Pool::Mean };
    let examples: Vec<_> = graphs.iter().cloned().map(Example::from).collect();
    let design = Design {
        network: Some(network),
        labels: LabelUse::all_of(&examples),
        node_properties: vec![],
        graph_properties: vec![],
    };
    let targets = Targets::classes(&classes.map(Property::Int).collect::<Vec<_>>()).unwrap();
    Dataset::new(design, examples, targets, Budget::DEFAULT, &Monitor::default()).unwrap()
}

/// A ring of 16 with chords, 6-regular, its nodes in random order. The first has cliques of four; the second
/// has triangles and nothing larger.
fn circulant(class: i64, random: &mut Rng) -> Graph {
    let mut names: Vec<_> = (0..16).collect();
    random.shuffle(&mut names);
    let jumps = [[1, 2, 3], [1, 3, 4]][class as usize];
    graph_of(&[""; 16], (0..16).flat_map(|node| jumps.map(|jump| [names[node], names[(node + jump) % 16]])))
}

#[test]
fn cliqueph_tells_regular_graphs_apart_and_message_passing_cannot() {
    let (random, classes) = (&mut Rng::with_seed(0), (0..80).map(|graph| graph % 2));
    let graphs: Vec<_> = classes.clone().map(|class| circulant(class, random)).collect();
    for (topology, expected) in [(None, 0.5), (Some(CLIQUEPH), 1.0)] {
        let folds =
            cross_validate(&dataset(&graphs, classes.clone(), topology), 2, &SCHEDULE, &Monitor::default());
        assert!(folds.as_ref().unwrap().iter().all(|fold| fold.accuracy == Some(expected)), "{folds:?}");
    }
}

/// With classes drawn at random, a fold that leaked into training would score well above chance.
#[test]
fn test_folds_are_never_learned() {
    let random = &mut Rng::with_seed(0);
    let examples = (0..200).map(|_| Example {
        graph_values: random_matrix(1, 400, random).values().to_vec(),
        ..graph_of(&[], []).into()
    });
    let design = Design {
        network: None,
        labels: LabelUse::Nothing,
        node_properties: vec![],
        graph_properties: vec![],
    };
    let targets =
        Targets::classes(&(0..200).map(|graph| Property::Int(graph % 2)).collect::<Vec<_>>()).unwrap();
    let (monitor, schedule) = (&Monitor::default(), &Schedule { validation: 0.0, ..SCHEDULE });
    let dataset = Dataset::new(design, examples.collect(), targets, Budget::DEFAULT, monitor).unwrap();

    assert!(
        Classifier::train(&dataset, schedule, monitor)
            .unwrap()
            .1
            .contains(&("training_accuracy".into(), 1.0))
    );
    let folds = cross_validate(&dataset, 5, schedule, monitor).unwrap();
    assert!(folds.iter().map(|fold| fold.accuracy.unwrap()).sum::<f64>() / 5.0 < 0.62, "{folds:?}");
}

#[test]
fn groups_stay_whole_and_parts_get_their_share() {
    for seed in 0..20 {
        let random = &mut Rng::with_seed(seed);
        let groups: Vec<_> = (0..1000).map(|_| random.usize(..20) * random.usize(..20)).collect();
        let classes: Vec<_> = groups.iter().map(|group| random.usize(..20) <= group % 4).collect();
        let values: Vec<_> = classes.iter().map(|&class| Property::Int(class.into())).collect();
        let read = if seed % 2 == 0 { Targets::classes } else { Targets::numbers };
        let targets = read(&values).unwrap().grouped(groups.clone());

        let folds = targets.folds(5, seed).unwrap();
        let mut all = folds.concat();
        all.sort_unstable();
        assert!(all.into_iter().eq(0..1000));
        let share_none =
            |a: &[usize], b: &[usize]| a.iter().all(|&a| b.iter().all(|&b| groups[a] != groups[b]));
        let actives = |graphs: &[usize]| graphs.iter().filter(|&&graph| classes[graph]).count();
        for (number, fold) in folds.iter().enumerate() {
            assert!(folds[..number].iter().all(|other| share_none(fold, other)));
            assert!(fold.len().abs_diff(200) <= 25, "{}", fold.len());
            assert!(actives(fold).abs_diff(actives(&folds.concat()) / 5) <= 6);
        }
        let [training, validation] = targets.hold_out((0..1000).collect(), 0.2, random);
        assert!(share_none(&training, &validation) && validation.len().abs_diff(200) <= 25);
        assert_ne!(folds, targets.folds(5, seed + 1).unwrap());
    }
}

fn train_small(threads: usize, seed: u64) -> Classifier {
    let random = &mut Rng::with_seed(0);
    let graphs: Vec<_> = (0..20).map(|_| random_graph(40, 0.15, random)).collect();
    let (dataset, schedule) =
        (dataset(&graphs, (0..20).map(|n| n % 2), Some(CLIQUEPH)), Schedule { epochs: 2, seed, ..SCHEDULE });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| Classifier::train(&dataset, &schedule, &Monitor::default())).unwrap().0
}

#[test]
fn the_seed_decides_the_weights_and_the_threads_do_not() {
    let bytes = train_small(1, 0).encode();
    assert!(bytes == train_small(3, 0).encode());
    assert!(bytes != train_small(1, 1).encode());
}

#[test]
fn damaged_bytes_give_an_error_or_a_model_that_runs() {
    let (bytes, random) = (train_small(1, 0).encode(), &mut Rng::with_seed(0));
    let predict = |bytes: &[u8]| {
        let example = graph_of(&["a", "z", ""], [[0, 1], [1, 2], [0, 2]]).into();
        Classifier::decode(bytes)?.predict(example, Budget::DEFAULT, &Monitor::default())
    };
    assert_eq!(predict(&bytes).unwrap().len(), 2);
    assert!(matches!(predict(&bytes[..bytes.len() - 1]), Err(Error::Damaged(_))));
    // The settings come first, and the first shapes soon after.
    let damage = |position: usize| {
        let mut bytes = bytes.clone();
        bytes[position] ^= random.u8(1..);
        predict(&bytes)
    };
    assert!((0..90).map(damage).filter(Result::is_err).count() > 10);
}

#[test]
fn a_few_known_nodes_label_two_communities() {
    let random = &mut Rng::with_seed(0);
    let pairs = (0..60).flat_map(|a| (0..a).map(move |b| [b, a]));
    let edges: Vec<_> =
        pairs.filter(|[a, b]| random.f32() < if a % 2 == b % 2 { 0.35 } else { 0.01 }).collect();
    let graph = WeightedGraph::from_edges(60, &edges, None);
    let identity = crate::Matrix::new(60, 60, (0..3600).map(|at| f32::from(at % 61 == 0)).collect());
    let known: Vec<_> = (0..60).map(|node| (node < 10).then_some(node % 2)).collect();
    for (convolution, mu) in [(Convolution::Gcn, 0.0), (Convolution::Cheb, 1.0)] {
        let settings = NodeTraining { convolution, mu, width: 16, epochs: 60, ..Default::default() };
        let chances = label_nodes(&graph, &identity, &known, &settings, &Monitor::default()).unwrap();
        let right = chances.iter().enumerate().filter(|(node, row)| row[node % 2] > 0.5).count();
        assert!(right >= 57, "{convolution:?}: {right}");
    }
}
