//! Indexes and rankers, built in or a host program's, are used and change no answer.
//! `FILTERS=100000` gives the long form.

use fastrand::Rng;
use hassedb::{Database, Graph, GraphBuilder, NodeId, Parameters, Property, Pruning, Rows};

#[path = "../../examples/extension.rs"]
#[allow(dead_code, reason = "its `main` is not run here")]
mod example;

fn run(db: &Database, pruning: Pruning, query: &str) -> Result<Rows, String> {
    let mut session = db.session();
    session.settings.pruning = pruning;
    session.query(query, &Parameters::new()).map_err(|error| error.message().to_owned())
}

/// The rows that leave a stage of a query, which must give the same result with no index.
#[track_caller]
fn rows_after(db: &Database, stage: &str, query: &str) -> Option<u64> {
    assert_eq!(db.query(query).unwrap(), run(db, Pruning::Off, query).unwrap(), "{query}");
    let stages = db.query(&format!("PROFILE {query}")).unwrap().all::<(String, u64, u64, f64)>().unwrap();
    stages.into_iter().find(|(name, ..)| name == stage).map(|(_, _, rows, _)| rows)
}

fn random_graph(random: &mut Rng) -> Graph {
    let (mut builder, nodes) = (GraphBuilder::undirected(), random.u32(1..9));
    for _ in 0..nodes {
        builder.add_node(["a", "a", "a", "it's b", ""][random.usize(..5)]);
    }
    for _ in 0..random.u32(..2 * nodes) {
        builder.add_edge(NodeId(random.u32(..nodes)), NodeId(random.u32(..nodes)), "");
    }
    builder.build().unwrap()
}

fn fill(db: &Database, count: usize) {
    let random = &mut Rng::with_seed(1);
    db.insert("t", (0..count).map(|_| random_graph(random))).unwrap();
}

#[test]
fn a_host_adds_an_index_and_a_ranker() {
    let db = Database::temporary().unwrap();
    example::register(&db).unwrap();
    fill(&db, 2000);
    let large = "FROM t g WHERE max_degree(g) >= 8 RETURN id(g)";
    assert_eq!(rows_after(&db, "index", large), None);
    db.execute("CREATE INDEX ON t USING max_degree; FROM t g WHERE id(g) % 7 = 0 DELETE g").unwrap();
    fill(&db, 500);
    let count = db.query(large).unwrap().len() as u64;
    assert!((1..100).contains(&count));
    assert_eq!(rows_after(&db, "index", large), Some(count));
    let stages = db.query(&format!("EXPLAIN {large}")).unwrap().all::<(String, String)>().unwrap();
    assert!(stages.contains(&("max_degree".into(), "max_degree(g) >= 8".into())), "{stages:?}");

    let distance = "degree_distance(g, (a)--(b)--(c)--(d)--(e)--(f)--(a)--(c)--(e))";
    for query in [
        format!("FROM t g RETURN id(g) ORDER BY {distance} LIMIT 5"),
        format!("FROM t g WHERE {distance} <= 2 RETURN id(g)"),
    ] {
        assert!(rows_after(&db, "nearest", &query).is_some_and(|rows| (1..100).contains(&rows)), "{query}");
    }
    db.execute("CHECK").unwrap();
    assert!(example::register(&db).unwrap_err().message().contains("is taken"));
}

#[test]
fn a_database_serves_without_the_program_that_made_its_index() {
    let folder = tempfile::tempdir().unwrap();
    let with_example = || {
        let db = Database::open(folder.path()).unwrap();
        example::register(&db).unwrap();
        db
    };
    let covered = |db: &Database| {
        let indexes = db.query("SHOW INDEXES").unwrap().all::<(String, String, String, u64, u64)>().unwrap();
        indexes.into_iter().find(|index| index.1 == "max_degree").map(|index| index.3)
    };
    let db = with_example();
    fill(&db, 300);
    db.execute("CREATE INDEX ON t USING max_degree").unwrap();
    drop(db);

    let db = Database::open(folder.path()).unwrap();
    assert_eq!(covered(&db), Some(300));
    db.execute("FROM t g SET g.x = 1; INSERT (a)--(b) INTO t; CHECK").unwrap();
    assert_eq!(covered(&db), Some(0));
    drop(db);

    let db = with_example();
    rows_after(&db, "index", "FROM t g WHERE max_degree(g) = 1 RETURN id(g)");
    db.execute("COMPACT").unwrap();
    assert_eq!(covered(&db), Some(301));
    drop(db);

    let db = Database::open(folder.path()).unwrap();
    db.execute("DROP INDEX ON t USING max_degree").unwrap();
    assert_eq!(covered(&db), None);
}

#[test]
fn isomorphic_graphs_are_found_through_the_dominance_index() {
    let db = Database::temporary().unwrap();
    fill(&db, 3000);
    let forms = db.query("FROM t g WHERE id(g) < 40 RETURN canonical(g)").unwrap().all::<String>().unwrap();
    for (id, form) in forms.iter().enumerate() {
        let text = form.replace('\'', "''");
        let by_form = format!("FROM t g WHERE canonical(g) = '{text}' RETURN id(g)");
        let by_graph = format!("FROM t q, t g WHERE id(q) = {id} AND isomorphic(g, q) RETURN id(g)");
        assert_eq!(db.query(&by_form).unwrap(), db.query(&by_graph).unwrap());
        for query in [by_form, by_graph] {
            assert!(
                rows_after(&db, "index", &query).is_some_and(|rows| (1..1500).contains(&rows)),
                "{query}"
            );
        }
    }
}

#[test]
fn nodes_are_found_by_name_and_by_property() {
    let (db, mut builder) = (Database::temporary().unwrap(), GraphBuilder::undirected());
    for position in 0..2000_u32 {
        let node = builder.add_node("");
        match position % 3 {
            0 => builder.set_node_name(node, &format!("n{}", position % 1800)),
            1 => builder.set_node_name(node, &(position + 1).to_string()),
            _ => {}
        }
        builder.set_node_property(node, "w", position * position % 1999);
        builder.add_edge(node, NodeId(position / 2), "");
    }
    db.insert("t", [builder.build().unwrap()]).unwrap();
    // With `OR false`, a condition is tested at every node.
    let keys = "['n3', 'n300', 'n301', 5, '5', '05', 0, 1, 4, 4.0, 4.5, 1999, null, [1]]";
    for test in ["name(a) = k", "a.w = k", "name(a) = k AND name(b) = 'n600'"] {
        let ask = |test: &str| {
            db.query(&format!("FROM t g UNWIND {keys} AS k MATCH (a)--(b) WHERE {test} RETURN k, id(a), id(b) ORDER BY k, id(a), id(b)")).unwrap()
        };
        assert!(!ask(test).is_empty());
        assert_eq!(ask(test), ask(&format!("({test}) OR false")), "{test}");
    }
}

/// Integers, floats, text, and a mixture in which some text spells numbers.
fn with_properties(random: &mut Rng) -> Graph {
    let mut builder = GraphBuilder::undirected();
    let small = random.i64(-3..40);
    let floats = [small as f64 / 2.0, small as f64, -0.0, f64::INFINITY, 9007199254740992.0];
    let mixed: [Property; 9] = [
        small.into(),
        (small as f64).into(),
        small.to_string().into(),
        format!("0{small}").into(),
        "1.5".into(),
        f64::NAN.into(),
        true.into(),
        vec![Property::Int(small)].into(),
        Property::Null,
    ];
    builder.set_property("i", [small, small, small, i64::MAX, i64::MIN, 9007199254740993][random.usize(..6)]);
    builder.set_property("f", floats[random.usize(..floats.len())]);
    builder.set_property("n", mixed[[0, 1, 5, 8][random.usize(..4)]].clone());
    builder.set_property(
        "s",
        Some(format!("{}{small}", ["", "a", "é"][random.usize(..3)])).filter(|_| small > 0),
    );
    builder.set_property("b", Some(random.bool()).filter(|_| small > 0));
    builder.set_property("m", mixed[random.usize(..mixed.len())].clone());
    builder.build().unwrap()
}

fn random_condition(random: &mut Rng, depth: u32) -> String {
    if depth > 0 && random.bool() {
        let connective = ["AND", "OR"][random.usize(..2)];
        return format!(
            "({} {connective} {})",
            random_condition(random, depth - 1),
            random_condition(random, depth - 1)
        );
    }
    let values = [
        "#",
        "#",
        "#",
        "#.0",
        "#.5",
        "'#'",
        "'a#'",
        "'0#'",
        "-#",
        "0",
        "1.5",
        "[#]",
        "true",
        "null",
        "1e308 * 10",
    ];
    let values =
        [&values[..], &["9007199254740993", "9007199254740992.0", "9223372036854775807", "1e308 * 10 * 0"]]
            .concat();
    let tests = [
        "@ = $",
        "$ = @",
        "@ <> $",
        "@ < $",
        "@ <= $",
        "$ < @",
        "@ >= $",
        "@ BETWEEN $ AND $",
        "@ IN [$, $, $]",
        "NOT @ IN [$, $]",
        "NOT @ IN []",
        "@ IS NULL",
        "@ IS NOT NULL",
        "@ STARTS WITH $",
        "@",
    ];
    let property = ["g.i", "g.f", "g.n", "g.s", "g.b", "g.m"][random.usize(..6)];
    let mut condition = tests[random.usize(..tests.len())].replace('@', property);
    while condition.contains('$') {
        let value = values[random.usize(..values.len())].replace('#', &random.u8(..40).to_string());
        condition = condition.replacen('$', &value, 1);
    }
    condition
}

#[test]
fn property_indexes_and_column_filters_change_no_answer() {
    let [plain, indexed] = [false, true].map(|is_indexed| {
        let (db, random) = (Database::temporary().unwrap(), &mut Rng::with_seed(2));
        db.insert("t", (0..2100).map(|_| with_properties(random))).unwrap();
        for name in ["i", "f", "n", "s", "b", "m"].iter().filter(|_| is_indexed) {
            db.execute(&format!("CREATE INDEX ON t USING property(name: '{name}')")).unwrap();
        }
        db.insert("t", (0..100).map(|_| with_properties(random))).unwrap();
        db.execute("FROM t g WHERE id(g) % 11 = 3 DELETE g; FROM t g WHERE id(g) % 13 = 1 SET g.i = 7, g.s = 'a7'; CHECK").unwrap();
        db
    });
    let (random, mut answered) = (&mut Rng::with_seed(3), 0);
    for round in 0..crate::rounds("FILTERS", 1500) {
        let condition = random_condition(random, round as u32 % 3);
        let query = format!("FROM t g WHERE {condition} RETURN count(*), sum(id(g))");
        let expected = run(&plain, Pruning::Off, &query);
        let found = run(&plain, Pruning::Auto, &query);
        assert_eq!(run(&indexed, Pruning::Auto, &query), found, "{query}");
        // A row that one condition rules out cannot make another fail.
        if expected.is_ok() || round % 3 == 0 {
            assert_eq!(found, expected, "{query}");
            answered += usize::from(expected.is_ok());
        }
    }
    assert!(answered > 500, "{answered}");

    let keys = "[7, '8', 9.0, 7, null, 'a7', 99]";
    for test in ["g.i = k", "k = g.m", "g.s = k", "id(g) = k"] {
        let query = |test: &str| format!("FROM t g UNWIND {keys} AS k WHERE {test} RETURN id(g), k");
        let expected = plain.query(&query(&format!("{test} OR false"))).unwrap();
        assert_eq!(plain.query(&query(test)).unwrap(), expected, "{test}");
        assert_eq!(indexed.query(&query(test)).unwrap(), expected, "{test}");
    }
    let join = "FROM t a, t g WHERE id(a) < 30 AND g.m = a.i RETURN id(a), id(g)";
    assert_eq!(rows_after(&indexed, "index", join), Some(plain.query(join).unwrap().len() as u64));
}
