//! Indexes, features and procedures across writes and reopening; and what features and diagrams export to.

use hassedb::{Database, Graph, GraphBuilder, NodeId};

fn dense_graphs(random: &mut fastrand::Rng, count: usize) -> Vec<Graph> {
    let graph = |_| {
        let (mut builder, nodes, density) = (GraphBuilder::undirected(), random.u32(1..12), random.f64());
        for node in 0..nodes {
            builder.add_node("");
            (0..=node)
                .filter(|_| random.f64() < density)
                .for_each(|other| _ = builder.add_edge(NodeId(node), NodeId(other), ""));
        }
        builder.build().unwrap()
    };
    (0..count).map(graph).collect()
}

#[test]
fn the_clique_index_changes_no_answer_and_prunes_dense_patterns() {
    let (folder, random) = (tempfile::tempdir().unwrap(), &mut fastrand::Rng::with_seed(9));
    let db = Database::open(folder.path()).unwrap();
    // With so small a budget, some blocks' cliques are left to be found when they are wanted.
    for (name, arguments) in [("indexed", "max_size: 5"), ("partly", "max_size: 4, max_cliques: 6000")] {
        db.execute(&format!("CREATE COLLECTION {name}; CREATE INDEX ON {name} USING cliques({arguments})"))
            .unwrap();
    }
    for count in [400, 30, 1, 1, 9] {
        let graphs = dense_graphs(random, count);
        for name in ["plain", "indexed", "partly"] {
            db.insert(name, &graphs).unwrap();
            db.execute(&format!("FROM {name} g WHERE id(g) % 11 = 0 DELETE g")).unwrap();
        }
    }
    drop(db);

    let db = Database::open_read_only(folder.path()).unwrap();
    db.execute("CHECK").unwrap();
    let five = "(a)--(b)--(c)--(d)--(e)--(a)--(c)--(e)--(b)--(d)--(a)";
    let queries = [
        "FROM # g CALL topology.persistence(g, complex: 'cliques', size: 3) RETURN id(g), dim, birth, death, count".to_owned(),
        "FROM # g RETURN topology.signature(g, max_size: 4), topology.features(g, max_size: 4), edge_count(topology.clique_graph(g, size: 5))".to_owned(),
        "FROM plain q, # g WHERE id(q) < 60 AND node_count(q) < 8 AND g CONTAINS q RETURN id(q), id(g)".to_owned(),
        format!("FROM # g WHERE g CONTAINS {five} RETURN id(g)"),
    ];
    for query in &queries {
        let [plain, indexed, partly] =
            ["plain", "indexed", "partly"].map(|name| db.query(&query.replace('#', name)).unwrap());
        assert!(!plain.is_empty() && plain == indexed && plain == partly, "{query}");
    }
    let verified = |name: &str| {
        let stages = db.query(&format!("PROFILE {}", queries[3].replace('#', name))).unwrap();
        stages
            .all::<(String, u64, u64, f64)>()
            .unwrap()
            .into_iter()
            .find(|stage| stage.0 == "verify")
            .unwrap()
            .1
    };
    assert!(verified("indexed") < verified("plain"));
}

#[test]
fn features_and_procedures_outlive_their_handle() {
    let (folder, random) = (tempfile::tempdir().unwrap(), &mut fastrand::Rng::with_seed(4));
    let db = Database::open(folder.path()).unwrap();
    db.insert("t", dense_graphs(random, 50)).unwrap();
    db.execute("CREATE FEATURE shape ON t g AS topology.features(g, method: 'landscape')").unwrap();
    db.execute("CREATE PROCEDURE shape_of(id) AS FROM t g WHERE id(g) = $id RETURN g.shape AS shape")
        .unwrap();
    drop(db);

    let db = Database::open(folder.path()).unwrap();
    let original: Graph =
        db.query("FROM t g RETURN g ORDER BY edge_count(g) DESC SKIP 9 LIMIT 1").unwrap().one().unwrap();
    let mut copy = original.clone();
    copy.properties.clear();
    db.insert("t", [copy]).unwrap();
    let shape = db.query("COMPACT; CALL shape_of(50)").unwrap().one::<Vec<f64>>().unwrap();
    assert!(shape.iter().any(|&number| number > 0.0));
    assert_eq!(original.properties["shape"], shape.into());
}

#[test]
fn vectors_export_as_a_matrix_and_diagrams_as_pictures() {
    let (folder, db) = (tempfile::tempdir().unwrap(), Database::temporary().unwrap());
    let export = |query: &str, name: &str, options: &str| {
        let path = folder.path().join(name);
        db.execute(&format!("EXPORT ({query}) TO '{}' WITH ({options})", path.display()))
            .map(|_| std::fs::read(path).unwrap())
    };
    let bytes = export("UNWIND [7, 8] AS id RETURN id, vector([0.5, id])", "a.npy", "").unwrap();
    let (header, data) = bytes.split_at(10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])));
    assert!(header.starts_with(b"\x93NUMPY\x01\x00") && header.len() % 64 == 0);
    assert!(String::from_utf8_lossy(header).contains("'shape': (2, 3)"));
    assert_eq!(data, [7.0, 0.5, 7.0, 8.0, 0.5, 8.0].map(f64::to_le_bytes).concat());
    for ragged in ["UNWIND [[1], [1, 2]] AS v RETURN v", "RETURN 'text'"] {
        assert!(export(ragged, "b.npy", "").is_err() && !folder.path().join("b.npy").exists());
    }

    let pairs =
        "CALL topology.persistence((a)--(b)--(c)--(a)--(d)) RETURN '<b>' AS name, dim, birth, death, count";
    for (name, plot) in [("d.svg", ""), ("b.svg", "plot: 'barcode'")] {
        let picture = String::from_utf8(export(pairs, name, plot).unwrap()).unwrap();
        assert_eq!(picture.matches("<title>").count(), db.query(pairs).unwrap().len());
        assert!(picture.contains("name = &lt;b&gt;") && picture.contains(">filtration<") != plot.is_empty());
    }
}
