//! Every way of asking for containment, against brute force; and many threads against one.

use hassedb::{Database, Graph, GraphBuilder, NodeId, Parameters, Value};

/// A graph with no parallel edges, as plainly as can be. An empty label is no label.
struct Plain {
    nodes: Vec<&'static str>,
    weights: Vec<i64>,
    /// Symmetric if undirected.
    edges: Vec<Vec<Option<&'static str>>>,
}

impl Plain {
    fn random(
        random: &mut fastrand::Rng,
        most_nodes: usize,
        labels: &[&'static str],
        directed: bool,
    ) -> Self {
        let size = random.usize(1..=most_nodes);
        let mut edges = vec![vec![None; size]; size];
        for _ in 0..random.usize(..=size + size / 2) {
            let (from, to) = (random.usize(..size), random.usize(..size));
            if from != to || random.u8(..4) == 0 {
                edges[from][to] = random.choice(labels).copied();
                edges[to][from] = edges[if directed { to } else { from }][if directed { from } else { to }];
            }
        }
        let nodes = (0..size).map(|_| labels[random.usize(..labels.len())]).collect();
        Self { nodes, weights: (0..size).map(|_| random.i64(0..4)).collect(), edges }
    }

    fn graph(&self, directed: bool) -> Graph {
        let mut builder = GraphBuilder::new(directed);
        for (label, weight) in self.nodes.iter().zip(&self.weights) {
            let node = builder.add_node(label);
            builder.set_node_property(node, "w", *weight);
        }
        for (from, row) in (0..).zip(&self.edges) {
            for (to, label) in (0..).zip(row) {
                label.map(|label| builder.add_edge(NodeId(from), NodeId(to), label));
            }
        }
        builder.build().unwrap()
    }

    /// Every embedding in `host` that extends `mapped`.
    fn embeddings(&self, host: &Self, induced: bool, mapped: &[usize]) -> Vec<Vec<usize>> {
        let next = mapped.len();
        if next == self.nodes.len() {
            return vec![mapped.to_vec()];
        }
        let fits = |wanted: &str, label: &str| wanted.is_empty() || wanted == label;
        let edge_fits = |from: usize, to: usize, map: &[usize]| match (
            self.edges[from][to],
            host.edges[map[from]][map[to]],
        ) {
            (Some(wanted), found) => found.is_some_and(|label| fits(wanted, label)),
            (None, found) => !(induced && found.is_some()),
        };
        let images = (0..host.nodes.len())
            .filter(|image| !mapped.contains(image) && fits(self.nodes[next], host.nodes[*image]));
        let longer = images.map(|image| [mapped, &[image]].concat());
        let valid = longer
            .filter(|map| (0..=next).all(|other| edge_fits(next, other, map) && edge_fits(other, next, map)));
        valid.flat_map(|map| self.embeddings(host, induced, &map)).collect()
    }
}

/// Stores graphs in segments of several sizes, and deletes every seventh.
fn store(db: &Database, name: &str, graphs: &[Plain], directed: bool) {
    let (most, rest) = graphs.split_at(graphs.len() * 3 / 4);
    for part in [most].into_iter().chain(rest.chunks(9)) {
        db.insert(name, part.iter().map(|plain| plain.graph(directed))).unwrap();
    }
    db.execute(&format!("FROM {name} g WHERE id(g) % 7 = 3 DELETE g")).unwrap();
}

fn live(graphs: &[Plain]) -> impl Iterator<Item = (usize, &Plain)> + Clone {
    graphs.iter().enumerate().filter(|(id, _)| id % 7 != 3)
}

#[test]
fn containment_agrees_with_brute_force() {
    for (seed, directed, induced) in [(1, false, false), (2, false, true), (3, true, false), (4, true, true)]
    {
        let random = &mut fastrand::Rng::with_seed(seed);
        let hosts: Vec<_> =
            (0..300).map(|_| Plain::random(random, 9, &["a", "a", "a", "b", "b", ""], directed)).collect();
        let patterns: Vec<_> =
            (0..80).map(|_| Plain::random(random, 5, &["a", "a", "b", ""], directed)).collect();
        let db = crate::open(None, 3);
        store(&db, "hosts", &hosts, directed);
        store(&db, "patterns", &patterns, directed);

        let pairs = live(&patterns).flat_map(|(p, pattern)| {
            live(&hosts).map(move |(g, host)| (p, g, pattern.embeddings(host, induced, &[]).len()))
        });
        let counts: Vec<_> = pairs.filter(|(.., count)| *count > 0).collect();
        let hits: Vec<_> = counts.iter().map(|&(p, g, _)| (p, g)).collect();
        assert!(hits.len() > 1000);

        let contains = if induced { "CONTAINS INDUCED" } else { "CONTAINS" };
        let forms = [
            format!("FROM patterns p, hosts g WHERE g {contains} p RETURN id(p), id(g)"),
            format!("FROM hosts g, patterns p WHERE false OR g {contains} p RETURN id(p), id(g)"),
            format!(
                "FROM hosts g UNWIND COLLECT {{FROM patterns p WHERE g {contains} p RETURN id(p)}} AS p RETURN p, id(g)"
            ),
            format!(
                "FROM hosts g UNWIND [subgraph(g, nodes(g))] AS h UNWIND COLLECT {{FROM patterns p WHERE h {contains} p RETURN id(p)}} AS p RETURN p, id(g)"
            ),
        ];
        for pruning in ["auto", "full", "off"] {
            let ask =
                |query: &str| db.query(&format!("SET pruning = '{pruning}'; {query} ORDER BY 1, 2")).unwrap();
            for form in &forms {
                assert_eq!(
                    ask(form).all::<(usize, usize)>().unwrap(),
                    hits,
                    "seed {seed}, {pruning}: {form}"
                );
            }
            let counting = format!(
                "FROM patterns p, hosts g RETURN id(p), id(g), count_embeddings(p, g, induced: {induced}) AS n HAVING n > 0"
            );
            assert_eq!(
                ask(&counting).all::<(usize, usize, usize)>().unwrap(),
                counts,
                "seed {seed}, {pruning}"
            );
        }
    }
}

#[test]
fn match_with_conditions_agrees_with_brute_force() {
    let random = &mut fastrand::Rng::with_seed(5);
    let hosts: Vec<_> = (0..400).map(|_| Plain::random(random, 10, &["a", "a", "b"], false)).collect();
    let db = crate::open(None, 3);
    store(&db, "hosts", &hosts, false);
    let (any, a) = (Some(""), Some("a"));
    let path = Plain {
        nodes: vec!["a", "", ""],
        weights: Vec::new(),
        edges: vec![vec![None, a, None], vec![a, None, any], vec![None, any, None]],
    };

    type Test = fn(&[usize], &[i64]) -> bool;
    let conditions: [(&str, Test); 4] = [
        ("true", |_, _| true),
        ("y.w > 1 AND z.w <> 0", |map, w| w[map[1]] > 1 && w[map[2]] != 0),
        ("x.w < z.w OR id(y) = 0", |map, w| w[map[0]] < w[map[2]] || map[1] == 0),
        ("id(y) = 2 AND x.w = y.w", |map, w| map[1] == 2 && w[map[0]] == w[map[1]]),
    ];
    for (condition, test) in conditions {
        let rows = live(&hosts).flat_map(|(g, host)| {
            let passing =
                path.embeddings(host, false, &[]).into_iter().filter(|map| test(map, &host.weights));
            passing.map(move |map| (g, map[0], map[1], map[2]))
        });
        let expected: Vec<_> = rows.collect();
        let mut graphs: Vec<_> = expected.iter().map(|row| row.0).collect();
        graphs.dedup();
        assert!(graphs.len() > 10);

        let pattern = format!("(x:a)-[:a]-(y)--(z) WHERE {condition}");
        let ask = |query: String| db.query(&query).unwrap();
        let matched = ask(format!(
            "FROM hosts g MATCH {pattern} RETURN id(g), id(x), id(y), id(z) ORDER BY 1, 2, 3, 4"
        ));
        assert_eq!(matched.all::<(usize, usize, usize, usize)>().unwrap(), expected, "{condition}");
        assert_eq!(
            ask(format!("FROM hosts g MATCH {pattern} RETURN count(*)")).one::<usize>().unwrap(),
            expected.len()
        );
        assert_eq!(
            ask(format!("FROM hosts g WHERE g CONTAINS {{{pattern}}} RETURN id(g)")).all::<usize>().unwrap(),
            graphs
        );
    }
}

#[test]
fn seeks_and_hash_joins_agree_with_plain_filters() {
    let db = Database::temporary().unwrap();
    let keys = "[1, 2.0, '2', '02', 'x', null, 2.5, [1], true, -1, 7]";
    db.execute(&format!("UNWIND range(1, 30) AS i UNWIND {keys} AS k INSERT (a) INTO t SET k = k; FROM t g WHERE id(g) % 5 = 0 DELETE g")).unwrap();
    db.execute(&format!("UNWIND {keys} AS k INSERT (a) INTO t SET k = k")).unwrap();
    let conditions = [
        "a.k = b.k",
        "a.k = b.k AND id(a) < id(b)",
        "id(b) = a.k",
        "id(b) IN [a.k, 3, 335, 9999]",
        "id(b) > id(a) AND id(b) <= 331",
        "id(b) BETWEEN 2.5 AND id(a)",
        "7 >= id(b) AND id(b) IN (6, 7, 8)",
    ];
    for condition in conditions {
        let ask = |condition: &str| {
            db.query(&format!("FROM t a, t b WHERE {condition} RETURN id(a), id(b)")).unwrap()
        };
        let plain = ask(&format!("false OR ({condition})"));
        assert!(!plain.is_empty() && ask(condition) == plain, "{condition}");
    }
}

#[test]
fn threads_change_neither_rows_nor_order_nor_errors() {
    let folder = tempfile::tempdir().unwrap();
    let (file, path) = (folder.path().join("m.txt"), folder.path().join("db"));
    crate::write_molecules(3000, &file);
    let import = "IMPORT $file INTO m; FROM m g WHERE id(g) < 1000 INSERT g INTO m";
    crate::open(Some(&path), 2)
        .query_with(import, &Parameters::new().with("file", file.display().to_string()))
        .unwrap();

    let queries = [
        "FROM m g MATCH (a)--(b)--(c) RETURN id(g), id(a), id(b), id(c)",
        "FROM m g MATCH (a)--(b) RETURN id(g), id(a) SKIP 70000 LIMIT 5000",
        "UNWIND range(1, 6) AS i UNWIND range(1, 40000) AS j RETURN i, j",
        "FROM m g UNWIND nodes(g) AS n RETURN DISTINCT label(n), degree(n), id(n) LIMIT 400",
        "FROM m g UNWIND nodes(g) AS n RETURN label(n), sum(1 / (1 + id(g))), collect(id(n)), count(DISTINCT id(g)), stdev(id(n))",
        "FROM m g RETURN id(g), canonical(g) AS c ORDER BY size(c) DESC LIMIT 300",
        "FROM m q, m g WHERE id(q) < 40 AND g CONTAINS q RETURN id(q), id(g)",
        "FROM m g UNWIND nodes(g) AS n RETURN id(g), div(1, (id(g) - 2500) * (id(g) - 2600))",
    ];
    let transcripts = [1, 4].map(|threads| {
        let mut session = crate::open(Some(&path), threads).session();
        queries.map(|query| {
            let mut values = Vec::new();
            let result = session.stream(query, &Parameters::new(), &mut |row: &[Value]| {
                values.extend_from_slice(row);
                Ok(())
            });
            (values, result.err().map(|error| error.to_string()))
        })
    });
    for ((query, one), many) in queries.iter().zip(&transcripts[0]).zip(&transcripts[1]) {
        assert!(!one.0.is_empty() && one == many, "{query}");
        assert_eq!(one.1.is_some(), query.contains("div"));
    }
}
