//! Edge lists as people and programs save them.

use crate::scratch::{Scratch, describe, import, parsed};

#[test]
fn one_weighted_list_in_many_forms() {
    let forms = [
        "1 2 0.5\n2 3 2\n",
        "1\t2\t0.5\n2\t3\t2\n",
        "  1   2\t0.5  # first\n  2 3 2\n",
        "% konect\n1 2\t0.5\n2 3\t2\n",
        "1|2|0.5\n2|3|2\n",
        "1, 2, 0.5\n2, 3, 2\n",
        "\"1\",\"2\",\"0.5\"\n\"2\",\"3\",\"2\"\n",
        "Source;Target;Weight\n1;2;0,5\n;;\n2;3;2\n",
        "sep=;\nfrom;to;weight\n1;2;0.5\n2;3;2\n",
        "Friends in 2024,,\n,,\nsource,target,weight\n1,2,0.5\n2,3,2\n",
        "The edges of my graph\n1 2 0.5\n2 3 2\n",
        "weight,TARGET,Source\n0.5,2,1\n2,3,2\n",
        ",source,target,weight\n0,1,2,0.5\n1,2,3,2\n",
        "\"a\" \"b\" \"weight\"\n\"1\" 1 2 0.5\n\"2\" 2 3 2\n",
        "source,target,weight,,\n1,2,0.5,,\nsource,target,weight,,\n2,3,2,,\n",
        "# source target weight\n1 2 0.5\n2 3 2\n",
        "1 2 {'weight': 0.5}\n2 3 {'weight': 2.0}\n",
        "Source,Target,Type,Weight\n1,2,Undirected,0.5\n2,3,Undirected,2\n",
    ];
    for text in forms {
        let graphs = import("edges.txt", text, "").map(|(graphs, _)| describe(&graphs));
        assert_eq!(graphs.as_deref(), Ok("1 2 3 1-2{weight=0.5} 2-3{weight=2.0}"), "{text}");
    }
}

#[test]
fn a_header_is_told_from_an_edge() {
    let cases = [
        ("gene1,gene2\nTP53,MDM2\n", "", "TP53 MDM2 TP53-MDM2"),
        ("n1,n2\nn3,n4\n", "", "n1 n2 n3 n4 n1-n2 n3-n4"),
        ("u v\nv w\n", "", "u v w u-v v-w"),
        ("ann,bob\nbob,eve\n", "", "ann bob eve ann-bob bob-eve"),
        ("ann,bob\nbob,eve\n", "header=true", "bob eve bob-eve"),
        ("from,to\n1,2\n", "header=false", "from to 1 2 1-2 from-to"),
        ("x,kind,y\na,knows,b\n", "source=y target=x label=kind", "b a b-a:knows"),
        ("a knows b\n", "columns=source,label,target", "a b a-b:knows"),
        ("u,v,start,end\n1,2,8,9\n", "", "1 2 1-2{end=9,start=8}"),
        ("source,target\n#rust,#c\n# remark\nc,007\n", "", "#rust #c c 007 #rust-#c c-007"),
        ("Source,Target,Type\na,b,Directed\n", "", "a b a>b"),
        (
            "New York,Los Angeles\nRome,Oslo\n",
            "",
            "New York Los Angeles Rome Oslo New York-Los Angeles Rome-Oslo",
        ),
    ];
    for (text, entries, expected) in cases {
        assert_eq!(parsed("edges.csv", text, entries), expected, "{text}");
    }
}

#[test]
fn what_is_skipped_or_assumed_is_noted() {
    let (_, notes) = import("e.csv", "Report\nwho,whom\n1,2\n# remark\n5,\n6,7\n", "").unwrap();
    let expected = [
        "e.csv:1: skipped the title `Report`",
        "e.csv:2: took `who whom` for the header; if it is data, add `header: false`",
        "e.csv:4: skipped a comment",
        "e.csv:5: the row has no target, so it adds a node and no edge",
    ];
    assert_eq!(notes, expected);

    let doubts = [
        ("2,3.0", "names are text, so `3.0` and `3` are different nodes"),
        ("1E+00,3", "names are text, so `1E+00` and `1` are different nodes"),
        ("Zoë,Zoe\u{308}", "names are text, so `Zoe\u{308}` and `Zoë` are different nodes"),
        ("2,NaN", "`NaN` is read as the name of a node, not as a missing value"),
    ];
    for (row, doubt) in doubts {
        let (_, notes) = import("e.csv", format!("{}{row}\n", "1,2\n3,4\n".repeat(100)), "").unwrap();
        assert_eq!(notes, [format!("e.csv: {doubt}")]);
    }
}

#[test]
fn a_title_of_two_words_is_no_header_over_row_numbers() {
    let rows = "1 2 0.5\n2 3 1.5\n";
    assert_eq!(parsed("e", format!("My network\n\n{rows}"), ""), parsed("e", rows, ""));
}

#[test]
fn a_weight_may_first_appear_far_down() {
    let text = "1 2\n".repeat(500) + "2 3 0.5\n";
    assert_eq!(parsed("edges", text, ""), "1 2 3 1-2 2-3{weight=0.5}");
}

#[test]
fn nodes_keep_their_order_and_names_whatever_the_numbers() {
    let name = |position: u64| match position % 5 {
        _ if position < 10 => position.to_string(),
        0 => format!("n{position}"),
        1 => (position << 40).to_string(),
        _ => (9000 - position).to_string(),
    };
    let rows = |step| (0..3000 - step).map(move |at| format!("{} {}\n", name(at), name(at + step)));
    let (graphs, _) = import("edges", rows(1).chain(rows(7)).collect::<String>(), "").unwrap();
    let names: Vec<_> = graphs[0].view().nodes().map(|node| graphs[0].node_name(node)).collect();
    assert_eq!(names, (0..3000).map(name).collect::<Vec<_>>());
    assert_eq!(graphs[0].edge_count(), 2999 + 2993);
}

#[test]
fn a_graph_column_and_a_node_table() {
    let scratch = Scratch::new();
    scratch.put("e.csv", "graph,source,target\ng,1,2\nh,1,2\ng,2,3\n");
    scratch.put("n.csv", "Id;Label;graph;mass\n2;O;g;16\n1;C;g;12\n9;He;g;4\n1;H;only;\n");
    assert_eq!(describe(&scratch.read("e.csv", "").unwrap().0), "{name=g} 1 2 3 1-2 2-3 | {name=h} 1 2 1-2");

    let (graphs, notes) = scratch.read("e.csv", "nodes=@n.csv").unwrap();
    let expected =
        "{name=g} 2:O{mass=16} 1:C{mass=12} 9:He{mass=4} 3 2-1 2-3 | {name=only} 1:H | {name=h} 1 2 1-2";
    assert_eq!(describe(&graphs), expected);
    assert_eq!(notes, ["e.csv:3: added a node that the node table lacks (and 1 more like it)"]);

    scratch.put("sums.csv", "id,mass\n1,12\n2,16\n3,1\nTotal,29\n");
    scratch.put("one.csv", "source,target\n1,2\n");
    let notes = scratch.read("one.csv", "nodes=@sums.csv").unwrap().1;
    assert_eq!(notes, ["sums.csv:5: `Total` is read as a node; remove the row if it is a sum"]);
}

#[test]
fn plain_rows_read_as_padded_ones_do() {
    let mut random = fastrand::Rng::with_seed(1);
    let names = ["0", "00", "01", "1", "2", "x", "999999999999999999", "9999999999999999999"];
    let mut name =
        || if random.bool() { random.u8(..).to_string() } else { random.choice(names).unwrap().to_owned() };
    let text: String = (0..2000).map(|_| format!("{},{}\n", name(), name())).collect();
    let entries = "header=false directed=true";
    assert_eq!(parsed("e", &text, entries), parsed("e", text.replace(',', ", "), entries));

    let edges = import("e", &text, entries).unwrap().0[0].edge_count();
    assert_eq!(edges, text.lines().collect::<std::collections::HashSet<_>>().len());
}
