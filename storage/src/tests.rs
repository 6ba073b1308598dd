//! Storage alone. Under test, segments, blocks and values are tiny, so that every boundary is crossed.

use std::path::Path;
use std::sync::Arc;

use hassedb_graph::{Graph, GraphBuilder, GraphId, Monitor, NodeId};

use crate::{Access, Cache, Content, Deriver, Store};

/// Stores the number of graphs.
struct Counter(u32);

impl Deriver for Counter {
    fn kind(&self) -> &'static str {
        "counter"
    }

    fn version(&self) -> u32 {
        self.0
    }

    fn is_automatic(&self) -> bool {
        true
    }

    fn build(&self, content: Content<'_>, _: &Monitor) -> hassedb_graph::Result<Vec<Vec<u8>>> {
        Ok(vec![vec![content.blocks.iter().map(|block| block.len() as u8).sum()]])
    }
}

fn open(path: &Path, version: u32) -> Arc<Store> {
    Store::open(Some(path), Access::Write, Cache::default(), vec![Arc::new(Counter(version))]).unwrap()
}

/// A graph whose edges do not compress.
fn scattered(nodes: u32) -> Graph {
    let mut builder = GraphBuilder::undirected();
    for node in 0..nodes {
        builder.add_node(&(node % 3).to_string());
        builder.add_edge(NodeId(node), NodeId(node.wrapping_pow(7) % nodes), "");
    }
    builder.build().unwrap()
}

fn append(store: &Arc<Store>, graphs: impl IntoIterator<Item = Graph>) {
    let monitor = Monitor::default();
    let mut transaction = store.begin(&monitor).unwrap();
    let mut appender = transaction.appender("t", &monitor);
    graphs.into_iter().for_each(|graph| _ = appender.push(&graph).unwrap());
    appender.finish(false).unwrap();
    transaction.commit().unwrap();
}

/// Each graph with its id, after a full check.
fn stored(store: &Store) -> Vec<(u64, Graph)> {
    let snapshot = store.snapshot();
    let collection = snapshot.collection("t").unwrap();
    store.check(&snapshot, collection, &Monitor::default()).unwrap();
    let rows = |segment: crate::Segment| {
        segment
            .live_rows()
            .ones()
            .map(|row| (segment.id(row).0, segment.graph(row).unwrap()))
            .collect::<Vec<_>>()
    };
    snapshot.segments(collection).flat_map(|segment| rows(segment.unwrap())).collect()
}

fn segments(store: &Store) -> usize {
    store.snapshot().collection("t").unwrap().segment_count()
}

#[test]
fn a_large_graph_spans_many_values_among_small_ones() {
    let folder = tempfile::tempdir().unwrap();
    let graphs = [30_000, 3, 0, 20_000, 5].map(scattered);
    append(&open(folder.path(), 1), graphs.clone());
    let found = stored(&open(folder.path(), 1));
    assert_eq!(found.len(), graphs.len());
    for ((_, found), graph) in found.iter().zip(&graphs) {
        assert!(found.view().edges().eq(graph.view().edges()));
        assert!(graph.view().nodes().all(|node| found.node_label(node) == graph.node_label(node)));
    }
}

#[test]
fn single_inserts_merge_and_compaction_fills_segments() {
    let (folder, monitor) = (tempfile::tempdir().unwrap(), Monitor::default());
    let store = open(folder.path(), 1);
    (0..150).for_each(|_| append(&store, [scattered(4)]));
    assert!(segments(&store) <= 150 / 16 + 4, "{} segments", segments(&store));

    let mut transaction = store.begin(&monitor).unwrap();
    let doomed = (0..150).filter(|id| id % 5 == 0 || (32..48).contains(id));
    transaction.delete("t", doomed.clone().map(GraphId).collect(), &monitor).unwrap();
    transaction.compact("t", &monitor).unwrap();
    transaction.commit().unwrap();
    assert_eq!(segments(&store), 2);
    let kept = (0..150).filter(|id| !doomed.clone().any(|gone| gone == *id));
    assert!(stored(&store).into_iter().map(|(id, _)| id).eq(kept));
}

#[test]
fn a_batch_is_merged_with_its_like_but_not_with_a_few_graphs() {
    let folder = tempfile::tempdir().unwrap();
    for (first, second, expected) in [(1, 12, 2), (4, 12, 1)] {
        let store = open(&folder.path().join(first.to_string()), 1);
        append(&store, vec![scattered(4); first]);
        append(&store, vec![scattered(4); second]);
        assert_eq!((segments(&store), stored(&store).len()), (expected, first + second));
    }
}

#[test]
fn derived_data_of_another_version_is_unused_until_compaction_renews_it() {
    let (folder, monitor) = (tempfile::tempdir().unwrap(), Monitor::default());
    append(&open(folder.path(), 1), (0..100).map(scattered));
    let store = open(folder.path(), 2);
    let covered = || store.snapshot().collection("t").unwrap().coverage("counter", Some(2)).0;
    assert_eq!(covered(), 0);

    let mut transaction = store.begin(&monitor).unwrap();
    transaction.compact("t", &monitor).unwrap();
    transaction.commit().unwrap();
    assert_eq!(covered(), 100);
}

#[test]
fn a_commit_leaves_the_records_of_other_collections_right() {
    let (folder, monitor) = (tempfile::tempdir().unwrap(), Monitor::default());
    let mut expected = std::collections::BTreeMap::new();
    for round in 0..12_usize {
        let store = open(folder.path(), 1);
        let snapshot = store.snapshot();
        let found: Vec<_> =
            snapshot.collections().map(|it| (it.name().to_owned(), it.graph_count())).collect();
        assert_eq!(found, Vec::from_iter(expected.clone()));
        snapshot.collections().for_each(|it| store.check(&snapshot, it, &monitor).unwrap());
        for step in 0..3 {
            // A collection that is dropped may leave its slot to one that the same transaction creates.
            let [dropped, filled] =
                [5 * round + step, 3 * round + 2 * step].map(|number| (number % 7).to_string());
            let mut transaction = store.begin(&monitor).unwrap();
            if expected.remove(&dropped).is_some() {
                transaction.drop_collection(&dropped).unwrap();
            }
            let mut appender = transaction.appender(&filled, &monitor);
            appender.push(&scattered(3)).unwrap();
            appender.finish(false).unwrap();
            transaction.commit().unwrap();
            *expected.entry(filled).or_insert(0) += 1;
        }
    }
}
