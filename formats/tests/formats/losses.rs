//! Whatever a graph holds, each writer refuses it, says what it left out, or writes it so that it reads back.

use fastrand::Rng;
use hassedb_formats::{Error, RowWriter, inputs, read_graphs};
use hassedb_graph::{Graph, GraphBuilder, Kind, Monitor, NodeId, Parallel, Property, Repeats};

use crate::scratch::{Scratch, describe, import, options};

const TEXTS: &[&str] = &[
    "C", "7", "1.50", "007", "1E5", "true", "NA", "inf", "", "x ", " x", "a b", "#", "=1", "[1]", "[1,2]",
    "\"", "é\n", "{}", "-1",
];
const NAMES: &[&str] =
    &["w", "w ", "class", "label", "Label", "id", "name", "key", "source", "graph id", "kind", "hassedb"];

fn text(random: &mut Rng) -> &'static str {
    random.choice(TEXTS).unwrap()
}

fn value(random: &mut Rng, sort: u8) -> Property {
    match if sort < 6 { sort } else { random.u8(..6) } {
        0 => random.bool().into(),
        1 => random.choice([0, -3, i64::MAX]).unwrap().into(),
        2 => random.choice([0.5, 2.0, f64::NAN, f64::NEG_INFINITY]).unwrap().into(),
        3 => vec![Property::from(text(random)), 1.into()].into(),
        _ => text(random).into(),
    }
}

/// A few graphs. Each thing is left out of most sets, so that it is seen to survive alone.
fn graphs(random: &mut Rng) -> Vec<Graph> {
    let [directed, has_names, has_labels, has_words] = [2, 3, 2, 2].map(|odds| random.u8(..odds) == 0);
    let mut property = || (random.u8(..3) == 0).then(|| (*random.choice(NAMES).unwrap(), random.u8(..7)));
    let [own, of_nodes, of_edges] = [property(), property(), property()];
    let label = |random: &mut Rng| match (has_labels, has_words) {
        (false, _) => "",
        (true, true) => TEXTS[random.usize(..4)],
        (true, false) => text(random),
    };
    let graph = |_| {
        let (mut graph, nodes) = (GraphBuilder::new(directed), random.u32(1..5));
        graph.set_parallel(Parallel::Keep);
        if let Some((name, sort)) = own {
            graph.set_property(name, value(random, sort));
        }
        for _ in 0..nodes {
            let node = graph.add_node(label(random));
            if has_names {
                graph.set_node_name(node, text(random));
            }
            if let Some((name, sort)) = of_nodes.filter(|_| random.u8(..4) > 0) {
                graph.set_node_property(node, name, value(random, sort));
            }
        }
        for _ in 0..random.u8(..5) {
            let edge =
                graph.add_edge(NodeId(random.u32(..nodes)), NodeId(random.u32(..nodes)), label(random));
            if let Some((name, sort)) = of_edges.filter(|_| random.u8(..4) > 0) {
                graph.set_edge_property(edge, name, value(random, sort));
            }
        }
        graph.build().unwrap()
    };
    (0..2).map(graph).collect()
}

/// Tells text from every other type, but not 1 from 1.0.
fn spelt(value: &Property) -> String {
    match value {
        Property::Int(_) | Property::Float(_) => format!("{:?}", value.number()),
        Property::List(items) => format!("{:?}", items.iter().map(spelt).collect::<Vec<_>>()),
        _ => format!("{value:?}"),
    }
}

fn excuses(notes: &str, property: &str) -> bool {
    notes.contains(&format!("`{property}`"))
        || notes.contains(&format!("`{property}_`"))
        || notes.contains("will read back as floats")
}

/// All that `graph` has of the things that `original` has and no note speaks of.
fn facts(graph: &Graph, original: &Graph, notes: &str) -> Vec<String> {
    let says = |words: &str| notes.contains(words);
    let node = |node: NodeId| match says("node names") {
        true => node.to_string(),
        false => graph.node_name(node),
    };
    let mut facts = Vec::new();
    for name in original.properties.keys().filter(|name| !excuses(notes, name)) {
        let value = graph.properties.get(name).cloned().unwrap_or_default();
        match name.as_str() {
            "name" if says("graph name") || says("same name") => {}
            "name" => facts.push(format!("name {value}")),
            _ if !says("`0`") => facts.push(format!("{name} {}", spelt(&value))),
            _ => {}
        }
    }
    let values = |own: &hassedb_graph::Columns, all: &hassedb_graph::Columns, at: usize| {
        let value = |name: &String| spelt(&own.get(name).map(|column| column.get(at)).unwrap_or_default());
        all.keys().filter(|name| !excuses(notes, name)).map(value).collect::<Vec<_>>()
    };
    for id in graph.view().nodes() {
        let label = graph.node_label(id).filter(|_| !says("node labels") && !says("`0`"));
        facts.push(format!(
            "{:?} {label:?} {:?}",
            node(id),
            values(&graph.node_properties, &original.node_properties, id.index())
        ));
    }
    for (at, edge) in graph.view().edges().enumerate() {
        let label = graph.edge_label(edge).filter(|_| !says("edge labels") && !says("`0`"));
        let mut ends = [node(edge.source), node(edge.target)];
        if !graph.is_directed() {
            ends.sort();
        }
        facts.push(format!(
            "{ends:?} {label:?} {:?}",
            values(&graph.edge_properties, &original.edge_properties, at)
        ));
    }
    facts.sort();
    if says("written as one") {
        facts.dedup();
    }
    facts
}

#[test]
fn every_round_trip_returns_what_went_in_or_says_why_not() {
    let mut files = vec![("g.csv", "nodes=@n.csv"), ("g.tsv", ""), ("g.edges", "nodes=@n.txt")];
    let plain = [
        "g.graphml",
        "g.jsonl",
        "g.txt",
        "g.gfu",
        "g.gfd",
        "g.geu",
        "g.ged",
        "g.gin",
        "g.zip",
        "g.g6",
        "g.s6",
        "g.d6",
    ];
    files.extend(plain.map(|name| (name, "")));
    files.extend(cfg!(feature = "parquet").then_some(("g.parquet", "nodes=@n.parquet")));
    for (name, entries) in files {
        let mut returned = 0;
        for seed in 0..300 {
            let (scratch, graphs) = (Scratch::new(), graphs(&mut Rng::with_seed(seed)));
            let Ok(notes) = scratch.write(name, entries, &graphs) else { continue };
            let (notes, mut entries) = (notes.join("\n"), entries.to_owned());
            for (advice, entry) in
                [("directed: true", " directed=true"), ("parallel: 'keep'", " parallel=keep")]
            {
                entries += if notes.contains(advice) { entry } else { "" };
            }
            let context = format!("{name}, seed {seed}: {}\n{notes}", describe(&graphs));
            let (back, _) = scratch.read(name, &entries).expect(&context);
            assert_eq!(back.len(), graphs.len(), "{context}");
            for (back, graph) in back.iter().zip(&graphs) {
                let is_renamed = notes.contains("positions were written");
                let mut graph = graph.clone();
                if is_renamed
                    && back.node_names != graph.node_names
                    && (0..back.node_count())
                        .all(|at| back.node_name(NodeId(at as u32)).parse::<u8>().is_ok_and(|it| it < 4))
                {
                    graph.node_names = hassedb_graph::Column::default();
                }
                let notes = notes.replace("where node names repeat", "");
                assert_eq!(facts(back, &graph, &notes), facts(&graph, &graph, &notes), "{context}");
                assert_eq!(back.is_directed(), graph.is_directed(), "{context}");
            }
            returned += 1;
        }
        assert!(returned > 10, "{name} refused all but {returned}");
    }
}

#[test]
fn rows_return_or_say_why_not() {
    for name in
        ["r.csv", "r.tsv", "r.jsonl"].into_iter().chain(cfg!(feature = "parquet").then_some("r.parquet"))
    {
        for seed in 0..300 {
            let (scratch, random) = (Scratch::new(), &mut Rng::with_seed(seed));
            let sort = random.u8(..7);
            let values: Vec<_> = (0..random.u8(1..4)).map(|_| value(random, sort)).collect();
            let mut writer =
                RowWriter::create(&scratch.path(name), &options(""), &["id".into(), "x ".into()]).unwrap();
            values.iter().for_each(|value| writer.write(&[text(random).into(), value.clone()]).unwrap());
            let notes = writer.notes().concat();
            writer.finish().unwrap();
            let table = scratch.table(name, "", "id").unwrap();
            if !excuses(&notes, "x ") {
                let back: Vec<_> = (0..values.len()).map(|row| spelt(&table.columns[1].1.get(row))).collect();
                assert_eq!(back, values.iter().map(spelt).collect::<Vec<_>>(), "{name}, seed {seed}");
                assert_eq!(table.columns[1].0, "x ");
            }
        }
    }
}

#[test]
fn a_kind_is_marked_beside_the_properties() {
    let scratch = Scratch::new();
    let mut graphs = [("m.smi", "C[C@H](N)O\n"), ("p.smarts", "[#6]~[!C]\n"), ("e", "1 2\n")]
        .map(|(name, text)| import(name, text, "").unwrap().0.remove(0));
    graphs[2].properties.extend([("kind".into(), "molecule".into()), ("hassedb".into(), 1.into())]);
    for name in ["g.graphml", "g.jsonl"] {
        assert_eq!(scratch.write(name, "", &graphs).unwrap(), [""; 0]);
        let (back, _) = scratch.read(name, "").unwrap();
        assert_eq!(describe(&back), describe(&graphs));
        let kinds: Vec<_> = back.into_iter().map(|graph| graph.kind).collect();
        assert_eq!(kinds, [Kind::Molecule, graphs[1].kind.clone(), Kind::Plain]);
    }
    let false_mark = r#"{"hassedb": {"kind": "molecule"}, "nodes": [{"label": "Qq"}], "edges": []}"#;
    assert!(import("g.json", false_mark, "").unwrap_err().contains("marked as a molecule, but is none"));
}

#[test]
fn graphml_has_one_key_for_a_name() {
    let text = r#"{"nodes": [{"w": 1, "x": 1}, {"w": 2.5, "x": "a"}], "edges": []}"#;
    let (scratch, (graphs, _)) = (Scratch::new(), import("g.json", text, "").unwrap());
    scratch.write("g.graphml", "", &graphs).unwrap();
    let written = scratch.text("g.graphml");
    assert_eq!(written.matches("<key ").count(), 2);
    assert!(written.contains(r#""w" attr.type="double""#) && written.contains(r#""x" attr.type="string""#));
    assert_eq!(scratch.read("g.graphml", "").unwrap().0[0].node_properties, graphs[0].node_properties);
}

#[test]
fn an_edge_that_a_format_lists_from_both_ends_is_no_repeat() {
    let scratch = Scratch::new();
    let repeats = |name: &str, entries: &str| {
        let input = inputs(scratch.path(name).to_str().unwrap()).unwrap().remove(0);
        let summary =
            read_graphs(&input, &options(entries), None, &Monitor::default(), &mut |_| Ok::<_, Error>(()));
        summary.unwrap().repeats
    };
    let (graphs, _) = import("e", "0 1\n1 2\n1 2\n", "parallel=keep").unwrap();
    for name in ["g.zip", "g.gin"] {
        assert!(scratch.write(name, "", &graphs).unwrap().concat().contains("parallel: 'keep'"));
        assert_eq!(repeats(name, ""), Repeats { merged: 1, ..Repeats::default() });
        assert_eq!(repeats(name, "parallel=keep"), Repeats { kept: 1, ..Repeats::default() });
    }
    scratch.write("g.graphml", "", &graphs).unwrap();
    assert_eq!(repeats("g.graphml", "parallel=merge"), Repeats { merged: 1, ..Repeats::default() });

    scratch.write("g.svg", "", &graphs).unwrap();
    let picture = scratch.text("g.svg");
    let curves: std::collections::HashSet<_> =
        picture.lines().filter(|line| line.starts_with("<path")).collect();
    assert_eq!(curves.len(), 3);
}
