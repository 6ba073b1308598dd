//! The formats of other programs that are only read, and their habits in GraphML and JSON.

use crate::scratch::{import, parsed};

const GML: &str = r#"Creator "a program"
graph [
  directed 1
  title "Z&#252;rich &amp; K&ouml;ln & Co"
  edge [ source 7 target 3 weight 1.5E3 label "road" ]  # before its nodes
  node [ id 7 label "a b" sizes 1 sizes 2 place [ x -1.0 y NAN ] ]
  node
  [ id 3 label "c" sizes "_networkx_list_start" sizes 4 ]
]
"#;

const DOT: &str = r#"/* A drawing */
digraph "my net" {
  rankdir = LR; node [shape=box]
  a:north -> { b; "c \"d\"" } [weight=2, label="x" + "y"];  // two edges
  subgraph { edge [w=-.5] node [shape=""] b -> e -> e }
  a [label=<<b>A</b>>]
  a -> b [label=xy weight=2]
}
"#;

const GEXF: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz"><meta><creator>x</creator></meta>
<graph defaultedgetype="directed">
<attributes class="node"><attribute id="0" title="mass" type="long"><default>12</default></attribute></attributes>
<nodes><node id="a" label="a"><viz:position x="1" y="2"/></node>
<node id="b" label="O"><attvalues><attvalue for="0" value="16"/></attvalues></node></nodes>
<edges><edge id="0" source="a" target="b" weight="2"/><edge source="a" target="b" type="mutual"/></edges>
</graph></gexf>
"#;

pub const SAMPLES: &[(&str, &str)] = &[
    ("%%MatrixMarket matrix coordinate pattern symmetric\n% remark\n4 4 2\n2 1\n3 3\n", "1 2 3 4 1-2 3-3"),
    ("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 0\n2 1 0.0\n", "1 2 1-2{weight=0.0}"),
    (
        "%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 2 5\n2 1 6\n",
        "1 2 1>2{weight=5} 2>1{weight=6}",
    ),
    ("%%MatrixMarket matrix array integer general\n2 2\n0\n7\n0\n0\n", "1 2 2>1{weight=7}"),
    ("%%MatrixMarket matrix array real skew-symmetric\n2 2\n3\n", "1 2 1>2{weight=-3.0} 2>1{weight=3.0}"),
    ("c a remark\np edge 3 2\nn 3 9\ne 1 2\ne 2 1\n", "1 2 3{weight=9} 1-2"),
    ("p sp 2 2\na 1 2 4\na 1 2 4\n", "1 2 1>2{weight=4} 1>2{weight=4}"),
    ("p max 2 1\nn 1 s\nn 2 t\na 1 2 8\n", "1{terminal=s} 2{terminal=t} 1>2{capacity=8}"),
    (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", "a b c a-b b-c"),
    ("\"x\" \"y\"\n\"x\" 0 2.5\n\"y\" 1 0\n", "x y x>y{weight=2.5} y>x{weight=1.0}"),
    (
        GML,
        r#"{title=Zürich & Köln & Co} a b{place={"x":-1.0,"y":"nan"},sizes=[1,2]} c{sizes=[4]} a b>c:road{weight=1500.0}"#,
    ),
    (
        "graph [ multigraph 1 node [ id 0 label \"C\" ] node [ id 1 label \"C\" ] edge [ source 0 target 1 key 0 ]\n\
      edge [ source 1 target 0 key 1 ] ]\n",
        "0:C 1:C 0-1 0-1",
    ),
    (
        DOT,
        "{name=my net,rankdir=LR} a:<b>A</b>{shape=box} b{shape=box} c \"d\"{shape=box} e \
           a>b:xy{weight=2} a>b:xy{weight=2} a>c \"d\":xy{weight=2} b>e{w=-0.5} e>e{w=-0.5}",
    ),
    ("strict graph { 1 -- 2 [w=1]; 2 -- 1 [w=2] }\ngraph { 1--2--1 }\n", "1 2 1-2{w=2} | 1 2 1-2 1-2"),
    (GEXF, "a{mass=12,x=1.0,y=2.0} b:O{mass=16} a>b a>b{id=0,weight=2.0} b>a"),
];

#[test]
fn metis_has_a_line_for_each_node() {
    assert_eq!(parsed("g.graph", "% remark\n4 2\n2\n1 4\n\n2\n", ""), "1 2 3 4 1-2 2-4");
    assert_eq!(
        parsed("g", "2 1 011 2\n5 6 2 9\n7 8 1 9\n", ""),
        "1{weight=[5,6]} 2{weight=[7,8]} 1-2{weight=9}"
    );
    assert_eq!(parsed("g", "2 0\n\n\n", "format=metis"), "1 2");
}

#[test]
fn a_matrix_is_directed_unless_it_is_symmetric() {
    let matrix = |text, entries| parsed("m.csv", text, &format!("format=adjacency {entries}"));
    assert_eq!(matrix("0,1,1\n1,0,0\n1,0,0\n", ""), "0 1 2 0-1 0-2");
    assert_eq!(matrix("0,1\n1,0\n", "directed=true"), "0 1 0>1 1>0");
    assert_eq!(matrix("0.0 1e0\n0 1\n", ""), "0 1 0>1 1>1");
    assert_eq!(matrix("0,1\n0,3\n3,0\n", ""), "0 1 0-1{weight=3}");
    assert_eq!(matrix("Flows;;\n;a;b\nb;0,5;\na;;\n", ""), "a b b>a{weight=0.5}");
}

#[test]
fn what_disagrees_with_its_own_counts_is_refused() {
    let banner = "%%MatrixMarket matrix coordinate";
    let cases = [
        (format!("{banner} pattern general\n2 3 1\n1 3\n"), "", "f:2: the matrix has 2 rows and 3 columns"),
        (format!("{banner} pattern general\n2 2 2\n1 2\n"), "", "f:3: the file ends after 1 entries"),
        (
            format!("{banner} pattern general\n2 2 1\n0 1\n"),
            "",
            "f:3: node 0 is named, but the nodes are 1 to 2",
        ),
        (format!("{banner} complex general\n2 2 0\n"), "", "f:1: complex entries"),
        (
            format!("{banner} real general\n99999999999 99999999999 0\n"),
            "",
            "f:2: 99999999999 nodes are declared",
        ),
        ("p edge 3 3\ne 1 2\n".into(), "", "f:1: 3 edges are declared, but 1 follow"),
        ("p cnf 3 1\n1 -2 0\n".into(), "", "f:1: the problem `cnf`"),
        ("3 1\n2\n3\n\n".into(), "format=metis", "f:1: an edge is not listed from both its ends"),
        ("0,1,0\n1,0,1\n".into(), "format=adjacency", "f:2: the matrix has 3 columns and 2 rows"),
        ("graph [\nedge [ source 1 target 1 ] ]".into(), "", "f:2: edge names node `1`"),
        ("graph [ node [ id 1 ]\n".into(), "", "f:1: the file ends before a key or `]`"),
        (format!("graph [ {}", "a [ ".repeat(999)), "", "f:1: lists nest more than 128"),
        ("graph {\na -> b }".into(), "", "f:2: expected `--`"),
        (format!("graph {}", "{".repeat(999)), "", "f:1: subgraphs nest more than 128"),
        (
            format!("graph {{ {{{0}}} -- {{{0}}} }}", (0..9000).map(|n| format!("{n} ")).collect::<String>()),
            "",
            "f:1: defaults and subgraphs",
        ),
        (
            GEXF.replace("type=\"mutual\"", "type=\"undirected\""),
            "",
            "f:7: directed and undirected edges are mixed",
        ),
        (GEXF.replace("value=\"16\"", "value=\"16\" start=\"1\""), "", "f:6: a value that changes with time"),
    ];
    for (text, entries, expected) in cases {
        let message = import("f", text, entries).map(drop).expect_err(expected);
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn graphml_labels_are_where_each_program_keeps_them() {
    let graphml = |keys: &str, body: &str| {
        format!("<graphml>{keys}<graph edgedefault='directed'>{body}</graph></graphml>")
    };
    let cases = [
        (
            "<key id='0' for='node' attr.name='Label'/><key id='1' for='node' attr.name='label'/>",
            "<node id='a'><data key='1'>C</data><data key='0'>first</data></node>",
            "a:C{Label=first}",
        ),
        (
            "<key id='labelV' for='node' attr.name='labelV'/><key id='labelE' for='edge' attr.name='labelE'/>",
            "<node id='1'><data key='labelV'>person</data></node><edge id='7' source='1' target='1' directed='1'>\
             <data key='labelE'>knows</data></edge><edge id='8' source='1' target='1' label='knows'/>",
            "1:person 1>1:knows{id=7} 1>1:knows{id=8}",
        ),
        (
            "<key id='d' for='node' yfiles.type='nodegraphics'/>",
            "<node id='a'><data key='d'><y:ShapeNode><y:Fill/><y:NodeLabel>Start<y:LabelModel/>\n</y:NodeLabel>\
             </y:ShapeNode></data></node>",
            "a:Start",
        ),
    ];
    for (keys, body, expected) in cases {
        assert_eq!(parsed("g", graphml(keys, body), ""), expected);
    }
    let mixed = graphml("", "<node id='a'/><edge source='a' target='a' directed='0'/>");
    assert!(import("g", mixed, "").unwrap_err().contains("directed and undirected edges are mixed"));
}

#[test]
fn json_edges_name_nodes_beyond_doubt() {
    let keyed = r#"{"nodes": [{"key": 1}, {"key": 0}, {"key": 2}], "edges": [{"from": 0, "to": 2}]}"#;
    assert!(
        import("g.json", keyed, "source=from target=to").unwrap_err().contains("by position or by `key`")
    );
    assert_eq!(parsed("g.json", keyed, "source=from target=to node_key=key"), "1 0 2 0-2");
    let refused = [
        (r#"{"nodes": [{"id": 1}], "relationships": []}"#, "found `nodes`, `relationships`"),
        (
            r#"{"nodes": [{"id": 1}], "edges": [], "links": [{"source": 1, "target": 1}]}"#,
            "one of `edges` and `links`",
        ),
        (r#"{"nodes": [{}, {"id": 5}], "edges": []}"#, "a node has no `id`"),
    ];
    for (text, expected) in refused {
        assert!(import("g.json", text, "").unwrap_err().contains(expected), "{text}");
    }
}

#[test]
fn text_is_decoded_as_the_option_or_the_declaration_says() {
    let table = b"source,target\nZ\xfcrich,\x80\n";
    assert_eq!(parsed("e.csv", table, "encoding=latin1"), "Zürich € Zürich-€");
    assert!(
        import("e.csv", table, "")
            .unwrap_err()
            .contains("e.csv:2: this is not UTF-8 text; name its encoding")
    );
    assert!(
        import("e.csv", table, "encoding=euc-kr").unwrap_err().contains("e.csv:2: this is not EUC-KR text")
    );
    let xml =
        b"<?xml version='1.0' encoding='ISO-8859-2'?><graphml><graph><node id='\xa3'/></graph></graphml>";
    assert_eq!(parsed("g", xml, ""), "Ł");
}
