//! Each tier alone, and the hand-over between tiers, against the oracle.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};

use hassedb_graph::{Monitor, NodeId, Pattern};

use super::Segment;
use super::oracle::{Assignment, Oracle, Whims};
use super::random::{Kind, Random};
use crate::matcher::Tiers;
use crate::{Host, Matcher, Scratch, Search, Semantics};

/// Masks alone, lists alone, the strong tier alone, and hand-overs at several points.
const TIERS: [Tiers; 6] = [
    Tiers { masks: true, budget: Some(usize::MAX) },
    Tiers { masks: false, budget: Some(usize::MAX) },
    Tiers { masks: false, budget: Some(0) },
    Tiers { masks: true, budget: Some(20) },
    Tiers { masks: false, budget: Some(40) },
    Tiers { masks: true, budget: None },
];

type Listing = Vec<(Vec<NodeId>, Assignment)>;

fn list(matcher: &Matcher, host: Host<'_>, search: &mut Search<'_>) -> Listing {
    let mut listing = Vec::new();
    let listed = matcher.for_each(host, search, &mut |embedding| {
        listing.push((embedding.nodes.to_vec(), embedding.edges.to_vec()));
        ControlFlow::Continue(())
    });
    listed.map(|()| listing).unwrap()
}

fn covers(listing: &Listing) -> BTreeSet<impl Ord + use<>> {
    let cover = |(nodes, edges): &(Vec<_>, Vec<_>)| {
        (BTreeSet::from_iter(nodes.clone()), BTreeSet::from_iter(edges.clone()))
    };
    listing.iter().map(cover).collect()
}

/// Returns whether there was an embedding.
fn check(segment: &Segment, pattern: &Pattern, induced: bool, seed: u64, scratch: &mut Scratch) -> bool {
    let (graph, host) = (segment.graph(0), segment.hosts.get(0));
    let mut whims = Whims { seed, nodes: graph.node_count() };
    let expected = Oracle::embeddings(pattern, &graph, induced, whims);
    let search = &mut Search { scratch, conditions: &mut whims, monitor: &Monitor::default() };
    let [mut every, mut unique] =
        [false, true].map(|unique| segment.matcher(pattern, Semantics { induced, unique }));
    for tiers in TIERS {
        (every.tiers, unique.tiers) = (tiers, tiers);
        let case = (seed, tiers);
        assert_eq!(every.contains(host, search), Ok(!expected.is_empty()), "{case:?}");
        assert_eq!(every.count(host, search), Ok(expected.len() as u128), "{case:?}");

        let (mut all, distinct) = (list(&every, host, search), list(&unique, host, search));
        all.sort();
        assert!(all.iter().map(|(nodes, _)| nodes).eq(expected.keys()), "{case:?}");
        assert!(
            all.iter().chain(&distinct).all(|(nodes, edges)| expected[nodes].contains(edges)),
            "{case:?}"
        );
        assert!(covers(&all) == covers(&distinct) && covers(&all).len() == distinct.len(), "{case:?}");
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
        let pattern = random.pattern(source, kind, size);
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
fn tiers_agree_with_brute_force_on_larger_patterns() {
    check_many(10_000..10_400, |random| {
        (
            Kind { node_labels: 2 + random.below(2), ..random.kind() },
            [12, 14 + random.below(10), 6 + random.below(4)],
        )
    });
}

#[test]
fn tiers_agree_with_brute_force_around_each_size_of_mask() {
    check_many(20_000..20_120, |random| {
        let nodes = [64, 65, 128, 129, 256, 257, 400][random.below(7)];
        (
            Kind { node_labels: [10, 30, 200][random.below(3)], ..random.kind() },
            [nodes, nodes, 2 + random.below(3)],
        )
    });
}
