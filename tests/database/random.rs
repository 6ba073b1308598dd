//! Random queries on random data give the same rows however they are run. `QUERIES=20000` gives the long form.

use fastrand::Rng;
use hassedb::{Cache, Database, GraphBuilder, NodeId, Options, Parallel, Parameters, Value};

const LABELS: [&str; 6] = ["a", "a", "a", "b", "c", ""];

/// Mostly small graphs, some dense and a few large; with loops, parallel edges and missing properties.
fn fill(db: &Database, name: &str, count: usize, most_nodes: u32, directed: bool, random: &mut Rng) {
    let graph = |random: &mut Rng| {
        let most = if random.u8(..40) == 0 { most_nodes.pow(2) } else { most_nodes };
        let nodes = random.u32(1..=most);
        let (mut builder, labels) = (GraphBuilder::new(directed), &LABELS[..random.usize(1..=LABELS.len())]);
        builder.set_parallel(Parallel::Keep);
        for _ in 0..nodes {
            let node = builder.add_node(labels[random.usize(..labels.len())]);
            builder.set_node_property(node, "w", Some(random.i64(0..5)).filter(|&weight| weight < 4));
        }
        for _ in 0..random.u32(..=nodes * if nodes < 8 { 4 } else { 2 }) {
            let [from, to] = [(); 2].map(|()| NodeId(random.u32(..nodes)));
            let edge = builder.add_edge(from, to, labels[random.usize(..labels.len())]);
            builder.set_edge_property(edge, "w", random.i64(0..3));
        }
        builder.set_property("k", Some(random.i64(0..6)).filter(|&key| key < 5));
        builder.set_property("v", vec![random.f64(), f64::from(random.u8(..3))]);
        builder.build().unwrap()
    };
    for share in [count * 3 / 4, count / 5, count / 20] {
        db.insert(name, (0..share).map(|_| graph(random))).unwrap();
    }
    db.execute(&format!(
        "FROM {name} g WHERE id(g) % 9 = 4 DELETE g; FROM {name} g MATCH (n:b) SET n.w = id(n) % 3"
    ))
    .unwrap();
}

struct Writer {
    random: Rng,
    directed: bool,
}

impl Writer {
    /// One of some texts, with a small number for each `#`.
    fn pick(&mut self, choices: &[&str]) -> String {
        let digit = |letter, random: &mut Rng| if letter == '#' { random.char('0'..='4') } else { letter };
        choices[self.random.usize(..choices.len())]
            .chars()
            .map(|letter| digit(letter, &mut self.random))
            .collect()
    }

    /// A pattern whose first two nodes are `{name}0` and `{name}1`.
    fn pattern(&mut self, name: char) -> String {
        let nodes = self.random.usize(2..=4);
        let tests = ["", "", "", ":a", ":a", ":b", ":a|c", ":!a", " {w: #}", ":a {w: 1}"];
        let mut parts: Vec<_> =
            (0..nodes).map(|node| format!("({name}{node}{})", self.pick(&tests))).collect();
        let tree = (1..nodes).map(|node| (node, self.random.usize(..node))).collect::<Vec<_>>();
        let more = (0..self.random.usize(..3))
            .map(|_| (self.random.usize(..nodes), self.random.usize(..nodes)))
            .collect::<Vec<_>>();
        for (from, to) in tree.into_iter().chain(more) {
            let edge = self.pick(&[
                "", "", "", "", "", "[:a]", "[:a]", "[:a|b]", "[:!a]", "[{w: 1}]", "[*1..2]", "[:a*2]",
                "[*0..1]",
            ]);
            let (left, right) =
                [("", ""), ("<", ""), ("", ">")][if self.directed { self.random.usize(..3) } else { 0 }];
            parts.push(format!("({name}{from}){left}-{edge}-{right}({name}{to})"));
        }
        parts.join(", ")
    }

    fn node_condition(&mut self, name: char) -> String {
        let tests = [
            "true",
            "true",
            "@0.w < @1.w",
            "@0.w = # OR degree(@1) > 2",
            "id(@0) = #",
            "@1.w IS NULL",
            "@0.w >= #",
        ];
        self.pick(&tests).replace('@', &name.to_string())
    }

    fn condition(&mut self, depth: u8) -> String {
        let induced = self.pick(&["", "", "", "INDUCED"]);
        match self.random.u8(..if depth == 0 { 6 } else { 10 }) {
            0..=2 => {
                format!("g CONTAINS {induced} {{{} WHERE {}}}", self.pattern('n'), self.node_condition('n'))
            }
            3 => format!(
                "EXISTS {{FROM patterns p WHERE id(p) % 11 = {} AND g CONTAINS {induced} p}}",
                self.pick(&["#"])
            ),
            4 | 5 => self.pick(&[
                "g.k = #",
                "g.k > #",
                "g.k IS NULL",
                "id(g) < 1##",
                "id(g) IN [#, 1#, 2##]",
                "id(g) >= ##",
                "node_count(g) > #",
            ]),
            6 => format!("NOT ({})", self.condition(depth - 1)),
            7 => format!("({} OR {})", self.condition(depth - 1), self.condition(depth - 1)),
            _ => format!("{} AND {}", self.condition(depth - 1), self.condition(depth - 1)),
        }
    }

    fn query(&mut self) -> String {
        let (condition, induced) = (self.condition(2), self.pick(&["", "", "INDUCED"]));
        let ending = self.pick(&[
            "id(g)",
            "count(*), sum(id(g))",
            "g.k, count(*), max(id(g))",
            "DISTINCT g.k",
            "id(g) SKIP # LIMIT 1#",
            "id(g) ORDER BY g.k DESC LIMIT 2#",
        ]);
        match self.random.u8(..9) {
            0..=2 => format!("FROM hosts g WHERE {condition} RETURN {ending}"),
            3 | 4 => {
                let (pattern, test) = (self.pattern('m'), self.node_condition('m'));
                let ending = self.pick(&[
                    "count(*)",
                    "id(g), count(*)",
                    "id(g), sum(id(m0) * id(m1))",
                    "id(g), id(m0), id(m1) ORDER BY 1, 2, 3 LIMIT 99",
                ]);
                let unique = if ending.contains("m0") || test != "true" { "" } else { "UNIQUE" };
                format!(
                    "FROM hosts g MATCH {induced} {unique} {pattern} WHERE ({test}) AND {condition} RETURN {ending}"
                )
            }
            5 => format!(
                "FROM patterns q, hosts g WHERE g CONTAINS {induced} q AND {condition} RETURN id(q), count(*), sum(id(g))"
            ),
            6 => format!(
                "FROM hosts g WHERE {condition} RETURN id(g), COUNT {{FROM patterns q WHERE g CONTAINS {induced} q}}"
            ),
            7 => format!(
                "FROM hosts g WHERE {condition} RETURN id(g) ORDER BY distance(g.v, {}) LIMIT 5",
                self.pick(&["[0.#, #]"])
            ),
            _ => format!(
                "FROM hosts g WHERE {condition} CALL topology.clique_counts(g, max_size: 4) RETURN size, sum(cliques)"
            ),
        }
    }
}

fn answers(db: &Database, pruning: &str, queries: &[String]) -> Vec<Result<Vec<Value>, String>> {
    let mut session = db.session();
    let answer = |query| {
        let rows = session.query(&format!("SET pruning = '{pruning}'; {query}"), &Parameters::new());
        let values = |rows: hassedb::Rows| rows.iter().flat_map(|row| row.values().to_vec()).collect();
        rows.map(values).map_err(|error| error.message().to_owned())
    };
    queries.iter().map(answer).collect()
}

#[test]
fn indexes_threads_reopening_and_compaction_change_no_answer() {
    const QUERIES_AT_ONCE: usize = 100;
    for seed in 0..crate::rounds("QUERIES", 200) / QUERIES_AT_ONCE {
        let (folder, directed) = (tempfile::tempdir().unwrap(), seed % 2 == 1);
        let mut writer = Writer { random: Rng::with_seed(seed as u64), directed };
        let db = crate::open(Some(folder.path()), 1);
        fill(&db, "hosts", 400, 11, directed, &mut writer.random);
        fill(&db, "patterns", 40, 3, directed, &mut writer.random);
        let queries: Vec<_> = (0..QUERIES_AT_ONCE).map(|_| writer.query()).collect();
        let plain = answers(&db, "off", &queries);
        let telling = plain.iter().flatten().filter(|values| values.len() > 2).count();
        assert!(telling > QUERIES_AT_ONCE / 3, "seed {seed}: {:?}", plain.iter().find(|it| it.is_err()));
        let compare = |db: &Database, pruning: &str, how: &str| {
            for ((query, expected), found) in queries.iter().zip(&plain).zip(answers(db, pruning, &queries)) {
                assert!(found == *expected, "seed {seed}, {how}: {query}\n{found:?}\n{expected:?}");
            }
        };

        compare(&db, "full", "with the default index");
        db.execute(
            "CREATE INDEX ON hosts USING cliques(max_size: 4); CREATE INDEX ON hosts USING node_embedding",
        )
        .unwrap();
        if cfg!(feature = "learning") {
            let training =
                "CALL learn.order_embedding('hosts', name: 'o', steps: 5, width: 8, dimensions: 8)";
            db.execute(&format!("{training}; CREATE INDEX ON hosts USING order_embedding(model: 'o')"))
                .unwrap();
        }
        compare(&db, "full", "with every index");
        drop(db);
        let options =
            Options { threads: 4.try_into().ok(), cache: Cache::new(1 << 20), ..Options::default() };
        let db = Database::with_options(Some(folder.path()), options).unwrap();
        compare(&db, "auto", "reopened, with threads and a small cache");
        db.execute("COMPACT").unwrap();
        compare(&db, "auto", "compacted");
    }
}

/// The clauses of each query are independent, but for shared nodes, so any order of them means the same.
#[test]
fn moving_a_clause_changes_no_answer() {
    const CONDITIONS: [&str; 9] = [
        "true",
        "e.w = k",
        "label(e) = 'a' OR a.w = k",
        "e.w < f.w",
        "a.w = k AND id(c) > k",
        "id(b) = k",
        "e <> f AND d <> b",
        "f.w + a.w = k",
        "EXISTS {MATCH (b)-[h]-() WHERE h.w > e.w + k}",
    ];
    let mut telling = 0;
    for seed in 0..crate::rounds("QUERIES", 200) as u64 / 100 {
        let (db, directed) = (crate::open(None, 2), seed % 2 == 1);
        let mut writer = Writer { random: Rng::with_seed(seed), directed };
        fill(&db, "hosts", 60, 4, directed, &mut writer.random);
        for _ in 0..60 {
            let arrow = if directed { writer.pick(&["", ">"]) } else { String::new() };
            let first = writer.pick(&[
                "(a)-[e]-@(b)",
                "(a)-[e:a]-@(b)--(x)",
                "(a)-[e]-@(b), (a)-[{w: #}]-(b)",
                "(a)-[e]-@(b)-[*0..1]-(x)",
            ]);
            let second = writer.pick(&["(c)-[f]-(d)", "(a)-[f]-(d)--(c)", "(c)-[f]-(b)-[*0..2]-(d)"]);
            let (induced, condition) = (writer.pick(&["", "", "INDUCED"]), writer.pick(&CONDITIONS));
            // A condition that ties UNIQUE to a match that shares its nodes is refused in one of the orders.
            let is_tied = !second.starts_with("(c)-[f]-(d)") && condition.contains(['f', 'c', 'd']);
            let unique = if is_tied { String::new() } else { writer.pick(&["", "UNIQUE"]) };
            let mut clauses = [
                format!("MATCH {induced} {unique} {}", first.replace('@', &arrow)),
                format!("MATCH {second}"),
                "UNWIND [0, 1, 1] AS k".to_owned(),
            ];
            let mut ask = || {
                writer.random.shuffle(&mut clauses);
                let query = format!(
                    "FROM hosts g {} WHERE {condition} RETURN id(g), count(*), sum(k * id(f)), sum(id(c))",
                    clauses.join(" ")
                );
                (db.query(&query).unwrap_or_else(|error| panic!("{query}: {error}")), query)
            };
            let (expected, query) = ask();
            telling += usize::from(expected.len() > 3);
            for (found, moved) in [ask(), ask(), ask()] {
                assert!(found == expected, "seed {seed}:\n{query}\n{moved}");
            }
        }
    }
    assert!(telling > 40, "{telling}");
}
