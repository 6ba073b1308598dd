//! Whatever the weights, the learned embeddings never rule out an embedding.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use hassedb_graph::{Graph, Monitor, NodeId, Pattern};

use super::oracle::{Oracle, RandomConditions};
use super::random::Random;
use super::{Segment, by_rule, pattern_of};
use crate::learned::{
    Affine, COUNTS, Layer, Monotone, NodeVectors, ONE, OrderIndex, Parameters, Side, Subject, Vocabulary,
};
use crate::{Conditions, Error, MatchContext, Scratch, Semantics};

/// It knows only some of the labels that random graphs have. One model in four has weights so large, and biases
/// so low, that its states depend on sums at the edge of saturation.
fn model(random: &mut Random) -> Monotone {
    let (width, depth, extreme) = (1 + random.below(20), random.below(4), random.one_in(4));
    let (summed, node) = (1 + random.below(20), 1 + random.below(70));
    let vocabulary = |random: &mut Random| Vocabulary::commonest(["l1", "l0", "l5"], random.below(4));
    let (node_labels, edge_labels) = (vocabulary(random), vocabulary(random));
    let mut affine = |inputs: usize, outputs: usize| {
        let mut weight = |_| {
            if extreme {
                u16::MAX - random.below(2000) as u16
            } else {
                u16::from(random.below(inputs) < 3) * random.below(ONE.into()) as u16
            }
        };
        let weights = (0..inputs * outputs).map(&mut weight).collect();
        let lowest = if extreme { i32::MAX as usize } else { 1 << 15 };
        Affine { weights, bias: (0..outputs).map(|_| -(random.below(lowest) as i32)).collect() }
    };
    let layer = |_| Layer {
        own: affine(width, width),
        across: (0..edge_labels.rows()).map(|_| affine(width, width).weights).collect(),
    };
    let layers = (0..depth).map(layer).collect();
    let (input, readouts) =
        (affine(COUNTS + node_labels.rows(), width), [summed, node].map(|n| affine(width * (depth + 1), n)));
    Monotone::new(Parameters { node_labels, edge_labels, input, layers, readouts, selectivity: 1.0 }).unwrap()
}

fn host(graph: &Graph) -> Subject<'_> {
    Subject::new(graph.view(), graph.labels(), Side::Host)
}

fn readouts(model: &Monotone, subject: &Subject<'_>) -> Vec<Vec<u16>> {
    let mut readouts = Vec::new();
    model.embed_nodes(subject, &Monitor::default(), |readout| readouts.push(readout.to_vec())).unwrap();
    readouts
}

#[test]
fn every_node_of_every_embedding_is_below_its_image() {
    let (monitor, mut mapped, mut refused) = (&Monitor::default(), 0, 0);
    for seed in 0..1500 {
        let random = &mut Random::new(seed);
        let (kind, edges, hops) = (random.kind(), random.below(20), 1 + random.below(4));
        let graph = random.graph(kind, 7, edges);
        let (pattern, model) = (random.pattern(&graph, kind, 4).injective_part().into_owned(), model(random));
        let subjects = [Subject::pattern(&pattern), host(&graph)];
        let [wanted, has] = subjects.each_ref().map(|subject| readouts(&model, subject));
        let [walks, hosts] =
            subjects.each_ref().map(|subject| NodeVectors::of(subject, hops, monitor).unwrap());
        for images in
            Oracle::embeddings(&pattern, &graph, false, RandomConditions::new(seed, &pattern, &graph)).keys()
        {
            for (node, &image) in images.iter().enumerate() {
                assert!(
                    wanted[node].iter().zip(&has[image.index()]).all(|(low, high)| low <= high),
                    "seed {seed}"
                );
                assert!(walks.may_map(node, &hosts, 0, image), "seed {seed}");
                mapped += 1;
            }
        }
        refused += graph
            .view()
            .nodes()
            .filter(|&image| !wanted.is_empty() && !walks.may_map(0, &hosts, 0, image))
            .count();
    }
    assert!(mapped > 10_000 && refused > 2000, "{mapped}, {refused}");
}

struct Screen([NodeVectors; 2]);

impl Conditions for Screen {
    fn screens(&self) -> bool {
        true
    }

    fn may_map(&mut self, pattern_node: usize, node: NodeId) -> bool {
        self.0[0].may_map(pattern_node, &self.0[1], 0, node)
    }
}

#[test]
fn screening_nodes_changes_no_count_in_any_tier() {
    let (monitor, scratch) = (&Monitor::default(), &mut Scratch::default());
    for seed in 0..400 {
        let random = &mut Random::new(seed);
        let kind = random.kind();
        let graph = random.graph(kind, 20, 35);
        let (pattern, segment) = (
            random.pattern(&graph, kind, 5).injective_part().into_owned(),
            Segment::of(std::slice::from_ref(&graph)),
        );
        let semantics = Semantics { induced: random.one_in(3), unique: random.one_in(3) };
        let expected = segment.count(&pattern, semantics, monitor);
        let subjects = [Subject::pattern(&pattern), host(&graph)];
        let conditions = &mut Screen(subjects.map(|subject| NodeVectors::of(&subject, 2, monitor).unwrap()));
        let mut matcher = segment.matcher(&pattern, semantics);
        for (bitsets, budget) in [(true, None), (false, None), (false, Some(0)), (false, Some(30))] {
            (matcher.tiers.bitsets, matcher.tiers.budget) = (bitsets, budget);
            let found =
                matcher.count(segment.hosts.get(0), &mut MatchContext { scratch, conditions, monitor });
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}

/// The rows that the index of a model leaves.
fn survivors(segment: &Segment, model: &Monotone, patterns: &[Pattern]) -> Vec<FixedBitSet> {
    let (monitor, block) = (&Monitor::default(), segment.hosts.block());
    let pages =
        OrderIndex::build(&model.encode(), std::slice::from_ref(block), &segment.census.labels, monitor)
            .unwrap();
    let index = OrderIndex::decode(&pages[0]).unwrap();
    let prune = |pattern: &Pattern| {
        let mut rows = FixedBitSet::from_iter(0..block.len());
        index
            .prune(&pattern.injective_part(), &mut rows, None, monitor, &mut |page| {
                Ok::<_, Error>(Arc::new(pages[page].clone()))
            })
            .unwrap();
        rows
    };
    patterns.iter().map(prune).collect()
}

#[test]
fn the_index_never_loses_an_answer() {
    let (mut answers, mut removed) = (0, 0);
    for seed in 0..150 {
        let random = &mut Random::new(seed);
        // Some graphs are too dense to count in, some have more vectors than a front holds, and some segments
        // fill more than a page.
        let (count, nodes, degree) = [(1100, 4, 2), (8, 500, 3), (8, 24, 14), (30, 12, 3)][seed as usize % 4];
        let (count, kind) = (if seed > 4 { count.min(30) } else { count }, random.kind());
        let graphs: Vec<_> = (0..count).map(|_| random.graph(kind, nodes, nodes * degree / 2)).collect();
        let mut pattern = |size: usize| {
            let mut pattern = random.pattern(&graphs[size % count], kind, size);
            pattern.nodes.iter_mut().for_each(|node| node.anchored = false);
            pattern
        };
        let patterns: Vec<_> = (1..9).map(&mut pattern).collect();
        let segment = Segment::of(&graphs);
        for (pattern, rows) in patterns.iter().zip(survivors(&segment, &model(random), &patterns)) {
            for (row, is_answer) in segment.scan(pattern, Semantics::default()).into_iter().enumerate() {
                assert!(!is_answer || rows.contains(row), "seed {seed}, row {row}");
                answers += usize::from(is_answer);
                removed += usize::from(!rows.contains(row));
            }
        }
    }
    assert!(answers > 5000 && removed > 2000, "{answers}, {removed}");
}

#[test]
fn a_profile_allows_what_the_rounded_vectors_do() {
    let (monitor, mut verdicts) = (&Monitor::default(), [0; 2]);
    for seed in 0..600 {
        let random = &mut Random::new(seed);
        let (kind, model) = (random.kind(), model(random));
        let graphs =
            [(1 + random.below(30), 25), (30, 45)].map(|(nodes, edges)| random.graph(kind, nodes, edges));
        let subjects = [Subject::new(graphs[0].view(), graphs[0].labels(), Side::Pattern), host(&graphs[1])];
        let summed = model.shape().summed;

        let [own, others] = subjects.each_ref().map(|subject| model.embed(subject, monitor).unwrap());
        let is_summed = own.iter().zip(&others).take(summed).all(|(low, high)| low <= high);
        let [wanted, has] = subjects.each_ref().map(|subject| readouts(&model, subject));
        let is_below = |low: &[u16], high: &[u16]| {
            low.iter().zip(high).skip(summed).all(|(&low, &high)| low.min(255) / 16 <= high.min(255) / 16)
        };
        let expected = is_summed && wanted.iter().all(|low| has.iter().any(|high| is_below(low, high)));

        let [wanted, has] = subjects.each_ref().map(|subject| model.profile(subject, monitor).unwrap());
        assert_eq!(model.shape().allows(&wanted, &has), expected, "seed {seed}");
        verdicts[usize::from(expected)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 30), "{verdicts:?}");
}

/// A graph is the hardest pattern for itself: both sides meet every limit, and must err apart.
#[test]
fn a_graph_past_every_limit_contains_itself() {
    let monitor = &Monitor::default();
    for seed in 0..12 {
        let random = &mut Random::new(seed);
        let kind = random.kind();
        let graph =
            if seed % 2 == 0 { random.graph(kind, 1500, 2500) } else { by_rule(60, |a, b| (a * b) % 31 > 0) };
        let (model, pattern) = (model(random), pattern_of(&graph));
        let [wanted, has] = [Subject::pattern(&pattern), host(&graph)]
            .map(|subject| model.profile(&subject, monitor).unwrap());
        assert!(model.shape().allows(&wanted, &has), "seed {seed}");
    }
}

#[test]
fn counts_are_of_paths_cycles_and_cliques() {
    let counts = host(&by_rule(4, |_, _| true)).counts(&Monitor::default()).unwrap();
    // The magnitudes of 1, 3 and 6.
    let (one, three, six) = (16, 32, 44);
    let (paths, cycles) = ([three, six, six, 0, 0, 0, 0], [three, three, 0, 0, 0, 0]);
    assert_eq!(counts[0][..COUNTS / 2], [&paths[..], &cycles, &[one]].concat());
}

#[test]
fn a_model_with_the_wrong_shapes_is_refused() {
    let model = model(&mut Random::new(0));
    let (bytes, mut parameters) = (model.encode(), model.parameters().clone());
    assert!((0..bytes.len()).step_by(97).all(|length| Monotone::decode(&bytes[..length]).is_err()));
    parameters.input.weights.pop();
    assert!(Monotone::new(parameters).is_err());
}
