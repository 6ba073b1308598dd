//! The command line: streams, formats, exit statuses and signals.

use std::io::{BufRead, BufReader, Write};

use crate::api::ENDLESS;
use crate::program::{Folder, Outcome};

#[test]
fn rows_go_to_standard_output_and_the_rest_to_standard_error() {
    let outcome = Folder::new().run(&[
        "db",
        "--timer",
        "-c",
        "SET pruning = 'off'; INSERT (a) INTO t; FROM t g RETURN id(g), 'a,b' AS x",
    ]);
    assert_eq!((outcome.status, outcome.out.as_str()), (Some(0), "id(g),x\n0,\"a,b\"\n"));
    let kinds: Vec<_> =
        outcome.err.lines().map(|line| line.starts_with("time: ") && line.ends_with(" ms")).collect();
    assert_eq!(kinds, [true, false, true, true], "{}", outcome.err);
}

#[test]
fn each_format_prints_values_exactly() {
    let print = |format| {
        Folder::new()
            .run(&["--format", format, "-c", "RETURN 0.1 + 0.2 AS a, 1.0 / 0 AS b, [1, 'x'] AS c, null AS d"])
            .out
    };
    assert_eq!(print("csv"), "a,b,c,d\n0.30000000000000004,inf,\"[1,\"\"x\"\"]\",\n");
    assert_eq!(print("json"), "{\"a\":0.30000000000000004,\"b\":\"inf\",\"c\":[1,\"x\"],\"d\":null}\n");
    assert!(print("table").contains("│ 0.30000000000000004 │ inf │ [1,\"x\"] │ null │"));
}

#[test]
fn text_cannot_command_the_terminal() {
    let outcome =
        Folder::new().run(&["--format", "table", "--param", "x=\x1b[2J", "-c", "RETURN $x; RETURN abs($x)"]);
    assert!(outcome.out.contains("\\u{1b}[2J") && outcome.err.contains("\\u{1b}[2J"), "{outcome:?}");
}

#[test]
fn parameters_take_the_type_that_they_spell() {
    let spelt = [
        ("3", "integer"),
        ("-2.5", "float"),
        ("true", "boolean"),
        ("[1, 2]", "list"),
        ("(:C)--(:O)", "graph"),
    ];
    let texts = ["007", "'3'", "C(=O)O", "[Na+]", "1; CHECK", "", "a=b"].map(|text| (text, "text"));
    for (text, kind) in spelt.into_iter().chain(texts) {
        let outcome = Folder::new().run(&["--param", &format!("x={text}"), "-c", "RETURN type_of($x) AS t"]);
        assert_eq!(outcome.out, format!("t\n{kind}\n"), "{text}");
    }
}

#[test]
fn a_failure_ends_a_script_and_names_its_place() {
    ["\n", "\r\n", "\r"].into_iter().for_each(script_fails);
}

fn script_fails(line_ending: &str) {
    let folder = Folder::new();
    let lines = ["\u{feff}INSERT (a) INTO t; // the first", "FROM t g RETRUN 1;", "INSERT (b) INTO t"];
    std::fs::write(folder.file("s.hql"), lines.join(line_ending)).unwrap();
    let outcome = folder.run(&["db", "-f", "s.hql"]);
    assert_eq!(outcome.status, Some(1));
    assert!(
        outcome.err.contains("s.hql:2:10: ") && outcome.err.contains("did you mean `RETURN`"),
        "{}",
        outcome.err
    );
    assert_eq!(folder.rows("FROM t g RETURN count(*) AS n"), "n\n1\n");
}

#[test]
fn bad_usage_is_status_2() {
    for arguments in [["--threads", "0"], ["--timeout", "-1"], ["--format", "xml"], ["--param", "x"]] {
        assert_eq!(Folder::new().run(&arguments).status, Some(2), "{arguments:?}");
    }
}

#[test]
fn reading_creates_nothing_and_read_only_writes_nothing() {
    let folder = Folder::new();
    for arguments in
        [&["db", "-c", "SHOW COLLECTIONS"][..], &["db", "--read-only", "-c", "INSERT (a) INTO t"]]
    {
        assert_eq!(folder.run(arguments).status, Some(1));
        assert!(!folder.file("db").exists());
    }
    folder.rows("CREATE COLLECTION t; BEGIN; INSERT (a) INTO t");
    assert!(folder.run(&["db", "--read-only", "-c", "INSERT (a) INTO t"]).err.contains("read-only"));
    assert_eq!(folder.rows("FROM t g RETURN count(*) AS n"), "n\n0\n");
}

#[test]
fn statements_can_be_piped_in() {
    let folder = Folder::new();
    let mut child = folder.command(&[]).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"// a comment; still\nRETURN ';' AS x").unwrap();
    assert_eq!(Outcome::from(child.wait_with_output().unwrap()).out, "x\n;\n");
}

#[test]
fn a_piped_statement_runs_before_the_next_arrives() {
    let folder = Folder::new();
    let mut child = folder.command(&[]).spawn().unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (sent, answer) in
        [("RETURN 'a;\nb' > '' AS x;", "true"), ("\n.param n=2;3\nRETURN $n AS x; RETURN", "2;3")]
    {
        input.write_all(sent.as_bytes()).unwrap();
        assert_eq!(output.nth(1).unwrap().unwrap(), answer);
    }
    input.write_all(b" nope; RETURN 1;").unwrap();
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert!(outcome.err.starts_with("error: line 4, column 24: there is no variable"), "{}", outcome.err);
}

#[test]
fn help_has_every_page_and_shows_defaults() {
    let folder = Folder::new();
    let help = |topic: &str| folder.rows(&format!("help {topic}"));
    for entry in std::fs::read_dir("docs").unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|ending| ending == "md") {
            let (name, page) =
                (path.file_stem().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
            assert_eq!(help(name).lines().next(), page.lines().next(), "list {name} in src/cli/help.rs");
        }
    }
    assert!(help("range").starts_with("range(first, last, step: 1)"));
    assert!(help("graph.components").starts_with("graph.components(graph, strong: false) YIELD"));
    assert!(help("optional match").starts_with("Matching"));
    assert!(help("python connections").starts_with("Connections (from `help python`)"));
    assert!(folder.run(&["-c", "help shortestpath"]).err.contains("did you mean `shortest_path`?"));
    assert!(!folder.file("db").exists());
}

#[test]
fn only_a_table_shortens_a_long_vector() {
    let folder = Folder::new();
    let printed = |format| folder.run(&["--format", format, "-c", "RETURN vector(range(1, 99)) AS v"]).out;
    assert!(printed("table").contains("[1.0,2.0,3.0,… 99 numbers]"));
    assert!(printed("csv").contains("98.0,99.0]"));
}

#[test]
fn a_tu_set_that_lists_each_edge_from_both_ends_merges_nothing() {
    let folder = Folder::new();
    std::fs::create_dir(folder.file("set")).unwrap();
    std::fs::write(folder.file("set/X_A.txt"), "1, 2\n2, 1\n2, 3\n3, 2\n").unwrap();
    std::fs::write(folder.file("set/X_graph_indicator.txt"), "1\n1\n1\n").unwrap();
    assert_eq!(
        folder.run(&["-c", "IMPORT 'set' INTO t"]).err,
        "imported 1 graph (3 nodes, 2 edges) into t\n"
    );
}

#[test]
fn a_closed_pipe_ends_an_endless_result_quietly() {
    let folder = Folder::new();
    let mut child = folder.command(&["-c", &ENDLESS.replace("sum", "abs")]).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().nth(1).unwrap().unwrap(), "1");
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert_eq!((outcome.status, outcome.err.as_str()), (Some(0), ""));
}

#[test]
fn a_timeout_is_an_error_with_no_partial_answer() {
    let outcome = Folder::new().run(&["--timeout", "0.1", "-c", ENDLESS]);
    assert_eq!((outcome.status, outcome.out.as_str()), (Some(1), ""));
    assert!(outcome.err.contains("timeout"));
}

#[test]
fn a_picture_marks_the_match() {
    let folder = Folder::new();
    folder.rows("INSERT (:C)--(:N)--(:O)--(:S) INTO t");
    let draw = |middle: &str| {
        folder.rows(&format!("EXPORT (FROM t g {middle} RETURN g) TO 'a.svg' WITH (overwrite: true)"));
        std::fs::read_to_string(folder.file("a.svg")).unwrap()
    };
    assert_eq!(draw("WHERE g CONTAINS (:N)--(:O)"), draw("MATCH (:O)--(:N)"));
    assert_ne!(draw("WHERE g CONTAINS (:N)--(:O)"), draw("WHERE g CONTAINS (:N)--(:C)"));
    assert_ne!(draw("WHERE g CONTAINS (:N)--(:O)"), draw(""));
}
