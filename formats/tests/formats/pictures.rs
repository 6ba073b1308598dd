//! SVG.

use hassedb_formats::{GraphWriter, Marks, RowWriter};
use hassedb_graph::{EdgeId, Graph, NodeId};
use quick_xml::events::Event;

use crate::scratch::{Scratch, describe, import, options};

fn graph(edges: &str, entries: &str) -> Graph {
    import("e.csv", edges, entries).unwrap().0.remove(0)
}

fn picture(graph: &Graph, marks: &Marks) -> String {
    let scratch = Scratch::new();
    let mut writer = GraphWriter::create(&scratch.path("g.svg"), &options("")).unwrap();
    writer.write(graph, marks).unwrap();
    writer.finish().unwrap();
    scratch.text("g.svg")
}

/// The centre of each node, in order, when nothing is marked.
fn centres(svg: &str) -> Vec<(f32, f32)> {
    let nodes = svg.lines().filter(|line| line.contains("<circle"));
    let place = |line: &str| {
        let (x, y) = line.split(['(', ')']).nth(1)?.split_once(' ')?;
        x.parse().ok().zip(y.parse().ok())
    };
    nodes.map(|line| place(line).unwrap()).collect()
}

#[test]
fn marks_are_drawn_and_text_stays_text() {
    let graph = graph("source,target,label\n<script>,b,<i>\nb,b,x\nb,<script>,\x07\n", "directed=true");
    let marks = Marks {
        nodes: vec![NodeId(0), NodeId(99)],
        edges: vec![EdgeId(0)],
        caption: "a < b & c".into(),
        ..Marks::default()
    };
    let svg = picture(&graph, &marks);
    assert_eq!(svg, picture(&graph, &marks));

    let mut reader = quick_xml::Reader::from_str(&svg);
    while reader.read_event().unwrap() != Event::Eof {}
    assert!(!svg.contains("<script") && !svg.contains(['\x07']) && svg.contains("a &lt; b &amp; c"));
    assert_eq!(svg.matches(r#"class="arrow""#).count(), 3);
    assert_eq!(svg.split("nodes marked").nth(1).unwrap().matches(r#"class="disc""#).count(), 1);
}

#[test]
fn a_grid_is_drawn_untangled_by_both_methods() {
    for side in [4, 25] {
        let right = (0..side * side).filter(|node| node % side > 0).map(|node| (node - 1, node));
        let down = (side..side * side).map(|node| (node - side, node));
        let edges: String = right.chain(down).map(|(a, b)| format!("{a},{b}\n")).collect();
        let graph = graph(&edges, "");
        let centres = centres(&picture(&graph, &Marks::default()));
        let distance = |a: usize, b: usize| (centres[a].0 - centres[b].0).hypot(centres[a].1 - centres[b].1);
        assert!(graph.view().edges().all(|edge| distance(edge.source.index(), edge.target.index()) < 130.0));
        assert!((0..centres.len()).all(|a| (0..a).all(|b| distance(a, b) > 22.0)));
    }
}

#[test]
fn too_much_is_refused_with_advice() {
    let scratch = Scratch::new();
    assert!(scratch.write("g.svg", "", &vec![graph("1,2\n", ""); 401]).unwrap_err().contains("LIMIT"));
    assert_eq!(scratch.file_count(), 0);
    scratch.write("none.svg", "", &[]).unwrap();
}

#[test]
fn names_that_look_like_markup_or_formulas_stay_text_in_every_place() {
    const MARKUP: &str = "\"/>]]></text><script>x</script>&amp;";
    const FORMULA: &str = "=cmd|'/c x'!A1";
    let named = |text: &str, mut builder: hassedb_graph::GraphBuilder| {
        let node = builder.add_node(text);
        let edge = builder.add_edge(node, node, text);
        builder.set_node_name(node, text);
        builder.set_node_property(node, text, text);
        builder.set_edge_property(edge, text, text);
        builder.set_property("name", text);
        builder.build().unwrap()
    };
    let (scratch, graph) = (Scratch::new(), named(MARKUP, Default::default()));
    scratch.write("g.graphml", "", std::slice::from_ref(&graph)).unwrap();
    assert_eq!(describe(&scratch.read("g.graphml", "").unwrap().0), describe(std::slice::from_ref(&graph)));
    let (mut molecule, columns) =
        (import("m.smi", "CO", "").unwrap().0.remove(0), [MARKUP, "birth", "death", "kind"]);
    molecule.properties.insert("name".into(), MARKUP.into());
    let mut plot =
        RowWriter::create(&scratch.path("p.svg"), &options(""), &columns.map(String::from)).unwrap();
    plot.write(&[MARKUP.into(), 0.into(), 1.into(), MARKUP.into()]).unwrap();
    plot.finish().unwrap();
    let marks = Marks { caption: MARKUP.into(), ..Marks::default() };
    for xml in [
        picture(&graph, &marks),
        picture(&molecule, &marks),
        scratch.text("p.svg"),
        scratch.text("g.graphml"),
    ] {
        let mut reader = quick_xml::Reader::from_str(&xml);
        while reader.read_event().unwrap() != Event::Eof {}
        assert!(xml.contains("]]&gt;") && !xml.contains("<script"), "{xml}");
    }

    molecule.properties.extend([("name".into(), FORMULA.into()), (FORMULA.into(), FORMULA.into())]);
    scratch.write("e.csv", "nodes=@n.csv", &[named(FORMULA, Default::default())]).unwrap();
    scratch.write("m.tsv", "", &[molecule]).unwrap();
    for text in ["e.csv", "n.csv", "m.tsv"].map(|name| scratch.text(name)) {
        assert!(text.matches("'=cmd").count() >= 3 && !text.replace("'=cmd", "").contains("=cmd"), "{text}");
    }
}
