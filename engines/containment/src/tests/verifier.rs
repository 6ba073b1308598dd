//! Each tier alone, and the hand-over between tiers, against the oracle.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use hassedb_graph::stored::StoredBlock;
use hassedb_graph::{EdgeChoice, LabelTest, Monitor, NodeId, Pattern, PatternEdge};

use super::oracle::{Assignment, Oracle, RandomConditions};
use super::random::{Kind, Random};
use super::{Segment, pattern_of};
use crate::matcher::Tiers;
use crate::verify::bitsets::Propagation::{Plain, Refined, Rooted};
use crate::{Error, Host, HostBlock, MatchContext, Matcher, Scratch, Semantics};

/// Bitsets alone with each kind of propagation, lists alone, the constraint solver alone, and hand-overs at several points.
const TIERS: [Tiers; 9] = [
    Tiers { bitsets: true, propagation: Plain, budget: Some(usize::MAX) },
    Tiers { bitsets: true, propagation: Refined, budget: Some(usize::MAX) },
    Tiers { bitsets: true, propagation: Rooted, budget: Some(usize::MAX) },
    Tiers { bitsets: false, propagation: Plain, budget: Some(usize::MAX) },
    Tiers { bitsets: false, propagation: Plain, budget: Some(0) },
    Tiers { bitsets: true, propagation: Plain, budget: Some(0) },
    Tiers { bitsets: true, propagation: Plain, budget: Some(20) },
    Tiers { bitsets: false, propagation: Plain, budget: Some(40) },
    Tiers { bitsets: true, propagation: Plain, budget: None },
];

type Listing = Vec<(Vec<NodeId>, Assignment)>;

fn list(matcher: &Matcher, host: Host<'_>, search: &mut MatchContext<'_>) -> Listing {
    let mut listing = Vec::new();
    let listed = matcher.for_each(host, search, &mut |embedding| {
        listing.push((embedding.nodes.to_vec(), embedding.edges.to_vec()));
        ControlFlow::Continue(())
    });
    listed.map(|()| listing).unwrap()
}

fn covers(pattern: &Pattern, listing: &Listing) -> BTreeSet<impl Ord + use<>> {
    let cover = |(nodes, edges): &(Vec<NodeId>, Assignment)| {
        let distinguished = nodes.iter().zip(&pattern.nodes).filter(|(_, node)| node.distinguished);
        let distinguished: Vec<_> = distinguished.map(|(&image, _)| image).collect();
        (BTreeSet::from_iter(nodes.clone()), BTreeSet::from_iter(edges.clone()), distinguished)
    };
    listing.iter().map(cover).collect()
}

/// What tells embeddings apart: the nodes, and the edges of which every image is wanted.
fn row(pattern: &Pattern, nodes: &[NodeId], edges: &Assignment) -> (Vec<NodeId>, Assignment) {
    let listed = edges.iter().zip(&pattern.edges).filter(|(_, edge)| edge.choice == EdgeChoice::Every);
    (nodes.to_vec(), listed.map(|(&image, _)| image).collect())
}

/// Returns whether there was an embedding.
fn check(segment: &Segment, pattern: &Pattern, induced: bool, seed: u64, scratch: &mut Scratch) -> bool {
    let (graph, host) = (segment.graph(0), segment.hosts.get(0));
    let mut conditions = RandomConditions::new(seed, pattern, &graph);
    let expected = Oracle::embeddings(pattern, &graph, induced, conditions);
    let rows = expected.iter().flat_map(|(nodes, all)| all.iter().map(|edges| row(pattern, nodes, edges)));
    let rows: BTreeSet<_> = rows.collect();
    let search = &mut MatchContext { scratch, conditions: &mut conditions, monitor: &Monitor::default() };
    let [mut every, mut unique] =
        [false, true].map(|unique| segment.matcher(pattern, Semantics { induced, unique }));
    let is_conditional = pattern.conditioned
        || pattern.nodes.iter().any(|node| node.conditioned || node.anchored)
        || pattern.edges.iter().any(|edge| edge.conditioned);
    for tiers in TIERS {
        (every.tiers, unique.tiers) = (tiers, tiers);
        let case = (seed, tiers);
        assert_eq!(every.contains(host, search), Ok(!expected.is_empty()), "{case:?}");
        if !is_conditional {
            let mut found = [false];
            every.contains_each(&[host], &mut found, search.scratch, search.monitor).unwrap();
            assert_eq!(found, [!expected.is_empty()], "{case:?}");
        }
        assert_eq!(every.count(host, search), Ok(rows.len() as u128), "{case:?}");

        let (all, distinct) = (list(&every, host, search), list(&unique, host, search));
        let mut found: Vec<_> = all.iter().map(|(nodes, edges)| row(pattern, nodes, edges)).collect();
        found.sort();
        assert!(found.iter().eq(&rows), "{case:?}");
        assert!(
            all.iter().chain(&distinct).all(|(nodes, edges)| expected[nodes].contains(edges)),
            "{case:?}"
        );
        let covered = covers(pattern, &all);
        assert!(covered == covers(pattern, &distinct) && covered.len() == distinct.len(), "{case:?}");
        assert_eq!(unique.count(host, search), Ok(distinct.len() as u128), "{case:?}");
    }
    !expected.is_empty()
}

/// `host` gives the kind, the nodes and the edges of a host, and the nodes of a pattern.
fn check_many(seeds: Range<u64>, host: impl Fn(&mut Random) -> (Kind, [usize; 3])) {
    let (mut scratch, mut found) = (Scratch::default(), 0);
    for seed in seeds.clone() {
        let random = &mut Random::new(seed);
        let (kind, [nodes, edges, size]) = host(random);
        let graphs = [random.graph(kind, nodes, edges), random.graph(kind, nodes, edges)];
        let source = &graphs[usize::from(random.one_in(3))];
        let mut pattern = random.pattern(source, kind, size);
        if nodes > 20 {
            // Loose wildcards in a large host have too many images for the oracle.
            let is_joined = |node| pattern.edges.iter().any(|edge| edge.source < node && edge.target == node);
            let loose = pattern.nodes.iter_mut().enumerate().skip(1).filter(|(node, _)| !is_joined(*node));
            loose
                .filter(|(_, node)| !matches!(node.label, LabelTest::Is(_)))
                .for_each(|(_, node)| node.label = LabelTest::Is("l1".into()));
        }
        found += usize::from(check(&Segment::of(&graphs), &pattern, random.one_in(3), seed, &mut scratch));
    }
    let cases = seeds.count();
    assert!(cases / 4 < found && found < cases, "{found} of {cases} cases had an embedding");
}

#[test]
fn tiers_agree_with_brute_force_on_small_hosts() {
    check_many(0..4000, |random| (random.kind(), [random.below(8), random.below(16), random.below(6)]));
}

#[test]
fn tiers_agree_with_brute_force_among_many_parallel_edges() {
    check_many(40_000..41_000, |random| {
        (
            Kind { tangled: true, ..random.kind() },
            [2 + random.below(3), 3 + random.below(5), 2 + random.below(2)],
        )
    });
}

#[test]
fn packing_agrees_with_brute_force() {
    let (mut scratch, mut found) = (Scratch::default(), 0);
    for seed in 50_000..50_300 {
        let random = &mut Random::new(seed);
        let (kind, edges) = (Kind { node_labels: 2, ..random.kind() }, 5 + random.below(8));
        let (graph, mut pattern) = (random.graph(kind, 7, edges), Pattern::default());
        while pattern.nodes.len() < 5 {
            let (size, first) = (1 + random.below(3), pattern.nodes.len());
            let part = pattern_of(&random.part(&graph, size));
            pattern.nodes.extend(part.nodes);
            for edge in part.edges {
                pattern.edges.push(PatternEdge {
                    source: first + edge.source,
                    target: first + edge.target,
                    ..edge
                });
            }
        }
        found += usize::from(check(&Segment::of(&[graph]), &pattern, false, seed, &mut scratch));
    }
    assert!((30..270).contains(&found), "{found} of 300 cases had an embedding");
}

#[test]
fn tiers_agree_with_brute_force_on_larger_patterns() {
    check_many(10_000..10_400, |random| {
        (
            Kind { node_labels: 2 + random.below(2), ..random.kind() },
            [12, 14 + random.below(10), 6 + random.below(4)],
        )
    });
}

#[test]
fn tiers_agree_with_brute_force_on_patterns_as_large_as_their_hosts() {
    let mut scratch = Scratch::default();
    for seed in 30_000..30_600 {
        let random = &mut Random::new(seed);
        let (kind, edges) = (random.kind(), random.below(8));
        let graphs = [random.graph(kind, 5, edges), random.graph(kind, 5, edges)];
        let source = &graphs[random.below(2)];
        let pattern = pattern_of(&random.renumbered(source));
        check(&Segment::of(&graphs), &pattern, random.one_in(3), seed, &mut scratch);
    }
}

#[test]
fn wide_masks_agree_with_lists() {
    let kind = Kind { directed: false, node_labels: 20, edge_labels: 1, tangled: false, blanks: false };
    let search = &mut MatchContext {
        scratch: &mut Scratch::default(),
        conditions: &mut (),
        monitor: &Monitor::default(),
    };
    for nodes in [257, 512, 513, 1024, 1025] {
        let random = &mut Random::new(nodes as u64);
        let segment = Segment::of(&[random.graph(kind, nodes, 9 * nodes)]);
        let (graph, host) = (segment.graph(0), segment.hosts.get(0));
        assert_eq!(host.bit_graph().is_some(), nodes <= 1024);
        for size in 2..5 {
            let semantics = Semantics { induced: size % 2 == 0, unique: false };
            let mut matcher = segment.matcher(&pattern_of(&random.part(&graph, size)), semantics);
            let [by_masks, by_lists] = [TIERS[0], TIERS[1]].map(|tiers| {
                matcher.tiers = tiers;
                (matcher.contains(host, search), list(&matcher, host, search))
            });
            assert!(by_masks == by_lists);
        }
    }
}

/// Searches that are long enough to restart, against plain backtracking.
#[test]
fn restarts_lose_no_embedding() {
    let search = &mut MatchContext {
        scratch: &mut Scratch::default(),
        conditions: &mut (),
        monitor: &Monitor::default(),
    };
    let kind = Kind { directed: false, node_labels: 1, edge_labels: 1, tangled: false, blanks: false };
    let mut found = 0;
    for seed in 0..60 {
        let random = &mut Random::new(seed);
        let (segment, induced) = (Segment::of(&[random.graph(kind, 28, 130)]), seed % 2 == 0);
        let pattern =
            pattern_of(&if induced { random.graph(kind, 11, 22) } else { random.graph(kind, 13, 43) });
        let mut matcher = segment.matcher(&pattern, Semantics { induced, unique: false });
        let [plain, solver] = [TIERS[0], TIERS[2]].map(|tiers| {
            matcher.tiers = tiers;
            matcher.contains(segment.hosts.get(0), search).unwrap()
        });
        assert_eq!(plain, solver, "seed {seed}");
        found += usize::from(plain);
    }
    assert!((6..54).contains(&found), "{found} of 60 cases had an embedding");
}

#[test]
fn tiers_agree_with_brute_force_around_each_size_of_mask() {
    check_many(20_000..20_100, |random| {
        let nodes = [64, 65, 128, 129, 256, 257, 400][random.below(7)];
        (
            Kind { node_labels: [10, 30, 200][random.below(3)], ..random.kind() },
            [nodes, nodes, 2 + random.below(3)],
        )
    });
}

#[test]
fn a_stored_block_gives_the_answers_of_a_prepared_one() {
    let (scratch, monitor, mut settled) = (&mut Scratch::default(), &Monitor::default(), 0);
    for seed in 0..200 {
        let random = &mut Random::new(seed);
        let kind = random.kind();
        let graph = |_| {
            let nodes = [0, 6, 12, 12, 70][random.below(5)];
            random.graph(kind, nodes, nodes * 3 / 4)
        };
        let graphs: Vec<_> = (0..24).map(graph).collect();
        let segment = Segment::of(&graphs);
        let bytes = StoredBlock::encode_packed(segment.hosts.block());
        let stored = StoredBlock::new(bytes, kind.directed, usize::MAX).unwrap();
        // With room, the block is prepared somewhere among the patterns.
        let block = Arc::new(HostBlock::new(stored, seed % 4 == 0, |_| seed % 2 == 0));
        for source in &graphs[..10] {
            let size = random.below(7);
            let pattern = random.pattern(source, kind, size);
            if !pattern.is_self_contained() {
                continue;
            }
            let semantics = Semantics { induced: random.one_in(5), unique: false };
            let (matcher, answers) =
                (segment.matcher(&pattern, semantics), segment.scan(&pattern, semantics));
            let asked: Vec<_> = (0..graphs.len() as u32).filter(|_| random.one_in(2)).collect();
            let (mut rows, block_at) = (asked.clone(), |row| Ok::<_, Error>((block.clone(), row)));
            matcher.retain(&mut rows, block_at, &segment.alphabet, scratch, monitor).unwrap();
            assert!(rows.iter().eq(asked.iter().filter(|&&row| answers[row as usize])), "seed {seed}");
            settled += usize::from(matcher.quick_check(&block, 0, &segment.alphabet, scratch).is_some());
        }
    }
    assert!(settled > 100, "{settled}");
}
