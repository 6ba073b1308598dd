//! Reproduces the diagrams and counts in `../shared/data/references`, and runs the topology manual.

use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hassedb::{
    Arguments, Database, ErrorKind, GraphBuilder, Parameters, Procedure, Session, Signature, Value,
};

use crate::answers::shared;

/// A session on a database whose collection `data` holds one file.
pub fn import(path: &Path) -> Session {
    let mut session = Database::temporary().unwrap().session();
    let file = Parameters::new().with("file", path.display().to_string());
    session.execute("IMPORT $file INTO data", &file).unwrap();
    session
}

/// A query's rows as sorted CSV lines, whole floats written as integers.
fn lines(session: &mut Session, query: &str) -> Vec<String> {
    let cell = |value: &Value| value.printable().unwrap().to_string().trim_end_matches(".0").to_owned();
    let rows = session.query(query, &Parameters::new()).unwrap();
    let mut lines: Vec<_> =
        rows.iter().map(|row| row.values().iter().map(cell).collect::<Vec<_>>().join(",")).collect();
    lines.sort();
    lines
}

fn reference(path: &Path) -> Vec<String> {
    let mut text = String::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    let mut lines: Vec<_> = text.lines().skip(1).map(str::to_owned).collect();
    lines.sort();
    lines
}

fn reproduce(name: &str, kinds: &[&str]) {
    let Some(folder) = shared("") else { return };
    let archive = folder.join(format!("tu/{name}.zip"));
    let mut session =
        import(&if archive.exists() { archive } else { folder.join(format!("graphs/{name}.txt.gz")) });

    let counts = std::fs::read_to_string(folder.join("references/cliques.csv")).unwrap();
    let expected: Vec<_> =
        counts.lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix(',')).collect();
    let query = "FROM data g CALL topology.clique_counts(g) RETURN size, sum(cliques), sum(clique_edges)";
    assert_eq!(lines(&mut session, query), expected);
    let listed = lines(&mut session, "FROM data g CALL topology.cliques(g, size: 3) RETURN count(*)");
    assert_eq!(Some(&*listed[0]), expected[0].split(',').nth(1));

    for &kind in kinds {
        let (call, columns) = match kind {
            "graph" => ("persistence(g)", "dim"),
            "flag" => ("persistence(g, complex: 'flag')", "dim"),
            "clique3" => ("persistence(g, complex: 'cliques', size: 3)", "dim"),
            _ => ("extended(g)", "dim, kind"),
        };
        let graphs = if name == "DD" || (name, kind) == ("IMDB-BINARY", "clique3") { 100 } else { u32::MAX };
        let query = format!(
            "FROM data g WHERE id(g) < {graphs} CALL topology.{call} RETURN id(g), {columns}, birth, death, count"
        );
        let expected = reference(&folder.join(format!("references/{name}.{kind}.csv.gz")));
        assert!(lines(&mut session, &query) == expected, "{name}.{kind} differs");
    }
}

macro_rules! references {
    ($($test:ident: $name:literal $kinds:expr,)*) => {$(
        #[test]
        fn $test() {
            reproduce($name, &$kinds);
        }
    )*};
}

references! {
    mutag: "MUTAG" ["graph", "flag", "clique3", "extended"],
    proteins: "PROTEINS" ["graph", "flag", "clique3", "extended"],
    enzymes: "ENZYMES" ["graph", "flag", "clique3"],
    dd: "DD" ["graph", "flag", "clique3"],
    imdb_binary: "IMDB-BINARY" ["graph", "flag", "clique3"],
    enron: "Email-Enron" ["flag"],
    nci1: "NCI1" [],
    imdb_multi: "IMDB-MULTI" [],
    reddit_binary: "REDDIT-BINARY" [],
    facebook: "facebook_combined" [],
}

#[test]
fn signatures_separate_every_strongly_regular_graph() {
    let Some(folder) = shared("") else { return };
    for family in [16622, 251256, 261034, 281264, 291467, 351668, 351899, 361446, 401224] {
        let mut session = import(&folder.join(format!("graphs/sr{family}.g6")));
        let query = "FROM data g RETURN count(*) - count(DISTINCT topology.signature(g))";
        assert_eq!(lines(&mut session, query), ["0"], "sr{family}");
    }
}

#[test]
fn a_blow_up_is_refused_at_once_and_long_work_stops_on_time() {
    let (mut builder, mut random) = (GraphBuilder::undirected(), fastrand::Rng::with_seed(0));
    let nodes: Vec<_> = (0..800).map(|_| builder.add_node("")).collect();
    for (at, &a) in nodes.iter().enumerate() {
        nodes[..at].iter().filter(|_| random.f64() < 0.9).for_each(|&b| _ = builder.add_edge(a, b, ""));
    }
    let dense = Parameters::new().with("g", builder.build().unwrap());
    let mut session = Database::temporary().unwrap().session();

    for call in
        ["signature($g)", "features($g)", "clique_graph($g, 4)", "persistence($g, 'flag', max_dim: 4)"]
    {
        let error = session.query(&format!("CALL topology.{call}"), &dense).unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.message().contains("max_cliques:"), "{error}");
    }
    session.settings.timeout = Some(Duration::from_millis(100));
    for call in [
        "clique_counts($g, 12)",
        "cliques($g, 200)",
        "cycles($g, 'flag', filtration: 'jaccard', max_cliques: 1e9)",
    ] {
        let kind = session.query(&format!("CALL topology.{call}"), &dense).unwrap_err().kind();
        assert_eq!(kind, ErrorKind::Timeout, "{call}");
    }
}

#[test]
fn a_point_cloud_obeys_the_memory_limit_and_a_threshold_makes_it_sparse() {
    let mut builder = GraphBuilder::undirected();
    for position in 0..3000 {
        let node = builder.add_node("");
        builder.set_node_property(node, "x", f64::from(position * 7 % 3000));
    }
    let line = Parameters::new().with("g", builder.build().unwrap());
    let mut session = Database::temporary().unwrap().session();
    session.settings.memory = Some(16 << 20);
    let call = "CALL topology.persistence($g, filtration: 'rips', points: 'x'";
    let error = session.query(&format!("{call})"), &line).unwrap_err();
    assert!(error.message().contains("SET memory"), "{error}");
    let joined = session.query(&format!("{call}, threshold: 2) WHERE death = 1 RETURN count"), &line);
    assert_eq!(joined.unwrap().one::<i64>().unwrap(), 2999);
}

#[test]
fn a_statement_computes_a_memo_once_for_each_graph_and_input_while_it_has_room() {
    static COMPUTED: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    impl Procedure for Counted {
        fn signature(&self) -> Signature {
            Signature::new("counted", "")
                .required("graph")
                .required("bytes")
                .required("other")
                .yields(["bytes"])
        }

        fn call(
            &self,
            arguments: &Arguments<'_>,
            emit: &mut dyn FnMut(&[Value]) -> hassedb::Result<()>,
        ) -> hassedb::Result<()> {
            let compute = || {
                COMPUTED.fetch_add(1, Relaxed);
                arguments.get::<usize>("bytes")
            };
            emit(&[(*arguments.memo(&arguments.get("graph")?, &["bytes"], |&bytes| bytes, compute)?).into()])
        }
    }

    let db = Database::temporary().unwrap();
    db.register(Counted).unwrap();
    db.execute("INSERT (a) INTO t; INSERT (a) INTO t").unwrap();
    for (sizes, computed) in [("1, 2", 4), ("1, 2", 4), ("2000000000", 6)] {
        let query = format!(
            "FROM t g UNWIND [1, 2, 3] AS other UNWIND [{sizes}] AS n RETURN DISTINCT counted(g, n, other) = n"
        );
        assert_eq!(lines(&mut db.session(), &query), ["true"]);
        assert_eq!(COMPUTED.swap(0, Relaxed), computed);
    }
}
