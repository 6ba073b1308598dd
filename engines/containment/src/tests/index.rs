//! The index never loses an answer, and survives damage.

use std::sync::Arc;

use hassedb_graph::{Graph, Interrupted, Monitor, Pattern};

use super::random::{Kind, Random};
use super::{Segment, pattern_of};
use crate::{Candidates, Error, FeatureRankings, Index, Page, Pruning, Semantics, Wanted, build_index};

fn pages_of(segment: &Segment, monitor: &Monitor) -> Result<Vec<Vec<u8>>, Error> {
    build_index(std::slice::from_ref(segment.hosts.block()), &segment.census, monitor)
}

fn load(pages: &[Vec<u8>], number: usize) -> Result<Arc<Page>, Error> {
    Page::decode(pages.get(number).ok_or(Error::Damaged("no such page"))?.clone()).map(Arc::new)
}

fn hosts_of(segment: &Segment, pages: &[Vec<u8>], pattern: &Pattern) -> Result<Candidates, Error> {
    let wanted = Wanted::new(pattern, Semantics::default(), Pruning::Full);
    Index::decode(&pages[0])?.hosts_of(wanted, &segment.alphabet, &mut |number| load(pages, number))
}

/// Mostly sparse graphs; in every second collection some are too dense to be counted in full.
fn collection(random: &mut Random, kind: Kind) -> Vec<Graph> {
    let (rows, dense) = (8 + random.below(130), random.one_in(2));
    let graph = |_| {
        let nodes = random.below(13);
        let edges = if dense && random.one_in(8) { 8 * nodes } else { random.below(nodes + 4) };
        random.graph(kind, nodes, edges)
    };
    (0..rows).map(graph).collect()
}

#[test]
fn no_host_is_lost_and_exact_candidates_are_all_answers() {
    let (mut exact, mut misses, mut removed) = (0, 0, 0);
    for seed in 0..150 {
        let random = &mut Random::new(seed);
        let mut kind = random.kind();
        if random.one_in(10) {
            (kind.node_labels, kind.edge_labels) = (300, 20);
        }
        let graphs = collection(random, kind);
        let segment = Segment::of(&graphs);
        let pages = pages_of(&segment, &Monitor::default()).unwrap();
        let index = Index::decode(&pages[0]).unwrap();
        for _ in 0..30 {
            let (source, size) = (&graphs[random.below(graphs.len())], random.below(9));
            let pattern = random.pattern(source, kind, size);
            let semantics = Semantics { induced: random.one_in(4), unique: false };
            let answers = segment.scan(&pattern, semantics);
            for pruning in [Pruning::Off, Pruning::Auto, Pruning::Full] {
                let page = &mut |number| load(&pages, number);
                let part = pattern.injective_part();
                let found =
                    index.hosts_of(Wanted::new(&part, semantics, pruning), &segment.alphabet, page).unwrap();
                for (row, &answer) in answers.iter().enumerate() {
                    assert!(
                        if found.rows[row] { answer || !found.exact } else { !answer },
                        "seed {seed}: {pattern:?}"
                    );
                    misses += usize::from(pruning == Pruning::Full && !answer);
                    removed += usize::from(pruning == Pruning::Full && !found.rows[row]);
                }
                exact += usize::from(found.exact);
            }
        }
    }
    assert!(exact > 500 && 4 * removed > 3 * misses, "{exact} exact; {removed} of {misses} removed");
}

#[test]
fn features_ranked_in_one_segment_lose_no_host_in_another() {
    let mut removed = 0;
    for seed in 0..60 {
        let random = &mut Random::new(seed);
        let kind = random.kind();
        let collections: Vec<_> = (0..4).map(|_| collection(random, kind)).collect();
        let segments: Vec<_> = collections.iter().map(|graphs| Segment::of(graphs)).collect();
        let pages: Vec<_> = segments.iter().map(|it| pages_of(it, &Monitor::default()).unwrap()).collect();
        for source in collections[0].iter().take(8) {
            let size = random.below(9);
            let pattern = random.pattern(source, kind, size);
            let (part, rankings) = (pattern.injective_part(), FeatureRankings::default());
            for (segment, pages) in segments.iter().zip(&pages) {
                let answers = segment.scan(&pattern, Semantics::default());
                let some: Vec<_> = (0..answers.len() as u32).step_by(3).collect();
                let among = random.one_in(3).then_some(&some[..]);
                let wanted = Wanted::new(&part, Semantics::default(), Pruning::Full);
                let index = Index::decode(&pages[0]).unwrap();
                let [ranked, afresh] = [Some(&rankings), None].map(|rankings| {
                    let page = &mut |number| load(pages, number);
                    index
                        .hosts_of(Wanted { among, rankings, ..wanted }, &segment.alphabet, page)
                        .unwrap()
                        .rows
                });
                assert!(ranked.ones().eq(afresh.ones()), "seed {seed}");
                for (row, &answer) in answers.iter().enumerate().step_by(if among.is_some() { 3 } else { 1 })
                {
                    assert!(ranked[row] || !answer, "seed {seed}");
                    removed += usize::from(!ranked[row]);
                }
            }
        }
    }
    assert!(removed > 10_000, "{removed}");
}

#[test]
fn no_stored_pattern_is_lost() {
    let mut removed = 0;
    for seed in 0..150 {
        let random = &mut Random::new(seed);
        let kind = random.kind();
        let host_kind =
            Kind { node_labels: kind.node_labels + random.below(2), blanks: random.one_in(2), ..kind };
        let edges = [12, 20, 70][random.below(3)];
        let host = random.graph(host_kind, 12, edges);
        let stored = |row: usize| match row % 2 {
            0 if seed % 2 == 0 => random.part(&host, row % 9),
            _ => random.graph(kind, row % 7, row % 8),
        };
        let graphs: Vec<_> = (0..50).map(stored).collect();
        let segment = Segment::of(&graphs);
        let pages = pages_of(&segment, &Monitor::default()).unwrap();
        let index = Index::decode(&pages[0]).unwrap();
        let rows = index.patterns_in(&host, &segment.alphabet, &mut |number| load(&pages, number)).unwrap();
        let host = Segment::of(&[host]);
        for row in (0..graphs.len()).filter(|&row| !rows[row]) {
            assert!(!host.scan(&pattern_of(&graphs[row]), Semantics::default())[0], "seed {seed}, row {row}");
            removed += 1;
        }
    }
    assert!(removed > 500, "{removed} removed");
}

#[test]
fn pages_do_not_depend_on_threads() {
    let random = &mut Random::new(1);
    let kind = Kind { directed: false, node_labels: 3, edge_labels: 1, tangled: false, blanks: false };
    let segment = Segment::of(&(0..4000).map(|_| random.graph(kind, 30, 22)).collect::<Vec<_>>());
    let [one, three] = [1, 3].map(|threads| {
        let (pool, monitor) =
            (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), Monitor::default());
        let pages = pool.install(|| pages_of(&segment, &monitor)).unwrap();
        assert_eq!(monitor.progress().done, 4000);
        pages
    });
    assert!(one == three);
}

#[test]
fn building_can_be_cancelled() {
    let (random, monitor) = (&mut Random::new(2), Monitor::default());
    let kind = random.kind();
    monitor.cancel();
    assert_eq!(
        pages_of(&Segment::of(&collection(random, kind)), &monitor),
        Err(Interrupted::Cancelled.into())
    );
}

#[test]
fn damaged_pages_never_panic() {
    let random = &mut Random::new(3);
    let kind = Kind { directed: false, node_labels: 3, edge_labels: 1, tangled: false, blanks: true };
    let graphs: Vec<_> = (0..70).map(|_| random.graph(kind, 7, 7)).collect();
    let segment = Segment::of(&graphs);
    let whole = pages_of(&segment, &Monitor::default()).unwrap();
    for length in 0..whole[0].len().min(400) {
        assert!(matches!(Index::decode(&whole[0][..length]), Err(Error::Damaged(_))));
    }
    let mut noticed = 0;
    for _ in 0..2000 {
        let mut pages = whole.clone();
        let page = &mut pages[random.below(whole.len())];
        let reach = if random.one_in(2) { page.len() } else { page.len().min(24) };
        let position = random.below(reach);
        if random.one_in(8) {
            page.truncate(position)
        } else {
            page[position] = random.below(256) as u8
        }

        let graph = &graphs[random.below(graphs.len())];
        // A search reads only the entries that it needs.
        let mut patterns = graphs.iter().take(8).chain([graph]).map(pattern_of);
        noticed += usize::from(patterns.any(|pattern| hosts_of(&segment, &pages, &pattern).is_err()));
        if let Ok(index) = Index::decode(&pages[0]) {
            _ = index.patterns_in(graph, &segment.alphabet, &mut |number| load(&pages, number));
        }
    }
    assert!(noticed > 100, "{noticed}");
}

#[test]
fn the_embedding_is_monotone_and_ignores_numbering() {
    for seed in 0..1500 {
        let random = &mut Random::new(seed);
        let (kind, edges, size) = (random.kind(), random.below(20), random.below(12));
        let host = random.graph(kind, 11, edges);
        let alphabet = Segment::of(std::slice::from_ref(&host)).alphabet;
        let vector = |graph: &Graph| crate::index::supergraph::vector(graph, &alphabet, kind.directed, 5);
        let (whole, counted) = vector(&host);
        let is_counted = |family: usize| counted >> family & 1 == 1;
        let (renumbered, part) = (vector(&random.renumbered(&host)), vector(&random.part(&host, size)));
        for (key, count) in part.0.iter().chain(&renumbered.0).filter(|(key, _)| is_counted(key.family())) {
            assert!(whole.get(key) >= Some(count), "seed {seed}: {key:?}");
        }
        assert!(counted & renumbered.1 != u8::MAX || whole == renumbered.0, "seed {seed}");
    }
}
