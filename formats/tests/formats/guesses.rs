//! Text that can be read in two ways is refused, with the option that decides.

use hassedb_graph::{Kind, Property};

use crate::scratch::{import, parsed};

#[test]
fn what_is_ambiguous_names_the_way_out() {
    let cases = [
        ("0,1,1\n1,0,0\n1,0,0\n", "format: 'adjacency'", "format=adjacency", "0 1 2 0-1 0-2"),
        (
            "0 1 5\n1 0 2\n2 1 0\n",
            "format: 'edges'",
            "format=edges",
            "0 1 2 0-1{weight=2} 0-1{weight=5} 1-2{weight=0}",
        ),
        ("4 3\n1 2\n2 3\n3 4\n", "header: true", "header=true", "1 2 3 4 1-2 2-3 3-4"),
        ("who,whom\na,b\nb,c\nc,a\n", "header: true", "header=true", "a b c a-b a-c b-c"),
        (
            "giver,year,taker\nAnn,2020,Bo\n",
            "`source:` and `target:`",
            "source=giver target=taker",
            "Ann Bo Ann-Bo{year=2020}",
        ),
        ("a knows b\nb knows c\n", "columns:", "columns=source,label,target", "a b c a-b:knows b-c:knows"),
        (
            "source\ttarget\nx\ta\tb\ny\tb\tc\n",
            "columns:",
            "columns=_,source,target header=true",
            "a b c a-b b-c",
        ),
        ("source,target\na,\"b\nc,d\"\n", "quotes: false", "quotes=false", "a \"b c d\" a-\"b c-d\""),
        ("source,target\na,\"b\nc,d\"\n", "quotes: true", "quotes=true", "a b\nc,d a-b\nc,d"),
        ("0,5,6\n1,5,7\n2,6,7\n3,7,8\n", "columns:", "columns=_,source,target", "5 6 7 8 5-6 5-7 6-7 7-8"),
        ("source,target,smiles\na,b,C\n", "format: 'edges'", "format=edges", "a b a-b{smiles=C}"),
    ];
    for (text, advice, entries, expected) in cases {
        let message = import("data", text, "").map(drop).expect_err(text);
        assert!(message.contains(advice), "{message}");
        assert_eq!(parsed("data", text, entries), expected);
    }
}

#[test]
fn the_numbers_that_pandas_gives_columns_are_no_edge() {
    assert_eq!(parsed("e.csv", ",0,1\n0,5,6\n1,6,7\n2,7,5\n", ""), "5 6 7 5-6 5-7 6-7");
    assert_eq!(parsed("e.csv", "0,1\na,b\nb,c\n", ""), "a b c a-b b-c");
    assert_eq!(parsed("e.csv", "0,1\n1,2\n", ""), "0 1 2 0-1 1-2");
    let path = import("e.csv", "0,1,5\n1,2,3\n2,3,1\n3,4,1\n", "").unwrap().0;
    assert_eq!((path[0].node_count(), path[0].edge_count()), (5, 4));
}

#[test]
fn a_line_of_counts_is_no_edge_in_a_file_of_any_size() {
    assert_eq!(parsed("e.txt", "3 2\n1 2 7\n2 3 8\n", "header=true"), "1 2 3 1-2{weight=7} 2-3{weight=8}");
    for (edges, weight) in [(5, ""), (5, " 0.5"), (50_000, "")] {
        let path: String = (0..edges).map(|node| format!("{node} {}{weight}\n", node + 1)).collect();
        let text = format!("{} {edges}\n{path}", edges + 1);
        let message = import("e.txt", &text, "").map(drop).unwrap_err();
        assert!(message.starts_with("e.txt:1: the first line may be an edge"), "{message}");
        for (entries, expected) in [("header=true", edges), ("header=false", edges + 1)] {
            let (graphs, _) = import("e.txt", &text, &format!("{entries} parallel=keep")).unwrap();
            assert_eq!(graphs[0].edge_count(), expected);
        }
    }
}

#[test]
fn other_formats_do_not_pass_for_edge_lists() {
    let cases = [
        ("1 a\n2 b\n#\n1 2\n", "TGF"),
        ("# a\nb 1\nc 2\n# b\nc 1\n", "LGL"),
        ("*Vertices 2\n1 \"a\"\n2 \"b\"\n*Edges\n1 2\n", "Pajek"),
        ("dl n=2\nformat = edgelist1\ndata:\n1 2\n", "UCINET"),
        ("id,inchi\n1,InChI=1S/CH4/h1H4\n2,InChI=1S/H2O/h1H2\n", "not read from InChIs"),
        ("0 2\n1 {}\n2 {'weight': 3}\n1 0\n2 0\n", "multiline adjacency list"),
        ("0 0 0 1 1 2 3 4 5\n1 2 3 2 3 3 4 5 6\n", "may list the sources"),
    ];
    for (text, name) in cases {
        assert!(import("data.txt", text, "").unwrap_err().contains(name), "{text}");
    }
    let features = "35 0 0 1 0 1 0 0 nets\n40 1 0 0 0 1 0 1 rules\n";
    assert!(import("e", features, "").unwrap_err().contains("may be a table of properties"));
    assert_eq!(parsed("e", "# edges\n1 2\n2 3\n", ""), "1 2 3 1-2 2-3");
    assert_eq!(parsed("out.x", "% bip unweighted\n1 1\n1 2\n", ""), "u1 v1 v2 u1-v1 u1-v2");
    assert_eq!(parsed("e.csv", "source,year,sink\na,2020,b\n", ""), "a b a-b{year=2020}");
}

#[test]
fn a_matrix_of_long_rows_is_no_edge_list() {
    const NODES: usize = 200;
    // A ring, as NumPy's `savetxt` writes it.
    let entry = |row: usize, column: usize| {
        format!("{:.18e}", f64::from([1, NODES - 1].contains(&row.abs_diff(column))))
    };
    let row = |row: usize| (0..NODES).map(|column| entry(row, column)).collect::<Vec<_>>().join(",");
    let plain: String = (0..NODES).map(|node| row(node) + "\n").collect();
    assert!(import("m.csv", plain, "").map(drop).unwrap_err().contains("may be an adjacency matrix"));

    let header: String = (0..NODES).map(|node| format!(",{node}")).collect();
    let named: String = (0..NODES).map(|node| format!("\n{node},{}", row(node))).collect();
    let (graphs, _) = import("m.csv", header + &named, "").unwrap();
    assert_eq!((graphs[0].node_count(), graphs[0].edge_count()), (NODES, NODES));
}

#[test]
fn a_faulty_matrix_is_no_edge_list() {
    assert_eq!(parsed("m.csv", ",a,b,\nb,1,0,\na,0,1,\n", ""), "a b a-b");
    let cases = [
        (
            ",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\nTotal,1,3,2\n",
            "m.csv:5: the matrix has 3 columns, but more rows",
        ),
        (",a,b,c\na,0,1,0\nb,one,0,2\nc,0,2,0\n", "m.csv:3: expected a number, found `one`"),
    ];
    for (text, expected) in cases {
        assert!(import("m.csv", text, "").unwrap_err().starts_with(expected), "{text}");
    }
}

/// One property of each graph of a table.
fn column(name: &str, text: &str, entries: &str, property: &str) -> Vec<Property> {
    let (graphs, _) = import(name, text, entries).unwrap();
    graphs.iter().map(|graph| graph.properties.get(property).cloned().unwrap_or_default()).collect()
}

fn texts(texts: &[&str]) -> Vec<Property> {
    texts.iter().map(|&text| text.into()).collect()
}

#[test]
fn cells_below_a_header_are_kept_as_they_are() {
    let names =
        "name,smiles\n#1 hit,C\n# a remark\n% left,N\n\"Compound 7\" salt,O\n\"two\nlines, long\",S\n";
    assert_eq!(
        column("m.csv", names, "", "name"),
        texts(&["#1 hit", "% left", "\"Compound 7\" salt", "two\nlines, long"])
    );
    assert_eq!(column("m.csv", "smiles,well\nC,1E5\n", "text=well", "well"), texts(&["1E5"]));
    assert_eq!(column("m.csv", "smiles,code\nC,\"7\"\nN,\"\"\n", "", "code"), texts(&["7", ""]));
    assert_eq!(column("m.csv", "\"smiles\",\"code\"\n\"C\",\"7\"\n", "", "code"), [7.into()]);
    assert!(import("m.csv", "smiles,well\nC,1\n", "text=wel").unwrap_err().contains("did you mean `well`?"));
}

#[test]
fn a_row_that_is_too_long_among_molecules_is_set_aside() {
    assert_eq!(column("m.tsv", "smiles\tid\nC\t1\nN\tx\ty\nO\t3\n", "", "id"), [1.into(), 3.into()]);
}

#[test]
fn molecules_and_patterns_are_told_without_a_header() {
    assert_eq!(column("m.smi", "CCO SMILES_1\nCCN SMILES_2\n", "", "name"), texts(&["SMILES_1", "SMILES_2"]));
    assert_eq!(column("m.csv", "CCO,ethanol\nCCN,amine\n", "", "smiles"), texts(&["CCO", "CCN"]));
    let (graphs, _) = import("p.csv", "acid,\"[CX3](=O)[OH,O-]\"\namine,[NX3;H2]\n", "").unwrap();
    assert_eq!(graphs[1].kind, Kind::Pattern("[NX3;H2]".into()));
}

#[test]
fn of_two_spellings_the_one_with_stereochemistry_is_read() {
    let last = |text: String| column("m.csv", &text, "", "smiles").pop().unwrap();
    let flat = "CC,CC\n".repeat(200);
    assert_eq!(last(format!("smiles,iso_smiles\n{flat}CC(N)O,C[C@H](N)O\n")), "C[C@H](N)O".into());
    assert_eq!(last("smiles,product_smiles\nCC=O,C[C@H](N)O\n".into()), "CC=O".into());
}
