//! Models in the database: they last, repeat, can be stopped, and never change the answer to a query.

use std::time::Duration;

use hassedb::{Database, ErrorKind, Parameters, Session, Value};

const CLASSIFIER: &str =
    "CALL learn.classifier('mols', name: 'm', target: 'ringed', topology: 'cliqueph', width: 8, depth: 1";

fn rows(session: &mut Session, statements: &str) -> Vec<Vec<Value>> {
    let rows =
        session.query(statements, &Parameters::new()).unwrap_or_else(|error| panic!("{statements}: {error}"));
    rows.iter().map(|row| row.values().to_vec()).collect()
}

fn number(session: &mut Session, statements: &str) -> f64 {
    rows(session, statements)[0][0].get().unwrap()
}

/// A session on a database whose collection `mols` holds generated molecules.
fn molecules(database: &Database, count: usize) -> Session {
    let (folder, mut session) = (tempfile::tempdir().unwrap(), database.session());
    let file = folder.path().join("mols.txt");
    crate::write_molecules(count, &file);
    session
        .execute("IMPORT $file INTO mols", &Parameters::new().with("file", file.display().to_string()))
        .unwrap();
    rows(&mut session, "FROM mols g SET g.ringed = edge_count(g) >= node_count(g) + 1");
    session
}

#[cfg(feature = "cli")]
#[test]
fn the_learning_page_runs() {
    crate::documents::run_examples(include_str!("../../docs/learning.md"), &crate::program::Folder::new());
}

#[test]
fn models_survive_reopening_and_repeat_with_other_threads_and_a_clique_index() {
    let training = format!(
        "{CLASSIFIER}, epochs: 2);
         CALL learn.order_embedding('mols', name: 'o', steps: 5, width: 8);
         CALL learn.order_embedding('mols', name: 'n', kind: 'neuromatch', steps: 5, width: 4, depth: 1, dimensions: 4, hops: 1)"
    );
    let query = "FROM mols g WHERE id(g) % 10 = 0 CALL learn.predict(g, model: 'm')
                 RETURN class, probability, embed.order(g, model: 'o'), embed.order(g, model: 'n')";
    let folder = tempfile::tempdir().unwrap();
    let expected = {
        let mut session = molecules(&crate::open(Some(folder.path()), 1), 40);
        rows(&mut session, &training);
        rows(&mut session, query)
    };
    assert_eq!(expected.len(), 4);
    assert_eq!(rows(&mut crate::open(Some(folder.path()), 2).session(), query), expected);

    let mut session = molecules(&crate::open(None, 3), 40);
    rows(&mut session, &format!("CREATE INDEX ON mols USING cliques; {training}"));
    assert_eq!(rows(&mut session, query), expected);
}

#[test]
fn training_that_is_stopped_leaves_no_model() {
    let mut session = molecules(&Database::temporary().unwrap(), 40);
    let order = "CALL learn.order_embedding('mols', name: 'm', steps: 100000000";
    for call in [
        format!("{CLASSIFIER}, validation: 0, epochs: 100000000)"),
        format!("{order})"),
        format!("{order}, kind: 'neuromatch')"),
    ] {
        session.settings.timeout = Some(Duration::from_millis(100));
        assert_eq!(session.execute(&call, &Parameters::new()).unwrap_err().kind(), ErrorKind::Timeout);
        session.settings.timeout = None;
        assert!(rows(&mut session, "CHECK; SHOW MODELS").is_empty());
    }
}

#[test]
fn a_diverging_loss_is_an_error() {
    let mut session = molecules(&Database::temporary().unwrap(), 40);
    let error =
        session.execute(&format!("{CLASSIFIER}, learning_rate: 1e9)"), &Parameters::new()).unwrap_err();
    assert!(error.message().contains("diverged") && error.message().contains("learning_rate"), "{error}");
}

#[test]
fn a_numeric_target_is_learned_and_unseen_graphs_are_predicted() {
    let mut session = molecules(&Database::temporary().unwrap(), 200);
    rows(&mut session, "FROM mols g SET g.size = 1000.5 + node_count(g), g.known = id(g) < 150");
    let training = "CALL learn.classifier('mols', name: 'm', target: 'size', train: 'known', pool: 'sum', width: 8, depth: 1,
                    epochs: 25, learning_rate: 0.02, dropout: 0) WHERE metric = 'graphs' RETURN value";
    assert_eq!(number(&mut session, training), 150.0);
    let error =
        "FROM mols g WHERE NOT g.known CALL learn.predict(g, model: 'm') RETURN avg(abs(class - g.size))";
    let spread = "FROM mols g, mols h WHERE id(h) = id(g) + 1 RETURN avg(abs(g.size - h.size))";
    assert!(number(&mut session, error) < number(&mut session, spread) / 4.0);
}

fn survivors(session: &mut Session, query: &str, stage: &str) -> [i64; 2] {
    let profile = rows(session, &format!("PROFILE {query}"));
    let row = profile.iter().find(|row| row[0] == stage.into()).unwrap_or_else(|| panic!("no {stage}"));
    [1, 2].map(|column| row[column].get().unwrap())
}

#[test]
fn the_indexes_prune_and_change_no_answer_as_graphs_come_and_go() {
    let mut session = molecules(&Database::temporary().unwrap(), 400);
    rows(
        &mut session,
        "FROM mols g WHERE id(g) < 40 INSERT neighborhood(nodes(g)[0], 4) INTO queries; SET pruning = 'full'",
    );
    // Rings let a long chain pass the counting embedding.
    let chain = ["(:C)"; 10].join("--");
    rows(&mut session, &format!("UNWIND range(1, 9) AS n INSERT {chain} INTO queries"));
    let join = "FROM queries q, mols g WHERE g CONTAINS q RETURN id(q), count(*), sum(id(g))";
    let before = survivors(&mut session, join, "dominance")[1];
    rows(
        &mut session,
        "CALL learn.order_embedding('mols', name: 'm', queries: 'queries', steps: 100, batch: 8, width: 16);
         CREATE INDEX ON mols USING order_embedding(model: 'm'); CREATE INDEX ON mols USING node_embedding(hops: 3)",
    );
    assert!(survivors(&mut session, join, "dominance")[1] < before);
    let anchored = "FROM mols g MATCH (a)--(:C)--(:C)--(:N)--() WHERE id(a) = 2 RETURN count(*), sum(id(g))";
    let [tested, passed] = survivors(&mut session, anchored, "node_dominance");
    assert!(passed < tested);

    let queries = [
        join,
        anchored,
        "FROM queries q, mols g RETURN id(q), sum(count_embeddings(q, g, induced: true))",
        "FROM mols g WHERE g CONTAINS (:Xx|O)--()--(:!C)-[*1..2]-(:C)--(:C)--() RETURN count(*), sum(id(g))",
    ];
    let changes = "UNWIND range(1, 9) AS n INSERT (:Xx)-[:odd]-(:Yy)--(:N)--(a:C)--(:C)--(:C)--(a) INTO mols;
                   FROM mols g WHERE id(g) % 7 = 0 DELETE g";
    for change in ["CHECK", changes, "COMPACT; CHECK"] {
        rows(&mut session, change);
        for query in queries {
            let [off, auto, full] = ["off", "auto", "full"]
                .map(|pruning| rows(&mut session, &format!("SET pruning = '{pruning}'; {query}")));
            assert!(off == auto && off == full, "{query}");
        }
    }
}

/// `benches/learning.py` checks the larger collections, which take too long to embed without optimisation.
#[test]
fn the_shared_answers_stand_with_the_indexes() {
    let nodes = "CREATE INDEX ON data USING node_embedding";
    let both = format!(
        "CALL learn.order_embedding('data', name: 'm', steps: 20, width: 16);
         CREATE INDEX ON data USING order_embedding(model: 'm'); {nodes}"
    );
    crate::answers::reproduce("chemical340", 3, &both);
    crate::answers::reproduce("compound422", 2, &both);
    crate::answers::reproduce("hprd", 1, nodes);
}

const NEUROMATCH: &str = "CALL learn.order_embedding('mols', name: 'n', kind: 'neuromatch', steps: 20, width: 8, depth: 1, dimensions: 8, hops: 2)";

#[test]
fn near_matches_through_the_index_are_those_of_the_scan() {
    let compare = |session: &mut Session, k: usize| {
        let query = format!(
            "FROM queries q UNWIND [q, nodes(q)[0]] AS query
             CALL learn.near_matches('mols', query: query, model: 'n', k: {k}) RETURN id(q), id, violation, votes"
        );
        let [scanned, indexed] =
            ["off", "auto"].map(|pruning| rows(session, &format!("SET pruning = '{pruning}'; {query}")));
        assert!(scanned.len() >= 8 && scanned == indexed, "k: {k}");
    };
    let folder = tempfile::tempdir().unwrap();
    let mut session = molecules(&crate::open(Some(folder.path()), 1), 150);
    rows(
        &mut session,
        &format!(
            "{NEUROMATCH}; CREATE INDEX ON mols USING order_embedding(model: 'n');
             FROM mols g WHERE id(g) < 3 INSERT neighborhood(nodes(g)[0], 1 + 2 * id(g)) INTO queries;
             INSERT (a:N)--(:Xx)--(:O)--(a)--(:F) INTO queries"
        ),
    );
    compare(&mut session, 5);
    rows(
        &mut session,
        "FROM mols g WHERE id(g) < 30 INSERT g INTO mols; INSERT (:Xx)--(:N) INTO mols;
         FROM mols g WHERE id(g) = 9 INSERT subgraph(g, []) INTO mols; FROM mols g WHERE id(g) % 4 = 0 DELETE g",
    );
    compare(&mut session, 1);
    drop(session);
    let mut session = crate::open(Some(folder.path()), 3).session();
    compare(&mut session, 1000);
    rows(&mut session, "COMPACT; CHECK");
    compare(&mut session, 12);
}

#[test]
fn a_graph_too_large_to_embed_is_stored_and_fails_near_matches_as_in_a_scan() {
    let database = Database::temporary().unwrap();
    let mut session = molecules(&database, 20);
    rows(&mut session, &format!("{NEUROMATCH}; CREATE INDEX ON mols USING order_embedding(model: 'n')"));
    let mut star = hassedb::GraphBuilder::new(false);
    let hub = star.add_node("C");
    for _ in 0..100_001 {
        let leaf = star.add_node("O");
        star.add_edge(hub, leaf, "");
    }
    database.insert("mols", [star.build().unwrap()]).unwrap();
    let query = "CALL learn.near_matches('mols', query: (:C)--(:C), model: 'n', k: 1)";
    assert_eq!(database.query(query).unwrap_err().kind(), ErrorKind::Limit);
    rows(&mut session, "CHECK; FROM mols g WHERE id(g) = 20 DELETE g");
    assert_eq!(rows(&mut session, query).len(), 1);
}
