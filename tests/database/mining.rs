//! Reproduces the references in `../shared/data/mining`, and holds mining and counting to what the matcher finds.

use std::collections::BTreeMap;
use std::path::Path;

use hassedb::{Database, GraphBuilder, NodeId, Parallel, Parameters, Session};

use crate::answers::shared;
use crate::topology::import;

fn rows(session: &mut Session, query: &str) -> Vec<Vec<i64>> {
    let rows = session.query(query, &Parameters::new()).unwrap_or_else(|error| panic!("{query}: {error}"));
    rows.iter().map(|row| row.values().iter().map(|value| value.get().unwrap()).collect()).collect()
}

fn table(path: &Path) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().skip(1).map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

fn reproduce_frequent(data: &str, file: &str) {
    let Some(folder) = shared("mining") else { return };
    let mut runs = BTreeMap::<_, Vec<Vec<i64>>>::new();
    for row in table(&folder.join("frequent.csv")).into_iter().filter(|row| row[0] == data) {
        let edges = if row[3].is_empty() { "null" } else { &row[3] };
        let arguments = format!("support: {} / 100.0, max_edges: {edges}", row[1]);
        runs.entry(arguments).or_default().push(row[4..7].iter().map(|cell| cell.parse().unwrap()).collect());
    }
    assert!(runs.len() > 1);
    let mut session = import(&folder.join(file));
    for (arguments, expected) in runs {
        let query = format!(
            "CALL mine.frequent('data', {arguments}) RETURN edges, count(*), sum(support) ORDER BY 1"
        );
        assert_eq!(rows(&mut session, &query), expected, "{data}, {arguments}");
    }
}

#[test]
fn frequent_patterns_of_small_collections() {
    reproduce_frequent("chemical340", "../subgraph/chemical340.txt.gz");
    reproduce_frequent("compound422", "../subgraph/compound422.txt.gz");
}

#[test]
fn frequent_patterns_of_aids() {
    reproduce_frequent("aids", "../subgraph/aids.txt.gz");
    reproduce_frequent("aids-bonds", "aids-bonds.txt.gz");
}

#[test]
#[cfg(feature = "chemistry")]
fn patterns_of_molecules_join_back_also_as_smarts() {
    let Some(folder) = shared("chem") else { return };
    let mut session = import(&folder.join("first_5K.smi.gz"));
    let mine = "CALL mine.frequent('data', min_graphs: 25, max_edges: 5) INSERT pattern INTO found SET support = support";
    session.execute(mine, &Parameters::new()).unwrap();
    for pattern in ["p", "smarts(to_smarts(p))"] {
        let query =
            format!("FROM found p RETURN p.support - COUNT {{FROM data g WHERE g CONTAINS {pattern}}}");
        let differences = rows(&mut session, &query);
        assert!(differences.len() > 500 && differences.iter().all(|row| row[0] == 0), "{pattern}");
    }
}

#[test]
fn motifs_of_enron() {
    let Some(folder) = shared("mining") else { return };
    let mut session = import(&folder.join("../graphs/Email-Enron.txt.gz"));
    let census = "FROM data g UNWIND [3, 4, 5] AS size CALL graph.motifs(g, size) INSERT pattern INTO motifs SET found = count";
    session.execute(census, &Parameters::new()).unwrap();
    for row in table(&folder.join("motifs.csv")) {
        let edges = row[3].split(' ').map(|edge| format!("(n{})", edge.replace('-', ")--(n")));
        let pattern = edges.collect::<Vec<_>>().join(", ");
        let [subgraphs, induced] = [5, 6].map(|column| row[column].parse::<i64>().unwrap());
        let query = format!("FROM data g MATCH UNIQUE {pattern} RETURN count(*)");
        assert_eq!(rows(&mut session, &query), [[subgraphs]], "{}", row[1]);
        let query = format!("FROM motifs m WHERE isomorphic(m, {{{pattern}}}) RETURN m.found");
        assert_eq!(rows(&mut session, &query), [[induced]], "{}", row[1]);
    }
}

#[test]
fn orbits_come_in_the_order_of_orca() {
    /// From ORCA's output for Cora: each orbit's sum of squares, modulo 9973.
    const CHECKSUMS: [i64; 73] = [
        5455, 2648, 1306, 7948, 5728, 8708, 6592, 7118, 4261, 1699, 9055, 1907, 6511, 6660, 4000, 3179, 3294,
        7264, 6639, 8503, 5235, 9253, 6083, 9397, 2193, 1147, 8352, 354, 977, 1047, 4497, 1004, 3707, 490,
        9021, 5379, 8727, 8364, 7611, 1878, 4505, 373, 2408, 2991, 5834, 7784, 9428, 468, 3662, 7764, 2662,
        9510, 239, 5667, 1686, 9910, 4369, 3862, 9670, 7616, 7444, 4001, 3090, 6697, 3949, 4151, 2097, 4376,
        4814, 940, 766, 2657, 63,
    ];

    let Some(folder) = shared("graphs") else { return };
    let query = "FROM data g CALL graph.orbits(g, size: 5) UNWIND range(0, 72) AS orbit UNWIND [to_integer(vector[orbit])] AS n
        RETURN orbit, sum(n * n) ORDER BY orbit";
    let sums = rows(&mut import(&folder.join("cora.cites.gz")), query);
    assert_eq!(Vec::from_iter(sums.iter().map(|row| row[1] % 9973)), CHECKSUMS);
}

#[test]
fn canonical_forms_of_hard_families() {
    let Some(folder) = shared("") else { return };
    let hard = ["cfi-1000", "cube-12", "latin-20", "pg2-13"]
        .map(|name| (format!("mining/canonical/{name}.txt.gz"), 1));
    for (file, classes) in
        hard.into_iter().chain([("subgraph/aids.txt.gz".into(), 39_246), ("graphs/sr*.g6".into(), 4361)])
    {
        let query = "FROM data g RETURN count(DISTINCT canonical(g))";
        assert_eq!(rows(&mut import(&folder.join(&file)), query), [[classes]], "{file}");
    }
}

/// A sum over the rows must list them, and a count need not.
#[test]
fn counts_of_rows_equal_their_lists() {
    let matches = [
        "(a)--(b)--(c)--(d)--(a)",
        "UNIQUE (a)--(b)--(c)--(a)--(d)",
        "INDUCED (a)--(b)--(c)--(d)",
        "(a:A)-[e]-(b)-[:x]-(c)--(a), (d:B)",
        "(a)-->(b)-->(c)<--(d)--(a), (c)-->(b)",
        "(a)--(b)-[e]-(c)--(d) WHERE b.size > 2 AND e.weight < 7",
        "(a)--(b)--(c)--(d) WHERE id(a) < id(d)",
        "(a)--(b:A)--(c)--(d) WHERE div(1, coalesce(b.zero, 1)) = 1",
    ];
    let random = &mut fastrand::Rng::with_seed(0);
    let mut builder = GraphBuilder::directed();
    builder.set_parallel(Parallel::Keep);
    for _ in 0..60 {
        let node = builder.add_node(["A", "B"][random.usize(..2)]);
        builder.set_node_property(node, "size", random.i64(0..9));
    }
    let lone = builder.add_node("B");
    builder.set_node_property(lone, "zero", 0);
    for _ in 0..420 {
        let edge = builder.add_edge(
            NodeId(random.u32(..60)),
            NodeId(random.u32(..60)),
            ["x", "y"][random.usize(..2)],
        );
        builder.set_edge_property(edge, "weight", random.i64(0..9));
    }
    let db = Database::temporary().unwrap();
    db.insert("net", [builder.build().unwrap()]).unwrap();
    let session = &mut db.session();
    for (text, key) in matches.into_iter().flat_map(|text| [(text, "0"), (text, "id(a)")]) {
        let [counted, listed] = ["count(*)", "sum(1)"]
            .map(|total| rows(session, &format!("FROM net g MATCH {text} RETURN {key}, {total} ORDER BY 1")));
        assert!(!listed.is_empty() && counted == listed, "{text} by {key}");
    }
}
