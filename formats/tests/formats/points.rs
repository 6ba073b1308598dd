//! Tables whose rows are points.

use crate::scratch::{import, parsed, resaved};

const POINTS: &str = "format=points";

#[test]
fn columns_with_no_name_are_one_vector() {
    let saved = [
        ("0.5 1\n2 -3\n", ""),
        ("# made by savetxt\n5.000e-01 1.000e+00\n2.000e+00 -3.000e+00\n", ""),
        ("0,5;1\n2;-3\n", ""),
        ("0.5,1,\n2,-3,\n", ""),
        (",0,1\n0,0.5,1\n1,2,-3\n", ""),
        ("0,1\n0.5,1\n2,-3\n", "header=true"),
        ("A cloud of points\n\n0.5\t1\n2\t-3\n", ""),
        ("x,y\n0.5,1\n2,-3\n", "columns=point*"),
    ];
    for (text, entries) in saved {
        for bytes in resaved(text) {
            let cloud = parsed("p.txt", bytes, &format!("{POINTS} {entries}"));
            assert_eq!(cloud, "0{point=[0.5,1.0]} 1{point=[2.0,-3.0]}", "{text}");
        }
    }
    assert_eq!(parsed("p.txt", "1\n4\n", POINTS), "0{point=[1.0]} 1{point=[4.0]}");
}

#[test]
fn named_columns_are_properties_names_labels_and_graphs() {
    assert_eq!(parsed("p.csv", "x,y\n0.5,1\n2,3\n", POINTS), "0{x=0.5,y=1} 1{x=2.0,y=3}");
    let clouds = "graph,Name,label,x\ng,a,C,1\nh,a,N,2\ng,b,O,3\n";
    assert_eq!(parsed("p.csv", clouds, POINTS), "{name=g} a:C{x=1} b:O{x=3} | {name=h} a:N{x=2}");
    let entries = "format=points graph=frame node_key=atom node_label=element";
    assert_eq!(parsed("p.csv", "frame,atom,element,x\n7,a,C,1\n", entries), "{name=7} a:C{x=1}");
}

#[test]
fn mistakes_are_named() {
    let cases = [
        ("0,1,2\n0.5,1,3\n", "p.csv:1: the first row may be a point, or number the columns"),
        ("1,2\n3,4\n5\n", "p.csv:3: `point*` takes numbers, but column 2 holds"),
        ("1,2\n3,4\n5,6,7\n", "p.csv:3: the row has 3 cells"),
        ("1,2,oak\n3,4,elm\n", "p.csv:1: `point*` takes numbers, but column 3 holds `oak`"),
        ("id,x\na,1\na,2\n", "p.csv:3: the point `a` is listed twice"),
    ];
    for (text, expected) in cases {
        let message = import("p.csv", text, POINTS).map(drop).expect_err(text);
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn rows_that_may_be_misread_are_noted() {
    let (_, notes) = import("p.txt", "nan nan\n1 2\n3 4\n", POINTS).unwrap();
    assert!(notes[0].starts_with("p.txt:1: took `nan nan` for the header"), "{notes:?}");
    let (_, notes) = import("p.csv", "name,x\na,1\nb,2\nTotal,3\n", POINTS).unwrap();
    assert_eq!(notes, ["p.csv:4: `Total` is read as a node; remove the row if it is a sum"]);
}

#[test]
fn points_do_not_pass_for_edges() {
    for text in ["0.5 1.5\n1.5 2\n", "0.5 1 2\n3 4 5\n", "PC1,PC2\n0.5,1\n2,3\n", "a 0.5 1\nb 2 3\n"] {
        assert!(import("p.txt", text, "").map(drop).expect_err(text).contains("format: 'points'"), "{text}");
    }
    assert_eq!(parsed("e.txt", "250.1 401.9\n", "format=edges"), "250.1 401.9 250.1-401.9");
    assert_eq!(parsed("e.csv", "source,target\n250.1,401.9\n", ""), "250.1 401.9 250.1-401.9");
    assert_eq!(parsed("e.txt", "1.0 2.0 0.5\n", ""), "1.0 2.0 1.0-2.0{weight=0.5}");
}
