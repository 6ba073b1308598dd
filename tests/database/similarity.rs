//! Distances through the indexes give the rows that whole distances do, and those of the references.

use std::path::Path;

use fastrand::Rng;
use hassedb::{Database, GraphBuilder, NodeId, Parallel, Parameters, Session, Value};

use crate::answers::shared;

fn rows(session: &mut Session, query: &str, parameters: &Parameters) -> Vec<Vec<Option<i64>>> {
    let rows = session.query(query, parameters).unwrap_or_else(|error| panic!("{query}: {error}"));
    rows.iter().map(|row| row.values().iter().map(|cell| cell.get().unwrap()).collect()).collect()
}

fn random_graph(rng: &mut Rng, directed: bool, most_nodes: u32) -> Value {
    let mut builder = GraphBuilder::new(directed);
    builder.set_parallel(Parallel::Keep);
    let nodes = rng.u32(1..=most_nodes);
    for _ in 0..nodes {
        builder.add_node(["A", "A", "B", "C", ""][rng.usize(..5)]);
    }
    for _ in 0..rng.u32(nodes - 1..nodes + 3) {
        builder.add_edge(
            NodeId(rng.u32(..nodes)),
            NodeId(rng.u32(..nodes)),
            ["x", "x", "y", ""][rng.usize(..4)],
        );
    }
    builder.build().unwrap().into()
}

/// Compares thresholds and top-k over `queries` and `data` with the whole distances, sorted and tested here.
fn check_searches(session: &mut Session, function: &str) {
    let none = &Parameters::new();
    let (pairs, call) = ("FROM queries q, data g", format!("{function}(q, g)"));
    let all = rows(session, &format!("{pairs} RETURN id(q), id(g), {call}"), none);
    let mut sorted = all.clone();
    sorted.sort_by_key(|row| row[2].unwrap_or(i64::MAX));
    type Holds = fn(i64) -> bool;
    let conditions: [(&str, Holds); 9] = [
        ("# <= 0", |it| it == 0),
        ("# < 2.5", |it| it <= 2),
        ("4 > #", |it| it < 4),
        ("# <= 6", |it| it <= 6),
        ("# = 1", |it| it == 1),
        ("# BETWEEN 2 AND 3", |it| (2..=3).contains(&it)),
        ("# IN [0, 2]", |it| it == 0 || it == 2),
        ("# > 3", |it| it > 3),
        ("# <> 2", |it| it != 2),
    ];
    for pruning in ["auto", "full", "off"] {
        session.execute(&format!("SET pruning = '{pruning}'"), none).unwrap();
        for (condition, holds) in conditions {
            let query = format!("{pairs} WHERE {} RETURN id(q), id(g)", condition.replace('#', &call));
            let expected: Vec<_> =
                all.iter().filter(|row| row[2].is_some_and(holds)).map(|row| &row[..2]).collect();
            assert_eq!(rows(session, &query, none), expected, "{query}, pruning {pruning}");
        }
        for count in [1, 40, all.len() - 1] {
            let query = format!("{pairs} RETURN id(q), id(g), {call} AS d ORDER BY d LIMIT {count}");
            assert_eq!(rows(session, &query, none), sorted[..count], "{query}, pruning {pruning}");
        }
        let query =
            format!("{pairs} WHERE id(q) = 1 RETURN id(g) ORDER BY {call}, id(g) DESC SKIP 2 LIMIT 5");
        let mut own: Vec<_> = all.iter().filter(|row| row[0] == Some(1)).rev().collect();
        own.sort_by_key(|row| row[2].unwrap_or(i64::MAX));
        assert_eq!(
            rows(session, &query, none),
            Vec::from_iter(own[2..7].iter().map(|row| [row[1]])),
            "{query}"
        );
    }
}

#[test]
fn searches_among_random_graphs_agree_with_whole_distances() {
    for seed in 0..crate::rounds("SIMILARITY_ROUNDS", 2) as u64 {
        let (rng, directed) = (&mut Rng::with_seed(seed), seed % 2 == 1);
        let mut session = crate::open(None, 1 + seed as usize % 3).session();
        for (name, count) in [("queries", 8), ("data", 300), ("data", 20)] {
            let graphs: Vec<_> = (0..count).map(|_| random_graph(rng, directed, 6)).collect();
            let insert = format!("UNWIND $graphs AS g INSERT g INTO {name}");
            session.execute(&insert, &Parameters::new().with("graphs", graphs)).unwrap();
        }
        session.execute("FROM data g WHERE id(g) % 7 = 3 DELETE g", &Parameters::new()).unwrap();
        check_searches(&mut session, "edit_distance");
        check_searches(&mut session, "missing_edges");
    }
}

/// Large hosts are searched by the matcher, and small ones by alignment. Nodes that match nothing make a host large.
#[test]
fn missing_edges_do_not_depend_on_the_size_of_the_host() {
    let mut session = Database::temporary().unwrap().session();
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let pattern = random_graph(rng, false, 5);
        let host = random_graph(rng, seed % 2 == 0, 7);
        let small = host.graph().unwrap().load().unwrap();
        let mut builder = GraphBuilder::new(small.is_directed());
        builder.set_parallel(Parallel::Keep);
        small.view().nodes().for_each(|node| _ = builder.add_node(small.node_label(node).unwrap_or("")));
        for edge in small.view().edges() {
            builder.add_edge(edge.source, edge.target, small.edge_label(edge).unwrap_or(""));
        }
        (0..200).for_each(|_| _ = builder.add_node("Z"));
        let parameters =
            Parameters::new().with("p", pattern).with("small", host).with("large", builder.build().unwrap());
        // A node with no label and no edge would match the new ones.
        let query = "UNWIND [1] AS one WHERE size([n IN nodes($p) WHERE degree(n) = 0]) = 0 \
                     RETURN missing_edges($p, $small), missing_edges($p, $large)";
        assert!(rows(&mut session, query, &parameters).iter().all(|row| row[0] == row[1]), "seed {seed}");
    }
}

#[test]
#[cfg(feature = "chemistry")]
fn searches_among_molecules_agree_with_whole_distances_and_with_contains() {
    let mut session = Database::temporary().unwrap().session();
    let rng = &mut Rng::with_seed(1);
    let pieces =
        ["C", "C", "N", "O", "C(=O)", "c1ccc(cc1)", "[NH2+]", "[C@H](F)", "[C@@H](F)", "C1CC1", "C(C)"];
    let smiles: Vec<_> = (0..150)
        .map(|_| (0..4).map(|_| pieces[rng.usize(..pieces.len())]).collect::<String>() + "C")
        .collect();
    let patterns = "[smarts('[OX2]C(=O)[#6,#7]'), smarts('C1CC1[!C]'), smarts('[$(C=O)]~*~c'), smarts('(CO).(N)'), \
                    smiles('C[NH2+]CC=O'), smiles('Oc1ccccc1'), smarts('N[C@H](F)C', stereo: true)]";
    let setup = format!(
        "UNWIND $smiles AS s INSERT smiles(s) INTO data; UNWIND {patterns} AS p INSERT p INTO queries"
    );
    session.execute(&setup, &Parameters::new().with("smiles", smiles)).unwrap();
    check_searches(&mut session, "missing_edges");

    let none = &Parameters::new();
    let contained = rows(&mut session, "FROM queries q, data g WHERE g CONTAINS q RETURN id(q), id(g)", none);
    let whole = rows(
        &mut session,
        "FROM queries q, data g WHERE missing_edges(q, g) + 0 = 0 RETURN id(q), id(g)",
        none,
    );
    assert!(contained == whole && contained.len() > 20);

    let lost = "FROM data a, data b WHERE id(a) < 20 AND id(b) < 20 UNWIND [true, false] AS flag \
                CALL graph.common_subgraph(a, b, induced: flag, connected: NOT flag) YIELD graph \
                WHERE NOT (a CONTAINS graph AND b CONTAINS graph) RETURN id(a), id(b)";
    assert_eq!(rows(&mut session, lost, none), Vec::<Vec<_>>::new());
}

#[test]
fn a_picture_marks_the_match_and_shows_what_is_missing() {
    let (db, folder) = (Database::temporary().unwrap(), tempfile::tempdir().unwrap());
    db.execute("INSERT (:A)--(:B)--(:C)--(:Z) INTO t").unwrap();
    let pattern = "(a:A)--(:B)--(:C)--(a)--(:`<D>`)";
    for (ending, nodes, edges) in [
        (format!("WHERE missing_edges({pattern}, g) <= 2 RETURN g"), 1, 2),
        (format!("RETURN g ORDER BY missing_edges({pattern}, g) LIMIT 1"), 1, 2),
        ("RETURN g, edit_distance(g, (a:A)--(:B)--(:C)--(:Z)--(a))".to_owned(), 0, 1),
    ] {
        let path = folder.path().join("near.svg");
        db.execute(&format!("EXPORT (FROM t g {ending}) TO '{}' WITH (overwrite: true)", path.display()))
            .unwrap();
        let picture = std::fs::read_to_string(&path).unwrap();
        let (drawn, missing) = picture.split_once(r#"<g class="missing">"#).unwrap();
        let marked = drawn.split_once(r#"<g class="nodes marked">"#).unwrap().1;
        assert_eq!(marked.matches("<title>").count(), 4 - nodes, "{ending}");
        assert_eq!(
            (missing.matches("<circle").count(), missing.matches("<path").count()),
            (nodes, edges),
            "{ending}"
        );
        assert!(!picture.contains("<D>"));
    }
}

#[test]
fn the_reference_answers_are_reproduced() {
    let Some(folder) = shared("") else { return };
    let mut session = Database::temporary().unwrap().session();
    let none = &Parameters::new();
    for (name, file) in [
        ("aids", "subgraph/aids.txt.gz"),
        ("patterns", "subgraph/queries/aids-16.txt"),
        ("graphs", "similarity/ged.txt"),
        ("pairs", "similarity/common.txt"),
    ] {
        let parameters = Parameters::new().with("file", folder.join(file).display().to_string());
        session.execute(&format!("IMPORT $file INTO {name}"), &parameters).unwrap();
    }
    let answers = |file: &str| -> Vec<Vec<Option<i64>>> {
        let text = std::fs::read_to_string(folder.join(Path::new("similarity").join(file))).unwrap();
        text.lines().skip(1).map(|line| line.split(',').map(|cell| cell.parse().ok()).collect()).collect()
    };
    for (function, queries, file, most) in [
        ("edit_distance", "graphs", "ged.answers.csv", 4),
        ("missing_edges", "patterns", "aids-16.missing.csv", 2),
    ] {
        let mut expected = answers(file);
        expected.retain(|row| row[1] <= Some(most) && row[2] > Some(0));
        let least = expected.iter().filter_map(|row| row[1]).min().unwrap();
        let query = format!(
            "UNWIND range({least}, {most}) AS k FROM {queries} q, aids g WHERE {function}(q, g) <= k \
             RETURN id(q), k, count(*), sum(id(g)) ORDER BY 1, 2"
        );
        assert_eq!(rows(&mut session, &query, none), expected, "{function}");
    }
    let query = "FROM pairs a, pairs b WHERE id(a) % 2 = 0 AND id(b) = id(a) + 1 \
                 CALL graph.common_subgraph(a, b, induced: true, connected: false) YIELD nodes \
                 CALL graph.common_subgraph(a, b) YIELD edges RETURN nodes, edges";
    let expected = answers("common.answers.csv");
    assert_eq!(rows(&mut session, query, none), Vec::from_iter(expected.iter().map(|row| &row[1..])));
}
