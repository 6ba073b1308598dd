//! Each format and dialect, told from its content.

use crate::scratch::{Scratch, describe, import, parsed, resaved};

const GRAPHML: &str = r#"<?xml version="1.0"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="l" for="node" attr.name="Label" attr.type="string"><default>C</default></key>
<key id="w" for="edge" attr.name="weight" attr.type="double"/>
<key id="k" for="all" attr.name="ok" attr.type="boolean"/>
<graph id="first" edgedefault="directed">
<node id="a"><data key="k">True</data></node>
<edge source="a" target="b&amp;c"><data key="w"> 2 </data></edge>
<node id="b&amp;c"><data key="l"><![CDATA[<O>]]>&#33;</data></node>
</graph>
</graphml>
"#;

/// A file's text, and its graphs.
pub const SAMPLES: &[(&str, &str)] = &[
    ("t # co\nv 0 C\nv 1 O\ne 0 1 2\nt # 1\nv 0\nt # -1\n", "{name=co} 0:C 1:O 0-1:2 | {name=1} 0"),
    ("t 2 1\nv 0 7 1\nv 1 8 1\ne 0 1\n", "0:7 1:8 0-1"),
    ("t 5 2\nv 0 7\nv 1 8\ne 0 1 0\n", "{name=5} 0:7 1:8 0-1:0"),
    ("t # 0 * 12\nv 1 C\nv 2 C\ne 2 1\n", "{name=0,support=12} 1:C 2:C 1-2"),
    ("My molecules\n\nT\t#\tx\nV\t0\tC\n", "{name=x} 0:C"),
    ("#co\n2\nC\nO\n1\n0 1\n#h\n1\nH\n1\n0 0 x\n", "{name=co} 0:C 1:O 0-1 | {name=h} 0:H 0-0:x"),
    ("2\n2 1\n5 1 1 0.5\n6 1 0\n1 -1\n5 0\n", "{class=1} 0:5{attributes=[0.5]} 1:6 0-1 | {class=-1} 0:5"),
    (">>graph6<<DQc\nA_\n", "0 1 2 3 4 0-2 0-4 1-3 3-4 | 0 1 0-1"),
    (":Fa@x^\n", "0 1 2 3 4 5 6 0-1 0-2 1-2 5-6"),
    ("&DI?AO?\n", "0 1 2 3 4 0>2 0>4 3>1 3>4"),
    ("# Nodes: 3\n# FromNodeId\tToNodeId\n5\t7\n7\t5\n7\t9\n", "5 7 9 5-7 7-9"),
    ("source,target,label,w\nZoë,\"b, c\",x,1.5\nZoë,d,,2\n", "Zoë b, c d Zoë-b, c:x{w=1.5} Zoë-d{w=2.0}"),
    (GRAPHML, "{name=first} a:C{ok=true} b&c:<O>! a>b&c{weight=2.0}"),
    (
        "{\"directed\": true, \"graph\": {\"name\": 7},\n\"nodes\": [{\"id\": \"a}\", \"label\": 6, \"x\": NaN},\n\
         {\"id\": 2}],\n\"links\": [{\"source\": 2, \"target\": \"a}\", \"w\": -Infinity}]}\n",
        "{name=7} a}:6{x=nan} 2 2>a}{w=-inf}",
    ),
    (
        "[{\"nodes\": [{\"name\": \"a\"}, {}], \"edges\": [{\"source\": 0, \"target\": 1}]},\n{\"nodes\": [{}], \"links\": []}]\n",
        "0{name=a} 1 0-1 | 0",
    ),
];

#[test]
fn formats_are_told_from_content_however_the_file_is_saved() {
    for (text, expected) in SAMPLES.iter().chain(crate::exchange::SAMPLES) {
        for bytes in resaved(text) {
            let graphs = import("data", &bytes, "").map(|(graphs, _)| describe(&graphs));
            assert_eq!(graphs.as_deref(), Ok(*expected), "{}", bytes.escape_ascii());
        }
    }
}

#[test]
fn graphs_are_numbered_by_record() {
    let (graphs, _) = import("data.g6", "A_\n\nA?\n", "").unwrap();
    assert_eq!(graphs[1].properties["source_record"], 1.into());
}

#[test]
fn a_line_ending_may_straddle_two_chunks() {
    for padding in 0..5 {
        let text = format!("#{}\r\n{}x\r\n", " ".repeat(padding), "1 2\r\n".repeat(40_000));
        assert!(import("e", text, "").unwrap_err().starts_with("e:40002: "));
    }
}

#[test]
fn igraph_keeps_node_names_in_an_attribute() {
    let text = r#"<graphml><key id="v_name" for="node" attr.name="name"/><graph id="G">
        <node id="n0"><data key="v_name">ann</data></node></graph></graphml>"#;
    assert_eq!(parsed("g.graphml", text, ""), "ann{name=ann}");
    assert_eq!(parsed("g.graphml", text, "node_label=name"), "n0:ann");
    assert!(import("g.graphml", text, "label=nmae").unwrap_err().contains("nothing has a value for `nmae`"));
}

pub fn tu_set() -> Scratch {
    let scratch = Scratch::new();
    let parts = [
        ("A", "1, 2\n3,4\n2; 1\n4\t3\n4.0, 3e0,\n"),
        ("graph_indicator", "1\n1\n2\n2\n2\n"),
        ("graph_labels", "-1\n1\n"),
        ("node_labels", "0\n1\n0\n0\n2\n"),
        ("node_attributes", " 1.0, 2\n3,4\n5,6\n7,8\n9,0\n"),
        ("edge_labels", "1\n2\n1\n2\n2\n"),
    ];
    for (part, text) in parts {
        scratch.put(&format!("SET/SET_{part}.txt"), text);
    }
    scratch.put("SET/README.txt", "About the set");
    scratch
}

#[test]
fn a_tu_set_is_one_input_however_it_is_named() {
    let expected = "{class=-1} 0:0{attributes=[1.0,2.0]} 1:1{attributes=[3.0,4.0]} 0-1:1 | {class=1} \
                    0:0{attributes=[5.0,6.0]} 1:0{attributes=[7.0,8.0]} 2:2{attributes=[9.0,0.0]} 0-1:2";
    for pattern in ["SET", "SET/*", "SET/*.txt", "SET/SET_A.txt"] {
        assert_eq!(describe(&tu_set().read(pattern, "").unwrap().0), expected, "{pattern}");
    }
}

#[test]
fn direction_comes_from_the_option_the_file_or_the_collection() {
    let scratch = Scratch::new();
    scratch.put("e.txt", "2 1\n").put("d.gfd", "#g\n1\nC\n0\n").put("u.g6", "A_\n");
    let is_directed = |name, entries, collection| {
        scratch.read_into(name, entries, collection).map(|(graphs, _)| graphs[0].is_directed())
    };
    assert_eq!(is_directed("e.txt", "", None), Ok(false));
    assert_eq!(is_directed("e.txt", "", Some(true)), Ok(true));
    assert_eq!(is_directed("d.gfd", "", None), Ok(true));
    assert_eq!(is_directed("d.gfd", "directed=false", Some(false)), Ok(false));
    assert!(is_directed("d.gfd", "", Some(false)).unwrap_err().contains("the collection is undirected"));
    assert!(is_directed("e.txt", "directed=false", Some(true)).is_err());
    assert!(is_directed("u.g6", "", Some(true)).is_err());
    assert!(is_directed("u.g6", "directed=true", None).is_err());
}

#[test]
fn a_whole_float_names_the_same_node_in_json() {
    let text = r#"{"nodes": [{"id": 1}, {"id": 2.0}], "edges": [{"source": 1.0, "target": 2}]}"#;
    assert_eq!(parsed("g.json", text, ""), "1 2 1-2");
}

#[test]
fn a_list_of_smarts_may_have_commas_or_semicolons_before_the_names() {
    let names = |text: &str| {
        let graphs = import("a.smarts", text, "").unwrap().0;
        graphs
            .iter()
            .map(|graph| ["smarts", "name"].map(|key| graph.properties[key].to_string()))
            .collect::<Vec<_>>()
    };
    for mark in [" ", ",", ";"] {
        let expected = [["[C,N;R]-,=;@C", "ring bond"], ["[N+](=O)[O-]", "nitro"]];
        assert_eq!(names(&expected.map(|row| row.join(mark)).join("\n")), expected);
    }
}
