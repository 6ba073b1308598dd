//! What is written reads back, as far as the format can hold it.

use hassedb_graph::{Graph, GraphBuilder, NodeId, Property};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::scratch::{Scratch, describe, import};

const WORDS: &[&str] = &["C", "6", "-", "é"];
const AWKWARD: &[&str] =
    &["", "a b", " x ", "=1+1", "'-x", "<b>&\"", "a,b;c", "#", "two\nlines\r", "\t", "{}", "007", "né"];

/// What the graphs of a test may have.
#[derive(Clone, Copy, Default)]
struct Has {
    directed: bool,
    loops: bool,
    names: bool,
    node_labels: &'static [&'static str],
    edge_labels: &'static [&'static str],
    properties: bool,
}

const LABELS: Has = Has {
    directed: false,
    loops: true,
    names: false,
    node_labels: WORDS,
    edge_labels: WORDS,
    properties: false,
};
const ALL: Has = Has { names: true, node_labels: AWKWARD, edge_labels: AWKWARD, properties: true, ..LABELS };

/// A property of a type that the name settles, or none.
fn property(seed: usize) -> (&'static str, Property) {
    match seed % 6 {
        0 => ("flag", seed.is_multiple_of(4).into()),
        1 => ("count", (i64::MAX - seed as i64).into()),
        2 => ("ratio", [0.1 * seed as f64, 1e300, f64::INFINITY][seed / 6 % 3].into()),
        3 => ("note", AWKWARD[1 + seed / 6 % (AWKWARD.len() - 1)].into()),
        4 => ("shape", vec![1.0, seed as f64 / 3.0].into()),
        _ => ("tags", vec![Property::from("a\"b"), 1.into(), Property::Null].into()),
    }
}

fn build(has: Has, position: usize, nodes: Vec<usize>, edges: Vec<[usize; 3]>) -> Graph {
    let pick =
        |labels: &[&'static str], seed: usize| labels.get(seed % labels.len().max(1)).copied().unwrap_or("");
    let mut graph = GraphBuilder::new(has.directed);
    graph.set_property("name", format!("graph {position}"));
    for (position, &seed) in nodes.iter().enumerate() {
        let node = graph.add_node(pick(has.node_labels, seed));
        if has.names {
            graph.set_node_name(node, &format!("{}{position}", pick(AWKWARD, seed / 7)));
        }
        let (name, value) = property(seed);
        graph.set_node_property(node, name, if has.properties { value } else { Property::Null });
    }
    for [source, target, seed] in edges {
        let [source, target] = [source, target].map(|node| NodeId((node % nodes.len()) as u32));
        if has.loops || source != target {
            let edge = graph.add_edge(source, target, pick(has.edge_labels, seed));
            let (name, value) = property(seed);
            graph.set_edge_property(edge, name, if has.properties { value } else { Property::Null });
        }
    }
    graph.build().unwrap()
}

fn graphs(has: Has) -> impl Strategy<Value = Vec<Graph>> {
    let nodes = select(&[1, 2, 3, 4, 8, 16, 70][..]).prop_flat_map(|count| vec(0..1000_usize, count));
    let build = move |(position, (nodes, edges))| build(has, position, nodes, edges);
    vec((nodes, vec([0..1000_usize, 0..1000, 0..1000], 0..12)), 2..4)
        .prop_map(move |parts| parts.into_iter().enumerate().map(build).collect())
}

fn either_kind(has: Has) -> impl Strategy<Value = Vec<Graph>> {
    any::<bool>().prop_flat_map(move |directed| graphs(Has { directed, ..has }))
}

fn unnamed(mut graphs: Vec<Graph>) -> Vec<Graph> {
    graphs.iter_mut().for_each(|graph| graph.properties.clear());
    graphs
}

#[track_caller]
fn survives(name: &str, entries: &str, graphs: &[Graph]) {
    let scratch = Scratch::new();
    let notes = scratch.write(name, entries, graphs).unwrap();
    assert!(notes.iter().all(|note| note.contains("directed: true")), "{notes:?}");
    let entries = format!("{entries} {}", if notes.is_empty() { "" } else { "directed=true" });
    assert_eq!(describe(&scratch.read(name, &entries).unwrap().0), describe(graphs), "{name}");
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn graphml_json_and_csv_hold_everything(graphs in either_kind(ALL)) {
        survives("g.graphml", "", &graphs);
        survives("g.jsonl.zst", "", &graphs);
        survives("g.csv", "nodes=@nodes.csv.gz", &graphs);
        survives("g.tsv", "nodes=@nodes.tsv", &graphs);
        survives("g.edges", "nodes=@nodes.txt", &graphs);
    }

    #[test]
    fn the_text_formats_hold_labels(graphs in either_kind(LABELS)) {
        survives("g.txt.gz", "", &graphs);
        survives(if graphs[0].is_directed() { "g.ged" } else { "g.geu.zip" }, "", &graphs);
        survives("set.zip", "", &unnamed(graphs.clone()));
        survives("set", "format=tu", &unnamed(graphs));
    }

    #[test]
    fn gin_holds_node_labels_and_classes(graphs in either_kind(Has { edge_labels: &[], ..LABELS })) {
        let mut graphs = unnamed(graphs);
        graphs.iter_mut().for_each(|graph| graph.properties.extend([("class".into(), 3.into())]));
        survives("g.gin", "", &graphs);
    }

    #[test]
    fn the_graph6_family_holds_structure(
        simple in graphs(Has::default()),
        looped in graphs(Has { loops: true, ..Has::default() }),
        directed in graphs(Has { loops: true, directed: true, ..Has::default() }),
    ) {
        survives("g.g6", "", &unnamed(simple));
        survives("g.s6", "", &unnamed(looped));
        survives("g.d6", "", &unnamed(directed));
    }
}

#[test]
fn sparse6_padding_adds_no_loop() {
    let graph = build(Has::default(), 0, vec![0; 4], vec![[0, 2, 0], [1, 2, 0]]);
    survives("g.s6", "", &unnamed(vec![graph]));
}

#[test]
fn what_a_format_cannot_hold_is_refused_or_noted() {
    let text =
        r#"{"nodes": [{"id": "a", "label": "x y", "mass": 1}], "edges": [{"source": "a", "target": "a"}]}"#;
    let (scratch, (mut graphs, _)) = (Scratch::new(), import("g.json", text, "").unwrap());
    assert!(scratch.write("g.txt", "", &graphs).unwrap_err().contains("the label `x y` is not one word"));
    assert_eq!(scratch.write("g.g6", "", &graphs).unwrap_err(), "g.g6: graph 0 has a loop; use sparse6");
    let note = "g.s6: left out node names, node labels, node properties (`mass`); .graphml and .jsonl hold everything";
    assert_eq!(scratch.write("g.s6", "", &graphs).unwrap(), [note]);

    graphs[0].node_properties.insert("label".into(), [7.into()].into_iter().collect());
    assert!(scratch.write("g.json", "", &graphs).unwrap()[0].contains("`label` was written as `label_`"));
    assert_eq!(describe(&scratch.read("g.json", "").unwrap().0), "a:x y{label_=7,mass=1} a-a");
}
