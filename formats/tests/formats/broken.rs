//! A broken file fails with its name, line and cause.

use crate::dialects::tu_set;
use crate::scratch::{Scratch, import};

#[test]
fn messages_give_the_line_and_the_cause() {
    let cases: &[(&str, &[u8], &str)] = &[
        ("m", b"t # 0\nv 0 C\nt # 1\nv 0 C\ne 0 31\n", "m:5: edge names node 31, but graph 1 has 1 nodes"),
        ("m", b"t # 0\nv 0 C\nv 0 C\n", "m:3: node `0` is declared twice"),
        ("m", b"t # 0\nv 0 carbon atom\n", "m:2: expected `v ID LABEL`"),
        ("m", b"t # 0\nv 0 C\ne 0\n", "m:3: expected `e ID ID [LABEL]`"),
        ("m", b"t 99999999999 7\nv 0 C 0\n", "m:1: 99999999999 nodes and 7 edges are declared, but 1 and 0"),
        ("m", b"t 1 0\nv 0 C 3\n", "m:2: the degree 3 is declared"),
        ("m", b"t # 0\nv 0 Z\xf6e\n", "m:2: this is not UTF-8 text"),
        ("m", b"t\0 \0#\0", "m:1: there is a NUL byte"),
        ("m.gfu", b"#a\n99999999999\nC\n", "m.gfu:3: the file ends before the last node"),
        ("m.gfu", b"#a\n1\nC\n1\n0 1\n", "m.gfu:5: edge names node 1, but graph 0 has 1 nodes"),
        ("m", b"2\n1 0\n0 0\n", "m:3: the file ends before graph 1 of the 2"),
        ("m.g6", b"A_\nDQ\n", "m.g6:2: 5 nodes need 2 characters"),
        ("m.s6", b":~~~~~~~~\n", "m.s6:1: 68719476735 nodes are declared"),
        ("e", b"1 2\n2 3\n3\n", "e:3: expected an edge with a source and a target, found `3`"),
        (
            "e.csv",
            b"source,target\na,b\nc,d,e\nf,g\n",
            "e.csv:3: the row has 3 cells, but there are 2 columns",
        ),
        ("e.csv", b"source,target\na,b\nc,\"d\ne,f\n", "e.csv:3: a quote opens here and is never closed"),
        ("e.sif", b"a pp b\n", "e.sif: .sif files are not read"),
        ("g.json", b"{\"nodes\": [],\n\"edges\": [{\"source\": 1}]}", "g.json:2: edge names node `1`"),
        ("g.json", b"{\"nodes\": [], \"edges\": []}\n{\"nodes\": [", "g.json:2: invalid JSON"),
        ("g.json", b"{\"a\": 1}", "g.json:1: expected a graph with `nodes` and `edges`, found `a`"),
        ("g", b"<graphml>\n<graph>\n<node id='a'/>", "g:3: an element is never closed"),
        (
            "g",
            b"<graphml><graph>\n<edge source='a' target='a'/>\n</graph></graphml>",
            "g:2: edge names node `a`",
        ),
        (
            "g",
            b"<graphml><graph><node id='a'>\n<graph/></node></graph></graphml>",
            "g:2: a `graph` cannot be",
        ),
        ("g", b"<!DOCTYPE g [<!ENTITY e 'x'>]>\n<graphml><desc>&e;</desc></graphml>", "g:2: invalid XML"),
    ];
    for (name, bytes, expected) in cases {
        let message = import(name, bytes, "").map(drop).expect_err(expected);
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn an_end_that_a_crash_left_as_zeros_is_no_label() {
    let text = format!("{}t # last\nv 0 C\0\0\0", "t # 0\nv 0 C\n".repeat(20_000));
    assert!(import("m", text, "").unwrap_err().starts_with("m:40002: there is a NUL byte"));
}

#[test]
fn deep_nesting_is_refused() {
    let json =
        format!(r#"{{"edges": [], "nodes": [{{"x": {}1{}}}]}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert!(import("g.json", json, "").unwrap_err().contains("recursion limit"));
    let xml = format!("<graphml>{}", "<a>".repeat(100_000));
    assert!(import("g.graphml", xml, "").unwrap_err().contains("nest more than 256"));
}

#[test]
fn the_files_of_a_tu_set_must_agree() {
    let cases = [
        ("node_labels", "0\n", "SET/SET_node_labels.txt:1: the file ends before"),
        ("graph_labels", "0\n1\n1\n", "SET/SET_graph_labels.txt:3: there are more lines here than graphs"),
        ("graph_indicator", "1\n1\n2\n2\n1\n", "SET/SET_graph_indicator.txt:5: expected graph 2 or 3"),
        ("A", "1, 2\n2, 3\n", "SET/SET_A.txt:2: edge joins 2 to 3, but its graph has the nodes 1 to 2"),
        ("A", "9, 9\n", "SET/SET_A.txt:1: edge names node 9, but the set has 5 nodes"),
        ("A", "0, 1\n", "SET/SET_A.txt:1: edge names node 0"),
    ];
    for (part, text, expected) in cases {
        let message = tu_set().put(&format!("SET/SET_{part}.txt"), text).read("SET", "").unwrap_err();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn an_archive_cut_short_is_an_error() {
    let (scratch, (graphs, _)) = (Scratch::new(), tu_set().read("SET", "").unwrap());
    for name in ["g.txt.gz", "g.txt.zst", "g.txt.zip", "g.zip"] {
        scratch.write(name, "", &graphs).unwrap();
        let bytes = std::fs::read(scratch.path(name)).unwrap();
        for length in 4..bytes.len() {
            assert!(scratch.put(name, &bytes[..length]).read(name, "").is_err(), "{name} cut to {length}");
        }
    }
}
