//! Tries the limits of docs/limits.md under a cap on memory and on processor time, which a runaway would die of.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::program::{Folder, Outcome};

const MEBIBYTE: usize = 1 << 20;

fn capped(folder: &Folder, mebibytes: usize, statements: &str) -> Outcome {
    std::fs::write(folder.file("s.hql"), statements).unwrap();
    let caps = format!("ulimit -d {}; ulimit -t 60", mebibytes << 10);
    folder.command_after(&caps, &["--threads", "2", "-f", "s.hql"]).output().unwrap().into()
}

/// Requires a clean end, and a message that says so much.
#[track_caller]
fn says(folder: &Folder, statements: &str, expected: &str) {
    let Outcome { status, err, .. } = capped(folder, 2048, statements);
    assert!(
        matches!(status, Some(0 | 1)) && err.contains(expected),
        "{status:?}, not `{expected}`: {err:.500}"
    );
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

/// So many mebibytes of one text over and over.
fn packed(text: &str, mebibytes: usize) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(text.repeat(MEBIBYTE / text.len()).as_bytes()).unwrap();
    encoder.finish().unwrap().repeat(mebibytes)
}

#[test]
fn files_past_a_limit_are_refused() {
    let molfile =
        "\n\n\n  1  0  0  0  0  0  0  0  0  0999 V2000\n    0.0000    0.0000    0.0000 C   0  0\nM  END\n";
    let default = format!("<key id='k'><default>{}</default></key>", "x".repeat(MEBIBYTE));
    let texts = [
        ("a.gfu", "#a\n999999999\nC\n".into(), "the file ends before the last node"),
        ("a.gin", "1\n999999999 0\n0 1 999999998\n".into(), "the file ends before the last node"),
        ("a.lg", "t 999999999 999999999\n".into(), "are declared, but 0 and 0 follow"),
        ("a.s6", ":~~??O???\n".repeat(1000), "a.s6:3: 4194304 nodes are declared"),
        (
            "a.json",
            format!("{{\"edges\": [], \"nodes\": [{{\"x\": {}}}]}}", "[".repeat(200) + &"]".repeat(200)),
            "recursion limit",
        ),
        (
            "a.json",
            format!("{{\"edges\": [], \"nodes\": [{}{{}}]}}", each(99_999, |n| format!("{{\"k{n}\": 1}},"))),
            "over 99%",
        ),
        (
            "a.json",
            format!("{{\"edges\": [], \"nodes\": []{}}}", each(200_001, |n| format!(",\"k{n}\": 1"))),
            "over 200000 properties",
        ),
        ("a.csv", format!("source,target{}\n{}", ",x".repeat(20_000), "0,1\n".repeat(99_999)), "over 99%"),
        ("a.csv", format!("source,target{}\n", ",x".repeat(100_000)), "at most 100000 columns"),
        ("a.graphml", format!("<graphml>{}", "<a>".repeat(300)), "nest more than 256"),
        (
            "a.graphml",
            format!("<graphml>{default}<graph>{}", each(99_999, |n| format!("<node id='{n}'/>"))),
            "defaults",
        ),
        ("a.sdf", format!("{molfile}{}", each(99_999, |n| format!("> <a>\n{n}\n\n"))), "over 100 times"),
        ("a.smi", "C".repeat(20_001), "more than 20000 atoms"),
        ("a.smi", "C".repeat(20_000), "imported 1 graph (20000 nodes"),
        ("a.smi", format!("c1ccc2c(c1){}cccc2", "cc1c(c2)cc2c(c1)".repeat(2000)), "too many rings"),
        ("a.smarts", format!("{}C{}", "[$(".repeat(99_999), ")]".repeat(99_999)), "may nest 32 deep"),
    ];
    let archives = [
        ("a.smi.gz", packed("C\n", 10_000), "unpacks to over 512 MiB"),
        ("a.txt.gz", packed("a", 300), "a.txt.gz:1: the line is longer than 256 MiB"),
        ("a.sdf.gz", packed(&format!("{}\n", "a".repeat(1023)), 300), "the record is longer than 256 MiB"),
    ];
    let folder = Folder::new();
    for (name, bytes, expected) in
        texts.map(|(name, text, says)| (name, text.into_bytes(), says)).into_iter().chain(archives)
    {
        std::fs::write(folder.file(name), bytes).unwrap();
        says(&folder, &format!("IMPORT '{name}' INTO t"), expected);
    }
}

#[test]
fn a_bomb_behind_an_ordinary_start_stops_at_the_limit() {
    let (folder, mut start) = (Folder::new(), GzEncoder::new(Vec::new(), Compression::fast()));
    crate::molecules::write(500, 1, &mut start).unwrap();
    let comments = packed(&format!("#{}\n", " ".repeat(1022)), 1000);
    std::fs::write(folder.file("a.txt.gz"), [start.finish().unwrap(), comments].concat()).unwrap();
    says(&folder, "IMPORT 'a.txt.gz' INTO t", "a.txt.gz: the file unpacks to over 512 MiB");
}

#[test]
fn rejects_need_not_fit_in_memory() {
    let folder = Folder::new();
    std::fs::write(folder.file("a.smi.gz"), packed(&format!("C1CC {}\n", "x".repeat(4090)), 400)).unwrap();
    let outcome = capped(&folder, 350, "IMPORT 'a.smi.gz' INTO t");
    assert!(outcome.status == Some(0) && outcome.err.contains("rejected 102400 records"), "{outcome:?}");
}

#[test]
fn statements_past_a_limit_are_refused() {
    let folder = Folder::new();
    let clique = each(300, |a| each(a, |b| format!("{a} {b}\n")));
    std::fs::write(folder.file("dense.txt"), clique).unwrap();
    std::fs::write(folder.file("star.txt"), each(300_000, |leaf| format!("0 {}\n", leaf + 1))).unwrap();
    let [dense, star] = ["dense", "star"].map(|name| format!("IMPORT '{name}.txt' INTO t; FROM t g"));
    let (one, long) = ("INSERT (a) INTO t SET class = 1; FROM t g", "--()".repeat(100_000));
    let calls = |width: usize, depth: usize| {
        let define = |n| {
            format!("CREATE PROCEDURE p{}() AS RETURN 0{} AS x;", n + 1, format!(" + p{n}()").repeat(width))
        };
        format!(
            "CREATE PROCEDURE p0() AS RETURN 1 AS x; {} SET timeout = 0.2; CALL p{depth}()",
            each(depth, define)
        )
    };
    let cases = [
        (format!("RETURN {}1", "(".repeat(MEBIBYTE)), "nested too deeply"),
        (format!("RETURN {}1{}", "[".repeat(33), "]".repeat(33)), "lists may nest 32 deep"),
        ("RETURN range(0, 50000000)".into(), "the limit is 50000000"),
        ("UNWIND [range(1, 999)] AS a UNWIND [[x IN a | a]] AS b RETURN [x IN a | b]".into(), "SET memory"),
        (
            each(45, |n| {
                format!("UNWIND [[$, $]] AS x{n} ")
                    .replace('$', &n.checked_sub(1).map_or("1".into(), |m| format!("x{m}")))
            }) + "RETURN x44 = x44",
            "SET memory",
        ),
        (format!("RETURN 0{}", each(99_999, |n| format!(", sum({n})"))), "may have 5000 aggregates"),
        (format!("RETURN DISTINCT 0{}", each(99_999, |n| format!(", {n}"))), "may have 5000 keys"),
        (calls(1, 8), "may nest 8 deep"),
        (calls(30, 7), "timeout"),
        (format!("CREATE COLLECTION a{0}; DESCRIBE b{0}", "a".repeat(MEBIBYTE)), "there is no collection"),
        (format!("INSERT (){long} INTO t; FROM t g WHERE g CONTAINS (){long} DELETE g"), "deleted 1 graph"),
        (format!("{one} WHERE g CONTAINS ()-[*1001]-() RETURN 1"), "may be at most 1000"),
        (format!("{one} WHERE g CONTAINS (a){} RETURN 1", "--(b)--(a)".repeat(501)), "1000"),
        (
            format!("{star} RETURN count_embeddings({{(), (), (), ()}}, g)"),
            "does not fit in a 64-bit integer",
        ),
        (
            format!("{dense} CALL topology.persistence(g, complex: 'cliques', size: 5) RETURN 1"),
            "the limit is 50000000",
        ),
        (format!("{star} CALL topology.clique_graph(g, size: 2) RETURN 1"), "the limit is 50000000"),
        (format!("{dense} RETURN 1; CREATE INDEX ON t USING cliques"), "the limit is 50000000"),
        (format!("{star} RETURN spectral.signature(g)"), "the limit is 12000"),
        (format!("{star} CALL spectral.eigen(g, k: 1000) RETURN 1"), "the limit is 268435456"),
        (format!("{dense} CALL walks.anonymous(g, length: 10) RETURN 1"), "the limit is 200000000"),
        (format!("{star} CALL walks.node2vec(g, dimensions: 4096) RETURN 1"), "the limit is 1073741824"),
        (format!("{star} RETURN 1; EXPORT t TO 't.svg'"), "20000"),
    ];
    for (statements, expected) in cases {
        says(&folder, &statements, expected);
    }
    if cfg!(feature = "learning") {
        let graphs = "UNWIND range(1, 1001) AS n INSERT (a) INTO t SET class = n";
        says(&folder, &format!("{graphs}; CALL learn.classifier('t', name: 'm')"), "1000");
        says(&folder, &format!("{graphs}; CALL learn.classifier('t', name: 'm', width: 1025)"), "1024");
        let wide = "CALL learn.classifier('t', name: 'm', width: 1024, depth: 32, validation: 0)";
        says(&folder, &format!("{star} INSERT g INTO t; FROM t g SET g.class = id(g); {wide}"), "GiB");
    }
}
